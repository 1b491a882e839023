//! What an editor needs to know of a spec's names.

use primed_text::{Diagnostic, Span};

/// The result of every static check. The index covers whatever could be understood, errors or not.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
}

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub declarations: Vec<Declaration>,
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Module,
    Constant,
    Variable,
    Operator,
    Type,
    Variant,
    Parameter,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub kind: DeclarationKind,
    pub name_span: Span,
    pub whole: Span,
    /// Where a local name is visible. `None` for one at the top of a module.
    pub scope: Option<Span>,
    /// One line in the spec's syntax, with Quint's type.
    pub signature: String,
    pub doc: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub span: Span,
    /// The `name_span` of what it refers to.
    pub target: Span,
}
