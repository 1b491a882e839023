//! On random models, the symbolic engine gives the verdict of the explicit one, with a trace that is no longer.
//!
//! A failure prints the seed and the model. To try other seeds, or another solver:
//!
//! ```sh
//! SEEDS=1000..1500 SOLVER=z3 cargo test --release -p primed-engine --test symbolic chosen -- --ignored --nocapture
//! ```

#[path = "../random/generator.rs"]
mod generator;
#[path = "../random/grammar.rs"]
mod grammar;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use primed_engine::{Asked, Backend, CheckOptions, Engine, Report, Settings, Verdict, codes, verify};
use primed_model::Model;
use primed_text::Sources;

use generator::Case;

const STEPS: u64 = 3;
/// A violated claim is withdrawn so many times, so that those after it are compared too.
const ROUNDS: usize = 4;

fn run(model: &Model, sources: &Arc<Sources>, engine: Engine, solver: &Backend) -> Report {
    let options = CheckOptions { max_depth: Some(STEPS + 1), is_bounded: true, ..CheckOptions::default() };
    let asked = Asked { engine, solver: solver.clone(), ..Asked::default() };
    verify(model.clone(), asked, (sources, &Settings::default()), &options, &|_, _| ())
}

/// Where one level has several things wrong, the engines may meet different ones first. The explicit search can also
/// find a wrong step before it has checked every state from which a step starts.
fn agree(explicit: &Report, symbolic: &Report) -> bool {
    let (listed, solved) = (explicit.trace.steps.len(), symbolic.trace.steps.len());
    match (explicit.verdict, symbolic.verdict) {
        (Verdict::Ok, Verdict::Ok) => true,
        (Verdict::Ok | Verdict::Incomplete, _) | (_, Verdict::Ok | Verdict::Incomplete) => false,
        (a, b) if a == b && a != Verdict::EvalError && explicit.name == symbolic.name => listed == solved,
        _ => listed == solved || listed == solved + 1,
    }
}

fn summary(report: &Report) -> String {
    let messages: Vec<_> = report.diagnostics.iter().map(|found| (&found.message, found.labels.first())).collect();
    format!("{:?} {:?} with {} states: {messages:?}", report.verdict, report.name, report.trace.steps.len())
}

/// Says how often each verdict came.
fn try_seeds(seeds: Range<u64>, solver: &Backend) -> BTreeMap<String, usize> {
    let (mut verdicts, mut failed) = (BTreeMap::new(), Vec::new());
    for seed in seeds {
        let mut case = Case::draw(seed);
        let (mut model, sources) = case.load();
        case.withdraw("Alive0", &mut model);
        // A view may hide behaviours from the explicit search, and the solver sees them all.
        (model.view, model.symmetry) = (None, None);
        for _ in 0..ROUNDS {
            let [explicit, symbolic] =
                [Engine::Explicit, Engine::Symbolic].map(|engine| run(&model, &sources, engine, solver));
            let is_refused = symbolic.diagnostics.iter().any(|found| found.code == codes::UNENCODABLE);
            *verdicts
                .entry(if is_refused { "Refused".into() } else { format!("{:?}", symbolic.verdict) })
                .or_default() += 1;
            println!("Seed {seed}: {}", summary(&symbolic));
            if !is_refused && !agree(&explicit, &symbolic) {
                eprintln!(
                    "Seed {seed} differs.\nExplicit: {}\nSymbolic: {}\n{case}",
                    summary(&explicit),
                    summary(&symbolic)
                );
                failed.push(seed);
                break;
            }
            match &explicit.name {
                Some(name) => case.withdraw(name, &mut model),
                None if explicit.verdict == Verdict::Deadlock => model.check_deadlock = false,
                None => break,
            }
        }
    }
    println!("Verdicts: {verdicts:?}.");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    let (refused, all) = (verdicts.get("Refused").copied().unwrap_or(0), verdicts.values().sum::<usize>());
    assert!(refused * 20 <= all, "too many models were refused: {verdicts:?}");
    verdicts
}

#[test]
fn random_models_agree() {
    let verdicts = try_seeds(0..30, &Backend::BuiltIn);
    assert!(verdicts.len() >= 4, "the models are too much alike: {verdicts:?}");
}

#[test]
#[ignore = "it needs SEEDS=FROM..TO"]
fn chosen_models_agree() {
    let seeds = std::env::var("SEEDS").expect("SEEDS is set");
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    let solver = std::env::var_os("SOLVER").map_or(Backend::BuiltIn, |program| Backend::Program(program.into()));
    try_seeds(from.parse().expect("a first seed")..to.parse().expect("a last seed"), &solver);
}
