//! Matching brackets, and finding the one that was left open.

use primed_text::Diagnostic;

use crate::Input;
use crate::codes;
use crate::token::{Kind, Token};

fn closer(opener: Kind) -> (Kind, char) {
    match opener {
        Kind::OpenParen => (Kind::CloseParen, ')'),
        Kind::OpenBracket => (Kind::CloseBracket, ']'),
        _ => (Kind::CloseBrace, '}'),
    }
}

/// What lies between a bracket and its partner.
#[derive(Clone, Copy)]
pub struct Group {
    /// The token after the closing bracket.
    pub end: usize,
    /// It directly holds a comma, or nothing at all.
    pub is_list: bool,
}

/// One for each token, of which only those of opening brackets mean anything.
pub fn groups(tokens: &[Token]) -> Vec<Group> {
    let mut groups = vec![Group { end: tokens.len(), is_list: false }; tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match open.last() {
            _ if token.kind.opens() => open.push(at),
            Some(&opener) if token.kind == Kind::Comma => groups[opener].is_list = true,
            Some(&opener) if token.kind.closes() => {
                groups[opener] = Group { end: at + 1, is_list: groups[opener].is_list || opener + 1 == at };
                open.pop();
            }
            _ => {}
        }
    }
    groups
}

struct Opener<'a> {
    token: &'a Token,
    indentation: usize,
}

pub fn check(input: Input, tokens: &[Token]) -> Result<(), Diagnostic> {
    let mut open: Vec<Opener> = Vec::new();
    let mut indentation = 0;
    // An opener whose closer is indented less than it. If a bracket is missing, it is probably that one's.
    let mut suspect = None;
    for token in tokens {
        if token.starts_line {
            indentation = input.indentation(token);
        }
        if token.kind.opens() {
            open.push(Opener { token, indentation });
        } else if token.kind.closes() {
            let Some(opener) = open.pop() else { return Err(unmatched(input, token)) };
            if closer(opener.token.kind).0 != token.kind {
                if !open.iter().any(|outer| closer(outer.token.kind).0 == token.kind) && token.kind != Kind::CloseBrace
                {
                    return Err(unmatched(input, token).label(opener.token.span, "the last open bracket is this one"));
                }
                return Err(unclosed(input, opener.token).label(token.span, "it must be closed before this"));
            }
            if token.starts_line && indentation < opener.indentation {
                suspect = suspect.or(Some(opener.token));
            }
        }
    }
    open.last().map_or(Ok(()), |opener| Err(unclosed(input, suspect.unwrap_or(opener.token))))
}

fn unclosed(input: Input, opener: &Token) -> Diagnostic {
    Diagnostic::error(codes::UNCLOSED_BRACKET, format!("this `{}` is never closed", input.snippet(opener.span)))
        .label(opener.span, "it opens here")
        .help(format!("add the missing `{}`", closer(opener.kind).1))
}

fn unmatched(input: Input, closer: &Token) -> Diagnostic {
    Diagnostic::error(codes::UNMATCHED_BRACKET, format!("this `{}` closes nothing", input.snippet(closer.span)))
        .label(closer.span, "no bracket matches it")
        .help("delete it, or add the bracket that it should close")
}
