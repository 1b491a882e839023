//! Finds where each local definition ends, and how deeply the text nests.
//!
//! Nothing separates `val a = b` from the expression that uses it, so a following `(c)`, `[c]`, `-c` or
//! `and { c }` could belong to either. As in Quint, it continues the definition unless that would leave the
//! definition with no expression after it. Deciding this here keeps the grammar free of backtracking.

use primed_text::{Diagnostic, MAX_NESTING};

use crate::token::{Kind, Token};
use crate::{brackets, codes};

/// A construct that has begun and that no bracket ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    Declaration,
    LocalDefinition,
    If,
    Match,
}

/// What is known inside one pair of brackets.
#[derive(Default)]
struct Frame {
    holds_declarations: bool,
    pending: Vec<Pending>,
    /// Tokens at which a local definition could end.
    splits: Vec<usize>,
}

/// What the text consists of, outside any brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outermost {
    Modules,
    Declarations,
    Expression,
}

/// Marks the tokens that start the expression after a definition, and gives the greatest depth of nesting.
pub fn settle(tokens: &mut [Token], outermost: Outermost) -> Result<usize, Diagnostic> {
    let lists = brackets::holds_list(tokens);
    let mut frame = Frame { holds_declarations: outermost == Outermost::Declarations, ..Frame::default() };
    let mut outer: Vec<Frame> = Vec::new();
    let (mut outer_depth, mut deepest) = (0, 0);
    for at in 0..tokens.len() {
        let previous = at.checked_sub(1).map(|before| tokens[before].kind);
        if previous.is_some_and(Kind::ends_operand) {
            frame.after_operand(tokens, at, &lists);
        }
        match tokens[at].kind {
            kind if kind.opens() => {
                let holds_declarations = outermost == Outermost::Modules && outer.is_empty();
                outer_depth += frame.pending.len() + 1;
                outer.push(std::mem::replace(&mut frame, Frame { holds_declarations, ..Frame::default() }));
            }
            kind if kind.closes() => {
                frame.finish(tokens, 0);
                if let Some(enclosing) = outer.pop() {
                    frame = enclosing;
                    outer_depth -= frame.pending.len() + 1;
                }
            }
            kind if kind.starts_module_item() => {
                frame.finish(tokens, 0);
                frame.pending.push(Pending::Declaration);
            }
            kind if kind.starts_definition() && previous != Some(Kind::Pure) => {
                let outermost = frame.holds_declarations && frame.pending.is_empty();
                frame.pending.push(if outermost { Pending::Declaration } else { Pending::LocalDefinition });
            }
            Kind::Comma | Kind::Bar => frame.finish(tokens, 0),
            Kind::Semicolon => frame.end_definition(),
            Kind::If => frame.pending.push(Pending::If),
            Kind::Match => frame.pending.push(Pending::Match),
            Kind::Else => {
                if let Some(start) = frame.pending.iter().rposition(|pending| *pending == Pending::If) {
                    frame.finish(tokens, start);
                }
            }
            _ => {}
        }
        deepest = deepest.max(outer_depth + frame.pending.len());
        if deepest > MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(codes::TOO_DEEP, message)
                .label(tokens[at].span, "the limit is reached here")
                .help("give names to some of the inner parts with `val`"));
        }
    }
    frame.finish(tokens, 0);
    Ok(deepest)
}

impl Frame {
    fn end_definition(&mut self) {
        self.pending.pop_if(|last| matches!(last, Pending::Declaration | Pending::LocalDefinition));
    }

    fn after_operand(&mut self, tokens: &mut [Token], at: usize, lists: &[bool]) {
        let kind_at = |at: usize| tokens.get(at).map(|token| token.kind);
        let (previous, token) = (tokens[at - 1], tokens[at]);
        if token.kind == Kind::OpenBrace && self.pending.pop_if(|last| *last == Pending::Match).is_some() {
            return;
        }
        let spaced = previous.span.end < token.span.start;
        let opens_block = kind_at(at + 1) == Some(Kind::OpenBrace)
            && kind_at(at + 2) != Some(Kind::Spread)
            && kind_at(at + 3) != Some(Kind::Colon);
        let local = self.pending.last() == Some(&Pending::LocalDefinition);
        let (certain, possible) = match token.kind {
            Kind::OpenParen => (previous.kind != Kind::Name, spaced),
            Kind::OpenBracket => (spaced && lists[at], spaced),
            Kind::Minus => {
                let touches_next = tokens.get(at + 1).is_some_and(|next| next.span.start == token.span.end);
                (false, token.starts_line || (spaced && touches_next))
            }
            Kind::And | Kind::Or => {
                (opens_block && lists[at + 1], opens_block || kind_at(at + 1) == Some(Kind::OpenParen))
            }
            kind => (kind.only_starts_operand(), false),
        };
        if certain && (local || token.kind.starts_definition()) {
            lead(&mut tokens[at]);
            self.end_definition();
        } else if possible && local {
            self.splits.push(at);
        }
    }

    /// Ends all but the first `keep` constructs, giving each definition among them an expression to follow it.
    fn finish(&mut self, tokens: &mut [Token], keep: usize) {
        let unfinished = self.pending.drain(keep..).filter(|pending| *pending == Pending::LocalDefinition).count();
        if unfinished > 0 {
            self.splits.sort_by_key(|at| (tokens[*at].starts_line, *at));
            self.splits.drain(..).rev().take(unfinished).for_each(|at| lead(&mut tokens[at]));
        }
        if self.pending.is_empty() {
            self.splits.clear();
        }
    }
}

fn lead(token: &mut Token) {
    token.kind = match token.kind {
        Kind::OpenParen => Kind::LeadingParen,
        Kind::OpenBracket => Kind::LeadingBracket,
        Kind::Minus => Kind::LeadingMinus,
        Kind::And | Kind::Or => Kind::LeadingJunction,
        kind => kind,
    };
}
