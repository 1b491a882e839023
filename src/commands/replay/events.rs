//! Reads a log one line at a time.

use std::io::{BufRead, Read};

use primed_engine::log::Event;
use primed_text::Diagnostic;
use serde_json::Value as Json;

use super::mapping::Mapping;
use crate::outcome::codes;
use crate::output::{Progress, summary};

const LONGEST_LINE: u64 = 16 << 20;

pub struct Events<'a> {
    input: Box<dyn BufRead>,
    mapping: &'a Mapping,
    /// The last line that was read, and its number.
    pub text: String,
    pub line: u64,
    /// The lines that were ignored, or said nothing of the spec.
    pub skipped: u64,
    progress: Progress,
}

impl<'a> Events<'a> {
    pub fn new(input: Box<dyn BufRead>, mapping: &'a Mapping) -> Self {
        Self { input, mapping, text: String::new(), line: 0, skipped: 0, progress: Progress::start() }
    }

    /// Says whether there was another line.
    fn read_line(&mut self) -> Result<bool, String> {
        let mut bytes = Vec::new();
        (self.line, self.text) = (self.line + 1, String::new());
        let length = self
            .input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut bytes)
            .map_err(|error| error.kind().to_string())?;
        if length as u64 == LONGEST_LINE {
            return Err(format!("it is longer than the limit of {} MiB", LONGEST_LINE >> 20));
        }
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err("the log is in UTF-16, and JSON lines are in UTF-8".into());
        }
        self.text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim_end().to_owned();
        Ok(length > 0)
    }

    fn read_event(&mut self) -> Result<Option<Event>, String> {
        while self.read_line()? {
            if self.line.is_multiple_of(1024) {
                self.progress.say(|| summary::several(self.line, "line"));
            }
            if self.text.is_empty() {
                continue;
            }
            let json: Json = serde_json::from_str(&self.text).map_err(|error| {
                format!("it is not JSON: {}", error.to_string().replace("at line 1 column", "at column"))
            })?;
            if !json.is_object() {
                return Err("it is not a JSON object".into());
            }
            match self.mapping.event(&json)? {
                Some(event) => return Ok(Some(Event { line: self.line, ..event })),
                None => self.skipped += 1,
            }
        }
        Ok(None)
    }
}

impl Iterator for Events<'_> {
    type Item = Result<Event, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let error = |line, why| Diagnostic::error(codes::BAD_LOG, format!("cannot read line {line} of the log: {why}"));
        self.read_event().map_err(|why| error(self.line, why)).transpose()
    }
}
