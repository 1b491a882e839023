//! Packing: from the values of variables to changes of bits.

use primed_value::{Attempt, Block, Edited, Function, Patch, Place, ShapeId, Sort, Value, set};
use smallvec::SmallVec;

use crate::layout::Inside;
use crate::rewrite::Rewrite;
use crate::{Bits, Packed};

/// The change to one word of a state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Edit {
    pub clear: u64,
    pub set: u64,
}

#[derive(Default)]
pub struct Edits {
    words: Vec<Edit>,
    rewrites: Vec<Rewrite>,
    /// All zero between uses.
    pub seen: Vec<u64>,
}

impl Edits {
    pub fn reserve(&mut self, capacity: usize) {
        (self.words, self.seen) = (vec![Edit::default(); capacity], vec![0; 3 * capacity]);
    }

    #[inline]
    fn write(&mut self, bits: Bits, value: u64) {
        let edit = &mut self.words[bits.word as usize];
        edit.clear |= bits.mask;
        edit.set = edit.set & !bits.mask | value & bits.mask;
    }
}

impl Packed {
    /// The edits that turn the current block into a state with these values: word by word, and to collections.
    pub fn edits_for(&mut self, values: &[Value]) -> Attempt<(&[Edit], &[Rewrite])> {
        self.edits.rewrites.clear();
        let width = self.width();
        self.edits.words[..width].fill(Edit::default());
        for (variable, value) in values.iter().enumerate() {
            if let Some(root) = self.roots[variable] {
                self.write(root, value)?;
            }
        }
        Ok((&self.edits.words[..self.width()], &self.edits.rewrites))
    }

    /// The edits that give some shapes these values. A collection is written whole.
    pub(crate) fn plain_edits(&mut self, values: &[(ShapeId, Value)]) -> Attempt<&[Edit]> {
        let width = self.width();
        self.edits.words[..width].fill(Edit::default());
        for (shape, value) in values {
            self.edits.rewrites.clear();
            self.write(*shape, value)?;
            if !self.edits.rewrites.is_empty() {
                let value = self.force(value.clone())?;
                self.write_plain(*shape, &value)?;
            }
        }
        Ok(&self.edits.words[..self.width()])
    }

    /// Packs values that hold no places.
    pub fn pack(&mut self, values: &[Value], state: &mut Vec<u64>) -> Attempt<()> {
        self.lay_out(values)?;
        state.clear();
        state.extend(self.edits_for(values)?.0.iter().map(|edit| edit.set));
        Ok(())
    }

    /// Packs the value of one variable into a state that has the others.
    pub fn repack(&mut self, variable: usize, value: &Value, state: &mut Vec<u64>) -> Attempt<()> {
        let Some(root) = self.roots[variable] else { return Ok(()) };
        self.repack_part(root, value, state)
    }

    pub fn repack_part(&mut self, root: ShapeId, value: &Value, state: &mut Vec<u64>) -> Attempt<()> {
        let width = self.width();
        self.edits.words[..width].fill(Edit::default());
        self.write(root, value)?;
        state.resize(self.width(), 0);
        state.iter_mut().zip(&self.edits.words).for_each(|(word, edit)| *word = *word & !edit.clear | edit.set);
        Ok(())
    }

    #[inline]
    fn write(&mut self, shape: ShapeId, value: &Value) -> Attempt<()> {
        let own = Place::new(shape, Block::Cur);
        match value {
            Value::Place(place) if *place == own => Ok(()),
            Value::Patch(patch) if self.write_patch(own, patch)? => Ok(()),
            Value::Place(_) | Value::Patch(_) => {
                let value = self.force(value.clone())?;
                self.write_plain(shape, &value)
            }
            _ => self.write_plain(shape, value),
        }
    }

    /// Whether it could be written as changes alone.
    fn write_patch(&mut self, own: Place, patch: &Patch) -> Attempt<bool> {
        match (patch, &self.shape(own.shape()).inside) {
            (Patch::Parts(base, changes), &Inside::Parts { first, .. }) if *base == own => {
                changes.iter().try_for_each(|(at, value)| self.write(first.plus(*at), value))?;
            }
            (Patch::Members(base, changes), _) if *base == own => {
                for (element, is_in) in changes {
                    let bits = match is_in {
                        true => self.bit_for(own.shape(), element)?,
                        false => self.members(own.shape()).and_then(|members| members.bit_of(element)),
                    };
                    match bits {
                        Some(bits) => self.edits.write(bits, if *is_in { u64::MAX } else { 0 }),
                        None if *is_in => return Ok(false),
                        None => {}
                    }
                }
            }
            (Patch::Entries(edited), _) if edited.base == own => {
                let mut rest = Edited { changes: SmallVec::new(), ..edited.clone() };
                for (key, value) in &edited.changes {
                    let bits = if edited.sort == Sort::Set { self.bit_for(own.shape(), key)? } else { None };
                    match bits {
                        Some(bits) => self.edits.write(bits, if value.is_some() { u64::MAX } else { 0 }),
                        None => rest.changes.push((key.clone(), value.clone())),
                    }
                }
                if !rest.changes.is_empty() || rest.dropped > 0 {
                    let rewrite = self.rewrite_of(&rest)?;
                    self.edits.rewrites.push(rewrite);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn write_plain(&mut self, shape: ShapeId, value: &Value) -> Attempt<()> {
        match &self.shape(shape).inside {
            Inside::Nothing => self.write_code(shape, Some(value)),
            Inside::Parts { like, first, .. } => {
                let (first, wanted) = (*first, Function::flat(like));
                let fits = |given: &Function| {
                    wanted.is_some_and(|wanted| {
                        let same_keys = wanted.keys.map(<[Value]>::as_ptr) == given.keys.map(<[Value]>::as_ptr);
                        wanted.values.len() == given.values.len() && (same_keys || wanted.keys == given.keys)
                    })
                };
                let Some(given) = Function::of(value).filter(fits) else { return self.write_whole(shape, Some(value)) };
                self.write_code(shape, None)?;
                given.values.iter().zip(0..).try_for_each(|(part, at)| self.write_plain(first.plus(at), part))
            }
            Inside::Members(_) if !value.is_set() => self.write_whole(shape, Some(value)),
            Inside::Members(_) => {
                self.write_whole(shape, None)?;
                let mut others = Vec::new();
                for element in set::items(value)? {
                    match self.bit_for(shape, element)? {
                        Some(bits) => self.edits.write(bits, u64::MAX),
                        None => others.push(element.clone()),
                    }
                }
                self.write_code(shape, (!others.is_empty()).then(|| Value::sorted_set(others)).as_ref())
            }
        }
    }

    /// Writes a shape's own code, and clears everything inside it.
    fn write_whole(&mut self, shape: ShapeId, value: Option<&Value>) -> Attempt<()> {
        let whole = &self.shapes[shape.0 as usize];
        self.touched |= whole.all_shapes;
        whole.all_bits.iter().for_each(|bits| self.edits.write(*bits, 0));
        self.write_code(shape, value)
    }

    #[inline]
    fn write_code(&mut self, shape: ShapeId, value: Option<&Value>) -> Attempt<()> {
        let code = value.map_or(Ok(0), |value| self.code_for(shape, self.codec.encode(value)?))?;
        self.touched |= shape.bit();
        for segment in &self.shapes[shape.0 as usize].segments {
            self.edits.write(segment.bits, code.rotate_left(segment.turn));
        }
        Ok(())
    }
}
