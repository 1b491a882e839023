//! Finds lemmas that make the invariants of a system inductive. All of it is guesswork, which a solver then judges.
//!
//! 1. `instance` gives each sort a few values, and `code` evaluates formulas on the states of such an instance.
//! 2. `sample` collects reachable states by random walks, and so also finds violations.
//! 3. `ground` and `induction` ask the SAT solver for a counterexample to induction: a state that satisfies all the
//!    lemmas so far, and from which a step breaks one.
//! 4. `schema` and `template` list what a lemma can say, with `classes` to keep unrelated integers apart.
//! 5. `separate` finds the shortest clause that is true of every sample and false of that state, and `word` writes it.
//! 6. `search` repeats the last three steps until no counterexample is left.
//!
//! The loop is that of endive (Schultz, Dardik and Tripakis, 2022), with clauses made on demand in place of a list of
//! candidates. If no clause tells a counterexample from the samples, no invariant in the language excludes it, so it
//! becomes a sample too and the lemmas that it refutes go, as in Houdini (Flanagan and Leino, 2001).

mod classes;
mod code;
mod ground;
mod hitting;
mod induction;
mod instance;
mod program;
mod sample;
mod schema;
mod search;
mod separate;
mod template;
mod word;

pub use instance::State;
pub use sample::Path;
pub use search::{Ending, Failing, Lemma, Patience, Problem, Ruling, Target, search};
