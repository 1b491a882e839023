//! Divides the bits of a layout into columns, each with whole codes and few values.

use primed_system::States;

use crate::layout::{Inside, Segment};
use crate::{Bits, Packed, add_bits};

/// Each pair of bits from two words rules out one turn, and so few leave a turn for every word.
const MOST_BITS: u32 = 15;

/// The bits of a column, each turned so that they fit in one word together.
pub struct Column(pub Vec<Segment>);

impl Column {
    fn of(all: &[Bits]) -> Self {
        let mut taken = 0u64;
        let fit = |bits: &Bits| {
            let turn = (0..64).find(|turn| bits.mask.rotate_right(*turn) & taken == 0).expect("a column has few bits");
            taken |= bits.mask.rotate_right(turn);
            Segment { bits: *bits, turn }
        };
        Self(all.iter().map(fit).collect())
    }

    /// For each state, a word that tells its piece from all others.
    #[inline]
    pub fn keys(&self, states: States, keys: &mut Vec<u64>) {
        keys.clear();
        keys.resize(states.count, 0);
        for Segment { bits, turn } in self.0.iter().filter(|segment| (segment.bits.word as usize) < states.width) {
            for (key, state) in keys.iter_mut().zip(states.words.chunks_exact(states.width)) {
                *key |= (state[bits.word as usize] & bits.mask).rotate_right(*turn);
            }
        }
    }
}

/// Neighbouring parts go together, since their values do.
pub fn columns(packed: &Packed) -> Vec<Column> {
    let count = |all: &[Bits]| all.iter().map(|bits| bits.mask.count_ones()).sum::<u32>();
    let (mut wide, mut narrow) = (Vec::new(), Vec::<smallvec::SmallVec<[Bits; 2]>>::new());
    let mut add = |more: &[Bits]| {
        if narrow.last().is_none_or(|last| count(last) + count(more) > MOST_BITS) {
            narrow.push(Default::default());
        }
        narrow.last_mut().into_iter().for_each(|last| more.iter().for_each(|bits| add_bits(last, *bits)));
    };
    for shape in &packed.shapes {
        match count(&shape.own_bits) {
            0 => {}
            1..=MOST_BITS => add(&shape.own_bits),
            _ => wide.push(Column(shape.segments.to_vec())),
        }
        if let Inside::Members(members) = &shape.inside {
            members.elements.iter().for_each(|(_, bit)| add(&[*bit]));
        }
    }
    narrow.iter().map(|bits| Column::of(bits)).chain(wide).collect()
}
