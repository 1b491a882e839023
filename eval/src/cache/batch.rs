//! Runs a plan for many states or steps, one cache at a time. Each cache then stays in the processor's own, and
//! no look-up waits for another. Each row is asked exactly what it would be asked alone.

use primed_checker::{BATCH, States};
use wide::i32x4;

use super::plan::{Node, Plan};
use super::template::Until;
use super::trie::{Target, Targets};
use crate::machine::{Machine, Res};
use crate::state::{Block, Packed};

/// Some rows of a batch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RowSet(pub(super) u64);

impl RowSet {
    fn first(count: usize) -> Self {
        Self(u64::MAX.unbounded_shr((BATCH - count) as u32))
    }

    /// Those for whose target the test gives a negative number.
    #[inline(always)]
    pub(super) fn matching(targets: &Targets, test: impl Fn(i32x4) -> i32x4) -> Self {
        let four = |targets: &[Target; 4]| u64::from(test(bytemuck::cast(*targets)).to_bitmask());
        Self(targets.as_chunks().0.iter().rev().fold(0, |rows, targets| rows << 4 | four(targets)))
    }

    #[inline(always)]
    pub(super) fn not_empty(targets: &Targets) -> Self {
        Self(!Self::matching(targets, |four| four.simd_eq(i32x4::splat(Target::EMPTY.0 as i32))).0)
    }

    #[inline(always)]
    pub(super) fn unknown(targets: &Targets) -> Self {
        Self::matching(targets, |four| four.simd_eq(i32x4::ZERO))
    }

    /// Like `for_each`, but quicker for a full batch.
    #[inline(always)]
    pub(super) fn each(self, mut visit: impl FnMut(usize)) {
        if self.0 == u64::MAX {
            (0..BATCH / 4).for_each(|four| (0..4).for_each(|row| visit(4 * four + row)));
        } else {
            self.for_each(visit);
        }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn insert(&mut self, row: usize) {
        self.0 |= 1 << row;
    }

    pub(super) fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Too few to gain from being looked up together.
    pub(super) fn is_few(self) -> bool {
        self.size() < 4
    }
}

impl Iterator for RowSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        (self.0 != 0).then(|| {
            let row = self.0.trailing_zeros() as usize;
            self.0 &= self.0 - 1;
            row % BATCH
        })
    }
}

/// States or steps, with a column for each word of the machine's blocks.
#[derive(Default)]
pub(crate) struct Batch {
    words: Vec<u64>,
    has_steps: bool,
}

impl Batch {
    fn fill(&mut self, packed: &Packed, block: Block, states: States, rows: impl Iterator<Item = usize> + Clone) {
        if self.words.len() < packed.words.len() * BATCH {
            self.words = vec![0; packed.words.len() * BATCH];
        }
        let columns = self.words.as_chunks_mut::<BATCH>().0[packed.offset(block)..][..packed.width()].iter_mut();
        for (at, column) in columns.enumerate() {
            if at < states.width {
                column
                    .iter_mut()
                    .zip(rows.clone())
                    .for_each(|(word, row)| *word = states.words[row * states.width + at]);
            } else {
                column.fill(0);
            }
        }
    }

    /// Holds the states with these numbers, and returns its rows.
    pub fn load(
        &mut self,
        packed: &Packed,
        states: States,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> RowSet {
        self.has_steps = false;
        self.fill(packed, Block::Cur, states, rows.clone());
        RowSet::first(rows.len())
    }

    /// Makes each of its states the start of a step to one of these.
    pub fn load_next(&mut self, packed: &Packed, states: States, rows: impl Iterator<Item = usize> + Clone) {
        self.has_steps = true;
        self.fill(packed, Block::Next, states, rows);
        let [next, diff] = [Block::Next, Block::Diff].map(|block| packed.offset(block) * BATCH);
        let (before, diffs) = self.words.split_at_mut(diff);
        for ((diff, old), new) in diffs[..packed.width() * BATCH].iter_mut().zip(&*before).zip(&before[next..]) {
            *diff = old ^ new;
        }
    }

    fn columns(&self) -> &[[u64; BATCH]] {
        self.words.as_chunks().0
    }

    /// Readies the machine to run a plan on one row.
    #[inline]
    pub(super) fn enter(&self, packed: &mut Packed, row: usize) {
        packed.reads.clear();
        let blocks = [Block::Cur, Block::Next, Block::Diff];
        for block in &blocks[..if self.has_steps { 3 } else { 1 }] {
            let words = packed.offset(*block)..packed.offset(*block) + packed.width();
            for (word, column) in packed.words[words.clone()].iter_mut().zip(&self.columns()[words]) {
                *word = column[row];
            }
        }
    }

    /// The rows for which `run` has output.
    fn filter(&self, m: &mut Machine, rows: RowSet, mut run: impl FnMut(&mut Machine) -> Res<()>) -> Res<RowSet> {
        let (mut found, mark) = (RowSet::default(), m.packed.out.len());
        for row in rows {
            self.enter(&mut m.packed, row);
            run(m)?;
            found.0 |= u64::from(m.packed.out.len() > mark) << row;
            m.packed.out.truncate(mark);
        }
        Ok(found)
    }
}

impl Plan {
    /// Sets the targets that its own cache knows, and returns the other rows.
    #[inline]
    pub(super) fn ask(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet, targets: &mut Targets) -> RowSet {
        if rows.is_few() || self.trie.is_resting() || !self.trie.is_on(&mut m.packed) {
            return rows;
        }
        self.trie.look_up_all(&mut m.packed, batch.columns(), rows, targets)
    }

    /// Those of the rows for which it has output.
    pub fn found(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet) -> Res<RowSet> {
        if !rows.is_few() && self.trie.rests_for(rows.size()) {
            return self.found_below(m, batch, rows);
        }
        let mut targets = [Target::EMPTY; BATCH];
        let unknown = self.ask(m, batch, rows, &mut targets);
        let known = RowSet::not_empty(&targets).without(unknown);
        Ok(known.with(batch.filter(m, unknown, |m| self.append_apart(m))?))
    }

    pub(super) fn found_below(&mut self, m: &mut Machine, batch: &Batch, rows: RowSet) -> Res<RowSet> {
        let mut found = RowSet::default();
        match &mut self.node {
            Node::List(parts, Until::Found) => {
                for part in parts {
                    found = found.with(crate::deep(|| part.found(m, batch, rows.without(found)))?);
                    if found == rows {
                        break;
                    }
                }
            }
            Node::Signal { inner, if_found, .. } => {
                let inside = inner.found_below(m, batch, rows)?;
                found = if *if_found { inside } else { rows.without(inside) };
            }
            Node::Switch(choose, branches) => {
                let mut taking = vec![RowSet::default(); branches.len()];
                choose.choices(m, batch, rows, |row, [branch, _]| {
                    taking.get_mut(branch as usize).into_iter().for_each(|rows| rows.insert(row))
                })?;
                for (branch, rows) in branches.iter_mut().zip(taking).filter(|(_, rows)| !rows.is_empty()) {
                    found = found.with(crate::deep(|| branch.found(m, batch, rows))?);
                }
            }
            _ => found = batch.filter(m, rows, |m| self.evaluate::<false>(m))?,
        }
        Ok(found)
    }

    /// For the plan that chooses a branch: its number and its weight, for each row.
    pub(super) fn choices(
        &mut self,
        m: &mut Machine,
        batch: &Batch,
        rows: RowSet,
        mut take: impl FnMut(usize, [u64; 2]),
    ) -> Res<()> {
        let mut targets = [Target::EMPTY; BATCH];
        let unknown = self.ask(m, batch, rows, &mut targets);
        for row in rows.without(unknown) {
            let choice = m.packed.results.from(targets[row], &[]);
            take(row, [choice[1], choice[2]]);
        }
        for row in unknown {
            batch.enter(&mut m.packed, row);
            let mark = m.packed.out.len();
            self.append_apart(m)?;
            take(row, [m.packed.out[mark], m.packed.out[mark + 1]]);
            m.packed.out.truncate(mark);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn append_apart(&mut self, m: &mut Machine) -> Res<()> {
        self.append::<false>(m)
    }
}
