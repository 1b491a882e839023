//! Tests of the TLA+ front end through its public interface, on files held in memory.

mod configuration;
mod editor;
mod errors;
mod instances;
mod limits;
mod show;
mod syntax;

use primed_model::{Failure, Goal, Model, Request};
use primed_text::Sources;

fn module(name: &str, body: &str) -> String {
    format!("---- MODULE {name} ----\n{body}\n====\n")
}

/// A module `M` with this body, and other files as they are.
fn sources(body: &str, others: &[(&str, &str)]) -> Sources {
    let mut sources = Sources::default();
    sources.overlay("M.tla", module("M", body));
    others.iter().for_each(|(path, text)| sources.overlay(path, *text));
    sources
}

fn load(sources: &mut Sources, request: Request) -> Result<Model, Failure> {
    primed_tla::load(sources, &Request { spec: Some("M.tla".into()), ..request })
}

/// What `expression` lowers to in module `M`, with the definitions that it reaches.
fn lowered_with(body: &str, others: &[(&str, &str)], expression: &str) -> String {
    let mut sources = sources(body, others);
    match load(
        &mut sources,
        Request { goal: Goal::Evaluate, expressions: vec![expression.into()], ..Request::default() },
    ) {
        Ok(model) => show::program(&model.program, model.expressions[0].expr),
        Err(failure) => show::diagnostics(&sources, &failure.diagnostics),
    }
}

fn lowered(body: &str, expression: &str) -> String {
    lowered_with(body, &[], expression)
}
