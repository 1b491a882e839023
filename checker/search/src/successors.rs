//! What a worker hands back for a run of states.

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

    #[inline(always)]
    fn replace(&mut self, hash: u64, key: &[u64]) -> bool {
        let row = &mut self.rows[(hash >> (64 - Self::BITS)) as usize * key.len()..][..key.len()];
        let (mut differences, mut ones) = (0, 0);
        for (known, word) in row.iter_mut().zip(key) {
            differences |= std::mem::replace(known, *word) ^ word;
            ones |= word;
        }
        (differences == 0) & (ones != 0)
    }
}

impl Successors {
    /// Most repeated states are repeated soon, and are cheaper to drop here than to look up in the store.
    pub(crate) fn drop_recent(&mut self, recent: &mut Recent) {
        let Some(width) = self.candidates.last().filter(|_| self.len() >= 64).map(|last| usize::from(last.key_length))
        else {
            return;
        };
        if width > Recent::WIDEST {
            return;
        }
        if width != recent.width {
            *recent = Recent { width, rows: vec![0; width << Recent::BITS] };
        }
        let mut kept = 0;
        for first in (0..self.len()).step_by(64) {
            // Moving them in the same pass would make each load wait for the last.
            let mut are_new = 0u64;
            for (at, candidate) in self.candidates[first..].iter().take(64).enumerate() {
                let is_repeated = match self.key(candidate) {
                    key if key.len() != width => false,
                    [only] => recent.replace(candidate.hash, &[*only]),
                    [first, second] => recent.replace(candidate.hash, &[*first, *second]),
                    key => recent.replace(candidate.hash, key),
                };
                are_new |= u64::from(!is_repeated) << at;
            }
            while are_new != 0 {
                self.candidates[kept] = self.candidates[first + are_new.trailing_zeros() as usize];
                are_new &= are_new - 1;
                kept += 1;
            }
        }
        self.candidates.truncate(kept);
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

    /// Runs `work`, and takes back what it added unless it says to keep that.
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
