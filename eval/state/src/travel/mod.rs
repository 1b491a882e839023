//! Packed states between processes.
//!
//! Processes that lay out the same first state have the same parts, and the code zero means the same in each. All other
//! codes, the bits of elements and the places in the pool are each process's own.

mod class;
mod wire;

pub use class::Classifier;
pub use wire::{Receiver, Sender};

use primed_value::{Attempt, Problem, internal};

use crate::Packed;
use crate::layout::Owner;
use crate::pool::{NodeKind, Ref};

fn unportable() -> Box<Problem> {
    internal("a state has a value that other processes do not know")
}

impl Packed {
    /// The element at a bit, or the value of a code.
    #[inline(always)]
    fn referent(&mut self, owner: Owner, code: u64) -> Attempt<Ref> {
        match owner.member.zip(self.members(owner.shape)) {
            Some((member, members)) => self.codec.encode(&members.elements[usize::from(member)].0),
            None if code == 0 => Ok(Ref::NOTHING),
            None => self.reference_of(owner.shape, code),
        }
    }

    /// `None` unless it is a set.
    fn elements_of(&self, value: Ref) -> Option<Vec<Ref>> {
        let node = self.codec.pool.node(value).ok().filter(|node| node.kind == NodeKind::Set)?;
        Some(node.words().map(Ref).collect())
    }
}
