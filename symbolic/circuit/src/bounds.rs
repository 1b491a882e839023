//! The interval that an integer stays in, whatever the inputs.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;

/// Both ends are included, and `None` is no bound.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub low: Option<BigInt>,
    pub high: Option<BigInt>,
}

fn both(a: &Option<BigInt>, b: &Option<BigInt>, combine: impl Fn(&BigInt, &BigInt) -> BigInt) -> Option<BigInt> {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

impl Bounds {
    pub fn exactly(number: BigInt) -> Self {
        Self { low: Some(number.clone()), high: Some(number) }
    }

    pub fn only(&self) -> Option<&BigInt> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    /// The bits that hold it in two's complement.
    pub fn width(&self) -> Option<usize> {
        Some(self.low.as_ref()?.bits().max(self.high.as_ref()?.bits()) as usize + 1)
    }

    pub(crate) fn is_below(&self, other: &Self) -> bool {
        matches!((&self.high, &other.low), (Some(high), Some(low)) if high < low)
    }

    pub(crate) fn is_at_most(&self, other: &Self) -> bool {
        matches!((&self.high, &other.low), (Some(high), Some(low)) if high <= low)
    }

    pub(crate) fn sum(&self, other: &Self) -> Self {
        Self { low: both(&self.low, &other.low, |a, b| a + b), high: both(&self.high, &other.high, |a, b| a + b) }
    }

    pub(crate) fn hull(&self, other: &Self) -> Self {
        Self {
            low: both(&self.low, &other.low, |a, b| a.min(b).clone()),
            high: both(&self.high, &other.high, |a, b| a.max(b).clone()),
        }
    }

    fn map(&self, change: impl Fn(&BigInt) -> BigInt) -> Self {
        Self { low: self.low.as_ref().map(&change), high: self.high.as_ref().map(&change) }
    }

    fn scaled(&self, factor: &BigInt) -> Self {
        let Self { low, high } = self.map(|end| end * factor);
        if factor.is_negative() { Self { low: high, high: low } } else { Self { low, high } }
    }

    pub(crate) fn product(&self, other: &Self) -> Self {
        match (self, other) {
            (Self { low: Some(low), high: Some(high) }, other) | (other, Self { low: Some(low), high: Some(high) }) => {
                other.scaled(low).hull(&other.scaled(high))
            }
            _ => Self::default(),
        }
    }

    /// Rounded down, for a divisor that is positive whatever its bounds say.
    pub(crate) fn quotient(&self, divisor: &Self) -> Self {
        match divisor.only() {
            Some(divisor) => self.map(|end| end.div_floor(divisor)),
            None => self.hull(&Self::exactly(BigInt::ZERO)),
        }
    }

    /// Of the remainder of a division by this.
    pub(crate) fn remainder(&self) -> Self {
        Self { low: Some(BigInt::ZERO), high: self.high.as_ref().map(|high| high - 1) }
    }

    /// The value that is nearest to zero.
    pub(crate) fn plainest(&self) -> BigInt {
        let low = self.low.iter().filter(|low| low.is_positive());
        low.chain(self.high.iter().filter(|high| high.is_negative())).next().cloned().unwrap_or_default()
    }
}
