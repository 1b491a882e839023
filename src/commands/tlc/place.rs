//! Places in a spec, as TLC gives them.

use std::fmt;

use primed_text::{Location, Sources, Span};

/// The end is the last character, not the one after it.
pub struct Place {
    pub start: Location,
    pub end: Location,
    pub module: String,
}

impl Place {
    pub fn new(sources: &Sources, span: Span) -> Self {
        let file = sources.file(span.file);
        let last = sources.snippet(span).char_indices().next_back().map_or(0, |(at, _)| at as u32);
        let module = file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { start: file.location(span.start), end: file.location(span.start + last), module }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { start, end, module } = self;
        write!(
            f,
            "line {}, col {} to line {}, col {} of module {module}",
            start.line, start.column, end.line, end.column
        )
    }
}
