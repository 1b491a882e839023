//! States as a few machine words.
//!
//! A variable is split into parts along the functions and records of its initial value. Each part is a code in a
//! dictionary of the values that it has had, in as many bits as that takes. A variable that is a set has a bit for
//! each element. A part that outgrows its dictionary or its bits becomes a *collection*: its code refers to the pool,
//! and it is read and changed key by key.
//!
//! - Equal states have equal words, in every worker, so the words are the state.
//! - Bits are only ever added, so a packed state never has to be packed again.
//! - Whatever an evaluation learns of a state is in the log of reads.

mod bitset;
mod catalogue;
mod codec;
mod collection;
mod entries;
mod group;
mod layout;
mod legacy;
mod members;
mod place;
mod pool;
mod portable;
mod rewrite;
mod shared;
mod symmetry;
mod travel;
mod tuning;
mod write;

use std::sync::Arc;

use primed_value::{Attempt, Block, Place, ShapeId, Value};
use smallvec::SmallVec;

use crate::codec::Codec;
use crate::collection::Collections;
use crate::layout::{Owner, Shape};
use crate::write::Edits;

pub use catalogue::Catalogue;
pub use collection::Item;
pub use group::{Group, Permutation};
pub use legacy::Legacy;
pub use members::Selection;
pub use portable::Portable;
pub use rewrite::{Rewrite, Rewritten};
pub use shared::{Shared, StateSpace};
pub use symmetry::Canoniser;
pub use symmetry::image::Images;
pub use travel::{Classifier, Grain, Receiver, Sender};
pub use tuning::Tuning;
pub use write::Edit;

/// Some bits of one word of the blocks. Past the blocks, a word stands for the answer to a query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bits {
    pub word: u32,
    pub mask: u64,
}

/// A set of shapes, exact up to 128 of them.
pub type Shapes = u128;

/// What a cache must take into account before it is asked again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    /// A part that has these bits got another in the same word. It is zero in every state that has been cached.
    Widened {
        old: Bits,
        new: u64,
    },
    /// Results that touched these are void.
    Voided(Shapes),
    Emptied,
}

/// The blocks that the machine's two sides stand for, if they stand for whole ones.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stage(pub [Option<Block>; 2]);

impl Stage {
    pub const STATE: Self = Self([Some(Block::Cur), None]);
    pub const STEP: Self = Self([Some(Block::Cur), Some(Block::Next)]);
}

/// A worker's view of the layout, the states that it is looking at, and what it has read of them.
#[derive(Default)]
pub struct Packed {
    pub space: Arc<StateSpace>,
    pub codec: Codec,
    shapes: Vec<Shape>,
    /// For each variable.
    pub roots: Vec<Option<ShapeId>>,
    /// For each bit in use.
    owners: Vec<Owner>,
    changes_seen: usize,
    collections: Collections,
    /// The blocks, each of `capacity` words. The last of those holds the fields of remembered functions.
    pub words: Vec<u64>,
    capacity: usize,
    pub stage: Stage,
    edits: Edits,

    pub reads: Vec<Bits>,

    /// Where the reads of the innermost cached evaluation start.
    pub reads_from: usize,
    pub touched: Shapes,
    pub updates: Vec<Update>,
    /// Counts whatever makes the result of the evaluation under way unfit to be cached.
    pub disturbances: u64,
}

impl Packed {
    pub fn new(space: Arc<StateSpace>) -> Self {
        Self { codec: Codec::new(space.pool.clone(), space.tuning.memo_bytes), space, ..Self::default() }
    }

    pub fn taint(&mut self) {
        self.disturbances += 1;
    }

    pub fn leave(&mut self) {
        self.stage = Stage::default();
    }

    pub fn suspend(&mut self) -> Stage {
        std::mem::take(&mut self.stage)
    }

    pub fn without_next(&mut self, shifted: bool) -> Stage {
        let stage = Stage([self.block(shifted), None]);
        std::mem::replace(&mut self.stage, stage)
    }

    pub fn resume(&mut self, stage: Stage) {
        self.stage = stage;
    }

    #[inline]
    pub fn block(&self, shifted: bool) -> Option<Block> {
        self.stage.0[usize::from(shifted)]
    }

    /// How many words a state takes at present.
    #[inline]
    pub fn width(&self) -> usize {
        self.owners.len().div_ceil(64)
    }

    #[inline]
    pub fn offset(&self, block: Block) -> usize {
        block as usize * self.capacity
    }

    #[inline]
    pub fn fields_word(&self, block: Block) -> usize {
        self.offset(block) + self.capacity - 1
    }

    /// `state` may be narrower or wider than the layout, by words that are zero.
    #[inline]
    pub fn set_current(&mut self, state: &[u64]) {
        let width = self.width();
        if let (1, [only]) = (width, state) {
            return self.words[0] = *only;
        }
        for (at, word) in self.words[..width].iter_mut().enumerate() {
            *word = state.get(at).copied().unwrap_or(0);
        }
    }

    #[inline]
    fn read(&mut self, block: Block, bits: Bits) -> u64 {
        let word = self.offset(block) + bits.word as usize;
        self.log(Bits { word: word as u32, mask: bits.mask });
        self.words[word] & bits.mask
    }

    #[inline]
    pub fn log(&mut self, bits: Bits) {
        if self.reads.len() == self.reads.capacity() {
            self.make_room();
        }
        self.reads.push(bits);
    }

    #[cold]
    fn make_room(&mut self) {
        self.compact_reads();
        self.reads.reserve(self.reads.len().max(1024));
    }

    /// Adds to `bits` those that were read of a block, or of a later one.
    #[inline]
    pub fn add_reads_from(&self, block: Block, bits: &mut [u64]) {
        for read in &self.reads {
            if let Some(shape) = self.shape_asked(*read) {
                // Only the current state is ever queried.
                let all = self.shape(shape).all_bits.iter().filter(|_| block == Block::Cur);
                all.for_each(|own| bits.get_mut(own.word as usize).into_iter().for_each(|bits| *bits |= own.mask));
                continue;
            }
            let Some(word) = (read.word as usize).checked_sub(self.offset(block)) else { continue };
            if let Some(bits) = bits.get_mut(if word >= self.capacity { word - self.capacity } else { word }) {
                *bits |= read.mask;
            }
        }
    }

    /// Drops what the innermost cached evaluation has read twice.
    pub fn compact_reads(&mut self) {
        let seen = &mut self.edits.seen;
        let mut kept = self.reads_from;
        for at in self.reads_from..self.reads.len() {
            let Bits { word, mask } = self.reads[at];
            if word as usize >= seen.len() {
                seen.resize(word as usize + 1, 0);
            }
            let mask = mask & !seen[word as usize];
            if mask != 0 {
                seen[word as usize] |= mask;
                self.reads[kept] = Bits { word, mask };
                kept += 1;
            }
        }
        self.reads.truncate(kept);
        self.reads[self.reads_from..].iter().for_each(|bits| seen[bits.word as usize] = 0);
    }

    /// The value of one variable in a packed state, which becomes the current one.
    pub fn variable_in(&mut self, state: &[u64], variable: usize) -> Attempt<Value> {
        self.set_current(state);
        let mark = self.reads.len();
        let value = self.roots[variable].map_or(Ok(Value::False), |root| self.build(Place::new(root, Block::Cur)));
        self.reads.truncate(mark);
        value
    }

    /// The values of the variables in a packed state.
    pub fn unpack(&mut self, state: &[u64]) -> Attempt<Vec<Value>> {
        self.sync()?;
        self.set_current(state);
        let (mark, roots) = (self.reads.len(), self.roots.clone());
        let values = roots
            .iter()
            .map(|root| root.map_or(Ok(Value::Unset), |root| self.build(Place::new(root, Block::Cur))))
            .collect();
        self.reads.truncate(mark);
        values
    }
}

pub fn add_bits(all: &mut SmallVec<[Bits; 2]>, bits: Bits) {
    match all.iter_mut().find(|known| known.word == bits.word) {
        Some(known) => known.mask |= bits.mask,
        None => all.push(bits),
    }
}
