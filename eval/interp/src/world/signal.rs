//! How a run is told to stop, and why it was.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Whoever shares the flag has raised it.
    Outside,
    /// The spec said `TLCSet("exit", TRUE)`.
    Exit,
    Memory,
}

#[derive(Default)]
pub struct Signal {
    flag: Arc<AtomicBool>,
    cause: Mutex<Option<Cause>>,
    is_reprieved: AtomicBool,
    /// It takes the place of the flag during a reprieve.
    second: Arc<AtomicBool>,
}

impl Signal {
    pub fn new(flag: Arc<AtomicBool>) -> Self {
        Self { flag, ..Self::default() }
    }

    pub fn flag(&self) -> &Arc<AtomicBool> {
        if self.is_reprieved.load(Ordering::Relaxed) { &self.second } else { &self.flag }
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.flag.load(Ordering::Relaxed) && self.flag().load(Ordering::Relaxed)
    }

    /// Lets a run that has been stopped do one more thing, under a flag of its own. The first flag stays raised, since
    /// others may share it.
    pub fn reprieve<T>(&self, work: impl FnOnce() -> T) -> T {
        self.second.store(false, Ordering::SeqCst);
        self.is_reprieved.store(true, Ordering::SeqCst);
        let result = work();
        self.is_reprieved.store(false, Ordering::SeqCst);
        result
    }

    /// Only the first cause counts.
    pub fn raise(&self, cause: Cause) {
        let mut first = self.cause.lock().unwrap_or_else(PoisonError::into_inner);
        self.second.store(true, Ordering::SeqCst);
        if !self.flag.swap(true, Ordering::SeqCst) {
            *first = Some(cause);
        }
    }

    pub fn cause(&self) -> Option<Cause> {
        let cause = *self.cause.lock().unwrap_or_else(PoisonError::into_inner);
        self.is_raised().then(|| cause.unwrap_or(Cause::Outside))
    }

    /// Lowers the flag if the run raised it itself, so that later runs which share the flag can go on.
    pub fn withdraw(&self) {
        if self.cause.lock().unwrap_or_else(PoisonError::into_inner).take().is_some() {
            self.flag.store(false, Ordering::SeqCst);
        }
    }
}
