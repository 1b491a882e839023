//! The quick way through states: every question is put to a plan of caches, for a batch at a time.
//!
//! Each function here gives `None` if anything seems wrong with any of the states, and has then added nothing.

use std::hint::select_unpredictable;

use primed_checker::{States, Step, Successors};

use super::conditions::Conditions;
use super::explorer::{Explorer, Purpose};
use super::judge::choices_of;
use crate::cache::{Batch, Effect, Outputs, Plan, Templates};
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

/// The steps from a batch of states that change something. Its buffers only grow.
#[derive(Default)]
pub(super) struct Taken {
    steps: Vec<Step>,
    words: Vec<u64>,
    count: usize,
    width: usize,
    generated: u64,
    /// What they added to the counts of actions.
    fired: Vec<(u32, u64)>,
}

impl Taken {
    pub fn steps(&self) -> &[Step] {
        &self.steps[..self.count]
    }

    pub fn successors(&self) -> States<'_> {
        States { words: &self.words[..self.count * self.width], width: self.width, count: self.count }
    }

    pub fn reject(&mut self, step: usize) {
        self.steps[step].is_kept = false;
    }

    /// One loop goes through all effects, so that nothing branches on how many a piece or a state has.
    #[inline(always)]
    fn apply(&mut self, pieces: &[(usize, &[u64])], states: &[u64], width: usize) {
        let most = pieces.iter().map(|(_, effects)| effects.len()).sum::<usize>() / Effect::SHORTEST;
        if self.steps.len() < most || self.words.len() < most * width {
            self.steps.resize(most, Step::default());
            self.words.resize(most * width, 0);
        }
        self.fired.clear();
        let (mut count, mut generated, mut at, mut done) = (0, 0u64, 0, 0);
        while let Some(&(parent, effects)) = pieces.get(at) {
            let effect = Effect::at(effects, done);
            done += effect.words();
            at += usize::from(done == effects.len());
            done = select_unpredictable(done == effects.len(), 0, done);

            generated = generated.saturating_add(effect.weight);
            self.fired.push((effect.action, effect.weight));
            self.steps[count] = Step { parent: parent as u16, is_kept: true, action: effect.action, generated };
            let successor = &mut self.words[count * width..][..width];
            successor.copy_from_slice(&states[parent * width..][..width]);
            count += usize::from(effect.apply(successor));
        }
        (self.count, self.width, self.generated) = (count, width, generated);
    }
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

    /// Leaves the steps in `taken`.
    #[inline(never)]
    pub fn take_steps(&mut self, m: &mut Machine, states: States, purpose: Purpose) -> Option<()> {
        let rows = self.batch.load(&m.packed, states, 0..states.count);
        self.outputs.gather(m, &mut self.next, &self.batch, rows)?;
        let pieces = self.outputs.pieces(&m.packed, rows);
        let may_be_stuck = !m.world.model.check_deadlock || purpose == Purpose::Graph;
        if !may_be_stuck
            && pieces.iter().fold(0u64, |rows, (row, _)| rows | 1 << row).count_ones() as usize != states.count
        {
            return None;
        }
        let (width, mut padded) = (m.packed.width(), Vec::new());
        let words = if width == states.width {
            states.words
        } else {
            states.iter().for_each(|state| padded.extend((0..width).map(|at| state.get(at).unwrap_or(&0))));
            &padded
        };
        // With its width known, a state stays in registers.
        match width {
            1 => self.taken.apply(&pieces, words, 1),
            2 => self.taken.apply(&pieces, words, 2),
            3 => self.taken.apply(&pieces, words, 3),
            4 => self.taken.apply(&pieces, words, 4),
            _ => self.taken.apply(&pieces, words, width),
        }
        let invariants = (purpose == Purpose::Search).then_some(&mut self.invariants);
        self.conditions.admit(m, &mut self.batch, States { words, width, ..states }, &mut self.taken, invariants)
    }
}

impl Explorer {
    pub(super) fn check_cached(&mut self, states: States) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        let rows = plans.batch.load(&m.packed, states, 0..states.count);
        self.premises.watch_cached(m, &plans.batch, rows);
        let initially = plans.initially.as_mut().filter(|_| self.level == 1);
        let mut all = [&mut plans.invariants].into_iter().chain(initially);
        all.all(|plan| plan.found(m, &plans.batch, rows).is_ok_and(|found| found.is_empty())).then_some(())
    }

    pub(super) fn expand_cached(&mut self, states: States, out: &mut Successors) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.host.level = self.level;
        plans.take_steps(m, states, Purpose::Search)?;
        let (steps, successors) = (plans.taken.steps(), plans.taken.successors());
        if self.common.has_keys {
            // A view may read the level, which is the successor's.
            m.host.level += 1;
            let keys = self.keys.of_all(m, steps, successors, &mut plans.keys).ok()?;
            out.add_steps(steps, keys, Some(successors));
        } else {
            out.add_steps(steps, successors, None);
        }
        out.count(plans.taken.generated);
        for (action, weight) in &plans.taken.fired {
            let fired = &mut self.fired[*action as usize];
            *fired = fired.saturating_add(*weight);
        }
        Some(())
    }
}
