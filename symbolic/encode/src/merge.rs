//! One value from several, of which exactly one applies.

use indexmap::IndexMap;
use primed_circuit::Bit;
use primed_value::MapStyle;
use primed_value::order::Class;
use rustc_hash::FxBuildHasher;

use crate::Encoder;
use crate::value::{Entry, Guarded, Shape, Sym, Table};

pub type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Past so many possible values, an integer becomes an arithmetic term.
const MOST_INTEGERS: usize = 40;
/// A described set is listed to be merged if it has no more members than this.
const MOST_MERGED: usize = 1 << 12;

/// Values of one family are merged part by part.
#[derive(PartialEq, Eq, Hash)]
enum Family {
    Boolean,
    Integer,
    Set,
    Function,
    Variant(u64),
    Alone(Sym),
}

impl Encoder<'_> {
    pub(crate) fn ite(&mut self, condition: Bit, then: Sym, otherwise: Sym) -> Sym {
        self.merge(vec![(condition, then), (!condition, otherwise)])
    }

    /// Applies `work` to each alternative of a value.
    pub(crate) fn each(&mut self, value: &Sym, mut work: impl FnMut(&mut Self, &Sym) -> Sym) -> Sym {
        let results = value.alternatives().map(|(guard, one)| (guard, self.under(guard, |e| work(e, one)))).collect();
        self.merge(results)
    }

    pub(crate) fn test_each(&mut self, value: &Sym, mut test: impl FnMut(&mut Self, &Sym) -> Bit) -> Bit {
        let c = self.c;
        c.any(value.alternatives().map(|(guard, one)| c.and(guard, self.under(guard, |e| test(e, one)))))
    }

    /// The bit of the guard that holds. Most are the same as the last, which is then taken unless another applies.
    pub(crate) fn choose_bit(&self, guards: &[Bit], bits: &[Bit]) -> Bit {
        let (c, usual) = (self.c, bits.last().copied().unwrap_or_default());
        let others = || guards.iter().zip(bits).filter(|(_, bit)| **bit != usual);
        let unless = c.any(others().filter(|(_, bit)| **bit != Bit::TRUE).map(|(guard, _)| *guard));
        c.any(others().map(|(guard, bit)| c.and(*guard, *bit)).chain([c.and(usual, !unless)]))
    }

    /// The guards exclude each other. Where none holds, the result means nothing.
    pub(crate) fn merge(&mut self, mut all: Vec<Guarded>) -> Sym {
        let c = self.c;
        all.retain(|(guard, value)| *guard != Bit::FALSE && !matches!(value, Sym::Nothing));
        if all.windows(2).all(|pair| pair[0].1 == pair[1].1) {
            return all.pop().unwrap_or_default().1;
        }
        if all.len() > 2 {
            let mut groups: Ordered<Sym, Vec<Bit>> = Ordered::default();
            all.into_iter().for_each(|(guard, value)| groups.entry(value).or_default().push(guard));
            groups.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
            let is_repeated = groups.last().is_some_and(|(_, guards)| guards.len() > 1);
            let usual = is_repeated.then(|| groups.pop()).flatten().map(|(value, _)| value);
            all = groups.into_iter().map(|(value, guards)| (c.any(guards), value)).collect();
            // What most steps leave unchanged then depends only on the steps that change it.
            let usual = usual.map(|value| (!c.any(all.iter().map(|(guard, _)| *guard)), value));
            all.extend(usual);
        }
        // A part that is the same in every value needs no guard, so unions are taken apart only family by family.
        let mut families: Ordered<Family, Vec<(usize, Bit, Sym)>> = Ordered::default();
        let is_arithmetic = is_arithmetic(&all);
        for (at, (_, value)) in all.iter().enumerate() {
            for (own, one) in value.alternatives() {
                let (family, one) = self.family(one, is_arithmetic);
                families.entry(family).or_default().push((at, own, one));
            }
        }
        let guards: Vec<Bit> = all.iter().map(|(guard, _)| *guard).collect();
        let is_only = families.len() == 1;
        let mut merged = Vec::new();
        for (family, parts) in families {
            let guard = match &parts[..] {
                _ if is_only => Bit::TRUE,
                [(at, own, _)] => c.and(guards[*at], *own),
                _ => {
                    let mut bits = vec![Bit::FALSE; guards.len()];
                    parts.iter().for_each(|(at, own, _)| bits[*at] = c.or(bits[*at], *own));
                    self.choose_bit(&guards, &bits)
                }
            };
            let value = match family {
                Family::Alone(value) => value,
                _ => {
                    let parts = parts.into_iter().map(|(at, own, one)| (c.and(guards[at], own), one)).collect();
                    primed_value::deep(|| self.merge_family(&family, parts))
                }
            };
            merged.push((guard, value));
        }
        merged.retain(|(guard, value)| *guard != Bit::FALSE && !matches!(value, Sym::Nothing));
        if merged.len() > 1 { Sym::Union(merged.into()) } else { merged.pop().unwrap_or_default().1 }
    }

    fn family(&mut self, value: &Sym, is_arithmetic: bool) -> (Family, Sym) {
        let family = match value.class() {
            Class::Boolean => Family::Boolean,
            Class::Integer if is_arithmetic => Family::Integer,
            Class::Set if let Some(members) = self.listing(value, MOST_MERGED) => {
                return (Family::Set, Sym::Set(members));
            }
            Class::Function if let Some(table) = value.table() => return (Family::Function, Sym::Function(table)),
            Class::Variant if let Some((tag, _)) = value.tagged() => Family::Variant(tag.0),
            _ => Family::Alone(value.clone()),
        };
        (family, value.clone())
    }

    fn merge_family(&mut self, family: &Family, parts: Vec<Guarded>) -> Sym {
        let c = self.c;
        let guards: Vec<Bit> = parts.iter().map(|(guard, _)| *guard).collect();
        let absent = || vec![Bit::FALSE; guards.len()];
        match family {
            Family::Boolean => {
                let bits: Vec<Bit> = parts.iter().map(|(_, value)| value.bit().unwrap_or_default()).collect();
                self.choose_bit(&guards, &bits).into()
            }
            Family::Integer => {
                let numbers = parts.iter().rev().filter_map(|(guard, value)| Some((*guard, self.number(value)?)));
                let chosen = numbers.reduce(|(_, rest), (guard, number)| (guard, c.select(guard, number, rest)));
                chosen.map(|(_, number)| self.integer(number)).unwrap_or_default()
            }
            Family::Set => {
                let mut members: Ordered<&Sym, Vec<Bit>> = Ordered::default();
                for (at, (_, set)) in parts.iter().enumerate() {
                    let Sym::Set(own) = set else { continue };
                    for (present, member) in &own.all {
                        let bits = members.entry(member).or_insert_with(absent);
                        bits[at] = c.or(bits[at], *present);
                    }
                }
                // The members that only one set has share slots, or a set would grow by one for each way to take a step.
                let (mut all, mut slots, mut used) = (Vec::new(), Vec::<Vec<Guarded>>::new(), vec![0; guards.len()]);
                for (member, bits) in members {
                    let mut owners = (0..bits.len()).filter(|at| bits[*at] != Bit::FALSE);
                    match (member.constant(), owners.next(), owners.next()) {
                        (None, Some(at), None) => {
                            slots.resize_with(slots.len().max(used[at] + 1), Vec::new);
                            slots[used[at]].push((c.and(guards[at], bits[at]), member.clone()));
                            used[at] += 1;
                        }
                        _ => all.push((self.choose_bit(&guards, &bits), member.clone())),
                    }
                }
                all.extend(
                    slots.into_iter().map(|slot| (c.any(slot.iter().map(|(guard, _)| *guard)), self.merge(slot))),
                );
                self.arranged(all).into_value()
            }
            Family::Function => {
                let mut keys: Ordered<&Sym, (Vec<Bit>, Vec<Guarded>)> = Ordered::default();
                let mut shape = None;
                for (at, (guard, function)) in parts.iter().enumerate() {
                    let Sym::Function(table) = function else { continue };
                    let is_alike = shape.is_none_or(|shape| shape == table.shape);
                    shape = Some(if is_alike { table.shape } else { Shape::Map(MapStyle::Function) });
                    for Entry { present, key, value } in &table.entries {
                        let (bits, values) = keys.entry(key).or_insert_with(|| (absent(), Vec::new()));
                        // A key that is not constant may be there twice, though never present twice.
                        let guard = if key.constant().is_some() { *guard } else { c.and(*guard, *present) };
                        bits[at] = c.or(bits[at], *present);
                        values.push((guard, value.clone()));
                    }
                }
                let entry = |(key, (bits, values)): (&Sym, (Vec<Bit>, _))| Entry {
                    present: self.choose_bit(&guards, &bits),
                    key: key.clone(),
                    value: self.merge(values),
                };
                let mut entries: Vec<Entry> = keys.into_iter().map(entry).collect();
                entries.sort_by(|a, b| constants_first(&a.key, &b.key));
                shape.map(|shape| Table { shape, entries }.into_value()).unwrap_or_default()
            }
            Family::Variant(tag) => {
                let payloads = parts.iter().filter_map(|(guard, value)| Some((*guard, value.tagged()?.1))).collect();
                Sym::variant(primed_value::Atom(*tag), self.merge(payloads))
            }
            Family::Alone(value) => value.clone(),
        }
    }
}

pub fn constants_first(a: &Sym, b: &Sym) -> std::cmp::Ordering {
    match (a.constant(), b.constant()) {
        (Some(a), Some(b)) => a.cmp(b),
        (a, b) => a.is_none().cmp(&b.is_none()),
    }
}

/// Whether the integers among these are too many to be kept as alternatives.
fn is_arithmetic(all: &[Guarded]) -> bool {
    let mut seen: Vec<&Sym> = Vec::new();
    let alternatives = all.iter().flat_map(|(_, value)| value.alternatives());
    alternatives.filter(|(_, one)| one.class() == Class::Integer).any(|(_, one)| {
        if !seen.contains(&one) {
            seen.push(one);
        }
        one.constant().is_none() || seen.len() > MOST_INTEGERS
    })
}
