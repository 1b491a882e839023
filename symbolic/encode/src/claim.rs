//! Predicates on states and steps. To refute a claim about all members of a set, one member is enough.

use primed_circuit::Bit;
use primed_interp::{Form, Quantifier, Slot, Term};
use primed_model::Builtin;
use primed_value::Value;

use crate::set::MOST_LISTED;
use crate::{Encoder, Sym};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its truth is exact.
    Condition,
    /// It is only asked whether it can be false. It is false for some new inputs just where it is false.
    Claim,
}

/// Whether a `\A` stands where a claim is false if it is.
fn has_universal(term: &Term) -> bool {
    match &term.form {
        Form::Bind(Quantifier::Forall, ..) => true,
        Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) | Form::After(_, inner) => {
            primed_value::deep(|| has_universal(inner))
        }
        Form::Op(Builtin::And, parts) => parts.iter().any(has_universal),
        Form::Op(Builtin::Implies, sides) => sides.last().is_some_and(has_universal),
        _ => false,
    }
}

impl Encoder<'_> {
    /// Whether a predicate holds of what is loaded, where `premise` does.
    pub fn holds(&mut self, premise: Bit, predicate: &Term, bindings: &[(Slot, Value)], role: Role) -> Bit {
        let bindings = bindings.iter().map(|(slot, value)| (*slot, Sym::Const(value.clone())));
        self.under(premise, |e| {
            e.with(bindings, |e| if role == Role::Claim { e.claim(predicate) } else { e.truth(predicate) })
        })
    }

    fn claim(&mut self, term: &Term) -> Bit {
        if !self.is_live() || !has_universal(term) {
            return self.truth(term);
        }
        let c = self.c;
        self.at(term.span, |e| match &term.form {
            Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) => e.claim(inner),
            Form::After(first, body) => {
                first.iter().for_each(|argument| drop(e.value(argument)));
                e.claim(body)
            }
            Form::Op(Builtin::And, parts) => {
                parts.iter().fold(Bit::TRUE, |so_far, part| c.and(so_far, e.under(so_far, |e| e.claim(part))))
            }
            Form::Op(Builtin::Implies, sides) if let [premise, conclusion] = &sides[..] => {
                let premise = e.truth(premise);
                c.implies(premise, e.under(premise, |e| e.claim(conclusion)))
            }
            Form::Bind(Quantifier::Forall, binders, body) if let [binder] = &binders[..] => {
                let domain = e.value(&binder.domain);
                // Any member that fails or is false makes the whole so, in whatever order they come.
                let members = match e.try_members(&domain, MOST_LISTED) {
                    Some(_) if !has_universal(body) => return e.truth(term),
                    Some(members) => members.all.clone(),
                    None => vec![e.at(binder.domain.span, |e| e.pick(&domain))],
                };
                let holds = |(present, member): &(Bit, Sym)| {
                    c.implies(*present, e.under(*present, |e| e.bind(binder, member, |e| e.claim(body))))
                };
                c.all(members.iter().map(holds))
            }
            _ => e.truth(term),
        })
    }
}
