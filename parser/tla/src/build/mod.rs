//! From the grammar's matches to syntax trees.

mod expressions;
mod precedence;
mod proofs;
mod units;

use primed_text::Diagnostic;

use crate::ast::Name;
use crate::codes;
use crate::grammar::{Node, Rule, Stream};
use crate::operators::operator;
use crate::token::Token;

type Built<T> = Result<T, Diagnostic>;

impl Stream<'_> {
    pub fn child<'n>(&self, node: &'n Node, index: usize) -> Built<&'n Node> {
        node.children.get(index).ok_or_else(|| self.malformed(node))
    }

    fn last<'n>(&self, node: &'n Node) -> Built<&'n Node> {
        node.children.last().ok_or_else(|| self.malformed(node))
    }

    fn malformed(&self, node: &Node) -> Diagnostic {
        Diagnostic::error(codes::UNEXPECTED_TOKEN, "this is not a well-formed expression")
            .label(self.span(node), "here")
    }

    pub fn token_name(&self, token: Token) -> Name {
        let text = match self.spelling(token) {
            "ℕ" => "Nat",
            "ℤ" => "Int",
            "ℝ" => "Real",
            spelling => operator(spelling).map_or(spelling, |operator| operator.name),
        };
        Name { text: text.to_owned(), span: token.span }
    }

    pub fn name(&self, node: &Node) -> Name {
        self.token_name(self.tokens[node.first])
    }

    pub fn names(&self, node: &Node) -> Vec<Name> {
        node.all(Rule::Name).map(|name| self.name(name)).collect()
    }
}
