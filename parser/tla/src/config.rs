//! TLC's configuration language.

use std::ops::Range;

use logos::Logos;
use num_bigint::BigInt;
use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;
use primed_text::{Diagnostic, FileId, Span, nearest};

use self::grammar::{Grammar, Rule};
use crate::ast::Name;
use crate::operators::operator;
use crate::{codes, lexer};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "config.pest"]
    pub struct Grammar;
}

const MAX_SET_NESTING: usize = 100;

#[derive(Debug, Default)]
pub struct Config {
    pub constants: Vec<Setting>,
    /// Each name with the keyword that it stands under. `I!Op` is one name.
    pub formulas: Vec<(Role, Name)>,
    pub check_deadlock: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Init,
    Next,
    Specification,
    Invariant,
    Property,
    Constraint,
    ActionConstraint,
    View,
    Symmetry,
    Alias,
    Postcondition,
    /// `_POSSIBLE`: some state or step must satisfy it.
    Possible,
    /// TLC's other keywords that start with `_`.
    Experimental(&'static str),
}

/// `name = value` or `name <- definition`, perhaps with `[Module]` before the right side.
#[derive(Debug)]
pub struct Setting {
    pub name: Name,
    pub module: Option<Name>,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub enum Meaning {
    /// `F(1, 2) = 3` gives an operator's value at those arguments.
    Value {
        args: Vec<Value>,
        value: Value,
    },
    Definition(Name),
}

#[derive(Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ValueKind {
    Boolean(bool),
    Integer(BigInt),
    String(String),
    Model(String),
    Set(Vec<Value>),
}

const ROLES: &[(&str, Role)] = &[
    ("INIT", Role::Init),
    ("NEXT", Role::Next),
    ("SPECIFICATION", Role::Specification),
    ("INVARIANT", Role::Invariant),
    ("INVARIANTS", Role::Invariant),
    ("PROPERTY", Role::Property),
    ("PROPERTIES", Role::Property),
    ("CONSTRAINT", Role::Constraint),
    ("CONSTRAINTS", Role::Constraint),
    ("ACTION_CONSTRAINT", Role::ActionConstraint),
    ("ACTION_CONSTRAINTS", Role::ActionConstraint),
    ("VIEW", Role::View),
    ("SYMMETRY", Role::Symmetry),
    ("ALIAS", Role::Alias),
    ("POSTCONDITION", Role::Postcondition),
    ("POSTCONDITIONS", Role::Postcondition),
    ("_PERIODIC", Role::Experimental("_PERIODIC")),
    ("_POSSIBLE", Role::Possible),
    ("_RL_REWARD", Role::Experimental("_RL_REWARD")),
];

impl Role {
    pub fn keyword(self) -> &'static str {
        ROLES.iter().find(|(_, role)| *role == self).map_or("", |(keyword, _)| keyword)
    }

    fn named(word: &str) -> Option<Self> {
        ROLES.iter().find(|(keyword, _)| *keyword == word).map(|(_, role)| *role)
    }

    fn takes_one_name(self) -> bool {
        matches!(self, Self::Init | Self::Next | Self::Specification | Self::View | Self::Symmetry | Self::Alias)
    }
}

/// The keyword that `word` is probably a misspelling of.
pub fn nearest_keyword(word: &str) -> Option<&'static str> {
    nearest(word, ROLES.iter().map(|(keyword, _)| *keyword).chain(["CONSTANT", "CONSTANTS", "CHECK_DEADLOCK"]))
}

/// Where the lines under `---- CONFIG name ----` lie in a `.tla` file.
pub fn find_block(text: &str, name: &str) -> Option<Range<usize>> {
    let mut start = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let title = line.trim().strip_prefix("----").map(|rest| rest.trim_matches('-').split_whitespace());
        match start {
            Some(start) if line.trim_start().starts_with("====") => return Some(start..offset),
            None if title.is_some_and(|words| words.eq(["CONFIG", name])) => start = Some(offset + line.len()),
            _ => {}
        }
        offset += line.len();
    }
    start.map(|start| start..text.len())
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip r"\\\*[^\r\n]*")]
enum Lexeme {
    #[regex("-?[A-Za-z0-9_]+")]
    Word,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    String,
    #[token("(*")]
    Comment,
    #[regex(r"<-|[=,(){}\[\]!]")]
    Punctuation,
}

/// Parses the part of `text` in `range`.
pub fn parse(text: &str, file: FileId, range: Range<usize>) -> Result<Config, Diagnostic> {
    let tokens = Tokens::lex(text, file, range)?;
    let pairs = Grammar::parse(Rule::config, &tokens.kinds).map_err(|error| tokens.explain(error))?;
    let mut config = Config::default();
    for section in pairs.flat_map(Pair::into_inner) {
        match section.as_rule() {
            Rule::constants => config.constants.extend(section.into_inner().filter_map(|pair| tokens.setting(pair))),
            Rule::formulas => tokens.formulas(section, &mut config)?,
            Rule::deadlock if config.check_deadlock.is_some() => {
                return Err(repeated("CHECK_DEADLOCK", tokens.span(&section)));
            }
            Rule::deadlock => config.check_deadlock = Some(text[tokens.span(&section).range()].ends_with("TRUE")),
            _ => {}
        }
    }
    Ok(config)
}

fn syntax_error(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(codes::CONFIG_SYNTAX, message).label(span, "here")
}

fn repeated(keyword: &str, span: Span) -> Diagnostic {
    syntax_error(format!("`{keyword}` is given twice"), span).help("keep one of them")
}

struct Tokens<'a> {
    text: &'a str,
    /// One character for each token, as `config.pest` reads them.
    kinds: String,
    /// One more than `kinds`, for the end.
    spans: Vec<Span>,
}

impl<'a> Tokens<'a> {
    fn lex(text: &'a str, file: FileId, range: Range<usize>) -> Result<Self, Diagnostic> {
        let mut tokens = Self { text, kinds: String::new(), spans: Vec::new() };
        let mut lexer = Lexeme::lexer(&text[..range.end]);
        lexer.bump(range.start);
        let mut depth = 0_usize;
        while let Some(lexeme) = lexer.next() {
            let span = Span::new(file, lexer.span());
            let kind = match (lexeme, lexer.slice()) {
                (Ok(Lexeme::Comment), _) => {
                    let length = lexer::comment_length(&text[lexer.span().start..range.end]);
                    lexer.bump(length.ok_or_else(|| lexer::unclosed_comment(span))? - 2);
                    continue;
                }
                (Ok(Lexeme::String), _) => 's',
                (Ok(Lexeme::Word), "CONSTANT" | "CONSTANTS") => 'C',
                (Ok(Lexeme::Word), "CHECK_DEADLOCK") => 'D',
                (Ok(Lexeme::Word), "TRUE" | "FALSE") => 'b',
                (Ok(Lexeme::Word), word) if Role::named(word).is_some() => 'F',
                (Ok(Lexeme::Word), word) if !word.contains('_') && word.parse::<BigInt>().is_ok() => '0',
                (Ok(Lexeme::Word), word) if !word.starts_with('-') => 'n',
                (lexeme, mark) => match lexer::operator_length(&text[lexer.span().start..range.end]) {
                    Some(length) if length > mark.len() || (length == mark.len() && lexeme.is_err()) => {
                        lexer.bump(length - mark.len());
                        'o'
                    }
                    _ => mark.chars().next().filter(|_| matches!(lexeme, Ok(Lexeme::Punctuation))).unwrap_or('?'),
                },
            };
            depth = (depth + usize::from(kind == '{')).saturating_sub(usize::from(kind == '}'));
            if depth > MAX_SET_NESTING {
                return Err(syntax_error(format!("sets are nested more than {MAX_SET_NESTING} deep"), span));
            }
            tokens.kinds.push(kind);
            tokens.spans.push(Span::new(file, lexer.span()));
        }
        // An operator's symbol is a name only on either side of `<-`, or before `=`.
        tokens.kinds = tokens.kinds.replace("o<", "n<").replace("<o", "<n").replace("]o", "]n").replace("o=", "n=");
        let end = tokens.spans.last().map_or(range.start, |span| span.end as usize);
        tokens.spans.push(Span::new(file, end..end));
        Ok(tokens)
    }

    fn word(&self, at: usize) -> &'a str {
        self.text.get(self.spans[at].range()).unwrap_or_default()
    }

    fn span(&self, pair: &Pair<Rule>) -> Span {
        self.spans[pair.as_span().start()].to(self.spans[pair.as_span().end() - 1])
    }

    fn name(&self, pair: &Pair<Rule>) -> Name {
        let words = (pair.as_span().start()..pair.as_span().end()).map(|at| self.word(at));
        let text = words.map(|word| operator(word).map_or(word, |operator| operator.name)).collect();
        Name { text, span: self.span(pair) }
    }

    fn formulas(&self, section: Pair<Rule>, config: &mut Config) -> Result<(), Diagnostic> {
        let at = section.as_span().start();
        let keyword = self.word(at);
        let Some(role) = Role::named(keyword) else { return Ok(()) };
        let names: Vec<Name> = section.into_inner().map(|path| self.name(&path)).collect();
        match &names[..] {
            _ if !role.takes_one_name() => {}
            [] => {
                let error = syntax_error(format!("`{keyword}` needs a name"), self.spans[at]);
                return Err(error.help(format!("write `{keyword} Name`")));
            }
            [_] if config.formulas.iter().any(|(other, _)| *other == role) => {
                return Err(repeated(keyword, self.spans[at]));
            }
            [_] => {}
            [_, extra, ..] => {
                let error =
                    syntax_error(format!("`{keyword}` takes one name, and `{}` is no keyword", extra.text), extra.span);
                return Err(error.help(keyword_help(&extra.text)));
            }
        }
        config.formulas.extend(names.into_iter().map(|name| (role, name)));
        Ok(())
    }

    fn setting(&self, pair: Pair<Rule>) -> Option<Setting> {
        let mut parts = pair.into_inner();
        let (name, right) = (self.name(&parts.next()?), parts.next_back()?);
        let module = parts.clone().find(|part| part.as_rule() == Rule::module);
        let module = module.and_then(|module| module.into_inner().next()).map(|name| self.name(&name));
        let meaning = match right.as_rule() {
            Rule::path => Meaning::Definition(self.name(&right)),
            _ => Meaning::Value { args: self.values(parts.next()?), value: self.value(right)? },
        };
        Some(Setting { name, module, meaning })
    }

    fn values(&self, list: Pair<Rule>) -> Vec<Value> {
        list.into_inner().filter_map(|part| self.value(part)).collect()
    }

    fn value(&self, pair: Pair<Rule>) -> Option<Value> {
        let inner = pair.into_inner().next()?;
        let (span, word) = (self.span(&inner), self.word(inner.as_span().start()));
        let kind = match inner.as_rule() {
            Rule::boolean => ValueKind::Boolean(word == "TRUE"),
            Rule::number => ValueKind::Integer(word.parse().ok()?),
            // TLC does not interpret escapes in a configuration.
            Rule::string => ValueKind::String(word[1..word.len() - 1].to_owned()),
            Rule::set => ValueKind::Set(self.values(inner)),
            _ => ValueKind::Model(word.to_owned()),
        };
        Some(Value { kind, span })
    }

    fn explain(&self, error: pest::error::Error<Rule>) -> Diagnostic {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let expected = match error.variant {
            ErrorVariant::ParsingError { positives, .. } => positives,
            ErrorVariant::CustomError { .. } => Vec::new(),
        };
        let previous = at.saturating_sub(1);
        let misspelt = (at.saturating_sub(2)..=at)
            .find(|at| self.kinds.get(*at..=*at) == Some("n") && nearest_keyword(self.word(*at)).is_some());
        if let Some(at) = misspelt {
            return syntax_error(format!("`{}` is not a keyword", self.word(at)), self.spans[at])
                .help(keyword_help(self.word(at)));
        }
        const VALUES: &str = "a value here is a number, a string, TRUE, FALSE, a model value or a set of those; \
            for anything else, define it in the spec and write `Name <- Definition`";
        let rest = &self.text[self.spans[at].start as usize..];
        let (wanted, help) = match () {
            () if rest.starts_with('#') || rest.starts_with("//") => {
                ("a name or a keyword", "start a comment with `\\*`".to_owned())
            }
            () if expected.contains(&Rule::value) && rest.starts_with('=') => {
                ("a value", "a configuration gives a value with a single `=`".to_owned())
            }
            () if expected.contains(&Rule::equals) => {
                ("`=` or `<-`", format!("write `{0} = value` or `{0} <- Definition`", self.word(previous)))
            }
            () if expected.contains(&Rule::value) => ("a value", VALUES.to_owned()),
            () if expected.contains(&Rule::close_brace) => ("`,` or `}`", VALUES.to_owned()),
            () if expected.contains(&Rule::boolean) => ("TRUE or FALSE", "write `CHECK_DEADLOCK FALSE`".to_owned()),
            () if at == 0 => ("a keyword", keyword_help(self.word(at))),
            () => (
                "a name or a keyword",
                "a configuration holds no expressions: define it in the spec, and give its name here".to_owned(),
            ),
        };
        let found = match rest.chars().next() {
            _ if at == self.kinds.len() => "the end of the configuration".to_owned(),
            Some('“' | '”') => "a curly quote".to_owned(),
            Some('\u{a0}') => "a no-break space".to_owned(),
            _ => format!("`{}`", self.word(at)),
        };
        syntax_error(format!("expected {wanted}, found {found}"), self.spans[at]).help(help)
    }
}

fn keyword_help(word: &str) -> String {
    match nearest_keyword(word) {
        Some(keyword) => format!("did you mean `{keyword}`?"),
        None => "start each section with a keyword such as SPECIFICATION, CONSTANT, INVARIANT or PROPERTY".to_owned(),
    }
}
