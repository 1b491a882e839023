//! Resolves a flat run of operands and operators by their ranges of precedence.

use primed_text::Diagnostic;

use super::Built;
use crate::ast::{Expr, ExprKind, Form, Name};
use crate::codes;
use crate::grammar::{Node, Rule, Stream};
use crate::operators::{Fixity, NEGATION, Operator, operator};
use crate::token::Token;

/// An operator that waits for its right operand.
struct Pending {
    operator: &'static Operator,
    token: usize,
    left: Option<Expr>,
}

impl Stream<'_> {
    pub fn expression(&self, node: &Node) -> Built<Expr> {
        let mut pending: Vec<Pending> = Vec::new();
        let mut operand: Option<Expr> = None;
        for part in &node.children {
            let symbol = || operator(self.spelling(self.tokens[part.first])).ok_or_else(|| self.malformed(part));
            operand = match (part.rule, operand) {
                (Rule::Minus | Rule::Prefix | Rule::Box, None) => {
                    let operator = if part.rule == Rule::Minus { &NEGATION } else { symbol()? };
                    pending.push(Pending { operator, token: part.first, left: None });
                    None
                }
                (_, None) => {
                    let primary = self.primary(part)?;
                    self.check_label(pending.last(), &primary)?;
                    Some(primary)
                }
                (Rule::Postfix | Rule::index | Rule::field, Some(base)) => Some(self.suffixed(base, part)?),
                (_, Some(mut left)) => {
                    let operator = symbol()?;
                    while let Some(earlier) = pending.pop_if(|earlier| !operator.binds_tighter_than(earlier.operator)) {
                        let associates = earlier.operator == operator && operator.fixity == Fixity::LeftInfix;
                        if !associates && !earlier.operator.binds_tighter_than(operator) {
                            return Err(self.conflict(earlier.token, part.first));
                        }
                        left = self.reduce(earlier, left);
                    }
                    pending.push(Pending { operator, token: part.first, left: Some(left) });
                    None
                }
            };
        }
        let last = operand.ok_or_else(|| self.malformed(node))?;
        Ok(pending.into_iter().rfold(last, |right, earlier| self.reduce(earlier, right)))
    }

    fn suffixed(&self, base: Expr, suffix: &Node) -> Built<Expr> {
        let span = base.span.to(self.span(suffix));
        let kind = match suffix.rule {
            Rule::index => ExprKind::Index(Box::new(base), self.expressions(suffix)?),
            Rule::field => ExprKind::Field(Box::new(base), self.field_name(self.last(suffix)?)),
            _ => ExprKind::Apply(self.name(suffix), vec![base]),
        };
        Ok(Expr { kind, span })
    }

    fn reduce(&self, pending: Pending, right: Expr) -> Expr {
        let name = Name { text: pending.operator.name.to_owned(), span: self.tokens[pending.token].span };
        let span = pending.left.as_ref().map_or(name.span, |left| left.span).to(right.span);
        let kind = match pending.left {
            Some(mut left) if name.text == r"\X" => {
                let mut factors = match &mut left.kind {
                    ExprKind::Form(Form::Product, factors) => std::mem::take(factors),
                    _ => vec![left],
                };
                factors.push(right);
                ExprKind::Form(Form::Product, factors)
            }
            left => ExprKind::Apply(name, left.into_iter().chain([right]).collect()),
        };
        Expr { kind, span }
    }

    /// A label must not change how an expression groups.
    fn check_label(&self, before: Option<&Pending>, primary: &Expr) -> Built<()> {
        if let (Some(before), ExprKind::Label(label, _, body)) = (before, &primary.kind)
            && let ExprKind::Apply(name, args) = &body.kind
            && let Some(inner) = operator(&name.text).filter(|_| args.len() == 2)
            && !inner.binds_tighter_than(before.operator)
        {
            return Err(Diagnostic::error(codes::AMBIGUOUS_PRECEDENCE, "this label changes how the expression groups")
                .label(label.span, "it would take in everything to its right")
                .help("put the label and what it names in parentheses"));
        }
        Ok(())
    }

    fn conflict(&self, first: usize, second: usize) -> Diagnostic {
        let (left, right) = (self.tokens[first], self.tokens[second]);
        if let Some(error) = self.misaligned(second).or_else(|| self.misaligned(first)) {
            return error;
        }
        let foreign = self.tokens[first..=second].iter().find(|token| matches!(self.spelling(**token), "&&" | "||"));
        if let Some(token) = foreign {
            let typed = self.spelling(*token);
            let (word, meant) = if typed == "&&" { ("and", "/\\") } else { ("or", "\\/") };
            return Diagnostic::error(codes::AMBIGUOUS_PRECEDENCE, format!("`{typed}` does not mean \"{word}\""))
                .label(token.span, "this binds more tightly than a comparison")
                .help(format!("write `{meant}`; for an operator of your own, add parentheses"));
        }
        let (a, b) = (self.spelling(left), self.spelling(right));
        let help = match operator(a).map(|operator| operator.fixity) {
            Some(Fixity::Prefix) => format!("write `{a}(x {b} y)` or `({a} x) {b} y`"),
            _ => format!("write `(x {a} y) {b} z` or `x {a} (y {b} z)`"),
        };
        Diagnostic::error(
            codes::AMBIGUOUS_PRECEDENCE,
            format!("`{a}` and `{b}` need parentheses to show which applies first"),
        )
        .label(right.span, "this operator")
        .label(left.span, "has no precedence over this one, nor under it")
        .help(help)
    }

    /// An infix `/\` or `\/` that starts a line was most likely meant as a bullet of the nearest list.
    fn misaligned(&self, at: usize) -> Option<Diagnostic> {
        let stray = self.tokens[at];
        if !stray.starts_line || !stray.kind.is_junction() {
            return None;
        }
        let is_bullet = |pair: &&[Token]| pair[1].kind == stray.kind && !pair[0].kind.ends_operand();
        let definition = self.tokens[..at].windows(2).rev().take_while(|pair| pair[1].column > 0);
        let bullets = definition.filter(is_bullet).map(|pair| pair[1]).filter(|bullet| bullet.column != stray.column);
        let bullet = bullets.min_by_key(|bullet| bullet.column.abs_diff(stray.column))?;
        let message =
            format!("this `{}` is not aligned with its list, so `/\\` and `\\/` mix in one item", self.spelling(stray));
        Some(
            Diagnostic::error(codes::MISALIGNED_BULLET, message)
                .label(stray.span, format!("in column {}", stray.column + 1))
                .label(bullet.span, format!("the list's bullets are in column {}", bullet.column + 1))
                .help(format!("align it in column {}, or add parentheses", bullet.column + 1)),
        )
    }
}
