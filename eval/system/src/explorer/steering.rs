//! Chooses the parts of a state that decide which process owns it (Lerda and Sisto, 1999).
//!
//! A step that changes none of them stays in its process. So they are those that change least often, and only as many
//! as it takes to spread the states evenly.

use primed_state::Bits;
use primed_system::{BATCH, Candidates, Position, Successors, Worker};
use primed_value::ShapeId;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Explorer;

const SAMPLED_STEPS: usize = 1 << 11;
const LONGEST_WALK: usize = 48;
/// The chosen parts must tell apart about so many classes of states for each process.
const CLASSES: usize = 12;

/// A state and its successors.
type Visit = (Vec<u64>, Vec<Vec<u64>>);

fn part_of<'a>(state: &'a [u64], bits: &'a [Bits]) -> impl Iterator<Item = u64> + 'a {
    bits.iter().map(|bits| state.get(bits.word as usize).unwrap_or(&0) & bits.mask)
}

impl Explorer {
    /// Some random walks, which are the same in every process.
    fn walks(&mut self) -> Option<Vec<Visit>> {
        let (seeds, mut candidates) = (self.candidates(&self.parts.steps.clone()?).0, Candidates::default());
        let (mut out, mut rng) = (Successors::default(), SmallRng::seed_from_u64(0));
        let take = |out: &mut Successors| Vec::from_iter(std::mem::take(out).iter().map(|(state, ..)| state.to_vec()));
        seeds.list(0, seeds.count().min(BATCH as u64) as usize, &mut candidates);
        self.start(&candidates, &mut out).ok()?;
        let (initial, mut sample) = (take(&mut out), Vec::<Visit>::new());
        for step in 0..SAMPLED_STEPS {
            let next = sample.last().filter(|_| step % LONGEST_WALK != 0).and_then(|(_, next)| next.choose(&mut rng));
            let state = next.or_else(|| initial.choose(&mut rng))?.clone();
            self.begin(Position { level: (step % LONGEST_WALK) as u64 + 1, ..Position::default() });
            // A flaw is for the search to find.
            drop(self.expand(&state, &mut out));
            sample.push((state, take(&mut out)));
        }
        Some(sample)
    }

    /// `None` if it takes the whole state. This worker must give successors without keys, and is of no use afterwards.
    pub fn steering(mut self, processes: usize) -> Option<Vec<ShapeId>> {
        let sample = self.walks()?;
        let packed = &self.m.packed;
        // A permutation moves the parts of a variable among themselves.
        let divided = |root: &ShapeId| match packed.fixed_keys(*root).filter(|_| packed.space.group.is_trivial()) {
            Some(parts) => parts.into_iter().map(|(_, part)| part).collect(),
            None => vec![*root],
        };
        let mut shown = vec![u64::MAX; packed.width()];
        self.keys.project(packed, &mut shown).then_some(())?;
        let bits = |shape: &ShapeId| &packed.shape(*shape).all_bits[..];
        let mut shapes: Vec<ShapeId> = packed.roots.iter().flatten().flat_map(divided).collect();
        shapes.retain(|shape| part_of(&shown, bits(shape)).any(|word| word != 0));
        shapes.sort_by_cached_key(|shape| {
            let steps = sample.iter().flat_map(|(state, next)| next.iter().map(move |next| (state, next)));
            steps.filter(|(state, next)| !part_of(state, bits(shape)).eq(part_of(next, bits(shape)))).count()
        });
        // Walks come by the first states again and again, and a search does not.
        let states: FxHashSet<&[u64]> = sample.iter().map(|(state, _)| primed_system::trimmed(state)).collect();
        let mut classifier = primed_state::Classifier::new(packed, primed_state::Portable::ANY);
        let (mut mask, packed) = (vec![0; packed.width()], &mut self.m.packed);
        for count in 1..=shapes.len() {
            packed.shape(shapes[count - 1]).all_bits.iter().for_each(|bits| mask[bits.word as usize] |= bits.mask);
            let (mut classes, mut sizes) = (Vec::new(), FxHashMap::<u64, usize>::default());
            classifier.classes(packed, &mask, states.iter().copied(), &mut classes).ok()?;
            classes.into_iter().for_each(|class| *sizes.entry(class).or_default() += 1);
            if CLASSES * processes * sizes.values().map(|size| size * size).sum::<usize>() <= states.len().pow(2) {
                return Some(shapes[..count].to_vec());
            }
        }
        None
    }
}
