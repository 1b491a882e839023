//! The other end of the stream from one worker.

use primed_system::{Rows, States, varint};
use primed_value::ShapeId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ENTRY_BITS, Entry, Forget, take_number};
use crate::codec::intern_entries;
use crate::pool::{NodeKind, Ref};
use crate::{Bits, Packed};

/// An element of a set that has no bit for it here.
type Loose = (ShapeId, Ref);

#[derive(Default)]
pub struct Receiver {
    nodes: FxHashMap<Ref, Ref>,
    bits: FxHashMap<(ShapeId, Ref), Option<Bits>>,
    /// The bits that each piece sets here.
    pieces: Rows,
    /// For the pieces that have any.
    loose: FxHashMap<u32, Vec<Loose>>,
    /// Of the last block.
    states: Rows,
}

fn write(packed: &mut Packed, shape: ShapeId, value: Ref, state: &mut Vec<u64>) -> Option<()> {
    let code = packed.code_for(shape, value).ok()?;
    state.resize(packed.width(), 0);
    packed.set_code(shape, code, state);
    Some(())
}

impl Receiver {
    #[inline(always)]
    fn own(&self, theirs: u64) -> Option<Ref> {
        let theirs = Ref(theirs.try_into().ok()?);
        if theirs.is_node() { self.nodes.get(&theirs).copied() } else { Some(theirs) }
    }

    fn node(&mut self, packed: &Packed, kind: NodeKind, bytes: &mut &[u8]) -> Option<Ref> {
        let (pool, length) = (&packed.codec.pool, varint::take(bytes).filter(|length| *length <= bytes.len() as u64)?);
        if matches!(kind, NodeKind::Scalar | NodeKind::Model) {
            let words = (0..length).map(|_| varint::take(bytes)?.try_into().ok()).collect::<Option<Vec<u32>>>()?;
            return pool.intern(kind, &words).ok();
        }
        let mut entries = SmallVec::<[(Ref, Ref); 32]>::new();
        for _ in 0..if kind == NodeKind::Set { length } else { length / 2 } {
            let key = self.own(varint::take(bytes)?)?;
            entries.push((key, if kind == NodeKind::Set { Ref::NOTHING } else { self.own(varint::take(bytes)?)? }));
        }
        intern_entries(pool, kind, &mut entries).ok()
    }

    fn bit_for(&mut self, packed: &mut Packed, shape: ShapeId, element: Ref) -> Option<Option<Bits>> {
        if let Some(known) = self.bits.get(&(shape, element)) {
            return Some(*known);
        }
        let value = packed.codec.decode(element).ok()?;
        packed.members(shape)?;
        packed.bit_for(shape, &value).ok().inspect(|bit| _ = self.bits.insert((shape, element), *bit))
    }

    #[inline(never)]
    fn learn_piece(&mut self, packed: &mut Packed, bytes: &mut &[u8]) -> Option<()> {
        let (mut piece, mut loose) = (Vec::new(), Vec::new());
        while let head @ 1.. = varint::take(bytes)? {
            let (subject, theirs) = (u32::try_from(head >> ENTRY_BITS).ok()?, varint::take(bytes)?);
            match Entry::from_repr(head as u8 % (1 << ENTRY_BITS))? {
                Entry::Node => {
                    let own = self.node(packed, NodeKind::from_repr(subject)?, bytes)?;
                    self.nodes.insert(Ref(theirs.try_into().ok()?), own);
                }
                _ if subject as usize >= packed.shapes.len() || theirs == 0 => return None,
                Entry::Value => write(packed, ShapeId(subject), self.own(theirs)?, &mut piece)?,
                Entry::Element => match self.bit_for(packed, ShapeId(subject), self.own(theirs)?)? {
                    Some(Bits { word, mask }) => {
                        piece.resize(packed.width(), 0);
                        piece[word as usize] |= mask;
                    }
                    None => loose.push((ShapeId(subject), self.own(theirs)?)),
                },
            }
        }
        if !loose.is_empty() {
            self.loose.insert(self.pieces.len as u32, loose);
        }
        self.pieces.push(&piece);
        Some(())
    }

    /// Takes the number of each state's piece from the front of the bytes.
    fn column(&mut self, packed: &mut Packed, bytes: &mut &[u8], numbers: &mut [u32]) -> Option<()> {
        let marks = bytes.split_off(..numbers.len().div_ceil(8)).filter(|marks| marks[0] % 2 == 1)?;
        let mut changed = vec![0; marks.iter().map(|marks| marks.count_ones() as usize).sum()];
        for number in &mut changed {
            *number = take_number(bytes).filter(|number| *number as usize <= self.pieces.len)?;
            if *number as usize == self.pieces.len {
                self.learn_piece(packed, bytes)?;
            }
        }
        let mut count = 0;
        for (at, number) in numbers.iter_mut().enumerate() {
            count += usize::from(marks[at / 8] >> (at % 8) & 1);
            *number = changed[count - 1];
        }
        Some(())
    }

    /// Gives each set the code of its loose elements. `all` has the place of a state with each piece that has any.
    fn gather_loose(&mut self, packed: &mut Packed, mut all: Vec<(usize, u32)>) -> Option<()> {
        all.sort_unstable();
        let (mut last, mut codes): (&[(usize, u32)], _) = (&[], Vec::new());
        for pieces in all.chunk_by(|a, b| a.0 == b.0) {
            let numbers = |pieces: &'_ [(usize, u32)]| pieces.iter().map(|it| it.1).collect::<SmallVec<[_; 8]>>();
            if numbers(std::mem::replace(&mut last, pieces)) != numbers(pieces) {
                let mut loose: Vec<Loose> = pieces.iter().flat_map(|(_, piece)| &self.loose[piece]).copied().collect();
                loose.sort_unstable_by_key(|(shape, element)| (shape.0, *element));
                loose.dedup();
                codes.clear();
                for set in loose.chunk_by(|a, b| a.0 == b.0) {
                    let words: Vec<u32> = set.iter().map(|(_, element)| element.0).collect();
                    let rest = packed.codec.pool.intern(NodeKind::Set, &words).ok()?;
                    write(packed, set[0].0, rest, &mut codes)?;
                }
                self.states.widen(codes.len());
            }
            let state = &mut self.states.words[pieces[0].0 * self.states.width..];
            state.iter_mut().zip(&codes).for_each(|(word, bits)| *word |= bits);
        }
        Some(())
    }

    /// Takes a block of so many states from the front of the bytes. `None` if they are not those of one.
    pub fn receive(&mut self, packed: &mut Packed, count: usize, bytes: &mut &[u8]) -> Option<States<'_>> {
        let forget = Forget::from_repr(*bytes.split_off_first()?).filter(|_| count > 0)?;
        if forget >= Forget::Pieces {
            (self.pieces, self.loose) = Default::default();
        }
        if forget >= Forget::PiecesAndNodes {
            (self.nodes, self.bits) = Default::default();
        }
        self.states = Rows { width: packed.width(), len: count, words: vec![0; count * packed.width()] };
        let (mut numbers, mut loose) = (vec![0; count], Vec::new());
        for _ in 0..varint::take(bytes)? {
            self.column(packed, bytes, &mut numbers)?;
            let (Rows { width, words: pieces, .. }, states) = (&self.pieces, &mut self.states);
            states.widen(*width);
            for word in 0..*width {
                for (state, number) in states.words.chunks_exact_mut(states.width).zip(&numbers) {
                    state[word] |= pieces[*number as usize * width + word];
                }
            }
            if !self.loose.is_empty() {
                loose.extend(numbers.iter().copied().enumerate().filter(|(_, piece)| self.loose.contains_key(piece)));
            }
        }
        self.gather_loose(packed, loose)?;
        Some(self.states.states())
    }
}
