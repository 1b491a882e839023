//! The algebra of sets.

use std::rc::Rc;

use crate::fault::{Attempt, Problem};
use crate::order::{Clash, Class, class, compare, equal, search};
use crate::symbolic::{Size, Symbolic};
use crate::view::Function;
use crate::{Evaluator, Kind, Rule, Tree, Value, integer, listing, order, symbolic, view};

pub use crate::view::{empty, inserted, items, range, require};

/// Up to this size, an operation lists a symbolic set rather than wrap it in another.
const SMALL: usize = 256;

pub fn interval(low: &Value, high: &Value) -> Attempt<Value> {
    Ok(match (low, high) {
        (Value::Int(low), Value::Int(high)) => range(*low, *high),
        _ if integer::compare(low, high)?.is_gt() => empty(),
        _ => Symbolic::BigRange(low.clone(), high.clone()).into(),
    })
}

pub fn collect(mut items: Vec<Value>) -> Attempt<Value> {
    let mut clash = Clash::default();
    if !items.is_sorted_by(|a, b| compare(a, b, &mut clash).is_lt()) {
        items.sort_unstable();
        items.dedup_by(|a, b| compare(a, b, &mut clash).is_eq());
    }
    clash.or(Value::sorted_set(items))
}

pub fn cardinality(set: &Value) -> Attempt<Value> {
    match require(set)?.kind() {
        Some(Kind::Set(items)) => Ok(items.len().into()),
        _ => match symbolic::size(set) {
            Size::Finite(size) => Ok(size.into()),
            _ => Ok(items(set)?.len().into()),
        },
    }
}

#[inline]
pub fn contains(m: &mut dyn Evaluator, set: &Value, item: &Value) -> Attempt<bool> {
    match (set.kind(), item) {
        (Some(Kind::Set(items)), _) => Ok(search(items, item)?.is_ok()),
        (Some(Kind::Range(low, high, _)), Value::Int(number)) => Ok(low <= number && number <= high),
        _ => contains_by_shape(m, set, item),
    }
}

/// The answer for an item that is not of the kind that the set holds.
#[cold]
pub fn foreign(set: &Value, item: &Value) -> Attempt<bool> {
    match item.is_untyped_model() {
        true => Ok(false),
        false => Err(Box::new(Problem::ForeignElement { set: set.clone(), item: item.clone() })),
    }
}

fn contains_by_shape(m: &mut dyn Evaluator, set: &Value, item: &Value) -> Attempt<bool> {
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
            Ok(equal(&view::domain(item)?, domain)? && all_in(given.values, &mut std::iter::repeat(range))?)
        }
        (Symbolic::Permutations(base), _, Some(given)) => {
            Ok(equal(&view::domain(item)?, base)? && equal(&collect(given.values.to_vec())?, base)?)
        }
        (Symbolic::Union(a, b), ..) => Ok(contains(m, a, item)? || contains(m, b, item)?),
        (Symbolic::Difference(a, b), ..) => Ok(contains(m, a, item)? && !contains(m, b, item)?),
        (Symbolic::Filter(rule), ..) => Ok(contains(m, &rule.domain, item)? && (rule.body)(m, item)?.truth()?),
        _ => foreign(set, item),
    }
}

pub fn is_subset(m: &mut dyn Evaluator, small: &Value, large: &Value) -> Attempt<bool> {
    require(large)?;
    if let Some(answer) = subset_by_shape(m, small, large)? {
        return Ok(answer);
    }
    for item in listing::elements(small)? {
        if !contains(m, large, &item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn subset_by_shape(m: &mut dyn Evaluator, small: &Value, large: &Value) -> Attempt<Option<bool>> {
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

/// TLC lists a union only if both sides were listed. Any other may hold several kinds of value, so long as it is
/// only asked about its members.
fn or_described(listed: Attempt<Value>, a: &Value, b: &Value) -> Attempt<Value> {
    let is_described = |set: &&Value| set.room().is_some();
    let Some(room) = [a, b].into_iter().find(is_described).and_then(Value::room) else { return listed };
    match listed {
        Ok(listed) if listed.is_identical(a) || listed.is_identical(b) => Ok(listed),
        Ok(listed) => Ok(listed.within(room)),
        Err(problem) if matches!(*problem, Problem::Incomparable(..)) => {
            let (first, second) = if is_described(&a) { (b, a) } else { (a, b) };
            Ok(Value::from(Symbolic::Union(first.clone(), second.clone())).within(room))
        }
        failed => failed,
    }
}

#[inline]
pub fn insert(set: &Value, item: &Value) -> Attempt<Value> {
    let result = with_item(set, item);
    if set.room().is_some() { or_described(result, set, &Value::sorted_set([item.clone()])) } else { result }
}

fn with_item(set: &Value, item: &Value) -> Attempt<Value> {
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

pub fn union(a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (require(a)?, require(b)?);
    if !is_listed(a) || !is_listed(b) {
        // Like TLC, membership asks the listed side first, which decides what cannot be compared.
        let (a, b) = if is_listed(b) { (b, a) } else { (a, b) };
        return Ok(Symbolic::Union(a.clone(), b.clone()).into());
    }
    let listed = match (few(a), few(b)) {
        (_, Some([])) => return Ok(a.clone()),
        (Some([]), _) => return Ok(b.clone()),
        (_, Some([item])) => with_item(a, item),
        (Some([item]), _) => with_item(b, item),
        _ => order::merge(items(a)?, items(b)?),
    };
    or_described(listed, a, b)
}

fn select(m: &mut dyn Evaluator, from: &Value, other: &Value, inside: bool) -> Attempt<Value> {
    let mut kept = Vec::new();
    for item in items(from)? {
        if contains(m, other, item)? == inside {
            kept.push(item.clone());
        }
    }
    Ok(Value::sorted_set(kept))
}

pub fn intersection(m: &mut dyn Evaluator, a: &Value, b: &Value) -> Attempt<Value> {
    let (a, b) = (require(a)?, require(b)?);
    if is_listed(a) || (!is_listed(b) && a.flat().is_ok()) {
        return select(m, a, b, true);
    }
    if b.flat().is_ok() {
        return select(m, b, a, true);
    }
    let other = b.clone();
    let body = Rc::new(move |m: &mut dyn Evaluator, item: &Value| contains(m, &other, item).map(Value::from));
    Ok(Symbolic::Filter(Rule { domain: a.clone(), body }).into())
}

pub fn difference(m: &mut dyn Evaluator, a: &Value, b: &Value) -> Attempt<Value> {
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
pub fn flatten(sets: &Value) -> Attempt<Value> {
    let mut listed = Vec::new();
    let mut others = Vec::new();
    for set in items(sets)? {
        match is_listed(require(set)?) {
            true => listed.extend_from_slice(items(set)?),
            false => others.push(set),
        }
        if listed.len() > 4 * listing::MAX_BUILT {
            return Err(Box::new(Problem::TooManyValues));
        }
    }
    match (collect(listed), items(sets)?.iter().find_map(Value::room)) {
        (Ok(all), room) => {
            others.into_iter().try_fold(room.into_iter().fold(all, Value::within), |all, set| union(&all, set))
        }
        (Err(_), Some(_)) => items(sets)?.iter().try_fold(empty(), |all, set| union(&all, set)),
        (clash, None) => clash,
    }
}

pub fn permutations(set: &Value) -> Attempt<Value> {
    items(set)?;
    Ok(Symbolic::Permutations(set.flat()?.clone()).into())
}
