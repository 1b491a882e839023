//! A stream of states from one worker to one process, each as the changes that make it of the last.
//!
//! A change is a number that says what it is and of which part, and a reference of the sender's. The first time that a
//! node of the sender's pool occurs, it is spelled out before. A zero ends the state.

use fixedbitset::FixedBitSet;
use primed_system::varint;
use primed_value::{Attempt, ShapeId, deep};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::unportable;
use crate::codec::intern_entries;
use crate::layout::Owner;
use crate::pool::{NodeKind, Ref, Referent};
use crate::{Bits, Packed, Portable};

#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
enum Change {
    /// A node of some kind, with its length and words. Without a kind it is the end, and with `FORGET` all nodes go.
    Node,
    Value,
    Insert,
    Remove,
}

const FORGET: u32 = 15;
/// A receiver remembers no more nodes of one sender.
const MOST_NODES: usize = 1 << 21;

pub struct Sender {
    portable: Portable,
    last: Vec<u64>,
    /// For each set, its value apart from its bits.
    rests: FxHashMap<ShapeId, Ref>,
    sent: FixedBitSet,
    nodes: usize,
}

#[inline(always)]
fn put(bytes: &mut Vec<u8>, change: Change, subject: u32, value: Ref) {
    varint::put(bytes, u64::from(subject) << 2 | change as u64);
    varint::put(bytes, value.0.into());
}

impl Sender {
    pub fn new(portable: Portable) -> Self {
        Self { portable, last: Vec::new(), rests: FxHashMap::default(), sent: FixedBitSet::new(), nodes: 0 }
    }

    #[inline(always)]
    fn introduce(&mut self, packed: &Packed, value: Ref, bytes: &mut Vec<u8>) -> Attempt<()> {
        match value.referent() {
            Referent::Node if !self.sent.contains(value.0 as usize >> 2) => self.spell(packed, value, bytes),
            Referent::Str(symbol) | Referent::Model(symbol) if symbol.0 >= self.portable.symbols => Err(unportable()),
            _ => Ok(()),
        }
    }

    fn spell(&mut self, packed: &Packed, value: Ref, bytes: &mut Vec<u8>) -> Attempt<()> {
        let node = packed.codec.pool.node(value)?;
        if node.kind == NodeKind::Model {
            let stored: Vec<u8> = node.words().flat_map(u32::to_le_bytes).collect();
            self.portable.read(&mut &stored[..]).ok_or_else(unportable)?;
        }
        if !node.is_scalar() {
            deep(|| node.words().try_for_each(|part| self.introduce(packed, Ref(part), bytes)))?;
        }
        put(bytes, Change::Node, node.kind as u32, value);
        varint::put(bytes, node.words().len() as u64);
        node.words().for_each(|word| varint::put(bytes, word.into()));
        let bit = value.0 as usize >> 2;
        self.sent.grow((bit + 1).next_power_of_two());
        self.sent.insert(bit);
        self.nodes += 1;
        Ok(())
    }

    #[inline(always)]
    fn change(
        &mut self,
        packed: &Packed,
        (change, shape, value): (Change, ShapeId, Ref),
        bytes: &mut Vec<u8>,
    ) -> Attempt<()> {
        self.introduce(packed, value, bytes).map(|()| put(bytes, change, shape.0, value))
    }

    /// The state is as wide as the layout.
    #[inline]
    pub fn send(&mut self, packed: &mut Packed, state: &[u64], bytes: &mut Vec<u8>) -> Attempt<()> {
        if self.nodes > MOST_NODES {
            put(bytes, Change::Node, FORGET, Ref::NOTHING);
            (self.sent, self.nodes) = Default::default();
        }
        let (mut last, mut wholes) = (std::mem::take(&mut self.last), SmallVec::<[_; 2]>::new());
        last.resize(packed.capacity, 0);
        packed.each_change(&mut last, state, |packed, owner, _, code| {
            let value = packed.referent(owner, code)?;
            match owner {
                Owner { shape, member: Some(_) } => {
                    self.change(packed, (if code == 0 { Change::Remove } else { Change::Insert }, shape, value), bytes)
                }
                Owner { shape, .. } if packed.members(shape).is_none() => {
                    self.change(packed, (Change::Value, shape, value), bytes)
                }
                Owner { shape, .. } => self.change_rest(packed, shape, value, bytes).map(|whole| wholes.extend(whole)),
            }
        })?;
        self.last = last;
        wholes.into_iter().try_for_each(|change| self.change(packed, change, bytes))?;
        bytes.push(0);
        Ok(())
    }

    /// Other elements may have bits in the receiver, so a set goes element by element. Where it has become something
    /// else or has ceased to be, that change is returned, to be sent once the elements are right.
    fn change_rest(
        &mut self,
        packed: &Packed,
        shape: ShapeId,
        new: Ref,
        bytes: &mut Vec<u8>,
    ) -> Attempt<Option<(Change, ShapeId, Ref)>> {
        let old = self.rests.insert(shape, new).unwrap_or_default();
        let [before, after] = [old, new].map(|rest| packed.elements_of(rest));
        let whole =
            [(new, &after), (old, &before)].iter().position(|(rest, set)| set.is_none() && *rest != Ref::NOTHING);
        let [before, after] = [before, after].map(Option::unwrap_or_default);
        for (change, these, those) in [(Change::Remove, &before, &after), (Change::Insert, &after, &before)] {
            let mut only = these.iter().filter(|element| those.binary_search(element).is_err());
            only.try_for_each(|element| self.change(packed, (change, shape, *element), bytes))?;
        }
        Ok(whole.map(|side| (Change::Value, shape, if side == 0 { new } else { Ref::NOTHING })))
    }
}

#[derive(Default)]
pub struct Receiver {
    state: Vec<u64>,
    nodes: FxHashMap<Ref, Ref>,
    bits: FxHashMap<(ShapeId, Ref), Bits>,
    /// For each set, its elements that have no bit here.
    rests: FxHashMap<ShapeId, Vec<Ref>>,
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

    #[inline(always)]
    fn write(&mut self, packed: &mut Packed, shape: ShapeId, value: Ref) -> Option<()> {
        let code = if value == Ref::NOTHING { 0 } else { packed.code_for(shape, value).ok()? };
        self.state.resize(packed.width(), 0);
        packed.set_code(shape, code, &mut self.state);
        Some(())
    }

    fn write_rest(&mut self, packed: &mut Packed, shape: ShapeId) -> Option<()> {
        let words: Vec<u32> = self.rests.get(&shape).into_iter().flatten().map(|element| element.0).collect();
        let rest =
            if words.is_empty() { Ref::NOTHING } else { packed.codec.pool.intern(NodeKind::Set, &words).ok()? };
        self.write(packed, shape, rest)
    }

    /// Says whether the element has a bit.
    fn set_element(&mut self, packed: &mut Packed, (shape, element): (ShapeId, Ref), is_in: bool) -> Option<bool> {
        let bit = match self.bits.get(&(shape, element)) {
            Some(bit) => Some(*bit),
            None => {
                let value = packed.codec.decode(element).ok()?;
                packed.members(shape)?;
                packed.bit_for(shape, &value).ok()?.inspect(|bit| _ = self.bits.insert((shape, element), *bit))
            }
        };
        if let Some(Bits { word, mask }) = bit {
            self.state.resize(packed.width(), 0);
            self.state[word as usize] = self.state[word as usize] & !mask | if is_in { mask } else { 0 };
            return Some(true);
        }
        let rest = self.rests.entry(shape).or_default();
        match (rest.binary_search(&element), is_in) {
            (Err(at), true) => rest.insert(at, element),
            (Ok(at), false) => _ = rest.remove(at),
            _ => return None,
        }
        Some(false)
    }

    /// Takes the next state from the front of the bytes. `None` if they are not those of one.
    #[inline]
    pub fn receive(&mut self, packed: &mut Packed, bytes: &mut &[u8]) -> Option<&[u64]> {
        let mut changed = SmallVec::<[ShapeId; 4]>::new();
        while let head @ 1.. = varint::take(bytes)? {
            let (subject, theirs) = (u32::try_from(head >> 2).ok()?, varint::take(bytes)?);
            let (shape, change) = (ShapeId(subject), Change::from_repr(head as u8 % 4)?);
            match change {
                Change::Node if subject == FORGET => self.nodes.clear(),
                Change::Node => {
                    let own = self.node(packed, NodeKind::from_repr(subject)?, bytes)?;
                    self.nodes.insert(Ref(theirs.try_into().ok()?), own);
                }
                _ if subject as usize >= packed.shapes.len() => return None,
                Change::Value if theirs == 0 && packed.members(shape).is_some() => changed.push(shape),
                Change::Value => {
                    changed.retain(|set| *set != shape);
                    self.write(packed, shape, self.own(theirs)?)?;
                }
                _ => {
                    let has_bit = self.set_element(packed, (shape, self.own(theirs)?), change == Change::Insert)?;
                    changed.extend((!has_bit && !changed.contains(&shape)).then_some(shape));
                }
            }
        }
        changed.into_iter().try_for_each(|shape| self.write_rest(packed, shape))?;
        Some(&self.state)
    }
}
