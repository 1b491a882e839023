//! Looks up the rows of a batch in one cache. No loop here branches on what it finds.

use std::hint::select_unpredictable;

use primed_state::{Bits, Packed};

use super::front::Front;
use super::{NO_ANSWER, Trie, home};
use crate::Caches;
use crate::batch::{Answers, Batch, Columns, Descent, MOST_ROWS, Places, Row};
use crate::ledger::{ALONE, DESCENT_STEP};
use crate::results::Target;
use crate::tuning::Tuning;

/// What a query costs, in steps down a tree.
const STEPS_OF_QUERY: usize = 4;

impl Trie {
    /// Sets a target for each row, which is `NONE` if it is not known. Returns the work that this took.
    fn look_up_all(
        &mut self,
        packed: &mut Packed,
        caches: &mut Caches,
        columns: &Columns,
        rows: &[Row],
        answers: &mut Answers,
    ) -> u64 {
        if !self.root.is_node() {
            answers.targets[..rows.len()].fill(self.root);
            return 0;
        }
        let Tuning { warm_up, credit, first_rest, largest_front, .. } = caches.tuning;
        let Some(mut front) = self.front.take() else {
            let is_query = packed.is_query(self.questions[self.root.question()]);
            if is_query {
                answers.targets[..rows.len()].fill(self.root);
                answers.missed.select(rows.iter().map(|_| true));
            } else {
                self.take_first_step(columns, rows, &mut answers.targets, &mut answers.missed);
            }
            let descend = if self.has_queries { Self::descend::<true> } else { Self::descend::<false> };
            let work = rows.len() as u64
                + DESCENT_STEP * descend(self, packed, columns, rows, answers, u32::from(!is_query)) as u64;
            self.descent.add(work, rows.len());
            let is_deep = self.descent.count() >= warm_up.into() && self.descent.times(4) > 8;
            if !self.front_ledger.rests_for(rows.len()) && is_deep && !self.has_queries {
                self.front = Front::new(&self.questions, largest_front).map(Box::new);
                // A new question ends a front, so the next must wait a while.
                self.front_ledger.rest(warm_up);
                caches.bytes += self.front.as_ref().map_or(0, |front| front.bytes());
            }
            return work;
        };
        front.look_up(columns, rows, answers);
        answers.missed.iter().for_each(|place| answers.targets[place] = self.root);
        let work =
            front.work(rows.len()) + DESCENT_STEP * self.descend::<false>(packed, columns, rows, answers, 0) as u64;
        for place in answers.missed.iter().filter(|place| answers.targets[*place] != Target::NONE) {
            front.note(columns, rows[place], answers.targets[place]);
        }
        caches.bytes = caches.bytes.saturating_sub(front.bytes());
        let spent = work + DESCENT_STEP * answers.missed.count as u64;
        if self.front_ledger.book(self.descent.times(rows.len() as u64), spent, credit / 16) {
            front.grow_if_crowded(largest_front);
            caches.bytes += front.bytes();
            self.front = Some(front);
        } else {
            self.front_ledger.rest(first_rest / 16);
        }
        work
    }

    /// Tries one entry for each row. Those for which it is the wrong one stay at the root.
    #[inline(never)]
    fn take_first_step(&self, columns: &Columns, rows: &[Row], targets: &mut [Target], missed: &mut Places) {
        let (edges, root) = (&self.edges[..], self.root);
        let Bits { word, mask } = self.questions[root.question()];
        let column = &columns[word as usize][..];
        let Some(last) = edges.len().checked_sub(1) else {
            targets.fill(Target::NONE);
            return missed.count = 0;
        };
        missed.select(rows.iter().zip(targets).map(|(row, target)| {
            let bits = column[row.index()] & mask;
            let edge = edges[home(root, bits) & last];
            let to = select_unpredictable(edge.bits == bits, edge.to, root);
            *target = select_unpredictable(edge.from == root, to, root);
            !target.is_result()
        }));
    }

    /// Takes the rows that were missed to their results, and returns how many steps that took.
    #[inline(never)]
    fn descend<const QUERIES: bool>(
        &self,
        packed: &mut Packed,
        columns: &Columns,
        rows: &[Row],
        answers: &mut Answers,
        tried_at_root: u32,
    ) -> usize {
        let (edges, questions) = (&self.edges[..], &self.questions[..]);
        let (targets, descents) = (&mut answers.targets[..], &mut answers.descents);
        let Some(last) = edges.len().checked_sub(1) else { return 0 };
        descents.clear();
        descents.extend(answers.missed.iter().map(|place| Descent {
            place: place as u32,
            row: rows[place],
            at: targets[place],
            probes: u32::from(targets[place] == self.root) * tried_at_root,
        }));
        let (mut open, mut steps) = (&mut descents[..], 0);
        while !open.is_empty() {
            for Descent { row, probes, at, .. } in open.iter_mut() {
                let Bits { word, mask } = questions[at.question()];
                let bits = if !QUERIES || (word as usize) < columns.len() {
                    columns[word as usize][row.index()] & mask
                } else {
                    steps += STEPS_OF_QUERY;
                    let of_row = |_: &Packed, word: u32| columns[word as usize].get(row.index()).copied().unwrap_or(0);
                    packed.answer_query(Bits { word, mask }, of_row).unwrap_or(NO_ANSWER)
                };
                let edge = edges[home(*at, bits).wrapping_add(*probes as usize) & last];
                // A free entry leads nowhere, whatever its bits.
                let differences = (edge.bits ^ bits) | u64::from(edge.from.0 ^ at.0);
                let has_arrived = select_unpredictable(edge.from == Target::NONE, 0, differences) == 0;
                *at = select_unpredictable(has_arrived, edge.to, *at);
                *probes = select_unpredictable(has_arrived, 0, *probes + 1);
            }
            // In the loop above, these stores would make each fetch wait for the one before.
            let mut left = 0;
            for from in 0..open.len() {
                let descent = open[from];
                (targets[descent.place as usize], open[left]) = (descent.at, descent);
                left += usize::from(descent.at.is_node());
            }
            steps += open.len();
            open = &mut open[..left];
        }
        steps
    }

    /// Sets a target for each row, or `NONE` for all where that is quicker.
    pub fn ask<'a>(
        &mut self,
        packed: &mut Packed,
        caches: &mut Caches,
        batch: &'a mut Batch,
        rows: &[Row],
    ) -> &'a [Target] {
        batch.widen(packed);
        batch.answers.targets.resize(MOST_ROWS, Target::NONE);
        if self.round.rows >= caches.tuning.round {
            self.judge(caches);
        }
        if rows.len() < caches.tuning.least_rows || self.ledger.is_resting() || !self.is_on(packed, caches) {
            caches.work += ALONE * rows.len() as u64;
            batch.answers.targets[..rows.len()].fill(Target::NONE);
        } else {
            // The caller goes through the rows once more.
            let work =
                self.look_up_all(packed, caches, &batch.columns, rows, &mut batch.answers) + rows.len() as u64 / 2;
            caches.work += work;
            self.round.work += work;
            self.round.rows += rows.len() as u32;
            self.round.retried += Target::NONE.count_in(&batch.answers.targets[..rows.len()]) as u32;
        }
        &batch.answers.targets[..rows.len()]
    }
}
