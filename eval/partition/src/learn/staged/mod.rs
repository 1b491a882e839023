//! Takes a set of states through a term, piece by piece.

mod actions;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use primed_explorer::Closed;
use primed_interp::{Form, MAX_DEPTH, Machine, Slot, Term};
use primed_state::Catalogue;
use primed_system::relational::{Abort, Moves, Outcome, Set, Sets};
use primed_value::{Kind, Value, deep};

use super::cut::{Cut, Cutter};
use super::piece::{Footprint, Knowledge, Known, Learned, Piece, Sense, Yield};
use crate::groups::Bindings;

type Names<'a> = &'a [(Slot, Value)];

/// Values, each with the states that have it. Of a set's elements, those in which it is one.
type Cases = BTreeMap<Value, Set>;

/// Whether a piece that reads too much is cut.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    Cuts,
    /// It is not, and learning ends at the first failure.
    Whole,
}

/// What has been learned of a piece, or how it is cut.
enum Way {
    Known(Known),
    Cut(Rc<Piece>),
}

pub struct Stager<'a> {
    m: &'a mut Machine,
    sets: &'a mut dyn Sets,
    learned: &'a mut Learned,
    catalogue: &'a Rc<RefCell<Catalogue>>,
    /// The states that have dropped out on the way.
    failed: Set,
    depth: u32,
    pub touched: Footprint,
}

fn with(names: Names, slot: Slot, value: Value) -> Bindings {
    names.iter().cloned().chain([(slot, value)]).collect()
}

impl<'a> Stager<'a> {
    pub fn new(
        m: &'a mut Machine,
        sets: &'a mut dyn Sets,
        learned: &'a mut Learned,
        catalogue: &'a Rc<RefCell<Catalogue>>,
    ) -> Self {
        Self { m, sets, learned, catalogue, failed: Set::EMPTY, depth: 0, touched: Footprint::default() }
    }

    pub fn whole_action(&mut self, action: &Closed, from: Set) -> Outcome<Vec<Moves>> {
        let mut moves = Vec::new();
        self.act(&action.term, &action.bindings, from, &mut moves)?;
        if let Some((from, known)) = self.second_look(action, Sense::Action)? {
            moves.push(Moves { from, relation: known.borrow().relation });
        }
        Ok(moves)
    }

    pub fn whole_predicate(&mut self, predicate: &Closed, set: Set) -> Outcome {
        let (holds, _) = self.test(&predicate.term, Sense::Value, &predicate.bindings, set)?;
        let Some((doubted, known)) = self.second_look(predicate, Sense::Value)? else { return Ok(holds) };
        let cases = self.cases_of(&known.borrow(), doubted)?;
        let (more, _) = self.truths(cases)?;
        match self.failed {
            Set::EMPTY => self.sets.difference(holds, doubted).and_then(|holds| self.sets.union(holds, more)),
            failed => Err(Abort::Fails(failed)),
        }
    }

    /// Puts the states that have dropped out to the whole term, and gives them with what it does in them.
    fn second_look(&mut self, whole: &Closed, sense: Sense) -> Outcome<Option<(Set, Known)>> {
        let doubted = std::mem::take(&mut self.failed);
        if doubted.is_empty() {
            return Ok(None);
        }
        let piece = self.learned.piece(&whole.term, sense);
        let known = piece.knowledge(&whole.bindings);
        self.learn(&piece, &mut known.borrow_mut(), &whole.bindings, doubted, Patience::Whole)?;
        if self.failed.is_empty() { Ok(Some((doubted, known))) } else { Err(Abort::Fails(self.failed)) }
    }

    fn fail(&mut self, set: Set) -> Outcome<()> {
        self.sets.union(self.failed, set).map(|failed| self.failed = failed)
    }

    fn add(&mut self, cases: &mut Cases, value: Value, set: Set) -> Outcome<()> {
        if !set.is_empty() {
            let known = cases.entry(value).or_default();
            *known = self.sets.union(*known, set)?;
        }
        Ok(())
    }

    /// Evaluates a piece until the set is covered, and says whether it got that far before it was cut.
    fn learn(
        &mut self,
        piece: &Piece,
        known: &mut Knowledge,
        names: Names,
        set: Set,
        patience: Patience,
    ) -> Outcome<bool> {
        let mut rest = self.sets.difference(set, known.covered)?;
        while !rest.is_empty() {
            let (reads, result) = piece.evaluate(self.m, self.catalogue, names, self.sets.pick(rest))?;
            known.evaluations += 1;
            let is_cut = patience == Patience::Cuts
                && self.learned.tuning.is_too_wide(known.evaluations, reads.len())
                && piece.cut.get_or_init(|| Cutter { m: self.m, term: &piece.term }.cut(piece.sense)).is_some();
            if self.catalogue.borrow().parts() > self.learned.parts {
                return Err(Abort::Relayout);
            }
            if is_cut {
                return Ok(false);
            }
            let cube = self.sets.cube(&reads, &[])?;
            reads.iter().for_each(|(part, _)| known.touched.reads.grow_and_insert(*part as usize));
            match &result {
                Yield::Value(value) => {
                    let own = known.values.entry(value.clone()).or_default();
                    *own = self.sets.union(*own, cube)?;
                }
                Yield::Steps(steps) => {
                    for writes in steps {
                        let step = self.sets.cube(&reads, writes)?;
                        known.relation = self.sets.union(known.relation, step)?;
                        writes.iter().for_each(|(part, _)| known.touched.writes.grow_and_insert(*part as usize));
                    }
                }
                Yield::Failure => known.failing = self.sets.union(known.failing, cube)?,
            }
            known.covered = self.sets.union(known.covered, cube)?;
            let is_over = patience == Patience::Whole && matches!(result, Yield::Failure);
            rest = if is_over { Set::EMPTY } else { self.sets.difference(rest, cube)? };
        }
        self.touched.add(&known.touched);
        if !known.failing.is_empty() {
            self.sets.intersection(set, known.failing).and_then(|failing| self.fail(failing))?;
        }
        Ok(true)
    }

    fn way(&mut self, term: &Term, sense: Sense, names: Names, set: Set) -> Outcome<Way> {
        let piece = self.learned.piece(term, sense);
        if piece.cut.get().is_none_or(Option::is_none) {
            let known = piece.knowledge(names);
            if self.learn(&piece, &mut known.borrow_mut(), names, set, Patience::Cuts)? {
                return Ok(Way::Known(known));
            }
        }
        Ok(Way::Cut(piece))
    }

    /// If a piece comes to other terms, goes on with each for its states. Otherwise `own` takes its cut.
    fn follow<T>(
        &mut self,
        (piece, names, set): (&Piece, Names, Set),
        result: &mut T,
        go_on: impl Fn(&mut Self, &Term, Names, Set, &mut T) -> Outcome<()>,
        own: impl FnOnce(&mut Self, &Cut, &mut T) -> Outcome<()>,
    ) -> Outcome<()> {
        let Some(Some(cut)) = piece.cut.get().filter(|_| self.depth < MAX_DEPTH) else { return self.fail(set) };
        self.depth += 1;
        let done = deep(|| match self.branches(&piece.term, cut, names, set)? {
            Some(all) => all
                .iter()
                .filter(|branch| !branch.2.is_empty())
                .try_for_each(|(term, names, set)| go_on(self, term, names, *set, result)),
            None => own(self, cut, result),
        });
        self.depth -= 1;
        done
    }

    fn branches(
        &mut self,
        term: &Term,
        cut: &Cut,
        names: Names,
        mut set: Set,
    ) -> Outcome<Option<Vec<(Term, Bindings, Set)>>> {
        let only = |term: &Term, set| vec![(term.clone(), names.to_vec(), set)];
        Ok(Some(match (cut, &term.form) {
            (Cut::Same(other), _) => only(other, set),
            (Cut::Guarded(guard, rest), _) => only(rest, self.test(guard, Sense::Guard, names, set)?.0),
            (Cut::Let(named, rest), _) => {
                let mut all = only(rest, set);
                for (slot, term) in named {
                    for (rest, names, set) in std::mem::take(&mut all) {
                        let cases = self.value(term, Sense::Value, &names, set)?.into_iter();
                        all.extend(cases.map(|(value, set)| (rest.clone(), with(&names, *slot, value), set)));
                    }
                }
                all
            }
            (Cut::Branches, Form::Scope(slot, body)) => vec![(body.clone(), with(names, *slot, Value::False), set)],
            (Cut::Branches, Form::After(first, body)) => {
                first.iter().try_for_each(|term| self.errors(term, names, set))?;
                only(body, set)
            }
            (Cut::Branches, Form::If(condition, then, otherwise)) => {
                let (yes, no) = self.test(condition, Sense::Value, names, set)?;
                [only(then, yes), only(otherwise, no)].concat()
            }
            (Cut::Branches, Form::Case(arms, other)) => {
                let mut all = Vec::new();
                for (guard, body) in arms {
                    let (yes, no) = self.test(guard, Sense::Value, names, set)?;
                    all.extend(only(body, yes));
                    set = no;
                }
                match other {
                    Some(other) => all.extend(only(other, set)),
                    None => self.fail(set)?,
                }
                all
            }
            (Cut::Branches, Form::Match(subject, arms)) => {
                let mut all = Vec::new();
                for (value, set) in self.value(subject, Sense::Value, names, set)? {
                    match value.kind() {
                        Some(Kind::Variant(tag, payload))
                            if let Some(arm) = arms.iter().find(|arm| arm.tag.is_none_or(|own| own == *tag)) =>
                        {
                            all.push((arm.body.clone(), with(names, arm.payload, payload.clone()), set));
                        }
                        _ => self.fail(set)?,
                    }
                }
                all
            }
            _ => return Ok(None),
        }))
    }
}
