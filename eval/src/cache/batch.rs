//! Many states or steps, to be put to one cache after another. No look-up then waits for another, so the
//! processor fetches many entries at once.

use primed_checker::States;
use smallvec::SmallVec;

use super::remembered::{complete_fields, fill_fields};
use super::trie::{Answers, Target};
use crate::state::{Block, Packed};

/// The most states or steps in a batch.
pub(crate) const MOST_ROWS: usize = 1024;
const _: () = assert!(primed_checker::BATCH <= MOST_ROWS);

#[derive(Clone, Copy, Default)]
pub(crate) struct Row(u16);

impl Row {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

pub(crate) type RowList = SmallVec<[Row; primed_checker::BATCH]>;

#[inline]
pub(crate) fn first_rows(count: usize) -> RowList {
    let mut rows = SmallVec::from_elem(Row(0), count);
    rows.iter_mut().zip(0..).for_each(|(row, at)| *row = Row(at));
    rows
}

/// Too few to gain from being looked up together.
pub(super) fn are_few(rows: &[Row]) -> bool {
    rows.len() < 4
}

/// For each word of the machine's blocks, its value in each row.
pub(super) type Columns = [Vec<u64>];

#[derive(Default)]
pub(crate) struct Batch {
    pub(super) columns: Vec<Vec<u64>>,
    pub(super) answers: Answers,
    count: usize,
    /// That of the layout when it was last looked at.
    width: usize,
    has_steps: bool,
}

impl Batch {
    fn fill(&mut self, packed: &Packed, block: Block, states: States, numbers: impl Iterator<Item = usize> + Clone) {
        self.columns.resize_with(packed.words.len(), Vec::new);
        let fields = &mut self.columns[packed.fields_word(block)];
        fields.clear();
        fields.resize(self.count, 0);
        for (at, column) in self.columns[packed.offset(block)..][..packed.width()].iter_mut().enumerate() {
            column.clear();
            if at < states.width {
                column.extend(numbers.clone().map(|number| states.words[number * states.width + at]));
            } else {
                column.resize(self.count, 0);
            }
        }
    }

    /// Holds the states with these numbers.
    pub fn load(&mut self, packed: &Packed, states: States, numbers: impl ExactSizeIterator<Item = usize> + Clone) {
        (self.count, self.width, self.has_steps) = (numbers.len(), packed.width(), false);
        self.fill(packed, Block::Cur, states, numbers);
    }

    /// Holds steps from the first states to the second. The numbers of the first are in order.
    pub fn load_steps(
        &mut self,
        packed: &mut Packed,
        (sources, from): (States, impl ExactSizeIterator<Item = usize> + Clone),
        (targets, to): (States, impl Iterator<Item = usize> + Clone),
    ) {
        // Several steps start at each state, whose fields are looked up once.
        let (first, mut fields) = (from.clone().next().unwrap_or(0), Vec::new());
        if !packed.with_fields.is_empty() {
            self.load(packed, sources, first..sources.count);
            fill_fields(packed, self, Block::Cur);
            fields.clone_from(&self.columns[packed.fields_word(Block::Cur)]);
        }
        self.load(packed, sources, from.clone());
        self.has_steps = true;
        self.fill(packed, Block::Next, targets, to);
        let (before, diffs) = self.columns.split_at_mut(packed.offset(Block::Diff));
        let sides = before.iter().zip(&before[packed.offset(Block::Next)..]);
        for (diff, (old, new)) in diffs[..packed.width()].iter_mut().zip(sides) {
            diff.clear();
            diff.extend(old.iter().zip(new).map(|(old, new)| old ^ new));
        }
        if !packed.with_fields.is_empty() {
            let column = self.columns[packed.fields_word(Block::Cur)].iter_mut();
            column.zip(from).for_each(|(word, source)| *word = fields[source - first]);
            fill_fields(packed, self, Block::Next);
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn rows(&self) -> RowList {
        first_rows(self.count)
    }

    /// What a cache said of the row at this place, unless evaluating an earlier row has changed the caches since.
    #[inline]
    pub(super) fn answer(&self, packed: &Packed, place: usize, updates: usize) -> Option<Target> {
        Some(self.answers.targets[place]).filter(|target| *target != Target::NONE && packed.updates.len() == updates)
    }

    /// Adds columns of zeros for the words that the layout has gained since it was loaded.
    #[inline]
    pub(super) fn widen(&mut self, packed: &Packed) {
        for word in std::mem::replace(&mut self.width, packed.width())..packed.width() {
            self.blocks().iter().for_each(|block| self.columns[packed.offset(*block) + word] = vec![0; self.count]);
        }
    }

    fn blocks(&self) -> &'static [Block] {
        if self.has_steps { &[Block::Cur, Block::Next, Block::Diff] } else { &[Block::Cur] }
    }

    /// Readies the machine to run a plan on one row.
    #[inline]
    pub(super) fn enter(&mut self, packed: &mut Packed, row: Row) {
        self.widen(packed);
        packed.reads.clear();
        for block in self.blocks() {
            let words = packed.offset(*block)..packed.offset(*block) + packed.width();
            for (word, column) in packed.words[words.clone()].iter_mut().zip(&self.columns[words]) {
                *word = column[row.index()];
            }
        }
        packed.forget_fields();
        if self.has_steps && !packed.with_fields.is_empty() {
            for word in [Block::Cur, Block::Next].map(|block| packed.fields_word(block)) {
                packed.words[word] = self.columns[word][row.index()];
            }
            complete_fields(packed);
        }
    }
}
