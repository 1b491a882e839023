//! Code for the forms that bind a name to each element of a set.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;
use primed_value::listing::{Elements, MAX_BUILT};
use primed_value::symbolic::Symbolic;
use primed_value::{Attempt, Kind, Problem, Rule, ShapeId, Value, listing, sample, set};
use smallvec::SmallVec;

use super::sieve::Sieve;
use super::{Compiler, Context};
use crate::machine::code::{Code, Count, Test, Wanted};
use crate::machine::{Cell, Machine, Res};
use crate::term::{Assignee, Binder, Form, Holds, NO_SLOT, Quantifier, Term, Traits};

/// The set that a name ranges over.
pub struct Domain {
    pub target: Assignee,
    pub span: Span,
    code: Code,
    /// Whether it may be part of the state, and has no effects.
    is_place: bool,
    sieve: Option<Sieve>,
}

impl Domain {
    pub fn set(&self, m: &mut Machine) -> Res<Value> {
        self.code.run(m).and_then(|set| m.force(set))
    }

    #[inline(always)]
    pub fn elements(&self, m: &mut Machine) -> Res<Elements> {
        if let Some(sieve) = &self.sieve
            && let Some(set) = sieve.sift(m, &self.target, self.span)?
        {
            return self.elements_of(m, set);
        }
        match self.code.run(m)? {
            Value::Heap(node) if matches!(node.kind, Kind::Set(_)) => Ok(Elements::Listed(node, 0)),
            set => self.elements_of(m, set),
        }
    }

    fn elements_of(&self, m: &mut Machine, set: Value) -> Res<Elements> {
        m.force(set).and_then(|set| m.locate(listing::elements(&set), self.span))
    }

    /// The collection whose keys it is, if it is that.
    pub fn collection(&self, m: &mut Machine) -> Res<Option<ShapeId>> {
        let Some(set) = self.is_place.then(|| self.code.run(m)).transpose()? else { return Ok(None) };
        Ok(m.packed.keys_in(&set).map(|(shape, _)| shape))
    }

    #[inline(always)]
    pub fn bind(&self, m: &mut Machine, element: Value) -> Res<()> {
        m.bind_target(&self.target, element, self.span)
    }

    /// The bindings that a loop is about to overwrite. An action needs them back, since the same loop may
    /// run again inside what follows it.
    pub fn outer(&self, m: &mut Machine) -> SmallVec<[Cell; 2]> {
        self.target.slots().iter().map(|slot| std::mem::take(m.cell_mut(*slot))).collect()
    }

    pub fn restore(&self, m: &mut Machine, outer: SmallVec<[Cell; 2]>) {
        self.target.slots().iter().zip(outer).for_each(|(slot, cell)| *m.cell_mut(*slot) = cell);
    }
}

impl Compiler<'_> {
    /// `matters` is the body with the truth for which an element has an effect.
    pub fn domain(&mut self, binder: &Binder, matters: Option<(&Term, bool)>, cx: Context) -> Domain {
        let sieve = matters.and_then(|(body, wanted)| self.sieve(binder, body, wanted, cx));
        let code = if matters.is_some() { self.lazy(&binder.domain, cx) } else { self.value(&binder.domain, cx) };
        let is_place = binder.domain.has(Traits::PLACE)
            && !binder.domain.has(Traits::IMPURE)
            && binder.domain.as_op(Builtin::Union).is_none();
        Domain { target: binder.target.clone(), span: binder.domain.span, code, is_place, sieve }
    }

    pub fn quantified(&mut self, quantifier: Quantifier, binder: &Binder, body: &Term, cx: Context) -> Test {
        let decisive = quantifier != Quantifier::Forall;
        let domain = self.domain(binder, Some((body, decisive)), cx);
        let body = self.test_in_loop(body, cx.within(binder.target.slots()));
        Rc::new(move |m| {
            for element in domain.elements(m)? {
                domain.bind(m, element)?;
                if body(m)? == decisive {
                    return Ok(decisive);
                }
            }
            Ok(!decisive)
        })
    }

    pub fn counted(&mut self, quantifier: Quantifier, binder: &Binder, body: &Term, cx: Context) -> Count {
        let adds = quantifier != Quantifier::Forall;
        let domain = self.domain(binder, adds.then_some((body, true)), cx);
        let body = self.count(body, cx.within(binder.target.slots()));
        Rc::new(move |m| {
            let mut total = u64::from(!adds);
            for element in domain.elements(m)? {
                domain.bind(m, element)?;
                total = if adds { total.saturating_add(body(m)?) } else { total.saturating_mul(body(m)?) };
                if total == 0 && !adds {
                    break;
                }
            }
            Ok(total)
        })
    }

    /// The size of a filtered set, without building it.
    pub fn size_of_filter(&mut self, filter: &Term, cx: Context) -> Option<Code> {
        let Form::Bind(Quantifier::Filter, binders, body) = &filter.form else { return None };
        let domain = self.domain(&binders[0], Some((body, true)), cx);
        let body = self.test_in_loop(body, cx.within(binders[0].target.slots()));
        Some(Code::new(move |m| {
            let mut size = 0;
            for element in domain.elements(m)? {
                domain.bind(m, element)?;
                size += i64::from(body(m)?);
            }
            Ok(Value::Int(size))
        }))
    }

    /// `\A x \in small : x \in large`
    pub fn each_is_in(&mut self, small: &Term, large: &Term, span: Span, cx: Context) -> Test {
        let (binder, element) = self.fresh_binder(small, large);
        self.quantified(Quantifier::Forall, &binder, &Term::op(Builtin::In, [element, large.clone()], span), cx)
    }

    /// A new name over `domain`, for a body that also uses `beside`.
    pub fn fresh_binder(&mut self, domain: &Term, beside: &Term) -> (Binder, Term) {
        let slot = self.m.new_slot_beside(domain.innermost().max(beside.innermost()).unwrap_or(NO_SLOT));
        let binder = Binder { target: Assignee::One(slot), names: Vec::new(), domain: domain.clone() };
        (binder, Term::new(Form::Slot(slot, Holds::Value), domain.span))
    }

    pub fn bound_value(&mut self, term: &Term, form: Quantifier, binders: &[Binder], body: &Term, cx: Context) -> Code {
        let span = term.span;
        let inner = binders.last().map_or(cx, |binder| cx.within(binder.target.slots()));
        match form {
            Quantifier::Forall | Quantifier::Exists => self.truth_value(term, cx),
            Quantifier::Pick if term.is_action() => self.truth_value(term, cx),
            Quantifier::Pick => {
                let (domain, body) = (self.domain(&binders[0], None, cx), self.value(body, inner));
                Code::new(move |m| {
                    let set = domain.set(m)?;
                    let element = m.allow_random().and_then(|()| sample(m, &set));
                    let Some(element) = m.locate(element, span)? else { return Ok(Value::False) };
                    domain.bind(m, element).and_then(|()| body.run(m))
                })
            }
            Quantifier::Choose => {
                let (domain, body) = (self.domain(&binders[0], Some((body, true)), cx), self.test_in_loop(body, inner));
                Code::new(move |m| {
                    for element in domain.elements(m)? {
                        domain.bind(m, element.clone())?;
                        if body(m)? {
                            return Ok(element);
                        }
                    }
                    let set = domain.set(m)?;
                    Err(m.raise_about(Problem::NothingToChoose(set), span, domain.span))
                })
            }
            Quantifier::Filter => self.filter(term, &binders[0], body, cx),
            Quantifier::SetMap => {
                let domains: Vec<Domain> = binders.iter().map(|binder| self.domain(binder, None, cx)).collect();
                let body = self.value_in_loop(body, inner);
                Code::new(move |m| {
                    let mut items = Vec::new();
                    for_each(m, &domains, &mut |m| {
                        push(&mut items, body.run(m)?).map_err(|problem| m.raise(*problem, span))
                    })?;
                    m.locate(set::collect(items), span)
                })
            }
            Quantifier::Function => self.function(term, binders, body, Wanted::Value, cx),
        }
    }

    fn filter(&mut self, term: &Term, binder: &Binder, body: &Term, cx: Context) -> Code {
        let (span, whole) = (term.span, term.clone());
        let domain = Rc::new(self.domain(binder, Some((body, true)), cx));
        let body = self.test_in_loop(body, cx.within(binder.target.slots()));
        let can_wait = self.is_lazy();
        Code::new(move |m| {
            let elements = match domain.elements(m) {
                Ok(elements) => elements,
                Err(_) => {
                    let fault = m.take_fault();
                    let Problem::Unlistable(base) = &fault.problem else { return Err(m.rethrow(fault)) };
                    if !can_wait || fault.span != Some(domain.span) {
                        return Err(m.rethrow(fault));
                    }
                    let (domain, body, base) = (domain.clone(), body.clone(), domain.set(m).unwrap_or(base.clone()));
                    let holds = move |m: &mut Machine, item: &Value| {
                        domain.bind(m, item.clone()).and_then(|()| body(m)).map(Value::from)
                    };
                    return Ok(Symbolic::Filter(Rule { domain: base, body: m.capture(&whole, Rc::new(holds))? }).into());
                }
            };
            let mut kept = Vec::new();
            for element in elements {
                domain.bind(m, element.clone())?;
                if body(m)? {
                    m.locate(push(&mut kept, element), span)?;
                }
            }
            Ok(Value::sorted_set(kept))
        })
    }
}

fn push(items: &mut Vec<Value>, item: Value) -> Attempt<()> {
    items.push(item);
    if items.len() > 4 * MAX_BUILT { Err(Box::new(Problem::TooManyValues)) } else { Ok(()) }
}

fn for_each(m: &mut Machine, domains: &[Domain], visit: &mut dyn FnMut(&mut Machine) -> Res<()>) -> Res<()> {
    let Some((first, rest)) = domains.split_first() else { return visit(m) };
    for element in first.elements(m)? {
        first.bind(m, element)?;
        if rest.is_empty() { visit(m)? } else { for_each(m, rest, visit)? }
    }
    Ok(())
}
