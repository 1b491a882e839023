//! Turns the place where the grammar got stuck into an error in the user's terms.

use primed_text::Diagnostic;

use crate::codes;
use crate::grammar::{Rule, Stream, Stuck};
use crate::nesting::{Nesting, Open, too_deep};
use crate::token::{Kind, Token};

/// `start` is the first token of the declaration that failed.
pub fn explain(stream: &Stream, start: usize, stuck: &Stuck) -> Diagnostic {
    let tokens = stream.tokens;
    if stuck.is_too_deep {
        return too_deep(tokens[stuck.at]);
    }
    if let Some(error) = single_equals(stream, start).or_else(|| slash_comment(stream, stuck.at)) {
        return error;
    }
    if let Some(error) = leftover(stream, start, stuck) {
        return error;
    }
    let at = next_definition(tokens, start, stuck.at).unwrap_or(stuck.at);
    let mut nesting = Nesting::default();
    tokens[start..at].iter().for_each(|token| nesting.advance(*token));
    let wants_operand = at > start && (at < stuck.at || !tokens[at - 1].kind.ends_operand());
    let situation = Situation { stream, at, open: &nesting.open };
    let specific = situation.foreign_syntax().or_else(|| situation.outdented());
    specific
        .or_else(|| if wants_operand { None } else { situation.unfinished() })
        .unwrap_or_else(|| situation.unexpected(if at < stuck.at { &[Rule::expr] } else { &stuck.expected }))
}

/// `//` is an operator, so the words of such a comment fail only further along its line.
fn slash_comment(stream: &Stream, stuck: usize) -> Option<Diagnostic> {
    let line = (0..=stuck).rfind(|at| stream.tokens[*at].starts_line).unwrap_or(0);
    let slashes = stream.tokens[line..=stuck].iter().find(|token| stream.spelling(**token) == "//")?;
    let error = Diagnostic::error(codes::UNEXPECTED_TOKEN, "`//` does not start a comment");
    Some(error.label(slashes.span, "this is an operator").help("start a comment with `\\*`"))
}

/// A definition ended in the middle of a line, and what follows it starts no other.
fn leftover(stream: &Stream, start: usize, stuck: &Stuck) -> Option<Diagnostic> {
    let token = stream.tokens[start];
    let is_operand = matches!(token.kind, Kind::Name | Kind::Number | Kind::String | Kind::LBrace | Kind::LAngle);
    if token.starts_line || !is_operand || stream.tokens[start..stuck.at].iter().any(|token| token.kind == Kind::DefEq)
    {
        return None;
    }
    let situation = Situation { stream, at: start, open: &[] };
    situation.foreign_syntax().or_else(|| {
        let error = Diagnostic::error(
            codes::UNEXPECTED_TOKEN,
            format!("an operator or a comma is missing before {}", situation.found()),
        );
        Some(error.label(token.span, "nothing joins this to what is before it").help("write an operator between them"))
    })
}

/// An expression that lacks its last operand swallows the head of the next definition, and fails only at the `==`.
fn next_definition(tokens: &[Token], start: usize, stuck: usize) -> Option<usize> {
    let line = (start + 1..stuck).rev().find(|at| tokens[*at].starts_line)?;
    let is_head = tokens[stuck].kind == Kind::DefEq && tokens[line].kind == Kind::Name;
    (is_head && tokens[line].column <= tokens[start].column).then_some(line)
}

fn single_equals(stream: &Stream, start: usize) -> Option<Diagnostic> {
    let tokens = &stream.tokens[start..];
    let in_head = |token: &&Token| {
        matches!(token.kind, Kind::Name | Kind::LParen | Kind::RParen | Kind::Comma | Kind::Underscore)
    };
    let after = *tokens.iter().find(|token| !in_head(token))?;
    let is_definition = start > 0 && tokens[0].kind == Kind::Name && matches!(stream.spelling(after), "=" | ":=");
    is_definition.then(|| {
        Diagnostic::error(
            codes::SINGLE_EQUALS,
            format!("a definition is written with `==`, not `{}`", stream.spelling(after)),
        )
        .label(after.span, "this does not define")
        .help(format!(
            "write `{} == ...`",
            stream.text[tokens[0].span.start as usize..after.span.start as usize].trim_end()
        ))
    })
}

struct Situation<'a> {
    stream: &'a Stream<'a>,
    at: usize,
    open: &'a [Open],
}

impl Situation<'_> {
    fn token(&self) -> Token {
        self.stream.tokens[self.at]
    }

    fn found(&self) -> String {
        match self.token().kind {
            Kind::End => "the end of the text".to_owned(),
            Kind::ModuleEnd => "the end of the module".to_owned(),
            _ => format!("`{}`", self.stream.spelling(self.token())),
        }
    }

    /// Habits from other languages.
    fn foreign_syntax(&self) -> Option<Diagnostic> {
        let token = self.token();
        let next = self.stream.tokens.get(self.at + 1).map(|next| next.kind);
        let previous = self.stream.tokens[self.at.saturating_sub(1)];
        let spelling = self.stream.spelling(token);
        let in_bracket = self.open.last().is_some_and(|open| open.token.kind == Kind::LBracket);
        let help: String = match (previous.kind, token.kind, next) {
            (Kind::Bang, Kind::Equals, _) | (_, Kind::Bang, Some(Kind::Equals)) => {
                "write `#` or `/=` for \"not equal\"".into()
            }
            (_, Kind::Name, _) if self.stream.spelling(previous) == "'" && previous.span.end == token.span.start => {
                format!("put a string between double quotes: `\"{spelling}\"`")
            }
            (_, Kind::DefEq, _) => "`==` defines; to compare, write `=`".into(),
            (_, Kind::Bang, _) if !in_bracket => "write `~` for \"not\"".into(),
            (Kind::Comma, kind, _) if kind.is_closing_bracket() => "delete the last comma".into(),
            (Kind::Except | Kind::Comma, Kind::LBracket | Kind::Dot, _) if in_bracket => {
                "start each update with `!`, as in `[f EXCEPT ![k] = v]`".into()
            }
            (_, Kind::RBracket, _) if in_bracket => {
                "write a tuple as `<<a, b>>`, a record as `[a |-> 1]` and a function as `[x \\in S |-> e]`".into()
            }
            (Kind::Name, Kind::Equals | Kind::Gets, _)
                if self.open.last().is_some_and(|open| open.awaits == Some(Kind::LetIn)) =>
            {
                "a definition is written with `==`".into()
            }
            (_, Kind::Name, _) if !token.starts_line => match spelling {
                "and" => "write `/\\`".into(),
                "or" => "write `\\/`".into(),
                "in" => "write `\\in` for membership, and `IN` after `LET`".into(),
                _ => format!(
                    "keywords are in capitals: `{}`",
                    Kind::keyword(&spelling.to_uppercase()).map(|_| spelling.to_uppercase())?
                ),
            },
            _ => return None,
        };
        let error = Diagnostic::error(codes::UNEXPECTED_TOKEN, format!("{} cannot stand here", self.found()));
        Some(error.label(token.span, "unexpected").help(help))
    }

    /// A token that would fit, were it not at or left of the bullet whose item it belongs to.
    fn outdented(&self) -> Option<Diagnostic> {
        let token = self.token();
        let list = self.open.iter().rposition(|open| open.token.kind.is_junction())?;
        let bullet = self.open[list].token;
        let awaited = self.open[list..].iter().rev().find_map(|open| open.awaits);
        (token.column <= bullet.column && awaited == Some(token.kind)).then(|| {
            Diagnostic::error(codes::MISALIGNED_BULLET, format!("{} is not aligned inside its list item", self.found()))
                .label(token.span, "this ends the item too early")
                .label(bullet.span, "everything in the item must be to the right of this bullet")
                .help(format!("indent it beyond column {}", bullet.column + 1))
        })
    }

    fn unfinished(&self) -> Option<Diagnostic> {
        let (opening, awaited) = self.open.iter().rev().find_map(|open| Some((open.token, open.awaits?)))?;
        let token = self.token();
        let is_boundary = matches!(token.kind, Kind::Then | Kind::Else | Kind::LetIn | Kind::Comma);
        if token.kind == awaited || !(token.starts_line || token.kind.is_closing_bracket() || is_boundary) {
            return None;
        }
        let opener = self.stream.spelling(opening);
        let missing = describe_kind(awaited)?;
        let (code, message, help) = match awaited {
            _ if awaited.is_closing_bracket() => (
                codes::UNCLOSED_BRACKET,
                format!("this `{opener}` is never closed"),
                format!("close it with `{missing}`"),
            ),
            _ => {
                let shape = match awaited {
                    Kind::Then | Kind::Else => "IF condition THEN a ELSE b`; an `IF` always has both branches".into(),
                    Kind::LetIn => "LET name == value IN expression`".into(),
                    _ => format!("{opener} x \\in S : expression`"),
                };
                (codes::INCOMPLETE_EXPRESSION, format!("this `{opener}` has no `{missing}`"), format!("write `{shape}"))
            }
        };
        let error = Diagnostic::error(code, message).label(opening.span, "it starts here");
        Some(error.label(token.span, format!("expected `{missing}` before {}", self.found())).help(help))
    }

    fn unexpected(&self, expected: &[Rule]) -> Diagnostic {
        let token = self.token();
        let wanted = if expected.iter().any(|rule| matches!(rule, Rule::expr | Rule::reference)) {
            vec!["an expression"]
        } else {
            expected.iter().filter_map(|rule| describe_rule(*rule)).collect()
        };
        let wanted = match wanted.as_slice() {
            [] => "an operator or a new definition".to_owned(),
            [only] => (*only).to_owned(),
            [others @ .., last] => format!("{} or {last}", others.join(", ")),
        };
        let error = Diagnostic::error(codes::UNEXPECTED_TOKEN, format!("expected {wanted}, found {}", self.found()));
        let previous = self.stream.tokens[self.at.saturating_sub(1)];
        let spelling = self.stream.spelling(token);
        if token.starts_line && self.at > 0 && !previous.kind.ends_operand() && !expected.contains(&Rule::unit) {
            let after = self.stream.spelling(previous);
            return error
                .label(previous.span, format!("{wanted} must follow this"))
                .label(token.span, "found this instead")
                .help(format!("finish the line, or delete the `{after}`"));
        }
        error.label(token.span, "unexpected").help(match token.kind {
            _ if token.kind.is_closing_bracket() && self.open.is_empty() => {
                "nothing is open here: delete it".to_owned()
            }
            _ if Kind::keyword(spelling).is_some() && expected.contains(&Rule::Name) => {
                format!("`{spelling}` is a reserved word, so it cannot be a name")
            }
            _ if expected.contains(&Rule::DefEq) => {
                "a definition is `Name == expression`; if this continues the line above, join them with an operator"
                    .to_owned()
            }
            _ => format!("write {wanted} here"),
        })
    }
}

fn describe_kind(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::RParen => ")",
        Kind::RBracket => "]",
        Kind::RBrace => "}",
        Kind::RAngle => ">>",
        Kind::Then => "THEN",
        Kind::Else => "ELSE",
        Kind::LetIn => "IN",
        Kind::Colon => ":",
        _ => return None,
    })
}

fn describe_rule(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::unit | Rule::definition => "a definition",
        Rule::Name | Rule::signature | Rule::bound | Rule::substitution => "a name",
        Rule::update => "`!`",
        Rule::arguments => "`(`",
        Rule::Infix => "an operator",
        Rule::DefEq => "`==`",
        Rule::RParen => "`)`",
        Rule::RBracket => "`]`",
        Rule::RBracketSub => "`]_`",
        Rule::RBrace => "`}`",
        Rule::RAngle => "`>>`",
        Rule::Comma => "`,`",
        Rule::Colon => "`:`",
        Rule::Underscore => "`_`",
        Rule::Arrow => "`->`",
        Rule::MapsTo => "`|->`",
        Rule::Gets => "`<-`",
        Rule::Then => "`THEN`",
        Rule::Else => "`ELSE`",
        Rule::LetIn => "`IN`",
        Rule::Except => "`EXCEPT`",
        Rule::Prove => "`PROVE`",
        Rule::instance => "`INSTANCE`",
        _ => return None,
    })
}
