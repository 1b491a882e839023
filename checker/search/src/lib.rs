//! The breadth-first search of `primed`, and its exact store of states.
//!
//! A state is a few words, and trailing words that are zero do not count. One thread owns the store. It hands
//! out runs of states, takes their successors back in order, and works on a run itself when it has nothing else
//! to do. So states get the same numbers, and the same violation comes first, with any number of workers.

mod arena;
mod checkpoint;
mod crew;
mod disk;
mod filter;
mod graph;
mod parents;
mod search;
mod seeds;
mod shard;
mod store;
mod successors;
mod table;

pub use checkpoint::{Checkpoints, Refusal};
pub use search::{Counts, End, Found, Limits, Search, Stop};
pub use seeds::{Candidates, Factor, Seeds};
pub use shard::{Edge, Expansion, Shard, with_shard};
pub use store::Storage;
pub use successors::{Step, Successors};

/// The size of a worker's stack. Values may nest deeply.
pub const STACK_BYTES: usize = 256 << 20;

/// Where in the search a run of states is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// The initial states are level 1.
    pub level: u64,
    pub counts: Counts,
}

/// The most states that a worker looks at together.
pub const BATCH: usize = 256;

/// States of one width, back to back.
#[derive(Clone, Copy)]
pub struct States<'a> {
    pub words: &'a [u64],
    pub width: usize,
    pub count: usize,
}

impl<'a> States<'a> {
    pub fn one(words: &'a [u64]) -> Self {
        Self { words, width: words.len(), count: 1 }
    }

    #[inline(always)]
    pub fn get(self, at: usize) -> &'a [u64] {
        &self.words[at * self.width..][..self.width]
    }

    /// The same states with another width, copied to `words` if need be. What is cut off must be zero.
    pub fn widened(self, width: usize, words: &'a mut Vec<u64>) -> Self {
        if width == self.width {
            return self;
        }
        *words = self.iter().flat_map(|state| state.iter().chain(std::iter::repeat(&0)).take(width)).copied().collect();
        Self { words, width, ..self }
    }

    pub fn iter(self) -> impl Iterator<Item = &'a [u64]> {
        (0..self.count).map(move |at| self.get(at))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Check,
    Expand,
    Label,
}

/// One thread's means of looking at states.
pub trait Worker {
    /// What ends the search: a violation or an error.
    type Finding: Send;

    /// Comes before each run of states.
    fn begin(&mut self, position: Position);
    /// Does the work for up to [`BATCH`] states, if it can and finds nothing. Otherwise it adds nothing, and is
    /// given the states one by one.
    fn at_once(&mut self, work: Work, states: States, successors: &mut Successors) -> bool;
    /// Adds those that are initial states. Those that come before a finding still count.
    fn start(&mut self, candidates: &Candidates, states: &mut Successors) -> Result<(), Self::Finding>;
    /// Successors that come before a finding still count.
    fn expand(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding>;
    fn check(&mut self, state: &[u64]) -> Result<(), Self::Finding>;
    /// Adds the state with its labels, and then each distinct successor, itself included, with the labels of
    /// the step to it.
    fn label(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding>;
}

/// What the workers share.
pub trait System: Sync {
    type Worker: Worker;

    fn worker(&self) -> Self::Worker;
    fn interrupt(&self) -> &std::sync::atomic::AtomicBool;
    /// The memory that it and its workers take.
    fn bytes(&self) -> usize;
    /// What a checkpoint needs to make sense of the states.
    fn snapshot(&self) -> Vec<u8>;
    fn progress(&self, counts: Counts);
}

pub type Finding<S> = <<S as System>::Worker as Worker>::Finding;
