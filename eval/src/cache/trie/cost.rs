//! Whether the cache of a group answers a batch with less work than the caches below it.
//!
//! The unit of work is the first step of one row's look-up.

pub(super) const DESCENT_STEP: usize = 4;
/// A row that is run apart from its batch.
pub(in crate::cache) const ALONE: usize = 32;
/// A group that misses runs each cache below it for one row, and stores the result.
const MISS: usize = 200;
/// The rows from one judgement to the next.
const ROUND: usize = 1 << 12;
/// A cache may take so many rounds to fill before its misses count.
const ROUNDS_TO_FILL: u32 = 4;

#[derive(Clone, Copy, Default)]
struct Tally {
    work: u64,
    rows: u64,
}

impl Tally {
    fn plus(self, work: usize, rows: usize) -> Self {
        Self { work: self.work + work as u64, rows: self.rows + rows as u64 }
    }

    fn is_dearer_than(self, other: Self) -> bool {
        self.work * other.rows > other.work * self.rows
    }
}

#[derive(Default)]
pub(super) struct Cost {
    own: Tally,
    rounds: u32,
    /// Mostly of the latest rounds of its rest.
    below: Tally,
    /// The round that it was sent to rest for.
    lost: Tally,
}

impl Cost {
    /// Says whether its rest has turned out to cost twice as much as it did itself.
    pub fn add_below(&mut self, work: usize, rows: usize) -> bool {
        self.below = self.below.plus(work, rows);
        if self.below.rows < 8 * ROUND as u64 {
            return false;
        }
        self.below = Tally { work: self.below.work / 2, rows: self.below.rows / 2 };
        let is_worse = self.below.is_dearer_than(Tally { work: 2 * self.lost.work, ..self.lost });
        self.lost = if is_worse { Tally::default() } else { self.lost };
        is_worse
    }

    /// Says whether it has now been seen to cost more than the caches below it.
    pub fn add_own(&mut self, work: usize, rows: usize) -> bool {
        self.own = self.own.plus(work, rows);
        if self.own.rows < ROUND as u64 {
            return false;
        }
        let own = std::mem::take(&mut self.own);
        self.rounds = self.rounds.saturating_add(1);
        self.lost = if own.is_dearer_than(self.below) { own } else { Tally::default() };
        self.lost.rows > 0
    }

    pub fn add_miss(&mut self) {
        self.own = self.own.plus(if self.rounds >= ROUNDS_TO_FILL { MISS } else { 0 }, 0);
    }

    pub fn start_again(&mut self) {
        (self.own, self.rounds) = Default::default();
    }
}
