//! What a run has found, as plain data.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use primed_engine::Assignment;
use primed_model::Language;
use primed_text::Sources;

use super::{State, Value};
use crate::outcome::Outcome;
use crate::output::{self, Style, summary};

/// The answer of a run. Each kind of run has its own word for a pass, and only a whole search says [`Ok`](Self::Ok).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// A check searched every reachable state, and all that was asked holds.
    Ok,
    /// A simulation found no violation in its runs, which is not a proof.
    Sampled,
    /// A replayed trace is a behaviour of the spec.
    Accepted,
    /// The run was cancelled or reached a limit. It found no violation until then, which is not a proof.
    Incomplete,
    /// An invariant is false in the trace's last state.
    Invariant,
    /// The trace's last state has no successor.
    Deadlock,
    /// The trace's last step breaks a property such as `[][A]_v`.
    ActionProperty,
    /// The trace, which ends in a loop, breaks a temporal property.
    Liveness,
    /// An assumption or a postcondition is false.
    Assumption,
    /// An assertion failed.
    Assert,
    /// A replayed trace is not a behaviour of the spec.
    Rejected,
    /// There is no answer, because the spec could not be evaluated or the input is wrong.
    Error,
}

impl Verdict {
    fn of(report: &primed_engine::Report, pass: Self) -> Self {
        use primed_engine::Verdict as Found;
        match report.verdict {
            Found::Ok if pass == Self::Ok && report.is_bounded => Self::Incomplete,
            Found::Ok => pass,
            Found::Incomplete => Self::Incomplete,
            Found::Invariant => Self::Invariant,
            Found::Deadlock => Self::Deadlock,
            Found::ActionProperty => Self::ActionProperty,
            Found::Liveness => Self::Liveness,
            Found::Assumption => Self::Assumption,
            Found::Assert => Self::Assert,
            Found::Rejected => Self::Rejected,
            Found::Failed | Found::StaticError | Found::ConfigError | Found::EvalError => Self::Error,
        }
    }

    /// The last line of a report, where its diagnostics and its summary do not say it all.
    fn conclusion(self) -> &'static str {
        match self {
            Self::Sampled => "sampled: no violation in the random runs, which is not a proof.\n",
            Self::Accepted => "accepted: the trace is a behaviour of the spec.\n",
            Self::Incomplete => "incomplete: no violation in what was searched, which is not a proof.\n",
            _ => "",
        }
    }
}

/// The result of a check, a simulation or a replay.
///
/// It is displayed for people, with the trace and the quoted source, in words that may change.
#[derive(Clone, Debug)]
#[must_use = "a violation is in the report, and is no error or panic"]
#[non_exhaustive]
pub struct Report {
    /// The answer.
    pub verdict: Verdict,
    /// The name or text of the invariant, property or assumption that does not hold.
    pub violated: Option<String>,
    /// How far a check has searched.
    pub counts: Option<Counts>,
    /// How many runs a simulation has taken.
    pub samples: Option<u64>,
    /// The [seed](crate::Simulate::seed) with which a simulation's failing run comes first.
    pub failing_seed: Option<u64>,
    /// The way to the violation or the error, a simulation's longest run, or what was replayed. It may be empty.
    pub trace: Trace,
    /// What is wrong, and what deserves doubt. A pass may have warnings.
    pub diagnostics: Vec<Diagnostic>,
    text: String,
}

impl Report {
    /// `pass` is the verdict of this kind of run when it finds nothing.
    pub(super) fn of(outcome: &Outcome, pass: Verdict) -> Self {
        let (report, verdict) = (&outcome.report, Verdict::of(&outcome.report, pass));
        let counts = report.counts.map(Counts::of);
        let figures = counts.map(|Counts { distinct, generated, depth, .. }| {
            let (distinct, generated) = (summary::several(distinct, "distinct state"), summary::number(generated));
            format!("{distinct}, {generated} generated, depth {depth}\n")
        });
        let steps = report.trace.steps.iter().map(|step| Step::of(step, outcome.language)).collect();
        Self {
            verdict,
            violated: report.name.clone(),
            counts,
            samples: None,
            failing_seed: None,
            trace: Trace { steps, loop_start: output::json::loop_start(&report.trace) },
            diagnostics: diagnostics(outcome),
            text: text(outcome) + verdict.conclusion() + &figures.unwrap_or_default(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

/// Why a spec could not be loaded, or a step could not be taken.
///
/// Both `{}` and `{:?}` show the quoted source, so that `unwrap` and `?` in a test explain it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong, with any warnings.
    pub diagnostics: Vec<Diagnostic>,
    text: String,
}

impl Error {
    pub(super) fn of(outcome: &Outcome) -> Self {
        Self { diagnostics: diagnostics(outcome), text: text(outcome) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

fn text(outcome: &Outcome) -> String {
    let styled = output::escape::styled(&output::text(outcome, &Style::default())).to_string();
    anstream::adapter::strip_str(&styled).to_string()
}

fn diagnostics(outcome: &Outcome) -> Vec<Diagnostic> {
    outcome.report.diagnostics.iter().map(|found| Diagnostic::of(found, &outcome.sources)).collect()
}

/// The size of a search, counted as TLC does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The different states that were found.
    pub distinct: u64,
    /// The states that were found, each as often as it was.
    pub generated: u64,
    /// The levels of the search, of which the initial states are the first.
    pub depth: u64,
    /// The states whose successors have not been looked at.
    pub queued: u64,
}

impl Counts {
    pub(super) fn of(primed_engine::Counts { distinct, generated, depth, queue }: primed_engine::Counts) -> Self {
        Self { distinct, generated, depth, queued: queue }
    }
}

/// A behaviour, from its initial state on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The initial state, and then each step.
    pub steps: Vec<Step>,
    /// If it goes on for ever, the index of the state that follows the last. That is the last itself if it stutters.
    pub loop_start: Option<usize>,
}

impl Trace {
    /// The states alone, as [`Model::replay`](crate::Model::replay) takes them.
    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.steps.iter().map(|step| &step.state)
    }
}

/// A state, and how it was reached.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Step {
    /// The name of the action, or of the initial predicate.
    pub action: String,
    /// The values of the action's parameters.
    pub arguments: Vec<Value>,
    /// What `nondet` and `\E` chose on the way. Of two choices with one name, it has the later.
    pub picks: BTreeMap<String, Value>,
    /// The state after the step.
    pub state: State,
}

impl Step {
    pub(super) fn of(primed_engine::Step { label, state, .. }: &primed_engine::Step, language: Language) -> Self {
        let named = |all: &[Assignment]| -> State {
            all.iter().map(|(name, data)| (name.clone(), Value::of(data, language))).collect()
        };
        let arguments = label.args.iter().map(|data| Value::of(data, language)).collect();
        Self { action: label.name.clone(), arguments, picks: named(&label.picks), state: named(state) }
    }
}

/// An error, a warning or a note.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The stable name of its kind, such as `unknown-name`, as in the command's JSON.
    pub code: String,
    /// What is wrong, in words that may change.
    pub message: String,
    /// What to do about it. It may name a flag of the command.
    pub help: Option<String>,
    /// Where it is, unless it is about the whole run.
    pub location: Option<Location>,
}

impl Diagnostic {
    fn of(found: &primed_text::Diagnostic, sources: &Sources) -> Self {
        let severity = match found.severity {
            primed_text::Severity::Error => Severity::Error,
            primed_text::Severity::Warning => Severity::Warning,
            primed_text::Severity::Note => Severity::Note,
        };
        let location = found.span().map(|span| {
            let at = sources.location(span);
            Location { file: sources.file(span.file).path.clone(), line: at.line, column: at.column }
        });
        let (code, message) = (found.code.0.to_owned(), found.message.clone());
        Self { severity, code, message, help: found.help.clone(), location }
    }
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It decides the verdict.
    Error,
    /// The result may not mean what it seems to. `--strict` fails a pass that has one.
    Warning,
    /// It explains the result.
    Note,
}

/// A place in a source text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file. For an expression that was given to a [`Spec`](crate::Spec), it is only a name to show.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
}
