//! Expressions, apart from the names in them.

use primed_model::Builtin;
use primed_text::{Diagnostic, Span};
use primed_tla_parser::ast::{self, Binding, Expr, ExprKind, Hypothesis, Name};
use primed_tla_parser::with_stack;
use rustc_hash::FxHashMap;

use super::references::Step;
use super::{Resolver, count, language};
use crate::codes;
use crate::tree::{Bound, EntityId, EntityKind, NodeId, NodeKind, Reference, Update};

impl Resolver<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> NodeId {
        with_stack(|| self.expression_here(expr))
    }

    fn expression_here(&mut self, expr: &Expr) -> NodeId {
        let span = expr.span;
        let kind = match &expr.kind {
            ExprKind::Apply(name, args) => return self.reference(&[Step::named(name, args)], 0, span),
            ExprKind::Select(selectors) => return self.reference(&Step::all(selectors), 0, span),
            ExprKind::Parenthesized(inner) => return self.expression(inner),
            ExprKind::Bind(binding, bounds, body) => return self.binding(*binding, bounds, body, span),
            ExprKind::Integer(value) => NodeKind::Integer(value.clone()),
            ExprKind::String(text) => {
                self.spec[self.scope.module].strings.push(text.clone());
                NodeKind::String(text.clone())
            }
            ExprKind::Decimal => NodeKind::Unsupported("real numbers cannot be evaluated", Vec::new()),
            ExprKind::Old => match self.scope.old {
                Some(old) => return self.local(old, span),
                None => {
                    let error = Diagnostic::error(codes::STRAY_AT, "`@` has a meaning only in an `EXCEPT`");
                    return self.reject(error.help("use it for the old value, as in `[f EXCEPT ![k] = @ + 1]`"), span);
                }
            },
            ExprKind::Lambda(..) => {
                let error =
                    Diagnostic::error(codes::NOT_A_VALUE, "a `LAMBDA` is an operator, but a value is needed here");
                return self.reject(
                    error.help("write a function, `[x \\in S |-> e]`, or declare the parameter as `Op(_)`"),
                    span,
                );
            }
            ExprKind::Form(ast::Form::FunctionSet, operands) if self.binds_unknown_name(operands.first()) => {
                let error = Diagnostic::error(codes::ARROW_IN_FUNCTION, "a function is written with `|->`, not `->`");
                return self.reject(
                    error.help(
                        "write `[x \\in S |-> e]` for one function; `[S -> T]` is the set of all functions from S to T",
                    ),
                    span,
                );
            }
            ExprKind::Form(form, operands) => NodeKind::Builtin(language::form(*form), self.expressions(operands)),
            ExprKind::Index(function, indices) => self.application(function, indices, span),
            ExprKind::Field(record, field) => {
                let operands =
                    vec![self.expression(record), self.node(NodeKind::String(field.text.clone()), field.span)];
                NodeKind::Builtin(Builtin::Apply, operands)
            }
            ExprKind::If(parts) => NodeKind::If(parts.each_ref().map(|part| self.expression(part))),
            ExprKind::Case(arms, other) => {
                let arms = arms.iter().map(|(guard, body)| (self.expression(guard), self.expression(body))).collect();
                NodeKind::Case(arms, other.as_ref().map(|other| self.expression(other)))
            }
            ExprKind::Let(units, body) => {
                self.scoped(span, |this| NodeKind::Let(this.units(units), this.expression(body)))
            }
            ExprKind::Record(fields) => NodeKind::Record(self.fields(fields)),
            ExprKind::RecordSet(fields) => NodeKind::RecordSet(self.fields(fields)),
            ExprKind::Except(base, updates) => {
                NodeKind::Except(self.expression(base), updates.iter().map(|update| self.update(update)).collect())
            }
            ExprKind::Label(name, params, body) => {
                let params =
                    params.iter().filter_map(|param| Some(self.lookup(&param.text, param.span)?.entity)).collect();
                NodeKind::Label(name.text.clone(), params, self.expression(body))
            }
            ExprKind::Sequent(hypotheses, goal) => self.scoped(span, |this| this.sequent(hypotheses, goal)),
        };
        self.node(kind, span)
    }

    /// Whether it is `x \in S` for an `x` that means nothing here.
    fn binds_unknown_name(&self, expr: Option<&Expr>) -> bool {
        let Some(ExprKind::Apply(operator, sides)) = expr.map(|expr| &expr.kind) else { return false };
        let is_unknown = |side: &Expr| matches!(&side.kind, ExprKind::Apply(name, args) if args.is_empty() && !self.scope.names.contains_key(&name.text));
        operator.text == "\\in"
            && sides.first().is_some_and(|left| match &left.kind {
                ExprKind::Form(ast::Form::Tuple, names) => names.iter().any(is_unknown),
                _ => is_unknown(left),
            })
    }

    fn expressions(&mut self, exprs: &[Expr]) -> Vec<NodeId> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    /// Stands in for an expression whose error has been reported.
    pub(super) fn invalid(&mut self, span: Span) -> NodeId {
        self.node(NodeKind::Unsupported("this expression has an error", Vec::new()), span)
    }

    pub(super) fn reject(&mut self, error: Diagnostic, span: Span) -> NodeId {
        self.report(error.label(span, "here"));
        self.invalid(span)
    }

    pub(super) fn local(&mut self, entity: EntityId, span: Span) -> NodeId {
        self.node(NodeKind::Reference(Reference { path: Vec::new(), entity, args: Vec::new() }), span)
    }

    pub(super) fn binding(&mut self, binding: Binding, bounds: &[ast::Bound], body: &Expr, span: Span) -> NodeId {
        let domains: Vec<_> =
            bounds.iter().map(|bound| bound.domain.as_ref().map(|set| self.expression(set))).collect();
        let kind = self.scoped(span, |this| {
            let declare = |(bound, domain): (&ast::Bound, _)| {
                let names = bound.names.iter().map(|name| this.declare_local(name, 0, EntityKind::Bound)).collect();
                Bound { names, is_tuple: bound.is_tuple, domain }
            };
            NodeKind::Bind(binding, bounds.iter().zip(domains).map(declare).collect(), this.expression(body))
        });
        self.node(kind, span)
    }

    fn application(&mut self, function: &Expr, indices: &[Expr], span: Span) -> NodeKind {
        let function = self.expression(function);
        let keys = self.expressions(indices);
        if let [key] = keys[..] {
            return NodeKind::Builtin(Builtin::Apply, vec![function, key]);
        }
        if let NodeKind::Reference(reference) = &self.spec[function].kind
            && let entity = &self.spec[reference.entity]
            && let Some(arity) = entity.definition().and_then(|definition| definition.function_arity)
            && ![0, keys.len()].contains(&arity)
        {
            let message = format!(
                "the function `{}` takes {}, but is given {}",
                entity.name,
                count(arity, "argument"),
                keys.len()
            );
            let error = Diagnostic::error(codes::WRONG_ARITY, message).label(span, "applied here");
            self.report(
                error.label(entity.span, "defined here").help("to pass a tuple as one argument, write `f[<<a, b>>]`"),
            );
        }
        let key_span = indices.iter().map(|index| index.span).reduce(Span::to).unwrap_or(span);
        NodeKind::Builtin(Builtin::Apply, vec![function, self.node(NodeKind::Builtin(Builtin::Tuple, keys), key_span)])
    }

    fn fields(&mut self, fields: &[(Name, Expr)]) -> Vec<(String, NodeId)> {
        let mut seen = FxHashMap::default();
        for (name, _) in fields {
            if let Some(earlier) = seen.insert(&name.text, name.span) {
                let error =
                    Diagnostic::error(codes::DUPLICATE_FIELD, format!("the field `{}` is given twice", name.text));
                self.report(
                    error
                        .label(name.span, "again here")
                        .label(earlier, "first here")
                        .help("delete or rename one of them"),
                );
            }
        }
        fields.iter().map(|(name, value)| (name.text.clone(), self.expression(value))).collect()
    }

    fn update(&mut self, update: &ast::Update) -> Update {
        let path = self.expressions(&update.path);
        let old = self.entity(&Name { text: "@".to_owned(), span: update.value.span }, 0, EntityKind::Bound);
        let outer = self.scope.old.replace(old);
        let value = self.expression(&update.value);
        self.scope.old = outer;
        Update { path, old, value }
    }

    fn sequent(&mut self, hypotheses: &[Hypothesis], goal: &Expr) -> NodeKind {
        let mut parts = Vec::new();
        for hypothesis in hypotheses {
            match hypothesis {
                Hypothesis::Fact(fact) => parts.push(self.expression(fact)),
                Hypothesis::New(signature, domain) => {
                    parts.push(match domain {
                        Some(domain) => self.expression(domain),
                        None => self.invalid(signature.name.span),
                    });
                    self.declare_local(&signature.name, signature.arity, EntityKind::Bound);
                }
            }
        }
        parts.push(self.expression(goal));
        NodeKind::Unsupported("`ASSUME .. PROVE` is not an expression", parts)
    }
}
