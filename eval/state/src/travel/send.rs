//! The stream of states from one worker to one process.

use fixedbitset::FixedBitSet;
use primed_system::{States, varint};
use primed_value::{Attempt, deep};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::columns::{Column, columns};
use super::{ENTRY_BITS, Entry, Forget, put_number, unportable};
use crate::layout::Segment;
use crate::pool::{NodeKind, Ref, Referent};
use crate::{Packed, Portable};

pub struct Sender {
    values: Values,
    /// Each with the numbers of its pieces, by their keys.
    columns: Vec<(Column, FxHashMap<u64, u32>)>,
    /// How many bits the layout had when they were made.
    bits: usize,
    pieces: usize,
}

/// What the receiver knows of the sender's pool.
struct Values {
    portable: Portable,
    sent: FixedBitSet,
    nodes: usize,
    /// A state of zeros, as wide as the layout can become.
    blank: Vec<u64>,
}

fn put(bytes: &mut Vec<u8>, entry: Entry, subject: u32, value: Ref) {
    varint::put(bytes, u64::from(subject) << ENTRY_BITS | entry as u64);
    varint::put(bytes, value.0.into());
}

impl Values {
    #[inline(always)]
    fn introduce(&mut self, packed: &Packed, value: Ref, bytes: &mut Vec<u8>) -> Attempt<()> {
        match value.referent() {
            Referent::Node if !self.sent.contains(value.0 as usize >> 2) => self.spell_node(packed, value, bytes),
            Referent::Str(symbol) | Referent::Model(symbol) if symbol.0 >= self.portable.symbols => Err(unportable()),
            _ => Ok(()),
        }
    }

    fn spell_node(&mut self, packed: &Packed, value: Ref, bytes: &mut Vec<u8>) -> Attempt<()> {
        let node = packed.codec.pool.node(value)?;
        if node.kind == NodeKind::Model {
            let stored: Vec<u8> = node.words().flat_map(u32::to_le_bytes).collect();
            self.portable.read(&mut &stored[..]).ok_or_else(unportable)?;
        }
        if !node.is_scalar() {
            deep(|| node.words().try_for_each(|part| self.introduce(packed, Ref(part), bytes)))?;
        }
        put(bytes, Entry::Node, node.kind as u32, value);
        varint::put(bytes, node.words().len() as u64);
        node.words().for_each(|word| varint::put(bytes, word.into()));
        let bit = value.0 as usize >> 2;
        self.sent.grow((bit + 1).next_power_of_two());
        self.sent.insert(bit);
        self.nodes += 1;
        Ok(())
    }

    #[inline(never)]
    fn spell_piece(&mut self, packed: &mut Packed, column: &Column, key: u64, bytes: &mut Vec<u8>) -> Attempt<()> {
        let (mut piece, mut blank) =
            (SmallVec::<[u64; 16]>::from_elem(0, packed.width()), std::mem::take(&mut self.blank));
        blank.resize(packed.capacity, 0);
        for Segment { bits, turn } in &column.0 {
            piece[bits.word as usize] |= key.rotate_left(*turn) & bits.mask;
        }
        packed.each_change(&mut blank, &piece, |packed, owner, _, code| {
            let value = packed.referent(owner, code)?;
            let mut add =
                |entry, value| self.introduce(packed, value, bytes).map(|()| put(bytes, entry, owner.shape.0, value));
            match owner.member {
                Some(_) => add(Entry::Element, value),
                None => match packed.members(owner.shape).and_then(|_| packed.elements_of(value)) {
                    Some(elements) => elements.into_iter().try_for_each(|element| add(Entry::Element, element)),
                    None => add(Entry::Value, value),
                },
            }
        })?;
        blank[..piece.len()].fill(0);
        self.blank = blank;
        bytes.push(0);
        Ok(())
    }
}

impl Sender {
    pub fn new(portable: Portable) -> Self {
        let values = Values { portable, sent: FixedBitSet::new(), nodes: 0, blank: Vec::new() };
        Self { values, columns: Vec::new(), bits: 0, pieces: 0 }
    }

    fn make_room(&mut self, packed: &Packed) -> Forget {
        let (tuning, bits) = (&packed.space.tuning, packed.owners.len());
        let forget = if self.values.nodes > tuning.most_nodes_sent {
            (self.values.sent, self.values.nodes) = Default::default();
            Forget::PiecesAndNodes
        } else if self.bits != bits || self.pieces > tuning.most_pieces_sent {
            Forget::Pieces
        } else {
            return Forget::Nothing;
        };
        self.columns = columns(packed).into_iter().map(|column| (column, FxHashMap::default())).collect();
        (self.bits, self.pieces) = (bits, 0);
        forget
    }

    /// Appends a block. The worker has caught up with the layout of these states.
    pub fn send(&mut self, packed: &mut Packed, states: States, bytes: &mut Vec<u8>) -> Attempt<()> {
        bytes.push(self.make_room(packed) as u8);
        varint::put(bytes, self.columns.len() as u64);
        let (mut keys, mut changed) = (Vec::new(), vec![0; states.count]);
        for (column, numbers) in &mut self.columns {
            column.keys(states, &mut keys);
            let (mut last, mut count) = (keys.first().map_or(0, |first| !first), 0);
            for keys in keys.chunks(8) {
                let mut marks = 0;
                for (at, key) in keys.iter().enumerate() {
                    let is_other = std::mem::replace(&mut last, *key) != *key;
                    changed[count] = *key;
                    count += usize::from(is_other);
                    marks |= u8::from(is_other) << at;
                }
                bytes.push(marks);
            }
            for key in &changed[..count] {
                if let Some(number) = numbers.get(key) {
                    put_number(bytes, *number);
                    continue;
                }
                numbers.insert(*key, self.pieces as u32);
                put_number(bytes, self.pieces as u32);
                self.pieces += 1;
                self.values.spell_piece(packed, column, *key, bytes)?;
            }
        }
        Ok(())
    }
}
