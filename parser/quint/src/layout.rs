//! Finds where each local definition ends, and how deeply the text nests.
//!
//! Nothing separates `val a = b` from the expression that uses it, so a following `(c)`, `[c]`, `-c` or
//! `and { c }` could belong to either. Quint ignores spacing, and continues a definition for as long as each one can
//! still get an expression after it. So the definitions that nothing else ends take the last such tokens. Deciding
//! this here keeps the grammar free of backtracking.

use primed_text::{Diagnostic, MAX_NESTING};

use crate::brackets::{self, Group};
use crate::codes;
use crate::token::{Kind, Token};

/// What the text consists of, outside any brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outermost {
    Modules,
    Declarations,
    Expression,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Enclosure {
    /// The body of a module, where a definition needs nothing after it.
    Declarations,
    Brackets,
    /// From `if` to `else`.
    If,
    /// From `match` to its cases.
    Match,
}

/// A stretch of tokens in which every local definition must get its expression.
struct Frame {
    enclosure: Enclosure,
    /// The first token after the one that opens it.
    start: usize,
    /// Local definitions that no token has ended for certain.
    open: usize,
    /// Tokens at which one of them could end.
    splits: Vec<usize>,
    /// Between a definition's keyword and its `=`, brackets hold parameters and types.
    is_in_header: bool,
    /// Inside an import or a declaration of types, which has no room for a local definition.
    is_in_plain_item: bool,
}

/// How a token after an operand relates to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Boundary {
    Continues,
    Either,
    Starts,
}

struct Layout<'a> {
    tokens: &'a mut [Token],
    groups: Vec<Group>,
    frame: Frame,
    outer: Vec<Frame>,
    /// The outer frames and their open definitions.
    outer_depth: usize,
    warnings: &'a mut Vec<Diagnostic>,
}

/// Marks the tokens that start the expression after a definition, and gives the greatest depth of nesting.
pub fn settle(tokens: &mut [Token], outermost: Outermost, warnings: &mut Vec<Diagnostic>) -> Result<usize, Diagnostic> {
    let groups = brackets::groups(tokens);
    mark_qualifiers(tokens, &groups);
    let enclosure = if outermost == Outermost::Declarations { Enclosure::Declarations } else { Enclosure::Brackets };
    let mut layout =
        Layout { tokens, groups, frame: Frame::new(enclosure, 0), outer: Vec::new(), outer_depth: 0, warnings };
    let mut deepest = 0;
    for at in 0..layout.tokens.len() {
        layout.take(at, outermost);
        deepest = deepest.max(layout.outer_depth + layout.frame.open);
        if deepest >= MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(codes::TOO_DEEP, message)
                .label(layout.tokens[at].span, "the limit is reached here")
                .help("give names to some of the inner parts with `val`"));
        }
    }
    layout.finish();
    Ok(deepest + 1)
}

/// `invariant` and `observation` are names, except at the start of a definition's header.
fn mark_qualifiers(tokens: &mut [Token], groups: &[Group]) {
    for at in 0..tokens.len() {
        let kind_at = |at: usize| tokens.get(at).map(|token| token.kind);
        let after = if kind_at(at + 2) == Some(Kind::OpenParen) { groups[at + 2].end } else { at + 2 };
        if let Some(qualifier) = tokens[at].qualifier
            && kind_at(at + 1) == Some(Kind::Name)
            && matches!(kind_at(after), Some(Kind::Assign | Kind::Colon))
        {
            tokens[at].kind = qualifier;
        }
    }
}

impl Frame {
    fn new(enclosure: Enclosure, start: usize) -> Self {
        Self {
            enclosure,
            start,
            open: 0,
            splits: Vec::new(),
            is_in_header: false,
            is_in_plain_item: enclosure == Enclosure::Declarations,
        }
    }

    fn end_definition(&mut self) {
        (self.open, self.is_in_header) = (self.open.saturating_sub(1), false);
        if self.open == 0 {
            self.splits.clear();
        }
    }
}

impl Layout<'_> {
    fn kind_at(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    fn take(&mut self, at: usize, outermost: Outermost) {
        let (kind, previous) = (self.tokens[at].kind, at.checked_sub(1).map(|before| self.tokens[before].kind));
        let follows_operand = self.follows_operand(at);
        if kind.starts_definition() && previous != Some(Kind::Pure) {
            // After an operand it ends one definition as it begins another, which leaves as many open.
            let is_next = std::mem::take(&mut self.frame.is_in_plain_item);
            self.frame.open += usize::from(!(follows_operand || is_next || previous == Some(Kind::Semicolon)));
            self.frame.is_in_header = true;
        } else if follows_operand && kind == Kind::OpenBrace && self.opens_cases(at) {
            self.leave();
        } else if follows_operand {
            match self.boundary(at) {
                Boundary::Starts if self.frame.open > 0 => {
                    lead(&mut self.tokens[at]);
                    self.frame.end_definition();
                }
                Boundary::Either if self.frame.open > 0 => self.frame.splits.push(at),
                _ => {}
            }
        }
        match kind {
            _ if kind.opens() => {
                let is_module = outermost == Outermost::Modules && self.outer.is_empty();
                self.enter(if is_module { Enclosure::Declarations } else { Enclosure::Brackets }, at);
            }
            _ if kind.closes() => while matches!(self.leave(), Enclosure::If | Enclosure::Match) {},
            _ if kind.starts_module_item() => {
                self.finish();
                self.frame.is_in_plain_item = kind != Kind::Assume;
            }
            Kind::Comma | Kind::Bar => self.finish(),
            Kind::Semicolon if self.kind_at(at + 1).is_some_and(Kind::starts_definition) => {}
            Kind::Semicolon if self.frame.enclosure == Enclosure::Declarations && self.ends_declarations(at + 1) => {}
            Kind::Semicolon => self.frame.end_definition(),
            Kind::Assign => self.frame.is_in_header = false,
            Kind::If => self.enter(Enclosure::If, at),
            Kind::Match => self.enter(Enclosure::Match, at),
            Kind::Else if self.frame.enclosure == Enclosure::If => drop(self.leave()),
            _ => {}
        }
    }

    fn ends_declarations(&self, at: usize) -> bool {
        self.kind_at(at).is_none_or(|kind| kind.closes() || kind.starts_module_item())
    }

    fn follows_operand(&self, at: usize) -> bool {
        let Frame { enclosure, start, .. } = self.frame;
        let follows_condition =
            enclosure == Enclosure::If && self.groups.get(start).is_some_and(|group| group.end == at);
        self.tokens[..at].last().is_some_and(|previous| previous.kind.ends_operand()) && !follows_condition
    }

    /// Whether this brace holds the cases of a `match`, and not the expression after a definition in its subject.
    fn opens_cases(&self, at: usize) -> bool {
        let after_pattern =
            if self.kind_at(at + 2) == Some(Kind::OpenParen) { self.groups[at + 2].end } else { at + 2 };
        let has_case = self.kind_at(at + 1) == Some(Kind::Bar) || self.kind_at(after_pattern) == Some(Kind::FatArrow);
        self.frame.enclosure == Enclosure::Match && (self.frame.open == 0 || has_case)
    }

    fn boundary(&self, at: usize) -> Boundary {
        let is_lambda = |paren: usize| self.kind_at(self.groups[paren].end) == Some(Kind::FatArrow);
        let is_record = |brace: usize| {
            self.kind_at(brace + 1) == Some(Kind::Spread) || self.kind_at(brace + 2) == Some(Kind::Colon)
        };
        let unless_list = |opener: usize| if self.groups[opener].is_list { Boundary::Starts } else { Boundary::Either };
        match (self.tokens[at].kind, self.kind_at(at + 1)) {
            (Kind::OpenParen | Kind::OpenBracket, _) if self.frame.is_in_header => Boundary::Continues,
            // A header without a body has no expression to continue.
            (kind, _) if self.frame.is_in_header && (kind == Kind::Minus || kind.is_connective()) => Boundary::Starts,
            (Kind::OpenParen, _) if self.tokens[at - 1].kind != Kind::Name || is_lambda(at) => Boundary::Starts,
            (Kind::OpenParen | Kind::Minus, _) => Boundary::Either,
            (Kind::OpenBracket, _) => unless_list(at),
            (Kind::And | Kind::Or, Some(Kind::OpenBrace)) if !is_record(at + 1) => unless_list(at + 1),
            (kind, Some(Kind::OpenParen)) if kind.is_connective() && !is_lambda(at + 1) => Boundary::Either,
            (kind, _) if kind.only_starts_operand() || kind == Kind::Hole => Boundary::Starts,
            _ => Boundary::Continues,
        }
    }

    fn enter(&mut self, enclosure: Enclosure, at: usize) {
        self.outer_depth += self.frame.open + 1;
        self.outer.push(std::mem::replace(&mut self.frame, Frame::new(enclosure, at + 1)));
    }

    fn leave(&mut self) -> Enclosure {
        self.finish();
        let left = self.frame.enclosure;
        if let Some(outer) = self.outer.pop() {
            self.outer_depth -= outer.open + 1;
            self.frame = outer;
        }
        left
    }

    /// Gives each open definition an expression to follow it.
    fn finish(&mut self) {
        let Frame { open, splits, .. } = &mut self.frame;
        let (passed, taken) = splits.split_at(splits.len().saturating_sub(*open));
        let seeming = passed.iter().rfind(|at| self.tokens[**at].starts_line);
        if let Some((seeming, actual)) = seeming.zip(taken.iter().find(|at| !self.tokens[**at].starts_line)) {
            let warning = Diagnostic::warning(codes::MISLEADING_LAYOUT, "this line continues the definition above it")
                .label(self.tokens[*seeming].span, "a line break does not end a definition")
                .label(self.tokens[*actual].span, "so Quint starts the expression that uses it here");
            self.warnings.push(warning.help("end the definition with `;`"));
        }
        taken.iter().for_each(|at| lead(&mut self.tokens[*at]));
        splits.clear();
        (self.frame.open, self.frame.is_in_header) = (0, false);
    }
}

fn lead(token: &mut Token) {
    token.kind = match token.kind {
        Kind::OpenParen => Kind::LeadingParen,
        Kind::OpenBracket => Kind::LeadingBracket,
        Kind::Minus => Kind::LeadingMinus,
        kind if kind.is_connective() => Kind::LeadingJunction,
        kind => kind,
    };
}
