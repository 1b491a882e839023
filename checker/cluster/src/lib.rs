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

use primed_checker::{Refusal, Stop, Successors};

pub use checkpoint::{Checkpoints, Saved, Seat};
pub use join::{Difference, JoinError, Membership};
pub use link::Loss;
pub use peers::Peers;
pub use search::{Counterexample, End, Fault, Plan, search};

/// Turns packed states, which mean something in one process only, into bytes that mean the same in all.
pub trait Courier {
    /// Comes before each run of states, which are of this level.
    fn begin(&mut self, level: u64);
    /// A hash that every process gives to every state with this key.
    fn class(&mut self, key: &[u64]) -> Option<u64>;
    /// Appends the bytes of a state, if it has only values that other processes know.
    fn export(&mut self, state: &[u64], bytes: &mut Vec<u8>) -> Option<()>;
    /// Adds the state under its key, if the bytes are those of a state.
    fn import(&mut self, bytes: &[u8], to: &mut Successors) -> Option<()>;
}

/// The process, of so many, that owns the states with this key.
fn owner(courier: &mut impl Courier, key: &[u64], processes: usize) -> Result<usize, Halt> {
    Ok(((u128::from(courier.class(key).ok_or(Halt::Unportable)?) * processes as u128) >> 64) as usize)
}

/// Why a search ended early.
#[derive(Debug)]
pub enum Halt {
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

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
