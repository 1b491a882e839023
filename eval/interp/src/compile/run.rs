//! Quint's runs: `then`, `reps`, `expect` and `fail`, which take one random way through their actions.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;
use primed_value::{Problem, Value};

use super::action::{Choices, Mode};
use super::{Compiler, Context};
use crate::machine::code::Test;
use crate::machine::steps::{Action, Aim, Flow, Outcome, hand_over};
use crate::machine::{Machine, Res, Side};
use crate::term::{Form, Term};

type Attempt = Rc<dyn Fn(&mut Machine) -> Res<Option<Outcome>>>;

impl Compiler<'_> {
    fn one_way(&mut self, action: &Term, cx: Context) -> Attempt {
        let mode = Mode::new(Aim::Next, Choices::Random, cx);
        let action = self.action(action, mode, hand_over(Aim::Next, Flow::Stop));
        Rc::new(move |m| Ok(m.outcomes_of(&action)?.pop()))
    }

    /// Whether an action or a run succeeds.
    pub fn attempt(&mut self, action: &Term, cx: Context) -> Test {
        let action = self.one_way(action, cx);
        Rc::new(move |m| Ok(action(m)?.is_some()))
    }

    pub fn run_step(&mut self, op: Builtin, args: &[Term], span: Span, mode: Mode, rest: Action) -> Action {
        let cx = mode.cx;
        match (op, args) {
            (Builtin::Then, [first, second]) => {
                let (stuck, first, second) =
                    (last_part(first), self.one_way(first, cx), self.action(second, mode, rest));
                Rc::new(move |m| {
                    let outcome = first(m)?.ok_or_else(|| m.stuck_at(&stuck))?;
                    m.advance(outcome);
                    second(m)
                })
            }
            (Builtin::Expect, [action, condition]) => {
                let (stuck, action) = (last_part(action), self.one_way(action, cx));
                let (holds, condition) = (self.test(condition, cx), condition.clone());
                Rc::new(move |m| {
                    let outcome = action(m)?.ok_or_else(|| m.stuck_at(&stuck))?;
                    let after = Side { values: outcome.values.clone(), stamp: m.tick() };
                    let before = std::mem::replace(&mut m.cur, after);
                    if !holds(m).inspect_err(|_| m.run.record(&outcome))? {
                        m.run.record(&outcome);
                        return Err(m.refute(Problem::Expectation, &condition, condition.span));
                    }
                    m.cur = before;
                    m.resume(Aim::Next, outcome, &*rest)
                })
            }
            (Builtin::Reps, [count, body]) if let Form::Lambda(params, body) = &body.form => {
                let (count, index) = (self.value(count, cx), params[0]);
                let (stuck, body) = (last_part(body), self.one_way(body, cx.within(params)));
                Rc::new(move |m| {
                    let count = count.run(m)?;
                    let mut last = None;
                    for round in 0..m.locate(count.clamped(), span)? {
                        if let Some(outcome) = last.take() {
                            m.advance(outcome);
                        }
                        m.poll()?;
                        m.bind(index, Value::Int(round));
                        last = Some(body(m)?.ok_or_else(|| m.stuck_at(&stuck))?);
                    }
                    match last {
                        Some(outcome) => m.resume(Aim::Next, outcome, &*rest),
                        None => rest(m),
                    }
                })
            }
            _ => {
                let action = self.one_way(&args[0], cx);
                Rc::new(move |m| if action(m)?.is_none() { rest(m) } else { Ok(Flow::Continue) })
            }
        }
    }
}

/// The action that a run ends with.
fn last_part(run: &Term) -> Term {
    match &run.form {
        Form::Op(Builtin::Then, parts) => last_part(&parts[1]),
        _ => run.clone(),
    }
}
