//! What is wrong with a state or a step, without the trace that leads there.

use primed_interp::Machine;
use primed_text::Diagnostic;
use primed_value::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    Assumption,
    Invariant,
    ActionProperty,
    Liveness,
    Deadlock,
    Assertion,
    Error,
    /// The evaluation was told to stop.
    Stopped,
    /// The caches and the evaluator disagree.
    Inconsistent,
}

#[derive(Clone, Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    /// The property that does not hold.
    pub name: Option<String>,
    /// Only traced code explains a violation.
    pub diagnostic: Option<Diagnostic>,
    /// The state after the one that was being looked at, if the trace ends there.
    pub successor: Option<Vec<u64>>,
}

pub type Ruling<T = ()> = Result<T, Box<Flaw>>;

impl Flaw {
    pub fn new(kind: FlawKind, name: Option<&str>, diagnostic: Option<Diagnostic>) -> Box<Self> {
        Box::new(Self { kind, name: name.map(str::to_owned), diagnostic, successor: None })
    }

    /// Takes the fault of an evaluation that has failed.
    pub fn of(m: &mut Machine) -> Box<Self> {
        let fault = m.take_fault();
        let kind = match fault.problem {
            Problem::Interrupted => FlawKind::Stopped,
            Problem::Assertion(_) | Problem::Expectation => FlawKind::Assertion,
            _ => FlawKind::Error,
        };
        Self::new(kind, None, Some(m.explainer.fault(&m.world, fault)))
    }

    pub fn at(mut self: Box<Self>, successor: &[u64]) -> Box<Self> {
        self.successor = Some(successor.to_vec());
        self
    }
}
