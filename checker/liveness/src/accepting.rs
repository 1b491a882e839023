//! The search for an accepting strongly connected part of the product.
//!
//! A component is accepted if a cycle through all its edges is. If not, only leaving edges out can help: those that
//! the condition allows finitely often go, and what remains is split again. Fairness conjuncts never cause a case
//! split, because one that fails on a whole component is left with at most one way to hold inside it.

use std::rc::Rc;

use crate::Aborted;
use crate::automaton::Automaton;
use crate::components::Splitter;
use crate::condition::{Condition, Marks};
use crate::graph::Edge;
use crate::product::Product;
use crate::race::Signal;

/// Sorted nodes that are strongly connected by edges without a forbidden mark.
pub struct AcceptingPart {
    pub nodes: Vec<u32>,
    pub forbidden: Marks,
    /// A cycle in the part is accepted if it sees these marks and puts off nothing for ever.
    pub witnesses: Marks,
}

struct Candidate {
    nodes: Rc<[u32]>,
    forbidden: Marks,
    /// The marks on its edges.
    seen: Marks,
    condition: Condition,
}

struct Search<'a> {
    product: &'a Product,
    automaton: &'a Automaton,
    stop: Signal<'a>,
    splitter: Splitter,
    is_member: Vec<bool>,
    candidates: Vec<Candidate>,
}

/// The accepting part with the least node. Stuttering alone is not considered: the product has tried that.
pub fn nearest(product: &Product, automaton: &Automaton, stop: Signal) -> Result<Option<AcceptingPart>, Aborted> {
    let size = product.nodes.len();
    let (splitter, is_member) = (Splitter::new(size), vec![false; size]);
    let mut search = Search { product, automaton, stop, splitter, is_member, candidates: Vec::new() };
    let mut components = search.splitter.split(&product.rows, 0..size as u32, |_| true, stop)?;
    components.sort_unstable_by_key(|nodes| nodes[0]);

    let mut best: Option<AcceptingPart> = None;
    for nodes in components {
        let is_nearer =
            |best: &Option<AcceptingPart>, nodes: &[u32]| best.as_ref().is_none_or(|b| nodes[0] < b.nodes[0]);
        if !is_nearer(&best, &nodes) {
            break;
        }
        let condition = automaton.condition(product.node(nodes[0]).phase);
        search.propose(nodes, &automaton.no_marks(), condition);
        while let Some(candidate) = search.candidates.pop() {
            stop.check()?;
            if is_nearer(&best, &candidate.nodes) {
                best = search.examine(candidate)?.or(best);
            }
        }
    }
    Ok(best)
}

impl Search<'_> {
    fn propose(&mut self, nodes: Vec<u32>, forbidden: &Marks, condition: &Condition) {
        let put_off = |&node: &u32| self.automaton.put_off(self.product.node(node).phase);
        if put_off(&nodes[0]).iter().any(|debt| nodes.iter().all(|node| put_off(node).contains(debt))) {
            return;
        }
        let mut seen = self.automaton.no_marks();
        nodes.iter().for_each(|&node| self.is_member[node as usize] = true);
        for edge in nodes.iter().flat_map(|&node| self.product.rows.row(node)) {
            let marks = self.automaton.marks(edge.letter);
            if self.is_member[edge.to as usize] && marks.is_disjoint(forbidden) {
                seen.union_with(marks);
            }
        }
        nodes.iter().for_each(|&node| self.is_member[node as usize] = false);
        if let Some(conjuncts) = condition.within(&seen) {
            let condition = Condition::All(conjuncts);
            self.candidates.push(Candidate { nodes: nodes.into(), forbidden: forbidden.clone(), seen, condition });
        }
    }

    /// Accepts the candidate, or replaces it by smaller ones.
    fn examine(&mut self, candidate: Candidate) -> Result<Option<AcceptingPart>, Aborted> {
        let Candidate { nodes, mut forbidden, seen, condition } = candidate;
        if condition.accepts(&seen) {
            let mut witnesses = self.automaton.no_marks();
            witnesses.extend(condition.witnesses(&seen));
            return Ok(Some(AcceptingPart { nodes: nodes.to_vec(), forbidden, witnesses }));
        }
        let Some(conjuncts) = condition.within(&seen) else { return Ok(None) };
        for conjunct in &conjuncts {
            if let Condition::Finitely(mark) = conjunct {
                forbidden.insert(*mark);
            }
        }
        if !forbidden.is_disjoint(&seen) {
            let allowed = |edge: Edge| self.automaton.marks(edge.letter).is_disjoint(&forbidden);
            for part in self.splitter.split(&self.product.rows, nodes.iter().copied(), allowed, self.stop)? {
                self.propose(part, &forbidden, &condition);
            }
            return Ok(None);
        }
        let failing = conjuncts.iter().enumerate().filter_map(|(index, conjunct)| match conjunct {
            Condition::Any(options) if !conjunct.accepts(&seen) => Some((index, options)),
            _ => None,
        });
        if let Some((index, options)) = failing.min_by_key(|(_, options)| options.len()) {
            for option in options.iter().rev() {
                let mut chosen = conjuncts.clone();
                chosen[index] = option.clone();
                let (nodes, forbidden, seen) = (nodes.clone(), forbidden.clone(), seen.clone());
                self.candidates.push(Candidate { nodes, forbidden, seen, condition: Condition::All(chosen) });
            }
        }
        Ok(None)
    }
}
