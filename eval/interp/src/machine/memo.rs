//! Caches of the values of costly terms, within the pieces of a search.

use std::cell::RefCell;
use std::rc::Rc;

use primed_cache::{Caches, Known, Ledger, Mean, Recording, Remembered, STORING, Values};
use primed_value::{Block, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::Code;
use super::work::{TICK, is_small};
use super::{Machine, Res};
use crate::term::{Slot, Term};

impl Machine {
    /// Evaluates with all that is read in the log, and no field among that. Gives the value, and its code or zero.
    fn record(
        &mut self,
        values: &mut Values,
        run: &dyn Fn(&mut Machine) -> Res<Value>,
        code_for: impl FnOnce(&Value, &Caches) -> u64,
    ) -> Res<(Value, u64)> {
        let recording = Recording::start(&mut self.packed, &self.caches);
        // What is already known in this state would not be read again.
        let stamp = self.tick();
        let outer =
            (std::mem::replace(&mut self.cur.stamp, stamp), std::mem::replace(&mut self.caches.ignores_fields, true));
        let value = self.metered(run);
        (self.cur.stamp, self.caches.ignores_fields) = outer;
        let code = value.as_ref().map_or(0, |value| code_for(value, &self.caches));
        values.finish(recording, &mut self.packed, &mut self.caches, value.as_ref().ok().map(|value| (value, code)));
        value.map(|value| (value, code))
    }
}

/// Code for a closed state function that looks its value up by what it read.
pub fn remembered(code: Code) -> Code {
    let known = Rc::new(Remembered::default());
    Code::new(move |m| {
        let Some(block) = m.packed.block(m.shifted).filter(|_| m.caches.budget > 0) else { return code.run(m) };
        let reads_fields = m.caches.reads_fields(&m.packed);
        if block == Block::Next && reads_fields {
            known.take_field(&mut m.packed, &mut m.caches);
        }
        let Ok(mut side) = known.sides[block as usize].try_borrow_mut() else { return code.run(m) };
        if !side.trie.is_on(&m.packed, &mut m.caches) {
            return code.run(m);
        }
        let mark = m.packed.reads.len();
        let (value, number) = match side.look_up(&mut m.packed, &m.caches) {
            Some(Known::Value(value)) => (value, 0),
            Some(Known::Code(number)) => (known.value_of(number), number),
            None => m.record(&mut side, &|m| code.run(m), |value, caches| known.code_for(value, &caches.tuning))?,
        };
        if reads_fields {
            known.read_as_field(&mut m.packed, block, number, mark);
        }
        Ok(value)
    })
}

/// The values of some names, after a bit for each that is a place. Those are given by their numbers.
type Arguments = (Block, u64, SmallVec<[Value; 3]>);

/// Caches the value of a term for each value of the names that it uses, for as long as that saves work.
pub struct Memo {
    names: SmallVec<[Slot; 4]>,
    table: RefCell<Table>,
}

#[derive(Default)]
struct Table {
    ledger: Ledger,
    cases: FxHashMap<Arguments, Values>,
    /// The work of an evaluation without it, which is measured before it is tried.
    usual: Mean,
}

impl Memo {
    pub fn new(term: &Term, caches: &Caches) -> Self {
        let table = Table { ledger: Ledger::after(caches.tuning.warm_up / 4), ..Table::default() };
        Self { names: term.info.free.clone(), table: RefCell::new(table) }
    }

    #[inline(always)]
    pub fn run(&self, m: &mut Machine, run: impl Fn(&mut Machine) -> Res<Value>) -> Res<Value> {
        let is_awake = self.table.try_borrow_mut().is_ok_and(|mut table| !table.ledger.rests_for(1));
        if is_awake { self.run_awake(m, &run) } else { run(m) }
    }

    fn run_awake(&self, m: &mut Machine, run: &dyn Fn(&mut Machine) -> Res<Value>) -> Res<Value> {
        /// Hashing the names, and going down a tree.
        const LOOK_UP_BY_NAMES: u64 = 6 * TICK;
        let Some(block) = m.packed.block(m.shifted).filter(|_| !m.delays_function) else { return run(m) };
        let (table, tuning, start) = (&mut *self.table.borrow_mut(), m.caches.tuning, m.clock);
        let sample = u64::from(tuning.warm_up / 4);
        let (value, pays) = if table.usual.count() < sample {
            let value = run(m);
            table.usual.add(TICK * (m.clock - start), 1);
            (value, table.usual.count() < sample || table.usual.times(1) > 3 * LOOK_UP_BY_NAMES)
        } else {
            let value = table.value(m, (block, &self.names), run);
            let spent = LOOK_UP_BY_NAMES + TICK * (m.clock - start) + if m.clock > start { STORING } else { 0 };
            (value, table.ledger.book(table.usual.times(1), spent, tuning.credit / 4))
        };
        if !pays {
            m.caches.memo_cases -= table.cases.len();
            std::mem::take(&mut table.cases).into_values().for_each(|mut case| case.trie.clear(&mut m.caches));
            table.usual = Mean::default();
            table.ledger.rest(tuning.first_rest / 32);
        }
        value
    }
}

impl Table {
    fn value(
        &mut self,
        m: &mut Machine,
        (block, names): (Block, &[Slot]),
        run: &dyn Fn(&mut Machine) -> Res<Value>,
    ) -> Res<Value> {
        let mut key = (block, 0, SmallVec::new());
        for (at, name) in names.iter().enumerate() {
            key.2.push(match m.cell(*name).value {
                Value::Place(place) if at < u64::BITS as usize => {
                    key.1 |= 1 << at;
                    Value::Int(i64::from(place.shape().0) << 1 | place.block() as i64)
                }
                ref value => value.clone(),
            });
        }
        let is_full = m.caches.memo_cases >= m.caches.tuning.memo_cases;
        if !key.2.iter().all(is_small) || (is_full && !self.cases.contains_key(&key)) {
            return run(m);
        }
        let case = self.cases.entry(key).or_insert_with(|| {
            m.caches.memo_cases += 1;
            Values::default()
        });
        if !case.trie.is_on(&m.packed, &mut m.caches) {
            return run(m);
        }
        match case.look_up(&mut m.packed, &m.caches) {
            Some(Known::Value(value)) => Ok(value),
            _ => m.record(case, run, |_, _| 0).map(|(value, _)| value),
        }
    }
}
