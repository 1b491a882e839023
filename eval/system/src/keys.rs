//! What stands for a state in the store, under a symmetry or a view.

use primed_interp::{Machine, Res};
use primed_state::{Canoniser, Packed, Permutation};
use primed_system::States;
use primed_value::order::mix;
use primed_value::{Attempt, Value};

use crate::view::View;

pub struct Keys {
    view: Option<View>,
    /// It is made once the state is laid out.
    canoniser: Option<Canoniser>,
    recent: RecentKeys,
    state: Vec<u64>,
    key: Vec<u64>,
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

/// The last of the words before a key's bits: whether those are the canonical image of what the view shows.
const CANONICAL: u64 = 0;
const LITERAL: u64 = 1;

impl Keys {
    pub fn new(m: &mut Machine) -> Self {
        let (canoniser, recent, state, key) = Default::default();
        Self { view: View::new(m), canoniser, recent, state, key }
    }

    #[inline]
    fn load(&mut self, m: &Machine, state: &[u64]) {
        self.key.clear();
        self.state.clear();
        self.state.extend_from_slice(state);
        self.state.resize(m.packed.width(), 0);
    }

    pub fn of(&mut self, m: &mut Machine, state: &[u64]) -> Res<&[u64]> {
        self.load(m, state);
        let is_symmetric = !m.packed.space.group.is_trivial();
        if is_symmetric && self.view.as_ref().is_none_or(View::is_projection) {
            self.canonical(&mut m.packed).map_err(|problem| m.raise_unlocated(*problem))?;
            return Ok(&self.key);
        }
        if is_symmetric {
            self.state =
                self.least_image(&mut m.packed, &self.state.clone()).map_err(|problem| m.raise_unlocated(*problem))?;
        }
        if let Some(view) = &mut self.view {
            view.compute(m, &self.state, &mut self.key)?;
            view.hide(&m.packed, &mut self.state);
        }
        self.key.extend_from_slice(&self.state);
        Ok(&self.key)
    }

    /// Under a symmetry without a view: the key, which is an image of the state, and the permutation that gives it.
    pub fn permuted(&mut self, m: &mut Machine, state: &[u64]) -> Res<(&[u64], &Permutation)> {
        self.load(m, state);
        let canoniser =
            Self::canoniser(&mut self.canoniser, &m.packed).map_err(|problem| m.raise_unlocated(*problem))?;
        canoniser
            .canonical(&mut m.packed, &self.state, &mut self.key)
            .map_err(|problem| m.raise_unlocated(*problem))?;
        Ok((&self.key, canoniser.permutation()))
    }

    /// Clears what the view hides, and says whether that is all that it does.
    #[inline]
    pub fn project(&mut self, packed: &Packed, state: &mut [u64]) -> bool {
        self.view.iter_mut().for_each(|view| view.hide(packed, state));
        self.view.as_ref().is_none_or(View::is_projection)
    }

    /// The value of the view, if there is one, on the least image of a state.
    pub fn viewed(&mut self, m: &mut Machine, state: &[u64]) -> Option<Value> {
        let mut state = state.to_vec();
        state.resize(m.packed.width(), 0);
        if !m.packed.space.group.is_trivial() {
            state = self.least_image(&mut m.packed, &state).ok()?;
        }
        self.view.as_ref()?.plainly(m, &state).ok()
    }

    fn canoniser<'a>(known: &'a mut Option<Canoniser>, packed: &Packed) -> Attempt<&'a mut Canoniser> {
        Ok(match known {
            Some(known) => known,
            none => none.insert(Canoniser::new(packed)?),
        })
    }

    /// The least by the values of the variables, in the order of their declarations. TLC takes the view of this one.
    fn least_image(&mut self, packed: &mut Packed, state: &[u64]) -> Attempt<Vec<u64>> {
        let (canoniser, variables) = (Self::canoniser(&mut self.canoniser, packed)?, 0..packed.roots.len());
        let least = canoniser.least_by_value(packed, state, variables)?;
        canoniser.image(packed, state, least[0])
    }

    /// For a view that only leaves variables out. Where the hidden ones have no say in which image is least, two states
    /// have one view just if what is shown of them is the same up to symmetry.
    fn canonical(&mut self, packed: &mut Packed) -> Attempt<()> {
        if let Some(view) = &mut self.view {
            let (hidden, mask) = view.deciding(packed);
            let canoniser = Self::canoniser(&mut self.canoniser, packed)?;
            let has_say = !hidden.is_empty();
            if has_say && canoniser.may_move(packed, &self.state, hidden, mask)? {
                let least = canoniser.least_by_value(packed, &self.state, 0..packed.roots.len())?[0];
                if !canoniser.least_by_value(packed, &self.state, view.shown())?.contains(&least) {
                    let mut image = canoniser.image(packed, &self.state, least)?;
                    view.hide(packed, &mut image);
                    self.key.extend([LITERAL].into_iter().chain(image));
                    return Ok(());
                }
            }
            self.key.extend(has_say.then_some(CANONICAL));
            self.state.resize(packed.width(), 0);
            view.hide(packed, &mut self.state);
        }
        let (state, start) = (&self.state[..], self.key.len());
        let entry = (state.len() <= RecentKeys::WIDEST).then(|| self.recent.entry(state));
        if let Some(key) = entry.as_ref().and_then(|entry| entry.key_of(state)) {
            self.key.extend_from_slice(key);
            return Ok(());
        }
        Self::canoniser(&mut self.canoniser, packed)?.canonical(packed, state, &mut self.key)?;
        if let Some(entry) = entry.filter(|_| self.key.len() - start == state.len()) {
            entry.fill(state, &self.key[start..]);
        }
        Ok(())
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
