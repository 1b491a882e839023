//! The words for a verdict and its figures.

use primed_engine::{Trace, Verdict};
use primed_model::{Behavior, Model};
use primed_text::Severity;

use crate::escape::plain;

/// `1,365,705`
pub fn number(count: impl ToString) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 step`, `2,000 steps`
pub fn several(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

fn counted(count: usize, one: &str, many: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
}

/// What a pass of this model shows.
pub fn asked_of(model: &Model) -> String {
    let names: Vec<String> = model
        .invariants
        .iter()
        .chain(&model.properties)
        .chain(&model.ctl)
        .map(|formula| plain(&formula.name))
        .collect();
    let held = match &names[..] {
        _ if matches!(model.behavior, Behavior::None) => {
            return counted(model.assumptions.len(), "assumption holds", "assumptions hold")
                .unwrap_or("there is nothing to check".into());
        }
        [] => None,
        [only] => Some(format!("{only} holds")),
        [some @ .., last] if names.concat().len() < 90 => Some(format!("{} and {last} hold", some.join(", "))),
        _ => Some(format!("all {} properties hold", names.len())),
    };
    match (held, model.check_deadlock) {
        (Some(held), true) => format!("{held}, and there is no deadlock"),
        (Some(held), false) => held,
        (None, true) => "there is no deadlock, but no invariant or property was given".into(),
        (None, false) => "no invariant or property was given, so only the states were counted".into(),
    }
}

/// When a counterexample comes to its end: `after 3 steps`.
pub fn after(trace: &Trace) -> String {
    counted(trace.steps.len().saturating_sub(1), "step", "steps")
        .map_or("in an initial state".into(), |steps| format!("after {steps}"))
}

pub fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Ok => "ok",
        Verdict::Invariant => "invariant",
        Verdict::Deadlock => "deadlock",
        Verdict::ActionProperty => "action-property",
        Verdict::Liveness => "liveness",
        Verdict::Assumption => "assumption",
        Verdict::Assert => "assert",
        Verdict::Failed => "failed",
        Verdict::Rejected => "rejected",
        Verdict::StaticError => "static-error",
        Verdict::ConfigError => "config-error",
        Verdict::EvalError => "eval-error",
        Verdict::Incomplete => "incomplete",
    }
}

/// As a page shows it.
pub fn headline(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Invariant => "invariant violated",
        Verdict::ActionProperty | Verdict::Liveness => "property violated",
        Verdict::Assumption => "assumption false",
        Verdict::Assert => "assertion failed",
        other => verdict_name(other),
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}
