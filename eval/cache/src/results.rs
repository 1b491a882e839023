//! The results that a worker's caches lead to, each stored once.

use hashbrown::HashTable;
use primed_value::order::mix;

/// A node with the number of its question, or else where a result is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Target(pub u32);

pub const QUESTION_BITS: u32 = 11;

pub const RESULT: u32 = 1 << 31;

impl Target {
    /// Nothing is known yet.
    pub const NONE: Self = Self(0);
    /// The commonest result.
    pub const EMPTY: Self = Self(RESULT);

    #[inline(always)]
    pub fn is_result(self) -> bool {
        self.0 >= RESULT
    }

    #[inline(always)]
    pub fn is_node(self) -> bool {
        self.0 as i32 > 0
    }

    /// Counted in 32 bits, so that it takes four at a time.
    #[inline]
    pub fn count_in(self, targets: &[Self]) -> usize {
        targets.iter().map(|target| u32::from(*target == self)).sum::<u32>() as usize
    }

    #[inline(always)]
    pub fn question(self) -> usize {
        self.0 as usize % (1 << QUESTION_BITS)
    }
}

#[derive(Default)]
pub struct Results {
    /// Each result after its length.
    words: Vec<u64>,
    starts: HashTable<u32>,
}

#[inline(always)]
fn at(words: &[u64], start: u32) -> &[u64] {
    &words[start as usize + 1..][..words[start as usize] as usize]
}

fn hash(words: &[u64]) -> u64 {
    words.iter().fold(1, |sum, word| mix(sum, *word))
}

impl Target {
    /// Stands for the end of `out`, without storing it. The word at `start` is room for its length.
    #[inline]
    pub fn loose(out: &mut Vec<u64>, start: usize) -> Self {
        out[start] = (out.len() - start - 1) as u64;
        if out[start] > 0 {
            return Self(start as u32 + 1);
        }
        out.pop();
        Self::EMPTY
    }
}

impl Results {
    pub fn bytes(&self) -> usize {
        8 * self.words.capacity() + 5 * self.starts.capacity()
    }

    pub fn intern(&mut self, result: &[u64]) -> Target {
        if result.is_empty() {
            return Target::EMPTY;
        }
        let words = &mut self.words;
        let known = self.starts.find(hash(result), |start| at(words, *start) == result).copied();
        let start = known.unwrap_or_else(|| {
            let start = words.len() as u32;
            words.push(result.len() as u64);
            words.extend_from_slice(result);
            *self.starts.insert_unique(hash(result), start, |start| hash(at(words, *start))).get()
        });
        Target(RESULT + start + 1)
    }

    #[inline(always)]
    pub fn append_to(&self, target: Target, out: &mut Vec<u64>) {
        if target != Target::EMPTY {
            // The commonest length is copied without a call.
            match self.words(target) {
                [word] => out.push(*word),
                result => out.extend_from_slice(result),
            }
        }
    }

    /// The length of a result that is not empty, its words, and whatever follows. A loose one is in `out`.
    #[inline(always)]
    pub fn from<'a>(&'a self, target: Target, out: &'a [u64]) -> &'a [u64] {
        let words = std::hint::select_unpredictable(target.is_result(), &self.words[..], out);
        &words[(target.0 & !RESULT) as usize - 1..]
    }

    /// Of a result that is stored, and not empty.
    #[inline(always)]
    pub fn words(&self, target: Target) -> &[u64] {
        at(&self.words, target.0 - RESULT - 1)
    }

    #[inline(always)]
    pub fn first_word(&self, target: Target) -> u64 {
        self.words[(target.0 - RESULT) as usize]
    }
}
