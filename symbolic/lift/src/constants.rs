//! Which sets are sorts, and which constants stand for all that the assumptions allow.

use itertools::Itertools;
use primed_interp::{Form, Term};
use primed_logic::{Expr, Phrase, Role, Sort};
use primed_model::{Behavior, Builtin, DefId, ExprId, ExprKind, Model, Program, visit_reachable};
use primed_text::Span;
use primed_value::Data;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lifter::{Cause, Lifter};
use crate::pattern::Pattern;
use crate::shape::Layout;
use crate::translate::Refusal;
use crate::value::{Set, Val};

/// A constant that the proof is to hold for every value of.
#[derive(Clone, Debug)]
pub struct AnySize {
    pub name: String,
    /// The name as an expression.
    pub expr: ExprId,
}

/// The values that a parameter stands for, as far as the assumptions allow them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Generality {
    /// Every finite set that is not empty. It has these members, which the spec names, and others that it does not.
    Elements { named: Vec<Data> },
    /// Every finite set that is not empty, of integers that are no smaller than this.
    Numbers { least: Data },
    /// Every integer, from the least on if the assumptions say nothing of it.
    Number { least: Option<Data> },
    /// Every value in this set. The given one was written for one size.
    Shaped(String),
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub def: DefId,
    pub generality: Generality,
    pub(crate) given: Data,
    pub(crate) value: Val,
}

#[derive(Clone)]
pub struct NamedSort {
    pub sort: Sort,
    pub name: String,
    /// Those of the model as it was given.
    pub members: Vec<Data>,
}

#[derive(Clone, Default)]
pub struct Constants {
    pub sorts: Vec<NamedSort>,
    /// The term for each member of a sort.
    pub elements: FxHashMap<Data, Expr>,
    /// What stands in for some definitions.
    pub values: FxHashMap<DefId, Val>,
    pub parameters: Vec<Parameter>,
    /// How many symbols are constants. They come first.
    pub symbols: usize,
}

impl Constants {
    pub fn sort(&self, sort: &Sort) -> Option<&NamedSort> {
        self.sorts.iter().find(|named| named.sort == *sort)
    }

    pub fn name_of(&self, sort: &Sort) -> Option<Phrase> {
        self.sort(sort).map(|named| named.name.as_str().into())
    }
}

/// The definition that a name stands for in the end.
fn definition(program: &Program, expr: ExprId) -> Option<DefId> {
    match &program[expr].kind {
        ExprKind::Call(def, args) if args.is_empty() && !program[*def].recursive => {
            Some(definition(program, program[*def].body).unwrap_or(*def))
        }
        _ => None,
    }
}

fn reaches(program: &Program, roots: Vec<ExprId>, wanted: impl Fn(DefId) -> bool) -> bool {
    let mut found = false;
    visit_reachable(program, roots, |expr| {
        found |= matches!(program[expr].kind, ExprKind::Call(def, _) if wanted(def))
    });
    found
}

/// Whether the value is written out, and not computed.
fn is_written_out(program: &Program, body: ExprId) -> bool {
    use Builtin::*;
    let mut is_plain = definition(program, body).is_none();
    visit_reachable(program, vec![body], |expr| {
        is_plain &= match &program[expr].kind {
            ExprKind::Builtin(op, _) => matches!(op, Set | Tuple | Map | Singleton | Merge),
            ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_) | ExprKind::ModelValue(_) => true,
            kind => matches!(kind, ExprKind::Call(..) | ExprKind::Local(..) | ExprKind::Record(_)),
        };
    });
    is_plain
}

fn has(data: &Data, wanted: &dyn Fn(&Data) -> bool) -> bool {
    match data {
        Data::Set(items) | Data::Tuple(items) | Data::List(items) => items.iter().any(|item| has(item, wanted)),
        Data::Record(fields) => fields.iter().any(|(_, value)| has(value, wanted)),
        Data::Map(entries) => entries.iter().any(|(key, value)| has(key, wanted) || has(value, wanted)),
        _ => wanted(data),
    }
}

/// The definitions that are local to a `LET`.
pub fn local_definitions(program: &Program) -> FxHashSet<DefId> {
    let lets =
        program.exprs.iter().filter_map(|expr| if let ExprKind::Let(defs, _) = &expr.kind { Some(defs) } else { None });
    lets.flatten().copied().collect()
}

/// The definitions of the top level without parameters that are used, each with a call of it.
fn named_values(program: &Program, roots: Vec<ExprId>) -> Vec<(DefId, ExprId)> {
    let (local, mut calls) = (local_definitions(program), Vec::new());
    visit_reachable(program, roots, |expr| match &program[expr].kind {
        ExprKind::Call(def, args) if args.is_empty() && !local.contains(def) => calls.push((*def, expr)),
        _ => {}
    });
    calls.into_iter().sorted().unique_by(|(def, _)| *def).collect()
}

fn roots(model: &Model) -> Vec<ExprId> {
    let behavior = match &model.behavior {
        Behavior::None => vec![],
        Behavior::Steps { init, next } => vec![init, next],
        Behavior::Specification(spec) => vec![spec],
    };
    behavior.into_iter().chain(&model.invariants).chain(&model.properties).map(|formula| formula.expr).collect()
}

impl Lifter<'_> {
    fn given(&mut self, expr: ExprId) -> Option<Data> {
        let term = Some(self.m.term(expr)).filter(Term::is_constant)?;
        let value = self.m.quietly(|m| m.compiler().evaluate(&term))?;
        Some(self.m.world.data(&value))
    }

    pub fn choose_constants(&mut self, any_size: &[AnySize]) -> Result<(), Refusal> {
        let world = self.m.world.clone();
        let (model, program) = (&world.model, &world.model.program);
        let assumptions = model.assumptions.iter().map(|formula| formula.expr).collect_vec();
        let mut loose = Vec::new();
        for AnySize { name, expr } in any_size {
            let refuse = |why| Refusal::NotAParameter { name: name.clone(), span: program[*expr].span, why };
            let def = definition(program, *expr).ok_or_else(|| refuse("is not the name of a constant"))?;
            if !reaches(program, roots(model), |own| own == def) {
                return Err(refuse("is not used by the behaviour or the invariants"));
            }
            if !self.constants.values.contains_key(&def) {
                let given = self.given(*expr).ok_or_else(|| refuse("is not a constant with a value"))?;
                let is_assumed = reaches(program, assumptions.clone(), |own| own == def);
                if !self.generalise(name, def, given.clone(), is_assumed) {
                    loose.push((def, given));
                }
            }
        }
        let written = self.written_out([roots(model), assumptions.clone()].concat());
        let (dependent, mut others): (Vec<_>, Vec<_>) = written.into_iter().partition(|(_, data)| self.is_sized(data));
        others.sort_by_key(|(_, data)| std::cmp::Reverse(if let Data::Set(items) = data { items.len() } else { 0 }));
        for (def, data) in &others {
            self.try_fixed_sort(*def, data);
        }
        for (def, data) in dependent.into_iter().chain(loose).unique_by(|(def, _)| *def) {
            self.loosen(def, data, program[def].span)?;
        }
        self.loosen_computed(assumptions)?;
        self.constants.symbols = self.system.symbols.len();
        Ok(())
    }

    fn add_parameter(&mut self, name: &str, def: DefId, given: Data, value: Val, generality: Generality) {
        self.constants.values.insert(def, value.clone());
        self.constants.parameters.push(Parameter { name: name.to_owned(), def, generality, given, value });
    }

    /// Says whether it is an integer, or a set that can have any size.
    fn generalise(&mut self, name: &str, def: DefId, given: Data, is_assumed: bool) -> bool {
        let (value, generality) = match &given {
            Data::Int(number) => {
                let (value, least) =
                    (self.system.declare(name, &[], Sort::Int, Role::Constant), number.min(&1.into()).clone());
                self.system.axioms.extend((!is_assumed).then(|| Expr::int(least.clone()).at_most(&value)));
                (value.into(), Generality::Number { least: (!is_assumed).then_some(Data::Int(least)) })
            }
            Data::Set(members)
                if let [Data::Int(least), ..] = &members[..]
                    && members.iter().all(|it| matches!(it, Data::Int(_))) =>
            {
                let var = [self.fresh(Sort::Int)];
                let has = self.system.declare(name, &var, Sort::Bool, Role::Constant);
                let is_above = has.implies(&Expr::int(least.clone()).at_most(&var[0].expr()));
                self.system.axioms.extend([Expr::exists(&var, &has), Expr::forall(&var, &is_above)]);
                let [var] = var;
                (Set::such_that(var, has, true).into(), Generality::Numbers { least: members[0].clone() })
            }
            Data::Set(members) if self.are_free_atoms(members) => {
                let sort = Sort::Open(self.constants.sorts.len() as u32);
                for member in members {
                    let text = member.text(self.language());
                    self.constants
                        .elements
                        .insert(member.clone(), self.system.declare(&text, &[], sort.clone(), Role::Constant));
                }
                self.constants.sorts.push(NamedSort {
                    sort: sort.clone(),
                    name: name.to_owned(),
                    members: members.clone(),
                });
                (self.everything(sort).into(), Generality::Elements { named: Vec::new() })
            }
            _ => return false,
        };
        self.add_parameter(name, def, given, value, generality);
        true
    }

    /// Whether they are all model values or all strings, and belong to no sort yet.
    fn are_free_atoms(&self, members: &[Data]) -> bool {
        matches!(members.first(), Some(Data::ModelValue(_) | Data::Str(_)))
            && members.iter().map(std::mem::discriminant).all_equal()
            && members.iter().all(|member| !self.constants.elements.contains_key(member))
    }

    /// The sets and functions that the spec or its configuration write out, under a name.
    fn written_out(&mut self, roots: Vec<ExprId>) -> Vec<(DefId, Data)> {
        let world = self.m.world.clone();
        let program = &world.model.program;
        let mut calls = named_values(program, roots);
        let values = self.constants.values.keys().copied().collect_vec();
        calls.retain(|(def, call)| {
            is_written_out(program, program[*def].body) && !reaches(program, vec![*call], |own| values.contains(&own))
        });
        let all = calls.into_iter().filter_map(|(def, call)| Some((def, self.given(call)?)));
        all.filter(|(_, data)| matches!(data, Data::Set(_) | Data::Map(_) | Data::Record(_))).collect()
    }

    /// The set of numbers of any size of whose subsets this is a set.
    fn family_over(&self, data: &Data) -> Option<Val> {
        let Data::Set(sets) = data else { return None };
        let is_over = |parameter: &&Parameter| match (&parameter.generality, &parameter.given) {
            (Generality::Numbers { .. }, Data::Set(numbers)) => {
                let is_subset = |set: &Data| matches!(set, Data::Set(own) if own.iter().all(|it| numbers.contains(it)));
                !sets.is_empty() && sets.iter().all(is_subset)
            }
            _ => false,
        };
        self.constants.parameters.iter().find(is_over).map(|parameter| parameter.value.clone())
    }

    /// Whether it lists members of a set of any size, and so was written for one size.
    fn is_sized(&self, data: &Data) -> bool {
        let is_member = |atom: &Data| self.constants.elements.contains_key(atom);
        !matches!(data, Data::Record(_)) && (has(data, &is_member) || self.family_over(data).is_some())
    }

    /// A sort makes one action and one lemma do for all its members. Strings are often tags instead.
    fn try_fixed_sort(&mut self, def: DefId, data: &Data) {
        let world = self.m.world.clone();
        let (program, Data::Set(members)) = (&world.model.program, data) else { return };
        let (mut is_domain, mut mentions) = (false, 0);
        visit_reachable(program, roots(&world.model), |expr| match &program[expr].kind {
            ExprKind::Function(binders, _) => {
                is_domain |= binders.iter().any(|it| it.domain.and_then(|it| definition(program, it)) == Some(def));
            }
            ExprKind::Str(text) => mentions += usize::from(members.contains(&Data::Str(world.name_of(*text)))),
            _ => {}
        });
        if self.are_free_atoms(members) && (is_domain || mentions <= members.len()) {
            let sort = Sort::Finite { id: self.constants.sorts.len() as u32, size: members.len() as u32 };
            let elements =
                members.iter().zip(0..).map(|(member, at)| (member.clone(), Expr::element(sort.clone(), at)));
            self.constants.elements.extend(elements);
            let all = self.everything(sort.clone()).into();
            self.constants.values.insert(def, all);
            self.constants.sorts.push(NamedSort { sort, name: program[def].name.clone(), members: members.clone() });
        }
    }

    /// A constant that the assumptions describe may be computed in a way that has no translation.
    fn loosen_computed(&mut self, assumptions: Vec<ExprId>) -> Result<(), Refusal> {
        let world = self.m.world.clone();
        for (def, call) in named_values(&world.model.program, assumptions) {
            let term = self.m.term(call);
            if term.is_constant() && !self.constants.values.contains_key(&def) && self.depends_on_parameters(&term) {
                let (_, failures) = self.apart(|e| e.value(&term));
                self.memos.clear();
                let is_beyond =
                    failures.iter().any(|it| matches!(it.cause, Cause::Unsupported(_)) && it.condition.is_true());
                if let Some(given) =
                    is_beyond.then(|| self.given(call)).flatten().filter(|it| !matches!(it, Data::Bool(_)))
                {
                    self.loosen(def, given, term.span)?;
                }
            }
        }
        Ok(())
    }

    /// Lets a constant be any value that looks like the given one.
    fn loosen(&mut self, def: DefId, given: Data, span: Span) -> Result<(), Refusal> {
        let (name, value) = (self.m.world.model.program[def].name.clone(), self.datum(&given));
        let mut shape = self.shape_of(&value).map_err(|what| Refusal::Unsupported { what, span })?;
        if let ([Layout::Map { columns, .. }], Data::Map(entries)) = (&mut shape.0[..], &given) {
            let is_alone = columns.len() == 1;
            for column in columns {
                let sort = if let Pattern::Scalar(sort) = &column.pattern { self.constants.sort(sort) } else { None };
                if is_alone && sort.is_some_and(|sort| sort.members.len() == entries.len()) {
                    column.keys = Some(Expr::bool(true));
                }
            }
        }
        let value = self.generic(&shape, &name, &[], Role::Constant);
        let mut typing =
            self.typing(&shape, &[], &"Int".into()).map_or("its shape".into(), |set| set.text(&mut |_| String::new()));
        if let Some(numbers) = self.family_over(&given) {
            let (family, subsets) = (self.as_set(&value), Set::Power(self.as_set(&numbers).into()));
            let is_within = self.is_subset(&family, &subsets);
            self.system.axioms.push(is_within);
            typing = "the sets of its subsets".into();
        }
        self.add_parameter(&name, def, given, value, Generality::Shaped(typing));
        Ok(())
    }

    /// Notes which members of the sets of any size the system names. Those differ from each other.
    pub fn name_members(&mut self, formulas: &[Expr]) {
        let used: FxHashSet<_> = formulas.iter().flat_map(Expr::symbols).collect();
        let Constants { parameters, elements, .. } = &mut self.constants;
        for parameter in parameters {
            let (Generality::Elements { named }, Data::Set(members)) = (&mut parameter.generality, &parameter.given)
            else {
                continue;
            };
            *named = members
                .iter()
                .filter(|it| elements[*it].symbols().iter().any(|it| used.contains(it)))
                .cloned()
                .collect();
            let pairs = named.iter().map(|member| &elements[member]).tuple_combinations();
            self.system.axioms.extend(pairs.map(|(a, b)| a.equals(b).not()));
        }
    }

    /// Whether the value of a constant term may depend on a parameter.
    pub fn depends_on_parameters(&self, term: &Term) -> bool {
        let (program, parameters) = (&self.m.world.model.program, &self.constants.parameters);
        let is_parameter = |def: DefId| parameters.iter().any(|parameter| parameter.def == def);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![term]);
        while let Some(term) = pending.pop().filter(|_| !parameters.is_empty()) {
            match &term.form {
                _ if !seen.insert(term) => continue,
                // A call may be given operators, and see local definitions, that are no terms.
                Form::Call(call) if call.function.is_none() || local_definitions(program).contains(&call.def) => {
                    return true;
                }
                Form::Call(primed_interp::Call { def, .. }) | Form::Named(def, ..)
                    if is_parameter(*def) || reaches(program, vec![program[*def].body], is_parameter) =>
                {
                    return true;
                }
                form => pending.extend(form.children()),
            }
        }
        false
    }
}
