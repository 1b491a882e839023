//! What a worker hands back for a run of states.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::states::{States, append};

/// One of the steps from a batch of states.
#[derive(Clone, Copy)]
pub struct Step {
    /// Its state's place in the batch.
    pub parent: u32,
    pub action: u32,
    /// Within the batch, up to and including this one.
    pub generated: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Candidate {
    /// Within the run, up to and including this one.
    pub generated: u64,
    /// Its parent's place in the run.
    pub parent: u32,
    pub action: u32,
    start: u32,
    key_length: u16,
    extra_length: u16,
}

impl Candidate {
    #[inline(always)]
    fn end(&self) -> usize {
        self.start as usize + usize::from(self.key_length) + usize::from(self.extra_length)
    }

    pub fn step(&self) -> Step {
        Step { parent: self.parent, action: self.action, generated: self.generated }
    }
}

#[derive(Default)]
pub struct Successors {
    pub candidates: Vec<Candidate>,
    words: Vec<u64>,
    pub generated: u64,
    pub parent: u32,
    /// These outlast [`Self::clear`].
    recent: Recent,
}

/// The same for any number of trailing zeros.
#[inline(always)]
pub fn hash(key: &[u64]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut sum, mut factor) = (0x243f_6a88_85a3_08d3u64, 0x9e37_79b9_7f4a_7c15u64);
    for word in key {
        sum = sum.wrapping_add(fold(*word, factor));
        factor = factor.wrapping_mul(0xd134_2543_de82_ef95);
    }
    fold(sum, 0xd6e8_feb8_6659_fd93).wrapping_mul(0x2545_f491_4f6c_dd1d)
}

/// Keys that have been added lately. One worker's jobs are taken in order, so the store has them.
#[derive(Default)]
struct Recent {
    width: usize,
    /// A free row holds a key that belongs in another.
    rows: Vec<u64>,
}

impl Recent {
    const WIDEST: usize = 6;

    /// Of a row's number. The rows must stay in the processor's cache.
    const fn bits(width: usize) -> u32 {
        match width {
            ..=2 => 14,
            3 | 4 => 13,
            _ => 12,
        }
    }

    /// Notes up to 64 keys if they are kept, and gives a bit for each of those that was not there.
    #[inline(never)]
    fn note<const WIDTH: usize>(&mut self, keys: &[u64], kept: &[bool]) -> u64 {
        const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
        let rows = &mut self.rows.as_chunks_mut::<WIDTH>().0[..=1 << Self::bits(WIDTH)];
        let mut are_new = 0u64;
        for (key, is_kept) in keys.as_chunks::<WIDTH>().0.iter().zip(kept) {
            let hash = key.iter().fold(0u64, |sum, word| (sum.rotate_left(29) ^ word).wrapping_mul(FACTOR));
            let at =
                select_unpredictable(*is_kept, (hash >> (64 - Self::bits(WIDTH))) as usize, 1 << Self::bits(WIDTH));
            let known = std::mem::replace(&mut rows[at], *key);
            let differences = known.iter().zip(key).fold(0, |all, (known, word)| all | known ^ word);
            are_new = 2 * are_new + u64::from(is_kept & (differences != 0));
        }
        are_new.reverse_bits() >> (64 - kept.len())
    }

    fn new_ones(&mut self, keys: States, kept: &[bool]) -> u64 {
        match keys.width {
            1 if self.width == 1 => self.note::<1>(keys.words, kept),
            2 if self.width == 2 => self.note::<2>(keys.words, kept),
            3 if self.width == 3 => self.note::<3>(keys.words, kept),
            4 if self.width == 4 => self.note::<4>(keys.words, kept),
            5 if self.width == 5 => self.note::<5>(keys.words, kept),
            6 if self.width == 6 => self.note::<6>(keys.words, kept),
            _ => kept.iter().rev().fold(0, |all, is_kept| 2 * all + u64::from(*is_kept)),
        }
    }

    fn new(width: usize) -> Self {
        // The last row takes the keys that are not kept.
        let mut rows = vec![0; width * ((1 << Self::bits(width)) + 1)];
        // The key of zeros belongs in the first row, and this one does not.
        rows[width - 1] = 1;
        Self { width, rows }
    }
}

impl Successors {
    /// Adds the steps that are kept, under their keys. `states` is for keys that only stand for them.
    /// Most repeated states are repeated soon, and are cheaper to drop here than to look up in the store.
    #[inline]
    pub fn add_steps(&mut self, kept: &[bool], keys: States, states: Option<States>, step: impl Fn(usize) -> Step) {
        if keys.width != self.recent.width && (1..=Recent::WIDEST).contains(&keys.width) && kept.len() >= 64 {
            self.recent = Recent::new(keys.width);
        }
        match (keys.width, states) {
            (1, None) => self.add_new(kept, States { width: 1, ..keys }, None, step),
            (2, None) => self.add_new(kept, States { width: 2, ..keys }, None, step),
            (3, None) => self.add_new(kept, States { width: 3, ..keys }, None, step),
            _ => self.add_new(kept, keys, states, step),
        }
    }

    #[inline(always)]
    fn add_new(&mut self, kept: &[bool], keys: States, states: Option<States>, step: impl Fn(usize) -> Step) {
        for (kept, first) in kept.chunks(64).zip((0..).step_by(64)) {
            let mut are_new = self.recent.new_ones(States { words: &keys.words[first * keys.width..], ..keys }, kept);
            while are_new != 0 {
                let at = first + are_new.trailing_zeros() as usize;
                are_new &= are_new - 1;
                self.add_step(step(at), keys.get(at), states.map_or(&[], |states| states.get(at)));
            }
        }
    }

    /// What is added from now on belongs to the next state.
    pub fn next_parent(&mut self) {
        self.parent += 1;
    }

    /// Counts generated states, whether or not they are added.
    #[inline]
    pub fn count(&mut self, generated: u64) {
        self.generated = self.generated.saturating_add(generated);
    }

    /// `extra` is the state itself where the key only stands for it, or else the labels of a step.
    #[inline(always)]
    pub fn add(&mut self, key: &[u64], extra: &[u64], action: u32) {
        self.add_step(Step { parent: 0, action, generated: 0 }, key, extra);
    }

    /// The same, of another parent than the present one and after so many more generated states.
    #[inline(always)]
    pub fn add_step(&mut self, step: Step, key: &[u64], extra: &[u64]) {
        self.candidates.push(Candidate {
            generated: self.generated.saturating_add(step.generated),
            parent: self.parent + step.parent,
            action: step.action,
            start: self.words.len() as u32,
            key_length: key.len() as u16,
            extra_length: extra.len() as u16,
        });
        append(&mut self.words, key);
        append(&mut self.words, extra);
    }

    /// Adds one of another list, under another parent.
    #[inline(always)]
    pub fn add_again(&mut self, from: &Self, candidate: &Candidate, parent: u32) {
        self.candidates.push(Candidate { parent, start: self.words.len() as u32, ..*candidate });
        append(&mut self.words, &from.words[candidate.start as usize..candidate.end()]);
    }

    /// Takes, in place of its own, the successors of some parents from lists that are in the order of the parents.
    /// Those of one parent are in one list.
    pub fn merge(&mut self, lists: &[Self], parents: Range<u32>) {
        let first = |list: &Self, parent| list.candidates.partition_point(|it| it.parent < parent);
        let parts: Vec<_> =
            lists.iter().map(|list| &list.candidates[first(list, parents.start)..first(list, parents.end)]).collect();
        let mut places = vec![0u32; parents.len()];
        parts.iter().copied().flatten().for_each(|it| places[(it.parent - parents.start) as usize] += 1);
        let count = places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.words.clear();
        self.candidates.resize(count as usize, Candidate::default());
        for (list, part) in lists.iter().zip(parts) {
            let (Some(first), Some(last), start) = (part.first(), part.last(), self.words.len() as u32) else {
                continue;
            };
            self.words.extend_from_slice(&list.words[first.start as usize..last.end()]);
            for candidate in part {
                let place = &mut places[(candidate.parent - parents.start) as usize];
                self.candidates[*place as usize] =
                    Candidate { start: candidate.start - first.start + start, ..*candidate };
                *place += 1;
            }
        }
    }

    /// A copy that takes no more memory than it needs, and has no recent keys.
    pub fn copy(&self) -> Self {
        Self { candidates: self.candidates.clone(), words: self.words.clone(), recent: Recent::default(), ..*self }
    }

    /// The most words that any key has and any extra, and a step with every bit that any has.
    pub fn bounds(&self) -> ((usize, usize), Step) {
        let most = self.candidates.iter().fold(Candidate::default(), |most, it| Candidate {
            generated: most.generated | it.generated,
            parent: most.parent | it.parent,
            action: most.action | it.action,
            start: 0,
            key_length: most.key_length.max(it.key_length),
            extra_length: most.extra_length.max(it.extra_length),
        });
        ((most.key_length.into(), most.extra_length.into()), most.step())
    }

    pub fn len(&self) -> usize {
        self.candidates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    pub fn generated(&self) -> u64 {
        self.generated
    }

    /// Runs `work`, and takes back what it added unless it says to keep that. Not for [`Self::add_steps`].
    #[inline]
    pub fn tentatively(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let (candidates, words, generated) = (self.candidates.len(), self.words.len(), self.generated);
        let keeps = work(self);
        if !keeps {
            self.candidates.truncate(candidates);
            self.words.truncate(words);
            self.generated = generated;
        }
        keeps
    }

    /// Clears it, and gives back its memory.
    pub fn release(&mut self) {
        *self = Self { recent: std::mem::take(&mut self.recent), ..Self::default() };
    }

    pub fn clear(&mut self) {
        self.candidates.clear();
        self.words.clear();
        (self.generated, self.parent) = (0, 0);
    }

    /// Each key with its extra words and its action.
    pub fn iter(&self) -> impl Iterator<Item = (&[u64], &[u64], u32)> {
        self.candidates.iter().map(|candidate| (self.key(candidate), self.extra(candidate), candidate.action))
    }

    #[inline]
    pub fn key(&self, candidate: &Candidate) -> &[u64] {
        &self.words[candidate.start as usize..][..candidate.key_length.into()]
    }

    #[inline]
    pub fn extra(&self, candidate: &Candidate) -> &[u64] {
        &self.words[candidate.start as usize + usize::from(candidate.key_length)..][..candidate.extra_length.into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_recent_at_first() {
        for (width, last) in (1..=Recent::WIDEST).flat_map(|width| [(width, 0), (width, 1)]) {
            let (mut recent, mut key) = (Recent::new(width), vec![0; width]);
            key[width - 1] = last;
            let keys = States { words: &key.repeat(3), width, count: 3 };
            assert_eq!(recent.new_ones(keys, &[false, true, true]), 0b010);
        }
    }
}
