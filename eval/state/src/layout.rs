//! A worker's copy of the layout: which bits each part has, and the values of its codes.

use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use primed_value::{Attempt, Block, Function, ShapeId, Value, internal};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::bitset::Members;
use crate::pool::Ref;
use crate::shared::{Change, PartForm, Shared};

use crate::{Bits, Packed, Shapes, Update, add_bits};

/// Adjacent bits of a code.
#[derive(Clone, Copy)]
pub struct Segment {
    pub bits: Bits,
    /// How far to rotate the code to the left to put it in place.
    pub turn: u32,
}

pub enum Inside {
    Nothing,
    Parts { like: Value, first: ShapeId, count: u32 },
    Members(Box<Members>),
}

pub struct Shape {
    pub inside: Inside,
    pub segments: SmallVec<[Segment; 2]>,
    /// Those of its segments, word by word.
    pub own_bits: SmallVec<[Bits; 2]>,
    /// As much of the shared dictionary as it has needed, with the values that it has decoded.
    dictionary: IndexMap<Ref, Value, FxBuildHasher>,
    is_full: bool,
    width: u32,
    classes: u32,
    /// Whether it has had so many values that it is read key by key.
    pub is_collection: bool,
    pub parent: Option<ShapeId>,
    /// The following cover everything inside it too.
    pub all_bits: SmallVec<[Bits; 2]>,
    pub all_shapes: Shapes,
    pub is_mixed: bool,
    /// The last value built from its bits, with those bits.
    pub built: [(SmallVec<[u64; 2]>, Value); 2],
}

impl Shape {
    /// Whether it has had more than so many values, and they are compound ones.
    #[inline]
    pub fn has_nodes_past(&self, count: usize) -> bool {
        self.dictionary.get_index(count).is_some_and(|(reference, _)| reference.is_node())
    }
}

#[derive(Clone, Copy)]
pub struct Owner {
    pub shape: ShapeId,
    /// For the bit of an element, its number in the set.
    pub member: Option<u16>,
}

impl Packed {
    pub fn is_laid_out(&self) -> bool {
        !self.roots.is_empty()
    }

    /// Lays out the state like this one, unless that is done.
    pub fn lay_out(&mut self, first: &[Value]) -> Attempt<()> {
        if self.roots.is_empty() {
            let space = self.space.clone();
            let mut shared = space.layout();
            if !shared.is_laid_out() {
                shared.lay_out(first, &self.codec, &space.group, &space.tuning)?;
            }
            self.follow(&shared)?;
        }
        Ok(())
    }

    #[inline]
    pub fn shape(&self, shape: ShapeId) -> &Shape {
        &self.shapes[shape.0 as usize]
    }

    #[inline]
    pub fn shape_mut(&mut self, shape: ShapeId) -> &mut Shape {
        &mut self.shapes[shape.0 as usize]
    }

    /// Catches up with the other workers. Due before a state of theirs is looked at.
    pub fn sync(&mut self) -> Attempt<()> {
        let is_current = self.is_laid_out() && self.space.version.load(Ordering::Acquire) == self.changes_seen + 1;
        if is_current { Ok(()) } else { self.follow(&self.space.clone().layout()) }
    }

    pub fn follow(&mut self, shared: &Shared) -> Attempt<()> {
        if self.roots.is_empty() {
            self.copy_shapes(shared)?;
        }
        for (shape, change) in &shared.changes[self.changes_seen..] {
            let update = self.update_for(*shape, *change);
            self.updates.push(update);
            self.apply(*shape, *change, shared)?;
            self.disturbances += 1;
        }
        self.changes_seen = shared.changes.len();
        Ok(())
    }

    fn copy_shapes(&mut self, shared: &Shared) -> Attempt<()> {
        self.roots.clone_from(&shared.roots);
        self.capacity = shared.capacity() + 1;
        self.words = vec![0; 3 * self.capacity];
        self.edits.reserve(self.capacity);
        for part in &shared.parts {
            let inside = match part.form {
                PartForm::Whole => Inside::Nothing,
                PartForm::Members => Inside::Members(Box::default()),
                PartForm::Split { like, first } => {
                    let like = self.codec.decode(like)?;
                    Inside::Parts { count: Function::of(&like).map_or(0, |view| view.values.len() as u32), like, first }
                }
            };
            let (segments, own_bits, dictionary, all_bits, built) = Default::default();
            let parent = part.parent;
            self.shapes.push(Shape {
                inside,
                segments,
                own_bits,
                dictionary,
                is_full: false,
                width: 0,
                classes: 0,
                is_collection: false,
                parent,
                all_bits,
                all_shapes: 0,
                is_mixed: false,
                built,
            });
            let shape = ShapeId(self.shapes.len() as u32 - 1);
            self.upwards(shape, |outer| outer.all_shapes |= shape.bit());
        }
        Ok(())
    }

    fn upwards(&mut self, shape: ShapeId, mut change: impl FnMut(&mut Shape)) {
        let mut at = Some(shape);
        while let Some(shape) = at {
            change(self.shape_mut(shape));
            at = self.shape(shape).parent;
        }
    }

    fn next_bit(&self) -> Bits {
        Bits { word: self.owners.len() as u32 / 64, mask: 1 << (self.owners.len() % 64) }
    }

    fn update_for(&self, shape: ShapeId, change: Change) -> Update {
        let new = self.next_bit();
        match (change, self.shape(shape).own_bits.iter().find(|old| old.word == new.word)) {
            (Change::Widened, Some(old)) => Update::Widened { old: *old, new: new.mask },
            _ => Update::Voided(shape.bit()),
        }
    }

    fn apply(&mut self, shape: ShapeId, change: Change, shared: &Shared) -> Attempt<()> {
        let (position, bits) = (self.owners.len() as u32, self.next_bit());
        let mut member = None;
        match (change, &mut self.shapes[shape.0 as usize]) {
            (Change::Widened, Shape { segments, own_bits, width, .. }) => {
                add_bits(own_bits, bits);
                let turn = position.wrapping_sub(*width) % 64;
                *width += 1;
                match segments.last_mut() {
                    Some(last) if last.bits.word == bits.word && last.turn == turn => last.bits.mask |= bits.mask,
                    _ => segments.push(Segment { bits, turn }),
                }
            }
            (Change::Member(element), Shape { inside: Inside::Members(members), is_mixed, .. }) => {
                member = Some(members.add(self.codec.decode(element)?, bits));
                *is_mixed |= members.is_mixed;
            }
            (Change::Closed, Shape { inside: Inside::Members(members), is_collection, .. }) => {
                (members.is_closed, *is_collection) = (true, true);
                return Ok(());
            }
            (Change::Filled, own) => {
                (own.is_full, own.is_collection) = (true, true);
                self.copy_dictionary(shape, shared);
                return Ok(());
            }
            _ => {
                self.upwards(shape, |outer| outer.is_mixed = true);
                return Ok(());
            }
        }
        self.owners.push(Owner { shape, member });
        self.upwards(shape, |outer| {
            add_bits(&mut outer.all_bits, bits);
            outer.built = Default::default();
        });
        Ok(())
    }
}

impl Packed {
    fn copy_dictionary(&mut self, shape: ShapeId, shared: &Shared) {
        let (own, all) = (&mut self.shape_mut(shape).dictionary, &shared.parts[shape.0 as usize].dictionary);
        own.extend(all[own.len()..].iter().map(|reference| (*reference, Value::Unset)));
    }

    /// Reads a part's code from a block.
    #[inline]
    pub fn code(&mut self, shape: ShapeId, block: Block) -> u64 {
        self.touched |= shape.bit();
        if self.shape(shape).own_bits.is_empty() {
            return 0;
        }
        let offset = self.offset(block);
        for at in 0..self.shape(shape).own_bits.len() {
            let bits = self.shape(shape).own_bits[at];
            self.log(Bits { word: offset as u32 + bits.word, mask: bits.mask });
        }
        self.code_in(shape, &self.words[offset..])
    }

    #[inline]
    pub fn code_in(&self, shape: ShapeId, state: &[u64]) -> u64 {
        self.code_by(shape, |word| state[word as usize])
    }

    #[inline]
    pub fn code_by(&self, shape: ShapeId, word: impl Fn(u32) -> u64) -> u64 {
        self.shape(shape)
            .segments
            .iter()
            .fold(0, |code, segment| code | (word(segment.bits.word) & segment.bits.mask).rotate_right(segment.turn))
    }

    #[inline]
    pub fn set_code(&self, shape: ShapeId, code: u64, state: &mut [u64]) {
        for Segment { bits, turn } in &self.shape(shape).segments {
            let word = &mut state[bits.word as usize];
            *word = *word & !bits.mask | code.rotate_left(*turn) & bits.mask;
        }
    }

    #[inline]
    pub fn reference_of(&mut self, shape: ShapeId, code: u64) -> Attempt<Ref> {
        if code >= self.shape(shape).dictionary.len() as u64 && !self.shape(shape).is_full {
            // What it copies may be wider than the layout that it knows, so it catches up with that too.
            let space = self.space.clone();
            let shared = space.layout();
            self.follow(&shared)?;
            self.copy_dictionary(shape, &shared);
        }
        let Shape { dictionary, is_full, .. } = self.shape(shape);
        match dictionary.get_index(code as usize) {
            Some((reference, _)) => Ok(*reference),
            None if *is_full && let Ok(reference) = u32::try_from(code - dictionary.len() as u64) => Ok(Ref(reference)),
            None => Err(internal("a state has a code that stands for nothing")),
        }
    }

    #[inline]
    pub fn value_of(&mut self, shape: ShapeId, code: u64) -> Attempt<Value> {
        match self.shape(shape).dictionary.get_index(code as usize) {
            Some((_, value)) if !value.is_unset() => Ok(value.clone()),
            _ => self.fetch(shape, code),
        }
    }

    fn fetch(&mut self, shape: ShapeId, code: u64) -> Attempt<Value> {
        let reference = self.reference_of(shape, code)?;
        let value = self.codec.decode(reference)?;
        if let Some((_, known)) = self.shape_mut(shape).dictionary.get_index_mut(code as usize) {
            known.clone_from(&value);
        }
        Ok(value)
    }

    /// The layout may grow by this.
    #[inline]
    pub fn code_for(&mut self, shape: ShapeId, reference: Ref) -> Attempt<u64> {
        let own = self.shape(shape);
        if let Some(code) = own.dictionary.get_index_of(&reference) {
            return Ok(code as u64);
        }
        let (code, is_full, width, classes) =
            (own.dictionary.len() as u64 + u64::from(reference.0), own.is_full, own.width, own.classes);
        let class = self.codec.class_bit(reference)?;
        if is_full && code >> width == 0 && class & !classes == 0 {
            Ok(code)
        } else {
            self.register(shape, reference, class)
        }
    }

    #[cold]
    fn register(&mut self, shape: ShapeId, reference: Ref, class: u32) -> Attempt<u64> {
        let space = self.space.clone();
        let mut shared = space.layout();
        let code = shared.code(shape, reference, class, &space.tuning);
        self.follow(&shared)?;
        self.copy_dictionary(shape, &shared);
        self.shape_mut(shape).classes |= class;
        Ok(code)
    }

    /// The part that this one is inside, and its key there.
    pub fn key_of_part(&self, shape: ShapeId) -> Option<(ShapeId, Value)> {
        let parent = self.shape(shape).parent?;
        let Inside::Parts { like, first, .. } = &self.shape(parent).inside else { return None };
        Some((parent, Function::of(like)?.key((shape.0 - first.0) as usize)))
    }

    /// Makes `known` equal to `state`, and tells `visit` of each part or element in which they differed: its owner, its
    /// position, and its code, which for an element is whether it is in the set.
    #[inline]
    pub(crate) fn each_change(
        &mut self,
        known: &mut [u64],
        state: &[u64],
        mut visit: impl FnMut(&mut Self, Owner, usize, u64) -> Attempt<()>,
    ) -> Attempt<()> {
        for (at, word) in state.iter().enumerate() {
            while let changed @ 1.. = word ^ known[at] {
                let position = 64 * at + changed.trailing_zeros() as usize;
                let owner =
                    *self.owners.get(position).ok_or_else(|| internal("a state has a bit that belongs to no part"))?;
                let code = if owner.member.is_some() {
                    known[at] ^= 1 << (position % 64);
                    word >> (position % 64) & 1
                } else {
                    let code = self.code_by(owner.shape, |word| state.get(word as usize).copied().unwrap_or(0));
                    self.set_code(owner.shape, code, known);
                    code
                };
                visit(self, owner, position, code)?;
            }
        }
        Ok(())
    }

    /// The bits that a variable has at present. Those that it gets later come after them.
    pub fn bits_of(&self, variable: usize) -> &[Bits] {
        self.roots.get(variable).copied().flatten().map_or(&[], |root| &self.shape(root).all_bits)
    }
}
