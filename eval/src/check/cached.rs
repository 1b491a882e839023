//! The quick way through a state: every question is put to a plan of caches.

use primed_checker::Successors;

use super::explorer::{Explorer, Purpose};
use super::judge::choices_of;
use crate::cache::{Effects, Plan, Previewed, Templates};
use crate::machine::Machine;
use crate::temporal::{Closed, Parts, Steps};

pub(super) struct Plans {
    pub templates: Templates,
    pub next: Previewed,
    pub invariants: Previewed,
    initially: Option<Plan>,
    on_steps: Option<Plan>,
    constraints: Option<Plan>,
    action_constraints: Option<Plan>,
    /// Of states, and of steps.
    pub labels: Option<[Plan; 2]>,
    effects: Vec<u64>,
    /// For a state and its successor, where they are wide.
    room: Vec<u64>,
}

#[inline(always)]
fn suspects(plan: &mut Option<Plan>, m: &mut Machine) -> bool {
    plan.as_mut().is_some_and(|plan| plan.suspects(m))
}

/// `None` if the plan fails.
#[inline(always)]
fn rejects(plan: Option<&mut Plan>, m: &mut Machine) -> Option<bool> {
    plan.map_or(Some(false), |plan| plan.run(m).ok().map(|()| !m.packed.out.is_empty()))
}

impl Plans {
    pub fn new(m: &mut Machine, parts: &Parts, steps: &Steps) -> Self {
        let mut templates = Templates::default();
        let mut plan =
            |all: Vec<&Closed>| (!all.is_empty()).then(|| Plan::violation(m, &mut templates, all.into_iter()));
        let [initially, on_steps] = [&parts.initially, &parts.on_steps]
            .map(|all| plan(all.iter().map(|property| &property.predicate).collect()));
        let [constraints, action_constraints] =
            [&parts.constraints, &parts.action_constraints].map(|all| plan(all.iter().collect()));
        let invariants = parts.invariants.iter().map(|property| &property.predicate);
        let invariants = Previewed::violation(Plan::violation(m, &mut templates, invariants));
        let next = Previewed::successors(Plan::successors(m, &steps.next, choices_of(m)));
        let (labels, effects, room) = Default::default();
        Self {
            templates,
            next,
            invariants,
            initially,
            on_steps,
            constraints,
            action_constraints,
            labels,
            effects,
            room,
        }
    }

    /// Of the current block.
    #[inline]
    pub fn suspects_state(&mut self, m: &mut Machine, level: u64) -> bool {
        self.invariants.run(m).is_err() || !m.packed.out.is_empty() || (level == 1 && suspects(&mut self.initially, m))
    }

    /// Whether the model keeps a step. `None` if something about it seems wrong.
    #[inline(always)]
    fn admit(&mut self, m: &mut Machine, state: &[u64], successor: &[u64], purpose: Purpose) -> Option<bool> {
        let at_successor = |m: &mut Machine, plan: Option<&mut Plan>| {
            m.packed.overwrite_current(successor);
            m.host.level += 1;
            let is_rejected = rejects(plan, m);
            m.host.level -= 1;
            m.packed.overwrite_current(state);
            is_rejected
        };
        let mut is_kept = self.constraints.is_none() || !at_successor(m, self.constraints.as_mut())?;
        if self.action_constraints.is_some() || self.on_steps.is_some() {
            m.packed.overwrite_next(successor);
            is_kept = is_kept && !rejects(self.action_constraints.as_mut(), m)?;
            if purpose == Purpose::Search && suspects(&mut self.on_steps, m) {
                return None;
            }
        }
        if !is_kept && purpose == Purpose::Search && at_successor(m, Some(self.invariants.plan()))? {
            None
        } else {
            Some(is_kept)
        }
    }
}

impl Explorer {
    /// `None` if the judge must look at this state.
    #[inline]
    pub(super) fn expand_cached(&mut self, state: &[u64], purpose: Purpose, out: &mut Successors) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.packed.set_current(state);
        plans.next.run(m).ok()?;
        if m.packed.out.is_empty() {
            return (!m.world.model.check_deadlock).then_some(());
        }
        let effects = std::mem::replace(&mut m.packed.out, std::mem::take(&mut plans.effects));
        // With its width known, a state stays in registers.
        let result = match *m.packed.current() {
            [a] => self.take_effects(&effects, &[a], &mut [0], purpose, out),
            [a, b] => self.take_effects(&effects, &[a, b], &mut [0; 2], purpose, out),
            [a, b, c] => self.take_effects(&effects, &[a, b, c], &mut [0; 3], purpose, out),
            ref wide => {
                let mut room = std::mem::take(&mut plans.room);
                room.clear();
                room.extend_from_slice(wide);
                room.extend_from_slice(wide);
                let (state, successor) = room.split_at_mut(wide.len());
                let result = self.take_effects(&effects, state, successor, purpose, out);
                self.plans.as_mut()?.room = room;
                result
            }
        };
        self.plans.as_mut()?.effects = effects;
        result
    }

    #[inline(always)]
    fn take_effects(
        &mut self,
        effects: &[u64],
        state: &[u64],
        successor: &mut [u64],
        purpose: Purpose,
        out: &mut Successors,
    ) -> Option<()> {
        let (checks_steps, has_keys) = (self.common.checks_steps, self.common.has_keys);
        for effect in Effects(effects) {
            out.count(effect.weight);
            if purpose == Purpose::Search {
                let fired = &mut self.fired[effect.action as usize];
                *fired = fired.saturating_add(effect.weight);
            }
            successor.copy_from_slice(state);
            if !effect.apply(successor)
                || (checks_steps && !self.plans.as_mut()?.admit(&mut self.m, state, successor, purpose)?)
            {
                continue;
            }
            if purpose == Purpose::Graph {
                out.add(&[], successor, 0);
            } else if has_keys {
                // A view may read the level, which is the successor's.
                self.m.host.level += 1;
                let added = self.add(successor, None, effect.action, out);
                self.m.host.level -= 1;
                added.ok()?;
                // Finding a key may unpack another state.
                self.m.packed.overwrite_current(state);
            } else {
                out.add(successor, &[], effect.action);
            }
        }
        Some(())
    }
}
