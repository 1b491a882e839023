//! Gives the behaviour a copy of the program to itself, so that a change to it leaves the properties alone.

use primed_model::{Behavior, Binder, DefId, ExprId, ExprKind, Language, Model};

use crate::updates;

/// How far a copy lies behind its original.
#[derive(Clone, Copy)]
pub struct Offset {
    exprs: u32,
    definitions: u32,
}

pub fn behavior(model: &mut Model) -> Offset {
    let program = &mut model.program;
    let offset = Offset { exprs: program.exprs.len() as u32, definitions: program.definitions.len() as u32 };
    let (mut exprs, mut definitions) = (program.exprs.clone(), program.definitions.clone());
    exprs.iter_mut().for_each(|expr| offset.shift(&mut expr.kind));
    definitions.iter_mut().for_each(|definition| definition.body = offset.expr(definition.body));

    // Quint states fairness inside a property, and it has to be fairness to the changed actions.
    if model.language == Language::Quint {
        let (actions, local) = (updates::assignments(program), updates::local_definitions(program));
        for expr in &mut program.exprs {
            if let ExprKind::Call(called, _) = &mut expr.kind
                && !local.contains(called)
                && let body = program.definitions[called.0 as usize].body
                && actions.contains(&body)
            {
                *called = offset.definition(*called);
            }
        }
    }
    program.exprs.append(&mut exprs);
    program.definitions.append(&mut definitions);
    match &mut model.behavior {
        Behavior::None => {}
        Behavior::Steps { init, next } => (init.expr, next.expr) = (offset.expr(init.expr), offset.expr(next.expr)),
        Behavior::Specification(spec) => spec.expr = offset.expr(spec.expr),
    }
    offset
}

impl Offset {
    pub fn expr(self, original: ExprId) -> ExprId {
        ExprId(original.0.saturating_add(self.exprs))
    }

    fn definition(self, original: DefId) -> DefId {
        DefId(original.0 + self.definitions)
    }

    fn shift(self, kind: &mut ExprKind) {
        match kind {
            ExprKind::Call(called, _) => *called = self.definition(*called),
            ExprKind::Let(made, _) => made.iter_mut().for_each(|made| *made = self.definition(*made)),
            _ => {}
        }
        children(kind).into_iter().for_each(|child| *child = self.expr(*child));
    }
}

fn children(kind: &mut ExprKind) -> Vec<&mut ExprId> {
    fn bound<'a>(binders: &'a mut [Binder], body: &'a mut ExprId) -> Vec<&'a mut ExprId> {
        binders.iter_mut().filter_map(|binder| binder.domain.as_mut()).chain([body]).collect()
    }
    match kind {
        ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_) | ExprKind::ModelValue(_) => Vec::new(),
        ExprKind::Undefined { .. } | ExprKind::Var(_) => Vec::new(),
        ExprKind::Local(_, args) | ExprKind::Call(_, args) | ExprKind::Builtin(_, args) => args.iter_mut().collect(),
        ExprKind::Lambda(_, body) | ExprKind::Let(_, body) => vec![body],
        ExprKind::Variant(_, value) | ExprKind::Assign(_, value) => vec![value],
        ExprKind::If(condition, then, otherwise) => vec![condition, then, otherwise],
        ExprKind::Case(arms, other) => arms.iter_mut().flat_map(|(guard, body)| [guard, body]).chain(other).collect(),
        ExprKind::Match(subject, arms) => arms.iter_mut().map(|arm| &mut arm.body).chain([subject]).collect(),
        ExprKind::Forall(binders, body)
        | ExprKind::Exists(binders, body)
        | ExprKind::SetMap(binders, body)
        | ExprKind::Function(binders, body) => bound(binders, body),
        ExprKind::Pick(binder, body) | ExprKind::Choose(binder, body) | ExprKind::Filter(binder, body) => {
            bound(std::slice::from_mut(binder), body)
        }
        ExprKind::Record(fields) | ExprKind::RecordSet(fields) => fields.iter_mut().map(|(_, value)| value).collect(),
        ExprKind::Except(base, clauses) => {
            let parts = clauses.iter_mut().flat_map(|clause| clause.path.iter_mut().chain([&mut clause.value]));
            parts.chain([base]).collect()
        }
    }
}
