//! pest's nodes to syntax trees. A method gives `None` only if a node lacks a part that the grammar demands.

mod declaration;
mod expression;
mod operators;
mod types;

use primed_text::{Diagnostic, Span};

use crate::ast::{Ast, Decl, DeclId, DeclKind, Expr, ExprId, ExprKind, Name};
use crate::grammar::Node;
use crate::token::{Kind, Token};
use crate::{Input, codes};

pub struct Builder<'a> {
    pub ast: &'a mut Ast,
    pub input: Input<'a>,
    pub tokens: &'a [Token],
    /// The token from which nodes count their positions.
    pub base: usize,
    pub errors: &'a mut Vec<Diagnostic>,
}

impl Builder<'_> {
    fn position(&self, node: &Node) -> usize {
        self.base + node.as_span().start()
    }

    fn token(&self, node: &Node) -> Token {
        self.tokens[self.position(node)]
    }

    fn span(&self, node: &Node) -> Span {
        self.token(node).span.to(self.tokens[self.base + node.as_span().end() - 1].span)
    }

    pub fn name_at(&self, at: usize) -> Name {
        let span = self.tokens[at].span;
        let text = self.input.snippet(span);
        if !text.contains(|c: char| c.is_whitespace() || c == '/') {
            return Name { text: text.into(), span };
        }
        // Spaces and comments may stand around `::`.
        let (mut bare, mut rest) = (String::new(), text);
        while let Some((before, comment)) = rest.split_once('/') {
            bare += before;
            let end =
                comment.strip_prefix('*').map_or(comment.split_once(['\n', '\r']), |block| block.split_once("*/"));
            rest = end.map_or("", |(_, after)| after);
        }
        Name { text: (bare + rest).split_whitespace().collect::<String>().into(), span }
    }

    fn name(&self, node: &Node) -> Name {
        self.name_at(self.position(node))
    }

    /// The name of a field or a variant.
    fn simple_name(&mut self, node: &Node) -> Name {
        let name = self.name(node);
        if let Some((_, last)) = name.text.rsplit_once("::") {
            let error = Diagnostic::error(codes::INVALID_NAME, "the name of a field or variant cannot contain `::`");
            self.errors.push(error.label(name.span, "a qualified name").help(format!("write `{last}`")));
        }
        name
    }

    /// The `///` lines before a token.
    pub fn doc_at(&self, at: usize) -> Option<String> {
        let start = at.checked_sub(1).map_or(0, |previous| self.tokens[previous].span.end as usize);
        let gap = &self.input.text[start..self.tokens[at].span.start as usize];
        let lines = gap.lines().filter_map(|line| line.trim_start().strip_prefix("///"));
        let lines: Vec<&str> = lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The names among the tokens of a node.
    fn words(&self, node: &Node) -> Vec<Name> {
        let range = self.position(node)..self.base + node.as_span().end();
        range.filter(|at| matches!(self.tokens[*at].kind, Kind::Name | Kind::Hole)).map(|at| self.name_at(at)).collect()
    }

    fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.ast.add_expr(Expr { kind, span })
    }

    /// A call of the built-in that the syntax at `sign` stands for.
    fn builtin(&mut self, builtin: &str, sign: Span, args: Vec<ExprId>, span: Span) -> ExprId {
        self.add(ExprKind::Call(Name { text: builtin.into(), span: sign }, args), span)
    }

    fn local(&mut self, name: Name, kind: DeclKind) -> DeclId {
        self.ast.add_decl(Decl { span: name.span, name, doc: None, kind })
    }

    fn reject_duplicates<'n>(&mut self, names: impl Iterator<Item = &'n Name>) {
        let mut names: Vec<&Name> = names.collect();
        names.sort_by_key(|name| &name.text);
        for pair in names.windows(2).filter(|pair| pair[0].text == pair[1].text) {
            let error =
                Diagnostic::error(codes::DUPLICATE_FIELD, format!("the field `{}` appears twice", pair[1].text));
            let error = error.label(pair[1].span, "again here").label(pair[0].span, "first here");
            self.errors.push(error.help("remove or rename one of them"));
        }
    }
}
