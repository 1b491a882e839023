//! Goes through all that an expression can come to evaluate.

use rustc_hash::FxHashSet;

use crate::{ExprId, ExprKind, Program};

/// Visits each expression that `roots` contain or call, once.
pub fn visit_reachable(program: &Program, roots: Vec<ExprId>, mut visit: impl FnMut(ExprId)) {
    let mut seen = FxHashSet::default();
    let mut pending = roots;
    while let Some(expr) = pending.pop() {
        if seen.insert(expr) {
            visit(expr);
            pending.extend(program[expr].kind.children());
            if let ExprKind::Call(def, _) = program[expr].kind {
                pending.push(program[def].body);
            }
        }
    }
}
