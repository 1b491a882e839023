//! The workers: jobs go out to whoever is free, and come back in the order in which they were given.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;
use std::time::{Duration, Instant};

use primed_system::{
    BATCH, Candidates, Finding, Position, Recent, Rows, STACK_BYTES, Seeds, States, Successors, TransitionSystem, Work,
    Worker,
};

use crate::Tuning;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Start,
    Expand,
    Check,
    /// Like `Check`, but going on after a finding.
    CheckAll,
    Label,
}

pub(crate) struct Job<F> {
    pub task: Task,
    pub first: u64,
    pub position: Position,
    /// For `Start`, only how many there are of the `seeds`.
    pub states: Rows,
    pub seeds: Option<Arc<Seeds>>,
    pub successors: Successors,
    /// Each with the number of its state.
    pub findings: Vec<(u64, F)>,
    took: Duration,
}

impl<F> Job<F> {
    fn run(&mut self, worker: &mut impl Worker<Finding = F>, recent: &mut Recent) {
        let start = Instant::now();
        worker.begin(self.position);
        std::mem::swap(&mut self.successors.recent, recent);
        let mut candidates = Candidates::default();
        let _ = (0..self.states.len).step_by(BATCH).try_for_each(|first| match self.task {
            Task::Start => self.start_batch(worker, first, &mut candidates),
            Task::Expand => self.run_batch(worker, first, Work::Expand),
            Task::Check | Task::CheckAll => self.run_batch(worker, first, Work::Check),
            Task::Label => self.run_batch(worker, first, Work::Label),
        });
        std::mem::swap(&mut self.successors.recent, recent);
        self.took = start.elapsed();
    }

    /// For the jobs after this one, which have had `size` states so far.
    fn next_size(&self, size: usize, tuning: &Tuning) -> usize {
        let timely = match self.took {
            took if took < tuning.job_time / 2 && self.states.len >= size => size * 2,
            took if took > tuning.job_time * 2 => size - size / 4,
            _ => size,
        };
        let fitting = (self.states.len * tuning.job_successors).checked_div(self.successors.len());
        timely.min(fitting.unwrap_or(timely)).max(1)
    }

    fn start_batch(
        &mut self,
        worker: &mut impl Worker<Finding = F>,
        first: usize,
        candidates: &mut Candidates,
    ) -> ControlFlow<()> {
        if let Some(seeds) = &self.seeds {
            seeds.list(self.first + first as u64, BATCH.min(self.states.len - first), candidates);
        }
        let Err(finding) = worker.start(candidates, &mut self.successors) else { return ControlFlow::Continue(()) };
        self.findings.push((self.first, finding));
        ControlFlow::Break(())
    }

    fn run_batch(&mut self, worker: &mut impl Worker<Finding = F>, first: usize, work: Work) -> ControlFlow<()> {
        let (width, count) = (self.states.width, BATCH.min(self.states.len - first));
        let states = States { words: &self.states.words[first * width..][..count * width], width, count };
        self.successors.parent = first as u32;
        if worker.at_once(work, states, &mut self.successors) {
            return ControlFlow::Continue(());
        }
        for (state, at) in states.iter().zip(first as u32..) {
            self.successors.parent = at;
            let result = match work {
                Work::Expand => worker.expand(state, &mut self.successors),
                Work::Check => worker.check(state),
                Work::Label => worker.label(state, &mut self.successors),
            };
            if let Err(finding) = result {
                self.findings.push((self.first + u64::from(at), finding));
                if self.task != Task::CheckAll {
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }
}

struct Jobs<F> {
    open: VecDeque<(u64, Job<F>)>,
    /// From the oldest job that has not been taken back.
    done: VecDeque<Option<Job<F>>>,
    oldest: u64,
    idle: usize,
    is_awaited: bool,
    is_closed: bool,
}

struct JobQueue<F> {
    jobs: Mutex<Jobs<F>>,
    has_work: Condvar,
    has_result: Condvar,
}

impl<F> JobQueue<F> {
    fn jobs(&self) -> MutexGuard<'_, Jobs<F>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(
        &self,
        worker: &mut impl Worker<Finding = F>,
        recent: &mut Recent,
        number: u64,
        mut job: Job<F>,
    ) -> MutexGuard<'_, Jobs<F>> {
        job.run(worker, recent);
        let mut jobs = self.jobs();
        let at = (number - jobs.oldest) as usize;
        jobs.done[at] = Some(job);
        jobs
    }

    fn serve(&self, mut worker: impl Worker<Finding = F>) {
        let (_closer, mut recent) = (Closer(self), Recent::default());
        let mut jobs = self.jobs();
        while !jobs.is_closed {
            if let Some((number, job)) = jobs.open.pop_front() {
                drop(jobs);
                jobs = self.work(&mut worker, &mut recent, number, job);
                if jobs.is_awaited {
                    self.has_result.notify_one();
                }
            } else {
                jobs.idle += 1;
                jobs = self.has_work.wait(jobs).unwrap_or_else(PoisonError::into_inner);
                jobs.idle -= 1;
            }
        }
    }
}

/// Ends the work when any thread leaves, so that none waits for ever.
struct Closer<'a, F>(&'a JobQueue<F>);

impl<F> Drop for Closer<'_, F> {
    fn drop(&mut self) {
        self.0.jobs().is_closed = true;
        self.0.has_work.notify_all();
        self.0.has_result.notify_all();
    }
}

pub(crate) struct Workers<'scope, 'env, S: TransitionSystem> {
    system: &'env S,
    own: &'env mut S::Worker,
    recent: Recent,
    queue: &'env JobQueue<Finding<S>>,
    scope: &'scope Scope<'scope, 'env>,
    unstarted: usize,
    running: usize,
    started: Instant,
    out: usize,
    spare: Vec<(Rows, Successors)>,
    /// States in a job, by its task.
    sizes: [usize; 3],
    tuning: Tuning,
}

/// `in_turn` gives jobs of one state each.
pub(crate) fn with_workers<S: TransitionSystem, T>(
    system: &S,
    own: &mut S::Worker,
    (threads, in_turn): (usize, bool),
    tuning: Tuning,
    work: impl FnOnce(&mut Workers<S>) -> T,
) -> T {
    let (open, done) = Default::default();
    let jobs = Mutex::new(Jobs { open, done, oldest: 0, idle: 0, is_awaited: false, is_closed: false });
    let queue = JobQueue { jobs, has_work: Condvar::new(), has_result: Condvar::new() };
    std::thread::scope(|scope| {
        let _closer = Closer(&queue);
        let (unstarted, tuning) = match in_turn {
            true => (0, Tuning { job_states: 1, job_candidates: 1, ..tuning }),
            false => (threads.saturating_sub(1), tuning),
        };
        let (started, queue) = (Instant::now(), &queue);
        work(&mut Workers {
            system,
            own,
            recent: Recent::default(),
            queue,
            scope,
            unstarted,
            running: 0,
            started,
            out: 0,
            spare: Vec::new(),
            sizes: [1; 3],
            tuning,
        })
    })
}

impl<S: TransitionSystem> Workers<'_, '_, S> {
    pub fn has_room(&self) -> bool {
        self.out < 1 + self.tuning.jobs_per_thread * self.running
    }

    pub fn is_idle(&self) -> bool {
        self.out == 0
    }

    pub fn size(&mut self, task: Task) -> &mut usize {
        &mut self.sizes[match task {
            Task::Start => 0,
            Task::Check | Task::CheckAll => 1,
            Task::Expand | Task::Label => 2,
        }]
    }

    pub fn blank(&mut self, task: Task, first: u64, position: Position) -> Job<Finding<S>> {
        let (states, mut successors) = self.spare.pop().unwrap_or_default();
        successors.clear();
        Job { task, first, position, states, seeds: None, successors, findings: Vec::new(), took: Duration::ZERO }
    }

    pub fn recycle(&mut self, job: Job<Finding<S>>) {
        if job.successors.len() <= 4 * self.tuning.job_successors {
            self.spare.push((job.states, job.successors));
        }
    }

    pub fn give(&mut self, job: Job<Finding<S>>) {
        self.out += 1;
        let mut jobs = self.queue.jobs();
        let number = jobs.oldest + jobs.done.len() as u64;
        jobs.done.push_back(None);
        jobs.open.push_back((number, job));
        if jobs.idle > 0 && jobs.open.len() > 1 {
            self.queue.has_work.notify_one();
        }
    }

    fn start_threads(&mut self) {
        let (system, queue) = (self.system, self.queue);
        for _ in 0..std::mem::take(&mut self.unstarted) {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            // With fewer threads than asked for, the result is the same.
            self.running += usize::from(thread.spawn_scoped(self.scope, move || queue.serve(system.worker())).is_ok());
        }
    }

    /// The oldest job, done. `None` if there is none, or a worker has died.
    pub fn take(&mut self) -> Option<Job<Finding<S>>> {
        if self.unstarted > 0 && self.started.elapsed() >= self.tuning.alone {
            self.start_threads();
        }
        let mut jobs = self.queue.jobs();
        let job = loop {
            if let Some(job) = jobs.done.front_mut()?.take() {
                break job;
            } else if let Some((number, job)) = jobs.open.pop_front() {
                drop(jobs);
                jobs = self.queue.work(self.own, &mut self.recent, number, job);
            } else if jobs.is_closed {
                return None;
            } else {
                jobs.is_awaited = true;
                jobs = self.queue.has_result.wait(jobs).unwrap_or_else(PoisonError::into_inner);
                jobs.is_awaited = false;
            }
        };
        jobs.done.pop_front();
        jobs.oldest += 1;
        drop(jobs);
        self.out -= 1;
        self.resize_after(&job);
        Some(job)
    }

    fn resize_after(&mut self, job: &Job<Finding<S>>) {
        // With no other thread to hand jobs to, short ones keep more in the processor's cache.
        let largest = match job.task {
            Task::Start => self.tuning.job_candidates,
            _ if self.running == 0 => self.tuning.job_states.min(2 * BATCH),
            _ => self.tuning.job_states,
        };
        let size = *self.size(job.task);
        *self.size(job.task) = job.next_size(size, &self.tuning).min(largest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_after(states: usize, successors: u64, took: Duration) -> usize {
        let (first, position, seeds, findings) = Default::default();
        let (rows, none) = Default::default();
        let mut job =
            Job::<()> { task: Task::Expand, first, position, states: rows, seeds, successors: none, findings, took };
        job.states.len = states;
        (0..successors).for_each(|key| job.successors.add(&[key], &[], 0));
        job.next_size(states, &Tuning::default())
    }

    #[test]
    fn quick_jobs_grow_only_while_they_hand_back_little() {
        assert_eq!(size_after(512, 0, Duration::ZERO), 1024);
        assert_eq!(size_after(512, 1024, Tuning::default().job_time * 3), 384);
        assert_eq!(size_after(512, 1 << 16, Duration::ZERO), 64);
        assert_eq!(size_after(1, 1 << 16, Tuning::default().job_time * 3), 1);
    }
}
