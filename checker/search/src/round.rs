//! Shares out a stretch of states among the workers.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use primed_system::{BATCH, Finding, Position, Rows, Seeds, TransitionSystem};

use crate::Search;
use crate::arena::{Arena, CHUNK};
use crate::board::{Hand, Turn};
use crate::crew::{Crew, Threads, Ticket};
use crate::job::{Job, Pace, Task};
use crate::store::Offspring;

/// What a search keeps from one round to the next.
#[derive(Default)]
pub(crate) struct Rounds {
    /// Of starting, checking, expanding and listing.
    paces: [Pace; 4],
    spare: Vec<(Rows, Offspring)>,
}

impl Rounds {
    fn pace(&mut self, task: Task) -> &mut Pace {
        &mut self.paces[match task {
            Task::Start => 0,
            Task::Check | Task::CheckAll => 1,
            Task::Expand | Task::Label => 2,
            Task::List => 3,
        }]
    }
}

struct Context<C> {
    /// Empty for a round that is begun ahead, whose jobs have copies.
    states: Arena,
    seeds: Option<Arc<Seeds>>,
    /// The first job with a finding that ends the round. Those after it are left out.
    failed: AtomicU64,
    own: C,
}

pub(crate) type Finish<W, C> = fn(&mut Hand<W>, &C, &mut Job<<W as primed_system::Worker>::Finding>);

/// The jobs of a round, up to the first with a finding that ends it.
pub(crate) type Jobs<S> = Vec<Job<Finding<S>>>;

/// What a round is to do.
pub(crate) struct Assignment {
    pub task: Task,
    pub position: Position,
    /// Some states of the store, which are of one level, or some seeds.
    pub states: Range<u64>,
}

/// A round that the threads may have begun.
pub(crate) struct Begun<'env, S: TransitionSystem, C> {
    task: Task,
    ticket: Ticket<'env, S::Worker, Context<C>, Job<Finding<S>>>,
}

impl Search {
    fn job_size(&mut self, task: Task, threads: usize) -> u64 {
        let tuning = &self.limits.tuning;
        let largest = match task {
            _ if self.limits.in_turn => 1,
            Task::Start => tuning.job_candidates,
            Task::List => return tuning.job_states as u64,
            // With no other thread to hand jobs to, short ones keep more in the processor's cache.
            _ if threads == 1 => tuning.job_states.min(2 * BATCH),
            _ => tuning.job_states,
        };
        self.rounds.pace(task).job(tuning).min(largest as u64)
    }

    /// The jobs of a whole round. Their successors should take only a small part of the memory.
    pub(crate) fn job_count(&self, threads: usize) -> usize {
        const BYTES_PER_SUCCESSOR: usize = 64;
        const SHARE: usize = 64;
        let tuning = &self.limits.tuning;
        let fitting = self.limits.memory / SHARE / (BYTES_PER_SUCCESSOR * tuning.job_successors);
        // With no other thread to wait for, short rounds keep more in the processor's cache.
        if threads == 1 { 1 } else { fitting.max(2 * threads).min(threads * tuning.jobs_per_thread) }
    }

    /// The states of a whole round, which are a whole number of jobs.
    fn round_size(&mut self, task: Task, threads: usize) -> u64 {
        let (size, time) = (self.job_size(task, threads), self.limits.tuning.round_time);
        let timely = (self.rounds.pace(task).within(time) / size).max(2).saturating_mul(threads as u64);
        size * timely.min(self.job_count(threads) as u64)
    }

    /// The first of some states, as many as make a round.
    pub(crate) fn stretch(&mut self, task: Task, states: Range<u64>, threads: usize) -> Range<u64> {
        states.start..states.end.min(states.start + self.round_size(task, threads))
    }

    fn jobs<F>(&mut self, task: Task, mut states: Range<u64>, threads: usize, turn: Turn) -> io::Result<Vec<Job<F>>> {
        const SHRINKING: u64 = 16;
        let (size, mut jobs) = (self.job_size(task, threads), Vec::new());
        let whole = self.round_size(task, threads);
        let is_followed = matches!(turn, Turn::Last) && states.end - states.start >= whole;
        while !states.is_empty() {
            // Where no round may follow, the last jobs are shorter, so that all threads end together.
            let left = states.end - states.start;
            let even = left.div_ceil(2 * threads as u64).max(size / SHRINKING);
            let count = if threads == 1 || is_followed { size } else { size.min(even) }.min(left);
            let mut job = Job::new(states.start, count as usize, self.rounds.spare.pop().unwrap_or_default());
            if task != Task::Start && (self.store.has_spilled() || matches!(turn, Turn::Last)) {
                self.store.copy(job.first, job.count, &mut job.states)?;
                job.count = job.states.len;
            } else if task != Task::Start {
                job.count = job.count.min(CHUNK - job.first as usize % CHUNK);
            }
            states.start += job.count as u64;
            jobs.push(job);
        }
        Ok(jobs)
    }

    /// The worker of each job does `finish` after it. A round whose turn is first has the store's states until it ends.
    pub(crate) fn begin<'env, S: TransitionSystem, C: Send + Sync + 'env>(
        &mut self,
        (crew, turn): (&mut Crew<'_, 'env, S>, Turn),
        Assignment { task, position, states }: Assignment,
        own: C,
        finish: Finish<S::Worker, C>,
    ) -> io::Result<Begun<'env, S, C>> {
        let jobs = self.jobs(task, states, crew.count(), turn)?;
        let states = match turn {
            Turn::First => std::mem::take(self.store.states_in_memory()),
            Turn::Last => Arena::default(),
        };
        let context = Context { states, seeds: self.seeds.clone(), failed: u64::MAX.into(), own };
        let most_kept = self.most_kept();
        let ticket = crew.post(turn, (context, jobs), move |hand, context, job| {
            if job.first < context.failed.load(Ordering::Relaxed) {
                if task != Task::Start && job.states.len == 0 {
                    context.states.copy(job.first as usize, job.count, &mut job.states);
                }
                job.run(hand, task, position, context.seeds.as_deref());
                if task != Task::CheckAll && !job.findings.is_empty() {
                    context.failed.fetch_min(job.first, Ordering::Relaxed);
                }
                finish(hand, &context.own, job);
                if hand.successors.len() > most_kept {
                    hand.successors.release();
                }
            }
        });
        Ok(Begun { task, ticket })
    }

    pub(crate) fn end<'env, S: TransitionSystem, C: Send + Sync>(
        &mut self,
        crew: &mut Crew<'_, 'env, S>,
        Begun { task, ticket }: Begun<'env, S, C>,
    ) -> (C, Jobs<S>) {
        let (context, mut jobs) = crew.finish(ticket);
        if context.states.len() > 0 {
            *self.store.states_in_memory() = context.states;
        }
        let failed = context.failed.into_inner();
        jobs.retain(|job| job.first <= failed);
        // A few states at the end of a level say little, unless they were slow.
        let (pace, tuning) = (Pace::of(&jobs), self.limits.tuning);
        let took: Duration = jobs.iter().map(|job| job.took).sum();
        if pace.job(&tuning) > self.rounds.pace(task).job(&tuning) || took >= tuning.job_time / 8 {
            *self.rounds.pace(task) = pace;
        }
        (context.own, jobs)
    }

    /// Does a round at once.
    pub(crate) fn round<S: TransitionSystem>(
        &mut self,
        crew: &mut Crew<S>,
        assignment: Assignment,
    ) -> io::Result<Jobs<S>> {
        let begun = self.begin((crew, Turn::First), assignment, (), |_, (), _| ())?;
        Ok(self.end(crew, begun).1)
    }

    /// The memory of a list is not used again if it has had more successors than this.
    fn most_kept(&self) -> usize {
        4 * self.limits.tuning.job_successors
    }

    pub(crate) fn recycle(&mut self, buffers: impl IntoIterator<Item = (Rows, Offspring)>) {
        let most = self.most_kept();
        self.rounds.spare.extend(buffers.into_iter().filter(|(_, offspring)| offspring.len <= most));
    }
}
