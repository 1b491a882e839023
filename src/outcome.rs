//! What a command has found, before it is printed in any form.

use std::sync::Arc;

use primed_eval::{Report, Verdict, World};
use primed_model::Language;
use primed_text::{Diagnostic, Sources};
use serde_json::{Map, Value as Json};

/// The codes of what the command itself reports.
pub mod codes {
    primed_text::codes! {
        USAGE = "usage",
        UNKNOWN_LANGUAGE = "unknown-language",
        UNWRITABLE = "unwritable-file",
        UNREADABLE_TRACE = "unreadable-trace",
        UNREACHABLE = "unreachable",
        NOT_INDUCTIVE = "not-inductive",
        GRAPH_TOO_LARGE = "graph-too-large",
        BAD_SUITE = "bad-suite",
        UNEXPECTED_RESULT = "unexpected-result",
        STALE_TABLE = "stale-table",
        UNCAUGHT_CHANGE = "uncaught-change",
        NO_TLC = "no-tlc",
    }
}

pub struct Outcome {
    pub report: Report,
    pub sources: Arc<Sources>,
    pub language: Language,
    /// Further members of the JSON result.
    pub fields: Map<String, Json>,
    /// The text after the trace and the diagnostics. It may have styles.
    pub summary: String,
}

impl Outcome {
    pub fn new(report: Report, sources: Arc<Sources>, language: Language) -> Self {
        Self { report, sources, language, fields: Map::new(), summary: String::new() }
    }

    pub fn of(report: Report, world: &World) -> Self {
        Self::new(report, world.sources.clone(), world.model.language)
    }

    /// For a command that is wrong before any spec is read.
    pub fn refusal(diagnostic: Diagnostic) -> Box<Self> {
        Box::new(Self::new(Report::new(Verdict::ConfigError, vec![diagnostic]), Arc::default(), Language::Tla))
    }

    pub fn set(&mut self, field: &str, value: impl Into<Json>) {
        self.fields.insert(field.to_owned(), value.into());
    }

    /// Writes a file that the user asked for. If that fails, so does a run that would have passed.
    pub fn write(&mut self, path: &std::path::Path, text: &str) {
        if let Err(error) = std::fs::write(path, text) {
            let cause = match error.kind() {
                std::io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
                kind => kind.to_string(),
            };
            let message = format!("cannot write {}: {cause}", path.display());
            self.report.diagnostics.push(Diagnostic::error(codes::UNWRITABLE, message));
            if self.report.verdict == Verdict::Ok {
                (self.report.verdict, self.summary) = (Verdict::ConfigError, String::new());
            }
        }
    }
}

/// The result of a command that may end early.
pub type Attempt<T = Outcome> = Result<T, Box<Outcome>>;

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

pub fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Ok => 0,
        Verdict::StaticError | Verdict::ConfigError | Verdict::EvalError => 2,
        Verdict::Incomplete => 3,
        _ => 1,
    }
}
