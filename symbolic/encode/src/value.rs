//! Symbolic values, and the plain ones that they can stand for.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use num_traits::ToPrimitive;
use primed_circuit::{Bit, Num, Solution};
use primed_value::order::{self, Class};
use primed_value::{Atom, Function, Kind, MapStyle, SeqStyle, Value, deep, function, set};

use crate::Encoder;
use crate::space::Space;

/// A value that counts only where its guard holds.
pub type Guarded<T = Sym> = (Bit, T);

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Sym {
    /// What is left of an evaluation that cannot happen, or that has failed.
    #[default]
    Nothing,
    Const(Value),
    Bool(Bit),
    Int(Num),
    /// Exactly one guard holds. No alternative is a union.
    Union(Rc<[Guarded]>),
    Set(Rc<Members>),
    /// A function, record, map, tuple or sequence.
    Function(Rc<Table>),
    Variant(Atom, Rc<Sym>),
    Space(Rc<Space>),
}

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Members {
    /// The constants come first, sorted and without repeats. Any of the others may equal another member.
    pub all: Vec<Guarded>,
    pub constants: usize,
    /// Whether some of the constants cannot be compared.
    pub is_mixed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub present: Bit,
    pub key: Sym,
    pub value: Sym,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// The keys are `1..n`, and those that are present come first.
    Sequence(SeqStyle),
    Map(MapStyle),
}

/// The constant keys come first, sorted. No two keys that are present are equal.
#[derive(PartialEq, Eq)]
pub struct Table {
    pub shape: Shape,
    pub entries: Vec<Entry>,
}

impl Hash for Sym {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Nothing | Self::Space(_) => {}
            // To hash a set would list it, however large.
            Self::Const(value) if value.is_set() => primed_value::symbolic::size(value).small().hash(state),
            Self::Const(value) => value.hash(state),
            Self::Bool(bit) => bit.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Union(alternatives) => alternatives.hash(state),
            Self::Set(members) => deep(|| members.hash(state)),
            Self::Function(table) => deep(|| table.entries.hash(state)),
            Self::Variant(tag, payload) => (tag.0, payload).hash(state),
        }
    }
}

impl From<Bit> for Sym {
    fn from(bit: Bit) -> Self {
        if bit == Bit::TRUE || bit == Bit::FALSE { Self::Const((bit == Bit::TRUE).into()) } else { Self::Bool(bit) }
    }
}

impl From<usize> for Sym {
    fn from(count: usize) -> Self {
        Self::Const(count.into())
    }
}

impl Shape {
    /// The keys of a sequence must be in order.
    fn build(self, entries: Vec<(Value, Value)>) -> Option<Value> {
        match self {
            Self::Sequence(style) => Some(Kind::Seq(style, entries.into_iter().map(|entry| entry.1).collect()).into()),
            Self::Map(style) => function::from_entries(style, entries).ok(),
        }
    }
}

impl Table {
    /// A constant, if all of it is.
    pub fn into_value(mut self) -> Sym {
        self.entries.retain(|entry| entry.present != Bit::FALSE);
        let plain = |entry: &Entry| match (entry.present, &entry.key, &entry.value) {
            (Bit::TRUE, Sym::Const(key), Sym::Const(value)) => Some((key.clone(), value.clone())),
            _ => None,
        };
        let constant = self.entries.iter().map(plain).collect::<Option<_>>().and_then(|all| self.shape.build(all));
        constant.map_or_else(|| Sym::Function(Rc::new(self)), Sym::Const)
    }
}

impl Sym {
    pub(crate) fn variant(tag: Atom, payload: Sym) -> Self {
        match payload {
            Self::Const(payload) => Self::Const(Kind::Variant(tag, payload).into()),
            payload => Self::Variant(tag, Rc::new(payload)),
        }
    }

    /// With the keys of `like`, which is a tuple or a record.
    pub(crate) fn shaped(like: &Value, values: Vec<Sym>) -> Self {
        let Some(like) = Self::Const(like.clone()).table() else { return Self::Nothing };
        let entries = like.entries.iter().zip(values).map(|(entry, value)| Entry { value, ..entry.clone() });
        Table { shape: like.shape, entries: entries.collect() }.into_value()
    }

    pub(crate) fn sequence(style: SeqStyle, items: impl IntoIterator<Item = Guarded>) -> Self {
        let entry = |(at, (present, value)): (usize, Guarded)| Entry { present, key: (at + 1).into(), value };
        let entries = items.into_iter().take_while(|item| item.0 != Bit::FALSE).enumerate().map(entry).collect();
        Table { shape: Shape::Sequence(style), entries }.into_value()
    }

    pub(crate) fn constant(&self) -> Option<&Value> {
        if let Self::Const(value) = self { Some(value) } else { None }
    }

    pub(crate) fn alternatives(&self) -> impl Iterator<Item = (Bit, &Sym)> {
        let (several, one) = match self {
            Self::Union(alternatives) => (&alternatives[..], None),
            Self::Nothing => (&[][..], None),
            _ => (&[][..], Some((Bit::TRUE, self))),
        };
        several.iter().map(|(guard, value)| (*guard, value)).chain(one)
    }

    /// Of a value that is no union.
    pub(crate) fn class(&self) -> Class {
        match self {
            Self::Nothing | Self::Union(_) => Class::Nothing,
            Self::Const(value) => order::class(value),
            Self::Bool(_) => Class::Boolean,
            Self::Int(_) => Class::Integer,
            Self::Set(_) | Self::Space(_) => Class::Set,
            Self::Function(_) => Class::Function,
            Self::Variant(..) => Class::Variant,
        }
    }

    pub(crate) fn bit(&self) -> Option<Bit> {
        match self {
            Self::Bool(bit) => Some(*bit),
            _ => self.constant()?.truth().ok().map(Bit::from),
        }
    }

    pub(crate) fn table(&self) -> Option<Rc<Table>> {
        let value = match self {
            Self::Function(table) => return Some(table.clone()),
            _ => self.constant()?,
        };
        let view = Function::of(value)?;
        let shape = function::sequence(value).map_or(Shape::Map(view.style), |(style, _)| Shape::Sequence(style));
        let entry = |(key, value)| Entry { present: Bit::TRUE, key: Self::Const(key), value: Self::Const(value) };
        Some(Rc::new(Table { shape, entries: view.entries().map(entry).collect() }))
    }

    pub(crate) fn tagged(&self) -> Option<(Atom, Sym)> {
        match (self, self.constant().and_then(Value::kind)) {
            (Self::Variant(tag, payload), _) => Some((*tag, (**payload).clone())),
            (_, Some(Kind::Variant(tag, payload))) => Some((*tag, Self::Const(payload.clone()))),
            _ => None,
        }
    }

    /// What it is in one solution. `None` if evaluation failed there, or it is a set that only code describes.
    pub fn decode(&self, solution: &Solution) -> Option<Value> {
        let decode = |part: &Sym| deep(|| part.decode(solution));
        match self {
            Self::Nothing => None,
            Self::Const(value) => Some(value.clone()),
            Self::Bool(bit) => Some(solution.holds(*bit).into()),
            Self::Int(number) => Some(solution.number(*number).into()),
            Self::Union(alternatives) => decode(&alternatives.iter().find(|(guard, _)| solution.holds(*guard))?.1),
            Self::Set(members) => {
                let present = members.all.iter().filter(|(guard, _)| solution.holds(*guard));
                set::collect(present.map(|(_, member)| decode(member)).collect::<Option<_>>()?).ok()
            }
            Self::Function(table) => {
                let present = table.entries.iter().filter(|entry| solution.holds(entry.present));
                let pair = |entry: &Entry| decode(&entry.key).zip(decode(&entry.value));
                table.shape.build(present.map(pair).collect::<Option<_>>()?)
            }
            Self::Variant(tag, payload) => Some(Kind::Variant(*tag, decode(payload)?).into()),
            Self::Space(space) => space.decode(solution),
        }
    }
}

impl Encoder<'_> {
    /// Every way to take one of each list, unless there are more than `most`.
    pub(crate) fn combinations<T: Clone>(
        &self,
        lists: &[Vec<Guarded<T>>],
        most: usize,
    ) -> Option<Vec<Guarded<Vec<T>>>> {
        if lists.iter().any(Vec::is_empty) {
            return Some(Vec::new());
        }
        lists.iter().try_fold(1usize, |count, list| count.checked_mul(list.len()).filter(|count| *count <= most))?;
        let mut rows = vec![(Bit::TRUE, Vec::new())];
        for list in lists {
            let longer = |(guard, row): Guarded<Vec<T>>| {
                let possible = list.iter().map(move |(own, item)| (self.c.and(guard, *own), item));
                let possible = possible.filter(|(guard, _)| *guard != Bit::FALSE);
                possible.map(move |(guard, item)| (guard, [&row[..], std::slice::from_ref(item)].concat()))
            };
            rows = rows.into_iter().flat_map(longer).collect();
        }
        Some(rows)
    }

    /// The plain values that it can be, unless there are more than `most`. Their guards exclude each other.
    pub(crate) fn cases(&self, value: &Sym, most: usize) -> Option<Vec<Guarded<Value>>> {
        const FEW_NUMBERS: usize = 64;
        let c = self.c;
        let inner = |part: &Sym| deep(|| self.cases(part, most));
        let optional = |present: Bit, cases: Vec<Guarded<Vec<Value>>>| -> Vec<_> {
            let some = cases.into_iter().map(|(guard, parts)| (c.and(present, guard), parts));
            some.chain([(!present, Vec::new())]).filter(|(guard, _)| *guard != Bit::FALSE).collect()
        };
        let cases = match value {
            Sym::Nothing => Vec::new(),
            Sym::Const(value) => vec![(Bit::TRUE, value.clone())],
            Sym::Bool(bit) => vec![(!*bit, Value::False), (*bit, Value::True)],
            Sym::Int(number) => {
                let bounds = c.bounds(*number);
                let low = bounds.low.as_ref()?;
                let span = (bounds.high.as_ref()? - low).to_usize().filter(|span| *span < most.min(FEW_NUMBERS))?;
                (0..=span).map(|step| (c.equal(*number, c.constant(low + step)), (low + step).into())).collect()
            }
            Sym::Union(alternatives) => {
                let mut all = Vec::new();
                for (guard, alternative) in alternatives.iter() {
                    all.extend(inner(alternative)?.into_iter().map(|(own, case)| (c.and(*guard, own), case)));
                }
                all
            }
            Sym::Variant(tag, payload) => {
                inner(payload)?.into_iter().map(|(guard, case)| (guard, Kind::Variant(*tag, case).into())).collect()
            }
            Sym::Set(members) => {
                let list =
                    |(present, member): &Guarded| Some(optional(*present, self.combinations(&[inner(member)?], most)?));
                let rows = self.combinations(&members.all.iter().map(list).collect::<Option<Vec<_>>>()?, most)?;
                rows.into_iter()
                    .map(|(guard, row)| Some((guard, set::collect(row.concat()).ok()?)))
                    .collect::<Option<_>>()?
            }
            Sym::Function(table) => {
                let list = |entry: &Entry| {
                    Some(optional(entry.present, self.combinations(&[inner(&entry.key)?, inner(&entry.value)?], most)?))
                };
                let mut rows = self.combinations(&table.entries.iter().map(list).collect::<Option<Vec<_>>>()?, most)?;
                if matches!(table.shape, Shape::Sequence(_)) {
                    rows.retain(|(_, row)| row.is_sorted_by_key(Vec::is_empty));
                }
                let build = |(guard, row): Guarded<Vec<Vec<Value>>>| {
                    let pairs = row.iter().filter_map(|pair| pair.first().cloned().zip(pair.last().cloned()));
                    Some((guard, table.shape.build(pairs.collect())?))
                };
                rows.into_iter().map(build).collect::<Option<_>>()?
            }
            Sym::Space(_) => return None,
        };
        Some(cases).filter(|cases| cases.len() <= most)
    }
}
