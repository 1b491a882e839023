//! The reachable states as a decision diagram, with the steps learned on the way (Blom and van de Pol, 2008).
//!
//! 1. `survey` looks at some single states, to see what each group of steps touches.
//! 2. `order` proposes a few orders of the parts. They are tried side by side, and the slower ones drop out.
//! 3. `saturation` computes the reachable set in one order.
//! 4. `steps` checks that set, and that no step leaves it. So a pass does not rest on the stages before.
//! 5. `trace` finds the way to whatever is wrong, and `temporal` evaluates CTL on the set.
//!
//! When states turn out to have a new part, all of this starts again.

mod algebra;
mod cache;
mod forest;
mod order;
mod reach;
mod saturation;
mod space;
mod steps;
mod survey;
mod temporal;
mod trace;

use std::sync::atomic::AtomicBool;

use num_bigint::BigUint;
use primed_system::relational::{Abort, Code, Outcome, Relational};

use forest::Forest;
use reach::Attempt;
use space::Space;
use steps::Steps;

pub use steps::Deadlock;
pub use temporal::{Refutation, Temporal};
pub use trace::Path;

pub struct Request<'a> {
    pub deadlock: Deadlock,
    pub formulas: &'a [Temporal],
    /// In bytes.
    pub memory: usize,
    pub interrupt: &'a AtomicBool,
    /// Is told how many states have been found.
    pub progress: &'a dyn Fn(&BigUint),
    pub tuning: Tuning,
}

/// None of these changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The states that are worth listing first, since a violation among them is far sooner found that way.
    pub listed: u64,
    /// The evaluations of a survey.
    pub survey: usize,
    /// The work, in edges, that each order gets at first.
    pub trial: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { listed: 4_000, survey: 100_000, trial: 1 << 21 }
    }
}

impl Tuning {
    /// With these, a small model is surveyed badly, and its orders run out of work.
    pub const TINY: Self = Self { listed: 0, survey: 8, trial: 1 << 9 };
}

pub enum Answer {
    /// With the number of reachable states.
    Holds(BigUint),
    /// Something is wrong with the last state, or with a step from it. It says whether the path is a shortest one.
    Flawed(Path, Length),
    /// The formula at this place among those asked for does not hold.
    Refuted(usize, Refutation),
    /// An atom of a formula has no value in the last state, or in a step from it.
    BadLabel(Path),
    /// The initial predicate fails on this candidate.
    BadCandidate(Vec<Code>),
    /// With the number of states that were found by then.
    Stopped(Stop, BigUint),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Shortest,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Interrupted,
    Memory,
}

/// What the attempts so far have found.
#[derive(Default)]
struct Findings {
    most: BigUint,
    /// Some states of the last attempt.
    samples: Vec<Vec<Code>>,
}

pub fn check(model: &mut dyn Relational, request: &Request) -> Answer {
    let mut findings = Findings::default();
    loop {
        match race(model, request, &mut findings) {
            Ok(answer) => return answer,
            Err(Abort::Relayout) => {}
            Err(Abort::Memory) => return Answer::Stopped(Stop::Memory, findings.most),
            Err(_) => return Answer::Stopped(Stop::Interrupted, findings.most),
        }
    }
}

fn race(model: &mut dyn Relational, request: &Request, findings: &mut Findings) -> Outcome<Answer> {
    /// For each heat, its work in trials, and the orders that take part.
    const HEATS: [(u64, usize); 4] = [(1, 4), (8, 3), (64, 2), (u64::MAX, 2)];
    const MOST_SURVEYS: usize = 4;
    let (mut pieces, mut footprints) = (model.pieces(), Vec::new());
    for _ in 0..MOST_SURVEYS {
        let starts = [reach::some_candidates(model), findings.samples.clone()].concat();
        footprints = survey::footprints(model, &pieces, starts, request.tuning.survey)?;
        if model.parts() == pieces.owners.len() {
            break;
        }
        pieces = model.pieces();
    }
    // They are only hints, so they may be out of date.
    footprints.resize(pieces.groups, Vec::new());
    let orders = order::candidates(&pieces.owners, &footprints);
    let mut orders: Vec<(BigUint, Vec<u32>)> = orders.into_iter().map(|order| (BigUint::ZERO, order)).collect();
    for (trials, places) in HEATS {
        orders.sort_by(|a, b| b.0.cmp(&a.0));
        orders.truncate(places);
        for (found, order) in &mut orders {
            let forest = Forest::new(request.memory.saturating_sub(model.bytes()) / 4 * 3, request.interrupt);
            let steps = Steps::new(model, &pieces, Space::new(forest, order.clone()));
            let mut attempt = Attempt::new(steps, &footprints, request);
            let result = attempt.run(request.tuning.trial.saturating_mul(trials), findings);
            match result {
                Err(Abort::Budget) => *found = attempt.found,
                Err(Abort::Memory) => *found = BigUint::ZERO,
                result => return result,
            }
        }
    }
    Err(Abort::Memory)
}
