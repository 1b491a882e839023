//! How a model is to be checked or simulated.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use primed_engine::{Asked, CheckOptions, SimulateOptions};

use super::{Cancel, Counts, load};

/// Is told the counts, and the warnings that were found before the search began.
pub(crate) type Observer = Arc<dyn Fn(primed_engine::Counts, &[primed_text::Diagnostic]) + Send + Sync>;

const MOST_WORKERS: usize = 1024;

/// How to [check](crate::Model::check). By default the search has no limit, and uses every core.
#[derive(Clone)]
#[must_use]
pub struct Check {
    pub(crate) search: CheckOptions,
    pub(crate) asked: Asked,
    pub(crate) timeout: Option<Duration>,
    pub(crate) observer: Observer,
    pub(super) cancel: Option<Cancel>,
}

impl Check {
    /// The defaults of `primed check`.
    pub fn new() -> Self {
        Self::of(CheckOptions { workers: load::workers(None), memory: load::default_memory(), ..Default::default() })
    }

    pub(crate) fn of(search: CheckOptions) -> Self {
        Self { search, asked: Asked::default(), timeout: None, observer: Arc::new(|_, _| ()), cancel: None }
    }

    /// The number of threads, which is kept between 1 and 1,024. The verdict, counts and trace do not depend on it.
    pub fn workers(mut self, threads: usize) -> Self {
        self.search.workers = threads.clamp(1, MOST_WORKERS);
        self
    }

    /// A budget in bytes, past which states go to the temporary folder. By default it is most of the machine's
    /// memory, so give one to large checks that run side by side.
    ///
    /// A check also ends as incomplete if the whole process grows well past the budget while it runs.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.search.memory = bytes;
        self
    }

    /// Stops, incomplete, at this many distinct states.
    pub fn max_states(mut self, states: u64) -> Self {
        self.search.max_states = Some(states);
        self
    }

    /// Stops, incomplete, at this depth. The initial states are at 1, which is the least.
    pub fn max_depth(mut self, depth: u64) -> Self {
        self.search.max_depth = Some(depth.max(1));
        self
    }

    /// Stops, incomplete, after this long.
    pub fn timeout(mut self, time: Duration) -> Self {
        self.timeout = Some(time);
        self
    }

    /// Stops, incomplete, when this is cancelled.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// Is told the counts several times a second while states are being found. A quick search may end before then.
    pub fn on_progress(mut self, progress: impl Fn(Counts) + Send + Sync + 'static) -> Self {
        self.observer = Arc::new(move |counts, _| progress(Counts::of(counts)));
        self
    }
}

impl Default for Check {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CheckOptions { workers, memory, max_states, max_depth, .. } = &self.search;
        let mut fields = f.debug_struct("Check");
        fields.field("workers", workers).field("memory", memory).field("max_states", max_states);
        fields.field("max_depth", max_depth).field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

/// How to [simulate](crate::Model::simulate). By default there are 10,000 runs of at most 20 steps, from the seed 0.
#[derive(Clone)]
#[must_use]
pub struct Simulate {
    pub(crate) sampling: SimulateOptions,
    pub(super) seed: u64,
    pub(super) progress: Arc<dyn Fn(u64) + Send + Sync>,
    pub(super) cancel: Option<Cancel>,
}

impl Simulate {
    /// The defaults, with which every simulation of a model is the same.
    pub fn new() -> Self {
        let sampling = SimulateOptions {
            workers: load::workers(None),
            samples: 10_000,
            steps: 20,
            sampling: None,
            constraints_can_deadlock: false,
            traces: 1,
            witnesses: Vec::new(),
        };
        Self { sampling, seed: 0, progress: Arc::new(|_| ()), cancel: None }
    }

    /// The most runs to try, and at least one.
    pub fn max_samples(mut self, runs: u64) -> Self {
        self.sampling.samples = runs.max(1);
        self
    }

    /// The most steps in a run.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.sampling.steps = steps;
        self
    }

    /// The seed of the first run. Each later run has the next number.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The number of threads, which is kept between 1 and 1,024. The result does not depend on it.
    pub fn workers(mut self, threads: usize) -> Self {
        self.sampling.workers = threads.clamp(1, MOST_WORKERS);
        self
    }

    /// Stops, incomplete, when this is cancelled.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// Is told how many runs are done, up to several times a second. A quick simulation may end before then.
    pub fn on_progress(mut self, progress: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(progress);
        self
    }
}

impl Default for Simulate {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Simulate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SimulateOptions { workers, samples, steps, .. } = &self.sampling;
        let mut fields = f.debug_struct("Simulate");
        fields.field("max_samples", samples).field("max_steps", steps).field("seed", &self.seed);
        fields.field("workers", workers).finish_non_exhaustive()
    }
}
