//! The successors of one job, on their way to the shards.
//!
//! They are too many for a processor's cache, and go from one processor to another. So each is one short record, and the
//! records of a shard lie together.

use primed_system::{Step, Successors, hash};

use crate::table::home;

/// The words of a record: its key, the state if the key only stands for it, and three for its origin.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    pub key: usize,
    pub state: usize,
}

impl Form {
    #[inline(always)]
    pub fn stride(self) -> usize {
        self.key + self.state + 3
    }

    /// Calls `work` with this form. For the usual ones it is a constant there, so that a record stays in registers.
    #[inline(always)]
    pub fn fixed<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self {
            Self { key: 1, state: 0 } => work(Self { key: 1, state: 0 }),
            Self { key: 2, state: 0 } => work(Self { key: 2, state: 0 }),
            Self { key: 3, state: 0 } => work(Self { key: 3, state: 0 }),
            _ => work(self),
        }
    }

    /// Its place among the successors of its job.
    #[inline(always)]
    pub fn place(self, record: &[u64]) -> u32 {
        record[self.key + self.state] as u32
    }

    #[inline(always)]
    pub fn step(self, record: &[u64]) -> Step {
        let origin = &record[self.key + self.state..][..3];
        Step { generated: origin[1], parent: origin[2] as u32, action: (origin[2] >> 32) as u32 }
    }

    #[inline(always)]
    fn write(self, record: &mut [u64], (key, state): (&[u64], &[u64]), place: u32, step: Step) {
        let (own_key, rest) = record.split_at_mut(self.key);
        let (own_state, origin) = rest.split_at_mut(self.state);
        for (own, words) in [(own_key, key), (own_state, state)] {
            if own.len() == words.len() {
                own.copy_from_slice(words);
            } else {
                own.iter_mut().enumerate().for_each(|(at, word)| *word = words.get(at).copied().unwrap_or(0));
            }
        }
        origin.copy_from_slice(&[place.into(), step.generated, u64::from(step.action) << 32 | u64::from(step.parent)]);
    }
}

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
    /// Where the records of each shard end.
    ends: Vec<u32>,
}

impl Offspring {
    /// Takes these successors in place of any that it had. Those of one shard keep their order.
    pub fn sort(&mut self, successors: &Successors, shards: usize) {
        let ((key, state), all) = (successors.widths(), &successors.candidates);
        (self.form, self.len) = (Form { key, state }, all.len());
        if self.words.len() < self.len * self.form.stride() {
            self.words.resize(self.len * self.form.stride(), 0);
        }
        self.ends.clear();
        let order = if shards == 1 { Vec::new() } else { self.order(successors, shards) };
        self.ends.resize(shards, self.len as u32);
        self.most = (0..shards).map(|shard| self.of_shard(shard).len()).max().unwrap_or(0);
        // The records are written from first to last, since their memory is not in the cache.
        self.form.fixed(
            #[inline(always)]
            |form| {
                for (at, record) in self.words.chunks_exact_mut(form.stride()).take(all.len()).enumerate() {
                    let place = order.get(at).copied().unwrap_or(at as u32);
                    let candidate = &all[place as usize];
                    form.write(
                        record,
                        (successors.key(candidate), successors.extra(candidate)),
                        place,
                        candidate.step(),
                    );
                }
            },
        );
    }

    /// The places of the successors, by shard. It sets the ends.
    fn order(&mut self, successors: &Successors, shards: usize) -> Vec<u32> {
        self.ends.resize(shards, 0);
        let (ends, mut homes, mut order) = (&mut self.ends[..], vec![0; self.len], vec![0; self.len]);
        self.form.fixed(
            #[inline(always)]
            |form| {
                for (candidate, own) in successors.candidates.iter().zip(&mut homes) {
                    let key = successors.key(candidate);
                    let shard = home(if key.len() == form.key { hash(&key[..form.key]) } else { hash(key) }, shards);
                    *own = shard as u32;
                    ends[shard] += 1;
                }
            },
        );
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for (place, home) in homes.iter().enumerate() {
            order[ends[*home as usize] as usize] = place as u32;
            ends[*home as usize] += 1;
        }
        order
    }

    /// The places of a shard's records.
    pub(super) fn of_shard(&self, shard: usize) -> std::ops::Range<usize> {
        shard.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[shard] as usize
    }
}
