//! Sets that are described rather than listed: their sizes, their elements in order, and random elements.

use std::cell::OnceCell;
use std::rc::Rc;

use num_bigint::{BigInt, Sign};
use num_traits::{ToPrimitive, Zero};
use rand::Rng;

use super::order::search;
use super::tree::Tree;
use super::{Kind, MapStyle, Node, Rule, SeqStyle, Value, function, integer, set};
use crate::fault::{Attempt, Expected, Problem};
use crate::machine::Machine;

/// The most elements that a set may have to be built in memory.
pub(crate) const MAX_BUILT: usize = 1 << 23;
/// The most elements that a set may have to be gone through one by one.
pub(crate) const MAX_VISITED: usize = 1 << 29;

pub(crate) enum Symbolic {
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

    /// Its form and operands, by which sets that cannot be listed are compared.
    pub(super) fn parts(&self) -> Option<(u8, Vec<Value>)> {
        let bound = |bound: &Option<usize>| bound.map_or(Value::Int(-1), Value::from);
        Some(match self {
            Self::Naturals => (0, vec![]),
            Self::Integers => (1, vec![]),
            Self::Strings => (2, vec![]),
            Self::Anything => (3, vec![]),
            Self::BigRange(a, b) => (4, vec![a.clone(), b.clone()]),
            Self::Subsets(base, size) => (5, vec![base.clone(), bound(size)]),
            Self::Sequences(_, base, longest) => (6, vec![base.clone(), bound(longest)]),
            Self::Shaped(shape, sets) => (7, vec![function::with_values(shape, sets.clone())]),
            Self::Functions(style, domain, range) => match set::items(domain) {
                Ok(keys) => (7, vec![function::over(*style, domain.flat().ok()?, vec![range.clone(); keys.len()])]),
                Err(_) => (8, vec![domain.clone(), range.clone()]),
            },
            Self::Union(a, b) => (9, vec![a.clone(), b.clone()]),
            Self::Difference(a, b) => (10, vec![a.clone(), b.clone()]),
            Self::Filter(_) => return None,
        })
    }
}

#[derive(Clone)]
pub(crate) enum Size {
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

    fn is(&self, count: usize) -> bool {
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

pub(crate) fn size(value: &Value) -> Size {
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

pub(crate) enum Elements {
    Listed(Rc<Node>, usize),
    Range(std::ops::RangeInclusive<i64>),
    Generated(Box<dyn Iterator<Item = Value>>),
}

impl Iterator for Elements {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        match self {
            Self::Listed(node, at) => {
                *at += 1;
                node.keys().get(*at - 1).cloned()
            }
            Self::Range(range) => range.next().map(Value::Int),
            Self::Generated(items) => items.next(),
        }
    }
}

#[cold]
fn unlistable(set: &Value) -> Box<Problem> {
    Box::new(Problem::Unlistable(set.clone()))
}

/// The elements in order. A large set is not built for this.
#[inline]
pub(crate) fn elements(set: &Value) -> Attempt<Elements> {
    match set {
        Value::Heap(node) => match &node.kind {
            Kind::Set(_) => Ok(Elements::Listed(node.clone(), 0)),
            Kind::Range(low, high, _) if high.abs_diff(*low) < MAX_VISITED as u64 => Ok(Elements::Range(*low..=*high)),
            _ => elements_by_shape(set),
        },
        _ => Err(set.is_not(Expected::Set)),
    }
}

fn elements_by_shape(set: &Value) -> Attempt<Elements> {
    match size(set::require(set)?).small() {
        Some(size) if size > 1 << 12 && size <= MAX_VISITED && Symbolic::of(set).is_some() => generate(set),
        _ => elements(set.flat()?),
    }
}

pub(super) fn build(set: &Value) -> Attempt<Value> {
    match Symbolic::of(set) {
        Some(Symbolic::Union(a, b)) => set::merge(set::items(a)?, set::items(b)?),
        Some(Symbolic::Difference(a, b)) => {
            let (all, removed) = (set::items(a)?, set::items(b)?);
            let kept = all.iter().filter(|item| !matches!(search(removed, item), Ok(Ok(_))));
            Ok(Value::sorted_set(kept.cloned().collect::<Vec<_>>()))
        }
        _ => match size(set).small() {
            Some(0) => Ok(set::empty()),
            Some(size) if size <= MAX_BUILT => Ok(Value::sorted_set(generate(set)?.collect::<Vec<_>>())),
            _ => Err(unlistable(set)),
        },
    }
}

/// The elements of a set whose size is known and not zero.
fn generate(set: &Value) -> Attempt<Elements> {
    let flat = |set: &Value| set.flat().cloned();
    let items: Box<dyn Iterator<Item = Value>> = match (set.kind(), Symbolic::of(set)) {
        (Some(Kind::Range(low, high, _)), _) => return Ok(Elements::Range(*low..=*high)),
        (_, Some(Symbolic::BigRange(low, high))) => {
            let (low, high) = (low.big()?, high.big()?);
            Box::new(std::iter::successors(Some(low), |n| Some(n + 1)).take_while(move |n| *n <= high).map(Value::from))
        }
        (_, Some(Symbolic::Subsets(base, size))) => {
            let base: Rc<[Value]> = set::items(base)?.into();
            let sizes = size.map_or(0..=base.len(), |size| size..=size);
            Box::new(sizes.flat_map(move |size| combinations(base.clone(), size)))
        }
        (_, Some(Symbolic::Sequences(style, base, longest))) => {
            let longest = if size(base).is(0) { 0 } else { longest.unwrap_or(0) };
            let (style, base) = (*style, if longest == 0 { set::empty() } else { flat(base)? });
            let tuples = (0..=longest).flat_map(move |length| odometer(vec![base.clone(); length]));
            Box::new(tuples.map(move |items| Kind::Seq(style, items).into()))
        }
        (_, Some(Symbolic::Shaped(shape, sets))) => {
            let shape = shape.clone();
            let tuples = odometer(sets.iter().map(flat).collect::<Attempt<_>>()?);
            Box::new(tuples.map(move |items| function::with_values(&shape, items)))
        }
        (_, Some(Symbolic::Functions(style, domain, range))) => {
            let count = set::items(domain)?.len();
            let shape = function::over(*style, domain.flat()?, vec![Value::False; count]);
            let sets = if count == 0 { Vec::new() } else { vec![flat(range)?; count] };
            Box::new(odometer(sets).map(move |items| function::with_values(&shape, items)))
        }
        _ => return Err(unlistable(set)),
    };
    Ok(Elements::Generated(items))
}

/// Every way to take one element of each flat set, the last changing fastest.
fn odometer(sets: Vec<Value>) -> impl Iterator<Item = Box<[Value]>> {
    fn listed(set: &Value) -> &[Value] {
        set::items(set).unwrap_or_default()
    }
    let mut digits = sets.iter().all(|set| !listed(set).is_empty()).then(|| vec![0; sets.len()]);
    std::iter::from_fn(move || {
        let current = digits.as_mut()?;
        let items = sets.iter().zip(current.iter()).map(|(set, at)| listed(set)[*at].clone()).collect();
        match (0..sets.len()).rfind(|at| current[*at] + 1 < listed(&sets[*at]).len()) {
            Some(at) => {
                current[at] += 1;
                current[at + 1..].fill(0);
            }
            None => digits = None,
        }
        Some(items)
    })
}

fn combinations(base: Rc<[Value]>, size: usize) -> impl Iterator<Item = Value> {
    let mut chosen: Option<Vec<usize>> = (size <= base.len()).then(|| (0..size).collect());
    std::iter::from_fn(move || {
        let current = chosen.as_mut()?;
        let subset = Value::sorted_set(current.iter().map(|at| base[*at].clone()).collect::<Box<_>>());
        match (0..size).rfind(|at| current[*at] + size - at < base.len()) {
            Some(at) => {
                let first = current[at] + 1;
                current[at..].iter_mut().zip(first..).for_each(|(index, next)| *index = next);
            }
            None => chosen = None,
        }
        Some(subset)
    })
}

fn below(m: &mut Machine, bound: &BigInt) -> BigInt {
    let digits: Vec<u32> = (0..bound.bits() / 32 + 3).map(|_| m.rng.random()).collect();
    BigInt::from_slice(Sign::Plus, &digits) % bound
}

/// A random element, without listing the set. `None` if it is empty.
pub(crate) fn sample(m: &mut Machine, set: &Value) -> Attempt<Option<Value>> {
    const TRIES: usize = 1000;
    let each = |m: &mut Machine, sets: &mut dyn Iterator<Item = &Value>| -> Attempt<Option<Vec<Value>>> {
        sets.map(|set| sample(m, set)).collect()
    };
    if let Some(Kind::Range(low, high, _)) = set.kind() {
        return Ok(Some(Value::Int(m.rng.random_range(*low..=*high))));
    }
    Ok(match Symbolic::of(set) {
        Some(Symbolic::Naturals) => Some(below(m, &(BigInt::from(1) << 256)).into()),
        Some(Symbolic::Integers) => Some((below(m, &(BigInt::from(1) << 256)) - (BigInt::from(1) << 255u32)).into()),
        Some(Symbolic::BigRange(low, high)) => Some((low.big()? + below(m, &(high.big()? - low.big()? + 1))).into()),
        Some(Symbolic::Subsets(base, None)) if let Ok(items) = set::items(base) => {
            Some(Value::sorted_set(items.iter().filter(|_| m.rng.random()).cloned().collect::<Vec<_>>()))
        }
        Some(Symbolic::Subsets(base, None)) => {
            let count = m.rng.random_range(0..8);
            each(m, &mut std::iter::repeat_n(base, count))?.map(set::collect).transpose()?
        }
        Some(Symbolic::Sequences(style, base, longest)) if !matches!(size(set).small(), Some(..=4096)) => {
            let length = m.rng.random_range(0..=longest.unwrap_or(8).min(1000));
            each(m, &mut std::iter::repeat_n(base, length))?.map(|items| Kind::Seq(*style, items.into()).into())
        }
        Some(Symbolic::Shaped(shape, sets)) => {
            each(m, &mut sets.iter())?.map(|items| function::with_values(shape, items.into()))
        }
        Some(Symbolic::Functions(style, domain, range)) => {
            let (count, keys) = (set::items(domain)?.len(), domain.flat()?);
            each(m, &mut std::iter::repeat_n(range, count))?.map(|items| function::over(*style, keys, items))
        }
        Some(Symbolic::Union(a, b)) if set.flat().is_err() => {
            let (first, second) = if m.rng.random() { (a, b) } else { (b, a) };
            match sample(m, first)? {
                None => sample(m, second)?,
                found => found,
            }
        }
        Some(Symbolic::Difference(base, _) | Symbolic::Filter(Rule { domain: base, .. })) if set.flat().is_err() => {
            for _ in 0..TRIES {
                match sample(m, base)? {
                    Some(item) if !set::contains(m, set, &item)? => {}
                    found => return Ok(found),
                }
            }
            return Err(unlistable(set));
        }
        _ => match set::items(set)? {
            [] => None,
            items => Some(items[m.rng.random_range(0..items.len())].clone()),
        },
    })
}

pub(crate) fn is_finite(set: &Value) -> Attempt<bool> {
    match size(set::require(set)?) {
        Size::Finite(_) | Size::Bounded => Ok(true),
        Size::Infinite => Ok(false),
        Size::Unknown => Err(unlistable(set)),
    }
}

pub(crate) fn is_empty(set: &Value) -> Attempt<bool> {
    match size(set) {
        Size::Finite(size) => Ok(size.is_zero()),
        Size::Infinite => Ok(false),
        _ => Ok(set::items(set)?.is_empty()),
    }
}
