//! What a check must give.

use num_bigint::BigUint;
use primed_engine::{Report, Verdict};
use serde::{Deserialize, Deserializer, de};

use super::file::{Check, Job};
use crate::outcome::{Outcome, verdict_name};

/// A spec that does not load, or a search that stops early, shows nothing, so neither can be expected.
const EXPECTABLE: [Verdict; 10] = [
    Verdict::Ok,
    Verdict::Invariant,
    Verdict::Deadlock,
    Verdict::ActionProperty,
    Verdict::Liveness,
    Verdict::Assumption,
    Verdict::Assert,
    Verdict::Failed,
    Verdict::Rejected,
    Verdict::EvalError,
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    #[serde(deserialize_with = "verdict")]
    verdict: Verdict,
    name: Option<String>,
    distinct: Option<Count>,
    generated: Option<u64>,
    depth: Option<u64>,
    trace_states: Option<u64>,
    /// Of a log that is rejected.
    pub line: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[serde(untagged, expecting = "a count, or its digits in a string")]
enum Count {
    Small(u64),
    /// TOML has no integer past 63 bits.
    Digits(String),
}

/// The result of a check, which says so where a pass is no proof.
pub fn found_text(check: &Check, report: &Report) -> String {
    let caveat = match &check.job {
        _ if report.verdict != Verdict::Ok => "",
        Job::Run(_) => " (sampled)",
        Job::Search(search)
            if report.is_bounded && search.inductive_invariant.is_none() && search.reachable.is_empty() =>
        {
            " (bounded)"
        }
        _ => "",
    };
    result_text(report.verdict, report.name.as_deref()) + caveat
}

fn verdict<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Verdict, D::Error> {
    let text = String::deserialize(deserializer)?;
    EXPECTABLE.into_iter().find(|verdict| verdict_name(*verdict) == text).ok_or_else(|| {
        de::Error::custom(format!(
            "`{text}` cannot be expected; use one of {}",
            EXPECTABLE.map(verdict_name).join(", ")
        ))
    })
}

/// `invariant Safe`, or `ok`.
pub fn result_text(verdict: Verdict, name: Option<&str>) -> String {
    [verdict_name(verdict)].into_iter().chain(name).collect::<Vec<_>>().join(" ")
}

impl Expectation {
    pub fn text(&self) -> String {
        result_text(self.verdict, self.name.as_deref())
    }

    /// Everything that it demands.
    pub fn canonical(&self) -> serde_json::Value {
        let mut all = serde_json::json!([self.text(), self.distinct, self.generated, self.depth, self.trace_states]);
        // It counts only where it is given, so that stored hashes stay right.
        all.as_array_mut().into_iter().for_each(|all| all.extend(self.line.map(Into::into)));
        all
    }

    /// How the report differs, if it does.
    pub fn mismatch(&self, Outcome { report, fields, .. }: &Outcome) -> Option<String> {
        if report.verdict != self.verdict || (self.name.is_some() && self.name != report.name) {
            return Some(format!(
                "expected {}, got {}",
                self.text(),
                result_text(report.verdict, report.name.as_deref())
            ));
        }
        let text = |figure: Option<u64>| figure.map(|figure| figure.to_string());
        let distinct =
            report.counted.as_ref().map(BigUint::to_string).or(text(report.counts.map(|counts| counts.distinct)));
        // Decision diagrams count only the states.
        let counts = report.counts.filter(|_| report.counted.is_none());
        let expected = self.distinct.as_ref().map(|count| match count {
            Count::Small(count) => count.to_string(),
            Count::Digits(digits) => digits.replace(['_', ','], ""),
        });
        let figures = [
            ("distinct", expected, distinct),
            ("generated", text(self.generated), text(counts.map(|counts| counts.generated))),
            ("depth", text(self.depth), text(counts.map(|counts| counts.depth))),
            ("trace_states", text(self.trace_states), text(Some(report.trace.steps.len() as u64))),
            ("line", text(self.line), text(fields.get("line").and_then(serde_json::Value::as_u64))),
        ];
        let differing = figures.into_iter().filter_map(|(key, expected, found)| {
            let expected = expected.filter(|expected| Some(expected) != found.as_ref())?;
            Some(format!("expected {key} = {expected}, got {}", found.as_deref().unwrap_or("no such count")))
        });
        Some(differing.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }
}
