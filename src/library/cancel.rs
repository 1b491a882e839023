//! Stopping runs from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// Stops checks and simulations, which then end as [`Incomplete`](crate::Verdict::Incomplete).
///
/// Its clones are the same switch. It may be given to any number of runs, and stays cancelled once it is.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<Switch>>);

#[derive(Debug, Default)]
struct Switch {
    is_cancelled: bool,
    /// Each run has a flag of its own, because it raises that itself when it reaches a limit.
    flags: Vec<Weak<AtomicBool>>,
}

impl Cancel {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the runs that have been given this, and those that will be. It does not wait for them.
    pub fn cancel(&self) {
        let mut switch = self.switch();
        switch.is_cancelled = true;
        switch.flags.drain(..).filter_map(|flag| flag.upgrade()).for_each(|flag| flag.store(true, Ordering::SeqCst));
    }

    /// The flag of one more run.
    pub(super) fn flag(&self) -> Arc<AtomicBool> {
        let mut switch = self.switch();
        let flag = Arc::new(AtomicBool::new(switch.is_cancelled));
        switch.flags.retain(|flag| flag.strong_count() > 0);
        switch.flags.push(Arc::downgrade(&flag));
        flag
    }

    fn switch(&self) -> MutexGuard<'_, Switch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
