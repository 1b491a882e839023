//! The result as one web page that needs nothing else. The template escapes every text.

use askama::Template;
use primed_engine::{Label, Trace, Verdict};
use primed_text::{Origin, Sources};

use super::{diagnostic, json, trace};
use crate::outcome::{Outcome, exit_code, verdict_name};

/// Of a longer trace, the page has the end.
const MOST_STEPS: usize = 2000;
const MOST_SOURCE_LINES: usize = 60;

struct Variable {
    name: String,
    value: String,
    is_changed: bool,
}

struct Step {
    number: usize,
    action: String,
    changes: Vec<String>,
    variables: Vec<Variable>,
    place: String,
    source: String,
    is_in_loop: bool,
}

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
    steps: Vec<Step>,
    ending: Option<String>,
}

fn headline(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Invariant => "invariant violated",
        Verdict::ActionProperty | Verdict::Liveness => "property violated",
        Verdict::Assumption => "assumption false",
        Verdict::Assert => "assertion failed",
        other => verdict_name(other),
    }
}

fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Where an action is, and the whole lines of its definition.
fn source_of(label: &Label, sources: &Sources) -> Option<(String, String)> {
    let span = label.span?;
    let file = sources.file(span.file);
    let (first, last) = (file.location(span.start).line, file.location(span.end).line);
    let lines: Vec<&str> = file.text.lines().take(last).collect();
    let name = label.name.rsplit([':', '!']).next().unwrap_or_default();
    let heading = (first.saturating_sub(3)..first)
        .rfind(|line| lines.get(*line).is_some_and(|text| text.contains(name)))
        .unwrap_or(first - 1);
    let shown: Vec<&str> = lines.into_iter().skip(heading).take(MOST_SOURCE_LINES).collect();
    Some((format!("{}:{}", file.path.display(), heading + 1), shown.join("\n")))
}

fn steps(whole: &Trace, outcome: &Outcome) -> Vec<Step> {
    let language = outcome.language;
    let step = |(at, step): (usize, &primed_engine::Step)| {
        let (before, state) = (trace::shown(&whole.steps[at.saturating_sub(1)]), trace::shown(step));
        let variable = |assignment: &primed_engine::Assignment| Variable {
            name: assignment.0.clone(),
            value: trace::wrapped(&assignment.1, language, 0),
            is_changed: !before.contains(assignment),
        };
        let (place, source) = source_of(&step.label, &outcome.sources).unwrap_or_default();
        Step {
            number: trace::number(at, language),
            action: trace::action(&step.label, language),
            changes: trace::changes(before, state, language)
                .iter()
                .map(|change| unstyled(&change.text(language)))
                .collect(),
            variables: state.iter().map(variable).collect(),
            place,
            source,
            is_in_loop: json::loop_start(whole).is_some_and(|start| at >= start),
        }
    };
    whole.steps.iter().enumerate().skip(whole.steps.len().saturating_sub(MOST_STEPS)).map(step).collect()
}

pub fn page(outcome: &Outcome) -> String {
    let report = &outcome.report;
    let spec = outcome
        .sources
        .files()
        .find(|(_, file)| file.origin == Origin::File && crate::load::language_of(&file.path).is_ok());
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
        steps: steps(&report.trace, outcome),
        ending: trace::ending(&report.trace, outcome.language),
    };
    page.render().unwrap_or_default()
}
