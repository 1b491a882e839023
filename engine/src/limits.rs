//! Holds a run to its limits of time and memory from outside, so that they hold within one step too.

use std::iter::{once, repeat_with};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use primed_interp::{Cause, World};
use primed_system::{IN_BROWSER, STACK_BYTES};

pub const DEFAULT_MEMORY: usize = if IN_BROWSER { 1 << 30 } else { 4 << 30 };

/// Runs `work`, while another thread calls `look` after each interval until that returns true. Says whether it did.
pub fn watching<T>(
    intervals: impl Iterator<Item = Duration> + Send,
    look: impl Fn() -> bool + Send,
    work: impl FnOnce() -> T,
) -> (T, bool) {
    let (done, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watch = move || {
            intervals
                .map(|interval| waiting.recv_timeout(interval))
                .take_while(|end| *end == Err(RecvTimeoutError::Timeout))
                .any(|_| look())
        };
        let watcher = std::thread::Builder::new().spawn_scoped(scope, watch);
        let result = work();
        drop(done);
        (result, watcher.is_ok_and(|watcher| watcher.join().unwrap_or(false)))
    })
}

/// Runs `work`, and sets the flag if that takes too long. Also says whether it did.
pub fn within<T>(limit: Option<Duration>, interrupt: &AtomicBool, work: impl FnOnce() -> T) -> (T, bool) {
    match limit {
        Some(limit) => watching(once(limit), || !interrupt.swap(true, Ordering::Relaxed), work),
        None => (work(), false),
    }
}

/// Runs evaluation on a stack that is large enough for deeply nested values, and stops it if the process grows
/// well past so many bytes. A search keeps to its budget itself, but cannot look inside a step.
pub fn guarded<T>(world: &World, memory: usize, work: impl FnOnce() -> T) -> T {
    /// More than a process can grow by in a millisecond.
    const FASTEST: usize = 64 << 20;
    const SLACK: usize = 32 << 20;
    let resident = || memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
    let most = resident().saturating_add(memory).saturating_add(memory / 4 + SLACK);
    let look = || (resident() > most).then(|| world.signal.raise(Cause::Memory)).is_some();
    // Each look takes a core from a worker, so there are few while the limit is far.
    let interval = || Duration::from_millis((most.saturating_sub(resident()) / FASTEST).clamp(5, 100) as u64);
    let (result, _) = watching(repeat_with(interval), look, || stacker::grow(STACK_BYTES, work));
    world.signal.withdraw();
    result
}
