//! The library behind `primed`: a model in, a report out.
//!
//! It chooses the algorithm, runs it on the model's transition system, confirms its answer, and explains it.
//!
//! - Every check that is asked for is made, or the report names it as not made.
//! - A search that stopped early is [`Verdict::Incomplete`], and a bounded one says that it is.
//! - Every counterexample has been replayed by the evaluator alone.

mod check;
mod diagrams;
mod evaluate;
mod host;
mod limits;
mod outline;
mod prepare;
mod prove;
mod replay;
mod report;
mod simulate;
mod step;
mod symbolic;

pub use check::options::{Asked, CheckOptions, Checkpointing, Exploration, Extent, Looks, Tuning};
pub use check::{check, verify, verify_alone};
pub use evaluate::{Evaluation, TestOptions, TestResult, evaluate, test};
pub use host::{Access, Exec, Settings};
pub use limits::within;
pub use prepare::prepare;
pub use primed_circuit::Backend;
pub use primed_cluster::{Membership, Secret};
pub use primed_explorer::Caching;
pub use primed_interp::{Cause, Input, Inputs, World};
pub use primed_system::{Counts, Host, STACK_BYTES};
pub use primed_value::Data;
pub use prove::{AnySize, Proof, ProofProgress, ProveOptions, prove};
pub use replay::log;
pub use replay::{Observation, Spelling, replay};
pub use report::deadlock::Disabled;
pub use report::{
    ActionCoverage, Assignment, Ending, ExpressionCoverage, Graph, Label, Report, Step, Trace, Verdict, codes,
};
pub use simulate::{Lengths, Sampling, SimulateOptions, Simulation, simulate};
pub use step::{disabled_in, steps_from};
pub use symbolic::{Engine, Solved};
