//! Sequences and lists: a slot for each position that may be filled. They grow as evaluation needs.

use primed_circuit::Bit;
use primed_model::Builtin;
use primed_value::{SeqStyle, Value};

use crate::Encoder;
use crate::encoder::UNDEFINED;
use crate::set::MOST_LISTED;
use crate::value::{Guarded, Shape, Sym, Table};

fn is_filled(items: &[Guarded], at: usize) -> Bit {
    items.get(at).map_or(Bit::FALSE, |item| item.0)
}

impl Encoder<'_> {
    /// Whether the keys are `1..n`, and the items if they are.
    pub(crate) fn as_sequence(&mut self, table: &Table) -> Guarded<Vec<Guarded>> {
        let c = self.c;
        if matches!(table.shape, Shape::Sequence(_)) {
            return (Bit::TRUE, table.entries.iter().map(|entry| (entry.present, entry.value.clone())).collect());
        }
        let most = table.entries.len();
        let mut items: Vec<Guarded> = (1..=most).map(|position| self.look_up(table, &position.into())).collect();
        let positions = Sym::Const(primed_value::set::range(1, most as i64));
        let positions = self.listing(&positions, MOST_LISTED).unwrap_or_default();
        let mut laws: Vec<Bit> = items.windows(2).map(|pair| c.implies(pair[1].0, pair[0].0)).collect();
        laws.extend(
            table.entries.iter().map(|entry| c.implies(entry.present, self.search(&positions, &entry.key).equal)),
        );
        items.truncate(items.iter().take_while(|item| item.0 != Bit::FALSE).count());
        (c.all(laws), items)
    }

    /// It fails where the value is no sequence.
    pub(crate) fn items(&mut self, sequence: &Sym) -> (SeqStyle, Vec<Guarded>) {
        let Some(table) = self.require_table(sequence) else { return (SeqStyle::Tuple, Vec::new()) };
        let (is_sequence, items) = self.as_sequence(&table);
        self.fail_if(!is_sequence, UNDEFINED);
        (if let Shape::Sequence(style) = table.shape { style } else { SeqStyle::Tuple }, items)
    }

    fn lengths(&self, items: &[Guarded]) -> Vec<Guarded<usize>> {
        let has = |length: usize| {
            self.c.and(length.checked_sub(1).map_or(Bit::TRUE, |last| items[last].0), !is_filled(items, length))
        };
        (0..=items.len()).map(|length| (has(length), length)).filter(|(guard, _)| *guard != Bit::FALSE).collect()
    }

    fn length(&mut self, items: &[Guarded]) -> Sym {
        self.merge(self.lengths(items).into_iter().map(|(guard, length)| (guard, length.into())).collect())
    }

    pub(crate) fn concatenation(&mut self, first: &[Guarded], second: &[Guarded]) -> Vec<Guarded> {
        let (c, lengths) = (self.c, self.lengths(first));
        let slot = |at: usize| {
            let later = lengths.iter().filter_map(|(guard, length)| {
                let (present, item) = second.get(at.checked_sub(*length)?)?;
                Some((c.and(*guard, *present), item.clone()))
            });
            let sources: Vec<Guarded> = later.chain(first.get(at).cloned()).collect();
            let present = match second {
                [(Bit::TRUE, _)] => at.checked_sub(1).map_or(Bit::TRUE, |before| first[before].0),
                _ => c.any(sources.iter().map(|(guard, _)| *guard)),
            };
            (present, self.merge(sources))
        };
        (0..first.len() + second.len()).map(slot).collect()
    }

    /// The items after the first `skipped`, up to the position `last`.
    fn part(&mut self, items: &[Guarded], skipped: &Sym, last: &Sym) -> Sym {
        let style = self.m.world.list_style();
        let (is_empty, mut parts) = (!self.less(skipped, last), Vec::new());
        for start in 0..items.len() {
            let starts_here = self.c.and(!is_empty, self.equal(skipped, &start.into()));
            if starts_here != Bit::FALSE {
                let kept: Vec<Guarded> =
                    (start..items.len()).map(|at| (self.less(&at.into(), last), items[at].1.clone())).collect();
                parts.push((starts_here, Sym::sequence(style, kept)));
            }
        }
        parts.push((is_empty, Sym::sequence(style, [])));
        self.merge(parts)
    }

    /// A primitive whose first argument is a sequence.
    pub(crate) fn sequence_operation(&mut self, op: Builtin, sequence: &Sym, args: &[Sym]) -> Sym {
        use Builtin::*;
        let (c, (style, items)) = (self.c, self.items(sequence));
        let (zero, one) = (Sym::from(0), Sym::from(1));
        if matches!(op, Head | Tail) {
            self.fail_if(!is_filled(&items, 0), UNDEFINED);
        }
        match (op, args) {
            (Len, []) => self.length(&items),
            (Head, []) => items.into_iter().next().unwrap_or_default().1,
            (Tail, []) => Sym::sequence(style, items.into_iter().skip(1)),
            (Indices, []) => {
                self.arranged(items.iter().enumerate().map(|(at, item)| (item.0, at.into())).collect()).into_value()
            }
            (Append, [last]) => Sym::sequence(style, self.concatenation(&items, &[(Bit::TRUE, last.clone())])),
            (Concat, [other]) => {
                let other = self.items(other).1;
                Sym::sequence(self.m.world.list_style(), self.concatenation(&items, &other))
            }
            (Nth, [index]) => {
                let position = self.arithmetic(Add, index, &one);
                self.apply(sequence, &position)
            }
            (ReplaceAt, [index, value]) => {
                let (position, Some(table)) = (self.arithmetic(Add, index, &one), self.require_table(sequence)) else {
                    return Sym::Nothing;
                };
                let (found, result) = self.update(&table, &position, &mut |_, _| value.clone());
                self.fail_if(!found, UNDEFINED);
                result
            }
            (SubSeq, [from, to]) => {
                let length = self.length(&items);
                let is_outside = c.and(!self.less(to, from), c.or(self.less(from, &one), self.less(&length, to)));
                self.fail_if(is_outside, UNDEFINED);
                let skipped = self.arithmetic(Add, from, &Sym::Const(Value::Int(-1)));
                self.part(&items, &skipped, to)
            }
            (Slice, [start, end]) => {
                let length = self.length(&items);
                let is_outside = c.any([self.less(start, &zero), self.less(end, start), self.less(&length, end)]);
                self.fail_if(is_outside, UNDEFINED);
                self.part(&items, start, end)
            }
            _ => self.refuse(UNDEFINED),
        }
    }
}
