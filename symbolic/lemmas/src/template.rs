//! The terms and atoms that a lemma with given quantifiers can have.

use itertools::Itertools;
use primed_logic::{Expr, Sort, Var};
use smallvec::SmallVec;

use crate::classes::Classes;
use crate::instance::State;
use crate::schema::{Kind, Language, Schema};

const MOST_TERMS: usize = 48;
const MOST_SUMS: usize = 20;
const MOST_LITERALS: usize = 6;
/// The most ways of filling one schema.
const MOST_FILLINGS: usize = 400;

/// Its arguments are earlier terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// By its place among the variables of all the binders.
    Variable(usize),
    Number(i32),
    Apply(usize, SmallVec<[u8; 6]>),
    Sum(u8, u8),
    Equal(u8, u8),
    Less(u8, u8),
}

#[derive(Clone)]
pub struct Item {
    pub form: Form,
    pub kind: Kind,
    pub weight: u8,
    /// A bit for each binder that it depends on.
    pub binders: u8,
    /// Whether its value is the same in every state of every instance.
    is_fixed: bool,
    pub has_quotation: bool,
}

pub struct Template {
    pub binders: Vec<usize>,
    /// Where the variables of each binder start, and then where they end.
    pub starts: Vec<usize>,
    pub terms: Vec<Item>,
    /// The lightest first.
    pub atoms: Vec<Item>,
}

/// How much a lemma may say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reach {
    pub heaviest: u8,
    pub most_atoms: usize,
    /// Whether it may have the spec's own quantified conditions.
    pub has_quotations: bool,
    /// Whether it may count and add where the spec does not.
    pub has_counts: bool,
}

impl Item {
    fn is_count(&self, classes: &Classes) -> bool {
        let is_free = |class| classes.may_count(class);
        self.kind.sort == Sort::Int
            && !self.is_fixed
            && !matches!(self.form, Form::Variable(_))
            && self.kind.class.is_some_and(is_free)
    }
}

impl Template {
    pub fn new(language: &Language, classes: &Classes, binders: &[usize], reach: Reach) -> Self {
        let mut own = Self { binders: binders.to_vec(), starts: vec![0], terms: Vec::new(), atoms: Vec::new() };
        for (at, binder) in binders.iter().enumerate() {
            for kind in language.binders[*binder].kinds.iter().cloned() {
                own.terms.push(Item {
                    form: Form::Variable(own.terms.len()),
                    kind,
                    weight: 0,
                    binders: 1 << at,
                    is_fixed: false,
                    has_quotation: false,
                });
            }
            own.starts.push(own.terms.len());
        }
        let (facts, terms): (Vec<_>, Vec<_>) = language
            .schemas
            .iter()
            .enumerate()
            .filter(|(_, it)| reach.has_counts || !it.is_count)
            .partition(|(_, it)| it.kind.sort == Sort::Bool);
        for _ in 0..2 {
            let new = terms.iter().flat_map(|(at, schema)| own.fillings(language, *at, schema, reach.heaviest));
            let new = new.filter(|new| own.terms.iter().all(|old| old.form != new.form)).sorted_by_key(|it| it.weight);
            own.terms.extend(new.take(MOST_TERMS.saturating_sub(own.terms.len())));
        }
        if reach.has_counts {
            own.add_sums(classes);
        }
        own.add_numbers(classes);
        let mut atoms = own.comparisons(classes);
        atoms.extend(facts.iter().flat_map(|(at, schema)| own.fillings(language, *at, schema, reach.heaviest)));
        atoms.retain(|atom| {
            atom.weight <= reach.heaviest && !atom.is_fixed && (reach.has_quotations || !atom.has_quotation)
        });
        own.atoms = atoms.into_iter().sorted_by_key(|atom| atom.weight).take(reach.most_atoms).collect();
        own
    }

    /// What two counts come to often stays the same while each of them changes.
    fn add_sums(&mut self, classes: &Classes) {
        let counts = (0..=u8::MAX).zip(&self.terms).filter(|(_, term)| term.is_count(classes) && term.weight <= 1);
        let sums = counts.tuple_combinations().map(|((i, a), (j, b))| Item {
            form: Form::Sum(i, j),
            weight: a.weight + b.weight + 1,
            binders: a.binders | b.binders,
            ..a.clone()
        });
        self.terms.extend(sums.sorted_by_key(|sum| sum.weight).take(MOST_SUMS).collect_vec());
    }

    fn add_numbers(&mut self, classes: &Classes) {
        let kinds = self.terms.iter().filter(|term| term.kind.sort == Sort::Int).map(|term| term.kind.class);
        for class in kinds.flatten().unique().collect_vec() {
            let facts = classes.facts(class);
            let known = facts.literals.iter().copied().chain([0]).chain((!facts.are_listed).then_some(1));
            let known = known.sorted_by_key(|it| it.abs()).unique();
            let is_exact = |number: &i32| number.abs() < crate::code::LARGEST;
            self.terms.extend(known.filter(is_exact).take(MOST_LITERALS).map(|number| Item {
                form: Form::Number(number),
                kind: Kind { sort: Sort::Int, class: Some(class) },
                weight: 0,
                binders: 0,
                is_fixed: true,
                has_quotation: false,
            }));
        }
        self.terms.truncate(u8::MAX.into());
    }

    fn comparisons(&self, classes: &Classes) -> Vec<Item> {
        let mut atoms = Vec::new();
        let atom = |form, weight, [a, b]: [&Item; 2]| Item {
            form,
            kind: Kind { sort: Sort::Bool, class: None },
            weight: a.weight + b.weight + weight,
            binders: a.binders | b.binders,
            is_fixed: a.is_fixed && b.is_fixed,
            has_quotation: false,
        };
        let is_count = |term: &Item| term.is_count(classes);
        for ((i, a), (j, b)) in (0..=u8::MAX).zip(&self.terms).tuple_combinations() {
            // Counts that the spec never compares may still keep in step.
            let is_apart = !a.kind.fits(&b.kind);
            if is_apart && !(a.kind.sort == b.kind.sort && is_count(a) && is_count(b)) {
                continue;
            }
            let (weight, is_number) = (u8::from(is_apart && a.weight + b.weight == 0), a.kind.sort == Sort::Int);
            atoms.push(atom(Form::Equal(i, j), weight, [a, b]));
            if is_number {
                // Numbers that the spec only tells apart are names, and their order seldom matters.
                let is_unordered = |term: &Item| term.kind.class.is_some_and(|it| !classes.facts(it).are_ordered);
                let is_name = |term: &Item| term.binders != 0 && !is_count(term) && is_unordered(term);
                let weight = weight + u8::from(is_name(a) && is_name(b));
                atoms.extend([atom(Form::Less(i, j), weight, [a, b]), atom(Form::Less(j, i), weight, [a, b])]);
            }
        }
        atoms
    }

    /// The schema with terms for its parameters. An argument that is no variable adds to the weight.
    fn fillings(&self, language: &Language, at: usize, schema: &Schema, heaviest: u8) -> Vec<Item> {
        let cost = |term: &Item| term.weight + u8::from(!matches!(term.form, Form::Variable(_)));
        let mut all = vec![(SmallVec::new(), schema.weight)];
        for kind in &schema.params {
            let fitting = (0..=u8::MAX).zip(&self.terms).filter(|(_, term)| term.kind.fits(kind)).collect_vec();
            let longer = all.iter().cartesian_product(&fitting).map(|((args, weight), (at, term))| {
                (args.iter().copied().chain([*at]).collect::<SmallVec<_>>(), weight + cost(term))
            });
            all = longer.filter(|it| it.1 <= heaviest).sorted_by_key(|it| it.1).take(MOST_FILLINGS).collect();
        }
        let item = |(args, weight): (SmallVec<[u8; 6]>, u8)| {
            let terms = args.iter().map(|arg| &self.terms[usize::from(*arg)]);
            let binders = terms.clone().fold(0, |all, term| all | term.binders);
            let is_fixed = schema.reading.value.horizon == 0 && terms.clone().all(|term| term.is_fixed);
            Item {
                form: Form::Apply(at, args),
                kind: schema.kind.clone(),
                weight,
                binders,
                is_fixed,
                has_quotation: schema.is_quotation,
            }
        };
        all.into_iter()
            .filter(|(args, weight)| *weight <= heaviest && self.can_guard(language, schema, args))
            .map(item)
            .collect()
    }

    /// A guard that has no phrase must follow from the binders.
    fn can_guard(&self, language: &Language, schema: &Schema, args: &[u8]) -> bool {
        let mut silent = schema.reading.guards.iter().filter(|guard| guard.phrase.is_none()).peekable();
        silent.peek().is_none() || {
            let (known, args) = (
                self.premise(language),
                args.iter().map(|arg| self.expr(language, &self.terms[usize::from(*arg)].form)).collect_vec(),
            );
            silent.all(|guard| {
                guard
                    .formula
                    .with(&schema.reading.params, &args)
                    .conjuncts()
                    .iter()
                    .all(|it| known.conjuncts().contains(it))
            })
        }
    }

    pub fn vars(&self) -> Vec<Var> {
        let count = self.starts.last().copied().unwrap_or(0);
        Var::numbered(&self.terms[..count].iter().map(|term| term.kind.sort.clone()).collect_vec(), 0)
    }

    /// That the variables are among the tuples of their binders.
    pub fn premise(&self, language: &Language) -> Expr {
        let vars = Var::exprs(&self.vars());
        Expr::all(self.binders.iter().zip(self.starts.iter().tuple_windows()).map(|(binder, (start, end))| {
            let collection = &language.binders[*binder].collection;
            collection.formula.with(&collection.vars, &vars[*start..*end])
        }))
    }

    /// Without its guards.
    pub fn expr(&self, language: &Language, form: &Form) -> Expr {
        let term = |at: &u8| self.expr(language, &self.terms[usize::from(*at)].form);
        match form {
            Form::Variable(at) => Var { id: *at as u32, sort: self.terms[*at].kind.sort.clone() }.expr(),
            Form::Number(number) => Expr::int(*number),
            Form::Apply(schema, args) => {
                let reading = &language.schemas[*schema].reading;
                reading.value.with(&reading.params, &args.iter().map(term).collect_vec())
            }
            Form::Sum(a, b) => term(a).plus(&term(b)),
            Form::Equal(a, b) => term(a).equals(&term(b)),
            Form::Less(a, b) => term(a).less(&term(b)),
        }
    }

    /// `None` if a guard is false. An atom is then false too.
    #[inline]
    fn compute(
        language: &Language,
        form: &Form,
        state: &State,
        vars: &[i32],
        term: impl Fn(u8) -> Option<i32>,
    ) -> Option<i32> {
        match form {
            Form::Variable(at) => Some(vars[*at]),
            Form::Number(number) => Some(*number),
            Form::Apply(schema, args) => {
                let schema = &language.schemas[*schema];
                let args: SmallVec<[i32; 8]> = args.iter().map(|arg| term(*arg)).collect::<Option<_>>()?;
                schema
                    .guard
                    .as_ref()
                    .is_none_or(|guard| guard.call(state, &args) != 0)
                    .then(|| schema.code.call(state, &args))
            }
            Form::Sum(a, b) => Some(term(*a)?.saturating_add(term(*b)?)),
            Form::Equal(a, b) => Some((term(*a)? == term(*b)?).into()),
            Form::Less(a, b) => Some((term(*a)? < term(*b)?).into()),
        }
    }

    fn value(&self, language: &Language, form: &Form, state: &State, vars: &[i32]) -> Option<i32> {
        Self::compute(language, form, state, vars, |at| match vars.get(usize::from(at)) {
            Some(value) => Some(*value),
            None => self.value(language, &self.terms[usize::from(at)].form, state, vars),
        })
    }

    pub fn holds(&self, language: &Language, atom: usize, state: &State, vars: &[i32]) -> bool {
        self.value(language, &self.atoms[atom].form, state, vars).is_some_and(|value| value != 0)
    }

    /// A bit for the truth of each atom.
    pub fn row(&self, language: &Language, state: &State, vars: &[i32]) -> Box<[u64]> {
        let mut values = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            values.push(Self::compute(language, &term.form, state, vars, |at| values[usize::from(at)]));
        }
        let mut row = vec![0; self.atoms.len().div_ceil(64).max(1)];
        for (at, atom) in self.atoms.iter().enumerate() {
            let value = Self::compute(language, &atom.form, state, vars, |at| values[usize::from(at)]);
            row[at / 64] |= u64::from(value.is_some_and(|value| value != 0)) << (at % 64);
        }
        row.into()
    }
}
