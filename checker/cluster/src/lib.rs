//! The breadth-first search of `primed` across several processes. `docs/cluster.md` describes its use.
//!
//! Each state belongs to one process, by a hash of its content. All processes go through the same rounds: they
//! expand a stretch of a level, send each successor to its owner, and number the new states by their parents, as
//! one process would. So counts, representatives of classes and the first violation do not depend on how many
//! processes there are.

mod checkpoint;
mod join;
mod link;
mod peers;
mod post;
mod round;
mod search;
mod start;

use primed_system::Courier;

use primed_checker::{Refusal, Stop};

pub use checkpoint::{Checkpoints, Saved, Seat};
pub use join::{Difference, JoinError, Membership};
pub use link::Loss;
pub use peers::Peers;
pub use search::{Counterexample, End, Fault, Plan, search};

/// The process, of so many, that owns the states with this key. The state is empty if it is its own key.
fn owner(courier: &mut impl Courier, key: &[u64], state: &[u64], processes: usize) -> Result<usize, Failure> {
    let class = courier.class(if state.is_empty() { key } else { state }).ok_or(Failure::Unportable)?;
    Ok(((u128::from(class) * processes as u128) >> 64) as usize)
}

/// Why a search ended early.
#[derive(Debug)]
pub enum Failure {
    Stopped(Stop),
    /// Another process sent something that makes no sense here.
    Garbled,
    /// The processes did not find the same initial states.
    Diverged,
    /// A state has a value that means nothing to other processes.
    Unportable,
    /// A finding of another process does not come about in this one.
    Unconfirmed,
    /// The checkpoint to resume from cannot be used.
    Refused(Refusal),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
