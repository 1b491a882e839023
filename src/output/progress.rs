//! The line that shows a search's progress on a terminal.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use primed_engine::Counts;
use primed_text::{Diagnostic, Sources};

use super::summary::number;

/// A quicker search shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Progress {
    started: Instant,
    is_shown: AtomicBool,
    /// How many it has shown.
    diagnostics: AtomicUsize,
}

impl Progress {
    pub fn start() -> Self {
        Self { started: Instant::now(), is_shown: false.into(), diagnostics: 0.into() }
    }

    pub fn say(&self, what: impl FnOnce() -> String) {
        let time = self.started.elapsed();
        if time >= PATIENCE && std::io::stderr().is_terminal() {
            self.is_shown.store(true, Ordering::Relaxed);
            drop(std::io::stderr().write_all(format!("\r{}s: {}\x1b[K", time.as_secs(), what()).as_bytes()));
        }
    }

    /// The diagnostics are those that should not wait for the end of a long search. Each is shown once.
    pub fn show(&self, counts: Counts, diagnostics: &[Diagnostic], sources: &Sources) {
        let time = self.started.elapsed();
        if time >= PATIENCE && std::io::stderr().is_terminal() {
            for diagnostic in diagnostics.iter().skip(self.diagnostics.fetch_max(diagnostics.len(), Ordering::Relaxed))
            {
                drop(std::io::stderr().write_all(b"\r\x1b[K"));
                super::print_error(&super::diagnostic::render(diagnostic, sources));
            }
        }
        self.say(|| match counts {
            // Decision diagrams know only how many states they have.
            Counts { distinct, generated: 0, .. } => format!("at least {} states", number(distinct)),
            Counts { distinct, queue, depth, .. } => {
                let speed = number((distinct as f64 / time.as_secs_f64()) as u64);
                format!("{} states, {speed}/s, {} queued, depth {depth}", number(distinct), number(queue))
            }
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if *self.is_shown.get_mut() {
            drop(std::io::stderr().write_all(b"\r\x1b[K"));
        }
    }
}
