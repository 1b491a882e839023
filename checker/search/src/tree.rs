//! The tree of a search: the number of each state, its level, and its parent.

use std::collections::VecDeque;

/// How a state was first reached.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// `INITIAL` for none.
    pub parent: u64,
    /// By then, the state itself included.
    pub generated: u64,
    pub action: u32,
}

pub(crate) const INITIAL: u64 = u64::MAX;

/// Some new states of one level.
#[derive(Default)]
pub(crate) struct Brood {
    pub origins: Vec<Origin>,
    pub lineage: Lineage,
}

impl Brood {
    pub fn of(origins: Vec<Origin>) -> Self {
        Self { lineage: Lineage::of(origins.iter().map(|origin| (origin.parent, origin.action))), origins }
    }
}

/// The origins of some states, summed up so that the tree can take them without looking at each.
#[derive(Default)]
pub(crate) struct Lineage {
    len: u64,
    first_parent: u64,
    /// Counted from that.
    parents: Parents,
    found_by: Vec<u64>,
}

impl Lineage {
    /// From the parent and the action of each state. The parents are in order.
    #[inline]
    pub fn of(origins: impl ExactSizeIterator<Item = (u64, u32)> + Clone) -> Self {
        let (len, first_parent) = (origins.len() as u64, origins.clone().next().map_or(INITIAL, |(parent, _)| parent));
        let (mut parents, mut found_by) = (Parents::default(), Vec::new());
        for (parent, action) in origins.filter(|_| first_parent != INITIAL) {
            parents.push(parent - first_parent);
            if action as usize >= found_by.len() {
                found_by.resize(action as usize + 1, 0);
            }
            found_by[action as usize] += 1;
        }
        Self { len, first_parent, parents, found_by }
    }
}

#[derive(Default)]
pub(crate) struct Tree {
    pub len: u64,
    pub initial: u64,
    pub parents: Parents,
    /// The first state of each level.
    pub levels: Vec<u64>,
    /// How many states each action found.
    pub found_by: Vec<u64>,
}

impl Tree {
    pub fn bytes(&self) -> usize {
        8 * (self.parents.words.capacity() + self.levels.capacity())
    }

    pub fn level_of(&self, state: u64) -> usize {
        self.levels.partition_point(|first| *first <= state)
    }

    /// The first state after the level of this one, as far as that has been found.
    pub fn end_of_level(&self, state: u64) -> u64 {
        self.levels.get(self.level_of(state)).copied().unwrap_or(self.len)
    }

    /// States are numbered in the order of their parents.
    pub fn can_adopt(&self, new: &Lineage) -> bool {
        new.first_parent >= self.parents.last()
    }

    pub fn adopt(&mut self, new: &Lineage) {
        let Some(parent) = (new.len > 0).then_some(new.first_parent) else { return };
        if self.levels.last().is_none_or(|last| parent != INITIAL && parent >= *last) {
            self.levels.push(self.len);
        }
        self.len += new.len;
        if parent == INITIAL {
            return self.initial = self.len;
        }
        self.parents.append(&new.parents, parent);
        self.found_by.resize(self.found_by.len().max(new.found_by.len()), 0);
        self.found_by.iter_mut().zip(&new.found_by).for_each(|(all, more)| *all += more);
    }

    /// The parent of each state in turn.
    pub fn each_parent(&self) -> impl Iterator<Item = u64> {
        let ones = self.parents.words.iter().zip((0..).step_by(64)).flat_map(|(word, first)| ones(*word, first));
        std::iter::repeat_n(INITIAL, self.initial as usize).chain(ones.zip(0..).map(|(position, rank)| position - rank))
    }
}

/// The positions of the bits that a word has, counted from `first`.
#[inline(always)]
pub(crate) fn ones(mut word: u64, first: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| first + u64::from(word.trailing_zeros()));
        word &= word.wrapping_sub(1);
        position
    })
}

/// Sets the bits that some words have, counted from `first`.
pub(crate) fn set_bits(words: &mut Vec<u64>, first: u64, more: &[u64]) {
    let start = (first / 64) as usize;
    words.resize(words.len().max(start + more.len() + 1), 0);
    for (word, at) in more.iter().zip(start..) {
        let wide = u128::from(*word) << (first % 64);
        words[at] |= wide as u64;
        words[at + 1] |= (wide >> 64) as u64;
    }
}

/// The origins of the last states of a store, which have not been checked.
#[derive(Default)]
pub(crate) struct Unchecked {
    lists: VecDeque<Vec<Origin>>,
    /// Those of the first list that have been.
    skipped: usize,
    pub len: u64,
}

impl Unchecked {
    pub fn push(&mut self, origins: Vec<Origin>) {
        self.len += origins.len() as u64;
        self.lists.push_back(origins);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Origin> {
        self.lists.iter().flatten().skip(self.skipped)
    }

    pub fn drop_first(&mut self, count: u64) {
        (self.len, self.skipped) = (self.len - count, self.skipped + count as usize);
        while let Some(list) = self.lists.pop_front_if(|list| list.len() <= self.skipped) {
            self.skipped -= list.len();
        }
    }
}

/// The parent of each state, in two bits a state. States are numbered in the order of their parents. So it is enough to
/// write a one for each state, and a zero each time the parent moves on.
#[derive(Default)]
pub(crate) struct Parents {
    pub words: Vec<u64>,
    /// Of states that are not initial.
    pub len: u64,
}

impl Parents {
    #[inline]
    pub fn push(&mut self, parent: u64) {
        let position = (self.len + parent) as usize;
        if position / 64 >= self.words.len() {
            self.words.resize(position / 64 + 1, 0);
        }
        self.words[position / 64] |= 1 << (position % 64);
        self.len += 1;
    }

    /// That of the last state.
    pub fn last(&self) -> u64 {
        self.words
            .last()
            .map_or(0, |word| (64 * self.words.len() as u64 - u64::from(word.leading_zeros())).saturating_sub(self.len))
    }

    /// Adds states whose parents are counted from `first`.
    fn append(&mut self, more: &Self, first: u64) {
        set_bits(&mut self.words, self.len + first, &more.words);
        self.words.pop_if(|last| *last == 0);
        self.len += more.len;
    }

    /// The states from an initial one to `state`.
    pub fn path(&self, mut state: u64, initial: u64) -> Vec<u64> {
        let mut path = vec![state];
        let (mut at, mut ones_before) = (self.words.len(), self.len);
        while let Some(rank) = state.checked_sub(initial) {
            while ones_before > rank && at > 0 {
                at -= 1;
                ones_before -= u64::from(self.words[at].count_ones());
            }
            let word = (ones_before..rank).fold(self.words[at], |word, _| word & word.wrapping_sub(1));
            // Only a forged checkpoint has too few ones, and the trace that it gives is not confirmed.
            let parent = (64 * at as u64 + u64::from(word.trailing_zeros())).saturating_sub(rank);
            if parent >= state {
                break;
            }
            state = parent;
            path.push(state);
        }
        path.reverse();
        path
    }
}
