//! Caches of results by what their evaluation read, after Blom, van de Pol and Weber's LTSmin.
//!
//! A cache is a decision tree ([`Trie`]) over the bits of a packed state. This crate evaluates nothing: its users
//! look a state up, and on a miss evaluate under a [`Recording`].
//!
//! The path to a result covers everything that its evaluation read, so a hit is what evaluating again would give.
//! Emptying a cache, or letting it rest, therefore changes only the speed. [`Ledger`] decides when to.

mod batch;
mod effects;
mod fields;
mod ledger;
mod results;
mod trie;
mod tuning;
mod values;

use std::rc::Rc;

use primed_state::{Bits, Packed, Stage, Update};

pub use batch::{Batch, MOST_ROWS, Row, RowList, first_rows};
pub use effects::{Effect, Effects};
pub use fields::{Remembered, log_behind_fields};
pub use ledger::{ALONE, LOOK_UP, Ledger, Mean, STORING};
pub use results::{Results, Target};
pub use trie::recording::Recording;
pub use trie::{Role, Trie};
pub use tuning::Tuning;
pub use values::{Known, Values};

/// What all the caches of one worker share.
#[derive(Default)]
pub struct Caches {
    pub tuning: Tuning,
    pub results: Results,
    pub effects: Effects,
    /// The results of the evaluations under way.
    pub out: Vec<u64>,
    /// The state functions that have a field beside each state.
    pub with_fields: Vec<Rc<Remembered>>,
    pub ignores_fields: bool,
    /// Zero where there are no caches.
    pub budget: usize,
    /// Counts the work of look-ups, and of evaluations that no cache records.
    pub work: u64,
    pub plans: usize,
    pub memo_cases: usize,
    bytes: usize,
    scratch: Vec<Bits>,
    unasked: Vec<u64>,
}

impl Caches {
    /// Each cache empties itself when it is next asked.
    pub fn empty(&mut self, packed: &mut Packed) {
        packed.updates.push(Update::Emptied);
        (self.bytes, self.results) = Default::default();
        packed.taint();
    }

    /// Whether a piece of a step reads a field in place of all that its function read.
    pub fn reads_fields(&self, packed: &Packed) -> bool {
        packed.stage == Stage::STEP && !self.ignores_fields
    }
}
