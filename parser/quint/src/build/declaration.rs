//! Declarations, imports and definitions.

use primed_text::{Diagnostic, Span};

use super::Builder;
use crate::ast::{Annotation, Decl, DeclId, DeclKind, Def, ExprKind, Import, Item, Mode, Name, Selection};
use crate::codes;
use crate::grammar::{Node, Rule, parts};
use crate::token::Kind;

/// How a pattern takes a value apart.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Tuple,
    Record,
}

impl Builder<'_> {
    pub fn declaration(&mut self, node: Node) -> Option<Vec<Item>> {
        let node = parts(node).next()?;
        let decls = match node.as_rule() {
            Rule::import => return Some(vec![Item::Import(self.import(node)?)]),
            Rule::export => return Some(vec![Item::Export(self.import(node)?)]),
            Rule::definition => vec![self.definition(node)?],
            Rule::destructuring => self.destructuring(node)?,
            Rule::type_definition => self.type_definition(node)?,
            rule => {
                let (span, doc) = (self.span(&node), self.doc_at(self.position(&node)));
                let mut parts = parts(node);
                let name = self.name(&parts.next()?);
                let kind = match rule {
                    Rule::constant => DeclKind::Const(self.type_(parts.next()?)?),
                    Rule::variable => DeclKind::Var(self.type_(parts.next()?)?),
                    _ => DeclKind::Assume(self.expr(parts.next()?)?),
                };
                vec![self.ast.add_decl(Decl { name, span, doc, kind })]
            }
        };
        Some(decls.into_iter().map(Item::Decl).collect())
    }

    fn import(&mut self, node: Node) -> Option<Import> {
        let span = self.span(&node);
        let mut parts = parts(node);
        let module = self.name(&parts.next()?);
        let (mut selection, mut overrides, mut file) = (None, Vec::new(), None);
        for part in parts {
            let at = self.position(&part);
            match part.as_rule() {
                Rule::overrides => {
                    for entry in self::parts(part) {
                        overrides.push((self.name(&entry), self.expr(self::parts(entry).last()?)?));
                    }
                }
                Rule::selection if self.tokens[at + 1].kind == Kind::Star => selection = Some(Selection::All),
                Rule::selection => selection = Some(Selection::One(self.name_at(at + 1))),
                Rule::alias => {
                    self.expect_word(at, if selection.is_some() { "from" } else { "as" });
                    if self.input.snippet(self.tokens[at].span) == "from" {
                        self.invalid_import(self.tokens[at + 1].span, "the path after `from` must be in quotes");
                    }
                    selection = Some(Selection::Qualified(self.name_at(at + 1)));
                }
                _ => {
                    self.expect_word(at, "from");
                    let span = self.tokens[at + 1].span;
                    file = Some(Name { text: self.input.snippet(span).trim_matches('"').into(), span });
                }
            }
        }
        if !overrides.is_empty() && matches!(selection, None | Some(Selection::One(_))) {
            self.invalid_import(span, "an instance must end in `.*` or `as Name`");
        }
        let selection = selection.unwrap_or_else(|| Selection::Qualified(module.clone()));
        Some(Import { module, selection, overrides, file, span })
    }

    fn expect_word(&mut self, at: usize, word: &str) {
        let Name { text, span } = self.name_at(at);
        if *text != *word && &*text != "from" {
            self.invalid_import(span, &format!("expected `{word}`, but found `{text}`"));
        }
    }

    fn invalid_import(&mut self, span: Span, message: &str) {
        let help = "write `import M.* from \"./file\"`, `import M as N`, or `import M(N = 1).*`";
        self.errors.push(Diagnostic::error(codes::SYNTAX, message).label(span, "in this import").help(help));
    }

    fn mode(&self, node: &Node) -> Mode {
        match self.token(node).kind {
            Kind::Pure if self.tokens[self.position(node) + 1].kind == Kind::Val => Mode::PureVal,
            Kind::Pure => Mode::PureDef,
            Kind::Val => Mode::Val,
            Kind::Def => Mode::Def,
            Kind::Action => Mode::Action,
            Kind::Run => Mode::Run,
            Kind::Temporal => Mode::Temporal,
            Kind::Invariant => Mode::Invariant,
            Kind::Observation => Mode::Observation,
            _ => Mode::Nondet,
        }
    }

    pub(super) fn definition(&mut self, node: Node) -> Option<DeclId> {
        let (span, doc) = (self.span(&node), self.doc_at(self.position(&node)));
        let mut parts = parts(node);
        let mode = self.mode(&parts.next()?);
        let name = self.name(&parts.next()?);
        let (mut params, mut written, mut body) = (Vec::new(), None, None);
        for part in parts {
            match part.as_rule() {
                Rule::params => params = self::parts(part).map(|param| self.param(param)).collect::<Option<_>>()?,
                Rule::type_ => written = Some(self.type_(part)?),
                _ => body = Some(self.expr(part)?),
            }
        }
        let untyped: Vec<DeclId> =
            params.iter().copied().filter(|param| matches!(self.ast[*param].kind, DeclKind::Param(None))).collect();
        let has_typed = untyped.len() < params.len();
        if has_typed && (written.is_none() || !untyped.is_empty()) {
            let (place, label) = match untyped.first() {
                Some(param) => (self.ast[*param].span, "this parameter has no type"),
                None => (name.span, "the result has no type"),
            };
            let message = format!("`{}` gives only some of its types", name.text);
            let help = format!("give all of them or none: `{} {}(x: int): bool = ...`", mode.keyword(), name.text);
            self.errors.push(Diagnostic::error(codes::PARTIAL_ANNOTATION, message).label(place, label).help(help));
        }
        let annotation = written.map(if has_typed { Annotation::Result } else { Annotation::Whole });
        Some(self.ast.add_decl(Decl { name, span, doc, kind: DeclKind::Def(Def { mode, params, annotation, body }) }))
    }

    fn param(&mut self, node: Node) -> Option<DeclId> {
        let name = self.name(&node);
        let written = parts(node).nth(1).and_then(|part| self.type_(part));
        Some(self.local(name, DeclKind::Param(written)))
    }

    /// A hidden definition of the whole value, then one for each name in the pattern.
    pub(super) fn destructuring(&mut self, node: Node) -> Option<Vec<DeclId>> {
        let mut parts = parts(node);
        let mode = self.mode(&parts.next()?);
        let pattern = parts.next()?;
        let body = Some(self.expr(parts.next()?)?);
        let whole = self.hidden_name(&pattern);
        let def = Def { mode, params: Vec::new(), annotation: None, body };
        let mut decls = vec![self.local(whole.clone(), DeclKind::Def(def))];
        let shape = if pattern.as_rule() == Rule::tuple_pattern { Shape::Tuple } else { Shape::Record };
        decls.extend(self.projections(&whole, shape, self.words(&pattern), mode));
        Some(decls)
    }

    pub(super) fn hidden_name(&self, pattern: &Node) -> Name {
        let span = self.span(pattern);
        Name { text: format!("#{}", span.start).into(), span }
    }

    pub(super) fn projections(&mut self, whole: &Name, shape: Shape, names: Vec<Name>, mode: Mode) -> Vec<DeclId> {
        let named = (1u32..).zip(names).filter(|(_, name)| !name.is_anonymous());
        named
            .map(|(position, name)| {
                let (builtin, key) = match shape {
                    Shape::Tuple => ("item", ExprKind::Int(position.into())),
                    Shape::Record => ("field", ExprKind::Str(name.text.clone())),
                };
                let args = vec![self.add(ExprKind::Name(whole.clone()), whole.span), self.add(key, name.span)];
                let body = Some(self.builtin(builtin, name.span, args, name.span));
                self.local(name, DeclKind::Def(Def { mode, params: Vec::new(), annotation: None, body }))
            })
            .collect()
    }
}
