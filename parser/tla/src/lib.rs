//! TLA+ modules and TLC configurations, from text to syntax trees.
//!
//! logos splits the text into tokens. pest then reads them one a line, each followed by its indentation, which lets
//! its stack enforce the alignment of bulleted lists. Precedence is resolved afterwards, as the tree is built.

// Each spelling of an operator is one more attribute for logos to expand.
#![recursion_limit = "512"]

pub mod ast;
mod build;
pub mod codes;
pub mod config;
mod explain;
mod grammar;
mod lexer;
mod nesting;
mod operators;
mod reader;
mod spans;
mod token;

pub use operators::binds_as_loosely_as_equals;
pub use reader::{
    Parsed, is_declaration, parse_declarations, parse_declarations_in, parse_expression, parse_expression_in,
    parse_file,
};

/// Runs one level of a recursive walk over a tree, on a new stack if this one is nearly full.
pub fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, walk)
}
