//! Sets that have a bit for each element.

use std::rc::Rc;

use primed_value::{Attempt, Block, Patch, Place, ShapeId, Sort, Value, order};
use smallvec::SmallVec;

use crate::bitset::Members;
use crate::collection::Nature;
use crate::layout::Inside;
use crate::tuning::MOST_MEMBERS;
use crate::{Bits, Packed, add_bits};

/// The bits of the elements that matter to one loop.
#[derive(Default)]
pub struct Selection {
    bits: SmallVec<[Bits; 2]>,
    sifted: usize,
    /// For a collection, its number among those that can be asked for.
    pub(crate) number: Option<u32>,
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
        let space = self.space.clone();
        // A permuted state must have bits for its elements too.
        let orbit = space.group.orbit(element, space.tuning.most_members);
        let orbit = orbit
            .map(|all| all.iter().map(|image| self.codec.encode(image)).collect::<Attempt<Vec<_>>>())
            .transpose()?;
        let mut shared = space.layout();
        shared.admit(shape, orbit.as_deref(), &space.tuning);
        self.follow(&shared)?;
        Ok(self.members(shape).and_then(|members| members.bit_of(element)))
    }

    /// Whether the bits of this set are all there is to it.
    #[inline]
    pub fn is_all_bits(&mut self, place: Place) -> bool {
        self.members(place.shape()).is_some_and(|members| !members.is_mixed)
            && !self.is_queried(place)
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

    /// Whether it is a set that is read and changed one element at a time.
    pub fn is_kept_by_element(&mut self, value: &Value) -> bool {
        match value {
            Value::Patch(patch) if let Patch::Entries(edited) = &**patch => edited.sort == Sort::Set,
            Value::Place(place) if self.is_queried(*place) => {
                self.nature(*place).is_some_and(|nature| nature.contains(Nature::SET))
            }
            _ => self.is_bit_set(value),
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
            _ => return self.has_element(set, element),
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
            _ => return self.with_elements(set, elements, are_in),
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
