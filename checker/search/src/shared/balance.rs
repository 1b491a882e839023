//! Evens out the shares of the processes between two levels.
//!
//! Most steps stay within a class, and a few classes have most of the states, so a hash alone spreads them badly. The
//! last level tells best how the next ones will be spread. A bucket that gets another owner takes along a *copy* of each
//! of its states, by which that owner knows what is not new. The states themselves stay, and are expanded, traced and
//! saved where they were found.
//!
//! Only the levels and the number of processes decide what moves, and a search that is resumed makes the same moves. So
//! checkpoints that processes have written in different runs still have every state between them.

use std::ops::Range;
use std::sync::Mutex;

use primed_system::{Position, TransitionSystem, Worker};

use super::Share;
use super::owners::Owners;
use super::route::Router;
use crate::Stop;
use crate::board::Turn;
use crate::explore::Exploration;
use crate::job::Task;
use crate::round::{Assignment, Finish};

/// How many states each bucket has, or `None` once one has had no class.
type Census = (Owners, Mutex<Option<Vec<u64>>>);

impl<'env, S: TransitionSystem> Exploration<'_, '_, '_, 'env, S> {
    /// For when the last level is complete. It is due each time that the search has grown by half, so that each state
    /// is looked at only a few times.
    pub(crate) fn balance(&mut self) -> Result<(), Stop> {
        let (processes, search) = (self.network()?.seat().1 as u64, &mut *self.search);
        let level = search.tree.levels.last().map_or(0, |first| *first)..search.tree.len;
        let is_large = level.end - level.start >= search.limits.tuning.least_balanced_level * processes;
        let is_due = |share: &&mut Share| is_large && share.next_balance.is_some_and(|due| level.end >= due);
        let Some(share) = search.share.as_mut().filter(is_due) else { return Ok(()) };
        share.next_balance = Some(level.end + level.end / 2);
        let (owners, rows) = (share.owners.clone(), search.store.len - share.count(level.clone())..search.store.len);
        let position = search.position(level.start);
        let (weights, most_rows) = self.weigh(&owners, rows, position)?;
        let Some(later) = owners.evened(&weights) else { return Ok(()) };
        let (heirs, before) = (owners.heirs(&later, self.network()?.seat().0), self.search.store.len);
        self.hand_over(&heirs, most_rows, position)?;
        let (after, share) = (self.search.store.len, self.share());
        share.copies.push(before..after);
        share.owners = later;
        Ok(())
    }

    /// The rows for one pass, which are as many in every process.
    fn pass(&self) -> u64 {
        self.search.limits.tuning.round_successors
    }

    /// Gives some rows of the store to `finish`, each as a successor of itself.
    fn list<C: Send + Sync + 'env>(
        &mut self,
        (states, position): (Range<u64>, Position),
        own: C,
        finish: Finish<S::Worker, C>,
    ) -> Result<C, Stop> {
        let assignment = Assignment { task: Task::List, position, states };
        let begun = self.search.begin((self.crew, Turn::First), assignment, own, finish).map_err(Stop::Disk)?;
        let (own, jobs) = self.search.end(self.crew, begun);
        self.search.recycle(jobs.into_iter().map(|job| (job.states, job.offspring)));
        self.poll().map(|()| own)
    }

    /// The states of each bucket in these rows of all processes, and the most rows that any store has.
    fn weigh(&mut self, owners: &Owners, rows: Range<u64>, position: Position) -> Result<(Vec<u64>, u64), Stop> {
        let mut census: Census = (owners.clone(), Mutex::new(Some(vec![0; owners.buckets()])));
        for first in rows.clone().step_by(self.pass() as usize) {
            let some = first..rows.end.min(first + self.pass());
            census = self.list((some, position), census, |hand, (owners, counts), _| {
                let mut classes = Vec::new();
                let known = hand.worker.courier().and_then(|courier| courier.classes(&hand.successors, &mut classes));
                let Ok(mut counts) = counts.lock() else { return };
                *counts = known.and(counts.take());
                if let Some(counts) = &mut *counts {
                    classes.into_iter().for_each(|class| counts[owners.bucket(class)] += 1);
                }
            })?;
        }
        let counts = census.1.into_inner().ok().flatten().ok_or(Stop::Unportable)?;
        let counts: Vec<(usize, u64)> = counts.into_iter().enumerate().filter(|(_, count)| *count > 0).collect();
        let (mut weights, mut most_rows, all) = (vec![0; owners.buckets()], 0, self.search.tree.len);
        for (counts, rows) in self.gather(&(counts, self.search.store.len))? {
            most_rows = rows.clamp(most_rows, all);
            for (bucket, count) in counts {
                let weight = weights.get_mut(bucket).ok_or(Stop::Garbled)?;
                *weight = count.saturating_add(*weight).min(all);
            }
        }
        Ok((weights, most_rows))
    }

    /// Sends copies of its rows to their heirs, and takes in those that come. Earlier copies are passed on too.
    fn hand_over(&mut self, heirs: &Owners, most_rows: u64, position: Position) -> Result<(), Stop> {
        let (seat, pass, end) = (self.network()?.seat(), self.pass(), self.search.store.len);
        for first in (0..most_rows).step_by(pass as usize) {
            let mut router = Router::new((seat, heirs.clone()), self.search.threads(), first, None);
            router.reuse(&mut self.share().spare);
            let mut router =
                self.list((end.min(first)..end.min(first + pass), position), router, |hand, router, job| {
                    router.route(hand.number, hand.worker.courier(), &hand.successors, job.first);
                })?;
            let (_, lists) = self.deliver(&mut router, &(), (pass as u32, position))?;
            self.take_in(lists, (pass as u32, position))?;
            self.search.store.found.clear();
            self.search.keep_within_memory(self.system)?;
        }
        Ok(())
    }
}
