//! The host of a spec in a browser: the page's files, and no environment or program.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use primed_system::{Exit, Host, Instant, WriteMode};
use primed_view::escape::plain;

use crate::page;
use crate::protocol::Message;

/// A spec that prints in every state would bury the page in messages.
const MOST_LINES: usize = 1000;

/// What a spec writes lasts until the end of its run.
pub struct Browser {
    files: Mutex<BTreeMap<String, String>>,
    printed: AtomicUsize,
}

impl Browser {
    pub fn new(files: BTreeMap<String, String>) -> Self {
        Self { files: Mutex::new(files), printed: AtomicUsize::new(0) }
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn name(path: &str) -> &str {
    path.trim_start_matches("./")
}

impl Host for Browser {
    fn read(&self, path: &str) -> io::Result<String> {
        self.files().get(name(path)).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &str) -> io::Result<bool> {
        Ok(self.files().contains_key(name(path)))
    }

    fn write(&self, path: &str, text: &str, mode: WriteMode) -> io::Result<()> {
        let mut files = self.files();
        let file = files.entry(name(path).to_owned()).or_default();
        if mode == WriteMode::Replace {
            file.clear();
        }
        file.push_str(text);
        Ok(())
    }

    fn environment(&self, _: Option<&str>) -> io::Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    fn execute(&self, _: &[&str], _: &[(&str, String)]) -> io::Result<Exit> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "in a browser, a spec may start no program"))
    }

    fn now(&self) -> Duration {
        Instant::UNIX_EPOCH.elapsed()
    }

    fn seed(&self) -> u64 {
        0
    }

    fn print(&self, line: &str) {
        let printed = self.printed.fetch_add(1, Ordering::Relaxed);
        if printed <= MOST_LINES {
            let line = if printed < MOST_LINES { plain(line) } else { "(the rest is not shown)".to_owned() };
            page::send(&Message::Print { line });
        }
    }
}
