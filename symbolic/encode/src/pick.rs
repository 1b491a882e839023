//! Any one member of a set, as a value over new inputs.

use primed_circuit::Bit;

use crate::Encoder;
use crate::space::{Comprehension, Space};
use crate::value::{Entry, Guarded, Shape, Sym, Table};

/// A range with more members than this is chosen from by an integer input.
const MOST_NUMBERS: usize = 32;
/// The most items or members that are tried where a set has sequences or subsets of any size.
const MOST_PARTS: usize = 4;
/// A larger size that the spec itself gives is refused.
const MOST_GIVEN_PARTS: usize = 256;

impl Encoder<'_> {
    /// Guards of which at most one holds, and which can single out any of the options that holds.
    pub(crate) fn one_of(&self, options: &[Bit]) -> Vec<Bit> {
        /// A longer chain of options would give the solver long chains of reasons.
        const MOST_IN_A_ROW: usize = 32;
        let (c, mut none) = (self.c, Bit::TRUE);
        if options.len() > MOST_IN_A_ROW {
            let mut places = vec![Bit::TRUE];
            while places.len() < options.len() {
                let (digit, splits) = (c.flag(), places.len().min(options.len() - places.len()));
                let halves: Vec<Bit> =
                    places.drain(..splits).flat_map(|place| [c.and(place, digit), c.and(place, !digit)]).collect();
                places.splice(..0, halves);
            }
            return places.into_iter().zip(options).map(|(place, option)| c.and(place, *option)).collect();
        }
        let take = |(at, option): (usize, &Bit)| {
            let is_wanted = if at + 1 == options.len() { *option } else { c.and(*option, c.flag()) };
            let is_taken = c.and(none, is_wanted);
            none = c.and(none, !is_wanted);
            is_taken
        };
        options.iter().enumerate().map(take).collect()
    }

    fn any_of(&mut self, options: Vec<Guarded>) -> Guarded {
        let guards = self.one_of(&options.iter().map(|(guard, _)| *guard).collect::<Vec<_>>());
        let is_sure = !options.is_empty() && options.iter().all(|(guard, _)| *guard == Bit::TRUE);
        let is_member = if is_sure { Bit::TRUE } else { self.c.any(guards.iter().copied()) };
        (is_member, self.merge(guards.into_iter().zip(options).map(|(guard, (_, value))| (guard, value)).collect()))
    }

    /// A value, and whether it is a member. For each member, some inputs give that one.
    pub(crate) fn pick(&mut self, set: &Sym) -> Guarded {
        let c = self.c;
        if let Sym::Union(alternatives) = set {
            let picks = alternatives.iter().map(|(guard, one)| (*guard, self.under(*guard, |e| e.pick(one))));
            let picks: Vec<Guarded> =
                picks.map(|(guard, (is_member, value))| (c.and(guard, is_member), value)).collect();
            return (c.any(picks.iter().map(|(guard, _)| *guard)), self.merge(picks));
        }
        let is_short =
            |e: &mut Self, space: &Space| matches!(space, Space::Range(..)) && e.listing(set, MOST_NUMBERS).is_some();
        match self.space(set) {
            Some(space) if !is_short(self, &space) => primed_value::deep(|| self.pick_from(&space)),
            _ => {
                let members = self.members(set);
                self.any_of(members.all.clone())
            }
        }
    }

    /// A member of the set for each guard, and whether all are members where their guards hold.
    fn pick_each(&mut self, guards: impl IntoIterator<Item = Bit>, set: &Sym) -> Guarded<Vec<Guarded>> {
        let (c, mut are_members) = (self.c, Vec::new());
        let pick = |guard: Bit| {
            let (is_member, value) = self.under(guard, |e| e.pick(set));
            are_members.push(c.implies(guard, is_member));
            (guard, value)
        };
        let values = guards.into_iter().map(pick).collect();
        (c.all(are_members), values)
    }

    fn pick_from(&mut self, space: &Space) -> Guarded {
        let c = self.c;
        match space {
            Space::Range(low, high) => {
                let input = c.input(self.extent(low.as_ref(), high.as_ref()));
                let value = self.integer(input);
                (self.is_between(low.as_ref(), &value, high.as_ref()), value)
            }
            Space::Subsets(base, size) => {
                let (are_members, all) = match (self.try_members(base, crate::set::MOST_LISTED), size) {
                    (Some(base), _) => (
                        Bit::TRUE,
                        base.all.iter().map(|(present, member)| (c.and(*present, c.flag()), member.clone())).collect(),
                    ),
                    (None, Some(size @ ..=MOST_GIVEN_PARTS)) => self.pick_each(vec![Bit::TRUE; *size], base),
                    (None, Some(_)) => return self.refuse("a choice of so large a subset"),
                    (None, None) => {
                        self.narrowed.get_or_insert((self.span, "only subsets of up to 4 members were tried"));
                        self.pick_each((0..MOST_PARTS).map(|_| c.flag()), base)
                    }
                };
                let members = self.arranged(all);
                let fits = size.map_or(Bit::TRUE, |size| {
                    let own = self.size(&members);
                    self.equal(&own, &size.into())
                });
                (c.and(are_members, fits), members.into_value())
            }
            Space::Sequences(_, _, Some(longest)) if *longest > MOST_GIVEN_PARTS => {
                self.refuse("a choice of so long a sequence")
            }
            Space::Sequences(style, base, longest) => {
                if longest.is_none() {
                    self.narrowed.get_or_insert((self.span, "only sequences of up to 4 items were tried"));
                }
                let filled = std::iter::successors(Some(c.flag()), |before| Some(c.and(*before, c.flag())));
                let (are_members, items) = self.pick_each(filled.take(longest.unwrap_or(MOST_PARTS)), base);
                (are_members, Sym::sequence(*style, items))
            }
            Space::Shaped(like, sets) => {
                let (are_members, fields): (Vec<Bit>, _) = sets.iter().map(|set| self.pick(set)).unzip();
                (c.all(are_members), Sym::shaped(like, fields))
            }
            Space::Functions(style, domain, range) => {
                let domain = self.members(domain);
                let keys = self.distinct(&domain);
                let (are_members, values) = self.pick_each(keys.iter().map(|(present, _)| *present), range);
                let entries =
                    keys.into_iter().zip(values).map(|((present, key), (_, value))| Entry { present, key, value });
                (are_members, Table { shape: Shape::Map(*style), entries: entries.collect() }.into_value())
            }
            Space::Union(a, b) => {
                let options = vec![self.pick(a), self.pick(b)];
                self.any_of(options)
            }
            Space::Intersection(first, other) | Space::Difference(first, other) => {
                let (is_member, value) = self.pick(first);
                let found = self.under(is_member, |e| e.contains(other, &value));
                (c.and(is_member, if matches!(space, Space::Difference(..)) { !found } else { found }), value)
            }
            Space::Filter(filter) => {
                let (is_member, value) = self.pick(&filter.domains[0].1);
                (c.and(is_member, self.under(is_member, |e| e.passes(filter, &value))), value)
            }
            Space::Image(Comprehension { domains, body, scope }) => {
                let (are_members, values): (Vec<Bit>, Vec<Sym>) = domains.iter().map(|(_, set)| self.pick(set)).unzip();
                let (is_member, binders) = (c.all(are_members), domains.iter().map(|(binder, _)| binder));
                let image = |e: &mut Self| e.within(scope, |e| e.bind_all(binders.zip(&values), |e| e.value(body)));
                (is_member, self.under(is_member, image))
            }
            Space::Strings | Space::Anything => self.refuse("a choice among all strings or all values"),
        }
    }
}
