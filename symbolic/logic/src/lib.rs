//! Transition systems in many-sorted first-order logic, and what it takes to prove their invariants.
//!
//! 1. `expr` is the terms and formulas, `build` makes and simplifies them, and `substitute` rewrites them.
//! 2. `system` is a transition system over those, and `obligation` all that must be unsatisfiable for a proof.
//! 3. `script` writes an obligation in SMT-LIB, with what `sets` knows about sets and their sizes.
//! 4. `phrase` and `vocabulary` are what lemmas are made of, each with its wording in the spec's language.
//!
//! A proof rests on the first three alone. This crate knows nothing of specs, and runs no solver.

mod build;
mod expr;
mod obligation;
mod phrase;
mod script;
mod sets;
mod substitute;
mod system;
mod vocabulary;

pub use expr::{Binding, Expr, Head, Op, Sort, Symbol, Var};
pub use obligation::{Claim, Obligation, Subject, obligations};
pub use phrase::{Notation, Phrase, Step};
pub use sets::Theory;
pub use system::{Action, Declaration, Definition, Hazard, Interpretation, Role, System};
pub use vocabulary::{Collection, Guard, Reading, Threshold, Vocabulary};
