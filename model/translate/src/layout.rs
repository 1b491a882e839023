//! Blocks of TLA+ text.
//!
//! Indentation has a meaning in TLA+: an item of a bulleted list ends at the first token that is not right of its
//! bullet. A block is only ever moved as a whole, so a list that is correct alone stays correct wherever it is put.

/// The widest expression that stays on one line, not counting what it is nested in.
const WIDTH: usize = 72;

/// How tightly an expression holds together, loosest first. Coarser than TLA+'s ranges, which readers do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// It extends as far right as it can: `IF`, `LET`, `CASE`, a quantifier.
    Open,
    Logic,
    Relation,
    /// Any other operator whose result is a value: `\cup`, `..`, `:>`, `DOMAIN`.
    Value,
    Sum,
    Product,
    Atom,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// At least one. They are ASCII, so bytes are columns.
    lines: Vec<String>,
    binding: Binding,
}

impl<T: Into<String>> From<T> for Block {
    fn from(text: T) -> Self {
        Self { lines: vec![text.into()], binding: Binding::Atom }
    }
}

/// Blocks and strings side by side.
macro_rules! row {
    ($first:expr $(, $rest:expr)*) => { $crate::layout::Block::from($first)$(.then($rest))* };
}
pub(crate) use row;

impl Block {
    /// Continues the last line with `next`, whose lines stay under each other.
    pub fn then(mut self, next: impl Into<Block>) -> Self {
        let last = self.lines.pop().unwrap_or_default();
        let margin = " ".repeat(last.len());
        let starts = [&last].into_iter().chain(std::iter::repeat(&margin));
        self.lines.extend(starts.zip(next.into().lines).map(|(start, line)| format!("{start}{line}")));
        self.binds(Binding::Atom)
    }

    pub fn above(mut self, next: Block) -> Self {
        self.lines.extend(next.lines);
        self
    }

    pub fn binds(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    /// In parentheses, unless it binds at least this tightly.
    pub fn at_least(self, binding: Binding) -> Self {
        if self.binding >= binding { self } else { row!("(", self, ")") }
    }

    pub fn atom(self) -> Self {
        self.at_least(Binding::Atom)
    }

    /// `body` after this head: on its line if that is short, else indented below.
    pub fn hang(self, body: Block) -> Self {
        let block = if fit([&self, &body], 1) { row!(self, " ", body) } else { self.above(row!("  ", body)) };
        block.binds(Binding::Open)
    }

    /// In parentheses, unless it is a name or is already bracketed, as after the `_` of `[A]_v` or `WF_v`.
    pub fn subscript(self) -> Self {
        let is_name = self.lines.iter().all(|line| line.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        if is_name { self } else { row!("(", self, ")") }
    }

    pub fn into_text(self) -> String {
        self.lines.join("\n")
    }
}

pub fn fit<'a>(blocks: impl IntoIterator<Item = &'a Block>, gap: usize) -> bool {
    let width = |block: &Block| if let [line] = &block.lines[..] { line.len() + gap } else { WIDTH + 1 };
    blocks.into_iter().map(width).sum::<usize>() <= WIDTH
}

pub fn column(blocks: impl IntoIterator<Item = Block>) -> Block {
    blocks.into_iter().reduce(Block::above).unwrap_or_else(|| "".into())
}

/// Separated by commas, with as many on a line as fit.
pub fn list(open: &str, items: Vec<Block>, close: &str) -> Block {
    let mut rows: Vec<Block> = Vec::new();
    for item in items {
        match rows.pop() {
            Some(last) if fit([&last, &item], 1) => rows.push(row!(last, ", ", item)),
            Some(last) => rows.extend([last.then(","), item]),
            None => rows.push(item),
        }
    }
    row!(open, column(rows), close)
}

pub fn call(name: &str, arguments: Vec<Block>) -> Block {
    if arguments.is_empty() { name.into() } else { list(&format!("{name}("), arguments, ")") }
}

/// The operands must already have the parentheses that they need.
pub fn infix(operator: &str, operands: Vec<Block>, binding: Binding) -> Block {
    let one_line = fit(&operands, operator.len() + 2);
    let join = |left: Block, right: Block| {
        if one_line {
            row!(left, format!(" {operator} "), right)
        } else {
            left.above(row!(format!("  {operator} "), right))
        }
    };
    operands.into_iter().reduce(join).unwrap_or_else(|| "".into()).binds(binding)
}

pub fn bullets(bullet: &str, items: Vec<Block>) -> Block {
    column(items.into_iter().map(|item| row!(bullet, " ", item))).binds(Binding::Logic)
}

/// On one line if the parts are short, else each on its own.
pub fn clauses(parts: Vec<Block>) -> Block {
    let one_line = fit(&parts, 1);
    let join = |left: Block, right| if one_line { row!(left, " ", right) } else { left.above(right) };
    parts.into_iter().reduce(join).unwrap_or_else(|| "".into()).binds(Binding::Open)
}
