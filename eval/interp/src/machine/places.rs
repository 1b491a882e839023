//! Variables that stand for the parts of packed states.

use primed_state::Stage;
use primed_text::Span;
use primed_value::{Attempt, Expected, Kind, Place, Problem, Value, function, order, set};

use super::{Machine, Res};
use crate::term::Slot;

impl Machine {
    /// Makes the variables stand for the parts of the blocks, ready for a fresh evaluation.
    #[inline]
    pub fn stage(&mut self, stage: Stage) {
        if self.packed.stage != stage {
            for (side, block) in [&mut self.cur, &mut self.next].into_iter().zip(stage.0) {
                for (value, root) in side.values.iter_mut().zip(&self.packed.roots) {
                    *value =
                        root.zip(block).map_or(Value::Unset, |(root, block)| Value::Place(Place::new(root, block)));
                }
            }
            self.packed.stage = stage;
        }
        self.packed.forget_whole_reads();
        self.restamp();
    }

    /// Makes `cur` the plain values of a packed state.
    pub fn load_packed(&mut self, state: &[u64]) -> Res<()> {
        let values = self.packed.unpack(state).map_err(|problem| self.raise_unlocated(*problem))?;
        self.load(&values, None);
        Ok(())
    }

    /// Reads whatever the value stands for.
    #[inline(always)]
    pub fn force(&mut self, value: Value) -> Res<Value> {
        if value.is_lazy() {
            self.packed.force(value).map_err(|problem| self.raise_unlocated(*problem))
        } else {
            Ok(value)
        }
    }

    #[inline]
    pub fn same(&mut self, a: Value, b: Value) -> Attempt<bool> {
        if a.is_lazy() || b.is_lazy() { self.packed.same(a, b) } else { order::equal(&a, &b) }
    }

    #[inline]
    pub fn current(&mut self, variable: usize, span: Span) -> Res<Value> {
        match &self.cur.values[variable] {
            Value::Unset => Err(self.raise(Problem::Unset { variable, primed: self.shifted }, span)),
            value => Ok(value.clone()),
        }
    }

    #[inline]
    pub fn argument(&mut self, slot: Slot) -> Res<Value> {
        let value = self.cell(slot).value.clone();
        match value.kind() {
            Some(Kind::Failed(fault)) => Err(self.rethrow((**fault).clone())),
            _ => Ok(value),
        }
    }

    /// Whether a key is in the domain of a function, which may be a place.
    pub fn has_key(&mut self, whole: Value, key: &Value, span: Span) -> Res<bool> {
        let whole = match self.packed.keys_of(&whole) {
            Some(like) => like,
            None if let Some(found) = self.packed.has_key(&whole, key) => return Ok(found),
            None => self.force(whole)?,
        };
        let found = match whole.kind() {
            Some(Kind::Tree(tree, _)) if !whole.is_set() => tree.has(key),
            Some(Kind::Seq(_, items)) if let Value::Int(index) = key => Ok((1..=items.len() as i64).contains(index)),
            Some(_) => function::domain(&whole).and_then(|domain| set::contains(self, &domain, key)),
            None => Err(whole.is_not(Expected::Function)),
        };
        self.locate(found, span)
    }
}
