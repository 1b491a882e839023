//! The variables, the `define` block, `ProcSet` and `Init`.

use std::ops::Range;

use primed_text::Diagnostic;

use super::{Declared, Emitter};
use crate::ast::{Algorithm, Binding, Main, Name, Process, Variable};
use crate::expr::Expr;
use crate::steps::{Control, quoted};
use crate::{DEFAULT_VALUE, codes};

/// In the order in which they are declared.
pub(super) fn variables(algorithm: &Algorithm, control: Control) -> Vec<Declared> {
    let has_processes = matches!(algorithm.main, Main::Processes(_));
    let own = |text: &str| {
        let name = Name { text: text.to_owned(), span: algorithm.name.span };
        Declared { name, is_per_process: has_processes, is_control: true }
    };
    let written = |list: &[Variable], is_per_process: bool| -> Vec<Declared> {
        list.iter()
            .map(|variable| Declared { name: variable.name.clone(), is_per_process, is_control: false })
            .collect()
    };
    let mut all: Vec<Declared> = control.has_pc.then(|| own("pc")).into_iter().collect();
    all.extend(written(&algorithm.variables, false));
    all.extend((!algorithm.procedures.is_empty()).then(|| own("stack")));
    for procedure in &algorithm.procedures {
        all.extend([&procedure.params, &procedure.variables].into_iter().flat_map(|list| written(list, has_processes)));
    }
    for process in algorithm.processes() {
        all.extend(written(&process.routine.variables, process.binding == Binding::In));
    }
    all
}

impl Emitter<'_> {
    pub(super) fn declarations(&mut self) -> Result<(), Diagnostic> {
        let algorithm = self.algorithm;
        if self.variables.is_empty() {
            let error = Diagnostic::error(codes::NAME, "this algorithm has no variables, so it has no states");
            return Err(error.label(algorithm.name.span, "it needs no `pc` either").help("declare a variable"));
        }
        if algorithm.features.default_value {
            self.out.put("CONSTANT ");
            self.out.put_for(DEFAULT_VALUE, algorithm.name.span);
            self.out.new_line(0);
        }
        let count = self.variables.len();
        if algorithm.definitions.is_empty() {
            self.declare(0..count);
        } else {
            let locals: usize = algorithm.routines().map(|routine| routine.locals().count()).sum();
            self.declare(0..count - locals);
            self.out.new_line(0);
            self.out.put("(* define statement *)");
            self.out.new_line(0);
            self.out.expr(&algorithm.definitions);
            self.out.end_paragraph();
            self.declare(count - locals..count);
        }
        self.out.new_line(0);
        self.head("vars");
        self.out.put("<< ");
        self.names(0..count, false);
        if self.out.column + " >> ".len() > self.options.line_width {
            self.out.new_line("vars ==".len());
        }
        self.out.put(" >>");
        self.out.end_paragraph();
        self.process_set();
        Ok(())
    }

    fn declare(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.out.put(if range.len() > 1 { "VARIABLES " } else { "VARIABLE " });
            self.names(range, true);
            self.out.new_line(0);
        }
    }

    fn names(&mut self, range: Range<usize>, is_declaration: bool) {
        let indent = self.out.column;
        for (at, Declared { name, .. }) in self.variables[range].iter().enumerate() {
            self.out.put(if at > 0 { ", " } else { "" });
            if self.out.column + name.text.len() + 1 > self.options.line_width {
                self.out.new_line(indent);
            }
            self.out.put_for(&name.text, if is_declaration { name.span } else { self.nowhere });
        }
    }

    fn process_set(&mut self) {
        if !self.has_processes() {
            return;
        }
        self.head("ProcSet");
        self.out.open(self.algorithm.name.span);
        for (at, Process { binding, id, .. }) in self.algorithm.processes().iter().enumerate() {
            self.out.put(if at > 0 { " \\cup " } else { "" });
            self.out.open(id.span().unwrap_or(self.nowhere));
            let (opening, closing) = if *binding == Binding::In { ("(", ")") } else { ("{", "}") };
            self.out.expr_between(opening, id, closing);
            self.out.close();
        }
        self.out.close();
        self.out.end_paragraph();
    }

    pub(super) fn init(&mut self) {
        let algorithm = self.algorithm;
        self.head("Init");
        let (start, indent) = (self.out.text.len(), self.out.column);
        let line = |this: &mut Self, text: &str| {
            if this.out.text.len() > start {
                this.out.new_line(indent);
            }
            this.out.put(text);
        };
        let first = algorithm.variables.first().map_or(algorithm.name.span, |first| first.span);
        self.out.open(algorithm.variables.last().map_or(first, |last| first.to(last.span)));
        let globals = (String::from("Global variables"), algorithm.variables.iter().collect::<Vec<_>>(), Owner::Whole);
        let procedures = algorithm.procedures.iter().map(|procedure| {
            let owner = if self.has_processes() { Owner::Every } else { Owner::Whole };
            (
                format!("Procedure {}", procedure.name.text),
                procedure.params.iter().chain(&procedure.variables).collect(),
                owner,
            )
        });
        let processes = algorithm.processes().iter().map(|process @ Process { routine, .. }| {
            (format!("Process {}", routine.name.text), routine.variables.iter().collect(), Owner::Process(process))
        });
        for (title, variables, owner) in [globals].into_iter().chain(procedures).chain(processes).collect::<Vec<_>>() {
            if !variables.is_empty() {
                line(self, &format!("(* {title} *)"));
            }
            for variable in variables {
                line(self, "/\\ ");
                self.first_value(variable, owner);
            }
        }
        if !algorithm.procedures.is_empty() {
            line(self, "/\\ ");
            let empty = if self.has_processes() { "stack = [self \\in ProcSet |-> << >>]" } else { "stack = << >>" };
            self.out.put_for(empty, self.nowhere);
        }
        if self.control.has_pc {
            line(self, "/\\ ");
            self.first_labels();
        }
        self.out.close();
        self.out.end_paragraph();
    }

    fn first_value(&mut self, Variable { name, binding, value, span, .. }: &Variable, owner: Owner) {
        self.out.open(*span);
        self.out.put_for(&name.text, crate::ast::before(name.span));
        self.out.put(if *binding == Binding::In { " \\in " } else { " = " });
        let nowhere = self.nowhere;
        let any = Expr::of(&["self"], nowhere);
        match owner {
            Owner::Whole => self.out.operand(value, value.is_parenthesized_as_value()),
            Owner::Process(Process { binding: Binding::Equal, .. }) => self.out.operand(value, value.binds_loosely()),
            Owner::Every => self.out.expr_between("[ self \\in ProcSet |-> ", &self.indexed(value, &any), "]"),
            Owner::Process(Process { id, .. }) if *binding == Binding::Equal => {
                self.out.expr_between("[self \\in ", id, " |-> ");
                self.out.expr_between("", &self.indexed(value, &any), "]");
            }
            // All the processes choose from one set, so the variables in it are read as one of them has them.
            Owner::Process(Process { id, .. }) => {
                let chosen = Expr::of(&["CHOOSE"], nowhere).then(1, "self", nowhere).then(1, "\\in", nowhere);
                let chosen = chosen.followed_by(2, id).then(1, ":", nowhere).then(1, "TRUE", nowhere);
                self.out.expr_between("[", id, " -> ");
                self.out.expr_between("", &self.indexed(value, &chosen), "]");
            }
        }
        self.out.close();
    }

    fn first_labels(&mut self) {
        self.out.open(self.nowhere);
        self.out.put("pc = ");
        match &self.algorithm.main {
            Main::Body(main) => self.out.put(&quoted(main.first_label())),
            Main::Processes(processes) => {
                self.out.put("[self \\in ProcSet |-> ");
                let indent = self.out.column + "CASE ".len() - "[] ".len();
                for (at, Process { routine, binding, id, .. }) in processes.iter().enumerate() {
                    if at > 0 {
                        self.out.new_line(indent);
                    }
                    if processes.len() > 1 {
                        self.out.put(if at == 0 { "CASE " } else { "[] " });
                        self.out.open(id.span().unwrap_or(self.nowhere));
                        self.out.put_for("self", self.nowhere);
                        self.out.expr_between(if *binding == Binding::In { " \\in " } else { " = " }, id, "");
                        self.out.close();
                        self.out.put(" -> ");
                    }
                    self.out.put(&quoted(routine.first_label()));
                }
                self.out.put("]");
            }
        }
        self.out.close();
    }
}

/// Who has a value of a variable.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Whole,
    Every,
    Process(&'a Process),
}
