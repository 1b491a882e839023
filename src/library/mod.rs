//! The library: a [`Spec`] is loaded as a [`Model`], which is checked, simulated, stepped and replayed.
//!
//! The commands `check`, `verify`, `run` and `replay` take the same way. They fill in the fields that only this crate
//! sees, and get the engine's whole report, of which a [`Report`] is the part that is promised.
//!
//! - Nothing here prints, handles a signal or keeps anything between calls.
//! - What recurses runs on a stack of its own, and what is handed out nests only so deeply.

mod adjust;
mod cancel;
pub(crate) mod load;
mod model;
mod options;
mod report;
pub(crate) mod runs;
mod spec;
mod value;

pub(crate) use adjust::{expressions, never, suggest_waiver};
pub use cancel::Cancel;
pub use model::Model;
pub use options::{Check, Simulate};
pub use report::{Counts, Diagnostic, Error, Location, Report, Severity, Step, Trace, Verdict};
pub use spec::Spec;
pub use value::{State, Value};

/// Parsing, and printing or dropping a value, recurse as deeply as the input nests.
pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(primed_engine::STACK_BYTES, work)
}
