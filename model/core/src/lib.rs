//! The core language that `primed` lowers Quint and TLA+ to.
//!
//! A front end takes a [`Request`] and gives a [`Model`]. By then there are no modules, instances,
//! constants or configuration: only definitions, variables and expressions over them.

mod builtin;
mod expr;
mod index;
mod model;
mod probe;
mod program;
mod reach;
mod request;
mod rules;

pub use builtin::Builtin;
pub use expr::{Binder, ExceptClause, Expr, ExprKind, MatchArm, Pattern};
pub use index::{Analysis, Checkable, Declaration, DeclarationKind, Field, Index, ModuleScope, Reference};
pub use model::{Behavior, Formula, Language, Model};
pub use probe::{Probe, ProbeKind};
pub use program::{DefId, Definition, ExprId, Local, LocalId, Program, Symbol, Symbols, VarId, Variable};
pub use reach::visit_reachable;
pub use request::{Failure, Goal, Request, Stage};
pub use rules::{Collections, Evaluation, MissingKey, Rules, SetOrder, StepRules};
