//! Sets that have a bit for each element.

use std::rc::Rc;

use primed_value::{Attempt, Block, Patch, Place, ShapeId, Value, order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::layout::{Inside, add_bits, lock};
use crate::shared::MOST_MEMBERS;
use crate::symmetry::permute;
use crate::{Bits, Packed};

#[derive(Default)]
pub struct Members {
    /// In the order in which they got their bits.
    pub elements: Vec<(Value, Bits)>,
    numbers: FxHashMap<Value, u16>,
    sorted: Vec<Value>,
    /// Where each element is in `sorted`.
    ranks: Vec<u16>,
    pub bits: SmallVec<[Bits; 2]>,
    pub is_closed: bool,
    /// Some elements cannot be compared, so only a set that has been built can say what TLC would.
    pub is_mixed: bool,
}

impl Members {
    pub fn add(&mut self, element: Value, bits: Bits) -> u16 {
        self.is_mixed |= order::search(&self.sorted, &element).is_err();
        let rank = self.sorted.partition_point(|known| *known < element);
        self.sorted.insert(rank, element.clone());
        self.ranks.iter_mut().filter(|other| usize::from(**other) >= rank).for_each(|other| *other += 1);
        self.ranks.push(rank as u16);
        let number = self.elements.len() as u16;
        self.numbers.insert(element.clone(), number);
        self.elements.push((element, bits));
        add_bits(&mut self.bits, bits);
        number
    }

    #[inline]
    pub fn bit_of(&self, element: &Value) -> Option<Bits> {
        self.numbers.get(element).map(|number| self.elements[usize::from(*number)].1)
    }

    fn can_compare(&self, element: &Value) -> bool {
        self.numbers.contains_key(element) || order::search(&self.sorted, element).is_ok()
    }
}

/// The bits of the elements that matter to one loop.
#[derive(Default)]
pub struct Selection {
    bits: SmallVec<[Bits; 2]>,
    sifted: usize,
}

impl Packed {
    #[inline]
    pub fn members(&self, shape: ShapeId) -> Option<&Members> {
        match &self.shape(shape).inside {
            Inside::Members(members) => Some(members),
            _ => None,
        }
    }

    /// The elements whose bits are among these, and set.
    pub fn elements_at(&mut self, shape: ShapeId, block: Block, among: &[Bits]) -> Vec<Value> {
        let mut ranks = [0u64; MOST_MEMBERS.div_ceil(64)];
        let mut count = 0;
        for bits in among {
            let mut word = self.read(block, *bits);
            let Some(members) = self.members(shape) else { break };
            while word != 0 {
                let owner = self.owners[64 * bits.word as usize + word.trailing_zeros() as usize];
                let rank = usize::from(members.ranks[usize::from(owner.member.unwrap_or(0))]);
                ranks[rank / 64] |= 1 << (rank % 64);
                word &= word - 1;
                count += 1;
            }
        }
        let mut elements = Vec::with_capacity(count);
        let sorted = self.members(shape).map_or(&[][..], |members| &members.sorted);
        for (at, mut word) in ranks.into_iter().enumerate() {
            while word != 0 {
                elements.push(sorted[64 * at + word.trailing_zeros() as usize].clone());
                word &= word - 1;
            }
        }
        elements
    }

    /// The bit of an element, which it gets now if there is one to spare.
    pub fn bit_for(&mut self, shape: ShapeId, element: &Value) -> Attempt<Option<Bits>> {
        let Some(members) = self.members(shape) else { return Ok(None) };
        let known = members.bit_of(element);
        if known.is_some() || members.is_closed {
            return Ok(known);
        }
        let mut orbit: Vec<Value> = self.permutations.iter().map(|permutation| permute(element, permutation)).collect();
        orbit.push(element.clone());
        orbit.sort();
        orbit.dedup();
        let shared = self.shared.clone();
        let mut shared = lock(&shared);
        shared.admit(shape, &orbit)?;
        self.follow(&shared);
        Ok(self.members(shape).and_then(|members| members.bit_of(element)))
    }

    /// Whether the bits of this set are all there is to it.
    #[inline]
    pub fn is_all_bits(&mut self, place: Place) -> bool {
        self.members(place.shape()).is_some_and(|members| !members.is_mixed)
            && self.code(place.shape(), place.block()) == 0
    }
}

impl Packed {
    pub fn is_bit_set(&mut self, value: &Value) -> bool {
        match value {
            Value::Patch(patch) => matches!(**patch, Patch::Members(..)),
            _ => self.plain_bit_set(value).is_some(),
        }
    }

    pub fn plain_bit_set(&mut self, value: &Value) -> Option<ShapeId> {
        match value {
            Value::Place(place) if self.is_all_bits(*place) => Some(place.shape()),
            _ => None,
        }
    }

    /// `None` if the set must be built to tell.
    pub fn has_member(&mut self, set: &Value, element: &Value) -> Option<bool> {
        let place = match set {
            Value::Patch(patch) if let Patch::Members(base, changes) = &**patch => {
                if let Some((_, is_in)) = changes.iter().rfind(|(changed, _)| changed == element) {
                    return Some(*is_in);
                }
                *base
            }
            Value::Place(place) if self.is_all_bits(*place) => *place,
            _ => return None,
        };
        let members = self.members(place.shape())?;
        match members.bit_of(element) {
            Some(bits) => Some(self.read(place.block(), bits) != 0),
            None => members.can_compare(element).then_some(false),
        }
    }

    pub fn with_members(&mut self, set: &Value, elements: &[Value], are_in: bool) -> Option<Value> {
        let (base, mut changes) = match set {
            Value::Patch(patch) if let Patch::Members(base, changes) = &**patch => (*base, changes.clone()),
            Value::Place(place) if self.is_all_bits(*place) => (*place, SmallVec::new()),
            _ => return None,
        };
        let members = self.members(base.shape())?;
        let fits = |element: &Value| {
            members.can_compare(element)
                && changes.first().is_none_or(|(other, _)| order::equal(element, other).is_ok())
        };
        if changes.len() + elements.len() > 64 || !elements.iter().all(fits) {
            return None;
        }
        changes.retain(|(changed, _)| !elements.contains(changed));
        changes.extend(elements.iter().map(|element| (element.clone(), are_in)));
        Some(Value::Patch(Rc::new(Patch::Members(base, changes))))
    }

    /// The next element that a selection has not been told about.
    pub fn unsifted(&self, set: ShapeId, selection: &Selection) -> Option<Value> {
        Some(self.members(set)?.elements.get(selection.sifted)?.0.clone())
    }

    pub fn sift(&self, set: ShapeId, selection: &mut Selection, matters: bool) {
        if let Some(members) = self.members(set).filter(|_| matters) {
            add_bits(&mut selection.bits, members.elements[selection.sifted].1);
        }
        selection.sifted += 1;
    }

    pub fn selected(&mut self, set: &Value, shape: ShapeId, selection: &Selection) -> Value {
        let Value::Place(place) = set else { return set.clone() };
        Value::sorted_set(self.elements_at(shape, place.block(), &selection.bits))
    }
}
