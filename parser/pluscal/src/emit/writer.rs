//! Text that keeps track of its column, and of where in the algorithm each part comes from.

use primed_text::Span;

use crate::expr::Expr;
use crate::lexer::Position;
use crate::limits::MAX_TRANSLATION_BYTES;
use crate::map::SourceMap;

#[derive(Default)]
pub struct Writer {
    pub text: String,
    pub map: SourceMap,
    pub column: usize,
}

impl Writer {
    /// Nothing more is written once this holds.
    pub fn is_full(&self) -> bool {
        self.text.len() > MAX_TRANSLATION_BYTES
    }

    pub fn put(&mut self, text: &str) {
        if !self.is_full() {
            self.text.push_str(text);
        }
        self.column += text.chars().count();
    }

    fn pad_to(&mut self, column: usize) {
        if !self.is_full() {
            self.text.extend(std::iter::repeat_n(' ', column.saturating_sub(self.column)));
        }
        self.column = self.column.max(column);
    }

    pub fn new_line(&mut self, indent: usize) {
        self.put("\n");
        self.column = 0;
        self.pad_to(indent);
    }

    /// Ends a definition, and leaves a blank line.
    pub fn end_paragraph(&mut self) {
        self.new_line(0);
        self.new_line(0);
    }

    /// What is written until the matching [`Self::close`] comes from `source`.
    pub fn open(&mut self, source: Span) {
        if !self.is_full() {
            self.map.open(self.text.len(), source);
        }
    }

    pub fn close(&mut self) {
        self.map.close(self.text.len());
    }

    pub fn put_for(&mut self, text: &str, source: Span) {
        self.open(source);
        self.put(text);
        self.close();
    }

    /// Writes the expression as a block whose left edge is the present column.
    pub fn expr(&mut self, expr: &Expr) {
        let (left, mut at) = (self.column, Position::default());
        let mut open: &[Span] = &[];
        for token in &expr.tokens {
            let kept = open.iter().zip(&token.replaces).take_while(|(a, b)| a == b).count();
            open[kept..].iter().for_each(|_| self.close());
            (at.line..token.at.line).for_each(|line| self.new_line(if line + 1 < token.at.line { left } else { 0 }));
            self.pad_to(left + token.at.column as usize);
            token.replaces[kept..].iter().for_each(|name| self.open(*name));
            self.put_for(&token.text, token.span);
            (open, at) = (&token.replaces, token.at);
        }
        open.iter().for_each(|_| self.close());
    }

    pub fn expr_between(&mut self, opening: &str, expr: &Expr, closing: &str) {
        self.put(opening);
        self.expr(expr);
        self.put(closing);
    }

    pub fn operand(&mut self, expr: &Expr, is_parenthesized: bool) {
        if is_parenthesized { self.expr_between("(", expr, ")") } else { self.expr(expr) }
    }
}
