//! A view as a mask over the variables that it shows, and a cache for each other part of it.

use primed_cache::{Recording, Role, Trie};
use primed_interp::{Code, Context, Detail, Form, Machine, Res, Term};
use primed_model::Builtin;
use primed_state::{Packed, Stage};
use primed_value::{Value, deep};

pub struct View {
    whole: Code,
    /// For each variable.
    is_shown: Vec<bool>,
    computed: Vec<(Code, Trie)>,
    /// The hidden variables that come before the last one that is shown.
    deciding: Vec<usize>,
    /// The bits of those, and of the ones that are shown.
    masks: [Vec<u64>; 2],
    /// How many of the layout's updates the masks have taken into account.
    updates_seen: Option<usize>,
}

/// Two tuples or records are equal just if their parts are.
fn add_parts(term: &Term, parts: &mut Vec<Term>) {
    match &term.bare().form {
        Form::Op(Builtin::Tuple, items) | Form::Record(_, items) => {
            items.iter().for_each(|item| deep(|| add_parts(item, parts)))
        }
        Form::Const(_) => {}
        _ => parts.push(term.clone()),
    }
}

impl View {
    pub fn new(m: &mut Machine) -> Option<Self> {
        let (term, mut parts) = (m.term(m.world.model.view.as_ref()?.expr), Vec::new());
        add_parts(&term, &mut parts);
        let (mut is_shown, mut computed) = (vec![false; m.cur.values.len()], Vec::new());
        for part in parts {
            match part.bare().form {
                Form::Var(variable) => is_shown[variable] = true,
                _ => computed.push((m.compiler().value(&part, Context::new(Detail::Bare)), Trie::new(Role::Leaf, 0))),
            }
        }
        let deciding =
            (0..is_shown.iter().rposition(|is_shown| *is_shown).unwrap_or(0)).filter(|at| !is_shown[*at]).collect();
        let whole = m.compiler().value(&term, Context::new(Detail::Traced));
        Some(Self { whole, is_shown, computed, deciding, masks: Default::default(), updates_seen: None })
    }

    /// Whether it only leaves variables out.
    pub fn is_projection(&self) -> bool {
        self.computed.is_empty()
    }

    pub fn shown(&self) -> impl Iterator<Item = usize> {
        (0..self.is_shown.len()).filter(|variable| self.is_shown[*variable])
    }

    #[inline]
    fn catch_up(&mut self, packed: &Packed) {
        if self.updates_seen.replace(packed.updates.len()) != Some(packed.updates.len()) {
            self.masks = [self.deciding.clone(), self.shown().collect()].map(|variables| {
                let mut mask = vec![0; packed.width()];
                variables
                    .iter()
                    .flat_map(|at| packed.bits_of(*at))
                    .for_each(|bits| mask[bits.word as usize] |= bits.mask);
                mask
            });
        }
    }

    /// The hidden variables that have a say in which image of a state is least, and their bits.
    pub fn deciding(&mut self, packed: &Packed) -> (&[usize], &[u64]) {
        self.catch_up(packed);
        (&self.deciding, &self.masks[0])
    }

    #[inline]
    pub fn hide(&mut self, packed: &Packed, state: &mut [u64]) {
        self.catch_up(packed);
        state.iter_mut().zip(&self.masks[1]).for_each(|(word, mask)| *word &= mask);
    }

    pub fn plainly(&self, m: &mut Machine, state: &[u64]) -> Res<Value> {
        m.load_packed(state)?;
        self.whole.run(m)
    }

    /// Appends a word for each part that is no variable.
    pub fn compute(&mut self, m: &mut Machine, state: &[u64], key: &mut Vec<u64>) -> Res<()> {
        if self.computed.is_empty() {
            return Ok(());
        }
        m.packed.set_current(state);
        let result = self
            .computed
            .iter_mut()
            .try_for_each(|(code, trie)| reference_of(m, code, trie).map(|word| key.push(word)));
        // Only the whole view says where an error is.
        result.or_else(|_| {
            let fault = m.take_fault();
            self.plainly(m, state)?;
            Err(m.rethrow(fault))
        })
    }
}

fn reference_of(m: &mut Machine, code: &Code, trie: &mut Trie) -> Res<u64> {
    m.packed.reads.clear();
    let is_on = !m.world.uses.order && trie.is_on(&m.packed, &mut m.caches);
    if let Some(found) = is_on.then(|| trie.look_up::<false>(&mut m.packed)).flatten() {
        return Ok(m.caches.results.first_word(found));
    }
    m.stage(Stage::STATE);
    let recording = is_on.then(|| Recording::start(&mut m.packed, &m.caches));
    let word = m.metered(|m| code.run(m)).and_then(|value| {
        m.packed
            .codec
            .encode(&value)
            .map(|reference| [u64::from(reference.0)])
            .map_err(|problem| m.raise_unlocated(*problem))
    });
    if let Some(recording) = recording {
        recording.finish(&mut m.packed, &mut m.caches, trie, word.as_ref().ok().map(|word| &word[..]));
    }
    word.map(|[word]| word)
}
