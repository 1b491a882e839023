//! Questions about the paths that follow the next-state action, as CTL asks them. Sets of states are bitsets.

use std::sync::atomic::AtomicBool;

use fixedbitset::FixedBitSet;

use crate::accepting::{self, Accepted, Visitor};
use crate::alphabet::Alphabet;
use crate::automaton::Automaton;
use crate::components::Splitter;
use crate::graph::{Edge, Graph};
use crate::lasso::{cycle_through, shortest_path};
use crate::normal::Normal;
use crate::paged::Array;
use crate::product::Product;
use crate::race::Signal;
use crate::{Aborted, Ltl};

/// A graph without the stuttering steps that the action does not take.
pub struct Steps<'a> {
    steps: Product,
    fairness: Automaton,
    stop: Signal<'a>,
}

fn numbers(set: &FixedBitSet) -> impl Iterator<Item = u32> {
    set.ones().map(|state| state as u32)
}

impl Visitor for FixedBitSet {
    fn wants(&self, _: u32) -> bool {
        true
    }

    fn visit(&mut self, part: Accepted) -> Result<Option<Array<u32>>, Aborted> {
        self.extend(part.nodes().map(|state| state as usize));
        Ok(None)
    }
}

impl<'a> Steps<'a> {
    /// A stuttering step is kept if it has all the labels `taken`, or if its state has no other step. `fairness` must
    /// be such that [`Ltl::is_fairness`].
    pub fn of(graph: &'a Graph, taken: &[u32], fairness: &Ltl, interrupt: &'a AtomicBool) -> Result<Self, Aborted> {
        let (mut steps, stop) = (Product::empty(&graph.room), Signal::alone(interrupt, &graph.room));
        steps.has_loop.grow(graph.len());
        for state in 0..graph.len() as u32 {
            stop.check()?;
            steps.rows.start_row();
            let (edges, mut has_stuttered) = (graph.edges(state), false);
            let is_dead_end = edges.clone().nth(1).is_none();
            for edge in edges {
                let stutters = edge.to == state && !std::mem::replace(&mut has_stuttered, true);
                if !stutters || is_dead_end || taken.iter().all(|label| graph.has_step_label(edge.letter, *label)) {
                    steps.rows.edges.push(edge);
                    steps.has_loop.extend((edge.to == state).then_some(state as usize));
                }
            }
        }
        Ok(Self { steps, fairness: Automaton::new(&Alphabet::of(graph), &Normal::of(fairness)), stop })
    }

    pub fn successors(&self, state: u32) -> impl Iterator<Item = u32> {
        self.steps.rows.row(state).map(|edge| edge.to)
    }

    fn leads_into(&self, state: u32, set: &FixedBitSet) -> bool {
        self.successors(state).any(|successor| set.contains(successor as usize))
    }

    /// The states with a successor in the set.
    pub fn pre_image(&self, set: &FixedBitSet) -> Result<FixedBitSet, Aborted> {
        let mut before = FixedBitSet::with_capacity(set.len());
        before.extend(self.steps.sources().filter(|state| self.leads_into(*state, set)).map(|state| state as usize));
        self.stop.check().map(|()| before)
    }

    /// The states with a path that stays `within` until it is in `goal`. A component comes after all those that it
    /// leads to, so no edge has to be followed backwards.
    pub fn reaching(&self, within: &FixedBitSet, goal: &FixedBitSet) -> Result<FixedBitSet, Aborted> {
        let (mut splitter, mut reaches) = (Splitter::new(&self.steps.rows, &self.steps.room, self.stop), goal.clone());
        let others = splitter.part(within.difference(goal).map(|state| state as u32));
        splitter.split(others, |_| true, &mut |splitter, part| {
            let states = splitter.stack.items(part);
            if states.clone().any(|state| self.leads_into(state, &reaches)) {
                reaches.extend(states.map(|state| state as usize));
            }
            Ok(())
        })?;
        self.stop.check().map(|()| reaches)
    }

    /// States on fair cycles `within`. Every such cycle has one of them.
    pub fn on_fair_cycles(&self, within: &FixedBitSet) -> Result<FixedBitSet, Aborted> {
        let mut states = FixedBitSet::with_capacity(within.len());
        accepting::search((&self.steps, &self.fairness), numbers(within), &mut states, self.stop)?;
        self.stop.check().map(|()| states)
    }

    /// A shortest path from one of some states that stays `within` until it is in `goal`.
    pub fn path(&self, from: &[u32], within: &FixedBitSet, goal: &FixedBitSet) -> Result<Option<Vec<u32>>, Aborted> {
        if let Some(state) = from.iter().find(|state| goal.contains(**state as usize)) {
            return Ok(Some(vec![*state]));
        }
        let from = from.iter().copied().filter(|state| within.contains(*state as usize));
        let is_goal = |edge: Edge| goal.contains(edge.to as usize);
        let allowed = |edge: Edge| within.contains(edge.to as usize) || is_goal(edge);
        let path = shortest_path(&self.steps, from, allowed, is_goal, self.stop)?;
        Ok(path.map(|edges| edges.iter().map(|edge| edge.to).collect()))
    }

    /// A fair cycle `within` that begins at one of the states that [`Self::on_fair_cycles`] gives.
    pub fn cycle(&self, from: u32, within: &FixedBitSet) -> Result<Option<Vec<u32>>, Aborted> {
        let start = |part: &Accepted| part.nodes().find(|state| *state == from);
        let part = accepting::nearest((&self.steps, &self.fairness), numbers(within), start, self.stop)?;
        part.map(|part| cycle_through(&self.steps, &self.fairness, &part, self.stop)).transpose()
    }
}
