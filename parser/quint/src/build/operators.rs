//! Gives a flat sequence of operands and operators its structure, without recursion.

use primed_text::{Diagnostic, Span};

use super::Builder;
use super::declaration::Shape;
use crate::ast::{DeclId, DeclKind, ExprId, ExprKind, Mode, Name};
use crate::grammar::{Node, Rule, parts};
use crate::token::{Kind, Token};
use crate::{codes, with_stack};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// A lambda, an `else` or a local definition, which reaches as far as it can.
    Open,
    Pair,
    Implies,
    LeadsTo,
    Iff,
    Or,
    And,
    Assign,
    Compare,
    Sum,
    Product,
    Negate,
    Power,
}

/// An operator that waits for its last operand.
enum Waiting {
    /// A call, with its earlier arguments.
    Builtin(&'static str, Vec<ExprId>),
    Lambda(Vec<DeclId>),
    Let(DeclId),
}

struct Entry {
    waiting: Waiting,
    precedence: Precedence,
    sign: Span,
    start: Span,
}

fn infix(kind: Kind) -> (&'static str, Precedence) {
    use Precedence::*;
    match kind {
        Kind::Caret => ("ipow", Power),
        Kind::Star => ("imul", Product),
        Kind::Slash => ("idiv", Product),
        Kind::Percent => ("imod", Product),
        Kind::Plus => ("iadd", Sum),
        Kind::Minus => ("isub", Sum),
        Kind::Less => ("ilt", Compare),
        Kind::Greater => ("igt", Compare),
        Kind::LessEq => ("ilte", Compare),
        Kind::GreaterEq => ("igte", Compare),
        Kind::NotEq => ("neq", Compare),
        Kind::And => ("and", And),
        Kind::Or => ("or", Or),
        Kind::Iff => ("iff", Iff),
        Kind::LeadsTo => ("leadsTo", LeadsTo),
        Kind::Implies => ("implies", Implies),
        Kind::Arrow => ("Tup", Pair),
        _ => ("eq", Compare),
    }
}

impl Builder<'_> {
    pub fn expr(&mut self, node: Node) -> Option<ExprId> {
        with_stack(|| self.sequence(node))
    }

    fn sequence(&mut self, node: Node) -> Option<ExprId> {
        let mut stack: Vec<Entry> = Vec::new();
        // The latest operand, with a span that includes its parentheses.
        let mut operand: Option<(ExprId, Span)> = None;
        for part in parts(node) {
            let span = self.span(&part);
            match part.as_rule() {
                Rule::infix => {
                    let token = self.token(&part);
                    let (builtin, precedence) = infix(token.kind);
                    let mut left = operand.take()?;
                    let goes_first = |entry: &mut Entry| entry.precedence >= precedence && token.kind != Kind::Caret;
                    while let Some(entry) = stack.pop_if(goes_first) {
                        left = self.complete(entry, left);
                    }
                    self.reject_single_equals(left.0, token);
                    let waiting = Waiting::Builtin(builtin, vec![left.0]);
                    stack.push(Entry { waiting, precedence, sign: span, start: left.1 });
                }
                Rule::member | Rule::index => {
                    let (subject, start) = operand?;
                    operand = Some((self.postfix(subject, part, start.to(span))?, start.to(span)));
                }
                Rule::negate
                | Rule::assign
                | Rule::lambda
                | Rule::tuple_lambda
                | Rule::condition
                | Rule::definition
                | Rule::destructuring => self.prefix(part, &mut stack)?,
                _ => operand = Some((self.primary(part)?, span)),
            }
        }
        Some(stack.into_iter().rev().fold(operand?, |last, entry| self.complete(entry, last)).0)
    }

    fn complete(&mut self, entry: Entry, (last, end): (ExprId, Span)) -> (ExprId, Span) {
        let span = entry.start.to(end);
        let expr = match entry.waiting {
            Waiting::Builtin(builtin, mut args) => {
                args.push(last);
                self.builtin(builtin, entry.sign, args, span)
            }
            Waiting::Lambda(params) => self.add(ExprKind::Lambda(params, last), span),
            Waiting::Let(decl) => self.add(ExprKind::Let(decl, last), span),
        };
        (expr, span)
    }

    fn prefix(&mut self, node: Node, stack: &mut Vec<Entry>) -> Option<()> {
        let start = self.token(&node).span;
        let sign = if node.as_rule() == Rule::assign { self.span(&node) } else { start };
        let mut wait = |waiting, precedence| stack.push(Entry { waiting, precedence, sign, start });
        match node.as_rule() {
            Rule::negate => wait(Waiting::Builtin("iuminus", Vec::new()), Precedence::Negate),
            Rule::assign => {
                let target = self.add(ExprKind::Name(self.name(&node)), start);
                wait(Waiting::Builtin("assign", vec![target]), Precedence::Assign);
            }
            Rule::condition => wait(Waiting::Builtin("ite", self.exprs(node)?), Precedence::Open),
            Rule::lambda => {
                let params = self.words(&node).into_iter().map(|name| self.local(name, DeclKind::Param(None)));
                wait(Waiting::Lambda(params.collect()), Precedence::Open);
            }
            Rule::tuple_lambda => {
                let whole = self.hidden_name(&node);
                wait(Waiting::Lambda(vec![self.local(whole.clone(), DeclKind::Param(None))]), Precedence::Open);
                for decl in self.projections(&whole, Shape::Tuple, self.words(&node), Mode::PureVal) {
                    wait(Waiting::Let(decl), Precedence::Open);
                }
            }
            Rule::definition => {
                self.reject_local_property(self.token(&node));
                wait(Waiting::Let(self.definition(node)?), Precedence::Open);
            }
            _ => self.destructuring(node)?.into_iter().for_each(|decl| wait(Waiting::Let(decl), Precedence::Open)),
        }
        Some(())
    }

    /// Nothing would check it.
    fn reject_local_property(&mut self, keyword: Token) {
        if matches!(keyword.kind, Kind::Invariant | Kind::Observation) {
            let message = format!("an `{}` must be at the top of a module", self.input.snippet(keyword.span));
            let error = Diagnostic::error(codes::SYNTAX, message).label(keyword.span, "inside another definition");
            self.errors.push(error.help("move it out, or write `val`"));
        }
    }

    fn reject_single_equals(&mut self, left: ExprId, sign: Token) {
        if sign.kind != Kind::Assign {
            return;
        }
        let help = match &self.ast[left].kind {
            ExprKind::Name(Name { text, .. }) => {
                format!("write `{text}' = ...` to assign, or `{text} == ...` to compare")
            }
            _ => "write `==` to compare; only a whole variable can be assigned, as in `x' = ...`".to_owned(),
        };
        let error = Diagnostic::error(codes::SINGLE_EQUALS, "`=` alone neither assigns nor compares");
        self.errors.push(error.label(sign.span, "a single `=`").help(help));
    }
}
