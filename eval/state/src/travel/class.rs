//! A hash of a state that is the same in every process, and for every image under the symmetry.

use primed_value::order::mix;
use primed_value::{Atom, Attempt, ShapeId, Value, deep};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::unportable;
use crate::layout::Owner;
use crate::pool::{NodeKind, Ref};
use crate::{Packed, Portable};

/// How much a class tells of the model values that the symmetry moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grain {
    /// Only where there is one.
    Anonymous,
    /// Also where there is the same one. This takes a hash for each of them.
    Marked,
}

pub struct Classifier {
    /// A permutation changes only their order.
    tallies: Vec<Tally>,
    /// Some recent states by their hashes, each with its class. Few parts decide, so most states are here.
    recent: Vec<u64>,
    width: usize,
}

/// A hash that is a sum over the parts, so it is updated by those in which a state differs from the last.
struct Tally {
    values: Values,
    state: Vec<u64>,
    sum: u64,
    /// What each part adds at present.
    parts: Vec<u64>,
    /// What is added by each code in the dictionary of a part, and by the element at each bit. Zero if not known.
    of_codes: Vec<Vec<u64>>,
    of_members: Vec<u64>,
}

const RECENT_BITS: u32 = 12;

struct Values {
    portable: Portable,
    /// The model values that the symmetry moves.
    moved: Vec<Atom>,
    marked: Option<Atom>,
    known: FxHashMap<Ref, u64>,
    paths: FxHashMap<ShapeId, u64>,
}

fn pair(a: u64, b: u64) -> u64 {
    mix(mix(mix(0x243f_6a88_85a3_08d3, a), b), 1)
}

impl Values {
    fn of_plain(&self, value: &Value) -> Attempt<u64> {
        self.portable.class(value, &self.moved, self.marked).ok_or_else(unportable)
    }

    /// That of a whole value is not remembered, since most are met only once.
    fn of_whole(&mut self, packed: &mut Packed, value: Ref) -> Attempt<u64> {
        let pool = packed.codec.pool.clone();
        let Some(node) = value.is_node().then(|| pool.node(value)).transpose()?.filter(|node| !node.is_scalar()) else {
            return self.of_plain(&packed.codec.decode(value)?);
        };
        let mut sum = u64::from(node.kind == NodeKind::Set);
        for (key, value) in node.entries() {
            sum = sum.wrapping_add(pair(self.of(packed, key)?, self.of(packed, value)?));
        }
        Ok(sum)
    }

    #[inline(always)]
    fn of(&mut self, packed: &mut Packed, value: Ref) -> Attempt<u64> {
        match self.known.get(&value) {
            Some(known) => Ok(*known),
            None if value == Ref::NOTHING => Ok(0),
            None => deep(|| self.of_whole(packed, value)).inspect(|class| _ = self.known.insert(value, *class)),
        }
    }

    fn of_path(&mut self, packed: &mut Packed, shape: ShapeId) -> Attempt<u64> {
        if let Some(known) = self.paths.get(&shape) {
            return Ok(*known);
        }
        let path = match packed.key_of_part(shape) {
            Some((parent, key)) => pair(self.of_path(packed, parent)?, self.of_plain(&key)?),
            None => shape.0.into(),
        };
        self.paths.insert(shape, path);
        Ok(path)
    }

    /// An element adds the same whether it has a bit or not.
    #[inline(never)]
    fn contribution(&mut self, packed: &mut Packed, owner: Owner, code: u64) -> Attempt<u64> {
        let (path, value) = (self.of_path(packed, owner.shape)?, packed.referent(owner, code)?);
        let elements = match owner.member {
            Some(_) => Some(vec![value]),
            None => packed.members(owner.shape).and_then(|_| packed.elements_of(value)),
        };
        match elements {
            Some(all) => {
                all.into_iter().try_fold(0u64, |sum, item| Ok(sum.wrapping_add(pair(path, self.of(packed, item)?))))
            }
            None => Ok(pair(!path, self.of_whole(packed, value)?)),
        }
    }
}

impl Classifier {
    pub fn new(packed: &Packed, portable: Portable, grain: Grain) -> Self {
        let moved = &packed.space.group.atoms;
        let tally = |marked| Tally {
            values: Values {
                portable,
                moved: moved.clone(),
                marked,
                known: Default::default(),
                paths: Default::default(),
            },
            state: vec![0; packed.capacity],
            sum: 0,
            parts: vec![0; packed.shapes.len()],
            of_codes: vec![Vec::new(); packed.shapes.len()],
            of_members: vec![0; 64 * packed.capacity],
        };
        let tallies = match grain {
            Grain::Marked if !moved.is_empty() => moved.iter().copied().map(Some).map(tally).collect(),
            _ => vec![tally(None)],
        };
        Self { tallies, recent: Vec::new(), width: 0 }
    }

    /// Appends the class of each state, of which only the bits of the mask count. That is as wide as the layout.
    #[inline]
    pub fn classes<'a>(
        &mut self,
        packed: &mut Packed,
        mask: &[u64],
        states: impl Iterator<Item = &'a [u64]>,
        classes: &mut Vec<u64>,
    ) -> Attempt<()> {
        if self.width != mask.len() || self.recent.is_empty() {
            (self.width, self.recent) = (mask.len(), vec![0; (mask.len() + 1) << RECENT_BITS]);
        }
        // With its width known, a state stays in registers.
        match *mask {
            [a] => self.classes_of(packed, [a], states, classes),
            [a, b] => self.classes_of(packed, [a, b], states, classes),
            [a, b, c] => self.classes_of(packed, [a, b, c], states, classes),
            _ => self.classes_of(packed, mask.to_vec(), states, classes),
        }
    }

    #[inline]
    fn classes_of<'a, Words: AsRef<[u64]> + AsMut<[u64]> + Clone>(
        &mut self,
        packed: &mut Packed,
        mask: Words,
        states: impl Iterator<Item = &'a [u64]>,
        classes: &mut Vec<u64>,
    ) -> Attempt<()> {
        let mut masked = mask.clone();
        for state in states {
            for (at, (word, mask)) in masked.as_mut().iter_mut().zip(mask.as_ref()).enumerate() {
                *word = state.get(at).unwrap_or(&0) & mask;
            }
            let state = masked.as_ref();
            let start = (primed_system::hash(state) >> (64 - RECENT_BITS)) as usize * (state.len() + 1);
            let row = &self.recent[start..][..state.len() + 1];
            if row[0] == 0 || row[1..].iter().zip(state).any(|(known, word)| known != word) {
                self.recent[start] = self.work_out(packed, state)?;
                self.recent[start + 1..][..state.len()].copy_from_slice(state);
            }
            classes.push(self.recent[start]);
        }
        Ok(())
    }

    #[inline(never)]
    fn work_out(&mut self, packed: &mut Packed, state: &[u64]) -> Attempt<u64> {
        let memo_bytes = packed.space.tuning.memo_bytes / self.tallies.len();
        self.tallies.iter_mut().try_fold(0u64, |sum, tally| Ok(sum.wrapping_add(tally.of(packed, state, memo_bytes)?)))
    }
}

impl Tally {
    fn of(&mut self, packed: &mut Packed, state: &[u64], memo_bytes: usize) -> Attempt<u64> {
        let Self { values, state: known, sum, parts, of_codes, of_members } = self;
        if 32 * values.known.len() > memo_bytes {
            values.known.clear();
        }
        packed.each_change(known, state, |packed, owner, position, code| {
            if owner.member.is_some() {
                if of_members[position] == 0 {
                    of_members[position] = values.contribution(packed, owner, 1)?;
                }
                *sum = sum.wrapping_add(if code == 0 {
                    of_members[position].wrapping_neg()
                } else {
                    of_members[position]
                });
                return Ok(());
            }
            let (part, at) = (owner.shape.0 as usize, code as usize);
            let new = match of_codes[part].get(at) {
                Some(known) if *known != 0 || code == 0 => *known,
                _ if code == 0 => 0,
                _ => {
                    let (new, known) = (values.contribution(packed, owner, code)?, &mut of_codes[part]);
                    if at < packed.space.tuning.dictionary {
                        known.resize(known.len().max(at + 1), 0);
                        known[at] = new;
                    }
                    new
                }
            };
            *sum = sum.wrapping_add(new).wrapping_sub(std::mem::replace(&mut parts[part], new));
            Ok(())
        })?;
        Ok(pair(*sum, 0))
    }
}
