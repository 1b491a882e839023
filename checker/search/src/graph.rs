//! A second pass over the states of a search, which gives them and their steps the labels that liveness needs.

use std::sync::atomic::Ordering;

use primed_system::{Finding, LabelledGraph, Successors, TransitionSystem, hash};

use crate::arena::Arena;
use crate::board::{Hand, Turn};
use crate::crew::{Threads, with_crew};
use crate::job::{Job, Task};
use crate::join::Join;
use crate::round::Assignment;
use crate::table::{GROUP, Table};
use crate::{Found, Search, Stop};

/// The target of an edge to a state that the search has not found.
pub(crate) const NOWHERE: u32 = u32::MAX;

impl Search {
    /// The memory that the states take now.
    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.tree.bytes()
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
        self.adopt();
        let result = with_crew((system, own), self.threads(), self.limits.tuning.alone, |crew| {
            while cursor < states {
                let stretch =
                    self.stretch(Task::Label, cursor..states.min(self.tree.end_of_level(cursor)), crew.count());
                let position = self.position(std::mem::replace(&mut cursor, stretch.end));
                let assignment = Assignment { task: Task::Label, position, states: stretch };
                let keep = |hand: &mut Hand<_>, (): &(), job: &mut Job<_>| job.labelled = hand.successors.copy();
                let round = self.begin((crew, Turn::First), assignment, (), keep).map_err(Stop::Disk)?;
                let ((), jobs) = self.end(crew, round);
                if system.interrupt().load(Ordering::Relaxed) {
                    return Err(Stop::Interrupted);
                }
                let (jobs, targets) = if join.is_none() { self.targets(crew, jobs) } else { (jobs, Vec::new()) };
                let mut targets = targets.into_iter();
                for mut job in jobs {
                    let finding = job.findings.pop();
                    let whole = finding.as_ref().map_or(u32::MAX, |(state, _)| (state - job.first) as u32);
                    missing += add_to(graph, &job.labelled, whole, &targets.next().unwrap_or_default(), join.as_mut())?;
                    if let Some((state, finding)) = finding {
                        return Ok(Some(Found { state, finding, counts: self.counts() }));
                    }
                    self.recycle([(job.states, job.offspring)]);
                }
                if graph.fixed_bytes().map_err(Stop::Disk)? > self.limits.memory / 4 {
                    return Err(Stop::Graph);
                }
            }
            Ok(None)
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

    /// For each job, the numbers of its successors in a store that is in memory.
    fn targets<F>(&mut self, threads: &mut impl Threads, mut jobs: Vec<Job<F>>) -> (Vec<Job<F>>, Vec<Vec<u32>>) {
        use std::mem::take;
        let lists = jobs.iter_mut().map(|job| (take(&mut job.labelled), Vec::new())).collect();
        let (store, lists) = threads.each((take(&mut self.store.keys), take(&mut self.store.table)), lists, look_up);
        (self.store.keys, self.store.table) = store;
        let give_back = |(job, (successors, targets)): (&mut Job<F>, _)| {
            job.labelled = successors;
            targets
        };
        let targets = jobs.iter_mut().zip(lists).map(give_back).collect();
        (jobs, targets)
    }
}

fn look_up((keys, table): &(Arena, Table), (successors, targets): &mut (Successors, Vec<u32>)) {
    for batch in successors.candidates.chunks(GROUP) {
        let keys_of_batch = || batch.iter().map(|candidate| successors.key(candidate));
        let mut hashes = [0; GROUP];
        hashes.iter_mut().zip(keys_of_batch()).for_each(|(own, key)| *own = hash(key));
        hashes[..batch.len()].iter().for_each(|hash| table.touch(*hash));
        targets
            .extend(keys_of_batch().zip(hashes).map(|(key, hash)| table.number_of(keys, hash, key).unwrap_or(NOWHERE)));
    }
}

/// Adds the first states of a job with their edges. Says how many of those are known to lead nowhere.
fn add_to(
    graph: &mut impl LabelledGraph,
    successors: &Successors,
    states: u32,
    targets: &[u32],
    mut join: Option<&mut Join>,
) -> Result<u64, Stop> {
    let (mut source, mut missing) = (None, 0);
    for (at, candidate) in successors.candidates.iter().enumerate().take_while(|(_, it)| it.parent < states) {
        let labels = successors.extra(candidate);
        if source.replace(candidate.parent) != Some(candidate.parent) {
            graph.add_state(labels);
            continue;
        }
        let target = match &mut join {
            Some(join) => join.ask(successors.key(candidate)).map_err(Stop::Disk)?,
            None => targets[at],
        };
        missing += u64::from(target == NOWHERE);
        graph.add_edge(target, labels);
    }
    Ok(missing)
}
