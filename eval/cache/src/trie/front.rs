//! A table in front of a busy cache, which answers in one step where the tree takes several.
//!
//! Its key is every bit that any question of the tree asks for, turned so that they fit in one word, or in three.

use primed_state::{Bits, add_bits};
use smallvec::SmallVec;

use crate::batch::{Answers, Columns, Places, Row};
use crate::results::Target;

const FEWEST_ENTRIES: usize = 1 << 8;

/// The words of a key, and how many words of a batch can go into each.
const NARROW: (usize, usize) = (1, 4);
const WIDE: (usize, usize) = (3, 2);

#[derive(Clone, Copy)]
struct Pick {
    bits: Bits,
    turn: u32,
}

pub struct Front {
    /// For each word of the key, as many as for any other. The first is not turned.
    picks: Vec<Vec<Pick>>,
    /// Each is a key and a target. A free one has a key that belongs in another.
    entries: Vec<u64>,
    /// Since it was last judged.
    asked: usize,
    missed: usize,
}

#[inline(always)]
fn slot_for(key: &[u64]) -> usize {
    key.iter().fold(0u64, |sum, word| sum.wrapping_add(*word).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes()) as usize
}

/// `None` if the bits do not fit.
fn arranged(all: &[Bits], (words, most): (usize, usize)) -> Option<Vec<Vec<Pick>>> {
    let mut picks: Vec<Vec<Pick>> = vec![Vec::new(); words];
    for bits in all {
        let turn_into = |picks: &[Pick]| {
            let taken = picks.iter().fold(0, |taken, pick| taken | pick.bits.mask.rotate_left(pick.turn));
            (0..u64::BITS).find(|turn| picks.len() < most && bits.mask.rotate_left(*turn) & taken == 0)
        };
        let (turn, picks) = picks.iter_mut().find_map(|picks| Some((turn_into(picks)?, picks)))?;
        picks.push(Pick { bits: *bits, turn });
    }
    let idle = Pick { bits: Bits { mask: 0, ..*all.first()? }, turn: 0 };
    picks.iter_mut().filter(|_| words > 1).for_each(|picks| picks.resize(most, idle));
    Some(picks)
}

impl Front {
    /// `None` if the bits do not fit.
    pub fn new(questions: &[Bits], largest: usize) -> Option<Self> {
        let mut all = SmallVec::new();
        questions.iter().for_each(|bits| add_bits(&mut all, *bits));
        all.sort_by_key(|bits| bits.mask.count_zeros());
        let picks = arranged(&all, NARROW).or_else(|| arranged(&all, WIDE))?;
        let mut front = Self { picks, entries: Vec::new(), asked: 0, missed: 0 };
        front.resize(FEWEST_ENTRIES.min(largest));
        Some(front)
    }

    fn stride(&self) -> usize {
        self.picks.len() + 1
    }

    fn len(&self) -> usize {
        self.entries.len() / self.stride()
    }

    fn resize(&mut self, count: usize) {
        let stride = self.stride();
        let old = std::mem::replace(&mut self.entries, vec![0; count * stride]);
        // The key of zeros belongs in the first entry, and this one does not.
        self.entries[stride - 2] = 1;
        let used = old.chunks_exact(stride).filter(|entry| Target(entry[stride - 1] as u32) != Target::NONE);
        used.for_each(|entry| self.place(entry));
    }

    pub fn covers(&self, bits: Bits) -> bool {
        self.picks.iter().flatten().any(|pick| pick.bits.word == bits.word && bits.mask & !pick.bits.mask == 0)
    }

    /// That of a look-up of so many rows, where each word of the key adds a little.
    pub fn work(&self, rows: usize) -> u64 {
        (rows * (2 + self.picks.len() * (1 + self.picks[0].len())) / 4) as u64
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// Sets the targets, and lists the places of the rows for which it has none.
    pub fn look_up(&mut self, columns: &Columns, rows: &[Row], answers: &mut Answers) {
        let look_up = match (self.picks.len(), self.picks[0].len()) {
            (1, 1) => Self::look_up_in::<1, 1, 2>,
            (1, 2) => Self::look_up_in::<1, 2, 2>,
            (1, 3) => Self::look_up_in::<1, 3, 2>,
            NARROW => Self::look_up_in::<{ NARROW.0 }, { NARROW.1 }, { NARROW.0 + 1 }>,
            _ => Self::look_up_in::<{ WIDE.0 }, { WIDE.1 }, { WIDE.0 + 1 }>,
        };
        look_up(self, columns, rows, &mut answers.targets, &mut answers.missed);
        self.asked += rows.len();
        self.missed += answers.missed.count;
    }

    fn look_up_in<const WORDS: usize, const PICKS: usize, const STRIDE: usize>(
        &self,
        columns: &Columns,
        rows: &[Row],
        targets: &mut [Target],
        missed: &mut Places,
    ) {
        let height = columns[self.picks[0][0].bits.word as usize].len();
        let with_column = |pick: Pick| (pick, &columns[pick.bits.word as usize][..height]);
        let picks: [[_; PICKS]; WORDS] =
            std::array::from_fn(|word| std::array::from_fn(|at| with_column(self.picks[word][at])));
        let entries = self.entries.as_chunks::<STRIDE>().0;
        let Some(last) = entries.len().checked_sub(1) else { return };
        missed.select(rows.iter().zip(targets).map(|(row, target)| {
            let mut key = [0; WORDS];
            for (key, picks) in key.iter_mut().zip(&picks) {
                for (at, (pick, column)) in picks.iter().enumerate() {
                    let bits = column[row.index()] & pick.bits.mask;
                    *key |= if at == 0 { bits } else { bits.rotate_left(pick.turn) };
                }
            }
            let entry = &entries[slot_for(&key) & last];
            *target = Target(entry[WORDS] as u32);
            key.iter().zip(entry).fold(0, |differences, (word, known)| differences | word ^ known) != 0
        }));
    }

    pub fn note(&mut self, columns: &Columns, row: Row, to: Target) {
        let bits =
            |pick: &Pick| (columns[pick.bits.word as usize][row.index()] & pick.bits.mask).rotate_left(pick.turn);
        let mut entry = [u64::from(to.0); WIDE.0 + 1];
        for (word, picks) in entry.iter_mut().zip(&self.picks) {
            *word = picks.iter().fold(0, |key, pick| key | bits(pick));
        }
        self.place(&entry[..self.stride()]);
    }

    #[inline]
    fn place(&mut self, entry: &[u64]) {
        let at = slot_for(&entry[..entry.len() - 1]).wrapping_mul(entry.len()) & (self.entries.len() - 1);
        self.entries[at..].iter_mut().zip(entry).for_each(|(word, new)| *word = *new);
    }

    /// Doubles the table if it misses often.
    pub fn grow_if_crowded(&mut self, largest: usize) {
        if self.asked >= 4 * self.len() {
            let (asked, missed) = (std::mem::take(&mut self.asked), std::mem::take(&mut self.missed));
            if 32 * missed > asked && self.len() < largest {
                self.resize(2 * self.len());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_finds_a_free_entry() {
        for words in 1..=3 {
            let questions: Vec<Bits> = (0..words).map(|word| Bits { word, mask: u64::MAX }).collect();
            let front = Front::new(&questions, usize::MAX).expect("three words fit");
            for (at, entry) in front.entries.chunks(front.stride()).enumerate() {
                assert_ne!(slot_for(&entry[..front.picks.len()]) % front.len(), at);
            }
        }
    }
}
