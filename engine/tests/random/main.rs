//! Random models give the result of a naive reference checker, whatever the caches, the tuning, the workers and the processes.
//!
//! A failure prints the seed and the model. To try other seeds, with models of up to so many states:
//!
//! ```sh
//! SEEDS=1000..3000 STATES=3000 cargo test --release -p primed-engine --test random chosen -- --ignored --nocapture
//! ```

mod advice;
mod comparison;
mod engines;
mod generator;
mod grammar;
mod processes;
mod reference;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind};

use primed_engine::Verdict;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use generator::Case;

/// Most draws end within a few states, so a seed stands for its first draw that has this many. One that passes also
/// needs an eighth of the most that it may have.
const ENOUGH_STATES: usize = 60;
const MOST_DRAWS: usize = 40;
/// One seed in so many takes its first draw, however small.
const UNSIFTED: u64 = 12;

/// The verdict and the number of states of a case, unless it has too few. It panics if the engine disagrees.
fn try_case(case: &mut Case, states: RangeInclusive<usize>) -> Option<(Verdict, usize)> {
    let (mut model, sources) = case.load();
    if !comparison::uses_symmetry(&model, &sources) {
        model.symmetry = None;
    }
    let mut expected = reference::check(&mut model, *states.end());
    // Without the formulas that fail at once, a violation comes when the caches are full and could hide it.
    while !states.contains(&expected.states.len()) {
        case.withdraw(&expected.name.filter(|_| expected.verdict != Verdict::Liveness)?, &mut model);
        expected = reference::check(&mut model, *states.end());
    }
    if expected.verdict == Verdict::Ok && *states.start() > 0 && expected.states.len() < states.end() / 8 {
        return None;
    }
    comparison::compare(&model, &sources, &expected);
    processes::compare(&model, &sources, *states.end());
    engines::compare(&model, &sources, *states.end());
    Some((expected.verdict, expected.states.len()))
}

/// `None` if the comparison fails.
fn try_seed(seed: u64, most_states: usize) -> Option<(Verdict, usize)> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let draws = if seed % UNSIFTED == UNSIFTED - 1 { 1 } else { MOST_DRAWS };
    for left in (0..draws).rev() {
        let mut case = Case::draw(rng.random());
        let least = if left == 0 { 0 } else { ENOUGH_STATES };
        match catch_unwind(AssertUnwindSafe(|| try_case(&mut case, least..=most_states))) {
            Ok(None) => {}
            Ok(result) => return result,
            Err(_) => {
                eprintln!("That was seed {seed}, with at most {most_states} states:\n{case}");
                break;
            }
        }
    }
    None
}

/// Compares the models of all the seeds, and says how many had each verdict.
fn try_seeds(seeds: Range<u64>, most_states: usize) -> BTreeMap<String, usize> {
    let (mut verdicts, mut sizes, mut failed) = (BTreeMap::new(), Vec::new(), Vec::new());
    for seed in seeds {
        match try_seed(seed, most_states) {
            Some((verdict, states)) => {
                println!("Seed {seed}: {verdict:?} with {states} states.");
                *verdicts.entry(format!("{verdict:?}")).or_default() += 1;
                sizes.push(states);
            }
            None => failed.push(seed),
        }
    }
    sizes.sort_unstable();
    println!("Verdicts: {verdicts:?}. Median of states: {:?}.", sizes.get(sizes.len() / 2));
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    verdicts
}

#[test]
fn random_models_agree() {
    let verdicts = try_seeds(0..16, 250);
    assert!(verdicts.len() >= 4, "the models are too much alike: {verdicts:?}");
}

// This one is too slow without optimisation.
#[cfg(not(debug_assertions))]
#[test]
fn many_larger_random_models_agree() {
    let verdicts = try_seeds(16..96, 2_000);
    for wanted in ["Ok", "Invariant", "ActionProperty", "Deadlock", "Liveness", "EvalError", "Incomplete"] {
        assert!(verdicts.contains_key(wanted), "no model was {wanted}: {verdicts:?}");
    }
}

#[test]
#[ignore = "it needs SEEDS=FROM..TO"]
fn chosen_models_agree() {
    let seeds = std::env::var("SEEDS").expect("SEEDS is set");
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    let most_states = std::env::var("STATES").map_or(Ok(3_000), |states| states.parse()).expect("STATES is a number");
    try_seeds(from.parse().expect("a first seed")..to.parse().expect("a last seed"), most_states);
}
