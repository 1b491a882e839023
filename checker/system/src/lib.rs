//! The traits between a model and the algorithms of `primed`, and the plain data that crosses them.
//!
//! An algorithm sees a model only as a [`TransitionSystem`], and a spec sees the world only as a [`Host`].
//!
//! A state is a few words. Trailing words that are zero do not count, so a system may widen its states while a
//! search is under way. Two states are the same exactly if their keys are.

#[cfg(target_family = "wasm")]
mod clock;
mod courier;
mod formula;
pub mod partitioned;
mod prefetch;
pub mod relational;
mod seeds;
mod states;
mod successors;

use std::io;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
#[cfg(not(target_family = "wasm"))]
pub use std::time::Instant;

#[cfg(target_family = "wasm")]
pub use clock::Instant;
pub use courier::{Courier, Inbox, varint};
pub use formula::{Ctl, Fair, Ltl, Paths, Strength};
pub use prefetch::{prefetch, prefetch_all, prefetch_atomic};
pub use seeds::{Candidates, Factor, Seeds};
pub use states::{Rows, States, trimmed};
pub use successors::{Candidate, Step, Successors, hash};

/// What the threads of a search share.
pub trait TransitionSystem: Sync {
    type Worker: Worker;

    fn worker(&self) -> Self::Worker;

    /// The search ends soon after this is set.
    fn interrupt(&self) -> &AtomicBool;

    /// The memory that it and its workers take.
    fn bytes(&self) -> usize;

    /// What it has read from outside, which a checkpoint depends on.
    fn inputs(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// What a checkpoint needs to make sense of the states.
    fn snapshot(&self) -> io::Result<Vec<u8>>;

    /// Is told the counts from time to time.
    fn progress(&self, _: Counts) {}
}

/// One thread's means of looking at states.
pub trait Worker {
    /// What ends the search: a violation or an error.
    type Finding: Send;

    /// Comes before each run of states.
    fn begin(&mut self, position: Position);

    /// Does the work for up to [`BATCH`] states, if it can and finds nothing. Otherwise it adds nothing, and is
    /// given the states one by one.
    fn at_once(&mut self, work: Work, states: States, successors: &mut Successors) -> bool;

    /// Adds those that are initial states. Those that come before a finding still count.
    fn start(&mut self, candidates: &Candidates, states: &mut Successors) -> Result<(), Self::Finding>;

    /// Adds the successors. Those that come before a finding still count.
    fn expand(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding>;

    fn check(&mut self, state: &[u64]) -> Result<(), Self::Finding>;

    /// Adds the state with its labels, and then each distinct successor, itself included, with the labels of
    /// the step to it.
    fn label(&mut self, state: &[u64], successors: &mut Successors) -> Result<(), Self::Finding>;

    /// `None` if its states cannot leave the process.
    fn courier(&mut self) -> Option<&mut dyn Courier> {
        None
    }
}

pub type Finding<S> = <<S as TransitionSystem>::Worker as Worker>::Finding;

/// Takes the states of a search in order, each followed by its edges.
pub trait LabelledGraph {
    /// How many it has.
    fn states(&self) -> u64;

    fn add_state(&mut self, labels: &[u64]);

    /// Adds an edge from the state added last. One to a state that the graph does not have yet is not followed.
    fn add_edge(&mut self, to: u32, labels: &[u64]);

    /// Replaces the targets of the edges from the states from `first` on, in the order in which they were added.
    fn retarget(&mut self, first: u64, target: &mut dyn FnMut(u32) -> u32);

    /// The memory that it needs however much goes to disk, unless the disk has failed.
    fn fixed_bytes(&self) -> io::Result<usize>;
}

/// All that a spec can touch outside itself. Paths are as the spec wrote them.
///
/// A host that does not allow something fails with [`io::ErrorKind::Unsupported`], which a spec cannot catch.
pub trait Host: Send + Sync {
    fn read(&self, path: &str) -> io::Result<String>;

    fn exists(&self, path: &str) -> io::Result<bool>;

    fn write(&self, path: &str, text: &str, mode: WriteMode) -> io::Result<()>;

    /// The environment variable of this name if it is set, or with no name all of them.
    fn environment(&self, name: Option<&str>) -> io::Result<Vec<(String, String)>>;

    /// Runs a program to its end.
    fn execute(&self, command: &[&str], environment: &[(&str, String)]) -> io::Result<Exit>;

    /// The time since 1970.
    fn now(&self) -> Duration;

    /// Where all random choices start from.
    fn seed(&self) -> u64;

    fn print(&self, line: &str);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    Replace,
    Append,
}

/// How a program ended.
pub struct Exit {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Check,
    Expand,
    Label,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub distinct: u64,
    pub generated: u64,
    pub depth: u64,
    /// States that have not been expanded.
    pub queue: u64,
}

/// Where in the search a run of states is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// The initial states are level 1.
    pub level: u64,
    pub counts: Counts,
}

/// The most states that a worker looks at together.
pub const BATCH: usize = 256;

/// The size of the stack that a worker needs, since values may nest deeply.
pub const STACK_BYTES: usize = if IN_BROWSER { 32 << 20 } else { 256 << 20 };

/// Whether this is WebAssembly, which has one thread, no disk, and addresses of 32 bits.
pub const IN_BROWSER: bool = cfg!(target_family = "wasm");
