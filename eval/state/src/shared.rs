//! The part of the layout that all workers agree on. They follow its list of changes.

use indexmap::IndexSet;
use primed_value::order::{Class, class};
use primed_value::{Attempt, Function, ShapeId, Value, function};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::pool::{Pool, Ref};
use crate::symmetry::{Permutation, permute};

/// The most parts that a variable is split into, and that a whole state is.
const MOST_PARTS: usize = 256;
const MOST_PARTS_IN_ALL: usize = 1024;
/// The most elements of one set that get a bit, and of all sets.
pub const MOST_MEMBERS: usize = 384;
const MOST_MEMBERS_IN_ALL: usize = 1024;
const MOST_CODE_BITS: usize = 32;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Form {
    /// Its code is its value.
    Whole,
    /// A function with the keys of `like`. A code other than zero is a value with other keys.
    Split { like: Ref, first: ShapeId },
    /// A set. Its code is the elements that have no bit, or a value that is not a set.
    Members,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub form: Form,
    pub parent: Option<ShapeId>,
    pub dictionary: IndexSet<Ref, FxBuildHasher>,
    pub members: IndexSet<Ref, FxBuildHasher>,
    pub is_closed: bool,
    width: u32,
    classes: u32,
}

/// The first two take the next free bit.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Change {
    Widened,
    Member(Ref),
    /// No further element will get a bit.
    Closed,
    /// It has had values that cannot be compared.
    Mixed,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Shared {
    pub pool: Pool,
    pub parts: Vec<Part>,
    pub roots: Vec<Option<ShapeId>>,
    pub changes: Vec<(ShapeId, Change)>,
    members: usize,
}

/// How a value would be split.
#[derive(PartialEq)]
struct Outline(Option<(Value, Vec<Outline>)>);

impl Outline {
    fn of(value: &Value, depth: usize) -> Self {
        let parts = Function::of(value).filter(|view| depth > 0 && !view.values.is_empty()).and_then(|view| {
            let like = function::with_values(value.flat().ok()?, vec![Value::False; view.values.len()].into());
            Some((like, view.values.iter().map(|part| Self::of(part, depth - 1)).collect()))
        });
        Self(parts)
    }

    fn size(&self) -> usize {
        1 + self.0.iter().flat_map(|(_, parts)| parts).map(Self::size).sum::<usize>()
    }

    /// Whether a permutation takes each part of this outline to a part of `image`.
    fn maps_to(&self, image: &Self, permutation: &Permutation) -> bool {
        match (&self.0, &image.0) {
            (None, None) => true,
            (Some((like, parts)), Some((image_like, image_parts))) if permute(like, permutation) == *image_like => {
                let views = Function::of(like).zip(Function::of(image_like));
                parts.iter().enumerate().all(|(at, part)| {
                    let at = views.and_then(|(from, to)| to.position(&permute(&from.key(at), permutation)));
                    at.is_some_and(|at| part.maps_to(&image_parts[at], permutation))
                })
            }
            _ => false,
        }
    }
}

impl Shared {
    pub fn is_laid_out(&self) -> bool {
        !self.roots.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.pool.bytes() + self.parts.iter().map(|part| 26 * part.dictionary.capacity()).sum::<usize>()
    }

    /// Makes a layout that was read from a file ready for use, and says whether it is sound.
    pub fn reindex(&mut self, variables: usize) -> bool {
        let count = self.parts.len() as u32;
        let mut used = vec![(0, 0); self.parts.len()];
        for (shape, change) in &self.changes {
            let Some((width, members)) = used.get_mut(shape.0 as usize) else { return false };
            *width += u32::from(matches!(change, Change::Widened));
            *members += usize::from(matches!(change, Change::Member(_)));
        }
        if !self.pool.reindex() {
            return false;
        }
        let is_sound = |((part, (width, members)), own): ((&Part, &(u32, usize)), u32)| {
            let has_parts = match part.form {
                Form::Split { like, first } => Function::of(&self.pool.value(like, &mut Default::default()))
                    .is_some_and(|like| first.0 > own && like.values.len() <= count.saturating_sub(first.0) as usize),
                _ => true,
            };
            has_parts
                && part.parent.is_none_or(|parent| parent.0 < own)
                && (part.width, part.members.len()) == (*width, *members)
                && *width as usize <= MOST_CODE_BITS
                && *members <= MOST_MEMBERS
        };
        self.parts.iter().zip(&used).zip(0..).all(is_sound)
            && used.iter().map(|(_, members)| members).sum::<usize>() == self.members
            && self.members <= MOST_MEMBERS_IN_ALL
            && (self.roots.is_empty() || self.roots.len() == variables)
            && self.roots.iter().flatten().all(|root| root.0 < count)
    }

    /// The most words that a state can come to take.
    pub fn capacity(&self) -> usize {
        (self.parts.len() * MOST_CODE_BITS + MOST_MEMBERS_IN_ALL).div_ceil(64)
    }

    /// Splits the variables as they are in a first state. Those without a value are not part of the state.
    pub fn lay_out(&mut self, first: &[Value], permutations: &[Permutation]) -> Attempt<()> {
        for value in first {
            let root = (!value.is_unset()).then(|| self.add_part(None));
            self.roots.push(root);
            let Some(root) = root else { continue };
            if value.is_set() {
                self.reform(root, Form::Members);
                continue;
            }
            let room = MOST_PARTS.min(MOST_PARTS_IN_ALL.saturating_sub(self.parts.len()));
            let fits = |outline: &Outline| {
                outline.size() <= room && permutations.iter().all(|permutation| outline.maps_to(outline, permutation))
            };
            let outline = (1..=6).rev().map(|depth| Outline::of(value, depth)).find(fits);
            self.split(root, &outline.unwrap_or(Outline(None)), !permutations.is_empty())?;
        }
        Ok(())
    }

    fn add_part(&mut self, parent: Option<ShapeId>) -> ShapeId {
        let (dictionary, members) = Default::default();
        self.parts.push(Part {
            form: Form::Whole,
            parent,
            dictionary,
            members,
            is_closed: false,
            width: 0,
            classes: 0,
        });
        ShapeId(self.parts.len() as u32 - 1)
    }

    /// Also sets code zero aside.
    fn reform(&mut self, shape: ShapeId, form: Form) {
        let part = &mut self.parts[shape.0 as usize];
        part.form = form;
        part.dictionary.insert(Ref::NOTHING);
    }

    fn split(&mut self, shape: ShapeId, outline: &Outline, is_symmetric: bool) -> Attempt<()> {
        let Some((like, parts)) = &outline.0 else {
            // The image of a state is worked out from its codes, so one that is not in use must have none.
            if is_symmetric {
                self.reform(shape, Form::Whole);
            }
            return Ok(());
        };
        let shapes: Vec<ShapeId> = parts.iter().map(|_| self.add_part(Some(shape))).collect();
        let like = self.pool.intern(like)?;
        self.reform(shape, Form::Split { like, first: shapes[0] });
        shapes.iter().zip(parts).try_for_each(|(shape, part)| self.split(*shape, part, is_symmetric))
    }

    pub fn code(&mut self, shape: ShapeId, value: &Value) -> Attempt<(u32, Ref)> {
        let reference = self.pool.intern(value)?;
        let part = &mut self.parts[shape.0 as usize];
        let code = part.dictionary.insert_full(reference).0;
        if code >> part.width != 0 {
            part.width += 1;
            self.changes.push((shape, Change::Widened));
        }
        let own = match part.form {
            Form::Whole => 0,
            Form::Split { .. } => 1 << Class::Function as u32,
            Form::Members => 1 << Class::Set as u32,
        };
        let classes = part.classes | own | if value.is_untyped_model() { 0 } else { 1 << class(value) as u32 };
        if classes.count_ones() > 1 && part.classes.count_ones() <= 1 {
            self.changes.push((shape, Change::Mixed));
        }
        part.classes = classes;
        Ok((code as u32, reference))
    }

    /// Gives bits to all of these elements, or closes the set.
    pub fn admit(&mut self, shape: ShapeId, elements: &[Value]) -> Attempt<()> {
        let references = elements.iter().map(|element| self.pool.intern(element)).collect::<Attempt<Vec<_>>>()?;
        let part = &mut self.parts[shape.0 as usize];
        if part.is_closed || references.iter().all(|reference| part.members.contains(reference)) {
            return Ok(());
        }
        if part.members.len() + elements.len() > MOST_MEMBERS || self.members + elements.len() > MOST_MEMBERS_IN_ALL {
            part.is_closed = true;
            self.changes.push((shape, Change::Closed));
            return Ok(());
        }
        for reference in references {
            if part.members.insert(reference) {
                self.members += 1;
                self.changes.push((shape, Change::Member(reference)));
            }
        }
        Ok(())
    }
}
