//! Drives the grammar over modules and declarations, and recovers from errors between them.

use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};
use primed_text::{Diagnostic, FileId, Span};

use crate::ast::{Ast, Decl, DeclKind, ExprId, Item, Module};
use crate::build::Builder;
use crate::explain::Stuck;
use crate::grammar::{Grammar, Node, Rule};
use crate::layout::{self, Outermost};
use crate::lexer::{self, MAX_ERRORS};
use crate::token::{Kind, Token};
use crate::{brackets, codes};

/// pest recurses without checking the stack. An unoptimised build needs about a quarter of this.
const STACK_PER_LEVEL: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub file: FileId,
    pub text: &'a str,
}

impl<'a> Input<'a> {
    pub(crate) fn snippet(self, span: Span) -> &'a str {
        self.text.get(span.range()).unwrap_or_default()
    }

    pub(crate) fn indentation(self, token: &Token) -> usize {
        self.text[..token.span.start as usize].bytes().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}

/// What a line typed into the REPL is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Modules,
    Declarations,
    Expression,
}

pub fn input_kind(input: Input) -> InputKind {
    match lexer::tokenize(input, &mut Vec::new()).first().map(|token| token.kind) {
        Some(Kind::Module) => InputKind::Modules,
        Some(kind) if kind.starts_declaration() => {
            // `val x = 1; x` is an expression, and `val x = y - 1` a declaration.
            let (mut as_declarations, mut as_expression) = (Vec::new(), Vec::new());
            parse_declarations(&mut Ast::default(), input, &mut as_declarations);
            parse_expression(&mut Ast::default(), input, &mut as_expression);
            let only_expression =
                !as_expression.iter().any(Diagnostic::is_error) && as_declarations.iter().any(Diagnostic::is_error);
            if only_expression { InputKind::Expression } else { InputKind::Declarations }
        }
        _ => InputKind::Expression,
    }
}

/// The modules of a file, with whatever declarations could be read.
pub fn parse_file(ast: &mut Ast, input: Input, errors: &mut Vec<Diagnostic>) -> Vec<Module> {
    run(ast, input, Outermost::Modules, errors, |parser| parser.modules())
}

pub fn parse_declarations(ast: &mut Ast, input: Input, errors: &mut Vec<Diagnostic>) -> Vec<Item> {
    run(ast, input, Outermost::Declarations, errors, |parser| {
        let items = parser.items();
        if parser.at < parser.tokens.len() {
            parser.fail(parser.at, &[Rule::declaration]);
        }
        items
    })
}

pub fn parse_expression(ast: &mut Ast, input: Input, errors: &mut Vec<Diagnostic>) -> Option<ExprId> {
    run(ast, input, Outermost::Expression, errors, |parser| {
        let (node, mut builder) = parser.read(Rule::whole_expr)?;
        builder.expr(node)
    })
}

fn run<T: Default>(
    ast: &mut Ast,
    input: Input,
    outermost: Outermost,
    errors: &mut Vec<Diagnostic>,
    parse: impl FnOnce(&mut Parser) -> T,
) -> T {
    let mut found = Vec::new();
    let mut tokens = lexer::tokenize(input, &mut found);
    let is_cut_short = |error: &Diagnostic| [codes::UNCLOSED_COMMENT, codes::UNCLOSED_STRING].contains(&error.code);
    let mut garbled = found.len() >= MAX_ERRORS || found.iter().any(is_cut_short);
    if !garbled && let Err(error) = brackets::check(input, &tokens) {
        found.push(error);
        garbled = true;
    }
    garbled |= found.iter().any(|error| error.code == codes::STRAY_CHARACTER);
    let mut warnings = Vec::new();
    let result = match layout::settle(&mut tokens, outermost, &mut warnings) {
        Err(error) => {
            found = vec![error];
            T::default()
        }
        Ok(depth) => {
            let code: String = tokens.iter().map(|token| char::from(token.kind as u8)).collect();
            let mut parser = Parser { ast, input, tokens: &tokens, code: &code, at: 0, errors: Vec::new() };
            let stack = (depth + 4) * STACK_PER_LEVEL;
            let result = stacker::maybe_grow(stack, stack, || parse(&mut parser));
            // After such an error the rest is read only for the editor: its errors would be echoes.
            if !garbled {
                // What looks misleading in a text with errors is most likely one of those.
                warnings.retain(|_| found.is_empty() && parser.errors.is_empty());
                found.append(&mut warnings);
                found.append(&mut parser.errors);
            }
            result
        }
    };
    found.sort_by_key(Diagnostic::span);
    errors.extend(found.into_iter().take(MAX_ERRORS));
    result
}

struct Parser<'a> {
    ast: &'a mut Ast,
    input: Input<'a>,
    tokens: &'a [Token],
    /// One character for each token.
    code: &'a str,
    at: usize,
    errors: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<Kind> {
        self.tokens.get(self.at).map(|token| token.kind)
    }

    fn builder(&mut self, base: usize) -> Builder<'_> {
        Builder { ast: self.ast, input: self.input, tokens: self.tokens, base, errors: &mut self.errors }
    }

    fn fail(&mut self, at: usize, expected: &[Rule]) {
        let stuck = Stuck { input: self.input, tokens: self.tokens, start: self.at, at, expected };
        self.errors.push(stuck.explain());
    }

    /// Parses one `rule` and moves past it, or reports why it cannot and stays.
    fn read(&mut self, rule: Rule) -> Option<(Node<'a>, Builder<'_>)> {
        let base = self.at;
        match Grammar::parse(rule, &self.code[base..]) {
            Ok(mut nodes) => {
                let node = nodes.next()?;
                self.at += node.as_span().end();
                Some((node, self.builder(base)))
            }
            Err(error) => {
                let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
                let expected = match &error.variant {
                    ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
                    ErrorVariant::CustomError { .. } => &[],
                };
                self.fail(base + offset, expected);
                None
            }
        }
    }

    fn modules(&mut self) -> Vec<Module> {
        if self.tokens.is_empty() {
            let error = Diagnostic::error(codes::EMPTY_FILE, "this file has no module");
            let start = Span::new(self.input.file, 0..0);
            self.errors.push(error.label(start, "").help("start with `module name { ... }`"));
        }
        let mut modules = Vec::new();
        while self.at < self.tokens.len() {
            let start = self.at;
            let Some((_, builder)) = self.read(Rule::module_head) else { break };
            let (name, doc) = (builder.name_at(start + 1), builder.doc_at(start));
            let items = self.items();
            let last = &self.tokens[self.at.min(self.tokens.len() - 1)];
            modules.push(Module { name, span: self.tokens[start].span.to(last.span), doc, items });
            if self.errors.len() >= MAX_ERRORS {
                break;
            }
            self.at += 1;
        }
        modules
    }

    /// Reads declarations up to a closing brace or the end.
    fn items(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        while self.peek().is_some_and(|kind| kind != Kind::CloseBrace) && self.errors.len() < MAX_ERRORS {
            let start = self.at;
            match self.read(Rule::declaration) {
                Some((node, mut builder)) => items.extend(builder.declaration(node).unwrap_or_default()),
                None => {
                    self.skip_declaration();
                    items.extend(self.broken(start));
                }
            }
        }
        items
    }

    /// Moves to the next line that starts a declaration and is indented no deeper, or to the end of the module.
    fn skip_declaration(&mut self) {
        let line = self.tokens[..=self.at].iter().rfind(|token| token.starts_line && token.kind.starts_declaration());
        let indentation = line.map_or(usize::MAX, |token| self.input.indentation(token));
        let mut depth = usize::from(self.tokens[self.at].kind.opens());
        self.at += 1;
        while let Some(token) = self.tokens.get(self.at) {
            let resumes = token.starts_line
                && token.kind.starts_declaration()
                && self.input.indentation(token) <= indentation
                && (depth == 0 || indentation > 0);
            if resumes || (depth == 0 && token.kind == Kind::CloseBrace) {
                break;
            }
            depth = (depth + usize::from(token.kind.opens())).saturating_sub(usize::from(token.kind.closes()));
            self.at += 1;
        }
    }

    fn broken(&mut self, start: usize) -> Option<Item> {
        let keywords = self.tokens[start..self.at].iter().take_while(|token| token.kind.starts_declaration()).count();
        let imports = matches!(self.tokens[start].kind, Kind::Import | Kind::Export);
        if keywords == 0 || imports || self.tokens.get(start + keywords)?.kind != Kind::Name {
            return None;
        }
        let span = self.tokens[start].span.to(self.tokens[self.at - 1].span);
        let builder = self.builder(start);
        let (name, doc) = (builder.name_at(start + keywords), builder.doc_at(start));
        Some(Item::Decl(self.ast.add_decl(Decl { name, span, doc, kind: DeclKind::Broken })))
    }
}
