//! The algebra of sets.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::rc::Rc;

use super::function::Function;
use super::order::{Clash, Class, class, compare, equal, search};
use super::symbolic::{self, Size, Symbolic};
use super::tree::Tree;
use super::{Kind, Rule, Value, function, integer};
use crate::fault::{Attempt, Expected, Problem};
use crate::machine::Machine;

/// Up to this size, an operation lists a symbolic set rather than wrap it in another.
const SMALL: usize = 256;

pub(crate) fn empty() -> Value {
    Value::sorted_set([])
}

pub(crate) fn range(low: i64, high: i64) -> Value {
    if low > high { empty() } else { Kind::Range(low, high, OnceCell::new()).into() }
}

pub(crate) fn interval(low: &Value, high: &Value) -> Attempt<Value> {
    Ok(match (low, high) {
        (Value::Int(low), Value::Int(high)) => range(*low, *high),
        _ if integer::compare(low, high)?.is_gt() => empty(),
        _ => Symbolic::BigRange(low.clone(), high.clone()).into(),
    })
}

pub(crate) fn collect(mut items: Vec<Value>) -> Attempt<Value> {
    let mut clash = Clash::default();
    if !items.is_sorted_by(|a, b| compare(a, b, &mut clash).is_lt()) {
        items.sort_unstable();
        items.dedup_by(|a, b| compare(a, b, &mut clash).is_eq());
    }
    clash.or(Value::sorted_set(items))
}

#[inline]
pub(crate) fn require(set: &Value) -> Attempt<&Value> {
    if set.is_set() { Ok(set) } else { Err(set.is_not(Expected::Set)) }
}

/// The elements in order, which builds a symbolic set.
#[inline]
pub(crate) fn items(set: &Value) -> Attempt<&[Value]> {
    if let Some(Kind::Set(items)) = set.kind() {
        return Ok(items);
    }
    match set.flat()?.kind() {
        Some(Kind::Set(items)) => Ok(items),
        _ => Err(set.is_not(Expected::Set)),
    }
}

pub(crate) fn inserted(items: &[Value], at: usize, item: Value) -> Vec<Value> {
    let mut result = Vec::with_capacity(items.len() + 1);
    result.extend_from_slice(&items[..at]);
    result.push(item);
    result.extend_from_slice(&items[at..]);
    result
}

pub(crate) fn cardinality(set: &Value) -> Attempt<Value> {
    match require(set)?.kind() {
        Some(Kind::Set(items)) => Ok(items.len().into()),
        _ => match symbolic::size(set) {
            Size::Finite(size) => Ok(size.into()),
            _ => Ok(items(set)?.len().into()),
        },
    }
}

#[inline]
pub(crate) fn contains(m: &mut Machine, set: &Value, item: &Value) -> Attempt<bool> {
    match (set.kind(), item) {
        (Some(Kind::Set(items)), _) => Ok(search(items, item)?.is_ok()),
        (Some(Kind::Range(low, high, _)), Value::Int(number)) => Ok(low <= number && number <= high),
        _ => contains_by_shape(m, set, item),
    }
}

/// The answer for an item that is not of the kind that the set holds.
#[cold]
pub(crate) fn foreign(set: &Value, item: &Value) -> Attempt<bool> {
    match item.is_untyped_model() {
        true => Ok(false),
        false => Err(Box::new(Problem::ForeignElement { set: set.clone(), item: item.clone() })),
    }
}

fn contains_by_shape(m: &mut Machine, set: &Value, item: &Value) -> Attempt<bool> {
    let kind = class(item);
    let symbolic = match require(set)?.kind() {
        Some(Kind::Tree(tree, _)) => return tree.has(item),
        Some(Kind::Symbolic(symbolic, _)) => &**symbolic,
        _ => return if kind == Class::Integer { Ok(false) } else { foreign(set, item) },
    };
    let mut all_in = |items: &[Value], sets: &mut dyn Iterator<Item = &Value>| -> Attempt<bool> {
        for (item, set) in items.iter().zip(sets) {
            if !contains(m, set, item)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    match (symbolic, kind, Function::of(item)) {
        (Symbolic::Anything, ..) | (Symbolic::Integers, Class::Integer, _) | (Symbolic::Strings, Class::String, _) => {
            Ok(true)
        }
        (Symbolic::Naturals, Class::Integer, _) => Ok(item.clamped()? >= 0),
        (Symbolic::BigRange(low, high), Class::Integer, _) => Ok(low <= item && item <= high),
        (Symbolic::Subsets(base, None), Class::Set, _) => is_subset(m, item, base),
        (Symbolic::Subsets(base, Some(size)), Class::Set, _) => {
            Ok(cardinality(item)? == Value::from(*size) && is_subset(m, item, base)?)
        }
        (Symbolic::Sequences(_, base, longest), _, Some(Function { keys, values, .. })) => Ok(keys.is_none()
            && longest.is_none_or(|longest| values.len() <= longest)
            && all_in(values, &mut std::iter::repeat(base))?),
        (Symbolic::Shaped(shape, sets), _, Some(given)) => {
            let same_keys = Function::of(shape).is_some_and(|shape| shape.keys == given.keys);
            Ok(same_keys && sets.len() == given.values.len() && all_in(given.values, &mut sets.iter())?)
        }
        (Symbolic::Functions(_, domain, range), _, Some(given)) => {
            Ok(equal(&function::domain(item)?, domain)? && all_in(given.values, &mut std::iter::repeat(range))?)
        }
        (Symbolic::Union(a, b), ..) => Ok(contains(m, a, item)? || contains(m, b, item)?),
        (Symbolic::Difference(a, b), ..) => Ok(contains(m, a, item)? && !contains(m, b, item)?),
        (Symbolic::Filter(rule), ..) => Ok(contains(m, &rule.domain, item)? && (rule.body)(m, item)?.truth()?),
        _ => foreign(set, item),
    }
}

pub(crate) fn is_subset(m: &mut Machine, small: &Value, large: &Value) -> Attempt<bool> {
    require(large)?;
    if let Some(answer) = subset_by_shape(m, small, large)? {
        return Ok(answer);
    }
    for item in symbolic::elements(small)? {
        if !contains(m, large, &item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn subset_by_shape(m: &mut Machine, small: &Value, large: &Value) -> Attempt<Option<bool>> {
    use Symbolic::{Anything, BigRange, Integers, Naturals, Subsets};
    if matches!(small.kind(), Some(Kind::Set(_))) {
        return Ok(None);
    }
    let (inner, outer) = (Symbolic::of(small), Symbolic::of(large));
    if matches!(large.kind(), Some(Kind::Range(..))) || matches!(outer, Some(Naturals | Integers | BigRange(..))) {
        let ends = match (small.kind(), inner) {
            (Some(Kind::Range(low, high, _)), _) => Some((Value::Int(*low), Value::Int(*high))),
            (_, Some(BigRange(low, high))) => Some((low.clone(), high.clone())),
            _ => None,
        };
        if let Some((low, high)) = ends {
            return Ok(Some(contains(m, large, &low)? && contains(m, large, &high)?));
        }
    }
    Ok(match (inner, outer) {
        (_, Some(Anything)) | (Some(Naturals), Some(Integers)) => Some(true),
        (Some(Integers), Some(Naturals)) => Some(false),
        (Some(Subsets(a, None)), Some(Subsets(b, None))) => Some(is_subset(m, a, b)?),
        (None, _) => None,
        _ => match (symbolic::size(small), symbolic::size(large)) {
            (Size::Infinite, Size::Finite(_)) => Some(false),
            (Size::Infinite, Size::Infinite) if small == large => Some(true),
            _ => None,
        },
    })
}

fn is_listed(set: &Value) -> bool {
    match set.kind() {
        Some(Kind::Set(_) | Kind::Tree(..)) => true,
        Some(Kind::Range(low, high, _)) => high.abs_diff(*low) < 1 << 16,
        _ => symbolic::size(set).small().is_some_and(|size| size <= SMALL),
    }
}

fn few(set: &Value) -> Option<&[Value]> {
    match set.kind() {
        Some(Kind::Set(items)) if items.len() <= 4 => Some(items),
        _ => None,
    }
}

pub(crate) fn insert(set: &Value, item: &Value) -> Attempt<Value> {
    if let Some(mut tree) = Tree::of(require(set)?) {
        tree.has(item)?;
        if let Tree::Set(items) = &mut tree {
            items.insert(item.clone());
        }
        return Ok(tree.into());
    }
    if !is_listed(set) {
        return Ok(Symbolic::Union(Value::sorted_set([item.clone()]), set.clone()).into());
    }
    let items = items(set)?;
    Ok(match search(items, item)? {
        Ok(_) => set.clone(),
        Err(at) => Value::sorted_set(inserted(items, at, item.clone())).grown_from(set),
    })
}

pub(crate) fn union(a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (require(a)?, require(b)?);
    if !is_listed(a) || !is_listed(b) {
        // Like TLC, membership asks the listed side first, which decides what cannot be compared.
        let (a, b) = if is_listed(b) { (b, a) } else { (a, b) };
        return Ok(Symbolic::Union(a.clone(), b.clone()).into());
    }
    match (few(a), few(b)) {
        (_, Some([])) => return Ok(a.clone()),
        (Some([]), _) => return Ok(b.clone()),
        (_, Some([item])) => return insert(a, item),
        (Some([item]), _) => return insert(b, item),
        _ => {}
    }
    merge(items(a)?, items(b)?)
}

pub(super) fn merge(mut a: &[Value], mut b: &[Value]) -> Attempt<Value> {
    let mut result = Vec::with_capacity(a.len() + b.len());
    let mut clash = Clash::default();
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        let order = compare(x, y, &mut clash);
        result.push(if order == Ordering::Greater { y.clone() } else { x.clone() });
        if order.is_le() {
            a = a_rest;
        }
        if order.is_ge() {
            b = b_rest;
        }
    }
    result.extend_from_slice(a);
    result.extend_from_slice(b);
    clash.or(Value::sorted_set(result))
}

fn select(m: &mut Machine, from: &Value, other: &Value, inside: bool) -> Attempt<Value> {
    let mut kept = Vec::new();
    for item in items(from)? {
        if contains(m, other, item)? == inside {
            kept.push(item.clone());
        }
    }
    Ok(Value::sorted_set(kept))
}

pub(crate) fn intersection(m: &mut Machine, a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (require(a)?, require(b)?);
    if is_listed(a) || (!is_listed(b) && a.flat().is_ok()) {
        return select(m, a, b, true);
    }
    if b.flat().is_ok() {
        return select(m, b, a, true);
    }
    let other = b.clone();
    let body = Rc::new(move |m: &mut Machine, item: &Value| match contains(m, &other, item) {
        Ok(inside) => Ok(inside.into()),
        Err(problem) => Err(m.raise_unlocated(*problem)),
    });
    Ok(Symbolic::Filter(Rule { domain: a.clone(), body }).into())
}

pub(crate) fn difference(m: &mut Machine, a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (require(a)?, require(b)?);
    if let Some(removed) = few(b)
        && let Some(Tree::Set(mut items)) = Tree::of(a)
    {
        removed.iter().for_each(|item| drop(items.remove(item)));
        return Ok(Tree::Set(items).into());
    }
    if is_listed(a) || (!is_listed(b) && a.flat().is_ok()) {
        return Ok(select(m, a, b, false)?.grown_from(a));
    }
    Ok(Symbolic::Difference(a.clone(), b.clone()).into())
}

/// `UNION sets`
pub(crate) fn flatten(sets: &Value) -> Attempt<Value> {
    let mut listed = Vec::new();
    let mut others = Vec::new();
    for set in items(sets)? {
        match is_listed(require(set)?) {
            true => listed.extend_from_slice(items(set)?),
            false => others.push(set),
        }
        if listed.len() > 4 * symbolic::MAX_BUILT {
            return Err(Box::new(Problem::TooManyValues));
        }
    }
    others.into_iter().try_fold(collect(listed)?, |all, set| union(&all, set))
}

pub(crate) fn permutations(set: &Value) -> Attempt<Value> {
    fn extend(domain: &Value, chosen: &mut Vec<Value>, rest: &[Value], all: &mut Vec<Value>) {
        if rest.is_empty() {
            all.push(function::over(super::MapStyle::Function, domain, chosen.clone()));
        }
        for at in 0..rest.len() {
            chosen.push(rest[at].clone());
            extend(domain, chosen, &[&rest[..at], &rest[at + 1..]].concat(), all);
            chosen.pop();
        }
    }
    let elements = items(set)?;
    if elements.len() > 10 {
        return Err(Box::new(Problem::TooManyValues));
    }
    let mut all = Vec::new();
    extend(set.flat()?, &mut Vec::new(), elements, &mut all);
    Ok(Value::sorted_set(all))
}
