//! Equality of values, and the choice between two.

use primed_logic::{Expr, Var};

use crate::lifter::Lifter;
use crate::value::{Kind, Label, Map, Set, Val};

fn is_same_kind(a: &Kind, b: &Kind) -> bool {
    match (a, b) {
        (Kind::Scalar(a), Kind::Scalar(b)) => a.sort == b.sort,
        (Kind::Literal(a), Kind::Literal(b)) => a == b,
        (Kind::Compound(a, _), Kind::Compound(b, _)) => a == b,
        (Kind::Set(_), Kind::Set(_)) | (Kind::Map(_), Kind::Map(_)) => true,
        _ => false,
    }
}

impl Lifter<'_> {
    pub fn select(&mut self, condition: &Expr, then: &Val, otherwise: &Val) -> Val {
        if condition.is_true() || otherwise.cases().is_empty() || then.is_same(otherwise) {
            return then.clone();
        }
        if condition.is_false() || then.cases().is_empty() {
            return otherwise.clone();
        }
        if !self.can_afford(condition.size) {
            return Val::default();
        }
        let like = |value: &Val, kind: &Kind| value.cases().iter().find(|(_, own)| is_same_kind(own, kind)).cloned();
        let mut cases = Vec::new();
        for (is_ours, ours) in then.cases() {
            cases.push(match like(otherwise, ours) {
                Some((is_theirs, theirs)) => (condition.ite(is_ours, &is_theirs), self.merge(condition, ours, &theirs)),
                None => (condition.and(is_ours), ours.clone()),
            });
        }
        let rest = otherwise.cases().iter().filter(|(_, theirs)| like(then, theirs).is_none());
        cases.extend(rest.map(|(is_theirs, theirs)| (condition.not().and(is_theirs), theirs.clone())));
        Val::of(cases)
    }

    /// The value of the first condition that holds. One must.
    pub fn first_of(&mut self, options: Vec<(Expr, Val)>) -> Val {
        let possible = options.into_iter().filter(|(condition, _)| !condition.is_false());
        possible.rev().fold(Val::default(), |rest, (condition, value)| self.select(&condition, &value, &rest))
    }

    fn merge(&mut self, condition: &Expr, then: &Kind, otherwise: &Kind) -> Kind {
        match (then, otherwise) {
            (Kind::Scalar(a), Kind::Scalar(b)) => Kind::Scalar(condition.ite(a, b)),
            (Kind::Compound(label, a), Kind::Compound(_, b)) => {
                Kind::Compound(label.clone(), a.iter().zip(b).map(|(a, b)| self.select(condition, a, b)).collect())
            }
            (Kind::Set(a), Kind::Set(b)) => Kind::Set(Set::Either(condition.clone(), [a.clone(), b.clone()].into())),
            (Kind::Map(a), Kind::Map(b)) => Kind::Map(self.either_map(condition, a, b)),
            _ => then.clone(),
        }
    }

    pub fn either_map(&mut self, condition: &Expr, then: &Map, otherwise: &Map) -> Map {
        let keys = Set::Either(condition.clone(), [self.domain(then), self.domain(otherwise)].into());
        let map = self.tabulate(&keys, |e, key| {
            let (a, b) = (e.look_up(then, key).1, e.look_up(otherwise, key).1);
            e.select(condition, &a, &b)
        });
        Map { length: then.length.as_ref().zip(otherwise.length.as_ref()).map(|(a, b)| condition.ite(a, b)), ..map }
    }

    /// Values of different kinds are unequal.
    pub fn equal(&mut self, a: &Val, b: &Val) -> Expr {
        if a.is_same(b) {
            return Expr::bool(true);
        }
        if !self.can_afford(0) {
            return Expr::bool(false);
        }
        let mut ways = Vec::new();
        for ((is_a, a), (is_b, b)) in itertools::iproduct!(a.cases(), b.cases()) {
            let both = is_a.and(is_b);
            ways.push(both.and(&self.under(&[], &both, |e| e.equal_kinds(a, b))));
        }
        Expr::any(ways)
    }

    fn equal_kinds(&mut self, a: &Kind, b: &Kind) -> Expr {
        match (a, b) {
            (Kind::Map(map), other @ (Kind::Map(_) | Kind::Compound(Label::Tuple(_) | Label::Record(_), _)))
            | (other @ Kind::Compound(Label::Tuple(_) | Label::Record(_), _), Kind::Map(map)) => {
                self.as_map(other).map_or(Expr::bool(false), |other| self.equal_maps(map, &other))
            }
            _ if !is_same_kind(a, b) => Expr::bool(false),
            (Kind::Scalar(a), Kind::Scalar(b)) => a.equals(b),
            (Kind::Compound(_, a), Kind::Compound(_, b)) => Expr::all(a.iter().zip(b).map(|(a, b)| self.equal(a, b))),
            (Kind::Set(a), Kind::Set(b)) => self.equal_sets(a, b),
            _ => Expr::bool(true),
        }
    }

    pub fn equal_sets(&mut self, a: &Set, b: &Set) -> Expr {
        let Some(patterns) = (a.is_finite() && b.is_finite()).then(|| self.member_patterns(&[a, b])).flatten() else {
            return self.is_subset(a, b).and(&self.is_subset(b, a));
        };
        Expr::all(patterns.iter().map(|pattern| {
            let (a, b) = (self.members_of(a, pattern), self.members_of(b, pattern));
            // An equation for a variable lets its quantifier go.
            if a.as_var().or(b.as_var()).is_some() || a.sort.parts().is_empty() {
                return a.equals(&b);
            }
            let vars = self.fresh_all(a.sort.parts());
            Expr::forall(&vars, &a.has(&Var::exprs(&vars)).equals(&b.has(&Var::exprs(&vars))))
        }))
    }

    fn equal_maps(&mut self, a: &Map, b: &Map) -> Expr {
        let (ours, theirs) = (self.domain(a), self.domain(b));
        let same_keys = match a.length.as_ref().zip(b.length.as_ref()) {
            Some((a, b)) => a.equals(b),
            None => self.equal_sets(&ours, &theirs),
        };
        let agree = |e: &mut Self, key: &Val| {
            let (a, b) = (e.look_up(a, key).1, e.look_up(b, key).1);
            e.equal(&a, &b)
        };
        same_keys.and(&self.under(&[], &same_keys, |e| e.every(&ours, agree)))
    }
}
