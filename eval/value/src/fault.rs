//! Why an evaluation failed, as data.

use Problem::*;
use primed_model::{DefId, ExprId};
use primed_text::Span;

use crate::Value;

/// Evaluation has failed, and the evaluator holds the [`Fault`].
#[derive(Clone, Copy, Debug)]
pub struct Raised;

/// The result of an operation on values, which does not know where in the spec it is.
pub type Attempt<T> = Result<T, Box<Problem>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Boolean,
    Integer,
    String,
    Set,
    Function,
    Sequence,
    Variant,
}

#[derive(Clone)]
pub enum Problem {
    /// The machine already holds the fault.
    Raised,
    Interrupted,
    WrongKind {
        expected: Expected,
        found: Value,
    },
    Incomparable(Value, Value),
    OutsideDomain {
        function: Value,
        key: Value,
    },
    /// Quint's `set` at a key that the map does not have.
    NoKeyToUpdate {
        function: Value,
        key: Value,
    },
    ForeignElement {
        set: Value,
        item: Value,
    },
    NotATuple {
        length: usize,
        found: Value,
    },
    DivisionByZero,
    IntegerTooLarge,
    TooManyValues,
    TooManyInitialStates,
    TooDeep,
    NestedTooDeeply,
    TooManyParts,
    /// The values of all states together are too many.
    PoolFull,
    TooManySuccessors,
    /// Listing the set would not fit in memory.
    TooLarge(Value),
    Unlistable(Value),
    NothingToChoose(Value),
    NoCase,
    /// A variable that is read before it has a value.
    Unset {
        variable: usize,
        primed: bool,
    },
    /// Variables that an action or an initial predicate leaves without a value.
    Unassigned {
        variables: Vec<usize>,
        primed: bool,
    },
    Undefined(ExprId),
    /// With TLA+'s message, if there is one.
    Assertion(Option<Value>),
    /// A false `expect` of a Quint run.
    Expectation,
    /// A run goes on after an action that could not be taken.
    Stuck,
    Temporal,
    ExecRefused,
    /// The host does not allow this, for the reason given.
    Forbidden(String),
    /// Something that cannot be, whatever the spec.
    Internal(&'static str),
    Unsupported(String),
    Other(String),
}

impl From<Raised> for Box<Problem> {
    fn from(_: Raised) -> Self {
        Box::new(Problem::Raised)
    }
}

pub fn undefined(message: impl Into<String>) -> Box<Problem> {
    Box::new(Problem::Other(message.into()))
}

/// A definition that was being evaluated.
#[derive(Clone)]
pub struct Caller {
    pub def: DefId,
    pub span: Span,
    /// `None` for one that has no value to show.
    pub args: Vec<Option<Value>>,
}

#[derive(Clone)]
pub struct Fault {
    pub problem: Problem,
    pub span: Option<Span>,
    /// The operand that the problem is about, such as the function that was applied.
    pub subject: Option<Span>,
    /// Innermost first. Only traced code records them.
    pub callers: Vec<Caller>,
    /// Why a condition is false.
    pub reasons: Vec<primed_text::Label>,
}

impl Fault {
    pub fn new(problem: Problem, span: Option<Span>) -> Self {
        Self { problem, span, subject: None, callers: Vec::new(), reasons: Vec::new() }
    }

    pub fn is_interrupt(&self) -> bool {
        matches!(self.problem, Problem::Interrupted)
    }

    /// Whether the spec is at fault, and not a limit of ours or the user's.
    pub fn can_be_caught(&self) -> bool {
        !matches!(
            self.problem,
            Interrupted | TooDeep | NestedTooDeeply | TooLarge(_) | ExecRefused | Forbidden(_) | Internal(_)
        )
    }
}

#[cold]
pub fn internal(what: &'static str) -> Box<Problem> {
    Box::new(Problem::Internal(what))
}
