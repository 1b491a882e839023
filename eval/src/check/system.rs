//! What the workers of one search share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use primed_checker::{Counts, System};
use primed_model::Symbol;

use super::explorer::Explorer;
use crate::World;
use crate::host::Activity;
use crate::machine::{Machine, Res};
use crate::state::{Permutation, Shared};
use crate::temporal::Parts;

pub(crate) struct Common {
    pub layout: Arc<Mutex<Shared>>,
    pub permutations: Arc<[Permutation]>,
    pub has_keys: bool,
    pub caches: bool,
    pub cache_budget: usize,
    /// Whether there is anything to evaluate on each step.
    pub checks_steps: bool,
    pub needs_graph: bool,
    /// Whether the candidates for initial states have yet to be put to the end of the initial predicate.
    pub filters_candidates: AtomicBool,
    pub fired: Mutex<Vec<u64>>,
    pub premises_held: Vec<AtomicBool>,
}

pub(super) struct Model<'a> {
    pub world: &'a Arc<World>,
    pub options: &'a super::CheckOptions,
    pub common: Arc<Common>,
    pub progress: &'a (dyn Fn(Counts) + Sync),
}

pub(super) fn machine(world: &Arc<World>, options: &super::CheckOptions) -> Machine {
    let mut m = Machine::new(world.clone());
    m.host.activity = Activity::Checking;
    m.host.workers = if world.is_sequential { 1 } else { options.workers };
    m.host.started = Some(std::time::Instant::now());
    m
}

/// The parts of the model, and the labels of the goals that must stay reachable.
pub(super) fn parts(m: &mut Machine, options: &super::CheckOptions) -> Res<(Parts, Vec<u32>)> {
    let mut parts = Parts::of(m)?;
    if let Some((start, steps)) = options.start.as_ref().zip(parts.steps.as_mut()) {
        (steps.init, steps.init_name) = (m.term(start.expr), start.name.clone());
        steps.init_aim = crate::compile::action::Aim::Current;
    }
    let mut goals = Vec::new();
    for goal in &options.always_reachable {
        let goal = m.term(goal.expr);
        goals.push(parts.state_label(m, &goal)?);
    }
    Ok((parts, goals))
}

/// The packed states speak of symbols by number, so a checkpoint keeps their names too.
pub(super) fn symbols(world: &World) -> Vec<String> {
    let symbols = &world.model.program.symbols;
    (0..)
        .map(Symbol)
        .take_while(|symbol| symbols.find(symbols.text(*symbol)) == Some(*symbol))
        .map(|symbol| symbols.text(symbol).to_owned())
        .collect()
}

impl Model<'_> {
    /// Whether the snapshot is whole, and of this model.
    pub fn restore(&self, snapshot: &[u8], states: u64) -> bool {
        let Ok((names, mut shared)) = postcard::from_bytes::<(Vec<String>, Shared)>(snapshot) else { return false };
        let variables = self.world.model.program.variables.len();
        let is_usable = names == symbols(self.world)
            && shared.reindex(variables)
            && (shared.is_laid_out() || states == 0 || variables == 0);
        if is_usable {
            *self.common.layout.lock().unwrap_or_else(PoisonError::into_inner) = shared;
        }
        is_usable
    }
}

impl System for Model<'_> {
    type Worker = Explorer;

    fn worker(&self) -> Explorer {
        let mut m = machine(self.world, self.options);
        m.host.quiet = true;
        // The first worker has done this already. If it fails even so, nothing that this one finds may count.
        let (parts, _) = parts(&mut m, self.options)
            .inspect_err(|_| self.interrupt().store(true, Ordering::SeqCst))
            .unwrap_or_default();
        m.host.quiet = false;
        Explorer::new(m, parts, self.common.clone())
    }

    fn interrupt(&self) -> &AtomicBool {
        &self.world.settings.interrupt
    }

    fn bytes(&self) -> usize {
        const PROGRAM: usize = 32 << 20;
        const MOST_COPIED: usize = 96 << 20;
        let shared = self.common.layout.lock().unwrap_or_else(PoisonError::into_inner).bytes();
        let each = self.common.cache_budget / 4 * 5 + (4 * shared).min(MOST_COPIED) + (1 << 20);
        PROGRAM + shared + self.options.workers * each
    }

    fn snapshot(&self) -> Vec<u8> {
        let shared = self.common.layout.lock().unwrap_or_else(PoisonError::into_inner);
        postcard::to_stdvec(&(symbols(self.world), &*shared)).unwrap_or_default()
    }

    fn progress(&self, counts: Counts) {
        (self.progress)(counts);
    }
}
