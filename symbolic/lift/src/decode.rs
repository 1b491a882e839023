//! Reads values back from a meaning of the symbols.

use itertools::Itertools;
use primed_interp::World;
use primed_logic::{Expr, Head, Interpretation, Sort, Var};
use primed_model::{Collections, LocalId};
use primed_value::{Data, deep};

use crate::constants::{Constants, Generality, NamedSort};
use crate::lifter::Lifter;
use crate::pattern::Pattern;
use crate::translate::Lifted;
use crate::value::{Kind, Label, Set, Val};

/// It knows only what depends on no symbol.
struct Nothing;

impl Interpretation for Nothing {
    fn value(&self, term: &Expr) -> Option<Expr> {
        term.is_literal().then(|| term.clone())
    }

    fn satisfying(&self, vars: &[Var], formula: &Expr) -> Option<Vec<Vec<Expr>>> {
        let holds = formula.truth().filter(|_| vars.is_empty())?;
        Some(holds.then(Vec::new).into_iter().collect())
    }
}

struct Decoder<'a> {
    world: &'a World,
    constants: &'a Constants,
    meaning: &'a dyn Interpretation,
}

impl Decoder<'_> {
    fn holds(&self, condition: &Expr) -> Option<bool> {
        self.meaning.value(condition)?.truth()
    }

    fn value(&self, value: &Val) -> Option<Data> {
        let (_, kind) = value.cases().iter().find(|(condition, _)| self.holds(condition) == Some(true))?;
        Some(match kind {
            Kind::Scalar(term) => self.scalar(term)?,
            Kind::Literal(literal) => literal.clone(),
            Kind::Compound(label, items) => {
                self.compound(label, items.iter().map(|item| deep(|| self.value(item))).collect::<Option<_>>()?)?
            }
            Kind::Set(set) => Data::Set(self.members(set)?.into_iter().sorted().dedup().collect()),
            Kind::Map(map) => {
                let mut pairs = Vec::new();
                for entry in map.entries.iter() {
                    for terms in self.meaning.satisfying(&entry.vars, &entry.guard)? {
                        let key = self.key(&entry.pattern, &mut terms.iter().cloned())?;
                        pairs.push((key, self.value(&entry.value.with(&entry.vars, &terms))?));
                    }
                }
                pairs.sort();
                match map.length.is_some() {
                    true => Data::List(pairs.into_iter().map(|(_, item)| item).collect()),
                    false => Data::Map(pairs),
                }
            }
        })
    }

    fn compound(&self, label: &Label, mut items: Vec<Data>) -> Option<Data> {
        Some(match label {
            Label::Tuple(_) if self.world.model.rules.collections == Collections::Functions => Data::List(items),
            Label::Tuple(_) => Data::Tuple(items),
            Label::Record(names) => Data::Record(names.iter().cloned().zip(items).collect()),
            Label::Variant(tag) => Data::Variant(tag.clone(), Box::new(items.pop()?)),
        })
    }

    fn key(&self, pattern: &Pattern, scalars: &mut dyn Iterator<Item = Expr>) -> Option<Data> {
        match pattern {
            Pattern::Scalar(_) => self.scalar(&scalars.next()?),
            Pattern::Literal(literal) => Some(literal.clone()),
            Pattern::Compound(label, items) => {
                self.compound(label, items.iter().map(|item| self.key(item, scalars)).collect::<Option<_>>()?)
            }
            Pattern::Set(members) => {
                let mut all = Vec::new();
                for (member, set) in members.iter().zip(scalars) {
                    let vars = Var::numbered(set.sort.parts(), 0);
                    let has = if vars.is_empty() { set } else { set.has(&Var::exprs(&vars)) };
                    for terms in self.meaning.satisfying(&vars, &has)? {
                        all.push(self.key(member, &mut terms.into_iter())?);
                    }
                }
                Some(Data::Set(all))
            }
        }
    }

    fn members(&self, set: &Set) -> Option<Vec<Data>> {
        match set {
            Set::Parts(parts) => {
                let mut all = Vec::new();
                for part in parts.iter() {
                    for terms in self.meaning.satisfying(&part.vars, &part.guard)? {
                        all.push(self.value(&part.element.with(&part.vars, &terms))?);
                    }
                }
                Some(all)
            }
            Set::Union(sets) => Some([self.members(&sets[0])?, self.members(&sets[1])?].concat()),
            Set::Either(condition, sets) => self.members(&sets[usize::from(!self.holds(condition)?)]),
            _ => None,
        }
    }

    fn scalar(&self, term: &Expr) -> Option<Data> {
        let literal = self.meaning.value(term)?;
        match &literal.head {
            Head::Bool(truth) => Some(Data::Bool(*truth)),
            Head::Int(number) => Some(Data::Int(number.clone())),
            Head::Element(at) => self.element(self.constants.sort(&literal.sort)?, *at),
            _ => None,
        }
    }

    /// A member that the spec names keeps its name. The others get the given names, and then new ones.
    fn element(&self, sort: &NamedSort, at: u32) -> Option<Data> {
        let Sort::Open(_) = sort.sort else { return sort.members.get(at as usize).cloned() };
        let parameters = self.constants.parameters.iter();
        let named = parameters
            .filter_map(|it| if let Generality::Elements { named } = &it.generality { Some(named) } else { None });
        let named = named.flatten().filter(|member| sort.members.contains(member)).collect_vec();
        let is_at = |member: &Data, at: u32| {
            self.meaning.value(&self.constants.elements[member]).is_some_and(|own| own.head == Head::Element(at))
        };
        if let Some(member) = named.iter().find(|member| is_at(member, at)) {
            return Some((*member).clone());
        }
        let (Data::Str(last) | Data::ModelValue(last)) = sort.members.last()? else { return None };
        let stem = last.trim_end_matches(|c: char| c.is_ascii_digit());
        let new = (sort.members.len() + 1..).map(|number| format!("{stem}{number}"));
        let new = new.filter(|name| self.world.model.program.symbols.find(name).is_none());
        let new = new.map(if matches!(sort.members[0], Data::Str(_)) { Data::Str } else { Data::ModelValue });
        let before = (0..at).filter(|earlier| !named.iter().any(|member| is_at(member, *earlier))).count();
        sort.members.iter().filter(|member| !named.contains(member)).cloned().chain(new).nth(before)
    }
}

impl Lifter<'_> {
    /// The value, if it is the same in every state.
    pub fn literal(&self, value: &Val) -> Option<Data> {
        Decoder { world: &self.m.world, constants: &self.constants, meaning: &Nothing }.value(value)
    }
}

impl Lifted {
    fn decoded(&self, value: &Val, meaning: &dyn Interpretation) -> Option<Data> {
        Decoder { world: &self.world, constants: &self.constants, meaning }.value(value)
    }

    /// The value of each of the [`Self::parameters`].
    pub fn parameter_values(&self, meaning: &dyn Interpretation) -> Option<Vec<Data>> {
        self.parameters().iter().map(|parameter| self.decoded(&parameter.value, meaning)).collect()
    }

    /// The value of each variable, in the order of the model's state.
    pub fn state(&self, meaning: &dyn Interpretation) -> Option<Vec<Data>> {
        self.variables.iter().map(|value| self.decoded(value, meaning)).collect()
    }

    /// What one of the system's starts or steps chose, as far as it can be read.
    pub fn picks(&self, action: usize, is_start: bool, meaning: &dyn Interpretation) -> Vec<(LocalId, Data)> {
        let picks = &self.picks[if is_start { action } else { self.system.starts.len() + action }];
        picks.iter().filter_map(|(name, value)| Some((*name, self.decoded(value, meaning)?))).collect()
    }
}
