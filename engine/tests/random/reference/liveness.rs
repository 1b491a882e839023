//! Looks for a fair cycle that breaks a response property, by splitting strongly connected components.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use primed_model::ExprId;

use super::interpreter::{Frame, Interpreter, Scope, State};
use super::spec::{Fairness, Response};

type States = BTreeSet<usize>;

/// What one condition of fairness comes to in a graph.
struct Condition {
    is_strong: bool,
    enabled: States,
    taken: Vec<(usize, usize)>,
}

pub struct Graph<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub states: &'a [State],
    /// For each state, those that it steps to.
    pub edges: &'a [States],
}

impl Graph<'_> {
    fn satisfying(&self, predicate: ExprId) -> States {
        let holds = |state: &State| self.interpreter.in_state(predicate, state).and_then(|value| value.truth());
        (0..self.states.len()).filter(|at| holds(&self.states[*at]).expect("a total predicate")).collect()
    }

    fn condition(&self, fairness: &Fairness) -> Condition {
        let mut condition = Condition { is_strong: fairness.is_strong, enabled: States::new(), taken: Vec::new() };
        for (at, state) in self.states.iter().enumerate() {
            for outcome in self.interpreter.successors(fairness.action, state).outcomes {
                let frame = Frame::new(state, &outcome.state);
                if !self.interpreter.is_unchanged(fairness.subscript, &Scope::default(), frame).expect("a subscript") {
                    condition.enabled.insert(at);
                    let steps = self.edges[at].iter().filter(|to| self.states[**to] == outcome.state);
                    condition.taken.extend(steps.map(|to| (at, *to)));
                }
            }
        }
        condition
    }

    /// A behaviour may stutter, so a single state is a cycle too.
    fn has_fair_cycle(&self, within: &States, conditions: &[Condition]) -> bool {
        let steps = |from: &usize| self.edges[*from].intersection(within).map(|to| (*from, *to)).collect::<Vec<_>>();
        let graph = DiGraphMap::<usize, ()>::from_edges(
            within.iter().flat_map(steps).chain(within.iter().map(|at| (*at, *at))),
        );
        kosaraju_scc(&graph).into_iter().map(States::from_iter).any(|component| {
            let is_unmet = |condition: &&Condition| {
                let is_taken = |(from, to): &(usize, usize)| component.contains(from) && component.contains(to);
                let is_due = match condition.is_strong {
                    true => !component.is_disjoint(&condition.enabled),
                    false => component.is_subset(&condition.enabled),
                };
                is_due && !condition.taken.iter().any(is_taken)
            };
            let unmet = conditions.iter().find(is_unmet);
            unmet.is_none_or(|unmet| self.has_fair_cycle(&(&component - &unmet.enabled), conditions))
        })
    }

    pub fn breaks(&self, property: &Response, fairness: &[Fairness]) -> bool {
        let goal = self.satisfying(property.goal);
        let all = || (0..self.states.len()).collect();
        let mut pending = Vec::from_iter(property.trigger.map_or_else(all, |trigger| self.satisfying(trigger)));
        let mut waiting = States::new();
        while let Some(state) = pending.pop() {
            if !goal.contains(&state) && waiting.insert(state) {
                pending.extend(&self.edges[state]);
            }
        }
        !waiting.is_empty()
            && self
                .has_fair_cycle(&waiting, &fairness.iter().map(|fairness| self.condition(fairness)).collect::<Vec<_>>())
    }
}
