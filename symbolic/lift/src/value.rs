//! A value of the spec, as terms of the logic.

use std::rc::Rc;

use primed_logic::{Expr, Sort, Var};
use primed_value::Data;

use crate::pattern::Pattern;

/// One case for each kind that it may be of. The conditions exclude each other. An undefined value has none.
#[derive(Clone, Default)]
pub struct Val(Rc<[(Expr, Kind)]>);

#[derive(Clone)]
pub enum Kind {
    /// A Boolean, an integer or an element of a sort.
    Scalar(Expr),
    /// A string or a model value that belongs to no sort.
    Literal(Data),
    Compound(Label, Vec<Val>),
    Set(Set),
    Map(Map),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Tuple(usize),
    /// Sorted.
    Record(Rc<[String]>),
    Variant(String),
}

/// `{element : vars such that guard}`
#[derive(Clone)]
pub struct Part {
    pub vars: Vec<Var>,
    pub guard: Expr,
    pub element: Val,
    pub is_finite: bool,
}

#[derive(Clone)]
pub enum Set {
    /// They may overlap.
    Parts(Rc<[Part]>),
    Union(Rc<[Set; 2]>),
    Either(Expr, Rc<[Set; 2]>),
    Power(Rc<Set>),
    Product(Label, Rc<[Set]>),
    Functions(Rc<[Set; 2]>),
    Sequences(Rc<Set>),
    Strings,
}

/// The keys of one pattern, with their values.
#[derive(Clone)]
pub struct Entry {
    pub pattern: Pattern,
    pub vars: Vec<Var>,
    pub guard: Expr,
    pub value: Val,
}

#[derive(Clone)]
pub struct Map {
    /// No key fits two of them.
    pub entries: Rc<[Entry]>,
    /// If it is known to be a sequence.
    pub length: Option<Expr>,
    pub is_finite: bool,
}

impl From<Kind> for Val {
    fn from(kind: Kind) -> Self {
        Self([(Expr::bool(true), kind)].into())
    }
}

impl From<Expr> for Val {
    fn from(term: Expr) -> Self {
        Kind::Scalar(term).into()
    }
}

impl From<Set> for Val {
    fn from(set: Set) -> Self {
        Kind::Set(set).into()
    }
}

impl From<Map> for Val {
    fn from(map: Map) -> Self {
        Kind::Map(map).into()
    }
}

impl Val {
    pub fn of(cases: impl IntoIterator<Item = (Expr, Kind)>) -> Self {
        let mut cases: Vec<_> = cases.into_iter().filter(|(condition, _)| !condition.is_false()).collect();
        if let [(condition, _)] = &mut cases[..] {
            *condition = Expr::bool(true);
        }
        Self(cases.into())
    }

    pub fn tuple(items: Vec<Val>) -> Self {
        Kind::Compound(Label::Tuple(items.len()), items).into()
    }

    pub fn cases(&self) -> &[(Expr, Kind)] {
        &self.0
    }

    pub fn only(&self) -> Option<&Kind> {
        if let [(_, kind)] = self.cases() { Some(kind) } else { None }
    }

    pub fn term(&self) -> Option<&Expr> {
        if let Kind::Scalar(term) = self.only()? { Some(term) } else { None }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The case that `wanted` accepts, with its condition.
    pub fn case<'a, T>(&'a self, wanted: impl Fn(&'a Kind) -> Option<T>) -> Option<(&'a Expr, T)> {
        self.cases().iter().find_map(|(condition, kind)| Some((condition, wanted(kind)?)))
    }

    pub fn scalar(&self, sort: &Sort) -> Option<(&Expr, &Expr)> {
        self.case(|kind| if let Kind::Scalar(term) = kind { Some(term).filter(|it| it.sort == *sort) } else { None })
    }

    pub fn compound(&self, label: &Label) -> Option<(&Expr, &Vec<Val>)> {
        self.case(|kind| if let Kind::Compound(own, items) = kind { (own == label).then_some(items) } else { None })
    }

    pub fn set(&self) -> Option<(&Expr, &Set)> {
        self.case(|kind| if let Kind::Set(set) = kind { Some(set) } else { None })
    }

    pub fn is_literal(&self, literal: &Data) -> Expr {
        let case = self.case(|kind| matches!(kind, Kind::Literal(own) if own == literal).then_some(()));
        case.map_or(Expr::bool(false), |(condition, ())| condition.clone())
    }

    pub fn with(&self, vars: &[Var], terms: &[Expr]) -> Self {
        if vars.is_empty() {
            return self.clone();
        }
        let each = |kind: &Kind| match kind {
            Kind::Scalar(term) => Kind::Scalar(term.with(vars, terms)),
            Kind::Literal(_) => kind.clone(),
            Kind::Compound(label, items) => {
                Kind::Compound(label.clone(), items.iter().map(|item| item.with(vars, terms)).collect())
            }
            Kind::Set(set) => Kind::Set(set.with(vars, terms)),
            Kind::Map(map) => {
                let entry = |entry: &Entry| Entry {
                    guard: entry.guard.with(vars, terms),
                    value: entry.value.with(vars, terms),
                    ..entry.clone()
                };
                let length = map.length.as_ref().map(|length| length.with(vars, terms));
                Kind::Map(Map { entries: map.entries.iter().map(entry).collect(), length, is_finite: map.is_finite })
            }
        };
        Self::of(self.cases().iter().map(|(condition, kind)| (condition.with(vars, terms), each(kind))))
    }
}

impl Label {
    /// The label of a record, and its fields in that order.
    pub fn record<T>(mut fields: Vec<(String, T)>) -> (Self, Vec<T>) {
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        let (names, values): (Vec<_>, _) = fields.into_iter().unzip();
        (Self::Record(names.into()), values)
    }

    /// Its keys, if it is a function.
    pub fn keys(&self) -> Option<Vec<Data>> {
        match self {
            Self::Tuple(length) => Some((1..=*length).map(|at| Data::Int(at.into())).collect()),
            Self::Record(names) => Some(names.iter().cloned().map(Data::Str).collect()),
            Self::Variant(_) => None,
        }
    }
}

impl Part {
    pub fn with(&self, vars: &[Var], terms: &[Expr]) -> Self {
        Self { guard: self.guard.with(vars, terms), element: self.element.with(vars, terms), ..self.clone() }
    }
}

impl Set {
    pub fn of(parts: impl IntoIterator<Item = Part>) -> Self {
        Self::Parts(parts.into_iter().filter(|part| !part.guard.is_false()).collect())
    }

    pub fn listing(elements: impl IntoIterator<Item = Val>) -> Self {
        let part = |element| Part { vars: Vec::new(), guard: Expr::bool(true), element, is_finite: true };
        Self::of(elements.into_iter().map(part))
    }

    /// The values of the variable for which the guard holds.
    pub fn such_that(var: Var, guard: Expr, is_finite: bool) -> Self {
        Self::of([Part { element: var.expr().into(), vars: vec![var], guard, is_finite }])
    }

    pub fn is_finite(&self) -> bool {
        match self {
            Self::Parts(parts) => parts.iter().all(|part| part.is_finite),
            Self::Union(sets) | Self::Either(_, sets) | Self::Functions(sets) => sets.iter().all(Self::is_finite),
            Self::Power(base) => base.is_finite(),
            Self::Product(_, sets) => sets.iter().all(Self::is_finite),
            Self::Sequences(_) | Self::Strings => false,
        }
    }

    fn with(&self, vars: &[Var], terms: &[Expr]) -> Self {
        let both = |sets: &[Set; 2]| Rc::new(sets.each_ref().map(|set| set.with(vars, terms)));
        match self {
            Self::Parts(parts) => Self::of(parts.iter().map(|part| part.with(vars, terms))),
            Self::Union(sets) => Self::Union(both(sets)),
            Self::Either(condition, sets) => Self::Either(condition.with(vars, terms), both(sets)),
            Self::Power(base) => Self::Power(base.with(vars, terms).into()),
            Self::Product(label, sets) => {
                Self::Product(label.clone(), sets.iter().map(|set| set.with(vars, terms)).collect())
            }
            Self::Functions(sets) => Self::Functions(both(sets)),
            Self::Sequences(base) => Self::Sequences(base.with(vars, terms).into()),
            Self::Strings => Self::Strings,
        }
    }
}
