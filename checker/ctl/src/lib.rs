//! Finds the states that satisfy a formula of CTL over the fair paths (Clarke, Emerson and Sistla, 1986).
//!
//! 1. `sets` evaluates a formula by operations on sets of states, however those are held.
//! 2. `explicit` gives those operations for a labelled graph, each in linear time.
//! 3. `evidence` follows a false formula down to a part of it, along a path or round a loop.

mod evidence;
mod explicit;
mod sets;

pub use evidence::{Counterexample, Fact, counterexample};
pub use explicit::Explicit;
pub use sets::{StateSets, fairly, satisfying, violating};
