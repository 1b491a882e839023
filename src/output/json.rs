//! The result of `--json`. `docs/formats.md` describes it.

use primed_engine::{ActionCoverage, Trace};
use primed_model::Language;
use primed_text::{Diagnostic, Sources, Span};
pub use primed_view::trace::loop_start;
use serde_json::{Map, Value as Json, json};

use super::diagnostic::severity_name;
use super::itf;
use crate::outcome::{Outcome, verdict_name};

const VERSION: u32 = 1;

pub fn located(span: Option<Span>, sources: &Sources, mut fields: Json) -> Json {
    if let Some(span) = span {
        let at = sources.location(span);
        fields["file"] = sources.file(span.file).path.to_string_lossy().into();
        (fields["line"], fields["column"]) = (at.line.into(), at.column.into());
    }
    fields
}

fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let labels: Vec<Json> = diagnostic
        .labels
        .iter()
        .map(|label| located(Some(label.span), sources, json!({"message": label.message})))
        .collect();
    let fields = json!({
        "severity": severity_name(diagnostic.severity),
        "code": diagnostic.code.0,
        "message": diagnostic.message,
        "help": diagnostic.help,
        "labels": labels,
    });
    located(diagnostic.span(), sources, fields)
}

fn add_trace(trace: &Trace, language: Language, to: &mut Map<String, Json>) {
    let step = |step: &primed_engine::Step| {
        let mut fields = json!({"action": step.label.text(language), "state": itf::record(&step.state)});
        if let Some(owner) = &step.label.owner {
            fields["owner"] = owner.as_str().into();
        }
        if let Some(alias) = &step.alias {
            fields["alias"] = itf::record(alias);
        }
        fields
    };
    to.insert("trace".into(), trace.steps.iter().map(step).collect());
    to.extend(loop_start(trace).map(|start| ("loop".to_owned(), start.into())));
}

pub fn coverage(actions: &[ActionCoverage], sources: &Sources) -> Json {
    let each = |action: &ActionCoverage| {
        located(
            Some(action.span),
            sources,
            json!({"action": action.name, "fired": action.fired, "found": action.found}),
        )
    };
    actions.iter().map(each).collect()
}

pub fn result(outcome: &Outcome) -> Json {
    let report = &outcome.report;
    let mut fields = Map::from_iter([
        ("version".to_owned(), VERSION.into()),
        ("verdict".to_owned(), verdict_name(report.verdict).into()),
    ]);
    fields.extend(report.name.clone().map(|name| ("name".to_owned(), name.into())));
    if let Some(counts) = report.counts {
        let counts = [("distinct", counts.distinct), ("generated", counts.generated), ("depth", counts.depth)];
        // Decision diagrams count only the states.
        let known = if report.counted.is_some() { &counts[..1] } else { &counts };
        fields.extend(known.iter().map(|(name, count)| ((*name).to_owned(), (*count).into())));
    }
    fields.extend(report.held.map(|held| ("held".to_owned(), held.into())));
    fields.extend(outcome.fields.clone());
    if !report.trace.steps.is_empty() {
        add_trace(&report.trace, outcome.language, &mut fields);
    }
    if !report.others.is_empty() {
        let other = |(name, trace): &(String, Trace)| {
            let mut fields = Map::from_iter([("name".to_owned(), name.as_str().into())]);
            add_trace(trace, outcome.language, &mut fields);
            fields
        };
        fields.insert("others".into(), report.others.iter().map(other).collect());
    }
    fields.insert(
        "diagnostics".into(),
        report.diagnostics.iter().map(|each| diagnostic(each, &outcome.sources)).collect(),
    );
    fields.into()
}

/// The result on one line. A count of states may be larger than any number that a [`Json`] can hold.
pub fn text(outcome: &Outcome) -> String {
    let text = super::escape::json(&result(outcome));
    let member = |count: &dyn std::fmt::Display| format!("\"distinct\":{count}");
    let large = outcome.report.counted.iter().chain(&outcome.wide_counts).filter(|count| count.bits() > 64);
    large.fold(text, |text, count| text.replacen(&member(&u64::MAX), &member(count), 1))
}
