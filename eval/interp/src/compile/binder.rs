//! Code for the forms that bind a name to each element of a set.

use std::cell::RefCell;
use std::rc::Rc;

use primed_model::Builtin;
use primed_state::Selection;
use primed_text::Span;
use primed_value::listing::{Elements, MAX_BUILT};
use primed_value::symbolic::Symbolic;
use primed_value::{Attempt, Kind, Problem, Rule, Value, listing, sample, set};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Compiler, Context};
use crate::machine::code::{Code, Count, Test, Wanted};
use crate::machine::{Cell, Machine, Res};
use crate::term::{Assignee, Binder, Form, Holds, NO_SLOT, Quantifier, Slot, Term, Traits};

/// The part of a loop's body that does not depend on the state, and says which elements can matter.
/// Of a set stored as bits, only those are read.
struct Sieve {
    matters: Test,
    /// The other names that it uses.
    inputs: Vec<Slot>,
    selections: RefCell<FxHashMap<SmallVec<[Value; 4]>, Selection>>,
}

/// The set that a name ranges over.
pub struct Domain {
    pub target: Assignee,
    pub span: Span,
    code: Code,
    sieve: Option<Sieve>,
}

impl Domain {
    pub fn set(&self, m: &mut Machine) -> Res<Value> {
        self.code.run(m).and_then(|set| m.force(set))
    }

    #[inline(always)]
    pub fn elements(&self, m: &mut Machine) -> Res<Elements> {
        match self.code.run(m)? {
            Value::Heap(node) if matches!(node.kind, Kind::Set(_)) => Ok(Elements::Listed(node, 0)),
            set => self.elements_of(m, set),
        }
    }

    fn elements_of(&self, m: &mut Machine, mut set: Value) -> Res<Elements> {
        if set.is_lazy() {
            set = self.sifted(m, set)?;
        }
        m.locate(listing::elements(&set), self.span)
    }

    /// At least the elements that can matter.
    fn sifted(&self, m: &mut Machine, set: Value) -> Res<Value> {
        const MOST_SELECTIONS: usize = 1 << 12;
        let (Some(sieve), Some(bits)) = (&self.sieve, m.packed.plain_bit_set(&set)) else { return m.force(set) };
        let mut key: SmallVec<[Value; 4]> = SmallVec::new();
        key.push(Value::from(bits.0 as usize));
        for input in &sieve.inputs {
            let value = m.cell(*input).value.clone();
            if matches!(value.kind(), Some(Kind::Failed(_))) {
                return m.force(set);
            }
            key.push(m.force(value)?);
        }
        let Ok(mut selections) = sieve.selections.try_borrow_mut() else { return m.force(set) };
        if selections.len() >= MOST_SELECTIONS && !selections.contains_key(&key) {
            return m.force(set);
        }
        let selection = selections.entry(key).or_default();
        while let Some(element) = m.packed.unsifted(bits, selection) {
            let matters = m.bind_target(&self.target, element, self.span).and_then(|()| (sieve.matters)(m));
            let matters = m.catch(matters)?.unwrap_or(true);
            m.packed.sift(bits, selection, matters);
        }
        Ok(m.packed.selected(&set, bits, selection))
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

/// Leading conjuncts that do not depend on the state, and that hold whenever `body` has the `wanted` truth.
/// Returns whether they are all there is to it.
fn rigid_prefix(body: &Term, wanted: bool, prefix: &mut Vec<Term>) -> bool {
    let literal = || if wanted { body.clone() } else { body.negated() };
    if body.is_rigid() {
        prefix.push(literal());
        return true;
    }
    match (&body.bare().form, wanted) {
        (Form::Op(Builtin::And, parts), true) | (Form::Op(Builtin::Or, parts), false) => {
            parts.iter().all(|part| rigid_prefix(part, wanted, prefix))
        }
        (Form::Op(Builtin::Implies, parts), false) => {
            rigid_prefix(&parts[0], true, prefix) && rigid_prefix(&parts[1], false, prefix)
        }
        (Form::Op(Builtin::Not, parts), _) => rigid_prefix(&parts[0], !wanted, prefix),
        (Form::Op(Builtin::Or, parts), true) | (Form::Op(Builtin::And, parts), false) => {
            let alternative = |part: &Term| {
                let mut own = Vec::new();
                rigid_prefix(part, wanted, &mut own);
                (!own.is_empty()).then(|| Term::junction(Builtin::And, &own))
            };
            if let Some(alternatives) = parts.iter().map(alternative).collect::<Option<Vec<_>>>() {
                prefix.push(Term::op(Builtin::Or, alternatives, body.span));
            }
            false
        }
        _ => false,
    }
}

impl Compiler<'_> {
    /// `matters` is the body with the truth for which an element has an effect.
    pub fn domain(&mut self, binder: &Binder, matters: Option<(&Term, bool)>, cx: Context) -> Domain {
        let mut prefix = Vec::new();
        if let Some((body, wanted)) = matters.filter(|_| binder.domain.has(Traits::PLACE)) {
            rigid_prefix(body, wanted, &mut prefix);
        }
        let sieve = (!prefix.is_empty()).then(|| {
            let prefix = Term::junction(Builtin::And, &prefix);
            let inputs =
                prefix.info.free.iter().filter(|slot| !binder.target.slots().contains(slot)).copied().collect();
            Sieve {
                matters: self.test(&prefix, cx.within(binder.target.slots())),
                inputs,
                selections: RefCell::default(),
            }
        });
        let code = if sieve.is_some() { self.lazy(&binder.domain, cx) } else { self.value(&binder.domain, cx) };
        Domain { target: binder.target.clone(), span: binder.domain.span, code, sieve }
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
