//! The runs that the library and the commands share. Each uses up its model, and gives the engine's whole report.

use std::sync::Arc;

use primed_engine::{Cause, Observation, Settings, Simulation, World, codes};
use primed_text::Diagnostic;

use super::{Check, Model, Simulate};
use crate::outcome::{self, Attempt, Outcome};
use crate::output::itf;

pub fn check(model: Model, check: &Check) -> Outcome {
    let Model { lowered, sources, settings } = model;
    let (language, warnings) = (lowered.language, lowered.warnings.clone());
    let settings = Settings { memory: check.search.memory, ..settings };
    let search =
        || primed_engine::verify(lowered, check.asked.clone(), (&sources, &settings), &check.search, &*check.observer);
    let (mut report, is_late) = primed_engine::within(check.timeout, &settings.interrupt, search);
    if let Some(limit) = check.timeout.filter(|_| is_late && report.stopped_by == Some(Cause::Outside))
        && let Some(stop) = report.diagnostics.iter_mut().find(|found| found.code == codes::INCOMPLETE)
    {
        stop.message = format!("the search stopped at the limit of {}", humantime::format_duration(limit));
    }
    report.diagnostics.extend(warnings);
    Outcome::new(report, sources, language)
}

/// The outcome has the simulation's report.
pub fn simulate(mut model: Model, simulate: &Simulate) -> (Outcome, Simulation) {
    model.lowered.warnings.retain(|warning| warning.code != primed_quint::RANDOM_CHOICE);
    let world =
        primed_engine::prepare(model.lowered, model.sources, Settings { seed: simulate.seed, ..model.settings });
    let mut simulation = primed_engine::simulate(&world, &simulate.sampling, &*simulate.progress);
    (Outcome::of(std::mem::take(&mut simulation.report), &world), simulation)
}

pub fn replay(model: Model, mut trace: Vec<Observation>) -> Outcome {
    let lowered = &model.lowered;
    for (name, _) in trace.iter_mut().flat_map(|observation| &mut observation.state) {
        if let Some((_, variable)) = lowered.synonyms.iter().find(|(synonym, _)| synonym == name) {
            name.clone_from(&lowered.program[*variable].name);
        }
    }
    let world = steps_alone(model);
    Outcome::of(primed_engine::replay(&world, &trace), &world)
}

/// The model without its properties, which a replay or a single step must not trip over.
pub fn steps_alone(Model { mut lowered, sources, settings }: Model) -> Arc<World> {
    lowered.invariants.clear();
    lowered.properties.clear();
    primed_engine::prepare(lowered, sources, settings)
}

/// `what` names the trace in an error.
pub fn read_itf(text: &str, what: &str) -> Attempt<Vec<Observation>> {
    itf::read(text.trim_start_matches('\u{feff}')).map_err(|cause| unreadable(what, &cause))
}

pub fn unreadable(what: &str, cause: &str) -> Box<Outcome> {
    Outcome::refusal(Diagnostic::error(outcome::codes::UNREADABLE_TRACE, format!("cannot read {what}: {cause}")))
}
