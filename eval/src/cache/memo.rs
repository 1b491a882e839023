//! Caches the value of a costly term for each value of the names that it uses, if that turns out to save work.
//!
//! Work is counted in ticks of the machine's clock, of which there is one for each name that is bound.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::{Known, Values};
use crate::machine::{Machine, Res};
use crate::state::{Block, Packed};
use crate::term::{Slot, Term};
use crate::value::Value;

/// So many evaluations are timed before the cache is tried.
const SAMPLE: u32 = 256;
/// What a look-up costs, and what a miss adds to that.
const LOOK_UP_TICKS: u64 = 6;
const MISS_TICKS: u64 = 16;
/// How far a cache may fall behind plain evaluation while it fills.
const CREDIT: u64 = 1 << 16;
/// Of all terms together.
const MOST_CASES: usize = 1 << 15;

type Arguments = (Block, SmallVec<[Value; 3]>);

#[derive(Default)]
struct Cache {
    cases: FxHashMap<Arguments, Values>,
    /// The mean ticks of an evaluation without it. Zero while it is not in use.
    usual: u64,
    timed: u32,
    spent: u64,
    earned: u64,
    rests: u32,
}

pub(crate) struct Memo {
    names: SmallVec<[Slot; 4]>,
    /// How many more evaluations it sits out.
    resting: Cell<u32>,
    cache: RefCell<Cache>,
}

impl Memo {
    pub fn new(term: &Term) -> Self {
        Self { names: term.info.free.clone(), resting: Cell::new(SAMPLE), cache: RefCell::default() }
    }

    #[inline(always)]
    pub fn run(&self, m: &mut Machine, run: impl Fn(&mut Machine) -> Res<Value>) -> Res<Value> {
        match self.resting.get().checked_sub(1) {
            Some(resting) => {
                self.resting.set(resting);
                run(m)
            }
            None => self.run_awake(m, &run),
        }
    }

    fn run_awake(&self, m: &mut Machine, run: &dyn Fn(&mut Machine) -> Res<Value>) -> Res<Value> {
        let block = m.packed.block(m.shifted).filter(|_| !m.delays_function);
        let (Some(block), Ok(mut cache)) = (block, self.cache.try_borrow_mut()) else { return run(m) };
        let start = m.tick();
        let value = if cache.usual == 0 { run(m) } else { cache.value(m, (block, &self.names), run) };
        cache.spent += m.tick() - start;
        if !cache.goes_on() {
            self.resting.set(cache.rest(&mut m.packed));
        }
        value
    }
}

impl Cache {
    fn value(
        &mut self,
        m: &mut Machine,
        (block, names): (Block, &[Slot]),
        run: &dyn Fn(&mut Machine) -> Res<Value>,
    ) -> Res<Value> {
        (self.earned, self.spent) = (self.earned + self.usual, self.spent + LOOK_UP_TICKS);
        let key = (block, names.iter().map(|name| m.cell(*name).value.clone()).collect::<SmallVec<_>>());
        if !key.1.iter().all(Value::is_listed) || (m.packed.memo_cases >= MOST_CASES && !self.cases.contains_key(&key))
        {
            return run(m);
        }
        let case = self.cases.entry(key).or_insert_with(|| {
            m.packed.memo_cases += 1;
            Values::new()
        });
        if !case.trie.is_on(&mut m.packed) {
            return run(m);
        }
        if let Some(Known::Value(value)) = case.look_up(&mut m.packed) {
            return Ok(value);
        }
        self.spent += MISS_TICKS;
        case.record(m, run, |_| 0).map(|(value, _)| value)
    }

    fn goes_on(&mut self) -> bool {
        if self.usual > 0 {
            return self.spent < self.earned + CREDIT;
        }
        self.timed += 1;
        if self.timed < SAMPLE {
            return true;
        }
        self.usual = std::mem::take(&mut self.spent) / u64::from(SAMPLE);
        self.usual > 3 * LOOK_UP_TICKS
    }

    /// Forgets everything, and says for how many evaluations to rest.
    fn rest(&mut self, packed: &mut Packed) -> u32 {
        self.cases.values_mut().for_each(|case| case.trie.clear(packed));
        packed.memo_cases -= self.cases.len();
        *self = Self { rests: self.rests + 1, ..Self::default() };
        1 << (12 + 3 * self.rests).min(30)
    }
}
