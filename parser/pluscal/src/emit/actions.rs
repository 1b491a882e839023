//! One step as an action. A variable that the step has already assigned is read with a prime.

use std::collections::BTreeMap;

use primed_text::{Diagnostic, Span, nearest};
use primed_tla_parser::with_stack;

use super::Emitter;
use crate::ast::{Assignment, Binding, Name, Stmt, StmtKind, before, statements};
use crate::codes;
use crate::expr::{Expr, Grouping};
use crate::steps::Step;

/// The numbers of the variables that have their next values, with the statement that gave each.
type Changed = BTreeMap<usize, Span>;

/// The two ways in which a list of unchanged variables is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    Wrapped,
    Compact,
}

impl Emitter<'_> {
    pub(super) fn action(&mut self, name: &Name, has_self: bool, step: &Step) -> Result<(), Diagnostic> {
        self.out.open(step.span);
        self.action_head(name, has_self);
        let assigned = self.assigned_in(&step.body);
        let kept: Vec<usize> = (0..self.variables.len()).filter(|at| !assigned.contains_key(at)).collect();
        match &step.body[..] {
            [only] if kept.is_empty() => self.statement(only, &mut Changed::new())?,
            body => self.conjunction(body, &kept, Frame::Wrapped, &mut Changed::new())?,
        }
        self.out.close();
        self.out.end_paragraph();
        Ok(())
    }

    fn assigned_in(&self, list: &[Stmt]) -> Changed {
        let parts =
            statements(list).flat_map(|stmt| if let StmtKind::Assign(parts) = &stmt.kind { &parts[..] } else { &[] });
        parts.filter_map(|part| Some((*self.numbers.get(&part.variable.text)?, part.span))).collect()
    }

    fn conjunction(
        &mut self,
        list: &[Stmt],
        kept: &[usize],
        frame: Frame,
        changed: &mut Changed,
    ) -> Result<(), Diagnostic> {
        let indent = self.out.column;
        if list.is_empty() {
            self.out.put("/\\ TRUE");
        }
        for (at, stmt) in list.iter().enumerate() {
            if at > 0 {
                self.out.new_line(indent);
            }
            self.out.put("/\\ ");
            self.statement(stmt, changed)?;
        }
        if !kept.is_empty() {
            self.out.new_line(indent);
            self.out.put("/\\ ");
            self.unchanged(kept, frame);
        }
        Ok(())
    }

    fn unchanged(&mut self, kept: &[usize], frame: Frame) {
        let names: Vec<&str> = kept.iter().map(|at| &*self.variables[*at].name.text).collect();
        self.out.open(self.nowhere);
        match names[..] {
            [short] if short.len() <= 5 => self.out.put(&format!("{short}' = {short}")),
            [only] => self.out.put(&format!("UNCHANGED {only}")),
            _ if frame == Frame::Compact => self.out.put(&format!("UNCHANGED <<{}>>", names.join(", "))),
            _ => {
                self.out.put("UNCHANGED << ");
                let indent = self.out.column;
                for (at, name) in names.iter().enumerate() {
                    self.out.put(if at > 0 { ", " } else { "" });
                    if at > 0 && self.out.column + name.len() > self.options.line_width {
                        self.out.new_line(indent);
                    }
                    self.out.put(name);
                }
                self.out.put(" >>");
            }
        }
        self.out.close();
    }

    /// An expression of `Init`, with each local variable read at `process`.
    pub(super) fn indexed(&self, expr: &Expr, process: &Expr) -> Expr {
        self.decorated(expr, Some(process), &Changed::new())
    }

    fn read(&self, expr: &Expr, changed: &Changed) -> Expr {
        self.decorated(expr, self.process.as_ref(), changed)
    }

    fn decorated(&self, expr: &Expr, process: Option<&Expr>, changed: &Changed) -> Expr {
        expr.substituted(Grouping::Bare, |token| {
            let number = *self.numbers.get(&*token.text)?;
            let (variable, is_written) = (&self.variables[number], token.span.start < token.span.end);
            let process = process.filter(|_| variable.is_per_process && !(variable.is_control && is_written));
            let after = Span { start: token.span.end, ..token.span };
            let mut value = Expr::of(&[&token.text], token.span);
            if changed.contains_key(&number) {
                value = value.then(0, "'", after);
            }
            if let Some(process) = process {
                value = value.then(0, "[", after).followed_by(0, &process.hidden(after)).then(0, "]", after);
            }
            (value.tokens.len() > 1).then_some(value)
        })
    }

    fn statement(&mut self, stmt: &Stmt, changed: &mut Changed) -> Result<(), Diagnostic> {
        self.out.open(stmt.span);
        with_stack(|| self.statement_here(stmt, changed))?;
        self.out.close();
        Ok(())
    }

    fn statement_here(&mut self, stmt: &Stmt, changed: &mut Changed) -> Result<(), Diagnostic> {
        let indent = self.out.column;
        match &stmt.kind {
            StmtKind::Assign(parts) if !parts.is_empty() => return self.assignments(stmt, parts, changed),
            StmtKind::If(condition, _) => {
                self.out.expr_between("IF ", &self.read(condition, changed), "");
                return self.branches(stmt, indent, changed);
            }
            StmtKind::Either(_) => return self.branches(stmt, indent, changed),
            StmtKind::With(name, binding, value, body) => {
                let (opening, relation, closing) =
                    if *binding == Binding::In { ("\\E ", " \\in ", ":") } else { ("LET ", " == ", " IN") };
                self.out.put(opening);
                self.out.put_for(&name.text, name.span);
                self.out.expr_between(relation, &self.read(value, changed), closing);
                self.out.new_line(indent + 2);
                return match &body[..] {
                    [only] => self.statement(only, changed),
                    _ => self.conjunction(body, &[], Frame::Wrapped, changed),
                };
            }
            StmtKind::Await(condition) => {
                // The condition keeps its own place, without the keyword's.
                self.out.close();
                self.out.open(condition.tokens.first().zip(condition.tokens.last()).map_or(
                    stmt.span,
                    |(first, last)| {
                        let outermost =
                            |token: &crate::lexer::Token| token.replaces.first().copied().unwrap_or(token.span);
                        outermost(first).to(outermost(last))
                    },
                ));
                self.out.expr(&self.read(condition, changed));
            }
            StmtKind::Print(value) => self.out.expr_between("PrintT(", &self.read(value, changed), ")"),
            StmtKind::Assert(condition) => {
                self.out.expr_between("Assert(", &self.read(condition, changed), ", ");
                let message = format!("\"Failure of assertion at {}.\")", location(stmt));
                if self.out.column + message.len() >= self.options.line_width {
                    self.out.new_line(indent + "Assert(".len());
                }
                self.out.put(&message);
            }
            // Cutting into steps leaves only `skip`, and a call with nothing to assign.
            _ => self.out.put("TRUE"),
        }
        Ok(())
    }

    /// Each branch keeps the variables that only the others assign.
    fn branches(&mut self, stmt: &Stmt, indent: usize, changed: &mut Changed) -> Result<(), Diagnostic> {
        let (start, anywhere) = (changed.clone(), self.assigned_in(std::slice::from_ref(stmt)));
        let is_conditional = matches!(stmt.kind, StmtKind::If(..));
        for (at, branch) in stmt.kind.blocks().iter().enumerate() {
            if is_conditional {
                self.out.new_line(indent + "IF ".len());
                self.out.put(if at == 0 { "THEN " } else { "ELSE " });
            } else {
                if at > 0 {
                    self.out.new_line(indent);
                }
                self.out.put("\\/ ");
            }
            let (own, mut after) = (self.assigned_in(branch), start.clone());
            let kept: Vec<usize> = anywhere.keys().copied().filter(|at| !own.contains_key(at)).collect();
            self.conjunction(branch, &kept, if is_conditional { Frame::Wrapped } else { Frame::Compact }, &mut after)?;
            changed.append(&mut after);
        }
        Ok(())
    }

    /// Every right side is read before any of the variables changes.
    fn assignments(&mut self, stmt: &Stmt, parts: &[Assignment], changed: &mut Changed) -> Result<(), Diagnostic> {
        let mut sorted: Vec<&Assignment> = parts.iter().collect();
        sorted.sort_by_key(|part| &part.variable.text);
        let groups: Vec<&[&Assignment]> = sorted.chunk_by(|a, b| a.variable.text == b.variable.text).collect();
        let (indent, mut assigned) = (self.out.column, Changed::new());
        for (at, group) in groups.iter().enumerate() {
            let number = self.target(stmt, group, changed)?;
            assigned.insert(number, stmt.site());
            if at > 0 {
                self.out.new_line(indent);
            }
            self.out.put(if groups.len() > 1 { "/\\ " } else { "" });
            self.assignment(group, self.variables[number].is_per_process, changed);
        }
        changed.append(&mut assigned);
        Ok(())
    }

    /// The number of the variable that all of `group` assign.
    fn target(&self, stmt: &Stmt, group: &[&Assignment], changed: &Changed) -> Result<usize, Diagnostic> {
        let Name { text, span } = &group[0].variable;
        let Some(&number) = self.numbers.get(text) else {
            let help = match nearest(text, self.numbers.keys().map(String::as_str)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "declare it under `variables`; a constant or a name from `with` cannot be assigned".to_owned(),
            };
            let error = Diagnostic::error(codes::NAME, format!("`{text}` is not a variable of the algorithm"));
            return Err(error.label(*span, "assigned here").help(help));
        };
        let error = |again: Span, first: Span| {
            Diagnostic::error(codes::ASSIGNED_TWICE, format!("`{text}` is assigned twice in one step"))
                .label(again, "assigned again here")
                .label(first, "first assigned here")
        };
        match (changed.get(&number), group) {
            (Some(first), _) => Err(error(stmt.site(), *first).help("put a label between the two, outside any `with`")),
            (None, [first, second, ..]) if group.iter().any(|part| part.path.is_empty()) => {
                Err(error(second.span, first.span)
                    .help("`||` can assign several parts of a variable, but not also the whole"))
            }
            _ => Ok(number),
        }
    }

    fn assignment(&mut self, group: &[&Assignment], is_per_process: bool, changed: &Changed) {
        let (first, variable) = (group[0], &group[0].variable);
        let process = self.process.as_ref().filter(|_| is_per_process).map(|id| id.hidden(before(first.span)));
        self.out.open(group.iter().fold(first.span, |span, part| span.to(part.span)));
        self.out.put_for(&variable.text, variable.span);
        self.out.put("' = ");
        if process.is_none() && first.path.is_empty() {
            let value = self.read(&first.value, changed);
            self.out.operand(&value, value.is_parenthesized_as_value());
        } else {
            self.out.put("[");
            self.out.put_for(&variable.text, variable.span);
            self.out.put(" EXCEPT ");
            let indent = self.out.column;
            for (at, Assignment { path, value, .. }) in group.iter().enumerate() {
                if at > 0 {
                    self.out.put(",");
                    self.out.new_line(indent);
                }
                self.out.put("!");
                process.iter().for_each(|id| self.out.expr_between("[", id, "]"));
                self.out.expr_between("", &self.read(path, changed), " = ");
                self.out.expr(&self.read(value, changed));
            }
            self.out.put("]");
        }
        self.out.close();
    }
}

fn location(stmt: &Stmt) -> String {
    let own = format!("line {}, column {}", stmt.at.line, stmt.at.column + 1);
    match stmt.expansion {
        Some((_, call)) => format!("{own} of macro called at line {}, column {}", call.line, call.column + 1),
        None => own,
    }
}
