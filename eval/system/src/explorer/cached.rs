//! The quick way through states: every question is put to a plan of caches, for a batch at a time.
//!
//! Each function here gives `None` if anything seems wrong with any of the states, and has then added nothing.

use primed_cache::{Batch, Effects};
use primed_interp::Machine;
use primed_system::{States, Successors};

use super::Explorer;
use crate::admit::Purpose;
use crate::conditions::Conditions;
use crate::judge::choices_of;
use crate::parts::{Parts, Steps};
use crate::plan::Plan;
use crate::plan::outputs::{Output, Outputs};
use crate::plan::template::Templates;
use crate::taken::Taken;

pub struct Plans {
    pub templates: Templates,
    next: Plan,
    invariants: Plan,
    initially: Option<Plan>,
    conditions: Conditions,
    /// One gives the labels of states, and the other those of steps.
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
        let next = Plan::successors(m, &steps.next.clone().into(), choices_of(m));
        let (labels, batch, outputs, taken, keys) = Default::default();
        Self { templates, next, invariants, initially, conditions, labels, batch, outputs, taken, keys }
    }

    /// Leaves the steps in `outputs`, and their successors in `taken`. Says how many states have no step.
    #[inline(never)]
    pub fn take_steps(&mut self, m: &mut Machine, states: States, purpose: Purpose) -> Option<usize> {
        // Output that is under way refers to effects, so they are only dropped here.
        if m.caches.effects.bytes() > m.caches.budget / 4 {
            m.caches.effects = Default::default();
            m.caches.effects.catch_up(&m.packed.updates);
            m.caches.empty(&mut m.packed);
        }
        self.batch.load(&m.packed, states, 0..states.count);
        let stuck = self.outputs.gather(m, &mut self.next, &mut self.batch)?;
        if stuck > 0 && m.world.model.check_deadlock && purpose == Purpose::Search {
            return None;
        }
        let (mut padded, steps) = (Vec::new(), self.outputs.list());
        let states = loop {
            let states = states.widened(m.packed.width(), &mut padded);
            m.caches.effects.catch_up(&m.packed.updates);
            self.taken.take(states, steps, &m.caches.effects);
            if m.caches.effects.has_rewrites() {
                self.taken.rewrite(&mut m.packed, steps, &mut m.caches.effects).ok()?;
            }
            if states.width >= m.packed.width() {
                break states;
            }
        };
        self.conditions.admit(m, &mut self.batch, (states, steps), &mut self.taken, &mut self.invariants, purpose)?;
        Some(stuck)
    }
}

impl Explorer {
    pub fn check_cached(&mut self, states: States) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.run.level = self.level;
        plans.batch.load(&m.packed, states, 0..states.count);
        let mut rows = plans.batch.rows();
        let rows = &mut rows[..];
        self.premises.watch_cached(m, &mut plans.batch, rows);
        let initially = plans.initially.as_mut().filter(|_| self.level == 1);
        [&mut plans.invariants]
            .into_iter()
            .chain(initially)
            .all(|plan| plan.is_silent_on(m, &mut plans.batch, rows))
            .then_some(())?;
        self.audit_checks(states)
    }

    pub fn expand_cached(&mut self, states: States, out: &mut Successors) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.run.level = self.level;
        if plans.take_steps(m, states, Purpose::Search)? > 0 {
            self.common.note_dead_end();
        }
        self.audit_steps(states)?;
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        let (steps, taken) = (plans.outputs.list(), &plans.taken);
        let (mut keys, mut states) = (taken.successors(), None);
        if self.common.gives_keys() {
            // A view may read the level, which is the successor's.
            m.run.level += 1;
            (keys, states) = (self.keys.of_all(m, taken.kept(), keys, &mut plans.keys).ok()?, Some(keys));
        }
        let effects = &m.caches.effects;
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
