//! A second pass over a finished search, which gives its states and steps the labels that liveness needs.

use std::sync::atomic::Ordering;

use primed_system::{Finding, LabelledGraph, TransitionSystem};

use crate::table::GROUP;
use crate::workers::{Task, with_workers};
use crate::{Found, Search, Stop};

impl Search {
    /// A search for cycles needs about twice as much memory as the graph.
    fn searches_that_fit(&self, graph: &impl LabelledGraph) -> usize {
        self.store.budget.saturating_sub(self.store.bytes() + graph.bytes()) / (2 * graph.bytes()).max(1)
    }

    /// How many threads should look for cycles.
    pub fn threads_for(&self, graph: &impl LabelledGraph) -> usize {
        if graph.bytes() < self.limits.tuning.least_shared_graph {
            1
        } else {
            self.limits.workers.min(self.searches_that_fit(graph))
        }
    }

    /// Fills the graph, unless labelling a state finds something.
    pub fn graph<S: TransitionSystem>(
        &mut self,
        system: &S,
        own: &mut S::Worker,
        graph: &mut impl LabelledGraph,
    ) -> Result<Result<(), Found<Finding<S>>>, Stop> {
        if self.store.has_spilled() {
            return Err(Stop::Graph);
        }

        let mut cursor = 0;
        with_workers(system, own, (self.limits.workers, self.limits.in_turn), self.limits.tuning, |workers| {
            loop {
                while workers.has_room() && cursor < self.store.len {
                    self.give(workers, Task::Label, &mut cursor).map_err(Stop::Disk)?;
                }
                if workers.is_idle() {
                    return Ok(Ok(()));
                }
                let job = workers.take().filter(|_| !system.interrupt().load(Ordering::Relaxed));
                let mut job = job.ok_or(Stop::Interrupted)?;
                if let Some((state, finding)) = job.findings.pop() {
                    return Ok(Err(Found { state, finding, counts: self.counts() }));
                }
                let mut source = None;
                for batch in job.successors.candidates.chunks(GROUP) {
                    self.store.touch(batch.iter().map(|candidate| candidate.hash));
                    for candidate in batch {
                        let labels = job.successors.extra(candidate);
                        if source.replace(candidate.parent) != Some(candidate.parent) {
                            graph.add_state(labels);
                        } else {
                            let target = self.store.number_of(candidate.hash, job.successors.key(candidate));
                            graph.add_edge(target.ok_or(Stop::Unrepeatable)?, labels);
                        }
                    }
                }
                if self.searches_that_fit(graph) == 0 {
                    return Err(Stop::Graph);
                }
                workers.recycle(job);
            }
        })
    }
}
