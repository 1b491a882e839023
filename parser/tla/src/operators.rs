//! Every operator symbol, with its spellings and its range of precedence.

use logos::Logos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Prefix,
    Postfix,
    Infix,
    /// Associates to the left.
    LeftInfix,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Operator {
    /// The canonical spelling.
    pub name: &'static str,
    pub fixity: Fixity,
    low: u8,
    high: u8,
}

pub const NEGATION: Operator = Operator { name: "-.", fixity: Fixity::Prefix, low: 12, high: 12 };

impl Operator {
    /// Two operators whose ranges overlap need parentheses.
    pub fn binds_tighter_than(&self, other: &Self) -> bool {
        self.low > other.high
    }
}

/// Whether `x = a OP b` is anything but `x = (a OP b)`.
pub fn binds_as_loosely_as_equals(spelling: &str) -> bool {
    operator(spelling).zip(operator("=")).is_some_and(|(found, equals)| {
        matches!(found.fixity, Fixity::Infix | Fixity::LeftInfix) && !found.binds_tighter_than(equals)
    })
}

macro_rules! operators {
    ($($fixity:ident $low:tt..=$high:tt: [$name:tt $($alias:tt)*];)*) => {
        #[derive(Logos)]
        pub enum Symbol {
            $(#[token($name)] $(#[token($alias)])*)*
            Operator,
        }

        pub fn operator(spelling: &str) -> Option<&'static Operator> {
            match spelling {
                $($name $(| $alias)* => {
                    Some(&Operator { name: $name, fixity: Fixity::$fixity, low: $low, high: $high })
                })*
                _ => None,
            }
        }
    };
}

operators! {
    Prefix 4..=4: ["~" r"\lnot" r"\neg" "¬"];
    Prefix 4..=15: ["[]" "□"];
    Prefix 4..=15: ["<>" "◇" "⋄"];
    Prefix 4..=15: ["ENABLED"];
    Prefix 4..=15: ["UNCHANGED"];
    Prefix 10..=13: ["SUBSET"];
    Prefix 10..=13: ["UNION"];
    Prefix 10..=13: ["DOMAIN"];
    Prefix 12..=12: ["-."];
    Postfix 15..=15: ["'"];
    Postfix 15..=15: ["^+" "⁺"];
    Postfix 15..=15: ["^*"];
    Postfix 15..=15: ["^#"];
    Infix 1..=1: ["=>" "⇒" "⟹"];
    Infix 2..=2: ["<=>" r"\equiv" "≡" "⇔" "⟺"];
    Infix 2..=2: ["~>" "↝" "⇝"];
    Infix 2..=2: ["-+->" "⇸" "⥅"];
    LeftInfix 3..=3: [r"/\" r"\land" "∧"];
    LeftInfix 3..=3: [r"\/" r"\lor" "∨"];
    Infix 5..=5: ["="];
    Infix 5..=5: ["#" "/=" "≠"];
    Infix 5..=5: ["<"];
    Infix 5..=5: [">"];
    Infix 5..=5: ["<=" "=<" r"\leq" "≤"];
    Infix 5..=5: [">=" r"\geq" "≥"];
    Infix 5..=5: [r"\in" "∈"];
    Infix 5..=5: [r"\notin" "∉"];
    Infix 5..=5: [r"\subseteq" "⊆"];
    Infix 5..=5: [r"\subset" "⊂"];
    Infix 5..=5: [r"\supseteq" "⊇"];
    Infix 5..=5: [r"\supset" "⊃"];
    Infix 5..=5: [r"\sqsubseteq" "⊑"];
    Infix 5..=5: [r"\sqsubset" "⊏"];
    Infix 5..=5: [r"\sqsupseteq" "⊒"];
    Infix 5..=5: [r"\sqsupset" "⊐"];
    Infix 5..=5: [r"\prec" "≺"];
    Infix 5..=5: [r"\preceq" "⪯"];
    Infix 5..=5: [r"\succ" "≻"];
    Infix 5..=5: [r"\succeq" "⪰"];
    Infix 5..=5: [r"\sim" "∼"];
    Infix 5..=5: [r"\simeq" "≃"];
    Infix 5..=5: [r"\ll" "≪"];
    Infix 5..=5: [r"\gg" "≫"];
    Infix 5..=5: [r"\asymp" "≍"];
    Infix 5..=5: [r"\approx" "≈"];
    Infix 5..=5: [r"\cong" "≅"];
    Infix 5..=5: [r"\doteq" "≐"];
    Infix 5..=5: [r"\propto" "∝"];
    Infix 5..=5: ["|-" "⊢"];
    Infix 5..=5: ["|=" "⊨"];
    Infix 5..=5: ["-|" "⊣"];
    Infix 5..=5: ["=|" "⫤"];
    Infix 5..=5: [":=" "≔"];
    Infix 5..=5: ["::=" "⩴"];
    LeftInfix 5..=14: [r"\cdot" "⋅"];
    LeftInfix 6..=6: ["@@"];
    Infix 7..=7: [":>"];
    Infix 7..=7: ["<:"];
    Infix 8..=8: [r"\"];
    LeftInfix 8..=8: [r"\cap" r"\intersect" "∩"];
    LeftInfix 8..=8: [r"\cup" r"\union" "∪"];
    Infix 9..=9: [".." "‥"];
    Infix 9..=9: ["..." "…"];
    Infix 9..=13: ["!!" "‼"];
    LeftInfix 9..=13: ["##"];
    LeftInfix 9..=13: ["$"];
    LeftInfix 9..=13: ["$$"];
    LeftInfix 9..=13: ["??" "⁇"];
    LeftInfix 9..=13: [r"\sqcap" "⊓"];
    LeftInfix 9..=13: [r"\sqcup" "⊔"];
    LeftInfix 9..=13: [r"\uplus" "⊎"];
    Infix 9..=14: [r"\wr" "≀"];
    LeftInfix 10..=10: ["+"];
    LeftInfix 10..=10: ["++"];
    LeftInfix 10..=10: ["(+)" r"\oplus" "⊕"];
    Infix 10..=11: ["%"];
    LeftInfix 10..=11: ["%%"];
    LeftInfix 10..=11: ["|"];
    LeftInfix 10..=11: ["||" "‖"];
    LeftInfix 10..=13: [r"\X" r"\times" "×"];
    LeftInfix 11..=11: ["-"];
    LeftInfix 11..=11: ["--"];
    LeftInfix 11..=11: ["(-)" r"\ominus" "⊖"];
    LeftInfix 13..=13: ["*"];
    LeftInfix 13..=13: ["**"];
    Infix 13..=13: ["/"];
    Infix 13..=13: ["//"];
    LeftInfix 13..=13: ["&"];
    LeftInfix 13..=13: ["&&"];
    LeftInfix 13..=13: ["(.)" r"\odot" "⊙"];
    Infix 13..=13: ["(/)" r"\oslash" "⊘"];
    LeftInfix 13..=13: [r"(\X)" r"\otimes" "⊗"];
    Infix 13..=13: [r"\div" "÷"];
    LeftInfix 13..=13: [r"\o" r"\circ" "∘"];
    LeftInfix 13..=13: [r"\star" "⋆"];
    LeftInfix 13..=13: [r"\bigcirc" "◯"];
    LeftInfix 13..=13: [r"\bullet" "●"];
    Infix 14..=14: ["^"];
    Infix 14..=14: ["^^"];
}
