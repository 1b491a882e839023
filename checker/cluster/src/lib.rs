//! The network under a search of several processes, and their checkpoints. `docs/cluster.md` describes its use.
//!
//! 1. `join` connects each process to every other, and confirms that they may search together.
//! 2. `post` is a `timely` dataflow over those connections. It takes each parcel to its process, and its progress
//!    tracking says when all of a turn have come.
//! 3. `member` offers that to the one search loop, and saves the levels that this completes.
//! 4. `resume` shares out the checkpoints of any number of processes among those that there are now.

mod checkpoint;
mod join;
mod link;
mod member;
mod peers;
mod post;
mod resume;

pub use checkpoint::{Checkpoints, Seat};
pub use join::{Difference, JoinError, Membership, Secret};
pub use link::Loss;
pub use member::{Alone, Member};
pub use peers::Peers;
pub use resume::{Resumption, Unusable};
