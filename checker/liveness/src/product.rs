//! The reachable part of the product of the graph and the automaton.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::Aborted;
use crate::automaton::{Automaton, Phase};
use crate::graph::{Edge, Graph, Rows};
use crate::paged::{Array, Claim, Room};
use crate::race::Signal;

const NONE: u32 = u32::MAX;
/// The first phases get a table with an entry for every state. Most formulas have no more.
const DENSE_PHASES: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub state: u32,
    pub phase: Phase,
    parent: u32,
}

/// Nodes are numbered by their distance from an initial one, not counting stuttering steps.
pub struct Product {
    pub room: Arc<Room>,
    /// Without any, each node is the state with its number, in the first phase.
    nodes: Array<Node>,
    /// Only the edges that may be on an accepted cycle are needed.
    pub rows: Rows,
    /// The nodes that have an edge to themselves which is more than stuttering, as under a view.
    pub has_loop: FixedBitSet,
    /// The nearest node where stuttering for ever is accepted. If there is one, exploration stopped there.
    pub stutters_at: Option<u32>,
}

impl Product {
    pub fn empty(room: &Arc<Room>) -> Self {
        let (nodes, rows) = (Array::new(room, Claim::Rows), Rows::new(room, Claim::Rows));
        Self { room: room.clone(), nodes, rows, has_loop: FixedBitSet::new(), stutters_at: None }
    }

    pub fn explore(graph: &Graph, automaton: &mut Automaton, stop: Signal) -> Result<Self, Aborted> {
        let (dense, sparse) = (Default::default(), Array::table(&graph.room, 1, NONE));
        let mut explorer = Explorer { graph, automaton, product: Self::empty(&graph.room), dense, sparse, hashed: 0 };
        for state in graph.initial_states() {
            explorer.reach(Node { state, phase: Automaton::START, parent: NONE })?;
        }
        let (mut parent, mut targets) = (0, Vec::new());
        while (parent as usize) < explorer.product.nodes.len() && explorer.product.stutters_at.is_none() {
            stop.check()?;
            let (node, mut has_stuttered) = (explorer.product.node(parent), false);
            let is_transient = explorer.automaton.is_transient(node.phase);
            explorer.product.rows.start_row();
            for edge in graph.edges(node.state) {
                let stutters = edge.to == node.state && !std::mem::replace(&mut has_stuttered, true);
                targets.clear();
                explorer.automaton.step(node.phase, edge.letter)?.targets.iter().for_each(|phase| targets.push(*phase));
                for &phase in &targets {
                    let to = explorer.reach(Node { state: edge.to, phase, parent })?;
                    if is_transient {
                        continue;
                    }
                    explorer.product.rows.edges.push(Edge { to, letter: edge.letter });
                    if to == parent && !stutters {
                        explorer.product.has_loop.grow_and_insert(to as usize);
                    }
                }
            }
            parent += 1;
        }
        Ok(explorer.product)
    }

    #[inline]
    pub fn node(&self, id: u32) -> Node {
        self.nodes.get(id as usize)
    }

    pub fn phase(&self, id: u32) -> Phase {
        if self.nodes.len() == 0 { Automaton::START } else { self.node(id).phase }
    }

    /// The nodes that have edges.
    pub fn sources(&self) -> impl Iterator<Item = u32> {
        (0..self.rows.len() as u32).filter(|node| !self.rows.places(*node).is_empty())
    }

    /// The nodes before `id` on a shortest path to it, nearest first.
    pub fn ancestors(&self, id: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(id), |&id| Some(self.node(id).parent).filter(|&parent| parent != NONE)).skip(1)
    }
}

struct Explorer<'a> {
    graph: &'a Graph,
    automaton: &'a mut Automaton,
    product: Product,
    dense: [Option<Array<u32>>; DENSE_PHASES],
    /// A hash table of the nodes of later phases, with linear probing, and how many it has.
    sparse: Array<u32>,
    hashed: usize,
}

/// Where a node is in a hash table, or would be.
fn slot_of(node: Node, table: &Array<u32>, nodes: &Array<Node>) -> usize {
    let mut slot = primed_system::hash(&[u64::from(node.state) << 32 | u64::from(node.phase.0)]).swap_bytes() as usize;
    loop {
        slot &= table.len() - 1;
        let known = Some(table.get(slot)).filter(|id| *id != NONE).map(|id| nodes.get(id as usize));
        if known.is_none_or(|known| (known.state, known.phase) == (node.state, node.phase)) {
            return slot;
        }
        slot += 1;
    }
}

impl Explorer<'_> {
    #[inline(always)]
    fn reach(&mut self, node: Node) -> Result<u32, Aborted> {
        let table = self.dense.get(node.phase.0 as usize).and_then(Option::as_ref);
        let known = table.map(|table| table.get(node.state as usize));
        known.filter(|id| *id != NONE).map_or_else(|| self.reach_anew(node), Ok)
    }

    /// Numbers `node`, and right after it whatever it reaches by stuttering.
    fn reach_anew(&mut self, node: Node) -> Result<u32, Aborted> {
        let first_new = self.product.nodes.len() as u32;
        let id = self.number(node)?;
        if id != first_new {
            return Ok(id);
        }
        let Some(stutter) = self.graph.letter_between(node.state, node.state) else { return Ok(id) };
        let mut parent = id;
        while (parent as usize) < self.product.nodes.len() {
            let Node { state, phase, .. } = self.product.node(parent);
            let step = self.automaton.step(phase, stutter)?;
            if step.may_repeat {
                self.product.stutters_at.get_or_insert(parent);
            }
            let others: SmallVec<[Phase; 4]> = step.targets.iter().copied().filter(|&target| target != phase).collect();
            for phase in others {
                self.number(Node { state, phase, parent })?;
            }
            parent += 1;
        }
        Ok(id)
    }

    fn number(&mut self, node: Node) -> Result<u32, Aborted> {
        let (room, nodes, is_dense) =
            (&self.graph.room, &mut self.product.nodes, (node.phase.0 as usize) < DENSE_PHASES);
        if !is_dense && 2 * (self.hashed + 1) > self.sparse.len() {
            let mut larger = Array::table(room, 2 * self.sparse.len(), NONE);
            for id in self.sparse.iter().filter(|id| *id != NONE) {
                larger.set(slot_of(nodes.get(id as usize), &larger, nodes), id);
            }
            self.sparse = larger;
        }
        let (slot, table) = match self.dense.get_mut(node.phase.0 as usize) {
            Some(table) => {
                (node.state as usize, table.get_or_insert_with(|| Array::table(room, self.graph.len(), NONE)))
            }
            None => (slot_of(node, &self.sparse, nodes), &mut self.sparse),
        };
        if table.get(slot) == NONE {
            if nodes.len() >= NONE as usize - 2 {
                return Err(Aborted::TooLarge);
            }
            table.set(slot, nodes.len() as u32);
            nodes.push(node);
            self.hashed += usize::from(!is_dense);
        }
        Ok(table.get(slot))
    }
}
