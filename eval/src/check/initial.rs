//! Picks the initial states from their candidates.

use std::sync::atomic::Ordering;

use primed_checker::{BATCH, Candidates, States, Successors};

use super::Run;
use super::candidates::{Split, list_whole};
use super::explorer::{Explorer, Finding};
use crate::Report;
use crate::cache::{Batch, Plan, Templates};
use crate::compile::{Context, Detail, Test};
use crate::machine::{Machine, Res};
use crate::temporal::Steps;

/// The condition of a split predicate, for one worker.
pub(super) struct Filter {
    plan: Plan,
    holds: Test,
    batch: Batch,
}

impl Filter {
    fn new(m: &mut Machine, steps: &Steps) -> Option<Self> {
        let term = Split::of(m, steps)?.filter?;
        let plan = Plan::violation(m, &mut Templates::default(), [&term.clone().into()].into_iter());
        Some(Self { plan, holds: m.test(&term, Context::new(Detail::Bare)), batch: Batch::default() })
    }

    /// The places of the states that pass, up to the first for which it fails.
    fn passing(&mut self, m: &mut Machine, states: States) -> (Vec<usize>, Res<()>) {
        let mut passing = Vec::with_capacity(states.count);
        self.batch.load(&m.packed, states, 0..states.count);
        let rows = &mut self.batch.rows();
        if let Ok(false_ones) = self.plan.sift(m, &mut self.batch, rows) {
            let mut passes = [false; BATCH];
            rows[false_ones..].iter().for_each(|row| passes[row.index()] = true);
            passing.extend((0..states.count).filter(|at| passes[*at]));
            return (passing, Ok(()));
        }
        let result = states.iter().enumerate().try_for_each(|(at, state)| {
            let values = m.packed.unpack(state);
            m.load(&values, None);
            (self.holds)(m).map(|holds| passing.extend(holds.then_some(at)))
        });
        (passing, result)
    }
}

impl Explorer {
    /// A finding has the state that it is about, unless the initial predicate itself failed.
    pub(super) fn admit_candidates(&mut self, candidates: &Candidates, out: &mut Successors) -> Result<(), Finding> {
        let states = candidates.states();
        if self.filter.is_none() && self.common.filters_candidates.load(Ordering::Relaxed) {
            self.filter = self.parts.steps.as_ref().and_then(|steps| Filter::new(&mut self.m, steps));
        }
        let (passing, result) = match &mut self.filter {
            Some(filter) => filter.passing(&mut self.m, states),
            None => ((0..states.count).collect(), Ok(())),
        };
        let result = result.map_err(|_| self.fault());
        for at in passing {
            let about = |finding| Finding { successor: Some(states.get(at).to_vec()), ..finding };
            out.count(candidates.weights()[at]);
            self.admit_initial(states.get(at), out).map_err(about)?;
        }
        result
    }
}

impl Run<'_> {
    fn room(&self) -> usize {
        self.model.options.memory / 8
    }

    /// Gives the search its candidates. An error is returned apart, since a violation in the states before it comes
    /// first.
    pub(super) fn sow(&mut self, steps: &Steps) -> Option<Box<Report>> {
        let (room, m, common) = (self.room(), &mut self.own.m, &self.model.common);
        if let Some(split) = Split::of(m, steps).filter(|_| common.caches)
            && let Some(seeds) = split.list(m, steps.init.bare().span, room)
        {
            common.filters_candidates.store(split.filter.is_some(), Ordering::Relaxed);
            self.search.sow(seeds);
            return None;
        }
        let detail = if m.world.is_sequential { Detail::Traced } else { Detail::Bare };
        let (whole, failure) = list_whole(m, steps, detail, room);
        self.search.sow(whole.into());
        failure.map(|failure| if detail == Detail::Bare { self.traced(steps, failure) } else { failure })
    }

    /// The same failure of the initial predicate, with its callers.
    fn traced(&mut self, steps: &Steps, failure: Box<Report>) -> Box<Report> {
        let (room, m) = (self.room(), &mut self.own.m);
        let again = m.quietly(|m| m.poll().map(|()| list_whole(m, steps, Detail::Traced, room).1));
        again.flatten().filter(|again| again.verdict == failure.verdict).unwrap_or(failure)
    }

    /// Of a finding about a candidate.
    pub(super) fn report_candidate(&mut self, steps: &Steps, finding: Finding) -> Box<Report> {
        let Some(state) = finding.successor else { return self.traced(steps, finding.report) };
        let states = [self.own.m.packed.unpack(&state)];
        Box::new(self.with_trace(*finding.report, &states))
    }
}
