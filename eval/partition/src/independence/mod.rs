//! Which groups may affect each other, and a worker that takes them one by one.

mod atoms;
mod paths;

use std::collections::BTreeSet;

use indexmap::IndexSet;
use primed_explorer::{Closed, Explorer, Question};
use primed_interp::{Machine, Slot, Term, Traits};
use primed_model::Builtin;
use primed_system::Rows;
use primed_system::partitioned::{Clause, Firing, Group, Partition, Partitioned};
use primed_value::Value;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::groups::{clauses, groups};
use atoms::atoms;
use paths::{Path, Tracker};

/// The questions that can be put to a worker about the groups of its model.
pub struct Grouped {
    partition: Partition,
    /// For each group, its guards and its steps.
    groups: Vec<(Vec<Question>, Question)>,
    atoms: Vec<Question>,
    constraints: Vec<Question>,
}

#[derive(Default)]
struct Writers {
    /// For each variable, the groups that write a part of it.
    all: FxHashMap<usize, Vec<(Path, u32)>>,
    known: FxHashMap<Path, Vec<u32>>,
}

impl Writers {
    fn of<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) -> Vec<u32> {
        let mut writers = BTreeSet::new();
        for path in paths {
            let find = || {
                let all = self.all.get(&path.variable).into_iter().flatten();
                all.filter(|(written, _)| written.overlaps(path)).map(|(_, group)| *group).collect()
            };
            writers.extend(self.known.entry(path.clone()).or_insert_with(find).iter().copied());
        }
        writers.into_iter().collect()
    }
}

/// What a term may read, and what it may write.
fn footprint(m: &mut Machine, term: &Term, bindings: &[(Slot, Value)]) -> [FxHashSet<Path>; 2] {
    let mut tracker = Tracker::new(m, bindings);
    tracker.action(term);
    [tracker.reads, tracker.writes]
}

type Atoms = IndexSet<(Term, Vec<(Slot, Value)>), FxBuildHasher>;

fn numbers(all: &mut Atoms, atoms: Vec<Closed>) -> Vec<u32> {
    atoms.into_iter().map(|atom| all.insert_full((atom.term, atom.bindings)).0 as u32).collect()
}

impl Grouped {
    pub fn new(explorer: &mut Explorer) -> Self {
        let (m, parts) = (&mut explorer.m, explorer.parts.clone());
        let groups = parts.steps.as_ref().map_or_else(Vec::new, |steps| groups(m, &steps.next, &mut |_, _, _| None));
        let each = |group: &crate::groups::Group| {
            group.conjuncts.iter().map(|term| footprint(m, term, &group.bindings)).collect()
        };
        let footprints: Vec<Vec<_>> = groups.iter().map(each).collect();
        let mut writers = Writers::default();
        for (conjuncts, number) in footprints.iter().zip(0..) {
            for path in conjuncts.iter().flat_map(|[_, writes]| writes) {
                writers.all.entry(path.variable).or_default().push((path.clone(), number));
            }
        }

        let (mut partition, mut all_atoms, mut questions) = (Partition::default(), Atoms::default(), Vec::new());
        partition.groups.resize_with(groups.len(), Group::default);
        for ((group, footprints), number) in groups.iter().zip(&footprints).zip(0u32..) {
            let (mut so_far, mut plainly, mut guards, mut enabling) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (conjunct, paths) in group.conjuncts.iter().zip(footprints) {
                let paths = paths.iter().flatten();
                let is_guard = !conjunct.has(Traits::NEXT);
                let own = if is_guard { atoms(m, &group.closed(conjunct.clone())) } else { Vec::new() };
                if own.len() > 1 {
                    partition.clauses.push(Clause { atoms: numbers(&mut all_atoms, own), guards: Some(number) });
                } else {
                    plainly.extend(paths.clone());
                }
                let before = so_far.len();
                for clause in if is_guard { clauses(m, &group.closed(conjunct.clone())) } else { Vec::new() } {
                    so_far.extend(footprint(m, &clause.term, &clause.bindings).into_iter().flatten());
                    enabling.push(writers.of(&so_far));
                    guards.push(clause);
                }
                if so_far.len() == before {
                    so_far.extend(paths.cloned());
                }
            }
            writers.of(plainly).into_iter().for_each(|writer| partition.groups[writer as usize].dependent.push(number));
            enabling.push(writers.of(&so_far));
            let own = &mut partition.groups[number as usize];
            own.dependent.extend(enabling.last().into_iter().flatten());
            (own.enabling, own.is_writer) = (enabling, footprints.iter().any(|[_, writes]| !writes.is_empty()));
            let span = group.conjuncts.first().map(|first| first.span);
            let action = span.map(|span| Term::op(Builtin::And, group.conjuncts.clone(), span));
            let action =
                action.or(parts.steps.as_ref().map(|steps| steps.next.clone())).map(|action| group.closed(action));
            questions.extend(action.map(|action| (guards, action)));
        }
        for group in &mut partition.groups {
            group.dependent.sort_unstable();
            group.dependent.dedup();
        }
        for predicate in parts.invariants.iter().map(|invariant| &invariant.predicate).chain(&parts.constraints) {
            for clause in clauses(m, predicate) {
                partition.clauses.push(Clause { atoms: numbers(&mut all_atoms, atoms(m, &clause)), guards: None });
            }
        }
        let atoms: Vec<Closed> = all_atoms.into_iter().map(|(term, bindings)| Closed { term, bindings }).collect();
        partition.atoms =
            atoms.iter().map(|atom| writers.of(footprint(m, &atom.term, &atom.bindings).iter().flatten())).collect();

        let truths = |all: &[Closed]| all.iter().cloned().map(Question::truth).collect();
        let groups = questions.into_iter().map(|(guards, action)| (truths(&guards), Question::steps(action))).collect();
        Self { partition, groups, atoms: truths(&atoms), constraints: truths(&parts.constraints) }
    }
}

impl Partitioned for Grouped {
    type Worker = Explorer;

    fn partition(&self) -> &Partition {
        &self.partition
    }

    fn fire(&mut self, worker: &mut Explorer, group: u32, state: &[u64], successors: &mut Rows) -> Option<Firing> {
        let (guards, steps) = &mut self.groups[group as usize];
        for (at, guard) in guards.iter_mut().enumerate() {
            if !worker.holds(guard, state)? {
                return Some(Firing::Disabled(at));
            }
        }
        let before = successors.len;
        worker.take(steps, state, successors)?;
        Some(if successors.len > before { Firing::Enabled } else { Firing::Disabled(guards.len()) })
    }

    fn atom(&mut self, worker: &mut Explorer, atom: u32, state: &[u64]) -> Option<bool> {
        worker.holds(&mut self.atoms[atom as usize], state)
    }

    fn keeps(&mut self, worker: &mut Explorer, state: &[u64]) -> Option<bool> {
        self.constraints
            .iter_mut()
            .try_fold(true, |so_far, constraint| Some(so_far && worker.holds(constraint, state)?))
    }
}
