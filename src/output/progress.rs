//! The line that shows a search's progress on a terminal.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use primed_engine::Counts;

use super::summary::number;

/// A quicker search shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Progress {
    started: Instant,
    is_shown: AtomicBool,
}

impl Progress {
    pub fn start() -> Self {
        Self { started: Instant::now(), is_shown: false.into() }
    }

    /// For a run that counts something other than states.
    pub fn say(&self, what: impl FnOnce() -> String) {
        let time = self.started.elapsed();
        if time >= PATIENCE && std::io::stderr().is_terminal() {
            self.is_shown.store(true, Ordering::Relaxed);
            drop(std::io::stderr().write_all(format!("\r{}s: {}\x1b[K", time.as_secs(), what()).as_bytes()));
        }
    }

    /// The preface is what should not wait for the end of a long search.
    pub fn show(&self, counts: Counts, preface: impl FnOnce() -> String) {
        let time = self.started.elapsed();
        if time >= PATIENCE && std::io::stderr().is_terminal() {
            if !self.is_shown.swap(true, Ordering::Relaxed) {
                super::print_error(&preface());
            }
            let (states, queue) = (number(counts.distinct), number(counts.queue));
            let speed = number((counts.distinct as f64 / time.as_secs_f64()) as u64);
            let line = format!(
                "\r{}s: {states} states, {speed}/s, {queue} queued, depth {}\x1b[K",
                time.as_secs(),
                counts.depth
            );
            drop(std::io::stderr().write_all(line.as_bytes()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if *self.is_shown.get_mut() {
            drop(std::io::stderr().write_all(b"\r\x1b[K"));
        }
    }
}
