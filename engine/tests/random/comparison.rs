//! Runs the engine on one model in each of its ways, and holds every run to what the reference found.

use std::sync::Arc;

use primed_engine::{Caching, CheckOptions, Ending, Report, Settings, Tuning, Verdict, check, codes, prepare};
use primed_model::Model;
use primed_text::Sources;

use crate::reference::{Expected, State, is_behaviour, state_of};

/// None of these may change a result. The first is the one that the others are compared with.
fn ways(max_states: Option<u64>) -> [(&'static str, CheckOptions); 5] {
    let plain = CheckOptions { max_states, ..CheckOptions::default() };
    let tiny = CheckOptions { tuning: Tuning::TINY, ..plain.clone() };
    [
        ("no caches", CheckOptions { caching: Caching::Off, ..plain.clone() }),
        ("the default tuning", plain),
        ("the tiny tuning", CheckOptions { graph: Some(u64::MAX), ..tiny.clone() }),
        ("the tiny tuning, audited", CheckOptions { caching: Caching::Audited(1), ..tiny.clone() }),
        ("the tiny tuning and three workers", CheckOptions { workers: 3, ..tiny }),
    ]
}

/// Shows only the first states that differ, since a list has thousands.
fn assert_same_states(found: &[State], expected: &[State], what: &str) {
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found, expected, "state {at} of {what}");
    }
    assert_eq!(found.len(), expected.len(), "the length of {what}");
}

fn assert_expected(model: &Model, report: &Report, expected: &Expected, way: &str) {
    if let Some(graph) = &report.graph {
        // The engine may have found more states by the time that it checks one.
        let states: Vec<State> = graph.states.iter().map(|state| state_of(model, state)).collect();
        let shared = states.len().min(expected.states.len());
        assert_same_states(&states[..shared], &expected.states[..shared], &format!("the search with {way}"));
    }
    let messages: Vec<&str> = report.diagnostics.iter().map(|diagnostic| &*diagnostic.message).collect();
    assert_eq!((report.verdict, &report.name), (expected.verdict, &expected.name), "with {way}: {messages:?}");
    assert_eq!(
        report.counts.map(|counts| (counts.distinct, counts.generated, counts.depth)),
        Some((expected.states.len() as u64, expected.generated, expected.depth)),
        "distinct, generated and depth with {way}: {messages:?}"
    );
    let mut trace: Vec<State> = report.trace.steps.iter().map(|step| state_of(model, &step.state)).collect();
    if expected.verdict == Verdict::Liveness {
        if let Ending::Loops(start) = report.trace.ending {
            trace.push(trace[start].clone());
        }
        assert!(is_behaviour(model, &trace), "the lasso with {way} is no behaviour");
    } else {
        assert_same_states(&trace, &expected.trace, &format!("the trace with {way}"));
    }
}

/// All that the reference has no opinion on. Workers run ahead of a violation, so coverage counts only for a pass.
fn details(report: &Report) -> String {
    let coverage = (report.verdict == Verdict::Ok).then_some(&report.coverage);
    format!("{:?}\n{:?}\n{coverage:?}", report.diagnostics, report.trace)
}

/// With liveness, the engine uses only a symmetry that it can prove, and the reference has no opinion on that.
pub fn uses_symmetry(model: &Model, sources: &Arc<Sources>) -> bool {
    let options = CheckOptions { max_states: Some(1), ..CheckOptions::default() };
    let report = check(&prepare(model.clone(), sources.clone(), Settings::default()), &options, &|_, _| ());
    report.diagnostics.iter().all(|diagnostic| diagnostic.code != codes::SYMMETRY_OFF)
}

/// Panics at the first difference.
pub fn compare(model: &Model, sources: &Arc<Sources>, expected: &Expected) {
    // Any other search gets room to run ahead, and still ends if it misses the violation.
    let spare = if matches!(expected.verdict, Verdict::Ok | Verdict::Incomplete | Verdict::Liveness) { 0 } else { 200 };
    let mut first = None;
    for (way, options) in ways(Some(expected.states.len() as u64 + spare)) {
        let report = check(&prepare(model.clone(), sources.clone(), Settings::default()), &options, &|_, _| ());
        assert_expected(model, &report, expected, way);
        assert_eq!(&details(&report), first.get_or_insert_with(|| details(&report)), "with {way}");
    }
}
