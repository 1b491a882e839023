//! The breadth-first search of `primed`, and its exact store of states.
//!
//! A state is a few words, and trailing words that are zero do not count. The search goes in rounds: the workers expand
//! a stretch of one level, the shards of the store take in the successors, and the workers check those that are new.
//! Each of these is shared among all threads. New states are numbered in the order in which one worker would meet them,
//! so the same violation comes first with any number of workers, and of processes.
//!
//! The store is exact: keys are compared whole, in memory and on disk, and a hash only says where to look. No budget
//! and no [`Tuning`] changes the number of a state.

mod arena;
mod bitstate;
mod board;
mod checkpoint;
mod crew;
mod disk;
mod explore;
mod graph;
mod job;
mod join;
mod mapped;
mod round;
mod search;
mod shared;
mod store;
mod table;
mod tree;
mod tuning;

pub use checkpoint::{Checkpoints, Migration, Refusal, Saved};
pub use explore::Company;
pub use search::{End, Found, Limits, Pause, Search, Statistics, Stop};
pub use shared::{Kept, Network, Source, Spread, gather};
pub use store::Storage;
pub use tuning::Tuning;
