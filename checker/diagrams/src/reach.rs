//! The search in one order of the parts.

use num_bigint::BigUint;
use primed_system::relational::{Abort, Code, Outcome, Predicate, Relational, Set, Sets};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::saturation::Saturation;
use crate::steps::Steps;
use crate::temporal::Graph;
use crate::trace::{self, Pace};
use crate::{Answer, Findings, Length, Request};

/// So many states of a set start a survey.
const SAMPLES: usize = 8;

pub fn some_candidates(model: &dyn Relational) -> Vec<Vec<Code>> {
    let mut rng = SmallRng::seed_from_u64(0);
    let mut candidate = || {
        let mut state = vec![0; model.parts()];
        for cubes in model.candidates() {
            cubes.choose(&mut rng)?.iter().for_each(|(part, code)| state[*part as usize] = *code);
        }
        Some(state)
    };
    let mut candidates: Vec<_> = (0..SAMPLES).filter_map(|_| candidate()).collect();
    candidates.dedup();
    candidates
}

pub struct Attempt<'a> {
    steps: Steps<'a>,
    saturation: Saturation,
    request: &'a Request<'a>,
    initial: Set,
    reached: Set,
    /// The number of states in that.
    pub found: BigUint,
}

impl<'a> Attempt<'a> {
    pub fn new(steps: Steps<'a>, footprints: &[Vec<u32>], request: &'a Request<'a>) -> Self {
        let saturation = Saturation::new(&steps, footprints);
        Self { steps, saturation, request, initial: Set::EMPTY, reached: Set::EMPTY, found: BigUint::ZERO }
    }

    /// Gives up if the reachable set takes more than about so much work.
    pub fn run(&mut self, work: u64, findings: &mut Findings) -> Outcome<Answer> {
        self.steps.space.forest.budget = work.saturating_mul(4);
        let answer = self.answer(work, findings);
        if matches!(answer, Err(Abort::Relayout)) && !self.reached.is_empty() {
            // The last state that was picked is near whatever had the new part.
            let mut rng = SmallRng::seed_from_u64(self.steps.space.parts() as u64);
            findings.samples = vec![self.steps.space.pick(Set::ALL).to_vec()];
            findings.samples.extend((0..SAMPLES).map(|_| self.steps.space.sample(self.reached, &mut rng)));
        }
        answer
    }

    fn answer(&mut self, work: u64, findings: &mut Findings) -> Outcome<Answer> {
        let steps = &mut self.steps;
        let candidates = steps.space.product(steps.model.candidates())?;
        let initial = match steps.satisfying(Predicate::Initial, candidates) {
            Err(Abort::Fails(bad)) => return Ok(Answer::BadCandidate(steps.space.pick(bad).to_vec())),
            initial => initial?,
        };
        let kept = steps.constrained(initial).and_then(|kept| {
            steps.require(Predicate::Invariants, initial)?;
            steps.require(Predicate::Initially, initial).map(|()| kept)
        });
        self.initial = match kept {
            Err(Abort::Fails(bad)) => {
                return Ok(Answer::Flawed(vec![steps.space.pick(bad).to_vec()], Length::Shortest));
            }
            kept => kept?,
        };
        self.reached = self.initial;
        match self.explore(work, findings) {
            Err(Abort::Fails(_)) => self.explain(),
            answer => answer,
        }
    }

    fn explore(&mut self, most: u64, findings: &mut Findings) -> Outcome<Answer> {
        /// In trials, the work between two reports of progress.
        const ROUND: u64 = 32;
        /// The same, before the first look for a violation.
        const FIRST_LOOK: u64 = 16;
        let (deadlock, trial) = (self.request.deadlock, self.request.tuning.trial);
        let (mut next_look, mut longest) = (FIRST_LOOK * trial, ROUND * trial);
        loop {
            let done = self.steps.space.forest.work;
            let round = done.max(trial).min(longest);
            let (reached, is_closed) = self.saturation.run(&mut self.steps, self.reached, round)?;
            let has_grown = std::mem::replace(&mut self.reached, reached) != reached;
            // It may take longer than a round to see that nothing is left to add.
            longest = longest.saturating_mul(if has_grown { 1 } else { 2 });
            self.found = self.steps.space.forest.count(reached);
            findings.most = self.found.clone().max(std::mem::take(&mut findings.most));
            (self.request.progress)(&findings.most);
            let was_crowded = self.steps.is_crowded();
            self.steps.tidy(&[self.initial, reached]);
            if is_closed {
                self.steps.space.forest.budget = u64::MAX;
                let missed = self.steps.examine(reached, reached, deadlock)?;
                if missed.is_empty() {
                    return self.temporal();
                }
                self.reached = self.steps.space.union(reached, missed)?;
            } else if was_crowded && !has_grown && self.steps.space.forest.work < done + round {
                return Err(Abort::Memory);
            } else if self.steps.space.forest.work > most {
                return Err(Abort::Budget);
            } else if let before = self.steps.space.forest.work
                && before >= next_look
            {
                // Saturation may never end, or never get to the steps that matter.
                self.steps.require(Predicate::Invariants, reached)?;
                if let Some(path) = self.search(Pace::Breadth, before / 8)? {
                    return Ok(Answer::Flawed(path, Length::Shortest));
                }
                next_look = 2 * before + 4 * (self.steps.space.forest.work - before);
            }
        }
    }

    fn temporal(&mut self) -> Outcome<Answer> {
        if !self.request.formulas.is_empty() {
            self.steps.collect(&[self.initial, self.reached]);
            let mut graph = Graph::new(&mut self.steps, self.reached)?;
            for (at, formula) in self.request.formulas.iter().enumerate() {
                match graph.refute(formula, self.initial) {
                    Ok(None) => {}
                    Ok(Some(refutation)) => return Ok(Answer::Refuted(at, refutation)),
                    Err(Abort::Fails(bad)) => return Ok(Answer::BadLabel(graph.path_to(self.initial, bad)?)),
                    Err(abort) => return Err(abort),
                }
            }
        }
        Ok(Answer::Holds(self.found.clone()))
    }

    /// `None` if it finds nothing within so much work, or within the memory.
    fn search(&mut self, pace: Pace, work: u64) -> Outcome<Option<trace::Path>> {
        let (roots, forest) = ([self.initial, self.reached], &mut self.steps.space.forest);
        let budget = std::mem::replace(&mut forest.budget, forest.work.saturating_add(work));
        let path = trace::find(&mut self.steps, self.initial, self.request.deadlock, pace, &roots);
        self.steps.space.forest.budget = budget;
        if let Err(Abort::Budget | Abort::Memory) = path {
            self.steps.collect(&roots);
            return Ok(None);
        }
        path
    }

    /// Something is known to be wrong.
    fn explain(&mut self) -> Outcome<Answer> {
        let patience = 4 * self.steps.space.forest.work + 32 * self.request.tuning.trial;
        for (pace, work, length) in
            [(Pace::Breadth, patience, Length::Shortest), (Pace::Chained, u64::MAX, Length::Any)]
        {
            if let Some(path) = self.search(pace, work)? {
                return Ok(Answer::Flawed(path, length));
            }
        }
        Err(Abort::Memory)
    }
}
