//! The letters of a graph label by label, so that a proposition is evaluated for many of them at once.

use fixedbitset::FixedBitSet;

use crate::graph::Graph;
use crate::normal::{Proposition, Side};

/// For each label, the set of the letters that have it.
pub struct Alphabet {
    pub letters: usize,
    of_states: Vec<FixedBitSet>,
    of_steps: Vec<FixedBitSet>,
}

impl Alphabet {
    pub fn of(graph: &Graph) -> Self {
        let letters = graph.letters().len();
        let (mut of_states, mut of_steps) = (Vec::new(), Vec::new());
        for (letter, [state, step]) in graph.letters().enumerate() {
            for (labels, columns) in [(state, &mut of_states), (step, &mut of_steps)] {
                for label in labels {
                    if columns.len() <= label {
                        columns.resize(label + 1, FixedBitSet::with_capacity(letters));
                    }
                    columns[label].insert(letter);
                }
            }
        }
        Self { letters, of_states, of_steps }
    }

    /// The letters of which it holds.
    pub fn satisfying(&self, proposition: &Proposition) -> FixedBitSet {
        let none = || FixedBitSet::with_capacity(self.letters);
        let having = |columns: &[FixedBitSet], label: u32| columns.get(label as usize).cloned().unwrap_or_else(none);
        let complement = |mut set: FixedBitSet| {
            set.toggle_range(..);
            set
        };
        match proposition {
            Proposition::State(label) => having(&self.of_states, *label),
            Proposition::Step(label) => having(&self.of_steps, *label),
            Proposition::Not(inner) => complement(self.satisfying(inner)),
            Proposition::Junction(side, parts) => {
                let mut all = if *side == Side::All { complement(none()) } else { none() };
                for part in parts.iter().map(|part| self.satisfying(part)) {
                    if *side == Side::All { all.intersect_with(&part) } else { all.union_with(&part) }
                }
                all
            }
        }
    }
}
