//! CTL by operations on sets of states, however those are held. Each operator comes down to `EX`, `EU` and `EG`.

use primed_system::{Ctl, Paths};

/// Sets of reachable states. Every state has a successor: one that the model gives none is its own.
pub trait StateSets {
    /// Equal sets must compare as equal.
    type Set: Clone + PartialEq;
    type Error;

    fn all(&mut self) -> Result<Self::Set, Self::Error>;

    fn atom(&mut self, label: u32) -> Result<Self::Set, Self::Error>;

    fn complement(&mut self, set: &Self::Set) -> Result<Self::Set, Self::Error>;

    fn and(&mut self, a: &Self::Set, b: &Self::Set) -> Result<Self::Set, Self::Error>;

    fn or(&mut self, a: &Self::Set, b: &Self::Set) -> Result<Self::Set, Self::Error>;

    /// The states with a successor in the set.
    fn pre_image(&mut self, set: &Self::Set) -> Result<Self::Set, Self::Error>;

    /// The states with a path that stays `within` until it is in `goal`, fair or not. It is a least fixpoint.
    fn reaching(&mut self, within: &Self::Set, goal: &Self::Set) -> Result<Self::Set, Self::Error> {
        fixpoint(goal.clone(), |set| {
            let before = self.pre_image(set)?;
            let before = self.and(&before, within)?;
            self.or(set, &before)
        })
    }

    /// The states with a fair path that stays `within` for ever. Where all paths are fair, it is a greatest fixpoint.
    fn staying(&mut self, within: &Self::Set) -> Result<Self::Set, Self::Error> {
        fixpoint(within.clone(), |set| {
            let before = self.pre_image(set)?;
            self.and(set, &before)
        })
    }

    /// The states with a fair path. Whoever gives [`Self::staying`] fairness must give it to this too.
    fn fair(&mut self) -> Result<Self::Set, Self::Error> {
        self.all()
    }
}

fn fixpoint<Set: PartialEq, E>(mut set: Set, mut step: impl FnMut(&Set) -> Result<Set, E>) -> Result<Set, E> {
    loop {
        let next = step(&set)?;
        if next == set {
            return Ok(set);
        }
        set = next;
    }
}

/// The states in which the formula holds, over the fair paths.
pub fn satisfying<S: StateSets>(sets: &mut S, formula: &Ctl) -> Result<S::Set, S::Error> {
    match formula {
        Ctl::Atom(label) => sets.atom(*label),
        Ctl::Numbered(_, inner) => satisfying(sets, inner),
        Ctl::Not(inner) => violating(sets, inner),
        Ctl::And(parts) => every(sets, parts, satisfying),
        Ctl::Or(parts) => every(sets, parts, violating).and_then(|neither| sets.complement(&neither)),
        Ctl::Next(Paths::Some, inner) => satisfying(sets, inner).and_then(|goal| next(sets, &goal)),
        Ctl::Always(Paths::Some, inner) => satisfying(sets, inner).and_then(|within| sets.staying(&within)),
        Ctl::Eventually(Paths::Some, inner) => {
            let (all, goal) = (sets.all()?, satisfying(sets, inner)?);
            until(sets, &all, &goal)
        }
        Ctl::Until(Paths::Some, within, goal) => {
            let (within, goal) = (satisfying(sets, within)?, satisfying(sets, goal)?);
            until(sets, &within, &goal)
        }
        _ => violating(sets, formula).and_then(|set| sets.complement(&set)),
    }
}

/// The states in which the formula does not hold.
pub fn violating<S: StateSets>(sets: &mut S, formula: &Ctl) -> Result<S::Set, S::Error> {
    match formula {
        Ctl::Next(Paths::All, inner) => violating(sets, inner).and_then(|goal| next(sets, &goal)),
        Ctl::Eventually(Paths::All, inner) => violating(sets, inner).and_then(|within| sets.staying(&within)),
        Ctl::Always(Paths::All, inner) => {
            let (all, goal) = (sets.all()?, violating(sets, inner)?);
            until(sets, &all, &goal)
        }
        Ctl::Until(Paths::All, within, goal) => {
            let (outside, waiting) = (violating(sets, within)?, violating(sets, goal)?);
            let neither = sets.and(&outside, &waiting)?;
            let (leaves, waits) = (until(sets, &waiting, &neither)?, sets.staying(&waiting)?);
            sets.or(&leaves, &waits)
        }
        _ => satisfying(sets, formula).and_then(|set| sets.complement(&set)),
    }
}

fn every<S: StateSets>(
    sets: &mut S,
    parts: &[Ctl],
    states: impl Fn(&mut S, &Ctl) -> Result<S::Set, S::Error>,
) -> Result<S::Set, S::Error> {
    parts.iter().try_fold(sets.all()?, |so_far, part| states(sets, part).and_then(|set| sets.and(&so_far, &set)))
}

/// Those of the states from which a fair path goes on.
pub fn fairly<S: StateSets>(sets: &mut S, set: &S::Set) -> Result<S::Set, S::Error> {
    sets.fair().and_then(|fair| sets.and(set, &fair))
}

fn next<S: StateSets>(sets: &mut S, goal: &S::Set) -> Result<S::Set, S::Error> {
    fairly(sets, goal).and_then(|goal| sets.pre_image(&goal))
}

fn until<S: StateSets>(sets: &mut S, within: &S::Set, goal: &S::Set) -> Result<S::Set, S::Error> {
    fairly(sets, goal).and_then(|goal| sets.reaching(within, &goal))
}
