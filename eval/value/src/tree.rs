//! Persistent trees for collections that a fold or a recursion grows, so that each update stays logarithmic.

use std::cell::OnceCell;

use crate::fault::Attempt;
use crate::order::{Clash, compare};
use crate::{Kind, Tree, Value, view};

/// Below these, copying a flat collection is quicker than building a tree.
const LEAST_SIZE: usize = 128;
const LEAST_GROWTH: u8 = 32;

impl Tree {
    pub fn flatten(&self) -> Value {
        match self {
            Self::Set(set) => Value::sorted_set(set.iter().cloned().collect::<Vec<_>>()),
            Self::Map(style, map) => {
                let keys = Value::sorted_set(map.keys().cloned().collect::<Vec<_>>());
                view::over(*style, &keys, map.values().cloned().collect())
            }
        }
    }

    /// The tree of a collection that is one, or is due to become one.
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        let growing = |items: &[Value]| items.len() >= LEAST_SIZE && value.growth() >= LEAST_GROWTH;
        match value.kind()? {
            Kind::Tree(tree, _) => Some((**tree).clone()),
            Kind::Set(items) if growing(items) => Some(Self::Set(items.iter().cloned().collect())),
            Kind::Map(style, keys, values) if growing(values) => {
                Some(Self::Map(*style, keys.keys().iter().cloned().zip(values.iter().cloned()).collect()))
            }
            _ => None,
        }
    }

    /// Whether it has this element or key. Fails as a search of the flat form would.
    pub fn has(&self, key: &Value) -> Attempt<bool> {
        let neighbours = match self {
            Self::Set(set) => [set.get_prev(key), set.get_next(key)],
            Self::Map(_, map) => [map.get_prev(key), map.get_next(key)].map(|entry| entry.map(|(key, _)| key)),
        };
        let mut clash = Clash::default();
        let found = neighbours.into_iter().flatten().any(|other| compare(other, key, &mut clash).is_eq());
        clash.or(found)
    }
}

impl From<Tree> for Value {
    fn from(tree: Tree) -> Self {
        Kind::Tree(Box::new(tree), OnceCell::new()).into()
    }
}
