//! Diagrams over the parts of a model's states, in one order.

use primed_system::relational::{Abort, Code, Cube, Outcome, Set, Sets};
use rand::Rng;

use crate::forest::{Forest, Level};

pub struct Space<'a> {
    pub forest: Forest<'a>,
    /// The parts, from the root down.
    order: Vec<u32>,
    positions: Vec<u32>,
    /// The sets at hand say nothing of the positions before this.
    pub top: usize,
    /// The last state that was picked. It gives the next one the codes that its set says nothing of.
    picked: Vec<Code>,
}

impl<'a> Space<'a> {
    pub fn new(forest: Forest<'a>, order: Vec<u32>) -> Self {
        let mut positions = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(part, position)| positions[*part as usize] = position);
        Self { forest, picked: vec![0; order.len()], order, positions, top: 0 }
    }

    pub fn parts(&self) -> usize {
        self.order.len()
    }

    pub fn position(&self, part: u32) -> usize {
        self.positions[part as usize] as usize
    }

    fn within(&self, set: Set) -> Outcome {
        let position = self.forest.node(set).level as usize / 2;
        if position < self.top { Err(Abort::Reaches(self.order[position])) } else { Ok(set) }
    }

    fn binary(&mut self, a: Set, b: Set, operation: impl Fn(&mut Forest<'a>, Set, Set) -> Set) -> Outcome {
        let (a, b) = (self.within(a)?, self.within(b)?);
        let result = operation(&mut self.forest, a, b);
        self.forest.checked(result)
    }

    pub fn image(&mut self, set: Set, relation: Set) -> Outcome {
        self.binary(set, relation, Forest::image)
    }

    pub fn preimage(&mut self, set: Set, relation: Set, target: Set) -> Outcome {
        self.binary(set, relation, |forest, set, relation| forest.preimage(set, relation, target))
    }

    pub fn singleton(&mut self, state: &[Code]) -> Outcome {
        let codes = state.iter().copied().chain(std::iter::repeat(0));
        self.cube(&(0..self.parts() as u32).zip(codes).collect::<Cube>(), &[])
    }

    /// The states that come of taking one cube of each list in turn.
    pub fn product(&mut self, lists: &[Vec<Cube>]) -> Outcome {
        let mut set = self.singleton(&[])?;
        for cubes in lists {
            let relation = cubes.iter().try_fold(Set::EMPTY, |all, writes| {
                let one = self.cube(&[], writes)?;
                self.union(all, one)
            })?;
            set = self.image(set, relation)?;
        }
        Ok(set)
    }

    fn descend(&mut self, mut set: Set, mut choose: impl FnMut(usize) -> usize) -> &[Code] {
        while let node = self.forest.node(set)
            && let edges @ [_, ..] = self.forest.edges_of(node)
        {
            (self.picked[self.order[node.level as usize / 2] as usize], set) = edges[choose(edges.len())];
        }
        &self.picked
    }

    pub fn sample(&mut self, set: Set, rng: &mut impl Rng) -> Vec<Code> {
        self.descend(set, |count| rng.random_range(0..count)).to_vec()
    }
}

impl Sets for Space<'_> {
    fn union(&mut self, a: Set, b: Set) -> Outcome {
        self.binary(a, b, Forest::union)
    }

    fn intersection(&mut self, a: Set, b: Set) -> Outcome {
        self.binary(a, b, Forest::intersection)
    }

    fn difference(&mut self, a: Set, b: Set) -> Outcome {
        self.binary(a, b, Forest::difference)
    }

    fn cube(&mut self, reads: &[(u32, Code)], writes: &[(u32, Code)]) -> Outcome {
        let sides = reads.iter().map(|read| (read, 0)).chain(writes.iter().map(|write| (write, 1)));
        let level = |((part, code), side): (&(u32, Code), Level)| {
            Ok((2 * self.positions.get(*part as usize).ok_or(Abort::Relayout)? + side, *code))
        };
        let mut levels = sides.map(level).collect::<Outcome<Vec<_>>>()?;
        levels.sort_unstable();
        // Evaluation is slow beside an edge, and each cube comes of one.
        self.forest.goes_on(128 + levels.len() as u32);
        let cube = levels.into_iter().rev().fold(Set::ALL, |below, (level, code)| {
            self.forest.stack.push((code, below));
            self.forest.make(level, self.forest.stack.len() - 1, Set::EMPTY)
        });
        self.forest.checked(cube).and_then(|cube| self.within(cube))
    }

    fn pick(&mut self, set: Set) -> &[Code] {
        self.descend(set, |_| 0)
    }
}
