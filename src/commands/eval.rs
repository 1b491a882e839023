//! `eval`: one expression.

use primed_engine::{Assignment, Settings};
use primed_model::{Goal, Language, Request};

use crate::cli::EvalArgs;
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome};
use crate::output::{itf, trace};

/// The outcome for the request's last expression, and the state that it led to if it took a step.
pub fn evaluate(
    language: Language,
    request: &Request,
    settings: Settings,
    state: &[Assignment],
) -> Attempt<(Outcome, Option<Vec<Assignment>>)> {
    let (model, sources) = load::load(language, request)?;
    let world = primed_engine::prepare(model, sources, settings);
    let evaluation = world
        .model
        .expressions
        .last()
        .map(|formula| primed_engine::evaluate(&world, formula, state))
        .unwrap_or_default();
    let mut outcome = Outcome::of(evaluation.report, &world);
    if let Some(value) = evaluation.value {
        outcome.summary.details = trace::wrapped(&value, language, 0) + "\n";
        outcome.set("value", itf::value(&value));
    }
    Ok((outcome, evaluation.state))
}

pub fn eval(args: &EvalArgs, context: &Context) -> Attempt {
    let request =
        Request { expressions: vec![args.expr.clone()], ..args.scope.request(Goal::Evaluate, args.spec.as_deref()) };
    let settings = Settings { seed: args.scope.seed_or_random(), ..args.scope.settings(args.spec.as_deref(), context) };
    let attempt = |language| evaluate(language, &request, settings.clone(), &[]).map(|(outcome, _)| outcome);
    match (&args.spec, args.language) {
        (Some(spec), _) => attempt(load::language_of(spec)?),
        (None, Some(language)) => attempt(language.into()),
        (None, None) => attempt(Language::Tla).or_else(|as_tla| {
            let looks_like_tla = ["\\", "<<", "|->"].iter().any(|sign| args.expr.contains(sign));
            attempt(Language::Quint).map_err(|as_quint| if looks_like_tla { as_tla } else { as_quint })
        }),
    }
}
