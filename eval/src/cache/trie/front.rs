//! A table in front of a busy cache, which answers in one step where the tree takes several.
//!
//! Its key is every bit that any question of the tree asks for, turned so that they all fit in one word.

use std::hint::select_unpredictable;

use primed_checker::BATCH;

use super::{Target, Targets};
use crate::cache::RowSet;
use crate::state::Bits;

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

impl Front {
    /// `None` if the bits do not fit.
    pub fn new(questions: &[Bits]) -> Option<Self> {
        let mut picks: Vec<Pick> = Vec::new();
        for bits in questions {
            match picks.iter_mut().find(|pick| pick.bits.word == bits.word) {
                Some(pick) => pick.bits.mask |= bits.mask,
                None => picks.push(Pick { bits: *bits, turn: 0 }),
            }
        }
        let mut taken = 0;
        for pick in &mut picks {
            pick.turn = (0..u64::BITS).find(|turn| pick.bits.mask.rotate_left(*turn) & taken == 0)?;
            taken |= pick.bits.mask.rotate_left(pick.turn);
        }
        let entries = vec![Entry::default(); FEWEST_ENTRIES];
        (picks.len() <= MOST_WORDS).then_some(Self { picks, entries, asked: 0, missed: 0 })
    }

    pub fn covers(&self, bits: Bits) -> bool {
        self.picks.iter().any(|pick| pick.bits.word == bits.word && bits.mask & !pick.bits.mask == 0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// Sets the targets, and returns the rows for which it has none.
    pub fn look_up(&mut self, columns: &[[u64; BATCH]], rows: RowSet, targets: &mut Targets) -> RowSet {
        match self.picks.len() {
            1 => self.look_up_in::<1>(columns, rows, targets),
            2 => self.look_up_in::<2>(columns, rows, targets),
            3 => self.look_up_in::<3>(columns, rows, targets),
            _ => self.look_up_in::<MOST_WORDS>(columns, rows, targets),
        }
        let missed = RowSet::unknown(targets);
        self.asked += rows.size();
        self.missed += missed.size();
        missed
    }

    #[inline(never)]
    fn look_up_in<const WORDS: usize>(&self, columns: &[[u64; BATCH]], rows: RowSet, targets: &mut Targets) {
        let picks: [Pick; WORDS] = std::array::from_fn(|at| self.picks[at]);
        let columns = picks.map(|pick| &columns[pick.bits.word as usize]);
        let Some(last) = self.entries.len().checked_sub(1) else { return };
        rows.each(|row| {
            let key = key_of(&picks, |at| columns[at][row]);
            let entry = self.entries[home(key) & last];
            targets[row] = select_unpredictable(entry.key == key, entry.to, Target::NONE);
        });
    }

    pub fn note(&mut self, columns: &[[u64; BATCH]], row: usize, to: Target) {
        self.place(Entry { key: key_of(&self.picks, |at| columns[self.picks[at].bits.word as usize][row]), to });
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
            return 10 * missed < asked;
        }
        if 32 * missed > asked {
            let larger = vec![Entry::default(); 2 * self.entries.len()];
            let old = std::mem::replace(&mut self.entries, larger);
            old.into_iter().filter(|entry| entry.to != Target::NONE).for_each(|entry| self.place(entry));
        }
        true
    }
}
