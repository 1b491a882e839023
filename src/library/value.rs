//! The values of variables, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use primed_engine::{Assignment, Data};
use primed_model::Language;

/// The value of each variable, by name.
pub type State = BTreeMap<String, Value>;

/// The derived traits recurse on the caller's stack, which may be small.
const MOST_NESTED: usize = 64;

/// A value of either language.
///
/// A TLA+ function is a [`List`](Self::List) if it is empty or its domain is `1..n`, a [`Record`](Self::Record) if
/// its keys are strings that could be names, and otherwise a [`Map`](Self::Map). It may be given in any of those
/// forms. The order of values is Rust's own, and not the one that `CHOOSE` follows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Value {
    /// A Boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// An integer that does not fit in [`Int`](Self::Int), in decimal.
    BigInt(String),
    /// A string.
    Str(String),
    /// A model value of a TLC configuration, by name.
    ModelValue(String),
    /// A finite set.
    Set(BTreeSet<Value>),
    /// A Quint list, or a TLA+ sequence or tuple.
    List(Vec<Value>),
    /// A Quint tuple.
    Tuple(Vec<Value>),
    /// A record.
    Record(BTreeMap<String, Value>),
    /// A Quint map, or a TLA+ function.
    Map(BTreeMap<Value, Value>),
    /// A case of a Quint sum type, with what it holds. A case that holds nothing has the empty tuple.
    Variant(String, Box<Value>),
    /// The text of what is not listed: a set that is infinite or very large, or a collection that lies 64 levels
    /// deep. Of these, only `Nat` and `Int` can be given back to a model.
    Opaque(String),
}

impl Value {
    /// The integer, if this is an [`Int`](Self::Int).
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    pub(super) fn of(data: &Data, language: Language) -> Self {
        Self::at_depth(data, language, 0)
    }

    fn at_depth(data: &Data, language: Language, depth: usize) -> Self {
        let inner = |data: &Data| Self::at_depth(data, language, depth + 1);
        match data {
            Data::Bool(truth) => Self::Bool(*truth),
            Data::Int(number) => i64::try_from(number).map_or_else(|_| Self::BigInt(number.to_string()), Self::Int),
            Data::Str(text) => Self::Str(text.clone()),
            Data::ModelValue(name) => Self::ModelValue(name.clone()),
            Data::Opaque(text) => Self::Opaque(text.clone()),
            _ if depth == MOST_NESTED => Self::Opaque(data.text(language)),
            Data::Set(items) => Self::Set(items.iter().map(inner).collect()),
            Data::List(items) => Self::List(items.iter().map(inner).collect()),
            Data::Tuple(items) => Self::Tuple(items.iter().map(inner).collect()),
            Data::Record(all) => Self::Record(all.iter().map(|(name, item)| (name.clone(), inner(item))).collect()),
            Data::Map(entries) => Self::Map(entries.iter().map(|(key, item)| (inner(key), inner(item))).collect()),
            Data::Variant(tag, payload) => Self::Variant(tag.clone(), Box::new(inner(payload))),
        }
    }

    fn data(&self) -> Data {
        match self {
            Self::Bool(truth) => Data::Bool(*truth),
            Self::Int(number) => Data::Int((*number).into()),
            Self::BigInt(digits) => digits.parse().map_or_else(|_| Data::Opaque(format!("{digits:?}")), Data::Int),
            Self::Str(text) => Data::Str(text.clone()),
            Self::ModelValue(name) => Data::ModelValue(name.clone()),
            Self::Opaque(text) => Data::Opaque(text.clone()),
            Self::Set(items) => Data::Set(items.iter().map(Self::data).collect()),
            Self::List(items) => Data::List(items.iter().map(Self::data).collect()),
            Self::Tuple(items) => Data::Tuple(items.iter().map(Self::data).collect()),
            Self::Record(fields) => Data::Record(assignments(fields)),
            Self::Map(entries) => Data::Map(entries.iter().map(|(key, item)| (key.data(), item.data())).collect()),
            Self::Variant(tag, payload) => Data::Variant(tag.clone(), Box::new(payload.data())),
        }
    }
}

pub(super) fn assignments(state: &State) -> Vec<Assignment> {
    state.iter().map(|(name, value)| (name.clone(), value.data())).collect()
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text)
    }
}
