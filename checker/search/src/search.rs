//! A search: what it has found, its limits, and how it ends.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use primed_system::{Counts, Position, Rows, Seeds, TransitionSystem};

use crate::Tuning;
use crate::job::Task;
use crate::round::Rounds;
use crate::shared::Share;
use crate::store::{Storage, Store};
use crate::tree::{Origin, Tree, Unchecked};

#[derive(Clone, Debug)]
pub struct Limits {
    pub workers: usize,
    /// One state at a time on one thread, for a system in which order matters.
    pub in_turn: bool,
    pub states: Option<u64>,
    /// States of this level are checked, but not expanded.
    pub depth: Option<u64>,
    pub memory: usize,
    /// The search goes on until so many states have failed their check.
    pub findings: usize,
    pub tuning: Tuning,
}

/// Why a search is not complete.
#[derive(Debug)]
pub enum Stop {
    Interrupted,
    States,
    Depth,
    /// It has come to its [`Pause`], and can be run again.
    Paused,
    Memory,
    /// The labels of the graph that liveness needs do not fit in memory, or its states are too many to number.
    Graph,
    /// A state has other successors now than it had in the search.
    Unrepeatable,
    Disk(io::Error),
    /// What another process has sent, or a checkpoint of several holds, makes no sense here.
    Garbled,
    /// A state has a value that means nothing to other processes.
    Unportable,
    /// A finding of another process does not come about in this one.
    Unconfirmed,
}

/// Where a search waits for its caller. What it has found by then is the same with any number of workers.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    /// It comes once so many states have been expanded, or all those of so many levels.
    pub states: u64,
    pub levels: u64,
}

pub struct Found<F> {
    pub state: u64,
    pub finding: F,
    /// As they were at that moment.
    pub counts: Counts,
}

pub struct End<F> {
    /// In the order in which one worker would meet them.
    pub found: Vec<Found<F>>,
    /// About a candidate for an initial state. It comes after those that were found.
    pub at_start: Option<F>,
    pub stop: Option<Stop>,
    /// A checkpoint could not be written, and the last one stands.
    pub unsaved: Option<io::Error>,
}

/// What limits the gain from more threads and more processes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub time: Duration,
    /// Of that, the time for work that any number of threads could have shared.
    pub shareable: Duration,
    pub shards: usize,
    /// The states in memory of the fullest shard, relative to the mean.
    pub imbalance: f64,
    pub bytes_sent: u64,
}

pub struct Search {
    pub(crate) store: Store,
    pub(crate) tree: Tree,
    pub(crate) unchecked: Unchecked,
    /// `None` for the only process.
    pub(crate) share: Option<Share>,
    pub(crate) rounds: Rounds,
    pub(crate) limits: Limits,
    pub pause: Option<Pause>,
    pub(crate) generated: u64,
    /// How many more had been generated when the limit on states was reached.
    pub(crate) cut_short: u64,
    /// The states before this one have had their successors added.
    pub(crate) expanded: u64,
    /// Until all of them have been looked at. There is no checkpoint before that.
    pub(crate) seeds: Option<Arc<Seeds>>,
    pub(crate) statistics: Statistics,
    /// Memory that the process has turned out to take beyond what anything accounts for.
    overhead: usize,
    /// The size of the process at which the store next gives way.
    most_resident: usize,
}

impl Search {
    pub fn new(storage: Storage, limits: Limits) -> io::Result<Self> {
        let limits = Limits { workers: if limits.in_turn { 1 } else { limits.workers.max(1) }, ..limits };
        let mut store = Store::new(storage, limits.tuning, limits.workers)?;
        store.budget = limits.memory;
        Ok(Self {
            store,
            tree: Tree::default(),
            unchecked: Unchecked::default(),
            share: None,
            rounds: Rounds::default(),
            most_resident: limits.memory,
            limits,
            pause: None,
            generated: 0,
            cut_short: 0,
            expanded: 0,
            seeds: None,
            statistics: Statistics::default(),
            overhead: 0,
        })
    }

    pub(crate) fn threads(&self) -> usize {
        self.limits.workers
    }

    pub fn counts(&self) -> Counts {
        let (distinct, depth) = (self.tree.len, self.tree.levels.len() as u64);
        Counts {
            distinct,
            generated: self.generated.saturating_add(self.cut_short),
            depth,
            queue: distinct - self.expanded,
        }
    }

    pub fn statistics(&self) -> Statistics {
        let lengths = self.store.table.shards.iter().map(|shard| shard.len);
        let (shards, most, all) = (self.store.shards, lengths.clone().max().unwrap_or(0), lengths.sum::<usize>());
        Statistics { shards, imbalance: (most * shards) as f64 / all.max(1) as f64, ..self.statistics }
    }

    pub fn initial(&self) -> u64 {
        self.tree.initial
    }

    /// How many states each action found.
    pub fn found_by(&self) -> &[u64] {
        &self.tree.found_by
    }

    /// The share of the states that it met which a bitstate search is likely to have taken as new.
    pub fn coverage(&self) -> Option<f64> {
        let found = self.store.len.max(1) as f64;
        self.store.bitstate.as_ref().map(|bits| found / (found + bits.missed))
    }

    /// Leaves this much of the memory to others, and some to the allocator's own waste.
    pub fn reserve(&mut self, bytes: usize) {
        let seeds = self.seeds.as_ref().map_or(0, |seeds| seeds.bytes());
        let own = self.tree.bytes()
            + self.unchecked.len as usize * size_of::<Origin>()
            + self.share.as_ref().map_or(0, Share::bytes);
        self.store.budget = self.limits.memory.saturating_sub(bytes + seeds + own + self.overhead) / 8 * 7;
    }

    /// The search starts from those of these that a worker admits.
    pub fn start_from(&mut self, seeds: Seeds) {
        self.seeds = (seeds.count() > 0).then(|| Arc::new(seeds));
    }

    pub fn state(&mut self, number: u64) -> io::Result<Vec<u64>> {
        if let Some(share) = &self.share {
            return share.fetched.get(&number).cloned().ok_or(io::ErrorKind::NotFound.into());
        }
        let mut rows = Rows::default();
        self.store.copy(number, 1, &mut rows)?;
        Ok(rows.words)
    }

    /// The numbers of the states on a shortest way to this one.
    pub fn path(&self, state: u64) -> Vec<u64> {
        self.tree.parents.path(state, self.tree.initial)
    }

    /// How many states are expanded at a pause, as far as the levels so far can tell.
    pub fn expanded_at(&self, pause: Pause) -> u64 {
        self.tree.levels.get(pause.levels as usize).map_or(pause.states, |first| pause.states.min(*first))
    }

    pub(crate) fn next_pause(&self) -> u64 {
        self.pause.map_or(u64::MAX, |pause| self.expanded_at(pause))
    }

    pub(crate) fn has_unchecked(&self) -> bool {
        self.share.as_ref().map_or(self.unchecked.len > 0, |share| !share.has_checked(self.tree.len))
    }

    pub(crate) fn position_of(&self, task: Task, first: u64) -> Position {
        if task == Task::Start { Position { level: 1, ..Position::default() } } else { self.position(first) }
    }

    /// The store keeps to its budget by itself. This sets the budget, and lowers it if the process is too large even so.
    pub(crate) fn keep_within_memory(&mut self, system: &impl TransitionSystem) -> Result<(), Stop> {
        const LEAST_ROOM: usize = 2 << 20;
        let (memory, others) = (self.limits.memory, system.bytes());
        let resident = || memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        let resident = if self.store.bytes() + others > memory / 8 { resident() } else { 0 };
        self.reserve(others);
        if resident > self.most_resident {
            let room = self.store.budget.saturating_sub(self.store.fixed_bytes());
            if room < 2 * LEAST_ROOM {
                return Err(Stop::Memory);
            }
            // The allocator keeps what is freed for a while, so only further growth calls for another cut.
            (self.most_resident, self.overhead) = (resident + memory / 64, self.overhead + room / 4);
            self.reserve(others);
            if self.store.bytes() > memory / 8 {
                self.store.spill().map_err(Stop::Disk)?;
            }
        }
        let is_short = |store: &Store| store.fixed_bytes() + LEAST_ROOM > store.budget;
        if is_short(&self.store) {
            self.store.drop_filters();
        }
        if is_short(&self.store) { Err(Stop::Memory) } else { Ok(()) }
    }
}
