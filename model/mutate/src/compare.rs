//! Models whose checks tell how a changed behaviour stands to the original.

use primed_model::{Behavior, Builtin, ExprId, ExprKind, Formula, Model, Program, visit_reachable};

use crate::{Mutation, updates};

/// The conjuncts of a specification, through the definitions at its top.
fn conjuncts(program: &Program, spec: ExprId) -> Vec<ExprId> {
    let (mut all, mut pending, local) = (Vec::new(), vec![spec], updates::local_definitions(program));
    while let Some(expr) = pending.pop() {
        match &program[expr].kind {
            ExprKind::Builtin(Builtin::And, parts) => pending.extend(parts.iter().rev()),
            ExprKind::Call(def, args) if args.is_empty() && !local.contains(def) && !program[*def].recursive => {
                pending.push(program[*def].body);
            }
            _ => all.push(expr),
        }
    }
    all
}

fn reaches(program: &Program, root: ExprId, is_wanted: impl Fn(ExprId) -> bool) -> bool {
    let mut is_found = false;
    visit_reachable(program, vec![root], |expr| is_found |= is_wanted(expr));
    is_found
}

/// The initial predicate and the step, if they can be told without evaluating anything.
fn init_and_next(program: &mut Program, behavior: &Behavior) -> Option<[ExprId; 2]> {
    use Builtin::*;
    let spec = match behavior {
        Behavior::None => return None,
        Behavior::Steps { init, next } => return Some([init.expr, next.expr]),
        Behavior::Specification(spec) => spec.expr,
    };
    let operand = |expr: ExprId, wanted| match &program[expr].kind {
        ExprKind::Builtin(op, args) if *op == wanted => args.first().copied(),
        _ => None,
    };
    let is_temporal = |expr: ExprId| {
        matches!(program[expr].kind, ExprKind::Builtin(Always | Eventually | LeadsTo | WeakFair | StrongFair, _))
    };
    let mut parts = conjuncts(program, spec);
    let next = parts.iter().find_map(|part| operand(operand(*part, Always)?, StepOrStutter))?;
    parts.retain(|part| !reaches(program, *part, is_temporal));
    Some([program.add(ExprKind::Builtin(And, parts), program[spec].span), next])
}

/// The changed model with nothing to check, and the initial predicates and steps of both behaviours.
struct Pair {
    model: Model,
    old: [ExprId; 2],
    new: [ExprId; 2],
}

impl Pair {
    fn of(mutation: &Mutation, original: &Model) -> Option<Self> {
        let mut model = mutation.apply(original);
        (model.invariants, model.properties, model.ctl, model.postconditions, model.check_deadlock) =
            Default::default();
        let old = init_and_next(&mut model.program, &original.behavior)?;
        let new = init_and_next(&mut model.program, &model.behavior)?;
        Some(Self { model, old, new })
    }

    fn add(&mut self, op: Builtin, args: Vec<ExprId>) -> ExprId {
        let span = self.model.program[self.old[1]].span;
        self.model.program.add(ExprKind::Builtin(op, args), span)
    }

    fn with_steps(self, [init, next]: [ExprId; 2]) -> Model {
        let formula = |name: &str, expr| Formula { name: name.into(), expr };
        Model { behavior: Behavior::Steps { init: formula("Init", init), next: formula("Next", next) }, ..self.model }
    }
}

impl Mutation {
    /// A model that passes if every changed step is a step of the original, or changes nothing. `None` if the
    /// initial states may differ too.
    pub fn refinement(&self, original: &Model) -> Option<Model> {
        let mut pair = Pair::of(self, original)?;
        if reaches(&pair.model.program, pair.old[0], |expr| self.targets.contains(&expr)) {
            return None;
        }
        let variables =
            original.state.iter().map(|variable| pair.model.program.add(ExprKind::Var(*variable), self.span));
        let variables = variables.collect();
        let state = pair.add(Builtin::Tuple, variables);
        let step = pair.add(Builtin::StepOrStutter, vec![pair.old[1], state]);
        let expr = pair.add(Builtin::Always, vec![step]);
        pair.model.properties.push(Formula { name: "the original step".into(), expr });
        let steps = pair.new;
        Some(pair.with_steps(steps))
    }

    /// A model with the steps of both. If it has no more states than the original, the change reaches no new one.
    pub fn union(&self, original: &Model) -> Option<Model> {
        let mut pair = Pair::of(self, original)?;
        let steps = [0, 1].map(|at| pair.add(Builtin::Or, vec![pair.old[at], pair.new[at]]));
        Some(pair.with_steps(steps))
    }
}
