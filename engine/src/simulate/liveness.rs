//! Liveness on one random run. As in TLC, the run's states and steps make a graph, in which every state may also
//! stutter. Each behaviour of that graph is one of the model, so the end of a run is no dead end.

use std::sync::Arc;

use indexmap::IndexMap;
use primed_explorer::{Flaw, FlawKind, Parts, Predicates, Ruling};
use primed_interp::{Detail, Machine, Res};
use primed_liveness::{Aborted, Graph, Room, first_with_behavior};
use primed_system::{LabelledGraph, Ltl};
use primed_text::Diagnostic;
use primed_value::{Problem, Value};
use rustc_hash::FxBuildHasher;

use crate::report::lasso::{Truths, unconfirmed};

/// A behaviour that breaks a property, made of the states of a run.
pub struct Violation {
    /// The position in the run of each of its states, where the same step led to it. One more is for the step back.
    pub positions: Vec<usize>,
    pub loop_start: usize,
    pub flaw: Box<Flaw>,
    pub notes: Vec<Diagnostic>,
}

pub struct Monitor {
    /// The atoms on states, and those on steps.
    atoms: [Predicates; 2],
    violations: Vec<Ltl>,
    room: Arc<Room>,
}

fn words(truths: Vec<bool>) -> Vec<u64> {
    truths.chunks(64).map(|bits| bits.iter().rfold(0, |word, holds| word << 1 | u64::from(*holds))).collect()
}

impl Monitor {
    /// `None` if there is no liveness property.
    pub fn new(m: &mut Machine, parts: &Parts, detail: Detail) -> Option<Self> {
        (!parts.liveness.is_empty()).then(|| Self {
            atoms: [&parts.state_labels, &parts.step_labels].map(|atoms| Predicates::new(m, atoms, detail)),
            violations: parts.violations(),
            room: Room::unlimited(),
        })
    }

    fn truths(&self, m: &mut Machine, position: usize, state: &[Value], next: Option<&[Value]>) -> Res<Vec<bool>> {
        m.load(state, next);
        m.run.level = position as u64 + 1;
        self.atoms[usize::from(next.is_some())].truths(m)
    }

    pub fn check(&self, m: &mut Machine, parts: &Parts, run: &[&[Value]]) -> Ruling<Option<Violation>> {
        // For each state, its successors with the positions at which it stepped to them. The first is itself.
        let (mut states, mut before) = (IndexMap::<_, Vec<(usize, usize)>, FxBuildHasher>::default(), None::<usize>);
        for (position, state) in run.iter().enumerate() {
            let entry = states.entry(*state);
            let number = entry.index();
            entry.or_insert_with(|| vec![(number, position)]);
            if let Some(before) = before.replace(number)
                && states[before].iter().all(|(to, _)| *to != number)
            {
                states[before].push((number, position));
            }
        }
        let mut graph = Graph::new(parts.state_labels.len(), parts.step_labels.len(), 1, &self.room);
        for (state, steps) in &states {
            let mut labels = |next| self.truths(m, steps[0].1, state, next).map(words).map_err(|_| Flaw::of(m));
            graph.add_state(&labels(None)?);
            for (to, position) in steps {
                graph.add_edge(*to as u32, &labels(Some(run[*position]))?);
            }
        }
        let found = first_with_behavior(&graph, &self.violations, 1, m.world.signal.flag()).map_err(|stop| {
            m.raise_unlocated(match stop {
                Aborted::Interrupted => Problem::Interrupted,
                _ => Problem::Unsupported("a temporal formula is too large to check".to_owned()),
            });
            Flaw::of(m)
        })?;
        let Some((at, lasso)) = found else { return Ok(None) };
        let path: Vec<usize> =
            lasso.states.iter().chain([&lasso.states[lasso.loop_start]]).map(|state| *state as usize).collect();
        let arrival =
            |pair: &[usize]| states[pair[0]].iter().find(|(to, _)| *to == pair[1]).map(|(_, position)| *position);
        let positions: Vec<usize> = [0].into_iter().chain(path.windows(2).filter_map(arrival)).collect();
        let values: Vec<_> = positions[..lasso.states.len()].iter().map(|position| run[*position].to_vec()).collect();
        let first_seen = |at: usize| states[path[at]][0].1;
        let truths =
            Truths::along(&values, lasso.loop_start, |at, state, next| self.truths(m, first_seen(at), state, next));
        let (truths, property) = (truths.map_err(|_| Flaw::of(m))?, &parts.liveness[at]);
        if !truths.satisfy(&self.violations[at]) && !m.world.uses.order {
            return Err(Flaw::new(FlawKind::Error, None, Some(unconfirmed(&property.name))));
        }
        let mut notes = truths.violation(&m.world, parts, property, true);
        let flaw = Flaw::new(FlawKind::Liveness, Some(&property.name), Some(notes.remove(0)));
        Ok(Some(Violation { positions, loop_start: lasso.loop_start, flaw, notes }))
    }
}
