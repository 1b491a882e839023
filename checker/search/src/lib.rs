//! The breadth-first search of `primed`, and its exact store of states.
//!
//! A state is a few words, and trailing words that are zero do not count. One thread owns the store. It hands
//! out runs of states, takes their successors back in order, and works on a run itself when it has nothing else
//! to do. So states get the same numbers, and the same violation comes first, with any number of workers.
//!
//! The store is exact: keys are compared whole, in memory and on disk, and a hash only says where to look. No budget
//! and no [`Tuning`] changes the number of a state.

mod arena;
mod bitstate;
mod checkpoint;
mod disk;
mod graph;
mod join;
mod mapped;
mod parents;
mod search;
mod shard;
mod store;
mod table;
mod tuning;
mod workers;

pub use checkpoint::{Checkpoints, Migration, Refusal, Saved};
pub use search::{End, Found, Limits, Pause, Search, Stop};
pub use shard::{Edge, Expansion, Shard, with_shard};
pub use store::Storage;
pub use tuning::Tuning;
