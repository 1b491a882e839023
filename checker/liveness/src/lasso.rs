//! From an accepting part of the product to a short behaviour.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::accepting::AcceptingPart;
use crate::automaton::Automaton;
use crate::graph::{Edge, Graph};
use crate::product::Product;
use crate::race::Signal;
use crate::{Aborted, Ltl, holds_on};

/// Each attempt to drop one stuttering step evaluates the whole formula on the whole lasso.
const MAX_SINGLE_DROPS: usize = 256;

/// A behaviour that repeats: the last state steps back to `states[loop_start]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    pub states: Vec<u32>,
    /// The last index if the behaviour stutters for ever.
    pub loop_start: usize,
}

/// A cycle from the part's least node, which always walks to the nearest witness still missing.
pub(crate) fn cycle_through(
    product: &Product,
    automaton: &Automaton,
    part: &AcceptingPart,
    stop: Signal,
) -> Result<Vec<u32>, Aborted> {
    let start = part.nodes[0];
    let put_off = |node| automaton.put_off(product.node(node).phase);
    let (mut missing, mut owed) = (part.witnesses.clone(), put_off(start).to_vec());
    let (mut cycle, mut here) = (Vec::new(), start);
    loop {
        let closing = missing.is_clear() && owed.is_empty();
        if closing && here == start && !cycle.is_empty() {
            return Ok(cycle);
        }
        let is_goal = |edge: Edge| {
            closing && edge.to == start
                || !automaton.marks(edge.letter).is_disjoint(&missing)
                || owed.iter().any(|debt| !put_off(edge.to).contains(debt))
        };
        for edge in shortest_path(product, automaton, part, here, is_goal, stop)? {
            missing.difference_with(automaton.marks(edge.letter));
            owed.retain(|debt| put_off(edge.to).contains(debt));
            cycle.push(std::mem::replace(&mut here, edge.to));
        }
    }
}

fn shortest_path(
    product: &Product,
    automaton: &Automaton,
    part: &AcceptingPart,
    from: u32,
    is_goal: impl Fn(Edge) -> bool,
    stop: Signal,
) -> Result<Vec<Edge>, Aborted> {
    let mut entered_by = FxHashMap::from_iter([(from, None)]);
    let mut queue = VecDeque::from([from]);
    while let Some(node) = queue.pop_front() {
        stop.check()?;
        for &edge in product.rows.row(node) {
            if !automaton.marks(edge.letter).is_disjoint(&part.forbidden) || part.nodes.binary_search(&edge.to).is_err()
            {
                continue;
            }
            if is_goal(edge) {
                let steps = std::iter::successors(Some((node, edge)), |(source, _)| entered_by[source]);
                let mut path: Vec<Edge> = steps.map(|(_, edge)| edge).collect();
                path.reverse();
                return Ok(path);
            }
            entered_by.entry(edge.to).or_insert_with(|| {
                queue.push_back(edge.to);
                Some((node, edge))
            });
        }
    }
    unreachable!("an accepting part is strongly connected and has its witnesses")
}

impl Lasso {
    pub(crate) fn reaching(product: &Product, cycle: &[u32]) -> Self {
        let mut nodes: Vec<u32> = product.ancestors(cycle[0]).collect();
        nodes.reverse();
        let states = nodes.iter().chain(cycle).map(|&node| product.node(node).state).collect();
        Self { states, loop_start: nodes.len() }
    }

    /// Drops the stuttering steps that only the automaton needed. A formula may need some: `<>~Step(n)`, say.
    pub(crate) fn shortened(mut self, graph: &Graph, formula: &Ltl) -> Self {
        let bare = self.without(|position| self.is_needless(position));
        if bare.satisfies(graph, formula) {
            self = bare;
        }
        let mut attempts = 0;
        for position in (0..self.states.len()).rev() {
            if attempts < MAX_SINGLE_DROPS && self.is_needless(position) {
                attempts += 1;
                let shorter = self.without(|other| other == position);
                if shorter.satisfies(graph, formula) {
                    self = shorter;
                }
            }
        }
        // The same behaviour, with its loop entered as early as possible.
        while self.loop_start > 0 && self.states.last() == self.states.get(self.loop_start - 1) {
            self.states.pop();
            self.loop_start -= 1;
        }
        self
    }

    fn successor(&self, position: usize) -> u32 {
        *self.states.get(position + 1).unwrap_or(&self.states[self.loop_start])
    }

    /// Whether the step from `position` stutters, and the loop survives without it.
    fn is_needless(&self, position: usize) -> bool {
        let state = self.states[position];
        let is_last = position + 1 == self.states.len();
        state == self.successor(position) && !(is_last && self.states[self.loop_start..].iter().all(|&s| s == state))
    }

    fn without(&self, dropped: impl Fn(usize) -> bool) -> Self {
        let kept = |end| (0..end).filter(|&position| !dropped(position));
        let states = kept(self.states.len()).map(|position| self.states[position]).collect();
        Self { states, loop_start: kept(self.loop_start).count() }
    }

    fn satisfies(&self, graph: &Graph, formula: &Ltl) -> bool {
        let letter = |position| graph.letter_between(self.states[position], self.successor(position));
        let Some(letters) = (0..self.states.len()).map(letter).collect::<Option<Vec<_>>>() else { return false };
        holds_on(
            formula,
            letters.len(),
            self.loop_start,
            &|position, label| graph.has_state_label(letters[position], label),
            &|position, label| graph.has_step_label(letters[position], label),
        )
    }
}
