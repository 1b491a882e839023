//! Sets that are described rather than listed.

use std::rc::Rc;

use num_traits::ToPrimitive;
use primed_circuit::{Bit, Bounds, Solution};
use primed_interp::{Binder, Term};
use primed_value::order::Class;
use primed_value::symbolic::Symbolic;
use primed_value::{Kind, MapStyle, SeqStyle, Value, set};

use crate::Encoder;
use crate::encoder::{Scope, UNDEFINED};
use crate::value::{Entry, Guarded, Members, Shape, Sym, Table};

#[derive(PartialEq, Eq)]
pub enum Space {
    /// The integers between two ends, either of which may be missing.
    Range(Option<Sym>, Option<Sym>),
    Strings,
    Anything,
    /// All subsets, or those of one size.
    Subsets(Sym, Option<usize>),
    /// All sequences, or those up to a length.
    Sequences(SeqStyle, Sym, Option<usize>),
    /// Tuples or records like the first value, with a set for each position.
    Shaped(Value, Vec<Sym>),
    Functions(MapStyle, Sym, Sym),
    Union(Sym, Sym),
    Intersection(Sym, Sym),
    Difference(Sym, Sym),
    /// The members of the one domain for which the body holds.
    Filter(Comprehension),
    /// The values of the body.
    Image(Comprehension),
}

/// Code that runs on the members of sets that cannot be listed.
pub struct Comprehension {
    pub(crate) domains: Vec<(Binder, Sym)>,
    pub(crate) body: Term,
    pub(crate) scope: Scope,
}

impl PartialEq for Comprehension {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Comprehension {}

impl From<Space> for Sym {
    fn from(space: Space) -> Self {
        Self::Space(Rc::new(space))
    }
}

impl Space {
    pub fn decode(&self, solution: &Solution) -> Option<Value> {
        let part = |part: &Sym| part.decode(solution);
        let described = match self {
            Self::Range(Some(low), Some(high)) => return set::interval(&part(low)?, &part(high)?).ok(),
            Self::Subsets(base, size) => Symbolic::Subsets(part(base)?, *size),
            Self::Sequences(style, base, longest) => Symbolic::Sequences(*style, part(base)?, *longest),
            Self::Shaped(like, sets) => Symbolic::Shaped(like.clone(), sets.iter().map(part).collect::<Option<_>>()?),
            Self::Functions(style, domain, range) => Symbolic::Functions(*style, part(domain)?, part(range)?),
            Self::Union(a, b) => Symbolic::Union(part(a)?, part(b)?),
            Self::Difference(a, b) => Symbolic::Difference(part(a)?, part(b)?),
            _ => return None,
        };
        Some(described.into())
    }
}

impl Encoder<'_> {
    /// The description of a set, unless it is only a list.
    pub(crate) fn space(&self, set: &Sym) -> Option<Rc<Space>> {
        let value = match set {
            Sym::Space(space) => return Some(space.clone()),
            _ => set.constant()?,
        };
        let of = |value: &Value| Sym::Const(value.clone());
        if let Some(Kind::Range(low, high, _)) = value.kind() {
            return Some(Rc::new(Space::Range(Some(of(&Value::Int(*low))), Some(of(&Value::Int(*high))))));
        }
        Some(Rc::new(match Symbolic::of(value)? {
            Symbolic::Naturals => Space::Range(Some(0.into()), None),
            Symbolic::Integers => Space::Range(None, None),
            Symbolic::BigRange(low, high) => Space::Range(Some(of(low)), Some(of(high))),
            Symbolic::Strings => Space::Strings,
            Symbolic::Anything => Space::Anything,
            Symbolic::Subsets(base, size) => Space::Subsets(of(base), *size),
            Symbolic::Sequences(style, base, longest) => Space::Sequences(*style, of(base), *longest),
            Symbolic::Shaped(like, sets) => Space::Shaped(like.clone(), sets.iter().map(of).collect()),
            Symbolic::Functions(style, domain, range) => Space::Functions(*style, of(domain), of(range)),
            Symbolic::Union(a, b) => Space::Union(of(a), of(b)),
            Symbolic::Difference(a, b) => Space::Difference(of(a), of(b)),
            Symbolic::Filter(_) | Symbolic::Permutations(_) => return None,
        }))
    }

    /// What no member of a range lies outside of.
    pub(crate) fn extent(&mut self, low: Option<&Sym>, high: Option<&Sym>) -> Bounds {
        let mut bounds = |end: Option<&Sym>| end.map(|end| self.c.bounds(self.require_number(end))).unwrap_or_default();
        Bounds { low: bounds(low).low.clone(), high: bounds(high).high.clone() }
    }

    pub(crate) fn is_between(&mut self, low: Option<&Sym>, item: &Sym, high: Option<&Sym>) -> Bit {
        let (below, above) = (low.map(|low| self.less(item, low)), high.map(|high| self.less(high, item)));
        !self.c.any(below.into_iter().chain(above))
    }

    pub(crate) fn list_space(&mut self, space: &Space, most: usize) -> Option<Members> {
        let c = self.c;
        let all: Vec<Guarded> = match space {
            Space::Range(low, high) => {
                let bounds = self.extent(low.as_ref(), high.as_ref());
                let (first, last) = bounds.low.zip(bounds.high)?;
                let count = (last - &first + 1u8).max(0.into()).to_usize().filter(|count| *count <= most)?;
                let items = (0..count).map(|step| Sym::Const((&first + step).into()));
                items.map(|item| (self.is_between(low.as_ref(), &item, high.as_ref()), item)).collect()
            }
            Space::Subsets(base, size) => {
                let base = self.try_members(base, most)?;
                let either = |(present, member): Guarded| vec![(Bit::TRUE, None), (present, Some((Bit::TRUE, member)))];
                let lists: Vec<_> = self.distinct(&base).into_iter().map(either).collect();
                let rows = self.combinations(&lists, most)?.into_iter();
                let subsets = rows.map(|(guard, row)| (guard, row.into_iter().flatten().collect::<Vec<_>>()));
                let wanted = subsets.filter(|(_, subset)| size.is_none_or(|size| subset.len() == size));
                wanted.map(|(guard, subset)| (guard, self.arranged(subset).into_value())).collect()
            }
            Space::Sequences(style, base, longest) => {
                let (base, mut all) = (self.try_members(base, most)?, Vec::new());
                for length in 0..=longest.filter(|longest| *longest <= most)? {
                    let rows = self.combinations(&vec![base.all.clone(); length], most.checked_sub(all.len())?)?;
                    let sequence = |row: Vec<Sym>| Sym::sequence(*style, row.into_iter().map(|item| (Bit::TRUE, item)));
                    all.extend(rows.into_iter().map(|(guard, row)| (guard, sequence(row))));
                }
                all
            }
            Space::Shaped(like, sets) => {
                let lists = sets
                    .iter()
                    .map(|set| Some(self.try_members(set, most)?.all.clone()))
                    .collect::<Option<Vec<_>>>()?;
                self.combinations(&lists, most)?
                    .into_iter()
                    .map(|(guard, row)| (guard, Sym::shaped(like, row)))
                    .collect()
            }
            Space::Functions(style, domain, range) => {
                let (domain, range) = (self.try_members(domain, most)?, self.try_members(range, most)?);
                let entries = |(present, key): Guarded| {
                    let entry =
                        |value: &Sym| Some(Entry { present: Bit::TRUE, key: key.clone(), value: value.clone() });
                    let some = range.all.iter().map(|(own, value)| (c.and(present, *own), entry(value)));
                    some.chain([(!present, None)]).filter(|(guard, _)| *guard != Bit::FALSE).collect::<Vec<_>>()
                };
                domain.all.len().checked_mul(range.all.len()).filter(|pairs| *pairs <= most)?;
                let lists: Vec<_> = self.distinct(&domain).into_iter().map(entries).collect();
                let function =
                    |row: Vec<_>| Table { shape: Shape::Map(*style), entries: row.into_iter().flatten().collect() };
                self.combinations(&lists, most)?
                    .into_iter()
                    .map(|(guard, row)| (guard, function(row).into_value()))
                    .collect()
            }
            Space::Union(a, b) => [&self.try_members(a, most)?.all[..], &self.try_members(b, most)?.all].concat(),
            Space::Intersection(a, b) | Space::Difference(a, b) => {
                let is_inside = matches!(space, Space::Intersection(..));
                let from = self.try_members(a, most)?;
                let keep = |(present, member): &Guarded| {
                    let found = self.under(*present, |e| e.contains(b, member));
                    (c.and(*present, if is_inside { found } else { !found }), member.clone())
                };
                from.all.iter().map(keep).collect()
            }
            Space::Strings | Space::Anything | Space::Filter(_) | Space::Image(_) => return None,
        };
        Some(self.arranged(all))
    }

    pub(crate) fn passes(&mut self, filter: &Comprehension, item: &Sym) -> Bit {
        self.within(&filter.scope, |e| e.bind(&filter.domains[0].0, item, |e| e.truth(&filter.body)))
    }

    pub(crate) fn space_contains(&mut self, space: &Space, item: &Sym) -> Bit {
        let c = self.c;
        let first = match space {
            Space::Anything => return Bit::TRUE,
            Space::Image(image) => return self.image_contains(image, item),
            Space::Union(first, _) | Space::Intersection(first, _) | Space::Difference(first, _) => first,
            Space::Filter(filter) => &filter.domains[0].1,
            _ => return self.test_each(item, |e, item| e.has_by_shape(space, item)),
        };
        let found = self.contains(first, item);
        match space {
            Space::Union(_, other) => c.or(found, self.under(!found, |e| e.contains(other, item))),
            Space::Intersection(_, other) => c.and(found, self.under(found, |e| e.contains(other, item))),
            Space::Difference(_, other) => c.and(found, !self.under(found, |e| e.contains(other, item))),
            Space::Filter(filter) => c.and(found, self.under(found, |e| e.passes(filter, item))),
            _ => found,
        }
    }

    /// Whether each value that is present is in its set, as far as the first that is not.
    fn all_in<'s>(&mut self, start: Bit, table: &Table, sets: impl Iterator<Item = &'s Sym>) -> Bit {
        let c = self.c;
        let is_sorted = table.entries.iter().all(|entry| entry.key.constant().is_some());
        table.entries.iter().zip(sets).fold(start, |so_far, (entry, set)| {
            let is_asked = c.and(if is_sorted { so_far } else { start }, entry.present);
            c.and(so_far, c.implies(entry.present, self.under(is_asked, |e| e.contains(set, &entry.value))))
        })
    }

    fn has_by_shape(&mut self, space: &Space, item: &Sym) -> Bit {
        let c = self.c;
        match (space, item.class(), item.table()) {
            (Space::Range(low, high), Class::Integer, _) => self.is_between(low.as_ref(), item, high.as_ref()),
            (Space::Strings, Class::String, _) => Bit::TRUE,
            (Space::Subsets(base, None), Class::Set, _) => self.is_subset(item, base),
            (Space::Subsets(base, Some(size)), Class::Set, _) => {
                let members = self.members(item);
                let own = self.size(&members);
                let fits = self.equal(&own, &(*size).into());
                c.and(fits, self.under(fits, |e| e.is_subset(item, base)))
            }
            (Space::Sequences(_, base, longest), _, Some(table)) => {
                let (is_sequence, items) = self.as_sequence(&table);
                let is_longer = longest.and_then(|longest| items.get(longest)).map_or(Bit::FALSE, |item| item.0);
                self.all_in(c.and(is_sequence, !is_longer), &table, std::iter::repeat(base))
            }
            (Space::Shaped(like, sets), _, Some(table)) if let Some(like) = Sym::Const(like.clone()).table() => {
                let keys = (Sym::Set(Rc::new(self.keys(&like))), Sym::Set(Rc::new(self.keys(&table))));
                let same = self.compare(&keys.0, &keys.1).equal;
                let entries = like
                    .entries
                    .iter()
                    .map(|entry| Entry { value: self.look_up(&table, &entry.key).1, ..entry.clone() });
                let fields = Table { shape: like.shape, entries: entries.collect() };
                self.all_in(same, &fields, sets.iter())
            }
            (Space::Functions(_, domain, range), _, Some(table)) => {
                let same = self.equal(&self.keys(&table).into_value(), domain);
                let range = self.opened(range);
                self.all_in(same, &table, std::iter::repeat(&range))
            }
            _ if item.constant().is_some_and(Value::is_untyped_model) => Bit::FALSE,
            (Space::Range(Some(low), Some(high)), ..) => {
                let is_empty = self.less(high, low);
                self.fail_if(!is_empty, UNDEFINED);
                Bit::FALSE
            }
            _ => self.refuse(UNDEFINED),
        }
    }
}
