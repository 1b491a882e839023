//! Reachable states, found by random walks. Each walk favours some actions, so that it gets far in their direction.

use std::hash::BuildHasher;
use std::rc::Rc;

use itertools::Itertools;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::induction::Statement;
use crate::instance::State;
use crate::program::Program;

/// The most cells that the states of one set of walks have together.
const MOST_CELLS: usize = 12 << 20;

/// States from an initial one on, each with the start or the step that led to it.
pub type Path = Vec<(usize, State)>;

pub struct Sample {
    pub state: State,
    parent: Option<usize>,
    action: usize,
    depth: usize,
}

pub struct Walks<'a> {
    program: &'a Program<'a>,
    goals: &'a [Rc<Statement>],
    pub samples: Vec<Sample>,
    seen: FxHashMap<u64, usize>,
    roots: Vec<usize>,
    /// A sample in which a goal is false.
    violation: Option<usize>,
}

impl<'a> Walks<'a> {
    pub fn new(program: &'a Program<'a>, goals: &'a [Rc<Statement>]) -> Self {
        Self { program, goals, samples: Vec::new(), seen: FxHashMap::default(), roots: Vec::new(), violation: None }
    }

    fn add(&mut self, state: State, parent: Option<usize>, action: usize) -> usize {
        let depth = parent.map_or(0, |parent| self.samples[parent].depth + 1);
        let at =
            *self.seen.entry(FxBuildHasher.hash_one(&state.cells[..state.instance.kept])).or_insert(self.samples.len());
        let sample = Sample { state, parent, action, depth };
        if at == self.samples.len() {
            self.violation =
                self.violation.or((!self.goals.iter().all(|goal| goal.code.holds(&sample.state))).then_some(at));
            self.samples.push(sample);
        } else if depth < self.samples[at].depth {
            self.samples[at] = sample;
        }
        at
    }

    /// A state to walk from, and the action that gave it.
    pub fn add_root(&mut self, state: State, action: usize) {
        let at = self.add(state, None, action);
        self.roots.push(at);
    }

    pub fn violation(&self) -> Option<Path> {
        let back = std::iter::successors(Some(self.violation?), |at| self.samples[*at].parent);
        Some(
            back.map(|at| (self.samples[at].action, self.samples[at].state.clone()))
                .collect_vec()
                .into_iter()
                .rev()
                .collect(),
        )
    }

    /// Walks until it has tried so many steps, has so many states, or meets a violation.
    pub fn explore(
        &mut self,
        mut tries: usize,
        most: usize,
        length: usize,
        rng: &mut SmallRng,
        is_stopped: &dyn Fn() -> bool,
    ) {
        let Some(cells) = self.samples.first().map(|sample| sample.state.cells.len()) else { return };
        let (steps, most, mut idle) = (&self.program.steps, most.min(MOST_CELLS / cells.max(1)), 0);
        while tries > 0 && self.samples.len() < most && self.violation.is_none() && idle < 60 && !is_stopped() {
            let before = self.samples.len();
            let start = self.roots.choose(rng).copied().filter(|_| rng.random_ratio(1, 3));
            let mut at = start.unwrap_or_else(|| rng.random_range(0..before));
            let mut weights = steps.iter().map(|_| *[0.02f32, 0.3, 1.0, 1.0].choose(rng).unwrap_or(&1.0)).collect_vec();
            for _ in 0..length {
                let mut order = weights
                    .iter()
                    .enumerate()
                    .map(|(at, weight)| (rng.random::<f32>().ln() / weight, at))
                    .collect_vec();
                order.sort_by(|a, b| b.0.total_cmp(&a.0));
                let mut state = self.samples[at].state.clone();
                let found = order.into_iter().find_map(|(_, action)| {
                    tries = tries.saturating_sub(1);
                    let next =
                        self.program.enable(&steps[action], &mut state, rng).then(|| steps[action].apply(&state))?;
                    let kept = ..state.instance.kept;
                    (next.cells[kept] != state.cells[kept] && self.program.is_within(&steps[action], &next))
                        .then_some((action, next))
                });
                let Some((action, next)) = found.filter(|_| self.violation.is_none() && self.samples.len() < most)
                else {
                    break;
                };
                // An action that is always enabled must not crowd out those that it enables.
                weights[action] *= 0.9 + 0.1 * f32::from(length > 100);
                at = self.add(next, Some(at), action);
            }
            (idle, tries) = (if self.samples.len() == before { idle + 1 } else { 0 }, tries.saturating_sub(1));
        }
    }
}
