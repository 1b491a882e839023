//! Sets of small numbers, as slices of words.

pub fn empty(capacity: usize) -> Vec<u64> {
    vec![0; capacity.div_ceil(64)]
}

pub fn contains(set: &[u64], bit: u32) -> bool {
    set.get(bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

pub fn insert(set: &mut [u64], bit: u32) {
    set[bit as usize / 64] |= 1 << (bit % 64);
}

pub fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(at, word)| {
        let rests = std::iter::successors(Some(*word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(move |rest| 64 * at + rest.trailing_zeros() as usize)
    })
}

pub fn intersect(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

pub fn add_all(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

pub fn remove_all(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= !other);
}

pub fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|word| *word == 0)
}
