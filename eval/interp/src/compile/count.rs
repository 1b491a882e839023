//! Code for the number of ways in which a guard is true.

use std::rc::Rc;

use primed_model::Builtin;
use primed_value::{Value, deep};

use super::{Compiler, Context};
use crate::machine::code::Count;
use crate::term::{Form, Lifetime, Quantifier, Term, Traits};

impl Compiler<'_> {
    /// TLC takes every true branch of a guard's `\/` and `\E`, and so finds a successor once for each.
    pub fn count(&mut self, term: &Term, cx: Context) -> Count {
        deep(|| self.branching_count(term, cx)).unwrap_or_else(|| {
            let test = self.test(term, cx);
            Rc::new(move |m| test(m).map(u64::from))
        })
    }

    /// `None` for a term that is true in at most one way.
    pub fn branching_count(&mut self, term: &Term, cx: Context) -> Option<Count> {
        let count = self.count_of_form(term, cx)?;
        Some(self.counter(term).into_iter().fold(count, |count, counter| counter.around(count, |ways| ways > 0)))
    }

    fn count_of_form(&mut self, term: &Term, cx: Context) -> Option<Count> {
        if !branches(term, &mut 10_000) {
            return None;
        }
        if let Some((selector, branches)) = self.branches(term, cx) {
            let branches: Vec<Count> = branches.iter().map(|(body, cx)| self.count(body, *cx)).collect();
            return Some(Rc::new(move |m| branches[selector.select(m)?](m)));
        }
        Some(match &term.form {
            Form::Named(_, _, body) => match (self.count(body, cx), self.tracer(term, cx)) {
                (body, Some(tracer)) => Rc::new(move |m| body(m).map_err(|_| tracer.note(m))),
                (body, None) => body,
            },
            Form::Shared(body, _) => {
                let key = (term.clone(), cx.detail);
                if let Some(count) = self.m.compiled.counts.get(&key) {
                    return Some(count.clone());
                }
                let count = self.count(body, cx.of_shared(term));
                self.m.compiled.counts.insert(key, count.clone());
                count
            }
            Form::Scope(slot, body) => {
                let (slot, body) = (*slot, self.count(body, cx));
                Rc::new(move |m| {
                    m.bind(slot, Value::Unset);
                    body(m)
                })
            }
            Form::Call(call) => self.counted_call(call, term.span, cx),
            Form::Bind(quantifier, binders, body) => self.counted(*quantifier, &binders[0], body, cx),
            Form::Op(Builtin::Apply, _) => {
                let (bind, body, cx) = self.applied_body(term, cx)?;
                let body = self.count(&body, cx);
                Rc::new(move |m| bind(m).and_then(|_| body(m)))
            }
            Form::Op(Builtin::Implies, args) => {
                let (premise, conclusion) = (self.test(&args[0], cx), self.count(&args[1], cx));
                Rc::new(move |m| if premise(m)? { conclusion(m) } else { Ok(1) })
            }
            Form::Op(Builtin::Or, args) => {
                let parts: Vec<Count> = args.iter().map(|arg| self.count(arg, cx)).collect();
                Rc::new(move |m| parts.iter().try_fold(0u64, |sum, part| Ok(sum.saturating_add(part(m)?))))
            }
            Form::Op(_, args) => {
                let parts: Vec<Count> = args.iter().map(|arg| self.count(arg, cx)).collect();
                Rc::new(move |m| {
                    let mut product = 1u64;
                    for part in &parts {
                        product = product.saturating_mul(part(m)?);
                        if product == 0 {
                            break;
                        }
                    }
                    Ok(product)
                })
            }
            _ => return None,
        })
    }
}

/// Whether a guard has a `\/` or `\E` where TLC branches. Past the budget, it may have.
pub fn branches(term: &Term, budget: &mut u32) -> bool {
    *budget -= 1;
    let mut any = |parts: &mut dyn Iterator<Item = &Term>| {
        for part in parts {
            if *budget == 0 || deep(|| branches(part, budget)) {
                return true;
            }
        }
        false
    };
    match &term.form {
        // TLC evaluates a constant definition before the search.
        Form::Named(_, args, _) if args.is_empty() && term.is_constant() => false,
        Form::Named(_, _, body) | Form::Shared(body, Lifetime::Derived) | Form::Bind(Quantifier::Forall, _, body) => {
            any(&mut [body].into_iter())
        }
        Form::Op(Builtin::Or, _) | Form::Bind(Quantifier::Exists, ..) => true,
        Form::Scope(_, body) => any(&mut [body].into_iter()),
        Form::Call(call) => call.function.as_ref().is_some_and(|function| {
            !function.is_table || function.info().traits.intersects(Traits::STATE) || !function.info().free.is_empty()
        }),
        Form::Op(Builtin::Apply, args) if let Form::Bind(Quantifier::Function, _, body) = &args[0].bare().form => {
            !args[0].is_constant() && any(&mut [body].into_iter())
        }
        Form::Op(Builtin::And, args) => any(&mut args.iter()),
        Form::Op(Builtin::Implies, args) => any(&mut args.iter().skip(1)),
        Form::If(_, then, otherwise) => any(&mut [then, otherwise].into_iter()),
        Form::Case(arms, other) => any(&mut arms.iter().map(|(_, body)| body).chain(other)),
        _ => false,
    }
}
