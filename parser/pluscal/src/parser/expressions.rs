//! Finds where an expression ends. What is inside it is left to the TLA+ parser.

use primed_text::Diagnostic;

use super::{KEYWORDS, Parse, Parser, missing_semicolon};
use crate::codes;
use crate::expr::Expr;
use crate::lexer::{Kind, Token};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parse<Expr> {
        let expr = self.tokens_to_delimiter()?;
        self.expressions.extend(expr.span());
        if expr.is_empty() { Err(self.unexpected("an expression")) } else { Ok(expr) }
    }

    /// An expression that a statement or a declaration ends with.
    pub(super) fn last_expression(&mut self) -> Parse<Expr> {
        let start = self.next;
        let expr = self.expression()?;
        if !self.is_at(&[":=", "≔"]) {
            return Ok(expr);
        }
        // The expression has run on into an assignment, which most likely starts at a word that follows an operand.
        let ends_operand = |token: &Token| token.kind != Kind::Symbol || token.nesting() < 0;
        let is_plain = |token: &Token| token.kind == Kind::Word && token.text.contains(char::is_lowercase);
        let mut pairs = self.tokens[start..self.next].windows(2);
        match pairs.rfind(|pair| ends_operand(&pair[0]) && is_plain(&pair[1])) {
            Some(pair) => Err(missing_semicolon(&pair[0])),
            None => Err(self.unexpected("`;`").help("an expression cannot assign: compare with `=`")),
        }
    }

    /// All tokens up to the next that belongs to PlusCal, which may be none.
    pub(super) fn tokens_to_delimiter(&mut self) -> Parse<Expr> {
        let start = self.next;
        let mut open: Vec<&Token> = Vec::new();
        // Between a quantifier and its colon, a comma does not end the expression.
        let mut quantifier: Option<&Token> = None;
        loop {
            let token = self.peek();
            let is_field = self.next > start && matches!(&*self.previous().text, "." | "[" | ",");
            let is_delimiter = match (token.kind, &*token.text) {
                (Kind::OpenString, _) => return Err(self.unexpected("a string")),
                (Kind::End, _) | (_, ";" | ":=" | "≔" | "||" | "‖") => true,
                (Kind::Word, word) => !is_field && KEYWORDS.contains(&word),
                (_, ",") => open.is_empty() && quantifier.is_none(),
                (_, ")" | "}") => open.is_empty(),
                _ => false,
            };
            if is_delimiter {
                break;
            }
            match (token.nesting(), &*token.text) {
                (1, _) => open.push(token),
                (-1, _) => {
                    let opening = open.pop().ok_or_else(|| unmatched(token))?;
                    if !token.text.starts_with(closer(opening)) && !token.text.starts_with('⟩') && !opening.is("⟨")
                    {
                        return Err(self.unclosed(opening));
                    }
                }
                (_, r"\A" | r"\E" | "∀" | "∃") if open.is_empty() => quantifier = Some(token),
                (_, ":") if open.is_empty() => quantifier = None,
                _ => {}
            }
            self.next += 1;
        }
        match (open.last(), quantifier) {
            (Some(opening), _) => Err(self.unclosed(opening)),
            (_, Some(quantifier)) => Err(self.unexpected("`:`").label(quantifier.span, "this quantifier needs it")),
            _ => Ok(Expr::new(self.tokens[start..self.next].to_vec())),
        }
    }

    fn unclosed(&self, opening: &Token) -> Diagnostic {
        let error = self.unexpected(&format!("`{}`", closer(opening))).label(opening.span, "this is still open");
        match &*self.peek().text {
            "||" => error.help("write `\\/` for \"or\""),
            ":=" => error.help("an expression cannot assign: compare with `=`, or give a field its value with `|->`"),
            _ if opening.is("{") && self.peek().kind != Kind::End => {
                error.help("if this brace starts a block, put `;` before it")
            }
            _ => error,
        }
    }
}

fn closer(opening: &Token) -> &'static str {
    match &*opening.text {
        "(" => ")",
        "[" => "]",
        "{" => "}",
        _ => ">>",
    }
}

fn unmatched(closing: &Token) -> Diagnostic {
    Diagnostic::error(codes::SYNTAX, format!("this `{}` closes nothing", closing.text))
        .label(closing.span, "no bracket is open here")
        .help("delete it, or add the opening bracket")
}
