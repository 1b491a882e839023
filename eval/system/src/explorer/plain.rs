//! The slow way through states, by the evaluator alone. It is the only one that finds anything.

use primed_interp::{Detail, Outcome, Side};
use primed_system::{Counts, Host, Successors};
use primed_value::{Value, order};
use rand::SeedableRng;
use rustc_hash::FxHashMap;

use super::Explorer;
use crate::admit::Purpose;
use crate::flaw::{Flaw, FlawKind, Ruling};
use crate::judge::{Judge, Successor};
use crate::parts::Steps;

/// What the search did in one state.
#[derive(Default)]
pub struct Expansion {
    pub successors: Vec<Vec<u64>>,
    /// As they were just after it, which is when TLC evaluates the atoms of temporal formulas.
    pub counts: Counts,
}

#[derive(Default)]
pub struct Expansions {
    pub by_state: FxHashMap<Vec<Value>, Expansion>,
    last: Option<Vec<Value>>,
}

impl Expansions {
    pub fn close(&mut self, counts: Counts) {
        if let Some(last) = self.last.take() {
            self.by_state.entry(last).or_default().counts = counts;
        }
    }
}

impl Explorer {
    /// Runs `work` with bare code, and if it finds something, again with traced code.
    fn judged<T>(&mut self, mut work: impl FnMut(&mut Self, &mut Judge) -> Ruling<T>) -> Ruling<T> {
        let mut with = |explorer: &mut Self, detail| {
            let known = explorer.judges[detail as usize].take();
            let mut judge = known.unwrap_or_else(|| Judge::new(&mut explorer.m, &explorer.parts, detail));
            let result = work(explorer, &mut judge);
            explorer.judges[detail as usize] = Some(judge);
            result
        };
        if self.m.world.uses.order {
            return with(self, Detail::Traced);
        }
        // What the caches have evaluated has already printed.
        let was_quiet = self.m.run.quiet;
        self.m.run.quiet |= self.plans.is_some();
        let result = with(self, Detail::Bare).or_else(|_| {
            self.m.run.quiet = true;
            with(self, Detail::Traced)
        });
        self.m.run.quiet = was_quiet;
        result
    }

    /// Makes this the machine's current state.
    fn enter(&mut self, values: &[Value]) {
        self.m.load(values, None);
        self.m.run.level = self.level;
        if let Some(steps) = self.parts.steps.as_ref().filter(|_| self.m.world.uses.history) {
            self.m.run.history =
                self.histories.get(values).cloned().or_else(|| steps.history(&self.m.world, None, values, None));
        }
    }

    pub(super) fn check_plainly(&mut self, state: &[u64]) -> Ruling {
        let (values, parts) = (self.unpack(state)?, self.parts.clone());
        self.judged(|explorer, judge| {
            explorer.enter(&values);
            judge.state(&mut explorer.m, &parts)
        })
    }

    /// Whether an initial state is within the constraints.
    pub(super) fn is_kept(&mut self, state: &[u64]) -> Ruling<bool> {
        if self.parts.constraints.is_empty() {
            return Ok(true);
        }
        let values = self.unpack(state)?;
        self.judged(|explorer, judge| {
            explorer.enter(&values);
            Ok(judge.constraints.first_false(&mut explorer.m).map_err(|_| explorer.fault())?.is_none())
        })
    }

    pub fn expand_plainly(&mut self, state: &[u64], purpose: Purpose, out: &mut Successors) -> Ruling {
        let parts = self.parts.clone();
        let Some(steps) = &parts.steps else { return Ok(()) };
        let values = self.unpack(state)?;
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
    ) -> Ruling {
        self.enter(values);
        let (m, parts) = (&mut self.m, self.parts.clone());
        let in_order = m.world.uses.order;
        if in_order {
            let hash = values.iter().fold(m.world.host.seed(), |sum, value| order::mix(sum, order::hash(value)));
            m.rng = SeedableRng::seed_from_u64(hash);
            self.expansions.last = self.common.needs_graph.then(|| values.to_vec());
        }
        (m.weight, m.action, m.run.is_stepping) = (1, 0, purpose == Purpose::Search);
        let failure = judge.next(m, &steps.next)(m).err().map(|_| Flaw::of(m));
        m.run.is_stepping = false;
        let outcomes = std::mem::take(&mut m.outcomes);
        if outcomes.is_empty() && failure.is_none() && purpose == Purpose::Search {
            self.common.note_dead_end();
            if m.world.model.check_deadlock {
                let diagnostic =
                    (judge.detail == Detail::Traced).then(|| m.explainer.deadlock(m, &steps.next, &steps.next_name));
                return Err(Flaw::new(FlawKind::Deadlock, None, diagnostic));
            }
        }
        // What comes before a limit is not worth going through: the run ends there either way.
        if let Some(failure) = failure.clone().filter(|failure| failure.kind == FlawKind::Stopped) {
            return Err(failure);
        }
        let has_conditions =
            !(parts.constraints.is_empty() && parts.action_constraints.is_empty() && parts.on_steps.is_empty());
        let mut packed = Vec::new();
        for Outcome { values: to, weight, action, note } in outcomes {
            out.count(weight);
            self.fired[action as usize] += u64::from(purpose == Purpose::Search) * weight;
            let is_idle = to == values && !in_order;
            if is_idle && purpose != Purpose::Graph {
                continue;
            }
            let span = note.as_ref().and_then(|note| note.step.as_ref()).map_or(steps.next.span, |step| step.span);
            let result = self.m.packed.pack(&to, &mut packed);
            self.m.locate(result, span).map_err(|_| self.fault())?;
            if is_idle {
                out.add(&packed, &packed, action);
                continue;
            }
            let history = steps.history(&self.m.world, self.m.run.history.clone(), &to, note.as_deref());
            if let Some(history) = &history {
                self.histories.entry(to.clone()).or_insert_with(|| history.clone());
            }
            let mut successor = Successor { side: Side { values: to, stamp: self.m.tick() }, history };
            // A constraint that counts in a register counts each way of taking the step.
            for _ in 0..if in_order && has_conditions { weight } else { 1 } {
                let kept = judge.step(&mut self.m, &parts, &mut successor, purpose);
                if kept.is_kept {
                    self.keep(values, &packed, (purpose == Purpose::Graph).then_some(&packed), action, out)
                        .map_err(|flaw| flaw.at(&packed))?;
                }
                kept.ruling.map_err(|flaw| flaw.at(&packed))?;
            }
        }
        failure.map_or(Ok(()), Err)
    }

    fn keep(
        &mut self,
        from: &[Value],
        to: &[u64],
        labels: Option<&[u64]>,
        action: u32,
        out: &mut Successors,
    ) -> Ruling {
        if self.expansions.last.is_some() {
            self.expansions.by_state.entry(from.to_vec()).or_default().successors.push(to.to_vec());
        }
        // A view may read the level, which is the successor's.
        self.m.run.level = self.level + 1;
        self.add(to, labels, action, out).map_err(|_| self.fault())?;
        self.m.run.level = self.level;
        if self.common.has_keys {
            self.enter(from);
        }
        Ok(())
    }
}
