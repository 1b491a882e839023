//! Questions about one state at a time, each through a plan of its own.

use std::iter::once;

use primed_system::{Rows, States};

use super::Explorer;
use crate::judge::choices_of;
use crate::parts::Closed;
use crate::plan::Plan;
use crate::plan::template::Templates;

pub struct Question {
    about: Closed,
    is_action: bool,
    /// It is made when the question is first put.
    plan: Option<Plan>,
}

impl Question {
    pub fn truth(predicate: Closed) -> Self {
        Self { about: predicate, is_action: false, plan: None }
    }

    pub fn steps(action: Closed) -> Self {
        Self { about: action, is_action: true, plan: None }
    }
}

impl Explorer {
    /// Leaves the plan's output with the machine.
    fn ask(&mut self, question: &mut Question, state: &[u64]) -> Option<()> {
        let (m, Question { about, is_action, plan }) = (&mut self.m, question);
        let plan = plan.get_or_insert_with(|| match is_action {
            true => Plan::successors(m, about, choices_of(m)),
            false => Plan::violation(m, &mut Templates::default(), [&*about].into_iter()),
        });
        m.packed.set_current(state);
        m.packed.reads.clear();
        m.caches.out.clear();
        let was_quiet = std::mem::replace(&mut m.run.quiet, true);
        let result = plan.append::<false>(m).map_err(|_| m.take_fault());
        m.run.quiet = was_quiet;
        result.ok()
    }

    /// `None` if evaluation fails.
    pub fn holds(&mut self, predicate: &mut Question, state: &[u64]) -> Option<bool> {
        let holds = self.ask(predicate, state).map(|()| self.m.caches.out.is_empty());
        self.m.caches.out.clear();
        holds
    }

    /// Adds the successors by an action. `None` if evaluation fails.
    pub fn take(&mut self, action: &mut Question, state: &[u64], successors: &mut Rows) -> Option<()> {
        let asked = self.ask(action, state);
        let (m, mut padded) = (&mut self.m, Vec::new());
        let effects = std::mem::take(&mut m.caches.out);
        for effect in asked.map(|()| effects)? {
            // A change to a collection may widen the layout, and the step must then be taken again.
            let successor = loop {
                let state = States::one(state).widened(m.packed.width(), &mut padded).words;
                let mut successor = state.to_vec();
                m.caches.effects.catch_up(&m.packed.updates);
                m.caches.effects.all()[effect as usize].apply(state, &mut successor);
                m.caches.effects.rewrite(&mut m.packed, once(effect as usize), &mut successor, &mut [false]).ok()?;
                if successor.len() >= m.packed.width() {
                    break successor;
                }
            };
            successors.push(&successor);
        }
        Some(())
    }
}
