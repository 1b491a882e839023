//! What stops a run from outside: Ctrl-C and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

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

/// Makes a write past the limit on the size of files an error, where it would end the process without a word.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default()));
}
