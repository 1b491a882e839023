//! The breadth-first loop, for one process and for several.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering;

use primed_system::{Counts, Finding, Instant, Position, TransitionSystem, Worker};

use crate::board::Turn;
use crate::crew::{Crew, Threads, with_crew};
use crate::job::Task;
use crate::round::{Assignment, Begun, Jobs};
use crate::shared::{Network, Router};
use crate::tree::{INITIAL, Origin};
use crate::{Checkpoints, End, Found, Search, Stop};

/// Whom a search works with, besides its own threads.
pub enum Company<'a> {
    None,
    Checkpoints(&'a mut Checkpoints),
    Network(&'a mut dyn Network),
}

/// What came of a round.
pub(crate) struct Growth<F> {
    /// By the round, up to its finding.
    pub generated: u64,
    /// With the number of its state.
    pub finding: Option<(u64, F)>,
    /// How many had been generated in all when the limit on states was reached, if it was.
    pub cut_short: Option<u64>,
}

/// A round that has been begun, and the stretch that it is of.
struct Ahead<'env, S: TransitionSystem> {
    stretch: Range<u64>,
    round: Begun<'env, S, Destination>,
}

/// Where the successors of a round go.
enum Destination {
    /// So many, of this process's store.
    Shards(usize),
    Processes(Router),
}

pub(crate) struct Exploration<'a, 'c, 'scope, 'env, S: TransitionSystem> {
    pub search: &'a mut Search,
    pub system: &'env S,
    pub crew: &'a mut Crew<'scope, 'env, S>,
    pub company: &'a mut Company<'c>,
    pub end: &'a mut End<Finding<S>>,
    /// The next rounds of this level, in order.
    ahead: VecDeque<Ahead<'env, S>>,
}

impl Search {
    /// Searches on from where it is. With `expands` off, it only checks the states that it has.
    pub fn run<S: TransitionSystem>(
        &mut self,
        system: &S,
        own: &mut S::Worker,
        expands: bool,
        mut company: Company,
    ) -> End<Finding<S>> {
        let mut end = self.with_exploration((system, own), &mut company, |exploration| exploration.explore(expands));
        let is_resumable =
            end.found.is_empty() && self.seeds.is_none() && !matches!(end.stop, Some(Stop::Disk(_) | Stop::Paused));
        if let (Company::Checkpoints(checkpoints), true) = (company, is_resumable) {
            end.unsaved = system.snapshot().and_then(|snapshot| checkpoints.save(self, &snapshot)).err();
        }
        end
    }

    pub(crate) fn with_exploration<'env, S: TransitionSystem>(
        &mut self,
        (system, own): (&'env S, &'env mut S::Worker),
        company: &mut Company,
        work: impl FnOnce(&mut Exploration<'_, '_, '_, 'env, S>) -> Result<(), Stop>,
    ) -> End<Finding<S>> {
        let (mut end, start) = (End { found: Vec::new(), at_start: None, stop: None, unsaved: None }, Instant::now());
        self.reserve(system.bytes());
        with_crew((system, own), self.threads(), self.limits.tuning.alone, |crew| {
            let ahead = VecDeque::new();
            let result = work(&mut Exploration { search: self, system, crew, company, end: &mut end, ahead });
            end.stop = result.err().or(end.stop.take());
            self.statistics.shareable += crew.in_lists;
        });
        self.statistics.time += start.elapsed();
        end
    }

    /// Numbers the states that the store has found to be new. Processes that share a search do that together.
    pub(crate) fn adopt(&mut self) {
        if self.share.is_none() {
            for brood in self.store.found.drain(..) {
                self.tree.adopt(&brood.lineage);
                self.unchecked.push(brood.origins);
            }
        }
    }

    pub(crate) fn position(&self, state: u64) -> Position {
        Position { level: self.tree.level_of(state) as u64, counts: self.counts() }
    }

    /// The first state that may not be expanded.
    fn expandable(&self) -> u64 {
        let last = self.limits.depth.and_then(|depth| self.tree.levels.get(depth.saturating_sub(1) as usize));
        last.copied().unwrap_or(self.tree.len).min(self.next_pause())
    }

    pub(crate) fn found<F>(&self, state: u64, finding: F, generated: u64) -> Found<F> {
        let parent = self.path(state).into_iter().nth_back(1);
        let (queue, depth) = (state - parent.map_or(0, |parent| parent + 1), self.tree.level_of(state) as u64);
        Found { state, finding, counts: Counts { distinct: state + 1, generated, depth, queue } }
    }
}

impl<S: TransitionSystem> Exploration<'_, '_, '_, '_, S> {
    fn explore(&mut self, mut expands: bool) -> Result<(), Stop> {
        // A finding in a step comes after any in the states that were found before it.
        let mut in_step = None;
        let mut starting = 0..self.search.seeds.as_ref().map_or(0, |seeds| seeds.count());
        let mut pulse = Instant::now();
        loop {
            self.search.adopt();
            let search = &mut *self.search;
            let (expanded, is_open) = (search.expanded, expands && search.seeds.is_none());
            let expandable = if is_open { search.expandable().min(search.tree.end_of_level(expanded)) } else { 0 };
            let is_between_levels = expanded >= expandable || search.tree.levels.binary_search(&expanded).is_ok();
            if search.has_unchecked() {
                self.check()?;
                if self.end.found.len() >= self.search.limits.findings {
                    self.ahead.clear();
                    return self.fetch_paths();
                }
            } else if !starting.is_empty() {
                let growth = self.grow(Task::Start, &mut starting)?;
                self.end.at_start = growth.map(|(_, finding)| finding);
                if self.end.at_start.is_some() || self.end.stop.is_some() {
                    (starting, expands) = (0..0, false);
                } else if starting.is_empty() {
                    self.search.seeds = None;
                }
            } else if is_between_levels && search.store.waiting() > 0 {
                search.store.settle().map_err(Stop::Disk)?;
            } else {
                if is_open && self.end.found.is_empty() && self.ahead.is_empty() {
                    self.keep();
                }
                if expanded >= expandable {
                    break;
                }
                if self.search.share.is_some() && self.search.tree.levels.last() == Some(&expanded) {
                    self.balance()?;
                }
                let mut states = expanded..expandable;
                in_step = self.grow(Task::Expand, &mut states)?;
                expands = in_step.is_none() && self.end.stop.is_none();
                if self.end.stop.is_none() {
                    self.search.expanded = in_step.as_ref().map_or(states.start, |(state, _)| state + 1);
                }
            }
            if pulse.elapsed() >= self.search.limits.tuning.pulse {
                self.system.progress(self.search.counts());
                self.search.keep_within_memory(self.system)?;
                pulse = Instant::now();
            }
        }
        self.end.found.extend(in_step.map(|(state, finding)| Found { state, finding, counts: self.search.counts() }));
        self.fetch_paths()?;
        match expands && self.search.expanded < self.search.tree.len {
            true if self.search.expanded == self.search.next_pause() => Err(Stop::Paused),
            true => Err(Stop::Depth),
            false => Ok(()),
        }
    }

    /// Writes a checkpoint if one is due.
    fn keep(&mut self) {
        match &mut self.company {
            Company::Checkpoints(checkpoints) if checkpoints.is_due() => {
                self.end.unsaved =
                    self.system.snapshot().and_then(|snapshot| checkpoints.save(self.search, &snapshot)).err();
            }
            Company::Network(_) => self.between_rounds(),
            _ => {}
        }
    }

    /// An interrupt can make any evaluation fail, so nothing that was found since counts.
    pub fn poll(&self) -> Result<(), Stop> {
        if self.system.interrupt().load(Ordering::Relaxed) { Err(Stop::Interrupted) } else { Ok(()) }
    }

    /// Begins rounds at the front of some seeds or states, until as many are under way as are of use.
    fn begin_rounds(&mut self, task: Task, left: &Range<u64>) -> Result<(), Stop> {
        // A checkpoint is of a moment at which no worker is busy.
        let is_closing = matches!(&self.company, Company::Checkpoints(checkpoints) if checkpoints.is_due());
        let wanted = match self.search.limits.tuning {
            tuning if self.search.share.is_some() => 1 + tuning.shared_rounds_ahead,
            tuning if self.crew.count() > 1 && !is_closing => 1 + tuning.rounds_ahead,
            _ => 1,
        };
        while self.ahead.len() < wanted {
            let rest = self.ahead.back().map_or(left.start, |last| last.stretch.end)..left.end;
            if rest.is_empty() {
                break;
            }
            let (stretch, states, destination) = if self.search.share.is_some() {
                let (stretch, states, router) = self.share_out(task, rest)?;
                (stretch, states, Destination::Processes(router))
            } else {
                let stretch = self.search.stretch(task, rest, self.crew.count());
                (stretch.clone(), stretch, Destination::Shards(self.search.store.shards))
            };
            let assignment = Assignment { task, position: self.search.position_of(task, stretch.start), states };
            let is_only = self.ahead.is_empty() && (wanted == 1 || stretch.end == left.end);
            let turn = if is_only { Turn::First } else { Turn::Last };
            let round = self.search.begin((self.crew, turn), assignment, destination, |hand, to, job| match to {
                Destination::Shards(shards) => job.offspring.sort(&hand.successors, *shards),
                Destination::Processes(router) => {
                    router.route(hand.number, hand.worker.courier(), &hand.successors, job.first)
                }
            });
            self.ahead.push_back(Ahead { stretch, round: round.map_err(Stop::Disk)? });
        }
        Ok(())
    }

    /// Takes a round from the front of some seeds or states, and adds what it leads to. Gives its finding.
    fn grow(&mut self, task: Task, left: &mut Range<u64>) -> Result<Option<(u64, Finding<S>)>, Stop> {
        self.begin_rounds(task, left)?;
        let Some(Ahead { stretch, round }) = self.ahead.pop_front() else { return Ok(None) };
        left.start = stretch.end;
        let (destination, jobs) = self.search.end(self.crew, round);
        self.poll()?;
        let growth = match destination {
            Destination::Shards(_) => self.grow_alone(task, jobs)?,
            Destination::Processes(router) => self.grow_together(task, stretch, router, jobs)?,
        };
        if growth.finding.is_some() || growth.cut_short.is_some() {
            self.ahead.clear();
        }
        if let Some(generated) = growth.cut_short {
            (self.search.cut_short, self.end.stop) = (generated - self.search.generated, Some(Stop::States));
            return Ok(None);
        }
        self.search.generated = self.search.generated.saturating_add(growth.generated);
        Ok(growth.finding)
    }

    fn grow_alone(&mut self, task: Task, jobs: Jobs<S>) -> Result<Growth<Finding<S>>, Stop> {
        let (search, mut generated, mut finding) = (&mut *self.search, 0u64, None);
        let (mut buffers, mut offspring) = (Vec::new(), Vec::new());
        for mut job in jobs {
            job.offspring.first = if task == Task::Start { INITIAL } else { job.first };
            job.offspring.generated = search.generated.saturating_add(generated);
            (generated, finding) = (generated.saturating_add(job.generated), job.findings.pop());
            buffers.push(job.states);
            offspring.push(job.offspring);
        }
        let beyond = search
            .store
            .add(self.crew, &mut offspring, search.limits.states.unwrap_or(u64::MAX))
            .map_err(Stop::Disk)?;
        search.recycle(buffers.into_iter().zip(offspring));
        Ok(Growth { generated, finding, cut_short: beyond.map(|Origin { generated, .. }| generated) })
    }

    fn check(&mut self) -> Result<(), Stop> {
        if self.search.share.is_some() {
            return self.check_together();
        }
        let (search, threads) = (&mut *self.search, self.crew.count());
        let task = if search.limits.findings > 1 { Task::CheckAll } else { Task::Check };
        let first = search.tree.len - search.unchecked.len;
        let stretch = search.stretch(task, first..search.tree.end_of_level(first), threads);
        let findings = self.findings(task, self.search.position(first), stretch.clone())?;
        for (state, finding) in findings.into_iter().take(self.search.limits.findings - self.end.found.len()) {
            let origin = self.search.unchecked.iter().nth((state - first) as usize);
            self.end.found.push(self.search.found(state, finding, origin.map_or(0, |origin| origin.generated)));
        }
        self.search.unchecked.drop_first(stretch.end - first);
        Ok(())
    }

    /// Checks some states of the store.
    pub fn findings(
        &mut self,
        task: Task,
        position: Position,
        states: Range<u64>,
    ) -> Result<Vec<(u64, Finding<S>)>, Stop> {
        let mut jobs = self.search.round(self.crew, Assignment { task, position, states }).map_err(Stop::Disk)?;
        let findings = jobs.iter_mut().flat_map(|job| job.findings.drain(..)).collect();
        self.search.recycle(jobs.into_iter().map(|job| (job.states, job.offspring)));
        self.poll().map(|()| findings)
    }
}
