//! A second pass over the states of a search, which gives them and their steps the labels that liveness needs.

use std::sync::atomic::Ordering;

use primed_system::{Finding, LabelledGraph, Successors, TransitionSystem};

use crate::join::Join;
use crate::table::GROUP;
use crate::workers::{Task, with_workers};
use crate::{Found, Search, Stop};

/// The target of an edge to a state that the search has not found.
pub(crate) const NOWHERE: u32 = u32::MAX;

impl Search {
    /// The memory that the states take now.
    pub fn bytes(&self) -> usize {
        self.store.bytes()
    }

    /// Adds states to the graph until it has so many, unless labelling one finds something.
    pub fn extend_graph<S: TransitionSystem>(
        &mut self,
        (system, own): (&S, &mut S::Worker),
        graph: &mut impl LabelledGraph,
        states: u64,
    ) -> Result<Option<Found<Finding<S>>>, Stop> {
        let first = graph.states();
        if self.store.len >= NOWHERE.into() {
            return Err(Stop::Graph);
        }
        let mut join = self
            .store
            .has_spilled()
            .then(|| Join::new(&mut self.store, self.limits.tuning))
            .transpose()
            .map_err(Stop::Disk)?;
        let (mut cursor, mut missing) = (first, 0);
        let threads = (self.limits.workers, self.limits.in_turn);
        let result = with_workers(system, own, threads, self.limits.tuning, |workers| {
            loop {
                while workers.has_room() && cursor < states {
                    self.give(workers, Task::Label, &mut cursor, states).map_err(Stop::Disk)?;
                }
                if workers.is_idle() {
                    return Ok(None);
                }
                let job = workers.take().filter(|_| !system.interrupt().load(Ordering::Relaxed));
                let mut job = job.ok_or(Stop::Interrupted)?;
                let finding = job.findings.pop();
                let whole = finding.as_ref().map_or(u32::MAX, |(state, _)| (state - job.first) as u32);
                missing += self.add_to(graph, &job.successors, whole, join.as_mut())?;
                if let Some((state, finding)) = finding {
                    return Ok(Some(Found { state, finding, counts: self.counts() }));
                }
                if graph.fixed_bytes().map_err(Stop::Disk)? > self.limits.memory / 4 {
                    return Err(Stop::Graph);
                }
                workers.recycle(job);
            }
        });
        // Even after an interrupt the graph must be right, since it is looked at once more.
        if let Some(join) = join {
            missing += join.finish(&mut self.store, graph, first, system.interrupt()).map_err(Stop::Disk)?;
        }
        if system.interrupt().load(Ordering::Relaxed) {
            return Err(Stop::Interrupted);
        }
        // Only a state that has not been expanded can have a successor that an exact search has not found.
        let is_closed = graph.states() <= self.expanded && self.store.bitstate.is_none();
        if missing > 0 && is_closed { Err(Stop::Unrepeatable) } else { result }
    }

    /// Adds the first states of a job with their edges. Says how many of those are known to lead nowhere.
    fn add_to(
        &mut self,
        graph: &mut impl LabelledGraph,
        successors: &Successors,
        states: u32,
        mut join: Option<&mut Join>,
    ) -> Result<u64, Stop> {
        let (mut source, mut missing, all) = (None, 0, &successors.candidates);
        for batch in all[..all.partition_point(|candidate| candidate.parent < states)].chunks(GROUP) {
            if join.is_none() {
                self.store.touch(batch.iter().map(|candidate| candidate.hash));
            }
            for candidate in batch {
                let (key, labels) = (successors.key(candidate), successors.extra(candidate));
                if source.replace(candidate.parent) != Some(candidate.parent) {
                    graph.add_state(labels);
                    continue;
                }
                let target = match &mut join {
                    Some(join) => join.ask(candidate.hash, key).map_err(Stop::Disk)?,
                    None => self.store.number_of(candidate.hash, key).unwrap_or(NOWHERE),
                };
                missing += u64::from(target == NOWHERE);
                graph.add_edge(target, labels);
            }
        }
        Ok(missing)
    }
}
