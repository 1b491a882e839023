//! What is kept of the samples of a simulation.

use std::collections::BTreeSet;

use super::Lengths;

pub struct Sample {
    pub number: u64,
    pub has_failed: bool,
    /// The states that it went through.
    pub length: u64,
    /// Those, and the successors that it checked but did not take.
    pub generated: u64,
    pub witnessed: Vec<bool>,
}

/// The lesser is the better trace to show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    has_passed: bool,
    /// A failure is better for being short, and a pass for being long.
    length: u64,
    pub number: u64,
    pub has_failed: bool,
}

impl Rank {
    fn of(&Sample { number, has_failed, length, .. }: &Sample) -> Self {
        Self { has_passed: !has_failed, length: if has_failed { length } else { !length }, number, has_failed }
    }
}

#[derive(Default)]
pub struct Tally {
    samples: u64,
    pub generated: u64,
    states: u64,
    shortest: Option<u64>,
    longest: u64,
    pub witnessed: Vec<u64>,
    pub best: BTreeSet<Rank>,
}

impl Tally {
    /// `traces` is how many of the best are kept.
    pub fn add(&mut self, sample: &Sample, traces: usize) {
        let &Sample { length, generated, .. } = sample;
        let witnessed = sample.witnessed.iter().map(|held| u64::from(*held)).collect();
        let best = self.would_keep(sample, traces).then(|| Rank::of(sample)).into_iter().collect();
        self.merge(
            Self { samples: 1, generated, states: length, shortest: Some(length), longest: length, witnessed, best },
            traces,
        );
    }

    pub fn would_keep(&self, sample: &Sample, traces: usize) -> bool {
        self.best.len() < traces || self.best.last().is_some_and(|worst| Rank::of(sample) < *worst)
    }

    pub fn merge(&mut self, other: Self, traces: usize) {
        self.samples += other.samples;
        self.generated += other.generated;
        self.states += other.states;
        self.shortest = self.shortest.into_iter().chain(other.shortest).min();
        self.longest = self.longest.max(other.longest);
        self.witnessed.resize(self.witnessed.len().max(other.witnessed.len()), 0);
        self.witnessed.iter_mut().zip(other.witnessed).for_each(|(total, count)| *total += count);
        self.best.extend(other.best);
        while self.best.len() > traces {
            self.best.pop_last();
        }
    }

    pub fn lengths(&self) -> Lengths {
        Lengths {
            least: self.shortest.unwrap_or(0),
            most: self.longest,
            mean: self.states as f64 / self.samples.max(1) as f64,
        }
    }
}
