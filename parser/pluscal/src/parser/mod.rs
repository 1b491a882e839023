//! Tokens to a syntax tree, in either syntax: the one with `begin` and `end`, and the one with braces.

mod declarations;
mod expressions;
mod statements;

use primed_text::{Diagnostic, Span};

use crate::ast::{Algorithm, Binding, Features, Name};
use crate::codes;
use crate::layout::Keyword;
use crate::lexer::{Kind, Token};
use crate::options::Options;

type Parse<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Words,
    Braces,
}

struct Parser<'a> {
    tokens: &'a [Token],
    next: usize,
    syntax: Syntax,
    options: &'a Options,
    features: Features,
    /// The procedures called so far by the routine being read.
    calls: Vec<String>,
    expressions: Vec<Span>,
    in_macro: bool,
    /// How many statements are open.
    depth: usize,
}

/// Reads the tokens after `keyword`. Also returns where the expressions are.
pub fn parse(tokens: &[Token], keyword: Keyword, options: &Options) -> Parse<(Algorithm, Vec<Span>)> {
    let (features, calls, expressions) = (Features::default(), Vec::new(), Vec::new());
    let mut parser = Parser {
        tokens,
        next: 0,
        syntax: Syntax::Words,
        options,
        features,
        calls,
        expressions,
        in_macro: false,
        depth: 0,
    };
    Ok((parser.algorithm(keyword.span, keyword.is_fair)?, parser.expressions))
}

/// The words that cannot be part of an expression, unless they name a field.
const KEYWORDS: &[&str] = &[
    "assert",
    "begin",
    "call",
    "define",
    "do",
    "either",
    "else",
    "elsif",
    "end",
    "fair",
    "goto",
    "if",
    "or",
    "print",
    "procedure",
    "process",
    "return",
    "skip",
    "then",
    "variable",
    "variables",
    "while",
    "with",
];

/// Before these, a semicolon may be left out.
const SEPARATORS: &[&str] =
    &["end", "begin", "else", "elsif", "or", "do", "macro", "procedure", "process", "fair", "define", "}", "{"];

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn previous(&self) -> &'a Token {
        &self.tokens[self.next.saturating_sub(1)]
    }

    fn is_at(&self, any: &[&str]) -> bool {
        any.contains(&&*self.peek().text)
    }

    fn take(&mut self) -> &'a Token {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_there = self.peek().is(text);
        self.next += usize::from(is_there);
        is_there
    }

    /// From `start` to the last token that was taken, without a semicolon after it.
    fn since(&self, start: Span) -> Span {
        self.tokens[..self.next].iter().rfind(|token| !token.is(";")).map_or(start, |last| start.to(last.span))
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        match token.kind {
            Kind::End => Diagnostic::error(codes::SYNTAX, format!("the algorithm ends where {wanted} should come"))
                .label(self.previous().span, format!("expected {wanted} after this")),
            Kind::OpenString => Diagnostic::error(codes::SYNTAX, "this string is never closed")
                .label(token.span, "it opens here")
                .help("end it with a straight quote `\"` on the same line"),
            _ => Diagnostic::error(
                codes::SYNTAX,
                format!("expected {wanted}, and found `{}`", token.text.escape_debug()),
            )
            .label(token.span, format!("expected {wanted}")),
        }
    }

    fn expect(&mut self, text: &str) -> Parse<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// Expects a token that only the syntax with braces has.
    fn bracket(&mut self, text: &str) -> Parse<()> {
        if self.syntax == Syntax::Braces { self.expect(text) } else { Ok(()) }
    }

    /// `end if` and its like, or `}`.
    fn close(&mut self, what: &str, opening: Span) -> Parse<()> {
        let (is_closed, closer) = match self.syntax {
            Syntax::Braces => (self.accept("}"), "`}`".to_owned()),
            Syntax::Words => (self.accept("end") && self.accept(what), format!("`end {what}`")),
        };
        if is_closed { Ok(()) } else { Err(self.unexpected(&closer).label(opening, "this is still open")) }
    }

    fn semicolon(&mut self) -> Parse<()> {
        if self.accept(";") || self.is_at(SEPARATORS) || self.peek().kind == Kind::End {
            return Ok(());
        }
        Err(match self.peek().kind {
            Kind::Word => missing_semicolon(self.previous()),
            _ if self.peek().is("||") => self.unexpected("`;`").help("write `\\/` for \"or\""),
            _ => self.unexpected("`;`"),
        })
    }

    fn name(&mut self, what: &str) -> Parse<Name> {
        let token = self.peek();
        let is_name = token.kind == Kind::Word
            && token.text.contains(|character: char| character.is_ascii_alphabetic())
            && !KEYWORDS.contains(&&*token.text);
        if !is_name {
            return Err(self.unexpected(what));
        }
        Ok(Name { text: token.text.to_string(), span: self.take().span })
    }

    fn binding(&mut self) -> Option<Binding> {
        if self.accept("=") {
            return Some(Binding::Equal);
        }
        (self.accept(r"\in") || self.accept("∈")).then_some(Binding::In)
    }

    /// Items between parentheses, with commas between them.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.accept(")") {
            if !items.is_empty() && !self.accept(",") {
                return Err(self.unexpected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn missing_semicolon(after: &Token) -> Diagnostic {
    let help = match &*after.text {
        "}" => "write `};`: in PlusCal a semicolon also follows a closing brace, if another statement comes next",
        _ => "put `;` between statements, and between declarations",
    };
    Diagnostic::error(codes::SYNTAX, "a semicolon is missing").label(after.span, "expected `;` after this").help(help)
}
