//! The search for an accepting strongly connected part of the product.
//!
//! A component is accepted if a cycle through all its edges is. If not, only leaving edges out can help: those that
//! the condition allows finitely often go, and what remains is split again. Fairness conjuncts never cause a case
//! split, because one that fails on a whole component is left with at most one way to hold inside it.

use fixedbitset::FixedBitSet;

use crate::Aborted;
use crate::automaton::Automaton;
use crate::components::{Part, Splitter};
use crate::condition::{Condition, Marks};
use crate::graph::Edge;
use crate::paged::{Array, Claim};
use crate::product::Product;
use crate::race::Signal;

/// Nodes that are strongly connected by edges without a forbidden mark.
pub struct AcceptingPart {
    pub nodes: FixedBitSet,
    /// The node at which a cycle is wanted.
    pub start: u32,
    pub forbidden: Marks,
    /// A cycle in the part is accepted if it sees these marks and puts off nothing for ever.
    pub witnesses: Marks,
}

/// An accepting part, while the search is at it.
pub struct Accepted<'a> {
    stack: &'a Array<u32>,
    part: Part,
    pub forbidden: &'a Marks,
    witnesses: Marks,
}

impl Accepted<'_> {
    /// In ascending order.
    pub fn nodes(&self) -> impl Iterator<Item = u32> + Clone {
        self.stack.items(self.part.clone())
    }

    pub fn least(&self) -> u32 {
        self.stack.get(self.part.start)
    }
}

pub trait Visitor {
    /// Whether a part that has no lesser node than this could be of use.
    fn wants(&self, least: u32) -> bool;

    /// If it gives back some of the nodes, the search goes on among those.
    fn visit(&mut self, part: Accepted) -> Result<Option<Array<u32>>, Aborted>;
}

struct Search<'a> {
    product: &'a Product,
    automaton: &'a Automaton,
    visitor: &'a mut dyn Visitor,
    is_member: FixedBitSet,
}

/// Shows the visitor accepting parts among these nodes, so that every accepted cycle there meets one that it was shown
/// or did not want. Stuttering alone is not considered: the product has tried that.
pub fn search(
    (product, automaton): (&Product, &Automaton),
    nodes: impl Iterator<Item = u32>,
    visitor: &mut dyn Visitor,
    stop: Signal,
) -> Result<(), Aborted> {
    let mut splitter = Splitter::new(&product.rows, &product.room, stop);
    let mut search = Search { product, automaton, visitor, is_member: FixedBitSet::with_capacity(product.rows.len()) };
    let (whole, none) = (splitter.part(nodes), automaton.no_marks());
    splitter.split(whole, |_| true, &mut |splitter, part| search.propose(splitter, part, &none, None))
}

/// Keeps the part with the least of the nodes that `start` picks.
struct Nearest<F> {
    start: F,
    nodes: Array<u32>,
    best: Option<AcceptingPart>,
}

impl<F: Fn(&Accepted) -> Option<u32>> Visitor for Nearest<F> {
    fn wants(&self, least: u32) -> bool {
        self.best.as_ref().is_none_or(|best| least < best.start)
    }

    fn visit(&mut self, part: Accepted) -> Result<Option<Array<u32>>, Aborted> {
        if let Some(start) = (self.start)(&part).filter(|start| self.wants(*start)) {
            self.nodes.truncate(0);
            part.nodes().for_each(|node| self.nodes.push(node));
            let (forbidden, witnesses) = (part.forbidden.clone(), part.witnesses);
            self.best = Some(AcceptingPart { nodes: FixedBitSet::new(), start, forbidden, witnesses });
        }
        Ok(None)
    }
}

/// The accepting part among these nodes for which `start` picks the least node.
pub fn nearest(
    (product, automaton): (&Product, &Automaton),
    nodes: impl Iterator<Item = u32>,
    start: impl Fn(&Accepted) -> Option<u32>,
    stop: Signal,
) -> Result<Option<AcceptingPart>, Aborted> {
    let mut nearest = Nearest { start, nodes: Array::new(&product.room, Claim::Rows), best: None };
    search((product, automaton), nodes, &mut nearest, stop)?;
    let nodes = nearest.nodes.iter().map(|node| node as usize);
    Ok(nearest.best.take().map(|best| AcceptingPart { nodes: nodes.collect(), ..best }))
}

impl Search<'_> {
    /// Sorts a component, whose nodes are the members, so that its rows are read in order.
    fn sort(&self, stack: &mut Array<u32>, part: Part) {
        if part.len() > self.is_member.len() / 64 {
            part.zip(self.is_member.ones()).for_each(|(at, node)| stack.set(at, node as u32));
        } else {
            let mut nodes: Vec<u32> = stack.items(part.clone()).collect();
            nodes.sort_unstable();
            part.zip(nodes).for_each(|(at, node)| stack.set(at, node));
        }
    }

    /// Without a condition, the component is one of the whole product, and has that of its phases.
    fn propose(
        &mut self,
        splitter: &mut Splitter,
        part: Part,
        forbidden: &Marks,
        condition: Option<&Condition>,
    ) -> Result<(), Aborted> {
        let (product, automaton, first) = (self.product, self.automaton, splitter.stack.get(part.start));
        if part.len() == 1 && !product.has_loop.contains(first as usize) {
            return Ok(());
        }
        splitter.stack.items(part.clone()).for_each(|node| self.is_member.insert(node as usize));
        self.sort(&mut splitter.stack, part.clone());
        let (nodes, mut seen) = (splitter.stack.items(part.clone()), automaton.no_marks());
        let put_off = |node: u32| automaton.put_off(product.phase(node));
        let is_hopeless = !self.visitor.wants(splitter.stack.get(part.start))
            || put_off(first).iter().any(|debt| nodes.clone().all(|node| put_off(node).contains(debt)));
        for node in nodes.clone().filter(|_| !is_hopeless) {
            splitter.stop.check()?;
            for edge in product.rows.row(node).filter(|edge| self.is_member.contains(edge.to as usize)) {
                let marks = automaton.marks(edge.letter);
                if marks.is_disjoint(forbidden) {
                    seen.union_with(marks);
                }
            }
        }
        let has_cycle = !is_hopeless
            && (part.len() > 1
                || product
                    .rows
                    .row(first)
                    .any(|edge| edge.to == first && automaton.marks(edge.letter).is_disjoint(forbidden)));
        nodes.for_each(|node| self.is_member.remove(node as usize));
        let condition = condition.unwrap_or(automaton.condition(product.phase(first)));
        match has_cycle.then(|| condition.within(&seen)).flatten() {
            Some(conjuncts) => self.examine(splitter, part, forbidden, &seen, &Condition::All(conjuncts)),
            None => Ok(()),
        }
    }

    fn split(
        &mut self,
        splitter: &mut Splitter,
        part: Part,
        forbidden: &Marks,
        condition: &Condition,
    ) -> Result<(), Aborted> {
        let automaton = self.automaton;
        let allowed = |edge: Edge| automaton.marks(edge.letter).is_disjoint(forbidden);
        splitter.split(part, allowed, &mut |splitter, part| self.propose(splitter, part, forbidden, Some(condition)))
    }

    /// Accepts a part on whose edges these marks are `seen`, or looks at smaller ones.
    fn examine(
        &mut self,
        splitter: &mut Splitter,
        part: Part,
        forbidden: &Marks,
        seen: &Marks,
        condition: &Condition,
    ) -> Result<(), Aborted> {
        splitter.stop.check()?;
        if !self.visitor.wants(splitter.stack.get(part.start)) {
            return Ok(());
        }
        if condition.accepts(seen) {
            let mut witnesses = self.automaton.no_marks();
            witnesses.extend(condition.witnesses(seen));
            let kept = self.visitor.visit(Accepted { stack: &splitter.stack, part, forbidden, witnesses })?;
            let kept = kept.map(|kept| splitter.part(kept.iter()));
            return kept.map_or(Ok(()), |kept| self.split(splitter, kept, forbidden, condition));
        }
        let Some(conjuncts) = condition.within(seen) else { return Ok(()) };
        let mut forbidden = forbidden.clone();
        for conjunct in &conjuncts {
            if let Condition::Finitely(mark) = conjunct {
                forbidden.insert(*mark);
            }
        }
        if !forbidden.is_disjoint(seen) {
            return self.split(splitter, part, &forbidden, condition);
        }
        let failing = conjuncts.iter().enumerate().filter_map(|(index, conjunct)| match conjunct {
            Condition::Any(options) if !conjunct.accepts(seen) => Some((index, options)),
            _ => None,
        });
        let Some((index, options)) = failing.min_by_key(|(_, options)| options.len()) else { return Ok(()) };
        options.iter().try_for_each(|option| {
            let mut chosen = conjuncts.clone();
            chosen[index] = option.clone();
            self.examine(splitter, part.clone(), &forbidden, seen, &Condition::All(chosen))
        })
    }
}
