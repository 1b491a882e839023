//! Which process owns a state. Classes fall into buckets by their hashes, and each bucket has one owner at a time.

use std::sync::Arc;

use crate::table::home;

const BUCKETS_PER_PROCESS: usize = 512;
/// Shares that are within one part in so many of the mean are left as they are.
const TOLERANCE: u64 = 32;

/// A process for each bucket, or none.
#[derive(Clone, Default)]
pub(super) struct Owners(Arc<[Option<u32>]>);

impl Owners {
    pub fn new(processes: usize) -> Self {
        Self((0..processes * BUCKETS_PER_PROCESS).map(|bucket| Some((bucket / BUCKETS_PER_PROCESS) as u32)).collect())
    }

    pub fn buckets(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn bucket(&self, class: u64) -> usize {
        home(class, self.0.len())
    }

    #[inline]
    pub fn of(&self, class: u64) -> Option<usize> {
        self.0[self.bucket(class)].map(|process| process as usize)
    }

    /// Owners under which these weights of the buckets are spread more evenly, if that is called for and can be done.
    /// The heaviest buckets that fit are moved first, so that few are.
    pub fn evened(&self, weights: &[u64]) -> Option<Self> {
        let (mut owners, mut loads) = (self.0.to_vec(), vec![0; self.0.len() / BUCKETS_PER_PROCESS]);
        for (owner, weight) in owners.iter().zip(weights) {
            loads[(*owner)? as usize] += weight;
        }
        let mean = loads.iter().sum::<u64>() / loads.len() as u64;
        let (slack, mut buckets) = (mean / TOLERANCE / 4, Vec::from_iter(0..owners.len()));
        loads.iter().any(|load| *load > mean + mean / TOLERANCE).then_some(())?;
        buckets.retain(|bucket| weights[*bucket] > 0);
        buckets.sort_by_key(|bucket| std::cmp::Reverse(weights[*bucket]));
        for bucket in buckets {
            let (from, to) = (owners[bucket]? as usize, (0..loads.len()).min_by_key(|process| loads[*process])?);
            let room = loads[from].saturating_sub(mean).min(mean.saturating_sub(loads[to]));
            if room > slack && weights[bucket] <= room + slack {
                loads[from] -= weights[bucket];
                loads[to] += weights[bucket];
                owners[bucket] = Some(to as u32);
            }
        }
        (*owners != *self.0).then(|| Self(owners.into()))
    }

    /// The later owners of just those buckets that a process gives away.
    pub fn heirs(&self, later: &Self, process: usize) -> Self {
        let heir =
            |(old, new): (&Option<u32>, &Option<u32>)| new.filter(|_| *old == Some(process as u32) && old != new);
        Self(self.0.iter().zip(&*later.0).map(heir).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each process's first buckets have these weights. Gives the loads afterwards, if any bucket is moved.
    fn evened(each: &[&[u64]]) -> Option<Vec<u64>> {
        let padded = |own: &&[u64]| [own, &vec![0; BUCKETS_PER_PROCESS - own.len()][..]].concat();
        let (weights, mut loads) = (Vec::from_iter(each.iter().flat_map(padded)), vec![0; each.len()]);
        let owners = Owners::new(each.len()).evened(&weights)?;
        owners.0.iter().zip(weights).for_each(|(owner, weight)| loads[owner.unwrap() as usize] += weight);
        Some(loads)
    }

    #[test]
    fn buckets_go_from_processes_above_the_mean_to_those_below() {
        assert_eq!(evened(&[&[500, 200, 100, 100], &[100]]), Some(vec![500, 500]));
        assert_eq!(evened(&[&[100; 9], &[], &[]]), Some(vec![300, 300, 300]));
        assert_eq!(evened(&[&[900, 60, 40], &[50], &[]]), Some(vec![900, 90, 60]));
    }

    #[test]
    fn nothing_moves_if_the_shares_are_nearly_even_or_cannot_be_bettered() {
        assert_eq!(evened(&[&[1; 510], &[490]]), None);
        assert_eq!(evened(&[&[1000], &[10]]), None);
        assert_eq!(evened(&[&[], &[]]), None);
    }
}
