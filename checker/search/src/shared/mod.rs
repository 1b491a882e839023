//! What it takes for several processes to share a search.
//!
//! Each state belongs to one process, by a hash that all give it (`owners`). A process expands only its own, but has
//! the whole tree, at three bits a state. So all take the same turns in the one loop, and in each round they
//!
//! 1. expand their own states of a stretch, and send each successor to its owner (`route`);
//! 2. put what arrives in the order of the parents, and add it to their stores;
//! 3. tell each other the origins of the new states, and number those as one process would (`news`).
//!
//! Between levels they even out their shares (`balance`).

mod balance;
mod news;
mod owners;
mod restore;
mod route;
mod together;

use std::ops::Range;

use primed_system::{Counts, Courier};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::tree::ones;
use crate::{Search, Stop, Tuning};

pub use restore::{Kept, Source};
pub(crate) use route::Router;

/// The other processes.
pub trait Network {
    /// The number of this one, and how many there are.
    fn seat(&self) -> (usize, usize);

    /// Sends each process its parcel, and returns the one from each. Until they are there, it calls `meanwhile` for as
    /// long as that says that it had something to do.
    fn exchange(&mut self, parcels: Vec<Vec<u8>>, meanwhile: &mut dyn FnMut() -> bool) -> Result<Vec<Vec<u8>>, Stop>;

    /// Is told when all states of a level have been found and checked, and none expanded.
    fn level_complete(&mut self, _: &mut Search, _: &mut dyn Courier, _: Counts) {}
}

/// What each process gives at this point, in their order.
pub fn gather<T: Serialize + DeserializeOwned>(network: &mut dyn Network, own: &T) -> Result<Vec<T>, Stop> {
    gather_while(network, own, &mut || false)
}

fn gather_while<T: Serialize + DeserializeOwned>(
    network: &mut dyn Network,
    own: &T,
    meanwhile: &mut dyn FnMut() -> bool,
) -> Result<Vec<T>, Stop> {
    let own = postcard::to_stdvec(own).map_err(|_| Stop::Garbled)?;
    let all = network.exchange(vec![own; network.seat().1], meanwhile)?;
    all.iter().map(|bytes| postcard::from_bytes(bytes).map_err(|_| Stop::Garbled)).collect()
}

/// Divides so many parents into ranges, each with about as many of their `successors` as stay in a processor's cache.
fn in_pieces(parents: u32, successors: usize, tuning: &Tuning) -> impl Iterator<Item = Range<u32>> + use<> {
    let size = parents.div_ceil(successors.div_ceil(tuning.job_successors / 4).max(1) as u32).max(1);
    (0..parents).step_by(size as usize).map(move |first| first..parents.min(first.saturating_add(size)))
}

/// How states are spread over the processes.
#[derive(Clone, Copy)]
pub enum Spread {
    /// By their classes alone, which are many.
    Fixed,
    /// Classes may change hands. Neither they nor keys may then depend on the position in the search.
    Balanced,
}

/// One process's part in a search. The *rank* of a state is its place among those that this process has found.
#[derive(Default)]
pub(crate) struct Share {
    /// A bit for each state, which is set if this process has it.
    mine: Vec<u64>,
    owners: owners::Owners,
    /// The rows of the store that only stand in for the states of other processes.
    copies: Vec<Range<u64>>,
    /// The size of the search at which the shares are next evened out, if they ever are.
    next_balance: Option<u64>,
    /// The states that have been checked, and how many of them it has.
    checked: (u64, u64),
    /// How many of its states have been given to a round to expand.
    expanded: u64,
    /// The threads of all processes, and the states for each of them in the next round.
    threads: u64,
    stride: u64,
    last: together::LastRound,
    /// What it knows of each thread of each other process.
    inboxes: FxHashMap<(usize, usize), primed_system::Inbox>,
    /// Empty lists, for the sake of their memory.
    spare: Vec<primed_system::Successors>,
    /// The states of counterexamples, whoever has them.
    pub fetched: FxHashMap<u64, Vec<u64>>,
}

impl Share {
    /// All processes work this out from the same figures.
    fn stretch(&self, states: Range<u64>) -> Range<u64> {
        states.start..states.end.min(states.start + (self.threads * self.stride).clamp(1, u32::MAX.into()))
    }

    pub fn has_checked(&self, states: u64) -> bool {
        self.checked.0 == states
    }

    pub fn bytes(&self) -> usize {
        8 * self.mine.capacity()
    }

    /// Where the store has the states with these ranks, which are of one level.
    fn rows(&self, ranks: Range<u64>) -> Range<u64> {
        let skip =
            |row: u64, copies: &Range<u64>| if copies.start <= row { row + copies.end - copies.start } else { row };
        let first = self.copies.iter().fold(ranks.start, skip);
        first..first + ranks.end - ranks.start
    }

    /// Its marks in a stretch, each word with the number of its first state.
    fn marks(&self, states: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
        let below = |end: u64, first: u64| 1u64.unbounded_shl(end.saturating_sub(first).min(64) as u32).wrapping_sub(1);
        (states.start / 64..states.end.div_ceil(64).min(self.mine.len() as u64)).map(move |at| {
            (self.mine[at as usize] & below(states.end, 64 * at) & !below(states.start, 64 * at), 64 * at)
        })
    }

    /// The numbers of its states in a stretch.
    fn own(&self, states: Range<u64>) -> impl Iterator<Item = u64> {
        self.marks(states).flat_map(|(word, first)| ones(word, first))
    }

    fn count(&self, states: Range<u64>) -> u64 {
        self.marks(states).map(|(word, _)| u64::from(word.count_ones())).sum()
    }

    /// The same numbers, counted from the start of the stretch.
    fn places(&self, states: Range<u64>) -> Vec<u32> {
        let mut places = Vec::with_capacity(self.count(states.clone()) as usize);
        self.own(states.clone()).for_each(|number| places.push((number - states.start) as u32));
        places
    }
}
