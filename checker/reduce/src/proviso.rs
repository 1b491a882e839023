//! The cycle condition: from every state, the reduced system can reach one in which it takes all steps.
//!
//! The usual conditions ask what the search has seen. This one looks ahead instead. A stubborn set is allowed if
//! following its first successor, and then that of the next, soon comes to a state that has none.

use indexmap::IndexMap;
use primed_system::partitioned::Partitioned;
use primed_system::{Rows, trimmed};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::stubborn::Stubborn;

/// In so many steps.
const SOON: usize = 1 << 11;
const MOST_REMEMBERED: usize = 1 << 15;

pub struct Proviso<P> {
    pub stubborn: Stubborn<P>,
    /// The steps from a state to one without a stubborn set, and its successors if that is soon.
    known: FxHashMap<Vec<u64>, (usize, Option<Rows>)>,
}

impl<P: Partitioned> Proviso<P> {
    pub fn new(groups: P) -> Self {
        Self { stubborn: Stubborn::new(groups), known: FxHashMap::default() }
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
                break SOON;
            }
            if chain.len() == 2 * SOON {
                // Only the first half is known to be far from the end.
                chain.truncate(SOON);
                break SOON;
            }
            let Some(successors) = self.stubborn.reduce(worker, &state) else {
                self.known.insert(state, (0, None));
                break 0;
            };
            let next = trimmed(successors.get(0)).to_vec();
            chain.insert(std::mem::replace(&mut state, next), successors);
        };
        for ((state, successors), distance) in chain.into_iter().rev().zip(last + 1..) {
            self.known.insert(state, (distance, (distance <= SOON).then_some(successors)));
        }
    }
}
