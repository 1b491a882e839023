//! Shows why a formula is false, as far as one path can.
//!
//! A path shows that some path exists: that `EF(p)` is true, or that `AG(p)` is false. It then goes on with the reason
//! for what holds at its end. It stops at an atom, at a loop, or at a claim about all paths.

use fixedbitset::FixedBitSet;
use primed_liveness::Aborted;
use primed_system::{Ctl, Paths};

use crate::sets::{fairly, satisfying, violating};
use crate::{Explicit, StateSets};

/// What a numbered part of the formula is at one position of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub part: u32,
    pub holds: bool,
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// From an initial state.
    pub states: Vec<u32>,
    /// The position to which the last state steps back, if the path goes on for ever.
    pub loop_start: Option<usize>,
    /// The parts that the path has been followed down to. With a loop, each is so from its position on.
    pub facts: Vec<Fact>,
}

/// `None` if the formula holds in every initial state.
pub fn counterexample(sets: &mut Explicit, formula: &Ctl) -> Result<Option<Counterexample>, Aborted> {
    let wrong = violating(sets, formula)?;
    let starts: Vec<u32> = sets.graph.initial_states().filter(|state| wrong.contains(*state as usize)).collect();
    let Some(first) = starts.first() else { return Ok(None) };
    let found = Counterexample { states: vec![*first], loop_start: None, facts: Vec::new() };
    let mut walk = Walk { sets, found, starts };
    walk.show(formula, false)?;
    Ok(Some(walk.found))
}

/// Whether a path can go on to show that the formula has this truth.
fn has_path(formula: &Ctl, truth: bool) -> bool {
    match formula {
        Ctl::Atom(_) => false,
        Ctl::Numbered(_, inner) => has_path(inner, truth),
        Ctl::Not(inner) => has_path(inner, !truth),
        Ctl::And(parts) | Ctl::Or(parts) => parts.iter().any(|part| has_path(part, truth)),
        Ctl::Next(paths, _) | Ctl::Eventually(paths, _) | Ctl::Always(paths, _) | Ctl::Until(paths, ..) => {
            truth == (*paths == Paths::Some)
        }
    }
}

struct Walk<'a, 'g> {
    sets: &'a mut Explicit<'g>,
    found: Counterexample,
    /// Until the path depends on its first state: all those that would do, so that it can be the shortest.
    starts: Vec<u32>,
}

impl Walk<'_, '_> {
    fn here(&self) -> u32 {
        self.found.states[self.found.states.len() - 1]
    }

    fn states(&mut self, formula: &Ctl, truth: bool) -> Result<FixedBitSet, Aborted> {
        if truth { satisfying(self.sets, formula) } else { violating(self.sets, formula) }
    }

    /// Notes the truth of the formula at the end of the path, without going into it.
    fn note(&mut self, formula: &Ctl, holds: bool) {
        match formula {
            Ctl::Numbered(part, _) => {
                self.found.facts.push(Fact { part: *part, holds, position: self.found.states.len() - 1 });
            }
            Ctl::Not(inner) => self.note(inner, !holds),
            _ => {}
        }
    }

    /// Goes on to a state in `goal` that has a fair path, and says whether there is one.
    fn go(&mut self, within: &FixedBitSet, goal: &FixedBitSet) -> Result<bool, Aborted> {
        let goal = fairly(self.sets, goal)?;
        let from = if self.starts.is_empty() { vec![self.here()] } else { std::mem::take(&mut self.starts) };
        let Some(path) = self.sets.steps.path(&from, within, &goal)? else { return Ok(false) };
        self.found.states.pop();
        self.found.states.extend(path);
        Ok(true)
    }

    /// Ends the path with a fair loop, on the way to which and in which the formula keeps its truth.
    fn stay(&mut self, formula: &Ctl, truth: bool) -> Result<(), Aborted> {
        self.note(formula, truth);
        let within = self.states(formula, truth)?;
        self.go(&within, &self.sets.steps.on_fair_cycles(&within)?)?;
        if let Some(cycle) = self.sets.steps.cycle(self.here(), &within)? {
            self.found.loop_start = Some(self.found.states.len() - 1);
            self.found.states.extend(&cycle[1..]);
        }
        Ok(())
    }

    /// All the parts have this truth. The path can follow only one of them.
    fn show_all(&mut self, parts: &[&Ctl], truth: bool) -> Result<(), Aborted> {
        match parts.iter().find(|part| has_path(part, truth)) {
            Some(part) => self.show(part, truth),
            None => parts.iter().try_for_each(|part| self.show(part, truth)),
        }
    }

    /// The formula has this truth at the end of the path.
    fn show(&mut self, formula: &Ctl, truth: bool) -> Result<(), Aborted> {
        if matches!(formula, Ctl::And(_) | Ctl::Or(_) | Ctl::Next(..)) {
            self.starts.clear();
        }
        match (formula, truth) {
            (Ctl::Numbered(_, inner), _) => {
                let known = self.found.facts.len();
                self.show(inner, truth)?;
                if self.found.facts.len() == known {
                    self.note(formula, truth);
                }
            }
            (Ctl::Not(inner), _) => self.show(inner, !truth)?,
            (Ctl::And(parts), true) | (Ctl::Or(parts), false) => self.show_all(&Vec::from_iter(parts), truth)?,
            (Ctl::And(parts), false) | (Ctl::Or(parts), true) => {
                let (with_paths, others) = parts.iter().partition::<Vec<_>, _>(|part| has_path(part, truth));
                for part in with_paths.into_iter().chain(others) {
                    if self.states(part, truth)?.contains(self.here() as usize) {
                        return self.show(part, truth);
                    }
                }
            }
            (Ctl::Next(Paths::Some, inner), true) | (Ctl::Next(Paths::All, inner), false) => {
                let goal = self.states(inner, truth).and_then(|goal| fairly(self.sets, &goal))?;
                let next = self.sets.steps.successors(self.here()).find(|state| goal.contains(*state as usize));
                self.found.states.extend(next);
                self.show(inner, truth)?;
            }
            (Ctl::Eventually(Paths::Some, inner), true) | (Ctl::Always(Paths::All, inner), false) => {
                let (all, goal) = (self.sets.all()?, self.states(inner, truth)?);
                self.go(&all, &goal)?;
                self.show(inner, truth)?;
            }
            (Ctl::Always(Paths::Some, inner), true) | (Ctl::Eventually(Paths::All, inner), false) => {
                self.stay(inner, truth)?
            }
            (Ctl::Until(Paths::Some, within, goal), true) => {
                let (states, last) = (self.states(within, true)?, self.states(goal, true)?);
                self.go(&states, &last)?;
                self.show(goal, true)?;
            }
            (Ctl::Until(Paths::All, within, goal), false) => {
                let (outside, waiting) = (self.states(within, false)?, self.states(goal, false)?);
                if self.go(&waiting, &(&outside & &waiting))? {
                    self.show_all(&[within, goal], false)?;
                } else {
                    self.stay(goal, false)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
