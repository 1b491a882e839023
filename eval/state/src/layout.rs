//! A worker's copy of the layout: which bits each part has, and the values of its codes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use primed_value::{Attempt, Block, Function, ShapeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::members::Members;
use crate::shared::{Change, Form, Shared};
use crate::symmetry::Permutation;
use crate::write::Edits;
use crate::{Bits, Packed, Shapes, Update};

/// Past this many values a worker forgets its copies, and fetches again those that it needs.
const MOST_LOCAL_VALUES: usize = 1 << 19;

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
    own_bits: SmallVec<[Bits; 2]>,
    values: Vec<Value>,
    codes: FxHashMap<Value, u32>,
    pub parent: Option<ShapeId>,
    /// The following cover everything inside it too.
    pub all_bits: SmallVec<[Bits; 2]>,
    pub all_shapes: Shapes,
    pub is_mixed: bool,
    /// The last value built from its bits, with those bits.
    pub built: [(SmallVec<[u64; 2]>, Value); 2],
}

#[derive(Clone, Copy)]
pub struct Owner {
    pub shape: ShapeId,
    /// For the bit of an element, its number in the set.
    pub member: Option<u16>,
}

pub fn add_bits(all: &mut SmallVec<[Bits; 2]>, bits: Bits) {
    match all.iter_mut().find(|known| known.word == bits.word) {
        Some(known) => known.mask |= bits.mask,
        None => all.push(bits),
    }
}

pub fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Packed {
    pub fn attach(&mut self, shared: Arc<Mutex<Shared>>, permutations: Arc<[Permutation]>) {
        (self.shared, self.permutations) = (shared, permutations);
    }

    pub fn is_laid_out(&self) -> bool {
        !self.roots.is_empty()
    }

    /// Lays out the state like this one, unless that is done.
    pub fn lay_out(&mut self, first: &[Value]) -> Attempt<()> {
        if self.roots.is_empty() {
            let mut shared = lock(&self.shared);
            if !shared.is_laid_out() {
                shared.lay_out(first, &self.permutations)?;
            }
            drop(shared);
            self.sync();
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
    pub fn sync(&mut self) {
        let shared = self.shared.clone();
        self.follow(&lock(&shared));
    }

    pub fn follow(&mut self, shared: &Shared) {
        if self.roots.is_empty() {
            self.copy_shapes(shared);
        }
        for (shape, change) in &shared.changes[self.changes_seen..] {
            let update = self.update_for(*shape, *change);
            self.updates.push(update);
            self.apply(*shape, *change, shared);
            self.disturbances += 1;
        }
        self.changes_seen = shared.changes.len();
    }

    fn copy_shapes(&mut self, shared: &Shared) {
        self.roots.clone_from(&shared.roots);
        self.capacity = shared.capacity() + 1;
        self.words = vec![0; 3 * self.capacity];
        self.edits = Edits::new(self.capacity);
        for part in &shared.parts {
            let inside = match part.form {
                Form::Whole => Inside::Nothing,
                Form::Members => Inside::Members(Box::default()),
                Form::Split { like, first } => {
                    let like = shared.pool.value(like, &mut self.decoded);
                    Inside::Parts { count: Function::of(&like).map_or(0, |view| view.values.len() as u32), like, first }
                }
            };
            let (segments, own_bits, values, codes, all_bits, built) = Default::default();
            let parent = part.parent;
            self.shapes.push(Shape {
                inside,
                segments,
                own_bits,
                values,
                codes,
                parent,
                all_bits,
                all_shapes: 0,
                is_mixed: false,
                built,
            });
            let shape = ShapeId(self.shapes.len() as u32 - 1);
            self.upwards(shape, |outer| outer.all_shapes |= shape.bit());
        }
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

    fn apply(&mut self, shape: ShapeId, change: Change, shared: &Shared) {
        let (position, bits) = (self.owners.len() as u32, self.next_bit());
        let mut member = None;
        match (change, &mut self.shapes[shape.0 as usize]) {
            (Change::Widened, Shape { segments, own_bits, .. }) => {
                add_bits(own_bits, bits);
                let width: u32 = segments.iter().map(|segment| segment.bits.mask.count_ones()).sum();
                let turn = position.wrapping_sub(width) % 64;
                match segments.last_mut() {
                    Some(last) if last.bits.word == bits.word && last.turn == turn => last.bits.mask |= bits.mask,
                    _ => segments.push(Segment { bits, turn }),
                }
            }
            (Change::Member(element), Shape { inside: Inside::Members(members), is_mixed, .. }) => {
                member = Some(members.add(shared.pool.value(element, &mut self.decoded), bits));
                *is_mixed |= members.is_mixed;
            }
            (Change::Closed, Shape { inside: Inside::Members(members), .. }) => return members.is_closed = true,
            _ => return self.upwards(shape, |outer| outer.is_mixed = true),
        }
        self.owners.push(Owner { shape, member });
        self.upwards(shape, |outer| {
            add_bits(&mut outer.all_bits, bits);
            outer.built = Default::default();
        });
    }

    #[inline]
    pub fn code(&mut self, shape: ShapeId, block: Block) -> u32 {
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
    pub fn code_in(&self, shape: ShapeId, state: &[u64]) -> u32 {
        let part =
            |segment: &Segment| (state[segment.bits.word as usize] & segment.bits.mask).rotate_right(segment.turn);
        self.shape(shape).segments.iter().map(part).fold(0, |code, part| code | part) as u32
    }

    #[inline]
    pub fn value_of(&mut self, shape: ShapeId, code: u32) -> Value {
        match self.shape(shape).values.get(code as usize) {
            Some(value) if !value.is_unset() => value.clone(),
            _ => self.fetch(shape, code),
        }
    }

    #[cold]
    fn fetch(&mut self, shape: ShapeId, code: u32) -> Value {
        let shared = lock(&self.shared);
        let reference = shared.parts[shape.0 as usize].dictionary.get_index(code as usize);
        let value = reference.map_or(Value::Unset, |reference| shared.pool.value(*reference, &mut self.decoded));
        drop(shared);
        self.remember(shape, code, value.clone());
        value
    }

    fn remember(&mut self, shape: ShapeId, code: u32, value: Value) {
        self.local_values += 1;
        if self.local_values + self.decoded.len() > MOST_LOCAL_VALUES {
            (self.local_values, self.decoded) = Default::default();
            for shape in self.shapes.iter_mut().filter(|shape| shape.codes.len() > 1 << 10) {
                (shape.values, shape.codes) = Default::default();
            }
        }
        let shape = self.shape_mut(shape);
        if shape.values.len() <= code as usize {
            shape.values.resize(code as usize + 1, Value::Unset);
        }
        shape.values[code as usize] = value.clone();
        shape.codes.insert(value, code);
    }

    #[inline]
    pub fn code_for(&mut self, shape: ShapeId, value: &Value) -> Attempt<u32> {
        match self.shape(shape).codes.get(value) {
            Some(code) => Ok(*code),
            None => self.register(shape, value),
        }
    }

    #[cold]
    fn register(&mut self, shape: ShapeId, value: &Value) -> Attempt<u32> {
        let shared = self.shared.clone();
        let mut shared = lock(&shared);
        let (code, reference) = shared.code(shape, value)?;
        self.follow(&shared);
        let value = shared.pool.value(reference, &mut self.decoded);
        drop(shared);
        self.remember(shape, code, value);
        Ok(code)
    }

    /// One word that equal values, and only those, have in common.
    pub fn identify(&mut self, value: &Value) -> Attempt<u64> {
        Ok(lock(&self.shared).pool.intern(value)?.0)
    }
}
