//! What it takes for several processes to share a search.
//!
//! Each state belongs to one process, by a hash that all give it. A process stores and expands only its own, but has
//! the whole tree, at three bits a state. So all take the same turns in the one loop, and in each round they
//!
//! 1. expand their own states of a stretch, and send each successor to its owner (`route`);
//! 2. put what arrives in the order of the parents, and add it to their stores;
//! 3. tell each other the origins of the new states, and number those as one process would (`news`).

mod news;
mod restore;
mod route;
mod together;

use std::ops::Range;

use primed_system::{Counts, Courier};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::tree::ones;
use crate::{Search, Stop};

pub use restore::{Kept, Source};

/// The other processes.
pub trait Network {
    /// The number of this one, and how many there are.
    fn seat(&self) -> (usize, usize);

    /// Sends each process its parcel, and returns the one from each.
    fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Stop>;

    /// Is told when all states of a level have been found and checked, and none expanded.
    fn level_complete(&mut self, _: &mut Search, _: &mut dyn Courier, _: Counts) {}
}

/// What each process gives at this point, in their order.
pub fn gather<T: Serialize + DeserializeOwned>(network: &mut dyn Network, own: &T) -> Result<Vec<T>, Stop> {
    let own = postcard::to_stdvec(own).map_err(|_| Stop::Garbled)?;
    let all = network.exchange(vec![own; network.seat().1])?;
    all.iter().map(|bytes| postcard::from_bytes(bytes).map_err(|_| Stop::Garbled)).collect()
}

/// One process's part in a search.
#[derive(Default)]
pub(crate) struct Share {
    /// A bit for each state, which is set if this process has it.
    mine: Vec<u64>,
    /// The states that have been checked, and how many of them it has.
    checked: (u64, u64),
    /// How many of the expanded states it has.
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
    pub fn stretch(&self, states: Range<u64>) -> Range<u64> {
        states.start..states.end.min(states.start + (self.threads * self.stride).clamp(1, u32::MAX.into()))
    }

    pub fn has_checked(&self, states: u64) -> bool {
        self.checked.0 == states
    }

    pub fn bytes(&self) -> usize {
        8 * self.mine.capacity()
    }

    /// The numbers of its states in a stretch.
    fn own(&self, states: Range<u64>) -> impl Iterator<Item = u64> {
        let words = self.mine.iter().zip((0..).step_by(64)).skip(states.start as usize / 64);
        let all = words.take_while(move |(_, first)| *first < states.end).flat_map(|(word, first)| ones(*word, first));
        all.filter(move |number| states.contains(number))
    }
}
