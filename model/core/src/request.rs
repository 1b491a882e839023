//! What a command asks of a front end.

use std::path::PathBuf;

use primed_text::Diagnostic;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Search or simulate: the model needs its behaviour, and a value for each constant.
    #[default]
    Explore,
    /// Run tests. A constant without a value is an error only where it is read.
    Test,
    /// Evaluate expressions. Constants are as for `Test`, and a configuration only gives them values.
    Evaluate,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub goal: Goal,
    /// `None` is an empty module in which the standard operators are visible.
    pub spec: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// Folders to search for modules, after the spec's own.
    pub library: Vec<PathBuf>,
    pub main: Option<String>,
    pub init: Option<String>,
    pub step: Option<String>,
    /// Names or expressions. If there are any here or in `properties`, they replace the configuration's.
    pub invariants: Vec<String>,
    pub properties: Vec<String>,
    /// Formulas of CTL. Only in these do `AG` and its like, applied to arguments, name operators.
    pub ctl: Vec<String>,
    /// Check no invariant at all, whatever the spec declares or the configuration lists.
    pub no_invariants: bool,
    /// Conditions on a state, whose first state ends the search. The loader passes these and the next to a front end
    /// among `expressions`.
    pub sought: Vec<String>,
    /// Conditions outside which a state is neither counted, checked nor explored.
    pub constraints: Vec<String>,
    /// A false assumption gives a warning, and the run goes on.
    pub allows_false_assumptions: bool,
    /// Names, each with the text of an expression.
    pub constants: Vec<(String, String)>,
    /// A predicate on the constants that have no value. Only the symbolic engine can check such a model.
    pub constant_init: Option<String>,
    pub deadlock: Option<bool>,
    /// Declarations typed into the REPL, read as if they ended the main module. A later one shadows an earlier.
    pub declarations: Vec<String>,
    /// Further expressions of any level, in the scope of the main module.
    pub expressions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The spec is wrong.
    Static,
    /// The configuration or a flag is wrong.
    Config,
}

/// At least one error, with any warnings.
#[derive(Clone, Debug)]
pub struct Failure {
    pub stage: Stage,
    pub diagnostics: Vec<Diagnostic>,
}
