//! CTL on the reachable set, over the fair paths (Kesten, Pnueli and Raviv, 1998).

use primed_ctl::{StateSets, fairly, satisfying, violating};
use primed_system::relational::{Abort, Admission, Moves, Outcome, Predicate, Set, Sets};
use primed_system::{Ctl, Ltl, Paths};

use crate::steps::Steps;
use crate::trace::{Path, back};

/// A formula that must hold in every initial state.
pub struct Temporal {
    formula: Ctl,
    fairness: Vec<Streett>,
}

/// A path comes to one of the goals again and again, or else stays in some states from some point on.
#[derive(Default)]
struct Streett {
    states: Vec<Ctl>,
    steps: Vec<u32>,
    or_stays: Option<Ctl>,
}

fn on_states(formula: &Ltl) -> Option<Ctl> {
    let all = |parts: &[Ltl]| parts.iter().map(on_states).collect::<Option<Vec<_>>>();
    match formula {
        Ltl::True => Some(Ctl::And(Vec::new())),
        Ltl::False => Some(Ctl::Or(Vec::new())),
        Ltl::State(label) => Some(Ctl::Atom(*label)),
        Ltl::Not(inner) => on_states(inner).map(|inner| !inner),
        Ltl::And(parts) => all(parts).map(Ctl::And),
        Ltl::Or(parts) => all(parts).map(Ctl::Or),
        _ => None,
    }
}

impl Streett {
    fn add(&mut self, alternative: &Ltl) -> Option<()> {
        match alternative {
            Ltl::Or(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            Ltl::Always(inner) if let Ltl::Eventually(goal) = &**inner => match **goal {
                Ltl::Step(label) => self.steps.push(label),
                _ => self.states.push(on_states(goal)?),
            },
            Ltl::Eventually(inner) if let (Ltl::Always(stays), None) = (&**inner, &self.or_stays) => {
                self.or_stays = Some(on_states(stays)?);
            }
            _ => return None,
        }
        Some(())
    }
}

impl Temporal {
    /// `None` if what is assumed of the paths is more than weak and strong fairness can say.
    pub fn new(formula: Ctl, assumed: &[Ltl]) -> Option<Self> {
        let (mut fairness, mut pending) = (Vec::new(), Vec::from_iter(assumed));
        while let Some(assumption) = pending.pop() {
            match assumption {
                Ltl::True => {}
                Ltl::And(parts) => pending.extend(parts),
                _ => fairness.push_mut(Streett::default()).add(assumption)?,
            }
        }
        Some(Self { formula, fairness })
    }
}

/// The same, as sets.
struct Pair {
    states: Set,
    steps: Vec<Moves>,
    or_stays: Set,
}

pub struct Graph<'a, 'b> {
    steps: &'a mut Steps<'b>,
    reached: Set,
    moves: Vec<Moves>,
    pairs: Vec<Pair>,
    fair: Option<Set>,
}

/// Where a formula is false: the way there, and the number of the innermost part that this shows to be.
pub struct Refutation {
    pub path: Path,
    pub subformula: u32,
}

impl<'a, 'b> Graph<'a, 'b> {
    pub fn new(steps: &'a mut Steps<'b>, reached: Set) -> Outcome<Self> {
        let mut graph = Self { steps, reached, moves: Vec::new(), pairs: Vec::new(), fair: None };
        graph.moves = graph.all_moves(Admission::Kept)?;
        let enabled = graph.pre_image(&reached)?;
        let stuck = graph.complement(&enabled)?;
        graph.moves.push(Moves { from: stuck, relation: Set::ALL });
        Ok(graph)
    }

    fn all_moves(&mut self, admission: Admission) -> Outcome<Vec<Moves>> {
        let each = (0..self.steps.pieces.groups).map(|group| self.steps.moves(group, admission, self.reached));
        Ok(each.collect::<Outcome<Vec<_>>>()?.concat().into_iter().filter(|moves| !moves.relation.is_empty()).collect())
    }

    pub fn refute(&mut self, temporal: &Temporal, initial: Set) -> Outcome<Option<Refutation>> {
        (self.pairs, self.fair) = (Vec::new(), None);
        for Streett { states, steps, or_stays } in &temporal.fairness {
            let steps =
                steps.iter().map(|label| self.all_moves(Admission::Labelled(*label))).collect::<Outcome<Vec<_>>>()?;
            let states = satisfying(self, &Ctl::Or(states.clone()))?;
            let or_stays = or_stays.as_ref().map_or(Ok(Set::EMPTY), |stays| satisfying(self, stays))?;
            self.pairs.push(Pair { states, steps: steps.concat(), or_stays });
        }
        let bad = violating(self, &temporal.formula).and_then(|bad| self.and(&bad, &initial))?;
        (!bad.is_empty()).then(|| self.witness(&temporal.formula, bad)).transpose()
    }

    /// The states at each distance from a set, up to the first that are in the goal, and those of them that are.
    fn layers(&mut self, start: Set, goal: Set) -> Outcome<(Vec<Set>, Set)> {
        let (mut layers, mut seen, mut frontier) = (vec![start], start, start);
        while !frontier.is_empty() && self.and(&frontier, &goal)?.is_empty() {
            let space = &mut self.steps.space;
            let from = |moves: &Moves| Ok(Moves { from: space.intersection(moves.from, frontier)?, ..*moves });
            let moves = self.moves.iter().map(from).collect::<Outcome<Vec<_>>>()?;
            let (image, unseen) = (self.steps.image(&moves)?, self.complement(&seen)?);
            frontier = self.and(&image, &unseen)?;
            seen = self.or(&seen, &frontier)?;
            layers.push(frontier);
        }
        Ok((layers, self.and(&frontier, &goal)?))
    }

    pub fn path_to(&mut self, start: Set, goal: Set) -> Outcome<Path> {
        self.layers(start, goal).and_then(|(layers, ends)| back(self.steps, &layers, ends))
    }

    /// Follows a formula that is false in all of some states for as long as one path can show why.
    fn witness(&mut self, mut formula: &Ctl, mut bad: Set) -> Outcome<Refutation> {
        let (mut layers, mut subformula) = (vec![bad], 0);
        loop {
            match formula {
                Ctl::Numbered(number, inner) => (subformula, formula) = (*number, inner),
                Ctl::And(parts) => {
                    for part in parts {
                        let own = violating(self, part).and_then(|own| self.and(&own, &bad))?;
                        if !own.is_empty() {
                            (formula, bad) = (part, own);
                            break;
                        }
                    }
                }
                // A path may come back to a state, so only the first of these is followed.
                Ctl::Always(Paths::All, inner) if layers.len() == 1 => {
                    let goal = violating(self, inner).and_then(|goal| fairly(self, &goal))?;
                    (layers, bad) = self.layers(bad, goal)?;
                    formula = inner;
                }
                _ => return Ok(Refutation { path: back(self.steps, &layers, bad)?, subformula }),
            }
        }
    }
}

impl StateSets for Graph<'_, '_> {
    type Set = Set;
    type Error = Abort;

    fn all(&mut self) -> Outcome {
        Ok(self.reached)
    }

    fn atom(&mut self, label: u32) -> Outcome {
        self.steps.satisfying(Predicate::Atom(label), self.reached)
    }

    fn complement(&mut self, set: &Set) -> Outcome {
        self.steps.space.difference(self.reached, *set)
    }

    fn and(&mut self, a: &Set, b: &Set) -> Outcome {
        self.steps.space.intersection(*a, *b)
    }

    fn or(&mut self, a: &Set, b: &Set) -> Outcome {
        self.steps.space.union(*a, *b)
    }

    fn pre_image(&mut self, set: &Set) -> Outcome {
        self.steps.preimage(&self.moves, *set)
    }

    /// Each group goes on from what those before it have found, which keeps the sets far smaller.
    fn reaching(&mut self, within: &Set, goal: &Set) -> Outcome {
        let (mut set, mut before, space) = (*goal, Set::EMPTY, &mut self.steps.space);
        while set != std::mem::replace(&mut before, set) {
            for moves in &self.moves {
                let sources = space.preimage(moves.from, moves.relation, set)?;
                set = space.intersection(sources, *within).and_then(|sources| space.union(set, sources))?;
            }
            self.moves.reverse();
        }
        Ok(set)
    }

    /// Drops the states that cannot meet a condition until none is left. Each bottom component is then fair.
    fn staying(&mut self, within: &Set) -> Outcome {
        let (mut set, mut before) = (*within, Set::EMPTY);
        while set != std::mem::replace(&mut before, set) {
            set = self.pre_image(&set).and_then(|sources| self.and(&set, &sources))?;
            for at in 0..self.pairs.len() {
                let Pair { states, or_stays, .. } = self.pairs[at];
                let sources = self.steps.preimage(&self.pairs[at].steps, set)?;
                let goal = self.or(&sources, &states).and_then(|goal| self.and(&goal, &set))?;
                let kept = self.reaching(&set, &goal).and_then(|reaching| self.or(&reaching, &or_stays))?;
                set = self.and(&set, &kept)?;
            }
        }
        self.reaching(within, &set)
    }

    fn fair(&mut self) -> Outcome {
        match self.fair {
            _ if self.pairs.is_empty() => self.all(),
            Some(fair) => Ok(fair),
            None => self.staying(&{ self.reached }).inspect(|fair| self.fair = Some(*fair)),
        }
    }
}
