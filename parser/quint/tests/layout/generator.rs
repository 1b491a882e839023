//! Random programs that have one reading, each with that reading as `show` writes it.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Tokens with a space between each two, and their meaning.
type Piece = (String, String);

const NAMES: [&str; 6] = ["a", "b", "from", "as", "invariant", "observation"];
const QUALIFIERS: [&str; 7] = ["val", "def", "pure val", "pure def", "action", "temporal", "run"];
const GAPS: [&str; 7] = [" ", " ", "\n", "\r\n  ", "\t", " /* ( */ ", " // val \"\n"];
const INFIXES: [(&str, &str); 6] =
    [("-", "isub"), ("*", "imul"), ("==", "eq"), ("and", "and"), ("implies", "implies"), ("->", "Tup")];

pub struct Generator(SmallRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.0.random_range(0..options.len())]
    }

    pub fn laid_out(&mut self, words: &str) -> String {
        let is_bracket = |c: char| "()[]{},;".contains(c);
        words.split_whitespace().fold(String::new(), |text, word| {
            let touches = (text.ends_with(is_bracket) || word.starts_with(is_bracket)) && self.0.random();
            text + if touches { "" } else { self.pick(&GAPS) } + word
        })
    }

    pub fn module(&mut self) -> (String, Vec<String>) {
        let (words, meanings): (Vec<_>, Vec<_>) = (0..4).map(|_| self.declaration()).unzip();
        (format!("module m {{ {} }}", words.join(" ")), meanings)
    }

    fn declaration(&mut self) -> Piece {
        let fixed = [
            ("import M . *", "import M().*<>"),
            ("export M . *", "export M().*<>"),
            ("import M ( N = 1 ) . *", "import M(N=1).*<>"),
            ("import M as N from \"f\"", "import M()as N<f>"),
            ("import M . a", "import M().a<>"),
            ("var a : int -> Set [ T ]", "var a: map[int Set[T]]"),
            ("type T = | A ( int ) | B", "type T = sum[A B]"),
            ("type T", "type T = "),
        ];
        if self.0.random() {
            let (words, meaning) = self.pick(&fixed);
            return (words.to_owned(), meaning.to_owned());
        }
        let qualifier = self.pick(&[&QUALIFIERS[..], &["invariant", "observation"]].concat());
        let (words, meaning) = self.definition(qualifier, 3);
        (words + self.pick(&["", " ;"]), meaning)
    }

    fn definition(&mut self, qualifier: &str, depth: u32) -> Piece {
        let (name, (body, meaning)) = (self.pick(&NAMES), self.expr(depth));
        match self.0.random_range(0..3) {
            0 => (format!("{qualifier} {name} ( p , ) = {body}"), format!("{qualifier} {name} = (p => {meaning})")),
            1 => (format!("{qualifier} {name} : T = {body}"), format!("{qualifier} {name}: T = {meaning}")),
            _ => (format!("{qualifier} {name} = {body}"), format!("{qualifier} {name} = {meaning}")),
        }
    }

    /// In brackets, unless it is a name.
    fn operand(&mut self, depth: u32) -> Piece {
        let (words, meaning) = self.expr(depth);
        let (open, close) = if words.contains(' ') { self.pick(&[("(", ")"), ("{", "}")]) } else { ("", "") };
        (format!("{open} {words} {close}"), meaning)
    }

    fn expr(&mut self, depth: u32) -> Piece {
        let name = self.pick(&NAMES);
        let Some(depth) = depth.checked_sub(1) else { return (name.to_owned(), name.to_owned()) };
        let ((a, x), (b, y), comma) = (self.operand(depth), self.operand(depth), self.pick(&["", ","]));
        match self.0.random_range(0..10) {
            0 => {
                let (sign, builtin) = self.pick(&INFIXES);
                (format!("{a} {sign} {b}"), format!("{builtin}({x} {y})"))
            }
            1 => (format!("{name} ( {a} , {b} {comma} )"), format!("{name}({x} {y})")),
            2 => (format!("{a} . {name} ( {b} )"), format!("{name}({x} {y})")),
            3 => (format!("if ( {a} ) {b} else - {name}"), format!("ite({x} {y} iuminus({name}))")),
            4 => (format!("or {{ {a} , {b} {comma} }}"), format!("or({x} {y})")),
            5 => (format!("match {a} {{ A ( p ) => {b} }}"), format!("matchVariant({x} \"A\" (p => {y}))")),
            6 => (format!("{name} ' = {a} [ {b} ]"), format!("assign({name} nth({x} {y}))")),
            _ => {
                let qualifier = self.pick(&QUALIFIERS);
                let (definition, meaning) = self.definition(qualifier, depth);
                // Each of these has one token at which it could start, so that must be where it does.
                let (after, use_) = match self.0.random_range(0..4) {
                    0 => (format!("( {a} , {b} )"), format!("Tup({x} {y})")),
                    1 => (format!("[ {a} ]"), format!("List({x})")),
                    2 => (format!("- {a}"), format!("iuminus({x})")),
                    _ => (format!("and {{ {a} }}"), format!("and({x})")),
                };
                (format!("{{ {definition} {} {after} }}", self.pick(&["", ";"])), format!("{{{meaning}; {use_}}}"))
            }
        }
    }
}
