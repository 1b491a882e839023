//! The rules for where labels must and must not be. A missing label is added, or reported with its rule.
//!
//! Added labels decide what one step is, so they go exactly where the standard translator puts them.

use primed_text::{Diagnostic, Span};
use primed_tla_parser::with_stack;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Algorithm, Call, Label, Main, Name, Sequel, Stmt, StmtKind, statements};
use crate::options::Options;
use crate::{codes, limits};

/// Why a statement must start a step.
#[derive(Clone)]
enum Rule {
    First,
    While,
    /// It follows this `call`, `return` or `goto`.
    AfterJump(Span, &'static str),
    /// It follows this statement, in which a step may end.
    AfterBranch(Span),
    /// It assigns a variable that the step has assigned here.
    Reassigns(String, Span),
}

/// The variables that a step has assigned so far, and where.
type Assigned = FxHashMap<String, Span>;

struct Labeller<'a> {
    root: &'a str,
    taken: FxHashSet<String>,
    count: usize,
    /// The variables and parameters of every procedure.
    saved: Vec<String>,
    /// The procedure that a call of counts as recursive.
    current: Option<String>,
    added: Vec<(Name, Diagnostic)>,
}

/// Returns the labels that were added.
pub fn complete(algorithm: &mut Algorithm, options: &Options) -> Result<Vec<Name>, Vec<Diagnostic>> {
    let all = algorithm.routines().flat_map(|routine| statements(&routine.body));
    let taken = all.map(|stmt| stmt.label_text().to_owned()).collect();
    let saved = algorithm.procedures.iter().flat_map(|found| found.locals()).map(|local| local.name.text.clone());
    let mut labeller = Labeller {
        root: &options.label_root,
        taken,
        count: 0,
        saved: saved.collect(),
        current: None,
        added: Vec::new(),
    };
    labeller.algorithm(algorithm).map_err(|error| vec![error])?;
    let is_unlabelled = matches!(algorithm.main, Main::Body(_)) && !algorithm.features.label;
    let (names, mut errors): (Vec<_>, Vec<_>) = labeller.added.into_iter().unzip();
    if options.adds_labels || is_unlabelled || errors.is_empty() {
        return Ok(names);
    }
    errors.sort_by_key(Diagnostic::span);
    errors.truncate(limits::MAX_ERRORS);
    Err(errors)
}

impl Labeller<'_> {
    /// The labels are numbered in this order.
    fn algorithm(&mut self, algorithm: &mut Algorithm) -> Result<(), Diagnostic> {
        if let Main::Processes(processes) = &mut algorithm.main {
            processes.iter_mut().try_for_each(|process| self.body(&mut process.routine.body))?;
        }
        for procedure in &mut algorithm.procedures {
            self.current = Some(procedure.name.text.clone());
            self.body(&mut procedure.body)?;
        }
        if let Main::Body(main) = &mut algorithm.main { self.body(&mut main.body) } else { Ok(()) }
    }

    fn body(&mut self, body: &mut [Stmt]) -> Result<(), Diagnostic> {
        self.block(body, Some(Rule::First), None, &mut Assigned::default()).map(drop)
    }

    /// Tells whether a step may end inside the block. `with` is the outermost one around it.
    fn block(
        &mut self,
        block: &mut [Stmt],
        mut due: Option<Rule>,
        with: Option<Span>,
        assigned: &mut Assigned,
    ) -> Result<bool, Diagnostic> {
        let on_entry = assigned.clone();
        let mut has_label = false;
        for stmt in block {
            if let (Some(label), Some(with)) = (&stmt.label, with) {
                return Err(Diagnostic::error(codes::FORBIDDEN_LABEL, "a `with` statement cannot hold a label")
                    .label(label.name.span, "this label")
                    .label(keyword(with, "with"), "its names last for one step only")
                    .help("save the value in a variable, and put the label after the `with`"));
            }
            if let Some(rule) = due.take() {
                self.demand(stmt, &rule, with)?;
            }
            if stmt.label.is_some() {
                assigned.clear();
            }
            due = with_stack(|| self.statement(stmt, with, &on_entry, assigned))?;
            has_label |= stmt.label.is_some();
        }
        Ok(has_label || due.is_some())
    }

    /// Returns the rule by which the next statement needs a label, if there is one.
    fn statement(
        &mut self,
        stmt: &mut Stmt,
        with: Option<Span>,
        on_entry: &Assigned,
        assigned: &mut Assigned,
    ) -> Result<Option<Rule>, Diagnostic> {
        let (span, site) = (stmt.span, stmt.site());
        let (targets, jump): (Vec<String>, _) = match &mut stmt.kind {
            StmtKind::If(..) | StmtKind::Either(_) => {
                let (start, mut may_end) = (std::mem::take(assigned), false);
                for branch in stmt.kind.blocks_mut() {
                    let mut own = start.clone();
                    may_end |= self.block(branch, None, with, &mut own)?;
                    assigned.extend(own);
                }
                return Ok(may_end.then_some(Rule::AfterBranch(site)));
            }
            StmtKind::While(..) => {
                self.demand(stmt, &Rule::While, with)?;
                assigned.clear();
                for body in stmt.kind.blocks_mut() {
                    self.block(body, None, None, &mut Assigned::default())?;
                }
                return Ok(None);
            }
            // Only what was assigned before the enclosing block counts here. Any other second assignment around a
            // `with` gets no label, and is an error once the step is written.
            StmtKind::With(.., body) => {
                *assigned = if with.is_some() { on_entry.clone() } else { Assigned::default() };
                let may_end = self.block(body, None, with.or(Some(span)), assigned)?;
                let shared = on_entry.iter().filter(|(name, _)| with.is_none() && assigned.contains_key(*name));
                if let Some((name, earlier)) = shared.min_by_key(|(name, earlier)| (**earlier, *name)) {
                    self.demand(stmt, &Rule::Reassigns(name.clone(), *earlier), None)?;
                    assigned.clear();
                }
                return Ok(may_end.then_some(Rule::AfterBranch(site)));
            }
            StmtKind::Assign(parts) => (parts.iter().map(|part| part.variable.text.clone()).collect(), None),
            StmtKind::Goto(_) => (Vec::new(), Some("goto")),
            StmtKind::Return | StmtKind::Call(Call { then: Sequel::Return, .. }) => (self.frame(true), Some("return")),
            StmtKind::Call(call) => (self.frame(self.current.as_ref() == Some(&call.procedure.text)), Some("call")),
            _ => (Vec::new(), None),
        };
        if let Some((name, earlier)) = targets.iter().find_map(|name| assigned.get_key_value(name)) {
            self.demand(stmt, &Rule::Reassigns(name.clone(), *earlier), with)?;
            assigned.clear();
        }
        assigned.extend(targets.into_iter().map(|name| (name, site)));
        Ok(jump.map(|word| Rule::AfterJump(site, word)))
    }

    /// What a call or a return assigns.
    fn frame(&self, has_locals: bool) -> Vec<String> {
        self.saved.iter().filter(|_| has_locals).cloned().chain(["stack".to_owned()]).collect()
    }

    fn demand(&mut self, stmt: &mut Stmt, rule: &Rule, with: Option<Span>) -> Result<(), Diagnostic> {
        if let Some(with) = with {
            let message = format!("{}, but a `with` statement cannot hold one", rule.text());
            let error = Diagnostic::error(codes::FORBIDDEN_LABEL, message).label(head(stmt), "this needs a label");
            let error = rule.with_cause(error).label(keyword(with, "with"), "its names last for one step only");
            return Err(error.help(match rule {
                Rule::Reassigns(..) => {
                    "assign it once, with `||` for several of its parts; or move this out of the `with`"
                }
                _ => "save the value in a variable, and move this out of the `with`",
            }));
        }
        if stmt.label.is_none() {
            let name = Name { text: self.fresh_name(), span: stmt.expansion.map_or(head(stmt), |(call, _)| call) };
            self.added.push((name.clone(), rule.missing(stmt)));
            stmt.label = Some(Label { written: name.text.clone(), span: name.span, name, modifier: None });
        }
        Ok(())
    }

    fn fresh_name(&mut self) -> String {
        loop {
            self.count += 1;
            let name = format!("{}{}", self.root, self.count);
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }
}

impl Rule {
    fn text(&self) -> String {
        match self {
            Self::First => "the first statement of a process, a procedure or the algorithm needs a label".to_owned(),
            Self::While => "a `while` needs a label".to_owned(),
            Self::AfterJump(_, word) => format!("the statement after a `{word}` needs a label"),
            Self::AfterBranch(_) => {
                "the statement after one that holds a label, `call`, `return` or `goto` needs a label".to_owned()
            }
            Self::Reassigns(name, _) => format!("a second assignment to `{name}` in one step needs a label"),
        }
    }

    fn with_cause(&self, error: Diagnostic) -> Diagnostic {
        match self {
            Self::First | Self::While => error,
            Self::AfterJump(span, _) => error.label(*span, "the step ends here"),
            Self::AfterBranch(span) => error.label(*span, "a step can end inside this"),
            Self::Reassigns(name, span) => error.label(*span, format!("`{name}` is first assigned here")),
        }
    }

    fn missing(&self, stmt: &Stmt) -> Diagnostic {
        let error = Diagnostic::error(codes::MISSING_LABEL, self.text());
        let error = match stmt.expansion {
            Some((call, _)) => error
                .label(call, "in this call of a macro")
                .label(head(stmt), "this needs it; a label before the call serves only the macro's first statement"),
            None => error.label(head(stmt), "put a label before this"),
        };
        let other = if matches!(self, Self::Reassigns(..)) { "join the assignments with `||`, or " } else { "" };
        self.with_cause(error).help(format!("write `Name:` there; or {other}let `PlusCal options (-label)` add labels"))
    }
}

fn keyword(stmt: Span, word: &str) -> Span {
    Span { end: stmt.end.min(stmt.start + word.len() as u32), ..stmt }
}

/// A statement, or its first word if it holds others.
fn head(stmt: &Stmt) -> Span {
    match stmt.kind {
        StmtKind::If(..) => keyword(stmt.span, "if"),
        StmtKind::While(..) => keyword(stmt.span, "while"),
        StmtKind::Either(_) => keyword(stmt.span, "either"),
        StmtKind::With(..) => keyword(stmt.span, "with"),
        _ => stmt.span,
    }
}
