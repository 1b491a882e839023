//! What steps do to the bits of a state. Each effect is stored once, and caches hold its number.

use indexmap::IndexSet;
use indexmap::set::Slice;
use primed_state::{Bits, Edit, Packed, Rewrite, Rewritten, Update};
use primed_value::Attempt;
use rustc_hash::FxBuildHasher;

/// So many words have an edit each, even an idle one, so that a narrow state takes no loop.
const NEAR: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Effect {
    /// In how many ways the step is taken.
    pub weight: u64,
    pub action: u32,
    near: [Edit; NEAR],
    far: Box<[(usize, Edit)]>,
    /// These are made after the edits.
    rewrites: Box<[u32]>,
}

impl Effect {
    fn new(action: u32, weight: u64, edits: &[Edit], rewrites: Box<[u32]>) -> Self {
        let near = std::array::from_fn(|at| edits.get(at).copied().unwrap_or_default());
        let far = edits.iter().copied().enumerate().skip(NEAR).filter(|(_, edit)| edit.clear != 0).collect();
        Self { weight, action, near, far, rewrites }
    }

    /// Says whether the successor differs from the state.
    #[inline(always)]
    pub fn apply(&self, state: &[u64], successor: &mut [u64]) -> bool {
        let mut changed = 0;
        let mut edited = |old: u64, edit: Edit| {
            let new = old & !edit.clear | edit.set;
            changed |= old ^ new;
            new
        };
        successor.iter_mut().zip(state).zip(self.near).for_each(|((new, old), edit)| *new = edited(*old, edit));
        if state.len() > NEAR {
            successor[NEAR..].copy_from_slice(&state[NEAR..]);
            self.far.iter().for_each(|(at, edit)| successor[*at] = edited(state[*at], *edit));
        }
        changed != 0
    }
}

#[derive(Default)]
pub struct Effects {
    all: IndexSet<Effect, FxBuildHasher>,
    /// How many of the layout's updates it has taken into account.
    updates_seen: usize,
    bytes: usize,
    /// Each once, by the number that effects have for it.
    rewrites: IndexSet<Rewrite, FxBuildHasher>,
    rewritten: Rewritten,
}

impl Effects {
    /// Due before an effect is added or applied, whenever the layout may have changed.
    #[inline]
    pub fn catch_up(&mut self, updates: &[Update]) {
        for update in &updates[std::mem::replace(&mut self.updates_seen, updates.len())..] {
            if let Update::Widened { old, new } = *update {
                self.widen(old, new);
            }
        }
    }

    /// The effect of a step, which has yet to get its number.
    pub fn of_step(&mut self, action: u32, weight: u64, (edits, rewrites): (&[Edit], &[Rewrite])) -> Effect {
        Effect::new(
            action,
            weight,
            edits,
            rewrites.iter().map(|rewrite| self.rewrites.insert_full(rewrite.clone()).0 as u32).collect(),
        )
    }

    pub fn has_rewrites(&self) -> bool {
        !self.rewrites.is_empty()
    }

    /// Makes the changes to collections that effects have, each in its own successor, and marks those that they change.
    /// If that widens the layout, the steps must be taken again.
    #[inline]
    pub fn rewrite(
        &mut self,
        packed: &mut Packed,
        numbers: impl Iterator<Item = usize> + Clone,
        successors: &mut [u64],
        changed: &mut [bool],
    ) -> Attempt<()> {
        let (Self { all, rewrites, rewritten, .. }, width) = (self, successors.len() / changed.len().max(1));
        let named = |number: usize| all[number].rewrites.iter().map(|name| (*name, &rewrites[*name as usize]));
        for (place, number) in numbers.clone().enumerate() {
            named(number).for_each(|it| packed.expect_rewrite(it, &successors[place * width..][..width], rewritten));
        }
        let begun = numbers.enumerate().try_for_each(|(place, number)| {
            named(number).try_for_each(|it| {
                let successor = &mut successors[place * width..][..width];
                packed.begin_rewrite(it, (place, successor), rewritten).map(|changes| changed[place] |= changes)
            })
        });
        // Nothing may be left over for the next successors, even after a failure.
        packed.finish_rewrites(successors, changed, rewritten).and(begun)
    }

    pub fn number(&mut self, effect: Effect) -> u64 {
        let bytes = 2 * size_of::<Effect>() + size_of_val(&*effect.far) + effect.rewrites.len() * size_of::<Rewrite>();

        let (number, is_new) = self.all.insert_full(effect);
        self.bytes += usize::from(is_new) * bytes;
        number as u64
    }

    /// The number of the same effect, taken in `factor` times as many ways.
    pub fn multiplied(&mut self, number: u64, factor: u64) -> u64 {
        let effect = self.all[number as usize].clone();
        self.number(Effect { weight: effect.weight.saturating_mul(factor), ..effect })
    }

    /// Makes whatever overwrites the old bits of a part clear its new one too.
    fn widen(&mut self, old: Bits, new: u64) {
        let word = old.word as usize;
        let widened = |mut effect: Effect| {
            let far = effect.far.iter_mut().find(|(at, _)| *at == word).map(|(_, edit)| edit);
            if let Some(edit) = effect.near.get_mut(word).or(far).filter(|edit| edit.clear & old.mask != 0) {
                edit.clear |= new;
            }
            effect
        };
        // No effect had the new bit, so they stay distinct and keep their numbers.
        self.all = std::mem::take(&mut self.all).into_iter().map(widened).collect();
    }

    pub fn all(&self) -> &Slice<Effect> {
        self.all.as_slice()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
