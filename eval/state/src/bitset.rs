//! The elements of a set that have a bit of the state.

use primed_value::{Value, order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Bits, add_bits};

#[derive(Default)]
pub struct Members {
    /// In the order in which they got their bits.
    pub elements: Vec<(Value, Bits)>,
    numbers: FxHashMap<Value, u16>,
    pub sorted: Vec<Value>,
    /// Where each element is in `sorted`.
    pub ranks: Vec<u16>,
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

    pub fn can_compare(&self, element: &Value) -> bool {
        self.numbers.contains_key(element) || order::search(&self.sorted, element).is_ok()
    }
}
