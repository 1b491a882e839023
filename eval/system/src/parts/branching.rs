//! Turns a term with operators of CTL into a formula over the labels of states.

use primed_interp::{Context, Detail, Form, Machine, Quantifier, Res, Term, Traits};
use primed_model::Builtin;
use primed_system::{Ctl, Ltl, Paths};
use primed_value::{Value, deep};

use super::temporal::{Of, unwrapped};
use super::{Closed, Fairness, Parts, Scope, unsupported};

pub(super) const ONLY_FAIRNESS: &str =
    "CTL can assume only fairness of its paths: weak, strong, or that something holds infinitely or finitely often";

const MOST_SUBFORMULAS: usize = 100_000;

/// A formula of CTL that must hold in every initial state.
pub struct Branching {
    pub name: String,
    /// Its atoms are among [`Parts::state_labels`].
    pub formula: Ctl,
    /// What the paths satisfy: the fairness of the specification, and that of a premise. Each [`Ltl::is_fairness`].
    pub assumed: Vec<Ltl>,
    /// Those of the premise.
    pub fairness: Vec<Fairness>,
    /// By their numbers in the formula. The first is the whole.
    pub subformulas: Vec<Subformula>,
}

pub struct Subformula {
    pub closed: Closed,
    /// The values of the names bound around it.
    pub instance: Vec<(String, Value)>,
}

fn has_ctl(term: &Term) -> bool {
    matches!(&term.form, Form::Op(op, _) if op.is_ctl())
        || term.has(Traits::TEMPORAL) && term.form.children().into_iter().any(|part| deep(|| has_ctl(part)))
}

impl Parts {
    pub(super) fn take_branching(&mut self, m: &mut Machine, name: &str, mut term: &Term) -> Res<()> {
        if let Some(fault) = self.unusable_fairness.take() {
            return Err(m.rethrow(fault));
        }
        let (mut assumed, mut fairness, mut subformulas) = (self.assumed.clone(), Vec::new(), Vec::new());
        // A Quint spec has no fairness of its own, and states it as a premise.
        if let Some([premise, rest]) = term.as_op(Builtin::Implies)
            && premise.has(Traits::TEMPORAL)
            && !has_ctl(premise)
        {
            let formula = self.formula(m, premise, &Scope { is_assumed: true, ..Scope::default() }, &mut fairness)?;
            if !formula.is_fairness() {
                return Err(unsupported(m, premise, ONLY_FAIRNESS));
            }
            assumed.push(formula);
            term = rest;
        }
        let formula = self.subformula(m, term, &Scope::default(), &mut subformulas)?;
        self.branching.push(Branching { name: name.to_owned(), formula, assumed, fairness, subformulas });
        Ok(())
    }

    /// It comes after all other labels of steps.
    pub(super) fn label_repeats(&mut self, m: &mut Machine) -> Res<()> {
        for constraint in self.action_constraints.clone() {
            let label = self.label(m, Of::Step, &constraint.term, &Scope::default())?;
            self.repeats.push(label);
        }
        self.repeats.push(self.step_labels.len() as u32);
        Ok(())
    }

    fn subformula(&mut self, m: &mut Machine, term: &Term, scope: &Scope, all: &mut Vec<Subformula>) -> Res<Ctl> {
        if all.len() >= MOST_SUBFORMULAS {
            let message = format!("the formula has more than the limit of {MOST_SUBFORMULAS} parts");
            return Err(unsupported(m, term, &message));
        }
        let number = all.len() as u32;
        all.push(Subformula { closed: scope.close(term), instance: scope.names.clone() });
        let formula = m.descend(term.span, |m| self.ctl(m, term, scope, all))?;
        Ok(Ctl::Numbered(number, Box::new(formula)))
    }

    fn ctl(&mut self, m: &mut Machine, term: &Term, scope: &Scope, all: &mut Vec<Subformula>) -> Res<Ctl> {
        use Builtin::*;
        m.bind_all(&scope.bindings);
        if term.is_rigid() {
            let holds = m.compiler().test(term, Context::new(Detail::Traced))(m)?;
            return Ok(if holds { Ctl::And(Vec::new()) } else { Ctl::Or(Vec::new()) });
        }
        if !term.has(Traits::TEMPORAL) {
            return match term.has(Traits::NEXT) {
                true => Err(unsupported(m, term, "CTL speaks of states, so this must be a predicate on one state")),
                false => self.label(m, Of::State, term, scope).map(Ctl::Atom),
            };
        }
        let mut part = |m: &mut Machine, term: &Term, scope: &Scope| self.subformula(m, term, scope, all);
        // What occurs twice is taken apart twice, so that the limit on the parts bounds the whole formula.
        let implies = |premise: Ctl, conclusion| Ctl::Or(vec![!premise, conclusion]);
        Ok(match &term.form {
            _ if let Some(inner) = unwrapped(m, term) => part(m, &inner, scope)?,
            _ if let Some((branch, scope)) = scope.branch(m, term)? => part(m, &branch, &scope)?,
            Form::If(condition, then, otherwise) => {
                let then = implies(part(m, condition, scope)?, part(m, then, scope)?);
                Ctl::And(vec![then, implies(!part(m, condition, scope)?, part(m, otherwise, scope)?)])
            }
            Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists), binders, body) => {
                let scopes = scope.each_temporal(m, &binders[0])?;
                let instances = scopes.iter().map(|scope| part(m, body, scope)).collect::<Res<_>>()?;
                if *quantifier == Quantifier::Forall { Ctl::And(instances) } else { Ctl::Or(instances) }
            }
            Form::Op(op, args) if op.is_ctl() || matches!(op, And | Or | Not | Implies | Iff | Eq) => {
                let parts = args.iter().map(|arg| part(m, arg, scope)).collect::<Res<Vec<_>>>()?;
                let is_universal = matches!(op, AllNext | AllEventually | AllAlways | AllUntil);
                let (paths, own) =
                    (if is_universal { Paths::All } else { Paths::Some }, |part: &Ctl| Box::new(part.clone()));
                match (op, &parts[..]) {
                    (And, _) => Ctl::And(parts),
                    (Or, _) => Ctl::Or(parts),
                    (Not, [inner]) => !inner.clone(),
                    (Implies, [a, b]) => implies(a.clone(), b.clone()),
                    (Iff | Eq, [a, b]) => {
                        let converse = implies(part(m, &args[1], scope)?, part(m, &args[0], scope)?);
                        Ctl::And(vec![implies(a.clone(), b.clone()), converse])
                    }
                    (AllNext | SomeNext, [inner]) => Ctl::Next(paths, own(inner)),
                    (AllEventually | SomeEventually, [inner]) => Ctl::Eventually(paths, own(inner)),
                    (AllAlways | SomeAlways, [inner]) => Ctl::Always(paths, own(inner)),
                    (AllUntil | SomeUntil, [within, goal]) => Ctl::Until(paths, own(within), own(goal)),
                    _ => return Err(unsupported(m, term, "this operator has the wrong number of arguments")),
                }
            }
            _ if has_ctl(term) => return Err(unsupported(m, term, "a formula of CTL cannot be checked in this place")),
            _ => {
                let message = "this is no formula of CTL: write `AG` or `AF`, or check it with `--temporal`";
                return Err(unsupported(m, term, message));
            }
        })
    }
}
