//! Exhaustive checking.
//!
//! [`check`] is one search. [`verify`] makes as many as it takes to answer all that was asked.

pub mod advice;
pub mod agenda;
pub mod checkpoints;
pub mod cluster;
pub mod ctl;
pub mod liveness;
pub mod lookout;
pub mod options;
pub mod quotient;
pub mod reduction;
pub mod routes;
pub mod run;
pub mod stops;
pub mod symmetry;
pub mod vacuity;

use std::sync::Arc;

use primed_interp::World;
use primed_model::Model;
use primed_system::Counts;
use primed_text::{Diagnostic, Sources};

use crate::host::Settings;
use crate::limits::guarded;
use crate::prepare::prepare;
use crate::report::Report;
use crate::symbolic::race::{is_open_to_both, race};
use crate::symbolic::{self, Engine};
use agenda::Agenda;
use options::{Asked, CheckOptions};

/// Is told the counts from time to time, and the diagnostics that should not wait, of which there may come more.
pub type Progress<'a> = &'a (dyn Fn(Counts, &[Diagnostic]) + Sync);

/// Checks the assumptions, then safety over all reachable states, then liveness.
pub fn check(world: &Arc<World>, options: &CheckOptions, progress: Progress) -> Report {
    match &options.cluster {
        Some(membership) => {
            guarded(world, options.memory, || cluster::check(world, options, membership, progress).closed(world))
        }
        None => check_alone(world, options, progress),
    }
}

fn check_alone(world: &Arc<World>, options: &CheckOptions, progress: Progress) -> Report {
    let search = || run::search(world, options, progress, None).unwrap_or_else(|report| *report).closed(world);
    guarded(world, options.memory, search)
}

/// As [`verify`] with the explicit search in one process. A program that calls only this links no other engine.
pub fn verify_alone(
    model: Model,
    (sources, settings): (&Arc<Sources>, &Settings),
    options: &CheckOptions,
    progress: Progress,
) -> Report {
    let search = |model, options: &CheckOptions| {
        check_alone(&prepare(model, sources.clone(), settings.clone()), options, progress)
    };
    Agenda::new(model, Asked::default(), options.clone()).carry_out(&search)
}

/// Makes every check that the model lists or that is asked for, or else names it in the report as not made.
pub fn verify(
    model: Model,
    asked: Asked,
    (sources, settings): (&Arc<Sources>, &Settings),
    options: &CheckOptions,
    progress: Progress,
) -> Report {
    let (engine, solver) = (asked.engine, asked.solver.clone());
    let search = |model: Model, options: &CheckOptions| {
        let explicit = |model, settings| check(&prepare(model, sources.clone(), settings), options, progress);
        let symbolic = |model, settings| symbolic::check(&prepare(model, sources.clone(), settings), options, &solver);
        match engine {
            Engine::Symbolic => symbolic(model, settings.clone()),
            Engine::Diagrams => {
                crate::diagrams::check(&prepare(model, sources.clone(), settings.clone()), options, progress)
            }
            Engine::Reduced => {
                reduction::search(model, |model| prepare(model, sources.clone(), settings.clone()), options, progress)
            }
            Engine::Either if is_open_to_both(options) => {
                let copy = model.clone();
                race(settings, options, |own| explicit(model, own), |own| symbolic(copy, own))
            }
            _ => explicit(model, settings.clone()),
        }
    };
    Agenda::new(model, asked, options.clone()).carry_out(&search)
}
