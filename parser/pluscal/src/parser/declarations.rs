//! The algorithm, and its variables, macros, procedures and processes.

use primed_text::{Diagnostic, Span};

use super::{Parse, Parser, Syntax};
use crate::ast::{Algorithm, Binding, Macro, Main, Name, Process, Routine, Stmt, Strength, Variable, before};
use crate::expr::Expr;
use crate::lexer::{Kind, Token};
use crate::options::Version;
use crate::{DEFAULT_VALUE, codes};

const ORDER: &str = "an algorithm has its variables first, then `define`, macros, procedures, and processes or a body";

impl Parser<'_> {
    pub(super) fn algorithm(&mut self, keyword: Span, is_fair: bool) -> Parse<Algorithm> {
        if is_fair {
            self.expect("algorithm")?;
        }
        if self.peek().kind != Kind::Word || self.is_at(&["variable", "variables", "begin"]) {
            return Err(self.unexpected("the algorithm's name"));
        }
        let name = Name { text: self.peek().text.to_string(), span: self.take().span };
        if self.accept("{") {
            self.syntax = Syntax::Braces;
        }
        let variables = self.variables(Self::variable)?;
        let definitions = self.definitions()?;
        let (mut macros, mut procedures, mut processes) = (Vec::new(), Vec::new(), Vec::new());
        while self.peek().is("macro") {
            macros.push(self.macro_definition()?);
        }
        while self.peek().is("procedure") {
            procedures.push(self.procedure()?);
        }
        while (0..3)
            .map(|at| self.ahead(at))
            .find(|token| !token.is("fair") && !token.is("+"))
            .is_some_and(|token| token.is("process"))
        {
            processes.push(self.process()?);
        }
        if self.is_at(&["variable", "variables", "define", "macro", "procedure"]) {
            let error = Diagnostic::error(codes::SYNTAX, format!("this `{}` comes too late", self.peek().text));
            return Err(error.label(self.peek().span, "move this up").help(ORDER));
        }
        let has_fair_body = processes.is_empty() && self.options.version == Version::V1_5 && self.accept("fair");
        let main = if processes.is_empty() {
            self.next += usize::from(has_fair_body && self.peek().is("+"));
            Main::Body(self.main_body(keyword)?)
        } else {
            Main::Processes(processes)
        };
        self.close("algorithm", keyword)?;
        let (span, features) = (self.since(keyword), self.features);
        Ok(Algorithm { name, span, is_fair, has_fair_body, variables, definitions, macros, procedures, main, features })
    }

    fn variables(&mut self, variable: fn(&mut Self) -> Parse<Variable>) -> Parse<Vec<Variable>> {
        let mut variables = Vec::new();
        if self.accept("variable") || self.accept("variables") {
            while !self.is_at(&["begin", "{", "procedure", "process", "fair", "define", "macro"]) {
                variables.push(variable(self)?);
                if !self.accept(",") {
                    self.semicolon()?;
                }
            }
        }
        Ok(variables)
    }

    fn variable(&mut self) -> Parse<Variable> {
        let at = self.peek().at;
        let name = self.name("the name of a variable")?;
        if self.is_at(&[":=", "≔", "=="]) {
            return Err(self.unexpected("`=` or `\\in`").help("a declaration gives the first value with `=`"));
        }
        let (binding, value) = match self.binding() {
            Some(binding) => (binding, self.last_expression()?),
            None => {
                self.features.default_value = true;
                (Binding::Equal, Expr::of(&[DEFAULT_VALUE], before(name.span)))
            }
        };
        Ok(Variable { span: self.since(name.span), name, binding, value, at })
    }

    fn procedure_variable(&mut self) -> Parse<Variable> {
        let variable = self.variable()?;
        if variable.binding == Binding::In {
            return Err(Diagnostic::error(
                codes::SYNTAX,
                "a procedure's variable cannot start as any element of a set",
            )
            .label(variable.span, "only `=` is allowed here")
            .help("choose its value with a `with` statement in the procedure"));
        }
        Ok(variable)
    }

    fn definitions(&mut self) -> Parse<Expr> {
        let opening = self.peek().span;
        if !self.accept("define") {
            return Ok(Expr::default());
        }
        self.bracket("{")?;
        let definitions = self.tokens_to_delimiter()?;
        let help = match &*self.peek().text {
            ";" => "delete it: `define` holds TLA+, in which nothing ends a definition",
            "," => "PlusCal allows no comma outside brackets here: give each operator its own `RECURSIVE`",
            _ => "`define` holds only TLA+ definitions, and they cannot use PlusCal's keywords as names",
        };
        self.close("define", opening).map_err(|error| error.help(help))?;
        self.semicolon()?;
        Ok(definitions)
    }

    fn macro_definition(&mut self) -> Parse<Macro> {
        let opening = self.take().span;
        let name = self.name("the macro's name")?;
        let params = self.list(|this| this.name("the name of a parameter"))?;
        self.in_macro = true;
        let body = self.body()?;
        self.in_macro = false;
        self.close("macro", opening)?;
        let span = self.since(opening);
        self.accept(";");
        Ok(Macro { name, params, body, span })
    }

    fn procedure(&mut self) -> Parse<Routine> {
        let keyword = self.take();
        let name = self.name("the procedure's name")?;
        let params = self.list(Self::procedure_variable)?;
        let variables = self.variables(Self::procedure_variable)?;
        Ok(Routine { params, ..self.routine(keyword, name, variables)? })
    }

    fn process(&mut self) -> Parse<Process> {
        let fairness = self.accept("fair").then(|| if self.accept("+") { Strength::Strong } else { Strength::Weak });
        let keyword = self.peek();
        self.expect("process")?;
        self.bracket("(")?;
        let name = self.name("the process's name")?;
        let binding = self
            .binding()
            .ok_or_else(|| self.unexpected("`=` or `\\in`").help("give the process an identifier, or a set of them"))?;
        let id = self.expression()?;
        self.bracket(")")?;
        let variables = self.variables(Self::variable)?;
        Ok(Process { routine: self.routine(keyword, name, variables)?, fairness, binding, id })
    }

    fn routine(&mut self, keyword: &Token, name: Name, variables: Vec<Variable>) -> Parse<Routine> {
        self.calls.clear();
        let body = self.nonempty_body()?;
        self.close(&keyword.text, keyword.span)?;
        let (span, calls) = (self.since(keyword.span), std::mem::take(&mut self.calls));
        self.accept(";");
        Ok(Routine { name, span, at: keyword.at, params: Vec::new(), variables, body, calls })
    }

    fn main_body(&mut self, keyword: Span) -> Parse<Routine> {
        self.calls.clear();
        let opening = self.peek();
        let body = self.nonempty_body()?;
        if self.syntax == Syntax::Braces {
            self.close("body", opening.span)?;
        }
        let (name, calls) = (Name { text: String::new(), span: before(keyword) }, std::mem::take(&mut self.calls));
        let span = self.since(opening.span);
        Ok(Routine { name, span, at: opening.at, params: Vec::new(), variables: Vec::new(), body, calls })
    }

    fn body(&mut self) -> Parse<Vec<Stmt>> {
        self.expect(if self.syntax == Syntax::Braces { "{" } else { "begin" })?;
        self.statements()
    }

    fn nonempty_body(&mut self) -> Parse<Vec<Stmt>> {
        let body = self.body()?;
        self.nonempty(body)
    }
}
