//! The results of recent operations. A new one takes the place of whatever had its slot.

use primed_system::relational::Set;

/// The operands. An operation with two has its own number for a third, which no node has.
pub type Key = [u32; 3];

pub struct Cache {
    slots: Vec<(Key, Set)>,
    stored: usize,
    most_bytes: usize,
}

impl Cache {
    pub fn new(most_bytes: usize) -> Self {
        Self { slots: vec![Default::default(); 1 << 10], stored: 0, most_bytes }
    }

    #[inline(always)]
    fn slot(&self, [a, b, c]: Key) -> usize {
        let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(c) << 17;
        ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize & (self.slots.len() - 1)
    }

    /// The first operand is never the empty set, so a free slot matches nothing.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Set> {
        let (known, result) = self.slots[self.slot(key)];
        (known == key).then_some(result)
    }

    #[inline(always)]
    pub fn put(&mut self, key: Key, result: Set) -> Set {
        let slot = self.slot(key);
        self.slots[slot] = (key, result);
        self.stored += 1;
        result
    }

    pub fn grow_if_busy(&mut self) {
        // The old slots and the new ones are there together for a moment.
        if self.stored > self.slots.len() && 3 * self.bytes() <= self.most_bytes {
            let larger = vec![Default::default(); 2 * self.slots.len()];
            for (key, result) in std::mem::replace(&mut self.slots, larger) {
                self.put(key, result);
            }
            self.stored = 0;
        }
    }

    pub fn clear(&mut self) {
        self.slots.fill(Default::default());
        self.stored = 0;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }
}
