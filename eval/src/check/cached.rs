//! The quick way through states: every question is put to a plan of caches, for a batch at a time.
//!
//! Each function here gives `None` if anything seems wrong with any of the states, and has then added nothing.

use primed_checker::{States, Successors};

use super::conditions::Conditions;
use super::explorer::{Explorer, Purpose};
use super::judge::choices_of;
use super::taken::Taken;
use crate::cache::{Batch, Effects, Output, Outputs, Plan, Templates};
use crate::machine::Machine;
use crate::temporal::{Parts, Steps};

pub(super) struct Plans {
    pub templates: Templates,
    next: Plan,
    invariants: Plan,
    initially: Option<Plan>,
    conditions: Conditions,
    /// Of states, and of steps.
    pub labels: Option<[Plan; 2]>,
    pub batch: Batch,
    pub outputs: Outputs,
    pub taken: Taken,
    keys: Vec<u64>,
}

impl Plans {
    pub fn new(m: &mut Machine, parts: &Parts, steps: &Steps) -> Self {
        let mut templates = Templates::default();
        let initially = Plan::any_violation(m, &mut templates, parts.initially.iter().map(|it| &it.predicate));
        let conditions = Conditions::new(m, &mut templates, parts);
        let invariants = Plan::violation(m, &mut templates, parts.invariants.iter().map(|it| &it.predicate));
        let next = Plan::successors(m, &steps.next, choices_of(m));
        let (labels, batch, outputs, taken, keys) = Default::default();
        Self { templates, next, invariants, initially, conditions, labels, batch, outputs, taken, keys }
    }

    /// Leaves the steps in `outputs`, and their successors in `taken`.
    #[inline(never)]
    pub fn take_steps(&mut self, m: &mut Machine, states: States, purpose: Purpose) -> Option<()> {
        // Output that is under way refers to effects, so they are only dropped here.
        if m.packed.effects.bytes() > m.packed.cache_budget / 4 {
            m.packed.effects = Default::default();
            m.packed.empty_caches();
        }
        self.batch.load(&m.packed, states, 0..states.count);
        let stuck = self.outputs.gather(m, &mut self.next, &mut self.batch)?;
        if stuck > 0 && m.world.model.check_deadlock && purpose == Purpose::Search {
            return None;
        }
        let mut padded = Vec::new();
        let (states, steps) = (states.widened(m.packed.width(), &mut padded), self.outputs.list());
        self.taken.take(states, steps, &m.packed.effects);
        let invariants = (purpose == Purpose::Search).then_some(&mut self.invariants);
        self.conditions.admit(m, &mut self.batch, (states, steps), &mut self.taken, invariants)
    }
}

impl Explorer {
    pub(super) fn check_cached(&mut self, states: States) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.host.level = self.level;
        plans.batch.load(&m.packed, states, 0..states.count);
        let rows = &mut plans.batch.rows();
        self.premises.watch_cached(m, &mut plans.batch, rows);
        let initially = plans.initially.as_mut().filter(|_| self.level == 1);
        let mut all = [&mut plans.invariants].into_iter().chain(initially);
        all.all(|plan| plan.is_silent_on(m, &mut plans.batch, rows)).then_some(())
    }

    pub(super) fn expand_cached(&mut self, states: States, out: &mut Successors) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.host.level = self.level;
        plans.take_steps(m, states, Purpose::Search)?;
        let (steps, taken) = (plans.outputs.list(), &plans.taken);
        let (mut keys, mut states) = (taken.successors(), None);
        if self.common.has_keys {
            // A view may read the level, which is the successor's.
            m.host.level += 1;
            (keys, states) = (self.keys.of_all(m, taken.kept(), keys, &mut plans.keys).ok()?, Some(keys));
        }
        let effects = &m.packed.effects;
        out.add_steps(taken.kept(), keys, states, |at| taken.step(steps, effects, at));
        out.count(taken.generated());
        count_firings(&mut self.fired, steps, effects);
        Some(())
    }
}

#[inline(never)]
fn count_firings(fired: &mut [u64], steps: &[Output], effects: &Effects) {
    let effects = effects.all();
    for effect in steps.iter().map(|step| &effects[step.number()]) {
        let fired = &mut fired[effect.action as usize];
        *fired = fired.saturating_add(effect.weight);
    }
}
