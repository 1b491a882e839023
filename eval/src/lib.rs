//! The one evaluator of `primed`, and what is built directly on it: checking, simulation, tests and replay.
//!
//! Expressions become terms (`term`), and terms become closures (`compile`) that run on a `machine`. In a search
//! the states are packed into words (`state`), and results are cached by the bits that they read (`cache`).

mod cache;
mod check;
mod compile;
mod data;
mod evaluate;
mod fault;
mod host;
mod io;
mod machine;
mod replay;
mod report;
mod simulate;
mod state;
mod temporal;
mod term;
mod value;
mod world;

pub use check::{Caching, CheckOptions, Checkpointing, Extent, check};
pub use data::Data;
pub use evaluate::{Evaluation, TestOptions, TestResult, evaluate, test};
pub use primed_checker::Counts;
pub use primed_cluster::Membership;
pub use replay::{Observation, replay};
pub use report::{ActionCoverage, Assignment, Ending, Graph, Label, Report, Step, Trace, Verdict, codes};
pub use simulate::{SimulateOptions, Simulation, simulate};
pub use world::{Exec, Settings, World};

/// Runs recursive work with room on the stack for a few more levels.
#[inline]
fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 16 << 20, work)
}

/// Values may nest deeply, and comparing or dropping one recurses.
fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(primed_checker::STACK_BYTES, work)
}
