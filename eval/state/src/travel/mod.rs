//! Packed states between processes.
//!
//! Processes that lay out the same first state have the same parts, and the code zero means the same in each. All other
//! codes, the bits of elements and the places in the pool are each process's own.
//!
//! So a sender divides its bits into *columns* of a few parts. What a state has in one column is a *piece*, and there are
//! far fewer pieces than states. Each is spelled out once, and the receiver keeps its own bits for it under its number.
//!
//! A block of states is what to forget, the number of columns, and for each column a bit for each state whose piece is not
//! that of the state before, followed by the numbers of those pieces. A number that is new is followed by the entries
//! of its piece, and a zero.

mod class;
mod columns;
mod receive;
mod send;

pub use class::{Classifier, Grain};
pub use receive::Receiver;
pub use send::Sender;

use primed_value::{Attempt, Problem, internal};

use crate::Packed;
use crate::layout::Owner;
use crate::pool::{NodeKind, Ref};

/// An entry of a piece is its kind together with its subject, and a reference of the sender's.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u8)]
enum Entry {
    /// The first time that a node of the sender's pool occurs: its kind, and then its length and words.
    Node = 1,
    /// Of a part.
    Value,
    /// Of a part that is a set. Which elements have bits differs from process to process.
    Element,
}

const ENTRY_BITS: u32 = 2;

/// The number of a piece takes two bytes, since a length that varies is slow to read. This one says that a longer follows.
const LONGER: u16 = u16::MAX;

#[inline(always)]
fn put_number(bytes: &mut Vec<u8>, number: u32) {
    let short = number.min(LONGER.into()) as u16;
    bytes.extend_from_slice(&short.to_le_bytes());
    if short == LONGER {
        bytes.extend_from_slice(&number.to_le_bytes());
    }
}

#[inline(always)]
fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    match u16::from_le_bytes(*bytes.split_off(..2)?.as_array()?) {
        LONGER => Some(u32::from_le_bytes(*bytes.split_off(..4)?.as_array()?)),
        short => Some(short.into()),
    }
}

/// What the receiver may forget before a block.
#[derive(Clone, Copy, PartialEq, PartialOrd, strum::FromRepr)]
#[repr(u8)]
enum Forget {
    Nothing,
    Pieces,
    PiecesAndNodes,
}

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
