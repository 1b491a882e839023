//! A model cut into pieces that each touch little of a state.
//!
//! 1. `groups` splits the next-state action into groups, and predicates into clauses.
//! 2. `independence` works out what each group may ever read and write, for partial-order reduction.
//! 3. `learn` finds what each does read and write in a set of states, for decision diagrams.
//!
//! Nothing here gives a term a meaning of its own: every piece is run by the one evaluator.

mod groups;
mod independence;
mod learn;

pub use independence::Grouped;
pub use learn::{Relations, Tuning};
