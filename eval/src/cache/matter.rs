//! Which bits of a state a condition on its steps depends on.

use super::batch::{Batch, Row};
use super::plan::Plan;
use super::remembered::log_behind_fields;
use super::trie::{Recording, Role, Trie};
use crate::machine::Machine;
use crate::state::Block;

/// A plan that has output for the steps that break it.
pub(crate) struct Condition {
    pub plan: Plan,
    /// Where the plan looks for the state after a step.
    successor: Block,
    masks: Trie,
}

impl Condition {
    pub fn new(plan: Plan, successor: Block) -> Self {
        Self { plan, successor, masks: Trie::new(Role::Mask) }
    }

    /// The rows are stuttering steps. Any other step that leaves a row's bits alone passes the condition.
    pub fn add_bits_that_matter<'a>(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        rows: &[Row],
        matter: impl Iterator<Item = &'a mut [u64]>,
    ) {
        let (updates, mut own) = (m.packed.updates.len(), Vec::new());
        self.masks.ask(&mut m.packed, batch, rows);
        for ((place, row), bits) in rows.iter().enumerate().zip(matter) {
            let mask = if let Some(target) = batch.answer(&m.packed, place, updates) {
                m.packed.results.words(target)
            } else {
                batch.enter(&mut m.packed, *row);
                self.find_mask(m, &mut own);
                &own[..]
            };
            match (bits, mask) {
                ([bits], [mask]) => *bits |= mask,
                (bits, _) => bits.iter_mut().zip(mask).for_each(|(bits, mask)| *bits |= mask),
            }
        }
    }

    #[inline(never)]
    fn find_mask(&mut self, m: &mut Machine, mask: &mut Vec<u64>) {
        mask.clear();
        let is_on = self.masks.is_on(&mut m.packed);
        if is_on && let Some(found) = self.masks.look_up::<false>(&mut m.packed) {
            return m.packed.results.append_to(found, mask);
        }
        let recording = is_on.then(|| Recording::start(&mut m.packed));
        let (mark, disturbances) = (m.packed.out.len(), m.packed.disturbances);
        let passes = self.plan.append::<true>(m).is_ok()
            && m.packed.out.len() == mark
            && log_behind_fields(&mut m.packed, self.successor);
        m.packed.out.truncate(mark);
        mask.resize(m.packed.width(), if passes && m.packed.disturbances == disturbances { 0 } else { u64::MAX });
        m.packed.add_reads_from(self.successor, mask);
        if let Some(recording) = recording {
            recording.finish(&mut m.packed, &mut self.masks, Some(mask));
        }
    }
}
