//! Signatures: for each permuted value, a hash of the roles that it plays in a state.
//!
//! A permutation of the state permutes its signatures alike, so sorting by them picks the same image from all the
//! states of an orbit. They only steer the choice. Two values with one signature are told apart exactly.

use primed_value::{Attempt, ShapeId, deep, internal, order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wide::u16x8;

use crate::Packed;
use crate::pool::{Pool, Ref};

/// A hash for each of the group's values, eight at a time. It is zero for those that do not occur.
pub type Lanes = SmallVec<[u16x8; 1]>;

#[derive(Clone)]
pub struct Signature {
    /// Of the value with the permuted ones made anonymous.
    outline: u64,
    pub lanes: Lanes,
}

#[inline]
pub fn add(sum: &mut [u16x8], more: &[u16x8]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += *more);
}

#[inline]
pub fn lane(lanes: &[u16x8], at: u8) -> u16 {
    lanes[usize::from(at / 8)].as_array()[usize::from(at % 8)]
}

impl Signature {
    /// Of a key with its value. It is not linear, so that a value which is both has another than two different ones.
    pub fn paired(&self, value: &Self) -> Self {
        let context = order::mix(order::mix(1, self.outline), value.outline);
        let factor = |shift: u32| u16x8::splat((context >> shift) as u16 | 1);
        let mixed = |(key, value): (&u16x8, &u16x8)| {
            let sum = *key * factor(0) + *value * factor(16);
            (sum ^ (sum >> 7u32)) * factor(32)
        };
        let lanes = match (&self.lanes[..], &value.lanes[..]) {
            ([key], [value]) => Lanes::from_buf([mixed((key, value))]),
            (keys, values) => keys.iter().zip(values).map(mixed).collect(),
        };
        let total = lanes.iter().flat_map(|lanes| lanes.to_array()).fold(0u32, |total, lane| total + u32::from(lane));
        Self { outline: order::mix(context, total.into()), lanes }
    }
}

/// Works out signatures under one colouring of the group's values.
pub struct Signer {
    zero: Lanes,
    /// At first those of the group's values.
    nodes: FxHashMap<Ref, Signature>,
    entries: FxHashMap<(Ref, Ref), Signature>,
    /// For each part, that of the keys which lead to it.
    paths: Vec<Option<Signature>>,
    atoms: Vec<(Ref, Signature)>,
}

impl Signer {
    /// Values with different colours are known to be told apart.
    pub fn new(atoms: &[Ref], colours: &[u8]) -> Self {
        let zero = Lanes::from_elem(u16x8::ZERO, atoms.len().div_ceil(8));
        let own = |(at, (atom, colour)): (usize, (&Ref, &u8))| {
            let mut lanes = zero.clone();
            lanes[at / 8].as_mut_array()[at % 8] = 0x9e37;
            (*atom, Signature { outline: order::mix(2, (*colour).into()), lanes })
        };
        let atoms: Vec<_> = atoms.iter().zip(colours).enumerate().map(own).collect();
        Self { zero, nodes: atoms.iter().cloned().collect(), entries: FxHashMap::default(), paths: Vec::new(), atoms }
    }

    pub fn zero(&self) -> Lanes {
        if self.zero.len() == 1 { Lanes::from_buf([u16x8::ZERO]) } else { self.zero.clone() }
    }

    fn anonymous(&self, outline: u64) -> Signature {
        Signature { outline, lanes: self.zero() }
    }

    pub fn forget_past(&mut self, bytes: usize) {
        if (self.nodes.len() + self.entries.len()) * 2 * size_of::<Signature>() > bytes {
            (self.nodes, self.entries) = (self.atoms.iter().cloned().collect(), FxHashMap::default());
        }
    }

    /// That of a whole value is not remembered, since most are met only once.
    fn of_whole(&mut self, pool: &Pool, value: Ref) -> Attempt<Signature> {
        let node = (value.has_models() && value.is_node()).then(|| pool.node(value)).transpose()?;
        let Some(node) = node.filter(|node| !node.is_scalar()) else {
            return Ok(self
                .nodes
                .get(&value)
                .cloned()
                .unwrap_or_else(|| self.anonymous(order::mix(3, value.0.into()))));
        };
        let mut sum = self.anonymous(node.kind as u64);
        for entry in node.entries() {
            let signature = match self.entries.get(&entry) {
                Some(known) => known,
                None => self.of_entry(pool, entry, value)?,
            };
            sum.outline = sum.outline.wrapping_add(signature.outline);
            add(&mut sum.lanes, &signature.lanes);
        }
        Ok(sum)
    }

    #[cold]
    fn of_entry(&mut self, pool: &Pool, entry: (Ref, Ref), whole: Ref) -> Attempt<&Signature> {
        if [entry.0, entry.1].iter().any(|part| part.is_node() && *part >= whole) {
            return Err(internal("a stored value contains itself"));
        }
        let signature = deep(|| Attempt::Ok(self.of_value(pool, entry.0)?.paired(&self.of_value(pool, entry.1)?)))?;
        Ok(self.entries.entry(entry).or_insert(signature))
    }

    fn of_value(&mut self, pool: &Pool, value: Ref) -> Attempt<Signature> {
        if let Some(known) = self.nodes.get(&value) {
            return Ok(known.clone());
        }
        let signature = self.of_whole(pool, value)?;
        self.nodes.insert(value, signature.clone());
        Ok(signature)
    }

    fn path(&mut self, packed: &Packed, shape: ShapeId) -> Attempt<Signature> {
        self.paths.resize(packed.shapes.len(), None);
        if let Some(known) = &self.paths[shape.0 as usize] {
            return Ok(known.clone());
        }
        let path = match packed.key_of_part(shape) {
            Some((parent, key)) => {
                self.path(packed, parent)?.paired(&self.of_value(&packed.codec.pool, packed.codec.encode(&key)?)?)
            }
            None => self.anonymous(order::mix(4, shape.0.into())),
        };
        Ok(self.paths[shape.0 as usize].insert(path).clone())
    }

    /// What a part with this value adds to the signatures of a state.
    pub fn of_part(&mut self, packed: &Packed, shape: ShapeId, value: Ref) -> Attempt<Lanes> {
        Ok(self.path(packed, shape)?.paired(&self.of_whole(&packed.codec.pool, value)?).lanes)
    }
}
