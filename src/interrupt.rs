//! What stops a run from outside: Ctrl-C, SIGTERM and the clock.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The first signal sets the flag. A second one, while it is set, ends the process.
pub fn on_signal() -> Arc<AtomicBool> {
    let interrupt = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        // Without a handler, a signal simply ends the process.
        drop(flag::register_conditional_shutdown(signal, 3, interrupt.clone()));
        drop(flag::register(signal, interrupt.clone()));
    }
    interrupt
}

/// Runs `work`, and sets the flag if that takes too long. Also says whether it did.
pub fn within<T>(limit: Option<Duration>, interrupt: &AtomicBool, work: impl FnOnce() -> T) -> (T, bool) {
    let Some(limit) = limit else { return (work(), false) };
    let (done, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let clock = scope.spawn(move || {
            let is_late = waiting.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
            interrupt.fetch_or(is_late, Ordering::Relaxed);
            is_late
        });
        let result = work();
        drop(done);
        (result, clock.join().unwrap_or(false))
    })
}

/// Makes a write past the limit on the size of files an error, where it would end the process without a word.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default()));
}
