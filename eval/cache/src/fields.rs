//! Caches the values of closed state functions across states.
//!
//! A function that is primed, as those of a refinement mapping are, also gets a field of a word beside each state.
//! That holds a code for its value, or zero if that is not known. A piece of a step then reads the field in place of
//! all that the function read, so its cache has a case for each value, and not for each pair of states.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexSet;
use primed_state::{Bits, Packed, Shapes, Update};
use primed_system::States;
use primed_value::{Block, Value};
use rustc_hash::FxBuildHasher;

use crate::Caches;
use crate::batch::{Batch, Row};
use crate::results::Target;
use crate::tuning::Tuning;
use crate::values::Values;

const FIELD_BITS: usize = 10;
const LARGEST_CODE: u64 = (1 << FIELD_BITS) - 1;
const SIDES: [Block; 2] = [Block::Cur, Block::Next];

#[derive(Default)]
pub struct Remembered {
    pub sides: [RefCell<Values>; 2],
    /// Where its field starts.
    shift: Cell<Option<usize>>,
    coded: RefCell<IndexSet<Value, FxBuildHasher>>,
}

fn field(packed: &Packed, block: Block, shift: usize) -> Bits {
    Bits { word: packed.fields_word(block) as u32, mask: LARGEST_CODE << shift }
}

impl Remembered {
    /// The code of a value in the field, or zero if it has none.
    pub fn code_for(&self, value: &Value, tuning: &Tuning) -> u64 {
        if self.shift.get().is_none() || !value.is_listed() {
            return 0;
        }
        let mut coded = self.coded.borrow_mut();
        let place = match coded.len() < tuning.field_codes.min(LARGEST_CODE as usize) {
            true => Some(coded.insert_full(value.clone()).0),
            false => coded.get_index_of(value),
        };
        place.map_or(0, |place| place as u64 + 1)
    }

    pub fn value_of(&self, code: u64) -> Value {
        self.coded.borrow()[code as usize - 1].clone()
    }

    /// Gives it a field, if it has none and there is one to spare.
    pub fn take_field(self: &Rc<Self>, packed: &mut Packed, caches: &mut Caches) {
        let shift = caches.with_fields.len() * FIELD_BITS;
        if self.shift.get().is_none() && shift + FIELD_BITS <= u64::BITS as usize {
            self.shift.set(Some(shift));
            caches.with_fields.push(self.clone());
            // The caches start again, or they would go on asking for the bits that it reads.
            packed.updates.push(Update::Voided(Shapes::MAX));
            packed.taint();
        }
    }

    /// Sets its field, and logs that in place of what was read from `mark` on.
    pub fn read_as_field(&self, packed: &mut Packed, block: Block, code: u64, mark: usize) {
        if let Some(shift) = self.shift.get().filter(|_| code != 0) {
            let field = field(packed, block, shift);
            packed.words[field.word as usize] |= code << shift;
            packed.reads.truncate(mark);
            packed.log(field);
        }
    }

    /// The result for the machine's block, if the cache has it.
    fn look_up<const LOGS: bool>(&self, packed: &mut Packed, caches: &mut Caches, block: Block) -> Option<Target> {
        let trie = &mut self.sides[block as usize].try_borrow_mut().ok()?.trie;
        trie.is_on(packed, caches).then(|| trie.look_up::<LOGS>(packed))?
    }
}

impl Batch {
    /// Holds steps from the first states to the second. The numbers of the first are in order.
    pub fn load_steps(
        &mut self,
        packed: &mut Packed,
        caches: &mut Caches,
        (sources, from): (States, impl ExactSizeIterator<Item = usize> + Clone),
        (targets, to): (States, impl Iterator<Item = usize> + Clone),
    ) {
        // Several steps start at each state, whose fields are looked up once.
        let (first, mut fields) = (from.clone().next().unwrap_or(0), Vec::new());
        if !caches.with_fields.is_empty() {
            self.load(packed, sources, first..sources.count);
            fill_fields(packed, caches, self, Block::Cur);
            fields.clone_from(&self.columns[packed.fields_word(Block::Cur)]);
        }
        self.load(packed, sources, from.clone());
        self.has_steps = true;
        self.fill(packed, Block::Next, targets, to);
        let (before, diffs) = self.columns.split_at_mut(packed.offset(Block::Diff));
        let sides = before.iter().zip(&before[packed.offset(Block::Next)..]);
        for (diff, (old, new)) in diffs[..packed.width()].iter_mut().zip(sides) {
            diff.clear();
            diff.extend(old.iter().zip(new).map(|(old, new)| old ^ new));
        }
        if !caches.with_fields.is_empty() {
            let column = self.columns[packed.fields_word(Block::Cur)].iter_mut();
            column.zip(from).for_each(|(word, source)| *word = fields[source - first]);
            fill_fields(packed, caches, self, Block::Next);
        }
    }

    /// Readies the machine to run a plan on one row.
    #[inline]
    pub fn enter(&mut self, packed: &mut Packed, caches: &mut Caches, row: Row) {
        self.widen(packed);
        packed.reads.clear();
        for block in self.blocks() {
            let words = packed.offset(*block)..packed.offset(*block) + packed.width();
            for (word, column) in packed.words[words.clone()].iter_mut().zip(&self.columns[words]) {
                *word = column[row.index()];
            }
        }
        if !caches.with_fields.is_empty() {
            for word in SIDES.map(|block| packed.fields_word(block)) {
                packed.words[word] = if self.has_steps { self.columns[word][row.index()] } else { 0 };
            }
            if self.has_steps {
                complete_fields(packed, caches);
            }
        }
    }
}

/// Sets the fields of one block of a batch, as far as the caches know them.
fn fill_fields(packed: &mut Packed, caches: &mut Caches, batch: &mut Batch, block: Block) {
    let rows = batch.rows();
    for (at, function) in caches.with_fields.clone().iter().enumerate() {
        function.sides[block as usize].borrow_mut().trie.ask(packed, caches, batch, &rows);
        for (word, target) in batch.columns[packed.fields_word(block)].iter_mut().zip(&batch.answers.targets) {
            if *target != Target::NONE {
                *word |= caches.results.first_word(*target) << (at * FIELD_BITS);
            }
        }
    }
}

/// Sets those fields of the machine's step that the caches have learnt since its batch was filled.
fn complete_fields(packed: &mut Packed, caches: &mut Caches) {
    for (at, block) in (0..caches.with_fields.len()).flat_map(|at| SIDES.map(|block| (at, block))) {
        let Bits { word, mask } = field(packed, block, at * FIELD_BITS);
        if packed.words[word as usize] & mask == 0
            && let Some(found) = caches.with_fields[at].clone().look_up::<false>(packed, caches, block)
        {
            packed.words[word as usize] |= caches.results.first_word(found) << (at * FIELD_BITS);
        }
    }
}

/// Logs the bits behind each field of a block that is in the log, and says whether they are all known.
pub fn log_behind_fields(packed: &mut Packed, caches: &mut Caches, block: Block) -> bool {
    (0..caches.with_fields.len()).all(|at| {
        let field = field(packed, block, at * FIELD_BITS);
        let is_read = packed.reads.iter().any(|bits| bits.word == field.word && bits.mask & field.mask != 0);
        !is_read || caches.with_fields[at].clone().look_up::<true>(packed, caches, block).is_some()
    })
}
