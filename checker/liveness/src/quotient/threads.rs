//! Fairness in a strongly connected part of a quotient.
//!
//! A *thread* is all that one fairness condition becomes, at each node, along the paths from the part's first node. It
//! shows what the condition meets in the component of the real system that the part stands for.

use fixedbitset::FixedBitSet;
use primed_system::Strength;

use super::Quotient;
use crate::Aborted;
use crate::accepting::{Accepted, Visitor};
use crate::automaton::Automaton;
use crate::graph::{Graph, Letter};
use crate::paged::{Array, Claim};
use crate::product::Product;
use crate::race::Signal;

pub struct Threads<'a, 'q> {
    quotient: &'a mut Quotient<'q>,
    tracked: &'a Graph,
    product: &'a Product,
    automaton: &'a Automaton,
    stop: Signal<'a>,
    is_member: FixedBitSet,
    /// A bit for each node with each condition, and the pairs for which it is set.
    is_met: Array<u64>,
    met: Array<[u32; 2]>,
    pub has_fair_part: bool,
}

/// What a thread has met.
#[derive(Default)]
struct Thread {
    is_taken: bool,
    is_ever_disabled: bool,
}

impl<'a, 'q> Threads<'a, 'q> {
    pub fn new(
        quotient: &'a mut Quotient<'q>,
        tracked: &'a Graph,
        (product, automaton): (&'a Product, &'a Automaton),
        stop: Signal<'a>,
    ) -> Self {
        let nodes = product.rows.len();
        let is_met = Array::table(&product.room, (nodes * quotient.case.fairness.len()).div_ceil(64), 0);
        let (is_member, met) = (FixedBitSet::with_capacity(nodes), Array::new(&product.room, Claim::Rows));
        Self { quotient, tracked, product, automaton, stop, is_member, is_met, met, has_fair_part: false }
    }

    fn bit(&self, [node, condition]: [u32; 2]) -> usize {
        node as usize * self.quotient.case.fairness.len() + condition as usize
    }

    /// Says whether the pair is new.
    fn meet(&mut self, pair: [u32; 2]) -> bool {
        let bit = self.bit(pair);
        let word = self.is_met.get(bit / 64);
        let is_new = word >> (bit % 64) & 1 == 0;
        if is_new {
            self.is_met.set(bit / 64, word | 1 << (bit % 64));
            self.met.push(pair);
        }
        is_new
    }

    fn is_enabled(&self, [node, condition]: [u32; 2]) -> bool {
        let case = self.quotient.case;
        let state = self.product.node(node).state / case.tuples.len() as u32;
        self.quotient.graph.state_has(state, case.fairness[condition as usize].enabled)
    }

    /// Follows the thread of the pair that was met at this place.
    fn follow(&mut self, mut at: usize, part: &Accepted) -> Result<Thread, Aborted> {
        let (mut thread, product) = (Thread::default(), self.product);
        while at < self.met.len() {
            self.stop.check()?;
            let [node, condition] = self.met.get(at);
            thread.is_ever_disabled |= !self.is_enabled([node, condition]);
            for edge in product.rows.row(node) {
                if self.is_member.contains(edge.to as usize)
                    && self.automaton.marks(edge.letter).is_disjoint(part.forbidden)
                {
                    let letter = Letter(self.tracked.step_words(edge.letter).last().map_or(0, |word| *word as u32));
                    let taken = self.quotient.case.fairness[condition as usize].taken;
                    thread.is_taken |= self.quotient.graph.has_step_label(letter, taken);
                    let image = self.quotient.moves(letter).conditions[condition as usize];
                    self.meet([edge.to, image]);
                }
            }
            at += 1;
        }
        Ok(thread)
    }

    /// The places among those met of the first thread that is not fair, and its strength.
    fn unfair(&mut self, part: &Accepted) -> Result<Option<(std::ops::Range<usize>, Strength)>, Aborted> {
        for (condition, fair) in (0..).zip(&self.quotient.case.fairness) {
            let start = self.met.len();
            if !self.meet([part.least(), condition]) {
                continue;
            }
            let (thread, places) = (self.follow(start, part)?, start..self.met.len());
            let is_due = match fair.strength {
                Strength::Weak => !thread.is_ever_disabled,
                Strength::Strong => self.met.items(places.clone()).any(|pair| self.is_enabled(pair)),
            };
            if is_due && !thread.is_taken {
                return Ok(Some((places, fair.strength)));
            }
        }
        Ok(None)
    }
}

impl Visitor for Threads<'_, '_> {
    fn wants(&self, _: u32) -> bool {
        !self.has_fair_part
    }

    fn visit(&mut self, part: Accepted) -> Result<Option<Array<u32>>, Aborted> {
        part.nodes().for_each(|node| self.is_member.insert(node as usize));
        let unfair = self.unfair(&part)?;
        self.has_fair_part |= unfair.is_none();
        // A strongly fair cycle can still lie among the nodes at which the action is not enabled.
        let kept = unfair.filter(|(_, strength)| *strength == Strength::Strong).map(|(places, _)| {
            for pair in self.met.items(places) {
                if self.is_enabled(pair) {
                    self.is_member.remove(pair[0] as usize);
                }
            }
            let mut kept = Array::new(&self.product.room, Claim::Rows);
            part.nodes().filter(|node| self.is_member.contains(*node as usize)).for_each(|node| kept.push(node));
            kept
        });
        part.nodes().for_each(|node| self.is_member.remove(node as usize));
        while let Some(pair) = self.met.pop_above(0) {
            self.is_met.set(self.bit(pair) / 64, 0);
        }
        Ok(kept)
    }
}
