//! The part of the layout that all workers agree on. They follow its list of changes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use primed_value::order::Class;
use primed_value::{Attempt, Function, ShapeId, Value, function};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::codec::Codec;
use crate::group::{Group, Permutation};
use crate::pool::{Pool, Ref, SharedPool};
use crate::tuning::{MOST_MEMBERS, MOST_MEMBERS_IN_ALL, Tuning};

/// A code is a place in the dictionary, or past its end by a reference.
const MOST_CODE_BITS: usize = 33;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum PartForm {
    /// Its code is its value.
    Whole,
    /// A function with the keys of `like`. A code other than zero is a value with other keys.
    Split { like: Ref, first: ShapeId },
    /// A set. Its code is the elements that have no bit, or a value that is not a set.
    Members,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub form: PartForm,
    pub parent: Option<ShapeId>,
    pub dictionary: IndexSet<Ref, FxBuildHasher>,
    pub members: IndexSet<Ref, FxBuildHasher>,
    pub is_closed: bool,
    pub is_full: bool,
    pub width: u32,
    pub classes: u32,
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
    /// Its dictionary takes no further value.
    Filled,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Shared {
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
    fn maps_to(&self, image: &Self, group: &Group, permutation: &Permutation) -> bool {
        match (&self.0, &image.0) {
            (None, None) => true,
            (Some((like, parts)), Some((image_like, image_parts)))
                if group.permute(like, permutation) == *image_like =>
            {
                let views = Function::of(like).zip(Function::of(image_like));
                parts.iter().enumerate().all(|(at, part)| {
                    let at = views.and_then(|(from, to)| to.position(&group.permute(&from.key(at), permutation)));
                    at.is_some_and(|at| part.maps_to(&image_parts[at], group, permutation))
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

    /// For a layout that was read from a file.
    pub fn is_sound(&self, codec: &mut Codec, variables: usize) -> bool {
        let count = self.parts.len() as u32;
        let mut used = vec![(0, 0); self.parts.len()];
        for (shape, change) in &self.changes {
            let Some((width, members)) = used.get_mut(shape.0 as usize) else { return false };
            *width += u32::from(matches!(change, Change::Widened));
            *members += usize::from(matches!(change, Change::Member(_)));
        }

        let is_sound = |((part, (width, members)), own): ((&Part, &(u32, usize)), u32)| {
            let has_parts = match part.form {
                PartForm::Split { like, first } => Function::of(&codec.decode(like).unwrap_or(Value::False))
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
    pub fn lay_out(&mut self, first: &[Value], codec: &Codec, group: &Group, tuning: &Tuning) -> Attempt<()> {
        for value in first {
            let root = (!value.is_unset()).then(|| self.add_part(None));
            self.roots.push(root);
            let Some(root) = root else { continue };
            if value.is_set() {
                self.reform(root, PartForm::Members);
                continue;
            }
            let room = tuning.most_parts.min((4 * tuning.most_parts).saturating_sub(self.parts.len()));
            let fits = |outline: &Outline| {
                outline.size() <= room
                    && group.generators.iter().all(|generator| outline.maps_to(outline, group, generator))
            };
            let outline = (1..=6).rev().map(|depth| Outline::of(value, depth)).find(fits);
            self.split(root, &outline.unwrap_or(Outline(None)), codec, !group.is_trivial())?;
            if tuning.divides_inner_sets && group.is_trivial() {
                self.divide_sets(root, value);
            }
        }
        Ok(())
    }

    fn divide_sets(&mut self, shape: ShapeId, value: &Value) {
        match (self.parts[shape.0 as usize].form, Function::of(value)) {
            (PartForm::Split { first, .. }, Some(whole)) => {
                whole.values.iter().zip(0..).for_each(|(part, at)| self.divide_sets(first.plus(at), part));
            }
            _ if value.is_set() => self.reform(shape, PartForm::Members),
            _ => {}
        }
    }

    pub fn widen_constants(&mut self) {
        for (part, shape) in self.parts.iter_mut().zip(0..) {
            if matches!(part.form, PartForm::Whole) && part.width == 0 {
                part.width = 1;
                self.changes.push((ShapeId(shape), Change::Widened));
            }
        }
    }

    fn add_part(&mut self, parent: Option<ShapeId>) -> ShapeId {
        let (dictionary, members) = Default::default();
        self.parts.push(Part {
            form: PartForm::Whole,
            parent,
            dictionary,
            members,
            is_closed: false,
            is_full: false,
            width: 0,
            classes: 0,
        });
        ShapeId(self.parts.len() as u32 - 1)
    }

    /// Also sets code zero aside.
    fn reform(&mut self, shape: ShapeId, form: PartForm) {
        let part = &mut self.parts[shape.0 as usize];
        part.form = form;
        part.dictionary.insert(Ref::NOTHING);
    }

    fn split(&mut self, shape: ShapeId, outline: &Outline, codec: &Codec, is_symmetric: bool) -> Attempt<()> {
        let Some((like, parts)) = &outline.0 else {
            // The image of a state is worked out from its codes, so one that is not in use must have none.
            if is_symmetric {
                self.reform(shape, PartForm::Whole);
            }
            return Ok(());
        };
        let shapes: Vec<ShapeId> = parts.iter().map(|_| self.add_part(Some(shape))).collect();
        let like = codec.encode(like)?;
        self.reform(shape, PartForm::Split { like, first: shapes[0] });
        shapes.iter().zip(parts).try_for_each(|(shape, part)| self.split(*shape, part, codec, is_symmetric))
    }

    /// `class` has a bit for the kind of the value.
    pub fn code(&mut self, shape: ShapeId, reference: Ref, class: u32, tuning: &Tuning) -> u64 {
        let part = &mut self.parts[shape.0 as usize];
        if !part.is_full && part.dictionary.len() >= tuning.dictionary && !part.dictionary.contains(&reference) {
            part.is_full = true;
            self.changes.push((shape, Change::Filled));
        }
        let code = match part.is_full {
            true => part
                .dictionary
                .get_index_of(&reference)
                .map_or(part.dictionary.len() as u64 + u64::from(reference.0), |at| at as u64),
            false => part.dictionary.insert_full(reference).0 as u64,
        };
        while code >> part.width != 0 {
            part.width += 1;
            self.changes.push((shape, Change::Widened));
        }
        let own = match part.form {
            PartForm::Whole => 0,
            PartForm::Split { .. } => 1 << Class::Function as u32,
            PartForm::Members => 1 << Class::Set as u32,
        };
        let classes = part.classes | own | class;
        if classes.count_ones() > 1 && part.classes.count_ones() <= 1 {
            self.changes.push((shape, Change::Mixed));
        }
        part.classes = classes;
        code
    }

    /// Gives bits to all of these elements. It closes the set if there is no room, or if they were too many to list.
    pub fn admit(&mut self, shape: ShapeId, elements: Option<&[Ref]>, tuning: &Tuning) {
        let part = &mut self.parts[shape.0 as usize];
        if part.is_closed || elements.is_some_and(|all| all.iter().all(|element| part.members.contains(element))) {
            return;
        }
        let room = tuning
            .most_members
            .min(MOST_MEMBERS)
            .saturating_sub(part.members.len())
            .min(MOST_MEMBERS_IN_ALL - self.members);
        let Some(elements) = elements.filter(|all| all.len() <= room) else {
            part.is_closed = true;
            return self.changes.push((shape, Change::Closed));
        };
        for element in elements {
            if part.members.insert(*element) {
                self.members += 1;
                self.changes.push((shape, Change::Member(*element)));
            }
        }
    }
}

/// What the workers of one search share of its states.
#[derive(Default)]
pub struct StateSpace {
    pub pool: Arc<SharedPool>,
    pub group: Group,
    pub tuning: Tuning,
    layout: Mutex<Shared>,
    /// One more than the number of its changes once it is laid out. A worker that has seen so many needs no lock.
    pub(crate) version: AtomicUsize,
}

/// The shared layout, for one worker at a time.
pub(crate) struct Locked<'a>(MutexGuard<'a, Shared>, &'a AtomicUsize);

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.1.store(self.0.changes.len() + usize::from(self.0.is_laid_out()), Ordering::Release);
    }
}

impl std::ops::Deref for Locked<'_> {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl std::ops::DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Shared {
        &mut self.0
    }
}

impl StateSpace {
    pub fn new(group: Group, tuning: Tuning) -> Self {
        Self { group, tuning, ..Self::default() }
    }

    pub(crate) fn layout(&self) -> Locked<'_> {
        Locked(self.layout.lock().unwrap_or_else(PoisonError::into_inner), &self.version)
    }

    pub fn bytes(&self) -> usize {
        self.pool.bytes() + self.layout().parts.iter().map(|part| 24 * part.dictionary.capacity()).sum::<usize>()
    }

    /// Whether some part has outgrown its dictionary or its bits.
    pub fn has_collections(&self) -> bool {
        self.layout().parts.iter().any(|part| part.is_full || part.is_closed)
    }

    /// All that is needed to make sense of the states so far. No worker may be busy.
    pub fn snapshot(&self) -> postcard::Result<Vec<u8>> {
        let layout = self.layout();
        postcard::to_stdvec(&(self.pool.to_words(), &*layout))
    }

    /// Fills a new space from a snapshot, and says whether that has any state. `None` if it is not sound.
    pub fn restore(&self, snapshot: &[u8], variables: usize) -> Option<bool> {
        let (words, layout): (Vec<u32>, Shared) = postcard::from_bytes(snapshot).ok()?;
        Pool::restore(self.pool.clone(), &words)?;
        let is_laid_out = layout.is_laid_out();
        *self.layout() =
            Some(layout).filter(|layout| layout.is_sound(&mut Codec::new(self.pool.clone(), 0), variables))?;
        Some(is_laid_out)
    }
}
