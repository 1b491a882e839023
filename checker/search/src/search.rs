//! The search loop.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use primed_system::{Counts, Finding, Position, Rows, Seeds, Successors, TransitionSystem};

use crate::store::{Storage, Store};
use crate::workers::{Job, Task, Workers, with_workers};
use crate::{Checkpoints, Tuning};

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

pub struct Search {
    pub(crate) store: Store,
    pub(crate) limits: Limits,
    pub pause: Option<Pause>,
    pub(crate) generated: u64,
    /// How many more had been generated when the limit on states was reached.
    cut_short: u64,
    /// The states before this one have had their successors added.
    pub(crate) expanded: u64,
    /// Until all of them have been looked at. There is no checkpoint before that.
    seeds: Option<Arc<Seeds>>,
    /// Memory that the process has turned out to take beyond what anything accounts for.
    overhead: usize,
    /// The size of the process at which the store next gives way.
    most_resident: usize,
}

/// The states that have been given out.
struct Cursors {
    starting: Range<u64>,
    expanding: u64,
    checking: u64,
}

impl Search {
    pub fn new(storage: Storage, limits: Limits) -> io::Result<Self> {
        let mut store = Store::new(storage, limits.tuning)?;
        (store.budget, store.workers) = (limits.memory, if limits.in_turn { 1 } else { limits.workers });
        let most_resident = limits.memory;
        Ok(Self {
            store,
            limits,
            pause: None,
            generated: 0,
            cut_short: 0,
            expanded: 0,
            seeds: None,
            overhead: 0,
            most_resident,
        })
    }

    pub fn counts(&self) -> Counts {
        let (distinct, depth) = (self.store.len, self.store.levels.len() as u64);
        Counts {
            distinct,
            generated: self.generated.saturating_add(self.cut_short),
            depth,
            queue: distinct - self.expanded,
        }
    }

    pub fn initial(&self) -> u64 {
        self.store.initial
    }

    /// How many states each action found.
    pub fn found_by(&self) -> &[u64] {
        &self.store.found_by
    }

    /// The share of the states that it met which a bitstate search is likely to have taken as new.
    pub fn coverage(&self) -> Option<f64> {
        let found = self.store.len.max(1) as f64;
        self.store.bitstate.as_ref().map(|bits| found / (found + bits.missed))
    }

    /// Leaves this much of the memory to others, and some to the allocator's own waste.
    pub fn reserve(&mut self, bytes: usize) {
        let seeds = self.seeds.as_ref().map_or(0, |seeds| seeds.bytes());
        self.store.budget = self.limits.memory.saturating_sub(bytes + seeds + self.overhead) / 8 * 7;
    }

    /// The search starts from those of these that a worker admits.
    pub fn start_from(&mut self, seeds: Seeds) {
        self.seeds = (seeds.count() > 0).then(|| Arc::new(seeds));
    }

    fn add(&mut self, successors: &Successors, first: Option<u64>) -> Result<(), Stop> {
        let most = self.limits.states.unwrap_or(u64::MAX);
        if let Some(generated) = self.store.add(successors, first, self.generated, most).map_err(Stop::Disk)? {
            self.cut_short = generated;
            return Err(Stop::States);
        }
        self.generated = self.generated.saturating_add(successors.generated);
        Ok(())
    }

    pub fn state(&mut self, number: u64) -> io::Result<Vec<u64>> {
        let mut rows = Rows::default();
        self.store.copy(number, 1, &mut rows)?;
        Ok(rows.words)
    }

    /// The numbers of the states on a shortest way to this one.
    pub fn path(&self, state: u64) -> Vec<u64> {
        self.store.parents.path(state, self.store.initial)
    }

    /// How many states are expanded at a pause, as far as the levels so far can tell.
    pub fn expanded_at(&self, pause: Pause) -> u64 {
        self.store.levels.get(pause.levels as usize).map_or(pause.states, |first| pause.states.min(*first))
    }

    fn next_pause(&self) -> u64 {
        self.pause.map_or(u64::MAX, |pause| self.expanded_at(pause))
    }

    fn checked(&self) -> u64 {
        self.store.len - self.store.unchecked.len() as u64
    }

    pub(crate) fn give<S: TransitionSystem>(
        &mut self,
        workers: &mut Workers<S>,
        task: Task,
        cursor: &mut u64,
        end: u64,
    ) -> io::Result<()> {
        let position = Position { level: self.store.level_of(*cursor) as u64, counts: self.counts() };
        let mut job = workers.blank(task, *cursor, position);
        self.store.copy(*cursor, (end - *cursor).min(*workers.size(task) as u64) as usize, &mut job.states)?;
        *cursor += job.states.len as u64;
        workers.give(job);
        Ok(())
    }

    /// Searches on from where it is. With `expands` off, it only checks the states that it has.
    pub fn run<S: TransitionSystem>(
        &mut self,
        system: &S,
        own: &mut S::Worker,
        expands: bool,
        mut checkpoints: Option<&mut Checkpoints>,
    ) -> End<Finding<S>> {
        let mut end = End { found: Vec::new(), at_start: None, stop: None, unsaved: None };
        with_workers(system, own, (self.limits.workers, self.limits.in_turn), self.limits.tuning, |workers| {
            let result = self.explore(system, workers, expands, &mut checkpoints, &mut end);
            end.stop = result.err().or(end.stop.take());
        });
        let is_resumable = end.found.is_empty() && self.seeds.is_none() && !matches!(end.stop, Some(Stop::Disk(_)));
        if let Some(checkpoints) = checkpoints.filter(|_| is_resumable && !matches!(end.stop, Some(Stop::Paused))) {
            end.unsaved = system.snapshot().and_then(|snapshot| checkpoints.save(self, &snapshot)).err();
        }
        end
    }

    fn explore<S: TransitionSystem>(
        &mut self,
        system: &S,
        workers: &mut Workers<S>,
        mut expands: bool,
        checkpoints: &mut Option<&mut Checkpoints>,
        end: &mut End<Finding<S>>,
    ) -> Result<(), Stop> {
        let starting = 0..self.seeds.as_ref().map_or(0, |seeds| seeds.count());
        let mut cursors = Cursors { starting, expanding: self.expanded, checking: self.checked() };
        // A finding in a step comes after any in the states that were found before it.
        let mut in_step = None;
        let mut pulse = Instant::now();
        self.reserve(system.bytes());
        loop {
            self.hand_out(workers, &mut cursors, expands).map_err(Stop::Disk)?;
            if workers.is_idle() && self.store.waiting() > 0 {
                self.store.settle().map_err(Stop::Disk)?;
                continue;
            }
            if workers.is_idle() {
                break;
            }
            let job = workers.take().filter(|_| !system.interrupt().load(Ordering::Relaxed));
            let mut job = job.ok_or(Stop::Interrupted)?;
            if job.task == Task::Start {
                self.take_initial(&mut job, end)?;
                if end.at_start.is_some() || end.stop.is_some() {
                    (cursors.starting, expands) = (0..0, false);
                }
            } else if job.task != Task::Expand {
                self.take_checks(&mut job, &mut end.found);
                if end.found.len() >= self.limits.findings {
                    return Ok(());
                }
            } else if expands {
                match (self.add(&job.successors, Some(job.first)), job.findings.pop()) {
                    (Err(Stop::States), _) => (end.stop, expands) = (Some(Stop::States), false),
                    (Err(stop), _) => return Err(stop),
                    (Ok(()), None) => self.expanded += job.states.len as u64,
                    (Ok(()), Some((state, finding))) => {
                        (self.expanded, in_step, expands) = (state + 1, Some((state, finding)), false)
                    }
                }
            }
            workers.recycle(job);
            if pulse.elapsed() >= self.limits.tuning.pulse {
                system.progress(self.counts());
                self.keep_within_memory(system)?;
                pulse = Instant::now();
            }
            let is_resumable = expands && end.found.is_empty() && self.seeds.is_none();
            if let Some(checkpoints) = checkpoints.as_mut().filter(|due| is_resumable && due.is_due()) {
                end.unsaved = system.snapshot().and_then(|snapshot| checkpoints.save(self, &snapshot)).err();
            }
        }
        end.found.extend(in_step.map(|(state, finding)| Found { state, finding, counts: self.counts() }));
        match expands && self.expanded < self.store.len {
            true if self.expanded == self.next_pause() => Err(Stop::Paused),
            true => Err(Stop::Depth),
            false => Ok(()),
        }
    }

    fn hand_out<S: TransitionSystem>(
        &mut self,
        workers: &mut Workers<S>,
        cursors: &mut Cursors,
        expands: bool,
    ) -> io::Result<()> {
        let check = if self.limits.findings > 1 { Task::CheckAll } else { Task::Check };
        let last = self.limits.depth.and_then(|depth| self.store.levels.get(depth.saturating_sub(1) as usize));
        let expandable = if expands { last.copied().unwrap_or(self.store.len).min(self.next_pause()) } else { 0 };
        while workers.has_room() {
            let unchecked = self.store.len - cursors.checking;
            let can_start = !cursors.starting.is_empty();
            let can_expand = self.seeds.is_none() && cursors.expanding < expandable.min(cursors.checking);
            if unchecked > 0 && (!(can_start || can_expand) || unchecked >= *workers.size(check) as u64) {
                self.give(workers, check, &mut cursors.checking, u64::MAX)?;
            } else if can_start {
                self.give_seeds(workers, &mut cursors.starting);
            } else if can_expand {
                self.give(workers, Task::Expand, &mut cursors.expanding, self.next_pause())?;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn give_seeds<S: TransitionSystem>(&self, workers: &mut Workers<S>, left: &mut Range<u64>) {
        let mut job = workers.blank(Task::Start, left.start, Position { level: 1, ..Position::default() });
        job.states.len = (left.end - left.start).min(*workers.size(Task::Start) as u64) as usize;
        job.seeds.clone_from(&self.seeds);
        left.start += job.states.len as u64;
        workers.give(job);
    }

    fn take_initial<F>(&mut self, job: &mut Job<F>, end: &mut End<F>) -> Result<(), Stop> {
        if end.at_start.is_some() || end.stop.is_some() {
            return Ok(());
        }
        match (self.add(&job.successors, None), job.findings.pop()) {
            (Err(Stop::States), _) => end.stop = Some(Stop::States),
            (Err(stop), _) => return Err(stop),
            (Ok(()), Some((_, finding))) => end.at_start = Some(finding),
            (Ok(()), None) => drop(self.seeds.take_if(|seeds| job.first + job.states.len as u64 == seeds.count())),
        }
        Ok(())
    }

    fn take_checks<F>(&mut self, job: &mut Job<F>, found: &mut Vec<Found<F>>) {
        for (state, finding) in job.findings.drain(..).take(self.limits.findings - found.len()) {
            let generated = self.store.unchecked[(state - job.first) as usize];
            let parent = self.path(state).into_iter().nth_back(1);
            let queue = state - parent.map_or(0, |parent| parent + 1);
            found.push(Found {
                state,
                finding,
                counts: Counts { distinct: state + 1, generated, depth: job.position.level, queue },
            });
        }
        self.store.unchecked.drain(..job.states.len);
        if self.store.unchecked.is_empty() {
            self.store.unchecked.shrink_to(1 << 16);
        }
    }

    /// The store keeps to its budget by itself. This sets the budget, and lowers it if the process is too large even so.
    fn keep_within_memory(&mut self, system: &impl TransitionSystem) -> Result<(), Stop> {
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
