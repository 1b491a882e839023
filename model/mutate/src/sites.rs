//! Walks the behaviour, and notes where it can be changed, and where it decides.

use std::collections::BTreeMap;

use primed_model::{Behavior, Builtin, DefId, Expr, ExprId, ExprKind, Model, Probe, ProbeKind, Program};
use primed_text::{Origin, Sources, Span};
use rustc_hash::FxHashSet;

use crate::{Change, updates};

pub struct Site {
    pub definition: String,
    pub targets: Vec<ExprId>,
}

/// What an expression is to the behaviour.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// The initial predicate, or the specification around its steps. Its conjuncts are not guards.
    Start,
    /// An action or a guard, which allows more when a conjunct is dropped.
    Step,
    /// Anything else in a step, negated conditions included.
    Value,
}

#[derive(Clone, Copy)]
struct Visit<'a> {
    expr: ExprId,
    role: Role,
    definition: &'a str,
}

struct Walk<'a> {
    program: &'a Program,
    sources: &'a Sources,
    actions: FxHashSet<ExprId>,
    local_definitions: FxHashSet<DefId>,
    pending: Vec<Visit<'a>>,
    found: Found,
}

#[derive(Default)]
pub struct Found {
    pub sites: BTreeMap<(Span, Change), Site>,
    pub probes: BTreeMap<ExprId, Probe>,
}

pub fn find(model: &Model, sources: &Sources) -> Found {
    let roots = match &model.behavior {
        Behavior::None => Vec::new(),
        Behavior::Steps { init, next } => vec![(init, Role::Start), (next, Role::Step)],
        Behavior::Specification(spec) => vec![(spec, Role::Start)],
    };
    let program = &model.program;
    let mut walk = Walk {
        program,
        sources,
        actions: updates::actions(program),
        local_definitions: updates::local_definitions(program),
        pending: roots
            .iter()
            .map(|(root, role)| Visit { expr: root.expr, role: *role, definition: &root.name })
            .collect(),
        found: Found::default(),
    };
    let mut seen = FxHashSet::default();
    while let Some(visit) = walk.pending.pop() {
        if seen.insert((visit.expr, visit.role)) {
            walk.note_changes(visit);
            walk.note_probes(visit);
            walk.descend(visit);
        }
    }
    walk.found
}

impl<'a> Walk<'a> {
    /// An empty span marks what a PlusCal translation adds to keep track of control.
    fn is_written(&self, expr: ExprId) -> bool {
        let span = self.program[expr].span;
        self.sources.file(span.file).origin == Origin::File && span.start < span.end
    }

    fn note(&mut self, visit: Visit, target: ExprId, change: Change) {
        if self.is_written(target) {
            let site = || Site { definition: visit.definition.to_owned(), targets: Vec::new() };
            self.found.sites.entry((self.program[target].span, change)).or_insert_with(site).targets.push(target);
        }
    }

    /// A branch of an algorithm has the place of the whole statement around it, so its text is that of its conjuncts.
    fn text_of(&self, expr: ExprId, parent: Span) -> Option<Span> {
        let (mut pending, mut whole) = (vec![expr], None::<Span>);
        while let Some(part) = pending.pop() {
            let Expr { kind, span } = &self.program[part];
            if self.is_written(part) && !span.contains(parent) && whole.is_none_or(|whole| whole.file == span.file) {
                whole = Some(whole.map_or(*span, |whole| whole.to(*span)));
            } else if let ExprKind::Builtin(Builtin::And, parts) = kind {
                pending.extend(parts);
            }
        }
        whole
    }

    fn note_probes(&mut self, visit: Visit) {
        let (kind, parts): (_, Vec<ExprId>) = match &self.program[visit.expr].kind {
            _ if visit.role == Role::Start => return,
            ExprKind::If(_, then, otherwise) => (ProbeKind::Branch, vec![*then, *otherwise]),
            ExprKind::Case(arms, other) => (ProbeKind::Branch, arms.iter().map(|arm| arm.1).chain(*other).collect()),
            ExprKind::Match(_, arms) => (ProbeKind::Branch, arms.iter().map(|arm| arm.body).collect()),
            ExprKind::Builtin(Builtin::Or, parts) => (ProbeKind::Disjunct, parts.clone()),
            ExprKind::Builtin(Builtin::And, parts) if visit.role == Role::Step => {
                (ProbeKind::Guard, parts.iter().copied().filter(|part| self.is_guard(*part)).collect())
            }
            _ => return,
        };
        for expr in parts {
            if let Some(span) = self.text_of(expr, self.program[visit.expr].span) {
                self.found.probes.insert(expr, Probe { expr, span, kind, definition: visit.definition.to_owned() });
            }
        }
    }

    fn note_changes(&mut self, visit: Visit) {
        let expr = &self.program[visit.expr];
        let guards = match &expr.kind {
            // Lowering makes constants of its own, with the span of whatever they stand for.
            ExprKind::Bool(value) if self.sources.snippet(expr.span).eq_ignore_ascii_case(&value.to_string()) => {
                return self.note(visit, visit.expr, Change::Flip(!value));
            }
            _ if visit.role != Role::Step => return,
            ExprKind::Builtin(Builtin::And, conjuncts) => &conjuncts[..],
            ExprKind::If(condition, ..) if self.actions.contains(&visit.expr) => std::slice::from_ref(condition),
            _ => &[],
        };
        for guard in guards {
            if self.is_guard(*guard) {
                self.note(visit, *guard, Change::DropGuard);
            }
        }
        if let Some(variable) = updates::updated(self.program, visit.expr) {
            self.note(visit, visit.expr, Change::DropUpdate(variable));
        }
    }

    /// A nested conjunction is dropped part by part, a constant is flipped, and an assertion is a property.
    fn is_guard(&self, expr: ExprId) -> bool {
        use Builtin::{And, Assert, Debug, Print};
        let kind = &self.program[expr].kind;
        !self.actions.contains(&expr)
            && !matches!(kind, ExprKind::Bool(_) | ExprKind::Builtin(And | Assert | Print | Debug, _))
    }

    fn descend(&mut self, visit: Visit<'a>) {
        let kind = &self.program[visit.expr].kind;
        if let ExprKind::Call(called, _) = kind {
            let is_local = self.local_definitions.contains(called);
            let called = &self.program[*called];
            let definition = if is_local { visit.definition } else { &called.name };
            self.pending.push(Visit { expr: called.body, definition, ..visit });
        }
        let children = kind.children();
        for (index, child) in children.iter().enumerate() {
            let Some(role) = role_of_child(kind, visit.role, index, children.len()) else { continue };
            let role = if role == Role::Value && self.actions.contains(child) { visit.role } else { role };
            self.pending.push(Visit { expr: *child, role, ..visit });
        }
    }
}

/// `None` is a child that is no part of the steps.
fn role_of_child(parent: &ExprKind, role: Role, index: usize, count: usize) -> Option<Role> {
    use Builtin::{And, Assert, Eventually, Implies, LeadsTo, Or, StepOrStutter, StrongFair, WeakFair};
    let is_last = index + 1 == count;
    Some(match parent {
        ExprKind::Builtin(WeakFair | StrongFair | Eventually | LeadsTo | Assert, _) => return None,
        ExprKind::Builtin(StepOrStutter, _) => return (index == 0).then_some(Role::Step),
        _ if role == Role::Start => Role::Start,
        ExprKind::If(..) if index == 0 => Role::Step,
        ExprKind::Filter(..) if is_last => Role::Step,
        ExprKind::Builtin(And | Or, _) | ExprKind::If(..) | ExprKind::Case(..) | ExprKind::Let(..) => role,
        ExprKind::Match(..) if index > 0 => role,
        ExprKind::Builtin(Implies, _) | ExprKind::Exists(..) | ExprKind::Forall(..) | ExprKind::Pick(..) if is_last => {
            role
        }
        _ => Role::Value,
    })
}
