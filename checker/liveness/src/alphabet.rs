//! The letters of a graph label by label, so that a proposition is evaluated for 64 of them at once.

use crate::bits;
use crate::graph::Graph;
use crate::normal::{Proposition, Side};

/// For each label, the set of the letters that have it.
pub struct Alphabet {
    pub letters: usize,
    of_states: Vec<Vec<u64>>,
    of_steps: Vec<Vec<u64>>,
}

impl Alphabet {
    pub fn of(graph: &Graph) -> Self {
        let letters = graph.letters().len();
        let (mut of_states, mut of_steps) = (Vec::new(), Vec::new());
        for ((state, step), letter) in graph.letters().zip(0..) {
            for (labels, columns) in [(state, &mut of_states), (step, &mut of_steps)] {
                for label in bits::members(labels) {
                    if columns.len() <= label {
                        columns.resize(label + 1, bits::empty(letters));
                    }
                    bits::insert(&mut columns[label], letter);
                }
            }
        }
        Self { letters, of_states, of_steps }
    }

    /// The letters of which it holds. Bits past the last letter mean nothing.
    pub fn satisfying(&self, proposition: &Proposition) -> Vec<u64> {
        let having = |columns: &[Vec<u64>], label: u32| {
            columns.get(label as usize).cloned().unwrap_or_else(|| bits::empty(self.letters))
        };
        match proposition {
            Proposition::State(label) => having(&self.of_states, *label),
            Proposition::Step(label) => having(&self.of_steps, *label),
            Proposition::Not(inner) => self.satisfying(inner).into_iter().map(|word| !word).collect(),
            Proposition::Junction(side, parts) => {
                let neutral = if *side == Side::All { u64::MAX } else { 0 };
                let mut all = vec![neutral; self.letters.div_ceil(64)];
                for part in parts {
                    let pairs = all.iter_mut().zip(self.satisfying(part));
                    pairs.for_each(|(all, part)| *all = if *side == Side::All { *all & part } else { *all | part });
                }
                all
            }
        }
    }
}
