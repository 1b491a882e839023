//! Caches the values of closed state functions across states.
//!
//! A function that is primed, as those of a refinement mapping are, also gets a field of a word beside each state.
//! That holds a code for its value, or zero if that is not known. A piece of a step then reads the field in place of
//! all that the function read, so its cache has a case for each value, and not for each pair of states.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::batch::Batch;
use super::trie::Target;
use super::values::{Known, Values};
use crate::compile::Code;
use crate::machine::{Machine, Res};
use crate::state::{Bits, Block, Packed, Shapes, Update};
use crate::value::Value;

const FIELD_BITS: usize = 10;
const LARGEST_CODE: u64 = (1 << FIELD_BITS) - 1;
const SIDES: [Block; 2] = [Block::Cur, Block::Next];

pub(crate) struct Remembered {
    sides: [RefCell<Values>; 2],
    /// Where its field starts.
    shift: Cell<Option<usize>>,
    coded: RefCell<IndexSet<Value, FxBuildHasher>>,
}

pub(crate) fn remembered(code: Code) -> Code {
    let sides = SIDES.map(|_| RefCell::new(Values::new()));
    let known = Rc::new(Remembered { sides, shift: Cell::new(None), coded: RefCell::default() });
    Code::new(move |m| known.value(m, &code))
}

fn field(packed: &Packed, block: Block, shift: usize) -> Bits {
    Bits { word: packed.fields_word(block) as u32, mask: LARGEST_CODE << shift }
}

impl Remembered {
    fn value(self: &Rc<Self>, m: &mut Machine, code: &Code) -> Res<Value> {
        let Some(block) = m.packed.block(m.shifted) else { return code.run(m) };
        if block == Block::Next && self.shift.get().is_none() && m.packed.reads_fields() {
            self.take_field(&mut m.packed);
        }
        let Ok(mut side) = self.sides[block as usize].try_borrow_mut() else { return code.run(m) };
        if !side.trie.is_on(&mut m.packed) {
            return code.run(m);
        }
        let mark = m.packed.reads.len();
        let (value, number) = match side.look_up(&mut m.packed) {
            Some(Known::Value(value)) => (value, 0),
            Some(Known::Code(number)) => (self.coded.borrow()[number as usize - 1].clone(), number),
            None => side.record(m, |m| code.run(m), |value| self.code_for(value))?,
        };
        if let Some(shift) = self.shift.get().filter(|_| number != 0 && m.packed.reads_fields()) {
            let field = field(&m.packed, block, shift);
            m.packed.words[field.word as usize] |= number << shift;
            m.packed.reads.truncate(mark);
            m.packed.log(field);
        }
        Ok(value)
    }

    fn code_for(&self, value: &Value) -> u64 {
        if self.shift.get().is_none() || !value.is_listed() {
            return 0;
        }
        let mut coded = self.coded.borrow_mut();
        let place = match coded.len() < LARGEST_CODE as usize {
            true => Some(coded.insert_full(value.clone()).0),
            false => coded.get_index_of(value),
        };
        place.map_or(0, |place| place as u64 + 1)
    }

    fn take_field(self: &Rc<Self>, packed: &mut Packed) {
        let shift = packed.with_fields.len() * FIELD_BITS;
        if shift + FIELD_BITS <= u64::BITS as usize {
            self.shift.set(Some(shift));
            packed.with_fields.push(self.clone());
            // The caches start again, or they would go on asking for the bits that it reads.
            packed.updates.push(Update::Voided(Shapes::MAX));
            packed.taint();
        }
    }

    /// The result for the machine's block, if the cache has it.
    fn look_up<const LOGS: bool>(&self, packed: &mut Packed, block: Block) -> Option<Target> {
        let trie = &mut self.sides[block as usize].try_borrow_mut().ok()?.trie;
        trie.is_on(packed).then(|| trie.look_up::<LOGS>(packed))?
    }
}

fn each_field(packed: &mut Packed, mut visit: impl FnMut(&mut Packed, &Remembered, usize)) {
    for at in 0..packed.with_fields.len() {
        let function = packed.with_fields[at].clone();
        visit(packed, &function, at * FIELD_BITS);
    }
}

/// Sets the fields of one block of a batch, as far as the caches know them.
pub(super) fn fill_fields(packed: &mut Packed, batch: &mut Batch, block: Block) {
    let rows = batch.rows();
    each_field(packed, |packed, function, shift| {
        function.sides[block as usize].borrow_mut().trie.ask(packed, batch, &rows);
        for (word, target) in batch.columns[packed.fields_word(block)].iter_mut().zip(&batch.answers.targets) {
            if *target != Target::NONE {
                *word |= packed.results.first_word(*target) << shift;
            }
        }
    });
}

/// Sets those fields of the machine's step that the caches have learnt since its batch was filled.
pub(super) fn complete_fields(packed: &mut Packed) {
    for (at, block) in (0..packed.with_fields.len()).flat_map(|at| SIDES.map(|block| (at, block))) {
        let Bits { word, mask } = field(packed, block, at * FIELD_BITS);
        if packed.words[word as usize] & mask == 0
            && let Some(found) = packed.with_fields[at].clone().look_up::<false>(packed, block)
        {
            packed.words[word as usize] |= packed.results.first_word(found) << (at * FIELD_BITS);
        }
    }
}

/// Logs the bits behind each field of a block that is in the log, and says whether they are all known.
pub(super) fn log_behind_fields(packed: &mut Packed, block: Block) -> bool {
    let mut are_known = true;
    each_field(packed, |packed, function, shift| {
        let field = field(packed, block, shift);
        if packed.reads.iter().any(|bits| bits.word == field.word && bits.mask & field.mask != 0) {
            are_known &= function.look_up::<true>(packed, block).is_some();
        }
    });
    are_known
}
