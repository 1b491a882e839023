//! The terms and facts with parameters that lemmas are made of: the vocabulary, and quantifiers over it.

use itertools::Itertools;
use primed_logic::{
    Binding, Collection, Expr, Guard, Head, Notation, Op, Phrase, Reading, Role, Sort, Step, Symbol, System, Threshold,
    Var, Vocabulary,
};

use crate::classes::{Class, Classes};
use crate::code::{Compiler, Function, Query};

/// The variables that are made here are numbered from this on.
const FIRST_VARIABLE: u32 = 1 << 28;
/// The most variables of a collection that a fact may leave open in every way.
const WIDEST: usize = 6;

/// What may stand for a variable.
#[derive(Clone, PartialEq)]
pub struct Kind {
    pub sort: Sort,
    /// Without one, an integer goes with any other.
    pub class: Option<Class>,
}

impl Kind {
    pub fn fits(&self, other: &Self) -> bool {
        self.sort == other.sort && self.class.zip(other.class).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

pub struct Schema {
    pub reading: Reading,
    /// How unlikely it is to be needed, and how hard to read.
    pub weight: u8,
    /// Whether it is a quantified condition of the spec.
    pub is_quotation: bool,
    /// Whether it is a count that the spec does not make.
    pub is_count: bool,
    pub params: Vec<Kind>,
    pub kind: Kind,
    pub code: Function,
    pub guard: Option<Function>,
}

pub struct Binder {
    pub collection: Collection,
    pub kinds: Vec<Kind>,
    pub query: Query,
}

pub struct Language {
    pub notation: Notation,
    pub schemas: Vec<Schema>,
    pub binders: Vec<Binder>,
}

/// A set that a variable can be quantified over.
struct Range {
    var: Var,
    formula: Expr,
    set: Phrase,
    is_finite: bool,
}

struct Builder<'a> {
    notation: Notation,
    classes: &'a mut Classes,
    variables: u32,
}

fn plain(params: Vec<Var>, value: Expr, phrase: Phrase) -> Reading {
    Reading { params, guards: Vec::new(), value, phrase }
}

impl Language {
    pub fn new(system: &System, words: &Vocabulary, classes: &mut Classes) -> Self {
        let mut b = Builder { notation: words.notation, classes, variables: FIRST_VARIABLE };
        let weighed = |reading: &Reading| (reading.clone(), u8::from(!is_simple(&reading.value)));
        let mut all = words.readings.iter().map(weighed).collect_vec();
        all.extend(words.collections.iter().flat_map(|collection| b.lookups(collection)));
        let (ranges, stored) = (ranges(system, words), words.readings.iter().filter(|it| is_simple(&it.value)));
        let comparisons = stored.clone().flat_map(|reading| b.comparisons(reading)).collect_vec();
        let facts = all.iter().filter(|(it, _)| it.value.sort == Sort::Bool).chain(&comparisons).cloned().collect_vec();
        let has_counters = (0..system.symbols.len()).any(|at| b.classes.is_counter(system, Symbol(at)));
        let sets = words.collections.iter().flat_map(|it| &it.vars).map(|var| &var.sort);
        let sets = sets.filter(|sort| sort.parts().len() == 1).unique().collect_vec();
        let mut quotations =
            words.readings.iter().filter(|it| has_quantifier(&it.value)).map(|it| it.phrase.clone()).collect_vec();
        for (fact, weight) in facts.iter().filter(|(it, _)| !is_rigid(system, &it.value) && !has_size(&it.value)) {
            let before = all.len();
            // What a collection has for some value is among its lookups.
            let is_lookup =
                !comparisons.iter().map(|it| &it.0).chain(&words.readings).any(|it| it.phrase == fact.phrase);
            for at in 0..fact.params.len() {
                let kind = b.kind(&fact.params, &fact.value, at);
                let fitting = ranges
                    .iter()
                    .filter(|range| b.kind(std::slice::from_ref(&range.var), &range.formula, 0).fits(&kind))
                    .collect_vec();
                for range in &fitting {
                    all.extend(
                        (!is_lookup).then(|| b.over(fact, at, range, false)).flatten().map(|it| (it, weight + 1)),
                    );
                    all.extend(b.over(fact, at, range, true).map(|it| (it, weight + 2)));
                }
                for range in fitting.iter().filter(|range| {
                    range.is_finite
                        && has_counters
                        && *weight == 0
                        && fact.params.len() <= 2
                        && !fact.value.is(Op::AtMost)
                }) {
                    all.extend(b.count(fact, at, range).map(|it| (it, 1)));
                }
                let bounds = comparisons.iter().map(|it| &it.0).filter(|_| is_lookup && *weight == 0);
                for (fact, threshold) in bounds
                    .flat_map(|bound| b.unless(fact, at, bound))
                    .cartesian_product(&words.thresholds)
                    .collect_vec()
                {
                    all.extend(b.reaching(&fact, at, threshold, &fitting).map(|it| (it, 1)));
                }
                for threshold in &words.thresholds {
                    all.extend(b.reaching(fact, at, threshold, &fitting).map(|it| (it, weight + 1)));
                }
                for set in sets.iter().filter(|set| set.parts()[0] == fact.params[at].sort && !fitting.is_empty()) {
                    all.extend(
                        [false, true]
                            .map(|is_universal| b.within(fact, at, set, is_universal))
                            .into_iter()
                            .flatten()
                            .map(|it| (it, weight + 1)),
                    );
                }
            }
            if quotations.contains(&fact.phrase) {
                quotations.extend(all[before..].iter().map(|(it, _)| it.phrase.clone()));
            }
        }
        all.extend(sets.iter().map(|set| (b.membership(set), 0)));
        let all = all.into_iter().filter(|(it, _)| !(it.value.is_literal() && it.value.sort == Sort::Bool));
        let mut schemas = all.map(|(reading, weight)| b.schema(reading, weight)).collect_vec();
        for schema in &mut schemas {
            let Reading { phrase, value, .. } = &schema.reading;
            schema.is_quotation = quotations.contains(phrase);
            schema.is_count = value.is(Op::Size) && words.readings.iter().all(|own| own.phrase != *phrase);
        }
        let mut binders = words.collections.iter().map(|collection| b.binder(collection)).collect_vec();
        let kinds = schemas.iter_mut().flat_map(|it| it.params.iter_mut().chain([&mut it.kind]));
        for kind in kinds.chain(binders.iter_mut().flat_map(|it| &mut it.kinds)) {
            kind.class = kind.class.and_then(|class| classes.stored(class));
        }
        Self { notation: words.notation, schemas, binders }
    }
}

/// Whether it is one part of a variable, or says which kind of value that has.
fn is_simple(value: &Expr) -> bool {
    let mut is_simple = value.symbols().len() <= 1 || value.size <= 3;
    value.visit(&mut |part| {
        is_simple &=
            !matches!(part.head, Head::Bind(..)) && (part.sort != Sort::Int || !matches!(part.head, Head::Op(_)))
    });
    is_simple
}

fn is_rigid(system: &System, expr: &Expr) -> bool {
    expr.symbols().iter().all(|symbol| system.symbols[symbol.0].role == Role::Constant)
}

fn has_quantifier(expr: &Expr) -> bool {
    let mut found = false;
    expr.visit(&mut |part| found |= matches!(part.head, Head::Bind(Binding::Exists, _)));
    found
}

fn has_size(expr: &Expr) -> bool {
    let mut found = false;
    expr.visit(&mut |part| found |= part.is(Op::Size));
    found
}

fn ranges(system: &System, words: &Vocabulary) -> Vec<Range> {
    let range = |it: &Collection| {
        let ([var], [Step::Each { set, .. }]) = (&it.vars[..], &it.steps[..]) else { return None };
        let is_rigid = is_rigid(system, &it.formula);
        let members = Expr::set_of(&it.vars, &it.formula);
        let is_finite = var.sort != Sort::Int || system.universes.iter().any(|(universe, _)| *universe == members);
        let is_whole = var.sort == Sort::Int || it.formula.is_true();
        (is_rigid && is_whole).then(|| Range {
            var: var.clone(),
            formula: it.formula.clone(),
            set: set.clone(),
            is_finite,
        })
    };
    words.collections.iter().filter_map(range).collect()
}

impl Builder<'_> {
    fn fresh(&mut self, sort: &Sort) -> Var {
        self.variables += 1;
        Var { id: self.variables, sort: sort.clone() }
    }

    fn kinds(&mut self, vars: &[Var], terms: &[&Expr]) -> (Vec<Kind>, Option<Class>) {
        let (classes, own) = self.classes.of_variables(vars, terms);
        let kind = |(var, class): (&Var, Class)| Kind {
            sort: var.sort.clone(),
            class: (var.sort == Sort::Int).then_some(class),
        };
        (vars.iter().zip(classes).map(kind).collect(), own)
    }

    /// That of one of the variables of a formula.
    fn kind(&mut self, vars: &[Var], formula: &Expr, at: usize) -> Kind {
        let kind = self.kinds(vars, &[formula]).0.swap_remove(at);
        Kind { class: kind.class.and_then(|class| self.classes.stored(class)), ..kind }
    }

    fn schema(&mut self, reading: Reading, weight: u8) -> Schema {
        let guard = Expr::all(reading.guards.iter().map(|guard| guard.formula.clone()));
        let (params, class) = self.kinds(&reading.params, &[&reading.value]);
        let code = Compiler::function(&reading.params, &reading.value);
        let guard = (!guard.is_true()).then(|| Compiler::function(&reading.params, &guard));
        Schema {
            kind: Kind { sort: reading.value.sort.clone(), class },
            reading,
            weight,
            is_quotation: false,
            is_count: false,
            params,
            code,
            guard,
        }
    }

    fn binder(&mut self, collection: &Collection) -> Binder {
        let Collection { vars, formula, .. } = collection;
        Binder {
            collection: collection.clone(),
            kinds: self.kinds(vars, &[formula]).0,
            query: Query::new(vars, formula),
        }
    }

    /// That the collection has a tuple with some given parts.
    fn lookups(&mut self, collection: &Collection) -> Vec<(Reading, u8)> {
        let Collection { vars, formula, whole, .. } = collection;
        let most_open = if vars.len() <= WIDEST { vars.len() } else { 1 };
        let masks = (0..=most_open).flat_map(|open| (0..vars.len()).combinations(open));
        let lookup = |open: Vec<usize>| {
            let (wild, given): (Vec<_>, Vec<_>) = (0..vars.len()).partition(|at| open.contains(at));
            let pick = |places: &[usize]| places.iter().map(|at| vars[*at].clone()).collect_vec();
            let reading = match whole.clone().filter(|_| open.is_empty()) {
                Some((guards, phrase)) => Reading { params: vars.clone(), guards, value: formula.clone(), phrase },
                None => {
                    plain(pick(&given), Expr::exists(&pick(&wild), formula), self.lookup_phrase(collection, &given))
                }
            };
            (reading, u8::from(!open.is_empty()))
        };
        masks.map(lookup).collect()
    }

    fn lookup_phrase(&self, Collection { vars, steps, parts, .. }: &Collection, given: &[usize]) -> Phrase {
        let (mut steps, mut facts) = (steps.clone(), Vec::new());
        for at in given {
            let own = Phrase::hole(vars[*at].id);
            match steps.iter().position(|step| step.hole() == Some(vars[*at].id)).map(|at| (at, steps.remove(at))) {
                Some((at, Step::Each { set, is_total: false, .. })) => {
                    steps.insert(at, Step::Where(self.notation.member(&own, &set)))
                }
                Some(_) => {}
                None => facts.push(self.notation.equal(&parts[*at], &own)),
            }
        }
        match (&steps[..], &facts[..]) {
            ([Step::Each { set, .. }], []) => {
                Phrase::of(self.notation.either("$ # $", "$ != $"), &[set, &self.notation.either("{}", "Set()").into()])
            }
            _ => self.notation.exists(&steps, &facts).enclosed(),
        }
    }

    /// That a term has a given value, or at least that.
    fn comparisons(&mut self, term: &Reading) -> Vec<(Reading, u8)> {
        if term.value.sort == Sort::Bool || term.params.is_empty() {
            return Vec::new();
        }
        let other = self.fresh(&term.value.sort);
        let (params, name) = ([&term.params[..], std::slice::from_ref(&other)].concat(), Phrase::hole(other.id));
        let fact = |value, phrase| (Reading { params: params.clone(), guards: term.guards.clone(), value, phrase }, 0);
        let mut facts = vec![fact(term.value.equals(&other.expr()), self.notation.equal(&term.phrase, &name))];
        if other.sort == Sort::Int {
            facts.push(fact(other.expr().at_most(&term.value), Phrase::of("$ >= $", &[&term.phrase, &name])));
        }
        facts
    }

    /// The fact with one parameter as a new variable, which satisfies `known`: that variable, the fact's formula and
    /// phrase with the guards that concern it, and the rest of a reading.
    fn opened(&mut self, fact: &Reading, at: usize, known: impl Fn(&Var) -> Expr) -> Option<(Var, Reading)> {
        let (old, new) = ([fact.params[at].clone()], self.fresh(&fact.params[at].sort));
        let renamed = |expr: &Expr| expr.with(&old, &[new.expr()]);
        let refilled = |phrase: &Phrase| phrase.filled(&|hole| (hole == old[0].id).then(|| Phrase::hole(new.id)));
        let (own, guards): (Vec<&Guard>, Vec<&Guard>) =
            fact.guards.iter().partition(|guard| guard.formula.mentions(&old));
        let known = known(&new);
        let own = own
            .into_iter()
            .filter(|it| !renamed(&it.formula).conjuncts().iter().all(|it| known.conjuncts().contains(it)))
            .collect_vec();
        let phrases: Vec<_> =
            own.iter().map(|guard| guard.phrase.as_ref()).chain([Some(&fact.phrase)]).collect::<Option<_>>()?;
        let phrase = self.notation.all(&phrases.into_iter().map(refilled).collect_vec());
        let value = Expr::all(own.iter().map(|guard| &guard.formula).chain([&fact.value]).map(renamed));
        let params = fact.params.iter().filter(|var| **var != old[0]).cloned().collect();
        value
            .free
            .contains(&new)
            .then(|| (new, Reading { params, guards: guards.into_iter().cloned().collect(), value, phrase }))
    }

    fn quantified(&self, (var, body): (Var, Reading), within: &Expr, set: &Phrase, is_universal: bool) -> Reading {
        let (step, vars) = ([Step::Each { hole: var.id, set: set.clone(), is_total: false }], [var]);
        let (value, phrase) = match is_universal {
            true => (
                Expr::forall(&vars, &within.implies(&body.value)),
                self.notation.forall(&step, &[], &[body.phrase]).enclosed(),
            ),
            false => (Expr::exists(&vars, &within.and(&body.value)), self.notation.exists(&step, &[body.phrase])),
        };
        Reading { value, phrase, params: body.params, guards: body.guards }
    }

    /// That the fact holds of some or all members of a constant set.
    fn over(&mut self, fact: &Reading, at: usize, range: &Range, is_universal: bool) -> Option<Reading> {
        let opened = self.opened(fact, at, |var| range.has(var)).filter(|_| range.is_finite || !is_universal)?;
        let within = range.has(&opened.0);
        Some(self.quantified(opened, &within, &range.set, is_universal))
    }

    /// The same for a set that is a further parameter.
    fn within(&mut self, fact: &Reading, at: usize, sort: &Sort, is_universal: bool) -> Option<Reading> {
        let (opened, set) = (self.opened(fact, at, |_| Expr::bool(true))?, self.fresh(sort));
        let within = set.expr().has(&[opened.0.expr()]);
        let mut reading = self.quantified(opened, &within, &Phrase::hole(set.id), is_universal);
        reading.params.push(set);
        Some(reading)
    }

    /// That the fact holds of enough values.
    fn reaching(&mut self, fact: &Reading, at: usize, threshold: &Threshold, ranges: &[&Range]) -> Option<Reading> {
        match threshold {
            Threshold::Family { quorum, formula, family } if quorum.sort.parts() == [fact.params[at].sort.clone()] => {
                let mut all = self.within(fact, at, &quorum.sort, true)?;
                let own = all.params.pop()?;
                let is_quorum = formula.with(std::slice::from_ref(quorum), &[own.expr()]);
                Some(self.quantified((own, all), &is_quorum, family, false))
            }
            Threshold::Size { set, formula, phrase } if set.sort.parts() == [fact.params[at].sort.clone()] => {
                let is_guard =
                    |range: &&&Range| fact.guards.iter().any(|guard| guard.formula == range.has(&fact.params[at]));
                let range = ranges
                    .iter()
                    .find(is_guard)
                    .or(ranges.iter().find(|range| range.is_finite))
                    .filter(|it| it.is_finite)?;
                let (var, body) = self.opened(fact, at, |var| range.has(var))?;
                let members = Expr::set_of(std::slice::from_ref(&var), &range.has(&var).and(&body.value));
                let written = self.notation.filter(var.id, &range.set, &body.phrase);
                let phrase = phrase.filled(&|hole| (hole == set.id).then(|| written.clone()));
                Some(Reading { value: formula.with(std::slice::from_ref(set), &[members]), phrase, ..body })
            }
            _ => None,
        }
    }

    /// Of how many members of a constant set the fact holds.
    fn count(&mut self, fact: &Reading, at: usize, range: &Range) -> Option<Reading> {
        let (var, body) = self.opened(fact, at, |var| range.has(var))?;
        let value = Expr::count_of(std::slice::from_ref(&var), &range.has(&var).and(&body.value));
        Some(Reading {
            value,
            phrase: self.notation.size(&self.notation.filter(var.id, &range.set, &body.phrase)),
            ..body
        })
    }

    /// That the fact holds or can still come to: a counter of the same owner has not passed one of its integers.
    fn unless(&mut self, fact: &Reading, owner: usize, bound: &Reading) -> Vec<Reading> {
        let [key, number] = &bound.params[..] else { return Vec::new() };
        if !bound.value.is(Op::AtMost) || !bound.guards.is_empty() {
            return Vec::new();
        }
        let [owners, numbers] = [0, 1].map(|at| self.kind(&bound.params, &bound.value, at));
        let kinds = (0..fact.params.len()).map(|at| self.kind(&fact.params, &fact.value, at)).collect_vec();
        let with = |own: &Var| {
            let counter = bound.value.args[1].with(std::slice::from_ref(key), &[fact.params[owner].expr()]);
            let fill = |hole| {
                [(key, &fact.params[owner]), (number, own)]
                    .iter()
                    .find(|it| it.0.id == hole)
                    .map(|it| Phrase::hole(it.1.id))
            };
            let is_behind = bound.phrase.filled(&fill).replacing(" >= ", " <= ");
            let phrase = Phrase::of(self.notation.either("($ \\/ $)", "($ or $)"), &[&fact.phrase, &is_behind]);
            Reading { value: fact.value.or(&counter.at_most(&own.expr())), phrase, ..fact.clone() }
        };
        let fits = |at: &usize| *at != owner && kinds[*at].fits(&numbers) && kinds[owner].fits(&owners);
        (0..kinds.len()).filter(fits).map(|at| with(&fact.params[at])).collect()
    }

    fn membership(&mut self, sort: &Sort) -> Reading {
        let (set, member) = (self.fresh(sort), self.fresh(&sort.parts()[0]));
        let phrase = self.notation.member(&Phrase::hole(member.id), &Phrase::hole(set.id));
        plain(vec![set.clone(), member.clone()], set.expr().has(&[member.expr()]), phrase)
    }
}

impl Range {
    fn has(&self, var: &Var) -> Expr {
        self.formula.with(std::slice::from_ref(&self.var), &[var.expr()])
    }
}
