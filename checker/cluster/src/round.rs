//! One round: a stretch of a level is expanded, and the states that this finds are stored, checked and numbered.

use std::hash::BuildHasher;
use std::ops::Range;

use primed_system::{Position, Successors, TransitionSystem};

use primed_checker::Edge;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::search::{Fault, Lineage, Member};
use crate::{Courier, Failure, owner};

pub(crate) struct Violation {
    pub state: u64,
    /// The number of states on the way to it, with itself.
    pub length: u64,
    pub fault: Fault,
}

/// Where a successor came from. Origins are in the order in which one process would meet them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Origin {
    parent: u64,
    /// By the parent's owner in this round, up to and including this successor.
    generated: u64,
}

/// What a parcel starts with. Successors follow, each an origin and a state.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Summary {
    generated: u64,
    /// The state at which the sender's expansion met a finding.
    failed: Option<u64>,
}

/// The states that were new to one process.
#[derive(Serialize, Deserialize)]
struct News {
    origins: Vec<Origin>,
    /// The first of them to fail its check.
    failed: Option<usize>,
}

/// Successors for this process, from all, each with its origin.
#[derive(Default)]
struct Arrivals {
    states: Successors,
    origins: Vec<Origin>,
}

/// Keys that were lately handed to their owners. Most successors are repeats, and need not travel.
pub(crate) struct Recent(Vec<Option<SmallVec<[u64; 2]>>>);

impl Default for Recent {
    fn default() -> Self {
        Self(vec![None; 1 << 17])
    }
}

impl Recent {
    fn is_new(&mut self, key: &[u64]) -> bool {
        let at = rustc_hash::FxBuildHasher.hash_one(key) as usize % self.0.len();
        let is_new = self.0[at].as_deref() != Some(key);
        if is_new {
            self.0[at] = Some(key.into());
        }
        is_new
    }
}

/// The place of a process's new state among those of all processes.
fn rank(news: &[News], process: usize, index: usize) -> u64 {
    let own = (news[process].origins[index], process);
    let before = |(other, news): (usize, &News)| match other == process {
        true => index,
        false => news.origins.partition_point(|origin| (*origin, other) < own),
    };
    news.iter().enumerate().map(before).sum::<usize>() as u64
}

impl<S: TransitionSystem, C: Courier> Member<'_, '_, '_, '_, S, C> {
    fn position(&self, ahead: u64) -> Position {
        Position { level: self.levels.len() as u64 + ahead, counts: self.counts() }
    }

    pub fn round(&mut self, stretch: Range<u64>) -> Result<Option<Violation>, Failure> {
        let mut arrivals = Arrivals::default();
        let parcels = self.expand(&stretch, &mut arrivals)?;
        let parcels = self.peers.exchange(parcels)?;
        let summaries = self.unpack(&parcels, &mut arrivals).ok_or(Failure::Garbled)?;
        let in_step = summaries
            .iter()
            .filter_map(|summary| summary.failed.map(|parent| Origin { parent, generated: summary.generated }));
        let in_step = in_step.min();
        let own = self.admit(&arrivals, in_step.map_or(u64::MAX, |origin| origin.parent))?;
        let news = self.peers.gather(&own)?;

        let (process, first, level) = (self.peers.process(), self.distinct, self.levels.len() as u64);
        let numbered = |(index, origin): (usize, &Origin)| Lineage {
            number: first + rank(&news, process, index),
            parent: origin.parent,
        };
        self.lineage.extend(own.origins.iter().enumerate().map(numbered));
        self.distinct += news.iter().map(|news| news.origins.len() as u64).sum::<u64>();

        let mut in_state = Vec::new();
        for (process, News { origins, failed }) in news.iter().enumerate() {
            let Some(index) = *failed else { continue };
            let origin = *origins.get(index).ok_or(Failure::Garbled)?;
            in_state.push((first + rank(&news, process, index), origin));
        }
        // A finding in a step comes after any in the states that were found before it.
        let (origin, violation) = match (in_state.into_iter().min(), in_step) {
            (Some((state, origin)), _) => {
                self.distinct = state + 1;
                (origin, Violation { state, length: level + 1, fault: Fault::InState })
            }
            (None, Some(origin)) => (origin, Violation { state: origin.parent, length: level, fault: Fault::InStep }),
            (None, None) => {
                self.generated =
                    summaries.iter().map(|summary| summary.generated).fold(self.generated, u64::saturating_add);
                self.expanded = stretch.end;
                return Ok(None);
            }
        };
        self.count_up_to(stretch.start, origin)?;
        Ok(Some(violation))
    }

    /// Gives a parcel for each process. Its own successors go straight to `arrivals`.
    fn expand(&mut self, stretch: &Range<u64>, arrivals: &mut Arrivals) -> Result<Vec<Vec<u8>>, Failure> {
        let (states, position) = (self.index_of(stretch.start)..self.index_of(stretch.end), self.position(0));
        let (process, processes) = (self.peers.process(), self.peers.count());
        let (mut bodies, mut bytes, mut result) = (vec![Vec::new(); processes], Vec::new(), Ok(()));
        let expansion = self.shard.expand(states, position, |edges| {
            self.courier.begin(position.level + 1);
            for Edge { parent, generated, key, state } in edges.filter(|edge| self.recent.is_new(edge.key)) {
                let origin = Origin { parent: self.lineage[parent as usize].number, generated };
                let routed = owner(self.courier, key, state, processes).and_then(|owner| {
                    if owner == process {
                        arrivals.states.add(key, state, 0);
                        arrivals.origins.push(origin);
                        return Ok(());
                    }
                    bytes.clear();
                    self.courier.export(state, &mut bytes).ok_or(Failure::Unportable)?;
                    postcard::to_io(&(origin, bytes.len()), &mut bodies[owner]).map_err(|_| Failure::Garbled)?;
                    bodies[owner].extend_from_slice(&bytes);
                    Ok(())
                });
                if routed.is_err() {
                    result = routed;
                }
            }
        })?;
        result?;
        let failed = expansion.failed.map(|index| self.lineage[index as usize].number);
        let head =
            postcard::to_stdvec(&Summary { generated: expansion.generated, failed }).map_err(|_| Failure::Garbled)?;
        Ok(bodies.iter().map(|body| [&head[..], body].concat()).collect())
    }

    fn unpack(&mut self, parcels: &[Vec<u8>], arrivals: &mut Arrivals) -> Option<Vec<Summary>> {
        self.courier.begin(self.position(1).level);
        let unpack = |parcel: &Vec<u8>| {
            let (summary, mut rest) = postcard::take_from_bytes(parcel).ok()?;
            while !rest.is_empty() {
                let ((origin, length), after) = postcard::take_from_bytes(rest).ok()?;
                let (state, after) = after.split_at_checked(length)?;
                self.courier.import(state, &mut arrivals.states)?;
                arrivals.origins.push(origin);
                rest = after;
            }
            Some(summary)
        };
        parcels.iter().map(unpack).collect()
    }

    /// Stores and checks the new successors of the parents up to `last`.
    fn admit(&mut self, arrivals: &Arrivals, last: u64) -> Result<News, Failure> {
        let mut ordered: Vec<_> =
            arrivals.origins.iter().zip(arrivals.states.iter()).filter(|(origin, _)| origin.parent <= last).collect();
        ordered.sort_by_key(|(origin, _)| **origin);
        let new = self.shard.insert(ordered.iter().map(|(_, (key, extra, _))| (*key, *extra)))?;
        let first = self.lineage.len() as u64;
        let failed = self.shard.check(first..first + new.len() as u64, self.position(1))?;
        Ok(News {
            origins: new.iter().map(|place| *ordered[*place].0).collect(),
            failed: failed.map(|index| (index - first) as usize),
        })
    }

    /// Counts what one process would have generated in this round by the time of a finding.
    fn count_up_to(&mut self, start: u64, origin: Origin) -> Result<(), Failure> {
        let end = self.index_of(origin.parent);
        let own = match self.lineage.get(end as usize) {
            Some(lineage) if lineage.number == origin.parent => origin.generated,
            _ => self.shard.expand(self.index_of(start)..end, self.position(0), |_| ())?.generated,
        };
        self.generated = self.peers.gather(&own)?.into_iter().fold(self.generated, u64::saturating_add);
        self.expanded = origin.parent.saturating_add(1);
        Ok(())
    }
}
