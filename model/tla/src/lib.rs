//! The TLA+ front end of `primed`: modules, names, levels and configurations.
//!
//! `resolve` checks syntax trees and turns them into a `tree::Spec`, in which every name is known. `configure` reads
//! the configuration against that, and `lower` copies what the model reaches into the core language.

mod codes;
mod configure;
mod editor;
mod library;
mod load;
mod lower;
mod order;
mod resolve;
mod tree;

use std::path::Path;

use primed_text::{Code, Diagnostic, FileId, Origin, Sources};

pub use editor::{analyze, analyze_config};
pub use load::load;

/// Every code that this front end reports.
pub const CODES: &[&[Code]] = &[primed_tla_parser::codes::ALL, codes::ALL];

/// Checks the syntax of one file, without loading the modules that it uses.
pub fn parse(sources: &mut Sources, path: &Path) -> Vec<Diagnostic> {
    match sources.load(path) {
        Ok(file) => {
            let text = &sources.file(file).text;
            let modules = primed_tla_parser::parse_file(text, file).into_iter().take(1);
            let check = |mut module| {
                primed_pluscal::reconcile(text, &mut module);
                module.diagnostics
            };
            modules.flat_map(check).collect()
        }
        Err(error) => vec![error.diagnostic(path)],
    }
}

/// A module's file as TLC must get it, if its PlusCal algorithm has no translation in it or an old one.
pub fn retranslated(sources: &Sources, file: FileId) -> Option<String> {
    let text = &sources.file(file).text;
    primed_pluscal::reconcile(text, primed_tla_parser::parse_file(text, file).first_mut()?)?.retranslated
}

/// Whether a line typed into the REPL is a declaration rather than an expression.
pub fn is_declaration(line: &str) -> bool {
    primed_tla_parser::is_declaration(line, Sources::default().add("", Origin::Argument, ""))
}
