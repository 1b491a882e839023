//! What the values of a variable can look like, and the symbols that stand for one.

use itertools::Itertools;
use primed_logic::{Definition, Expr, Head, Op, Role, Sort, Symbol, Var};
use primed_value::Data;

use crate::lifter::Lifter;
use crate::pattern::Pattern;
use crate::value::{Entry, Kind, Label, Map, Part, Set, Val};

const NESTED: &str = "a set whose members, or a function whose keys, have functions or sequences in them";

/// One layout for each kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape(pub Vec<Layout>);

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    Scalar(Sort),
    Literal(Data),
    Compound(Label, Vec<Shape>),
    Set { members: Vec<Pattern>, is_finite: bool },
    Map { columns: Vec<Column>, is_sequence: bool, is_finite: bool },
}

/// A function's keys of one pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub pattern: Pattern,
    /// Which of them it has, if that never changes. The variables are numbered from zero.
    pub keys: Option<Expr>,
    pub values: Shape,
}

/// An error names what has no shape.
pub type Shaped<T = Shape> = Result<T, &'static str>;

impl Shape {
    /// Makes it cover another too. Where tuples are functions, they become sequences beside any other function.
    pub fn widen(&mut self, other: &Shape, has_one_collection: bool) {
        for theirs in &other.0 {
            if !self.0.iter_mut().any(|ours| ours.widen(theirs, has_one_collection)) {
                self.0.push(theirs.clone());
            }
        }
        if has_one_collection && self.0.iter().any(|layout| matches!(layout, Layout::Map { .. })) {
            let tuples = self.0.extract_if(.., |layout| matches!(layout, Layout::Compound(Label::Tuple(_), _)));
            for tuple in tuples.collect_vec() {
                let (Layout::Compound(_, items), mut values) = (tuple, Shape::default()) else { continue };
                items.iter().for_each(|item| values.widen(item, true));
                self.widen(&Shape::sequence(values), true);
            }
        }
    }

    fn sequence(values: Shape) -> Self {
        let column =
            (!values.0.is_empty()).then_some(Column { pattern: Pattern::Scalar(Sort::Int), keys: None, values });
        Self(vec![Layout::Map { columns: column.into_iter().collect(), is_sequence: true, is_finite: true }])
    }
}

impl Layout {
    /// Says whether the other is of its kind.
    fn widen(&mut self, other: &Layout, has_one_collection: bool) -> bool {
        match (self, other) {
            (Self::Compound(a, ours), Self::Compound(b, theirs)) if a == b => {
                ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.widen(theirs, has_one_collection));
            }
            (Self::Set { members, is_finite }, Self::Set { members: theirs, is_finite: also }) => {
                theirs.iter().for_each(|member| member.add_to(members));
                *is_finite &= also;
            }
            (
                Self::Map { columns, is_sequence, is_finite },
                Self::Map { columns: theirs, is_sequence: is_also_sequence, is_finite: is_also_finite },
            ) => {
                (*is_sequence, *is_finite) = (*is_sequence && *is_also_sequence, *is_finite && *is_also_finite);
                for ours in columns.iter_mut() {
                    let is_same = |other: &Column| (&other.pattern, &other.keys) == (&ours.pattern, &ours.keys);
                    ours.keys = ours.keys.clone().filter(|_| theirs.iter().any(is_same));
                }
                for other in theirs {
                    match columns.iter_mut().find(|ours| ours.pattern.overlaps(&other.pattern)) {
                        Some(ours) => {
                            ours.pattern.widen(&other.pattern);
                            ours.values.widen(&other.values, has_one_collection);
                        }
                        None => columns.push(Column { keys: None, ..other.clone() }),
                    }
                }
            }
            (ours, theirs) => return ours == theirs,
        }
        true
    }
}

/// Gives a value's symbols their new meanings, in the order in which they were declared.
pub struct Storing {
    pub next: usize,
    pub updates: Vec<Definition>,
    /// That the integer keys on the way here are in their domains. Elsewhere a relation is kept empty.
    pub within: Expr,
}

impl Lifter<'_> {
    fn joined(&self, shapes: impl IntoIterator<Item = Shape>) -> Shape {
        shapes.into_iter().fold(Shape::default(), |mut all, shape| {
            all.widen(&shape, self.has_one_collection());
            all
        })
    }

    pub fn shape_of(&mut self, value: &Val) -> Shaped {
        let mut shapes = Vec::new();
        for (_, kind) in value.cases() {
            shapes.push(Shape(vec![match kind {
                Kind::Scalar(term) => Layout::Scalar(term.sort.clone()),
                Kind::Literal(literal) => Layout::Literal(literal.clone()),
                Kind::Compound(label, items) => {
                    Layout::Compound(label.clone(), items.iter().map(|item| self.shape_of(item)).try_collect()?)
                }
                Kind::Set(set) => self.subsets(set)?,
                Kind::Map(map) => {
                    let columns = map.entries.iter().map(|entry| {
                        let values = self.shape_of(&entry.value)?;
                        Ok(self.column(&entry.pattern, &entry.vars, &entry.guard, values))
                    });
                    let columns = columns.collect::<Shaped<_>>()?;
                    Layout::Map { columns, is_sequence: map.length.is_some(), is_finite: map.is_finite }
                }
            }]));
        }
        Ok(self.joined(shapes))
    }

    fn subsets(&mut self, set: &Set) -> Shaped<Layout> {
        Ok(Layout::Set { members: self.member_patterns(&[set]).ok_or(NESTED)?, is_finite: set.is_finite() })
    }

    fn column(&self, pattern: &Pattern, vars: &[Var], guard: &Expr, values: Shape) -> Column {
        let is_fixed = self.is_rigid(guard) && guard.free.iter().all(|var| vars.contains(var));
        let keys = is_fixed.then(|| guard.with(vars, &Var::exprs(&Var::numbered(&pattern.sorts(), 0))));
        Column { pattern: pattern.clone(), keys, values }
    }

    /// A shape that covers each member of the set.
    pub fn member_shape(&mut self, set: &Set) -> Shaped {
        let layout = match set {
            Set::Parts(parts) => {
                let shapes: Vec<_> = parts.iter().map(|part| self.shape_of(&part.element)).try_collect()?;
                return Ok(self.joined(shapes));
            }
            Set::Union(sets) | Set::Either(_, sets) => {
                let shapes = [self.member_shape(&sets[0])?, self.member_shape(&sets[1])?];
                return Ok(self.joined(shapes));
            }
            Set::Sequences(base) => return Ok(Shape::sequence(self.member_shape(base)?)),
            Set::Strings => return Err("a choice among all strings"),
            Set::Power(base) => self.subsets(base)?,
            Set::Product(label, sets) => {
                Layout::Compound(label.clone(), sets.iter().map(|set| self.member_shape(set)).try_collect()?)
            }
            Set::Functions(sets) => {
                let (values, keys) = (self.member_shape(&sets[1])?, self.distinct_parts(&sets[0]));
                let columns =
                    keys.iter().map(|(pattern, it)| self.column(pattern, &it.vars, &it.guard, values.clone()));
                Layout::Map { columns: columns.collect(), is_sequence: false, is_finite: sets[0].is_finite() }
            }
        };
        Ok(Shape(vec![layout]))
    }

    /// The sort of the symbol that says which of so many layouts a value has. It is one for all such symbols.
    fn selector(&self, layouts: usize) -> Sort {
        Sort::Finite { id: (self.constants.sorts.len() + layouts) as u32, size: layouts as u32 }
    }

    /// Any value of the shape, in new symbols that take the parameters first.
    pub fn generic(&mut self, shape: &Shape, name: &str, params: &[Var], role: Role) -> Val {
        let sort = self.selector(shape.0.len());
        let which = (shape.0.len() > 1).then(|| self.system.declare(name, params, sort.clone(), role));
        let is = |at| which.as_ref().map_or(Expr::bool(true), |which| which.equals(&Expr::element(sort.clone(), at)));
        Val::of(shape.0.iter().zip(0..).map(|(layout, at)| (is(at), self.generic_kind(layout, name, params, role))))
    }

    fn generic_kind(&mut self, layout: &Layout, name: &str, params: &[Var], role: Role) -> Kind {
        match layout {
            Layout::Scalar(sort) => Kind::Scalar(self.system.declare(name, params, sort.clone(), role)),
            Layout::Literal(literal) => Kind::Literal(literal.clone()),
            Layout::Compound(label, items) => {
                let item = |(at, item)| match label {
                    Label::Record(fields) => self.generic(item, &format!("{name}.{}", fields[at]), params, role),
                    _ => self.generic(item, name, params, role),
                };
                Kind::Compound(label.clone(), items.iter().enumerate().map(item).collect())
            }
            Layout::Set { members, is_finite } => Kind::Set(Set::of(members.iter().map(|member| {
                let (vars, element) = self.instance(member);
                let guard = self.system.declare(name, &[params, &vars].concat(), Sort::Bool, role);
                Part { vars, guard, element, is_finite: *is_finite }
            }))),
            Layout::Map { columns, is_sequence: true, .. } => {
                let length = self.system.declare(&format!("{name}.length"), params, Sort::Int, role);
                Kind::Map(self.sequence(length, |e, index| match columns.first() {
                    Some(column) => {
                        e.generic(&column.values, name, &[params, std::slice::from_ref(index)].concat(), role)
                    }
                    None => Val::default(),
                }))
            }
            Layout::Map { columns, is_finite, .. } => {
                let entries = columns.iter().map(|Column { pattern, keys, values }| {
                    let vars = self.fresh_all(&pattern.sorts());
                    let all = [params, &vars].concat();
                    let guard = match keys {
                        Some(keys) => keys.with(&Var::numbered(&pattern.sorts(), 0), &Var::exprs(&vars)),
                        None => self.system.declare(&format!("{name}.keys"), &all, Sort::Bool, role),
                    };
                    Entry { pattern: pattern.clone(), vars, guard, value: self.generic(values, name, &all, role) }
                });
                Kind::Map(Map { entries: entries.collect(), length: None, is_finite: *is_finite })
            }
        }
    }

    /// That each sequence in a generic value has a length of zero or more.
    pub fn has_lengths(&mut self, value: &Val) -> Expr {
        Expr::all(value.cases().iter().map(|(condition, kind)| {
            condition.implies(&match kind {
                Kind::Compound(_, items) => Expr::all(items.iter().map(|item| self.has_lengths(item))),
                Kind::Map(map) => {
                    let (values, own) = (self.range(map), map.length.iter().map(|length| Expr::int(0).at_most(length)));
                    Expr::all(own).and(&self.every(&values, Self::has_lengths))
                }
                _ => Expr::bool(true),
            })
        }))
    }

    /// Defines the next symbol. Without a body it means nothing in this state, and gets a plain value.
    fn define(&mut self, params: &[Var], body: Option<Expr>, to: &mut Storing) {
        let (symbol, sort) = (Symbol(to.next), &self.system.symbols[to.next].sort);
        to.next += 1;
        let body = body.unwrap_or_else(|| match sort {
            Sort::Bool => Expr::bool(false),
            Sort::Int => Expr::int(0),
            Sort::Finite { .. } => Expr::element(sort.clone(), 0),
            _ => Expr::apply(symbol, Var::exprs(params), sort.clone()),
        });
        if body.head != Head::Apply(symbol) || body.args != Var::exprs(params) {
            let body = if body.sort == Sort::Bool { to.within.and(&body) } else { body };
            to.updates.push(Definition { symbol, params: params.to_vec(), body });
        }
    }

    /// Mirrors [`Self::generic`], for a value that the shape covers.
    pub fn store(&mut self, shape: &Shape, value: &Val, params: &[Var], to: &mut Storing) {
        let has_map = self.has_one_collection() && shape.0.iter().any(|it| matches!(it, Layout::Map { .. }));
        let is_map = |kind: &Kind| {
            matches!(kind, Kind::Map(_)) || (has_map && matches!(kind, Kind::Compound(Label::Tuple(_), _)))
        };
        let maps = value.cases().iter().filter(|(_, kind)| is_map(kind)).cloned().collect_vec();
        let map = self.function_cases(&maps);
        if shape.0.len() > 1 {
            let condition = |layout: &Layout| match layout {
                Layout::Scalar(sort) => value.scalar(sort).map(|it| it.0.clone()),
                Layout::Literal(literal) => Some(value.is_literal(literal)),
                Layout::Compound(label, _) => value.compound(label).map(|it| it.0.clone()),
                Layout::Set { .. } => value.set().map(|it| it.0.clone()),
                Layout::Map { .. } => map.as_ref().map(|it| it.0.clone()),
            };
            let conditions = shape.0.iter().map(|layout| condition(layout).unwrap_or(Expr::bool(false))).collect_vec();
            self.define(params, Some(which(&conditions, &self.selector(conditions.len()))), to);
        }
        let undefined = Val::default();
        for layout in &shape.0 {
            match layout {
                Layout::Scalar(sort) => self.define(params, value.scalar(sort).map(|it| it.1.clone()), to),
                Layout::Literal(_) => {}
                Layout::Compound(label, shapes) => {
                    for (at, shape) in shapes.iter().enumerate() {
                        self.store(shape, value.compound(label).map_or(&undefined, |it| &it.1[at]), params, to);
                    }
                }
                Layout::Set { members, .. } => {
                    for member in members {
                        let (vars, element) = self.instance(member);
                        let has = value.set().map(|(_, set)| self.contains(set, &element));
                        self.define(&[params, &vars].concat(), has, to);
                    }
                }
                Layout::Map { columns, is_sequence, .. } => {
                    let map = map.as_ref().map(|it| &it.1);
                    if *is_sequence {
                        self.define(params, map.and_then(|map| map.length.clone()), to);
                    }
                    for column in columns {
                        let (vars, key) = self.instance(&column.pattern);
                        let (found, value) = map.map(|map| self.look_up(map, &key)).unzip();
                        let all = [params, &vars].concat();
                        if column.keys.is_none() && !is_sequence {
                            self.define(&all, found.clone(), to);
                        }
                        let within =
                            Expr::all(found.filter(|_| vars.iter().any(|var| var.sort == Sort::Int))).and(&to.within);
                        let outer = std::mem::replace(&mut to.within, within);
                        self.store(&column.values, &value.unwrap_or_default(), &all, to);
                        to.within = outer;
                    }
                }
            }
        }
    }
}

/// The number of the condition that holds. They exclude each other.
fn which(conditions: &[Expr], sort: &Sort) -> Expr {
    let element = |at: usize| Expr::element(sort.clone(), at as u32);
    if let Some(old) = conditions[0].args.first().filter(|old| conditions[0].is(Op::Equal) && old.sort == *sort)
        && conditions.iter().enumerate().all(|(at, condition)| *condition == old.equals(&element(at)))
    {
        return old.clone();
    }
    let possible = conditions.iter().enumerate().filter(|(_, condition)| !condition.is_false());
    let chain = possible.rfold(None, |rest: Option<Expr>, (at, condition)| {
        Some(rest.map_or(element(at), |rest| condition.ite(&element(at), &rest)))
    });
    chain.unwrap_or(element(0))
}
