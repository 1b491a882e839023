//! One step of a model, from a set of states.

use primed_system::relational::{Abort, Admission, Moves, Outcome, Pieces, Predicate, Relational, Set, Sets};

use crate::space::Space;

/// A model whose parts have an order.
pub struct Steps<'a> {
    pub model: &'a mut dyn Relational,
    pub pieces: &'a Pieces,
    pub space: Space<'a>,
    /// The size of the diagrams at which garbage is next collected.
    threshold: usize,
}

impl<'a> Steps<'a> {
    pub fn new(model: &'a mut dyn Relational, pieces: &'a Pieces, space: Space<'a>) -> Self {
        model.forget();
        Self { model, pieces, threshold: space.forest.room / 2, space }
    }

    pub fn satisfying(&mut self, predicate: Predicate, set: Set) -> Outcome {
        self.model.satisfying(&mut self.space, predicate, set)
    }

    /// Fails with the states in which the predicate does not hold, if there are any.
    pub fn require(&mut self, predicate: Predicate, set: Set) -> Outcome<()> {
        let good = self.satisfying(predicate, set)?;
        self.forbid(set, good)
    }

    fn forbid(&mut self, set: Set, good: Set) -> Outcome<()> {
        let bad = self.space.difference(set, good)?;
        if bad.is_empty() { Ok(()) } else { Err(Abort::Fails(bad)) }
    }

    pub fn moves(&mut self, group: usize, admission: Admission, from: Set) -> Outcome<Vec<Moves>> {
        self.model.moves(&mut self.space, group, admission, from)
    }

    pub fn image(&mut self, moves: &[Moves]) -> Outcome {
        moves.iter().try_fold(Set::EMPTY, |all, moves| {
            let image = self.space.image(moves.from, moves.relation)?;
            self.space.union(all, image)
        })
    }

    pub fn preimage(&mut self, moves: &[Moves], target: Set) -> Outcome {
        moves.iter().try_fold(Set::EMPTY, |all, moves| {
            let sources = self.space.preimage(moves.from, moves.relation, target)?;
            self.space.union(all, sources)
        })
    }

    /// The states of a set that are within all the constraints.
    pub fn constrained(&mut self, set: Set) -> Outcome {
        (0..self.pieces.constraints).try_fold(set, |set, at| self.satisfying(Predicate::Constraint(at), set))
    }

    /// The successors that the model keeps, of states that it has kept. A constraint still holds after a step that
    /// writes nothing that it read, so it is not asked, and the set need not have its parts.
    pub fn kept(&mut self, group: usize, from: Set) -> Outcome {
        let moves = self.moves(group, Admission::Kept, from)?;
        let mut image = self.image(&moves)?;
        for at in 0..self.pieces.constraints {
            if !image.is_empty() && self.model.may_break(group, at) {
                image = self.satisfying(Predicate::Constraint(at), image)?;
            }
        }
        Ok(image)
    }

    /// Checks all that is to be checked of some kept states and of the steps from them. Gives their kept successors,
    /// but for those that are known. As in TLC, a successor that is not kept must still satisfy the invariants.
    pub fn examine(&mut self, set: Set, known: Set, deadlock: Deadlock) -> Outcome {
        self.require(Predicate::Invariants, set)?;
        let (mut stuck, mut taken, mut kept) = (set, Set::EMPTY, Set::EMPTY);
        for group in 0..self.pieces.groups {
            let moves = self.moves(group, Admission::Taken, set)?;
            if deadlock == Deadlock::Forbidden && !stuck.is_empty() {
                let enabled = self.preimage(&moves, Set::ALL)?;
                stuck = self.space.difference(stuck, enabled)?;
            }
            let image = self.image(&moves)?;
            let new = self.space.difference(image, known)?;
            if !new.is_empty() {
                let (within, own) = (self.constrained(new)?, self.kept(group, set)?);
                let (own, rejected) = (self.space.intersection(own, within)?, self.space.difference(new, own)?);
                (taken, kept) = (self.space.union(taken, rejected)?, self.space.union(kept, own)?);
            }
        }
        if deadlock == Deadlock::Forbidden {
            self.forbid(stuck, Set::EMPTY)?;
        }
        self.require(Predicate::Invariants, taken)?;
        Ok(kept)
    }

    pub fn is_crowded(&self) -> bool {
        self.space.forest.node_bytes() > self.threshold
    }

    /// Collects garbage if there may be much. All sets but the roots and the model's own are then void.
    pub fn tidy(&mut self, roots: &[Set]) {
        if self.is_crowded() {
            self.collect(roots);
        }
    }

    pub fn collect(&mut self, roots: &[Set]) {
        self.space.forest.collect([roots, &self.model.roots()].concat());
        let forest = &self.space.forest;
        self.threshold = (forest.room / 2).max(forest.node_bytes() + forest.room / 8);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deadlock {
    Allowed,
    Forbidden,
}
