//! Cuts each routine into steps, one for each label. Loops, jumps and calls become assignments to `pc` and `stack`.

use primed_text::Span;
use primed_tla_parser::with_stack;

use crate::ast::{
    Algorithm, Assignment, Call, DONE, ERROR, Label, Main, Name, Routine, Sequel, Stmt, StmtKind, Variable, before,
    split_at_labels,
};
use crate::expr::Expr;
use crate::lexer::Position;
use crate::options::{Options, Version};

/// What an algorithm needs in order to keep track of control.
#[derive(Clone, Copy)]
pub struct Control {
    /// An algorithm that is nothing but endless loops of one step has no `pc`.
    pub has_pc: bool,
    /// Whether every process may reach `Done`.
    pub may_finish: bool,
}

impl Control {
    pub fn of(algorithm: &Algorithm, options: &Options) -> Self {
        let (features, is_old) = (algorithm.features, options.version < Version::V1_5);
        let loops: Vec<_> = algorithm.routines().skip(algorithm.procedures.len()).map(endless_loop).collect();
        let is_stateless = loops.iter().all(|found| found.is_some_and(|found| !found.has_label_inside()));
        let needs_pc = is_old || features.goto || features.label_modifier || !algorithm.procedures.is_empty();
        let ignores_loop = features.goto_done
            || options.version == Version::EARLIEST
            || (is_old && matches!(algorithm.main, Main::Body(_)));
        Self { has_pc: needs_pc || !is_stateless, may_finish: ignores_loop || loops.iter().all(Option::is_none) }
    }
}

fn endless_loop(routine: &Routine) -> Option<&Stmt> {
    let [only] = &routine.body[..] else { return None };
    matches!(&only.kind, StmtKind::While(condition, _) if condition.is(&["TRUE"])).then_some(only)
}

pub fn is_always_true(condition: &Expr) -> bool {
    condition.is(&["TRUE"]) || condition.is(&["(", "TRUE", ")"])
}

pub struct Step {
    pub label: Label,
    /// The label and the statements after it.
    pub span: Span,
    /// Without labels, loops, jumps and calls.
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy)]
pub struct Cutter<'a> {
    pub algorithm: &'a Algorithm,
    pub routine: &'a Routine,
    pub control: Control,
}

/// Statements without jumps, and whether they have yet to say where control goes.
struct Straight {
    body: Vec<Stmt>,
    falls_through: bool,
}

impl Cutter<'_> {
    pub fn steps(self) -> Vec<Step> {
        let mut steps = Vec::new();
        self.groups(&split_at_labels(&self.routine.body).1, self.exit(), &mut steps);
        steps
    }

    /// Where control goes after the routine's last statement.
    pub fn exit(self) -> &'static str {
        if self.algorithm.procedures.iter().any(|procedure| std::ptr::eq(procedure, self.routine)) {
            ERROR
        } else {
            DONE
        }
    }

    fn groups(self, groups: &[&[Stmt]], next: &str, steps: &mut Vec<Step>) {
        for (at, group) in groups.iter().enumerate() {
            with_stack(|| self.step(group, entry(&groups[at + 1..], next), steps));
        }
    }

    fn step(self, group: &[Stmt], next: &str, steps: &mut Vec<Step>) {
        let [first, rest @ ..] = group else { return };
        let Some(label) = &first.label else { return };
        let span = label.name.span.to(rest.last().unwrap_or(first).site());
        let mut later = Vec::new();
        let mut body = match &first.kind {
            StmtKind::While(condition, inside) => {
                let ((start, groups), mut nested) = (split_at_labels(inside), Vec::new());
                let again = self.closed(start, entry(&groups, &label.name.text), first, &mut nested);
                self.groups(&groups, &label.name.text, &mut later);
                later.append(&mut nested);
                if is_always_true(condition) {
                    again
                } else {
                    let exit = self.closed(rest, next, first, &mut later);
                    vec![first.with_kind(StmtKind::If(condition.clone(), [again, exit]))]
                }
            }
            _ => self.closed(group, next, first, &mut later),
        };
        if self.control.has_pc {
            let nowhere = before(label.name.span);
            let is_here = Expr::of(&["pc"], nowhere).then(1, "=", nowhere).then(1, &quoted(&label.name.text), nowhere);
            body.insert(0, Stmt { span: nowhere, ..first.with_kind(StmtKind::Await(is_here)) });
        }
        steps.push(Step { label: label.clone(), span, body });
        steps.append(&mut later);
    }

    /// Statements that end a step. Those with labels inside them add to `steps`.
    pub fn closed(self, list: &[Stmt], next: &str, near: &Stmt, steps: &mut Vec<Step>) -> Vec<Stmt> {
        let Straight { mut body, falls_through } = self.straight(list, next, steps);
        body.extend(falls_through.then(|| jump(next, near)));
        body
    }

    fn straight(self, list: &[Stmt], next: &str, steps: &mut Vec<Step>) -> Straight {
        let Some((last, start)) = list.split_last() else {
            return Straight { body: Vec::new(), falls_through: self.control.has_pc };
        };
        let Straight { body, falls_through } = with_stack(|| self.last(last, next, steps));
        Straight {
            body: start.iter().map(|stmt| stmt.with_kind(stmt.kind.clone())).chain(body).collect(),
            falls_through,
        }
    }

    /// The last statement of a step, with the jumps inside it spelled out.
    pub fn spelled_out(self, stmt: &Stmt, next: &str) -> Vec<Stmt> {
        self.last(stmt, next, &mut Vec::new()).body
    }

    fn last(self, stmt: &Stmt, next: &str, steps: &mut Vec<Step>) -> Straight {
        let body = match &stmt.kind {
            StmtKind::Goto(target) => vec![jump(&target.text, stmt)],
            StmtKind::Call(call) => self.call(call, next, stmt),
            StmtKind::Return => self.leave(stmt),
            _ if stmt.has_label_inside() => vec![self.branching(stmt, next, steps)],
            StmtKind::If(..) | StmtKind::Either(_) | StmtKind::With(..) => {
                let branches: Vec<_> =
                    stmt.kind.blocks().iter().map(|block| self.straight(block, next, steps)).collect();
                // If every branch falls through, one assignment after them serves for all.
                let falls_through = branches.iter().all(|branch| branch.falls_through);
                let close = |mut branch: Straight| {
                    branch.body.extend((branch.falls_through && !falls_through).then(|| jump(next, stmt)));
                    branch.body
                };
                return Straight {
                    body: vec![with_blocks(stmt, branches.into_iter().map(close).collect())],
                    falls_through,
                };
            }
            other => return Straight { body: vec![stmt.with_kind(other.clone())], falls_through: self.control.has_pc },
        };
        Straight { body, falls_through: false }
    }

    /// An `if` or `either` in which new steps start. The two list those steps in different orders.
    fn branching(self, stmt: &Stmt, next: &str, steps: &mut Vec<Step>) -> Stmt {
        let (mut blocks, mut nested) = (Vec::new(), Vec::new());
        for branch in stmt.kind.blocks() {
            let (start, groups) = split_at_labels(branch);
            let early = if matches!(stmt.kind, StmtKind::If(..)) { &mut nested } else { &mut *steps };
            blocks.push(self.closed(start, entry(&groups, next), stmt, early));
            self.groups(&groups, next, steps);
        }
        steps.append(&mut nested);
        with_blocks(stmt, blocks)
    }

    fn call(self, Call { procedure, args, then }: &Call, next: &str, stmt: &Stmt) -> Vec<Stmt> {
        let Some(callee) = self.algorithm.procedure(&procedure.text) else { return Vec::new() };
        let nowhere = before(stmt.span);
        let (stack, label) = (Expr::of(&["stack"], nowhere), |name: &str| Expr::of(&[&quoted(name)], nowhere));
        let push = |back: Expr, below: Expr| ("stack", pushed(callee, &back, &below, nowhere));
        let mut first: Vec<(&str, Expr)> = match then {
            Sequel::Next => vec![push(label(next), stack)],
            Sequel::Goto(target) => vec![push(label(&target.text), stack)],
            // A procedure that ends by calling itself keeps its frame.
            Sequel::Return if std::ptr::eq(callee, self.routine) => Vec::new(),
            Sequel::Return => {
                let frame = push(saved("pc", nowhere), Expr::of(&["Tail", "(", "stack", ")"], nowhere));
                self.routine.variables.iter().map(|local| restored(local, nowhere)).chain([frame]).collect()
            }
        };
        first.extend(callee.params.iter().map(|param| &*param.name.text).zip(args.iter().cloned()));
        let locals = callee.variables.iter().map(|local| assign(vec![(&local.name.text, local.value.clone())], stmt));
        [assign(first, stmt)].into_iter().chain(locals).chain([jump(callee.first_label(), stmt)]).collect()
    }

    fn leave(self, stmt: &Stmt) -> Vec<Stmt> {
        let nowhere = before(stmt.span);
        let locals = self.routine.locals().map(|local| restored(local, nowhere));
        let pop = ("stack", Expr::of(&["Tail", "(", "stack", ")"], nowhere));
        [("pc", saved("pc", nowhere))]
            .into_iter()
            .chain(locals)
            .chain([pop])
            .map(|part| assign(vec![part], stmt))
            .collect()
    }
}

/// The label of the first group, or `otherwise` if there is none.
pub fn entry<'a>(groups: &[&'a [Stmt]], otherwise: &'a str) -> &'a str {
    groups.first().and_then(|group| group.first()).map_or(otherwise, Stmt::label_text)
}

pub fn quoted(text: &str) -> String {
    format!("\"{text}\"")
}

fn with_blocks(stmt: &Stmt, blocks: Vec<Vec<Stmt>>) -> Stmt {
    let mut blocks = blocks.into_iter();
    let mut next = || blocks.next().unwrap_or_default();
    stmt.with_kind(match &stmt.kind {
        StmtKind::If(condition, _) => StmtKind::If(condition.clone(), [next(), next()]),
        StmtKind::With(name, binding, value, _) => StmtKind::With(name.clone(), *binding, value.clone(), next()),
        _ => StmtKind::Either(blocks.collect()),
    })
}

/// An assignment that the algorithm does not spell out, on behalf of `cause`.
fn assign(parts: Vec<(&str, Expr)>, cause: &Stmt) -> Stmt {
    let span = before(cause.span);
    let part = |(name, value): (&str, Expr)| Assignment {
        variable: Name { text: name.to_owned(), span },
        path: Expr::default(),
        value,
        span,
    };
    cause.with_kind(StmtKind::Assign(parts.into_iter().map(part).collect()))
}

fn jump(label: &str, cause: &Stmt) -> Stmt {
    assign(vec![("pc", Expr::of(&[&quoted(label)], before(cause.span)))], cause)
}

fn saved(field: &str, span: Span) -> Expr {
    Expr::of(&["Head", "(", "stack", ")", ".", field], span)
}

fn restored(local: &Variable, span: Span) -> (&str, Expr) {
    (&local.name.text, saved(&local.name.text, span))
}

/// `<< frame >> \o below`, with a line for each field of the frame.
fn pushed(callee: &Routine, back: &Expr, below: &Expr, span: Span) -> Expr {
    const FIELD: u32 = 5;
    let value_after = |expr: Expr, value: &Expr| {
        let end = expr.end();
        expr.with(Position { column: (end.column + 1).max(15), ..end }, "|->", span).followed_by(2, value)
    };
    let opening = Expr::of(&["<<"], span).then(1, "[", span).then(1, "procedure", span);
    let mut expr = value_after(opening, &Expr::of(&[&quoted(&callee.name.text)], span));
    let locals = callee.locals().map(|local| (&*local.name.text, Expr::of(&[&local.name.text], span)));
    for (line, (field, value)) in (1..).zip([("pc", back.clone())].into_iter().chain(locals)) {
        expr = value_after(expr.then(0, ",", span).with(Position { line, column: FIELD }, field, span), &value);
    }
    let last = Position { line: expr.end().line + 1, column: 1 };
    expr.then(1, "]", span).then(1, ">>", span).with(last, r"\o", span).followed_by(1, below)
}
