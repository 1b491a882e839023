//! Source files, spans and diagnostics: what every other crate of `primed` uses to point at text.

mod diagnostic;
mod sources;

pub use diagnostic::{Code, Diagnostic, Label, Severity, nearest};
pub use sources::{FileId, LoadError, Location, MAX_FILE_BYTES, Origin, SourceFile, Sources, Span};

/// The deepest nesting of expressions that a parser accepts.
pub const MAX_NESTING: usize = 2000;
