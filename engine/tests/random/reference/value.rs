//! The reference's values, which are trees that are always listed whole.

use std::cmp::Ordering;
use std::rc::Rc;

use primed_engine::Data;
use primed_model::{Symbol, Symbols};

/// An evaluation error. The reference never says which.
#[derive(Debug)]
pub struct Undefined;

pub type Defined<T> = Result<T, Undefined>;

/// The variants are in the order in which values of different kinds are sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Model(Symbol),
    Bool(bool),
    Int(i64),
    Str(Symbol),
    Set(List),
    /// Sorted keys and their values. Sequences, tuples and records are functions too.
    Function(List, List),
    Variant(Symbol, Rc<Value>),
}

/// A shorter list comes before a longer one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List(Rc<[Value]>);

impl Ord for List {
    fn cmp(&self, other: &Self) -> Ordering {
        if Rc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.0.len().cmp(&other.0.len()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for List {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Model values, each with its image.
pub type Permutation = std::collections::BTreeMap<Value, Value>;

impl Value {
    pub fn set(items: impl IntoIterator<Item = Value>) -> Self {
        let mut items: Vec<Value> = items.into_iter().collect();
        items.sort();
        items.dedup();
        Self::Set(List(items.into()))
    }

    /// Of two entries with one key, the first counts.
    pub fn function(entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Self::Function(List(keys.into()), List(values.into()))
    }

    pub fn sequence(items: impl IntoIterator<Item = Value>) -> Self {
        Self::function((1..).map(Self::Int).zip(items))
    }

    pub fn truth(&self) -> Defined<bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { Err(Undefined) }
    }

    pub fn int(&self) -> Defined<i64> {
        if let Self::Int(number) = self { Ok(*number) } else { Err(Undefined) }
    }

    pub fn elements(&self) -> Defined<&[Value]> {
        if let Self::Set(items) = self { Ok(&items.0) } else { Err(Undefined) }
    }

    pub fn domain(&self) -> Defined<Self> {
        if let Self::Function(keys, _) = self { Ok(Self::Set(keys.clone())) } else { Err(Undefined) }
    }

    pub fn entries(&self) -> Defined<Vec<(Value, Value)>> {
        let Self::Function(keys, values) = self else { return Err(Undefined) };
        Ok(keys.0.iter().cloned().zip(values.0.iter().cloned()).collect())
    }

    /// Those of a sequence.
    pub fn items(&self) -> Defined<&[Value]> {
        match self {
            Self::Function(keys, values) if keys.0.iter().zip(1..).all(|(key, at)| *key == Self::Int(at)) => {
                Ok(&values.0)
            }
            _ => Err(Undefined),
        }
    }

    /// A function's value, if the key is in its domain.
    pub fn at(&self, key: &Value) -> Defined<Option<&Value>> {
        let Self::Function(keys, values) = self else { return Err(Undefined) };
        Ok(keys.0.binary_search(key).ok().map(|at| &values.0[at]))
    }

    /// As a spec sees it: it is an error if the first difference is one of kind, unless a model value makes it.
    pub fn equals(&self, other: &Self) -> Defined<bool> {
        let all = |a: &List, b: &List| {
            let mut pairs = a.0.iter().zip(b.0.iter());
            if a.0.len() == b.0.len() { pairs.try_fold(true, |all, (a, b)| Ok(all && a.equals(b)?)) } else { Ok(false) }
        };
        match (self, other) {
            (Self::Set(a), Self::Set(b)) => all(a, b),
            (Self::Function(a_keys, a), Self::Function(b_keys, b)) => Ok(all(a_keys, b_keys)? && all(a, b)?),
            (Self::Model(_), _) | (_, Self::Model(_)) => Ok(self == other),
            _ if std::mem::discriminant(self) == std::mem::discriminant(other) => Ok(self == other),
            _ => Err(Undefined),
        }
    }

    pub fn contains(&self, item: &Self) -> Defined<bool> {
        let elements = self.elements()?;
        Ok(elements.binary_search(item).is_ok() || elements.iter().try_fold(false, |_, own| own.equals(item))?)
    }

    /// Fails if this set has elements that cannot be compared.
    pub fn comparable(self) -> Defined<Self> {
        self.elements()?.windows(2).try_for_each(|pair| pair[0].equals(&pair[1]).map(drop))?;
        Ok(self)
    }

    pub fn permuted(&self, permutation: &Permutation) -> Self {
        let image = |value: &Value| value.permuted(permutation);
        match self {
            Self::Model(_) => permutation.get(self).unwrap_or(self).clone(),
            Self::Set(items) => Self::set(items.0.iter().map(image)),
            Self::Function(keys, values) => Self::function(keys.0.iter().map(image).zip(values.0.iter().map(image))),
            Self::Variant(tag, payload) => Self::Variant(*tag, image(payload).into()),
            Self::Bool(_) | Self::Int(_) | Self::Str(_) => self.clone(),
        }
    }

    /// Reads a value of the engine's report.
    pub fn of(data: &Data, symbols: &Symbols) -> Self {
        let symbol = |text: &str| symbols.find(text).expect("a symbol of the model");
        let of = |data| Self::of(data, symbols);
        match data {
            Data::Bool(truth) => Self::Bool(*truth),
            Data::Int(number) => Self::Int(number.try_into().expect("a small integer")),
            Data::Str(text) => Self::Str(symbol(text)),
            Data::ModelValue(name) => Self::Model(symbol(name)),
            // These are not sorted again, so that a value in the wrong order differs from the right one.
            Data::Set(items) => Self::Set(List(items.iter().map(of).collect())),
            Data::Tuple(items) | Data::List(items) => Self::sequence(items.iter().map(of)),
            Data::Record(fields) => Self::function(fields.iter().map(|(name, it)| (Self::Str(symbol(name)), of(it)))),
            Data::Map(entries) => Self::function(entries.iter().map(|(key, value)| (of(key), of(value)))),
            Data::Variant(tag, payload) => Self::Variant(symbol(tag), of(payload).into()),
            Data::Opaque(text) => panic!("a state has the unlisted value {text}"),
        }
    }
}
