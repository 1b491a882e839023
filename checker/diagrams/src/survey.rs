//! A look at some single states, which finds the parts that states have and those that each group touches.
//!
//! It goes on from a state only if that has a part with a code not seen before, as in iterated width (Lipovetzky and
//! Geffner, 2012). That soon comes to the far end of a pipeline. Random walks from those states find what takes two
//! things at once.

use fixedbitset::FixedBitSet;
use primed_system::relational::{Code, Cube, Outcome, Pieces, Probe, Relational};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

#[derive(Clone, Default)]
struct Touched {
    all: FixedBitSet,
    written: FixedBitSet,
}

struct Surveyor<'a> {
    model: &'a mut dyn Relational,
    groups: Vec<Touched>,
    constraints: Vec<Touched>,
    codes: FxHashSet<(u32, Code)>,
    novel: Vec<Vec<Code>>,
    /// The evaluations that it may still make.
    allowance: usize,
}

fn noted(probe: Outcome<Probe>, touched: &mut Touched) -> Outcome<Vec<Cube>> {
    let probe = probe?;
    touched.written.extend(probe.writes.iter().flatten().map(|write| write.0 as usize));
    touched.all.extend(probe.reads.iter().map(|part| *part as usize));
    touched.all.union_with(&touched.written);
    Ok(probe.writes)
}

impl Surveyor<'_> {
    fn steps(&mut self, group: usize, state: &[Code]) -> Outcome<Vec<Cube>> {
        self.allowance = self.allowance.saturating_sub(1);
        noted(self.model.probe_group(group, state), &mut self.groups[group])
    }

    /// The successor, if it is within the constraints.
    fn visit(&mut self, state: &[Code], writes: &Cube) -> Outcome<Option<Vec<Code>>> {
        let mut state = state.to_vec();
        state.resize(self.model.parts(), 0);
        writes.iter().for_each(|(part, code)| state[*part as usize] = *code);
        for (at, touched) in self.constraints.iter_mut().enumerate() {
            self.allowance = self.allowance.saturating_sub(1);
            if noted(self.model.probe_constraint(at, &state), touched)?.is_empty() {
                return Ok(None);
            }
        }
        if writes.iter().filter(|write| self.codes.insert(**write)).count() > 0 {
            self.novel.push(state.clone());
        }
        Ok(Some(state))
    }

    fn widen(&mut self, next: &mut usize) -> Outcome<()> {
        while let Some(state) = self.novel.get(*next).filter(|_| self.allowance > 0).cloned() {
            *next += 1;
            for group in 0..self.groups.len() {
                for writes in self.steps(group, &state)? {
                    if writes.iter().any(|write| !self.codes.contains(write)) {
                        self.visit(&state, &writes)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn walk(&mut self, rng: &mut SmallRng) -> Outcome<()> {
        let Some(mut state) = self.novel.choose(rng).filter(|_| !self.groups.is_empty()).cloned() else {
            self.allowance = 0;
            return Ok(());
        };
        for _ in 0..(8 * self.groups.len()).min(self.allowance) {
            if let Some(writes) = self.steps(rng.random_range(0..self.groups.len()), &state)?.choose(rng) {
                state = self.visit(&state, writes)?.unwrap_or(state);
            }
        }
        Ok(())
    }
}

/// The parts that each group touches, with those of the constraints that it may break. It starts from states that
/// seem to be reachable. The model may have more parts afterwards.
pub fn footprints(
    model: &mut dyn Relational,
    pieces: &Pieces,
    starts: Vec<Vec<Code>>,
    effort: usize,
) -> Outcome<Vec<Vec<u32>>> {
    let [groups, constraints] = [pieces.groups, pieces.constraints].map(|count| vec![Touched::default(); count]);
    let codes = FxHashSet::default();
    let mut surveyor = Surveyor { model, groups, constraints, codes, novel: starts, allowance: effort };
    let (mut rng, mut next) = (SmallRng::seed_from_u64(pieces.groups as u64), 0);
    surveyor.widen(&mut next)?;
    surveyor.allowance = (100 * pieces.groups).min(effort / 4);
    while surveyor.allowance > 0 {
        surveyor.walk(&mut rng)?;
    }
    surveyor.allowance = effort / 2;
    surveyor.widen(&mut next)?;
    let footprint = |group: &Touched| {
        let broken = surveyor.constraints.iter().filter(|constraint| !constraint.all.is_disjoint(&group.written));
        let parts: FixedBitSet = broken.chain([group]).flat_map(|touched| touched.all.ones()).collect();
        parts.ones().map(|part| part as u32).collect()
    };
    Ok(surveyor.groups.iter().map(footprint).collect())
}
