//! The quick way through a state: every question is put to a plan of caches.

use primed_checker::Successors;

use super::explorer::{Explorer, Purpose};
use super::judge::choices_of;
use crate::cache::{Effects, Plan, Previewed, Templates};
use crate::machine::Machine;
use crate::state::Block;
use crate::temporal::{Closed, Parts, Steps};
use crate::term::Traits;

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
    shortcut: Shortcut,
    effects: Vec<u64>,
    /// For a state, its successor and the bits that matter, where they are wide.
    room: Vec<u64>,
}

/// A step that changes none of the bits that the conditions read of a stuttering step passes them as that does.
struct Shortcut {
    /// States to go before it is judged, or tried again.
    left: u32,
    /// The steps that it has saved since. `None` while it is not in use.
    saved: Option<u32>,
    is_possible: bool,
}

impl Shortcut {
    const TRIAL: u32 = 1 << 10;

    #[inline]
    fn is_on(&mut self) -> bool {
        if self.left == 0 {
            let pays = self.is_possible && self.saved.is_none_or(|saved| saved > 2 * Self::TRIAL);
            (self.left, self.saved) = if pays { (Self::TRIAL, Some(0)) } else { (64 * Self::TRIAL, None) };
        }
        self.left -= 1;
        self.saved.is_some()
    }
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
        let conditions = parts.constraints.iter().chain(&parts.action_constraints);
        let mut conditions = conditions.chain(parts.on_steps.iter().map(|property| &property.predicate));
        let is_possible = conditions.all(|condition| !condition.term.has(Traits::IMPURE));
        let shortcut = Shortcut { left: 0, saved: None, is_possible };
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
            shortcut,
            effects,
            room,
        }
    }

    /// Of the current block.
    #[inline]
    pub fn suspects_state(&mut self, m: &mut Machine, level: u64) -> bool {
        self.invariants.run(m).is_err() || !m.packed.out.is_empty() || (level == 1 && suspects(&mut self.initially, m))
    }

    /// Sets the bits that a step must leave alone to pass without being looked at.
    #[inline(always)]
    fn find_bits_that_matter(&mut self, m: &mut Machine, state: &[u64], bits: &mut [u64]) {
        if !self.shortcut.is_on() {
            return bits.fill(u64::MAX);
        }
        bits.fill(0);
        m.packed.overwrite_next(state);
        for (plan, block) in [
            (&mut self.constraints, Block::Cur),
            (&mut self.action_constraints, Block::Next),
            (&mut self.on_steps, Block::Next),
        ] {
            if let Some(plan) = plan {
                if !plan.is_silent(m) {
                    return bits.fill(u64::MAX);
                }
                m.packed.add_reads_from(block, bits);
            }
        }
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
            [a] => self.take_effects(&effects, &[a], &mut [0; 2], purpose, out),
            [a, b] => self.take_effects(&effects, &[a, b], &mut [0; 4], purpose, out),
            [a, b, c] => self.take_effects(&effects, &[a, b, c], &mut [0; 6], purpose, out),
            ref wide => {
                let mut room = std::mem::take(&mut plans.room);
                room.clear();
                room.extend_from_slice(wide);
                room.resize(3 * wide.len(), 0);
                let (state, spare) = room.split_at_mut(wide.len());
                let result = self.take_effects(&effects, state, spare, purpose, out);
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
        spare: &mut [u64],
        purpose: Purpose,
        out: &mut Successors,
    ) -> Option<()> {
        let (successor, matter) = spare.split_at_mut(state.len());
        let (checks_steps, has_keys) = (self.common.checks_steps, self.common.has_keys);
        if checks_steps {
            self.plans.as_mut()?.find_bits_that_matter(&mut self.m, state, matter);
        }
        for effect in Effects(effects) {
            out.count(effect.weight);
            if purpose == Purpose::Search {
                let fired = &mut self.fired[effect.action as usize];
                *fired = fired.saturating_add(effect.weight);
            }
            successor.copy_from_slice(state);
            if !effect.apply(successor) {
                continue;
            }
            if checks_steps {
                let plans = self.plans.as_mut()?;
                if state.iter().zip(&*successor).zip(&*matter).all(|((old, new), matter)| (old ^ new) & matter == 0) {
                    plans.shortcut.saved = plans.shortcut.saved.map(|saved| saved + 1);
                } else if !plans.admit(&mut self.m, state, successor, purpose)? {
                    continue;
                }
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
