//! `replay`: is a recorded trace, or a log, a behaviour of the spec?

mod events;
mod log;
mod mapping;

use std::path::Path;

use primed_engine::Verdict;
use primed_text::Diagnostic;

use crate::cli::{ModelArgs, ReplayArgs};
use crate::library::runs;
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{BAD, GOOD, summary};

pub fn replay(args: &ReplayArgs, context: &Context) -> Attempt {
    let ModelArgs { invariant, invariants, temporal, state_constraints, .. } = &args.model;
    if [invariant, invariants, temporal, state_constraints].iter().any(|given| !given.is_empty()) {
        return Err(Outcome::refusal(Diagnostic::error(
            codes::USAGE,
            "`replay` checks the steps of a trace, and no properties",
        )));
    }
    context.within(args.timeout, || match (&args.trace, &args.log) {
        (Some(path), _) => replay_trace(path, args, context),
        (None, path) => log::replay(path.as_deref().unwrap_or(Path::new(log::STANDARD_INPUT)), args, context),
    })
}

fn replay_trace(path: &Path, args: &ReplayArgs, context: &Context) -> Attempt {
    let what = format!("the trace {}", path.display());
    let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => runs::unreadable(&what, "there is no such file"),
        kind => runs::unreadable(&what, &kind.to_string()),
    })?;
    let trace = runs::read_itf(&text, &what)?;
    let model = ModelArgs { no_invariant: true, ..args.model.clone() }.spec(Vec::new(), context).lower()?;
    let (length, mut outcome) = (trace.len(), runs::replay(model, trace));
    outcome.summary.headline = match outcome.report.verdict {
        Verdict::Ok => {
            let states = summary::several(length as u64, "state");
            format!("{GOOD}ok{GOOD:#}: the trace of {states} is a behaviour of the spec.\n")
        }
        Verdict::Rejected => format!("{BAD}rejected{BAD:#}: the trace is not a behaviour of the spec.\n"),
        _ => String::new(),
    };
    Ok(outcome)
}
