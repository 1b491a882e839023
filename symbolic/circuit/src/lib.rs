//! Circuits over Booleans and integers, and the solvers that are asked about them.
//!
//! 1. `circuit` builds a graph in which equal gates are one, and constants are folded.
//! 2. `sat` gives it to the built-in SAT solver, with each integer as wide as its bounds need.
//! 3. `smt` gives it to another program, which `process` runs, over SMT-LIB.
//! 4. `solver` chooses between the two for each question.
//!
//! Integers never overflow. [`Answer::Never`] is exact: where a width had to be assumed, the answer says so. Each
//! [`Solution`] is checked against the circuit before it is handed out. This crate knows nothing of specs.

mod bounds;
mod circuit;
mod process;
mod sat;
mod smt;
mod solution;
mod solver;

pub use bounds::Bounds;
pub use circuit::{Bit, Circuit, Num};
pub use process::Process;
pub use solution::Solution;
pub use solver::{Answer, Backend, Solver, Unknown};
