//! The parser that pest generates.

#[derive(pest_derive::Parser)]
#[grammar = "quint.pest"]
pub struct Grammar;

pub type Node<'a> = pest::iterators::Pair<'a, Rule>;

/// The parts of a node, without punctuation.
pub fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    use Rule::*;
    node.into_inner().filter(|part| {
        !matches!(
            part.as_rule(),
            comma
                | colon
                | equals
                | fat_arrow
                | bar
                | open_paren
                | close_paren
                | close_bracket
                | open_brace
                | close_brace
                | else_keyword
        )
    })
}
