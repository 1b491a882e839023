//! A model as it is seen by an algorithm that holds whole sets of states.
//!
//! A state is a [`Code`] for each of its parts. The algorithm owns the sets, and offers their algebra as [`Sets`].
//! The model evaluates a piece of itself in one state of a set, and so learns its result for all that agree with that
//! state on what was read.

/// One of the values that a part has had.
pub type Code = u32;

/// Some parts, by their numbers, each with a code.
pub type Cube = Vec<(u32, Code)>;

/// A set of states, or a relation between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(pub u32);

impl Set {
    pub const EMPTY: Self = Self(0);
    /// As a relation, it takes each state to itself.
    pub const ALL: Self = Self(1);

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

/// Why an operation on sets has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    Interrupted,
    Memory,
    /// The work that was allowed has been done.
    Budget,
    /// The sets at hand say nothing of this part, and it matters.
    Reaches(u32),
    /// The states have a new part.
    Relayout,
    /// Evaluation fails in these states.
    Fails(Set),
}

pub type Outcome<T = Set> = Result<T, Abort>;

pub trait Sets {
    fn union(&mut self, a: Set, b: Set) -> Outcome;

    /// Of two relations that write different parts, this is the relation that does both.
    fn intersection(&mut self, a: Set, b: Set) -> Outcome;

    fn difference(&mut self, a: Set, b: Set) -> Outcome;

    /// The relation that makes these writes in the states with those codes. With no writes, it is those states.
    fn cube(&mut self, reads: &[(u32, Code)], writes: &[(u32, Code)]) -> Outcome;

    /// One state of a set that is not empty.
    fn pick(&mut self, set: Set) -> &[Code];
}

/// The steps that a relation has from the states of a set.
#[derive(Clone, Copy)]
pub struct Moves {
    pub from: Set,
    pub relation: Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// What the initial predicate asks of the candidates.
    Initial,
    /// What must hold in every initial state.
    Initially,
    Invariants,
    /// One conjunct of the constraints.
    Constraint(usize),
    /// An atom of a temporal formula.
    Atom(u32),
}

/// Which of the steps of an action count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Admission {
    Taken,
    /// Those within the constraints on steps.
    Kept,
    /// Those of them that have this label.
    Labelled(u32),
}

/// How a model falls into pieces, for as long as its states get no new part.
pub struct Pieces {
    /// For each part, the process that it seems to belong to. Processes are numbered in the order of their names.
    pub owners: Vec<Option<u32>>,
    pub groups: usize,
    pub constraints: usize,
}

/// What one evaluation in one state read, and what came of it.
#[derive(Default)]
pub struct Probe {
    pub reads: Vec<u32>,
    /// For each step. A predicate that holds has one, without writes, and what fails has none.
    pub writes: Vec<Cube>,
}

pub trait Relational {
    /// The candidates for initial states. From a state of zeros, each takes one cube of each list, in order.
    fn candidates(&self) -> &[Vec<Cube>];

    /// Cuts the model anew, for the parts that its states have now.
    fn pieces(&mut self) -> Pieces;

    /// How many parts a state has by now. Codes past the end of a state are zero.
    fn parts(&self) -> usize;

    fn probe_group(&mut self, group: usize, state: &[Code]) -> Outcome<Probe>;

    fn probe_constraint(&mut self, constraint: usize, state: &[Code]) -> Outcome<Probe>;

    /// The steps of a group from a set.
    fn moves(&mut self, sets: &mut dyn Sets, group: usize, admission: Admission, from: Set) -> Outcome<Vec<Moves>>;

    /// The states of a set in which a predicate holds.
    fn satisfying(&mut self, sets: &mut dyn Sets, predicate: Predicate, set: Set) -> Outcome;

    /// Whether a group has been seen to write what a constraint has been seen to read.
    fn may_break(&self, group: usize, constraint: usize) -> bool;

    /// The sets that it remembers.
    fn roots(&self) -> Vec<Set>;

    /// Drops those.
    fn forget(&mut self);

    fn bytes(&self) -> usize;
}
