//! Terms that bind names: quantifiers, comprehensions, function constructors and folds.

use primed_circuit::Bit;
use primed_interp::{Assignee, Binder, Form, Quantifier, Slot, Term};
use primed_model::Builtin;
use primed_value::{SeqStyle, Value};

use crate::Encoder;
use crate::encoder::UNDEFINED;
use crate::set::{MOST_LISTED, UNLISTABLE};
use crate::space::{Comprehension, Space};
use crate::value::{Entry, Guarded, Shape, Sym, Table};

impl Encoder<'_> {
    /// It fails where the value is no tuple of that length.
    pub(crate) fn tuple_parts(&mut self, tuple: &Sym, length: usize) -> Vec<Sym> {
        let mut items = self.items(tuple).1;
        items.resize(length + 1, Guarded::default());
        let is_longer = items.pop().unwrap_or_default().0;
        self.fail_if(self.c.or(is_longer, !items.last().map_or(Bit::TRUE, |last| last.0)), UNDEFINED);
        items.into_iter().map(|(_, item)| item).collect()
    }

    pub(crate) fn bind<T>(&mut self, binder: &Binder, value: &Sym, work: impl FnOnce(&mut Self) -> T) -> T {
        self.bind_all([(binder, value)], work)
    }

    pub(crate) fn bind_all<'b, T>(
        &mut self,
        all: impl IntoIterator<Item = (&'b Binder, &'b Sym)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut names: Vec<(Slot, Sym)> = Vec::new();
        for (binder, value) in all {
            match &binder.target {
                Assignee::One(slot) => names.push((*slot, value.clone())),
                Assignee::Tuple(slots) => names.extend(slots.iter().copied().zip(self.tuple_parts(value, slots.len()))),
            }
        }
        self.with(names, work)
    }

    pub(crate) fn bound_value(&mut self, term: &Term, quantifier: Quantifier, binders: &[Binder], body: &Term) -> Sym {
        let c = self.c;
        let Some(binder) = binders.first() else { return self.refuse(UNDEFINED) };
        match quantifier {
            Quantifier::Forall | Quantifier::Exists | Quantifier::Pick => {
                let domain = self.value(&binder.domain);
                let members = self.at(binder.domain.span, |e| e.members(&domain));
                // The evaluator stops at the first member that decides, which is known only if all are constants.
                let (is_universal, is_sorted) =
                    (quantifier == Quantifier::Forall, members.constants == members.all.len());
                let (mut is_open, mut deciding) = (Bit::TRUE, Vec::new());
                for (present, member) in &members.all {
                    let holds = self.under(c.and(is_open, *present), |e| e.bind(binder, member, |e| e.truth(body)));
                    let decides = c.and(*present, if is_universal { !holds } else { holds });
                    deciding.push(decides);
                    is_open = if is_sorted { c.and(is_open, !decides) } else { Bit::TRUE };
                }
                if is_universal { !c.any(deciding) } else { c.any(deciding) }.into()
            }
            Quantifier::Choose => {
                let domain = self.value(&binder.domain);
                self.first(&domain, |e, member| e.bind(binder, member, |e| e.truth(body)))
            }
            Quantifier::Filter | Quantifier::SetMap => self.comprehension(term, quantifier, binders, body),
            Quantifier::Function => {
                let domain = self.domain_of(binders);
                let members = self.members(&domain);
                let keys = self.distinct(&members);
                let entry = |(present, key): Guarded| Entry {
                    present,
                    value: self.under(present, |e| e.at_key(binders, &key, |e| e.value(body))),
                    key,
                };
                let entries = keys.into_iter().map(entry).collect();
                Table { shape: Shape::Map(self.m.world.map_style()), entries }.into_value()
            }
        }
    }

    fn comprehension(&mut self, term: &Term, quantifier: Quantifier, binders: &[Binder], body: &Term) -> Sym {
        let (c, is_filter) = (self.c, quantifier == Quantifier::Filter);
        let binds = |slot: &Slot| binders.iter().any(|binder| binder.target.slots().contains(slot));
        if binders.iter().any(|binder| binder.domain.info.free.iter().any(binds)) {
            return self.refuse("a set whose domains depend on each other");
        }
        let domains: Vec<(Binder, Sym)> =
            binders.iter().map(|binder| (binder.clone(), self.value(&binder.domain))).collect();
        let lists: Option<Vec<_>> =
            domains.iter().map(|(_, set)| Some(self.try_members(set, MOST_LISTED)?.all.clone())).collect();
        let Some(rows) = lists.and_then(|lists| self.combinations(&lists, MOST_LISTED)) else {
            let code = Comprehension { domains, body: body.clone(), scope: self.capture(term) };
            return if is_filter { Space::Filter(code) } else { Space::Image(code) }.into();
        };
        if let Some(value) = self.plainly(term) {
            return value;
        }
        let evaluate = |(present, mut row): Guarded<Vec<Sym>>| match is_filter {
            true => {
                let holds = self.under(present, |e| e.bind_all(binders.iter().zip(&row), |e| e.truth(body)));
                (c.and(present, holds), row.pop().unwrap_or_default())
            }
            false => (present, self.under(present, |e| e.bind_all(binders.iter().zip(&row), |e| e.value(body)))),
        };
        let members = rows.into_iter().map(evaluate).collect();
        if is_filter { self.arranged(members).into_value() } else { self.collect(members) }
    }

    fn domain_of(&mut self, binders: &[Binder]) -> Sym {
        let mut sets: Vec<Sym> = binders.iter().map(|binder| self.value(&binder.domain)).collect();
        if sets.len() == 1 { sets.remove(0) } else { self.product(sets) }
    }

    pub(crate) fn product(&mut self, sets: Vec<Sym>) -> Sym {
        sets.iter().for_each(|set| self.require_set(set));
        Space::Shaped(Value::tuple(vec![Value::False; sets.len()]), sets).into()
    }

    fn at_key<T>(&mut self, binders: &[Binder], key: &Sym, work: impl FnOnce(&mut Self) -> T) -> T {
        let parts = if binders.len() == 1 { vec![key.clone()] } else { self.tuple_parts(key, binders.len()) };
        self.bind_all(binders.iter().zip(&parts), work)
    }

    /// Binds the names of a function constructor to one key, which must be in its domain.
    pub(crate) fn at_point<T>(&mut self, binders: &[Binder], key: &Term, work: impl FnOnce(&mut Self) -> T) -> T {
        let (key, domain) = (self.value(key), self.domain_of(binders));
        let is_inside = self.contains(&domain, &key);
        self.fail_if(!is_inside, UNDEFINED);
        self.at_key(binders, &key, work)
    }

    fn call_operator(&mut self, operator: &Term, args: impl IntoIterator<Item = Sym>) -> Sym {
        match &operator.form {
            Form::Lambda(params, body) => self.with(params.iter().copied().zip(args), |e| e.value(body)),
            _ => self.value(operator),
        }
    }

    fn fold(&mut self, start: &Term, items: Vec<Guarded>, step: impl Fn(&mut Self, Sym, Sym) -> Sym) -> Sym {
        items.into_iter().fold(self.value(start), |sum, (present, item)| {
            let next = self.under(present, |e| step(e, sum.clone(), item));
            self.ite(present, next, sum)
        })
    }

    /// `None` for a primitive that takes no operator.
    pub(crate) fn higher_order(&mut self, op: Builtin, args: &[Term]) -> Option<Sym> {
        use Builtin::*;
        let items_of = |e: &mut Self, sequence: &Term| -> (SeqStyle, Vec<Guarded>) {
            let sequence = e.value(sequence);
            e.items(&sequence)
        };
        Some(match (op, args) {
            (FoldSet, [step, start, set]) => {
                let set = self.value(set);
                let members = self.try_members(&set, MOST_LISTED).unwrap_or_else(|| self.refuse(UNLISTABLE));
                let members = self.sorted(&members);
                self.fold(start, members, |e, sum, member| e.call_operator(step, [sum, member]))
            }
            (FoldLeft, [step, start, sequence]) => {
                let items = items_of(self, sequence).1;
                self.fold(start, items, |e, sum, item| e.call_operator(step, [sum, item]))
            }
            (FoldRight, [step, sequence, start]) => {
                let items = items_of(self, sequence).1.into_iter().rev().collect();
                self.fold(start, items, |e, sum, item| e.call_operator(step, [item, sum]))
            }
            (SelectSeq, [sequence, test]) => {
                let ((style, items), mut kept) = (items_of(self, sequence), Vec::new());
                for (present, item) in items {
                    let passes = self.under(present, |e| {
                        let answer = e.call_operator(test, [item.clone()]);
                        e.require_bit(&answer)
                    });
                    kept = self.concatenation(&kept, &[(self.c.and(present, passes), item)]);
                }
                Sym::sequence(style, kept)
            }
            (SortSeq, _) => self.refuse("the sorting of a sequence that depends on the state"),
            _ => return None,
        })
    }
}
