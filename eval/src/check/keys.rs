//! What stands for a state in the store, under a symmetry or a view.

use std::sync::Arc;

use primed_checker::States;

use crate::compile::{Code, Context, Detail};
use crate::machine::{Machine, Res};
use crate::state::{Images, Permutation, permute};
use crate::value::Value;

pub(super) struct Keys {
    permutations: Arc<[Permutation]>,
    images: Images,
    view: Option<Code>,
    key: Vec<u64>,
}

impl Keys {
    pub fn new(m: &mut Machine, permutations: Arc<[Permutation]>) -> Self {
        let view = m.world.model.view.as_ref().map(|view| view.expr).map(|view| {
            let view = m.term(view);
            m.value(&view, Context::new(Detail::Traced))
        });
        Self { permutations, images: Images::default(), view, key: Vec::new() }
    }

    pub fn of(&mut self, m: &mut Machine, state: &[u64]) -> Res<&[u64]> {
        let Some(view) = &self.view else {
            self.images.least(&mut m.packed, state, &mut self.key).map_err(|problem| m.raise_unlocated(*problem))?;
            return Ok(&self.key);
        };
        let values = m.packed.unpack(state);
        let image = |permutation| values.iter().map(|value| permute(value, permutation)).collect();
        let least: Vec<Value> = self.permutations.iter().map(image).chain([values.clone()]).min().unwrap_or_default();
        m.load(&least, None);
        let view = view.run(m)?;
        self.key = vec![m.packed.identify(&view).map_err(|problem| m.raise_unlocated(*problem))?];
        Ok(&self.key)
    }

    /// The keys of the steps that are kept, all of one width, in `words`.
    pub fn of_all<'a>(
        &mut self,
        m: &mut Machine,
        kept: &[bool],
        successors: States,
        words: &'a mut Vec<u64>,
    ) -> Res<States<'a>> {
        let mut width = 0;
        words.clear();
        for (done, (is_kept, successor)) in kept.iter().zip(successors.iter()).enumerate() {
            let key = if *is_kept { self.of(m, successor)? } else { &[] };
            if key.len() > width {
                let mut padded = Vec::new();
                States { words, width, count: done }.widened(key.len(), &mut padded);
                (*words, width) = (padded, key.len());
            }
            words.extend_from_slice(key);
            words.resize((done + 1) * width, 0);
        }
        Ok(States { words, width, count: kept.len() })
    }
}
