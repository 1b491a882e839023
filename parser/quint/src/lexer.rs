//! Text to tokens. A mistake is reported and replaced by what was probably meant, so that parsing can go on.

use logos::Logos;
use primed_text::{Diagnostic, Span};

use crate::Input;
use crate::codes;
use crate::token::{Kind, Token};

/// More errors than this in one file are noise.
pub const MAX_ERRORS: usize = 20;

pub fn tokenize(input: Input, errors: &mut Vec<Diagnostic>) -> Vec<Token> {
    let mut lexer = Lexer { input, at: 0, tokens: Vec::new(), errors };
    while lexer.errors.len() < MAX_ERRORS && lexer.advance().is_some() {}
    lexer.tokens
}

struct Lexer<'a> {
    input: Input<'a>,
    at: usize,
    tokens: Vec<Token>,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    fn advance(&mut self) -> Option<()> {
        let mut scanner = Kind::lexer(self.rest());
        let found = scanner.next()?;
        let start = self.at + scanner.span().start;
        let Ok(kind) = found else {
            self.stray(start);
            return Some(());
        };
        self.at += scanner.span().end;
        match kind {
            Kind::LineComment => self.skip_line(),
            Kind::BlockComment => self.block_comment(start),
            Kind::String => self.string(start),
            Kind::Number => self.number(start),
            Kind::Foreign => self.foreign(start),
            _ => self.push(kind, start),
        }
        Some(())
    }

    fn rest(&self) -> &'a str {
        &self.input.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())]
    }

    fn skip_line(&mut self) {
        self.at += self.rest_of_line().len();
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.input.file, start..self.at)
    }

    fn push(&mut self, mut kind: Kind, start: usize) {
        use Kind::*;
        let span = self.span_from(start);
        match (kind, self.tokens.as_mut_slice()) {
            (Name, [.., prefix, Token { kind: Colons, .. }]) if prefix.kind == Name => {
                (prefix.span, prefix.qualifier) = (prefix.span.to(span), None);
                self.tokens.pop();
                return;
            }
            (And | Or | Iff | Implies | LeadsTo, [.., Token { kind: Dot, .. }]) => kind = Name,
            (Assign, [.., word, Token { kind: Name, .. }]) if self.input.snippet(word.span) == "let" => {
                word.kind = Val;
                let error = Diagnostic::error(codes::FOREIGN_SYNTAX, "Quint has no `let`");
                self.errors.push(error.label(word.span, "not a keyword").help("write `val name = ...`"));
            }
            _ => {}
        }
        let previous = self.tokens.last().map(|token| token.span.end as usize);
        let starts_line = previous.is_none_or(|end| self.input.text[end..start].contains(['\n', '\r']));
        let qualifier = match self.input.snippet(span) {
            "invariant" => Some(Invariant),
            "observation" => Some(Observation),
            _ => None,
        };
        self.tokens.push(Token { kind, span, starts_line, qualifier });
    }

    /// A keyword may touch the number before it, as in `1else`. Other letters make it a wrong number.
    fn number(&mut self, start: usize) {
        let written = &self.input.text[start..self.at];
        let word = written.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
        if Kind::lexer(word).next().is_some_and(|kind| kind != Ok(Kind::Name)) {
            self.at -= word.len();
        }
        self.push(Kind::Number, start);
    }

    fn block_comment(&mut self, start: usize) {
        if let Some(length) = self.rest().find("*/") {
            self.at += length + 2;
            return;
        }
        let error = Diagnostic::error(codes::UNCLOSED_COMMENT, "this comment is never closed");
        self.errors.push(error.label(self.span_from(start), "it opens here").help("end it with `*/`"));
        self.at = self.input.text.len();
    }

    fn string(&mut self, start: usize) {
        match self.rest().find('"') {
            Some(length) => self.at += length + 1,
            None => {
                // A string may span lines, so the first one that does has probably swallowed the missing quote.
                let spans_lines = |token: &&Token| self.input.snippet(token.span).contains('\n');
                let first = self.tokens.iter().filter(|token| token.kind == Kind::String).find(spans_lines);
                let quote = first.map_or(start, |token| token.span.start as usize);
                self.errors.retain(|error| error.span().is_none_or(|span| (span.start as usize) < quote));
                let error = Diagnostic::error(codes::UNCLOSED_STRING, "this string is never closed");
                let span = Span::new(self.input.file, quote..quote + 1);
                self.errors.push(error.label(span, "it opens here").help("end it with `\"`"));
                self.skip_line();
            }
        }
        self.push(Kind::String, start);
    }

    fn foreign(&mut self, start: usize) {
        let written = &self.input.text[start..self.at];
        let (meant, kind) = match written {
            "&&" | "/\\" => ("`a and b`, or `all { a, b }` for actions", Kind::And),
            "||" | "\\/" => ("`a or b`, or `any { a, b }` for actions", Kind::Or),
            "!" => ("`not(a)`", Kind::Minus),
            "===" => ("`a == b`", Kind::Eq),
            ":=" => ("`x' = value` to assign, or `val x = value` to define", Kind::Eq),
            ".." => ("`a.to(b)`", Kind::Plus),
            "**" => ("`a ^ b`", Kind::Caret),
            "==>" => ("`a implies b`", Kind::Implies),
            "<=>" => ("`a iff b`", Kind::Iff),
            _ => ("`a != b`", Kind::NotEq),
        };
        let error = Diagnostic::error(codes::FOREIGN_SYNTAX, format!("Quint has no `{written}` operator"));
        self.errors.push(error.label(self.span_from(start), "not an operator").help(format!("write {meant}")));
        self.push(kind, start);
    }

    fn stray(&mut self, start: usize) {
        self.at = start;
        let found = self.rest().chars().next().unwrap_or_default();
        self.at = (start + found.len_utf8()).min(self.input.text.len());
        if found == '\u{feff}' && start == 0 {
            return;
        }
        let span = self.span_from(start);
        let code = u32::from(found);
        let (what, help) = match found {
            '“' | '”' | '„' => {
                let closing = self.rest_of_line().char_indices().find(|(_, end)| matches!(end, '“' | '”' | '"'));
                self.at += closing.map_or(0, |(offset, end)| offset + end.len_utf8());
                self.push(Kind::String, start);
                (format!("a curly quote, `{found}`"), "put strings between straight quotes: `\"`")
            }
            '‘' | '’' | '′' | '´' => {
                self.push(Kind::Prime, start);
                (format!("a curly quote, `{found}`"), "write a prime with the straight quote: `'`")
            }
            '–' | '—' | '−' => {
                self.push(Kind::Minus, start);
                (format!("a typographic dash, `{found}`"), "write `-`")
            }
            '\u{a0}' | '\u{202f}' => (format!("a no-break space (U+{code:04X})"), "replace it with a plain space"),
            '#' => {
                self.skip_line();
                ("`#`".to_owned(), "start a comment with `//`, and write `!=` for inequality")
            }
            '\\' => ("`\\`".to_owned(), "write set operators as calls: `x.in(S)`, `S.union(T)`, `S.forall(x => p)`"),
            '?' => ("`?`".to_owned(), "write a conditional as `if (condition) a else b`"),
            _ if found.is_whitespace()
                || found.is_control()
                || matches!(found, '\u{200b}'..='\u{200f}' | '\u{feff}') =>
            {
                (format!("an invisible character (U+{code:04X})"), "delete it, or replace it with a plain space")
            }
            _ if found.is_alphabetic() => {
                let rest = self.rest();
                self.at += rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len());
                (format!("`{found}`"), "names consist of ASCII letters, digits and `_`")
            }
            _ => (format!("`{found}`"), "delete it, or move it into a string or a comment"),
        };
        let error = Diagnostic::error(codes::STRAY_CHARACTER, format!("found {what}, which Quint does not allow here"));
        self.errors.push(error.label(span, "this character").help(help));
    }
}
