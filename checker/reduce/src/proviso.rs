//! The cycle condition: from every state, the reduced system can reach one in which it takes all steps.
//!
//! The usual conditions ask what the search has seen. This one looks ahead instead. A stubborn set is allowed if
//! following its first successor, and then that of the next, soon comes to a state that has none.

use indexmap::IndexMap;
use primed_system::partitioned::Partitioned;
use primed_system::{Rows, trimmed};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::stubborn::Stubborn;

const MOST_REMEMBERED: usize = 1 << 15;

pub struct Proviso<P> {
    pub stubborn: Stubborn<P>,
    /// In steps.
    soon: usize,
    /// The steps from a state to one without a stubborn set, and its successors if that is soon.
    known: FxHashMap<Vec<u64>, (usize, Option<Rows>)>,
}

impl<P: Partitioned> Proviso<P> {
    pub fn new(groups: P, soon: usize) -> Self {
        Self { stubborn: Stubborn::new(groups), soon, known: FxHashMap::default() }
    }

    /// `None` if all steps are to be taken.
    pub fn successors(&mut self, worker: &mut P::Worker, state: &[u64]) -> Option<&Rows> {
        let state = trimmed(state);
        if !self.known.contains_key(state) {
            if self.known.len() > MOST_REMEMBERED {
                self.known.clear();
            }
            self.look_ahead(worker, state);
        }
        self.known.get(state)?.1.as_ref()
    }

    fn look_ahead(&mut self, worker: &mut P::Worker, start: &[u64]) {
        let (mut chain, mut state) = (IndexMap::<_, _, FxBuildHasher>::default(), start.to_vec());
        let last = loop {
            if let Some((distance, _)) = self.known.get(&state) {
                break *distance;
            }
            if chain.contains_key(&state) {
                break self.soon;
            }
            if chain.len() == 2 * self.soon {
                // Only the first half is known to be far from the end.
                chain.truncate(self.soon);
                break self.soon;
            }
            let Some(successors) = self.stubborn.reduce(worker, &state) else {
                self.known.insert(state, (0, None));
                break 0;
            };
            let next = trimmed(successors.get(0)).to_vec();
            chain.insert(std::mem::replace(&mut state, next), successors);
        };
        for ((state, successors), distance) in chain.into_iter().rev().zip(last + 1..) {
            self.known.insert(state, (distance, (distance <= self.soon).then_some(successors)));
        }
    }
}
