//! The values that differ only in their scalars. A set of them is a relation, and a map from them a function.

use std::mem::discriminant;

use itertools::Itertools;
use primed_logic::{Expr, Sort, Var};
use primed_value::Data;

use crate::lifter::Lifter;
use crate::value::{Kind, Label, Part, Set, Val};

const MOST_PATTERNS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    Scalar(Sort),
    Literal(Data),
    Compound(Label, Vec<Pattern>),
    /// A finite set. Its members of each pattern are one scalar: a set of tuples, or a Boolean.
    Set(Vec<Pattern>),
}

impl Pattern {
    pub fn sorts(&self) -> Vec<Sort> {
        let of_members = |member: &Pattern| match member.sorts() {
            parts if parts.is_empty() => Sort::Bool,
            parts => Sort::Set(parts.into()),
        };
        match self {
            Self::Scalar(sort) => vec![sort.clone()],
            Self::Literal(_) => Vec::new(),
            Self::Compound(_, items) => items.iter().flat_map(Self::sorts).collect(),
            Self::Set(members) => members.iter().map(of_members).collect(),
        }
    }

    /// Whether a value could fit both.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Compound(a, ours), Self::Compound(b, theirs)) => {
                a == b && ours.iter().zip(theirs).all(|(ours, theirs)| ours.overlaps(theirs))
            }
            (Self::Set(_), _) => discriminant(self) == discriminant(other),
            _ => self == other,
        }
    }

    /// Makes it fit the values of a pattern that it overlaps, too.
    pub fn widen(&mut self, other: &Self) {
        match (self, other) {
            (Self::Compound(_, ours), Self::Compound(_, theirs)) => {
                ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.widen(theirs));
            }
            (Self::Set(ours), Self::Set(theirs)) => theirs.iter().for_each(|member| member.add_to(ours)),
            _ => {}
        }
    }

    /// Keeps the patterns from overlapping.
    pub fn add_to(&self, patterns: &mut Vec<Self>) {
        match patterns.iter_mut().find(|known| known.overlaps(self)) {
            Some(known) => known.widen(self),
            None => patterns.push(self.clone()),
        }
    }
}

impl Lifter<'_> {
    /// `None` if it has a function or an infinite set in it.
    pub fn patterns_of(&mut self, value: &Val) -> Option<Vec<Pattern>> {
        let mut all = Vec::new();
        for (_, kind) in value.cases() {
            match kind {
                Kind::Scalar(term) => all.push(Pattern::Scalar(term.sort.clone())),
                Kind::Literal(literal) => all.push(Pattern::Literal(literal.clone())),
                Kind::Compound(label, items) => {
                    let items: Vec<_> = items.iter().map(|item| self.patterns_of(item)).collect::<Option<_>>()?;
                    let products = items.into_iter().multi_cartesian_product().take(MOST_PATTERNS + 1);
                    all.extend(products.map(|items| Pattern::Compound(label.clone(), items)));
                }
                Kind::Set(set) if set.is_finite() => all.push(Pattern::Set(self.member_patterns(&[set])?)),
                Kind::Set(_) | Kind::Map(_) => return None,
            }
        }
        (all.len() <= MOST_PATTERNS).then_some(all)
    }

    /// Patterns that do not overlap, and of which each member of these sets fits one.
    pub fn member_patterns(&mut self, sets: &[&Set]) -> Option<Vec<Pattern>> {
        let mut all = Vec::new();
        for set in sets {
            for part in self.try_parts(set)? {
                self.patterns_of(&part.element)?.iter().for_each(|pattern| pattern.add_to(&mut all));
            }
        }
        Some(all)
    }

    /// New variables, and the value of this pattern that they stand for.
    pub fn instance(&mut self, pattern: &Pattern) -> (Vec<Var>, Val) {
        let vars = self.fresh_all(&pattern.sorts());
        let value = self.fill(pattern, &mut vars.iter().map(Var::expr));
        (vars, value)
    }

    pub fn fill(&mut self, pattern: &Pattern, scalars: &mut dyn Iterator<Item = Expr>) -> Val {
        match pattern {
            Pattern::Scalar(_) => scalars.next().map(Val::from).unwrap_or_default(),
            Pattern::Literal(literal) => Kind::Literal(literal.clone()).into(),
            Pattern::Compound(label, items) => {
                Kind::Compound(label.clone(), items.iter().map(|item| self.fill(item, scalars)).collect()).into()
            }
            Pattern::Set(members) => {
                let part = |(member, scalar): (&Pattern, Expr)| {
                    let (vars, element) = self.instance(member);
                    let guard = if vars.is_empty() { scalar } else { scalar.has(&Var::exprs(&vars)) };
                    Part { vars, guard, element, is_finite: true }
                };
                Set::of(members.iter().zip(scalars).map(part)).into()
            }
        }
    }

    /// The condition under which the value fits, and then its scalars.
    pub fn fit(&mut self, pattern: &Pattern, value: &Val) -> Option<(Expr, Vec<Expr>)> {
        match pattern {
            Pattern::Scalar(sort) => {
                value.scalar(sort).map(|(condition, term)| (condition.clone(), vec![term.clone()]))
            }
            Pattern::Literal(literal) => Some((value.is_literal(literal), Vec::new())),
            Pattern::Compound(label, patterns) => {
                let (condition, items) = value.compound(label)?;
                let fits = patterns.iter().zip(items).map(|(pattern, item)| self.fit(pattern, item));
                let (conditions, scalars): (Vec<_>, Vec<_>) = fits.collect::<Option<_>>()?;
                Some((condition.and(&Expr::all(conditions)), scalars.concat()))
            }
            Pattern::Set(members) => {
                let (condition, set) = value.set().filter(|(_, set)| set.is_finite())?;
                let everything = members.iter().map(|member| {
                    let (vars, element) = self.instance(member);
                    Part { vars, guard: Expr::bool(true), element, is_finite: false }
                });
                let everything = Set::of(everything);
                let condition = condition.and(&self.is_subset(set, &everything));
                Some((condition, members.iter().map(|member| self.members_of(set, member)).collect()))
            }
        }
        .filter(|(condition, _)| !condition.is_false())
    }

    /// The scalar for those members of a finite set that fit the pattern.
    pub fn members_of(&mut self, set: &Set, pattern: &Pattern) -> Expr {
        let (vars, element) = self.instance(pattern);
        let has = self.contains(set, &element);
        if vars.is_empty() { has } else { Expr::set_of(&vars, &has) }
    }
}
