//! The sizes past which an algorithm is refused.

use primed_text::{Diagnostic, MAX_FILE_BYTES, Span};

use crate::codes;

/// Statements inside statements. Each `elsif`, each name of a `with` and each pair of braces is one level.
const MAX_DEPTH: usize = 250;
/// The statements and tokens that macros may expand to.
const MAX_EXPANSION: usize = 1_000_000;
/// More errors than this are noise.
pub const MAX_ERRORS: usize = 20;
pub const MAX_TRANSLATION_BYTES: usize = MAX_FILE_BYTES as usize / 2;

pub fn check_depth(depth: usize, at: Span) -> Result<(), Diagnostic> {
    if depth < MAX_DEPTH {
        return Ok(());
    }
    Err(Diagnostic::error(codes::TOO_LARGE, format!("statements are nested more than {MAX_DEPTH} deep"))
        .label(at, "the limit is reached here")
        .help("move the inner statements into a procedure"))
}

pub fn check_expansion(size: usize, at: Span) -> Result<(), Diagnostic> {
    if size <= MAX_EXPANSION {
        return Ok(());
    }
    Err(Diagnostic::error(codes::TOO_LARGE, format!("macros expand to more than {MAX_EXPANSION} tokens"))
        .label(at, "the limit is reached in this call")
        .help("use a procedure, or an operator in `define`"))
}

pub fn translation_too_large(at: Span) -> Diagnostic {
    Diagnostic::error(codes::TOO_LARGE, format!("the translation is larger than {} MiB", MAX_TRANSLATION_BYTES >> 20))
        .label(at, "this algorithm")
        .help("keep many variables in one function or record, since every step names each of them")
}
