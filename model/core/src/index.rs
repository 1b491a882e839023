//! What an editor needs to know of a spec's names.

use primed_text::{Diagnostic, Span};

/// The result of every static check. The index covers whatever could be understood, errors or not.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    /// What would fail only in a search. An editor shows these, since it runs none.
    pub hints: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub declarations: Vec<Declaration>,
    pub references: Vec<Reference>,
    /// One for each module of the file.
    pub scopes: Vec<ModuleScope>,
    /// Names that the language has itself, each with its signature.
    pub builtins: Vec<(String, String)>,
    pub fields: Vec<Field>,
    /// The `name_span` of each definition that a command can check.
    pub checks: Vec<(Span, Checkable)>,
}

/// The names that can be written at the top of a module, such as `I!Op`, each with the `name_span` that it means.
#[derive(Clone, Debug)]
pub struct ModuleScope {
    pub module: Span,
    pub names: Vec<(String, Span)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub name: String,
    /// The name after a dot where types say that this field may stand, and its type. `None` for anywhere.
    pub typed: Option<(Span, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkable {
    Specification,
    Invariant,
    Property,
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
