//! Chooses the parts of a state that decide which process owns it (Lerda and Sisto, 1999).
//!
//! A step that changes none of them stays in its process. So they are those that change least often, and only as many
//! as it takes to spread the states evenly.

use std::collections::HashMap;
use std::iter::repeat;

use itertools::Itertools;
use primed_state::{Bits, Classifier, Grain, Packed, Portable};
use primed_system::{BATCH, Candidates, Position, Successors, Worker};
use primed_value::ShapeId;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Explorer;

const SAMPLED_STEPS: usize = 1 << 11;
const LONGEST_WALK: usize = 48;
/// The chosen parts must tell apart about so many classes of the states of a level for each process.
const CLASSES: usize = 3;

/// What the class of a state is a hash of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steering {
    pub(super) parts: Vec<ShapeId>,
    pub(super) grain: Grain,
}

struct Visit {
    /// The steps since an initial state.
    depth: usize,
    state: Vec<u64>,
    successors: Vec<Vec<u64>>,
}

fn part_of<'a>(state: &'a [u64], bits: &'a [Bits]) -> impl Iterator<Item = u64> + 'a {
    bits.iter().map(|bits| state.get(bits.word as usize).unwrap_or(&0) & bits.mask)
}

/// States with their depths.
type Sample<'a> = FxHashSet<(usize, &'a [u64])>;

/// One in about so many pairs of states of one depth is of one class. Levels are searched one after another, so classes
/// that only tell depths apart would spread nothing.
fn variety(packed: &mut Packed, classifier: &mut Classifier, mask: &[u64], sample: &Sample) -> Option<usize> {
    let pairs = |sizes: HashMap<_, usize>| sizes.values().map(|size| size * (size - 1) / 2).sum::<usize>();
    let (depths, mut classes) = (sample.iter().map(|(depth, _)| *depth), Vec::new());
    classifier.classes(packed, mask, sample.iter().map(|(_, state)| *state), &mut classes).ok()?;
    Some(pairs(depths.clone().zip(repeat(0)).counts()) / (1 + pairs(depths.zip(classes).counts())))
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
            let last = sample.last().filter(|_| step % LONGEST_WALK != 0);
            let next = last.and_then(|last| Some((last.depth + 1, last.successors.choose(&mut rng)?)));
            let (depth, state) = next.or_else(|| Some((0, initial.choose(&mut rng)?)))?;
            self.begin(Position { level: depth as u64 + 1, ..Position::default() });
            // A flaw is for the search to find.
            drop(self.expand(state, &mut out));
            sample.push(Visit { depth, state: state.clone(), successors: take(&mut out) });
        }
        Some(sample)
    }

    /// `None` if the walks fail, or the view computes something. This worker must give successors without keys, and is
    /// of no use afterwards.
    pub fn steering(mut self, processes: usize) -> Option<Steering> {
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
            let steps = sample.iter().flat_map(|visit| visit.successors.iter().map(|next| (&visit.state, next)));
            steps.filter(|(state, next)| !part_of(state, bits(shape)).eq(part_of(next, bits(shape)))).count()
        });
        // Walks come by the first states again and again, and a search does not.
        let states: Sample = sample.iter().map(|visit| (visit.depth, primed_system::trimmed(&visit.state))).collect();
        let (mut mask, packed) = (vec![0; packed.width()], &mut self.m.packed);
        let mut classifier = Classifier::new(packed, Portable::ANY, Grain::Anonymous);
        for count in 1..=shapes.len() {
            packed.shape(shapes[count - 1]).all_bits.iter().for_each(|bits| mask[bits.word as usize] |= bits.mask);
            if variety(packed, &mut classifier, &mask, &states)? >= CLASSES * processes {
                return Some(Steering { parts: shapes[..count].to_vec(), grain: Grain::Anonymous });
            }
        }
        // It takes the whole state, since a value with other keys than the first is in none of those parts.
        let [anonymous, marked] = [Grain::Anonymous, Grain::Marked].map(|grain| {
            let mut classifier = Classifier::new(packed, Portable::ANY, grain);
            variety(packed, &mut classifier, &shown, &states)
        });
        let grain = if marked? > 2 * anonymous? { Grain::Marked } else { Grain::Anonymous };
        Some(Steering { parts: packed.roots.iter().flatten().copied().collect(), grain })
    }
}
