//! Parts of a packed state that stand in for their values, so that an evaluation reads only what it needs.

use std::rc::Rc;

use primed_value::{
    Attempt, Block, Function, Kind, MapStyle, Patch, Place, ShapeId, Value, function, internal, order, set,
};
use smallvec::SmallVec;

use crate::collection::Nature;
use crate::layout::Inside;
use crate::{Bits, Packed};

impl Packed {
    #[inline]
    pub fn build(&mut self, place: Place) -> Attempt<Value> {
        match self.shape(place.shape()).inside {
            Inside::Nothing => {
                let code = self.code(place.shape(), place.block());
                self.note_whole(place);
                self.value_of(place.shape(), code)
            }
            _ => self.build_whole(place),
        }
    }

    fn build_whole(&mut self, place: Place) -> Attempt<Value> {
        let (shape, block) = (place.shape(), place.block());
        self.touched |= self.shape(shape).all_shapes;
        self.note_whole(place);
        let count = self.shape(shape).all_bits.len();
        let key: SmallVec<[u64; 2]> = (0..count).map(|at| self.read(block, self.shape(shape).all_bits[at])).collect();
        let (known, value) = &self.shape(shape).built[block as usize];
        if *known == key && !value.is_unset() {
            return Ok(value.clone());
        }
        let code = self.code(shape, block);
        let rest = (code != 0).then(|| self.value_of(shape, code)).transpose()?;
        let value = match (&self.shape(shape).inside, rest) {
            (Inside::Parts { like, first, count }, None) => {
                let (like, first) = (like.clone(), *first);
                function::with_values(
                    &like,
                    (0..*count).map(|at| self.build(Place::new(first.plus(at), block))).collect::<Attempt<_>>()?,
                )
            }
            (Inside::Members(members), rest) if rest.as_ref().is_none_or(Value::is_set) => {
                let mut elements = self.elements_at(shape, block, &members.bits.clone());
                if let Some(Kind::Set(others)) = rest.as_ref().and_then(Value::kind) {
                    elements.extend_from_slice(others);
                    elements.sort();
                }
                Value::sorted_set(elements)
            }
            (_, rest) => rest.ok_or_else(|| internal("a part of a state has no value"))?,
        };
        self.shape_mut(shape).built[block as usize] = (key, value.clone());
        Ok(value)
    }

    #[inline]
    pub fn force(&mut self, value: Value) -> Attempt<Value> {
        match value {
            Value::Place(place) => self.build(place),
            Value::Patch(patch) => self.build_patched(&patch),
            plain => Ok(plain),
        }
    }

    fn build_patched(&mut self, patch: &Patch) -> Attempt<Value> {
        match patch {
            Patch::Parts(base, changes) => {
                let Inside::Parts { like, first, count } = &self.shape(base.shape()).inside else {
                    return Err(internal("a part was changed in something that has none"));
                };
                let (like, first) = (like.clone(), *first);
                let parts = (0..*count).map(|at| self.force(part(first, base.block(), changes, at)));
                Ok(function::with_values(&like, parts.collect::<Attempt<_>>()?))
            }
            Patch::Members(base, changes) => {
                let mut elements = set::items(&self.build(*base)?)?.to_vec();
                for (element, is_in) in changes {
                    match (elements.binary_search(element), is_in) {
                        (Ok(at), false) => drop(elements.remove(at)),
                        (Err(at), true) => elements.insert(at, element.clone()),
                        _ => {}
                    }
                }
                Ok(Value::sorted_set(elements))
            }
            Patch::Entries(edited) => {
                let whole = self.build(edited.base)?;
                let changed = self.rewrite_of(edited)?.applied_to(&self.codec.pool, self.codec.encode(&whole)?)?;
                self.codec.decode(changed)
            }
            // Whatever lists the keys goes on to most of the values, so one read of the whole is the cheaper.
            Patch::Keys(place) => function::domain(&self.build(*place)?),
        }
    }

    /// A function that is known part by part: its place, and the parts that differ from those of the place.
    #[inline]
    fn split<'a>(&mut self, value: &'a Value) -> Option<(Place, &'a [(u32, Value)])> {
        match value {
            Value::Place(place) if matches!(self.shape(place.shape()).inside, Inside::Parts { .. }) => {
                let has_parts = match self.is_queried(*place) {
                    true => self.nature(*place)?.contains(Nature::PARTS),
                    false => self.code(place.shape(), place.block()) == 0,
                };
                has_parts.then_some((*place, &[]))
            }
            Value::Patch(patch) if let Patch::Parts(base, changes) = &**patch => Some((*base, changes)),
            _ => None,
        }
    }

    /// The part under these keys, if every function on the way has only ever had the keys of its parts.
    #[inline(always)]
    pub fn place_at(&mut self, whole: Place, keys: &[Value]) -> Option<Place> {
        let mut at = whole.shape();
        for key in keys {
            let shape = &self.shapes[at.0 as usize];
            let (Inside::Parts { like, first, .. }, true) = (&shape.inside, shape.segments.is_empty()) else {
                return None;
            };
            self.touched |= at.bit();
            at = first.plus(Function::flat(like)?.position(key)? as u32);
        }
        Some(Place::new(at, whole.block()))
    }

    fn differs(&mut self, among: &[Bits]) -> bool {
        among.iter().any(|bits| bits.mask != 0 && self.read(Block::Diff, *bits) != 0)
    }

    /// Equality that does not read what both sides take from one part, but only whether that part changed.
    pub fn same(&mut self, a: Value, b: Value) -> Attempt<bool> {
        match (&a, &b) {
            (Value::Place(x), Value::Place(y)) if x == y => return Ok(true),
            (Value::Place(x), Value::Place(y)) if x.shape() == y.shape() && !self.shape(x.shape()).is_mixed => {
                self.touched |= self.shape(x.shape()).all_shapes;
                return Ok(!self.differs(&self.shape(x.shape()).all_bits.clone()));
            }
            (Value::Place(x), Value::Patch(patch))
                if let Patch::Members(base, changes) = &**patch
                    && let Some(same) = self.same_members(*x, *base, changes) =>
            {
                return Ok(same);
            }
            _ => {}
        }
        if let Some((x, x_changes)) = self.split(&a)
            && let Some((y, y_changes)) = self.split(&b)
            && x.shape() == y.shape()
            && let Inside::Parts { first, count, .. } = self.shape(x.shape()).inside
        {
            for at in 0..count {
                if !self.same(part(first, x.block(), x_changes, at), part(first, y.block(), y_changes, at))? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        order::equal(&self.force(a)?, &self.force(b)?)
    }

    fn same_members(&mut self, place: Place, base: Place, changes: &[(Value, bool)]) -> Option<bool> {
        if place.shape() != base.shape() || place == base || !self.is_all_bits(place) {
            return None;
        }
        let mut others = self.members(place.shape())?.bits.clone();
        for (element, is_in) in changes {
            let bit = self.members(place.shape())?.bit_of(element);
            if bit.is_some_and(|bit| self.read(place.block(), bit) != 0) != *is_in {
                return Some(false);
            }
            for (bits, bit) in others.iter_mut().filter_map(|bits| Some((bits, bit?))) {
                bits.mask &= if bits.word == bit.word { !bit.mask } else { u64::MAX };
            }
        }
        Some(!self.differs(&others))
    }
}

#[inline]
fn part(first: ShapeId, block: Block, changes: &[(u32, Value)], at: u32) -> Value {
    match changes.iter().find(|(changed, _)| *changed == at) {
        Some((_, value)) => value.clone(),
        None => Value::Place(Place::new(first.plus(at), block)),
    }
}

impl Packed {
    /// A function with the same keys, if that can be had without reading the values.
    pub fn keys_of(&mut self, whole: &Value) -> Option<Value> {
        let (place, _) = self.split(whole)?;
        match &self.shape(place.shape()).inside {
            Inside::Parts { like, .. } => Some(like.clone()),
            _ => None,
        }
    }

    /// The position of a key and the part there. `None` if the function must be built to tell.
    #[inline]
    pub fn part_of(&mut self, whole: &Value, key: &Value) -> Option<(u32, Value)> {
        let (place, changes) = self.split(whole)?;
        let Inside::Parts { like, first, .. } = &self.shape(place.shape()).inside else { return None };
        let at = Function::flat(like)?.position(key)? as u32;
        Some((at, part(*first, place.block(), changes, at)))
    }

    /// The function with these values. If they are mostly those of a place, as in `[i \in S |-> IF i = k THEN e ELSE
    /// f[i]]`, it is a patch.
    pub fn function_of_places(&mut self, style: MapStyle, keys: &Value, values: Vec<Value>) -> Attempt<Value> {
        let like = function::over(style, keys, vec![Value::False; values.len()]);
        let base = values.iter().zip(0..).find_map(|(value, at)| {
            let place = match value {
                Value::Place(place) => *place,
                Value::Patch(patch) => patch.base(),
                _ => return None,
            };
            let parent = self.shape(place.shape()).parent?;
            let Inside::Parts { like: own, first, .. } = &self.shape(parent).inside else { return None };
            let styles = [own, &like].map(|function| Function::flat(function).map(|view| view.style));
            (first.plus(at) == place.shape() && *own == like && styles[0] == styles[1])
                .then(|| (Place::new(parent, place.block()), *first))
        });
        // A part has a place only while the code of its whole is zero, as a patch needs.
        let Some((base, first)) = base else {
            return Ok(function::with_values(
                &like,
                values.into_iter().map(|value| self.force(value)).collect::<Attempt<_>>()?,
            ));
        };
        let is_changed = |(at, value): &(u32, Value)| !matches!(value, Value::Place(place) if *place == Place::new(first.plus(*at), base.block()));
        Ok(Value::Patch(Rc::new(Patch::Parts(base, (0..).zip(values).filter(is_changed).collect()))))
    }

    /// For a function that [`Self::part_of`] could look into.
    pub fn with_part(&mut self, whole: &Value, at: u32, value: Value) -> Attempt<Value> {
        let (place, changes) =
            self.split(whole).ok_or_else(|| internal("a part was changed in something that has none"))?;
        let others = changes.iter().filter(|(changed, _)| *changed != at).cloned();
        Ok(Value::Patch(Rc::new(Patch::Parts(place, others.chain([(at, value)]).collect()))))
    }
}
