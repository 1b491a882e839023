//! Likely members of a set that cannot be listed, for a question that one witness settles.
//!
//! A witness that is found is one. Where none is, the caller fails, since it knows nothing.

use primed_circuit::Bit;
use primed_value::order::Class;
use primed_value::{Value, deep};

use crate::Encoder;
use crate::set::MOST_LISTED;
use crate::space::{Comprehension, Space};
use crate::value::{Guarded, Sym};

/// The most integers that are tried.
const MOST_HINTS: usize = 48;
/// A part of a domain with no more members than this is gone through whole.
const MOST_TRIED: usize = 1 << 10;

impl Encoder<'_> {
    /// Adds the integers that a value has in it.
    pub(crate) fn add_hints(&mut self, (guard, value): (Bit, &Sym), hints: &mut Vec<Guarded>) {
        let c = self.c;
        if value.alternatives().all(|(_, one)| one.class() == Class::Integer) {
            match hints.iter_mut().find(|(_, known)| known == value) {
                Some((known, _)) => *known = c.or(*known, guard),
                None => hints.push((guard, value.clone())),
            }
            return hints.truncate(MOST_HINTS);
        }
        for (own, one) in value.alternatives() {
            let mut parts: Vec<Guarded> = one.tagged().map(|(_, payload)| (Bit::TRUE, payload)).into_iter().collect();
            let entries = one.table().into_iter().flat_map(|table| table.entries.clone());
            parts.extend(entries.flat_map(|entry| {
                let key = entry.key.constant().is_none().then_some((entry.present, entry.key));
                key.into_iter().chain([(entry.present, entry.value)])
            }));
            parts.extend(self.listing(one, MOST_HINTS).into_iter().flat_map(|members| members.all.clone()));
            for (present, part) in &parts {
                deep(|| self.add_hints((c.all([guard, own, *present]), part), hints));
            }
        }
    }

    /// Each is a member where its guard holds.
    pub(crate) fn guesses(&mut self, set: &Sym, hints: &[Guarded]) -> Vec<Guarded> {
        if let Some(members) = self.try_members(set, MOST_TRIED) {
            return members.all.clone();
        }
        match self.space(set).as_deref() {
            Some(Space::Range(low, high)) => {
                let usual = low.iter().chain(high).cloned().chain([0, 1].map(|number| Sym::Const(Value::Int(number))));
                let check = |(guard, item): Guarded| {
                    (self.c.and(guard, self.under(guard, |e| e.is_between(low.as_ref(), &item, high.as_ref()))), item)
                };
                let tried = usual.map(|item| (Bit::TRUE, item)).chain(hints.iter().cloned()).map(check).collect();
                self.arranged(tried).all
            }
            Some(Space::Shaped(like, sets)) => {
                let lists: Vec<_> = sets.iter().map(|set| self.guesses(set, hints)).collect();
                let rows = self.combinations(&lists, MOST_LISTED).unwrap_or_default();
                rows.into_iter().map(|(guard, row)| (guard, Sym::shaped(like, row))).collect()
            }
            Some(Space::Union(a, b)) => [self.guesses(a, hints), self.guesses(b, hints)].concat(),
            _ => Vec::new(),
        }
    }

    /// Most images only put their arguments into a record or a variant, so those are to be found in the item.
    pub(crate) fn image_contains(&mut self, image: &Comprehension, item: &Sym) -> Bit {
        let (c, mut hints) = (self.c, Vec::new());
        self.add_hints((Bit::TRUE, item), &mut hints);
        let lists: Vec<_> = image.domains.iter().map(|(_, set)| self.guesses(set, &hints)).collect();
        let rows = self.combinations(&lists, MOST_LISTED).unwrap_or_default();
        let gives_item = |(guard, row): Guarded<Vec<Sym>>| {
            let names = image.domains.iter().map(|(binder, _)| binder).zip(&row);
            let value = self.under(guard, |e| e.within(&image.scope, |e| e.bind_all(names, |e| e.value(&image.body))));
            c.and(guard, self.compare(&value, item).equal)
        };
        let found = c.any(rows.into_iter().map(gives_item));
        self.fail_if(!found, "that a value is outside a set which is mapped from one that cannot be listed");
        found
    }
}
