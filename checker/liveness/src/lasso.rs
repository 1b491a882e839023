//! From an accepting part of the product to a short behaviour.

use bytemuck::{Pod, Zeroable};
use fixedbitset::FixedBitSet;

use crate::accepting::AcceptingPart;
use crate::automaton::Automaton;
use crate::graph::{Edge, Graph};
use crate::paged::{Array, Claim};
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

/// A cycle from the part's start, which always walks to the nearest witness still missing.
pub(crate) fn cycle_through(
    product: &Product,
    automaton: &Automaton,
    part: &AcceptingPart,
    stop: Signal,
) -> Result<Vec<u32>, Aborted> {
    let start = part.start;
    let put_off = |node| automaton.put_off(product.phase(node));
    let (mut missing, mut owed) = (part.witnesses.clone(), put_off(start).to_vec());
    let allowed =
        |edge: Edge| automaton.marks(edge.letter).is_disjoint(&part.forbidden) && part.nodes.contains(edge.to as usize);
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
        let Some(path) = shortest_path(product, [here], allowed, is_goal, stop)? else {
            unreachable!("an accepting part is strongly connected and has its witnesses")
        };
        for edge in path.into_iter().skip(1) {
            missing.difference_with(automaton.marks(edge.letter));
            owed.retain(|debt| put_off(edge.to).contains(debt));
            cycle.push(std::mem::replace(&mut here, edge.to));
        }
    }
}

const START: u32 = u32::MAX;

/// An edge that a breadth-first search has taken, with the place in its queue of the edge before.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Visit {
    edge: Edge,
    before: u32,
}

/// The fewest `allowed` edges from one of some nodes, of which the last is a goal. Before them comes an edge that only
/// says where they start.
pub(crate) fn shortest_path(
    product: &Product,
    from: impl IntoIterator<Item = u32>,
    allowed: impl Fn(Edge) -> bool,
    is_goal: impl Fn(Edge) -> bool,
    stop: Signal,
) -> Result<Option<Vec<Edge>>, Aborted> {
    let (mut queue, mut is_seen) =
        (Array::new(&product.room, Claim::Table), FixedBitSet::with_capacity(product.rows.len()));
    for to in from {
        queue.push(Visit { edge: Edge { to, ..Edge::zeroed() }, before: START });
        is_seen.insert(to as usize);
    }
    let mut at = 0;
    while at < queue.len() {
        stop.check()?;
        for edge in product.rows.row(queue.get(at).edge.to).filter(|edge| allowed(*edge)) {
            let visit = Visit { edge, before: at as u32 };
            if is_goal(edge) {
                let before = |visit: &Visit| (visit.before != START).then(|| queue.get(visit.before as usize));
                let mut path: Vec<Edge> = std::iter::successors(Some(visit), before).map(|visit| visit.edge).collect();
                path.reverse();
                return Ok(Some(path));
            }
            if !is_seen.put(edge.to as usize) {
                queue.push(visit);
            }
        }
        at += 1;
    }
    Ok(None)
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
