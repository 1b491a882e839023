//! `ENABLED` and the composition of actions, which look at states that the search has not reached.

use std::rc::Rc;

use primed_text::Span;

use super::action::{Action, Aim, Choices, Flow, Mode, hand_over, until_stop};
use super::{Context, Test};
use crate::fault::Problem;
use crate::machine::{Machine, Res, Side};
use crate::term::Term;
use crate::value::Value;

impl Machine {
    /// Runs `work` with no primed variable assigned.
    fn with_fresh_next<T>(&mut self, work: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
        let fresh = Side { values: vec![Value::Unset; self.next.values.len()], stamp: self.tick() };
        let outer = (std::mem::replace(&mut self.next, fresh), self.weight);
        let stage = self.packed.without_next(self.shifted);
        let shifted = std::mem::take(&mut self.shifted);
        let result = work(self);
        self.packed.resume(stage);
        self.shifted = shifted;
        (self.next, self.weight) = outer;
        result
    }

    /// Whether an action can be completed from the values that the primed variables have.
    pub(super) fn holds_as_action(&mut self, action: &Term, cx: Context) -> Test {
        let action =
            self.action(action, Mode { aim: Aim::Next, choices: Choices::Every, cx }, Rc::new(|_| Ok(Flow::Stop)));
        Rc::new(move |m| Ok(action(m)? == Flow::Stop))
    }

    pub(super) fn enabled(&mut self, action: &Term, span: Span, cx: Context) -> Test {
        let holds = self.holds_as_action(action, cx);
        Rc::new(move |m| match m.host.refuses_temporal {
            true => Err(m.raise(Problem::Temporal, span)),
            false => m.with_fresh_next(|m| holds(m)),
        })
    }

    pub(super) fn composition(&mut self, first: &Term, second: &Term, span: Span, mode: Mode, rest: Action) -> Action {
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

    pub fn require_assigned(&mut self, values: &[Value], aim: Aim, span: Span) -> Res<()> {
        let state = self.world.model.state.iter().map(|variable| variable.0 as usize);
        let variables: Vec<usize> = state.filter(|variable| values[*variable].is_unset()).collect();
        if variables.is_empty() {
            return Ok(());
        }
        let program = &self.world.model.program;
        let step = self.host.step.as_ref().map(|step| program[step.def].span);
        let span = step.unwrap_or(span);
        let mut fault =
            crate::fault::Fault::new(Problem::Unassigned { variables, primed: aim == Aim::Next }, Some(span));
        fault.callers.extend(self.host.step.clone());
        Err(self.rethrow(fault))
    }
}
