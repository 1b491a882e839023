//! Which other engine may suit a model whose search is taking long.

use std::sync::{Mutex, OnceLock, PoisonError};

use primed_explorer::{ModelSystem, Parts};
use primed_system::{Counts, Instant};
use primed_text::Diagnostic;

use super::options::{CheckOptions, Exploration};
use super::reduction;
use crate::diagrams::beyond_safety;
use crate::report::codes;

/// Has the diagnostics that should not wait for the end of a search.
pub struct Adviser<'a> {
    options: &'a CheckOptions,
    started: Instant,
    is_safety: bool,
    /// The longest that the queue was in the first half of the wait.
    frontier: Mutex<u64>,
    early: Vec<Diagnostic>,
    /// Those, and the advice.
    late: OnceLock<Vec<Diagnostic>>,
}

impl<'a> Adviser<'a> {
    pub fn new(model: &ModelSystem, parts: &Parts, options: &'a CheckOptions, early: Vec<Diagnostic>) -> Self {
        let is_safety = beyond_safety(&model.world, parts).is_empty();
        Self { options, started: Instant::now(), is_safety, frontier: Mutex::new(0), early, late: OnceLock::new() }
    }

    pub fn diagnostics(&self, model: &ModelSystem, counts: Counts) -> &[Diagnostic] {
        let (time, patience) = (self.started.elapsed(), self.options.patience);
        let mut frontier = self.frontier.lock().unwrap_or_else(PoisonError::into_inner);
        if time < patience / 2 {
            *frontier = counts.queue.max(*frontier);
        } else if time >= patience && counts.queue > *frontier && self.options.exploration == Exploration::Whole {
            self.late.get_or_init(|| [self.early.clone(), vec![self.advice(model)]].concat());
        }
        self.late.get().unwrap_or(&self.early)
    }

    fn advice(&self, system: &ModelSystem) -> Diagnostic {
        let model = &system.world.model;
        // A log or a bag is one part with ever more values, of which neither a diagram nor a lemma can say much.
        let is_flat = !system.common.space.has_collections();
        let ways = [
            (
                matches!(reduction::obstacle(&system.world, self.options), Ok(None)),
                "`--reduce`, since many steps are independent",
            ),
            (is_flat && model.view.is_none(), "`--engine diagrams`, since each part of a state has few values"),
            (!model.invariants.is_empty(), "`primed prove`, which needs no list of the states"),
        ];
        let ways: Vec<&str> = ways.into_iter().filter(|way| way.0).map(|way| way.1).collect();
        let smaller = "use smaller constants, a constraint or a symmetry";
        Diagnostic::note(codes::ENGINE, "the search is taking long, and its frontier still grows").help(
            match self.is_safety {
                _ if ways.is_empty() => smaller.to_owned(),
                true => format!("try {}", ways.join("; or ")),
                false => format!("{smaller}; or for the invariants alone, try {}", ways.join("; or ")),
            },
        )
    }
}
