//! Every state that this process holds, in memory for as long as the budget allows. `spill` has what happens after that.

mod insert;
mod intake;
mod litter;
mod offspring;
mod record;
mod spill;

use std::io::Result;
use std::path::PathBuf;

use primed_system::Rows;

use crate::Tuning;
use crate::arena::{Arena, CHUNK};
use crate::bitstate::Bitstate;
use crate::crew::{Alone, Threads};
use crate::table::Table;
use crate::tree::{Brood, Origin};
use intake::Intake;
use litter::Litter;
pub(crate) use offspring::Offspring;
use spill::Spilled;

#[derive(Clone, Debug)]
pub struct Storage {
    /// Whether a key only stands for its state, as under a symmetry or a view.
    pub has_keys: bool,
    /// The bytes of a bitstate filter to use instead of an exact store.
    pub bitstate: Option<usize>,
    /// Where to spill.
    pub folder: PathBuf,
}

pub(crate) struct Store {
    pub storage: Storage,
    tuning: Tuning,
    pub shards: usize,
    /// All the keys, or after a spill those that were met since the last one.
    pub keys: Arena,
    /// The states that the keys only stand for, or after a spill those of them that wait.
    states: Arena,
    pub table: Table,
    /// Those of the last round, for the sake of their memory.
    intakes: Vec<Intake>,
    litters: Vec<Litter>,
    spilled: Option<Spilled>,
    pub bitstate: Option<Bitstate>,
    /// The states that are known to be distinct.
    pub len: u64,
    /// The last of those, until the search has taken them.
    pub found: Vec<Brood>,
    pub budget: usize,
}

impl Store {
    pub fn new(storage: Storage, tuning: Tuning, threads: usize) -> Result<Self> {
        // What a bitstate filter hides depends on the order in which it is asked.
        let is_whole = threads == 1 || storage.bitstate.is_some();
        let shards = if is_whole { 1 } else { tuning.shards(threads) };
        let mut store = Self {
            bitstate: storage.bitstate.map(Bitstate::new),
            storage,
            tuning,
            shards,
            keys: Arena::default(),
            states: Arena::default(),
            table: Table::new(shards, 0),
            intakes: Vec::new(),
            litters: Vec::new(),
            spilled: None,
            len: 0,
            found: Vec::new(),
            budget: usize::MAX,
        };
        if store.bitstate.is_some() {
            // Only the bits tell what is known, so a large table would gain nothing.
            store.tuning.most_in_memory = tuning.most_in_memory.min(CHUNK);
            store.spill()?;
        }
        Ok(store)
    }

    /// What stays in memory even after spilling.
    pub fn fixed_bytes(&self) -> usize {
        self.bitstate.as_ref().map_or(0, Bitstate::bytes) + self.spilled.as_ref().map_or(0, Spilled::fixed_bytes)
    }

    pub fn bytes(&self) -> usize {
        let waiting = self.spilled.as_ref().map_or(0, |spilled| spilled.waiting_bytes(self.waiting()));
        self.fixed_bytes() + self.keys.bytes() + self.states.bytes() + self.table.bytes() + waiting
    }

    pub fn has_spilled(&self) -> bool {
        self.spilled.is_some()
    }

    /// Adds the successors of a round. If it stops at `most` states, it gives the origin of the next.
    pub fn add(&mut self, threads: &mut impl Threads, jobs: &mut Vec<Offspring>, most: u64) -> Result<Option<Origin>> {
        if self.is_full() {
            self.spill()?;
        }
        if self.fullest(jobs) > self.table.shards[0].capacity() {
            self.make_room(threads, jobs)?;
        }
        // A state that waits may turn out to be known, so it takes no room yet.
        let room = if self.has_spilled() {
            usize::MAX
        } else {
            most.saturating_sub(self.len).try_into().unwrap_or(usize::MAX)
        };
        let (broods, beyond) = match jobs.iter().map(|job| job.len).sum::<usize>() {
            few if few < self.tuning.least_shared_round => self.insert(&mut Alone, jobs, room),
            _ => self.insert(threads, jobs, room),
        };
        let Some(spilled) = &mut self.spilled else {
            broods.into_iter().for_each(|brood| self.confirm(brood));
            return Ok(beyond);
        };
        spilled.waiting.extend(broods.into_iter().map(|brood| brood.origins).filter(|origins| !origins.is_empty()));
        if self.len + self.waiting() as u64 > most { self.settle_within(most) } else { Ok(None) }
    }

    fn confirm(&mut self, brood: Brood) {
        self.len += brood.origins.len() as u64;
        self.found.extend(Some(brood).filter(|brood| !brood.origins.is_empty()));
    }

    /// The largest of the usual steps of growth that the budget allows. Large tables take smaller steps, since the
    /// room that they leave unused counts.
    fn next_capacity(&self, needed: usize) -> Option<usize> {
        let len = self.keys.len();
        let quarters: &[usize] = match len {
            ..0x4_0000 => &[16, 8, 5],
            0x4_0000..0x400_0000 => &[8, 6, 5],
            _ => &[6, 5],
        };
        let others = self.bytes() - self.table.bytes();
        let fits = |capacity: &usize| {
            let filled = others + (others - self.fixed_bytes()) / len.max(1) * (capacity - len) / 2;
            filled + Table::bytes_for(*capacity) <= self.budget || len < CHUNK
        };
        quarters.iter().map(|quarters| (needed.div_ceil(4) * quarters).max(self.tuning.first_table)).find(fits)
    }

    /// The old table goes first, since the arena has all that it had.
    fn rebuild_table(&mut self, threads: &mut impl Threads, capacity: usize) {
        self.table = Table::default();
        self.table = Table::new(self.shards, capacity);
        self.table.fill(&mut self.keys, threads);
    }

    /// Fewer states than a chunk stay in memory whatever the budget, since spilling them would free next to nothing.
    fn is_full(&self) -> bool {
        let len = self.keys.len();
        len >= self.tuning.most_in_memory || (len >= CHUNK && self.bytes() > self.budget)
    }

    /// Makes room for the successors of these jobs, should they all be new.
    #[cold]
    fn make_room(&mut self, threads: &mut impl Threads, jobs: &[Offspring]) -> Result<()> {
        let needed = |store: &Self| store.shards * store.fullest(jobs);
        let capacity = match self.next_capacity(needed(self)) {
            Some(capacity) => capacity,
            None => self.spill().map(|()| needed(self))?,
        };
        self.rebuild_table(threads, capacity);
        Ok(())
    }

    /// All the states, unless it has spilled.
    pub fn states_in_memory(&mut self) -> &mut Arena {
        if self.storage.has_keys { &mut self.states } else { &mut self.keys }
    }

    /// Copies at most `most` states from `first` on.
    pub fn copy(&mut self, first: u64, most: usize, to: &mut Rows) -> Result<()> {
        match &mut self.spilled {
            Some(spilled) => {
                let (rows, at) = spilled.states.as_mut().unwrap_or(&mut spilled.keys).around(first)?;
                to.copy_from(rows, at..rows.len.min(at + most));
            }
            None => self.states_in_memory().copy(first as usize, most, to),
        }
        Ok(())
    }

    /// Goes through the keys of all settled states, with the states if those are apart.
    pub fn for_each_block(&mut self, mut visit: impl FnMut(&Rows, &Rows) -> Result<()>) -> Result<()> {
        let none = Rows::default();
        match &mut self.spilled {
            Some(Spilled { keys, states, .. }) => (0..keys.blocks()).try_for_each(|at| {
                visit(keys.block(at)?, states.as_mut().map_or(Ok(&none), |states| states.block(at))?)
            }),
            None => (self.keys.chunks.iter().enumerate())
                .try_for_each(|(at, keys)| visit(keys, self.states.chunks.get(at).unwrap_or(&none))),
        }
    }
}
