//! Equality and order, as the evaluator has them.

use primed_circuit::Bit;
use primed_value::order::{self, Class};
use primed_value::{Value, deep};

use crate::Encoder;
use crate::set::MOST_LISTED;
use crate::value::{Members, Sym, Table};

pub const INCOMPARABLE: &str = "a comparison of values that may be of different kinds, or that cannot be listed";

#[derive(Clone, Copy, Default)]
pub struct Likeness {
    pub equal: Bit,
    /// It holds at least where the evaluator refuses to compare the two.
    pub clash: Bit,
}

const CLASH: Likeness = Likeness { equal: Bit::FALSE, clash: Bit::TRUE };

impl From<Bit> for Likeness {
    fn from(equal: Bit) -> Self {
        Self { equal, clash: Bit::FALSE }
    }
}

impl Encoder<'_> {
    pub(crate) fn equal(&mut self, a: &Sym, b: &Sym) -> Bit {
        let Likeness { equal, clash } = self.compare(a, b);
        self.fail_if(clash, INCOMPARABLE);
        equal
    }

    pub(crate) fn compare(&mut self, a: &Sym, b: &Sym) -> Likeness {
        let c = self.c;
        match (a, b) {
            (Sym::Const(a), Sym::Const(b)) => order::equal(a, b).map_or(CLASH, |equal| Bit::from(equal).into()),
            (Sym::Nothing, _) | (_, Sym::Nothing) => Likeness::default(),
            _ if a == b => Bit::TRUE.into(),
            (Sym::Union(alternatives), other) | (other, Sym::Union(alternatives)) => {
                let (mut equal, mut clash) = (Vec::new(), Vec::new());
                for (guard, one) in alternatives.iter() {
                    let own = self.compare(one, other);
                    equal.push(c.and(*guard, own.equal));
                    clash.push(c.and(*guard, own.clash));
                }
                Likeness { equal: c.any(equal), clash: c.any(clash) }
            }
            _ if [a, b].iter().any(|side| side.constant().is_some_and(Value::is_untyped_model)) => Likeness::default(),
            _ if a.class() != b.class() => CLASH,
            _ => deep(|| self.compare_alike(a, b)).unwrap_or(CLASH),
        }
    }

    fn compare_alike(&mut self, a: &Sym, b: &Sym) -> Option<Likeness> {
        Some(match a.class() {
            Class::Boolean => self.c.iff(a.bit()?, b.bit()?).into(),
            Class::Integer => self.c.equal(self.number(a)?, self.number(b)?).into(),
            Class::Variant => {
                let ((a_tag, a), (b_tag, b)) = (a.tagged()?, b.tagged()?);
                if a_tag == b_tag { self.compare(&a, &b) } else { Likeness::default() }
            }
            Class::Set => {
                let (Some(a), Some(b)) = (self.listing(a, MOST_LISTED), self.listing(b, MOST_LISTED)) else {
                    return self.refuse("a comparison of sets that cannot be listed");
                };
                self.compare_sets(&a, &b)
            }
            _ => {
                let (Some(a), Some(b)) = (a.table(), b.table()) else {
                    return self.refuse("a comparison of functions that cannot be listed");
                };
                self.compare_tables(&a, &b)
            }
        })
    }

    fn compare_sets(&mut self, a: &Members, b: &Members) -> Likeness {
        let c = self.c;
        let (mut equal, mut clash) = (Vec::new(), Vec::new());
        for (small, large) in [(a, b), (b, a)] {
            for (present, member) in &small.all {
                let found = self.search(large, member);
                equal.push(c.implies(*present, found.equal));
                clash.push(c.and(*present, found.clash));
            }
        }
        let mut clash = c.any(clash);
        // Sets of different sizes are told apart before their members are looked at.
        if clash != Bit::FALSE {
            let sizes = [self.size(a), self.size(b)];
            clash = c.and(clash, self.compare(&sizes[0], &sizes[1]).equal);
        }
        Likeness { equal: c.all(equal), clash }
    }

    fn compare_tables(&mut self, a: &Table, b: &Table) -> Likeness {
        let c = self.c;
        let is_aligned = a.entries.len() == b.entries.len()
            && a.entries.iter().zip(&b.entries).all(|(a, b)| a.key.constant().is_some() && a.key == b.key);
        let keys = match is_aligned {
            true if a.entries.iter().zip(&b.entries).all(|(a, b)| a.present == b.present) => Bit::TRUE.into(),
            _ => self.compare_sets(&self.keys(a), &self.keys(b)),
        };
        let is_sorted = a.entries.iter().all(|entry| entry.key.constant().is_some());
        let (mut equal, mut clash) = (vec![keys.equal], keys.clash);
        for (at, entry) in a.entries.iter().enumerate() {
            if equal.last() == Some(&Bit::FALSE) && (is_sorted || at == 0) {
                break;
            }
            let other = if is_aligned { b.entries[at].value.clone() } else { self.look_up(b, &entry.key).1 };
            let own = self.compare(&entry.value, &other);
            if own.clash != Bit::FALSE {
                let is_reached = if is_sorted { c.all(equal.iter().copied()) } else { keys.equal };
                clash = c.or(clash, c.all([is_reached, entry.present, own.clash]));
            }
            equal.push(c.implies(entry.present, own.equal));
        }
        Likeness { equal: c.all(equal), clash }
    }

    /// Whether `a` comes before `b` in the order of values.
    pub(crate) fn precedes(&mut self, a: &Sym, b: &Sym) -> Bit {
        self.test_each(a, |e, a| {
            e.test_each(b, |e, b| match (a, b) {
                (Sym::Const(a), Sym::Const(b)) => (a < b).into(),
                _ if a.class() != b.class() => (a.class() < b.class()).into(),
                _ => {
                    deep(|| e.precedes_alike(a, b)).unwrap_or_else(|| e.refuse("the order of the members of this set"))
                }
            })
        })
    }

    fn precedes_alike(&mut self, a: &Sym, b: &Sym) -> Option<Bit> {
        const MOST_CASES: usize = 64;
        let c = self.c;
        let has_fixed_keys = |table: &Table| table.entries.iter().all(|entry| entry.key.constant().is_some());
        Some(match a.class() {
            Class::Boolean => c.and(!a.bit()?, b.bit()?),
            Class::Integer => c.less(self.number(a)?, self.number(b)?),
            Class::Variant => {
                let ((a_tag, a), (b_tag, b)) = (a.tagged()?, b.tagged()?);
                if a_tag == b_tag { self.precedes(&a, &b) } else { (a_tag < b_tag).into() }
            }
            Class::Function
                if let (Some(a), Some(b)) = (a.table(), b.table())
                    && has_fixed_keys(&a)
                    && has_fixed_keys(&b) =>
            {
                let mut by_values = Bit::FALSE;
                for entry in a.entries.iter().rev() {
                    let (found, other) = self.look_up(&b, &entry.key);
                    let differs = c.all([entry.present, found, !self.compare(&entry.value, &other).equal]);
                    by_values = c.ite(differs, self.under(differs, |e| e.precedes(&entry.value, &other)), by_values);
                }
                self.precedes_by_members(&self.keys(&a), &self.keys(&b), by_values)
            }
            Class::Set
                if let (Some(a), Some(b)) = (self.listing(a, MOST_LISTED), self.listing(b, MOST_LISTED))
                    && a.constants == a.all.len()
                    && b.constants == b.all.len() =>
            {
                self.precedes_by_members(&a, &b, Bit::FALSE)
            }
            _ => {
                let pairs = self.combinations(&[self.cases(a, MOST_CASES)?, self.cases(b, MOST_CASES)?], usize::MAX)?;
                c.any(pairs.into_iter().filter(|(_, pair)| pair[0] < pair[1]).map(|(guard, _)| guard))
            }
        })
    }

    /// Of two sets of constants, the smaller is first, or else the one with the least member that the other lacks.
    fn precedes_by_members(&mut self, a: &Members, b: &Members, if_equal: Bit) -> Bit {
        let c = self.c;
        let mut result = if_equal;
        for (_, member) in self.arranged([&a.all[..], &b.all].concat()).all.iter().rev() {
            let (in_a, in_b) = (self.search(a, member).equal, self.search(b, member).equal);
            result = c.ite(c.iff(in_a, in_b), result, in_a);
        }
        let (a, b) = (self.size(a), self.size(b));
        c.or(self.less(&a, &b), c.and(!self.less(&b, &a), result))
    }
}
