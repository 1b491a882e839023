//! The smallest stubborn set of a state that a closure from one group finds.
//!
//! An enabled group brings in all that depend on it. A disabled one brings in those that could enable it. A step is
//! *visible* only to the clauses of which it changes an atom, and there it brings in the writers of the other atoms.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use primed_system::partitioned::{Firing, Partitioned};
use primed_system::{Rows, trimmed};

#[derive(Clone)]
enum Status {
    Disabled(usize),
    /// With its rows among the successors.
    Enabled(Range<usize>),
}

pub struct Stubborn<P> {
    groups: P,
    /// For each group, the atoms that it may change.
    written: Vec<Vec<u32>>,
    /// For each atom, the groups that may change it.
    writers: Vec<FixedBitSet>,
    /// For each atom, the groups that a change of it brings in, by all the clauses that have it.
    watching: Vec<FixedBitSet>,
    /// The following are of the state at hand.
    statuses: Vec<Option<Status>>,
    successors: Rows,
    members: FixedBitSet,
}

/// The state at hand, and who evaluates in it.
type At<'a, 'b, W> = (&'a mut W, &'b [u64]);

impl<P: Partitioned> Stubborn<P> {
    pub fn new(groups: P) -> Self {
        let partition = groups.partition();
        let count = partition.groups.len();
        let (none, mut written) = (FixedBitSet::with_capacity(count), vec![Vec::new(); count]);
        let mut writers = vec![none.clone(); partition.atoms.len()];
        let mut watching = writers.clone();
        for (own, atom) in partition.atoms.iter().zip(0..) {
            for &writer in own {
                written[writer as usize].push(atom);
                writers[atom as usize].insert(writer as usize);
            }
        }
        for clause in &partition.clauses {
            let mut brought = none.clone();
            match clause.guards {
                Some(guarded) => brought.insert(guarded as usize),
                None => clause.atoms.iter().for_each(|atom| brought.union_with(&writers[*atom as usize])),
            }
            clause.atoms.iter().for_each(|atom| watching[*atom as usize].union_with(&brought));
        }
        let (statuses, successors) = (vec![None; count], Rows::default());
        Self { groups, written, writers, watching, statuses, successors, members: none }
    }

    fn status(&mut self, (worker, state): At<P::Worker>, group: u32) -> Option<Status> {
        if self.statuses[group as usize].is_none() {
            let first = self.successors.len;
            self.statuses[group as usize] =
                Some(match self.groups.fire(worker, group, state, &mut self.successors)? {
                    Firing::Disabled(guard) => Status::Disabled(guard),
                    Firing::Enabled => Status::Enabled(first..self.successors.len),
                });
        }
        self.statuses[group as usize].clone()
    }

    /// The rows of its successors, but for the state itself.
    fn moves(&mut self, (worker, state): At<P::Worker>, group: u32) -> Option<Vec<usize>> {
        let is_writer = self.groups.partition().groups[group as usize].is_writer;
        Some(match is_writer.then(|| self.status((worker, state), group)) {
            Some(Some(Status::Enabled(rows))) => {
                rows.filter(|row| trimmed(self.successors.get(*row)) != state).collect()
            }
            Some(None) => return None,
            _ => Vec::new(),
        })
    }

    /// The members, and the groups that an enabled one brings in through the atoms that it writes.
    fn with_watchers(&mut self, (worker, state): At<P::Worker>, group: u32, rows: Range<usize>) -> FixedBitSet {
        let mut all = self.members.clone();
        for &atom in &self.written[group as usize] {
            all.union_with(&self.writers[atom as usize]);
            // An atom is evaluated only if that could bring in another group.
            if self.watching[atom as usize].is_subset(&all) {
                continue;
            }
            let before = self.groups.atom(worker, atom, state);
            let is_same = before.is_some()
                && rows.clone().all(|row| self.groups.atom(worker, atom, self.successors.get(row)) == before);
            if !is_same {
                all.union_with(&self.watching[atom as usize]);
            }
        }
        all
    }

    /// The rows of the successors by the closure of a group. It is given up, and empty, once it has as many as `most`,
    /// or a group with successors before the seed, whose own closure it then includes.
    fn closure(&mut self, (worker, state): At<P::Worker>, seed: u32, most: usize) -> Option<Vec<usize>> {
        self.members.clear();
        self.members.insert(seed as usize);
        let (mut pending, mut all) = (vec![seed], Vec::new());
        while let Some(group) = pending.pop() {
            let (status, moves) = (self.status((worker, state), group)?, self.moves((worker, state), group)?);
            all.extend(&moves);
            if all.len() >= most || (group < seed && !moves.is_empty()) {
                return Some(Vec::new());
            }
            let own = &self.groups.partition().groups[group as usize];
            let more = if let Status::Disabled(guard) = status { &own.enabling[guard] } else { &own.dependent };
            pending.extend(more.iter().filter(|other| !self.members.put(**other as usize)));
            if let Status::Enabled(rows) = status {
                let members = self.with_watchers((worker, state), group, rows);
                pending.extend(members.difference(&self.members).map(|other| other as u32));
                self.members = members;
            }
        }
        Some(all)
    }

    /// Every successor of a state, but for itself.
    pub fn all(&mut self, worker: &mut P::Worker, state: &[u64]) -> Option<Rows> {
        self.enter();
        let rows = (0..self.statuses.len() as u32)
            .map(|group| self.moves((worker, state), group))
            .collect::<Option<Vec<_>>>()?;
        Some(self.rows(rows.concat()))
    }

    pub fn keeps(&mut self, worker: &mut P::Worker, state: &[u64]) -> bool {
        self.groups.keeps(worker, state) == Some(true)
    }

    fn enter(&mut self) {
        self.statuses.fill(None);
        self.successors.words.clear();
        self.successors.len = 0;
    }

    fn rows(&self, mut numbers: Vec<usize>) -> Rows {
        let mut rows = Rows::default();
        numbers.sort_unstable();
        numbers.into_iter().for_each(|row| rows.push(self.successors.get(row)));
        rows
    }

    /// The successors by a stubborn set, if they are fewer than all, and all kept. The state has no trailing zeros.
    pub fn reduce(&mut self, worker: &mut P::Worker, state: &[u64]) -> Option<Rows> {
        self.enter();
        let (mut best, mut total): (Vec<usize>, _) = (Vec::new(), 0);
        for seed in 0..self.statuses.len() as u32 {
            if best.len() == 1 && total > 1 {
                break;
            }
            let own = self.moves((worker, state), seed)?.len();
            total += own;
            if own > 0 {
                let rows =
                    self.closure((worker, state), seed, if best.is_empty() { usize::MAX } else { best.len() })?;
                best = if rows.is_empty() { best } else { rows };
            }
        }
        let rows = (best.len() < total && !best.is_empty()).then(|| self.rows(best))?;
        let is_kept = rows.iter().all(|successor| self.keeps(worker, successor));
        is_kept.then_some(rows)
    }
}
