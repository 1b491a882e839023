//! A model as relations on sets of states.
//!
//! 1. `piece` evaluates a term in one state, and so learns its result for all that agree on what was read.
//! 2. `cut` says how a term that reads too much for that follows from smaller ones.
//! 3. `staged` takes a set through those. States that come to the same value so far go on together, so a count or a
//!    sum over all processes takes a few evaluations for each.
//!
//! A cut may evaluate more than the term would, and never less. Where it fails, the whole term decides.

mod cut;
mod initial;
mod piece;
mod staged;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use primed_explorer::{Closed, Flaw, Parts, Ruling, Steps};
use primed_interp::{Form, Machine, Slot, Term, World};
use primed_model::Builtin;
use primed_state::{Catalogue, Portable};
use primed_system::relational::{
    Admission, Code, Cube, Moves, Outcome, Pieces, Predicate, Probe, Relational, Set, Sets,
};
use primed_value::{Block, Place, ShapeId, Value, internal};

use crate::groups::{Group, clauses, constant, groups};
use piece::{Footprint, Learned, Sense};
use staged::Stager;

pub use piece::Tuning;

pub struct Relations {
    m: Machine,
    parts: Rc<Parts>,
    next: Term,
    catalogue: Rc<RefCell<Catalogue>>,
    candidates: Vec<Vec<Cube>>,
    filter: Vec<Closed>,
    groups: Vec<Learner>,
    constraints: Vec<(Closed, Footprint)>,
    learned: Learned,
}

/// A group, with its steps as one action and what those have touched.
struct Learner {
    group: Group,
    taken: Closed,
    kept: Closed,
    touched: Footprint,
}

/// The part of the state that a term stands for in every state, if there is one.
fn shape_of(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)]) -> Option<ShapeId> {
    match &term.bare().form {
        Form::Var(variable) => *m.packed.roots.get(*variable)?,
        Form::Op(Builtin::Apply, args) => {
            let whole = Place::new(shape_of(m, &args[0], bindings)?, Block::Cur);
            let key = constant(m, &args[1], bindings)?;
            Some(m.packed.place_at(whole, &[key])?.shape())
        }
        _ => None,
    }
}

impl Relations {
    /// The machine has an empty layout, and no caches. `room` is for the lists of initial values, in bytes.
    pub fn new(mut m: Machine, parts: Rc<Parts>, steps: &Steps, room: usize, tuning: Tuning) -> Ruling<Self> {
        let mut learned = Learned::default();
        learned.tuning = tuning;
        let mut catalogue = Catalogue::default();
        let (candidates, filter) = initial::candidates(&mut m, &mut catalogue, steps, room)?;
        let constraints = parts.constraints.iter().flat_map(|constraint| clauses(&mut m, constraint));
        let constraints = constraints.map(|clause| (clause, Footprint::default())).collect();
        Ok(Self {
            m,
            parts,
            next: steps.next.clone(),
            catalogue: Rc::new(RefCell::new(catalogue)),
            candidates,
            filter: filter.into_iter().map(Closed::from).collect(),
            groups: Vec::new(),
            constraints,
            learned,
        })
    }

    pub fn world(&self) -> Arc<World> {
        self.m.world.clone()
    }

    /// The values of the variables in a state. They are copies, since a value remembers its place in one pool.
    pub fn values(&mut self, state: &[Code]) -> Ruling<Vec<Value>> {
        let words = self.catalogue.borrow().words(&self.m.packed, state);
        let copy = |value: &Value| {
            let mut bytes = Vec::new();
            let copy = Portable::ANY.write(value, &mut bytes).and_then(|()| Portable::ANY.read(&mut &bytes[..]));
            copy.ok_or_else(|| internal("a state has a value that cannot be copied"))
        };
        let values = self.m.packed.unpack(&words).and_then(|values| values.iter().map(copy).collect());
        self.m.locate(values, self.next.span).map_err(|_| Flaw::of(&mut self.m))
    }

    /// The steps of a group that meet some conditions.
    fn action(&mut self, group: &Group, conditions: &[Closed]) -> Closed {
        let mut conjuncts = group.conjuncts.clone();
        for Closed { term, bindings } in conditions {
            conjuncts.push(self.learned.condition(term, bindings));
        }
        group.closed(self.learned.conjunction(conjuncts, self.next.span))
    }

    fn stager<'a>(&'a mut self, sets: &'a mut dyn Sets) -> Stager<'a> {
        Stager::new(&mut self.m, sets, &mut self.learned, &self.catalogue)
    }

    /// A name stands for a process if it is the first key on the way to a part that is no field of a record.
    fn owners(&self) -> Vec<Option<u32>> {
        let catalogue = self.catalogue.borrow();
        let paths: Vec<_> = (0..catalogue.parts() as u32).map(|part| catalogue.path(&self.m.packed, part)).collect();
        let mut variables: BTreeMap<&Value, BTreeSet<u32>> = BTreeMap::new();
        for (variable, keys) in &paths {
            keys.iter().for_each(|key| _ = variables.entry(key).or_default().insert(variable.0));
        }
        // A string is more likely a field, unless it is a key of several variables or comes before another.
        let owner = |keys: &'_ [Value]| {
            let is_name = |key: &&Value| !key.is_string() && key.kind().is_none();
            let is_shared = |key: &&Value| key.is_string() && (keys.len() > 1 || variables[*key].len() > 1);
            keys.iter().find(is_name).or(keys.first().filter(is_shared)).cloned()
        };
        let owners: Vec<Option<Value>> = paths.iter().map(|(_, keys)| owner(keys)).collect();
        let names = Vec::from_iter(owners.iter().flatten().collect::<BTreeSet<_>>());
        owners.iter().map(|owner| Some(names.binary_search(&owner.as_ref()?).ok()? as u32)).collect()
    }
}

impl Relational for Relations {
    fn candidates(&self) -> &[Vec<Cube>] {
        &self.candidates
    }

    fn pieces(&mut self) -> Pieces {
        let catalogue = self.catalogue.clone();
        let mut members = |m: &mut Machine, set: &Term, bindings: &[(Slot, Value)]| {
            let set = shape_of(m, set, bindings)?;
            Some(catalogue.borrow_mut().members(&m.packed, set)?.into_iter().map(|(element, _)| element).collect())
        };
        let groups = groups(&mut self.m, &self.next, &mut members);
        let parts = self.parts.clone();
        let learner = |group: Group| {
            let (taken, kept) = (self.action(&group, &[]), self.action(&group, &parts.action_constraints));
            Learner { group, taken, kept, touched: Footprint::default() }
        };
        self.groups = groups.into_iter().map(learner).collect();
        self.learned.parts = self.parts();
        Pieces { owners: self.owners(), groups: self.groups.len(), constraints: self.constraints.len() }
    }

    fn parts(&self) -> usize {
        self.catalogue.borrow().parts()
    }

    fn probe_group(&mut self, group: usize, state: &[Code]) -> Outcome<Probe> {
        let action = &self.groups[group].kept;
        self.learned.probe(&mut self.m, &self.catalogue, action, Sense::Action, state)
    }

    fn probe_constraint(&mut self, constraint: usize, state: &[Code]) -> Outcome<Probe> {
        self.learned.probe(&mut self.m, &self.catalogue, &self.constraints[constraint].0, Sense::Value, state)
    }

    fn moves(&mut self, sets: &mut dyn Sets, group: usize, admission: Admission, from: Set) -> Outcome<Vec<Moves>> {
        let labelled = if let Admission::Labelled(label) = admission {
            let conditions =
                [&self.parts.action_constraints[..], &self.parts.step_labels[label as usize..][..1]].concat();
            Some(self.action(&self.groups[group].group.clone(), &conditions))
        } else {
            None
        };
        let Learner { taken, kept, touched, .. } = &mut self.groups[group];
        let action = labelled.as_ref().unwrap_or(if admission == Admission::Taken { taken } else { kept });
        let mut stager = Stager::new(&mut self.m, sets, &mut self.learned, &self.catalogue);
        let moves = stager.whole_action(action, from)?;
        touched.add(&stager.touched);
        Ok(moves)
    }

    fn satisfying(&mut self, sets: &mut dyn Sets, predicate: Predicate, set: Set) -> Outcome {
        let all: Vec<Closed> = match predicate {
            Predicate::Constraint(at) => {
                let (clause, touched) = &mut self.constraints[at];
                let mut stager = Stager::new(&mut self.m, sets, &mut self.learned, &self.catalogue);
                let holds = stager.whole_predicate(clause, set)?;
                touched.add(&stager.touched);
                return Ok(holds);
            }
            Predicate::Initial => self.filter.clone(),
            Predicate::Initially => self.parts.initially.iter().map(|it| it.predicate.clone()).collect(),
            Predicate::Invariants => self.parts.invariants.iter().map(|it| it.predicate.clone()).collect(),
            Predicate::Atom(label) => vec![self.parts.state_labels[label as usize].clone()],
        };
        all.iter().try_fold(set, |set, predicate| self.stager(sets).whole_predicate(predicate, set))
    }

    fn may_break(&self, group: usize, constraint: usize) -> bool {
        !self.groups[group].touched.writes.is_disjoint(&self.constraints[constraint].1.reads)
    }

    fn roots(&self) -> Vec<Set> {
        self.learned.roots()
    }

    fn forget(&mut self) {
        self.learned.forget();
    }

    fn bytes(&self) -> usize {
        self.m.packed.space.bytes() + self.learned.bytes()
    }
}
