//! Watches for a state in which the premise of an invariant holds.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use primed_cache::{Batch, Row};
use primed_interp::{Binder, Detail, Form, Machine, Quantifier, Term, Traits};
use primed_model::Builtin;
use primed_text::Span;

use crate::common::Common;
use crate::judge::Predicates;
use crate::parts::{Closed, Parts};
use crate::plan::Plan;
use crate::plan::template::Templates;

/// Those that have not been seen to hold, by their numbers.
pub struct Premises {
    common: Arc<Common>,
    cached: Vec<(usize, Plan)>,
    plain: Vec<(usize, Predicates)>,
}

fn drop_held<T>(common: &Common, watches: &mut Vec<(usize, T)>, mut holds: impl FnMut(&mut T) -> bool) {
    watches.retain_mut(|(at, watch)| {
        let held = &common.premises_held[*at];
        if !held.load(Ordering::Relaxed) && holds(watch) {
            held.store(true, Ordering::Relaxed);
        }
        !held.load(Ordering::Relaxed)
    });
}

impl Premises {
    pub fn new(m: &mut Machine, parts: &Parts, common: Arc<Common>, mut templates: Option<&mut Templates>) -> Self {
        let (mut cached, mut plain) = (Vec::new(), Vec::new());
        for (at, premise) in premises(parts).into_iter().enumerate() {
            let never: Closed = premise.somewhere.negated().into();
            match &mut templates {
                Some(templates) => cached.push((at, Plan::violation(m, templates, [&never].into_iter()))),
                None => plain.push((at, Predicates::new(m, [&never], Detail::Bare))),
            }
        }
        Self { common, cached, plain }
    }

    pub fn watch_cached(&mut self, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) {
        drop_held(&self.common, &mut self.cached, |never| !never.is_silent_on(m, batch, rows));
    }

    pub fn watch_plainly(&mut self, m: &mut Machine, state: &[u64]) {
        drop_held(&self.common, &mut self.plain, |never| {
            m.quietly(|m| m.load_packed(state).and_then(|()| never.first_false(m))) != Some(None)
        });
    }
}

pub struct Premise {
    pub invariant: String,
    pub span: Span,
    /// That it holds for some values of the names bound around it.
    pub somewhere: Term,
}
pub fn premises(parts: &Parts) -> Vec<Premise> {
    fn find(term: &Term, around: &[Binder], invariant: &str, all: &mut Vec<Premise>) {
        match &term.bare().form {
            Form::Op(Builtin::And, parts) => parts.iter().for_each(|part| find(part, around, invariant, all)),
            Form::After(_, body) => find(body, around, invariant, all),
            Form::Bind(Quantifier::Forall, binders, body) => find(body, &[around, binders].concat(), invariant, all),
            Form::Op(Builtin::Implies, sides) if sides[0].has(Traits::STATE) && !sides[0].has(Traits::IMPURE) => {
                let span = sides[0].span;
                let exists =
                    |body, binder: &Binder| Term::new(Form::Bind(Quantifier::Exists, vec![binder.clone()], body), span);
                all.push(Premise {
                    invariant: invariant.to_owned(),
                    span,
                    somewhere: around.iter().rfold(sides[0].clone(), exists),
                });
            }
            _ => {}
        }
    }
    let mut all = Vec::new();
    let closed = parts.invariants.iter().filter(|invariant| invariant.predicate.bindings.is_empty());
    closed.for_each(|invariant| find(&invariant.predicate.term, &[], &invariant.name, &mut all));
    all.truncate(64);
    all
}
