//! One worker of a search. It tries the caches first, and has the judge look at whatever seems wrong.

pub mod audit;
pub mod cached;
pub mod courier;
pub mod initial;
pub mod labels;
pub mod plain;
pub mod single;
pub mod steering;

use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use primed_interp::{History, Machine, Res};
use primed_state::{Legacy, Packed};
use primed_system::{Candidates, Courier, Position, States, Successors, Work, Worker, trimmed};
use primed_value::{Problem, Value};
use rustc_hash::FxHashMap;

use crate::admit::Purpose;
use crate::common::{Caching, Common};
use crate::flaw::{Flaw, Ruling};
use crate::judge::{Judge, Predicates};
use crate::keys::Keys;
use crate::parts::Parts;
use crate::premises::Premises;
use cached::Plans;
use courier::Carrier;
use initial::Filter;
use plain::Expansions;

pub struct Explorer {
    pub m: Machine,
    pub parts: Rc<Parts>,
    common: Arc<Common>,
    plans: Option<Plans>,
    /// Bare, and traced.
    judges: [Option<Judge>; 2],
    /// The atoms on states, and those on steps.
    labels: Option<[Predicates; 2]>,
    filter: Option<Filter>,
    premises: Premises,
    keys: Keys,
    carrier: Option<Carrier>,
    level: u64,
    /// For a spec that need not do the same thing twice: what the search did in each state.
    expansions: Expansions,
    /// For a spec that asks for it: the way to each state.
    histories: FxHashMap<Vec<Value>, History>,
    fired: Vec<u64>,
    /// Nothing that it finds can be trusted, for this reason.
    failure: Option<Box<Flaw>>,
}

impl Explorer {
    pub fn new(mut m: Machine, parts: Parts, common: Arc<Common>) -> Self {
        m.packed = Packed::new(common.space.clone());
        (m.caches.tuning, m.caches.budget) = (common.setup.caches, common.cache_budget());
        let steps = parts.steps.as_ref().filter(|_| common.setup.caching != Caching::Off);
        let mut plans = steps.map(|steps| Plans::new(&mut m, &parts, steps));
        let premises = Premises::new(&mut m, &parts, common.clone(), plans.as_mut().map(|plans| &mut plans.templates));
        let keys = Keys::new(&mut m);
        let fired = vec![0; m.world.model.program.definitions.len() + 1];
        let (judges, labels, filter, expansions, histories, failure) = Default::default();
        let parts = Rc::new(parts);
        Self {
            m,
            parts,
            common,
            plans,
            judges,
            labels,
            filter,
            premises,
            keys,
            carrier: None,
            level: 0,
            expansions,
            histories,
            fired,
            failure,
        }
    }

    pub fn failing_with(mut self, flaw: Box<Flaw>) -> Self {
        self.failure = Some(flaw);
        self
    }

    fn require_sound(&self) -> Ruling {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn fault(&mut self) -> Box<Flaw> {
        Flaw::of(&mut self.m)
    }

    fn flaw_of(&mut self, problem: Problem) -> Box<Flaw> {
        self.m.raise_unlocated(problem);
        self.fault()
    }

    /// The values of the variables in a state.
    pub fn unpack(&mut self, state: &[u64]) -> Ruling<Vec<Value>> {
        self.m.packed.unpack(state).map_err(|problem| self.flaw_of(*problem))
    }

    /// The key and the words of a state of this level from a checkpoint of the first format.
    pub fn migrate(&mut self, legacy: &mut Legacy, level: u64, old: &[u64]) -> Option<(Vec<u64>, Vec<u64>)> {
        let (values, mut state) = (legacy.unpack(old, &|text| self.m.world.string(text))?, Vec::new());
        (values.len() == self.m.cur.values.len()).then(|| self.m.packed.pack(&values, &mut state).ok())??;
        self.m.run.level = level;
        let key = if self.common.has_keys { self.keys.of(&mut self.m, &state).ok()? } else { &state };
        Some((key.to_vec(), state))
    }

    /// Adds a state under its key.
    fn add(&mut self, state: &[u64], labels: Option<&[u64]>, action: u32, out: &mut Successors) -> Res<()> {
        let key = if self.common.gives_keys() { self.keys.of(&mut self.m, state)? } else { state };
        out.add(key, labels.unwrap_or(if self.common.gives_keys() { state } else { &[] }), action);
        Ok(())
    }

    /// The key of a state, without trailing zeros.
    pub fn key_of(&mut self, values: &[Value]) -> Option<Vec<u64>> {
        let mut key = Vec::new();
        self.m.packed.pack(values, &mut key).ok()?;
        if self.common.has_keys {
            key = self.keys.of(&mut self.m, &key).ok()?.to_vec();
        }
        Some(trimmed(&key).to_vec())
    }

    pub fn hand_in_counts(&mut self) {
        let mut total = self.common.fired.lock().unwrap_or_else(PoisonError::into_inner);
        total.resize(self.fired.len(), 0);
        total.iter_mut().zip(&mut self.fired).for_each(|(total, own)| *total += std::mem::take(own));
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        self.hand_in_counts();
    }
}

impl Worker for Explorer {
    type Finding = Box<Flaw>;

    fn begin(&mut self, position: Position) {
        if let Err(problem) = self.m.packed.sync() {
            self.failure = Some(self.flaw_of(*problem));
        }
        self.expansions.close(position.counts);
        (self.level, self.m.run.level, self.m.run.counts) = (position.level, position.level, position.counts);
    }

    fn at_once(&mut self, work: Work, states: States, out: &mut Successors) -> bool {
        // What is printed must come in order, and once.
        if self.m.world.uses.printing || self.failure.is_some() {
            return false;
        }
        let result = match work {
            Work::Check => self.check_cached(states),
            Work::Expand => self.expand_cached(states, out),
            Work::Label => self.label_cached(states, out),
        };
        result.is_some()
    }

    fn start(&mut self, candidates: &Candidates, out: &mut Successors) -> Ruling {
        self.require_sound()?;
        self.admit_candidates(candidates, out)
    }

    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Ruling {
        let cached = self.expand_cached(States::one(state), out);
        self.require_sound()?;
        cached.map_or_else(|| self.expand_plainly(state, Purpose::Search, out), Ok)
    }

    fn check(&mut self, state: &[u64]) -> Ruling {
        self.m.run.level = self.level;
        self.premises.watch_plainly(&mut self.m, state);
        let is_fine = match self.plans {
            Some(_) => self.check_cached(States::one(state)).is_some(),
            None => self.parts.invariants.is_empty() && self.parts.initially.is_empty(),
        };
        self.require_sound()?;
        if is_fine { Ok(()) } else { self.check_plainly(state) }
    }

    fn courier(&mut self) -> Option<&mut dyn Courier> {
        Some(self)
    }

    fn label(&mut self, state: &[u64], out: &mut Successors) -> Ruling {
        let cached = self.label_cached(States::one(state), out);
        self.require_sound()?;
        cached.map_or_else(|| self.label_plainly(state, out), Ok)
    }
}
