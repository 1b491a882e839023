//! Results as plain data, and the words for what went wrong.

pub mod codes;
pub mod coverage;
pub mod deadlock;
pub mod describe;
pub mod explain;
pub mod lasso;
pub mod refinement;
pub mod reporter;
pub mod trace;

use primed_explorer::{Flaw, FlawKind};
use primed_interp::{Cause, Inputs, Machine, World};
use primed_system::Counts;
use primed_text::{Diagnostic, Span};
use primed_value::Data;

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
    /// What Quint calls the step, which is less telling where the action has no alternatives.
    pub taken: String,
    pub args: Vec<Data>,
    /// What `nondet` and `\E` chose on the way.
    pub picks: Vec<Assignment>,
    /// The body of the action's definition.
    pub span: Option<Span>,
    /// The part of an algorithm that the action was made from: `process Node`.
    pub owner: Option<String>,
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

impl Ending {
    /// Of so many states, the last of which steps back to this one.
    pub(crate) fn of_loop(start: usize, states: usize) -> Self {
        if start + 1 == states { Self::Stutters } else { Self::Loops(start) }
    }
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

/// How often one of the model's probes held, and how often it did not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpressionCoverage {
    pub span: Span,
    pub kind: primed_model::ProbeKind,
    pub definition: String,
    pub held: u64,
    pub failed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub verdict: Verdict,
    /// The property that does not hold.
    pub name: Option<String>,
    pub counts: Option<Counts>,
    /// The exact number of states that decision diagrams have found, which may be past what `counts` can hold.
    pub counted: Option<num_bigint::BigUint>,
    pub exploration: crate::Exploration,
    /// Of a search on several machines, the states that this process holds.
    pub held: Option<u64>,
    pub statistics: Option<primed_checker::Statistics>,
    pub trace: Trace,
    /// Further counterexamples, each with its property.
    pub others: Vec<(String, Trace)>,
    pub diagnostics: Vec<Diagnostic>,
    pub coverage: Vec<ActionCoverage>,
    pub expressions: Vec<ExpressionCoverage>,
    pub graph: Option<Graph>,
    /// The run was bounded by request, so `Ok` is no proof.
    pub is_bounded: bool,
    /// `None` unless the symbolic engine gave the answer.
    pub solved: Option<crate::symbolic::Solved>,
    /// What stopped a run that is incomplete, unless the search did so itself.
    pub stopped_by: Option<Cause>,
    /// What the spec read from outside.
    pub inputs: Inputs,
}

impl Report {
    pub fn new(verdict: Verdict, diagnostics: Vec<Diagnostic>) -> Self {
        Self { verdict, diagnostics, ..Self::default() }
    }
}

impl From<Box<Flaw>> for Box<Report> {
    fn from(flaw: Box<Flaw>) -> Self {
        let verdict = match flaw.kind {
            FlawKind::Assumption => Verdict::Assumption,
            FlawKind::Invariant => Verdict::Invariant,
            FlawKind::ActionProperty => Verdict::ActionProperty,
            FlawKind::Liveness => Verdict::Liveness,
            FlawKind::Deadlock => Verdict::Deadlock,
            FlawKind::Assertion => Verdict::Assert,
            FlawKind::Error | FlawKind::Inconsistent => Verdict::EvalError,
            FlawKind::Stopped => Verdict::Incomplete,
        };
        let inconsistent = (flaw.kind == FlawKind::Inconsistent).then(|| {
            Diagnostic::error(codes::INTERNAL, "the audit found a state on which the caches and the evaluator disagree")
                .help("this is a fault of primed: please report it, and run again with `--no-cache`")
        });
        Box::new(Report {
            name: flaw.name,
            ..Report::new(verdict, flaw.diagnostic.into_iter().chain(inconsistent).collect())
        })
    }
}

impl Report {
    /// Of a run that the machine's pending fault ends.
    pub(crate) fn of_fault(m: &mut Machine) -> Box<Self> {
        Flaw::of(m).into()
    }

    /// Adds what the world has noted on the way.
    pub(crate) fn closed(mut self, world: &World) -> Self {
        let doubts = world.take_doubts();
        // Workers run ahead of a violation, so what else they have met by then is a matter of chance.
        if self.verdict == Verdict::Ok {
            self.diagnostics.extend(doubts);
        }
        self.stopped_by = world.signal.cause().filter(|_| self.verdict == Verdict::Incomplete);
        Self { inputs: world.host.inputs(), expressions: coverage::of_expressions(world), ..self }
    }
}
