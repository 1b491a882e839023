//! How packed states, which mean something in one process only, get to another.

use std::any::Any;

use crate::{States, Successors};

/// What a receiver remembers of all that one courier has sent it.
pub type Inbox = Option<Box<dyn Any + Send>>;

/// A part of a worker. In a search of several processes, a worker gives successors without their keys, which are for
/// their owners to work out. Each method gives `None` for a state or for bytes that others could make no sense of.
pub trait Courier {
    /// Appends a hash for each state, which every process gives to every state with the same key.
    fn classes(&mut self, states: &Successors, classes: &mut Vec<u64>) -> Option<()>;

    /// Appends some states, with any values in them that are new to that process.
    fn send(&mut self, to: usize, states: States, bytes: &mut Vec<u8>) -> Option<()>;

    /// Takes so many states, which were sent together, from the front of what one courier has sent.
    fn receive<'a>(&mut self, inbox: &'a mut Inbox, count: usize, bytes: &mut &[u8]) -> Option<States<'a>>;

    /// For a system whose keys only stand for its states.
    fn key(&mut self, state: &[u64]) -> Option<&[u64]>;

    /// Appends a state in a form that stands by itself.
    fn export(&mut self, state: &[u64], bytes: &mut Vec<u8>) -> Option<()>;

    fn import(&mut self, bytes: &[u8]) -> Option<Vec<u64>>;
}

/// Numbers in LEB128. There are several for each state that travels, so these must be inlined.
pub mod varint {
    #[inline(always)]
    pub fn put(bytes: &mut Vec<u8>, mut number: u64) {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }

    #[inline(always)]
    pub fn take(bytes: &mut &[u8]) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = *bytes.split_off_first()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }
}
