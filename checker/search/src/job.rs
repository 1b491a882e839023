//! A run of states for one worker, and how long such runs should be.

use std::ops::ControlFlow;
use std::time::Duration;

use primed_system::{BATCH, Candidates, Instant, Position, Rows, Seeds, States, Successors, Work, Worker};

use crate::Tuning;
use crate::board::Hand;
use crate::store::Offspring;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Start,
    Expand,
    Check,
    /// Like `Check`, but going on after a finding.
    CheckAll,
    Label,
    /// Hands back the states themselves.
    List,
}

pub(crate) struct Job<F> {
    /// Of its states in the store, or of its seeds.
    pub first: u64,
    pub count: usize,
    /// Empty until a worker takes them from memory.
    pub states: Rows,
    /// How many states it has generated, and how many of those it has handed back.
    pub generated: u64,
    successors: usize,
    /// Those, if they are for the store of this process, or if they have labels.
    pub offspring: Offspring,
    pub labelled: Successors,
    /// Each with the place of its state in the store.
    pub findings: Vec<(u64, F)>,
    pub took: Duration,
}

fn batch(rows: &Rows, first: usize) -> States<'_> {
    let (width, count) = (rows.width, BATCH.min(rows.len - first));
    States { words: &rows.words[first * width..][..count * width], width, count }
}

impl<F> Job<F> {
    pub fn new(first: u64, count: usize, (mut states, offspring): (Rows, Offspring)) -> Self {
        states.len = 0;
        let (generated, successors, labelled, findings, took) = Default::default();
        Self { first, count, states, generated, successors, offspring, labelled, findings, took }
    }

    /// Leaves the successors in the hand.
    pub fn run(
        &mut self,
        hand: &mut Hand<impl Worker<Finding = F>>,
        task: Task,
        position: Position,
        seeds: Option<&Seeds>,
    ) {
        let (start, worker, successors) = (Instant::now(), &mut *hand.worker, &mut hand.successors);
        worker.begin(position);
        successors.clear();
        let mut candidates = Candidates::default();
        let _ = (0..self.count).step_by(BATCH).try_for_each(|first| match task {
            Task::Start => {
                seeds.inspect(|seeds| {
                    seeds.list(self.first + first as u64, BATCH.min(self.count - first), &mut candidates)
                });
                let result = worker.start(&candidates, successors);
                self.findings.extend(result.err().map(|finding| (self.first, finding)));
                if self.findings.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            }
            Task::Expand => self.run_batch((worker, successors), first, Work::Expand, task),
            Task::Check | Task::CheckAll => self.run_batch((worker, successors), first, Work::Check, task),
            Task::Label => self.run_batch((worker, successors), first, Work::Label, task),
            Task::List => {
                batch(&self.states, first).iter().for_each(|state| successors.add(state, &[], 0));
                ControlFlow::Continue(())
            }
        });
        (self.generated, self.successors, self.took) = (successors.generated, successors.len(), start.elapsed());
    }

    fn run_batch(
        &mut self,
        (worker, successors): (&mut impl Worker<Finding = F>, &mut Successors),
        first: usize,
        work: Work,
        task: Task,
    ) -> ControlFlow<()> {
        let states = batch(&self.states, first);
        successors.parent = first as u32;
        if worker.at_once(work, states, successors) {
            return ControlFlow::Continue(());
        }
        for (state, at) in states.iter().zip(first as u32..) {
            successors.parent = at;
            let result = match work {
                Work::Expand => worker.expand(state, successors),
                Work::Check => worker.check(state),
                Work::Label => worker.label(state, successors),
            };
            if let Err(finding) = result {
                self.findings.push((self.first + u64::from(at), finding));
                if task != Task::CheckAll {
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// What the last round of one task took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    pub states: u64,
    pub successors: u64,
    pub took: Duration,
}

impl Pace {
    pub fn of<F>(jobs: &[Job<F>]) -> Self {
        Self {
            states: jobs.iter().map(|job| job.count as u64).sum(),
            successors: jobs.iter().map(|job| job.successors as u64).sum(),
            took: jobs.iter().map(|job| job.took).sum(),
        }
    }

    /// The states that one thread gets through in a time.
    pub fn within(self, time: Duration) -> u64 {
        (u128::from(self.states) * time.as_nanos() / self.took.as_nanos().max(1)) as u64
    }

    /// The states for each thread in a round of several processes.
    pub fn shared_round(self, tuning: &Tuning) -> u64 {
        let fitting = tuning.round_successors / self.successors.div_ceil(self.states.max(1)).max(1);
        fitting.min(self.within(tuning.shared_round_time))
    }

    /// The states for a job of the next round. It grows slowly, since the states to come may be far more costly.
    pub fn job(self, tuning: &Tuning) -> u64 {
        let timely = self.within(tuning.job_time);
        let fitting = (self.states * tuning.job_successors as u64).checked_div(self.successors).unwrap_or(timely);
        timely.min(fitting).min(2 * self.states).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_jobs_grow_only_while_they_hand_back_little() {
        let tuning = Tuning::default();
        let job = |states, successors, took| Pace { states, successors, took }.job(&tuning);
        assert_eq!(job(512, 0, Duration::ZERO), 1024);
        assert_eq!(job(512, 1024, tuning.job_time * 4), 128);
        assert_eq!(job(512, 1 << 16, Duration::ZERO), 64);
        assert_eq!(job(1, 1 << 16, tuning.job_time * 3), 1);
    }

    #[test]
    fn a_round_of_several_processes_is_limited_by_its_time_and_by_its_successors() {
        let tuning = Tuning::default();
        let round = |states, successors, took| Pace { states, successors, took }.shared_round(&tuning);
        assert_eq!(round(1000, 4000, Duration::ZERO), tuning.round_successors / 4);
        assert_eq!(round(1000, 4000, tuning.shared_round_time * 10), 100);
    }
}
