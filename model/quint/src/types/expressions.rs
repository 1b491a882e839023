//! Checks expressions other than calls.

use primed_quint_parser::ast::{Arm, DeclId, DeclKind, Def, ExprId, ExprKind, Mode};
use primed_quint_parser::with_stack;
use primed_text::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::store::{Row, RowKind, Store, Ty};
use super::{Reason, Types};
use crate::codes;
use crate::words::{did_you_mean, listed};

impl Types<'_> {
    pub(super) fn infer(&mut self, expr: ExprId) -> Ty {
        let ty = self.store.fresh();
        self.check(expr, ty, Reason::None);
        ty
    }

    pub(super) fn check(&mut self, id: ExprId, expected: Ty, reason: Reason) {
        with_stack(|| {
            let expr = &self.ast[id];
            let found = match &expr.kind {
                ExprKind::Bool(_) => Store::BOOL,
                ExprKind::Int(_) => Store::INT,
                ExprKind::Str(_) => Store::STR,
                ExprKind::Name(_) => self.named_value(id, expected),
                ExprKind::Call(name, args) => self.call(id, name, args, expected, reason),
                ExprKind::Lambda(params, body) => self.lambda(params, *body, expected),
                ExprKind::Let(decl, body) => {
                    self.declaration(*decl);
                    if !matches!(self.ast[*decl].kind, DeclKind::Def(Def { mode: Mode::Nondet, .. })) {
                        return self.check(*body, expected, reason);
                    }
                    self.check(*body, Store::BOOL, Reason::AfterChoice(*decl));
                    Store::BOOL
                }
                ExprKind::Match(subject, arms) => return self.match_(expr.span, *subject, arms, expected, reason),
            };
            self.require(expr.span, found, expected, reason);
        });
    }

    fn lambda(&mut self, params: &[DeclId], body: ExprId, expected: Ty) -> Ty {
        let known = self.store.as_operator(expected).filter(|(types, _)| types.len() == params.len());
        let (types, result) =
            known.unwrap_or_else(|| (params.iter().map(|_| self.store.fresh()).collect(), self.store.fresh()));
        self.declared.extend(params.iter().copied().zip(types.iter().copied()));
        self.check(body, result, Reason::None);
        self.store.operator(types, result)
    }

    fn match_(&mut self, span: Span, subject: ExprId, arms: &[Arm], expected: Ty, mut reason: Reason) {
        let found = self.infer(subject);
        let sum = self.store.as_row(found).filter(|row| row.kind == RowKind::Sum);
        let (mut cases, mut rest, mut seen) = (Vec::new(), None, FxHashSet::default());
        let is_open = self.store.is_unknown(expected);
        self.reject_unreachable(arms);
        for arm in arms {
            let known = sum.as_ref().and_then(|sum| sum.field(&arm.tag.text));
            let payload = known.unwrap_or_else(|| self.store.fresh());
            self.declared.extend(arm.payload.map(|decl| (decl, payload)));
            if arm.tag.is_anonymous() {
                rest = Some(self.store.fresh());
            } else if seen.insert(&arm.tag.text) {
                cases.push((arm.tag.text.clone(), payload));
            }
        }
        let handled = self.store.row(RowKind::Sum, cases, rest);
        let error =
            sum.filter(|sum| sum.rest.is_none()).and_then(|sum| self.wrong_cases(span, subject, found, &sum, arms));
        match error {
            Some(error) => self.errors.push(error),
            None => self.require(self.ast[subject].span, found, handled, Reason::Matched),
        }
        for arm in arms {
            self.check(arm.body, expected, reason);
            if is_open {
                reason = Reason::Like(arms[0].body);
            }
        }
    }

    fn reject_unreachable(&mut self, arms: &[Arm]) {
        let mut first_with: FxHashMap<&str, usize> = FxHashMap::default();
        for (at, arm) in arms.iter().enumerate() {
            let earlier = [&*arm.tag.text, "_"].iter().filter_map(|tag| first_with.get(tag).copied()).min();
            first_with.entry(&arm.tag.text).or_insert(at);
            let Some(earlier) = earlier.map(|at| &arms[at]) else { continue };
            let message = "this case can never be reached";
            let error = if earlier.tag.is_anonymous() {
                Diagnostic::error(codes::UNREACHABLE_CASE, message).help("make `_` the last case")
            } else {
                Diagnostic::warning(codes::UNREACHABLE_CASE, message).help("remove one of the two cases")
            };
            self.errors.push(error.label(arm.tag.span, "never reached").label(earlier.tag.span, "this matches first"));
        }
    }

    fn wrong_cases(&self, span: Span, subject: ExprId, ty: Ty, sum: &Row, arms: &[Arm]) -> Option<Diagnostic> {
        let mut tags = arms.iter().map(|arm| &arm.tag);
        let subject = self.ast[subject].span;
        if let Some(tag) = tags.clone().find(|tag| !tag.is_anonymous() && sum.field(&tag.text).is_none()) {
            let shown = self.printer().show(ty);
            let help =
                did_you_mean(&tag.text, sum.names()).unwrap_or(format!("its variants are {}", listed(sum.names())));
            let error = Diagnostic::error(codes::UNKNOWN_VARIANT, format!("`{shown}` has no variant `{}`", tag.text));
            return Some(
                error.label(tag.span, "not a variant").label(subject, format!("this is `{shown}`")).help(help),
            );
        }
        let handled: FxHashSet<&str> = tags.clone().map(|tag| &*tag.text).collect();
        let missing: Vec<&str> = sum.names().filter(|name| !handled.contains(name)).collect();
        let first = missing.first().filter(|_| !tags.any(|tag| tag.is_anonymous()))?;
        let is_bare =
            sum.field(first).and_then(|payload| self.store.as_row(payload)).is_some_and(|row| row.fields.is_empty());
        let help = format!("add `| {first}{} => ...`, or end with `| _ => ...`", if is_bare { "" } else { "(_)" });
        let error =
            Diagnostic::error(codes::MISSING_CASE, format!("this `match` has no case for {}", listed(&missing)));
        Some(
            error.label(Span { end: subject.end, ..span }, format!("this is `{}`", self.printer().show(ty))).help(help),
        )
    }
}
