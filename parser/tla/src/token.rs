//! The kinds of token. Each one's discriminant is the character that stands for it in `tla.pest`.

use logos::Logos;
use primed_text::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// From 0, in characters, with a tab moving to the next multiple of eight.
    pub column: u32,
    pub starts_line: bool,
}

/// logos finds the punctuation. The lexer sorts words and operators into the other kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[repr(u8)]
pub enum Kind {
    #[regex("[A-Za-z0-9_]+|ℕ|ℤ|ℝ")]
    Name = b'n',
    Number = b'0',
    Decimal = b'1',
    String = b's',
    Step = b'2',
    Prefix = b'p',
    Postfix = b'q',
    Infix = b'i',
    And = b'&',
    Or = b'|',
    Minus = b'-',
    Equals = b'=',
    In = b'e',
    Box = b'b',
    #[token("==")]
    #[token("≜")]
    DefEq = b'd',
    #[token("(")]
    LParen = b'(',
    #[token(")")]
    RParen = b')',
    #[token("[")]
    LBracket = b'[',
    #[token("]")]
    RBracket = b']',
    #[token("]_")]
    RBracketSub = b'3',
    #[token("{")]
    LBrace = b'{',
    #[token("}")]
    RBrace = b'}',
    #[token("<<")]
    #[token("⟨")]
    #[token("〈")]
    LAngle = b'<',
    #[token(">>")]
    #[token("⟩")]
    #[token("〉")]
    RAngle = b'>',
    #[token(">>_")]
    #[token("⟩_")]
    #[token("〉_")]
    RAngleSub = b'4',
    #[token(",")]
    Comma = b',',
    #[token(":")]
    Colon = b':',
    #[token("::")]
    #[token("∷")]
    Colons = b';',
    #[token(".")]
    Dot = b'.',
    #[token("!")]
    Bang = b'!',
    #[token("@")]
    At = b'@',
    Underscore = b'_',
    #[token("->")]
    #[token("→")]
    #[token("⟶")]
    Arrow = b'a',
    #[token("|->")]
    #[token("↦")]
    #[token("⟼")]
    MapsTo = b'm',
    #[token("<-")]
    #[token("←")]
    #[token("⟵")]
    Gets = b'g',
    #[token(r"\A")]
    #[token(r"\forall")]
    #[token("∀")]
    Forall = b'A',
    #[token(r"\E")]
    #[token(r"\exists")]
    #[token("∃")]
    Exists = b'E',
    #[token(r"\AA")]
    #[token("∀∀")]
    TemporalForall = b'5',
    #[token(r"\EE")]
    #[token("∃∃")]
    TemporalExists = b'6',
    Weak = b'w',
    Strong = b'x',
    #[regex("-----*")]
    Dashes = b'7',
    #[regex("=====*")]
    ModuleEnd = b'8',
    End = b'$',
    Assume = b'B',
    Axiom = b'C',
    By = b'D',
    Case = b'F',
    Choose = b'G',
    Constant = b'H',
    Def = b'I',
    Define = b'J',
    Else = b'K',
    Except = b'L',
    Extends = b'M',
    Have = b'N',
    If = b'O',
    LetIn = b'P',
    Instance = b'Q',
    Lambda = b'R',
    Let = b'S',
    Level = b'T',
    Local = b'U',
    Module = b'V',
    New = b'W',
    Obvious = b'X',
    Only = b'Y',
    Other = b'Z',
    Pick = b'c',
    Proof = b'f',
    Prove = b'h',
    Qed = b'j',
    Recursive = b'k',
    Suffices = b'l',
    Take = b'o',
    Then = b'r',
    Theorem = b't',
    Use = b'u',
    Variable = b'v',
    With = b'y',
    Witness = b'z',
}

impl Kind {
    pub fn keyword(word: &str) -> Option<Self> {
        Some(match word {
            "ASSUME" => Self::Assume,
            "ASSUMPTION" | "AXIOM" => Self::Axiom,
            "BY" => Self::By,
            "CASE" => Self::Case,
            "CHOOSE" => Self::Choose,
            "CONSTANT" | "CONSTANTS" => Self::Constant,
            "DEF" | "DEFS" => Self::Def,
            "DEFINE" => Self::Define,
            "ELSE" => Self::Else,
            "EXCEPT" => Self::Except,
            "EXTENDS" => Self::Extends,
            "HAVE" => Self::Have,
            "IF" => Self::If,
            "IN" => Self::LetIn,
            "INSTANCE" => Self::Instance,
            "LAMBDA" => Self::Lambda,
            "LET" => Self::Let,
            "STATE" | "ACTION" | "TEMPORAL" => Self::Level,
            "LOCAL" => Self::Local,
            "MODULE" => Self::Module,
            "NEW" => Self::New,
            "OBVIOUS" | "OMITTED" => Self::Obvious,
            "ONLY" => Self::Only,
            "OTHER" => Self::Other,
            "PICK" => Self::Pick,
            "PROOF" => Self::Proof,
            "PROVE" => Self::Prove,
            "QED" => Self::Qed,
            "RECURSIVE" => Self::Recursive,
            "SUFFICES" => Self::Suffices,
            "TAKE" => Self::Take,
            "THEN" => Self::Then,
            "THEOREM" | "LEMMA" | "COROLLARY" | "PROPOSITION" => Self::Theorem,
            "USE" | "HIDE" => Self::Use,
            "VARIABLE" | "VARIABLES" => Self::Variable,
            "WITH" => Self::With,
            "WITNESS" => Self::Witness,
            _ => return None,
        })
    }

    pub fn is_closing_bracket(self) -> bool {
        matches!(
            self,
            Self::RParen | Self::RBracket | Self::RBracketSub | Self::RBrace | Self::RAngle | Self::RAngleSub
        )
    }

    /// After such a token, `/\` and `\/` cannot open a list.
    pub fn ends_operand(self) -> bool {
        use Kind::*;
        matches!(self, Name | Number | Decimal | String | Postfix | At | RParen | RBracket | RBrace | RAngle)
    }

    pub fn is_junction(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }
}
