//! The reachable part of the product of the graph and the automaton.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Aborted;
use crate::automaton::{Automaton, Phase};
use crate::graph::{Edge, Graph, Rows};
use crate::race::Signal;

const NONE: u32 = u32::MAX;
/// The first phases get a table with an entry for every state. Most formulas have no more.
const DENSE_PHASES: usize = 4;

#[derive(Clone, Copy)]
pub struct Node {
    pub state: u32,
    pub phase: Phase,
    parent: u32,
}

/// Nodes are numbered by their distance from an initial one, not counting stuttering steps.
pub struct Product {
    pub nodes: Vec<Node>,
    pub rows: Rows,
    /// The nearest node where stuttering for ever is accepted. If there is one, exploration stopped there.
    pub stutters_at: Option<u32>,
}

impl Product {
    pub fn explore(graph: &Graph, automaton: &mut Automaton, stop: Signal) -> Result<Self, Aborted> {
        let (nodes, rows) = (Vec::with_capacity(graph.len()), graph.room_for_rows());
        let (product, (dense, sparse)) = (Self { nodes, rows, stutters_at: None }, Default::default());
        let mut explorer = Explorer { graph, automaton, product, dense, sparse };
        for state in graph.initial_states() {
            explorer.reach(Node { state, phase: Automaton::START, parent: NONE })?;
        }
        let (mut parent, mut targets) = (0, Vec::new());
        while let (Some(&node), None) = (explorer.product.nodes.get(parent as usize), explorer.product.stutters_at) {
            stop.check()?;
            explorer.product.rows.start_row();
            for edge in graph.edges(node.state) {
                targets.clear();
                explorer.automaton.step(node.phase, edge.letter)?.targets.iter().for_each(|phase| targets.push(*phase));
                for &phase in &targets {
                    let to = explorer.reach(Node { state: edge.to, phase, parent })?;
                    explorer.product.rows.push(Edge { to, letter: edge.letter });
                }
            }
            parent += 1;
        }
        Ok(explorer.product)
    }

    pub fn node(&self, id: u32) -> Node {
        self.nodes[id as usize]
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
    dense: [Vec<u32>; DENSE_PHASES],
    sparse: FxHashMap<(u32, Phase), u32>,
}

impl Explorer<'_> {
    #[inline(always)]
    fn reach(&mut self, node: Node) -> Result<u32, Aborted> {
        let known = self.dense.get(node.phase.0 as usize).and_then(|table| table.get(node.state as usize));
        known.copied().filter(|id| *id != NONE).map_or_else(|| self.reach_anew(node), Ok)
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
        while let Some(&Node { state, phase, .. }) = self.product.nodes.get(parent as usize) {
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
        let id = match self.dense.get_mut(node.phase.0 as usize) {
            Some(table) => {
                table.resize(self.graph.len(), NONE);
                &mut table[node.state as usize]
            }
            None => self.sparse.entry((node.state, node.phase)).or_insert(NONE),
        };
        if *id == NONE {
            if self.product.nodes.len() >= NONE as usize - 2 {
                return Err(Aborted::TooLarge);
            }
            *id = self.product.nodes.len() as u32;
            self.product.nodes.push(node);
        }
        Ok(*id)
    }
}
