//! What a check must give.

use primed_engine::{Report, Verdict};
use serde::{Deserialize, Deserializer, de};

use crate::outcome::verdict_name;

/// A spec that does not load, or a search that stops early, shows nothing, so neither can be expected.
const EXPECTABLE: [Verdict; 9] = [
    Verdict::Ok,
    Verdict::Invariant,
    Verdict::Deadlock,
    Verdict::ActionProperty,
    Verdict::Liveness,
    Verdict::Assumption,
    Verdict::Assert,
    Verdict::Failed,
    Verdict::EvalError,
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    #[serde(deserialize_with = "verdict")]
    verdict: Verdict,
    name: Option<String>,
    distinct: Option<u64>,
    generated: Option<u64>,
    depth: Option<u64>,
    trace_states: Option<u64>,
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
        serde_json::json!([self.text(), self.distinct, self.generated, self.depth, self.trace_states])
    }

    /// How the report differs, if it does.
    pub fn mismatch(&self, report: &Report) -> Option<String> {
        if report.verdict != self.verdict || (self.name.is_some() && self.name != report.name) {
            return Some(format!(
                "expected {}, got {}",
                self.text(),
                result_text(report.verdict, report.name.as_deref())
            ));
        }
        let counts = report.counts.unwrap_or_default();
        let figures = [
            ("distinct", self.distinct, counts.distinct),
            ("generated", self.generated, counts.generated),
            ("depth", self.depth, counts.depth),
            ("trace_states", self.trace_states, report.trace.steps.len() as u64),
        ];
        let differing = figures.into_iter().filter_map(|(key, expected, found)| {
            expected
                .filter(|expected| *expected != found)
                .map(|expected| format!("expected {key} = {expected}, got {found}"))
        });
        Some(differing.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }
}
