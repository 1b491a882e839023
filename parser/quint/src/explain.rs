//! Puts the point where the grammar got stuck into the user's terms.

use primed_text::{Diagnostic, Span, nearest};

use crate::grammar::Rule;
use crate::token::{Kind, Token};
use crate::{Input, codes};

const DECLARATION_KEYWORDS: [&str; 12] =
    ["const", "var", "val", "def", "pure", "action", "run", "temporal", "type", "assume", "import", "export"];

pub struct Stuck<'a> {
    pub input: Input<'a>,
    pub tokens: &'a [Token],
    /// The first token of the declaration.
    pub start: usize,
    /// The token that does not fit.
    pub at: usize,
    pub expected: &'a [Rule],
}

impl Stuck<'_> {
    pub fn explain(&self) -> Diagnostic {
        self.missing_else().or_else(|| self.keyword_as_name()).or_else(|| self.missing_comma()).unwrap_or_else(|| {
            let found = if self.found().is_some() { format!("`{}`", self.text()) } else { "the end".to_owned() };
            let wanted = self.wanted();
            let mut error = Diagnostic::error(codes::SYNTAX, format!("expected {wanted}, but found {found}"))
                .label(self.span(), format!("expected {wanted}"));
            error.help = self.hint();
            error
        })
    }

    fn found(&self) -> Option<Kind> {
        self.tokens.get(self.at).map(|token| token.kind)
    }

    fn previous(&self) -> Option<&Token> {
        self.tokens.get(self.at.checked_sub(1)?)
    }

    fn span(&self) -> Span {
        let token = self.tokens.get(self.at).or(self.tokens.last());
        token.map_or(Span::new(self.input.file, 0..0), |token| token.span)
    }

    fn text(&self) -> &str {
        self.input.snippet(self.span()).lines().next().unwrap_or_default()
    }

    fn expects(&self, rule: Rule) -> bool {
        self.expected.contains(&rule)
    }

    fn expects_expression(&self) -> bool {
        self.expects(Rule::expr) || self.expects(Rule::literal)
    }

    fn missing_else(&self) -> Option<Diagnostic> {
        if !self.expects(Rule::else_keyword) {
            return None;
        }
        let mut complete = 0;
        let keyword = self.tokens[self.start..self.at].iter().rfind(|token| {
            complete += i32::from(token.kind == Kind::Else) - i32::from(token.kind == Kind::If);
            complete < 0
        })?;
        let help = if self.previous().is_some_and(|token| self.input.snippet(token.span) == "then") {
            "Quint has no `then` here: write `if (condition) a else b`"
        } else {
            "add `else ...`; for an action that needs a condition, write `all { condition, action }`"
        };
        let error = Diagnostic::error(codes::MISSING_ELSE, "this `if` has no `else`");
        Some(error.label(keyword.span, "an `if` needs both branches").label(self.span(), "expected `else`").help(help))
    }

    fn keyword_as_name(&self) -> Option<Diagnostic> {
        let word = self.text();
        let is_keyword = self.found()? != Kind::Name && word.starts_with(|first: char| first.is_ascii_lowercase());
        let names_field = self.tokens.get(self.at + 1).is_some_and(|next| next.kind == Kind::Colon);
        let wants_name = [Rule::name, Rule::binder, Rule::param].into_iter().any(|rule| self.expects(rule));
        (is_keyword && (names_field || (wants_name && !self.tokens[self.at].starts_line))).then(|| {
            Diagnostic::error(codes::INVALID_NAME, format!("`{word}` is a keyword, and cannot be a name"))
                .label(self.span(), "a keyword")
                .help(format!("choose another name, such as `{word}_`"))
        })
    }

    fn missing_comma(&self) -> Option<Diagnostic> {
        let found = self.found()?;
        let starts_item = found.only_starts_operand() || found == Kind::OpenParen || found == Kind::Spread;
        if !self.expects(Rule::comma) || !(starts_item || found == Kind::Semicolon) || self.infix_hint().is_some() {
            return None;
        }
        let error = Diagnostic::error(codes::MISSING_COMMA, "a comma is missing between two items");
        Some(if starts_item {
            error.label(self.span(), "the next item starts here").label(self.previous()?.span, "add `,` after this")
        } else {
            error.label(self.span(), "write `,` instead")
        })
        .map(|error| error.help("separate the items with commas"))
    }

    fn wanted(&self) -> String {
        if self.expects_expression() {
            return "an expression".to_owned();
        }
        let mut words: Vec<&str> = self.expected.iter().filter_map(|rule| describe(*rule)).collect();
        words.dedup();
        match words.as_slice() {
            _ if words.contains(&"a type") => "a type".to_owned(),
            [] => "an operator".to_owned(),
            [only] => (*only).to_owned(),
            [most @ .., last] => format!("{} or {last}", most.join(", ")),
        }
    }

    fn infix_hint(&self) -> Option<String> {
        let word = self.text();
        let is_method = matches!(word, "in" | "union" | "intersect" | "exclude" | "subseteq" | "contains" | "to");
        (is_method && self.previous()?.kind.ends_operand()).then(|| format!("write `a.{word}(b)`"))
    }

    fn hint(&self) -> Option<String> {
        let (word, found) = (self.text(), self.found());
        let previous = self.previous().map(|token| (token.kind, self.input.snippet(token.span)));
        let hint = match (previous, found) {
            (Some((_, "not")), _) => "write `not(a)`, with parentheses",
            (Some((_, "return")), _) => "Quint has no `return`: the last expression is the result",
            (Some((_, "+" | "-" | "*" | "/")), Some(Kind::Assign)) => "write the whole assignment, as in `x' = x + 1`",
            (Some((Kind::If, _)), _) => "put the condition in parentheses: `if (condition) a else b`",
            (Some((Kind::Prime, _)), _) => "assign with `x' = value`; a temporal formula reads `next(x)`",
            (Some((Kind::Name | Kind::CloseParen | Kind::CloseBracket, _)), Some(Kind::Prime)) => {
                "only a whole variable can be assigned: `m' = m.set(key, value)`, `r' = { ...r, field: value }`"
            }
            (_, Some(Kind::Prime)) => "put strings between double quotes",
            (Some((Kind::OpenBrace, _)), Some(Kind::CloseBrace)) => "an empty set is `Set()`, and an empty map `Map()`",
            (Some((Kind::Dot, _)), Some(Kind::Number)) => "Quint has no fractions; the first item of a tuple is `t._1`",
            (_, Some(Kind::Comma)) if self.expects(Rule::bar) => "start each case with `|`, without commas",
            (_, Some(Kind::Comma)) if self.expects(Rule::close_brace) => {
                "write `all { a, b }` to join actions, or `Set(a, b)` for a set"
            }
            (_, Some(Kind::Less)) if self.expects(Rule::declaration) => {
                "type arguments go in square brackets: `Set[int]`"
            }
            (_, Some(Kind::OpenBrace)) if self.expects(Rule::declaration) => "put `=` before the body of a definition",
            (_, Some(Kind::Assign)) if self.expects(Rule::declaration) || self.expects(Rule::colon) => {
                "`var` and `const` take only a type, as in `var x: int`; a name with a value is `pure val x = 1`"
            }
            (_, Some(Kind::Module)) => "modules cannot be nested: close the previous one with `}`",
            _ if self.expects(Rule::module_head) => "everything in a file goes inside `module name { ... }`",
            (_, Some(Kind::Name)) if self.expects(Rule::declaration) => {
                let keyword = || nearest(word, DECLARATION_KEYWORDS).map(|near| format!("did you mean `{near}`?"));
                let general =
                    || "a declaration starts with a keyword such as `val`, `def`, `action` or `var`".to_owned();
                return Some(self.infix_hint().or_else(keyword).unwrap_or_else(general));
            }
            (Some((kind, _)), _) if kind.ends_operand() && self.expects_expression() => {
                "a local definition must be followed by the expression that uses it, without a comma"
            }
            _ if self.expects_expression() => "write a name, a literal or a call here, or remove what is left over",
            _ => return self.infix_hint(),
        };
        Some(hint.to_owned())
    }
}

fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::name | Rule::binder | Rule::param | Rule::override_ | Rule::field_type => "a name",
        Rule::variant | Rule::arm => "the name of a variant",
        Rule::entry => "a field",
        Rule::comma => "`,`",
        Rule::colon => "`:`",
        Rule::equals => "`=`",
        Rule::fat_arrow => "`=>`",
        Rule::bar => "`|`",
        Rule::star => "`*`",
        Rule::open_paren => "`(`",
        Rule::close_paren => "`)`",
        Rule::close_bracket => "`]`",
        Rule::open_brace => "`{`",
        Rule::close_brace => "`}`",
        Rule::type_ | Rule::base_type => "a type",
        Rule::declaration => "a declaration",
        Rule::module_head => "`module`",
        Rule::EOI => "the end of the expression",
        _ => return None,
    })
}
