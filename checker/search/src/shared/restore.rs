//! Takes up a search that any number of processes have saved. The states go to their owners as successors would.

use std::iter::Peekable;

use primed_system::{Counts, Position, Step, Successors, TransitionSystem, Worker};

use super::Network;
use super::news::Parentage;
use super::route::Router;
use crate::explore::{Company, Exploration};
use crate::{Search, Stop};

/// A state as a courier has exported it.
pub struct Kept {
    pub number: u64,
    /// Anything, for an initial state.
    pub parent: u64,
    pub bytes: Vec<u8>,
}

/// Some of the states, in the order of their numbers. Each state is in one source of one process.
pub type Source<'a> = Box<dyn Iterator<Item = Kept> + 'a>;

impl Search {
    /// Fills a new search with whole levels, each given by the counts once it was complete. The last has not been
    /// expanded.
    pub fn restore<S: TransitionSystem>(
        &mut self,
        workers: (&S, &mut S::Worker),
        network: &mut dyn Network,
        levels: &[Counts],
        sources: Vec<Source>,
    ) -> Result<(), Stop> {
        let mut sources: Vec<_> = sources.into_iter().map(Iterator::peekable).collect();
        let end = self.with_exploration(workers, &mut Company::Network(network), |exploration| {
            levels
                .iter()
                .zip(1..)
                .try_for_each(|(level, depth)| exploration.restore_level(depth, level.distinct, &mut sources))
        });
        self.seeds = None;
        self.generated = levels.last().map_or(0, |last| last.generated);
        self.expanded = self.tree.levels.last().copied().unwrap_or(0);
        self.tree.found_by.clear();
        let [expanded, held] = [self.expanded, self.tree.len].map(|states| self.held_among(states));
        if let Some(share) = &mut self.share {
            (share.checked, share.expanded) = ((self.tree.len, held), expanded);
        }
        end.stop.map_or(Ok(()), Err)
    }
}

impl<S: TransitionSystem> Exploration<'_, '_, '_, '_, S> {
    fn restore_level(&mut self, level: u64, end: u64, sources: &mut [Peekable<Source>]) -> Result<(), Stop> {
        let (seat, stride) = (self.network()?.seat(), self.search.limits.tuning.round_successors);
        let (position, tree) = (Position { level, ..Position::default() }, &self.search.tree);
        let parents = tree.levels.last().map(|first| *first..tree.len);
        while self.search.tree.len < end {
            // Each state stands for a parent of its own, so that they stay in order.
            let first = self.search.tree.len;
            let (count, mut kept) = (stride.min(end - first), Vec::new());
            for source in &mut *sources {
                kept.extend(std::iter::from_fn(|| source.next_if(|state| state.number < first + count)));
            }
            kept.sort_unstable_by_key(|state| state.number);
            let mut states = Successors::default();
            self.crew.own.worker.begin(position);
            for Kept { number, parent, bytes } in kept {
                let state = self.crew.own.worker.courier().and_then(|courier| courier.import(&bytes));
                let (state, place) = state.zip(number.checked_sub(first)).ok_or(Stop::Garbled)?;
                states.add_step(Step { parent: place as u32, action: 0, generated: parent }, &state, &[]);
            }
            let mut router = Router::new((seat, self.share().owners.clone()), 1, 0, Some((0..count as u32).collect()));
            router.reuse(&mut self.share().spare);
            router.route(0, self.crew.own.worker.courier(), &states, 0);
            let (_, lists) = self.deliver(&mut router, &(), (count as u32, position))?;
            self.take_in(lists, (count as u32, position))?;
            self.number(parents.clone().map_or(Parentage::Initial, Parentage::Stated), u64::MAX)?;
            // With a state missing, its successors might never be looked at.
            if self.search.tree.len != first + count {
                return Err(Stop::Garbled);
            }
            self.search.keep_within_memory(self.system)?;
        }
        self.balance()
    }
}
