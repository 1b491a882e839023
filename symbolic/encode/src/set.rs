//! Sets that have a guard for each possible member.

use std::rc::Rc;

use primed_circuit::Bit;
use primed_model::Builtin;
use primed_value::order::{self, Clash, Class};
use primed_value::{Value, set};

use crate::Encoder;
use crate::compare::{INCOMPARABLE, Likeness};
use crate::encoder::UNDEFINED;
use crate::merge::{Ordered, constants_first};
use crate::space::Space;
use crate::value::{Guarded, Members, Sym};

/// The most members that are gone through.
pub const MOST_LISTED: usize = 1 << 16;
/// A new member or key is replaced by its possible values if they are no more than this.
pub const MOST_SPREAD: usize = 256;
/// An operand with more members than this stays a description.
const MOST_OPERATED_ON: usize = 1 << 12;

pub const UNLISTABLE: &str = "the members of a set that is infinite or so large";

impl Members {
    /// A constant, if all of it is.
    pub fn into_value(self) -> Sym {
        let plain = |(present, member): &Guarded| member.constant().filter(|_| *present == Bit::TRUE).cloned();
        match self.all.iter().map(plain).collect::<Option<Vec<_>>>() {
            Some(items) if !self.is_mixed => Sym::Const(Value::sorted_set(items)),
            _ => Sym::Set(Rc::new(self)),
        }
    }
}

impl Encoder<'_> {
    /// Puts members in order, and joins those that are plainly the same.
    pub(crate) fn arranged(&self, mut given: Vec<Guarded>) -> Members {
        given.retain(|(present, member)| *present != Bit::FALSE && !matches!(member, Sym::Nothing));
        given.sort_by(|a, b| constants_first(&a.1, &b.1));
        let mut others: Ordered<Sym, Vec<Bit>> = Ordered::default();
        for (present, member) in given.split_off(given.partition_point(|(_, member)| member.constant().is_some())) {
            others.entry(member).or_default().push(present);
        }
        let mut clash = Clash::default();
        let same = |a: &Guarded, b: &Guarded| {
            a.1.constant().zip(b.1.constant()).is_some_and(|(a, b)| order::compare(a, b, &mut clash).is_eq())
        };
        let joined = |group: &[Guarded]| (self.c.any(group.iter().map(|(present, _)| *present)), group[0].1.clone());
        let mut all: Vec<Guarded> = given.chunk_by(same).map(joined).collect();
        let constants = all.len();
        all.extend(others.into_iter().map(|(member, guards)| (self.c.any(guards), member)));
        Members { all, constants, is_mixed: clash.or(()).is_err() }
    }

    /// The set of these, which fails where two of them cannot be compared.
    pub(crate) fn collect(&mut self, given: Vec<Guarded>) -> Sym {
        let c = self.c;
        let mut spread = Vec::new();
        for (present, member) in given {
            match self.cases(&member, MOST_SPREAD) {
                Some(cases) => {
                    spread.extend(cases.into_iter().map(|(own, case)| (c.and(present, own), Sym::Const(case))))
                }
                None => spread.push((present, member)),
            }
        }
        let members = self.arranged(spread);
        self.require_comparable(&members);
        members.into_value()
    }

    pub(crate) fn require_comparable(&mut self, members: &Members) {
        let mut clashes = Vec::new();
        for (at, (present, member)) in
            members.all.iter().enumerate().skip(if members.is_mixed { 0 } else { members.constants })
        {
            if !self.is_live() {
                return;
            }
            for (other_present, other) in &members.all[..at] {
                clashes.push(self.c.all([*present, *other_present, self.compare(member, other).clash]));
            }
        }
        self.fail_if(self.c.any(clashes), INCOMPARABLE);
    }

    /// The members of a value that is no union, unless it is no set or has more than `most`.
    pub(crate) fn listing(&mut self, set: &Sym, most: usize) -> Option<Rc<Members>> {
        match set {
            Sym::Set(members) => Some(members.clone()),
            Sym::Space(space) => self.list_space(space, most).map(Rc::new),
            Sym::Const(set) if set.is_set() => {
                let is_plain = matches!(set.kind(), Some(primed_value::Kind::Set(_) | primed_value::Kind::Tree(..)));
                if !is_plain && primed_value::symbolic::size(set).small().is_none_or(|size| size > most) {
                    let space = self.space(&Sym::Const(set.clone()))?;
                    return self.list_space(&space, most).map(Rc::new);
                }
                let all: Vec<Guarded> =
                    set::items(set).ok()?.iter().map(|item| (Bit::TRUE, Sym::Const(item.clone()))).collect();
                Some(Rc::new(Members { constants: all.len(), all, is_mixed: false }))
            }
            _ => None,
        }
    }

    /// Like [`Self::listing`], for a union too. It fails where the value is no set.
    pub(crate) fn try_members(&mut self, set: &Sym, most: usize) -> Option<Rc<Members>> {
        if set.class() == Class::Set {
            return self.listing(set, most);
        }
        let mut all = Vec::new();
        for (guard, one) in set.alternatives() {
            if one.class() != Class::Set {
                self.fail_if(guard, UNDEFINED);
                continue;
            }
            all.extend(
                self.listing(one, most)?.all.iter().map(|(own, member)| (self.c.and(guard, *own), member.clone())),
            );
        }
        Some(Rc::new(self.arranged(all)))
    }

    pub(crate) fn members(&mut self, set: &Sym) -> Rc<Members> {
        self.try_members(set, MOST_LISTED).unwrap_or_else(|| self.refuse(UNLISTABLE))
    }

    pub(crate) fn require_set(&mut self, set: &Sym) {
        let others = set.alternatives().filter(|(_, one)| one.class() != Class::Set);
        self.fail_if(self.c.any(others.map(|(guard, _)| guard)), UNDEFINED);
    }

    /// The members, of which no two that are present are equal.
    pub(crate) fn distinct(&mut self, members: &Members) -> Vec<Guarded> {
        let c = self.c;
        let mut all = members.all.clone();
        for (at, (present, member)) in all.iter_mut().enumerate().skip(members.constants) {
            let repeats =
                members.all[..at].iter().map(|(guard, other)| c.and(*guard, self.compare(member, other).equal));
            *present = c.and(*present, !c.any(repeats));
        }
        all
    }

    /// The distinct members, such that those which are present are in order.
    pub(crate) fn sorted(&mut self, members: &Members) -> Vec<Guarded> {
        let (c, mut all) = (self.c, self.distinct(members));
        for new in members.constants..all.len() {
            // The new member is carried along, and changes places with each larger one.
            let (present, mut carried) = all[new].clone();
            for (own, member) in &mut all[..new] {
                let both = c.and(present, *own);
                let swaps = c.and(both, self.under(both, |e| e.precedes(&carried, member)));
                let smaller = self.ite(swaps, carried.clone(), member.clone());
                carried = self.ite(swaps, std::mem::replace(member, smaller), carried);
            }
            all[new].1 = carried;
        }
        all
    }

    pub(crate) fn size(&mut self, members: &Members) -> Sym {
        let present: Vec<Bit> = self.distinct(members).into_iter().map(|(present, _)| present).collect();
        self.count(&present)
    }

    /// Whether the item is among the members. A clash counts only where it is not.
    pub(crate) fn search(&mut self, members: &Members, item: &Sym) -> Likeness {
        let c = self.c;
        let (mut equal, mut clash) = (Vec::new(), Vec::new());
        for (guard, one) in item.alternatives() {
            let (constants, mut rest) = members.all.split_at(members.constants);
            let mut neighbours = Clash::default();
            let place = one.constant().filter(|_| !members.is_mixed).map(|wanted| {
                constants.binary_search_by(|(_, member)| {
                    order::compare(member.constant().unwrap_or(wanted), wanted, &mut neighbours)
                })
            });
            match place.filter(|_| neighbours.or(()).is_ok()) {
                Some(place) => equal.extend(place.map(|at| c.and(guard, constants[at].0))),
                None => rest = &members.all,
            }
            for (present, member) in rest {
                let own = self.compare(one, member);
                equal.push(c.all([guard, *present, own.equal]));
                clash.push(c.all([guard, *present, own.clash]));
            }
        }
        let equal = c.any(equal);
        Likeness { equal, clash: c.and(!equal, c.any(clash)) }
    }

    pub(crate) fn contains(&mut self, set: &Sym, item: &Sym) -> Bit {
        self.test_each(set, |e, set| {
            if let (Sym::Const(set), Sym::Const(item)) = (set, item) {
                return set::contains(e.m, set, item).map_or_else(|_| e.refuse(UNDEFINED), Bit::from);
            }
            if let Some(space) = e.space(set) {
                return e.space_contains(&space, item);
            }
            let members = e.members(set);
            let found = e.search(&members, item);
            e.fail_if(found.clash, INCOMPARABLE);
            found.equal
        })
    }

    pub(crate) fn is_subset(&mut self, small: &Sym, large: &Sym) -> Bit {
        let c = self.c;
        self.require_set(large);
        let large = self.opened(large);
        self.test_each(small, |e, small| {
            if let Some(Space::Range(Some(low), Some(high))) = e.space(small).as_deref()
                && matches!(e.space(&large).as_deref(), Some(Space::Range(..)))
            {
                return c.or(e.less(high, low), c.and(e.contains(&large, low), e.contains(&large, high)));
            }
            let members = e.members(small);
            c.all(
                members
                    .all
                    .iter()
                    .map(|(present, member)| c.implies(*present, e.under(*present, |e| e.contains(&large, member)))),
            )
        })
    }

    /// The same set, in the form that is quickest to ask many times.
    pub(crate) fn opened(&mut self, set: &Sym) -> Sym {
        match set.constant().filter(|set| set.is_listed()).and_then(|_| self.listing(set, MOST_LISTED)) {
            Some(members) => Sym::Set(members),
            None => set.clone(),
        }
    }

    fn select(&mut self, from: &Members, other: &Sym, is_inside: bool) -> Sym {
        let other = self.opened(other);
        let keep = |(present, member): &Guarded| {
            let found = self.under(*present, |e| e.contains(&other, member));
            (self.c.and(*present, if is_inside { found } else { !found }), member.clone())
        };
        let kept = from.all.iter().map(keep).collect();
        self.arranged(kept).into_value()
    }

    pub(crate) fn set_operation(&mut self, op: Builtin, a: &Sym, b: &Sym) -> Sym {
        self.require_set(a);
        self.require_set(b);
        let (first, second) = (self.try_members(a, MOST_OPERATED_ON), self.try_members(b, MOST_OPERATED_ON));
        let (a, b) = (a.clone(), b.clone());
        match (op, first, second) {
            (Builtin::Union, Some(first), Some(second)) => {
                let members = self.arranged([&first.all[..], &second.all].concat());
                self.require_comparable(&members);
                members.into_value()
            }
            // Membership asks the listed side first, which decides what cannot be compared.
            (Builtin::Union, _, Some(_)) => Space::Union(b, a).into(),
            (Builtin::Union, ..) => Space::Union(a, b).into(),
            (_, Some(first), _) => self.select(&first, &b, op == Builtin::Intersect),
            (Builtin::Intersect, _, Some(second)) => self.select(&second, &a, true),
            (Builtin::Intersect, ..) => Space::Intersection(a, b).into(),
            _ => Space::Difference(a, b).into(),
        }
    }

    pub(crate) fn flatten(&mut self, sets: &Sym) -> Sym {
        let (mut listed, mut described) = (Vec::new(), Vec::new());
        for (present, set) in &self.members(sets).all {
            match self.under(*present, |e| Some(e.try_members(set, MOST_OPERATED_ON))) {
                Some(Some(own)) => {
                    listed.extend(own.all.iter().map(|(own, member)| (self.c.and(*present, *own), member.clone())))
                }
                Some(None) => described.push(self.ite(*present, set.clone(), Sym::Const(set::empty()))),
                None => {}
            }
        }
        described.into_iter().fold(self.collect(listed), |all, set| Space::Union(all, set).into())
    }

    /// The first member that passes the test.
    pub(crate) fn first(&mut self, set: &Sym, mut test: impl FnMut(&mut Self, &Sym) -> Bit) -> Sym {
        let (c, members) = (self.c, self.members(set));
        let (mut none, mut found) = (Bit::TRUE, Vec::new());
        for (present, member) in self.sorted(&members) {
            let is_tried = c.and(none, present);
            let passes = c.and(present, self.under(is_tried, |e| test(e, &member)));
            found.push((c.and(none, passes), member));
            none = c.and(none, !passes);
        }
        self.fail_if(none, UNDEFINED);
        self.merge(found)
    }
}
