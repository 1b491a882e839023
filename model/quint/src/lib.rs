//! The meaning of Quint: modules, names, types and effects, and lowering to the core language.
//!
//! The passes run in the order `files`, `names`, `types`, `effects`, `lower`. Each leaves the syntax trees as they
//! are, and keeps what it learns in tables of its own.

mod analysis;
mod builtin;
mod codes;
mod effects;
mod files;
mod load;
mod lower;
mod names;
mod query;
mod types;
mod words;

use std::path::Path;

use primed_quint_parser::ast::Ast;
use primed_quint_parser::{Input, InputKind, input_kind, parse_file};
use primed_text::{Code, Diagnostic, Origin, Sources};

pub use analysis::analyze;
pub use load::load;

/// The code of every diagnostic about Quint.
pub const CODES: &[&[Code]] = &[primed_quint_parser::codes::ALL, codes::ALL];

/// A main module that need not exist, and is then empty. It is the name that Quint's REPL uses.
pub const EMPTY_MODULE: &str = "__repl__";

/// The code of the warning about a choice that only a simulation can make.
pub const RANDOM_CHOICE: Code = codes::MISPLACED_CHOICE;

/// Checks the syntax of one file, without reading its imports.
pub fn parse(sources: &mut Sources, path: &Path) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    match sources.load(path) {
        Ok(file) => drop(parse_file(&mut Ast::default(), Input { file, text: &sources.file(file).text }, &mut errors)),
        Err(error) => errors.push(error.diagnostic(path)),
    }
    errors
}

/// Whether a line typed into the REPL declares something, rather than being an expression.
pub fn is_declaration(text: &str) -> bool {
    let file = Sources::default().add("<input>", Origin::Argument, "");
    input_kind(Input { file, text }) != InputKind::Expression
}

fn in_source_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(Diagnostic::span);
    diagnostics
}
