//! The choices of an action: all of them in order, at random, or as a replayed trace made them.

use std::rc::Rc;

use primed_model::Builtin;

use super::action::{Choices, Mode};
use super::binder::Domain;
use super::{Compiler, Context};
use crate::machine::Machine;
use crate::machine::choices::{MOST_IN_REACH, is_wider_than};
use crate::machine::code::Test;
use crate::machine::steps::{Action, until_stop};
use crate::term::{Binder, Form, Quantifier, Slot, Term, Traits};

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

impl Compiler<'_> {
    /// A test of whether an action is disabled whatever is chosen for it.
    pub fn hopeless(&mut self, binder: &Binder, body: &Term, cx: Context) -> Option<Test> {
        let mut guards = Vec::new();
        opening_guards(body, *binder.target.slots().first()?, &mut guards);
        let holds = (!guards.is_empty() && !self.is_probing())
            .then(|| self.test(&Term::junction(Builtin::And, &guards), cx))?;
        // A guard that fails is an error only if there is something to choose.
        Some(Rc::new(move |m| {
            let holds = holds(m);
            Ok(matches!(m.catch(holds)?, Ok(false)))
        }))
    }
}

pub fn noting_pick(binder: &Binder, body: Action) -> Action {
    let binder = binder.clone();
    Rc::new(move |m| {
        let mark = m.run.picks.len();
        for (name, slot) in binder.names.iter().zip(binder.target.slots()) {
            m.run.picks.push((*name, m.cell(*slot).value.clone()));
        }
        let flow = body(m);
        m.run.picks.truncate(mark);
        flow
    })
}

pub fn choice(quantifier: Quantifier, binder: &Binder, domain: Domain, mode: Mode, body: Action) -> Action {
    let name = binder.names.first().copied();
    Rc::new(move |m| {
        let take = |m: &mut Machine, element| domain.bind(m, element).and_then(|()| body(m));
        let each = |m: &mut Machine| {
            if mode.choices == Choices::Random {
                return domain.set(m).and_then(|set| m.in_random_order(&set, quantifier, domain.span, take));
            }
            if mode.choices == Choices::WithinReach
                && let set = domain.set(m)?
                && is_wider_than(&set, MOST_IN_REACH)
            {
                return m.some_of(&set, domain.span, take);
            }
            if m.run.replay.is_some() {
                if let Some(picks) = domain.set(m).and_then(|set| m.picks_to_replay(name, &set, domain.span))? {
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
