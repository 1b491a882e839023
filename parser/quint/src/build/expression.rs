//! Operands: literals, calls, collections and `match`.

use num_bigint::BigInt;
use primed_text::{Diagnostic, Span};

use super::Builder;
use crate::ast::{Arm, DeclKind, ExprId, ExprKind, Name};
use crate::codes;
use crate::grammar::{Node, Rule, parts};
use crate::token::{Kind, Token};

impl Builder<'_> {
    pub(super) fn exprs(&mut self, node: Node) -> Option<Vec<ExprId>> {
        parts(node).map(|part| self.expr(part)).collect()
    }

    pub(super) fn primary(&mut self, node: Node) -> Option<ExprId> {
        let (first, span) = (self.token(&node), self.span(&node));
        let builtin = match node.as_rule() {
            Rule::literal => {
                let kind = self.literal(first);
                return Some(self.add(kind, span));
            }
            Rule::call => {
                let name = self.name(&node);
                let Some(arguments) = parts(node).next() else { return Some(self.add(ExprKind::Name(name), span)) };
                let args = self.exprs(arguments)?;
                return Some(self.call(name, args, span));
            }
            Rule::record => return self.record(node),
            Rule::match_ => return self.match_(node),
            Rule::list => "List",
            Rule::block => match self.input.snippet(first.span) {
                "all" => "actionAll",
                "any" => "actionAny",
                junction => junction,
            },
            _ => "Tup",
        };
        let args = self.exprs(node)?;
        Some(if builtin == "Tup" && args.len() == 1 { args[0] } else { self.builtin(builtin, first.span, args, span) })
    }

    fn call(&mut self, name: Name, mut args: Vec<ExprId>, span: Span) -> ExprId {
        if &*name.text == "q::debug" && args.len() == 1 {
            args.insert(0, self.add(ExprKind::Str(self.input.snippet(span).into()), span));
        }
        let as_match = (&*name.text == "matchVariant").then(|| self.match_call(&args)).flatten();
        self.add(as_match.unwrap_or(ExprKind::Call(name, args)), span)
    }

    /// `matchVariant(subject, "Tag", payload => body, ...)`, the call that `match` stands for.
    fn match_call(&self, args: &[ExprId]) -> Option<ExprKind> {
        let (subject, cases) = args.split_first().filter(|(_, cases)| !cases.is_empty())?;
        let arm = |case: &[ExprId]| match (&self.ast[case[0]].kind, &self.ast[*case.get(1)?].kind) {
            (ExprKind::Str(text), ExprKind::Lambda(params, body)) if params.len() == 1 => {
                let tag = Name { text: text.clone(), span: self.ast[case[0]].span };
                Some(Arm { tag, payload: Some(params[0]), body: *body })
            }
            _ => None,
        };
        Some(ExprKind::Match(*subject, cases.chunks(2).map(arm).collect::<Option<_>>()?))
    }

    pub(super) fn postfix(&mut self, subject: ExprId, node: Node, span: Span) -> Option<ExprId> {
        if node.as_rule() == Rule::index {
            let sign = self.span(&node);
            let index = self.expr(parts(node).next()?)?;
            return Some(self.builtin("nth", sign, vec![subject, index], span));
        }
        let mut parts = parts(node);
        let name = self.name(&parts.next()?);
        if let Some(arguments) = parts.next() {
            let mut args = self.exprs(arguments)?;
            args.insert(0, subject);
            return Some(self.call(name, args, span));
        }
        let digits = name.text.strip_prefix('_').filter(|digits| digits.len() <= 2 && !digits.starts_with('0'));
        let (builtin, key) = match digits.and_then(|digits| digits.parse::<u8>().ok()) {
            Some(position) => ("item", ExprKind::Int(position.into())),
            None => ("field", ExprKind::Str(name.text)),
        };
        let key = self.add(key, name.span);
        Some(self.builtin(builtin, name.span, vec![subject, key], span))
    }

    fn literal(&mut self, token: Token) -> ExprKind {
        let text = self.input.snippet(token.span);
        match token.kind {
            Kind::String => {
                let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
                ExprKind::Str(inner.replace("\r\n", "\n").into())
            }
            Kind::Number => ExprKind::Int(number(text).unwrap_or_else(|| {
                let error = Diagnostic::error(codes::INVALID_NUMBER, format!("`{text}` is not a number"));
                let help = "write integers as `42`, `1_000` or `0xFF`, without leading zeros";
                self.errors.push(error.label(token.span, "not an integer").help(help));
                BigInt::ZERO
            })),
            kind => ExprKind::Bool(kind == Kind::True),
        }
    }

    fn record(&mut self, node: Node) -> Option<ExprId> {
        let (brace, span) = (self.token(&node).span, self.span(&node));
        let (mut base, mut fields) = (None, Vec::new());
        for entry in parts(node) {
            let name = (self.token(&entry).kind != Kind::Spread).then(|| self.simple_name(&entry));
            let place = self.span(&entry);
            let value = self.expr(parts(entry).last()?)?;
            match name {
                Some(name) => fields.push((name, value)),
                None if base.is_none() => base = Some(value),
                None => {
                    let error = Diagnostic::error(codes::SEVERAL_SPREADS, "a record can have only one `...`");
                    self.errors.push(error.label(place, "a second one").help("list these fields by name"));
                }
            }
        }
        self.reject_duplicates(fields.iter().map(|(name, _)| name));
        let mut args = Vec::new();
        for (name, value) in fields {
            let key = self.add(ExprKind::Str(name.text), name.span);
            match base {
                Some(record) => base = Some(self.builtin("with", name.span, vec![record, key, value], span)),
                None => args.extend([key, value]),
            }
        }
        Some(base.unwrap_or_else(|| self.builtin("Rec", brace, args, span)))
    }

    fn match_(&mut self, node: Node) -> Option<ExprId> {
        let span = self.span(&node);
        let mut nodes = parts(node);
        let subject = self.expr(nodes.next()?)?;
        let mut arms = Vec::new();
        for arm in nodes {
            let tag = self.simple_name(&arm);
            let mut rest: Vec<Node> = parts(arm).skip(1).collect();
            let body = rest.pop()?;
            let payload = rest.pop().map(|binder| self.local(self.name(&binder), DeclKind::Param(None)));
            arms.push(Arm { tag, payload, body: self.expr(body)? });
        }
        Some(self.add(ExprKind::Match(subject, arms), span))
    }
}

fn number(text: &str) -> Option<BigInt> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
    let leading_zero = radix == 10 && digits.len() > 1 && digits.starts_with('0');
    if leading_zero || digits.split('_').any(str::is_empty) {
        return None;
    }
    BigInt::parse_bytes(digits.as_bytes(), radix)
}
