//! Puts the constraints and the action properties to their caches, for the steps from a batch of states.

use primed_checker::States;

use super::taken::{ANY_WIDTH, Taken};
use crate::cache::{Batch, Condition, MOST_ROWS, Output, Plan, Row, Templates, first_rows};
use crate::machine::Machine;
use crate::state::Block;
use crate::temporal::Parts;
use crate::term::Traits;

pub(super) struct Conditions {
    constraints: Option<Condition>,
    action_constraints: Option<Condition>,
    on_steps: Option<Condition>,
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

/// Moves the rows that break a condition to the front, and says how many they are. `None` if it fails.
fn broken(condition: &mut Option<Condition>, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) -> Option<usize> {
    condition.as_mut().map_or(Some(0), |condition| condition.plan.sift(m, batch, rows).ok())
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
        let of = |successor| move |plan| Condition::new(plan, successor);
        Self {
            on_steps: Plan::any_violation(m, templates, on_steps).map(of(Block::Next)),
            constraints: Plan::any_violation(m, templates, parts.constraints.iter()).map(of(Block::Cur)),
            action_constraints: Plan::any_violation(m, templates, parts.action_constraints.iter()).map(of(Block::Next)),
            shortcut: Shortcut { left: 0, saved: None, is_possible },
            matter: Vec::new(),
            suspects: Vec::new(),
        }
    }

    fn find_bits_that_matter(&mut self, m: &mut Machine, batch: &mut Batch, states: States) {
        batch.load_steps(&mut m.packed, (states, 0..states.count), (states, 0..states.count));
        let rows = &batch.rows();
        for condition in [&mut self.constraints, &mut self.action_constraints, &mut self.on_steps].into_iter().flatten()
        {
            condition.add_bits_that_matter(m, batch, rows, self.matter.chunks_exact_mut(states.width));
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
            self.find_bits_that_matter(m, batch, states);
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
        for suspects in self.suspects[..count].chunks(if m.world.prints { 1 } else { MOST_ROWS }) {
            let numbers = suspects.iter().map(|step| *step as usize);
            let rows = &mut first_rows(suspects.len());
            if self.constraints.is_some() {
                batch.load(&m.packed, taken.successors(), numbers.clone());
            }
            m.host.level = level + 1;
            let mut dropped = broken(&mut self.constraints, m, batch, rows)?;
            m.host.level = level;
            if judges || self.action_constraints.is_some() {
                let sources = numbers.clone().map(|step| steps[step].row());
                batch.load_steps(&mut m.packed, (states, sources), (taken.successors(), numbers.clone()));
                dropped += broken(&mut self.action_constraints, m, batch, &mut rows[dropped..])?;
                if judges && broken(&mut self.on_steps, m, batch, &mut rows.to_vec())? > 0 {
                    return None;
                }
            }
            if let Some(invariants) = invariants.as_mut().filter(|_| dropped > 0) {
                batch.load(&m.packed, taken.successors(), numbers);
                m.host.level = level + 1;
                invariants.is_silent_on(m, batch, &mut rows[..dropped]).then_some(())?;
                m.host.level = level;
            }
            rows[..dropped].iter().for_each(|row| taken.reject(suspects[row.index()] as usize));
        }
        Some(())
    }
}
