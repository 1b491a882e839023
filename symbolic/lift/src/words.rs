//! What lemmas may say about the variables, read off their shapes.

use itertools::Itertools;
use primed_logic::{Claim, Collection, Expr, Guard, Phrase, Reading, Sort, Step, Var, Vocabulary};
use primed_value::Data;

use crate::constants::Generality;
use crate::lifter::Lifter;
use crate::pattern::Pattern;
use crate::shape::Shape;
use crate::typing::named_set;
use crate::value::{Entry, Kind, Label, Map, Val};

/// A part of a variable, such as `log[n][i]`.
#[derive(Clone, Default)]
struct Place {
    /// In terms of the parameters.
    phrase: Phrase,
    params: Vec<Var>,
    guards: Vec<Guard>,
    /// They go through all values of the parameters, which `parts` then has.
    steps: Vec<Step>,
    parts: Vec<Phrase>,
}

impl Place {
    fn at(&self, phrase: Phrase) -> Self {
        Self { phrase, ..self.clone() }
    }

    fn reading(&self, value: Expr, phrase: Phrase) -> Reading {
        Reading { params: self.params.clone(), guards: self.guards.clone(), value, phrase }
    }

    /// A phrase about the parameters, as one about the holes of the steps.
    fn stepped(&self, phrase: &Phrase) -> Phrase {
        phrase.filled(&|hole| self.params.iter().position(|var| var.id == hole).map(|at| self.parts[at].clone()))
    }
}

impl Lifter<'_> {
    /// The vocabulary, and what can be said of the shapes.
    pub fn vocabulary(
        &mut self,
        shapes: &[Shape],
        variables: &[Val],
        formulas: &[Expr],
    ) -> (Vocabulary, Vec<Vec<Claim>>) {
        let world = self.m.world.clone();
        let program = &world.model.program;
        let names = program.definitions.iter().map(|it| &it.name).chain(program.variables.iter().map(|it| &it.name));
        let mut words =
            Vocabulary { notation: self.notation(), taken: names.cloned().collect(), ..Vocabulary::default() };
        for sort in self.constants.sorts.clone() {
            let var = self.fresh(sort.sort);
            words.collections.push(range(var, Expr::bool(true), sort.name.as_str().into(), self));
        }
        let mut used = rustc_hash::FxHashSet::default();
        formulas.iter().for_each(|formula| formula.visit(&mut |expr| _ = used.insert(expr)));
        for (member, term) in self.constants.elements.iter().sorted_by_key(|it| it.0).filter(|it| used.contains(it.1)) {
            words
                .readings
                .extend(self.literal_phrase(member).map(|phrase| Place::default().reading(term.clone(), phrase)));
        }
        let counts = used.iter().any(|expr| expr.is(primed_logic::Op::Size));
        let quoted = self.harvest(&mut words);
        self.work = 0;
        let ranges = words.collections.clone();
        let mut survey = Survey { e: self, words, ranges: &ranges, counts };
        let parameters = survey.e.constants.parameters.clone().into_iter();
        let parameters =
            parameters.filter(|it| matches!(it.generality, Generality::Number { .. } | Generality::Shaped(_)));
        let names = world.model.state.iter().map(|at| program[*at].name.clone());
        for (name, value) in
            names.clone().zip(variables.iter().cloned()).chain(parameters.map(|it| (it.name, it.value)))
        {
            survey.value(&value, &Place::default().at(name.as_str().into()));
        }
        let mut words = survey.words;
        words.readings.extend(quoted);
        let key = |vars: &[Var], expr: &Expr| expr.with(vars, &Var::exprs(&Var::numbered(&Var::sorts(vars), 0)));
        let guarded = |it: &Reading| (key(&it.params, &it.value), it.params.len());
        words.readings = words.readings.into_iter().unique_by(guarded).collect();
        words.collections =
            words.collections.into_iter().unique_by(|it| (key(&it.vars, &it.formula), Var::sorts(&it.vars))).collect();
        self.work = 0;
        let typings = itertools::izip!(names, shapes, variables)
            .map(|(name, shape, value)| self.typings(&name, shape, value, &ranges));
        (words, typings.filter(|options| !options.is_empty()).collect())
    }
}

/// The members of a constant set.
pub fn range(var: Var, formula: Expr, set: Phrase, e: &Lifter) -> Collection {
    let (hole, is_total) = (Phrase::hole(var.id), formula.is_true());
    let whole = Some((Vec::new(), e.notation().member(&hole, &set)));
    Collection {
        steps: vec![Step::Each { hole: var.id, set, is_total }],
        vars: vec![var],
        formula,
        parts: vec![hole],
        whole,
    }
}

struct Survey<'a, 'm> {
    e: &'a mut Lifter<'m>,
    words: Vocabulary,
    /// The constant sets that have names.
    ranges: &'a [Collection],
    /// Whether the spec speaks of the sizes of sets.
    counts: bool,
}

impl Survey<'_, '_> {
    fn value(&mut self, value: &Val, place: &Place) {
        let notation = self.e.notation();
        match value.only() {
            Some(Kind::Scalar(term)) => self.words.readings.push(place.reading(term.clone(), place.phrase.clone())),
            Some(Kind::Compound(label, items)) if label.keys().is_some() => {
                for (at, item) in items.iter().enumerate() {
                    self.value(item, &place.at(self.part(&place.phrase, label, at)));
                }
            }
            Some(Kind::Map(map)) => self.map(map, place),
            Some(Kind::Set(set)) => {
                let (parts, _) = self.e.apart(|e| e.distinct_parts(set));
                let all = parts.iter().map(|(pattern, _)| pattern.clone()).collect_vec();
                for (pattern, part) in &parts {
                    let has = |item: &Phrase| notation.member(item, &place.phrase);
                    let among = self.among(place, &place.phrase, pattern, &all, &part.vars);
                    self.collect(place, among, pattern, &part.guard, has);
                }
                if self.counts && set.is_finite() && matches!(all[..], [Pattern::Scalar(_)]) {
                    let size = self.e.size(set);
                    self.words.readings.push(place.reading(size, notation.size(&place.phrase)));
                }
            }
            _ => self.cases(value, place),
        }
    }

    /// A value that may be of several kinds is like a set with one member.
    fn cases(&mut self, value: &Val, place: &Place) {
        let notation = self.e.notation();
        let each = value.cases().iter().filter_map(|(_, kind)| self.e.patterns_of(&kind.clone().into()));
        let all = each.flatten().collect_vec();
        for pattern in &all {
            let (vars, instance) = self.e.instance(pattern);
            let is_it = self.e.equal(value, &instance);
            let mut inner = Place { params: [&place.params[..], &vars].concat(), ..place.clone() };
            let inner = self.tests(&place.stepped(&place.phrase), pattern, &all, &mut inner).map(|()| inner);
            self.collect(place, inner, pattern, &is_it, |item| notation.equal(&place.phrase, item));
        }
    }

    fn map(&mut self, map: &Map, place: &Place) {
        let (language, notation, whole) = (self.e.language(), self.e.notation(), &place.phrase);
        let is_list = map.length.is_some();
        if let Some(length) = &map.length {
            let phrase = Phrase::of(language.either("Len($)", "$.length()"), &[whole]);
            self.words.readings.push(place.reading(length.clone(), phrase));
        }
        let domain =
            Phrase::of(language.either("DOMAIN $", if is_list { "$.indices()" } else { "$.keys()" }), &[whole]);
        let all = map.entries.iter().map(|entry| entry.pattern.clone()).collect_vec();
        for Entry { pattern, vars, guard, value } in map.entries.iter() {
            let named = matches!(pattern, Pattern::Scalar(_)).then(|| named_set(self.ranges, vars, guard)).flatten();
            let (keys, all) = named.map_or((&domain, &all[..]), |keys| (keys, &[]));
            let among = self.among(place, keys, pattern, all, vars);
            let (Some(mut inner), Some(key)) = (among, self.e.pattern_phrase(pattern, &mut vars.iter())) else {
                continue;
            };
            if !guard.is_true() {
                self.collect(place, Some(inner.clone()), pattern, guard, |key| notation.member(key, keys));
                inner.guards.push(Guard { formula: guard.clone(), phrase: Some(notation.member(&key, keys)) });
            } else if let (Some(Step::Each { is_total, .. }), Some(_)) = (inner.steps.last_mut(), named) {
                *is_total = true;
            }
            inner.phrase =
                Phrase::of(language.either("$[$]", if is_list { "$[$]" } else { "$.get($)" }), &[whole, &key]);
            self.value(value, &inner);
        }
    }

    /// The place, with steps that go on through the members of a set that fit the pattern.
    fn among(
        &mut self,
        place: &Place,
        set: &Phrase,
        pattern: &Pattern,
        all: &[Pattern],
        vars: &[Var],
    ) -> Option<Place> {
        let mut inner = Place { params: [&place.params[..], vars].concat(), ..place.clone() };
        if vars.is_empty() {
            return Some(inner);
        }
        let hole = if let Pattern::Scalar(_) = pattern { vars[0].id } else { self.e.fresh(Sort::Bool).id };
        inner.steps.push(Step::Each { hole, set: place.stepped(set), is_total: false });
        self.tests(&Phrase::hole(hole), pattern, all, &mut inner).map(|()| inner)
    }

    /// Notes the values of a pattern that satisfy the formula. `has` words that one does.
    fn collect(
        &mut self,
        place: &Place,
        inner: Option<Place>,
        pattern: &Pattern,
        formula: &Expr,
        has: impl Fn(&Phrase) -> Phrase,
    ) {
        let Some(Place { params: vars, steps, parts, .. }) = inner else { return };
        let whole = self.e.pattern_phrase(pattern, &mut vars[place.params.len()..].iter()).map(|item| has(&item));
        if vars.len() == place.params.len() {
            self.words.readings.extend(whole.map(|whole| place.reading(formula.clone(), whole)));
            return;
        }
        let formula = Expr::all(place.guards.iter().map(|guard| guard.formula.clone())).and(formula);
        let whole = whole.map(|whole| (place.guards.clone(), whole));
        self.words.collections.push(Collection { vars, formula, steps, parts, whole });
    }

    fn part(&self, whole: &Phrase, label: &Label, at: usize) -> Phrase {
        match label {
            Label::Record(names) => Phrase::of("$.$", &[whole, &names[at].as_str().into()]),
            _ => Phrase::of(self.e.language().either("$[$]", "$._$"), &[whole, &(at + 1).to_string().as_str().into()]),
        }
    }

    /// Adds the steps that tell a value of the pattern from those of the others, and the phrases for its scalars.
    fn tests(&mut self, subject: &Phrase, pattern: &Pattern, all: &[Pattern], to: &mut Place) -> Option<()> {
        let (language, notation) = (self.e.language(), self.e.notation());
        let is_alike = |other: &&Pattern| match (pattern, other) {
            (Pattern::Compound(ours, _), Pattern::Compound(theirs, _)) => ours == theirs,
            _ => pattern.overlaps(other),
        };
        let (alike, others): (Vec<&Pattern>, Vec<&Pattern>) = all.iter().partition(is_alike);
        if pattern.sorts().is_empty() {
            if all.iter().any(|other| other != pattern) {
                to.steps.push(Step::Where(notation.equal(subject, &self.e.pattern_phrase(pattern, &mut [].iter())?)));
            }
            return Some(());
        }
        let payloads = |at: usize| {
            let items = alike
                .iter()
                .filter_map(|other| if let Pattern::Compound(_, items) = other { Some(&items[at]) } else { None });
            items.cloned().collect_vec()
        };
        if let Pattern::Compound(Label::Variant(tag), items) = pattern {
            let hole = self.e.fresh(Sort::Bool).id;
            to.steps.push(Step::Match { hole, subject: subject.clone(), tag: tag.clone() });
            return self.tests(&Phrase::hole(hole), &items[0], &payloads(0), to);
        }
        let (single, mut others): (Vec<&Pattern>, Vec<&Pattern>) =
            others.into_iter().partition(|it| matches!(it, Pattern::Literal(_)));
        for other in single.into_iter().unique() {
            let other = self.e.pattern_phrase(other, &mut [].iter())?;
            to.steps.push(Step::Where(Phrase::of(language.either("$ # $", "$ != $"), &[subject, &other])));
        }
        let Pattern::Compound(label, items) = pattern else {
            if let (Pattern::Scalar(sort), false) = (pattern, others.is_empty()) {
                to.steps.push(Step::Where(notation.member(subject, &self.e.sort_phrase(sort)?)));
            }
            to.parts.push(subject.clone());
            return self.e.pattern_phrase(pattern, &mut to.params.iter()).map(drop);
        };
        // A tag that all the other records have too tells them apart.
        let (keys, mut tagged) = (label.keys()?, None);
        let tag_of = |other: &Pattern, key: &Data| match other {
            Pattern::Compound(label, items) => Some(items[label.keys()?.iter().position(|own| own == key)?].clone()),
            _ => None,
        };
        for (at, tag) in items.iter().enumerate().filter(|(_, item)| matches!(item, Pattern::Literal(_))) {
            let differs = |other: &&Pattern| tag_of(other, &keys[at]).is_some_and(|own| !own.overlaps(tag));
            if !others.is_empty() && others.iter().all(differs) {
                let tag = self.e.pattern_phrase(tag, &mut [].iter())?;
                to.steps.push(Step::Where(notation.equal(&self.part(subject, label, at), &tag)));
                (others, tagged) = (Vec::new(), Some(at));
            }
        }
        if !others.is_empty() {
            let keys = Data::Set(keys).text(language);
            to.steps.push(Step::Where(Phrase::of("DOMAIN $ = $", &[subject, &keys.as_str().into()])));
        }
        let (tags, rest): (Vec<usize>, Vec<usize>) = (0..items.len()).partition(|at| items[*at].sorts().is_empty());
        let has_tags = |other: &usize| tags.iter().all(|at| payloads(*at)[*other] == items[*at]);
        let remaining = (0..alike.len()).filter(has_tags).collect_vec();
        for at in tags.iter().filter(|at| tagged != Some(**at)) {
            self.tests(&self.part(subject, label, *at), &items[*at], &payloads(*at), to)?;
        }
        rest.into_iter().try_for_each(|at| {
            let all = remaining.iter().map(|other| payloads(at)[*other].clone()).collect_vec();
            self.tests(&self.part(subject, label, at), &items[at], &all, to)
        })
    }
}
