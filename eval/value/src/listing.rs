//! Goes through the elements of a set in order, and builds the sets that are only described.

use std::rc::Rc;

use itertools::Itertools;

use crate::fault::{Attempt, Expected, Problem};
use crate::order::search;
use crate::symbolic::{Symbolic, unlistable};
use crate::{Kind, MapStyle, Node, Value, order, symbolic, view};

/// The most elements that a set may have to be built in memory.
pub const MAX_BUILT: usize = 1 << 23;

/// The most elements that a set may have to be gone through one by one.
pub const MAX_VISITED: usize = 1 << 29;

pub enum Elements {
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

/// The elements in order. A large set is not built for this.
#[inline]
pub fn elements(set: &Value) -> Attempt<Elements> {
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
    match symbolic::size(view::require(set)?).small() {
        Some(size) if size > 1 << 12 && size <= MAX_VISITED && Symbolic::of(set).is_some() => generate(set),
        _ => elements(set.flat()?),
    }
}

pub fn build(set: &Value) -> Attempt<Value> {
    match Symbolic::of(set) {
        Some(Symbolic::Union(a, b)) => order::merge(view::items(a)?, view::items(b)?),
        Some(Symbolic::Difference(a, b)) => {
            let (all, removed) = (view::items(a)?, view::items(b)?);
            let kept = all.iter().filter(|item| !matches!(search(removed, item), Ok(Ok(_))));
            Ok(Value::sorted_set(kept.cloned().collect::<Vec<_>>()))
        }
        _ => match symbolic::size(set).small() {
            Some(0) => Ok(view::empty()),
            Some(size) if size <= MAX_BUILT && set.room().is_some_and(|room| size * element_bytes(set) > room) => {
                Err(Box::new(Problem::TooLarge(set.clone())))
            }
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
            let base = view::items(base)?.to_vec();
            let sizes = size.map_or(0..=base.len(), |size| size..=size);
            Box::new(sizes.flat_map(move |size| base.clone().into_iter().combinations(size)).map(Value::sorted_set))
        }
        (_, Some(Symbolic::Sequences(style, base, longest))) => {
            let longest = if symbolic::size(base).is(0) { 0 } else { longest.unwrap_or(0) };
            let (style, base) = (*style, if longest == 0 { view::empty() } else { flat(base)? });
            let tuples = (0..=longest).flat_map(move |length| odometer(vec![base.clone(); length]));
            Box::new(tuples.map(move |items| Kind::Seq(style, items).into()))
        }
        (_, Some(Symbolic::Shaped(shape, sets))) => {
            let shape = shape.clone();
            let tuples = odometer(sets.iter().map(flat).collect::<Attempt<_>>()?);
            Box::new(tuples.map(move |items| view::with_values(&shape, items)))
        }
        (_, Some(Symbolic::Functions(style, domain, range))) => {
            let count = view::items(domain)?.len();
            let shape = view::over(*style, domain.flat()?, vec![Value::False; count]);
            let sets = if count == 0 { Vec::new() } else { vec![flat(range)?; count] };
            Box::new(odometer(sets).map(move |items| view::with_values(&shape, items)))
        }
        (_, Some(Symbolic::Permutations(base))) => {
            let (base, elements) = (base.clone(), view::items(base)?.to_vec());
            let count = elements.len();
            Box::new(
                elements
                    .into_iter()
                    .permutations(count)
                    .map(move |images| view::over(MapStyle::Function, &base, images)),
            )
        }
        _ => return Err(unlistable(set)),
    };
    Ok(Elements::Generated(items))
}

/// Every way to take one element of each flat set, the last changing fastest.
fn odometer(sets: Vec<Value>) -> impl Iterator<Item = Box<[Value]>> {
    fn listed(set: &Value) -> &[Value] {
        view::items(set).unwrap_or_default()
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

/// About the memory that one element of a described set takes once it is listed.
fn element_bytes(set: &Value) -> usize {
    let size = |set: &Value| symbolic::size(set).small().unwrap_or(0).min(MAX_BUILT);
    let parts = match Symbolic::of(set) {
        Some(Symbolic::Subsets(base, count)) => count.unwrap_or(size(base) / 2),
        Some(Symbolic::Sequences(_, _, longest)) => longest.unwrap_or(0).min(MAX_BUILT),
        Some(Symbolic::Shaped(_, sets)) => sets.len(),
        Some(Symbolic::Functions(_, base, _) | Symbolic::Permutations(base)) => size(base),
        _ => return size_of::<Value>(),
    };
    size_of::<Node>() + (2 + parts) * size_of::<Value>()
}
