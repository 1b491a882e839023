//! The primitives that work on values alone.

use primed_model::Builtin;
use primed_value::listing::MAX_BUILT;
use primed_value::order::Class;
use primed_value::symbolic::Symbolic;
use primed_value::{
    Atom, Attempt, Expected, Kind, MapStyle, Problem, SeqStyle, Value, function, listing, order, sample, sequence, set,
    symbolic, undefined,
};
use rand::Rng;

use super::Machine;
use super::choices::is_wider_than;

fn seq(style: SeqStyle, items: impl Into<Box<[Value]>>) -> Attempt<Value> {
    let items = items.into();
    if items.len() > MAX_BUILT { Err(Box::new(Problem::TooManyValues)) } else { Ok(Kind::Seq(style, items).into()) }
}

fn count(value: &Value) -> Attempt<usize> {
    let number = value.clamped()?;
    number.try_into().map_err(|_| undefined(format!("a count cannot be negative, but this one is {number}")))
}

fn pairs(items: &[Value]) -> Attempt<Value> {
    let entry = |item: &Value| match sequence(item)?.1 {
        [key, value] => Ok((key.clone(), value.clone())),
        _ => Err(Box::new(Problem::NotATuple { length: 2, found: item.clone() })),
    };
    function::from_entries(MapStyle::Map, items.iter().rev().map(entry).collect::<Attempt<_>>()?)
}

fn index_of(list: &[Value], index: &Value) -> Attempt<usize> {
    let index = index.clamped()?;
    let at = usize::try_from(index).ok().filter(|at| *at < list.len());
    at.ok_or_else(|| match list.len() {
        0 => undefined(format!("the index {index} is outside the list, which is empty")),
        length => undefined(format!("the index {index} is outside the list, whose indices are 0 to {}", length - 1)),
    })
}

impl Machine {
    pub fn primitive(&mut self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        use Builtin::*;
        let (list, map, room) = (self.world.list_style(), self.world.map_style(), self.world.room);
        let described = |set: Symbolic| Value::from(set).within(room);
        let a_set = |value: &Value| set::require(value).cloned();
        Ok(match (op, args) {
            (Booleans, _) => Value::sorted_set([Value::False, Value::True]),
            (Naturals, _) => Symbolic::Naturals.into(),
            (Integers, _) => Symbolic::Integers.into(),
            (Strings, _) => Symbolic::Strings.into(),
            (Anything, _) => Symbolic::Anything.into(),
            (Set, [_]) => Value::sorted_set(args),
            (Set, _) => set::collect(args.to_vec())?,
            (Interval, [low, high]) => set::interval(low, high)?,
            (Union, [a, b]) => set::union(a, b)?,
            (Intersect, [a, b]) => set::intersection(self, a, b)?,
            (Difference, [a, b]) => set::difference(self, a, b)?,
            (Flatten, [sets]) => set::flatten(sets)?,
            (PowerSet, [base]) => described(Symbolic::Subsets(a_set(base)?, None)),
            (KSubsets, [size, _]) if size.clamped()? < 0 => set::empty(),
            (KSubsets, [size, base]) => described(Symbolic::Subsets(a_set(base)?, Some(count(size)?))),
            (Product, _) => {
                described(Symbolic::Shaped(Value::tuple(args), args.iter().map(a_set).collect::<Attempt<_>>()?))
            }
            (FunctionSet, [domain, range]) => described(Symbolic::Functions(map, a_set(domain)?, a_set(range)?)),
            (Sequences, [base]) => described(Symbolic::Sequences(list, a_set(base)?, None)),
            (ListsUpTo, [base, length]) => described(Symbolic::Sequences(list, a_set(base)?, Some(count(length)?))),
            (Cardinality, [set]) => set::cardinality(set)?,
            (IsFinite, [set]) => symbolic::is_finite(set)?.into(),
            (SetToSeq, [set]) => seq(list, set::items(set)?)?,
            (Permutations, [set]) => set::permutations(set)?.within(room),
            (OnlyElement, [set]) => match set::items(set)? {
                [only] => only.clone(),
                items => return Err(undefined(format!("the set must have one element, but it has {}", items.len()))),
            },
            (ChooseSome, [set]) => {
                listing::elements(set)?.next().ok_or_else(|| Box::new(Problem::NothingToChoose(set.clone())))?
            }

            (Domain, [whole]) => function::domain(whole)?,
            (Singleton, [key, value]) => function::over(map, &Value::sorted_set([key.clone()]), vec![value.clone()]),
            (Merge, [first, second]) => function::merge(self, first, second)?,
            (Map, _) => pairs(args)?,
            (SetToMap, [set]) => pairs(set::items(set)?)?,
            (Put, [whole, key, value]) => function::put(whole, key, value.clone())?,

            (Len | Tail | Concat | SubSeq | Append, [first, ..]) if first.is_string() => self.on_string(op, args)?,
            (Len, [items]) => sequence(items)?.1.len().into(),
            (Head | Tail, [items]) => match sequence(items)? {
                (_, [head, ..]) if op == Head => head.clone(),
                (style, [_, tail @ ..]) => seq(style, tail)?,
                _ => {
                    let (part, kind) = (if op == Head { "head" } else { "tail" }, self.sequence_word());
                    return Err(undefined(format!("an empty {kind} has no {part}")));
                }
            },
            (Append, [items, last]) => {
                let (style, items) = sequence(items)?;
                seq(style, set::inserted(items, items.len(), last.clone()))?
            }
            (Concat, [a, b]) => seq(list, [sequence(a)?.1, sequence(b)?.1].concat())?,
            (SubSeq, [items, from, to]) => {
                let items = sequence(items)?.1;
                seq(list, &items[positions(from, to, items.len())?])?
            }
            (List, _) => seq(list, args)?,
            (Nth, [items, index]) => {
                let items = sequence(items)?.1;
                items[index_of(items, index)?].clone()
            }
            (ReplaceAt, [whole, index, value]) => {
                let items = sequence(whole)?.1;
                function::replace_at(whole, items, index_of(items, index)?, value.clone())
            }
            (Slice, [items, start, end]) => {
                let (items, start, end) = (sequence(items)?.1, start.clamped()?, end.clamped()?);
                let length = items.len();
                let bounds = usize::try_from(start).ok().zip(usize::try_from(end).ok());
                match bounds.and_then(|(start, end)| items.get(start..end)) {
                    Some(part) => seq(list, part)?,
                    None => {
                        return Err(undefined(format!("a list of length {length} has no slice from {start} to {end}")));
                    }
                }
            }
            (Range, [start, end]) => {
                let (start, end) = (start.big()?, end.big()?);
                if &end - &start > MAX_BUILT.into() {
                    return Err(Box::new(Problem::TooManyValues));
                }
                let numbers = std::iter::successors(Some(start), |n| Some(n + 1)).take_while(|n| *n < end);
                seq(list, numbers.map(Value::from).collect::<Vec<_>>())?
            }
            (Indices, [items]) => set::range(0, sequence(items)?.1.len() as i64 - 1),

            (Raise, [message]) => return Err(undefined(self.world.text(message)?)),
            (ToString, [value]) => self.make_string(&self.world.printed(value)?),
            (KindOf, [value]) => self.make_string(match order::class(value) {
                Class::Boolean => "boolean",
                Class::Integer => "integer",
                Class::String => "string",
                Class::Model => "model value",
                Class::Set => "set",
                _ => "function",
            }),
            (Fingerprint, [value]) => Value::Int((order::hash(value) >> 33) as i64),
            (ModelValue, [name]) => {
                let name = self.world.text(name)?;
                Value::Model(Atom::model(self.world.symbol_for(name), name))
            }
            (ParseInt, [text]) => {
                let text = self.world.text(text)?;
                let number: num_bigint::BigInt =
                    text.parse().map_err(|_| undefined(format!("{text:?} is not a number")))?;
                number.into()
            }
            (SplitString, [text, separator]) => seq(
                list,
                self.world
                    .text(text)?
                    .split(self.world.text(separator)?)
                    .map(|part| self.make_string(part))
                    .collect::<Vec<_>>(),
            )?,
            (Format, [template, values]) => self.format(self.world.text(template)?, sequence(values)?.1)?,

            (RandomElement, [set]) => {
                self.allow_random()?;
                sample(self, set)?.ok_or_else(|| Box::new(Problem::NothingToChoose(set.clone())))?
            }
            (RandomSubset, [size, set]) => self.random_subset(count(size)?, set)?,
            (RandomSetOfSubsets, [size, average, set]) => {
                let (items, average) = (set::items(set)?, count(average)?);
                let size = count(size)?;
                if average > items.len() || (items.len() < 63 && size > 1 << items.len()) || size > MAX_BUILT {
                    return Err(undefined(format!("a set of {} elements has no such subsets", items.len())));
                }
                self.packed.taint();
                let mut subset = || {
                    let kept = items.iter().filter(|_| self.rng.random_range(0..items.len()) < average);
                    Value::sorted_set(kept.cloned().collect::<Vec<_>>())
                };
                set::collect((0..size).map(|_| subset()).collect())?
            }
            _ => return self.effect(op, args),
        })
    }

    /// A string that the spec computes.
    pub fn make_string(&self, text: &str) -> Value {
        let string = self.world.string(text);
        if let (Some(made), Some(_)) = (&self.run.made_strings, string.kind()) {
            made.borrow_mut().insert(text.to_owned());
        }
        string
    }

    fn sequence_word(&self) -> &'static str {
        self.world.model.language.either("sequence", "list")
    }

    fn on_string(&self, op: Builtin, args: &[Value]) -> Attempt<Value> {
        let text = self.world.text(&args[0])?;
        let units = || text.encode_utf16().collect::<Vec<_>>();
        Ok(match (op, &args[1..]) {
            (Builtin::Len, _) => units().len().into(),
            (Builtin::Concat | Builtin::Append, [other]) => {
                let other = self.world.text(other)?;
                if text.len() + other.len() > 16 * MAX_BUILT {
                    return Err(Box::new(Problem::TooManyValues));
                }
                self.make_string(&[text, other].concat())
            }
            (Builtin::SubSeq, [from, to]) => {
                let units = units();
                self.make_string(&String::from_utf16_lossy(&units[positions(from, to, units.len())?]))
            }
            _ if text.is_empty() => return Err(undefined("an empty string has no tail")),
            _ => self.make_string(&String::from_utf16_lossy(&units()[1..])),
        })
    }

    fn format(&self, template: &str, values: &[Value]) -> Attempt<Value> {
        let mut result = String::new();
        let mut rest = template;
        let mut in_order = 0..;
        while let Some((before, after)) = rest.split_once('%') {
            result.push_str(before);
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let (at, tail) = match after[digits..].strip_prefix('$') {
                Some(tail) => (after[..digits].parse().ok().and_then(|at: usize| at.checked_sub(1)), tail),
                None if after.starts_with('s') => (in_order.next(), after),
                None => (None, after),
            };
            match (tail.chars().next(), at.and_then(|at| values.get(at))) {
                (Some('%'), _) => result.push('%'),
                (Some('n'), _) => result.push('\n'),
                (Some('s'), Some(value)) => {
                    result.push_str(&self.world.text(value).map_or_else(|_| self.world.show(value), str::to_owned))
                }
                _ => {
                    return Err(undefined(format!(
                        "the template {template:?} does not fit its {} values",
                        values.len()
                    )));
                }
            }
            rest = &tail[1..];
        }
        Ok(self.make_string(&(result + rest)))
    }

    fn random_subset(&mut self, size: usize, set: &Value) -> Attempt<Value> {
        self.packed.taint();
        if size > MAX_BUILT {
            return Err(Box::new(Problem::TooManyValues));
        }
        if !symbolic::is_finite(set)? {
            return Err(Box::new(Problem::Unlistable(set.clone())));
        }
        if !is_wider_than(set, 4 * size + 1000) {
            let items = set::items(set)?;
            let chosen = rand::seq::index::sample(&mut self.rng, items.len(), size.min(items.len()));
            return set::collect(chosen.iter().map(|at| items[at].clone()).collect());
        }
        let mut chosen = Vec::new();
        while chosen.len() < size {
            for _ in chosen.len()..size {
                chosen.push(sample(self, set)?.ok_or_else(|| set.is_not(Expected::Set))?);
            }
            chosen.sort();
            chosen.dedup();
        }
        Ok(Value::sorted_set(chosen))
    }
}

/// The indices of `SubSeq`.
fn positions(from: &Value, to: &Value, length: usize) -> Attempt<std::ops::Range<usize>> {
    match (from.clamped()?, to.clamped()?) {
        (from, to) if from > to => Ok(0..0),
        (from, to) if from >= 1 && to <= length as i64 => Ok(from as usize - 1..to as usize),
        (from, to) => Err(undefined(format!("a sequence of length {length} has no part from {from} to {to}"))),
    }
}
