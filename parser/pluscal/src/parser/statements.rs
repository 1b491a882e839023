//! Statements and their labels.

use primed_text::Diagnostic;
use primed_tla_parser::with_stack;

use super::{Parse, Parser, Syntax};
use crate::ast::{Assignment, Call, DONE, ERROR, Label, Modifier, Name, Sequel, Stmt, StmtKind};
use crate::expr::Expr;
use crate::lexer::Kind;
use crate::{codes, limits};

impl Parser<'_> {
    /// Up to the word or brace that closes them.
    pub(super) fn statements(&mut self) -> Parse<Vec<Stmt>> {
        let closers: &[&str] = if self.syntax == Syntax::Braces { &["}"] } else { &["end", "else", "elsif", "or"] };
        let mut list = Vec::new();
        while !self.is_at(closers) && self.peek().kind != Kind::End {
            list.append(&mut self.labelled()?);
        }
        if self.syntax == Syntax::Braces { self.nonempty(list) } else { Ok(list) }
    }

    pub(super) fn nonempty(&self, list: Vec<Stmt>) -> Parse<Vec<Stmt>> {
        if list.is_empty() { Err(self.unexpected("a statement").help("write `skip` to do nothing")) } else { Ok(list) }
    }

    /// What an `if`, a `while`, a `with` or one side of an `either` holds.
    fn block(&mut self) -> Parse<Vec<Stmt>> {
        if self.syntax == Syntax::Braces { self.labelled() } else { self.statements() }
    }

    fn nonempty_block(&mut self) -> Parse<Vec<Stmt>> {
        let block = self.block()?;
        self.nonempty(block)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        limits::check_depth(self.depth, self.peek().span)?;
        self.depth += 1;
        let result = with_stack(|| read(self));
        self.depth -= 1;
        result
    }

    /// One statement, or several in braces.
    fn labelled(&mut self) -> Parse<Vec<Stmt>> {
        let label = self.label()?;
        let opening = self.peek().span;
        let mut list = if self.syntax == Syntax::Braces && self.accept("{") {
            let list = self.nested(Self::statements)?;
            self.close("block", opening)?;
            self.semicolon()?;
            list
        } else {
            vec![self.nested(Self::statement)?]
        };
        if let (Some(label), Some(first)) = (label, list.first_mut()) {
            let span = label.name.span;
            if let Some(second) = first.label.replace(label) {
                return Err(two_labels(&second.name).label(span, "its first label"));
            }
        }
        Ok(list)
    }

    fn label(&mut self) -> Parse<Option<Label>> {
        if !self.ahead(1).is(":") {
            return Ok(None);
        }
        let name = self.name("a statement or a label")?;
        self.take();
        let forbidden = |message: &str, help: &str| {
            Err(Diagnostic::error(codes::FORBIDDEN_LABEL, message).label(name.span, "this label").help(help))
        };
        if self.in_macro {
            let help = "a macro runs within one step: put the label before its call, or make it a procedure";
            return forbidden("a macro cannot hold a label", help);
        }
        if [DONE, ERROR].contains(&&*name.text) {
            let help = "choose another name: `pc` is \"Done\" after a process, and \"Error\" after a procedure with no `return`";
            return forbidden(&format!("`{}` cannot be a label", name.text), help);
        }
        let modifier =
            if self.accept("+") { Some(Modifier::Strong) } else { self.accept("-").then_some(Modifier::Unfair) };
        if self.ahead(1).is(":") {
            return Err(two_labels(&self.name("a statement")?).label(name.span, "its first label"));
        }
        self.features.label = true;
        self.features.label_modifier |= modifier.is_some();
        Ok(Some(Label { written: name.text.clone(), span: self.since(name.span), name, modifier }))
    }

    fn statement(&mut self) -> Parse<Stmt> {
        let first = self.peek();
        // The standard translator places a `with` at its parenthesis, in the notes on renamed labels.
        let at = self.ahead(usize::from(first.is("with") && self.syntax == Syntax::Braces)).at;
        let is_compound = self.is_at(&["if", "while", "either", "with"]);
        let kind = if is_compound { self.compound()? } else { self.simple()? };
        if is_compound && self.syntax == Syntax::Words {
            self.close(&first.text, first.span)?;
        }
        let span = self.since(first.span);
        if !is_compound || self.syntax == Syntax::Words {
            self.semicolon()?;
        }
        Ok(Stmt { label: None, kind, span, at, expansion: None })
    }

    fn compound(&mut self) -> Parse<StmtKind> {
        match &*self.take().text {
            "if" => self.conditional(),
            "while" => Ok(StmtKind::While(self.condition("do")?, self.nonempty_block()?)),
            "either" => {
                let mut branches = vec![self.nonempty_block()?];
                self.expect("or").map_err(|error| error.help("an `either` chooses between two or more branches"))?;
                branches.push(self.nonempty_block()?);
                while self.accept("or") {
                    branches.push(self.nonempty_block()?);
                }
                Ok(StmtKind::Either(branches))
            }
            _ => {
                self.bracket("(")?;
                self.with()
            }
        }
    }

    fn condition(&mut self, word_after: &str) -> Parse<Expr> {
        self.bracket("(")?;
        let condition = self.expression()?;
        let closed = self.expect(if self.syntax == Syntax::Braces { ")" } else { word_after });
        closed.map_err(|error| match &*self.peek().text {
            "||" => error.help("write `\\/` for \"or\""),
            ":=" => error.help("compare with `=`"),
            _ => error,
        })?;
        Ok(condition)
    }

    fn conditional(&mut self) -> Parse<StmtKind> {
        let (condition, then) = (self.condition("then")?, self.block()?);
        let otherwise = if self.accept("else") {
            self.block()?
        } else if self.syntax == Syntax::Words && self.peek().is("elsif") {
            vec![self.inner(|this| {
                this.take();
                this.conditional()
            })?]
        } else {
            Vec::new()
        };
        Ok(StmtKind::If(condition, [then, otherwise]))
    }

    /// A statement that has no end of its own: an `elsif`, or a further name of a `with`.
    fn inner(&mut self, read: impl FnOnce(&mut Self) -> Parse<StmtKind>) -> Parse<Stmt> {
        let first = self.peek();
        let kind = self.nested(read)?;
        Ok(Stmt { label: None, kind, span: self.since(first.span), at: first.at, expansion: None })
    }

    fn with(&mut self) -> Parse<StmtKind> {
        let name = self.name("a name")?;
        let binding = self.binding().ok_or_else(|| self.unexpected("`=` or `\\in`"))?;
        let value = self.expression()?;
        let has_separator = self.accept(",") || self.accept(";");
        let end = if self.syntax == Syntax::Braces { ")" } else { "do" };
        let body = if has_separator && !self.peek().is(end) {
            vec![self.inner(Self::with)?]
        } else {
            self.expect(end)?;
            self.nonempty_block()?
        };
        Ok(StmtKind::With(name, binding, value, body))
    }

    fn simple(&mut self) -> Parse<StmtKind> {
        Ok(if self.accept("await") || self.accept("when") {
            StmtKind::Await(self.last_expression()?)
        } else if self.accept("print") {
            StmtKind::Print(self.last_expression()?)
        } else if self.accept("assert") {
            StmtKind::Assert(self.last_expression()?)
        } else if self.accept("skip") {
            StmtKind::Skip
        } else if self.accept("return") {
            StmtKind::Return
        } else if self.accept("goto") {
            let target = self.target()?;
            self.features.goto_done |= target.text == DONE;
            StmtKind::Goto(target)
        } else if self.accept("call") {
            StmtKind::Call(self.call()?)
        } else if self.ahead(1).is("(") {
            StmtKind::Macro(self.name("a statement")?, self.list(Self::expression)?)
        } else {
            let mut parts = vec![self.assignment("a statement")?];
            while self.accept("||") || self.accept("‖") {
                let part = self.assignment("another assignment");
                parts.push(part.map_err(|error| error.help("`||` joins assignments; write `\\/` for \"or\""))?);
            }
            StmtKind::Assign(parts)
        })
    }

    fn target(&mut self) -> Parse<Name> {
        self.features.goto = true;
        self.name("a label")
    }

    fn call(&mut self) -> Parse<Call> {
        let (procedure, args) = (self.name("the name of a procedure")?, self.list(Self::expression)?);
        if !self.calls.contains(&procedure.text) {
            self.calls.push(procedure.text.clone());
        }
        if self.peek().is(";") && matches!(&*self.ahead(1).text, "return" | "goto") {
            self.take();
            let then = if self.take().is("return") { Sequel::Return } else { Sequel::Goto(self.target()?) };
            return Ok(Call { procedure, args, then });
        }
        Ok(Call { procedure, args, then: Sequel::Next })
    }

    fn assignment(&mut self, what: &str) -> Parse<Assignment> {
        let variable = self.name(what)?;
        let start = self.next;
        let path = if self.is_at(&["[", "."]) { self.tokens_to_delimiter()? } else { Expr::default() };
        self.expressions.extend(path.span().map(|path| variable.span.to(path)));
        if !self.accept(":=") && !self.accept("≔") {
            let mut depth = 0;
            let equals = self.tokens[start..=self.next].iter().position(|token| {
                depth += token.nesting();
                depth == 0 && (token.is("=") || token.is("'"))
            });
            self.next = equals.map_or(self.next, |at| start + at);
            let error = self.unexpected("`:=`");
            return Err(if equals.is_some() {
                error.help("PlusCal assigns with `:=`, and has no primes")
            } else {
                error
            });
        }
        let value = self.last_expression()?;
        Ok(Assignment { span: self.since(variable.span), variable, path, value })
    }
}

fn two_labels(second: &Name) -> Diagnostic {
    Diagnostic::error(codes::FORBIDDEN_LABEL, "a statement cannot have two labels")
        .label(second.span, "its second label")
        .help("delete one, or put `skip;` between them")
}
