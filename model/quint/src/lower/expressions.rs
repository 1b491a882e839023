//! Expressions, and operators that are passed as arguments.

use primed_model as core;
use primed_model::{Binder, LocalId, MatchArm, Pattern};
use primed_quint_parser::ast::{DeclId, DeclKind, Def, ExprId, ExprKind, Mode};
use primed_quint_parser::with_stack;
use primed_text::{Diagnostic, Span};

use super::builtins::Argument;
use super::{Completeness, Lowered, Lowerer};
use crate::builtin::Op;
use crate::codes;
use crate::names::Target;

impl Lowerer<'_> {
    pub fn expr(&mut self, id: ExprId) -> core::ExprId {
        self.applied(id, &[])
    }

    /// The parameters and the body of an expression that stands for an operator.
    pub(super) fn operator(&mut self, id: ExprId, arity: usize) -> (Vec<LocalId>, core::ExprId) {
        let expr = &self.ast[id];
        if let ExprKind::Lambda(params, body) = &expr.kind {
            return (params.iter().map(|param| self.bind(*param)).collect(), self.expr(*body));
        }
        let params: Vec<LocalId> = (0..arity).map(|_| self.local("_", expr.span)).collect();
        let body = self.applied(id, &params);
        (params, body)
    }

    pub(super) fn lambda(&mut self, id: ExprId, arity: usize) -> core::ExprId {
        let (params, body) = self.operator(id, arity);
        self.program.add(core::ExprKind::Lambda(params, body), self.ast[id].span)
    }

    /// An expression, or with `locals` an operator applied to them.
    fn applied(&mut self, id: ExprId, locals: &[LocalId]) -> core::ExprId {
        with_stack(|| {
            let span = self.ast[id].span;
            let kind = match &self.ast[id].kind {
                ExprKind::Bool(value) => core::ExprKind::Bool(*value),
                ExprKind::Int(value) => core::ExprKind::Int(value.clone()),
                ExprKind::Str(text) => core::ExprKind::Str(self.program.symbols.intern(text)),
                ExprKind::Name(_) => {
                    let args =
                        locals.iter().map(|local| self.program.add(core::ExprKind::Local(*local, Vec::new()), span));
                    let args: Vec<Argument> = args.map(Argument::Lowered).collect();
                    return self.call(id, &args);
                }
                ExprKind::Call(_, args) => match (self.names.builtin(id), args.as_slice()) {
                    (Some(Op::If), [condition, then, otherwise]) => core::ExprKind::If(
                        self.expr(*condition),
                        self.applied(*then, locals),
                        self.applied(*otherwise, locals),
                    ),
                    _ if !locals.is_empty() => return self.unsupported("an operator that a call returns", span),
                    _ => return self.call(id, &args.iter().copied().map(Argument::Written).collect::<Vec<_>>()),
                },
                ExprKind::Lambda(params, body) if params.len() == locals.len() => {
                    for (param, local) in params.iter().zip(locals) {
                        self.lowered.insert(self.here(*param), Lowered::Local(*local));
                    }
                    return self.expr(*body);
                }
                ExprKind::Lambda(..) => return self.unsupported("an operator that is used as a value", span),
                ExprKind::Let(decl, body) => self.local_definition(*decl, *body, locals),
                ExprKind::Match(subject, arms) => {
                    let subject = self.expr(*subject);
                    let arms = arms.iter().map(|arm| MatchArm {
                        tag: (!arm.tag.is_anonymous()).then(|| self.program.symbols.intern(&arm.tag.text)),
                        payload: arm.payload.map(|payload| self.bind(payload)),
                        body: self.applied(arm.body, locals),
                    });
                    core::ExprKind::Match(subject, arms.collect())
                }
            };
            self.program.add(kind, span)
        })
    }

    pub(super) fn unsupported(&mut self, what: &str, span: Span) -> core::ExprId {
        let error = Diagnostic::error(codes::UNSUPPORTED, format!("{what} is not supported")).label(span, "used here");
        self.errors.push(error.help("write a lambda that calls the operator with all its arguments"));
        self.program.add(core::ExprKind::Bool(false), span)
    }

    fn call(&mut self, id: ExprId, args: &[Argument]) -> core::ExprId {
        let span = self.ast[id].span;
        match self.names.targets.get(&id) {
            Some(Target::Builtin(op)) => self.builtin(*op, args, span),
            Some(Target::Declared(place)) => {
                let args = args.iter().map(|arg| self.argument(*arg)).collect();
                let inner = self.names.namespaces.get(&id).unwrap_or(&self.namespace).clone();
                let outer = std::mem::replace(&mut self.namespace, inner);
                let call = self.declared(&place.through(&self.route), args, span);
                self.namespace = outer;
                call
            }
            None => self.unsupported("this name", span),
        }
    }

    pub(super) fn argument(&mut self, arg: Argument) -> core::ExprId {
        match arg {
            Argument::Lowered(expr) => expr,
            Argument::Written(expr) => {
                let is_param = |decl: DeclId| matches!(self.ast[decl].kind, DeclKind::Param(_));
                match self.types.arity_of(expr) {
                    arity if arity > 0 && !self.names.place(expr).is_some_and(|place| is_param(place.decl)) => {
                        self.lambda(expr, arity)
                    }
                    _ => self.expr(expr),
                }
            }
        }
    }

    fn local_definition(&mut self, decl: DeclId, body: ExprId, locals: &[LocalId]) -> core::ExprKind {
        let (params, value) = match &self.ast[decl].kind {
            DeclKind::Def(Def { mode: Mode::Nondet, body: Some(choice), .. }) => {
                let domain = Some(self.generated(decl, *choice).unwrap_or_else(|| self.domain(*choice)));
                let binder = Binder { pattern: Pattern::Name(self.bind(decl)), domain };
                return core::ExprKind::Pick(binder, self.expr(body));
            }
            DeclKind::Def(def) => (def.params.as_slice(), def.body),
            _ => (&[][..], None),
        };
        let definition = self.definition(decl, params, value);
        self.lowered.insert(self.here(decl), Lowered::Definition(definition, Completeness::Complete));
        core::ExprKind::Let(vec![definition], self.applied(body, locals))
    }

    /// The set that a `oneOf` chooses from.
    pub(super) fn domain(&mut self, choice: ExprId) -> core::ExprId {
        match (&self.ast[choice].kind, self.names.builtin(choice)) {
            (ExprKind::Call(_, args), Some(Op::OneOf)) if args.len() == 1 => self.expr(args[0]),
            _ => self.expr(choice),
        }
    }
}
