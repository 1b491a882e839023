//! Picks the initial states from their candidates.

use std::sync::atomic::Ordering;

use primed_cache::Batch;
use primed_interp::{Context, Detail, Machine, Res, Test};
use primed_system::{BATCH, Candidates, Seeds, States, Successors, Worker};

use super::Explorer;
use crate::candidates::{Split, list_whole};
use crate::flaw::{Flaw, Ruling};
use crate::parts::Steps;
use crate::plan::Plan;
use crate::plan::template::Templates;

/// The condition of a split predicate, for one worker.
pub struct Filter {
    plan: Plan,
    holds: Test,
    batch: Batch,
}

impl Filter {
    fn new(m: &mut Machine, steps: &Steps) -> Option<Self> {
        let term = Split::of(m, steps)?.filter?;
        let plan = Plan::violation(m, &mut Templates::default(), [&term.clone().into()].into_iter());
        Some(Self { plan, holds: m.compiler().test(&term, Context::new(Detail::Bare)), batch: Batch::default() })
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
            m.load_packed(state)?;
            (self.holds)(m).map(|holds| passing.extend(holds.then_some(at)))
        });
        (passing, result)
    }
}

impl Explorer {
    /// A finding has the state that it is about, unless the initial predicate itself failed.
    pub fn admit_candidates(&mut self, candidates: &Candidates, out: &mut Successors) -> Ruling {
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
            out.count(candidates.weights()[at]);
            self.admit_initial(states.get(at), out).map_err(|flaw| flaw.at(states.get(at)))?;
        }
        result
    }
}

impl Explorer {
    /// Adds an initial state if the model keeps it, and otherwise checks it.
    fn admit_initial(&mut self, state: &[u64], out: &mut Successors) -> Ruling {
        (self.level, self.m.run.level) = (1, 1);
        if self.is_kept(state)? { self.add(state, None, 0, out).map_err(|_| self.fault()) } else { self.check(state) }
    }

    fn room(&self) -> usize {
        self.common.setup.memory / 8
    }

    /// The candidates for initial states. An error is returned apart, since a violation in the states before it comes
    /// first.
    pub fn candidates(&mut self, steps: &Steps) -> (Seeds, Option<Box<Flaw>>) {
        let (room, m) = (self.room(), &mut self.m);
        if let Some(split) = Split::of(m, steps).filter(|_| self.plans.is_some())
            && let Some(seeds) = split.list(m, steps.init.bare().span, room)
        {
            self.common.filters_candidates.store(split.filter.is_some(), Ordering::Relaxed);
            return (seeds, None);
        }
        let detail = if m.world.uses.order { Detail::Traced } else { Detail::Bare };
        let (whole, failure) = list_whole(m, steps, detail, room);
        (
            whole.into(),
            failure.map(|failure| if detail == Detail::Bare { self.traced(steps, failure) } else { failure }),
        )
    }

    /// The same failure of the initial predicate, with its callers.
    pub fn traced(&mut self, steps: &Steps, failure: Box<Flaw>) -> Box<Flaw> {
        let room = self.room();
        let again = self.m.quietly(|m| m.poll().map(|()| list_whole(m, steps, Detail::Traced, room).1));
        again.flatten().filter(|again| again.kind == failure.kind).unwrap_or(failure)
    }
}
