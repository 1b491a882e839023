//! Reads a text one declaration at a time, so that an error in one does not hide the rest.

use primed_text::{Diagnostic, FileId, Span};

use crate::ast::{Expr, Module, Name, Unit};
use crate::grammar::{Node, Rule, Stream};
use crate::lexer::{self, Lexed, MAX_ERRORS};
use crate::token::{Kind, Token};
use crate::{codes, explain, nesting};

const MAX_MODULE_NESTING: usize = 100;

/// Whatever could be understood of a text.
#[derive(Debug)]
pub struct Parsed<T> {
    pub tree: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    /// Every name and number in the order of the text, which is the order in which TLC sorts them.
    pub names: Vec<String>,
}

/// The modules of a file, in order. There is always a first entry, if only to hold an error.
pub fn parse_file(text: &str, file: FileId) -> Vec<Parsed<Module>> {
    let mut modules = Vec::new();
    let mut from = 0;
    while let Some(start) = lexer::find_header(text, from) {
        let lexed = lexer::lex(text, file, start);
        let cut_short = lexed.diagnostics.iter().any(|error| error.code == codes::UNCLOSED_COMMENT);
        from = lexed.tokens.last().filter(|_| !cut_short).map_or(text.len(), |token| token.span.end as usize);
        modules.push(parse(text, lexed, |stream, diagnostics| {
            let units = Reader::new(stream, diagnostics).read();
            units.into_iter().find_map(|unit| if let Unit::Module(module) = unit { Some(module) } else { None })
        }));
    }
    if modules.is_empty() {
        let first_line = text.find(['\n', '\r']).unwrap_or(text.len());
        let error = Diagnostic::error(codes::MISSING_MODULE_HEADER, "this file has no module")
            .label(Span::new(file, 0..first_line), "no header from here on")
            .help("start it with `---- MODULE Name ----`, where Name is the file's, and end it with `====`");
        modules.push(Parsed { tree: None, diagnostics: vec![error], names: Vec::new() });
    }
    modules
}

/// Declarations and definitions outside any module, as the REPL takes them.
pub fn parse_declarations(text: &str, file: FileId) -> Parsed<Module> {
    parse_declarations_in(text, Span::new(file, 0..text.len()))
}

/// The same, for a part of a file.
pub fn parse_declarations_in(text: &str, part: Span) -> Parsed<Module> {
    parse(text, lex_part(text, part), |stream, diagnostics| {
        let mut reader = Reader::new(stream, diagnostics);
        let units = reader.read();
        let Module { name, span, extends, .. } = reader.current;
        Some(Module { name, span, extends, units })
    })
}

pub fn parse_expression(text: &str, file: FileId) -> Parsed<Expr> {
    parse_expression_in(text, Span::new(file, 0..text.len()))
}

pub fn parse_expression_in(text: &str, part: Span) -> Parsed<Expr> {
    parse(text, lex_part(text, part), |stream, diagnostics| {
        let built = stream.read(Rule::lone_expression, 0, |node| stream.expression(stream.child(node, 0)?));
        let result = built.unwrap_or_else(|stuck| Err(explain::explain(stream, 0, &stuck)));
        result.map_err(|error| diagnostics.push(error)).ok()
    })
}

fn lex_part(text: &str, part: Span) -> Lexed {
    lexer::lex(&text[..part.end as usize], part.file, part.start as usize)
}

/// Whether a text starts like a declaration or a definition, rather than an expression.
pub fn is_declaration(text: &str, file: FileId) -> bool {
    starts_unit(&lexer::lex(text, file, 0).tokens)
}

fn starts_unit(tokens: &[Token]) -> bool {
    use Kind::*;
    match tokens.first().map(|token| token.kind) {
        Some(Constant | Variable | Recursive | Local | Instance | Extends | Assume | Axiom | Theorem | Use) => true,
        Some(Dashes | ModuleEnd) => true,
        Some(Name | Prefix) => {
            let mut head = tokens[1..].iter().take_while(|token| !token.starts_line && token.kind != Let);
            head.any(|token| token.kind == DefEq)
        }
        _ => false,
    }
}

fn parse<T>(text: &str, lexed: Lexed, read: impl FnOnce(&Stream, &mut Vec<Diagnostic>) -> Option<T>) -> Parsed<T> {
    let Lexed { tokens, mut diagnostics } = lexed;
    let names = tokens.iter().filter(|token| matches!(token.kind, Kind::Name | Kind::Number));
    let names = names.map(|token| text[token.span.range()].to_owned()).collect();
    let tree = match nesting::depth(&tokens) {
        Ok(depth) => read(&Stream::new(text, &tokens, depth), &mut diagnostics),
        Err(error) => {
            diagnostics.push(error);
            None
        }
    };
    diagnostics.sort_by_key(|error| error.span());
    Parsed { tree, diagnostics, names }
}

struct Reader<'a> {
    stream: &'a Stream<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The innermost open module. Outside any, a nameless one.
    current: Module,
    enclosing: Vec<Module>,
}

impl<'a> Reader<'a> {
    fn new(stream: &'a Stream<'a>, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let name = Name { text: String::new(), span: stream.tokens[0].span };
        Self { stream, diagnostics, current: empty_module(name), enclosing: Vec::new() }
    }

    fn read(&mut self) -> Vec<Unit> {
        let stream = self.stream;
        let mut at = 0;
        while stream.tokens[at].kind != Kind::End && self.diagnostics.len() < MAX_ERRORS {
            let (error, reached) = match stream.read(Rule::unit, at, |node| (self.unit(node), node.end)) {
                Ok((Ok(()), end)) => {
                    at = end;
                    continue;
                }
                Ok((Err(error), end)) => (error, end),
                Err(stuck) => (explain::explain(stream, at, &stuck), stuck.at),
            };
            at = self.recover(error, at, reached);
        }
        let last = stream.tokens[at].span;
        if !self.enclosing.is_empty() && self.diagnostics.is_empty() {
            let error = Diagnostic::error(codes::MISSING_MODULE_END, "the module never ends")
                .label(last, "the text stops here")
                .label(self.current.name.span, "this module is still open");
            self.diagnostics.push(error.help("add a last line of `====`"));
        }
        while self.close_module(last) {}
        std::mem::take(&mut self.current.units)
    }

    /// Skips to the next declaration that is indented no further than the broken one.
    fn recover(&mut self, error: Diagnostic, start: usize, reached: usize) -> usize {
        let tokens = self.stream.tokens;
        let line_of = |at: usize| (0..=at).rev().find(|at| tokens[*at].starts_line).unwrap_or(0);
        let margin = tokens[line_of(start)].column;
        let resumes = |at: &usize| {
            let token = tokens[*at];
            let is_outdented = token.starts_line && token.column <= margin;
            matches!(token.kind, Kind::End | Kind::ModuleEnd) || (is_outdented && starts_unit(&tokens[*at..]))
        };
        let next = (line_of(reached).max(start + 1)..tokens.len()).find(resumes).unwrap_or(tokens.len() - 1);
        // After a stray character or an unclosed string or comment, a second error would only repeat the first.
        let skipped = tokens[start].span.start..=tokens[next].span.start;
        let is_repeat = self.diagnostics.iter().any(|earlier| {
            earlier.span().is_some_and(|span| skipped.contains(&span.start) && span != tokens[next].span)
                || (earlier.code == codes::UNCLOSED_COMMENT && tokens[next].kind == Kind::End)
        });
        if !is_repeat {
            self.diagnostics.push(error);
        }
        let names = tokens[start..next].iter().filter(|token| matches!(token.kind, Kind::Name | Kind::Infix));
        self.current.units.push(Unit::Broken(names.map(|token| self.stream.token_name(*token)).collect()));
        next
    }

    fn unit(&mut self, unit: &Node) -> Result<(), Diagnostic> {
        let stream = self.stream;
        let node = stream.child(unit, 0)?;
        let misplaced = |message: &str, help: &str| {
            Err(Diagnostic::error(codes::UNEXPECTED_TOKEN, message)
                .label(stream.span(node), "not allowed here")
                .help(help))
        };
        match node.rule {
            Rule::header if self.enclosing.len() >= MAX_MODULE_NESTING => {
                return misplaced("modules are nested too deeply", "end each module with `====`");
            }
            Rule::header => {
                let module = Module { span: stream.span(node), ..empty_module(stream.name(stream.child(node, 2)?)) };
                self.enclosing.push(std::mem::replace(&mut self.current, module));
            }
            Rule::Dashes if stream.tokens[node.end].kind == Kind::Module => {
                return misplaced("this module header is incomplete", "write `---- MODULE Name ----`");
            }
            Rule::ModuleEnd => {
                if !self.close_module(stream.span(node)) {
                    return misplaced("there is no module to end", "delete this line");
                }
            }
            Rule::extends => {
                let is_late = !self.current.units.is_empty() || !self.current.extends.is_empty();
                self.current.extends.extend(stream.names(node));
                if is_late {
                    return misplaced(
                        "`EXTENDS` must come first in a module, and only once",
                        "list every module in one `EXTENDS A, B` just under the header",
                    );
                }
            }
            Rule::Dashes | Rule::usage => {}
            _ => self.current.units.push(stream.unit(node)?),
        }
        Ok(())
    }

    fn close_module(&mut self, end: Span) -> bool {
        let Some(outer) = self.enclosing.pop() else { return false };
        let mut module = std::mem::replace(&mut self.current, outer);
        module.span = module.span.to(end);
        self.current.units.push(Unit::Module(module));
        true
    }
}

fn empty_module(name: Name) -> Module {
    Module { span: name.span, name, extends: Vec::new(), units: Vec::new() }
}
