//! Partial-order reduction by stubborn sets (Valmari, 1990).
//!
//! 1. `stubborn` finds in one state a set of groups that commute with whatever the others can do first.
//! 2. `proviso` allows that set only if it does not put the others off for ever.
//! 3. [`Reduced`] is the system with only those steps.
//!
//! If the whole system can reach a deadlock, a violation of an invariant or an error, then so can the reduced one. The
//! steps from a state depend on that state alone, so any search can be run on it, with any number of workers.

mod proviso;
mod stubborn;
mod trial;

use std::io;
use std::sync::atomic::AtomicBool;

use primed_system::partitioned::Partitioned;
use primed_system::{Candidates, Counts, Position, States, Successors, TransitionSystem, Work, Worker};

use proviso::Proviso;

pub use trial::pays;

/// None of these changes a verdict.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most steps in a row that may be taken alone.
    look_ahead: usize,
    /// The percentage of the steps that a reduction must leave out to be made.
    least_saving: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { look_ahead: 1 << 10, least_saving: 12 }
    }
}

impl Tuning {
    /// With these, every model is reduced.
    pub const TINY: Self = Self { look_ahead: 4, least_saving: 0 };
}

pub struct Reduced<'a, S, P: Partitioned> {
    pub system: &'a S,
    /// Makes the groups for a worker of that.
    pub partition: fn(&mut P::Worker) -> P,
    pub tuning: Tuning,
}

pub struct Reducer<P: Partitioned> {
    worker: P::Worker,
    proviso: Proviso<P>,
}

impl<S: TransitionSystem, P: Partitioned<Worker = S::Worker>> TransitionSystem for Reduced<'_, S, P> {
    type Worker = Reducer<P>;

    fn worker(&self) -> Reducer<P> {
        let mut worker = self.system.worker();
        Reducer { proviso: Proviso::new((self.partition)(&mut worker), self.tuning.look_ahead), worker }
    }

    fn interrupt(&self) -> &AtomicBool {
        self.system.interrupt()
    }

    fn bytes(&self) -> usize {
        self.system.bytes()
    }

    fn snapshot(&self) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn progress(&self, counts: Counts) {
        self.system.progress(counts);
    }
}

impl<P: Partitioned<Worker: Worker>> Worker for Reducer<P> {
    type Finding = <P::Worker as Worker>::Finding;

    fn begin(&mut self, position: Position) {
        self.worker.begin(position);
    }

    fn at_once(&mut self, work: Work, states: States, successors: &mut Successors) -> bool {
        work == Work::Check && self.worker.at_once(work, states, successors)
    }

    fn start(&mut self, candidates: &Candidates, states: &mut Successors) -> Result<(), Self::Finding> {
        self.worker.start(candidates, states)
    }

    fn expand(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding> {
        let Some(some) = self.proviso.successors(&mut self.worker, state) else {
            return self.worker.expand(state, successors);
        };
        for successor in some.iter() {
            successors.count(1);
            successors.add(successor, &[], 0);
        }
        Ok(())
    }

    fn check(&mut self, state: &[u64]) -> Result<(), Self::Finding> {
        self.worker.check(state)
    }

    fn label(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding> {
        self.worker.label(state, successors)
    }
}
