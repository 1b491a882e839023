//! Symmetry: the least of a state's images under a group of permutations of model values.
//!
//! Each code and each element bit of a state adds its own bits to each image. So the images of a state follow
//! from those of the last one, by the few parts in which the two differ.

use std::collections::BTreeSet;
use std::rc::Rc;

use primed_value::{Atom, Attempt, Function, Kind, ShapeId, Value, function, set, undefined};
use rustc_hash::FxHashMap;

use crate::Packed;
use crate::layout::Inside;

const LARGEST_GROUP: usize = 50_000;
const FEW_CODES: u32 = 24;

/// The model values that it moves, in order, each with its image.
pub type Permutation = Vec<(Atom, Atom)>;

fn image(atom: Atom, permutation: &Permutation) -> Atom {
    permutation.iter().find(|(from, _)| *from == atom).map_or(atom, |(_, to)| *to)
}

pub fn permute(value: &Value, permutation: &Permutation) -> Value {
    let all = |items: &[Value]| items.iter().map(|item| permute(item, permutation)).collect::<Vec<_>>();
    match (value, value.flat().ok().and_then(Value::kind)) {
        (Value::Model(atom), _) => Value::Model(image(*atom, permutation)),
        (_, Some(Kind::Set(items))) => {
            let mut items = all(items);
            items.sort_unstable();
            Value::sorted_set(items)
        }
        (_, Some(Kind::Seq(style, items))) => Kind::Seq(*style, all(items).into()).into(),
        (_, Some(Kind::Map(style, keys, items))) => {
            let mut entries: Vec<_> = all(keys.keys()).into_iter().zip(all(items)).collect();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            let (keys, items): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
            function::over(*style, &Value::sorted_set(keys), items)
        }
        (_, Some(Kind::Variant(tag, payload))) => Kind::Variant(*tag, permute(payload, permutation)).into(),
        _ => value.clone(),
    }
}

/// The group that a set of permutations generates, without the identity.
pub fn group_of(generators: &Value) -> Attempt<Vec<Permutation>> {
    let wrong = || undefined("a symmetry must be a set of permutations of model values");
    let read = |generator: &Value| {
        let entries = Function::of(generator).ok_or_else(wrong)?.entries().map(|entry| match entry {
            (Value::Model(from), Value::Model(to)) => Ok((from, to)),
            _ => Err(wrong()),
        });
        let mut moves = entries.collect::<Attempt<Permutation>>()?;
        moves.retain(|(from, to)| from != to);
        let targets: BTreeSet<Atom> = moves.iter().map(|(_, to)| *to).collect();
        if moves.iter().map(|(from, _)| from).eq(&targets) { Ok(moves) } else { Err(wrong()) }
    };
    let mut group = BTreeSet::from([Permutation::new()]);
    let mut needed: Vec<Permutation> = Vec::new();
    for generator in set::items(generators)? {
        let generator = read(generator)?;
        if group.contains(&generator) {
            continue;
        }
        needed.push(generator);
        let mut pending: Vec<Permutation> = group.iter().cloned().collect();
        while let Some(known) = pending.pop() {
            for step in &needed {
                let moved: BTreeSet<Atom> = known.iter().chain(step).map(|(from, _)| *from).collect();
                let product = moved.into_iter().map(|from| (from, image(image(from, &known), step)));
                let product: Permutation = product.filter(|(from, to)| from != to).collect();
                if group.insert(product.clone()) {
                    pending.push(product);
                }
            }
            if group.len() > LARGEST_GROUP {
                return Err(undefined(format!("the symmetry has more than the limit of {LARGEST_GROUP} permutations")));
            }
        }
    }
    Ok(group.into_iter().skip(1).collect())
}

/// Positions in [`Images::words`], and the bits to flip there.
type Flips = Rc<[(u32, u64)]>;

#[derive(Default)]
pub struct Images {
    /// For each permutation, where it takes each shape.
    shapes: Vec<Vec<ShapeId>>,
    /// For a part that goes from one code to another, with the greater last. Code zero has no bits in any image.
    of_changes: FxHashMap<(ShapeId, u32, u32), Flips>,
    of_members: Vec<Option<Flips>>,
    state: Vec<u64>,
    /// Word by word, and within a word permutation by permutation.
    words: Vec<u64>,
    least: Vec<u32>,
}

impl Images {
    fn map_shapes(packed: &Packed, from: ShapeId, to: ShapeId, permutation: &Permutation, map: &mut [ShapeId]) {
        map[from.0 as usize] = to;
        if let (Inside::Parts { like, first, count }, Inside::Parts { like: other, first: other_first, .. }) =
            (&packed.shape(from).inside, &packed.shape(to).inside)
            && let Some((keys, other)) = Function::of(like).zip(Function::of(other))
        {
            for at in 0..*count {
                let moved = other.position(&permute(&keys.key(at as usize), permutation)).unwrap_or(0);
                Self::map_shapes(packed, first.plus(at), other_first.plus(moved as u32), permutation, map);
            }
        }
    }

    fn flips_of_change(&self, packed: &mut Packed, shape: ShapeId, codes: [u32; 2]) -> Attempt<Flips> {
        let (mut flips, permutations) = (Vec::new(), packed.permutations.clone());
        let values = codes.map(|code| (code != 0).then(|| packed.value_of(shape, code)));
        for (at, permutation) in permutations.iter().enumerate() {
            let (target, mut change) = (self.shapes[at][shape.0 as usize], 0);
            for value in values.iter().flatten() {
                change ^= u64::from(packed.code_for(target, &permute(value, permutation))?);
            }
            for segment in &packed.shape(target).segments {
                let position = segment.bits.word * permutations.len() as u32 + at as u32;
                flips.push((position, change.rotate_left(segment.turn) & segment.bits.mask));
            }
        }
        flips.retain(|(_, bits)| *bits != 0);
        Ok(flips.into())
    }

    fn flips_of_member(packed: &Packed, shape: ShapeId, member: u16) -> Flips {
        let count = packed.permutations.len() as u32;
        let flip = |(permutation, at): (&Permutation, u32)| {
            let members = packed.members(shape)?;
            let bits = members.bit_of(&permute(&members.elements[usize::from(member)].0, permutation))?;
            Some((bits.word * count + at, bits.mask))
        };
        packed.permutations.iter().zip(0..).filter_map(flip).collect()
    }

    #[inline]
    fn flip(words: &mut [u64], flips: &Flips) {
        flips.iter().for_each(|(at, bits)| words[*at as usize] ^= bits);
    }

    #[inline]
    fn flip_change(&mut self, packed: &mut Packed, shape: ShapeId, old: u32, new: u32) -> Attempt<()> {
        const MOST_REMEMBERED: usize = 1 << 23;
        let key = (shape, old.min(new), old.max(new));
        if let Some(flips) = self.of_changes.get(&key) {
            Self::flip(&mut self.words, flips);
            return Ok(());
        }
        if self.of_changes.len() * (self.shapes.len() + 4) > MOST_REMEMBERED {
            self.of_changes.clear();
        }
        let flips = self.flips_of_change(packed, shape, [old, new])?;
        Self::flip(&mut self.words, &flips);
        self.of_changes.insert(key, flips);
        Ok(())
    }

    fn prepare(&mut self, packed: &Packed) {
        for permutation in packed.permutations.iter() {
            let mut map = vec![ShapeId(0); packed.shapes.len()];
            packed
                .roots
                .iter()
                .flatten()
                .for_each(|root| Self::map_shapes(packed, *root, *root, permutation, &mut map));
            self.shapes.push(map);
        }
        self.state = vec![0; packed.capacity];
        self.words = vec![0; packed.capacity * self.shapes.len()];
        self.of_members = vec![None; 64 * packed.capacity];
    }

    /// Writes the least image of a state to `key`.
    pub fn least(&mut self, packed: &mut Packed, state: &[u64], key: &mut Vec<u64>) -> Attempt<()> {
        if self.shapes.is_empty() {
            self.prepare(packed);
        }
        for at in 0..packed.width() {
            while let changed @ 1.. = state.get(at).unwrap_or(&0) ^ self.state[at] {
                let position = 64 * at + changed.trailing_zeros() as usize;
                let owner = packed.owners[position];
                if let Some(member) = owner.member {
                    let known = &mut self.of_members[position];
                    Self::flip(
                        &mut self.words,
                        known.get_or_insert_with(|| Self::flips_of_member(packed, owner.shape, member)),
                    );
                    self.state[at] ^= 1 << (position % 64);
                    continue;
                }
                let old = packed.code_in(owner.shape, &self.state);
                for segment in &packed.shape(owner.shape).segments {
                    let word = segment.bits.word as usize;
                    self.state[word] ^= (self.state[word] ^ state.get(word).unwrap_or(&0)) & segment.bits.mask;
                }
                let new = packed.code_in(owner.shape, &self.state);
                // Larger codes have too many pairs to remember.
                let halfway = if old.max(new) < FEW_CODES { new } else { 0 };
                for (from, to) in [(old, halfway), (halfway, new)].into_iter().filter(|(from, to)| from != to) {
                    self.flip_change(packed, owner.shape, from, to)?;
                }
            }
        }
        self.write_least(packed.width(), key);
        Ok(())
    }

    fn write_least(&mut self, width: usize, key: &mut Vec<u64>) {
        let count = self.shapes.len();
        self.least.clear();
        self.least.extend(0..count as u32);
        let mut itself = true;
        key.clear();
        for at in 0..width {
            let row = &self.words[at * count..][..count];
            let own = if itself { self.state[at] } else { u64::MAX };
            let least = self.least.iter().fold(own, |least, image| least.min(row[*image as usize]));
            self.least.retain(|image| row[*image as usize] == least);
            itself &= own == least;
            key.push(least);
        }
    }
}
