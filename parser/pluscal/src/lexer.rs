//! The text of an algorithm to tokens. They are split as the standard translator splits them, because its checksum
//! is taken over them.

use std::rc::Rc;

use primed_text::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    String,
    Symbol,
    /// A quote that nothing closes.
    OpenString,
    /// The end of the comment that holds the algorithm, or of the text.
    End,
}

/// A line from 1, and a column from 0 with a tab moving to the next multiple of eight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// A string keeps its quotes.
    pub text: Rc<str>,
    pub at: Position,
    pub span: Span,
    /// The names that this token has taken the place of, such as a macro's parameter, from the outermost in.
    pub replaces: Vec<Span>,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn width(&self) -> u32 {
        self.text.chars().count() as u32
    }

    /// How much deeper in brackets the text after this token is.
    pub fn nesting(&self) -> i32 {
        match &*self.text {
            "(" | "[" | "{" | "<<" | "⟨" => 1,
            ")" | "]" | "}" | ">>" | "⟩" | "]_" | ">>_" | "⟩_" => -1,
            _ => 0,
        }
    }
}

/// The symbols of more than one character, longest first.
const SYMBOLS: &[&str] = &[
    "-+->", r"(\X)", "<=>", "|->", "::=", "...", ">>_", "(+)", "(-)", "(.)", "(/)", "⟩_", "]_", "<<", ">>", "<>", "^+",
    "^*", "^#", "=>", "~>", r"/\", r"\/", "||", "&&", "++", "--", "**", "//", "^^", "|-", "|=", "-|", "=|", "<:", ":>",
    ":=", "/=", "=<", "<=", ">=", "->", "<-", "==", "[]", "..", "$$", "??", "%%", "##", "@@", "!!", "-.",
];

/// Reads from `start` to the end of the comment that it is in. The last token is [`Kind::End`].
pub fn lex(text: &str, file: FileId, start: usize) -> Vec<Token> {
    let mut cursor = Cursor { text, offset: 0, at: Position { line: 1, column: 0 } };
    cursor.advance(start);
    let mut tokens = Vec::new();
    loop {
        cursor.skip_blanks();
        let rest = &text[cursor.offset..];
        let (kind, length) = token(rest);
        let span = Span::new(file, cursor.offset..cursor.offset + length);
        tokens.push(Token { kind, text: rest[..length].into(), at: cursor.at, span, replaces: Vec::new() });
        if kind == Kind::End {
            return tokens;
        }
        cursor.advance(length);
    }
}

struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    at: Position,
}

impl Cursor<'_> {
    fn advance(&mut self, length: usize) {
        for (index, character) in self.text[self.offset..self.offset + length].char_indices() {
            match character {
                '\r' if self.text[self.offset + index..].starts_with("\r\n") => {}
                '\n' | '\r' => self.at = Position { line: self.at.line + 1, column: 0 },
                '\t' => self.at.column = (self.at.column / 8 + 1) * 8,
                _ => self.at.column += 1,
            }
        }
        self.offset += length;
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = &self.text[self.offset..];
            let length = match rest.as_bytes() {
                [b'\\', b'*', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'(', b'*', ..] => comment_end(&rest[2..]).map_or(rest.len(), |end| end + 2),
                bytes => bytes.iter().take_while(|byte| byte.is_ascii_whitespace()).count(),
            };
            if length == 0 {
                return;
            }
            self.advance(length);
        }
    }
}

/// The offset just after the `*)` that closes the comment in which `text` starts.
pub fn comment_end(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 0);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"(*" => (depth, at) = (depth + 1, at + 2),
            b"*)" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn token(text: &str) -> (Kind, usize) {
    let run = |from: usize, accept: fn(u8) -> bool| from + text.bytes().skip(from).take_while(|b| accept(*b)).count();
    match text.as_bytes() {
        [] => (Kind::End, 0),
        [b'*', b')', ..] => (Kind::End, 2),
        [b'"', ..] => string(text),
        [b'W' | b'S', b'F', b'_', ..] => (Kind::Symbol, 3),
        [first, ..] if is_word_byte(*first) => (Kind::Word, run(0, is_word_byte)),
        [b'\\', b'b' | b'B' | b'o' | b'O' | b'h' | b'H', b'0'..=b'9', ..] => (Kind::Symbol, run(2, is_word_byte)),
        [b'\\', next, ..] if next.is_ascii_alphabetic() => (Kind::Symbol, run(1, |byte| byte.is_ascii_alphabetic())),
        _ => {
            let long = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)).map(|symbol| symbol.len());
            (Kind::Symbol, long.unwrap_or_else(|| text.chars().next().map_or(1, char::len_utf8)))
        }
    }
}

fn string(text: &str) -> (Kind, usize) {
    let mut bytes = text.bytes().enumerate().skip(1).take_while(|(_, byte)| !matches!(byte, b'\n' | b'\r'));
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return (Kind::String, at + 1),
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    (Kind::OpenString, text.find(['\n', '\r']).unwrap_or(text.len()))
}
