//! PlusCal, from the comment that holds an algorithm to TLA+.
//!
//! A translation goes through these stages, each in a module of its own: `layout` finds the algorithm, `lexer` and
//! `parser` read it, `macros` expands calls, `labels` checks and adds labels, `names` renames what would clash,
//! `steps` cuts each routine into steps, and `emit` writes them. `reconcile` decides whether a module is checked by its
//! algorithm or by the translation in it, and `rewrite` puts a new translation there.
//!
//! Invariants:
//! - The names, the states and the checksums are those of the standard translator.
//! - Every span that leaves this crate is in the user's file. Generated text has the span of the statement that it
//!   stands for. If it only keeps track of control, as `pc[self] = "a"` does, its span is empty.
//! - Nothing here reads or writes a file.

mod ast;
mod checksum;
pub mod codes;
mod emit;
mod expr;
mod fairness;
mod labels;
mod layout;
mod lexer;
mod limits;
mod macros;
mod map;
mod meaning;
mod names;
mod options;
mod outline;
mod parser;
mod reconcile;
mod rewrite;
mod steps;
mod translation;

pub use options::{Fairness, Options, Version};
pub use outline::{Outline, Symbol, SymbolKind};
pub use reconcile::reconcile;
pub use rewrite::{Rewrite, rewrite};

/// The constant that a variable without a first value starts as.
pub const DEFAULT_VALUE: &str = "defaultInitValue";
