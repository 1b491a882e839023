//! The candidates for initial states. There may be far more than memory holds, so they are kept as a product.

use crate::states::{Rows, States};

/// The ways to give some of the bits of a state their values.
#[derive(Default)]
pub struct Factor {
    rows: Rows,
    weights: Vec<u64>,
}

impl Factor {
    /// `weight` is how many generated states it counts for.
    pub fn push(&mut self, bits: &[u64], weight: u64) {
        self.rows.push(bits);
        self.weights.push(weight);
    }

    pub fn bytes(&self) -> usize {
        8 * (self.rows.words.len() + self.weights.len())
    }
}

/// A candidate has the bits of one row of each factor. The last factor changes fastest.
pub struct Seeds {
    outer: Vec<Factor>,
    last: Factor,
    count: u64,
}

/// Some candidates, each with its weight.
#[derive(Default)]
pub struct Candidates {
    words: Vec<u64>,
    width: usize,
    weights: Vec<u64>,
}

impl Candidates {
    pub fn states(&self) -> States<'_> {
        States { words: &self.words, width: self.width, count: self.weights.len() }
    }

    pub fn weights(&self) -> &[u64] {
        &self.weights
    }
}

impl From<Factor> for Seeds {
    fn from(only: Factor) -> Self {
        Self { outer: Vec::new(), count: only.rows.len as u64, last: only }
    }
}

impl Seeds {
    /// `None` if there are too many to number.
    pub fn product(mut factors: Vec<Factor>) -> Option<Self> {
        let count = factors.iter().try_fold(1u64, |count, factor| count.checked_mul(factor.rows.len as u64))?;
        let width = factors.iter().map(|factor| factor.rows.width).max()?;
        factors.iter_mut().filter(|factor| factor.rows.width < width).for_each(|factor| factor.rows.widen(width));
        Some(Self { last: factors.pop()?, outer: factors, count })
    }

    pub fn factors(&self) -> impl Iterator<Item = &Rows> {
        self.outer.iter().chain([&self.last]).map(|factor| &factor.rows)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn bytes(&self) -> usize {
        self.outer.iter().chain([&self.last]).map(Factor::bytes).sum()
    }

    /// Lists the candidates from number `first` on.
    pub fn list(&self, first: u64, count: usize, to: &mut Candidates) {
        let Rows { width, len, ref words } = self.last.rows;
        to.width = width;
        to.words.clear();
        to.weights.clear();
        while to.weights.len() < count {
            let (done, number) = (to.weights.len(), first + to.weights.len() as u64);
            let (mut rest, start) = (number / len as u64, (number % len as u64) as usize);
            let end = len.min(start + count - done);
            to.words.extend_from_slice(&words[start * width..end * width]);
            to.weights.extend_from_slice(&self.last.weights[start..end]);
            for Factor { rows, weights } in self.outer.iter().rev() {
                let row = (rest % rows.len as u64) as usize;
                rest /= rows.len as u64;
                for (at, bits) in rows.get(row).iter().enumerate().filter(|(_, bits)| **bits != 0) {
                    to.words[done * width + at..].iter_mut().step_by(width).for_each(|word| *word |= bits);
                }
                if weights[row] != 1 {
                    to.weights[done..].iter_mut().for_each(|weight| *weight = weight.saturating_mul(weights[row]));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_stretch_of_a_product_is_in_the_order_of_nested_loops() {
        let factor = |rows: &[(&[u64], u64)]| {
            let mut factor = Factor::default();
            rows.iter().for_each(|(bits, weight)| factor.push(bits, *weight));
            factor
        };
        let factors =
            vec![factor(&[(&[16], 1), (&[0, 1], 3)]), factor(&[(&[8], 1)]), factor(&[(&[], 1), (&[1], 2), (&[2], 1)])];
        let (seeds, mut some) = (Seeds::product(factors).expect("few"), Candidates::default());
        seeds.list(1, 4, &mut some);
        assert_eq!(seeds.count(), 6);
        assert_eq!(some.states().words, [25, 0, 26, 0, 8, 1, 9, 1]);
        assert_eq!(some.weights(), [2, 1, 3, 6]);
    }
}
