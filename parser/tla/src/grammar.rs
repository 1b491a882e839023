//! The bridge between tokens and pest.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;
use primed_text::Span;

use crate::token::Token;

#[derive(pest_derive::Parser)]
#[grammar = "tla.pest"]
struct Grammar;

/// What pest's frames for one level of nesting need in an unoptimised build, with room to spare.
const STACK_PER_LEVEL: usize = 64 << 10;

/// Tokens, and the same as the text that the grammar reads.
pub struct Stream<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    encoded: String,
    /// Where each token starts in `encoded`.
    offsets: Vec<usize>,
    stack: usize,
}

/// A match of one rule, over a range of tokens that is never empty unless the rule may be.
pub struct Node {
    pub rule: Rule,
    pub first: usize,
    pub end: usize,
    pub children: Vec<Node>,
}

/// The furthest token that the grammar reached, and what it looked for there.
pub struct Stuck {
    pub at: usize,
    pub expected: Vec<Rule>,
    /// pest gave up for lack of stack.
    pub is_too_deep: bool,
}

impl<'a> Stream<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], depth: usize) -> Self {
        let mut encoded = String::with_capacity(tokens.len() * 6);
        let mut offsets = Vec::with_capacity(tokens.len());
        // Only a token's place among the bullets that may still be open matters, which keeps the lines short.
        let mut bullets: Vec<u32> = Vec::new();
        let mut after_operand = false;
        for token in tokens {
            bullets.truncate(bullets.partition_point(|column| *column <= token.column));
            if token.kind.is_junction() && !after_operand && bullets.last() != Some(&token.column) {
                bullets.push(token.column);
            }
            let indentation = 2 * bullets.len() + usize::from(bullets.last() != Some(&token.column));
            offsets.push(encoded.len());
            encoded.push(char::from(token.kind as u8));
            encoded.extend(std::iter::repeat_n(' ', indentation));
            encoded.push('\n');
            after_operand = token.kind.ends_operand();
        }
        Self { text, tokens, encoded, offsets, stack: (depth + 8) * STACK_PER_LEVEL }
    }

    /// Matches `rule` from the token `start`, and hands the result to `build` on a stack deep enough for it.
    pub fn read<T>(&self, rule: Rule, start: usize, build: impl FnOnce(&Node) -> T) -> Result<T, Stuck> {
        let base = self.offsets[start];
        stacker::maybe_grow(self.stack, self.stack, || match Grammar::parse(rule, &self.encoded[base..]) {
            Ok(mut pairs) => {
                let pair = pairs.next().ok_or(Stuck { at: start, expected: Vec::new(), is_too_deep: false })?;
                Ok(build(&self.node(pair, base, &mut { start })))
            }
            Err(error) => {
                let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
                let (expected, is_too_deep) = match error.variant {
                    ErrorVariant::ParsingError { positives, .. } => (positives, false),
                    ErrorVariant::CustomError { .. } => (Vec::new(), true),
                };
                Err(Stuck {
                    at: self.offsets.partition_point(|start| *start <= base + offset) - 1,
                    expected,
                    is_too_deep,
                })
            }
        })
    }

    fn node(&self, pair: Pair<Rule>, base: usize, cursor: &mut usize) -> Node {
        let seek = |cursor: &mut usize, offset: usize| {
            while self.offsets.get(*cursor).is_some_and(|start| *start < base + offset) {
                *cursor += 1;
            }
            *cursor
        };
        let (rule, span) = (pair.as_rule(), pair.as_span());
        let first = seek(cursor, span.start());
        let children = pair.into_inner().map(|child| self.node(child, base, cursor)).collect();
        Node { rule, first, end: seek(cursor, span.end()), children }
    }

    pub fn span(&self, node: &Node) -> Span {
        self.tokens[node.first].span.to(self.tokens[node.end.max(node.first + 1) - 1].span)
    }

    pub fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.span.range()]
    }
}

impl Node {
    pub fn all(&self, rule: Rule) -> impl Iterator<Item = &Node> {
        self.children.iter().filter(move |child| child.rule == rule)
    }

    pub fn find(&self, rule: Rule) -> Option<&Node> {
        self.all(rule).next()
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }
}
