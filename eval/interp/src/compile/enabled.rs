//! `ENABLED` and the composition of actions, which look at states that the search has not reached.

use std::rc::Rc;

use primed_text::Span;
use primed_value::Problem;

use super::action::{Choices, Mode};
use super::{Compiler, Context};
use crate::machine::Side;
use crate::machine::code::Test;
use crate::machine::steps::{Action, Aim, Flow, hand_over, until_stop};
use crate::term::Term;

impl Compiler<'_> {
    /// Whether an action can be completed from the values that the primed variables have.
    pub fn holds_as_action(&mut self, action: &Term, cx: Context) -> Test {
        let action = self.action(action, Mode::new(Aim::Next, Choices::Every, cx), Rc::new(|_| Ok(Flow::Stop)));
        Rc::new(move |m| Ok(action(m)? == Flow::Stop))
    }

    pub fn enabled(&mut self, action: &Term, span: Span, cx: Context) -> Test {
        let holds = self.holds_as_action(action, cx);
        Rc::new(move |m| match m.run.refuses_temporal {
            true => Err(m.raise(Problem::Temporal, span)),
            false => m.with_fresh_next(|m| holds(m)),
        })
    }

    pub fn composition(&mut self, first: &Term, second: &Term, span: Span, mode: Mode, rest: Action) -> Action {
        let [first, second] = [first, second].map(|part| self.action(part, mode, hand_over(Aim::Next, Flow::Continue)));
        Rc::new(move |m| {
            let weight = m.weight;
            let halfway = m.with_fresh_next(|m| m.outcomes_of(&first))?;
            until_stop(halfway, |halfway| {
                m.require_assigned(&halfway.values, Aim::Next, span)?;
                let middle = Side { values: halfway.values, stamp: m.tick() };
                let start = std::mem::replace(&mut m.cur, middle);
                let stage = m.packed.suspend();
                m.weight = halfway.weight;
                let ends = m.outcomes_of(&second);
                m.packed.resume(stage);
                (m.cur, m.weight) = (start, weight);
                until_stop(ends?, |end| m.resume(Aim::Next, end, &*rest))
            })
        })
    }
}
