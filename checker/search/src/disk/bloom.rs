//! A blocked Bloom filter, which says of most keys that a run lacks that it lacks them.
//!
//! A key's word follows from its rank in order, so a sorted run fills the filter from its start to its end.

use crate::mapped::Array;

/// The default has no bits, and may have any key.
#[derive(Default)]
pub struct Bloom {
    words: Array<u64>,
    probes: u32,
}

impl Bloom {
    pub fn new(keys: u64, bits_per_key: u64) -> Self {
        const MOST_PROBES: u64 = 5;
        let probes = bits_per_key.div_ceil(2).min(MOST_PROBES) as u32;
        Self { words: Array::zeroed((keys * bits_per_key).div_ceil(64) as usize), probes }
    }

    pub fn bytes(&self) -> usize {
        8 * self.words.len()
    }

    /// A word, and the bits in it.
    #[inline]
    fn place(&self, rank: u32) -> (usize, u64) {
        let mixed = u64::from(rank).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (0..self.probes).fold(0, |bits, probe| bits | 1 << (mixed << (6 * probe) >> 58));
        (((u128::from(rank) * self.words.len() as u128) >> 32) as usize, bits)
    }

    #[inline]
    pub fn insert(&mut self, rank: u32) {
        let (at, bits) = self.place(rank);
        if let Some(word) = self.words.get_mut(at) {
            *word |= bits;
        }
    }

    #[inline]
    pub fn may_have(&self, rank: u32) -> bool {
        let (at, bits) = self.place(rank);
        self.words.get(at).is_none_or(|word| word & bits == bits)
    }
}

#[cfg(test)]
mod tests {
    use primed_system::hash;

    use super::super::run::rank;
    use super::*;

    #[test]
    fn it_has_every_key_and_few_others() {
        let (mut filter, rank) = (Bloom::new(10_000, 12), |key| rank(hash(&[key])));
        (0..10_000).for_each(|key| filter.insert(rank(key)));
        assert!((0..10_000).all(|key| filter.may_have(rank(key))));
        assert!((10_000..20_000).filter(|key| filter.may_have(rank(*key))).count() < 200);
    }
}
