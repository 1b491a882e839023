//! The values that a term has in a set of states, and the elements that a set has there.

use primed_explorer::choices_of;
use primed_interp::{Binder, Choices, Term};
use primed_model::Builtin;
use primed_system::relational::{Outcome, Set};
use primed_value::{ShapeId, Value, function, listing, order, set};

use super::{Cases, Names, Stager, Way, with};
use crate::groups::{Bindings, bound};
use crate::learn::cut::{Cut, Elements, Fold};
use crate::learn::piece::{Knowledge, Sense};
use crate::learn::shape_of;

impl Stager<'_> {
    /// The knowledge covers the set.
    pub(super) fn cases_of(&mut self, known: &Knowledge, set: Set) -> Outcome<Cases> {
        let mut cases = Cases::new();
        for (at, (value, condition)) in known.values.iter().enumerate().rev() {
            // Most conditions have one value in all of a set, which is mostly the first that was seen.
            let is_only = at == 0 && cases.is_empty() && known.failing.is_empty();
            let own = if is_only { set } else { self.sets.intersection(set, *condition)? };
            self.add(&mut cases, value.clone(), own)?;
        }
        Ok(cases)
    }

    /// The states in which it is true, and those in which it is false.
    pub(super) fn truths(&mut self, mut cases: Cases) -> Outcome<(Set, Set)> {
        let [yes, no] = [Value::True, Value::False].map(|truth| cases.remove(&truth).unwrap_or_default());
        cases.into_values().try_for_each(|set| self.fail(set)).map(|()| (yes, no))
    }

    pub(super) fn test(&mut self, term: &Term, sense: Sense, names: Names, set: Set) -> Outcome<(Set, Set)> {
        self.value(term, sense, names, set).and_then(|cases| self.truths(cases))
    }

    pub(super) fn value(&mut self, term: &Term, sense: Sense, names: Names, set: Set) -> Outcome<Cases> {
        let mut cases = Cases::new();
        let piece = match (!set.is_empty()).then(|| self.way(term, sense, names, set)).transpose()? {
            None => return Ok(cases),
            Some(Way::Known(known)) => return self.cases_of(&known.borrow(), set),
            Some(Way::Cut(piece)) => piece,
        };
        let merge = |own: &mut Self, more: Cases, cases: &mut Cases| {
            more.into_iter().try_for_each(|(value, set)| own.add(cases, value, set))
        };
        self.follow(
            (&piece, names, set),
            &mut cases,
            |own, term, names, set, cases| own.value(term, sense, names, set).and_then(|more| merge(own, more, cases)),
            |own, cut, cases| own.value_by(cut, sense, names, set).and_then(|more| merge(own, more, cases)),
        )?;
        Ok(cases)
    }

    /// The parts of a junction or a quantifier, each with its names and the states for which it counts.
    pub(super) fn parts(&mut self, cut: &Cut, names: Names, set: Set) -> Outcome<Vec<(Term, Bindings, Set)>> {
        match cut {
            Cut::Junction(_, parts) => Ok(parts.iter().map(|part| (part.clone(), names.to_vec(), set)).collect()),
            Cut::Quantified(_, binder, body) | Cut::Points(binder, body) => Ok(self
                .instances(binder, names, set)?
                .into_iter()
                .map(|(_, names, set)| (body.clone(), names, set))
                .collect()),
            _ => self.fail(set).map(|()| Vec::new()),
        }
    }

    pub(super) fn instances(
        &mut self,
        binder: &Binder,
        names: Names,
        set: Set,
    ) -> Outcome<Vec<(Value, Bindings, Set)>> {
        let mut all = Vec::new();
        for (element, set) in self.members(&binder.domain, names, set)? {
            match bound(self.m, binder, element.clone(), names) {
                Some(names) => all.push((element, names, set)),
                None => self.fail(set)?,
            }
        }
        Ok(all)
    }

    fn value_by(&mut self, cut: &Cut, sense: Sense, names: Names, set: Set) -> Outcome<Cases> {
        let mut cases = Cases::new();
        match cut {
            Cut::Junction(decisive, _) | Cut::Quantified(decisive, ..) => {
                let tries_all = *decisive && sense == Sense::Guard && choices_of(self.m) == Choices::Counted;
                let mut open = set;
                for (part, names, own) in self.parts(cut, names, set)? {
                    let asked = if tries_all { own } else { self.sets.intersection(own, open)? };
                    let (yes, no) = self.test(&part, sense, &names, asked)?;
                    open = self.sets.difference(open, if *decisive { yes } else { no })?;
                }
                let decided = self.sets.difference(set, open)?;
                self.add(&mut cases, (*decisive).into(), decided)?;
                self.add(&mut cases, (!decisive).into(), open)?;
            }
            Cut::Fold(fold) => return self.fold(fold, names, set),
            Cut::First(items) => {
                let mut open = set;
                for (element, own) in self.members(items, names, set)? {
                    let first = self.sets.intersection(own, open)?;
                    self.add(&mut cases, element, first)?;
                    open = self.sets.difference(open, own)?;
                }
                self.fail(open)?;
            }
            Cut::Member(item, items) => {
                let (elements, homes): (Vec<Value>, Vec<Set>) = self.members(items, names, set)?.into_iter().unzip();
                for (item, own) in self.value(item, Sense::Value, names, set)? {
                    let Ok(place) = order::search(&elements, &item) else {
                        self.fail(own)?;
                        continue;
                    };
                    let yes = self.sets.intersection(own, place.map_or(Set::EMPTY, |at| homes[at]))?;
                    let no = self.sets.difference(own, yes)?;
                    self.add(&mut cases, Value::True, yes)?;
                    self.add(&mut cases, Value::False, no)?;
                }
            }
            Cut::Elements(elements) => {
                let members = self.members_by(elements, names, set)?;
                self.add(&mut cases, set::empty(), set)?;
                return self.accumulate(cases, members, |own, so_far, element, set| {
                    match set::insert(so_far, element) {
                        Ok(larger) => Ok(Cases::from([(larger, set)])),
                        Err(_) => own.fail(set).map(|()| Cases::new()),
                    }
                });
            }
            _ => self.fail(set)?,
        }
        Ok(cases)
    }

    /// Goes through some items, each of which counts for some states only.
    fn accumulate(
        &mut self,
        mut sums: Cases,
        items: impl IntoIterator<Item = (Value, Set)>,
        step: impl Fn(&mut Self, &Value, &Value, Set) -> Outcome<Cases>,
    ) -> Outcome<Cases> {
        for (item, counts) in items {
            for (sum, set) in std::mem::take(&mut sums) {
                let (with, without) = (self.sets.intersection(set, counts)?, self.sets.difference(set, counts)?);
                if !with.is_empty() {
                    step(self, &sum, &item, with)?
                        .into_iter()
                        .try_for_each(|(sum, set)| self.add(&mut sums, sum, set))?;
                }
                self.add(&mut sums, sum, without)?;
            }
        }
        Ok(sums)
    }

    fn fold(&mut self, fold: &Fold, names: Names, set: Set) -> Outcome<Cases> {
        let mut items = Vec::new();
        if fold.op == Builtin::FoldSet {
            items.extend(self.members(&fold.items, names, set)?);
        } else {
            for (list, set) in self.value(&fold.items, Sense::Value, names, set)? {
                match function::sequence(&list) {
                    Ok((_, list)) => items.extend(list.iter().map(|item| (item.clone(), set))),
                    Err(_) => self.fail(set)?,
                }
            }
        }
        if fold.op == Builtin::FoldRight {
            items.reverse();
        }
        let start = self.value(&fold.start, Sense::Value, names, set)?;
        self.accumulate(start, items, |own, sum, item, set| {
            let names = with(&with(names, fold.sum, sum.clone()), fold.item, item.clone());
            own.value(&fold.body, Sense::Value, &names, set)
        })
    }

    fn list(&mut self, cases: Cases, members: &mut Cases) -> Outcome<()> {
        cases.into_iter().try_for_each(|(value, set)| match listing::elements(&value) {
            Ok(mut elements) => elements.try_for_each(|element| self.add(members, element, set)),
            Err(_) => self.fail(set),
        })
    }

    fn members(&mut self, term: &Term, names: Names, set: Set) -> Outcome<Cases> {
        let mut members = Cases::new();
        self.add_members(term, names, set, &mut members).map(|()| members)
    }

    pub(super) fn bits_of(&mut self, shape: ShapeId) -> Option<Vec<(Value, u32)>> {
        self.catalogue.borrow_mut().members(&self.m.packed, shape)
    }

    fn add_members(&mut self, term: &Term, names: Names, set: Set, members: &mut Cases) -> Outcome<()> {
        if let Some(bits) = shape_of(self.m, term, names).and_then(|shape| self.bits_of(shape)) {
            return bits.into_iter().try_for_each(|(element, part)| {
                self.touched.reads.grow_and_insert(part as usize);
                let has = self.sets.cube(&[(part, 1)], &[]).and_then(|has| self.sets.intersection(set, has))?;
                self.add(members, element, has)
            });
        }
        match self.way(term, Sense::Value, names, set)? {
            Way::Known(known) => self.cases_of(&known.borrow(), set).and_then(|cases| self.list(cases, members)),
            Way::Cut(piece) => {
                self.follow((&piece, names, set), members, Self::add_members, |own, cut, members| match cut {
                    Cut::Elements(elements) => own
                        .members_by(elements, names, set)?
                        .into_iter()
                        .try_for_each(|(element, set)| own.add(members, element, set)),
                    _ => own.value_by(cut, Sense::Value, names, set).and_then(|cases| own.list(cases, members)),
                })
            }
        }
    }

    pub(super) fn members_by(&mut self, elements: &Elements, names: Names, set: Set) -> Outcome<Cases> {
        let mut members = Cases::new();
        match elements {
            Elements::Union(parts) => {
                parts.iter().try_for_each(|part| self.add_members(part, names, set, &mut members))?
            }
            Elements::Filter(binder, test) => {
                for (element, names, set) in self.instances(binder, names, set)? {
                    let (yes, _) = self.test(test, Sense::Value, &names, set)?;
                    self.add(&mut members, element, yes)?;
                }
            }
            Elements::Map(binders, body) => {
                let mut all = vec![(Value::False, names.to_vec(), set)];
                for binder in binders {
                    let inner = all.iter().map(|(_, names, set)| self.instances(binder, names, *set));
                    all = inner.collect::<Outcome<Vec<_>>>()?.concat();
                }
                for (_, names, set) in all {
                    let cases = self.value(body, Sense::Value, &names, set)?;
                    cases.into_iter().try_for_each(|(value, set)| self.add(&mut members, value, set))?;
                }
            }
        }
        // Whether elements that cannot be compared ever meet is for the whole term to say.
        if set::collect(members.keys().cloned().collect()).is_err() {
            self.fail(set)?;
        }
        Ok(members)
    }

    pub(super) fn errors(&mut self, term: &Term, names: Names, set: Set) -> Outcome<()> {
        let Way::Cut(piece) = self.way(term, Sense::Errors, names, set)? else { return Ok(()) };
        let go_on = |own: &mut Self, term: &Term, names: Names, set, (): &mut ()| own.errors(term, names, set);
        self.follow((&piece, names, set), &mut (), go_on, |own, cut, ()| match cut {
            Cut::Points(..) => {
                own.parts(cut, names, set)?.iter().try_for_each(|(body, names, set)| own.errors(body, names, *set))
            }
            Cut::Elements(elements) => own.members_by(elements, names, set).map(drop),
            _ => own.value_by(cut, Sense::Value, names, set).map(drop),
        })
    }
}
