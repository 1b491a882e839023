//! What one shard does with the successors of a round.

use primed_system::{hash, prefetch, prefetch_all};

use super::offspring::Offspring;
use crate::arena::{Arena, same};
use crate::bitstate::Bitstate;
use crate::table::{BURST, Shard, Slot};

/// A successor, by its job and the place of its record there.
#[derive(Clone, Copy, Default)]
struct Probe {
    hash: u64,
    job: u32,
    record: u32,
}

/// A successor that is new, and its place among those of its job.
#[derive(Clone, Copy)]
pub(super) struct Fresh {
    pub slot: Slot,
    probe: u32,
    pub place: u32,
}

#[derive(Default)]
pub(super) struct Intake {
    pub number: usize,
    probes: Vec<Probe>,
    pub new: Vec<Fresh>,
    /// The records of those.
    words: Vec<u64>,
    /// Where the new ones of each job start, and their records, and at last where all end.
    starts: Vec<(usize, usize)>,
}

impl Intake {
    pub fn of_job(&self, job: usize) -> (&[Fresh], &[u64]) {
        let (start, end) = (self.starts[job], self.starts[job + 1]);
        (&self.new[start.0..end.0], &self.words[start.1..end.1])
    }

    /// Gives each new successor a slot. Its number there, from the end of the arena on, is one for the time being.
    pub fn take(&mut self, jobs: &[Offspring], keys: &Arena, shard: &mut Shard, bitstate: Option<&mut Bitstate>) {
        self.list(jobs);
        self.look_up(jobs, keys, shard, bitstate);
        shard.len += self.new.len();
        self.copy_out(jobs);
    }

    #[inline(never)]
    fn list(&mut self, jobs: &[Offspring]) {
        let count = jobs.iter().map(|offspring| offspring.of_shard(self.number).len()).sum();
        self.probes.resize(count, Probe::default());
        let mut probes = self.probes.iter_mut();
        for (offspring, job) in jobs.iter().zip(0..) {
            let places = offspring.of_shard(self.number);
            jobs.get(job as usize + 1).into_iter().for_each(|next| prefetch_all(next.records(self.number)));
            offspring.form.fixed(
                #[inline(always)]
                |form| {
                    let records = offspring.records(self.number).chunks_exact(form.stride());
                    for ((record, words), probe) in places.zip(records).zip(&mut probes) {
                        *probe = Probe { hash: hash(&words[..form.key]), job, record: record as u32 };
                    }
                },
            );
        }
    }

    /// While one burst is looked up, the keys that the next is compared with are on their way, and the buckets of the
    /// one after that.
    fn look_up(&mut self, jobs: &[Offspring], keys: &Arena, shard: &mut Shard, mut bitstate: Option<&mut Bitstate>) {
        let (probes, new, base) = (&self.probes[..], &mut self.new, keys.len());
        let key = |probe: &Probe| {
            let Offspring { words, form, .. } = &jobs[probe.job as usize];
            &words[probe.record as usize * form.stride()..][..form.key]
        };
        let burst = |number: usize| probes.chunks(BURST).nth(number).unwrap_or_default();
        let (mut index, mut guesses) = (shard.index(), [0; BURST]);
        new.clear();
        for turn in 0..probes.len().div_ceil(BURST) + 2 {
            burst(turn).iter().for_each(|probe| index.touch(probe.hash));
            let guessed = turn.checked_sub(1).map_or(&[][..], burst);
            guessed.iter().zip(&mut guesses).for_each(|(probe, guess)| *guess = index.guess(probe.hash));
            guesses[..guessed.len()].iter().filter_map(|guess| keys.first_word(*guess)).for_each(prefetch);
            let Some(due) = turn.checked_sub(2) else { continue };
            for (probe, at) in burst(due).iter().zip((due * BURST) as u32..) {
                let is_same = |number: u32| match (number as usize).checked_sub(base) {
                    None => same(keys.get(number as usize), key(probe)),
                    Some(fresh) => same(key(&probes[new[fresh].probe as usize]), key(probe)),
                };
                if let Err(bucket) = index.find(probe.hash, is_same)
                    && bitstate.as_mut().is_none_or(|bits| bits.is_new(probe.hash))
                {
                    let slot = index.put(bucket, probe.hash, (base + new.len()) as u32);
                    new.push(Fresh { slot, probe: at, place: 0 });
                }
            }
        }
    }

    /// The records are in this processor's cache now, and will not be when their jobs want the new ones.
    #[inline(never)]
    fn copy_out(&mut self, jobs: &[Offspring]) {
        prefetch_all(if jobs.len() > 1 { &self.words } else { &[] });
        self.words.clear();
        self.starts.clear();
        let (mut done, probes, words) = (0, &self.probes[..], &mut self.words);
        for (offspring, job) in jobs.iter().zip(0..) {
            self.starts.push((done, words.len()));
            let left = self.new[done..].iter_mut().take_while(|fresh| probes[fresh.probe as usize].job == job);
            offspring.form.fixed(
                #[inline(always)]
                |form| {
                    for fresh in left {
                        let at = probes[fresh.probe as usize].record as usize;
                        let record = &offspring.words[at * form.stride()..][..form.stride()];
                        words.extend_from_slice(record);
                        (fresh.place, done) = (form.origin(record).0, done + 1);
                    }
                },
            );
        }
        self.starts.push((done, words.len()));
    }
}
