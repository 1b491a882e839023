//! The successors of one job, on their way to the shards.
//!
//! They are too many for a processor's cache, and go from one processor to another. So each is one short record, and the
//! records of a shard lie together.

use std::ops::Range;

use primed_system::{Successors, hash, prefetch};

use super::record::Form;
use crate::table::home;

#[derive(Default)]
pub(crate) struct Offspring {
    /// The number of the job's first state, or `INITIAL`.
    pub first: u64,
    /// How many states had been generated before it.
    pub generated: u64,
    pub len: usize,
    /// The most that any shard has.
    pub(super) most: usize,
    pub(super) form: Form,
    /// It only grows.
    pub(super) words: Vec<u64>,
    /// The places of each shard's records.
    shards: Vec<Range<u32>>,
}

impl Offspring {
    /// Takes these successors in place of any that it had. Those of one shard keep their order.
    pub fn sort(&mut self, successors: &Successors, shards: usize) {
        (self.form, self.len) = (Form::of(successors), successors.len());
        // Counting first would take another pass. This much room is nearly always enough.
        let mean = self.len / shards;
        let room = if shards == 1 { mean } else { mean + 4 * mean.isqrt() + 4 };
        self.write(successors, vec![room; shards]);
        self.most = self.shards.iter().map(Range::len).max().unwrap_or(0);
        if self.most > room {
            self.write(successors, self.shards.iter().map(Range::len).collect());
        }
    }

    /// A shard that outgrows its room spoils the records of the next, but the counts are right.
    fn write(&mut self, successors: &Successors, rooms: Vec<usize>) {
        /// So many words past a record are fetched, since their memory is not in the cache.
        const AHEAD: usize = 24;
        self.shards.clear();
        let all = rooms.into_iter().fold(0, |start, room| {
            self.shards.push(start as u32..start as u32);
            start + room
        });
        self.words.resize(self.words.len().max(all * self.form.stride()), 0);
        let (words, shards) = (&mut self.words[..], &mut self.shards[..]);
        self.form.fixed(
            #[inline(always)]
            |form| {
                for (place, candidate) in successors.candidates.iter().enumerate() {
                    let key = successors.key(candidate);
                    let shard = match shards.len() {
                        1 => 0,
                        count if key.len() == form.key => home(hash(&key[..form.key]), count),
                        count => home(hash(key), count),
                    };
                    let start = shards[shard].end as usize * form.stride();
                    shards[shard].end += 1;
                    words.get(start + AHEAD).into_iter().for_each(prefetch);
                    if let Some(record) = words.get_mut(start..start + form.stride()) {
                        form.write(record, (key, successors.extra(candidate)), place as u32, candidate.step());
                    }
                }
            },
        );
    }

    pub(super) fn records(&self, shard: usize) -> &[u64] {
        let (places, stride) = (self.of_shard(shard), self.form.stride());
        &self.words[places.start * stride..places.end * stride]
    }

    /// The places of a shard's records.
    pub(super) fn of_shard(&self, shard: usize) -> Range<usize> {
        self.shards[shard].start as usize..self.shards[shard].end as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shard_gets_its_own_in_order_however_uneven_they_are() {
        let mut offspring = Offspring::default();
        for (distinct, shards) in [(1000, 1), (1000, 7), (1, 7), (2, 16), (3, 300)] {
            let (mut successors, keys) = (Successors::default(), Vec::from_iter((0..1000).map(|at| at % distinct)));
            keys.iter().for_each(|key| successors.add(&[*key], &[], 0));
            offspring.sort(&successors, shards);
            for shard in 0..shards {
                let records = offspring.records(shard).chunks(offspring.form.stride());
                let expected = keys.iter().copied().zip(0..).filter(|(key, _)| home(hash(&[*key]), shards) == shard);
                assert!(records.map(|record| (record[0], offspring.form.origin(record).0)).eq(expected));
            }
        }
    }
}
