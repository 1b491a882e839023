//! Changes that flags make to a model, in either language.

use std::sync::Arc;

use primed_engine::{Data, Settings, Verdict};
use primed_model::{Builtin, ExprKind, Formula, Language, Model, Request};
use primed_text::{Diagnostic, Sources};

use crate::outcome::{Attempt, Outcome, codes};

/// The model's expressions include the request's observations and constraints.
pub fn apply(request: &Request, model: &mut Model, sources: &Arc<Sources>) -> Attempt<()> {
    let (constraints, sought) = (expressions(model, &request.constraints)?, expressions(model, &request.sought)?);
    model.expressions = expressions(model, &request.expressions)?;
    model.invariants.retain(|_| !request.no_invariants);
    seek(model, sought);
    constrain(model, constraints);
    if request.allows_false_assumptions { waive_false_assumptions(model, sources) } else { Ok(()) }
}

/// The formulas for some of the texts that a model was loaded with.
pub fn expressions(model: &Model, texts: &[String]) -> Attempt<Vec<Formula>> {
    let find = |text: &String| {
        let formula = model.expressions.iter().find(|formula| formula.name.trim() == text.trim());
        let lost = || Diagnostic::error(primed_engine::codes::INTERNAL, format!("`{text}` was not loaded"));
        formula.cloned().ok_or_else(|| Outcome::refusal(lost()))
    };
    texts.iter().map(find).collect()
}

/// The name of the invariant that an observation is never made.
pub fn never(observation: &str) -> String {
    format!("never {}", observation.trim())
}

/// Makes a state that meets an observation end the search. The spec's own invariants are checked there first.
fn seek(model: &mut Model, observations: Vec<Formula>) {
    for Formula { name, expr } in observations {
        let negation = model.program.add(ExprKind::Builtin(Builtin::Not, vec![expr]), model.program[expr].span);
        model.invariants.push(Formula { name: never(&name), expr: negation });
    }
}

/// Unlike TLC's `CONSTRAINT`, Quint's state constraints also excuse a state from the invariants.
fn constrain(model: &mut Model, constraints: Vec<Formula>) {
    for invariant in &mut model.invariants {
        let span = model.program[invariant.expr].span;
        for constraint in constraints.iter().rev() {
            let guarded = ExprKind::Builtin(Builtin::Implies, vec![constraint.expr, invariant.expr]);
            invariant.expr = model.program.add(guarded, span);
        }
    }
    model.constraints.extend(constraints);
}

/// Puts a warning in the place of each assumption that is false.
fn waive_false_assumptions(model: &mut Model, sources: &Arc<Sources>) -> Attempt<()> {
    // A TLA+ assumption may read and write files, so it cannot be tried out beforehand.
    if model.language == Language::Tla {
        let error = Diagnostic::error(codes::USAGE, "`--allow-false-assume` is for Quint specs");
        return Err(Outcome::refusal(error.help("remove the ASSUME, or override its name in the configuration")));
    }
    let world = primed_engine::prepare(model.clone(), sources.clone(), Settings::default());
    let is_false =
        |formula: &mut Formula| primed_engine::evaluate(&world, formula, &[]).value == Some(Data::Bool(false));
    for Formula { name, expr } in model.assumptions.extract_if(.., is_false) {
        let warning = Diagnostic::warning(codes::ASSUMPTION_IGNORED, format!("the assumption `{name}` is false"));
        let warning = warning.label(model.program[expr].span, "ignored, as `--allow-false-assume` asks");
        model.warnings.push(warning.help("the result is for constants that the spec was not written for"));
    }
    Ok(())
}

/// Tells the user of a Quint spec how to go on past a false assumption.
pub fn suggest_waiver(mut outcome: Outcome) -> Outcome {
    if outcome.language == Language::Quint && outcome.report.verdict == Verdict::Assumption {
        for error in outcome.report.diagnostics.iter_mut().filter(|found| found.is_error()) {
            error
                .help
                .get_or_insert_with(|| "Quint does not evaluate assumptions; `--allow-false-assume` goes on".into());
        }
    }
    outcome
}
