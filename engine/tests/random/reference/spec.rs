//! Sorts a model's formulas by what they speak of.

use primed_model::{Behavior, Builtin, ExprId, ExprKind};

use super::interpreter::{Interpreter, Level};

/// A predicate under the name of its invariant or property.
pub type Named = (String, ExprId);

pub struct Fairness {
    pub is_strong: bool,
    pub action: ExprId,
    pub subscript: ExprId,
}

/// `trigger ~> goal`, or without a trigger `[]<>goal`.
pub struct Response {
    pub name: String,
    pub trigger: Option<ExprId>,
    pub goal: ExprId,
}

#[derive(Default)]
pub struct Spec {
    pub init: Vec<ExprId>,
    pub next: Option<ExprId>,
    pub invariants: Vec<Named>,
    pub initially: Vec<Named>,
    pub on_steps: Vec<Named>,
    /// A generated model has at most one liveness property, so the fairness that it assumes is here too.
    pub fairness: Vec<Fairness>,
    pub liveness: Option<Response>,
}

impl Interpreter<'_> {
    fn conjuncts(&self, expr: ExprId) -> Vec<ExprId> {
        match self.kind(expr) {
            _ if self.level(expr) < Level::Temporal => vec![expr],
            ExprKind::Call(def, _) => self.conjuncts(self.model.program[*def].body),
            ExprKind::Builtin(Builtin::And, parts) => parts.iter().flat_map(|part| self.conjuncts(*part)).collect(),
            _ => vec![expr],
        }
    }

    /// The operator of a temporal formula with its arguments.
    fn temporal(&self, expr: ExprId) -> Option<(Builtin, &[ExprId])> {
        let ExprKind::Builtin(op, args) = self.kind(expr) else { return None };
        (self.level(expr) == Level::Temporal).then_some((*op, args))
    }
}

impl Spec {
    pub fn of(interpreter: &Interpreter) -> Self {
        let model = interpreter.model;
        let invariants = model.invariants.iter().map(|formula| (formula.name.clone(), formula.expr)).collect();
        let mut spec = Self { invariants, ..Self::default() };
        match &model.behavior {
            Behavior::Steps { init, next } => (spec.init, spec.next) = (vec![init.expr], Some(next.expr)),
            Behavior::Specification(formula) => spec.assume(interpreter, formula.expr),
            Behavior::None => panic!("a generated model has a behaviour"),
        }
        model.properties.iter().for_each(|property| spec.require(interpreter, &property.name, property.expr));
        spec
    }

    fn assume(&mut self, interpreter: &Interpreter, formula: ExprId) {
        for part in interpreter.conjuncts(formula) {
            match interpreter.temporal(part) {
                None => self.init.push(part),
                Some((Builtin::Always, &[step])) => self.next = interpreter.kind(step).children().first().copied(),
                Some((op @ (Builtin::WeakFair | Builtin::StrongFair), &[action, subscript])) => {
                    self.fairness.push(Fairness { is_strong: op == Builtin::StrongFair, action, subscript });
                }
                Some((op, _)) => panic!("the reference cannot assume {op:?}"),
            }
        }
    }

    fn require(&mut self, interpreter: &Interpreter, name: &str, formula: ExprId) {
        for part in interpreter.conjuncts(formula) {
            let name = name.to_owned();
            match interpreter.temporal(part) {
                None => self.initially.push((name, part)),
                Some((Builtin::Implies, &[fairness, property])) => {
                    self.assume(interpreter, fairness);
                    self.require(interpreter, &name, property);
                }
                Some((Builtin::LeadsTo, &[trigger, goal])) => {
                    self.liveness = Some(Response { name, trigger: Some(trigger), goal });
                }
                Some((Builtin::Always, &[inner])) => match interpreter.temporal(inner) {
                    Some((Builtin::Eventually, &[goal])) => {
                        self.liveness = Some(Response { name, trigger: None, goal })
                    }
                    Some((op, _)) => panic!("the reference cannot check that always {op:?}"),
                    None => self.on_steps.push((name, inner)),
                },
                Some((op, _)) => panic!("the reference cannot check {op:?}"),
            }
        }
    }
}
