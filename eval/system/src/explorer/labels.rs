//! Gives states and steps the truth of each atom of the temporal formulas.

use primed_cache::{Batch, MOST_ROWS};
use primed_interp::{Detail, Machine, Res};
use primed_system::{Rows, States, Successors};
use primed_value::Value;
use rustc_hash::FxHashSet;

use super::cached::Plans;
use super::{Explorer, trimmed};
use crate::admit::Purpose;
use crate::flaw::Ruling;
use crate::judge::Predicates;
use crate::parts::Parts;
use crate::plan::Plan;

/// The labels of some states or steps, as bits.
#[derive(Default)]
struct Labels {
    words: Vec<u64>,
    width: usize,
    count: usize,
}

impl Labels {
    fn new(labels: usize) -> Self {
        Self { words: Vec::new(), width: labels.div_ceil(64), count: 0 }
    }

    fn get(&self, at: usize) -> &[u64] {
        &self.words[at * self.width..][..self.width]
    }

    /// Adds so many rows. `truths` has the row and the number of each label that holds.
    fn add(&mut self, rows: usize, truths: impl Iterator<Item = (usize, usize)>) {
        let first = self.count;
        self.count += rows;
        self.words.resize(self.count * self.width, 0);
        truths.for_each(|(row, label)| self.set(first + row, label));
    }

    fn set(&mut self, row: usize, label: usize) {
        self.words[row * self.width + label / 64] |= 1 << (label % 64);
    }
}

/// Some states, each with its stuttering step and then one step to each other successor.
struct Neighbourhood {
    sources: Vec<usize>,
    targets: Rows,
    /// The places of the stuttering steps that the model takes.
    repeats: Vec<usize>,
    of_states: Labels,
    of_steps: Labels,
}

impl Neighbourhood {
    /// The steps come with the places of their states, in order, and are all of one width.
    fn new<'a>(parts: &Parts, states: States, steps: impl Iterator<Item = (usize, &'a [u64])>) -> Self {
        let (mut sources, mut targets, mut seen, mut steps) =
            (Vec::new(), Rows::default(), FxHashSet::default(), steps.peekable());
        let mut repeats = Vec::new();
        for (source, state) in states.iter().enumerate() {
            let stutter = sources.len();
            sources.push(source);
            targets.push(state);
            seen.clear();
            while let Some((_, successor)) = steps.next_if(|(from, _)| *from == source) {
                if trimmed(successor) == trimmed(state) {
                    repeats.push(stutter);
                } else if seen.insert(successor) {
                    sources.push(source);
                    targets.push(successor);
                }
            }
        }
        Self {
            sources,
            targets,
            repeats,
            of_states: Labels::new(parts.state_labels.len()),
            of_steps: Labels::new(parts.step_label_count()),
        }
    }

    /// Adds the label that no term gives, once the steps have the others.
    fn with_repeats(mut self, parts: &Parts) -> Self {
        if let Some(label) = parts.repeats.last() {
            self.repeats.iter().for_each(|step| self.of_steps.set(*step, *label as usize));
        }
        self
    }

    /// The labels of one state, and the target and the labels of each of its steps.
    fn of(&self, source: usize) -> (&[u64], Vec<[&[u64]; 2]>) {
        let steps = (0..self.sources.len()).filter(|at| self.sources[*at] == source);
        (self.of_states.get(source), steps.map(|at| [trimmed(self.targets.get(at)), self.of_steps.get(at)]).collect())
    }
}

impl Explorer {
    /// `None` if the evaluator must look at one of the states.
    pub(super) fn label_cached(&mut self, states: States, out: &mut Successors) -> Option<()> {
        let images = self.representatives(states).ok()?;
        let states = images.as_ref().map_or(states, Rows::states);
        let cached = self.cached_neighbourhood(states)?;
        for at in self.sample(states) {
            let plain = self.plain_neighbourhood(states.get(at));
            self.agreed(plain.map(|plain| plain.of(0) == cached.of(at)))?;
        }
        out.tentatively(|out| self.hand_over(&cached, out).is_ok()).then_some(())
    }

    pub(super) fn label_plainly(&mut self, state: &[u64], out: &mut Successors) -> Ruling {
        let images = self.representatives(States::one(state)).map_err(|_| self.fault())?;
        let neighbourhood = self.plain_neighbourhood(images.as_ref().map_or(state, |images| images.get(0)))?;
        self.hand_over(&neighbourhood, out).map_err(|_| self.fault())
    }

    /// In a quotient the canonical images are labelled, since the permutations of the edges lead to those.
    fn representatives(&mut self, states: States) -> Res<Option<Rows>> {
        if !self.common.setup.has_quotient {
            return Ok(None);
        }
        let mut images = Rows::default();
        states.iter().try_for_each(|state| self.keys.of(&mut self.m, state).map(|image| images.push(image)))?;
        Ok(Some(images))
    }

    fn hand_over(&mut self, labelled: &Neighbourhood, out: &mut Successors) -> Res<()> {
        let (mut words, identity) = (Vec::new(), self.common.space.group.identity());
        for (at, (source, target)) in labelled.sources.iter().zip(labelled.targets.iter()).enumerate() {
            let is_first = at == 0 || labelled.sources[at - 1] != *source;
            // A view may read the level.
            self.m.run.level = self.level + u64::from(!is_first);
            if is_first {
                if at > 0 {
                    out.next_parent();
                }
                self.add(target, Some(labelled.of_states.get(*source)), 0, out)?;
            }
            if !self.common.setup.has_quotient {
                self.add(target, Some(labelled.of_steps.get(at)), 0, out)?;
                continue;
            }
            let (key, permutation) =
                if is_first { (target, &identity) } else { self.keys.permuted(&mut self.m, target)? };
            words.clear();
            words.extend_from_slice(labelled.of_steps.get(at));
            words.extend(
                permutation.chunks(8).map(|bytes| bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte))),
            );
            out.add(key, &words, 0);
        }
        Ok(())
    }

    fn cached_neighbourhood(&mut self, states: States) -> Option<Neighbourhood> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.run.level = self.level;
        plans.take_steps(m, states, Purpose::Graph)?;
        let Plans { templates, labels, batch, outputs, taken, .. } = plans;
        let atoms = [&self.parts.state_labels, &self.parts.step_labels];
        let [of_state, of_step] = labels.get_or_insert_with(|| atoms.map(|atoms| Plan::truths(m, templates, atoms)));
        let steps = outputs.list().iter().zip(taken.successors().iter()).zip(taken.kept());
        let wants_repeats = !self.parts.repeats.is_empty();
        let steps = steps.filter_map(|((step, successor), is_kept)| {
            let is_wanted = *is_kept || wants_repeats && trimmed(successor) == trimmed(states.get(step.row()));
            is_wanted.then_some((step.row(), successor))
        });
        let mut found = Neighbourhood::new(&self.parts, states, steps);
        let mut ask = |m: &mut Machine, plan: &mut Plan, batch: &mut Batch, labels: &mut Labels| {
            outputs.gather(m, plan, batch)?;
            labels.add(batch.height(), outputs.list().iter().map(|label| (label.row(), label.number())));
            Some(())
        };
        batch.load(&m.packed, states, 0..states.count);
        ask(m, of_state, batch, &mut found.of_states)?;
        for (sources, first) in found.sources.chunks(MOST_ROWS).zip((0..).step_by(MOST_ROWS)) {
            let targets = (found.targets.states(), first..first + sources.len());
            batch.load_steps(&mut m.packed, &mut m.caches, (states, sources.iter().copied()), targets);
            ask(m, of_step, batch, &mut found.of_steps)?;
        }
        Some(found.with_repeats(&self.parts))
    }

    fn plain_neighbourhood(&mut self, state: &[u64]) -> Ruling<Neighbourhood> {
        let (values, mut successors) = (self.unpack(state)?, Rows::default());
        if self.m.world.uses.order {
            let expansion = self.expansions.by_state.get(&values);
            expansion.iter().flat_map(|known| &known.successors).for_each(|successor| successors.push(successor));
        } else {
            let mut steps = Successors::default();
            self.expand_plainly(state, Purpose::Graph, &mut steps)?;
            steps.iter().for_each(|(_, successor, _)| successors.push(successor));
        }
        let mut found =
            Neighbourhood::new(&self.parts, States::one(state), successors.iter().map(|successor| (0, successor)));
        let holding =
            |truths: Vec<bool>| truths.into_iter().enumerate().filter_map(|(label, holds)| holds.then_some((0, label)));
        self.m.run.level = self.level;
        found.of_states.add(1, holding(self.truths(&values, None).map_err(|_| self.fault())?));
        for target in found.targets.iter() {
            let next = self.unpack(target)?;
            found.of_steps.add(1, holding(self.truths(&values, Some(&next)).map_err(|_| self.fault().at(target))?));
        }
        Ok(found.with_repeats(&self.parts))
    }

    /// Of the atoms on a state, or of those on a step.
    pub fn truths(&mut self, state: &[Value], next: Option<&[Value]>) -> Res<Vec<bool>> {
        let (m, parts) = (&mut self.m, &self.parts);
        let compile =
            || [&parts.state_labels, &parts.step_labels].map(|labels| Predicates::new(m, labels, Detail::Traced));
        let predicates = &self.labels.get_or_insert_with(compile)[usize::from(next.is_some())];
        m.load(state, next);
        if let Some(expansion) = self.expansions.by_state.get(state) {
            (m.run.counts, m.run.history) = (expansion.counts, self.histories.get(state).cloned());
        }
        predicates.truths(m)
    }
}
