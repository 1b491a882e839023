//! Functions, records, maps and sequences, which are all one kind of value to TLA+.

use std::rc::Rc;

use super::order::{Clash, compare, search};
use super::tree::Tree;
use super::{Kind, MapStyle, Node, SeqStyle, Value, set};
use crate::fault::{Attempt, Expected, Problem};
use crate::machine::Machine;

/// A view of any function with a listed domain.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    /// `None` is `1..n`.
    pub keys: Option<&'a [Value]>,
    pub values: &'a [Value],
    pub style: MapStyle,
}

impl<'a> Function<'a> {
    /// Only for a function that is not a tree.
    #[inline]
    pub fn flat(value: &'a Value) -> Option<Self> {
        match value.kind()? {
            Kind::Seq(_, values) => Some(Self { keys: None, values, style: MapStyle::Function }),
            Kind::Map(style, keys, values) => Some(Self { keys: Some(keys.keys()), values, style: *style }),
            _ => None,
        }
    }

    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        match value.kind()? {
            Kind::Tree(tree, _) if matches!(**tree, Tree::Map(..)) => Self::flat(value.flat().ok()?),
            _ => Self::flat(value),
        }
    }

    pub fn require(value: &'a Value) -> Attempt<Self> {
        Self::of(value).ok_or_else(|| value.is_not(Expected::Function))
    }

    pub fn key(&self, at: usize) -> Value {
        self.keys.map_or_else(|| Value::from(at + 1), |keys| keys[at].clone())
    }

    pub fn entries(self) -> impl Iterator<Item = (Value, Value)> {
        self.values.iter().enumerate().map(move |(at, value)| (self.key(at), value.clone()))
    }

    #[inline(always)]
    pub fn position(&self, key: &Value) -> Option<usize> {
        match (self.keys, key) {
            (None, Value::Int(index)) => Some(index.wrapping_sub(1) as usize).filter(|at| *at < self.values.len()),
            (None, _) => None,
            (Some(keys), _) => position(keys, key),
        }
    }
}

#[inline(never)]
fn searched(keys: &[Value], key: &Value) -> Option<usize> {
    search(keys, key).ok()?.ok()
}

#[inline(always)]
pub(crate) fn position(keys: &[Value], key: &Value) -> Option<usize> {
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

/// The function with these values, in the order of a flat `domain`.
pub(crate) fn over(style: MapStyle, domain: &Value, values: Vec<Value>) -> Value {
    let keys = match domain {
        Value::Heap(node) => node.clone(),
        _ => Node::new(Kind::Set(Box::default())),
    };
    let counts_from_one = match keys.keys() {
        [] => true,
        [Value::Int(1)] => true,
        [Value::Int(1), .., Value::Int(last)] => *last as usize == values.len(),
        _ => false,
    };
    if style == MapStyle::Function && counts_from_one {
        return Value::tuple(values);
    }
    Kind::Map(style, keys, values.into()).into()
}

/// Of two entries with one key, the first counts.
pub(crate) fn from_entries(style: MapStyle, mut entries: Vec<(Value, Value)>) -> Attempt<Value> {
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let mut clash = Clash::default();
    entries.dedup_by(|a, b| compare(&a.0, &b.0, &mut clash).is_eq());
    let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    clash.or(over(style, &Value::sorted_set(keys), values))
}

/// `None` outside the domain.
#[inline]
pub(crate) fn get(m: &mut Machine, function: &Value, key: &Value) -> Attempt<Option<Value>> {
    match function.kind() {
        Some(Kind::Tree(tree, _)) if let Tree::Map(_, map) = &**tree => Ok(map.get(key).cloned()),
        Some(Kind::Rule(rule)) => match set::contains(m, &rule.domain, key)? {
            true => Ok(Some((rule.body)(m, key)?)),
            false => Ok(None),
        },
        _ => {
            let view = Function::require(function)?;
            Ok(view.position(key).map(|at| view.values[at].clone()))
        }
    }
}

#[inline]
pub(crate) fn apply(m: &mut Machine, function: &Value, key: &Value) -> Attempt<Value> {
    match get(m, function, key) {
        Ok(Some(value)) => Ok(value),
        Err(problem) if matches!(function.kind(), Some(Kind::Rule(_))) => Err(problem),
        _ => Err(outside(function, key)),
    }
}

#[cold]
pub(crate) fn outside(function: &Value, key: &Value) -> Box<Problem> {
    Box::new(Problem::OutsideDomain { function: function.clone(), key: key.clone() })
}

pub(crate) fn domain(function: &Value) -> Attempt<Value> {
    match function.kind() {
        Some(Kind::Map(_, keys, _)) => Ok(Value::Heap(keys.clone())),
        Some(Kind::Seq(_, values)) => Ok(set::range(1, values.len() as i64)),
        Some(Kind::Rule(rule)) => Ok(rule.domain.clone()),
        Some(Kind::Tree(..)) if !function.is_set() => domain(function.flat()?),
        _ => Err(function.is_not(Expected::Function)),
    }
}

/// A function with the keys and style of `like`, which is flat.
#[inline]
pub(crate) fn with_values(like: &Value, values: Box<[Value]>) -> Value {
    match like.kind() {
        Some(Kind::Map(style, keys, _)) => Kind::Map(*style, keys.clone(), values).into(),
        Some(Kind::Seq(style, _)) => Kind::Seq(*style, values).into(),
        _ => Value::tuple(values),
    }
}

#[inline]
pub(crate) fn replace_at(function: &Value, values: &[Value], at: usize, value: Value) -> Value {
    let mut values: Box<[Value]> = values.into();
    values[at] = value;
    with_values(function, values)
}

/// Sets a key, whether or not it is in the domain.
pub(crate) fn put(function: &Value, key: &Value, value: Value) -> Attempt<Value> {
    if let Some(mut tree) = Tree::of(function) {
        tree.has(key)?;
        if let Tree::Map(_, map) = &mut tree {
            map.insert(key.clone(), value);
            return Ok(tree.into());
        }
    }
    if let Some(Kind::Rule(rule)) = function.kind() {
        let (rest, key) = (rule.body.clone(), key.clone());
        let body = Rc::new(move |m: &mut Machine, at: &Value| if *at == key { Ok(value.clone()) } else { rest(m, at) });
        return Ok(Kind::Rule(Box::new(super::Rule { domain: rule.domain.clone(), body })).into());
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
pub(crate) fn merge(m: &mut Machine, first: &Value, second: &Value) -> Attempt<Value> {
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

#[inline]
pub(crate) fn sequence(value: &Value) -> Attempt<(SeqStyle, &[Value])> {
    if let Some(Kind::Seq(style, items)) = value.kind() {
        return Ok((*style, items));
    }
    match Function::of(value) {
        Some(Function { keys: None, values, .. }) => Ok((SeqStyle::Tuple, values)),
        _ => Err(value.is_not(Expected::Sequence)),
    }
}
