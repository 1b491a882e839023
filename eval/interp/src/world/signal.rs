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
}

impl Signal {
    pub fn new(flag: Arc<AtomicBool>) -> Self {
        Self { flag, cause: Mutex::default() }
    }

    pub fn flag(&self) -> &Arc<AtomicBool> {
        &self.flag
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Only the first cause counts.
    pub fn raise(&self, cause: Cause) {
        let mut first = self.cause.lock().unwrap_or_else(PoisonError::into_inner);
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
