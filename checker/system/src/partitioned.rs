//! A model as groups of transitions, with what each may read and write.

use crate::states::Rows;

/// What is known of a model before any state is. A *writer* of something is a group that may change its value.
#[derive(Default)]
pub struct Partition {
    pub groups: Vec<Group>,
    /// Conjuncts of invariants and constraints, and conditions that decide no more than whether a group is enabled.
    pub clauses: Vec<Clause>,
    /// For each atom of a clause, its writers.
    pub atoms: Vec<Vec<u32>>,
}

#[derive(Default)]
pub struct Group {
    /// Those that may change its steps or write what it writes, and those whose steps it may change, but for what a
    /// clause covers.
    pub dependent: Vec<u32>,
    /// For each guard in turn, the writers of all that is evaluated up to its end. The last are those of the whole.
    pub enabling: Vec<Vec<u32>>,
    pub is_writer: bool,
}

/// A predicate whose value follows from those of its atoms.
pub struct Clause {
    pub atoms: Vec<u32>,
    /// The group whose guard it is.
    pub guards: Option<u32>,
}

/// What a group does in a state.
pub enum Firing {
    /// The guard with this number is false. Past the last guard, something else is.
    Disabled(usize),
    Enabled,
}

/// Has a worker take the groups one by one. Each method gives `None` if evaluation fails.
pub trait Partitioned {
    type Worker;

    fn partition(&self) -> &Partition;

    /// Adds the successors of a state by one group.
    fn fire(&mut self, worker: &mut Self::Worker, group: u32, state: &[u64], successors: &mut Rows) -> Option<Firing>;

    fn atom(&mut self, worker: &mut Self::Worker, atom: u32, state: &[u64]) -> Option<bool>;

    /// Whether a state is within the constraints.
    fn keeps(&mut self, worker: &mut Self::Worker, state: &[u64]) -> Option<bool>;
}
