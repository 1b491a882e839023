//! Which constructs are open at a token, found without parsing.
//!
//! This bounds the parser's recursion before it starts, and tells an error what was left unclosed.

use primed_text::{Diagnostic, MAX_NESTING};

use crate::codes;
use crate::token::{Kind, Token};

#[derive(Clone, Copy)]
pub struct Open {
    pub token: Token,
    /// What must still come. `None` for a construct that extends as far as it can.
    pub awaits: Option<Kind>,
}

#[derive(Default)]
pub struct Nesting {
    pub open: Vec<Open>,
    previous: Option<Kind>,
}

impl Nesting {
    pub fn advance(&mut self, token: Token) {
        if token.starts_line {
            self.leave_lists(token);
        }
        let previous = self.previous.replace(token.kind);
        let awaits = match token.kind {
            Kind::LAngle | Kind::RAngle | Kind::Colon if previous == Some(Kind::Bang) => return,
            Kind::LParen => Some(Kind::RParen),
            Kind::LBracket => Some(Kind::RBracket),
            Kind::LBrace => Some(Kind::RBrace),
            Kind::LAngle => Some(Kind::RAngle),
            Kind::If => Some(Kind::Then),
            Kind::Let => Some(Kind::LetIn),
            Kind::Forall | Kind::Exists | Kind::TemporalForall | Kind::TemporalExists | Kind::Choose | Kind::Lambda => {
                Some(Kind::Colon)
            }
            Kind::Assume if matches!(previous, Some(Kind::Assume | Kind::Comma | Kind::Colons | Kind::Box)) => {
                Some(Kind::Prove)
            }
            Kind::Case | Kind::Colons | Kind::RBracketSub | Kind::RAngleSub => None,
            Kind::And | Kind::Or if !previous.is_some_and(Kind::ends_operand) || self.continues_list(token) => None,
            _ => return self.close(token.kind),
        };
        self.close(token.kind);
        if self.continues_list(token) {
            self.open.pop();
        }
        self.open.push(Open { token, awaits });
    }

    fn continues_list(&self, token: Token) -> bool {
        let top = self.open.last().map(|open| open.token);
        token.kind.is_junction() && top.is_some_and(|top| top.kind == token.kind && top.column == token.column)
    }

    fn leave_lists(&mut self, token: Token) {
        let ended = |open: &Open| open.token.kind.is_junction() && open.token.column >= token.column;
        if let Some(at) = self.open.iter().position(ended) {
            let bullet = self.open[at].token;
            self.open.truncate(at + usize::from(bullet.kind == token.kind && bullet.column == token.column));
        }
    }

    fn close(&mut self, kind: Kind) {
        let pending = || self.open.iter().rposition(|open| open.awaits.is_some());
        match kind {
            Kind::Step | Kind::Theorem | Kind::Dashes | Kind::ModuleEnd | Kind::Assume | Kind::Axiom
                if pending().is_none() =>
            {
                self.open.clear()
            }
            Kind::Comma | Kind::DefEq => self.open.truncate(pending().map_or(0, |at| at + 1)),
            Kind::Arrow => {
                let case = self.open.iter().rposition(|open| open.token.kind == Kind::Case || open.awaits.is_some());
                self.open.truncate(case.map_or(0, |at| at + 1));
            }
            Kind::Then | Kind::Else | Kind::LetIn | Kind::Colon | Kind::Prove => {
                if let Some(at) = pending().filter(|at| self.open[*at].awaits == Some(kind)) {
                    self.open.truncate(at + 1);
                    self.open[at].awaits = (kind == Kind::Then).then_some(Kind::Else);
                }
            }
            _ if kind.is_closing_bracket() => self.open.truncate(pending().unwrap_or(0)),
            _ => {}
        }
    }
}

/// The greatest depth in `tokens`, or an error where it passes the limit.
pub fn depth(tokens: &[Token]) -> Result<usize, Diagnostic> {
    let mut nesting = Nesting::default();
    let mut deepest = 0;
    for token in tokens {
        nesting.advance(*token);
        deepest = deepest.max(nesting.open.len());
        if deepest > MAX_NESTING {
            return Err(too_deep(*token));
        }
    }
    Ok(deepest)
}

pub fn too_deep(token: Token) -> Diagnostic {
    Diagnostic::error(codes::NESTED_TOO_DEEPLY, format!("this is nested more than {MAX_NESTING} levels deep"))
        .label(token.span, "the limit is passed here")
        .help("move the inner part into a definition of its own")
}
