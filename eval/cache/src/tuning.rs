//! The thresholds of the caches.

/// None of these changes a result, so tests shrink them to reach every mechanism with a small model.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most bytes that the caches of one worker take.
    pub budget: usize,
    /// Fewer rows than this are looked up one by one.
    pub least_rows: usize,
    /// The most plans that a group has directly below it.
    pub group_size: usize,
    /// The most elements of one set that get a plan each.
    pub most_elements: usize,
    pub most_plans: usize,
    /// A longer result is not stored.
    pub longest_result: usize,
    /// A group, a front or a memo watches so many look-ups go by before it is tried.
    pub warm_up: u32,
    /// A cache is judged after so many rows, or a sixteenth as many misses.
    pub round: u32,
    /// How much more work than it saves a cache may cost while it fills.
    pub credit: u64,
    /// The same for the cache of a group, whose parts do well enough without it.
    pub group_credit: u64,

    /// How many look-ups a cache sits out when it first does not pay.
    pub first_rest: u32,
    pub largest_front: usize,

    /// Of all memos together.
    pub memo_cases: usize,
    /// The most values of one state function that get a code in its field.
    pub field_codes: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            budget: 48 << 20,
            least_rows: 4,
            group_size: 5,
            most_elements: 2048,
            most_plans: 1 << 17,
            longest_result: 1 << 14,
            warm_up: 1 << 10,
            round: 1 << 12,
            credit: 1 << 22,
            group_credit: 1 << 16,
            first_rest: 1 << 21,
            largest_front: 1 << 14,

            memo_cases: 1 << 15,
            field_codes: usize::MAX,
        }
    }
}

impl Tuning {
    /// With these, a model of a few hundred states fills, judges and empties its caches.
    pub const TINY: Self = Self {
        budget: 96 << 10,
        least_rows: 2,
        group_size: 2,
        most_elements: 12,
        most_plans: 1 << 10,
        longest_result: 24,
        warm_up: 16,
        round: 32,
        credit: 1 << 14,
        group_credit: 1 << 12,

        first_rest: 32,
        largest_front: 16,

        memo_cases: 24,
        field_codes: 3,
    };
}
