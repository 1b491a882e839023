//! A state as a code for each of its parts, where an element of a set that has a bit is a part too.

use primed_value::{Attempt, Block, Function, ShapeId, Value};
use rustc_hash::FxHashMap;

use crate::layout::{Inside, Owner};
use crate::{Bits, Packed};

/// Parts by their numbers, each with a code.
type Codes = Vec<(u32, u32)>;

/// Numbers the parts that have bits, in the order in which they got their first.
#[derive(Default)]
pub struct Catalogue {
    /// Each with the position of that bit.
    parts: Vec<(Owner, usize)>,
    of_bit: Vec<u32>,
    of_shape: FxHashMap<ShapeId, u32>,
}

impl Catalogue {
    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// Takes in the bits that the layout has gained.
    pub fn follow(&mut self, packed: &Packed) {
        for (position, owner) in packed.owners.iter().enumerate().skip(self.of_bit.len()) {
            let new = self.parts.len() as u32;
            let part = if owner.member.is_some() { new } else { *self.of_shape.entry(owner.shape).or_insert(new) };
            self.parts.extend((part == new).then_some((*owner, position)));
            self.of_bit.push(part);
        }
    }

    pub fn words(&self, packed: &Packed, codes: &[u32]) -> Vec<u64> {
        let mut state = vec![0; packed.width()];
        for ((owner, position), code) in self.parts.iter().zip(codes).filter(|(_, code)| **code != 0) {
            match owner.member {
                Some(_) => state[position / 64] |= 1 << (position % 64),
                None => packed.set_code(owner.shape, u64::from(*code), &mut state),
            }
        }
        state
    }

    /// The codes in a state of the parts that have a bit in the mask.
    pub fn codes(&mut self, packed: &Packed, mask: &[u64], state: &[u64]) -> Codes {
        self.follow(packed);
        let mut parts = Vec::new();
        for (at, mut word) in mask.iter().copied().enumerate() {
            while word != 0 {
                parts.extend(self.of_bit.get(64 * at + word.trailing_zeros() as usize).copied());
                word &= word - 1;
            }
        }
        parts.sort_unstable();
        parts.dedup();
        let word = |at: u32| state.get(at as usize).copied().unwrap_or(0);
        let code = |part: u32| match self.parts[part as usize] {
            (Owner { member: Some(_), .. }, position) => word(position as u32 / 64) >> (position % 64) & 1,
            (owner, _) => packed.code_by(owner.shape, word),
        };
        parts.into_iter().map(|part| (part, code(part) as u32)).collect()
    }

    /// What has been read of the current state.
    pub fn reads(&mut self, packed: &Packed) -> Codes {
        let mut mask = vec![0; packed.width()];
        packed.add_reads_from(Block::Cur, &mut mask);
        self.codes(packed, &mask, &packed.words[..packed.width()])
    }

    /// What it takes to give some shapes of the current state these values.
    pub fn writes(&mut self, packed: &mut Packed, values: &[(ShapeId, Value)]) -> Attempt<Codes> {
        let (mask, state): (Vec<u64>, Vec<u64>) =
            packed.plain_edits(values)?.iter().map(|edit| (edit.clear, edit.set)).unzip();
        Ok(self.codes(packed, &mask, &state))
    }

    pub fn part_of_bit(&mut self, packed: &Packed, bit: Bits) -> u32 {
        self.follow(packed);
        self.of_bit[64 * bit.word as usize + bit.mask.trailing_zeros() as usize]
    }

    /// The elements that a set may have, in order, with their parts. `None` unless its bits have been all there is to it.
    pub fn members(&mut self, packed: &Packed, set: ShapeId) -> Option<Vec<(Value, u32)>> {
        let members = packed.members(set).filter(|own| !own.is_mixed && packed.shape(set).segments.is_empty())?;
        members
            .sorted
            .iter()
            .map(|item| Some((item.clone(), self.part_of_bit(packed, members.bit_of(item)?))))
            .collect()
    }

    /// The shape of its variable, and the keys that lead from there to a part, its element last.
    pub fn path(&self, packed: &Packed, part: u32) -> (ShapeId, Vec<Value>) {
        let Owner { mut shape, member } = self.parts[part as usize].0;
        let element = member.zip(packed.members(shape)).map(|(at, all)| all.elements[usize::from(at)].0.clone());
        let mut keys = Vec::from_iter(element);
        while let Some((parent, key)) = packed.key_of_part(shape) {
            keys.insert(0, key);
            shape = parent;
        }
        (shape, keys)
    }
}

impl Packed {
    /// The keys of a function with their shapes. `None` unless it has never had others.
    pub fn fixed_keys(&self, shape: ShapeId) -> Option<Vec<(Value, ShapeId)>> {
        let Inside::Parts { like, first, count } = &self.shape(shape).inside else { return None };
        let like = Function::of(like).filter(|_| self.shape(shape).segments.is_empty())?;
        Some((0..*count).map(|at| (like.key(at as usize), first.plus(at))).collect())
    }

    /// Whether it is read as one code.
    pub fn is_undivided(&self, shape: ShapeId) -> bool {
        matches!(self.shape(shape).inside, Inside::Nothing)
    }

    /// Gives a bit to each undivided part that has had one value, so that reading it shows in the log.
    pub fn widen_constants(&mut self) -> Attempt<()> {
        self.space.layout().widen_constants();
        self.sync()
    }
}
