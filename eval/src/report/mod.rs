//! Results as plain data, and the words for what went wrong.

pub mod codes;
mod deadlock;
mod describe;
mod explain;
mod trace;

use primed_checker::Counts;
use primed_text::{Diagnostic, Span};

use crate::Data;
pub(crate) use trace::Tracing;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Ok,
    Invariant,
    Deadlock,
    ActionProperty,
    Liveness,
    Assumption,
    Assert,
    Failed,
    Rejected,
    StaticError,
    ConfigError,
    EvalError,
    Incomplete,
}

/// A variable, a field of an alias or a pick, with its value.
pub type Assignment = (String, Data);

/// The action that took a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub name: String,
    pub args: Vec<Data>,
    /// What `nondet` and `\E` chose on the way.
    pub picks: Vec<Assignment>,
    /// The body of the action's definition.
    pub span: Option<Span>,
}

impl Label {
    /// As the spec would call it: `Send(s1, "lost")`.
    pub fn text(&self, language: primed_model::Language) -> String {
        let args: Vec<String> = self.args.iter().map(|arg| arg.text(language)).collect();
        if args.is_empty() { self.name.clone() } else { format!("{}({})", self.name, args.join(", ")) }
    }
}

/// Every state of a small model, the initial ones first, and the steps between them.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub states: Vec<Vec<Assignment>>,
    pub initial: usize,
    pub edges: Vec<(usize, usize, Label)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub label: Label,
    pub state: Vec<Assignment>,
    /// What the configuration's `ALIAS` shows instead.
    pub alias: Option<Vec<Assignment>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Finite,
    /// The last state repeats for ever.
    Stutters,
    /// The last state steps back to the one at this index.
    Loops(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub ending: Ending,
    /// The action that closes a loop.
    pub closing: Option<Label>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionCoverage {
    pub name: String,
    pub span: Span,
    pub fired: u64,
    pub found: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub verdict: Verdict,
    /// The property that does not hold.
    pub name: Option<String>,
    pub counts: Option<Counts>,
    /// Of a search on several machines, the states that this process holds.
    pub held: Option<u64>,
    pub trace: Trace,
    /// Further counterexamples, each with its property.
    pub others: Vec<(String, Trace)>,
    pub diagnostics: Vec<Diagnostic>,
    pub coverage: Vec<ActionCoverage>,
    pub graph: Option<Graph>,
    /// The run was bounded by request, so `Ok` is no proof.
    pub is_bounded: bool,
}

impl Report {
    pub fn new(verdict: Verdict, diagnostics: Vec<Diagnostic>) -> Self {
        Self { verdict, diagnostics, ..Self::default() }
    }
}
