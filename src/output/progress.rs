//! A search's progress: one line that is redrawn on a terminal, and in a pipe a new line from time to time.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use primed_engine::Counts;
use primed_text::{Diagnostic, Sources};

use super::summary::number;

/// A quicker search shows no progress on a terminal.
const PATIENCE: Duration = Duration::from_millis(300);
/// In a pipe, the time between lines doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
const ERASE: &str = "\r\x1b[K";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    Terminal,
    Pipe,
}

/// What has been shown so far.
struct Shown {
    medium: Medium,
    last: Option<Duration>,
    diagnostics: usize,
}

impl Shown {
    /// What to write at this time since the start.
    fn update(&mut self, time: Duration, what: impl FnOnce() -> String) -> Option<String> {
        let [least, most] = PAUSES;
        let (due, start, end) = match self.medium {
            Medium::Terminal => (PATIENCE, "\r", "\x1b[K"),
            Medium::Pipe => (self.last.map_or(least, |last| last + last.min(most)), "progress: ", "\n"),
        };
        (time >= due).then(|| {
            self.last = Some(time);
            format!("{start}{}s: {}{end}", time.as_secs(), what())
        })
    }

    fn erase(&self) {
        if self.medium == Medium::Terminal && self.last.is_some() {
            write(ERASE);
        }
    }
}

fn write(text: &str) {
    drop(std::io::stderr().write_all(text.as_bytes()));
}

pub struct Progress {
    started: Instant,
    shown: Mutex<Shown>,
}

impl Progress {
    pub fn start() -> Self {
        let medium = if std::io::stderr().is_terminal() { Medium::Terminal } else { Medium::Pipe };
        Self { started: Instant::now(), shown: Mutex::new(Shown { medium, last: None, diagnostics: 0 }) }
    }

    pub fn say(&self, what: impl FnOnce() -> String) {
        let line = self.shown.lock().unwrap_or_else(PoisonError::into_inner).update(self.started.elapsed(), what);
        line.inspect(|line| write(line));
    }

    /// The diagnostics are those that should not wait for the end of a long search. Each is shown once.
    pub fn show(&self, counts: Counts, diagnostics: &[Diagnostic], sources: &Sources) {
        let (time, mut shown) = (self.started.elapsed(), self.shown.lock().unwrap_or_else(PoisonError::into_inner));
        // A log keeps all that it is given, so there they wait until they are worth having twice.
        if shown.medium == Medium::Terminal && time >= PATIENCE || time >= PAUSES[1] {
            for diagnostic in diagnostics.iter().skip(shown.diagnostics) {
                shown.erase();
                super::print_error(&super::diagnostic::render(diagnostic, sources));
                shown.diagnostics += 1;
            }
        }
        drop(shown);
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
        self.shown.get_mut().unwrap_or_else(PoisonError::into_inner).erase();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_gets_whole_lines_at_growing_intervals() {
        let mut shown = Shown { medium: Medium::Pipe, last: None, diagnostics: 0 };
        let lines: Vec<String> =
            (0..=200).filter_map(|at| shown.update(Duration::from_secs(at), || "x".into())).collect();
        assert_eq!(lines, [5, 10, 20, 40, 80, 140, 200].map(|at| format!("progress: {at}s: x\n")));
    }
}
