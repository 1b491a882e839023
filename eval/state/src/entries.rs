//! Reads and changes a collection key by key.
//!
//! Each function here gives `None` if the value is no collection of the right sort, or must be built to tell.

use std::rc::Rc;

use primed_value::{Edited, Kind, Patch, Place, ShapeId, Sort, Value};
use smallvec::SmallVec;

use crate::Packed;
use crate::collection::{Ask, Item, Nature};
use crate::members::Selection;
use crate::pool::Ref;

/// A change of more keys than this is made to the whole value.
const MOST_CHANGES: usize = 32;

fn patched(edited: Edited) -> Option<Value> {
    (edited.changes.len() <= MOST_CHANGES).then(|| Value::Patch(Rc::new(Patch::Entries(edited))))
}

impl Packed {
    /// The place of a collection, and its changes.
    #[inline]
    fn queried<'a>(&self, value: &'a Value) -> Option<(Place, Option<&'a Edited>)> {
        let (place, edited) = match value {
            Value::Place(place) => (*place, None),
            Value::Patch(patch) if let Patch::Entries(edited) = &**patch => (edited.base, Some(edited)),
            _ => return None,
        };
        self.is_queried(place).then_some((place, edited))
    }

    #[inline]
    pub fn is_collection(&self, value: &Value) -> bool {
        self.queried(value).is_some()
    }

    pub fn is_sequence(&mut self, value: &Value) -> bool {
        self.edited(value, Sort::Sequence).is_some()
    }

    pub(crate) fn nature(&mut self, place: Place) -> Option<Nature> {
        let loaded = self.load(place.shape())?;
        self.log_query(place.shape(), Ask::Nature);
        Some(loaded.nature)
    }

    /// The collection as one with changes, if it is of this sort.
    fn edited(&mut self, value: &Value, sort: Sort) -> Option<Edited> {
        let (base, edited) = self.queried(value)?;
        let wanted = match sort {
            Sort::Set => Nature::SET,
            Sort::Function => Nature::FUNCTION,
            Sort::Sequence => Nature::SEQUENCE,
            Sort::Bag => Nature::BAG,
        };
        match edited {
            Some(edited) => {
                (edited.sort == sort || (sort == Sort::Function && edited.sort != Sort::Set)).then(|| edited.clone())
            }
            None => {
                self.nature(base)?.contains(wanted).then(|| Edited { base, sort, dropped: 0, changes: SmallVec::new() })
            }
        }
    }

    /// The value at a key, unless only `Has` is asked. The outer `None` is for what cannot be told.
    fn look_for(&mut self, whole: &Value, key: &Value, wanted: Nature, ask: fn(Ref) -> Ask) -> Option<Option<Value>> {
        let (place, edited) = self.queried(whole)?;
        let mut key = key.clone();
        if let Some(edited) = edited {
            if (edited.sort == Sort::Set) != (wanted == Nature::SET) {
                return None;
            }
            if let Some((_, value)) = edited.changes.iter().find(|(changed, _)| *changed == key) {
                return Some(value.clone());
            }
            if edited.dropped > 0 {
                let Value::Int(index @ 1..) = key else { return None };
                key = Value::Int(index.checked_add(edited.dropped.into())?);
            }
        }
        let key = self.admit_key(place.shape(), &key)?;
        let loaded = self.load(place.shape())?;
        self.log_query(place.shape(), ask(key));
        let found = self
            .items(Some(loaded).filter(|loaded| loaded.nature.contains(wanted))?)
            .iter()
            .find(|item| item.key == key);
        match found.map(|item| item.value) {
            Some(value) if ask(key) == Ask::At(key) => self.codec.decode(value).ok().map(Some),
            found => Some(found.map(|_| Value::True)),
        }
    }

    /// The value of a function at a key, or `Some(None)` outside its domain.
    #[inline]
    pub fn entry(&mut self, function: &Value, key: &Value) -> Option<Option<Value>> {
        self.queried(function)?;
        self.look_for(function, key, Nature::FUNCTION, Ask::At)
    }

    pub fn has_key(&mut self, function: &Value, key: &Value) -> Option<bool> {
        self.look_for(function, key, Nature::FUNCTION, Ask::Has).map(|found| found.is_some())
    }

    pub(crate) fn has_element(&mut self, set: &Value, element: &Value) -> Option<bool> {
        match set {
            Value::Patch(patch) if let Patch::Keys(place) = **patch => self.has_key(&Value::Place(place), element),
            _ => self.look_for(set, element, Nature::SET, Ask::Has).map(|found| found.is_some()),
        }
    }

    fn change(&mut self, edited: &mut Edited, key: &Value, value: Option<Value>) -> Option<()> {
        self.admit_key(edited.base.shape(), key)?;
        edited.changes.retain(|(changed, _)| changed != key);
        edited.changes.push((key.clone(), value));
        Some(())
    }

    pub(crate) fn with_elements(&mut self, set: &Value, elements: &[Value], are_in: bool) -> Option<Value> {
        let mut edited = self.edited(set, Sort::Set).filter(|_| elements.len() <= MOST_CHANGES)?;
        elements.iter().try_for_each(|element| self.change(&mut edited, element, are_in.then_some(Value::True)))?;
        patched(edited)
    }

    /// For a key at which [`Self::entry`] has found a value.
    pub fn with_entry(&mut self, function: &Value, key: &Value, value: Value) -> Option<Value> {
        let (base, edited) = self.queried(function)?;
        let mut edited =
            edited.cloned().unwrap_or(Edited { base, sort: Sort::Function, dropped: 0, changes: SmallVec::new() });
        if edited.sort == Sort::Bag {
            edited.sort = Sort::Function;
        }
        self.change(&mut edited, key, Some(value))?;
        patched(edited)
    }

    /// A function with these keys put in, or taken out.
    pub fn with_entries(&mut self, function: &Value, changes: &[(Value, Option<Value>)]) -> Option<Value> {
        let mut edited = Edited {
            sort: Sort::Function,
            ..self.edited(function, Sort::Function).filter(|_| changes.len() <= MOST_CHANGES)?
        };
        changes.iter().try_for_each(|(key, value)| self.change(&mut edited, key, value.clone()))?;
        patched(edited)
    }

    /// A bag with so many more copies of each key, which may be fewer than none.
    pub fn with_copies(&mut self, bag: &Value, changes: &[(Value, i64)]) -> Option<Value> {
        let mut edited = self.edited(bag, Sort::Bag).filter(|_| changes.len() <= MOST_CHANGES)?;
        for (key, more) in changes {
            let count = self.entry(bag, key)?.map_or(Some(0), |count| count.clamped().ok())?.checked_add(*more)?;
            self.change(&mut edited, key, (count > 0).then_some(Value::Int(count)))?;
        }
        patched(edited)
    }

    fn size_of(&mut self, edited: &Edited) -> Option<usize> {
        let (shape, base) = (edited.base.shape(), Value::Place(edited.base));
        let loaded = self.load(shape)?;
        self.log_query(shape, Ask::Size);
        let size = self.items(loaded).len().checked_sub(edited.dropped as usize)?;
        edited.changes.iter().try_fold(size, |size, (key, value)| match (edited.sort, key) {
            (Sort::Sequence, Value::Int(index)) => Some(size.max(*index as usize)),
            (Sort::Set, _) => (size + usize::from(value.is_some())).checked_sub(self.has_element(&base, key)?.into()),
            _ => None,
        })
    }

    /// Of a sequence.
    #[inline]
    pub fn length(&mut self, sequence: &Value) -> Option<usize> {
        self.queried(sequence)?;
        self.edited(sequence, Sort::Sequence).and_then(|edited| self.size_of(&edited))
    }

    /// Of a set, or of the domain of a function.
    pub fn cardinality(&mut self, set: &Value) -> Option<usize> {
        let edited = match set {
            Value::Patch(patch) if let Patch::Keys(place) = **patch => {
                self.edited(&Value::Place(place), Sort::Function)
            }
            _ => self.edited(set, Sort::Set),
        };
        self.size_of(&edited?)
    }

    /// Whether it equals an untyped model value or something empty, where its sort or its size decides that.
    pub fn equals_empty(&mut self, whole: &Value, other: &Value) -> Option<bool> {
        let (place, None) = self.queried(whole)? else { return None };
        match other.kind() {
            Some(Kind::Set(_)) => self.cardinality(whole).map(|size| size == 0),
            Some(_) => {
                self.edited(whole, Sort::Function).and_then(|edited| self.size_of(&edited)).map(|size| size == 0)
            }
            None => (!self.nature(place)?.is_empty()).then_some(false),
        }
    }

    pub fn appended(&mut self, sequence: &Value, last: Value) -> Option<Value> {
        let mut edited = self.edited(sequence, Sort::Sequence)?;
        let length = self.size_of(&edited)?;
        self.change(&mut edited, &Value::from(length + 1), Some(last))?;
        patched(edited)
    }

    pub fn tail(&mut self, sequence: &Value) -> Option<Value> {
        let edited = self.edited(sequence, Sort::Sequence).filter(|edited| edited.changes.is_empty())?;
        self.has_key(sequence, &Value::Int(1)).filter(|has_head| *has_head)?;
        patched(Edited { dropped: edited.dropped + 1, ..edited })
    }

    /// The domain of a function, which is not read yet.
    pub fn domain(&mut self, function: &Value) -> Option<Value> {
        let (place, None) = self.queried(function)? else { return None };
        self.nature(place)?.contains(Nature::FUNCTION).then(|| Value::Patch(Rc::new(Patch::Keys(place))))
    }

    /// If the set is just the keys of a collection: that part, and whether it is a set or a function.
    pub fn keys_in(&mut self, set: &Value) -> Option<(ShapeId, Nature)> {
        match set {
            Value::Patch(patch) if let Patch::Keys(place) = **patch => {
                self.is_queried(place).then_some((place.shape(), Nature::FUNCTION))
            }
            Value::Place(place) if self.is_queried(*place) => {
                self.nature(*place)?.contains(Nature::SET).then_some((place.shape(), Nature::SET))
            }
            _ => None,
        }
    }

    /// The next key of a collection that a selection has not been told about, with its number.
    pub fn unsifted_key(&mut self, shape: ShapeId, selection: &mut Selection) -> Option<(u32, Value)> {
        let verdicts = &mut self.collections.verdicts;
        let number = *selection.number.get_or_insert_with(|| {
            verdicts.push(Vec::new());
            verdicts.len() as u32 - 1
        });
        let (loaded, verdicts) = (self.load(shape)?, &self.collections.verdicts[number as usize]);
        let item =
            *self.items(loaded).iter().find(|item| !matches!(verdicts.get(item.number as usize), Some(Some(_))))?;
        Some((item.number, self.key_value(shape, item).clone()))
    }

    pub fn sift_key(&mut self, selection: &Selection, key: u32, matters: bool) {
        if let Some(verdicts) = selection.number.map(|number| &mut self.collections.verdicts[number as usize]) {
            verdicts.resize(verdicts.len().max(key as usize + 1), None);
            verdicts[key as usize] = Some(matters);
        }
    }

    /// The keys that matter, once the selection has been told about all.
    pub fn selected_keys(&mut self, shape: ShapeId, selection: &Selection) -> Option<Value> {
        let (loaded, number) = (self.load(shape)?, selection.number?);
        self.log_query(shape, Ask::Select(number));
        let matters =
            |item: &&Item| self.collections.verdicts[number as usize].get(item.number as usize) != Some(&Some(false));
        Some(Value::sorted_set(
            self.items(loaded)
                .iter()
                .filter(matters)
                .map(|item| self.key_value(shape, *item).clone())
                .collect::<Vec<_>>(),
        ))
    }
}
