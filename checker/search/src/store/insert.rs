//! Adds the successors of a round to the store, on all threads at once.
//!
//! 1. Whoever made some successors has sorted them by shard.
//! 2. Each shard looks up its own, in the order of the round. A new one gets a slot, with a number for the time being.
//! 3. For each job, the new ones are put back in their order. That gives each the number it would get on one thread.
//! 4. The keys are copied to the arena, and the slots get their numbers.

use std::ops::Range;

use primed_system::{Rows, Successors};

use super::Store;
use crate::arena::{Arena, fill, same};
use crate::bitstate::Bitstate;
use crate::crew::Threads;
use crate::table::{AHEAD, BURST, Shard, Slot, home};
use crate::tree::{Brood, INITIAL, Origin, ones};

/// The successors of one job.
#[derive(Default)]
pub(crate) struct Offspring {
    pub successors: Successors,
    /// The number of the job's first state, or `INITIAL`.
    pub first: u64,
    /// How many states had been generated before it.
    pub generated: u64,
    probes: Vec<Probe>,
    /// Where those of each shard end.
    ends: Vec<u32>,
}

/// All that a shard needs of a successor, but for the words of its key.
#[derive(Clone, Copy, Default)]
struct Probe {
    hash: u64,
    start: u32,
    length: u32,
    job: u32,
    /// Among the successors of that.
    place: u32,
}

impl Offspring {
    pub fn sort(&mut self, shards: usize) {
        let all = &self.successors.candidates;
        let probe = |(candidate, place): (&primed_system::Candidate, u32)| {
            let Range { start, end } = candidate.key_words();
            Probe { hash: candidate.hash, start, length: end - start, job: 0, place }
        };
        self.probes.clear();
        self.ends.clear();
        if shards == 1 {
            self.probes.extend(all.iter().zip(0..).map(probe));
            return self.ends.push(all.len() as u32);
        }
        self.ends.resize(shards, 0);
        all.iter().for_each(|candidate| self.ends[home(candidate.hash, shards)] += 1);
        self.ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.probes.resize(all.len(), Probe::default());
        for probe in all.iter().zip(0..).map(probe) {
            let end = &mut self.ends[home(probe.hash, shards)];
            self.probes[*end as usize] = probe;
            *end += 1;
        }
    }

    fn of_shard(&self, shard: usize) -> &[Probe] {
        &self.probes[shard.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[shard] as usize]
    }
}

/// A shard at work. The lists are kept from round to round for the sake of their memory.
#[derive(Default)]
pub(super) struct Intake {
    number: usize,
    probes: Vec<Probe>,
    /// Each with its place among those.
    new: Vec<(u32, Slot)>,
    /// Where the new ones of each job end.
    ends: Vec<u32>,
}

/// The new states of one job.
#[derive(Default)]
struct Litter {
    job: usize,
    /// A bit for each successor that is new, and how many there are before each word.
    marks: Vec<(u64, u32)>,
    places: Vec<u32>,
    brood: Brood,
    /// How many new states come before it in the round.
    before: usize,
}

struct Round {
    keys: Arena,
    jobs: Vec<Offspring>,
    intakes: Vec<Intake>,
    litters: Vec<Litter>,
    /// The number of the first new state, and how many there is room for.
    base: usize,
    room: usize,
}

fn look_up(Round { keys, jobs, base, .. }: &Round, (shard, intake, bitstate): &mut (Shard, Intake, Option<Bitstate>)) {
    let Intake { number, probes, new, ends } = intake;
    probes.clear();
    new.clear();
    for (offspring, job) in jobs.iter().zip(0..) {
        probes.extend(offspring.of_shard(*number).iter().map(|probe| Probe { job, ..*probe }));
    }
    let words: Vec<&[u64]> = jobs.iter().map(|job| job.successors.words()).collect();
    let key = |probe: &Probe| &words[probe.job as usize][probe.start as usize..][..probe.length as usize];
    let (mut index, probes) = (shard.index(), &probes[..]);
    probes.iter().take(AHEAD).for_each(|probe| index.touch(probe.hash));
    for (at, probe) in probes.iter().enumerate() {
        if let Some(coming) = probes[at..].first_chunk::<{ AHEAD + BURST }>().filter(|_| at.is_multiple_of(BURST)) {
            coming[AHEAD..].iter().for_each(|probe| index.touch(probe.hash));
            coming[AHEAD / 2..][..BURST].iter().for_each(|probe| index.touch_state(keys, probe.hash));
            if words.len() > 1 {
                key(&coming[AHEAD / 2]).first().into_iter().for_each(crate::table::prefetch);
            }
        }
        let own = key(probe);
        let is_same = |number: u32| match (number as usize).checked_sub(*base) {
            None => same(keys.get(number as usize), own),
            Some(fresh) => same(key(&probes[new[fresh].0 as usize]), own),
        };
        if let Err(bucket) = index.find(probe.hash, is_same)
            && bitstate.as_mut().is_none_or(|bits| bits.is_new(probe.hash))
        {
            new.push((at as u32, index.put(bucket, probe.hash, (base + new.len()) as u32)));
        }
    }
    *ends = (0..jobs.len() as u32)
        .map(|job| new.partition_point(|(at, _)| probes[*at as usize].job <= job) as u32)
        .collect();
    shard.len += new.len();
}

impl Intake {
    fn of_job(&self, job: usize) -> &[(u32, Slot)] {
        &self.new[job.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[job] as usize]
    }
}

fn gather(Round { jobs, intakes, .. }: &Round, litter: &mut Litter) {
    let Offspring { successors, first, generated, .. } = &jobs[litter.job];
    let (mut marks, mut count) = (vec![(0u64, 0); successors.len().div_ceil(64)], 0);
    for intake in intakes {
        for place in intake.of_job(litter.job).iter().map(|(at, _)| intake.probes[*at as usize].place) {
            marks[place as usize / 64].0 |= 1 << (place % 64);
        }
    }
    marks.iter_mut().for_each(|(word, before)| (*before, count) = (count, count + word.count_ones()));
    litter.places.reserve_exact(count as usize);
    for ((word, _), first) in marks.iter().zip((0..).step_by(64)) {
        ones(*word, first).for_each(|place| litter.places.push(place as u32));
    }
    let origin = |place: &u32| {
        let candidate = &successors.candidates[*place as usize];
        let parent = if *first == INITIAL { INITIAL } else { first + u64::from(candidate.parent) };
        Origin { parent, generated: generated.saturating_add(candidate.generated), action: candidate.action }
    };
    (litter.brood, litter.marks) = (Brood::of(litter.places.iter().map(origin).collect()), marks);
}

enum Chore {
    Renumber(usize, Shard),
    /// A chunk, and the places among the new states of those that go there.
    Keys(Rows, Range<usize>),
    States(Rows, Range<usize>),
}

fn finish(round: &Round, chore: &mut Chore) {
    let (chunk, wanted, are_keys) = match chore {
        Chore::Renumber(number, shard) => return renumber(round, &round.intakes[*number], shard),
        Chore::Keys(chunk, wanted) => (chunk, wanted, true),
        Chore::States(chunk, wanted) => (chunk, wanted, false),
    };
    let first = round.litters.partition_point(|litter| litter.before + litter.places.len() <= wanted.start);
    for litter in round.litters[first..].iter().take_while(|litter| litter.before < wanted.end) {
        let successors = &round.jobs[litter.job].successors;
        let places = wanted.start.saturating_sub(litter.before)..litter.places.len().min(wanted.end - litter.before);
        let new = litter.places[places].iter().map(|place| &successors.candidates[*place as usize]);
        fill(
            chunk,
            new.map(|candidate| if are_keys { successors.key(candidate) } else { successors.extra(candidate) }),
        );
    }
}

fn renumber(round: &Round, intake: &Intake, shard: &mut Shard) {
    let (mut index, mut dropped) = (shard.index(), 0);
    for (at, (probe, slot)) in intake.new.iter().enumerate() {
        intake.new.get(at + AHEAD).into_iter().for_each(|(_, coming)| index.touch_slot(*coming));
        let Probe { job, place, .. } = intake.probes[*probe as usize];
        let (litter, place) = (&round.litters[job as usize], place as usize);
        let (word, before) = litter.marks[place / 64];
        let rank = litter.before + before as usize + (word % (1 << (place % 64))).count_ones() as usize;
        if rank < round.room {
            index.renumber(*slot, (round.base + rank) as u32);
        } else {
            index.take_back(*slot);
            dropped += 1;
        }
    }
    shard.len -= dropped;
}

impl Store {
    /// The most states that any shard may have after these jobs.
    pub(super) fn fullest(&self, jobs: &[Offspring]) -> usize {
        let after = |(number, shard): (usize, &Shard)| {
            shard.len + jobs.iter().map(|job| job.of_shard(number).len()).sum::<usize>()
        };
        self.table.shards.iter().enumerate().map(after).max().unwrap_or(0)
    }

    /// Gives the new states, up to so many, and the origin of the next if there are more. Each shard has room.
    pub(super) fn insert(
        &mut self,
        threads: &mut impl Threads,
        jobs: &mut Vec<Offspring>,
        room: usize,
    ) -> (Vec<Brood>, Option<Origin>) {
        use std::mem::take;
        let (base, intakes, litters) = (self.keys.len(), Vec::new(), Vec::new());
        let round = Round { keys: take(&mut self.keys), jobs: take(jobs), intakes, litters, base, room };
        let mut intakes = take(&mut self.intakes).into_iter();
        let shards = (self.table.shards.drain(..).enumerate()).map(|(number, shard)| {
            (shard, Intake { number, ..intakes.next().unwrap_or_default() }, self.bitstate.take())
        });
        let (mut round, shards) = threads.each(round, shards.collect(), look_up);

        let mut chores = Vec::new();
        for (shard, intake, bitstate) in shards {
            self.bitstate = self.bitstate.take().or(bitstate);
            chores.push(Chore::Renumber(intake.number, shard));
            round.intakes.push(intake);
        }
        let litters = (0..round.jobs.len()).map(|job| Litter { job, ..Litter::default() }).collect();
        let (mut round, mut litters) = threads.each(round, litters, gather);
        let (mut count, mut beyond) = (0, None);
        for litter in &mut litters {
            (litter.before, count) = (count, count + litter.places.len());
            if count > room {
                let kept = room.saturating_sub(litter.before);
                beyond = beyond.or(litter.brood.origins.get(kept).copied());
                litter.brood = Brood::of(litter.brood.origins[..kept].to_vec());
            }
        }

        round.litters = litters;
        let count = count.min(room);
        let keys = round.keys.open(count).into_iter().map(|(chunk, places)| Chore::Keys(chunk, places));
        let states = self.states.open(if self.storage.has_keys { count } else { 0 });
        let chores = keys.chain(states.into_iter().map(|(chunk, places)| Chore::States(chunk, places))).chain(chores);
        let (round, chores) = threads.each(round, chores.collect(), finish);
        (self.keys, *jobs, self.intakes) = (round.keys, round.jobs, round.intakes);
        for chore in chores {
            match chore {
                Chore::Renumber(_, shard) => self.table.shards.push(shard),
                Chore::Keys(chunk, _) => self.keys.close(chunk),
                Chore::States(chunk, _) => self.states.close(chunk),
            }
        }
        (round.litters.into_iter().map(|litter| litter.brood).collect(), beyond)
    }
}
