//! Puts the constraints and the action properties to their caches, for the steps from a batch of states.

use primed_checker::{BATCH, States};

use super::taken::{ANY_WIDTH, Taken};
use crate::cache::{Batch, Output, Plan, RowSet, Templates};
use crate::machine::Machine;
use crate::state::Block;
use crate::temporal::Parts;
use crate::term::Traits;

pub(super) struct Conditions {
    constraints: Option<Plan>,
    action_constraints: Option<Plan>,
    on_steps: Option<Plan>,
    shortcut: Shortcut,
    /// For each state, the bits that a step must leave alone to pass without being looked at.
    matter: Vec<u64>,
    /// The steps that must be looked at.
    suspects: Vec<u32>,
}

/// A step that changes none of the bits that the conditions read of a stuttering step passes them as that does.
struct Shortcut {
    /// States to go before it is judged, or tried again.
    left: usize,
    /// The steps that it has saved since. `None` while it is not in use.
    saved: Option<usize>,
    is_possible: bool,
}

impl Shortcut {
    const TRIAL: usize = 1 << 10;

    fn is_on(&mut self, states: usize) -> bool {
        if self.left == 0 {
            let pays = self.is_possible && self.saved.is_none_or(|saved| saved > 3 * Self::TRIAL);
            (self.left, self.saved) = if pays { (Self::TRIAL, Some(0)) } else { (64 * Self::TRIAL, None) };
        }
        self.left = self.left.saturating_sub(states);
        self.saved.is_some()
    }
}

/// `None` if the plan fails.
fn rejected(plan: Option<&mut Plan>, m: &mut Machine, batch: &Batch, rows: RowSet) -> Option<RowSet> {
    plan.map_or(Some(RowSet::default()), |plan| plan.found(m, batch, rows).ok())
}

/// Writes the numbers of the steps that change bits which matter, and returns how many there are.
#[inline(never)]
fn find_suspects<const WIDTH: usize>(
    states: States,
    matter: &[u64],
    steps: &[Output],
    taken: &Taken,
    suspects: &mut [u32],
) -> usize {
    let (mut count, width) = (0, if WIDTH == ANY_WIDTH { states.width } else { WIDTH });
    for ((step, successor), at) in steps.iter().zip(taken.successors().words.chunks_exact(width)).zip(0..) {
        let [state, matter] = [states.words, matter].map(|all| &all[step.row() * width..(step.row() + 1) * width]);
        let changes = state.iter().zip(successor).zip(matter).map(|((old, new), matter)| (old ^ new) & matter);
        suspects[count] = at;
        count += usize::from(changes.fold(0, |all, bits| all | bits) != 0);
    }
    count
}

impl Conditions {
    pub fn new(m: &mut Machine, templates: &mut Templates, parts: &Parts) -> Self {
        let on_steps = parts.on_steps.iter().map(|property| &property.predicate);
        let mut all = parts.constraints.iter().chain(&parts.action_constraints).chain(on_steps.clone());
        let is_possible = all.all(|condition| !condition.term.has(Traits::IMPURE));
        Self {
            on_steps: Plan::any_violation(m, templates, on_steps),
            constraints: Plan::any_violation(m, templates, parts.constraints.iter()),
            action_constraints: Plan::any_violation(m, templates, parts.action_constraints.iter()),
            shortcut: Shortcut { left: 0, saved: None, is_possible },
            matter: Vec::new(),
            suspects: Vec::new(),
        }
    }

    fn find_bits_that_matter(&mut self, m: &mut Machine, states: States) {
        for (plan, block) in [
            (&mut self.constraints, Block::Cur),
            (&mut self.action_constraints, Block::Next),
            (&mut self.on_steps, Block::Next),
        ] {
            let Some(plan) = plan else { continue };
            for (state, bits) in states.iter().zip(self.matter.chunks_exact_mut(states.width)) {
                m.packed.set_current(state);
                m.packed.set_next(state);
                if plan.is_silent(m) { m.packed.add_reads_from(block, bits) } else { bits.fill(u64::MAX) }
            }
        }
    }

    /// Rejects the steps that the model does not keep. With `invariants`, it gives `None` if one of the steps, or
    /// the state after one that is rejected, seems wrong.
    pub fn admit(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        (states, steps): (States, &[Output]),
        taken: &mut Taken,
        mut invariants: Option<&mut Plan>,
    ) -> Option<()> {
        let judges = invariants.is_some() && self.on_steps.is_some();
        let has_conditions = judges || self.constraints.is_some() || self.action_constraints.is_some();
        if !has_conditions || states.width == 0 {
            return Some(());
        }
        let is_short = self.shortcut.is_on(states.count);
        self.matter.clear();
        self.matter.resize(states.words.len(), if is_short { 0 } else { u64::MAX });
        if is_short {
            self.find_bits_that_matter(m, states);
        }
        self.suspects.resize(steps.len(), 0);
        let find = match states.width {
            1 => find_suspects::<1>,
            2 => find_suspects::<2>,
            _ => find_suspects::<ANY_WIDTH>,
        };
        let count = find(states, &self.matter, steps, taken, &mut self.suspects);
        let changing = || taken.kept().iter().map(|is_kept| usize::from(*is_kept)).sum::<usize>();
        self.shortcut.saved = self.shortcut.saved.map(|saved| saved + changing() - count);
        let level = m.host.level;
        for suspects in self.suspects[..count].chunks(if m.world.prints { 1 } else { BATCH }) {
            let numbers = suspects.iter().map(|step| *step as usize);
            let mut dropped = RowSet::default();
            if self.constraints.is_some() {
                let rows = batch.load(&m.packed, taken.successors(), numbers.clone());
                m.host.level = level + 1;
                dropped = rejected(self.constraints.as_mut(), m, batch, rows)?;
                m.host.level = level;
            }
            if judges || self.action_constraints.is_some() {
                let rows = batch.load(&m.packed, states, numbers.clone().map(|step| steps[step].row()));
                batch.load_next(&m.packed, taken.successors(), numbers.clone());
                dropped = dropped.with(rejected(self.action_constraints.as_mut(), m, batch, rows.without(dropped))?);
                rejected(self.on_steps.as_mut().filter(|_| judges), m, batch, rows).filter(|found| found.is_empty())?;
            }
            if invariants.is_some() && !dropped.is_empty() {
                batch.load(&m.packed, taken.successors(), numbers);
                m.host.level = level + 1;
                rejected(invariants.as_deref_mut(), m, batch, dropped).filter(|found| found.is_empty())?;
                m.host.level = level;
            }
            dropped.for_each(|row| taken.reject(suspects[row] as usize));
        }
        Some(())
    }
}
