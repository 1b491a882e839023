//! The choices of an action: all of them in order, at random, or as a replayed trace made them.

use std::cell::RefCell;
use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;
use rand::Rng;
use smallvec::SmallVec;

use super::action::{Action, Choices, Flow, Mode, until_stop};
use super::{Context, Domain, Test, is_wider_than};
use crate::machine::{Machine, Res};
use crate::term::{Binder, Form, Quantifier, Slot, Term, Traits};
use crate::value::symbolic::{self, Symbolic};
use crate::value::{Kind, Rule, Value, function, set};

/// Quint tries another element after a failed `nondet` only in a set no larger than this.
const MOST_RETRIED: usize = 99;

/// The first guards of an action, as far as they do not depend on `slot` or on a name inside it.
fn opening_guards(term: &Term, slot: Slot, guards: &mut Vec<Term>) -> bool {
    if !term.is_action() && !term.has(Traits::IMPURE | Traits::NEXT) && term.innermost() < Some(slot) {
        guards.push(term.clone());
        return true;
    }
    match &term.bare().form {
        Form::Op(Builtin::And, parts) => parts.iter().all(|part| opening_guards(part, slot, guards)),
        Form::After(_, body) | Form::Bind(Quantifier::Pick | Quantifier::Exists, _, body) => {
            opening_guards(body, slot, guards);
            false
        }
        _ => false,
    }
}

impl Machine {
    /// Looks for one function of a large function set that will do, choosing a value only for the keys that the
    /// action looks at. `None` if that does not apply, or the action needs the whole function.
    fn key_by_key(&mut self, set: &Value, take: &dyn Fn(&mut Machine, Value) -> Res<Flow>) -> Res<Option<Flow>> {
        let Some(Symbolic::Functions(style, keys, values)) = Symbolic::of(set) else { return Ok(None) };
        let is_due =
            is_wider_than(set, MOST_RETRIED) && self.host.replay.as_ref().is_some_and(|guidance| guidance.wants_one);
        let (true, Ok(keys), Ok(values)) = (is_due, keys.flat(), set::items(values)) else { return Ok(None) };
        let values: Rc<[Value]> = values.into();
        // The keys in the order in which they were first looked at, each with the number of its value.
        let chosen: Rc<RefCell<Vec<(Value, usize)>>> = Rc::default();
        let (known, options) = (chosen.clone(), values.clone());
        let body = Rc::new(move |_: &mut Machine, key: &Value| {
            let mut known = known.borrow_mut();
            let number = known.iter().find(|(own, _)| own == key).map(|(_, number)| *number);
            known.extend(number.is_none().then(|| (key.clone(), 0)));
            Ok(options[number.unwrap_or(0)].clone())
        });
        let partial = Value::from(Kind::Rule(Box::new(Rule { domain: keys.clone(), body: body.clone() })));
        let mark = self.outcomes.len();
        loop {
            let flow = take(self, partial.clone());
            match self.catch(flow)? {
                Ok(Flow::Continue) => {}
                Ok(Flow::Stop) => {
                    // The step is taken again with the whole function, so that no state holds the partial one.
                    self.outcomes.truncate(mark);
                    let all =
                        set::items(keys).unwrap_or_default().iter().map(|key| body(self, key)).collect::<Res<_>>()?;
                    return Ok(Some(take(self, function::over(*style, keys, all))?).filter(|flow| *flow == Flow::Stop));
                }
                Err(_) => return Ok(None),
            }
            let mut chosen = chosen.borrow_mut();
            while chosen.pop_if(|(_, number)| *number + 1 == values.len()).is_some() {}
            let Some((_, number)) = chosen.last_mut() else { return Ok(Some(Flow::Continue)) };
            *number += 1;
        }
    }

    /// A test of whether an action is disabled whatever is chosen for it.
    pub(super) fn hopeless(&mut self, binder: &Binder, body: &Term, cx: Context) -> Option<Test> {
        let mut guards = Vec::new();
        opening_guards(body, *binder.target.slots().first()?, &mut guards);
        let holds = (!guards.is_empty()).then(|| self.test(&Term::junction(Builtin::And, &guards), cx))?;
        // A guard that fails is an error only if there is something to choose.
        Some(Rc::new(move |m| {
            let holds = holds(m);
            Ok(matches!(m.catch(holds)?, Ok(false)))
        }))
    }

    pub(super) fn in_random_order(
        &mut self,
        set: &Value,
        quantifier: Quantifier,
        span: Span,
        mut take: impl FnMut(&mut Machine, Value) -> Res<Flow>,
    ) -> Res<Flow> {
        const SAMPLES: usize = 100;
        if let Some(Symbolic::Subsets(base, None)) = Symbolic::of(set)
            && let Some(Kind::Set(items)) = base.kind()
            && items.len() <= MOST_RETRIED.ilog2() as usize
        {
            let subset = |bits: usize| {
                items.iter().enumerate().filter(move |(at, _)| bits >> at & 1 == 1).map(|(_, item)| item.clone())
            };
            return self
                .shuffled(1 << items.len(), |m, bits| take(m, Value::sorted_set(subset(bits).collect::<Vec<_>>())));
        }
        if !is_wider_than(set, MOST_RETRIED) {
            let items = self.locate(set::items(set), span)?;
            return self.shuffled(items.len(), |m, at| take(m, items[at].clone()));
        }
        for _ in 0..if quantifier == Quantifier::Pick { 1 } else { SAMPLES } {
            let element = symbolic::sample(self, set);
            if let Some(element) = self.locate(element, span)?
                && take(self, element)? == Flow::Stop
            {
                return Ok(Flow::Stop);
            }
        }
        let rest = (quantifier != Quantifier::Pick).then(|| symbolic::elements(set).ok());
        until_stop(rest.flatten().into_iter().flatten(), |element| take(self, element))
    }

    #[inline]
    pub(super) fn shuffled(
        &mut self,
        count: usize,
        mut take: impl FnMut(&mut Machine, usize) -> Res<Flow>,
    ) -> Res<Flow> {
        let mut left: SmallVec<[u32; 32]> = (0..count as u32).collect();
        while !left.is_empty() {
            let at = left.swap_remove(((u64::from(self.rng.random::<u32>()) * left.len() as u64) >> 32) as usize);
            if take(self, at as usize)? == Flow::Stop {
                return Ok(Flow::Stop);
            }
        }
        Ok(Flow::Continue)
    }
}

pub(super) fn noting_pick(binder: &Binder, body: Action) -> Action {
    let binder = binder.clone();
    Rc::new(move |m| {
        let mark = m.host.picks.len();
        for (name, slot) in binder.names.iter().zip(binder.target.slots()) {
            m.host.picks.push((*name, m.cell(*slot).value.clone()));
        }
        let flow = body(m);
        m.host.picks.truncate(mark);
        flow
    })
}

pub(super) fn choice(quantifier: Quantifier, binder: &Binder, domain: Domain, mode: Mode, body: Action) -> Action {
    let name = binder.names.first().copied();
    Rc::new(move |m| {
        let take = |m: &mut Machine, element| domain.bind(m, element).and_then(|()| body(m));
        let each = |m: &mut Machine| {
            if mode.choices == Choices::Random {
                return domain.set(m).and_then(|set| m.in_random_order(&set, quantifier, domain.span, take));
            }
            if m.host.replay.is_some() {
                if let Some(picks) = m.picks_to_replay(name, &domain)? {
                    return until_stop(picks, |pick| take(m, pick));
                }
                if let Some(flow) = domain.set(m).and_then(|set| m.key_by_key(&set, &take))? {
                    return Ok(flow);
                }
            }
            let elements = domain.elements(m)?;
            until_stop(elements, |element| take(m, element))
        };
        let outer = domain.outer(m);
        let flow = each(m);
        domain.restore(m, outer);
        flow
    })
}
