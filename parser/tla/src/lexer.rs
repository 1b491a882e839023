//! Text to tokens, with the columns that bulleted lists depend on.

use logos::Logos;
use primed_text::{Diagnostic, FileId, Span};

use crate::codes;
use crate::operators::{Fixity, Symbol, operator};
use crate::token::{Kind, Token};

/// More than this many errors in one text are noise, as when the file is not TLA+ at all.
pub const MAX_ERRORS: usize = 20;
const LONGEST_SYMBOL: usize = r"\sqsubseteq".len();

#[derive(Default)]
pub struct Lexed {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The offset of the first `---- MODULE` at or after `from`.
pub fn find_header(text: &str, mut from: usize) -> Option<usize> {
    loop {
        let start = from + text.get(from..)?.find("----")?;
        let rest = text[start..].trim_start_matches('-');
        if rest.trim_start_matches([' ', '\t']).starts_with("MODULE") {
            return Some(start);
        }
        from = text.len() - rest.len();
    }
}

/// Reads from `start` to the end of the module that begins there, or of the text.
pub fn lex(text: &str, file: FileId, start: usize) -> Lexed {
    let line = text[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let mut lexer = Lexer { text, file, at: line, column: 0, starts_line: true, out: Lexed::default() };
    lexer.advance(start - line);
    let mut open_modules = 0_usize;
    while lexer.skip_blanks() {
        let previous = lexer.out.tokens.last().map(|token| token.kind);
        match lexer.token() {
            Some(Kind::Module) if previous == Some(Kind::Dashes) => open_modules += 1,
            Some(Kind::ModuleEnd) if open_modules == 1 => break,
            Some(Kind::ModuleEnd) => open_modules = open_modules.saturating_sub(1),
            _ => {}
        }
    }
    let mut out = lexer.out;
    let end = out.tokens.last().map_or(start, |token| token.span.end as usize);
    out.tokens.push(Token { kind: Kind::End, span: Span::new(file, end..end), column: 0, starts_line: true });
    free_field_names(&mut out.tokens, text);
    out
}

/// A keyword is an ordinary name where only a record's field can stand.
fn free_field_names(tokens: &mut [Token], text: &str) {
    for at in 1..tokens.len().saturating_sub(1) {
        let is_field = matches!(
            (tokens[at - 1].kind, tokens[at + 1].kind),
            (Kind::LBracket | Kind::Comma, Kind::MapsTo | Kind::Colon)
        );
        if is_field && text[tokens[at].span.range()].bytes().all(|byte| byte.is_ascii_uppercase()) {
            tokens[at].kind = Kind::Name;
        }
    }
}

struct Lexer<'a> {
    text: &'a str,
    file: FileId,
    at: usize,
    column: u32,
    starts_line: bool,
    out: Lexed,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span(&self, length: usize) -> Span {
        Span::new(self.file, self.at..self.at + length)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.out.diagnostics.len() < MAX_ERRORS {
            self.out.diagnostics.push(diagnostic);
        }
    }

    fn advance(&mut self, length: usize) {
        for character in self.rest()[..length].chars() {
            match character {
                '\n' | '\r' => (self.column, self.starts_line) = (0, true),
                '\t' => self.column = (self.column / 8 + 1) * 8,
                _ => self.column += 1,
            }
        }
        self.at += length;
    }

    /// Skips white space and comments. False at the end of the text.
    fn skip_blanks(&mut self) -> bool {
        loop {
            let rest = self.rest();
            let length = match rest.as_bytes() {
                [] => return false,
                [b'\\', b'*', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'(', b'*', ..] => comment_length(rest).unwrap_or_else(|| {
                    self.report(unclosed_comment(self.span(2)));
                    rest.len()
                }),
                _ => rest.bytes().take_while(u8::is_ascii_whitespace).count(),
            };
            if length == 0 {
                return true;
            }
            self.advance(length);
        }
    }

    fn token(&mut self) -> Option<Kind> {
        let rest = self.rest();
        let first = rest.chars().next()?;
        let is_field = self.out.tokens.last().is_some_and(|token| token.kind == Kind::Dot);
        let found = match first {
            '"' => Some((Kind::String, self.string())),
            _ if is_field && first.is_ascii_alphabetic() => Some((Kind::Name, run(rest, 0, is_word_byte))),
            _ => step(rest).or_else(|| number(rest)).or_else(|| word_or_symbol(rest)),
        };
        let Some((kind, length)) = found.or_else(|| self.stray(first)) else {
            self.advance(first.len_utf8());
            return None;
        };
        self.out.tokens.push(Token {
            kind,
            span: self.span(length),
            column: self.column,
            starts_line: self.starts_line,
        });
        self.advance(length);
        self.starts_line = false;
        Some(kind)
    }

    fn string(&mut self) -> usize {
        let rest = self.rest();
        let mut characters = rest.char_indices().skip(1).take_while(|(_, c)| !matches!(c, '\n' | '\r'));
        while let Some((at, character)) = characters.next() {
            if character == '"' {
                return at + 1;
            }
            if character == '\\'
                && let Some((_, escaped)) = characters.next()
                && !"\"\\tnfr".contains(escaped)
            {
                let span = Span::new(self.file, self.at + at..self.at + at + 1 + escaped.len_utf8());
                let error = Diagnostic::error(codes::UNKNOWN_ESCAPE, format!("`\\{escaped}` is not an escape"));
                self.report(
                    error
                        .label(span, "in this string")
                        .help(r#"write `\\` for a backslash; the other escapes are \" \t \n \f and \r"#),
                );
            }
        }
        let error = Diagnostic::error(codes::UNCLOSED_STRING, "this string is never closed");
        self.report(
            error.label(self.span(1), "it opens here").help("end it with a straight quote `\"` on the same line"),
        );
        rest.find(['\n', '\r']).unwrap_or(rest.len())
    }

    /// Reports a character that starts no token, and guesses the token that was meant.
    fn stray(&mut self, character: char) -> Option<(Kind, usize)> {
        let rest = self.rest();
        let width = character.len_utf8();
        let quoted = || {
            let mut line = rest.char_indices().skip(1).take(200).take_while(|(_, c)| !matches!(c, '\n' | '\r'));
            line.find(|(_, c)| "“”\"‘’".contains(*c)).map(|(at, c)| (Kind::String, at + c.len_utf8()))
        };
        let (what, help, meant) = match character {
            '“' | '”' | '„' | '‘' => {
                ("a curly quote".into(), "write strings with straight quotes: \"text\"", quoted())
            }
            '’' | '′' => ("a curly quote".into(), "write a prime with the straight quote `'`", None),
            '\u{a0}' | '\u{202f}' => ("a no-break space".into(), "replace it with an ordinary space", None),
            '\u{200b}'..='\u{200d}' | '\u{feff}' => ("a zero-width character".into(), "delete it", None),
            '–' | '—' | '−' => ("a typographic dash".into(), "write `-`", Some((Kind::Minus, width))),
            ';' => ("`;`".into(), "delete it: nothing ends a definition, and `/\\` joins conditions", None),
            _ if character.is_whitespace() => ("an unusual space".into(), "replace it with an ordinary space", None),
            _ if character.is_alphabetic() => {
                let length = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
                (
                    format!("`{character}`"),
                    "names are made of ASCII letters, digits and `_`",
                    Some((Kind::Name, length)),
                )
            }
            _ => (format!("`{}`", character.escape_debug()), "delete it, or put it in a string or a comment", None),
        };
        let error = Diagnostic::error(codes::UNEXPECTED_CHARACTER, format!("{what} is not part of TLA+"));
        self.report(error.label(self.span(width), format!("this is U+{:04X}", character as u32)).help(help));
        meant
    }
}

pub fn unclosed_comment(opening: Span) -> Diagnostic {
    Diagnostic::error(codes::UNCLOSED_COMMENT, "this comment is never closed")
        .label(opening, "it opens here")
        .help("end it with `*)`; comments nest, so each `(*` inside needs its own")
}

/// The length of the block comment that starts `text`, if it is closed.
pub fn comment_length(text: &str) -> Option<usize> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 1, 2);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"(*" => (depth, at) = (depth + 1, at + 2),
            b"*)" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The value of a string token.
pub fn unquote(token: &str) -> String {
    let mut characters = token.chars();
    characters.next();
    characters.next_back();
    let mut value = String::new();
    while let Some(character) = characters.next() {
        value.push(match (character == '\\').then(|| characters.next()).flatten() {
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\u{c}',
            escaped => escaped.unwrap_or(character),
        });
    }
    value
}

fn run(text: &str, from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|byte| accept(**byte)).count()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// `<2>a.`, `<*>` or `<+>`.
fn step(text: &str) -> Option<(Kind, usize)> {
    let level = match text.as_bytes() {
        [b'<', b'*' | b'+', ..] => 2,
        [b'<', b'0'..=b'9', ..] => run(text, 1, |byte| byte.is_ascii_digit()),
        _ => return None,
    };
    (text[level..].starts_with('>') && !text[level..].starts_with(">>")).then(|| {
        let name = run(text, level + 1, is_word_byte);
        (Kind::Step, run(text, name, |byte| byte == b'.'))
    })
}

/// The base that `\b`, `\o` or `\h` announces.
pub fn radix(text: &str) -> Option<u32> {
    match text.as_bytes() {
        [b'\\', b'b' | b'B', ..] => Some(2),
        [b'\\', b'o' | b'O', ..] => Some(8),
        [b'\\', b'h' | b'H', ..] => Some(16),
        _ => None,
    }
}

/// A decimal fraction or a number in another base. Plain integers are words, since a name may start with digits.
fn number(text: &str) -> Option<(Kind, usize)> {
    if let Some(radix) = radix(text) {
        let end = run(text, 2, |byte| char::from(byte).is_digit(radix));
        return (end > 2).then_some((Kind::Number, end));
    }
    let point = run(text, 0, |byte| byte.is_ascii_digit());
    matches!(text.as_bytes()[point..], [b'.', b'0'..=b'9', ..])
        .then(|| (Kind::Decimal, run(text, point + 1, |byte| byte.is_ascii_digit())))
}

/// The longest token that starts `text`. logos does not back out of every partial match, so shorter texts are tried.
fn longest<'a, T: Logos<'a, Source = str, Extras = ()>>(text: &'a str) -> Option<(T, usize)> {
    let attempt = |text: &'a str| {
        let mut lexer = T::lexer(text);
        lexer.next()?.ok().map(|token| (token, lexer.span().end))
    };
    attempt(text).or_else(|| (1..LONGEST_SYMBOL).rev().find_map(|end| attempt(text.get(..end)?)))
}

/// The length of the operator that starts `text`.
pub fn operator_length(text: &str) -> Option<usize> {
    longest::<Symbol>(text).map(|(_, length)| length)
}

fn word_or_symbol(text: &str) -> Option<(Kind, usize)> {
    let plain = longest::<Kind>(text);
    if let Some((Kind::Name, length)) = plain {
        return Some(word(&text[..length]));
    }
    match longest::<Symbol>(text) {
        Some((_, length)) if plain.is_none_or(|(_, other)| other < length) => Some((symbol(&text[..length])?, length)),
        _ => plain,
    }
}

fn word(word: &str) -> (Kind, usize) {
    let kind = match word {
        "_" => Kind::Underscore,
        _ if word.starts_with("WF_") => return (Kind::Weak, 3),
        _ if word.starts_with("SF_") => return (Kind::Strong, 3),
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => Kind::Number,
        _ => Kind::keyword(word).or_else(|| symbol(word)).unwrap_or(Kind::Name),
    };
    (kind, word.len())
}

fn symbol(spelling: &str) -> Option<Kind> {
    let operator = operator(spelling)?;
    Some(match (operator.name, operator.fixity) {
        (r"/\", _) => Kind::And,
        (r"\/", _) => Kind::Or,
        (r"\in", _) => Kind::In,
        ("-", _) => Kind::Minus,
        ("=", _) => Kind::Equals,
        ("[]", _) => Kind::Box,
        (_, Fixity::Prefix) => Kind::Prefix,
        (_, Fixity::Postfix) => Kind::Postfix,
        (_, Fixity::Infix | Fixity::LeftInfix) => Kind::Infix,
    })
}
