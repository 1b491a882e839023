//! What the workers of one search share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use primed_interp::{Aim, Machine, Res};
use primed_model::Formula;
use primed_state::StateSpace;

use crate::Steering;
use crate::parts::Parts;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caching {
    #[default]
    On,
    /// The evaluator also looks at about one state in so many, and must agree with the caches.
    Audited(u32),
    /// The evaluator alone.
    Off,
}

/// What a search wants of a model, beyond what the model says.
#[derive(Clone, Debug)]
pub struct Setup {
    pub workers: usize,
    /// Whether other processes share the search.
    pub is_shared: bool,
    /// What then decides the owner of a state. Without it, all that the view shows does.
    pub steering: Option<Steering>,
    pub caching: Caching,
    /// In bytes, for the whole search.
    pub memory: usize,
    pub caches: primed_cache::Tuning,
    pub layout: primed_state::Tuning,
    /// A state predicate to start from, in place of the initial predicate.
    pub start: Option<Formula>,
    /// State predicates that need labels.
    pub goals: Vec<Formula>,
    /// Whether a search that needs the graph keeps the symmetry. Each edge then has its permutation after its labels,
    /// a byte for each value. There must be no view.
    pub has_quotient: bool,
}

pub struct Common {
    pub setup: Setup,
    pub space: Arc<StateSpace>,
    /// Whether a key only stands for its state, as under a symmetry or a view.
    pub has_keys: bool,
    pub needs_graph: bool,
    /// Whether the candidates for initial states have yet to be put to the end of the initial predicate.
    pub filters_candidates: AtomicBool,
    /// How often each action has been taken, by its number.
    pub fired: Mutex<Vec<u64>>,
    pub premises_held: Vec<AtomicBool>,
    /// Whether some state has no successor.
    pub has_dead_end: AtomicBool,
}

impl Common {
    /// Whether a successor comes with its key. Among processes, that is for its owner to work out.
    pub fn gives_keys(&self) -> bool {
        self.has_keys && !self.setup.is_shared
    }

    /// It is written only once, since all workers read what lies beside it.
    pub fn note_dead_end(&self) {
        if !self.has_dead_end.load(Ordering::Relaxed) {
            self.has_dead_end.store(true, Ordering::Relaxed);
        }
    }

    /// Of each worker.
    pub fn cache_budget(&self) -> usize {
        (self.setup.memory / 16 / self.setup.workers.max(1)).min(self.setup.caches.budget)
    }
}

/// The parts of the model, and the labels of the goals.
pub fn take_apart(m: &mut Machine, setup: &Setup) -> Res<(Parts, Vec<u32>)> {
    let mut parts = Parts::of(m)?;
    if let Some((start, steps)) = setup.start.as_ref().zip(parts.steps.as_mut()) {
        (steps.init, steps.init_name, steps.init_aim) = (m.term(start.expr), start.name.clone(), Aim::Current);
    }
    let label = |goal: &Formula| {
        let goal = m.term(goal.expr);
        parts.state_label(m, &goal)
    };
    let goals = setup.goals.iter().map(label).collect::<Res<_>>()?;
    Ok((parts, goals))
}
