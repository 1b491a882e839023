//! The one rule for what becomes of a step, whether the caches or the evaluator are asked, in a search or in a walk.

/// What steps are taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A successor that is kept is checked later, if it turns out to be new.
    Search,
    /// Every successor is checked at once.
    Simulation,
    /// Only the steps that the model keeps are wanted, with nothing checked or counted.
    Graph,
}

/// What a predicate is said of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Successor,
    Step,
}

/// Evaluates the model's predicates on some steps.
pub trait Examiner {
    type Step;
    type Error;

    /// Moves the steps that break a constraint on the subject to the front, and says how many they are.
    fn reject(&mut self, subject: Subject, steps: &mut [Self::Step]) -> Result<usize, Self::Error>;

    fn sort_out(&mut self, rejected: &[Self::Step], kept: &[Self::Step]);

    /// Fails if one of the steps breaks an invariant or an action property, whichever speaks of the subject.
    fn require(&mut self, subject: Subject, steps: &[Self::Step]) -> Result<(), Self::Error>;
}

/// As in TLC, a step that a constraint rejects is still checked, and so is the state that it leads to.
#[inline]
pub fn admit<E: Examiner>(examiner: &mut E, steps: &mut [E::Step], purpose: Purpose) -> Result<(), E::Error> {
    let mut count = examiner.reject(Subject::Successor, steps)?;
    count += examiner.reject(Subject::Step, &mut steps[count..])?;
    let (rejected, kept) = steps.split_at(count);
    examiner.sort_out(rejected, kept);
    match purpose {
        Purpose::Search => examiner.require(Subject::Successor, rejected)?,
        Purpose::Simulation => examiner.require(Subject::Successor, steps)?,
        Purpose::Graph => return Ok(()),
    }
    examiner.require(Subject::Step, steps)
}
