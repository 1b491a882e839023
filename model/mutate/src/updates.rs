//! Which expressions speak of the next state.

use primed_model::{Builtin, DefId, ExprId, ExprKind, Program, VarId};
use rustc_hash::FxHashSet;

/// Every expression that contains a prime or an assignment, itself or in what it calls.
pub fn actions(program: &Program) -> FxHashSet<ExprId> {
    containing(program, |kind| {
        matches!(kind, ExprKind::Assign(..) | ExprKind::Builtin(Builtin::Prime | Builtin::Unchanged, _))
    })
}

/// Quint's actions. A temporal formula is none, whatever it mentions.
pub fn assignments(program: &Program) -> FxHashSet<ExprId> {
    containing(program, |kind| matches!(kind, ExprKind::Assign(..)))
}

fn containing(program: &Program, is_wanted: impl Fn(&ExprKind) -> bool) -> FxHashSet<ExprId> {
    use Builtin::{Always, Enabled, Eventually, LeadsTo, StrongFair, WeakFair};
    let mut users = vec![Vec::new(); program.exprs.len()];
    let mut pending = Vec::new();
    for (id, expr) in (0..).map(ExprId).zip(&program.exprs) {
        let mut parts = expr.kind.children();
        match &expr.kind {
            ExprKind::Builtin(Enabled | Always | Eventually | LeadsTo | WeakFair | StrongFair, _) => continue,
            kind if is_wanted(kind) => pending.push(id),
            ExprKind::Call(definition, _) => parts.push(program[*definition].body),
            _ => {}
        }
        // A definition that nothing uses may have no body.
        for part in parts {
            users.get_mut(part.0 as usize).into_iter().for_each(|users| users.push(id));
        }
    }
    let mut found = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(&users[id.0 as usize]);
        }
    }
    found
}

/// The variable that `x' = e` or `x' \in S` changes. `x' = x` changes none.
pub fn updated(program: &Program, expr: ExprId) -> Option<VarId> {
    let named = |expr: ExprId| if let ExprKind::Var(variable) = program[expr].kind { Some(variable) } else { None };
    let (variable, value) = match &program[expr].kind {
        ExprKind::Assign(variable, value) => (*variable, *value),
        ExprKind::Builtin(Builtin::Eq | Builtin::In, args) => match &program[*args.first()?].kind {
            ExprKind::Builtin(Builtin::Prime, primed) => (named(*primed.first()?)?, *args.get(1)?),
            _ => return None,
        },
        _ => return None,
    };
    (named(value) != Some(variable)).then_some(variable)
}

/// The definitions that a `LET` makes.
pub fn local_definitions(program: &Program) -> FxHashSet<DefId> {
    let lists = program.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Let(definitions, _) => Some(definitions),
        _ => None,
    });
    lists.flatten().copied().collect()
}
