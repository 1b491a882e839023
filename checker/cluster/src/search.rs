//! The search of one process: its start, its levels and its end.

use std::ops::Range;

use primed_system::{Counts, TransitionSystem};

use primed_checker::{Search, Shard, Stop};

use crate::checkpoint::{Checkpoints, Saved};
use crate::round::{Recent, Violation};
use crate::{Courier, Failure, Peers};

/// A round should generate about so many states in each process. That bounds the memory of its parcels.
const ROUND_STATES: u64 = 1 << 16;
const FIRST_STRETCH: u64 = 64;

pub struct Plan {
    /// States of this level are checked, but not expanded.
    pub depth: Option<u64>,
    pub memory: usize,
    pub checkpoints: Option<Checkpoints>,
    pub resume: Option<Saved>,
}

/// Where in the last state of a counterexample the finding is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    InState,
    InStep,
}

pub struct Counterexample {
    /// As the courier exports them, from an initial one.
    pub states: Vec<Vec<u8>>,
    pub fault: Fault,
}

pub struct End {
    pub result: Result<Option<Counterexample>, Failure>,
    /// Of all processes together.
    pub counts: Counts,
    /// The states that this process holds.
    pub held: u64,
    /// A checkpoint could not be written, and the last one stands.
    pub unsaved: Option<std::io::Error>,
}

/// A state's place in the whole search.
#[derive(Clone, Copy)]
pub(crate) struct Lineage {
    pub number: u64,
    /// Zero for an initial state.
    pub parent: u64,
}

/// The counts at the moment when all states of a level had been found.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub distinct: u64,
    pub generated: u64,
}

pub(crate) struct Member<'m, 'a, 'scope, 'env, S: TransitionSystem, C> {
    pub shard: &'m mut Shard<'a, 'scope, 'env, S>,
    pub courier: &'m mut C,
    pub peers: &'m mut Peers,
    pub plan: Plan,
    /// For each state of the shard.
    pub lineage: Vec<Lineage>,
    pub levels: Vec<Level>,
    pub distinct: u64,
    pub generated: u64,
    pub expanded: u64,
    pub recent: Recent,
    /// The levels that there is no need to save.
    saved: usize,
    unsaved: Option<std::io::Error>,
}

/// Searches on from the initial states, all of which every process has found and checked.
pub fn search<S: TransitionSystem>(
    system: &S,
    shard: &mut Shard<S>,
    courier: &mut impl Courier,
    peers: &mut Peers,
    initial: &mut Search,
    plan: Plan,
) -> End {
    let (lineage, levels, recent) = Default::default();
    let (distinct, generated, expanded, saved) = Default::default();
    let mut member = Member {
        shard,
        courier,
        peers,
        plan,
        lineage,
        levels,
        distinct,
        generated,
        expanded,
        recent,
        saved,
        unsaved: None,
    };
    let result = member.start(initial).and_then(|()| member.explore(system));
    if !matches!(result, Ok(Some(_))) {
        member.save();
    }
    let result = result.and_then(|violation| violation.map(|violation| member.trace(violation)).transpose());
    End { result, counts: member.counts(), held: member.index_of(member.distinct), unsaved: member.unsaved }
}

impl<S: TransitionSystem, C: Courier> Member<'_, '_, '_, '_, S, C> {
    pub fn counts(&self) -> Counts {
        let is_open = self.levels.last().is_some_and(|last| last.distinct < self.distinct);
        let depth = if self.distinct == 0 { 0 } else { self.levels.len() as u64 + u64::from(is_open) };
        let queue = self.distinct.saturating_sub(self.expanded);
        Counts { distinct: self.distinct, generated: self.generated, depth, queue }
    }

    /// How many of this process's states come before that number.
    pub fn index_of(&self, number: u64) -> u64 {
        self.lineage.partition_point(|state| state.number < number) as u64
    }

    fn frontier(&self) -> Range<u64> {
        let end = |back| self.levels.iter().nth_back(back).map_or(0, |level| level.distinct);
        end(1)..end(0)
    }

    /// Goes on from these levels, whose states it has.
    pub fn stand_at(&mut self, levels: Vec<Level>) {
        (self.distinct, self.generated) = levels.last().map_or((0, 0), |last| (last.distinct, last.generated));
        (self.saved, self.levels) = (if levels.len() > 1 { levels.len() } else { 0 }, levels);
        self.expanded = self.frontier().start;
    }

    fn explore(&mut self, system: &S) -> Result<Option<Violation>, Failure> {
        let mut stretch = FIRST_STRETCH;
        while self.expanded < self.distinct {
            if self.plan.depth.is_some_and(|depth| self.levels.len() as u64 >= depth) {
                return Err(Stop::Depth.into());
            }
            let end = self.distinct;
            while self.expanded < end {
                let (before, count) = (self.generated, stretch.min(end - self.expanded));
                if let Some(violation) = self.round(self.expanded..self.expanded + count)? {
                    return Ok(Some(violation));
                }
                // Every process works this out from the same figures.
                let fanout = (self.generated - before).div_ceil(count).max(1);
                stretch = (ROUND_STATES * self.peers.count() as u64 / fanout).clamp(1, 4 * stretch);
                system.progress(self.counts());
                if self.shard.bytes() + self.lineage.capacity() * size_of::<Lineage>() > self.plan.memory {
                    return Err(Stop::Memory.into());
                }
            }
            if self.distinct > end {
                self.levels.push(Level { distinct: self.distinct, generated: self.generated });
            }
            if self.plan.checkpoints.as_ref().is_some_and(Checkpoints::is_due) {
                self.save();
            }
        }
        Ok(None)
    }

    /// Saves the levels that are complete.
    fn save(&mut self) {
        let count = self.index_of(self.frontier().end) as usize;
        let inputs = self.shard.system().inputs();
        let Some(checkpoints) = self.plan.checkpoints.as_mut().filter(|_| self.levels.len() > self.saved) else {
            return;
        };
        self.courier.begin(0);
        let states = self.lineage[..count].iter().zip(0..).map(|(lineage, index)| {
            let mut bytes = Vec::new();
            self.courier.export(&self.shard.state(index).ok()?, &mut bytes).map(|()| (*lineage, bytes))
        });
        self.unsaved = inputs.and_then(|inputs| checkpoints.save(&inputs, &self.levels, count, states)).err();
        if self.unsaved.is_none() {
            self.saved = self.levels.len();
        }
    }

    /// Follows the parents back, asking all processes for each.
    fn trace(&mut self, Violation { mut state, length, fault }: Violation) -> Result<Counterexample, Failure> {
        let mut states = Vec::new();
        self.courier.begin(0);
        for _ in 0..length {
            let (index, mut own) = (self.index_of(state), None);
            if let Some(lineage) = self.lineage.get(index as usize).filter(|lineage| lineage.number == state) {
                let mut bytes = Vec::new();
                self.courier.export(&self.shard.state(index)?, &mut bytes).ok_or(Failure::Unportable)?;
                own = Some((lineage.parent, bytes));
            }
            let (parent, bytes) = self.peers.gather(&own)?.into_iter().flatten().next().ok_or(Failure::Garbled)?;
            states.push(bytes);
            state = parent;
        }
        states.reverse();
        Ok(Counterexample { states, fault })
    }
}
