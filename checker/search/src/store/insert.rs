//! Adds the successors of a round to the store, on all threads at once.
//!
//! 1. Whoever made some successors has sorted them by shard.
//! 2. Each shard looks up its own, in the order of the round. A new one gets a slot, with a number for the time being.
//! 3. For each job, the new ones are put back in their order. That gives each the number it would get on one thread.
//! 4. The keys are copied to the arena, and the slots get their numbers.

use std::mem::take;
use std::ops::Range;

use primed_system::Rows;

use super::{Intake, Litter, Offspring, Store};
use crate::arena::{Arena, fill};
use crate::bitstate::Bitstate;
use crate::crew::Threads;
use crate::table::{BURST, Shard};
use crate::tree::{Brood, Origin};

struct Round {
    keys: Arena,
    jobs: Vec<Offspring>,
    intakes: Vec<Intake>,
    litters: Vec<Litter>,
    /// The number of the first new state, and how many there is room for.
    base: usize,
    room: usize,
}

fn look_up(round: &Round, (shard, intake, bitstate): &mut (Shard, Intake, Option<Bitstate>)) {
    intake.take(&round.jobs, &round.keys, shard, bitstate.as_mut());
}

fn gather(round: &Round, litter: &mut Litter) {
    litter.gather(&round.jobs[litter.job], &round.intakes);
}

enum Chore {
    Renumber(usize, Shard),
    /// A chunk, and the places among the new states of those that go there.
    Keys(Rows, Range<usize>),
    States(Rows, Range<usize>),
}

fn finish(round: &Round, chore: &mut Chore) {
    match chore {
        Chore::Renumber(number, shard) => renumber(round, &round.intakes[*number], shard),
        Chore::Keys(chunk, wanted) => copy(&round.litters, |litter| &litter.keys, wanted, chunk),
        Chore::States(chunk, wanted) => copy(&round.litters, |litter| &litter.states, wanted, chunk),
    }
}

fn copy(litters: &[Litter], rows: fn(&Litter) -> &Rows, wanted: &Range<usize>, chunk: &mut Rows) {
    let first = litters.partition_point(|litter| litter.before + litter.keys.len <= wanted.start);
    for litter in litters[first..].iter().take_while(|litter| litter.before < wanted.end) {
        let places = wanted.start.saturating_sub(litter.before)..litter.keys.len.min(wanted.end - litter.before);
        fill(chunk, rows(litter).states().slice(places));
    }
}

fn renumber(round: &Round, intake: &Intake, shard: &mut Shard) {
    // With one shard, the numbers for the time being are in order already.
    if round.intakes.len() == 1 && intake.new.len() <= round.room {
        return;
    }
    let (mut index, mut dropped, mut coming) = (shard.index(), 0, intake.new.chunks(BURST));
    coming.next().unwrap_or_default().iter().for_each(|fresh| index.touch_slot(fresh.slot));
    let mut done = 0usize;
    for litter in &round.litters {
        for fresh in intake.of_job(litter.job).0 {
            if done.is_multiple_of(BURST) {
                coming.next().unwrap_or_default().iter().for_each(|fresh| index.touch_slot(fresh.slot));
            }
            done += 1;
            let rank = litter.rank(fresh.place);
            if rank < round.room {
                index.renumber(fresh.slot, (round.base + rank) as u32);
            } else {
                index.take_back(fresh.slot);
                dropped += 1;
            }
        }
    }
    shard.len -= dropped;
}

impl Store {
    /// No shard can have more states than this after these jobs.
    pub(super) fn fullest(&self, jobs: &[Offspring]) -> usize {
        let now = self.table.shards.iter().map(|shard| shard.len).max().unwrap_or(0);
        now + jobs.iter().map(|job| job.most).sum::<usize>()
    }

    /// Gives the new states, up to so many, and the origin of the next if there are more. Each shard has room.
    pub(super) fn insert(
        &mut self,
        threads: &mut impl Threads,
        jobs: &mut Vec<Offspring>,
        room: usize,
    ) -> (Vec<Brood>, Option<Origin>) {
        let (base, intakes, litters) = (self.keys.len(), Vec::new(), Vec::new());
        let round = Round { keys: take(&mut self.keys), jobs: take(jobs), intakes, litters, base, room };
        self.intakes.resize_with(self.shards, Intake::default);
        self.intakes.iter_mut().enumerate().for_each(|(number, intake)| intake.number = number);
        let shards = self.table.shards.drain(..).zip(self.intakes.drain(..));
        let shards = shards.map(|(shard, intake)| (shard, intake, self.bitstate.take()));
        let (mut round, shards) = threads.each(round, shards.collect(), look_up);

        let mut chores = Vec::new();
        for (shard, intake, bitstate) in shards {
            self.bitstate = self.bitstate.take().or(bitstate);
            chores.push(Chore::Renumber(intake.number, shard));
            round.intakes.push(intake);
        }
        let mut litters = take(&mut self.litters);
        litters.resize_with(round.jobs.len(), Litter::default);
        litters.iter_mut().enumerate().for_each(|(job, litter)| litter.job = job);
        let (mut round, mut litters) = threads.each(round, litters, gather);
        let (mut count, mut beyond) = (0, None);
        for litter in &mut litters {
            (litter.before, count) = (count, count + litter.keys.len);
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
        (self.keys, *jobs, self.intakes, self.litters) = (round.keys, round.jobs, round.intakes, round.litters);
        for chore in chores {
            match chore {
                Chore::Renumber(_, shard) => self.table.shards.push(shard),
                Chore::Keys(chunk, _) => self.keys.close(chunk),
                Chore::States(chunk, _) => self.states.close(chunk),
            }
        }
        (self.litters.iter_mut().map(|litter| take(&mut litter.brood)).collect(), beyond)
    }
}
