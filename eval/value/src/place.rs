//! Stand-ins for the parts of a packed state that have not been read yet.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Value;

/// A part of the layout of states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShapeId(pub u32);

/// One of the packed states that a worker holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Block {
    Cur,
    Next,
    /// The bits in which the other two differ.
    Diff,
}
impl ShapeId {
    #[inline]
    pub fn bit(self) -> u128 {
        1 << (self.0 % 128)
    }

    #[inline]
    pub fn plus(self, count: u32) -> Self {
        Self(self.0 + count)
    }
}
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place(u64);

impl Place {
    #[inline]
    pub fn new(shape: ShapeId, block: Block) -> Self {
        Self(u64::from(shape.0) | (block as u64) << 32)
    }

    #[inline]
    pub fn shape(self) -> ShapeId {
        ShapeId(self.0 as u32)
    }

    #[inline]
    pub fn block(self) -> Block {
        if self.0 >> 32 == 0 { Block::Cur } else { Block::Next }
    }
}

/// A place with changes. In the first two, its own code is known to be zero.
pub enum Patch {
    Parts(Place, SmallVec<[(u32, Value); 3]>),
    /// Elements, and whether each is now in the set.
    Members(Place, SmallVec<[(Value, bool); 2]>),
    Entries(Edited),
    /// The domain of a collection.
    Keys(Place),
}

/// A collection with changes to some of its keys.
#[derive(Clone)]
pub struct Edited {
    pub base: Place,
    /// What it is known to be, after the changes.
    pub sort: Sort,
    /// So many elements are first taken from the front of a sequence.
    pub dropped: u32,
    /// Keys with their new values, or with none if they are taken out. An element of a set has the value `TRUE`.
    pub changes: SmallVec<[(Value, Option<Value>); 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Set,
    Function,
    Sequence,
    /// A function whose values are positive integers.
    Bag,
}

impl Patch {
    pub fn base(&self) -> Place {
        match self {
            Self::Parts(base, _) | Self::Members(base, _) | Self::Keys(base) | Self::Entries(Edited { base, .. }) => {
                *base
            }
        }
    }
}
