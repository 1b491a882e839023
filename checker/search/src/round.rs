//! Shares out a stretch of states among the workers.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use primed_system::{BATCH, Finding, Position, Rows, Seeds, TransitionSystem};

use crate::Search;
use crate::arena::{Arena, CHUNK};
use crate::crew::{Crew, Hand, Threads};
use crate::job::{Job, Pace, Task};
use crate::store::Offspring;

/// What a search keeps from one round to the next.
#[derive(Default)]
pub(crate) struct Rounds {
    /// Of starting, checking and expanding.
    paces: [Pace; 3],
    spare: Vec<(Rows, Offspring)>,
}

impl Rounds {
    fn pace(&mut self, task: Task) -> &mut Pace {
        &mut self.paces[match task {
            Task::Start => 0,
            Task::Check | Task::CheckAll => 1,
            Task::Expand | Task::Label => 2,
        }]
    }
}

struct Context<C> {
    states: Arena,
    seeds: Option<Arc<Seeds>>,
    /// The first job with a finding that ends the round. Those after it are left out.
    failed: AtomicU64,
    own: C,
}

type Finish<W, C> = fn(&mut Hand<W>, &C, &mut Job<<W as primed_system::Worker>::Finding>);

/// The jobs of a round, up to the first with a finding that ends it.
pub(crate) type Jobs<S> = Vec<Job<Finding<S>>>;

impl Search {
    fn job_size(&mut self, task: Task, threads: usize) -> u64 {
        let tuning = &self.limits.tuning;
        let largest = match task {
            _ if self.limits.in_turn => 1,
            Task::Start => tuning.job_candidates,
            // With no other thread to hand jobs to, short ones keep more in the processor's cache.
            _ if threads == 1 => tuning.job_states.min(2 * BATCH),
            _ => tuning.job_states,
        };
        self.rounds.pace(task).job(tuning).min(largest as u64)
    }

    /// The first of some states, as many as make a round.
    pub(crate) fn stretch(&mut self, task: Task, states: Range<u64>, threads: usize) -> Range<u64> {
        let jobs = if threads == 1 { 1 } else { threads * self.limits.tuning.jobs_per_thread };
        states.start..states.end.min(states.start + jobs as u64 * self.job_size(task, threads))
    }

    fn jobs<F>(&mut self, task: Task, mut states: Range<u64>, threads: usize) -> io::Result<Vec<Job<F>>> {
        const SHRINKING: u64 = 8;
        let (size, mut jobs) = (self.job_size(task, threads), Vec::new());
        while !states.is_empty() {
            // The last jobs are shorter, so that all threads end together.
            let left = states.end - states.start;
            let even = if threads == 1 { left } else { left.div_ceil(2 * threads as u64).max(size / SHRINKING) };
            let mut job =
                Job::new(states.start, size.min(even).min(left) as usize, self.rounds.spare.pop().unwrap_or_default());
            if task != Task::Start && self.store.has_spilled() {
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

    /// Does a task for some states of the store, which are of one level. The worker of each job then does `finish`.
    pub(crate) fn round<'env, S: TransitionSystem, C: Send + Sync + 'env>(
        &mut self,
        crew: &mut Crew<'_, 'env, S>,
        (task, position): (Task, Position),
        states: Range<u64>,
        own: C,
        finish: Finish<S::Worker, C>,
    ) -> io::Result<(C, Jobs<S>)> {
        let jobs = self.jobs(task, states, crew.count())?;
        let states = std::mem::take(self.store.states_in_memory());
        let context = Context { states, seeds: self.seeds.clone(), failed: u64::MAX.into(), own };
        let (context, mut jobs) = crew.work(context, jobs, move |hand, context, job| {
            if job.first < context.failed.load(Ordering::Relaxed) {
                if task != Task::Start && job.states.len == 0 {
                    context.states.copy(job.first as usize, job.count, &mut job.states);
                }
                job.run(hand, task, position, context.seeds.as_deref());
                if task != Task::CheckAll && !job.findings.is_empty() {
                    context.failed.fetch_min(job.first, Ordering::Relaxed);
                }
                finish(hand, &context.own, job);
            }
        });
        *self.store.states_in_memory() = context.states;
        let failed = context.failed.into_inner();
        jobs.retain(|job| job.first <= failed);
        // A few states at the end of a level say little, unless they were slow.
        let (pace, tuning) = (Pace::of(&jobs), self.limits.tuning);
        let took: Duration = jobs.iter().map(|job| job.took).sum();
        if pace.job(&tuning) > self.rounds.pace(task).job(&tuning) || took >= tuning.job_time / 8 {
            *self.rounds.pace(task) = pace;
        }
        Ok((context.own, jobs))
    }

    pub(crate) fn recycle(&mut self, buffers: impl IntoIterator<Item = (Rows, Offspring)>) {
        let most = 4 * self.limits.tuning.job_successors;
        self.rounds.spare.extend(buffers.into_iter().filter(|(_, offspring)| offspring.successors.len() <= most));
    }
}
