//! One process of a search, as the search loop sees it.

use std::io;

use primed_checker::{Network, Search, Stop};
use primed_system::{Counts, Courier};

use crate::Peers;
use crate::checkpoint::Checkpoints;

/// A network of one process.
pub struct Alone;

impl Network for Alone {
    fn seat(&self) -> (usize, usize) {
        (0, 1)
    }

    fn exchange(&mut self, parcels: Vec<Vec<u8>>, _: &mut dyn FnMut() -> bool) -> Result<Vec<Vec<u8>>, Stop> {
        Ok(parcels)
    }
}

pub struct Member<'a> {
    peers: &'a mut Peers,
    checkpoints: Option<Checkpoints>,
    /// Gives what the system has read from outside.
    inputs: &'a dyn Fn() -> io::Result<Vec<u8>>,
    /// The counts at the moment when each level was complete.
    levels: Vec<Counts>,
    /// The levels that there is no need to save.
    saved: usize,
    /// A checkpoint could not be written, and the last one stands.
    pub unsaved: Option<io::Error>,
}

impl<'a> Member<'a> {
    /// The search has these levels already.
    pub fn new(
        peers: &'a mut Peers,
        levels: Vec<Counts>,
        checkpoints: Option<Checkpoints>,
        inputs: &'a dyn Fn() -> io::Result<Vec<u8>>,
    ) -> Self {
        Self { peers, checkpoints, inputs, levels, saved: 0, unsaved: None }
    }

    /// Saves the levels that are complete.
    pub fn save(&mut self, search: &mut Search, courier: &mut dyn Courier) {
        if let Some(checkpoints) = self.checkpoints.as_mut().filter(|_| self.levels.len() > self.saved) {
            self.unsaved =
                (self.inputs)().and_then(|inputs| checkpoints.save(&inputs, &self.levels, search, courier)).err();
            self.saved = if self.unsaved.is_none() { self.levels.len() } else { self.saved };
        }
    }
}

impl Network for Member<'_> {
    fn seat(&self) -> (usize, usize) {
        self.peers.seat()
    }

    fn exchange(&mut self, parcels: Vec<Vec<u8>>, meanwhile: &mut dyn FnMut() -> bool) -> Result<Vec<Vec<u8>>, Stop> {
        self.peers.exchange(parcels, meanwhile)
    }

    fn level_complete(&mut self, search: &mut Search, courier: &mut dyn Courier, counts: Counts) {
        if counts.distinct > self.levels.last().map_or(0, |last| last.distinct) {
            self.levels.push(counts);
            if self.checkpoints.as_ref().is_some_and(Checkpoints::is_due) {
                self.save(search, courier);
            }
        }
    }
}
