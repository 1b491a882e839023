//! Many states or steps, to be put to one cache after another. No look-up then waits for another, so the
//! processor fetches many entries at once.

use primed_state::Packed;
use primed_system::{BATCH, States};
use primed_value::Block;
use smallvec::SmallVec;

use crate::results::Target;

/// The most states or steps in a batch.
pub const MOST_ROWS: usize = 1024;
const _: () = assert!(BATCH <= MOST_ROWS);

#[derive(Clone, Copy, Default)]
pub struct Row(u16);

impl Row {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

pub type RowList = SmallVec<[Row; BATCH]>;

#[inline]
pub fn first_rows(count: usize) -> RowList {
    let mut rows = SmallVec::from_elem(Row(0), count);
    rows.iter_mut().zip(0..).for_each(|(row, at)| *row = Row(at));
    rows
}

/// For each word of the machine's blocks, its value in each row.
pub type Columns = [Vec<u64>];

#[derive(Default)]
pub struct Batch {
    pub columns: Vec<Vec<u64>>,
    pub answers: Answers,
    pub(crate) count: usize,
    /// That of the layout when it was last looked at.
    width: usize,
    pub(crate) has_steps: bool,
}

impl Batch {
    pub(crate) fn fill(
        &mut self,
        packed: &Packed,
        block: Block,
        states: States,
        numbers: impl Iterator<Item = usize> + Clone,
    ) {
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

    pub fn height(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn rows(&self) -> RowList {
        first_rows(self.count)
    }

    /// What a cache said of the row at this place, unless evaluating an earlier row has changed the caches since.
    #[inline]
    pub fn answer(&self, packed: &Packed, place: usize, updates: usize) -> Option<Target> {
        Some(self.answers.targets[place]).filter(|target| *target != Target::NONE && packed.updates.len() == updates)
    }

    /// Adds columns of zeros for the words that the layout has gained since it was loaded.
    #[inline]
    pub fn widen(&mut self, packed: &Packed) {
        for word in std::mem::replace(&mut self.width, packed.width())..packed.width() {
            self.blocks().iter().for_each(|block| self.columns[packed.offset(*block) + word] = vec![0; self.count]);
        }
    }

    pub(crate) fn blocks(&self) -> &'static [Block] {
        if self.has_steps { &[Block::Cur, Block::Next, Block::Diff] } else { &[Block::Cur] }
    }
}

/// Places in a list of rows.
pub struct Places {
    all: Box<[u16; MOST_ROWS]>,
    pub count: usize,
}

impl Places {
    pub fn iter(&self) -> impl Iterator<Item = usize> {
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
pub struct Descent {
    pub place: u32,
    pub row: Row,
    pub at: Target,
    /// How many entries it has tried for its next edge.
    pub probes: u32,
}

#[derive(Default)]
pub struct Answers {
    /// In the order of the rows that were looked up.
    pub targets: Vec<Target>,
    /// Those that took more than one step.
    pub missed: Places,
    pub descents: Vec<Descent>,
}
impl Default for Places {
    fn default() -> Self {
        Self { all: Box::new([0; MOST_ROWS]), count: 0 }
    }
}
