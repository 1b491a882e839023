//! Enumerates the initial states into the search.

use std::cell::RefCell;
use std::rc::Rc;

use primed_checker::Successors;
use primed_model::Builtin;

use super::judge::{choices_of, complete_action};
use super::{Halted, Run};
use crate::cache::{Plan, Templates};
use crate::compile::action::{Action, Aim, Choices, Flow, Mode};
use crate::compile::{Context, Detail};
use crate::fault::{Attempt, Problem};
use crate::machine::{Machine, Res};
use crate::temporal::Steps;
use crate::term::{Form, Term, Traits, variable_bit};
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

impl Found {
    fn pack(&mut self, m: &mut Machine, aim: Aim) -> Attempt<()> {
        let values = if aim == Aim::Next { &m.next.values } else { &m.cur.values };
        m.packed.lay_out(values)?;
        self.values.resize(values.len(), Value::Unset);
        for (variable, (known, value)) in self.values.iter_mut().zip(values).enumerate() {
            if !known.is_identical(value) {
                m.packed.repack(variable, value, &mut self.state)?;
                known.clone_from(value);
            }
        }
        Ok(())
    }

    fn add(&mut self, m: &mut Machine, aim: Aim) -> Attempt<()> {
        self.pack(m, aim)?;
        self.words.extend([self.state.len() as u64, m.weight]);
        self.words.extend_from_slice(&self.state);
        if self.words.len() > self.room { Err(Box::new(Problem::TooManyInitialStates)) } else { Ok(()) }
    }
}

/// Conjuncts that give every variable a value, and the condition after them, as in `TypeOK /\ Inv`.
fn generator_and_filter(m: &Machine, init: &Term) -> Option<(Term, Term)> {
    let (parts, mut missing) = (init.parts(Builtin::And), m.world.state_mask);
    let last = parts.iter().position(|part| {
        if let Form::Op(Builtin::Eq | Builtin::In | Builtin::SubsetEq, sides) = &part.bare().form
            && let Form::Var(variable) = sides[0].bare().form
        {
            missing &= !variable_bit(variable);
        }
        missing == 0
    })?;
    let (generator, filter) = parts.split_at(last + 1);
    let is_usable = !filter.is_empty() && m.cur.values.len() <= 128 && !init.has(Traits::IMPURE);
    is_usable.then(|| (Term::junction(Builtin::And, generator), Term::junction(Builtin::And, filter)))
}

/// Runs `rest` for the candidates that pass the filter. Once there have been many, it is put to caches.
fn filtered(m: &mut Machine, filter: &Term, found: Rc<RefCell<Found>>, rest: Action) -> Action {
    const FEW: u32 = 5_000;
    let holds = m.test(filter, Context::new(Detail::Bare));
    let plan = RefCell::new(Plan::violation(m, &mut Templates::default(), [&filter.clone().into()].into_iter()));
    let (left, sides) = (std::cell::Cell::new(FEW), RefCell::new([m.cur.clone(), m.next.clone()]));
    Rc::new(move |m| {
        left.set(left.get().saturating_sub(1));
        let mut is_kept = None;
        if left.get() == 0 && found.borrow_mut().pack(m, Aim::Current).is_ok() {
            let [cur, next] = &mut *sides.borrow_mut();
            let mut swap = |m: &mut Machine| {
                std::mem::swap(&mut m.cur, cur);
                std::mem::swap(&mut m.next, next);
                m.packed.leave();
            };
            swap(m);
            m.packed.set_current(&found.borrow().state);
            is_kept = plan.borrow_mut().run(m).ok().map(|()| m.packed.out.is_empty());
            swap(m);
        }
        if is_kept.map_or_else(|| holds(m), Ok)? { rest(m) } else { Ok(Flow::Continue) }
    })
}

fn enumerate(m: &mut Machine, steps: &Steps, detail: Detail, (room, caches): (usize, bool)) -> (Vec<u64>, Res<Flow>) {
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
    let is_split = caches && detail == Detail::Bare && aim == Aim::Current && mode.choices == Choices::Counted;
    let (init, end) = match generator_and_filter(m, &steps.init).filter(|_| is_split) {
        Some((generator, filter)) => (generator, filtered(m, &filter, found.clone(), end)),
        None => (steps.init.clone(), end),
    };
    let result = complete_action(m, &init, mode, end)(m);
    (found.take().words, result)
}

impl Run<'_> {
    /// An error is returned apart, since a violation in the states before it comes first.
    pub(super) fn add_initial_states(&mut self, steps: &Steps) -> Result<Option<Box<crate::Report>>, Halted> {
        let (m, means) = (&mut self.own.m, (self.model.options.memory / 64, self.model.common.caches));
        let detail = if m.world.is_sequential { Detail::Traced } else { Detail::Bare };
        let (words, result) = enumerate(m, steps, detail, means);
        let mut failure = result.err().map(|_| Box::new(m.report_fault()));
        if failure.is_some() && detail == Detail::Bare && !m.world.is_interrupted() {
            m.host.quiet = true;
            failure =
                enumerate(m, steps, Detail::Traced, means).1.err().map(|_| Box::new(m.report_fault())).or(failure);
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
