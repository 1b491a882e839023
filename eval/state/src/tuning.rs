//! The thresholds of the layout.

/// None of these changes a result, so tests shrink them to reach every mechanism with a small model.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most parts that a variable is split into. A state has at most four times as many.
    pub most_parts: usize,
    /// The most elements of one set that get a bit.
    pub most_members: usize,
    /// The most values in the dictionary of a part. A part with more is a collection, which is read key by key.
    pub dictionary: usize,
    /// A cache may ask a part with more values than this only whether it equals a given one.
    pub compared: usize,
    /// The most keys that one collection may ever have had. One with more is read whole again.
    pub most_keys: usize,
    /// How many bytes a worker's memos of values and of images may each take before it forgets them.
    pub memo_bytes: usize,
    /// Up to so many values that a symmetry cannot tell apart are tried in every order.
    pub most_tied: usize,
    /// Whether a set within a function or a record has a bit for each element too.
    pub divides_inner_sets: bool,
    /// Past so many pieces of states from one worker, or nodes of its pool, another process forgets them.
    pub most_pieces_sent: usize,
    pub most_nodes_sent: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            most_parts: 256,
            most_members: MOST_MEMBERS,
            dictionary: 1 << 10,
            compared: 24,
            most_keys: 1 << 16,
            memo_bytes: 32 << 20,
            most_tied: 5,
            divides_inner_sets: false,
            most_pieces_sent: 1 << 15,
            most_nodes_sent: 1 << 21,
        }
    }
}

impl Tuning {
    /// With these, a model of a few hundred states outgrows its bits and its dictionaries.
    pub const TINY: Self = Self {
        most_parts: 24,
        most_members: 5,
        dictionary: 4,
        compared: 2,
        most_keys: 48,
        memo_bytes: 8 << 10,
        most_tied: 2,
        divides_inner_sets: false,
        most_pieces_sent: 20,
        most_nodes_sent: 30,
    };
}

/// No tuning gives more elements of one set a bit, or of all sets.
pub const MOST_MEMBERS: usize = 384;
pub const MOST_MEMBERS_IN_ALL: usize = 1024;
