//! Looks up the rows of a batch in one cache.

use std::hint::select_unpredictable;

use primed_checker::BATCH;
use wide::i32x4;

use super::front::Front;
use super::{PATIENCE, Target, Targets, Trie, home};
use crate::cache::RowSet;
use crate::state::{Bits, Packed};

impl Trie {
    /// Looks up many rows at once, and returns those that it does not know. The targets start as `EMPTY`.
    pub fn look_up_all(
        &mut self,
        packed: &mut Packed,
        columns: &[[u64; BATCH]],
        rows: RowSet,
        targets: &mut Targets,
    ) -> RowSet {
        // A miss is looked up again, and counted then.
        self.hits = self.hits.wrapping_add(rows.size() as u32);
        let Some(mut front) = self.front.take() else {
            let unknown = self.descend_all(columns, rows, targets);
            if self.patience < 0 && !self.questions.is_empty() {
                self.fronts_tried += 1;
                (self.front, self.patience) =
                    (Front::new(&self.questions).map(Box::new), PATIENCE << (2 * self.fronts_tried).min(20));
                packed.cache_bytes += self.front.as_ref().map_or(0, |front| front.bytes());
            }
            return unknown;
        };
        let mut unknown = RowSet::default();
        for row in front.look_up(columns, rows, targets) {
            targets[row] = self.descend(columns, row);
            if targets[row] == Target::NONE { unknown.insert(row) } else { front.note(columns, row, targets[row]) }
        }
        packed.cache_bytes = packed.cache_bytes.saturating_sub(front.bytes());
        if front.adapt() {
            packed.cache_bytes += front.bytes();
            self.front = Some(front);
        }
        unknown
    }

    #[inline(always)]
    fn descend(&self, columns: &[[u64; BATCH]], row: usize) -> Target {
        let mut at = self.root;
        while !at.is_result() && at != Target::NONE {
            let Bits { word, mask } = self.questions[at.question()];
            at = self.follow(at, columns[word as usize][row] & mask);
        }
        at
    }

    /// No step waits for another or branches on what it finds.
    #[inline(never)]
    fn descend_all(&mut self, columns: &[[u64; BATCH]], rows: RowSet, targets: &mut Targets) -> RowSet {
        let (edges, root) = (&self.edges[..], self.root);
        if root.is_result() {
            rows.for_each(|row| targets[row] = root);
            return RowSet::default();
        }
        let Some(last) = edges.len().checked_sub(1) else { return rows };
        let first = self.questions[root.question()];
        let column = &columns[first.word as usize];
        let first_step = |word: u64| {
            let edge = edges[home(root, word & first.mask) & last];
            let to = select_unpredictable(edge.bits == word & first.mask, edge.to, root);
            select_unpredictable(edge.from == root, to, root)
        };
        rows.each(|row| targets[row] = first_step(column[row]));
        let pending = RowSet(!RowSet::matching(targets, |four| four).0);
        if pending.is_empty() {
            return pending;
        }
        self.patience += (rows.size() / 4) as i64 - self.follow_all(columns, pending, targets) as i64;
        RowSet::unknown(targets)
    }

    #[inline(never)]
    fn follow_all(&self, columns: &[[u64; BATCH]], mut pending: RowSet, targets: &mut Targets) -> usize {
        let (edges, questions) = (&self.edges[..], &self.questions[..]);
        let Some(last) = edges.len().checked_sub(1) else { return 0 };
        // The first entry has been tried for those that are still at the root.
        let mut probes = targets.map(|target| u32::from(target == self.root));
        let mut step = |row: usize, targets: &mut Targets| {
            let from = targets[row];
            let Bits { word, mask } = questions[from.question()];
            let bits = columns[word as usize][row] & mask;
            let edge = edges[home(from, bits).wrapping_add(probes[row] as usize) & last];
            // A free entry leads nowhere, whatever its bits.
            let differences = (edge.bits ^ bits) | u64::from(edge.from.0 ^ from.0);
            let has_arrived = select_unpredictable(edge.from == Target::NONE, 0, differences) == 0;
            targets[row] = select_unpredictable(has_arrived, edge.to, from);
            probes[row] = select_unpredictable(has_arrived, 0, probes[row] + 1);
        };
        let mut steps = 0;
        while !pending.is_empty() {
            steps += pending.size();
            pending.for_each(|row| step(row, targets));
            pending = RowSet::matching(targets, |four| four.simd_gt(i32x4::ZERO));
        }
        steps
    }
}
