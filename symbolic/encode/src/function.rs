//! Functions, records and maps, key by key.

use std::rc::Rc;

use primed_circuit::Bit;
use primed_interp::{Slot, Term};
use primed_model::MissingKey;

use crate::Encoder;
use crate::encoder::UNDEFINED;
use crate::merge::constants_first;
use crate::set::MOST_SPREAD;
use crate::value::{Entry, Guarded, Members, Shape, Sym, Table};

/// An update is evaluated for each key that it may be at, if they are no more than this.
const MOST_UPDATED: usize = 16;

impl Encoder<'_> {
    /// It fails where the value is no function.
    pub(crate) fn require_table(&mut self, function: &Sym) -> Option<Rc<Table>> {
        let mut found = None;
        for (guard, one) in function.alternatives() {
            match one.table().filter(|_| found.is_none()) {
                Some(table) => found = Some(table),
                None => self.fail_if(guard, "a value that may be no function, or one whose domain cannot be listed"),
            }
        }
        found
    }

    pub(crate) fn keys(&self, table: &Table) -> Members {
        self.arranged(table.entries.iter().map(|entry| (entry.present, entry.key.clone())).collect())
    }

    /// The entries that may be at this key, each with whether it is.
    fn hits(&mut self, table: &Table, key: &Sym) -> Vec<Guarded<usize>> {
        let c = self.c;
        let constants = table.entries.partition_point(|entry| entry.key.constant().is_some());
        let mut hits = Vec::new();
        for (guard, one) in key.alternatives() {
            let mut rest = 0;
            if one.constant().is_some() {
                let place = table.entries[..constants].binary_search_by(|entry| constants_first(&entry.key, one));
                hits.extend(place.map(|at| (guard, at)));
                rest = constants;
            }
            for (at, entry) in table.entries.iter().enumerate().skip(rest) {
                hits.push((c.and(guard, self.compare(&entry.key, one).equal), at));
            }
        }
        hits.sort_by_key(|(_, at)| *at);
        let join = |same: &[Guarded<usize>]| {
            (c.and(table.entries[same[0].1].present, c.any(same.iter().map(|(guard, _)| *guard))), same[0].1)
        };
        hits.chunk_by(|a, b| a.1 == b.1).map(join).filter(|(guard, _)| *guard != Bit::FALSE).collect()
    }

    fn value_at(&mut self, table: &Table, hits: &[Guarded<usize>]) -> Guarded {
        let values = hits.iter().map(|(guard, at)| (*guard, table.entries[*at].value.clone())).collect();
        (self.c.any(hits.iter().map(|(guard, _)| *guard)), self.merge(values))
    }

    /// Whether the key is in the domain, and the value there.
    pub(crate) fn look_up(&mut self, table: &Table, key: &Sym) -> Guarded {
        let hits = self.hits(table, key);
        self.value_at(table, &hits)
    }

    pub(crate) fn apply(&mut self, function: &Sym, key: &Sym) -> Sym {
        if let (Sym::Const(function), Sym::Const(key)) = (function, key) {
            return primed_value::function::apply(self.m, function, key)
                .map_or_else(|_| self.refuse(UNDEFINED), Sym::Const);
        }
        let Some(table) = self.require_table(function) else { return Sym::Nothing };
        let (found, value) = self.look_up(&table, key);
        self.fail_if(!found, UNDEFINED);
        value
    }

    /// The function of these entries. Of two with one key, the first counts.
    pub(crate) fn function_of(&mut self, shape: Shape, given: Vec<Entry>) -> Sym {
        let c = self.c;
        let mut entries: Vec<Entry> = Vec::new();
        for entry in given {
            match self.cases(&entry.key, MOST_SPREAD) {
                Some(cases) => entries.extend(cases.into_iter().map(|(own, key)| Entry {
                    present: c.and(entry.present, own),
                    key: Sym::Const(key),
                    value: entry.value.clone(),
                })),
                None => entries.push(entry),
            }
        }
        let open: Vec<usize> = (0..entries.len()).filter(|at| entries[*at].key.constant().is_none()).collect();
        for at in 0..entries.len() {
            let is_open = entries[at].key.constant().is_none();
            let rivals: Vec<usize> =
                if is_open { (0..at).collect() } else { open.iter().copied().filter(|other| *other < at).collect() };
            let hides =
                |other: usize| c.and(entries[other].present, self.compare(&entries[other].key, &entries[at].key).equal);
            let is_hidden = c.any(rivals.into_iter().map(hides));
            entries[at].present = c.and(entries[at].present, !is_hidden);
        }
        entries.sort_by(|a, b| constants_first(&a.key, &b.key));
        let mut joined: Vec<Entry> = Vec::new();
        for entry in entries {
            match joined.last_mut().filter(|last| last.key == entry.key) {
                Some(last) => {
                    last.value = self.ite(last.present, last.value.clone(), entry.value);
                    last.present = c.or(last.present, entry.present);
                }
                None => joined.push(entry),
            }
        }
        let table = Table { shape, entries: joined };
        self.require_comparable(&self.keys(&table));
        table.into_value()
    }

    /// Gives the entries at a key new values, and says whether there was one.
    pub(crate) fn update(&mut self, table: &Table, key: &Sym, new: &mut dyn FnMut(&mut Self, &Sym) -> Sym) -> Guarded {
        let (hits, mut entries) = (self.hits(table, key), table.entries.clone());
        let for_all = (hits.len() > MOST_UPDATED).then(|| {
            let (found, old) = self.value_at(table, &hits);
            self.under(found, |e| new(e, &old))
        });
        for (hit, at) in &hits {
            let old = &table.entries[*at];
            let value = for_all.clone().unwrap_or_else(|| self.under(*hit, |e| new(e, &old.value)));
            entries[*at].value = if *hit == old.present { value } else { self.ite(*hit, value, old.value.clone()) };
        }
        (self.c.any(hits.iter().map(|(hit, _)| *hit)), Table { shape: table.shape, entries }.into_value())
    }

    /// One clause of an `EXCEPT`.
    pub(crate) fn except(&mut self, base: &Sym, path: &[Term], old: Slot, value: &Term) -> Sym {
        let Some((key, rest)) = path.split_first() else { return self.with([(old, base.clone())], |e| e.value(value)) };
        let key = self.value(key);
        let Some(table) = self.require_table(base) else { return Sym::Nothing };
        let (found, result) = self.update(&table, &key, &mut |e, inner| e.except(inner, rest, old, value));
        if self.m.world.model.rules.missing_key == MissingKey::Fails {
            self.fail_if(!found, UNDEFINED);
        }
        result
    }
}
