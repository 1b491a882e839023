//! Quint text to syntax trees.
//!
//! logos splits the text into tokens. One pass over them matches brackets and settles what the grammar leaves
//! ambiguous, so that pest, which reads one character a token, never has to backtrack far. Declarations are parsed
//! one at a time, and an error in one does not hide the others.

pub mod ast;
mod brackets;
mod build;
pub mod codes;
mod explain;
mod grammar;
mod layout;
mod lexer;
mod parser;
mod token;

pub use parser::{Input, InputKind, input_kind, parse_declarations, parse_expression, parse_file};

/// Runs one level of a recursive walk, on a new piece of stack if this one is nearly full.
pub fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, walk)
}
