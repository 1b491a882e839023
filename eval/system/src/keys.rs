//! What stands for a state in the store, under a symmetry or a view.

use std::sync::Arc;

use primed_interp::{Code, Context, Detail, Machine, Res};
use primed_state::{Images, Permutation, permute};
use primed_system::States;
use primed_value::Value;
use primed_value::order::mix;

pub struct Keys {
    permutations: Arc<[Permutation]>,
    images: Images,
    view: Option<Code>,
    key: Vec<u64>,
    recent: RecentKeys,
}

/// The keys of states that were met lately, since most successors are repeated soon.
#[derive(Default)]
struct RecentKeys {
    width: usize,
    /// Part of each entry's hash, so that a miss seldom waits for the entry. Zero for a free one.
    tags: Vec<u16>,
    /// Each is a state and its key.
    entries: Vec<u64>,
}

struct Entry<'a> {
    tag: &'a mut u16,
    wanted: u16,
    words: &'a mut [u64],
}

impl Entry<'_> {
    fn key_of(&self, state: &[u64]) -> Option<&[u64]> {
        let (known, key) = self.words.split_at(state.len());
        (*self.tag == self.wanted && known.iter().zip(state).all(|(known, word)| known == word)).then_some(key)
    }

    fn fill(self, state: &[u64], key: &[u64]) {
        *self.tag = self.wanted;
        self.words[..state.len()].copy_from_slice(state);
        self.words[state.len()..].copy_from_slice(key);
    }
}

impl RecentKeys {
    const ENTRIES: usize = 1 << 12;
    const WIDEST: usize = 16;

    fn entry(&mut self, state: &[u64]) -> Entry<'_> {
        let (width, stride) = (state.len(), 2 * state.len());
        if self.width != width || self.tags.is_empty() {
            *self = Self { width, tags: vec![0; Self::ENTRIES], entries: vec![0; Self::ENTRIES * stride] };
        }
        let hash = state.iter().fold(1, |sum, word| mix(sum, *word));
        let (at, wanted) = (hash as usize % Self::ENTRIES, (hash >> 48) as u16 | 1);
        Entry { tag: &mut self.tags[at], wanted, words: &mut self.entries[at * stride..][..stride] }
    }
}

impl Keys {
    pub fn new(m: &mut Machine, permutations: Arc<[Permutation]>) -> Self {
        let view = m.world.model.view.as_ref().map(|view| view.expr).map(|view| {
            let view = m.term(view);
            m.compiler().value(&view, Context::new(Detail::Traced))
        });
        Self { permutations, images: Images::default(), view, key: Vec::new(), recent: RecentKeys::default() }
    }

    pub fn of(&mut self, m: &mut Machine, state: &[u64]) -> Res<&[u64]> {
        let Some(view) = &self.view else {
            return self.least_image(m, state);
        };
        let values = m.packed.unpack(state);
        let image = |permutation| values.iter().map(|value| permute(value, permutation)).collect();
        let least: Vec<Value> = self.permutations.iter().map(image).chain([values.clone()]).min().unwrap_or_default();
        m.load(&least, None);
        let view = view.run(m)?;
        self.key = vec![m.packed.identify(&view).map_err(|problem| m.raise_unlocated(*problem))?];
        Ok(&self.key)
    }

    fn least_image(&mut self, m: &mut Machine, state: &[u64]) -> Res<&[u64]> {
        let width = state.len();
        let entry = (width == m.packed.width() && width <= RecentKeys::WIDEST).then(|| self.recent.entry(state));
        if let Some(key) = entry.as_ref().and_then(|entry| entry.key_of(state)) {
            self.key.clear();
            self.key.extend_from_slice(key);
            return Ok(&self.key);
        }
        self.images.least(&mut m.packed, state, &mut self.key).map_err(|problem| m.raise_unlocated(*problem))?;
        if let Some(entry) = entry.filter(|_| self.key.len() == width) {
            entry.fill(state, &self.key);
        }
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
