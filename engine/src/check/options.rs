//! What a check can be asked for.

use std::path::PathBuf;
use std::time::Duration;

use primed_explorer::{Caching, Setup};
use primed_model::Formula;
use primed_system::IN_BROWSER;

use crate::limits::DEFAULT_MEMORY;

/// How many violations are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    First,
    /// Up to so many that come about in different ways.
    Routes(usize),
    /// Up to so many states that break an invariant, with the search going on past them.
    States(usize),
}

/// When the graph is searched for a behaviour that breaks a liveness property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Looks {
    /// At growing intervals, and when the search ends.
    #[default]
    Early,
    /// Only when it ends, so that any violation of safety comes first.
    Final,
}

#[derive(Clone, Debug, Default)]
pub struct Checkpointing {
    pub save: Option<(PathBuf, Duration)>,
    pub resume: Option<PathBuf>,
    /// A digest of everything that decides what the search finds.
    pub model: [u8; 32],
}

/// Which steps a search takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exploration {
    #[default]
    Whole,
    /// Those of stubborn sets.
    Reduced,
}

#[derive(Clone, Debug)]
pub struct CheckOptions {
    pub workers: usize,
    pub caching: Caching,
    pub exploration: Exploration,
    /// In bytes.
    pub memory: usize,
    pub spill_folder: PathBuf,
    pub bitstate: Option<usize>,
    pub max_states: Option<u64>,
    /// In levels, of which the initial states are the first.
    pub max_depth: Option<u64>,
    /// Reaching `max_depth` is what was asked for, and not a search cut short.
    pub is_bounded: bool,
    pub extent: Extent,
    pub looks: Looks,
    pub checkpointing: Checkpointing,
    pub always_reachable: Vec<Formula>,
    /// A state predicate to start from, in place of the initial predicate.
    pub start: Option<Formula>,
    /// Whether the report should have every state and step, if there are at most so many states.
    pub graph: Option<u64>,
    /// Whether it should have the graph as far as it was searched, if that is small and costs the verdict nothing.
    pub sketches: bool,
    /// The processes that share the search.
    pub cluster: Option<primed_cluster::Membership>,
    /// Whether a state without a successor deserves a warning, where it is no violation.
    pub warns_of_deadlock: bool,
    /// After this long, the progress of a search says which other engine may suit.
    pub patience: Duration,
    pub tuning: Tuning,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            workers: 1,
            caching: Caching::On,
            exploration: Exploration::Whole,
            memory: DEFAULT_MEMORY,
            spill_folder: if IN_BROWSER { PathBuf::new() } else { std::env::temp_dir() },
            bitstate: None,
            max_states: None,
            max_depth: None,
            is_bounded: false,
            extent: Extent::First,
            looks: Looks::Early,
            checkpointing: Checkpointing::default(),
            always_reachable: Vec::new(),
            start: None,
            graph: None,
            sketches: false,
            cluster: None,
            warns_of_deadlock: false,
            patience: Duration::from_secs(60),
            tuning: Tuning::default(),
        }
    }
}

/// Every threshold that decides how a search is made, and none of which changes its verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    pub caches: primed_cache::Tuning,
    pub search: primed_checker::Tuning,
    pub layout: primed_state::Tuning,
    pub diagrams: primed_diagrams::Tuning,
    pub pieces: primed_partition::Tuning,
    pub reduction: primed_reduce::Tuning,
}

impl Tuning {
    /// So small that a model of a few hundred states reaches every mechanism.
    pub const TINY: Self = Self {
        caches: primed_cache::Tuning::TINY,
        search: primed_checker::Tuning::TINY,
        layout: primed_state::Tuning::TINY,
        diagrams: primed_diagrams::Tuning::TINY,
        pieces: primed_partition::Tuning::TINY,
        reduction: primed_reduce::Tuning::TINY,
    };
}

/// What is to be shown of a model, beside what the model itself lists.
#[derive(Clone, Debug, Default)]
pub struct Asked {
    /// Each must hold in some reachable state.
    pub reachable: Vec<Formula>,
    /// It must hold initially, survive each step, and imply the invariants. The search is then not made.
    pub inductive: Option<Formula>,
    /// Whether the check for deadlock was asked for by name, and is not merely the language's default.
    pub deadlock: bool,
    pub engine: crate::symbolic::Engine,
    /// Whom the symbolic engine asks.
    pub solver: primed_circuit::Backend,
}

impl CheckOptions {
    pub(crate) fn setup(&self) -> Setup {
        Setup {
            workers: self.workers,
            is_shared: self.cluster.is_some(),
            steering: None,
            caching: self.caching,
            memory: self.memory,
            caches: self.tuning.caches,
            layout: self.tuning.layout,

            start: self.start.clone(),
            goals: self.always_reachable.clone(),
            has_quotient: false,
        }
    }
}

/// So many violating states are looked at for routes.
pub const MOST_EXAMINED: usize = 20_000;
