//! Functions, records, maps and sequences, which are all one kind of value to TLA+.

use std::rc::Rc;

use crate::fault::{Attempt, Problem};
use crate::order::{Clash, compare, search};
use crate::view::Function;
use crate::{Evaluator, Kind, MapStyle, Rule, Tree, Value, set};

pub use crate::view::{domain, over, replace_at, sequence, with_values};

#[inline(never)]
fn searched(keys: &[Value], key: &Value) -> Option<usize> {
    search(keys, key).ok()?.ok()
}

#[inline(always)]
pub fn position(keys: &[Value], key: &Value) -> Option<usize> {
    match key {
        Value::Str(atom) if keys.len() <= 12 => keys.iter().position(|key| matches!(key, Value::Str(k) if k == atom)),
        Value::Model(atom) if keys.len() <= 12 => {
            keys.iter().position(|key| matches!(key, Value::Model(k) if k == atom))
        }
        Value::Int(number)
            if let Some(Value::Int(first)) = keys.first()
                && let at = number.wrapping_sub(*first) as usize
                && matches!(keys.get(at), Some(Value::Int(found)) if found == number) =>
        {
            Some(at)
        }
        _ => searched(keys, key),
    }
}

/// Of two entries with one key, the first counts.
pub fn from_entries(style: MapStyle, mut entries: Vec<(Value, Value)>) -> Attempt<Value> {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let mut clash = Clash::default();
    entries.dedup_by(|a, b| compare(&a.0, &b.0, &mut clash).is_eq());
    let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    clash.or(over(style, &Value::sorted_set(keys), values))
}

/// `None` outside the domain.
#[inline]
pub fn get(m: &mut dyn Evaluator, function: &Value, key: &Value) -> Attempt<Option<Value>> {
    match function.kind() {
        Some(Kind::Tree(tree, _)) if let Tree::Map(_, map) = &**tree => Ok(map.get(key).cloned()),
        Some(Kind::Rule(rule)) => match set::contains(m, &rule.domain, key)? {
            true => (rule.body)(m, key).map(Some),
            false => Ok(None),
        },
        _ => {
            let view = Function::require(function)?;
            Ok(view.position(key).map(|at| view.values[at].clone()))
        }
    }
}

#[inline]
pub fn apply(m: &mut dyn Evaluator, function: &Value, key: &Value) -> Attempt<Value> {
    match get(m, function, key) {
        Ok(Some(value)) => Ok(value),
        Err(problem) if matches!(function.kind(), Some(Kind::Rule(_))) => Err(problem),
        _ => Err(outside(function, key)),
    }
}

#[cold]
pub fn outside(function: &Value, key: &Value) -> Box<Problem> {
    Box::new(Problem::OutsideDomain { function: function.clone(), key: key.clone() })
}

/// Sets a key, whether or not it is in the domain.
pub fn put(function: &Value, key: &Value, value: Value) -> Attempt<Value> {
    if let Some(mut tree) = Tree::of(function) {
        tree.has(key)?;
        if let Tree::Map(_, map) = &mut tree {
            map.insert(key.clone(), value);
            return Ok(tree.into());
        }
    }
    if let Some(Kind::Rule(rule)) = function.kind() {
        let (rest, key) = (rule.body.clone(), key.clone());
        let body =
            Rc::new(move |m: &mut dyn Evaluator, at: &Value| if *at == key { Ok(value.clone()) } else { rest(m, at) });
        return Ok(Kind::Rule(Box::new(Rule { domain: rule.domain.clone(), body })).into());
    }
    let view = Function::require(function)?;
    if let Some(at) = view.position(key) {
        return Ok(replace_at(function, view.values, at, value).grown_from(function));
    }
    let domain = domain(function)?;
    let keys = set::items(&domain)?;
    let (Ok(at) | Err(at)) = search(keys, key)?;
    let keys = Value::sorted_set(set::inserted(keys, at, key.clone()));
    Ok(over(view.style, &keys, set::inserted(view.values, at, value)).grown_from(function))
}

/// `first @@ second`
pub fn merge(m: &mut dyn Evaluator, first: &Value, second: &Value) -> Attempt<Value> {
    let single = |function: &Value| match function.kind() {
        Some(Kind::Map(_, keys, values)) if values.len() == 1 => Some((keys.keys()[0].clone(), values[0].clone())),
        _ => None,
    };
    if let Some((key, value)) = single(first)
        && !matches!(second.kind(), Some(Kind::Rule(_)))
    {
        return put(second, &key, value);
    }
    if let Some((key, value)) = single(second)
        && !matches!(first.kind(), Some(Kind::Rule(_)))
    {
        return if get(m, first, &key)?.is_some() { Ok(first.clone()) } else { put(first, &key, value) };
    }
    let (first, second) = (Function::require(first)?, Function::require(second)?);
    from_entries(first.style, first.entries().chain(second.entries()).collect())
}

impl Function<'_> {
    #[inline(always)]
    pub fn position(&self, key: &Value) -> Option<usize> {
        match (self.keys, key) {
            (None, Value::Int(index)) => {
                usize::try_from(index.wrapping_sub(1) as u64).ok().filter(|at| *at < self.values.len())
            }
            (None, _) => None,
            (Some(keys), _) => position(keys, key),
        }
    }
}
