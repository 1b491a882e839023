//! A table in front of a busy cache, which answers in one step where the tree takes several.
//!
//! Its key is every bit that any question of the tree asks for, turned so that they all fit in one word.

use smallvec::SmallVec;

use super::Target;
use super::many::{Answers, Places};
use crate::cache::batch::{Columns, Row};
use crate::state::{Bits, add_bits};

const MOST_WORDS: usize = 4;
const FEWEST_ENTRIES: usize = 1 << 8;
const MOST_ENTRIES: usize = 1 << 14;

#[derive(Clone, Copy)]
struct Pick {
    bits: Bits,
    turn: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    key: u64,
    /// `NONE` in a free entry.
    to: Target,
}

pub(super) struct Front {
    picks: Vec<Pick>,
    entries: Vec<Entry>,
    /// Since it was last judged.
    asked: usize,
    missed: usize,
}

#[inline(always)]
fn key_of(picks: &[Pick], word: impl Fn(usize) -> u64) -> u64 {
    picks.iter().enumerate().fold(0, |key, (at, pick)| {
        let bits = word(at) & pick.bits.mask;
        key | if at == 0 { bits } else { bits.rotate_left(pick.turn) }
    })
}

#[inline(always)]
fn home(key: u64) -> usize {
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes() as usize
}

/// Each holds a key that belongs in another.
fn free_entries(count: usize) -> Vec<Entry> {
    let mut entries = vec![Entry::default(); count];
    entries[home(0)].key = 1;
    entries
}

impl Front {
    /// `None` if the bits do not fit.
    pub fn new(questions: &[Bits]) -> Option<Self> {
        let mut words = SmallVec::new();
        questions.iter().for_each(|bits| add_bits(&mut words, *bits));
        let mut picks: Vec<Pick> = words.into_iter().map(|bits| Pick { bits, turn: 0 }).collect();
        let mut taken = 0;
        for pick in &mut picks {
            pick.turn = (0..u64::BITS).find(|turn| pick.bits.mask.rotate_left(*turn) & taken == 0)?;
            taken |= pick.bits.mask.rotate_left(pick.turn);
        }
        let entries = free_entries(FEWEST_ENTRIES);
        (picks.len() <= MOST_WORDS).then_some(Self { picks, entries, asked: 0, missed: 0 })
    }

    pub fn covers(&self, bits: Bits) -> bool {
        self.picks.iter().any(|pick| pick.bits.word == bits.word && bits.mask & !pick.bits.mask == 0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// Sets the targets, and lists the places of the rows for which it has none.
    pub fn look_up(&mut self, columns: &Columns, rows: &[Row], answers: &mut Answers) {
        let look_up = match self.picks.len() {
            1 => Self::look_up_in::<1>,
            2 => Self::look_up_in::<2>,
            3 => Self::look_up_in::<3>,
            _ => Self::look_up_in::<MOST_WORDS>,
        };
        look_up(self, columns, rows, &mut answers.targets, &mut answers.missed);
        self.asked += rows.len();
        self.missed += answers.missed.count;
    }

    fn look_up_in<const WORDS: usize>(
        &self,
        columns: &Columns,
        rows: &[Row],
        targets: &mut [Target],
        missed: &mut Places,
    ) {
        let picks: [Pick; WORDS] = std::array::from_fn(|at| self.picks[at]);
        let height = columns[picks[0].bits.word as usize].len();
        let columns = picks.map(|pick| &columns[pick.bits.word as usize][..height]);
        let entries = &self.entries[..];
        let Some(last) = entries.len().checked_sub(1) else { return };
        missed.select(rows.iter().zip(targets).map(|(row, target)| {
            let key = key_of(&picks, |at| columns[at][row.index()]);
            let entry = entries[home(key) & last];
            *target = entry.to;
            entry.key != key
        }));
    }

    pub fn note(&mut self, columns: &Columns, row: Row, to: Target) {
        let key = key_of(&self.picks, |at| columns[self.picks[at].bits.word as usize][row.index()]);
        self.place(Entry { key, to });
    }

    fn place(&mut self, entry: Entry) {
        let at = home(entry.key) & (self.entries.len() - 1);
        self.entries[at] = entry;
    }

    /// Grows if it misses often, and says whether it is still worth having.
    pub fn adapt(&mut self) -> bool {
        if self.asked < 4 * self.entries.len() {
            return true;
        }
        let (asked, missed) = (std::mem::take(&mut self.asked), std::mem::take(&mut self.missed));
        if self.entries.len() >= MOST_ENTRIES {
            return 3 * missed < asked;
        }
        if 32 * missed > asked {
            let larger = free_entries(2 * self.entries.len());
            let old = std::mem::replace(&mut self.entries, larger);
            old.into_iter().filter(|entry| entry.to != Target::NONE).for_each(|entry| self.place(entry));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_finds_a_free_entry() {
        let entries = free_entries(FEWEST_ENTRIES);
        assert!(entries.iter().enumerate().all(|(at, entry)| home(entry.key) % entries.len() != at));
    }
}
