//! `--inductive-invariant`: two searches, neither of which goes further than one step.

use primed_eval::{CheckOptions, Report, Verdict};
use primed_model::{Formula, Model};
use primed_text::Diagnostic;

use super::check::Checker;
use crate::outcome::codes;

pub fn check(checker: &Checker, mut model: Model, invariant: &Formula, options: &CheckOptions) -> Report {
    // A constraint, a view or a symmetry would hide steps that leave the invariant.
    (model.properties, model.constraints, model.action_constraints, model.postconditions) = Default::default();
    (model.view, model.symmetry, model.check_deadlock) = Default::default();
    model.invariants.insert(0, invariant.clone());
    let bounded = |depth, start| CheckOptions { max_depth: Some(depth), is_bounded: true, start, ..options.clone() };
    let mut report = checker.search(model.clone(), &bounded(1, None));
    let mut why = "it does not hold in an initial state";
    if report.verdict == Verdict::Ok {
        report = checker.search(model, &bounded(2, Some(invariant.clone())));
        why = match report.trace.steps.len() {
            1 => "it does not imply the invariants",
            _ => "a step leaves it. The first state satisfies it, and need not be reachable",
        };
    }
    if report.verdict == Verdict::Invariant {
        let note = Diagnostic::note(
            codes::NOT_INDUCTIVE,
            format!("`{}` is not an inductive invariant: {why}", invariant.name),
        );
        report.diagnostics.insert(1.min(report.diagnostics.len()), note);
    }
    report
}
