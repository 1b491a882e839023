//! Types and their definitions.

use primed_text::{Diagnostic, Span};

use super::Builder;
use crate::ast::{Decl, DeclId, DeclKind, Type, TypeId, TypeKind};
use crate::grammar::{Node, Rule, parts};
use crate::token::Kind;
use crate::{codes, with_stack};

impl Builder<'_> {
    /// The type, then the constructors of its variants.
    pub(super) fn type_definition(&mut self, node: Node) -> Option<Vec<DeclId>> {
        let (span, doc) = (self.span(&node), self.doc_at(self.position(&node)));
        let mut parts = parts(node);
        let name = self.name(&parts.next()?);
        let last = name.text.rsplit("::").next()?;
        if last.starts_with(|first: char| first.is_ascii_lowercase()) {
            let help = format!("write `{}{}`", last[..1].to_uppercase(), &last[1..]);
            let error = Diagnostic::error(codes::INVALID_NAME, "the name of a type must start with a capital letter");
            self.errors.push(error.label(name.span, "this would be a type variable").help(help));
        }
        let (mut params, mut body, mut variants) = (Vec::new(), None, Vec::new());
        for part in parts {
            match part.as_rule() {
                Rule::type_params => params = self.words(&part),
                Rule::sum => {
                    let span = self.span(&part);
                    for variant in self::parts(part) {
                        let tag = self.simple_name(&variant);
                        variants.push((tag, self::parts(variant).nth(1).and_then(|payload| self.type_(payload))));
                    }
                    body = Some(self.add_type(TypeKind::Sum(variants.clone()), span));
                }
                _ => body = Some(self.type_(part)?),
            }
        }
        let owner = self.ast.add_decl(Decl { name, span, doc, kind: DeclKind::Type { params, body } });
        let constructors =
            variants.into_iter().map(|(tag, payload)| self.local(tag, DeclKind::Constructor { owner, payload }));
        Some([owner].into_iter().chain(constructors).collect())
    }

    fn add_type(&mut self, kind: TypeKind, span: Span) -> TypeId {
        self.ast.add_type(Type { kind, span })
    }

    pub(super) fn type_(&mut self, node: Node) -> Option<TypeId> {
        with_stack(|| self.arrows(parts(node).collect()))
    }

    /// Both arrows group to the right, and `->` binds more tightly than `=>`.
    fn arrows(&mut self, mut nodes: Vec<Node>) -> Option<TypeId> {
        let mut operands = vec![self.type_atom(nodes.pop()?)?];
        while let (Some(arrow), Some(left)) = (nodes.pop(), nodes.pop()) {
            let span = self.span(&left);
            if self.token(&arrow).kind == Kind::Arrow {
                let (key, value) = (self.type_atom(left)?, operands.pop()?);
                operands.push(self.add_type(TypeKind::Map(key, value), span.to(self.ast[value].span)));
            } else if left.as_rule() == Rule::tuple_type {
                let params = self.types(left)?;
                let result = self.operator_chain(std::mem::take(&mut operands))?;
                operands.push(self.add_type(TypeKind::Operator(params, result), span.to(self.ast[result].span)));
            } else {
                operands.push(self.type_atom(left)?);
            }
        }
        self.operator_chain(operands)
    }

    /// `a => b => c`, given from the right.
    fn operator_chain(&mut self, operands: Vec<TypeId>) -> Option<TypeId> {
        operands.into_iter().reduce(|result, param| {
            self.add_type(TypeKind::Operator(vec![param], result), self.ast[param].span.to(self.ast[result].span))
        })
    }

    fn types(&mut self, node: Node) -> Option<Vec<TypeId>> {
        parts(node).filter(|part| part.as_rule() == Rule::type_).map(|part| self.type_(part)).collect()
    }

    fn type_atom(&mut self, node: Node) -> Option<TypeId> {
        let span = self.span(&node);
        let kind = match (node.as_rule(), self.token(&node).kind) {
            (_, Kind::Int) => TypeKind::Int,
            (_, Kind::Str) => TypeKind::Str,
            (_, Kind::Bool) => TypeKind::Bool,
            (Rule::named_type, _) => self.named_type(node)?,
            (Rule::tuple_type, _) => match self.types(node)? {
                items if items.len() == 1 => return Some(items[0]),
                items => TypeKind::Tuple(items),
            },
            _ => {
                let (mut fields, mut rest) = (Vec::new(), None);
                for part in parts(node) {
                    match part.as_rule() {
                        Rule::name => rest = Some(self.name(&part)),
                        _ => fields.push((self.simple_name(&part), self.type_(parts(part).last()?)?)),
                    }
                }
                TypeKind::Record(fields, rest)
            }
        };
        Some(self.add_type(kind, span))
    }

    fn named_type(&mut self, node: Node) -> Option<TypeKind> {
        let (name, span, at) = (self.name(&node), self.span(&node), self.position(&node));
        let args = self.types(node)?;
        let written = || args.iter().map(|arg| self.input.snippet(self.ast[*arg].span)).collect::<Vec<_>>();
        let mistake = if &*name.text == "Map" && args.len() == 2 {
            Some(("the type of a map is written with an arrow", written().join(" -> ")))
        } else if !args.is_empty() && self.tokens[at + 1].kind == Kind::OpenParen {
            Some(("type arguments go in square brackets", format!("{}[{}]", name.text, written().join(", "))))
        } else {
            None
        };
        if let Some((message, meant)) = mistake {
            let error = Diagnostic::error(codes::FOREIGN_SYNTAX, message);
            self.errors.push(error.label(span, "not a Quint type").help(format!("write `{meant}`")));
        }
        let is_variable = !name.text.starts_with(|first: char| first.is_ascii_uppercase()) && !name.text.contains("::");
        Some(match (&*name.text, args.as_slice()) {
            ("Set", [element]) => TypeKind::Set(*element),
            ("List", [element]) => TypeKind::List(*element),
            (_, []) if is_variable => TypeKind::Variable(name.text),
            _ => TypeKind::Named(name, args),
        })
    }
}
