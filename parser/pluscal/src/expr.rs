//! A TLA+ expression inside an algorithm. It stays a block of tokens, since the meaning of a bulleted list depends on
//! its layout, and it is parsed only once it is part of the translation.

use std::ops::Range;

use primed_text::Span;

use crate::lexer::{Kind, Position, Token};

/// Its first line is line 0, and its leftmost token is in column 0.
#[derive(Clone, Debug, Default)]
pub struct Expr {
    pub tokens: Vec<Token>,
}

/// How an expression of several tokens takes the place of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Parenthesized,
    Bare,
}

impl Expr {
    pub fn new(mut tokens: Vec<Token>) -> Self {
        let top = tokens.first().map_or(0, |token| token.at.line);
        let left = tokens.iter().map(|token| token.at.column).min().unwrap_or(0);
        for token in &mut tokens {
            token.at = Position { line: token.at.line - top, column: token.at.column - left };
        }
        Self { tokens }
    }

    /// Tokens that the translator makes up, with nothing between them.
    pub fn of(parts: &[&str], span: Span) -> Self {
        parts.iter().fold(Self::default(), |expr, part| expr.then(0, part, span))
    }

    /// Adds a token after `gap` spaces.
    #[must_use]
    pub fn then(self, gap: u32, text: &str, span: Span) -> Self {
        let end = self.end();
        self.with(Position { column: end.column + gap, ..end }, text, span)
    }

    #[must_use]
    pub fn with(mut self, at: Position, text: &str, span: Span) -> Self {
        let kind = match text.bytes().next() {
            Some(b'"') => Kind::String,
            Some(first) if crate::lexer::is_word_byte(first) => Kind::Word,
            _ => Kind::Symbol,
        };
        self.tokens.push(Token { kind, text: text.into(), at, span, replaces: Vec::new() });
        self
    }

    /// Adds all of `other`, as a block that starts `gap` spaces after the last token.
    #[must_use]
    pub fn followed_by(mut self, gap: u32, other: &Self) -> Self {
        let end = self.end();
        self.tokens.extend(other.tokens.iter().map(|token| {
            let at = Position { line: end.line + token.at.line, column: end.column + gap + token.at.column };
            Token { at, ..token.clone() }
        }));
        self
    }

    /// A copy that stands for no text of the algorithm, and is placed at `span`.
    #[must_use]
    pub fn hidden(&self, span: Span) -> Self {
        Self { tokens: self.tokens.iter().map(|token| Token { span, replaces: Vec::new(), ..token.clone() }).collect() }
    }

    pub fn end(&self) -> Position {
        self.tokens
            .last()
            .map_or_else(Position::default, |last| Position { column: last.at.column + last.width(), ..last.at })
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn is(&self, texts: &[&str]) -> bool {
        self.end().line == 0 && self.tokens.iter().map(|token| &*token.text).eq(texts.iter().copied())
    }

    /// Only for an expression as it was written.
    pub fn span(&self) -> Option<Span> {
        Some(self.tokens.first()?.span.to(self.tokens.last()?.span))
    }

    /// The positions of the tokens that may name a variable or a parameter, which a record's field does not.
    pub fn names(&self) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let (at, token) = (next, self.tokens.get(next)?);
                let is_before_field = (token.is("[") || token.is(","))
                    && self.tokens.get(at + 2).is_some_and(|after| matches!(&*after.text, ":" | "|->" | "↦"));
                next += if is_before_field { 3 } else { 1 + usize::from(token.is(".")) };
                if token.kind == Kind::Word {
                    return Some(at);
                }
            }
        })
    }

    /// Replaces names, all at once. A line moves as far as the token above its start does, so bullets stay aligned.
    #[must_use]
    pub fn substituted(&self, grouping: Grouping, mut value_of: impl FnMut(&Token) -> Option<Self>) -> Self {
        let mut values = self.names().filter_map(|at| Some((at, value_of(&self.tokens[at])?))).peekable();
        if values.peek().is_none() {
            return self.clone();
        }
        let mut out = Self::default();
        let mut columns: Vec<u32> = Vec::with_capacity(self.tokens.len());
        let mut added_lines = 0;
        for (line, anchor) in self.anchored_lines() {
            let moved = |at: usize| i64::from(columns[at]) - i64::from(self.tokens[at].at.column);
            let mut shift = anchor.map_or(0, moved);
            for index in line {
                let token = &self.tokens[index];
                let column = u32::try_from(i64::from(token.at.column) + shift).unwrap_or(0);
                let at = Position { line: token.at.line + added_lines, column };
                columns.push(column);
                match values.next_if(|(wanted, _)| *wanted == index) {
                    None => out.tokens.push(Token { at, ..token.clone() }),
                    Some((_, value)) => {
                        let is_grouped = self.tokens.len() > 1 && value.tokens.len() > 1;
                        out.insert(at, token, value, if is_grouped { grouping } else { Grouping::Bare });
                        added_lines = out.end().line - token.at.line;
                        shift = i64::from(out.end().column) - i64::from(token.at.column + token.width());
                    }
                }
            }
        }
        out
    }

    fn insert(&mut self, at: Position, name: &Token, value: Self, grouping: Grouping) {
        let first = self.tokens.len();
        let bracket = |text: &str, at| Self::default().with(at, text, name.span).tokens;
        let is_parenthesized = grouping == Grouping::Parenthesized;
        if is_parenthesized {
            self.tokens.extend(bracket("(", at));
        }
        // In parentheses, a line that starts left of all those above it stays where it is, as the checksum expects.
        let mut shifts: Vec<u32> = Vec::with_capacity(value.tokens.len());
        for (line, anchor) in value.anchored_lines() {
            let indent = at.column + u32::from(is_parenthesized);
            let shift = if line.start == 0 || !is_parenthesized { indent } else { anchor.map_or(0, |at| shifts[at]) };
            shifts.extend(line.map(|_| shift));
        }
        self.tokens.extend(value.tokens.into_iter().zip(shifts).map(|(token, shift)| Token {
            at: Position { line: at.line + token.at.line, column: token.at.column + shift },
            ..token
        }));
        if is_parenthesized {
            self.tokens.extend(bracket(")", self.end()));
        }
        for token in &mut self.tokens[first..] {
            token.replaces.splice(0..0, name.replaces.iter().copied().chain([name.span]));
        }
    }

    /// The tokens of each line, with the last token that starts at or before the line's first, on the nearest line
    /// above that has one.
    fn anchored_lines(&self) -> Vec<(Range<usize>, Option<usize>)> {
        let mut lines = Vec::new();
        let mut above: Vec<Range<usize>> = Vec::new();
        let mut start = 0;
        for line in self.tokens.chunk_by(|a, b| a.at.line == b.at.line) {
            let (range, column) = (start..start + line.len(), line[0].at.column);
            while above.pop_if(|earlier| self.tokens[earlier.start].at.column > column).is_some() {}
            let anchor = above.last().map(|earlier| {
                let reached = self.tokens[earlier.clone()].partition_point(|token| token.at.column <= column);
                earlier.start + reached.saturating_sub(1)
            });
            above.push(range.clone());
            start = range.end;
            lines.push((range, anchor));
        }
        lines
    }

    fn outside_brackets(&self) -> impl Iterator<Item = &Token> {
        let mut depth = 0;
        self.tokens.iter().filter(move |token| {
            depth += token.nesting();
            depth == 0 && token.nesting() == 0 && token.kind == Kind::Symbol
        })
    }

    /// Whether `x = ` would take only a part of this as its right side.
    pub fn binds_loosely(&self) -> bool {
        let mut depth = 0;
        for (at, token) in self.tokens.iter().enumerate() {
            depth += token.nesting();
            match &*token.text {
                _ if depth > 0 => {}
                // These reach as far to the right as they can.
                "IF" | "CASE" | "LET" | "CHOOSE" | r"\A" | r"\E" | "∀" | "∃" => return false,
                r"/\" | r"\/" | "∧" | "∨" if at == 0 => return false,
                symbol if token.kind == Kind::Symbol && primed_tla_parser::binds_as_loosely_as_equals(symbol) => {
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    /// Whether it gets parentheses after `x' = `. The standard translator adds them wherever the first line has a
    /// symbol that looks like a relation, and so does this, to write the same text.
    pub fn is_parenthesized_as_value(&self) -> bool {
        let looks_loose = |token: &Token| {
            let after_backslash = token.text.split_once('\\').map(|(_, rest)| rest);
            token.text.contains(['=', '#', '<', '>'])
                || matches!(&*token.text, "|-" | "-|" | r"/\")
                || after_backslash.is_some_and(|rest| !rest.is_empty() && !rest.starts_with(['o', 'X']))
        };
        self.binds_loosely() || self.outside_brackets().take_while(|token| token.at.line == 0).any(looks_loose)
    }
}
