//! Tokens. The discriminant of each kind is the character that stands for it in the grammar.

use logos::Logos;
use primed_text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\n]+")]
#[repr(u8)]
pub enum Kind {
    #[regex("[a-zA-Z][a-zA-Z0-9_]*|_[a-zA-Z0-9_]+")]
    Name = b'n',
    #[regex("[0-9][a-zA-Z0-9_]*")]
    Number = b'0',
    /// The opening quote. The lexer finds the end, as it does for comments.
    #[token("\"")]
    String = b's',
    #[token("true")]
    True = b't',
    #[token("false")]
    False = b'f',
    #[token("module")]
    Module = b'M',
    #[token("const")]
    Const = b'C',
    #[token("var")]
    Var = b'V',
    #[token("assume")]
    Assume = b'A',
    #[token("type")]
    Type = b'T',
    #[token("import")]
    Import = b'I',
    #[token("export")]
    Export = b'E',
    #[token("pure")]
    Pure = b'P',
    #[token("val")]
    Val = b'v',
    #[token("def")]
    Def = b'd',
    #[token("action")]
    Action = b'a',
    #[token("run")]
    Run = b'r',
    #[token("temporal")]
    Temporal = b'p',
    #[token("nondet")]
    Nondet = b'N',
    #[token("if")]
    If = b'i',
    #[token("else")]
    Else = b'e',
    #[token("match")]
    Match = b'm',
    #[token("all")]
    All = b'l',
    #[token("any")]
    Any = b'y',
    #[token("and")]
    And = b'&',
    #[token("or")]
    Or = b'o',
    #[token("iff")]
    Iff = b'F',
    #[token("implies")]
    Implies = b'L',
    #[token("leadsTo")]
    LeadsTo = b'~',
    #[token("int")]
    Int = b'1',
    #[token("str")]
    Str = b'2',
    #[token("bool")]
    Bool = b'3',
    #[token("_")]
    Hole = b'_',
    #[token("(")]
    OpenParen = b'(',
    #[token(")")]
    CloseParen = b')',
    #[token("[")]
    OpenBracket = b'[',
    #[token("]")]
    CloseBracket = b']',
    #[token("{")]
    OpenBrace = b'{',
    #[token("}")]
    CloseBrace = b'}',
    #[token(",")]
    Comma = b',',
    #[token(";")]
    Semicolon = b';',
    #[token(":")]
    Colon = b':',
    #[token("::")]
    Colons = b'Q',
    #[token(".")]
    Dot = b'.',
    #[token("...")]
    Spread = b'S',
    #[token("|")]
    Bar = b'|',
    #[token("'")]
    Prime = b'\'',
    #[token("=")]
    Assign = b'=',
    #[token("->")]
    Arrow = b'R',
    #[token("=>")]
    FatArrow = b'W',
    #[token("+")]
    Plus = b'+',
    #[token("-")]
    Minus = b'-',
    #[token("*")]
    Star = b'*',
    #[token("/")]
    Slash = b'/',
    #[token("%")]
    Percent = b'%',
    #[token("^")]
    Caret = b'^',
    #[token("<")]
    Less = b'<',
    #[token(">")]
    Greater = b'>',
    #[token("<=")]
    LessEq = b'4',
    #[token(">=")]
    GreaterEq = b'5',
    #[token("==")]
    Eq = b'6',
    #[token("!=")]
    NotEq = b'7',

    #[token("//")]
    #[token("#!")]
    LineComment = b'#',
    #[token("/*")]
    BlockComment = b'$',
    /// An operator of another language, which the lexer reports and replaces.
    #[token("&&")]
    #[token("||")]
    #[token("!")]
    #[token("===")]
    #[token("!==")]
    #[token("/=")]
    #[token("<>")]
    #[token("/\\")]
    #[token("\\/")]
    #[token(":=")]
    #[token("..")]
    #[token("**")]
    #[token("==>")]
    #[token("<=>")]
    Foreign = b'!',

    /// `invariant` where it starts a definition. Elsewhere it is a name.
    Invariant = b'X',
    /// Likewise `observation`.
    Observation = b'O',
    /// A `(` that starts an expression, though it follows a name.
    LeadingParen = b'G',
    /// A `[` that starts a list, though it follows an expression.
    LeadingBracket = b'H',
    /// A `-` that negates, though it follows an expression.
    LeadingMinus = b'U',
    /// A connective such as `and` that starts a block or a call, though it follows an expression.
    LeadingJunction = b'J',
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub starts_line: bool,
    /// What a name is if a definition's header follows it.
    pub qualifier: Option<Kind>,
}

impl Kind {
    pub fn opens(self) -> bool {
        use Kind::*;
        matches!(self, OpenParen | OpenBracket | OpenBrace | LeadingParen | LeadingBracket)
    }

    pub fn closes(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }

    /// Whether an expression or a type can end with this token.
    pub fn ends_operand(self) -> bool {
        use Kind::*;
        self.closes() || matches!(self, Name | Number | String | True | False | Int | Str | Bool)
    }

    /// Whether this token starts an expression and cannot continue one.
    pub fn only_starts_operand(self) -> bool {
        use Kind::*;
        self.starts_definition()
            || matches!(self, Name | Number | String | True | False | If | Match | All | Any | OpenBrace)
            || matches!(self, LeadingParen | LeadingBracket | LeadingMinus | LeadingJunction)
    }

    pub fn starts_definition(self) -> bool {
        use Kind::*;
        matches!(self, Pure | Val | Def | Action | Run | Temporal | Nondet | Invariant | Observation)
    }

    /// Whether this operator can also be called by its name.
    pub fn is_connective(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Iff | Self::Implies | Self::LeadsTo)
    }

    /// Whether this token starts a declaration that only a module can hold.
    pub fn starts_module_item(self) -> bool {
        use Kind::*;
        matches!(self, Const | Var | Assume | Type | Import | Export)
    }

    pub fn starts_declaration(self) -> bool {
        self.starts_definition() || self.starts_module_item()
    }
}
