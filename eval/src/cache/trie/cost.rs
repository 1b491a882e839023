//! Whether the cache of a group answers a batch with less work than the caches below it.

/// In units of the first step of one row.
pub(super) const DESCENT_STEP: usize = 4;
/// A group that misses runs each cache below it for one row, and stores the result.
const MISS: usize = 200;
/// A cache may take so many rounds to fill before its misses count.
const ROUNDS_TO_FILL: u32 = 2;
const JUDGED_ROWS: usize = 1 << 15;

#[derive(Clone, Copy, Default)]
struct Tally {
    work: usize,
    rows: usize,
}

#[derive(Default)]
pub(super) struct Cost {
    own: Tally,
    /// Mostly of its latest rest.
    below: Tally,
    rounds: u32,
}

impl Cost {
    pub fn add_below(&mut self, work: usize, rows: usize) {
        let shift = u32::from(self.below.rows > JUDGED_ROWS);
        self.below = Tally { work: (self.below.work >> shift) + work, rows: (self.below.rows >> shift) + rows };
    }

    /// Says whether it has now been seen to cost more.
    pub fn add_own(&mut self, work: usize, rows: usize) -> bool {
        self.own = Tally { work: self.own.work + work, rows: self.own.rows + rows };
        if self.own.rows < JUDGED_ROWS {
            return false;
        }
        let own = std::mem::take(&mut self.own);
        self.rounds = self.rounds.saturating_add(1);
        own.work as u64 * self.below.rows as u64 > self.below.work as u64 * own.rows as u64
    }

    pub fn add_miss(&mut self) {
        self.own.work += if self.rounds >= ROUNDS_TO_FILL { MISS } else { 0 };
    }

    pub fn start_again(&mut self) {
        (self.own, self.rounds) = Default::default();
    }
}
