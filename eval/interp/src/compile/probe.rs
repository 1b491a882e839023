//! Code that counts coverage. A model without probes gets none of it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use primed_model::ProbeKind;

use super::Compiler;
use crate::machine::Machine;
use crate::machine::code::Run;
use crate::machine::steps::Action;
use crate::term::Term;

/// Counts the evaluations of one of the model's probes.
#[derive(Clone, Copy)]
pub struct Counter {
    probe: usize,
    /// What does not read the state is remembered wherever it is first evaluated, so it must count there.
    is_rigid: bool,
}

impl Counter {
    pub fn note(self, m: &Machine, has_held: bool) {
        if (m.run.is_stepping || self.is_rigid) && !m.run.quiet {
            m.world.hits[self.probe][usize::from(has_held)].fetch_add(1, Ordering::Relaxed);
        }
    }

    /// The same code, counted.
    pub(super) fn around<T: Copy + 'static>(self, code: Run<T>, holds: fn(T) -> bool) -> Run<T> {
        Rc::new(move |m| code(m).inspect(|result| self.note(m, holds(*result))))
    }

    /// An action holds if it comes to what follows it.
    pub(super) fn around_action(self, rest: Action, compile: impl FnOnce(Action) -> Action) -> Action {
        let has_held = Rc::new(Cell::new(false));
        let flag = has_held.clone();
        let action = compile(Rc::new(move |m| {
            let flow = rest(m);
            flag.set(true);
            flow
        }));
        Rc::new(move |m| {
            has_held.set(false);
            action(m).inspect(|_| self.note(m, has_held.get()))
        })
    }
}

impl Compiler<'_> {
    pub(super) fn is_probing(&self) -> bool {
        !self.m.world.hits.is_empty()
    }

    /// Of a guard or a disjunct.
    pub fn counter(&self, term: &Term) -> Option<Counter> {
        let probe = *self.m.specialised.probed.get(term)?;
        let is_condition = self.m.world.model.probes[probe].kind != ProbeKind::Branch;
        is_condition.then(|| Counter { probe, is_rigid: term.is_rigid() })
    }

    /// Of one of the branches of `whole`.
    pub(super) fn branch_counter(&self, whole: &Term, branch: &Term) -> Option<Counter> {
        Some(Counter { probe: *self.m.specialised.probed.get(branch)?, is_rigid: whole.is_rigid() })
    }
}
