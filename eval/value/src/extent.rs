//! How deep and how large a value is. Comparing, showing and dropping one recurse, so both have limits.

use crate::fault::{Attempt, Problem};
use crate::{Kind, Tree, Value, deep};

/// The deepest that a value may nest.
pub const MAX_NESTING: u16 = 10_000;
/// The most parts that a state's value may have, where a part that is shared counts each time that it occurs.
pub const MAX_PARTS: u32 = 1 << 25;

#[derive(Clone, Copy)]
struct Extent {
    depth: u16,
    parts: u32,
}

impl Extent {
    fn of(value: &Value) -> Self {
        let Value::Heap(node) = value else { return Self { depth: 0, parts: 1 } };
        if node.depth.get() == 0 {
            let mut whole = Self { depth: 1, parts: 1 };
            let mut add = |part: &Value| {
                let part = if part.kind().is_some() { deep(|| Self::of(part)) } else { Self::of(part) };
                whole.depth = whole.depth.max(part.depth.saturating_add(1));
                whole.parts = whole.parts.saturating_add(part.parts);
            };
            match &node.kind {
                Kind::Set(items) | Kind::Seq(_, items) => items.iter().for_each(add),
                Kind::Map(_, keys, items) => keys.keys().iter().chain(items).for_each(add),
                Kind::Variant(_, payload) => add(payload),
                Kind::Symbolic(set, _) => set.operands().iter().for_each(add),
                Kind::Tree(tree, _) => match &**tree {
                    Tree::Set(items) => items.iter().for_each(add),
                    Tree::Map(_, entries) => entries.iter().flat_map(|(key, item)| [key, item]).for_each(add),
                },
                Kind::Range(..) | Kind::Big(_) | Kind::Text(_) | Kind::Rule(_) | Kind::Failed(_) => {}
            }
            node.depth.set(whole.depth);
            node.parts.set(whole.parts);
        }
        Self { depth: node.depth.get(), parts: node.parts.get() }
    }
}

impl Value {
    /// Fails if it nests too deeply. Each part is measured only once.
    pub fn require_shallow(&self) -> Attempt<()> {
        if Extent::of(self).depth > MAX_NESTING { Err(Box::new(Problem::NestedTooDeeply)) } else { Ok(()) }
    }

    /// Fails if it is too deep or too large to be part of a state.
    pub fn require_storable(&self) -> Attempt<()> {
        self.require_within(MAX_PARTS as usize)
    }

    pub fn require_within(&self, parts: usize) -> Attempt<()> {
        self.require_shallow()?;
        if Extent::of(self).parts as usize > parts { Err(Box::new(Problem::TooManyParts)) } else { Ok(()) }
    }
}
