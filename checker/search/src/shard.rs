//! A store and its workers, for a search that is steered from outside because it spans several processes.

use std::ops::Range;
use std::sync::atomic::Ordering;

use primed_system::{Finding, Position, Rows, Successors, TransitionSystem};

use crate::store::{Storage, Store};
use crate::workers::{Job, Task, Workers, with_workers};
use crate::{Stop, Tuning};

/// States in memory, indexed in the order in which they were inserted.
pub struct Shard<'a, 'scope, 'env, S: TransitionSystem> {
    system: &'a S,
    store: Store,
    workers: &'a mut Workers<'scope, 'env, S>,
}

pub struct Edge<'a> {
    pub parent: u64,
    /// By this expansion, up to and including this successor.
    pub generated: u64,
    pub key: &'a [u64],
    pub state: &'a [u64],
}

pub struct Expansion {
    pub generated: u64,
    /// The state at which a finding ended it.
    pub failed: Option<u64>,
}

pub fn with_shard<S: TransitionSystem, T>(
    system: &S,
    own: &mut S::Worker,
    storage: Storage,
    threads: usize,
    work: impl FnOnce(&mut Shard<S>) -> T,
) -> Result<T, Stop> {
    let store = Store::new(storage, Tuning::default()).map_err(Stop::Disk)?;
    Ok(with_workers(system, own, (threads, false), Tuning::default(), |workers| {
        work(&mut Shard { system, store, workers })
    }))
}

impl<S: TransitionSystem> Shard<'_, '_, '_, S> {
    pub fn system(&self) -> &S {
        self.system
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.system.bytes()
    }

    /// Takes keys, each with its state if it only stands for one, and gives the places among them of those that are new.
    pub fn insert<'w>(&mut self, states: impl Iterator<Item = (&'w [u64], &'w [u64])>) -> Result<Vec<usize>, Stop> {
        let mut batch = Successors::default();
        // The store notes how many were generated before each new state, which makes that its place.
        for (key, state) in states {
            batch.add(key, if self.store.storage.has_keys { state } else { &[] }, 0);
            batch.count(1);
        }
        self.store.add(&batch, None, 0, u64::MAX).and_then(|_| self.store.settle()).map_err(Stop::Disk)?;
        Ok(self.store.unchecked.drain(..).map(|place| place as usize).collect())
    }

    pub fn state(&mut self, index: u64) -> Result<Vec<u64>, Stop> {
        let mut rows = Rows::default();
        self.store.copy(index, 1, &mut rows).map_err(Stop::Disk)?;
        Ok(rows.words)
    }

    /// The first of these states that fails its check.
    pub fn check(&mut self, states: Range<u64>, position: Position) -> Result<Option<u64>, Stop> {
        self.work(Task::Check, states, position, |_| ())
    }

    /// Hands the successors of these states to `take`, in order and a run at a time.
    pub fn expand(
        &mut self,
        states: Range<u64>,
        position: Position,
        mut take: impl FnMut(&mut dyn Iterator<Item = Edge>),
    ) -> Result<Expansion, Stop> {
        let (mut generated, has_keys) = (0u64, self.store.storage.has_keys);
        let failed = self.work(Task::Expand, states, position, |Job { first, successors, .. }| {
            take(&mut successors.candidates.iter().map(|candidate| Edge {
                parent: first + u64::from(candidate.parent),
                generated: generated.saturating_add(candidate.generated),
                key: successors.key(candidate),
                state: if has_keys { successors.extra(candidate) } else { successors.key(candidate) },
            }));
            generated = generated.saturating_add(successors.generated);
        })?;
        Ok(Expansion { generated, failed })
    }

    fn work(
        &mut self,
        task: Task,
        mut states: Range<u64>,
        position: Position,
        mut take: impl FnMut(&Job<Finding<S>>),
    ) -> Result<Option<u64>, Stop> {
        let mut failed = None;
        loop {
            while failed.is_none() && !states.is_empty() && self.workers.has_room() {
                let mut job = self.workers.blank(task, states.start, position);
                let most = (*self.workers.size(task)).min((states.end - states.start) as usize);
                self.store.copy(states.start, most, &mut job.states).map_err(Stop::Disk)?;
                states.start += job.states.len as u64;
                self.workers.give(job);
            }
            if self.system.interrupt().load(Ordering::Relaxed) {
                return Err(Stop::Interrupted);
            }
            if self.workers.is_idle() {
                return Ok(failed);
            }
            let job = self.workers.take().ok_or(Stop::Interrupted)?;
            if failed.is_none() {
                take(&job);
                failed = job.findings.first().map(|(state, _)| *state);
            }
            self.workers.recycle(job);
        }
    }
}
