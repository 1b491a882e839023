//! `primed` checks Quint and TLA+ specs. This crate is its command; the README is the place to start.
//!
//! ```no_run
//! let exit_code = primed::run(["primed", "check", "queue.qnt", "--invariant", "safe"]);
//! assert_eq!(exit_code, 0);
//! ```

mod adjust;
mod cli;
mod commands;
mod interrupt;
mod load;
mod outcome;
mod output;
mod spelling;

use std::ffi::OsString;

pub use outcome::codes;

/// Runs a command line, whose first word is the program's name, and returns its exit code.
pub fn run<T: Into<OsString>>(words: impl IntoIterator<Item = T>) -> u8 {
    let words = words.into_iter().map(Into::into).collect();
    // Printing a value recurses as deeply as it nests.
    stacker::grow(primed_engine::STACK_BYTES, || commands::dispatch(words))
}
