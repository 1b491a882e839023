//! The algebra of sets.

use itertools::Itertools;
use num_traits::ToPrimitive;
use primed_logic::{Expr, Op, Sort, Var};
use primed_value::Data;

use crate::lifter::Lifter;
use crate::pattern::Pattern;
use crate::value::{Kind, Part, Set, Val};

const MOST_PARTS: usize = 1024;
/// The most values that a variable is written out for.
const MOST_LISTED: i64 = 64;

/// The values of a variable, if its sort or the guard leaves few.
fn few_values(var: &Var, guard: &Expr) -> Option<Vec<Expr>> {
    if var.sort != Sort::Int {
        return var.sort.values(MOST_LISTED as usize);
    }
    let bound = |side: usize| {
        let is_bound = |part: &&Expr| part.is(Op::AtMost) && part.args[1 - side].as_var() == Some(var);
        guard.conjuncts().iter().filter(is_bound).find_map(|part| part.args[side].number()?.to_i64())
    };
    let (low, high) = (bound(0)?, bound(1)?);
    (high.saturating_sub(low) < MOST_LISTED).then(|| (low..=high).map(Expr::int).collect())
}

impl Lifter<'_> {
    pub fn interval(&mut self, low: &Expr, high: &Expr) -> Set {
        let var = self.fresh(Sort::Int);
        let guard = low.at_most(&var.expr()).and(&var.expr().at_most(high));
        Set::such_that(var, guard, true)
    }

    pub fn everything(&mut self, sort: Sort) -> Set {
        let is_finite = sort != Sort::Int;
        Set::such_that(self.fresh(sort), Expr::bool(true), is_finite)
    }

    /// Numbers in a row become an interval, over which a step is one action and not one for each.
    pub fn enumeration(&mut self, elements: Vec<Val>) -> Set {
        let numbers: Option<Vec<_>> = elements.iter().map(|element| element.term()?.number()).collect();
        let numbers = numbers.unwrap_or_default().into_iter().sorted().dedup().collect_vec();
        match numbers[..] {
            [low, .., high] if high - low == (numbers.len() - 1).into() => {
                self.interval(&Expr::int(low.clone()), &Expr::int(high.clone()))
            }
            _ => Set::listing(elements),
        }
    }

    /// Its parts, each with new variables. `None` if it has none, like a set of functions.
    pub fn try_parts(&mut self, set: &Set) -> Option<Vec<Part>> {
        let parts = match set {
            Set::Parts(parts) if parts.len() > MOST_PARTS => return None,
            Set::Parts(parts) if !parts.iter().all(|part| self.can_afford(part.guard.size)) => Vec::new(),
            Set::Parts(parts) => (parts.iter())
                .map(|part| {
                    let vars = self.fresh_all(&Var::sorts(&part.vars));
                    Part { vars: vars.clone(), ..part.with(&part.vars, &Var::exprs(&vars)) }
                })
                .collect(),
            Set::Union(sets) => [self.try_parts(&sets[0])?, self.try_parts(&sets[1])?].concat(),
            Set::Either(condition, sets) => {
                let only_if = |condition: Expr| move |part: Part| Part { guard: condition.and(&part.guard), ..part };
                let then = self.try_parts(&sets[0])?.into_iter().map(only_if(condition.clone()));
                then.chain(self.try_parts(&sets[1])?.into_iter().map(only_if(condition.not()))).collect()
            }
            Set::Power(base) if base.is_finite() => {
                let pattern = Pattern::Set(self.member_patterns(&[base])?);
                let (vars, element) = self.instance(&pattern);
                vec![Part { vars, guard: self.contains(set, &element), element, is_finite: true }]
            }
            Set::Product(label, sets) => {
                let factors: Vec<_> = sets.iter().map(|set| self.try_parts(set)).collect::<Option<_>>()?;
                let product = |parts: Vec<Part>| Part {
                    vars: parts.iter().flat_map(|part| part.vars.clone()).collect(),
                    guard: Expr::all(parts.iter().map(|part| part.guard.clone())),
                    is_finite: parts.iter().all(|part| part.is_finite),
                    element: Kind::Compound(label.clone(), parts.into_iter().map(|part| part.element).collect()).into(),
                };
                factors.into_iter().multi_cartesian_product().take(MOST_PARTS + 1).map(product).collect()
            }
            Set::Power(_) | Set::Functions(_) | Set::Sequences(_) | Set::Strings => return None,
        };
        Some(parts).filter(|parts: &Vec<Part>| parts.len() <= MOST_PARTS)
    }

    pub fn parts(&mut self, set: &Set) -> Vec<Part> {
        let parts = self.try_parts(set);
        let parts = parts.unwrap_or_else(|| {
            self.unsupported("going through a set of functions, sequences or strings, or a very long list")
        });
        parts.into_iter().filter(|part| !part.guard.is_false()).collect()
    }

    /// Parts that do not overlap, and in which different values of the variables give different members.
    pub fn distinct_parts(&mut self, set: &Set) -> Vec<(Pattern, Part)> {
        let patterns = self.member_patterns(&[set]);
        let patterns = patterns.unwrap_or_else(|| self.unsupported("functions or sequences as members or keys"));
        let part = |pattern: Pattern| {
            let (vars, element) = self.instance(&pattern);
            let guard = self.under(&vars, &Expr::bool(true), |e| e.contains(set, &element));
            (pattern, Part { vars, guard, element, is_finite: set.is_finite() })
        };
        patterns.into_iter().map(part).filter(|(_, part)| !part.guard.is_false()).collect()
    }

    /// Each possible member with its condition, if they are few. They may be equal.
    pub fn listed(&mut self, set: &Set) -> Option<Vec<(Expr, Val)>> {
        let mut all = Vec::new();
        for part in self.try_parts(set)? {
            let values: Vec<_> = part.vars.iter().map(|var| few_values(var, &part.guard)).collect::<Option<_>>()?;
            for terms in values.into_iter().multi_cartesian_product() {
                let Part { guard, element, .. } = part.with(&part.vars, &terms);
                all.extend((!guard.is_false()).then_some((guard, element)));
                (all.len() <= MOST_PARTS).then_some(())?;
            }
        }
        Some(all)
    }

    pub fn some(&mut self, set: &Set, mut test: impl FnMut(&mut Self, &Val) -> Expr) -> Expr {
        Expr::any(self.parts(set).iter().map(|part| {
            let holds = self.under(&part.vars, &part.guard, |e| test(e, &part.element));
            Expr::exists(&part.vars, &part.guard.and(&holds))
        }))
    }

    pub fn every(&mut self, set: &Set, mut test: impl FnMut(&mut Self, &Val) -> Expr) -> Expr {
        self.some(set, |e, element| test(e, element).not()).not()
    }

    pub fn filter(&mut self, set: &Set, mut test: impl FnMut(&mut Self, &Val) -> Expr) -> Set {
        Set::of(self.parts(set).into_iter().map(|part| {
            let holds = self.under(&part.vars, &part.guard, |e| test(e, &part.element));
            Part { guard: part.guard.and(&holds), ..part }
        }))
    }

    /// The union of a set for each member.
    pub fn gather(&mut self, set: &Set, mut each: impl FnMut(&mut Self, &Val) -> Set) -> Set {
        let mut all = Vec::new();
        for outer in self.parts(set) {
            let inner = self.under(&outer.vars, &outer.guard, |e| {
                let set = each(e, &outer.element);
                e.parts(&set)
            });
            all.extend(inner.into_iter().map(|inner| Part {
                vars: [&outer.vars[..], &inner.vars].concat(),
                guard: outer.guard.and(&inner.guard),
                is_finite: outer.is_finite && inner.is_finite,
                element: inner.element,
            }));
        }
        Set::of(all)
    }

    pub fn is_subset(&mut self, small: &Set, large: &Set) -> Expr {
        self.every(small, |e, element| e.contains(large, element))
    }

    pub fn contains(&mut self, set: &Set, value: &Val) -> Expr {
        Expr::any(
            value
                .cases()
                .iter()
                .map(|(condition, kind)| condition.and(&self.under(&[], condition, |e| e.contains_kind(set, kind)))),
        )
    }

    fn contains_kind(&mut self, set: &Set, kind: &Kind) -> Expr {
        match (set, kind) {
            (Set::Parts(_), _) => {
                let value = kind.clone().into();
                self.some(set, |e, element| e.equal(element, &value))
            }
            (Set::Union(sets), _) => self.contains_kind(&sets[0], kind).or(&self.contains_kind(&sets[1], kind)),
            (Set::Either(condition, sets), _) => {
                condition.ite(&self.contains_kind(&sets[0], kind), &self.contains_kind(&sets[1], kind))
            }
            (Set::Power(base), Kind::Set(subset)) => self.is_subset(subset, base),
            (Set::Product(label, sets), Kind::Compound(own, items)) if label == own => {
                Expr::all(sets.iter().zip(items).map(|(set, item)| self.contains(set, item)))
            }
            (Set::Product(label, sets), Kind::Map(map)) => {
                let keys = label.keys().unwrap_or_default().iter().map(|key| self.datum(key)).collect_vec();
                let values = keys.iter().map(|key| self.look_up(map, key).1).collect_vec();
                let (domain, keys) = (self.domain(map), Set::listing(keys));
                let fits = Expr::all(sets.iter().zip(&values).map(|(set, value)| self.contains(set, value)));
                self.equal_sets(&domain, &keys).and(&fits)
            }
            (Set::Functions(sets), _) if let Some(map) = self.as_map(kind) => {
                let (domain, range) = (self.domain(&map), self.range(&map));
                self.equal_sets(&domain, &sets[0]).and(&self.is_subset(&range, &sets[1]))
            }
            (Set::Sequences(base), _) if let Some(map) = self.as_map(kind) => {
                let (length, range) = (self.length(&map), self.range(&map));
                Expr::int(0).at_most(&length).and(&self.is_subset(&range, base))
            }
            (Set::Strings, Kind::Literal(literal)) => Expr::bool(matches!(literal, Data::Str(_))),
            (Set::Strings, Kind::Scalar(term)) => {
                Expr::bool(self.constants.sort(&term.sort).is_some_and(|sort| matches!(sort.members[0], Data::Str(_))))
            }
            _ => Expr::bool(false),
        }
    }

    pub fn size(&mut self, set: &Set) -> Expr {
        if !set.is_finite() {
            self.unsupported::<()>("the size of a set that may be infinite");
            return Expr::int(0);
        }
        if let Some(listed) = self.listed(set).filter(|_| !self.is_over_sorts(set)) {
            let mut size = Expr::int(0);
            for (at, (guard, element)) in listed.iter().enumerate() {
                let earlier = listed[..at].iter().map(|(guard, other)| guard.and(&self.equal(other, element)));
                size = size.plus(&Expr::count_of(&[], &guard.and(&Expr::any(earlier).not())));
            }
            return size;
        }
        let parts = self.distinct_parts(set);
        parts.iter().fold(Expr::int(0), |size, (_, part)| size.plus(&Expr::count_of(&part.vars, &part.guard)))
    }

    /// Whether it has variables and none is an integer, so that the logic can say its size in one term.
    fn is_over_sorts(&mut self, set: &Set) -> bool {
        let vars = self.try_parts(set).into_iter().flatten().flat_map(|part| part.vars).collect_vec();
        !vars.is_empty() && vars.iter().all(|var| var.sort != Sort::Int)
    }
}
