//! The front end through its public interface, on specs that exist only as buffers.

mod accepted;
mod editor;
mod errors;
mod lowering;
mod robustness;

use std::fmt::Write;
use std::path::Path;

use primed_model::{Analysis, Failure, Model, Request};
use primed_text::{Diagnostic, Sources};

const SPEC: &str = "spec.qnt";

fn sources(text: &str) -> Sources {
    let mut sources = Sources::default();
    sources.overlay(SPEC, text);
    sources
}

fn module(body: &str) -> String {
    format!("module spec {{\n{body}\n}}\n")
}

fn analyze(text: &str) -> (Sources, Analysis) {
    let mut sources = sources(text);
    let analysis = primed_quint::analyze(&mut sources, Path::new(SPEC));
    (sources, analysis)
}

fn codes(text: &str) -> Vec<&'static str> {
    analyze(text).1.diagnostics.iter().map(|found| found.code.0).collect()
}

fn load(text: &str, request: Request) -> (Sources, Result<Model, Failure>) {
    let mut sources = sources(text);
    let loaded = primed_quint::load(&mut sources, &Request { spec: Some(SPEC.into()), ..request });
    (sources, loaded)
}

fn render(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let mut text = String::new();
    for found in diagnostics {
        let _ = writeln!(text, "{:?} [{}] {}", found.severity, found.code.0, found.message);
        for label in &found.labels {
            let (at, file) = (sources.location(label.span), sources.file(label.span.file).path.display());
            let _ = writeln!(
                text,
                "  {file}:{}:{} «{}» {}",
                at.line,
                at.column,
                sources.snippet(label.span),
                label.message
            );
        }
        let _ = writeln!(text, "  help: {}", found.help.as_deref().unwrap_or("none"));
    }
    text
}
