//! The one rule for whether a cache pays: it may fall only so far behind the work that it saves.
//!
//! Work is estimated, and never timed. Its unit is the first step of one row's look-up in a batch, which is about a
//! nanosecond.

/// A further step of a row's look-up.
pub const DESCENT_STEP: u64 = 4;
/// The look-up of one state apart from any batch.
pub const LOOK_UP: u64 = 16;
/// Readying the machine for one row of a batch.
pub const ALONE: u64 = 16;
/// Storing a result.
pub const STORING: u64 = 160;

/// A cache's account.
#[derive(Default)]
#[repr(C)]
pub struct Ledger {
    /// How many more look-ups the cache sits out.
    resting: u32,
    rests: u32,
    /// Savings pay this off, but are not put by: a cache that has stopped paying is soon seen to.
    debt: u64,
}

impl Ledger {
    /// For a cache that starts only after so many look-ups.
    pub fn after(look_ups: u32) -> Self {
        Self { resting: look_ups, ..Self::default() }
    }

    /// Sits out so many look-ups, if the cache is resting.
    #[inline(always)]
    pub fn rests_for(&mut self, look_ups: usize) -> bool {
        if self.resting == 0 {
            return false;
        }
        self.resting = self.resting.saturating_sub(look_ups as u32);
        true
    }

    #[inline(always)]
    pub fn is_resting(&self) -> bool {
        self.resting > 0
    }

    /// Says whether the cache still pays. If it does not, its debt is written off.
    pub fn book(&mut self, saved: u64, spent: u64, credit: u64) -> bool {
        self.debt = self.debt.saturating_add(spent).saturating_sub(saved);
        let pays = self.debt <= credit;
        if !pays {
            self.debt = 0;
        }
        pays
    }

    /// Each rest is four times as long as the one before, so that trying again costs a shrinking share.
    pub fn rest(&mut self, first: u32) {
        self.resting = first.saturating_mul(1 << (2 * self.rests).min(10));
        self.rests += 1;
    }
}

/// A mean that follows the latest samples.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    sum: u64,
    count: u64,
}

impl Mean {
    pub fn add(&mut self, sum: u64, count: usize) {
        const REMEMBERED: u64 = 1 << 14;
        (self.sum, self.count) = (self.sum.saturating_add(sum), self.count + count as u64);
        if self.count > REMEMBERED {
            (self.sum, self.count) = (self.sum / 2, self.count / 2);
        }
    }

    pub fn count(self) -> u64 {
        self.count
    }

    pub fn times(self, count: u64) -> u64 {
        self.sum.saturating_mul(count) / self.count.max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_savings_do_not_keep_a_cache_alive() {
        let mut ledger = Ledger::default();
        assert!(ledger.book(1_000_000, 0, 100));
        assert!(ledger.book(0, 100, 100));
        assert!(!ledger.book(0, 1, 100));
    }

    #[test]
    fn each_rest_is_longer() {
        let mut ledger = Ledger::default();
        for length in [8, 32, 128] {
            ledger.rest(8);
            assert_eq!(std::iter::from_fn(|| ledger.rests_for(1).then_some(())).count(), length);
        }
    }
}
