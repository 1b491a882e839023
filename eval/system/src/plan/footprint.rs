//! The footprint of a condition on steps: the bits of the successor that it reads.

use primed_cache::{Batch, Recording, Role, Row, Trie, log_behind_fields};
use primed_interp::Machine;
use primed_value::Block;

use super::Plan;

/// A plan that has output for the steps that break it.
pub struct Condition {
    pub plan: Plan,
    /// Where the plan looks for the state after a step.
    successor: Block,
    masks: Trie,
}

impl Condition {
    pub fn new(plan: Plan, successor: Block) -> Self {
        Self { plan, successor, masks: Trie::new(Role::Mask, 0) }
    }

    /// The rows are stuttering steps. Any other step that leaves a row's bits alone passes the condition.
    pub fn add_footprints<'a>(
        &mut self,
        m: &mut Machine,
        batch: &mut Batch,
        rows: &[Row],
        footprints: impl Iterator<Item = &'a mut [u64]>,
    ) {
        let (updates, mut own) = (m.packed.updates.len(), Vec::new());
        self.masks.ask(&mut m.packed, &mut m.caches, batch, rows);
        for ((place, row), bits) in rows.iter().enumerate().zip(footprints) {
            let mask = if let Some(target) = batch.answer(&m.packed, place, updates) {
                m.caches.results.words(target)
            } else {
                batch.enter(&mut m.packed, &mut m.caches, *row);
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
        let is_on = self.masks.is_on(&m.packed, &mut m.caches);
        if is_on && let Some(found) = self.masks.look_up::<false>(&mut m.packed) {
            return m.caches.results.append_to(found, mask);
        }
        let recording = is_on.then(|| Recording::start(&mut m.packed, &m.caches));
        let (mark, disturbances) = (m.caches.out.len(), m.packed.disturbances);
        let passes = self.plan.append::<true>(m).is_ok()
            && m.caches.out.len() == mark
            && log_behind_fields(&mut m.packed, &mut m.caches, self.successor);
        m.caches.out.truncate(mark);
        mask.resize(m.packed.width(), if passes && m.packed.disturbances == disturbances { 0 } else { u64::MAX });
        m.packed.add_reads_from(self.successor, mask);
        if let Some(recording) = recording {
            recording.finish(&mut m.packed, &mut m.caches, &mut self.masks, Some(mask));
        }
    }
}
