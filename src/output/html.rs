//! The result as one web page that needs nothing else. Its script, which the browser's checker shares, draws the trace.

use askama::Template;
use primed_text::Origin;
use primed_view::scene::Painter;
use primed_view::summary::headline;

use super::{diagnostic, escape};
use crate::outcome::{Outcome, exit_code};

const SCRIPT: &str = include_str!("../../templates/trace.js");
const STYLES: &str = include_str!("../../templates/trace.css");

/// The template escapes every text, but for the scene and the coverage.
#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    spec: String,
    verdict: &'static str,
    exit_code: u8,
    summary: String,
    explanation: String,
    /// Markup from a template of its own.
    coverage: String,
    /// JSON in which nothing can end the script around it.
    scene: String,
}

fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn page(outcome: &Outcome) -> String {
    let report = &outcome.report;
    let spec = outcome
        .sources
        .files()
        .find(|(_, file)| file.origin == Origin::File && crate::load::language_of(&file.path).is_ok());
    let scene = Painter::new(&outcome.sources, outcome.language).scene(report);
    let page = Page {
        spec: spec.and_then(|(_, file)| file.path.file_name()).unwrap_or_default().to_string_lossy().into_owned(),
        verdict: headline(report.verdict),
        exit_code: exit_code(report.verdict),
        summary: unstyled(&outcome.summary.text()),
        explanation: report
            .diagnostics
            .iter()
            .map(|each| unstyled(&diagnostic::render(each, &outcome.sources)))
            .collect(),
        coverage: super::coverage::html(&report.expressions, &outcome.sources),
        scene: escape::json(&serde_json::json!(scene)).replace('<', "\\u003c"),
    };
    page.render().unwrap_or_default()
}
