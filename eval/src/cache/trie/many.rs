//! Looks up the rows of a batch in one cache. No loop here branches on what it finds.

use std::hint::select_unpredictable;

use super::cost::{ALONE, DESCENT_STEP};
use super::front::Front;
use super::{PATIENCE, Role, Target, Trie, home};
use crate::cache::batch::{Batch, Columns, MOST_ROWS, Row, are_few};
use crate::state::{Bits, Packed};

/// Places in a list of rows.
pub(super) struct Places {
    all: Box<[u16; MOST_ROWS]>,
    pub count: usize,
}

impl Default for Places {
    fn default() -> Self {
        Self { all: Box::new([0; MOST_ROWS]), count: 0 }
    }
}

impl Places {
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.all[..self.count].iter().map(|place| usize::from(*place))
    }

    #[inline(always)]
    pub fn select(&mut self, are_wanted: impl Iterator<Item = bool>) {
        let (all, mut count) = (&mut *self.all, 0);
        for (place, is_wanted) in are_wanted.enumerate() {
            all[count % MOST_ROWS] = place as u16;
            count += usize::from(is_wanted);
        }
        self.count = count;
    }
}

/// A row that is on its way down a tree.
#[derive(Clone, Copy)]
struct Descent {
    place: u32,
    row: Row,
    at: Target,
    /// How many entries it has tried for its next edge.
    probes: u32,
}

#[derive(Default)]
pub(in crate::cache) struct Answers {
    /// In the order of the rows that were looked up.
    pub targets: Vec<Target>,
    /// Those that took more than one step.
    pub(super) missed: Places,
    descents: Vec<Descent>,
}

impl Trie {
    /// Sets a target for each row, which is `NONE` if it is not known. Returns the work that this took.
    fn look_up_all(&mut self, packed: &mut Packed, columns: &Columns, rows: &[Row], answers: &mut Answers) -> usize {
        // A miss is looked up again, and counted then.
        self.hits = self.hits.wrapping_add(rows.len() as u32);
        if !self.root.is_node() {
            answers.targets[..rows.len()].fill(self.root);
            return 0;
        }
        let Some(mut front) = self.front.take() else {
            self.take_first_step(columns, rows, &mut answers.targets, &mut answers.missed);
            let steps = self.descend(columns, rows, answers, 1);
            self.patience += (rows.len() / 4) as i64 - steps as i64;
            if self.patience < 0 {
                self.fronts_tried += 1;
                self.cost.start_again();
                (self.front, self.patience) =
                    (Front::new(&self.questions).map(Box::new), PATIENCE << (2 * self.fronts_tried).min(20));
                packed.cache_bytes += self.front.as_ref().map_or(0, |front| front.bytes());
            }
            return rows.len() + DESCENT_STEP * steps;
        };
        front.look_up(columns, rows, answers);
        answers.missed.iter().for_each(|place| answers.targets[place] = self.root);
        let work = front.work(rows.len()) + DESCENT_STEP * self.descend(columns, rows, answers, 0);
        for place in answers.missed.iter().filter(|place| answers.targets[*place] != Target::NONE) {
            front.note(columns, rows[place], answers.targets[place]);
        }
        packed.cache_bytes = packed.cache_bytes.saturating_sub(front.bytes());
        if front.adapt() {
            packed.cache_bytes += front.bytes();
            self.front = Some(front);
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
    fn descend(&self, columns: &Columns, rows: &[Row], answers: &mut Answers, tried_at_root: u32) -> usize {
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
                let bits = columns[word as usize][row.index()] & mask;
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
    pub fn ask<'a>(&mut self, packed: &mut Packed, batch: &'a mut Batch, rows: &[Row]) -> &'a [Target] {
        batch.widen(packed);
        batch.answers.targets.resize(MOST_ROWS, Target::NONE);
        if are_few(rows) || self.resting > 0 || !self.is_on(packed) {
            packed.cache_work += ALONE * rows.len();
            batch.answers.targets[..rows.len()].fill(Target::NONE);
        } else {
            let work = self.look_up_all(packed, &batch.columns, rows, &mut batch.answers);
            // The caller goes through the rows once more.
            packed.cache_work += work + rows.len() / 2;
            if self.role == Role::Group && self.cost.add_own(work + rows.len() / 2, rows.len()) {
                self.clear(packed);
                self.rest();
            }
        }
        &batch.answers.targets[..rows.len()]
    }
}
