//! What TLA+ needs to be told, and the core language leaves implicit.

use primed_model::{Builtin, DefId, ExprId, ExprKind, LocalId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Facts {
    /// Expressions that may speak of the next state.
    actions: FxHashSet<ExprId>,
    /// Parameters that some call passes an action for.
    action_params: FxHashSet<LocalId>,
    /// Conditions whose cases TLC would take one by one if they stood in an action.
    branching: FxHashSet<ExprId>,
    /// Of the parameters that are operators.
    arities: FxHashMap<LocalId, usize>,
    used: FxHashSet<LocalId>,
    called: FxHashSet<DefId>,
    nested: FxHashSet<DefId>,
}

impl Facts {
    pub fn of(program: &Program) -> Self {
        let mut facts = Self::default();
        // Facts flow from calls to parameters as well as from the leaves up, so one pass may not be enough.
        loop {
            let before = facts.count();
            (0..program.exprs.len() as u32).for_each(|id| facts.learn(program, ExprId(id)));
            if facts.count() == before {
                return facts;
            }
        }
    }

    fn count(&self) -> usize {
        self.actions.len() + self.action_params.len() + self.branching.len() + self.arities.len()
    }

    fn learn(&mut self, program: &Program, id: ExprId) {
        let kind = &program[id].kind;
        match kind {
            ExprKind::Let(definitions, _) => self.nested.extend(definitions),
            ExprKind::Local(local, args) => {
                self.used.insert(*local);
                self.note_arity(*local, args.len());
            }
            ExprKind::Call(definition, args) => {
                self.called.insert(*definition);
                program[*definition].params.iter().zip(args).for_each(|(param, arg)| self.pass(program, *arg, *param));
            }
            _ => {}
        }
        let from_inside = kind.children().iter().any(|child| self.is_action(*child));
        let is_action = match kind {
            ExprKind::Assign(..)
            | ExprKind::Builtin(Builtin::Prime | Builtin::StepOrStutter | Builtin::ChangingStep, _) => true,
            ExprKind::Local(local, _) => from_inside || self.action_params.contains(local),
            ExprKind::Call(definition, _) => from_inside || self.is_action(program[*definition].body),
            _ => from_inside,
        };
        self.actions.extend(is_action.then_some(id));

        let branches = |expr: &ExprId| self.branches(*expr);
        let is_branching = match kind {
            ExprKind::Builtin(Builtin::Or, _) | ExprKind::Exists(..) | ExprKind::Pick(..) => true,
            ExprKind::Builtin(Builtin::And, parts) => parts.iter().any(branches),
            ExprKind::Builtin(Builtin::Implies, parts) => parts.last().is_some_and(branches),
            ExprKind::Forall(_, body) | ExprKind::Let(_, body) => branches(body),
            ExprKind::If(_, then, otherwise) => branches(then) || branches(otherwise),
            ExprKind::Match(_, arms) => arms.iter().any(|arm| branches(&arm.body)),
            ExprKind::Call(definition, _) => branches(&program[*definition].body),
            _ => false,
        };
        self.branching.extend(is_branching.then_some(id));
    }

    fn pass(&mut self, program: &Program, arg: ExprId, param: LocalId) {
        if self.is_action(arg) {
            self.action_params.insert(param);
        }
        match &program[arg].kind {
            ExprKind::Lambda(params, _) => self.note_arity(param, params.len()),
            ExprKind::Local(passed_on, args) if args.is_empty() => {
                let arity = self.arity(param).max(self.arity(*passed_on));
                self.note_arity(param, arity);
                self.note_arity(*passed_on, arity);
            }
            _ => {}
        }
    }

    fn note_arity(&mut self, local: LocalId, arity: usize) {
        if arity > 0 {
            self.arities.insert(local, arity);
        }
    }

    pub fn is_action(&self, expr: ExprId) -> bool {
        self.actions.contains(&expr)
    }

    pub fn branches(&self, expr: ExprId) -> bool {
        self.branching.contains(&expr)
    }

    pub fn arity(&self, local: LocalId) -> usize {
        self.arities.get(&local).copied().unwrap_or(0)
    }

    pub fn is_used(&self, local: LocalId) -> bool {
        self.used.contains(&local)
    }

    pub fn is_called(&self, definition: DefId) -> bool {
        self.called.contains(&definition)
    }

    pub fn is_nested(&self, definition: DefId) -> bool {
        self.nested.contains(&definition)
    }
}
