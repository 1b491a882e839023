//! What a checker said of a model, in the terms that primed and TLC share.

use std::time::Duration;

use primed_engine::{Counts, Report, Verdict};
use primed_model::Language;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    pub name: Option<String>,
    pub counts: Option<Counts>,
    pub trace_states: Option<u64>,
    pub time: Duration,
    /// The checker's own words for an error.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Verdict,
    Property,
    Distinct,
    Generated,
    Depth,
    Trace,
}

impl Aspect {
    pub const ALL: [Self; 6] =
        [Self::Verdict, Self::Property, Self::Distinct, Self::Generated, Self::Depth, Self::Trace];

    /// As in JSON results.
    pub fn key(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Property => "name",
            Self::Distinct => "distinct",
            Self::Generated => "generated",
            Self::Depth => "depth",
            Self::Trace => "trace_states",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Property => "property",
            Self::Distinct => "distinct states",
            Self::Generated => "generated states",
            Self::Trace => "states in the trace",
            Self::Verdict | Self::Depth => self.key(),
        }
    }

    /// Whether two correct checkers that reach this verdict must give the same.
    fn is_determined(self, verdict: Verdict, language: Language) -> bool {
        let is_safety = matches!(verdict, Verdict::Invariant | Verdict::Deadlock | Verdict::ActionProperty);
        match self {
            Self::Verdict => true,
            // Of several properties that do not hold, a liveness check may find any.
            Self::Property | Self::Trace => is_safety,
            Self::Distinct | Self::Depth => verdict == Verdict::Ok,
            // This counts branches of the text, and a translation has its own.
            Self::Generated => verdict == Verdict::Ok && language == Language::Tla,
        }
    }
}

impl Answer {
    pub fn of(report: &Report, time: Duration) -> Self {
        let error = report.diagnostics.iter().find(|found| found.is_error()).filter(|_| is_unfinished(report.verdict));
        Self {
            verdict: report.verdict,
            name: report.name.clone(),
            counts: report.counts,
            trace_states: Some(report.trace.steps.len() as u64).filter(|states| *states > 0),
            time,
            error: error.map(|error| error.message.clone()),
        }
    }

    pub fn get(&self, aspect: Aspect) -> Option<serde_json::Value> {
        match aspect {
            Aspect::Verdict => Some(crate::outcome::verdict_name(self.verdict).into()),
            Aspect::Property => self.name.as_deref().map(Into::into),
            Aspect::Distinct => self.counts.map(|counts| counts.distinct.into()),
            Aspect::Generated => self.counts.map(|counts| counts.generated.into()),
            Aspect::Depth => self.counts.map(|counts| counts.depth.into()),
            Aspect::Trace => self.trace_states.map(Into::into),
        }
    }

    pub fn differences(&self, tlc: &Self, language: Language) -> Vec<Aspect> {
        if self.verdict != tlc.verdict {
            return vec![Aspect::Verdict];
        }
        // TLC does not name every property, and shows no trace for an invariant that is constantly false.
        let is_unsaid = |aspect| matches!(aspect, Aspect::Property | Aspect::Trace) && tlc.get(aspect).is_none();
        let compared = Aspect::ALL.into_iter().filter(|aspect| aspect.is_determined(self.verdict, language));
        compared.filter(|aspect| !is_unsaid(*aspect) && self.get(*aspect) != tlc.get(*aspect)).collect()
    }
}

fn is_unfinished(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::StaticError | Verdict::ConfigError | Verdict::EvalError | Verdict::Incomplete)
}
