//! What an action does as it runs: it gives variables values, goes on, and takes the values back.

use std::rc::Rc;

use primed_model::DefId;
use primed_text::Span;
use primed_value::{Attempt, Fault, Kind, Problem, Value, deep};

use super::history::StepNote;
use super::{Machine, Res, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Stop,
}

pub type Action = Rc<dyn Fn(&mut Machine) -> Res<Flow>>;

/// The variables that an action gives values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// A TLA+ initial predicate.
    Current,
    Next,
}

/// The end of an action that hands over what it assigned.
pub fn hand_over(aim: Aim, flow: Flow) -> Action {
    Rc::new(move |m| {
        let outcome =
            Outcome { values: m.side(aim).values.clone(), weight: m.weight, action: m.action, note: m.run.step_note() };
        m.outcomes.push(outcome);
        if m.outcomes.len() * (m.cur.values.len() + 8) * 4 * size_of::<Value>() > m.world.room {
            return Err(m.raise_unlocated(Problem::TooManySuccessors));
        }
        Ok(flow)
    })
}

/// The number of a definition as the name of a step. Zero is none.
pub fn action_number(def: DefId) -> u32 {
    def.0 + 1
}

pub fn until_stop<T>(items: impl IntoIterator<Item = T>, mut take: impl FnMut(T) -> Res<Flow>) -> Res<Flow> {
    for item in items {
        if take(item)? == Flow::Stop {
            return Ok(Flow::Stop);
        }
    }
    Ok(Flow::Continue)
}
/// One way to take an action.
#[derive(Clone)]
pub struct Outcome {
    pub values: Vec<Value>,
    pub weight: u64,
    pub action: u32,
    pub note: Option<Box<StepNote>>,
}
impl Machine {
    #[inline]
    pub fn side(&mut self, aim: Aim) -> &mut Side {
        if aim == Aim::Next { &mut self.next } else { &mut self.cur }
    }

    #[inline]
    pub fn assign(&mut self, aim: Aim, variable: usize, value: Value, rest: &Action) -> Res<Flow> {
        let stamp = self.tick();
        let side = self.side(aim);
        side.values[variable] = value;
        let outer = std::mem::replace(&mut side.stamp, stamp);
        let flow = rest(self);
        let side = self.side(aim);
        side.values[variable] = Value::Unset;
        side.stamp = outer;
        flow
    }

    /// When a step is matched against a given state, a value of another kind simply does not match.
    #[inline]
    pub fn as_match(&self, same: Attempt<bool>) -> Attempt<bool> {
        match same {
            Err(problem) if matches!(&*problem, Problem::Incomparable(a, b) if [a, b].iter().any(|side| matches!(side.kind(), Some(Kind::Rule(_))))) => {
                Err(problem)
            }
            Err(problem)
                if self.run.is_matching
                    && matches!(*problem, Problem::Incomparable(..) | Problem::ForeignElement { .. }) =>
            {
                Ok(false)
            }
            same => same,
        }
    }

    /// Runs an action that ends in [`hand_over`].
    pub fn outcomes_of(&mut self, action: &Action) -> Res<Vec<Outcome>> {
        let mark = self.outcomes.len();
        let flow = action(self);
        let outcomes = self.outcomes.split_off(mark);
        flow.map(|_| outcomes)
    }

    /// Runs `rest` as if the action that gave this outcome had just been taken.
    pub fn resume(&mut self, aim: Aim, outcome: Outcome, rest: &dyn Fn(&mut Machine) -> Res<Flow>) -> Res<Flow> {
        let side = Side { values: outcome.values, stamp: self.tick() };
        let outer = (std::mem::replace(self.side(aim), side), self.weight, self.action);
        (self.weight, self.action) = (outcome.weight, outcome.action);
        let note = self.run.resume(outcome.note);
        let flow = deep(|| rest(self));
        self.run.resume(note);
        (*self.side(aim), self.weight, self.action) = outer;
        flow
    }
    /// Runs `work` with no primed variable assigned.
    pub fn with_fresh_next<T>(&mut self, work: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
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

    pub fn require_assigned(&mut self, values: &[Value], aim: Aim, span: Span) -> Res<()> {
        let state = self.world.model.state.iter().map(|variable| variable.0 as usize);
        let variables: Vec<usize> = state.filter(|variable| values[*variable].is_unset()).collect();
        if variables.is_empty() {
            let mut plain = values.iter().filter(|value| value.kind().is_some());
            return self.locate(plain.try_for_each(Value::require_storable), span);
        }
        let program = &self.world.model.program;
        let step = self.run.step.as_ref().map(|step| program[step.def].span);
        let span = step.unwrap_or(span);
        let mut fault = Fault::new(Problem::Unassigned { variables, primed: aim == Aim::Next }, Some(span));
        fault.callers.extend(self.run.step.clone());
        Err(self.rethrow(fault))
    }
    /// Makes the state that an action led to the current one.
    pub fn advance(&mut self, outcome: Outcome) {
        self.run.record(&outcome);
        self.cur.values = outcome.values;
        self.next.values.fill(Value::Unset);
        self.restamp();
    }
}
