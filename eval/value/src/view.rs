//! Looks into sets and functions, and builds them from parts that are in order already.

use std::cell::OnceCell;

use crate::fault::{Attempt, Expected};
use crate::{Kind, MapStyle, Node, SeqStyle, Tree, Value};

/// A view of any function with a listed domain.
#[derive(Clone, Copy)]
pub struct Function<'a> {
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
}

/// The function with these values, in the order of a flat `domain`.
pub fn over(style: MapStyle, domain: &Value, values: Vec<Value>) -> Value {
    let keys = match domain {
        Value::Heap(node) => node.clone(),
        _ => Node::new(Kind::Set(Box::default())),
    };
    let counts_from_one = match keys.keys() {
        [] => true,
        [Value::Int(1)] => true,
        [Value::Int(1), .., Value::Int(last)] => *last == values.len() as i64,
        _ => false,
    };
    if style == MapStyle::Function && counts_from_one {
        return Value::tuple(values);
    }
    Kind::Map(style, keys, values.into()).into()
}

pub fn domain(function: &Value) -> Attempt<Value> {
    match function.kind() {
        Some(Kind::Map(_, keys, _)) => Ok(Value::Heap(keys.clone())),
        Some(Kind::Seq(_, values)) => Ok(range(1, values.len() as i64)),
        Some(Kind::Rule(rule)) => Ok(rule.domain.clone()),
        Some(Kind::Tree(..)) if !function.is_set() => domain(function.flat()?),
        _ => Err(function.is_not(Expected::Function)),
    }
}

/// A function with the keys and style of `like`, which is flat.
#[inline]
pub fn with_values(like: &Value, values: Box<[Value]>) -> Value {
    match like.kind() {
        Some(Kind::Map(style, keys, _)) => Kind::Map(*style, keys.clone(), values).into(),
        Some(Kind::Seq(style, _)) => Kind::Seq(*style, values).into(),
        _ => Value::tuple(values),
    }
}

#[inline]
pub fn replace_at(function: &Value, values: &[Value], at: usize, value: Value) -> Value {
    let mut values: Box<[Value]> = values.into();
    values[at] = value;
    with_values(function, values)
}

#[inline]
pub fn sequence(value: &Value) -> Attempt<(SeqStyle, &[Value])> {
    if let Some(Kind::Seq(style, items)) = value.kind() {
        return Ok((*style, items));
    }
    match Function::of(value) {
        Some(Function { keys: None, values, .. }) => Ok((SeqStyle::Tuple, values)),
        _ => Err(value.is_not(Expected::Sequence)),
    }
}
pub fn empty() -> Value {
    Value::sorted_set([])
}

pub fn range(low: i64, high: i64) -> Value {
    if low > high { empty() } else { Kind::Range(low, high, OnceCell::new()).into() }
}

#[inline]
pub fn require(set: &Value) -> Attempt<&Value> {
    if set.is_set() { Ok(set) } else { Err(set.is_not(Expected::Set)) }
}

/// The elements in order, which builds a symbolic set.
#[inline]
pub fn items(set: &Value) -> Attempt<&[Value]> {
    if let Some(Kind::Set(items)) = set.kind() {
        return Ok(items);
    }
    match set.flat()?.kind() {
        Some(Kind::Set(items)) => Ok(items),
        _ => Err(set.is_not(Expected::Set)),
    }
}

pub fn inserted(items: &[Value], at: usize, item: Value) -> Vec<Value> {
    let mut result = Vec::with_capacity(items.len() + 1);
    result.extend_from_slice(&items[..at]);
    result.push(item);
    result.extend_from_slice(&items[at..]);
    result
}
