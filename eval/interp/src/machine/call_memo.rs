//! Caches of the results of functions, by their arguments.

use std::cell::RefCell;

use primed_cache::{Ledger, STORING};
use primed_value::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::work::{TICK, is_small};
use super::{Machine, Res};

/// Caches the results of a function that depends on its arguments alone, for as long as that saves work.
#[derive(Default)]
pub struct CallMemo(RefCell<Calls>);

type Operands = SmallVec<[Value; 2]>;

#[derive(Default)]
struct Calls {
    ledger: Ledger,
    /// Each result has the work that it took. When the first table is full, it takes the place of the second.
    tables: [FxHashMap<Operands, (Value, u64)>; 2],
}

impl CallMemo {
    /// The arguments are so many of the last operands.
    #[inline]
    pub fn run(&self, m: &mut Machine, count: usize, run: impl FnOnce(&mut Machine) -> Res<Value>) -> Res<Value> {
        let first = m.operands.len() - count;
        if self.0.borrow_mut().ledger.rests_for(1) || m.delays_function || !m.operands[first..].iter().all(is_small) {
            return run(m);
        }
        let (key, start) = (SmallVec::from(&m.operands[first..]), m.clock);
        if let Some(known) = self.0.borrow_mut().look_up(&key) {
            m.operands.truncate(first);
            return Ok(known);
        }
        let value = run(m)?;
        if is_small(&value) {
            self.0.borrow_mut().store(key, value.clone(), TICK * (m.clock - start), &m.caches.tuning);
        }
        Ok(value)
    }
}

impl Calls {
    fn look_up(&mut self, key: &Operands) -> Option<Value> {
        let (value, work) = self.tables.iter().find_map(|table| table.get(key))?;
        self.ledger.book(*work, STORING / 2, u64::MAX);
        Some(value.clone())
    }

    fn store(&mut self, key: Operands, value: Value, work: u64, tuning: &primed_cache::Tuning) {
        if self.ledger.is_resting() {
            return;
        }
        if !self.ledger.book(0, 2 * STORING, tuning.credit / 4) {
            self.tables = Default::default();
            return self.ledger.rest(tuning.first_rest / 32);
        }
        if self.tables[0].len() >= tuning.memo_cases / 16 {
            self.tables[1] = std::mem::take(&mut self.tables[0]);
        }
        self.tables[0].insert(key, (value, work));
    }
}
