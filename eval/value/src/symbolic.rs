//! Sets that are described rather than listed, and their sizes.

use std::cell::OnceCell;

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use crate::fault::{Attempt, Problem};
use crate::{Kind, MapStyle, Rule, SeqStyle, Tree, Value, integer, view};

pub enum Symbolic {
    Naturals,
    Integers,
    Strings,
    Anything,
    BigRange(Value, Value),
    /// All subsets, or those of one size.
    Subsets(Value, Option<usize>),
    /// All sequences, or those up to a length.
    Sequences(SeqStyle, Value, Option<usize>),
    /// Tuples or records like the first value, with a set for each position.
    Shaped(Value, Box<[Value]>),
    Functions(MapStyle, Value, Value),
    Union(Value, Value),
    Difference(Value, Value),
    Filter(Rule),
    /// All bijections of a listed set.
    Permutations(Value),
}

impl From<Symbolic> for Value {
    fn from(set: Symbolic) -> Self {
        Kind::Symbolic(Box::new(set), OnceCell::new()).into()
    }
}

impl Symbolic {
    pub fn of(value: &Value) -> Option<&Self> {
        match value.kind()? {
            Kind::Symbolic(set, _) => Some(set),
            _ => None,
        }
    }

    /// The values that it is made of.
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Self::Naturals | Self::Integers | Self::Strings | Self::Anything | Self::BigRange(..) => Vec::new(),
            Self::Subsets(base, _) | Self::Sequences(_, base, _) | Self::Permutations(base) => vec![base.clone()],
            Self::Shaped(_, sets) => sets.to_vec(),
            Self::Functions(_, a, b) | Self::Union(a, b) | Self::Difference(a, b) => vec![a.clone(), b.clone()],
            Self::Filter(rule) => vec![rule.domain.clone()],
        }
    }

    /// Its form and operands, by which sets that cannot be listed are compared.
    pub fn parts(&self) -> Option<(u8, Vec<Value>)> {
        let bound = |bound: &Option<usize>| bound.map_or(Value::Int(-1), Value::from);
        Some(match self {
            Self::Naturals => (0, vec![]),
            Self::Integers => (1, vec![]),
            Self::Strings => (2, vec![]),
            Self::Anything => (3, vec![]),
            Self::BigRange(a, b) => (4, vec![a.clone(), b.clone()]),
            Self::Subsets(base, size) => (5, vec![base.clone(), bound(size)]),
            Self::Sequences(_, base, longest) => (6, vec![base.clone(), bound(longest)]),
            Self::Shaped(shape, sets) => (7, vec![view::with_values(shape, sets.clone())]),
            Self::Functions(style, domain, range) => match view::items(domain) {
                Ok(keys) => (7, vec![view::over(*style, domain.flat().ok()?, vec![range.clone(); keys.len()])]),
                Err(_) => (8, vec![domain.clone(), range.clone()]),
            },
            Self::Union(a, b) => (9, vec![a.clone(), b.clone()]),
            Self::Difference(a, b) => (10, vec![a.clone(), b.clone()]),
            Self::Permutations(base) => (11, vec![base.clone()]),
            Self::Filter(_) => return None,
        })
    }
}

#[derive(Clone)]
pub enum Size {
    Finite(BigInt),
    /// Finite, but known only by listing it, or too large to write down.
    Bounded,
    Infinite,
    Unknown,
}

impl Size {
    pub fn small(&self) -> Option<usize> {
        match self {
            Self::Finite(size) => size.to_usize(),
            _ => None,
        }
    }

    pub fn is(&self, count: usize) -> bool {
        self.small() == Some(count)
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (a, b) if a.is(0) || b.is(0) => Self::Finite(BigInt::ZERO),
            (Self::Finite(a), Self::Finite(b)) if a.bits() + b.bits() < integer::MAX_BITS => Self::Finite(a * b),
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            (Self::Infinite, _) | (_, Self::Infinite) => Self::Infinite,
            _ => Self::Bounded,
        }
    }

    fn power(self, exponent: Self) -> Self {
        match (&self, exponent.small()) {
            (_, Some(0)) => Self::Finite(1.into()),
            _ if self.is(1) || (self.is(0) && matches!(exponent, Self::Finite(_) | Self::Infinite)) => self,
            (Self::Finite(base), Some(exponent)) if base.bits().saturating_mul(exponent as u64) < integer::MAX_BITS => {
                Self::Finite(base.pow(exponent as u32))
            }
            _ => Self::Bounded.times(self).times(exponent),
        }
    }
}

pub fn size(value: &Value) -> Size {
    let symbolic = match value.kind() {
        Some(Kind::Set(items)) => return Size::Finite(items.len().into()),
        Some(Kind::Range(low, high, _)) => return Size::Finite(BigInt::from(high.abs_diff(*low)) + 1),
        Some(Kind::Tree(tree, _)) if let Tree::Set(items) = &**tree => return Size::Finite(items.len().into()),
        Some(Kind::Symbolic(_, flat)) if let Some(flat) = flat.get() => return size(flat),
        Some(Kind::Symbolic(symbolic, _)) => &**symbolic,
        _ => return Size::Unknown,
    };
    match symbolic {
        Symbolic::Naturals | Symbolic::Integers | Symbolic::Strings | Symbolic::Anything => Size::Infinite,
        Symbolic::BigRange(low, high) => match (low.big(), high.big()) {
            (Ok(low), Ok(high)) => Size::Finite(high - low + 1),
            _ => Size::Unknown,
        },
        Symbolic::Subsets(base, None) => Size::Finite(2.into()).power(counted(base)),
        Symbolic::Subsets(base, Some(k)) => match counted(base).small() {
            Some(n) if *k > n => Size::Finite(BigInt::ZERO),
            Some(n) => Size::Finite(num_integer::binomial(BigInt::from(n), BigInt::from(*k))),
            None => Size::Unknown,
        },
        Symbolic::Sequences(_, base, longest) => match (counted(base), longest) {
            (base, _) if base.is(0) => Size::Finite(1.into()),
            (Size::Finite(base), Some(longest)) if *longest < 1000 => {
                Size::Finite((0..=*longest as u32).map(|length| base.pow(length)).sum())
            }
            (base, Some(_)) => base.times(Size::Bounded),
            (base, None) => base.times(Size::Infinite),
        },
        Symbolic::Shaped(_, sets) => sets.iter().map(counted).fold(Size::Finite(1.into()), Size::times),
        Symbolic::Functions(_, domain, range) => counted(range).power(counted(domain)),
        Symbolic::Permutations(base) => match size(base).small() {
            Some(count @ ..1000) => Size::Finite((1..=count).map(BigInt::from).product()),
            _ => Size::Bounded,
        },
        Symbolic::Union(a, b) => match (size(a), size(b)) {
            (Size::Infinite, _) | (_, Size::Infinite) => Size::Infinite,
            (Size::Unknown, _) | (_, Size::Unknown) => Size::Unknown,
            _ => Size::Bounded,
        },
        Symbolic::Difference(a, b) => match (size(a), size(b)) {
            (Size::Finite(_) | Size::Bounded, _) => Size::Bounded,
            (Size::Infinite, Size::Finite(_) | Size::Bounded) => Size::Infinite,
            _ => Size::Unknown,
        },
        Symbolic::Filter(rule) => match size(&rule.domain) {
            Size::Finite(_) | Size::Bounded => Size::Bounded,
            _ => Size::Unknown,
        },
    }
}

/// The size of an operand, listing it if that is the only way to know.
fn counted(value: &Value) -> Size {
    match size(value) {
        Size::Bounded => value.flat().map_or(Size::Bounded, size),
        known => known,
    }
}

#[cold]
pub fn unlistable(set: &Value) -> Box<Problem> {
    Box::new(Problem::Unlistable(set.clone()))
}

pub fn is_finite(set: &Value) -> Attempt<bool> {
    match size(view::require(set)?) {
        Size::Finite(_) | Size::Bounded => Ok(true),
        Size::Infinite => Ok(false),
        Size::Unknown => Err(unlistable(set)),
    }
}

pub fn is_empty(set: &Value) -> Attempt<bool> {
    match size(set) {
        Size::Finite(size) => Ok(size.is_zero()),
        Size::Infinite => Ok(false),
        _ => Ok(view::items(set)?.is_empty()),
    }
}
