//! Checks what labels, variables and calls name, and renames those that would clash in TLA+.
//!
//! Invariants and proofs use the new names, so they are the standard translator's: of the things that share a name,
//! all but the last get `_` and then as much of their routine's name as tells them apart.

use primed_text::{Diagnostic, Span, nearest};
use primed_tla_parser::with_stack;
use rustc_hash::FxHashMap;

use crate::ast::{Algorithm, Call, DONE, Name, Routine, Sequel, Stmt, StmtKind, Variable, statements};
use crate::expr::{Expr, Grouping};
use crate::lexer::Position;
use crate::{DEFAULT_VALUE, codes};

/// In the order in which they give way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Global,
    Label,
    Procedure,
    Process,
    ProcessVariable,
    ProcedureVariable,
    Parameter,
}

#[derive(Debug)]
pub struct Entry {
    pub sort: Sort,
    pub written: Name,
    /// Its name in the translation.
    pub name: String,
    /// `process` or `procedure`, and the name of the one that it is local to.
    pub owner: Option<(&'static str, String)>,
    pub at: Position,
}

impl Entry {
    /// Such as `Label a of process P`.
    pub fn description(&self) -> String {
        let sort = match self.sort {
            Sort::Global => "Global variable",
            Sort::Label => "Label",
            Sort::Procedure => "Procedure",
            Sort::Process => "Process",
            Sort::ProcessVariable => "Process variable",
            Sort::ProcedureVariable => "Procedure variable",
            Sort::Parameter => "Parameter",
        };
        let owner = self.owner.as_ref().map(|(kind, name)| format!(" of {kind} {name}")).unwrap_or_default();
        format!("{sort} {}{owner}", self.written.text)
    }
}

/// Names as they are written, with their places among the entries.
type Scope = FxHashMap<String, usize>;

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    globals: Scope,
    procedures: Scope,
    processes: Scope,
    /// For each routine, its variables and its labels.
    locals: Vec<(Scope, Scope)>,
}

pub struct Names {
    /// In the order in which they were renamed.
    pub entries: Vec<Entry>,
    /// Each `goto` and `call`, with what it names.
    pub links: Vec<(Span, Span)>,
}

pub fn resolve(algorithm: &mut Algorithm) -> Result<Names, Diagnostic> {
    let mut table = Table::default();
    table.declare_all(algorithm)?;
    table.disambiguate(!algorithm.procedures.is_empty());
    let arities = algorithm.procedures.iter().map(|found| (found.name.text.clone(), found.params.len())).collect();
    let procedures = algorithm.procedures.len();
    let mut renamer = Renamer { table: &table, arities, routine: 0, in_procedure: false, links: Vec::new() };
    for (index, routine) in algorithm.routines_mut().enumerate() {
        (renamer.routine, renamer.in_procedure) = (index, index < procedures);
        renamer.routine(routine)?;
    }
    let links = renamer.links;
    table.entries.sort_by_key(|entry| entry.sort);
    Ok(Names { entries: table.entries, links })
}

impl Table {
    fn declare_all(&mut self, algorithm: &Algorithm) -> Result<(), Diagnostic> {
        for variable in &algorithm.variables {
            self.declare(algorithm, Sort::Global, &variable.name, variable.at, None)?;
        }
        for (index, routine) in algorithm.routines().enumerate() {
            self.locals.push(Default::default());
            let (sort, variables, kind) = match index < algorithm.procedures.len() {
                true => (Sort::Procedure, Sort::ProcedureVariable, "procedure"),
                false => (Sort::Process, Sort::ProcessVariable, "process"),
            };
            let owner = Some((kind, &*routine.name.text)).filter(|(_, name)| !name.is_empty());
            if owner.is_some() {
                self.declare(algorithm, sort, &routine.name, routine.at, None)?;
            }
            for (sort, list) in [(variables, &routine.variables), (Sort::Parameter, &routine.params)] {
                list.iter().try_for_each(|local| self.declare(algorithm, sort, &local.name, local.at, owner))?;
            }
            for stmt in statements(&routine.body) {
                stmt.label
                    .iter()
                    .try_for_each(|label| self.declare(algorithm, Sort::Label, &label.name, stmt.at, owner))?;
            }
        }
        Ok(())
    }

    fn declare(
        &mut self,
        algorithm: &Algorithm,
        sort: Sort,
        name: &Name,
        at: Position,
        owner: Option<(&'static str, &str)>,
    ) -> Result<(), Diagnostic> {
        let is_variable = !matches!(sort, Sort::Label | Sort::Procedure | Sort::Process);
        let is_reserved = match &*name.text {
            "pc" => is_variable,
            "stack" => is_variable && !algorithm.procedures.is_empty(),
            other => other == DEFAULT_VALUE && algorithm.features.default_value,
        };
        if is_reserved {
            let error =
                Diagnostic::error(codes::NAME, format!("the translation needs the name `{}` for itself", name.text));
            return Err(error.label(name.span, "declared here").help("choose another name"));
        }
        let global = self.globals.get(&name.text).copied().filter(|_| is_variable);
        let scope = match (sort, self.locals.last_mut()) {
            (Sort::Procedure, _) => &mut self.procedures,
            (Sort::Process, _) => &mut self.processes,
            (Sort::Global, _) | (_, None) => &mut self.globals,
            (Sort::Label, Some((_, labels))) => labels,
            (_, Some((variables, _))) => variables,
        };
        if let Some(earlier) = scope.insert(name.text.clone(), self.entries.len()).or(global) {
            return Err(duplicate(name, self.entries[earlier].written.span));
        }
        let owner = owner.map(|(kind, name)| (kind, name.to_owned()));
        self.entries.push(Entry { sort, written: name.clone(), name: name.text.clone(), owner, at });
        Ok(())
    }

    fn disambiguate(&mut self, has_stack: bool) {
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let own = ["pc"].into_iter().chain(has_stack.then_some("stack"));
        for name in self.entries.iter().map(|entry| &*entry.name).chain(own) {
            *uses.entry(name.to_owned()).or_default() += 1;
        }
        let mut order: Vec<&mut Entry> = self.entries.iter_mut().filter(|entry| entry.sort != Sort::Global).collect();
        order.sort_by_key(|entry| entry.sort);
        for Entry { sort, name, owner, .. } in order {
            *uses.entry(name.clone()).or_insert(1) -= 1;
            let mut letters = std::iter::once('_').chain(owner.iter().flat_map(|(_, owner)| owner.chars()));
            while uses.get(name).is_some_and(|count| *count > 0) {
                name.push(letters.next().unwrap_or(char::from(b'0' + *sort as u8)));
            }
            *uses.entry(name.clone()).or_default() += 1;
        }
    }
}

struct Renamer<'a> {
    table: &'a Table,
    arities: FxHashMap<String, usize>,
    routine: usize,
    in_procedure: bool,
    links: Vec<(Span, Span)>,
}

impl<'a> Renamer<'a> {
    fn find(&self, scope: &Scope, name: &str) -> Option<&'a Entry> {
        scope.get(name).map(|at| &self.table.entries[*at])
    }

    fn rename(&self, scope: &Scope, name: &mut String) {
        if let Some(entry) = self.find(scope, name) {
            name.clone_from(&entry.name);
        }
    }

    fn routine(&mut self, routine: &mut Routine) -> Result<(), Diagnostic> {
        let table = self.table;
        self.rename(if self.in_procedure { &table.procedures } else { &table.processes }, &mut routine.name.text);
        routine.calls.iter_mut().for_each(|called| self.rename(&table.procedures, called));
        for Variable { name, value, .. } in routine.variables.iter_mut().chain(&mut routine.params) {
            self.rename(&table.locals[self.routine].0, &mut name.text);
            self.expr(value);
        }
        self.block(&mut routine.body)
    }

    fn expr(&self, expr: &mut Expr) {
        let variables = &self.table.locals[self.routine].0;
        *expr = expr.substituted(Grouping::Bare, |token| {
            let entry = self.find(variables, &token.text).filter(|entry| !token.is(&entry.name))?;
            Some(Expr::of(&[&entry.name], token.span))
        });
    }

    fn block(&mut self, block: &mut [Stmt]) -> Result<(), Diagnostic> {
        let (variables, labels) = &self.table.locals[self.routine];
        for stmt in block {
            stmt.label.iter_mut().for_each(|label| self.rename(labels, &mut label.name.text));
            stmt.kind.exprs_mut().into_iter().for_each(|expr| self.expr(expr));
            let returns = matches!(stmt.kind, StmtKind::Return | StmtKind::Call(Call { then: Sequel::Return, .. }));
            if returns && !self.in_procedure {
                let error = Diagnostic::error(codes::CALL, "`return` can only be in a procedure");
                return Err(error.label(stmt.site(), "not in a procedure").help("to finish here, write `goto Done`"));
            }
            match &mut stmt.kind {
                StmtKind::Assign(parts) => {
                    parts.iter_mut().for_each(|part| self.rename(variables, &mut part.variable.text))
                }
                StmtKind::Goto(target) => self.target(target)?,
                StmtKind::Call(call) => self.call(call)?,
                other => other.blocks_mut().iter_mut().try_for_each(|inner| with_stack(|| self.block(inner)))?,
            }
        }
        Ok(())
    }

    fn link(&mut self, name: &mut Name, entry: &Entry) {
        self.links.push((name.span, entry.written.span));
        name.text.clone_from(&entry.name);
    }

    fn target(&mut self, target: &mut Name) -> Result<(), Diagnostic> {
        let labels = &self.table.locals[self.routine].1;
        match self.find(labels, &target.text) {
            Some(entry) => self.link(target, entry),
            None if target.text == DONE => {}
            None => {
                let error = Diagnostic::error(codes::NAME, format!("there is no label `{}` here", target.text));
                let help = match nearest(&target.text, labels.keys().map(String::as_str).chain([DONE])) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "a `goto` stays within its own process or procedure, or goes to `Done`".to_owned(),
                };
                return Err(error.label(target.span, "unknown label").help(help));
            }
        }
        Ok(())
    }

    fn call(&mut self, Call { procedure, args, then }: &mut Call) -> Result<(), Diagnostic> {
        let known = self.find(&self.table.procedures, &procedure.text).zip(self.arities.get(&procedure.text));
        let Some((entry, &arity)) = known else {
            let error = Diagnostic::error(codes::CALL, format!("there is no procedure `{}`", procedure.text));
            let help = match nearest(&procedure.text, self.arities.keys().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "declare it before the processes or the body; a macro is used without `call`".to_owned(),
            };
            return Err(error.label(procedure.span, "called here").help(help));
        };
        if arity != args.len() {
            return Err(wrong_arity(procedure, args.len(), arity, entry.written.span));
        }
        self.link(procedure, entry);
        if let Sequel::Goto(target) = then { self.target(target) } else { Ok(()) }
    }
}

pub fn duplicate(name: &Name, earlier: Span) -> Diagnostic {
    Diagnostic::error(codes::NAME, format!("the name `{}` is already taken", name.text))
        .label(name.span, "used again here")
        .label(earlier, "first used here")
        .help("choose another name")
}

pub fn wrong_arity(name: &Name, given: usize, wanted: usize, definition: Span) -> Diagnostic {
    let plural = if wanted == 1 { "" } else { "s" };
    Diagnostic::error(codes::CALL, format!("`{}` takes {wanted} argument{plural}, but is given {given}", name.text))
        .label(name.span, "called here")
        .label(definition, "defined here")
}
