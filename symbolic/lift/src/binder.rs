//! The terms that bind names: quantifiers, comprehensions, choices and folds.

use itertools::Itertools;
use primed_interp::{Assignee, Binder, Form, Quantifier, Slot, Term};
use primed_logic::{Expr, Op, Sort, Var};

use crate::lifter::{Cause, Lifter};
use crate::map::Key;
use crate::value::{Kind, Label, Part, Set, Val};

const NOTHING: &str = "there is nothing to choose";

impl Lifter<'_> {
    pub fn bindings(&mut self, binder: &Binder, value: &Val) -> Vec<(Slot, Val)> {
        match &binder.target {
            Assignee::One(slot) => vec![(*slot, value.clone())],
            Assignee::Tuple(slots) => {
                self.expect(value, |kind| matches!(kind, Kind::Compound(Label::Tuple(own), _) if *own == slots.len()));
                let part =
                    |(at, slot): (usize, &Slot)| (*slot, self.apply(value, &Key::Value(Expr::int(at + 1).into())));
                slots.iter().enumerate().map(part).collect()
            }
        }
    }

    pub fn bound<T>(&mut self, binder: &Binder, value: &Val, work: impl FnOnce(&mut Self) -> T) -> T {
        let bindings = self.bindings(binder, value);
        self.binding(&bindings, work)
    }

    pub fn quantified(&mut self, quantifier: Quantifier, binders: &[Binder], body: &Term) -> Val {
        let Some((binder, rest)) = binders.split_first() else { return self.value(body) };
        let set = self.set(&binder.domain);
        let holds = |e: &mut Self, value: &Val| e.bound(binder, value, |e| e.truth(body));
        match quantifier {
            Quantifier::Forall => self.every(&set, holds).into(),
            Quantifier::Exists | Quantifier::Pick => self.some(&set, holds).into(),
            Quantifier::Filter => self.filter(&set, holds).into(),
            Quantifier::Choose => {
                let passing = self.filter(&set, holds);
                let is_total = self.asks_for_extreme(&set, binder, body);
                self.choose(&passing, if is_total { &set } else { &passing })
            }
            Quantifier::SetMap => {
                let each = |e: &mut Self, value: &Val| {
                    let value = e.bound(binder, value, |e| e.quantified(quantifier, rest, body));
                    if rest.is_empty() { Set::listing([value]) } else { e.as_set(&value) }
                };
                self.gather(&set, each).into()
            }
            Quantifier::Function if rest.is_empty() => {
                self.tabulate(&set, |e, key| e.bound(binder, key, |e| e.value(body))).into()
            }
            Quantifier::Function => {
                let label = Label::Tuple(binders.len());
                let sets = [set].into_iter().chain(rest.iter().map(|binder| self.set(&binder.domain))).collect();
                let at = |e: &mut Self, key: &Val| {
                    let parts = key.compound(&label).map_or(&[][..], |(_, parts)| parts);
                    let bindings = binders.iter().zip(parts).flat_map(|(binder, part)| e.bindings(binder, part));
                    let bindings = bindings.collect_vec();
                    e.binding(&bindings, |e| e.value(body))
                };
                self.tabulate(&Set::Product(label.clone(), sets), at).into()
            }
        }
    }

    /// Whether this is `CHOOSE x \in S : \A y \in S : key(y) <= key(x)` or its mirror image, for a finite set.
    /// Then there is a choice unless the set is empty, which no solver can see.
    fn asks_for_extreme(&mut self, set: &Set, outer: &Binder, body: &Term) -> bool {
        let Form::Bind(Quantifier::Forall, binders, test) = &body.bare().form else { return false };
        let (is_extreme, _) = self.apart(|e| {
            let ([(_, x)], [(_, y)]) = (&e.distinct_parts(set)[..], &e.distinct_parts(set)[..]) else { return false };
            e.bound(outer, &x.element, |e| {
                let others = e.set(&binders[0].domain);
                let is_same_set = e.contains(&others, &y.element) == y.guard
                    && e.member_patterns(&[&others]) == e.member_patterns(&[set]);
                let order = e.bound(&binders[0], &y.element, |e| e.truth(test));
                let are_keys = |of_x: &Expr, of_y: &Expr| {
                    !of_y.mentions(&x.vars) && of_y.with(&y.vars, &Var::exprs(&x.vars)) == *of_x
                };
                is_same_set
                    && order.is(Op::AtMost)
                    && (are_keys(&order.args[0], &order.args[1]) || are_keys(&order.args[1], &order.args[0]))
            })
        });
        is_extreme && set.is_finite()
    }

    pub fn extreme(&mut self, set: &Set, is_largest: bool) -> Val {
        let is_beyond = |e: &mut Self, own: &Val, other: &Val| {
            let (own, other) = (e.scalar(own, Expr::int(0)), e.scalar(other, Expr::int(0)));
            if is_largest { other.at_most(&own) } else { own.at_most(&other) }
        };
        let best = self.filter(set, |e, own| e.every(set, |e, other| is_beyond(e, own, other)));
        self.choose(&best, if set.is_finite() { set } else { &best })
    }

    /// A member that depends on the set alone. The set is empty only if `witness` is.
    pub fn choose(&mut self, set: &Set, witness: &Set) -> Val {
        let (has_any, has_witness) = (self.is_inhabited(set), self.is_inhabited(witness));
        self.require(&has_witness, NOTHING);
        self.fail_if(has_witness.and(&has_any.not()), Cause::Impossible);
        if let Some(known) = self.in_order(set) {
            return self.first_of(known);
        }
        let (mut options, mut earlier) = (Vec::new(), Expr::bool(false));
        for (pattern, Part { vars, guard, element, .. }) in self.distinct_parts(set) {
            let is_here = Expr::exists(&vars, &guard);
            self.fail_if(earlier.and(&is_here), Cause::Unsupported("a choice among values of different kinds"));
            earlier = earlier.or(&is_here);
            let order = self.orders.iter().position(|known| *known == pattern).unwrap_or(self.orders.len());
            self.orders.extend((order == self.orders.len()).then_some(pattern));
            options.push((is_here, element.with(&vars, &Expr::choice(order as u32, &vars, &guard))));
        }
        self.first_of(options)
    }

    pub fn is_inhabited(&mut self, set: &Set) -> Expr {
        self.some(set, |_, _| Expr::bool(true))
    }

    /// Each possible member with its condition, in the evaluator's order, if they are few and known.
    fn in_order(&mut self, set: &Set) -> Option<Vec<(Expr, Val)>> {
        let mut known = Vec::new();
        for (condition, element) in self.listed(set)? {
            let data = self.literal(&element)?;
            known.push((self.m.world.value_of(&data).ok()?, condition, element));
        }
        known.sort_by(|a, b| a.0.cmp(&b.0));
        let same = known.chunk_by(|a, b| a.0 == b.0);
        Some(same.map(|same| (Expr::any(same.iter().map(|it| it.1.clone())), same[0].2.clone())).collect())
    }

    /// `operator` takes the result so far, and then an item.
    pub fn fold(&mut self, operator: &Term, start: Val, items: Vec<(Expr, Val)>) -> Val {
        let Form::Lambda(slots, body) = &operator.bare().form else { return self.unsupported("this operator") };
        items.into_iter().fold(start, |so_far, (condition, item)| {
            let bindings = slots.iter().copied().zip([so_far.clone(), item]).collect_vec();
            let next = self.under(&[], &condition, |e| e.binding(&bindings, |e| e.value(body)));
            self.select(&condition, &next, &so_far)
        })
    }

    pub fn fold_set(&mut self, operator: &Term, start: Val, set: &Set) -> Val {
        match self.in_order(set) {
            Some(items) => self.fold(operator, start, items),
            None => self
                .counting_fold(operator, &start, set)
                .unwrap_or_else(|| self.unsupported("a fold over a set of any size")),
        }
    }

    /// A fold that adds one for some members is the size of a subset.
    fn counting_fold(&mut self, operator: &Term, start: &Val, set: &Set) -> Option<Val> {
        let (start, count) = (start.term().filter(|start| start.sort == Sort::Int)?, self.fresh(Sort::Int));
        let (more, mut is_counting) = (count.expr().plus(&Expr::int(1)), true);
        let (counted, failures) = self.apart(|e| {
            e.filter(set, |e, member| {
                let next = e.fold(operator, count.expr().into(), vec![(Expr::bool(true), member.clone())]);
                let test = next.term().and_then(|next| match &next.args[..] {
                    _ if *next == more => Some(Expr::bool(true)),
                    [test, a, b] if next.is(Op::Ite) && (a, b) == (&more, &count.expr()) => Some(test.clone()),
                    [test, a, b] if next.is(Op::Ite) && (b, a) == (&more, &count.expr()) => Some(test.not()),
                    _ => None,
                });
                is_counting &= test.as_ref().is_some_and(|test| !test.free.contains(&count));
                test.unwrap_or(Expr::bool(false))
            })
        });
        (is_counting && failures.iter().all(|failure| !failure.condition.free.contains(&count))).then(|| {
            self.failures.extend(failures);
            start.plus(&self.size(&counted)).into()
        })
    }
}
