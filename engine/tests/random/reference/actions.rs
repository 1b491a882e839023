//! Lists the states that satisfy an action or an initial predicate, in TLC's order and with TLC's multiplicity.

use primed_model::{Builtin, ExprId, ExprKind, StepRules, VarId};

use super::interpreter::{Frame, Interpreter, Level, Scope, State};
use super::value::{Defined, Undefined, Value};

/// A state, complete or not, and in how many ways it came about.
#[derive(Clone)]
pub struct Outcome {
    pub state: State,
    pub ways: u64,
}

/// The outcomes that were listed, and whether an error came after them.
pub struct Listing {
    pub outcomes: Vec<Outcome>,
    pub end: Defined<()>,
}

type Rest<'a> = &'a mut dyn FnMut(&Outcome) -> Defined<()>;

struct Lister<'a> {
    interpreter: &'a Interpreter<'a>,
    /// `None` for an initial predicate of TLA+, which gives values to unprimed variables.
    from: Option<&'a [Option<Value>]>,
}

impl Interpreter<'_> {
    pub fn initial_states(&self, conjuncts: &[ExprId]) -> Listing {
        let from = (self.model.rules.steps == StepRules::Programs).then_some(&[][..]);
        Lister { interpreter: self, from }.list(conjuncts, &Scope::default())
    }

    pub fn successors(&self, action: ExprId, state: &[Option<Value>]) -> Listing {
        Lister { interpreter: self, from: Some(state) }.list(&[action], &Scope::default())
    }

    pub fn is_enabled(&self, action: ExprId, scope: &Scope, state: &[Option<Value>]) -> Defined<bool> {
        let listing = Lister { interpreter: self, from: Some(state) }.list(&[action], scope);
        if listing.outcomes.is_empty() { listing.end.map(|()| false) } else { Ok(true) }
    }

    /// TLC follows every true branch of a guard, so it takes the step once for each.
    fn ways(&self, guard: ExprId, scope: &Scope, frame: Frame) -> Defined<u64> {
        let times = |product: u64, expr: ExprId, scope: &Scope| {
            if product == 0 { Ok(0) } else { Ok(product * self.ways(expr, scope, frame)?) }
        };
        match self.kind(guard) {
            _ if self.model.rules.steps == StepRules::Programs => self.holds(guard, scope, frame).map(u64::from),
            // TLC evaluates a constant definition before the search.
            ExprKind::Call(_, args) if args.is_empty() && self.level(guard) == Level::Constant => {
                self.holds(guard, scope, frame).map(u64::from)
            }
            _ if let Some((part, scope)) = self.branch(guard, scope, frame)? => self.ways(part, &scope, frame),
            ExprKind::Builtin(Builtin::And, parts) => parts.iter().try_fold(1, |ways, part| times(ways, *part, scope)),
            ExprKind::Builtin(Builtin::Or, parts) => parts.iter().map(|part| self.ways(*part, scope, frame)).sum(),
            ExprKind::Builtin(Builtin::Implies, sides) if self.holds(sides[0], scope, frame)? => {
                self.ways(sides[1], scope, frame)
            }
            ExprKind::Forall(binders, body) => {
                self.bindings(binders, scope, frame)?.iter().try_fold(1, |ways, (_, inner)| times(ways, *body, inner))
            }
            ExprKind::Exists(binders, body) => {
                self.bindings(binders, scope, frame)?.iter().map(|(_, inner)| self.ways(*body, inner, frame)).sum()
            }
            _ => self.holds(guard, scope, frame).map(u64::from),
        }
    }
}

impl Lister<'_> {
    fn list(&self, conjuncts: &[ExprId], scope: &Scope) -> Listing {
        let nothing = Outcome { state: vec![None; self.interpreter.model.program.variables.len()], ways: 1 };
        let mut outcomes = Vec::new();
        let end = self.all(conjuncts, scope, &nothing, &mut |outcome| {
            self.is_complete(outcome).then(|| outcomes.push(outcome.clone())).ok_or(Undefined)
        });
        Listing { outcomes, end }
    }

    fn is_complete(&self, outcome: &Outcome) -> bool {
        self.interpreter.model.state.iter().all(|variable| outcome.state[variable.0 as usize].is_some())
    }

    fn frame<'a>(&'a self, outcome: &'a Outcome) -> Frame<'a> {
        self.from.map_or(Frame::new(&outcome.state, &[]), |from| Frame::new(from, &outcome.state))
    }

    fn test(&self, expr: ExprId, scope: &Scope, so_far: &Outcome, rest: Rest) -> Defined<()> {
        if self.interpreter.holds(expr, scope, self.frame(so_far))? { rest(so_far) } else { Ok(()) }
    }

    fn all(&self, conjuncts: &[ExprId], scope: &Scope, so_far: &Outcome, rest: Rest) -> Defined<()> {
        let Some((first, others)) = conjuncts.split_first() else { return rest(so_far) };
        let rest: Rest = &mut |outcome| self.all(others, scope, outcome, rest);
        // Once every variable has its value, TLC takes the remaining conjuncts as plain conditions.
        match self.is_complete(so_far) && self.interpreter.model.rules.steps == StepRules::Formulas {
            true => self.test(*first, scope, so_far, rest),
            false => self.take(*first, scope, so_far, rest),
        }
    }

    /// The variable that the left side of `=` or `\in` would give a value, if it has none yet.
    fn target(&self, expr: ExprId, scope: &Scope, so_far: &Outcome) -> Option<VarId> {
        let unfolded = |expr, scope: &Scope| self.interpreter.unfolded(expr, scope, self.frame(so_far));
        let (expr, scope) = unfolded(expr, scope);
        let expr = match (self.from, self.interpreter.kind(expr)) {
            (None, _) => expr,
            (Some(_), ExprKind::Builtin(Builtin::Prime, inner)) => unfolded(inner[0], &scope).0,
            _ => return None,
        };
        let ExprKind::Var(variable) = self.interpreter.kind(expr) else { return None };
        so_far.state[variable.0 as usize].is_none().then_some(*variable)
    }

    fn assigned(so_far: &Outcome, variable: VarId, value: Value) -> Outcome {
        let mut outcome = so_far.clone();
        outcome.state[variable.0 as usize] = Some(value);
        outcome
    }

    /// The outcome after `UNCHANGED`, unless that is false.
    fn keeping(&self, expr: ExprId, scope: &Scope, so_far: Outcome) -> Defined<Option<Outcome>> {
        let (interpreter, frame) = (self.interpreter, self.frame(&so_far));
        let (expr, scope) = interpreter.unfolded(expr, scope, frame);
        match interpreter.kind(expr) {
            ExprKind::Builtin(Builtin::Tuple, parts) => parts.iter().try_fold(Some(so_far), |so_far, part| {
                so_far.map_or(Ok(None), |so_far| self.keeping(*part, &scope, so_far))
            }),
            ExprKind::Var(variable) if so_far.state[variable.0 as usize].is_none() => {
                Ok(Some(Self::assigned(&so_far, *variable, interpreter.value(expr, &scope, frame)?)))
            }
            _ => Ok(interpreter.is_unchanged(expr, &scope, frame)?.then_some(so_far)),
        }
    }

    fn take(&self, expr: ExprId, scope: &Scope, so_far: &Outcome, rest: Rest) -> Defined<()> {
        let (interpreter, frame) = (self.interpreter, self.frame(so_far));
        if self.from.is_some() && interpreter.level(expr) < Level::Action {
            let ways = so_far.ways * interpreter.ways(expr, scope, frame)?;
            return if ways == 0 { Ok(()) } else { rest(&Outcome { ways, ..so_far.clone() }) };
        }
        if let Some((part, scope)) = interpreter.branch(expr, scope, frame)? {
            return self.take(part, &scope, so_far, rest);
        }
        let value = |expr: ExprId| interpreter.value(expr, scope, frame);
        let mut each = |binders, body: &ExprId| {
            let all = interpreter.bindings(binders, scope, frame)?;
            all.iter().try_for_each(|(_, inner)| self.take(*body, inner, so_far, rest))
        };
        match interpreter.kind(expr) {
            ExprKind::Exists(binders, body) => each(binders, body),
            ExprKind::Pick(binder, body) => each(std::slice::from_ref(binder), body),
            ExprKind::Assign(variable, new) => rest(&Self::assigned(so_far, *variable, value(*new)?)),
            ExprKind::Builtin(Builtin::And, parts) => self.all(parts, scope, so_far, rest),
            ExprKind::Builtin(Builtin::Or, parts) => {
                parts.iter().try_for_each(|part| self.take(*part, scope, so_far, rest))
            }
            ExprKind::Builtin(Builtin::Unchanged, inner) => {
                self.keeping(inner[0], scope, so_far.clone())?.map_or(Ok(()), |outcome| rest(&outcome))
            }
            ExprKind::Builtin(Builtin::Eq, sides) if let Some(variable) = self.target(sides[0], scope, so_far) => {
                rest(&Self::assigned(so_far, variable, value(sides[1])?))
            }
            ExprKind::Builtin(Builtin::In, sides) if let Some(variable) = self.target(sides[0], scope, so_far) => {
                let set = value(sides[1])?;
                set.elements()?.iter().try_for_each(|item| rest(&Self::assigned(so_far, variable, item.clone())))
            }
            _ => self.test(expr, scope, so_far, rest),
        }
    }
}
