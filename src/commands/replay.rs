//! `replay`: is a recorded trace a behaviour of the spec?

use primed_engine::Verdict;
use primed_text::Diagnostic;

use crate::cli::{ModelArgs, ReplayArgs};
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{BAD, GOOD, itf, summary};

pub fn replay(args: &ReplayArgs, context: &Context) -> Attempt {
    let unreadable = |cause: String| {
        Outcome::refusal(Diagnostic::error(
            codes::UNREADABLE_TRACE,
            format!("cannot read the trace {}: {cause}", args.trace.display()),
        ))
    };
    let ModelArgs { invariant, invariants, temporal, state_constraints, .. } = &args.model;
    if [invariant, invariants, temporal, state_constraints].iter().any(|given| !given.is_empty()) {
        return Err(Outcome::refusal(Diagnostic::error(
            codes::USAGE,
            "`replay` checks the steps of a trace, and no properties",
        )));
    }
    let text = std::fs::read_to_string(&args.trace).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => unreadable("there is no such file".into()),
        kind => unreadable(kind.to_string()),
    })?;
    let mut observations = itf::read(text.trim_start_matches('\u{feff}')).map_err(unreadable)?;
    let (mut model, sources) = ModelArgs { no_invariant: true, ..args.model.clone() }.load(Vec::new())?;
    for (name, _) in observations.iter_mut().flat_map(|observation| &mut observation.state) {
        if let Some((_, variable)) = model.synonyms.iter().find(|(synonym, _)| synonym == name) {
            name.clone_from(&model.program[*variable].name);
        }
    }
    model.properties.clear();
    let world = primed_engine::prepare(model, sources, args.model.scope.settings(Some(&args.model.spec), context));
    let mut outcome = Outcome::of(primed_engine::replay(&world, &observations), &world);
    outcome.summary = match outcome.report.verdict {
        Verdict::Ok => {
            let states = summary::several(observations.len() as u64, "state");
            format!("{GOOD}ok{GOOD:#}: the trace of {states} is a behaviour of the spec.\n")
        }
        Verdict::Rejected => format!("{BAD}rejected{BAD:#}: the trace is not a behaviour of the spec.\n"),
        _ => String::new(),
    };
    Ok(outcome)
}
