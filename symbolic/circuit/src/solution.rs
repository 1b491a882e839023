//! The value of every gate, for given inputs.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed};
use rustc_hash::FxHashMap;

use crate::circuit::Gate;
use crate::{Bit, Circuit, Num};

/// What a solver chose, by gate. A flag is one or zero.
pub(crate) type Inputs = FxHashMap<usize, BigInt>;

/// It covers the gates that the circuit had when it was made.
pub struct Solution {
    truths: Vec<bool>,
    numbers: FxHashMap<usize, BigInt>,
}

impl Solution {
    /// An input that the solver never saw takes its plainest value. `None` if one is outside its bounds.
    pub(crate) fn of(circuit: &Circuit, mut inputs: Inputs) -> Option<Self> {
        let mut own = Self { truths: Vec::new(), numbers: FxHashMap::default() };
        for (at, (gate, facts)) in circuit.gates().iter().enumerate() {
            own.truths.push(match gate {
                Gate::Flag(_) => inputs.get(&at).is_some_and(One::is_one),
                Gate::And(bits) => bits.iter().all(|bit| own.holds(*bit)),
                Gate::AtMost(a, b) => own.number(*a) <= own.number(*b),
                Gate::Equal(a, b) => own.number(*a) == own.number(*b),
                _ => false,
            });
            let Some(bounds) = &facts.bounds else { continue };
            let divisor = |b: &Num| Some(own.number(*b)).filter(Signed::is_positive);
            let number = match gate {
                Gate::Sum(a, b) => own.number(*a) + own.number(*b),
                Gate::Product(a, b) => own.number(*a) * own.number(*b),
                Gate::Quotient(a, b) => own.number(*a).div_floor(&divisor(b)?),
                Gate::Remainder(a, b) => own.number(*a).mod_floor(&divisor(b)?),
                Gate::Select(bit, a, b) => own.number(if own.holds(*bit) { *a } else { *b }),
                _ => inputs.remove(&at).unwrap_or_else(|| bounds.plainest()),
            };
            if bounds.low.iter().any(|low| number < *low) || bounds.high.iter().any(|high| number > *high) {
                return None;
            }
            own.numbers.insert(at, number);
        }
        Some(own)
    }

    pub fn holds(&self, bit: Bit) -> bool {
        self.truths.get(bit.gate()).is_some_and(|truth| *truth != bit.is_negated())
    }

    pub fn number(&self, number: Num) -> BigInt {
        self.numbers.get(&number.gate()).cloned().unwrap_or_default()
    }
}
