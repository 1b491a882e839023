//! Observations: conditions that some state should meet. They wrap `check`, `verify` and `run`.

use primed_engine::Verdict;
use primed_model::{ExprKind, Formula, Language, Model};
use primed_text::{Diagnostic, Span};
use serde_json::json;

use crate::cli::{CheckArgs, ModelArgs, RunArgs, SearchArgs};
use crate::library::{self, never};
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, Summary, codes};
use crate::output::{BAD, GOOD, plain, summary};

/// Runs a search, with `--observation` and `--search-observations`.
pub fn search(args: &CheckArgs, command: impl Fn(&CheckArgs) -> Attempt) -> Attempt {
    let model = ModelArgs { sought: args.observation.clone(), ..args.model.clone() };
    let mut outcome = command(&CheckArgs { model, ..args.clone() })?;
    if !args.observation.is_empty() {
        let none =
            if outcome.report.is_bounded { "No state within the bound meets" } else { "No reachable state meets" };
        conclude(&mut outcome, &args.observation, none, "");
    } else if outcome.report.verdict == Verdict::Ok {
        let declared = declared(&args.model, &outcome)?;
        if args.search_observations {
            return search_each(args, &declared, outcome, command);
        } else if !declared.is_empty() {
            outcome.summary.details += &format!("Use --search-observations to search for {}.\n", declared.join(", "));
        }
    }
    Ok(outcome)
}

fn declared(args: &ModelArgs, outcome: &Outcome) -> Attempt<Vec<String>> {
    // Most specs need not be loaded again to see that they have none.
    let may_have_some = outcome.language == Language::Quint
        && outcome.sources.files().any(|(_, file)| file.text.contains("observation"));
    Ok(if may_have_some { args.load(Vec::new())?.0.observations } else { Vec::new() })
}

fn search_each(
    args: &CheckArgs,
    declared: &[String],
    mut outcome: Outcome,
    command: impl Fn(&CheckArgs) -> Attempt,
) -> Attempt {
    let (model, _) = args.model.load(declared.to_vec())?;
    let mut reached = Vec::new();
    for (name, formula) in declared.iter().zip(&model.expressions) {
        let only_this = ModelArgs {
            sought: vec![name.clone()],
            no_invariant: true,
            invariant: Vec::new(),
            invariants: Vec::new(),
            temporal: Vec::new(),
            ..args.model.clone()
        };
        let search = SearchArgs { checkpoint: None, resume: None, ..args.search.clone() };
        let found =
            command(&CheckArgs { model: only_this, search, method: args.method.clone(), ..CheckArgs::default() })?;
        match found.report.verdict {
            Verdict::Invariant => {
                outcome.summary.details += &format!("{name} was observed\n");
                reached.push(name.clone());
            }
            Verdict::Ok => {
                outcome.summary.details += &format!("{name} was not observed\n");
                outcome.report.diagnostics.push(unobserved(name, place(&model, formula), "state"));
            }
            _ => return Ok(found),
        }
    }
    outcome.set("reached", reached);
    Ok(outcome)
}

/// Where a declared observation has its name.
fn place(model: &Model, observation: &Formula) -> Option<Span> {
    let ExprKind::Call(definition, _) = model.program[observation.expr].kind else { return None };
    Some(model.program[definition].span)
}

fn unobserved(name: &str, place: Option<Span>, searched: &str) -> Diagnostic {
    let warning = Diagnostic::warning(codes::NOT_OBSERVED, format!("no {searched} met the observation `{name}`"));
    place.into_iter().fold(warning, |warning, place| warning.label(place, "never true"))
}

/// A declared observation, with where it has its name.
type Declared = (String, Option<Span>);

/// The model to simulate. Its expressions are the witnesses, and then the declared observations.
pub fn load_for_run(args: &RunArgs, context: &Context) -> Attempt<(library::Model, Vec<Declared>)> {
    let flags = ModelArgs { sought: args.observation.clone(), ..args.model.clone() };
    let mut model = flags.spec(args.witnesses.clone(), context).lower()?;
    let names = model.lowered.observations.clone();
    if !names.is_empty() {
        model = flags.spec([&args.witnesses[..], &names].concat(), context).lower()?;
    }
    let declared = library::expressions(&model.lowered, &names)?;
    let declared = declared.iter().map(|formula| (formula.name.clone(), place(&model.lowered, formula))).collect();
    Ok((model, declared))
}

/// Adds how many of the runs met each declared observation.
pub fn report_run(
    outcome: &mut Outcome,
    args: &RunArgs,
    declared: &[Declared],
    counts: &[u64],
    samples: u64,
    repeat: &str,
) {
    conclude(outcome, &args.observation, "No trace reached", repeat);
    let mut listed = Vec::new();
    for ((name, place), count) in declared.iter().zip(counts) {
        let percent = 100.0 * *count as f64 / samples.max(1) as f64;
        outcome.summary.details +=
            &format!("{name} was observed in {count} trace(s) out of {samples} explored ({percent:.2}%)\n");
        listed.push(json!({"name": name, "samples": count}));
        if *count == 0 && outcome.report.verdict == Verdict::Ok && args.observation.is_empty() {
            outcome.report.diagnostics.push(unobserved(name, *place, "run"));
        }
    }
    if !listed.is_empty() {
        outcome.set("observations", listed);
    }
}

/// Reads the outcome of a search for these observations: to meet one passes, and to meet none fails.
/// `repeat` tells how to get the same run again.
fn conclude(outcome: &mut Outcome, sought: &[String], none: &str, repeat: &str) {
    let report = &mut outcome.report;
    let met = sought.iter().find(|name| report.name.as_deref() == Some(&never(name)));
    match (report.verdict, met) {
        (Verdict::Invariant, Some(name)) => {
            (report.verdict, report.name) = (Verdict::Ok, Some(name.clone()));
            report.diagnostics.retain(|found| !found.is_error());
            let steps = summary::several(report.trace.steps.len().saturating_sub(1) as u64, "step");
            let headline =
                format!("{GOOD}[observed]{GOOD:#} Observed {}, which stopped the run after {steps}.\n", plain(name));
            let caveat = "only the states met until then were checked, and no liveness or postcondition";
            let details = format!("This is not a proof: {caveat}.\n{repeat}");
            outcome.summary = Summary { headline, details, ..Summary::default() };
            outcome.set("exhaustive", false);
            outcome.set("reached", vec![name.clone()]);
        }
        (Verdict::Ok, _) if !sought.is_empty() => {
            report.trace = Default::default();
            report.others.clear();
            let names = sought.join(", ");
            let error = Diagnostic::error(codes::NOT_OBSERVED, format!("nothing was observed of {names}"));
            outcome.fail(error, &format!("{BAD}[not observed]{BAD:#} {none} {}.\n", plain(&names)));
        }
        _ => {}
    }
}
