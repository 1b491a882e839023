//! `primed` checks Quint and TLA+ specs. This crate is its command, and a library for doing the same from Rust, such
//! as in a test that holds an implementation to its spec.
//!
//! | To | Call | A pass is |
//! | --- | --- | --- |
//! | Search every reachable state | [`Model::check`] | [`Verdict::Ok`] |
//! | Take random runs | [`Model::simulate`] | [`Verdict::Sampled`] |
//! | Tell whether a trace is a behaviour | [`Model::replay`], [`Model::replay_itf`] | [`Verdict::Accepted`] |
//! | Take one step at a time | [`Model::initial_states`], [`Model::successors`] | |
//!
//! An unoptimised build searches many times more slowly. To keep your own code quick to build and this fast, add:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 2
//! ```
//!
//! # Check a spec
//!
//! A [`Spec`] says where the spec is and what is to hold. Loading it gives a [`Model`], and checking that gives a
//! [`Report`]. This is `primed check specs/Queue.tla --const Capacity=3`:
//!
//! ```no_run
//! use primed::{Check, Spec, Verdict};
//!
//! let model = Spec::file("specs/Queue.tla").constant("Capacity", "3").load()?;
//! let report = model.check(&Check::new());
//! assert_eq!(report.verdict, Verdict::Ok, "{report}");
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! If that fails, `{report}` shows the trace and points at the source. The modules and the configuration may also
//! be strings, and PlusCal needs no translating:
//!
//! ```
//! use primed::{Check, Spec, Verdict};
//!
//! let kettle = r"
//! ---- MODULE Kettle ----
//! EXTENDS Units
//! CONSTANT Brim
//! VARIABLE water
//! Init == water = 0
//! Fill == water + Cup <= Brim /\ water' = water + Cup
//! Pour == water > 0 /\ water' = 0
//! Next == Fill \/ Pour
//! NoSpill == water <= Brim
//! ====";
//! let model = Spec::text("Kettle.tla", kettle)
//!     .module_text("Units.tla", "---- MODULE Units ----\nEXTENDS Naturals\nCup == 250\n====")
//!     .config_text("INIT Init NEXT Next CONSTANT Brim = 1000 INVARIANT NoSpill")
//!     .load()?;
//! let report = model.check(&Check::new());
//! assert_eq!(report.verdict, Verdict::Ok, "{report}");
//! assert_eq!(report.counts.map(|counts| counts.distinct), Some(5));
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! # Read a counterexample
//!
//! The rest of this page uses a till in Quint, which is in `TILL`:
//!
//! ```text
#![doc = include_str!("library/till.qnt")]
//! ```
//!
//! A violation is no Rust error. It is a [`Verdict`], with a [`Trace`] of [`Value`]s:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! use primed::{Check, Spec, Value, Verdict};
//!
//! let model = Spec::text("till.qnt", TILL).invariant("cash < 10").load()?;
//! let report = model.check(&Check::new());
//! assert_eq!(report.verdict, Verdict::Invariant);
//!
//! let actions: Vec<&str> = report.trace.steps.iter().map(|step| &*step.action).collect();
//! assert_eq!(actions, ["init", "pay", "pay"]);
//! assert_eq!(report.trace.steps[2].arguments, [Value::Int(5)]);
//! assert_eq!(report.trace.steps[2].state["cash"], Value::Int(10));
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! A spec that is wrong does not load, and its [`Error`] says where:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! let error = primed::Spec::text("till.qnt", TILL.replace("cash > 0", "cosh > 0")).load().unwrap_err();
//! assert_eq!(error.diagnostics[0].code, "unknown-name");
//! assert_eq!(error.diagnostics[0].location.as_ref().map(|at| at.line), Some(5));
//! ```
//!
//! # Drive your code with the spec
//!
//! A simulation that finds nothing has proved nothing, so it never says `Ok`. Its trace is a random run, which a
//! test can take its own code through:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! use primed::{Simulate, Spec, Value, Verdict};
//!
//! let model = Spec::text("till.qnt", TILL).invariant("cash >= 0").load()?;
//! for seed in 0..10 {
//!     let report = model.simulate(&Simulate::new().seed(seed).max_samples(1).max_steps(30));
//!     assert_eq!(report.verdict, Verdict::Sampled, "{report}");
//!
//!     let mut coins = Vec::new(); // The code under test.
//!     for step in &report.trace.steps {
//!         match (&*step.action, &step.arguments[..]) {
//!             ("pay", [Value::Int(coin)]) => coins.push(*coin),
//!             _ => coins.clear(),
//!         }
//!         assert_eq!(step.state["cash"], Value::Int(coins.iter().sum()));
//!     }
//! }
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! To choose the steps yourself, ask for them:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! # let model = primed::Spec::text("till.qnt", TILL).load()?;
//! let start = &model.initial_states()?[0];
//! let steps = model.successors(&start.state)?;
//! let cash: Vec<i64> = steps.iter().filter_map(|step| step.state["cash"].as_int()).collect();
//! assert_eq!(cash, [2, 5]);
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! # Hold your code's trace to the spec
//!
//! The other way round, record the states that your code goes through, and replay them:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! # let model = primed::Spec::text("till.qnt", TILL).load()?;
//! use primed::{State, Value, Verdict};
//!
//! let state = |cash| State::from([("cash".to_owned(), Value::Int(cash))]);
//! assert_eq!(model.replay(&[0, 5, 7, 0].map(state)).verdict, Verdict::Accepted);
//!
//! let report = model.replay(&[0, 5, 6, 0].map(state));
//! assert_eq!(report.verdict, Verdict::Rejected);
//! assert_eq!(report.trace.states().last(), Some(&state(6)));
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! # Watch a search, and stop it
//!
//! A search that is stopped, by a limit or by a [`Cancel`] on any thread, is [`Verdict::Incomplete`]. This till has
//! no end:
//!
//! ```
//! # const TILL: &str = include_str!("library/till.qnt");
//! use primed::{Cancel, Check, Spec, Verdict};
//!
//! let model = Spec::text("till.qnt", TILL.replace("cash < 20", "true")).load()?;
//! let cancel = Cancel::new();
//! let options = Check::new().cancel_with(&cancel).on_progress(move |counts| {
//!     if counts.distinct > 100 {
//!         cancel.cancel();
//!     }
//! });
//! assert_eq!(model.check(&options).verdict, Verdict::Incomplete);
//! # Ok::<(), primed::Error>(())
//! ```
//!
//! # What it leaves alone
//!
//! These calls print nothing, install no signal handler or allocator, and share nothing between runs, so tests may
//! make them side by side. They bring their own stack, and their threads end before they return.
//!
//! [`run`] is different: it is the whole command, which prints and handles signals. It is also the way to what the
//! types here leave out, such as checkpoints, induction and Quint's tests.
//!
//! ```no_run
//! let exit_code = primed::run(["primed", "check", "queue.qnt", "--invariant", "safe"]);
//! assert_eq!(exit_code, 0);
//! ```

#![warn(missing_docs)]

mod cli;
mod commands;
mod interrupt;
mod library;
mod load;
mod outcome;
mod output;
mod spelling;
mod versioned;

use std::ffi::OsString;

pub use library::{
    Cancel, Check, Counts, Diagnostic, Error, Location, Model, Report, Severity, Simulate, Spec, State, Step, Trace,
    Value, Verdict,
};
pub use outcome::codes;

/// Runs a command line, whose first word is the program's name, and returns its exit code.
pub fn run<T: Into<OsString>>(words: impl IntoIterator<Item = T>) -> u8 {
    let words = words.into_iter().map(Into::into).collect();
    library::on_large_stack(|| commands::dispatch(words))
}
