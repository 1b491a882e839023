//! Turns a temporal term into a formula over labels: predicates on states and on steps.

use primed_interp::{Context, Detail, Form, Machine, Quantifier, Res, Term, Traits};
use primed_model::Builtin;
use primed_system::{Fair, Ltl, Strength};

use super::{Fairness, Parts, Scope, unsupported};

/// What a label is said of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Of {
    State,
    Step,
}

const MOST_LABELS: usize = 100_000;

/// The formula that a name, a call or a wrapper stands for.
pub(super) fn unwrapped(m: &mut Machine, term: &Term) -> Option<Term> {
    match &term.form {
        Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) | Form::After(_, inner) => {
            Some(inner.clone())
        }
        Form::Call(call) => Some(m.unroll(call, term.span)),
        _ => None,
    }
}

impl Parts {
    /// The number of a label, among those of its kind.
    pub(super) fn label(&mut self, m: &mut Machine, of: Of, term: &Term, scope: &Scope) -> Res<u32> {
        let closed = scope.close(term.bare());
        let labels = if of == Of::Step { &mut self.step_labels } else { &mut self.state_labels };
        if labels.len() >= MOST_LABELS {
            return Err(unsupported(
                m,
                term,
                &format!("the temporal formulas have more than the limit of {MOST_LABELS} parts"),
            ));
        }
        let known =
            labels.iter().rev().take(1000).position(|known| *known == closed).map(|back| labels.len() - 1 - back);
        Ok(known.unwrap_or_else(|| {
            labels.push(closed);
            labels.len() - 1
        }) as u32)
    }

    pub fn state_label(&mut self, m: &mut Machine, term: &Term) -> Res<u32> {
        if term.has(Traits::NEXT | Traits::TEMPORAL) {
            return Err(unsupported(m, term, "this must be a predicate on one state"));
        }
        self.label(m, Of::State, term, &Scope::default())
    }

    pub(super) fn formula(
        &mut self,
        m: &mut Machine,
        term: &Term,
        scope: &Scope,
        fairness: &mut Vec<Fairness>,
    ) -> Res<Ltl> {
        m.bind_all(&scope.bindings);
        let cx = Context::new(Detail::Traced);
        if term.is_rigid() {
            return Ok(if m.compiler().test(term, cx)(m)? { Ltl::True } else { Ltl::False });
        }
        if !term.has(Traits::TEMPORAL) {
            return match term.has(Traits::NEXT) {
                true => self.label(m, Of::Step, term, scope).map(Ltl::Step),
                false => self.label(m, Of::State, term, scope).map(Ltl::State),
            };
        }
        let mut part = |m: &mut Machine, term: &Term, scope: &Scope| {
            m.descend(term.span, |m| self.formula(m, term, scope, fairness))
        };
        Ok(match &term.form {
            _ if let Some(inner) = unwrapped(m, term) => part(m, &inner, scope)?,
            Form::If(condition, then, otherwise) if !condition.is_rigid() => {
                let condition = part(m, condition, scope)?;
                let then = Ltl::And(vec![condition.clone(), part(m, then, scope)?]);
                Ltl::Or(vec![then, Ltl::And(vec![!condition, part(m, otherwise, scope)?])])
            }
            Form::Case(arms, _) if !arms.iter().all(|(guard, _)| guard.is_rigid()) => {
                return Err(unsupported(m, term, "the guards of a temporal CASE must not depend on the state"));
            }
            Form::Match(subject, _) if !subject.is_rigid() => {
                return Err(unsupported(m, term, "the subject of a temporal `match` must not depend on the state"));
            }
            _ if let Some((branch, scope)) = scope.branch(m, term)? => part(m, &branch, &scope)?,
            Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists), binders, body) => {
                let scopes = scope.each_temporal(m, &binders[0])?;
                let instances = scopes.iter().map(|scope| part(m, body, scope)).collect::<Res<_>>()?;
                if *quantifier == Quantifier::Forall { Ltl::And(instances) } else { Ltl::Or(instances) }
            }
            Form::Op(op, args) => match (op, &args[..]) {
                (Builtin::And, _) => Ltl::And(args.iter().map(|arg| part(m, arg, scope)).collect::<Res<_>>()?),
                (Builtin::Or, _) => Ltl::Or(args.iter().map(|arg| part(m, arg, scope)).collect::<Res<_>>()?),
                (Builtin::Not, [inner]) => !part(m, inner, &scope.flipped())?,
                (Builtin::Implies, [a, b]) => match part(m, a, &scope.flipped())? {
                    Ltl::False => Ltl::True,
                    premise => Ltl::Or(vec![!premise, part(m, b, scope)?]),
                },
                (Builtin::Iff | Builtin::Eq, [a, b]) => {
                    let (a, b) = (part(m, a, scope)?, part(m, b, scope)?);
                    Ltl::And(vec![Ltl::Or(vec![!a.clone(), b.clone()]), Ltl::Or(vec![a, !b])])
                }
                (Builtin::Always, [inner]) => part(m, inner, scope)?.always(),
                (Builtin::Eventually, [inner]) => part(m, inner, scope)?.eventually(),
                (Builtin::LeadsTo, [a, b]) => {
                    Ltl::Or(vec![!part(m, a, scope)?, part(m, b, scope)?.eventually()]).always()
                }
                (Builtin::WeakFair | Builtin::StrongFair, [enabled, taken]) => {
                    let taken = match (taken.as_op(Builtin::And), &self.steps) {
                        // Every step of the graph that changes anything is a step of `Next`.
                        (Some([changes, action]), Some(steps))
                            if action.bare() == steps.next.bare() && !action.has(Traits::IMPURE) =>
                        {
                            changes
                        }
                        _ => taken,
                    };
                    let enabled = self.label(m, Of::State, enabled, scope)?;
                    let taken = self.label(m, Of::Step, taken, scope)?;
                    let strength = if *op == Builtin::StrongFair { Strength::Strong } else { Strength::Weak };
                    let fair = Fair { strength, enabled, taken };
                    if scope.is_assumed {
                        fairness.push(Fairness { span: term.span, instance: scope.names.clone(), fair });
                    }
                    fair.formula()
                }
                (Builtin::Guarantees, _) => return Err(unsupported(m, term, "`-+->` cannot be checked")),
                _ => return Err(unsupported(m, term, "a temporal formula cannot be the argument of this operator")),
            },
            _ => return Err(unsupported(m, term, "a temporal formula cannot be checked in this place")),
        })
    }
}
