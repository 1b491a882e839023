//! Writes a lowered Quint spec as a TLA+ module and a configuration, on which TLC finds the same states.
//!
//! `facts` learns what the core language leaves implicit, and `plan` orders and names the definitions.
//! `expressions`, `builtins` and `data` write their bodies as blocks of `layout`, and `module` puts them together.

mod builtins;
mod data;
mod expressions;
mod facts;
mod helpers;
mod layout;
mod module;
mod names;
mod plan;

use primed_model::{Language, Model};
use primed_text::{Code, Diagnostic, Sources, Span};

mod codes {
    primed_text::codes! {
        UNTRANSLATABLE = "untranslatable",
    }
}

/// The code of every diagnostic of a translation.
pub const CODES: &[&[Code]] = &[codes::ALL];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Translation {
    /// The module's name. TLC needs it in the file `{name}.tla`.
    pub name: String,
    pub module: String,
    pub config: String,
}

/// Translates a model from `primed_quint::load`. The module is called `name`, changed if TLA+ does not allow that.
pub fn translate(model: &Model, sources: &Sources, name: &str) -> Result<Translation, Diagnostic> {
    match model.language {
        Language::Quint => module::write(model, sources, names::module(name)),
        Language::Tla => Err(Diagnostic::error(codes::UNTRANSLATABLE, "this spec is already TLA+")
            .help("only a `.qnt` file can be translated")),
    }
}

fn untranslatable(what: &str, span: Span, help: &str) -> Diagnostic {
    Diagnostic::error(codes::UNTRANSLATABLE, format!("{what} cannot be translated for TLC"))
        .label(span, "here")
        .help(help)
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
