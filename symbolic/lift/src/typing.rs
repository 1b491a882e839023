//! Shapes and patterns in the spec's language.

use itertools::Itertools;
use primed_logic::{Claim, Collection, Expr, Notation, Phrase, Sort, Step, Var};
use primed_model::{ExprKind, Language};
use primed_value::Data;

use crate::lifter::Lifter;
use crate::pattern::Pattern;
use crate::shape::{Column, Layout, Shape};
use crate::value::{Kind, Label, Val};

/// The constant set whose members are those that satisfy the formula, if the spec has one.
pub fn named_set<'a>(ranges: &'a [Collection], vars: &[Var], formula: &Expr) -> Option<&'a Phrase> {
    ranges.iter().find_map(|range| match &range.steps[..] {
        [Step::Each { set, .. }] if Var::sorts(&range.vars) == Var::sorts(vars) => {
            (range.formula.with(&range.vars, &Var::exprs(vars)) == *formula).then_some(set)
        }
        _ => None,
    })
}

impl Lifter<'_> {
    pub fn notation(&self) -> Notation {
        self.language().either(Notation::Tla, Notation::Quint)
    }

    /// A model value goes by the name of a constant that has it.
    pub fn literal_phrase(&self, literal: &Data) -> Option<Phrase> {
        let Data::ModelValue(name) = literal else { return Some(literal.text(self.language()).as_str().into()) };
        let program = &self.m.world.model.program;
        let is_it = |body: primed_model::ExprId| matches!(program[body].kind, ExprKind::ModelValue(own) if program.symbols.text(own) == name);
        program.definitions.iter().find(|it| it.params.is_empty() && is_it(it.body)).map(|it| it.name.as_str().into())
    }

    pub fn set_phrase(&self, items: &[Phrase]) -> Phrase {
        Phrase::of(self.language().either("{$}", "Set($)"), &[&Phrase::join(items, ", ")])
    }

    pub fn compound_phrase(&self, label: &Label, items: &[Phrase]) -> Phrase {
        let language = self.language();
        match label {
            Label::Tuple(_) => Phrase::of(language.either("<<$>>", "($)"), &[&Phrase::join(items, ", ")]),
            Label::Record(names) => {
                let field = |(name, item): (&String, _)| {
                    Phrase::of(language.either("$ |-> $", "$: $"), &[&name.as_str().into(), item])
                };
                Phrase::of(
                    language.either("[$]", "{ $ }"),
                    &[&Phrase::join(&names.iter().zip(items).map(field).collect_vec(), ", ")],
                )
            }
            Label::Variant(tag) if items[0].text(&mut |_| "x".into()) == "()" => tag.as_str().into(),
            Label::Variant(tag) => Phrase::of("$($)", &[&tag.as_str().into(), &items[0]]),
        }
    }

    /// The value of a pattern, with holes for its scalars.
    pub fn pattern_phrase(&self, pattern: &Pattern, vars: &mut dyn Iterator<Item = &Var>) -> Option<Phrase> {
        match pattern {
            Pattern::Literal(literal) => self.literal_phrase(literal),
            Pattern::Compound(label, items) => {
                let items: Vec<_> = items.iter().map(|item| self.pattern_phrase(item, vars)).collect::<Option<_>>()?;
                Some(self.compound_phrase(label, &items))
            }
            Pattern::Set(members) if members.is_empty() => Some(self.set_phrase(&[])),
            Pattern::Set(members) if !matches!(members[..], [Pattern::Scalar(_)]) => None,
            Pattern::Scalar(_) | Pattern::Set(_) => Some(Phrase::hole(vars.next()?.id)),
        }
    }

    pub fn sort_phrase(&self, sort: &Sort) -> Option<Phrase> {
        match sort {
            Sort::Bool => Some(self.language().either("BOOLEAN", "Bool").into()),
            Sort::Int => Some("Int".into()),
            _ => self.constants.name_of(sort),
        }
    }

    fn union_phrase(&self, sets: Vec<Phrase>) -> Phrase {
        let form = self.language().either("$ \\cup $", "$.union($)");
        sets.into_iter().reduce(|all, set| Phrase::of(form, &[&all, &set])).unwrap_or_else(|| self.set_phrase(&[]))
    }

    fn members_shape(patterns: &[Pattern]) -> Shape {
        let layout = |pattern: &Pattern| match pattern {
            Pattern::Scalar(sort) => Layout::Scalar(sort.clone()),
            Pattern::Literal(literal) => Layout::Literal(literal.clone()),
            Pattern::Compound(label, items) => Layout::Compound(
                label.clone(),
                items.iter().map(|item| Self::members_shape(std::slice::from_ref(item))).collect(),
            ),
            Pattern::Set(members) => Layout::Set { members: members.clone(), is_finite: true },
        };
        Shape(patterns.iter().map(layout).collect())
    }

    /// That a variable has its shape, with its integers in each constant set in turn, then natural, and then any.
    pub fn typings(&mut self, name: &str, shape: &Shape, value: &Val, ranges: &[Collection]) -> Vec<Claim> {
        const MOST_TRIED: usize = 3;
        let var = self.fresh(Sort::Int);
        let named = ranges.iter().filter_map(|range| match (&range.vars[..], &range.steps[..]) {
            ([own], [Step::Each { set, .. }]) if own.sort == Sort::Int => {
                Some((range.formula.with(&range.vars, &[var.expr()]), set.enclosed()))
            }
            _ => None,
        });
        let usual = [(Expr::int(0).at_most(&var.expr()), "Nat".into()), (Expr::bool(true), "Int".into())];
        let named = named.filter(|(within, _)| *within != usual[0].0).take(MOST_TRIED).collect_vec();
        let claim = |(within, numbers): (Expr, Phrase)| {
            let set = self.typing(shape, ranges, &numbers)?;
            let name = Phrase::of(self.language().either("$ \\in $", "$.in($)"), &[&name.into(), &set])
                .text(&mut |_| String::new());
            let (formula, failures) = self.apart(|e| {
                e.has_numbers(value, &|number| within.with(std::slice::from_ref(&var), std::slice::from_ref(number)))
            });
            failures.is_empty().then_some(Claim { name, formula })
        };
        let all = named.into_iter().chain(usual).filter_map(claim);
        let all = all.take_while_inclusive(|claim| !claim.formula.is_true()).collect_vec();
        if all.last().is_some_and(|claim| claim.formula.is_true()) { all } else { Vec::new() }
    }

    /// That all its integers pass the test, but for the keys of functions.
    fn has_numbers(&mut self, value: &Val, test: &dyn Fn(&Expr) -> Expr) -> Expr {
        Expr::all(value.cases().iter().map(|(condition, kind)| {
            condition.implies(&match kind {
                Kind::Scalar(term) if term.sort == Sort::Int => test(term),
                Kind::Scalar(_) | Kind::Literal(_) => Expr::bool(true),
                Kind::Compound(_, items) => Expr::all(items.iter().map(|item| self.has_numbers(item, test))),
                Kind::Set(set) => self.every(set, |e, member| e.has_numbers(member, test)),
                Kind::Map(map) => {
                    let values = self.range(map);
                    self.every(&values, |e, value| e.has_numbers(value, test))
                }
            })
        }))
    }

    /// The set of all values of the shape whose integers are among `numbers`.
    pub fn typing(&self, shape: &Shape, ranges: &[Collection], numbers: &Phrase) -> Option<Phrase> {
        let unit = Shape(vec![Layout::Compound(Label::Tuple(0), Vec::new())]);
        let (mut single, mut sets) = (Vec::new(), Vec::new());
        for layout in &shape.0 {
            match layout {
                Layout::Literal(literal) => single.push(self.literal_phrase(literal)?),
                Layout::Compound(label @ Label::Tuple(0), _) => single.push(self.compound_phrase(label, &[])),
                Layout::Compound(Label::Variant(tag), items) if items[0] == unit => single.push(tag.as_str().into()),
                _ => sets.push(self.layout_typing(layout, ranges, numbers)?),
            }
        }
        sets.extend((!single.is_empty()).then(|| self.set_phrase(&single)));
        let is_one = sets.len() == 1 || self.language() == Language::Quint;
        Some(self.union_phrase(if is_one { sets } else { sets.iter().map(Phrase::enclosed).collect() }))
    }

    fn layout_typing(&self, layout: &Layout, ranges: &[Collection], numbers: &Phrase) -> Option<Phrase> {
        let language = self.language();
        let of = |shape: &Shape| self.typing(shape, ranges, numbers);
        Some(match layout {
            Layout::Scalar(Sort::Int) => numbers.clone(),
            Layout::Scalar(sort) => self.sort_phrase(sort)?,
            Layout::Literal(_) => return None,
            Layout::Set { members, .. } => Phrase::of(
                language.either("SUBSET $", "$.powerset()"),
                &[&of(&Self::members_shape(members))?.enclosed()],
            ),
            Layout::Compound(label, items) => {
                self.product_typing(label, &items.iter().map(of).collect::<Option<Vec<_>>>()?)?
            }
            Layout::Map { columns, is_sequence: true, .. } => {
                let items = of(&columns.first().map(|column| column.values.clone()).unwrap_or_default())?;
                Phrase::of(language.either("Seq($)", "$.allLists()"), &[&items])
            }
            Layout::Map { columns, .. } => {
                let keys = |Column { pattern, keys, .. }: &Column| match keys.as_ref()? {
                    keys if keys.is_true() => {
                        self.typing(&Self::members_shape(std::slice::from_ref(pattern)), ranges, &"Int".into())
                    }
                    keys => named_set(ranges, &Var::numbered(&pattern.sorts(), 0), keys).cloned(),
                };
                let (keys, mut values) =
                    (self.union_phrase(columns.iter().map(keys).collect::<Option<_>>()?), Shape::default());
                columns.iter().for_each(|column| values.widen(&column.values, self.has_one_collection()));
                Phrase::of(language.either("[$ -> $]", "$.setOfMaps($)"), &[&keys, &of(&values)?])
            }
        })
    }

    fn product_typing(&self, label: &Label, sets: &[Phrase]) -> Option<Phrase> {
        let listed = Phrase::join(sets, ", ");
        Some(match (label, self.language()) {
            (Label::Record(names), Language::Tla) => {
                let field = |(name, set): (&String, _)| Phrase::of("$ : $", &[&name.as_str().into(), set]);
                Phrase::of("[$]", &[&Phrase::join(&names.iter().zip(sets).map(field).collect_vec(), ", ")])
            }
            (Label::Tuple(1), Language::Tla) => Phrase::of("[{1} -> $]", &[&listed]),
            (_, Language::Tla) => Phrase::join(&sets.iter().map(Phrase::enclosed).collect_vec(), " \\X "),
            (Label::Tuple(_), _) => Phrase::of("tuples($)", &[&listed]),
            (_, _) if sets.len() == 1 => {
                Phrase::of("$.map(e_ => $)", &[&listed, &self.compound_phrase(label, &["e_".into()])])
            }
            (_, _) => {
                let parts = (1..=sets.len()).map(|at| format!("e_._{at}").as_str().into()).collect_vec();
                Phrase::of("tuples($).map(e_ => $)", &[&listed, &self.compound_phrase(label, &parts)])
            }
        })
    }
}
