//! The steps that an action has from a set of states.

use primed_interp::Term;
use primed_system::relational::{Moves, Outcome, Set};
use primed_value::{ShapeId, Value};

use super::{Cases, Names, Stager, Way};
use crate::groups::Bindings;
use crate::learn::cut::Cut;
use crate::learn::piece::Sense;

impl Stager<'_> {
    pub(super) fn act(&mut self, term: &Term, names: Names, from: Set, moves: &mut Vec<Moves>) -> Outcome<()> {
        let piece = match self.way(term, Sense::Action, names, from)? {
            Way::Known(known) => {
                moves.push(Moves { from, relation: known.borrow().relation });
                return Ok(());
            }
            Way::Cut(piece) => piece,
        };
        self.follow((&piece, names, from), moves, Self::act, |own, cut, moves| match cut {
            Cut::Writes(writes) => {
                let writes = writes.iter().map(|(shape, value)| (*shape, value.clone(), names.to_vec()));
                own.write_all(writes, from).map(|relation| moves.push(Moves { from, relation }))
            }
            _ => {
                own.parts(cut, names, from)?.iter().try_for_each(|(part, names, set)| own.act(part, names, *set, moves))
            }
        })
    }

    /// The relation that makes all these writes at once.
    fn write_all(&mut self, writes: impl IntoIterator<Item = (ShapeId, Term, Bindings)>, set: Set) -> Outcome {
        writes.into_iter().try_fold(set, |all, (shape, value, names)| {
            let mut relation = Set::EMPTY;
            self.write(shape, &value, &names, set, &mut relation)?;
            self.sets.intersection(all, relation)
        })
    }

    /// Adds to a relation the steps from a set that give a part of the state the value of a term.
    fn write(&mut self, shape: ShapeId, term: &Term, names: Names, set: Set, relation: &mut Set) -> Outcome<()> {
        let add = |own: &mut Self, more, relation: &mut Set| own.sets.union(*relation, more).map(|all| *relation = all);
        match self.way(term, Sense::Write(shape), names, set)? {
            Way::Known(known) => {
                self.sets.intersection(set, known.borrow().relation).and_then(|more| add(self, more, relation))
            }
            Way::Cut(piece) => self.follow(
                (&piece, names, set),
                relation,
                |own, term, names, set, relation| own.write(shape, term, names, set, relation),
                |own, cut, relation| own.write_by(shape, cut, names, set).and_then(|more| add(own, more, relation)),
            ),
        }
    }

    fn write_by(&mut self, shape: ShapeId, cut: &Cut, names: Names, set: Set) -> Outcome {
        let entries: Vec<(Value, Term, Bindings)> = match cut {
            Cut::Elements(elements) if let Some(bits) = self.bits_of(shape) => {
                let members = self.members_by(elements, names, set)?;
                return self.write_bits(bits, members, set);
            }
            Cut::Fields(fields) => {
                fields.iter().map(|(key, value)| (key.clone(), value.clone(), names.to_vec())).collect()
            }
            Cut::Points(binder, body) => {
                let all = self.instances(binder, names, set)?;
                let is_fixed = all.iter().all(|(_, _, own)| *own == set);
                all.into_iter().filter(|_| is_fixed).map(|(key, names, _)| (key, body.clone(), names)).collect()
            }
            _ => Vec::new(),
        };
        match self.m.packed.fixed_keys(shape) {
            Some(parts) if parts.iter().map(|part| &part.0).eq(entries.iter().map(|entry| &entry.0)) => self
                .write_all(parts.into_iter().zip(entries).map(|(part, (_, value, names))| (part.1, value, names)), set),
            _ => self.fail(set).map(|()| Set::EMPTY),
        }
    }

    fn write_bits(&mut self, bits: Vec<(Value, u32)>, mut members: Cases, set: Set) -> Outcome {
        let mut relation = set;
        for (element, part) in bits {
            self.touched.writes.grow_and_insert(part as usize);
            let with = members.remove(&element).unwrap_or_default();
            let (mut both, without) = (Set::EMPTY, self.sets.difference(set, with)?);
            for (code, states) in [(0, without), (1, with)] {
                let write =
                    self.sets.cube(&[], &[(part, code)]).and_then(|write| self.sets.intersection(states, write))?;
                both = self.sets.union(both, write)?;
            }
            relation = self.sets.intersection(relation, both)?;
        }
        // The whole term gives an element its bit.
        members.into_values().try_for_each(|set| self.fail(set)).map(|()| relation)
    }
}
