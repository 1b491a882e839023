//! What a command has found, before it is printed in any form.

use std::sync::Arc;

use primed_engine::{Report, Verdict, World};
use primed_model::Language;
use primed_text::{Diagnostic, Sources};
pub use primed_view::summary::verdict_name;
use serde_json::{Map, Value as Json};

use crate::output::{BAD, summary};

/// The codes of what the command itself reports. They are public for its tests; users have [`crate::Diagnostic::code`].
#[doc(hidden)]
pub mod codes {
    pub use primed_engine::codes::{NOT_INDUCTIVE, UNREACHABLE};

    primed_text::codes! {
        USAGE = "usage",
        UNKNOWN_LANGUAGE = "unknown-language",
        UNWRITABLE = "unwritable-file",
        UNREADABLE_TRACE = "unreadable-trace",
        GRAPH_TOO_LARGE = "graph-too-large",
        BAD_SUITE = "bad-suite",
        UNEXPECTED_RESULT = "unexpected-result",
        STALE_TABLE = "stale-table",
        UNCAUGHT_CHANGE = "uncaught-change",
        NO_TLC = "no-tlc",
        NO_TESTS = "no-tests",
        NOT_OBSERVED = "not-observed",
        ASSUMPTION_IGNORED = "assumption-ignored",
        STRICT = "strict",
        CHECK_WARNS = "check-has-warnings",
        NOT_COVERED = "not-covered",
        BAD_MAPPING = "bad-mapping",
        BAD_LOG = "bad-log",
        UNUSED_MAPPING = "unused-mapping",
        POSSIBLE_STATE = "possible-state",
        BAD_SURVIVORS = "bad-survivors",
        STALE_SURVIVOR = "stale-survivor",
    }
}

/// Whether a warning fails a run that would pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Lenient,
    Strict,
}

pub struct Outcome {
    pub report: Report,
    pub sources: Arc<Sources>,
    pub language: Language,
    /// Further members of the JSON result.
    pub fields: Map<String, Json>,
    pub summary: Summary,
    /// The exact counts of the results among those members, in order. See [`crate::output::json::text`].
    pub wide_counts: Vec<num_bigint::BigUint>,
}

/// The text after the trace and the diagnostics, in this order. It may have styles.
#[derive(Default)]
pub struct Summary {
    pub table: String,
    /// The lines that announce the verdict, which scripts look for.
    pub headline: String,
    pub details: String,
}

impl Summary {
    pub fn text(&self) -> String {
        [&*self.table, &self.headline, &self.details].concat()
    }
}

impl Outcome {
    pub fn new(report: Report, sources: Arc<Sources>, language: Language) -> Self {
        Self { report, sources, language, fields: Map::new(), summary: Summary::default(), wide_counts: Vec::new() }
    }

    /// With the warnings of the model.
    pub fn of(mut report: Report, world: &World) -> Self {
        let is_new = |warning: &&Diagnostic| !report.diagnostics.contains(warning);
        let warnings: Vec<Diagnostic> = world.model.warnings.iter().filter(is_new).cloned().collect();
        report.diagnostics.extend(warnings);
        Self::new(report, world.sources.clone(), world.model.language)
    }

    /// For a command that is wrong before any spec is read.
    pub fn refusal(diagnostic: Diagnostic) -> Box<Self> {
        Box::new(Self::new(Report::new(Verdict::ConfigError, vec![diagnostic]), Arc::default(), Language::Tla))
    }

    pub fn set(&mut self, field: &str, value: impl Into<Json>) {
        self.fields.insert(field.to_owned(), value.into());
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.report.diagnostics.iter().filter(|found| found.is_warning())
    }

    /// Turns a pass with warnings into a failure, if the command is strict.
    pub fn judge(&mut self, strictness: Strictness) {
        let count = self.warnings().count() as u64;
        if strictness == Strictness::Strict && self.report.verdict == Verdict::Ok && count > 0 {
            let warnings = summary::several(count, "warning");
            let error = Diagnostic::error(codes::STRICT, "`--strict` allows no warning");
            self.fail(error, &format!("{BAD}failed{BAD:#}: {warnings}.\n"));
        }
    }

    /// Withdraws a pass with the lines that announce it, and ends the summary with `closing`.
    pub fn fail(&mut self, error: Diagnostic, closing: &str) {
        self.report.verdict = Verdict::Failed;
        self.report.diagnostics.push(error);
        self.summary.headline.clear();
        self.summary.details += closing;
    }

    /// Writes a file that the user asked for. If that fails, so does a run that would have passed.
    pub fn write(&mut self, path: &std::path::Path, text: &str) {
        if let Err(error) = std::fs::write(path, text) {
            self.lose(unwritable(path.display(), &error));
        }
    }

    /// Records that a file could not be written.
    pub fn lose(&mut self, error: Diagnostic) {
        self.report.diagnostics.push(error);
        if self.report.verdict == Verdict::Ok {
            (self.report.verdict, self.summary) = (Verdict::ConfigError, Summary::default());
        }
    }
}

pub fn unwritable(place: impl std::fmt::Display, error: &std::io::Error) -> Diagnostic {
    let cause = match error.kind() {
        std::io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
        std::io::ErrorKind::FileTooLarge => "it would pass the limit on the size of files".to_owned(),
        kind => kind.to_string(),
    };
    Diagnostic::error(codes::UNWRITABLE, format!("cannot write {place}: {cause}"))
}

/// The result of a command that may end early.
pub type Attempt<T = Outcome> = Result<T, Box<Outcome>>;

/// The exit code when the spec, the command or its surroundings are at fault.
pub const WRONG: u8 = 2;

pub fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Ok => 0,
        Verdict::StaticError | Verdict::ConfigError | Verdict::EvalError => WRONG,
        Verdict::Incomplete => 3,
        _ => 1,
    }
}
