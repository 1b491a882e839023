//! What a worker hands back for a run of states.

use std::hint::select_unpredictable;

use crate::States;

/// One of the steps from a batch of states.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// Its state's place in the batch.
    pub parent: u16,
    pub is_kept: bool,
    pub action: u32,
    /// Within the batch, up to and including this one.
    pub generated: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub hash: u64,
    /// Within the run, up to and including this one.
    pub generated: u64,
    /// Its parent's place in the run.
    pub parent: u32,
    pub action: u32,
    start: u32,
    key_length: u16,
    extra_length: u16,
}

#[derive(Default)]
pub struct Successors {
    pub(crate) candidates: Vec<Candidate>,
    words: Vec<u64>,
    pub(crate) generated: u64,
    pub(crate) parent: u32,
    /// That of the worker which is filling it.
    pub(crate) recent: Recent,
}

/// The same for any number of trailing zeros.
#[inline(always)]
pub(crate) fn hash(key: &[u64]) -> u64 {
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

/// Keys that one worker has handed back lately. Its jobs are taken in order, so the store has them.
#[derive(Default)]
pub(crate) struct Recent {
    width: usize,
    /// A free row is all zero, so that key is never dropped.
    rows: Vec<u64>,
}

impl Recent {
    const BITS: u32 = 14;
    const WIDEST: usize = 8;

    /// Notes the key if it is kept, and says whether it is kept and was not there.
    #[inline(always)]
    fn is_new(&mut self, hash: u64, key: &[u64], is_kept: bool) -> bool {
        let at = select_unpredictable(is_kept, (hash >> (64 - Self::BITS)) as usize, 1 << Self::BITS);
        let (mut differences, mut ones) = (0, 0);
        for (known, word) in self.rows[at * key.len()..][..key.len()].iter_mut().zip(key) {
            differences |= std::mem::replace(known, *word) ^ word;
            ones |= word;
        }
        is_kept & ((differences != 0) | (ones == 0))
    }
}

impl Successors {
    /// Adds the steps that are kept, under their keys. `states` is for keys that only stand for them.
    /// Most repeated states are repeated soon, and are cheaper to drop here than to look up in the store.
    pub fn add_steps(&mut self, steps: &[Step], keys: States, states: Option<States>) {
        // The last row takes the keys that are not kept.
        if keys.width <= Recent::WIDEST && keys.width != self.recent.width && steps.len() >= 64 {
            self.recent = Recent { width: keys.width, rows: vec![0; keys.width * ((1 << Recent::BITS) + 1)] };
        }
        match (keys.width, states) {
            (1, None) => self.add_new(steps, States { width: 1, ..keys }, None),
            (2, None) => self.add_new(steps, States { width: 2, ..keys }, None),
            (3, None) => self.add_new(steps, States { width: 3, ..keys }, None),
            (4, None) => self.add_new(steps, States { width: 4, ..keys }, None),
            _ => self.add_new(steps, keys, states),
        }
    }

    #[inline(always)]
    fn add_new(&mut self, steps: &[Step], keys: States, states: Option<States>) {
        let has_recent = keys.width == self.recent.width;
        for (steps, first) in steps.chunks(64).zip((0..).step_by(64)) {
            let (mut hashes, mut are_new) = ([0; 64], 0u64);
            for ((step, known), at) in steps.iter().zip(&mut hashes).zip(0..) {
                let key = keys.get(first + at);
                *known = hash(key);
                let is_new = if has_recent { self.recent.is_new(*known, key, step.is_kept) } else { step.is_kept };
                are_new |= u64::from(is_new) << at;
            }
            while are_new != 0 {
                let at = are_new.trailing_zeros() as usize;
                are_new &= are_new - 1;
                let (step, extra) = (steps[at], states.map_or(&[][..], |states| states.get(first + at)));
                self.candidates.push(Candidate {
                    hash: hashes[at],
                    generated: self.generated.saturating_add(step.generated),
                    parent: self.parent + u32::from(step.parent),
                    action: step.action,
                    start: self.words.len() as u32,
                    key_length: keys.width as u16,
                    extra_length: extra.len() as u16,
                });
                self.words.extend_from_slice(keys.get(first + at));
                self.words.extend_from_slice(extra);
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
        self.candidates.push(Candidate {
            hash: hash(key),
            generated: self.generated,
            parent: self.parent,
            action,
            start: self.words.len() as u32,
            key_length: key.len() as u16,
            extra_length: extra.len() as u16,
        });
        self.words.extend_from_slice(key);
        self.words.extend_from_slice(extra);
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
    pub(crate) fn key(&self, candidate: &Candidate) -> &[u64] {
        &self.words[candidate.start as usize..][..candidate.key_length.into()]
    }

    #[inline]
    pub(crate) fn extra(&self, candidate: &Candidate) -> &[u64] {
        &self.words[candidate.start as usize + usize::from(candidate.key_length)..][..candidate.extra_length.into()]
    }
}
