//! Which groups may affect each other, and a worker that takes them one by one.

mod atoms;
mod paths;

use std::collections::BTreeSet;

use indexmap::IndexSet;
use primed_explorer::{Closed, Explorer, Question, Steps};
use primed_interp::{Machine, Term, Traits};
use primed_model::Builtin;
use primed_system::Rows;
use primed_system::partitioned::{Clause, Firing, Group, Partition, Partitioned};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::groups::{Bindings, clauses, groups};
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
fn footprint(m: &mut Machine, Closed { term, bindings }: &Closed) -> [FxHashSet<Path>; 2] {
    let mut tracker = Tracker::new(m, bindings);
    tracker.action(term);
    [tracker.reads, tracker.writes]
}

struct Builder<'a> {
    m: &'a mut Machine,
    writers: Writers,
    partition: Partition,
    atoms: IndexSet<(Term, Bindings), FxBuildHasher>,
}

impl Builder<'_> {
    fn touched(&mut self, closed: &Closed) -> Vec<Path> {
        footprint(self.m, closed).into_iter().flatten().collect()
    }

    fn add_clause(&mut self, atoms: Vec<Closed>, guards: Option<u32>) {
        let atoms = atoms.into_iter().map(|atom| self.atoms.insert_full((atom.term, atom.bindings)).0 as u32);
        self.partition.clauses.push(Clause { atoms: atoms.collect(), guards });
    }

    /// Gives its guards, in order.
    fn add_group(&mut self, number: u32, conjuncts: &[Closed]) -> Vec<Closed> {
        let (mut so_far, mut guards, mut enabling) = (Vec::new(), Vec::new(), Vec::new());
        for conjunct in conjuncts {
            let (paths, is_guard) = (self.touched(conjunct), !conjunct.term.has(Traits::NEXT));
            match is_guard.then(|| atoms(self.m, conjunct)).filter(|atoms| atoms.len() > 1) {
                Some(atoms) => self.add_clause(atoms, Some(number)),
                None => {
                    let writers = self.writers.of(&paths).into_iter();
                    writers.for_each(|writer| self.partition.groups[writer as usize].dependent.push(number));
                }
            }
            if !is_guard {
                so_far.extend(paths);
                continue;
            }
            for clause in clauses(self.m, conjunct) {
                so_far.extend(self.touched(&clause));
                enabling.push(self.writers.of(&so_far));
                guards.push(clause);
            }
        }
        let (own, all) = (&mut self.partition.groups[number as usize], self.writers.of(&so_far));
        own.dependent.extend(&all);
        own.enabling = [enabling, vec![all]].concat();
        guards
    }
}

impl Grouped {
    pub fn new(explorer: &mut Explorer) -> Self {
        let (m, parts, (writers, partition, known)) = (&mut explorer.m, explorer.parts.clone(), Default::default());
        let (mut actions, mut conjuncts) = (Vec::new(), Vec::<Vec<Closed>>::new());
        if let Some(Steps { next, .. }) = &parts.steps {
            for group in groups(m, next, &mut |_, _, _| None) {
                actions.push(group.closed(Term::op(Builtin::And, group.conjuncts.clone(), next.span)));
                conjuncts.push(group.conjuncts.iter().map(|conjunct| group.closed(conjunct.clone())).collect());
            }
        }
        let mut builder = Builder { m, writers, partition, atoms: known };
        for (conjuncts, number) in conjuncts.iter().zip(0..) {
            let writes: Vec<Path> =
                conjuncts.iter().flat_map(|it| footprint(builder.m, it).into_iter().nth(1)).flatten().collect();
            builder.partition.groups.push(Group { is_writer: !writes.is_empty(), ..Group::default() });
            writes
                .into_iter()
                .for_each(|path| builder.writers.all.entry(path.variable).or_default().push((path, number)));
        }
        let truths = |all: &[Closed]| all.iter().cloned().map(Question::truth).collect();
        let each = |((conjuncts, action), number): ((&Vec<Closed>, _), _)| {
            (truths(&builder.add_group(number, conjuncts)), Question::steps(action))
        };
        let groups = conjuncts.iter().zip(actions).zip(0..).map(each).collect();
        for group in &mut builder.partition.groups {
            group.dependent.sort_unstable();
            group.dependent.dedup();
        }
        for predicate in parts.invariants.iter().map(|invariant| &invariant.predicate).chain(&parts.constraints) {
            for clause in clauses(builder.m, predicate) {
                let atoms = atoms(builder.m, &clause);
                builder.add_clause(atoms, None);
            }
        }
        let atoms: Vec<Closed> = builder.atoms.drain(..).map(|(term, bindings)| Closed { term, bindings }).collect();
        for atom in &atoms {
            let paths = builder.touched(atom);
            builder.partition.atoms.push(builder.writers.of(&paths));
        }
        Self { partition: builder.partition, groups, atoms: truths(&atoms), constraints: truths(&parts.constraints) }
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
