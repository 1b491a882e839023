//! A spec together with what to check of it.

use primed_text::Diagnostic;

use crate::{ExprId, Probe, Program, Rules, VarId};

/// Decides how values and advice are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Tla,
    Quint,
}

impl Language {
    /// The one of two wordings that is in this language.
    pub fn either<T>(self, tla: T, quint: T) -> T {
        match self {
            Self::Tla => tla,
            Self::Quint => quint,
        }
    }
}

/// A closed expression, under the name that a report gives it: its definition's, or its text.
#[derive(Clone, Debug)]
pub struct Formula {
    pub name: String,
    pub expr: ExprId,
}

#[derive(Clone, Debug, Default)]
pub enum Behavior {
    /// Only assumptions, tests or expressions.
    #[default]
    None,
    /// TLA+'s `init` speaks of unprimed variables; Quint's assigns them.
    Steps { init: Formula, next: Formula },
    /// A temporal formula, which the evaluator takes apart into an initial predicate, steps and fairness.
    Specification(Formula),
}

#[derive(Clone, Debug)]
pub struct Model {
    pub language: Language,
    pub rules: Rules,
    /// The main module.
    pub name: String,
    pub program: Program,
    /// The variables that make up a state, in the order that traces show them.
    pub state: Vec<VarId>,
    /// The variables of the state that stand for constants without a value. No step changes them.
    pub parameters: Vec<VarId>,
    /// What gives those their values, before the initial predicate.
    pub constant_init: Option<Formula>,
    pub behavior: Behavior,
    pub assumptions: Vec<Formula>,
    pub invariants: Vec<Formula>,
    /// Temporal formulas, `[][A]_v` and whole specifications included.
    pub properties: Vec<Formula>,
    /// Formulas of CTL, each of which must hold in every initial state.
    pub ctl: Vec<Formula>,
    pub constraints: Vec<Formula>,
    pub action_constraints: Vec<Formula>,
    pub view: Option<Formula>,
    pub symmetry: Option<Formula>,
    pub alias: Option<Formula>,
    pub postconditions: Vec<Formula>,
    pub check_deadlock: bool,
    /// [`crate::Request::expressions`], in order.
    pub expressions: Vec<Formula>,
    /// For [`crate::Goal::Test`], every definition without parameters that `quint test` could select.
    pub tests: Vec<Formula>,
    /// The names of the conditions that the spec says some state should meet.
    pub observations: Vec<String>,
    /// Other names that stored traces may have for variables.
    pub synonyms: Vec<(String, VarId)>,
    /// Where coverage is counted. A search with any must do without caches.
    pub probes: Vec<Probe>,
    pub warnings: Vec<Diagnostic>,
}

impl Model {
    pub fn new(language: Language, name: String, program: Program) -> Self {
        Self {
            language,
            rules: language.either(Rules::TLA, Rules::QUINT),
            name,
            state: (0..program.variables.len() as u32).map(VarId).collect(),
            program,
            parameters: Vec::new(),
            constant_init: None,
            behavior: Behavior::None,
            assumptions: Vec::new(),
            invariants: Vec::new(),
            properties: Vec::new(),
            ctl: Vec::new(),
            constraints: Vec::new(),
            action_constraints: Vec::new(),
            view: None,
            symmetry: None,
            alias: None,
            postconditions: Vec::new(),
            check_deadlock: language == Language::Tla,
            expressions: Vec::new(),
            tests: Vec::new(),
            observations: Vec::new(),
            synonyms: Vec::new(),
            probes: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
