//! Whether a search is made with partial-order reduction, and what is then said of it.

use std::sync::Arc;

use primed_explorer::{ModelSystem, Setup, machine_for, take_apart};
use primed_interp::World;
use primed_model::Model;
use primed_partition::Grouped;
use primed_system::{BATCH, Candidates, Rows, Successors, Worker};
use primed_text::Diagnostic;

use super::options::{CheckOptions, Exploration};
use super::{Progress, check};
use crate::diagrams::{beyond_safety, refuse};
use crate::limits::guarded;
use crate::report::reporter::EXPLAINER;
use crate::report::{Report, Verdict, codes};

/// `prepare` makes a world of a model.
pub fn search(
    model: Model,
    prepare: impl Fn(Model) -> Arc<World>,
    options: &CheckOptions,
    progress: Progress,
) -> Report {
    // The steps that are left out differ between the states of an orbit, so the two do not go together.
    let world = prepare(Model { symmetry: None, ..model.clone() });
    let symmetry = model.symmetry.as_ref().map(|symmetry| model.program[symmetry.expr].span);
    let (mut report, message) = match guarded(&world, options.memory, || obstacle(&world, options)) {
        Err(refusal) => return *refusal,
        Ok(Some(reason)) => (check(&prepare(model), options, progress), format!("no step is left out, since {reason}")),
        Ok(None) => {
            let mut report =
                check(&world, &CheckOptions { exploration: Exploration::Reduced, ..options.clone() }, progress);
            let note = || Diagnostic::note(codes::SYMMETRY_OFF, "the symmetry is not used together with `--reduce`");
            report.diagnostics.extend(symmetry.map(|span| note().label(span, "switched off")));
            report.exploration = Exploration::Reduced;
            (
                report,
                "the search is reduced: it counts only some of the states, and a trace may not be the shortest"
                    .to_owned(),
            )
        }
    };
    if report.counts.is_some() && report.verdict != Verdict::ConfigError {
        report.diagnostics.push(Diagnostic::note(codes::ENGINE, message));
    }
    report
}

/// Why the model is better searched whole. An error in it is one reason, since that search will report it.
pub fn obstacle(world: &Arc<World>, options: &CheckOptions) -> Result<Option<&'static str>, Box<Report>> {
    const FAILS: Option<&str> = Some("the model fails at its start");
    let setup = Setup { workers: 1, ..options.setup() };
    let mut m = machine_for(world, EXPLAINER, &setup);
    m.run.quiet = true;
    let Ok((parts, _)) = take_apart(&mut m, &setup) else { return Ok(FAILS) };
    let mut refused = beyond_safety(world, &parts);
    refused.extend(parts.branching.iter().map(|it| (format!("`{}`", it.name), it.subformulas[0].closed.term.span)));
    refuse("--reduce", refused)?;
    if world.model.view.is_some() || !parts.action_constraints.is_empty() {
        return Ok(Some("a view or a constraint on steps may tell their orders apart"));
    }
    let (Some(steps), Ok((_, mut own))) = (parts.steps.clone(), ModelSystem::new(m, parts, setup)) else {
        return Ok(FAILS);
    };
    let (seeds, mut candidates, mut admitted) =
        (own.candidates(&steps).0, Candidates::default(), Successors::default());
    seeds.list(0, seeds.count().min(BATCH as u64) as usize, &mut candidates);
    if own.start(&candidates, &mut admitted).is_err() {
        return Ok(FAILS);
    }
    let mut initial = Rows::default();
    admitted.iter().for_each(|(state, ..)| initial.push(state));
    let pays = primed_reduce::pays(Grouped::new(&mut own), &mut own, &initial, options.tuning.reduction);
    Ok((!pays).then_some("too few are independent of the others and invisible to the invariants"))
}
