//! Enumerates the initial states into the search.

use std::cell::RefCell;
use std::rc::Rc;

use primed_checker::Successors;

use super::judge::{choices_of, complete_action};
use super::{Halted, Run};
use crate::compile::action::{Action, Aim, Flow, Mode};
use crate::compile::{Context, Detail};
use crate::fault::Problem;
use crate::machine::{Machine, Res};
use crate::temporal::Steps;
use crate::value::Value;

/// Packed states back to back, each after its width and its weight.
#[derive(Default)]
struct Found {
    words: Vec<u64>,
    /// The last state, as values and packed. The next one mostly has the same values.
    values: Vec<Value>,
    state: Vec<u64>,
    room: usize,
}

fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Heap(a), Value::Heap(b)) => Rc::ptr_eq(a, b),
        (Value::Heap(_) | Value::Unset, _) | (_, Value::Heap(_) | Value::Unset) => false,
        _ => a == b,
    }
}

impl Found {
    fn add(&mut self, m: &mut Machine, aim: Aim) -> crate::fault::Attempt<()> {
        let values = if aim == Aim::Next { &m.next.values } else { &m.cur.values };
        m.packed.lay_out(values)?;
        self.values.resize(values.len(), Value::Unset);
        for (variable, (known, value)) in self.values.iter_mut().zip(values).enumerate() {
            if !is_same(known, value) {
                m.packed.repack(variable, value, &mut self.state)?;
                known.clone_from(value);
            }
        }
        self.words.extend([self.state.len() as u64, m.weight]);
        self.words.extend_from_slice(&self.state);
        if self.words.len() > self.room { Err(Box::new(Problem::TooManyInitialStates)) } else { Ok(()) }
    }
}

fn enumerate(m: &mut Machine, steps: &Steps, detail: Detail, room: usize) -> (Vec<u64>, Res<Flow>) {
    let (aim, span) = (steps.init_aim, steps.init.bare().span);
    let found = Rc::new(RefCell::new(Found { room, ..Found::default() }));
    let sink = found.clone();
    let end: Action = Rc::new(move |m| {
        let added = sink.borrow_mut().add(m, aim);
        m.locate(added, span).map(|()| Flow::Continue)
    });
    let mode = Mode { aim, choices: choices_of(m), cx: Context::new(detail) };
    m.unload();
    (m.weight, m.host.level) = (1, 0);
    let result = complete_action(m, &steps.init, mode, end)(m);
    (found.take().words, result)
}

impl Run<'_> {
    /// An error is returned apart, since a violation in the states before it comes first.
    pub(super) fn add_initial_states(&mut self, steps: &Steps) -> Result<Option<Box<crate::Report>>, Halted> {
        let (m, room) = (&mut self.own.m, self.model.options.memory / 32);
        let detail = if m.world.is_sequential { Detail::Traced } else { Detail::Bare };
        let (words, result) = enumerate(m, steps, detail, room);
        let mut failure = result.err().map(|_| Box::new(m.report_fault()));
        if failure.is_some() && detail == Detail::Bare && !m.world.is_interrupted() {
            m.host.quiet = true;
            failure = enumerate(m, steps, Detail::Traced, room).1.err().map(|_| Box::new(m.report_fault())).or(failure);
            m.host.quiet = false;
        }
        let (mut rest, mut batch) = (&words[..], Successors::default());
        while let [width, weight, after @ ..] = rest {
            let (state, after) = after.split_at(*width as usize);
            rest = after;
            batch.count(*weight);
            if let Err(finding) = self.own.admit_initial(state, &mut batch) {
                let states = [self.own.m.packed.unpack(state)];
                failure = Some(Box::new(self.with_trace(*finding.report, &states)));
                break;
            }
            if batch.len() >= 1024 {
                self.search.add_initial(&batch)?;
                batch.clear();
            }
        }
        self.search.add_initial(&batch)?;
        Ok(failure)
    }
}
