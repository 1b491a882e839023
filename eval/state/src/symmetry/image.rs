//! The image of a packed state under one permutation, worked out from that of the last state by what differs.

use indexmap::IndexMap;
use primed_value::{Attempt, Function, ShapeId, deep, internal};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::Packed;
use crate::codec::intern_entries;
use crate::group::Permutation;
use crate::layout::{Inside, Owner};
use crate::pool::{Pool, Ref};

/// One permutation, with the last state that it was applied to.
struct Applied {
    /// For each part, where it goes.
    targets: Vec<ShapeId>,
    state: Vec<u64>,
    image: Vec<u64>,
    /// For each part and each code in its dictionary, one more than the code of its image, or zero.
    codes: Vec<Vec<u32>>,
    /// The same for the positions of the bits of elements.
    members: Vec<u32>,
}

/// What a table has at a place, which it works out if it has nothing yet.
#[inline(always)]
fn known_or(
    table: &mut Vec<u32>,
    at: usize,
    bytes: &mut usize,
    compute: impl FnOnce() -> Attempt<u64>,
) -> Attempt<u64> {
    if let Some(known @ 1..) = table.get(at) {
        return Ok(u64::from(known - 1));
    }
    let new = compute()?;
    *bytes += 8 * (at + 1).saturating_sub(table.len());
    table.resize(table.len().max(at + 1), 0);
    table[at] = u32::try_from(new + 1).unwrap_or(0);
    Ok(new)
}

#[derive(Default)]
pub struct Images {
    /// The group's values.
    atoms: Vec<Ref>,
    applied: IndexMap<Permutation, Applied, FxBuildHasher>,
    /// By the number of a permutation.
    values: FxHashMap<(u32, Ref), Ref>,
    /// The number of the last permutation.
    last: usize,
    /// Of the tables of codes.
    bytes: usize,
}

fn map_parts(
    packed: &Packed,
    (from, to): (ShapeId, ShapeId),
    permutation: &Permutation,
    targets: &mut [ShapeId],
) -> Option<()> {
    targets[from.0 as usize] = to;
    let (Inside::Parts { like, first, count }, other) = (&packed.shape(from).inside, &packed.shape(to).inside) else {
        return Some(());
    };
    let Inside::Parts { like: other, first: other_first, .. } = other else { return None };
    let (keys, other) = Function::of(like).zip(Function::of(other))?;
    (0..*count).try_for_each(|at| {
        let moved = other.position(&packed.space.group.permute(&keys.key(at as usize), permutation))?;
        map_parts(packed, (first.plus(at), other_first.plus(moved as u32)), permutation, targets)
    })
}

/// Applies one permutation to stored values.
struct Permuter<'a> {
    atoms: &'a [Ref],
    permutation: &'a Permutation,
    number: u32,
    values: &'a mut FxHashMap<(u32, Ref), Ref>,
}

impl Permuter<'_> {
    /// The image of a whole value is not remembered, since most are met only once.
    fn whole(&mut self, pool: &Pool, value: Ref) -> Attempt<Ref> {
        let node = (value.has_models() && value.is_node()).then(|| pool.node(value)).transpose()?;
        let Some(node) = node.filter(|node| !node.is_scalar()) else {
            return Ok(self
                .atoms
                .iter()
                .position(|atom| *atom == value)
                .map_or(value, |at| self.atoms[usize::from(self.permutation[at])]));
        };
        let (mut entries, mut is_changed) = (SmallVec::<[_; 32]>::new(), false);
        for (key, item) in node.entries() {
            let image = (self.part(pool, key)?, self.part(pool, item)?);
            is_changed |= image != (key, item);
            entries.push(image);
        }
        if is_changed { intern_entries(pool, node.kind, &mut entries) } else { Ok(value) }
    }

    #[inline]
    fn part(&mut self, pool: &Pool, value: Ref) -> Attempt<Ref> {
        match value.has_models().then(|| self.values.get(&(self.number, value))) {
            None => Ok(value),
            Some(Some(image)) => Ok(*image),
            Some(None) => {
                let image = deep(|| self.whole(pool, value))?;
                self.values.insert((self.number, value), image);
                Ok(image)
            }
        }
    }
}

impl Images {
    pub fn new(atoms: Vec<Ref>) -> Self {
        Self { atoms, ..Self::default() }
    }

    pub fn forget_past(&mut self, packed: &Packed, bytes: usize) {
        let each = 28 * packed.shapes.len() + 16 * packed.capacity;
        if self.applied.len() * each + 32 * self.values.len() + self.bytes > bytes {
            *self = Self::new(std::mem::take(&mut self.atoms));
        }
    }

    fn number(&mut self, packed: &Packed, permutation: &Permutation) -> Attempt<usize> {
        if self.applied.get_index(self.last).is_some_and(|(last, _)| last.iter().eq(permutation)) {
            return Ok(self.last);
        }
        if let Some(number) = self.applied.get_index_of(permutation) {
            self.last = number;
            return Ok(number);
        }
        let mut targets = vec![ShapeId(0); packed.shapes.len()];
        let mapped = packed
            .roots
            .iter()
            .flatten()
            .try_for_each(|root| map_parts(packed, (*root, *root), permutation, &mut targets));
        mapped.ok_or_else(|| internal("the parts of the state are not symmetric"))?;
        let applied = Applied {
            codes: vec![Vec::new(); targets.len()],
            members: Vec::new(),
            targets,
            state: vec![0; packed.capacity],
            image: vec![0; packed.capacity],
        };
        Ok(self.applied.insert_full(permutation.clone(), applied).0)
    }

    pub fn of_value(&mut self, packed: &Packed, value: Ref, permutation: &Permutation) -> Attempt<Ref> {
        let number = self.number(packed, permutation)? as u32;
        Permuter { atoms: &self.atoms, permutation, number, values: &mut self.values }.whole(&packed.codec.pool, value)
    }

    /// The state is as wide as any before it. The image is as wide as the layout, which may grow by this.
    pub fn of_state<'a>(
        &'a mut self,
        packed: &mut Packed,
        state: &'a [u64],
        permutation: &Permutation,
    ) -> Attempt<&'a [u64]> {
        if permutation.is_sorted() {
            return Ok(state);
        }
        let number = self.number(packed, permutation)?;
        let Self { atoms, applied, values, bytes, .. } = self;
        let Applied { targets, state: known, image, codes, members } = &mut applied[number];
        let mut permuter = Permuter { atoms, permutation, number: number as u32, values };
        packed.each_change(known, state, |packed, Owner { shape, member }, position, code| {
            if let Some(member) = member {
                let target =
                    known_or(members, position, bytes, || image_of_member(packed, shape, member, permutation))?;
                image[target as usize / 64] ^= 1 << (target % 64);
                return Ok(());
            }
            let (target, is_small) = (targets[shape.0 as usize], code < packed.space.tuning.dictionary as u64);
            let mut compute = || image_of_code(packed, &mut permuter, (shape, code), target);
            let code = if is_small {
                known_or(&mut codes[shape.0 as usize], code as usize, bytes, compute)?
            } else {
                compute()?
            };
            packed.set_code(target, code, image);
            Ok(())
        })?;
        Ok(&image[..packed.width()])
    }
}

#[inline(never)]
fn image_of_code(
    packed: &mut Packed,
    permuter: &mut Permuter,
    (shape, code): (ShapeId, u64),
    target: ShapeId,
) -> Attempt<u64> {
    if code == 0 {
        return Ok(0);
    }
    let value = packed.reference_of(shape, code)?;
    let image = permuter.whole(&packed.codec.pool, value)?;
    packed.code_for(target, image)
}

/// The position of the bit that an element's image has.
#[cold]
fn image_of_member(packed: &Packed, shape: ShapeId, member: u16, permutation: &Permutation) -> Attempt<u64> {
    let bits = packed.members(shape).and_then(|members| {
        members.bit_of(&packed.space.group.permute(&members.elements[usize::from(member)].0, permutation))
    });
    bits.map(|bits| 64 * u64::from(bits.word) + u64::from(bits.mask.trailing_zeros()))
        .ok_or_else(|| internal("the image of an element has no bit"))
}
