//! Sets of the states of a labelled graph.

use std::sync::atomic::AtomicBool;

use fixedbitset::FixedBitSet;
use primed_liveness::{Aborted, Graph, Steps};
use primed_system::Ltl;

use crate::StateSets;

type Set = Result<FixedBitSet, Aborted>;

pub struct Explicit<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) steps: Steps<'a>,
    /// The states with a fair path, once they are known.
    fair: Option<FixedBitSet>,
}

impl<'a> Explicit<'a> {
    /// A path stutters only where the step has all the labels `taken`, or where there is no other. It is fair if it
    /// satisfies all that is `assumed`, each of which [`Ltl::is_fairness`].
    pub fn new(graph: &'a Graph, taken: &[u32], assumed: &[Ltl], stop: &'a AtomicBool) -> Result<Self, Aborted> {
        let mut sets = Self { graph, steps: Steps::of(graph, taken, &Ltl::And(assumed.to_vec()), stop)?, fair: None };
        if assumed.is_empty() {
            sets.fair = Some(sets.all()?);
        }
        Ok(sets)
    }

    fn those(&self, holds: impl Fn(u32) -> bool) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.graph.len());
        set.extend((0..self.graph.len()).filter(|state| holds(*state as u32)));
        set
    }
}

impl StateSets for Explicit<'_> {
    type Set = FixedBitSet;
    type Error = Aborted;

    fn all(&mut self) -> Set {
        self.complement(&FixedBitSet::with_capacity(self.graph.len()))
    }

    fn atom(&mut self, label: u32) -> Set {
        Ok(self.those(|state| self.graph.state_has(state, label)))
    }

    fn complement(&mut self, set: &FixedBitSet) -> Set {
        let mut others = set.clone();
        others.toggle_range(..);
        Ok(others)
    }

    fn and(&mut self, a: &FixedBitSet, b: &FixedBitSet) -> Set {
        Ok(a & b)
    }

    fn or(&mut self, a: &FixedBitSet, b: &FixedBitSet) -> Set {
        Ok(a | b)
    }

    fn pre_image(&mut self, set: &FixedBitSet) -> Set {
        self.steps.pre_image(set)
    }

    fn reaching(&mut self, within: &FixedBitSet, goal: &FixedBitSet) -> Set {
        self.steps.reaching(within, goal)
    }

    fn staying(&mut self, within: &FixedBitSet) -> Set {
        self.steps.reaching(within, &self.steps.on_fair_cycles(within)?)
    }

    fn fair(&mut self) -> Set {
        let fair = match self.fair.take() {
            Some(known) => known,
            None => self.all().and_then(|all| self.staying(&all))?,
        };
        Ok(self.fair.insert(fair).clone())
    }
}
