//! Writes the TLA+. The layout is the standard translator's, so that going from one tool to the other changes no line.

mod actions;
mod declarations;
mod specification;
mod writer;

use primed_text::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use self::writer::Writer;
use crate::ast::{Algorithm, Binding, Main, Name, Process, Routine, before};
use crate::expr::Expr;
use crate::limits;
use crate::map::SourceMap;
use crate::names::Entry;
use crate::options::Options;
use crate::steps::{Control, Cutter, Step};

/// A variable of the translation.
struct Declared {
    name: Name,
    /// Whether it is a function, with a value for each process.
    is_per_process: bool,
    /// `pc` or `stack`, which the algorithm's own text reads as a whole.
    is_control: bool,
}

struct Emitter<'a> {
    algorithm: &'a Algorithm,
    options: &'a Options,
    control: Control,
    out: Writer,
    variables: Vec<Declared>,
    /// Where each name is in `variables`.
    numbers: FxHashMap<String, usize>,
    /// The identifier of the process whose steps are being written.
    process: Option<Expr>,
    /// The place of generated text that belongs to no statement.
    nowhere: Span,
}

pub fn emit(
    algorithm: &Algorithm,
    names: &[Entry],
    control: Control,
    options: &Options,
) -> Result<(String, SourceMap), Diagnostic> {
    let variables = declarations::variables(algorithm, control);
    let numbers = variables.iter().enumerate().map(|(at, variable)| (variable.name.text.clone(), at)).collect();
    let nowhere = before(algorithm.name.span);
    let out = Writer::default();
    let mut emitter = Emitter { algorithm, options, control, out, variables, numbers, process: None, nowhere };
    emitter.out.open(nowhere);
    emitter.renamings(names);
    emitter.declarations()?;
    emitter.init();
    let main_steps = emitter.routines()?;
    emitter.next(&main_steps);
    emitter.specification();
    emitter.termination();
    emitter.out.close();
    if emitter.out.is_full() {
        return Err(limits::translation_too_large(algorithm.name.span));
    }
    Ok((emitter.out.text, emitter.out.map))
}

impl Emitter<'_> {
    fn has_processes(&self) -> bool {
        matches!(self.algorithm.main, Main::Processes(_))
    }

    /// Starts a definition that every translation has. It is defined by the algorithm as a whole.
    fn head(&mut self, name: &str) {
        self.out.put_for(name, self.algorithm.name.span);
        self.out.put(" == ");
    }

    fn renamings(&mut self, names: &[Entry]) {
        for entry in names.iter().filter(|entry| entry.name != entry.written.text) {
            let (what, line, column) = (entry.description(), entry.at.line, entry.at.column + 1);
            self.out.put(&format!("\\* {what} at line {line} col {column} changed to {}", entry.name));
            self.out.new_line(0);
        }
    }

    /// Returns the labels of the body, in an algorithm without processes.
    fn routines(&mut self) -> Result<Vec<Name>, Diagnostic> {
        let algorithm = self.algorithm;
        let any = Expr::of(&["self"], self.nowhere);
        self.process = self.has_processes().then(|| any.clone());
        for procedure in &algorithm.procedures {
            self.routine(procedure, self.has_processes())?;
        }
        for Process { routine, binding, id, .. } in algorithm.processes() {
            self.process = Some(if *binding == Binding::In { any.clone() } else { id.clone() });
            self.routine(routine, *binding == Binding::In)?;
        }
        let Main::Body(main) = &algorithm.main else { return Ok(Vec::new()) };
        let whole = Name { text: "Next".to_owned(), span: algorithm.name.span };
        Ok(self.actions(main, &whole, false)?.into_iter().map(|step| step.label.name).collect())
    }

    /// Without `pc` a routine is one step, which takes the name `whole`.
    fn actions(&mut self, routine: &Routine, whole: &Name, has_self: bool) -> Result<Vec<Step>, Diagnostic> {
        let steps = Cutter { algorithm: self.algorithm, routine, control: self.control }.steps();
        for step in &steps {
            self.action(if self.control.has_pc { &step.label.name } else { whole }, has_self, step)?;
            if self.out.is_full() {
                return Err(limits::translation_too_large(self.algorithm.name.span));
            }
        }
        Ok(steps)
    }

    fn action_head(&mut self, name: &Name, has_self: bool) {
        self.out.open(name.span);
        self.out.put(&name.text);
        if has_self {
            self.out.put("(");
            self.out.put_for("self", before(name.span));
            self.out.put(")");
        }
        self.out.close();
        self.out.put(" == ");
    }

    fn routine(&mut self, routine: &Routine, has_self: bool) -> Result<(), Diagnostic> {
        let steps = self.actions(routine, &routine.name, has_self)?;
        if !self.control.has_pc {
            return Ok(());
        }
        self.out.open(routine.span);
        self.action_head(&routine.name, has_self);
        let indent = self.out.column + 2;
        for (at, step) in steps.iter().enumerate() {
            let call = applied(&step.label.name.text, has_self);
            if at > 0 {
                if self.out.column + 7 + call.len() > self.options.line_width {
                    self.out.new_line(indent);
                }
                self.out.put(" \\/ ");
            }
            self.out.put_for(&call, step.label.span);
        }
        self.out.close();
        self.out.end_paragraph();
        Ok(())
    }
}

fn applied(action: &str, has_self: bool) -> String {
    if has_self { format!("{action}(self)") } else { action.to_owned() }
}
