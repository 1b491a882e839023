//! One worker of a search. It tries the caches first, and has the judge look at whatever seems wrong.

use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use primed_checker::{Candidates, Position, States, Successors, Work, Worker};
use rand::SeedableRng;
use rustc_hash::FxHashMap;

use super::cached::Plans;
use super::initial::Filter;
use super::judge::{Judge, Predicates, Ruling};
use super::keys::Keys;
use super::premises::Premises;
use super::system::Common;
use crate::compile::Detail;
use crate::machine::{Machine, Outcome, Res};
use crate::report::{Report, Verdict};
use crate::temporal::{Parts, Steps};
use crate::value::Value;

pub(crate) struct Finding {
    pub report: Box<Report>,
    /// The state after the one that was being looked at, if the trace ends there.
    pub successor: Option<Vec<u64>>,
}

impl From<Box<Report>> for Finding {
    fn from(report: Box<Report>) -> Self {
        Self { report, successor: None }
    }
}

pub(crate) struct Explorer {
    pub m: Machine,
    pub parts: Rc<Parts>,
    pub(super) common: Arc<Common>,
    pub(super) plans: Option<Plans>,
    /// Bare, and traced.
    judges: [Option<Judge>; 2],
    pub(super) labels: Option<[Predicates; 2]>,
    pub(super) filter: Option<Filter>,
    pub(super) premises: Premises,
    pub(super) keys: Keys,
    pub(super) level: u64,
    /// For a spec that need not do the same thing twice: the steps that the search took from each state.
    pub(super) taken: FxHashMap<Vec<Value>, Vec<Vec<u64>>>,
    /// For a spec that asks for it: the way to each state.
    traces: FxHashMap<Vec<Value>, Value>,
    pub(super) fired: Vec<u64>,
}

/// Which successors an expansion is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Search,
    /// Only the steps that the model keeps, with nothing checked or counted.
    Graph,
}

impl Explorer {
    pub fn new(mut m: Machine, parts: Parts, common: Arc<Common>) -> Self {
        m.packed.attach(common.layout.clone(), common.permutations.clone());
        m.packed.cache_budget = common.cache_budget;
        let mut plans = parts.steps.as_ref().filter(|_| common.caches).map(|steps| Plans::new(&mut m, &parts, steps));
        let premises = Premises::new(&mut m, &parts, common.clone(), plans.as_mut().map(|plans| &mut plans.templates));
        let keys = Keys::new(&mut m, common.permutations.clone());
        let fired = vec![0; m.world.model.program.definitions.len() + 1];
        let (judges, taken, traces) = Default::default();
        Self {
            m,
            parts: Rc::new(parts),
            common,
            plans,
            judges,
            labels: None,
            filter: None,
            premises,
            keys,
            level: 0,
            taken,
            traces,
            fired,
        }
    }

    /// Runs `work` with bare code, and if it finds something, again with traced code.
    fn judged<T>(&mut self, mut work: impl FnMut(&mut Self, &mut Judge) -> Result<T, Finding>) -> Result<T, Finding> {
        let mut with = |explorer: &mut Self, detail| {
            let known = explorer.judges[detail as usize].take();
            let mut judge = known.unwrap_or_else(|| Judge::new(&mut explorer.m, &explorer.parts, detail));
            let result = work(explorer, &mut judge);
            explorer.judges[detail as usize] = Some(judge);
            result
        };
        if self.m.world.is_sequential {
            return with(self, Detail::Traced);
        }
        // What the caches have evaluated has already printed.
        self.m.host.quiet = self.plans.is_some();
        let result = with(self, Detail::Bare).or_else(|_| {
            self.m.host.quiet = true;
            with(self, Detail::Traced)
        });
        self.m.host.quiet = false;
        result
    }

    /// Sets `TLCExt!Trace` for a state, or for its successor.
    fn recall_trace(&mut self, state: &[Value], successor: Option<&[Value]>) {
        if self.m.world.reads_trace {
            let m = &mut self.m;
            let mut trace =
                self.traces.entry(state.to_vec()).or_insert_with(|| Value::tuple([m.state_record(state)])).clone();
            if let (Some(successor), Ok((_, before))) = (successor, crate::value::function::sequence(&trace)) {
                trace = Value::tuple([before, &[m.state_record(successor)]].concat());
                self.traces.entry(successor.to_vec()).or_insert_with(|| trace.clone());
            }
            m.host.trace = Some(trace);
        }
    }

    pub fn fault(&mut self) -> Finding {
        Box::new(self.m.report_fault()).into()
    }

    /// Adds a state under its key.
    #[inline(always)]
    pub(super) fn add(&mut self, state: &[u64], labels: Option<&[u64]>, action: u32, out: &mut Successors) -> Res<()> {
        if !self.common.has_keys {
            out.add(state, labels.unwrap_or_default(), action);
            return Ok(());
        }
        out.add(self.keys.of(&mut self.m, state)?, labels.unwrap_or(state), action);
        Ok(())
    }

    pub(super) fn key_of(&mut self, values: &[Value]) -> Option<Vec<u64>> {
        let mut key = Vec::new();
        self.m.packed.pack(values, &mut key).ok()?;
        if self.common.has_keys {
            key = self.keys.of(&mut self.m, &key).ok()?.to_vec();
        }
        key.truncate(key.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1));
        Some(key)
    }

    pub(super) fn expand_plainly(
        &mut self,
        state: &[u64],
        purpose: Purpose,
        out: &mut Successors,
    ) -> Result<(), Finding> {
        let parts = self.parts.clone();
        let Some(steps) = &parts.steps else { return Ok(()) };
        let values = self.m.packed.unpack(state);
        self.judged(|explorer, judge| {
            let mut result = Ok(());
            out.tentatively(|out| {
                result = explorer.expand_values(&values, steps, judge, purpose, out);
                result.is_ok() || judge.detail == Detail::Traced
            });
            result
        })
    }

    fn expand_values(
        &mut self,
        values: &[Value],
        steps: &Steps,
        judge: &mut Judge,
        purpose: Purpose,
        out: &mut Successors,
    ) -> Result<(), Finding> {
        self.recall_trace(values, None);
        let m = &mut self.m;
        if m.world.is_sequential {
            let hash = values.iter().fold(m.world.settings.seed, |sum, value| {
                crate::value::order::mix(sum, crate::value::order::hash(value))
            });
            m.rng = SeedableRng::seed_from_u64(hash);
        }
        m.load(values, None);
        (m.host.level, m.weight, m.action) = (self.level, 1, 0);
        let failure = judge.next(m, &steps.next)(m).err().map(|_| self.fault());
        let outcomes = std::mem::take(&mut self.m.outcomes);
        if outcomes.is_empty() && failure.is_none() && self.m.world.model.check_deadlock && purpose == Purpose::Search {
            let diagnostics = (judge.detail == Detail::Traced).then(|| self.m.deadlock(&steps.next, &steps.next_name));
            return Err(Box::new(Report::new(Verdict::Deadlock, diagnostics.into_iter().collect())).into());
        }
        let mut successor = Vec::new();
        for outcome in outcomes {
            out.count(outcome.weight);
            self.fired[outcome.action as usize] += u64::from(purpose == Purpose::Search) * outcome.weight;
            if outcome.values == values && !self.m.world.is_sequential {
                continue;
            }
            let packed = self.m.packed.pack(&outcome.values, &mut successor);
            let span =
                outcome.note.as_ref().and_then(|note| note.step.as_ref()).map_or(steps.next.span, |step| step.span);
            self.m.locate(packed, span).map_err(|_| self.fault())?;
            self.recall_trace(values, Some(&outcome.values));
            // A constraint that counts in a register counts each way of taking the step.
            let times = if self.m.world.is_sequential && self.common.checks_steps { outcome.weight } else { 1 };
            let ruling = (0..times).try_for_each(|_| self.admit(values, &outcome, &successor, judge, purpose, out));
            ruling.map_err(|report| Finding { report, successor: Some(successor.clone()) })?;
        }
        failure.map_or(Ok(()), Err)
    }

    fn admit(
        &mut self,
        from: &[Value],
        to: &Outcome,
        packed: &[u64],
        judge: &Judge,
        purpose: Purpose,
        out: &mut Successors,
    ) -> Ruling {
        let (level, parts) = (self.level, self.parts.clone());
        let at_successor = |m: &mut Machine| {
            m.load(&to.values, None);
            m.host.level = level + 1;
        };
        let at_step = |m: &mut Machine| {
            m.load(from, Some(&to.values));
            m.host.level = level;
        };
        let mut is_kept = true;
        if self.common.checks_steps {
            let m = &mut self.m;
            at_successor(m);
            is_kept = judge.constraints.first_false(m).map_err(|_| m.report_fault())?.is_none();
            at_step(m);
            is_kept = is_kept && judge.action_constraints.first_false(m).map_err(|_| m.report_fault())?.is_none();
        }
        if is_kept {
            if self.m.world.is_sequential && self.common.needs_graph {
                self.taken.entry(from.to_vec()).or_default().push(packed.to_vec());
            }
            self.m.host.level = level + 1;
            let labels = (purpose == Purpose::Graph).then_some(packed);
            self.add(packed, labels, to.action, out).map_err(|_| self.m.report_fault())?;
        } else if purpose == Purpose::Search {
            at_successor(&mut self.m);
            judge.state(&mut self.m, &parts)?;
        }
        if purpose == Purpose::Search && !parts.on_steps.is_empty() {
            at_step(&mut self.m);
            judge.step(&mut self.m, &parts)?;
        }
        Ok(())
    }

    /// Adds an initial state if the model keeps it, and otherwise checks it.
    pub fn admit_initial(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Finding> {
        (self.level, self.m.host.level) = (1, 1);
        if !self.parts.constraints.is_empty() {
            let values = self.m.packed.unpack(state);
            self.recall_trace(&values, None);
            let is_kept = self.judged(|explorer, judge| {
                explorer.m.load(&values, None);
                judge.constraints.first_false(&mut explorer.m).map_err(|_| explorer.fault())
            });
            if is_kept?.is_some() {
                return self.check(state);
            }
        }
        self.add(state, None, 0, out).map_err(|_| self.fault())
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
    type Finding = Finding;

    fn begin(&mut self, position: Position) {
        self.m.packed.sync();
        (self.level, self.m.host.level, self.m.host.counts) = (position.level, position.level, position.counts);
    }

    fn at_once(&mut self, work: Work, states: States, out: &mut Successors) -> bool {
        // What is printed must come in order, and once.
        if self.m.world.prints {
            return false;
        }
        let result = match work {
            Work::Check => self.check_cached(states),
            Work::Expand => self.expand_cached(states, out),
            Work::Label => self.label_cached(states, out),
        };
        result.is_some()
    }

    fn start(&mut self, candidates: &Candidates, out: &mut Successors) -> Result<(), Finding> {
        self.admit_candidates(candidates, out)
    }

    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Finding> {
        self.expand_cached(States::one(state), out).map_or_else(|| self.expand_plainly(state, Purpose::Search, out), Ok)
    }

    fn check(&mut self, state: &[u64]) -> Result<(), Finding> {
        self.m.host.level = self.level;
        self.premises.watch_plainly(&mut self.m, state);
        let is_fine = match self.plans {
            Some(_) => self.check_cached(States::one(state)).is_some(),
            None => self.parts.invariants.is_empty() && self.parts.initially.is_empty(),
        };
        if is_fine {
            return Ok(());
        }
        let (values, parts) = (self.m.packed.unpack(state), self.parts.clone());
        self.recall_trace(&values, None);
        self.judged(|explorer, judge| {
            explorer.m.load(&values, None);
            Ok(judge.state(&mut explorer.m, &parts)?)
        })
    }

    fn label(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Finding> {
        self.label_cached(States::one(state), out).map_or_else(|| self.label_plainly(state, out), Ok)
    }
}
