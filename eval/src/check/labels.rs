//! Gives states and steps the truth of each atom of the temporal formulas.

use primed_checker::{States, Successors};
use rustc_hash::FxHashSet;

use super::cached::Plans;
use super::explorer::{Explorer, Finding, Purpose};
use super::judge::Predicates;
use super::taken::Taken;
use crate::cache::{Batch, MOST_ROWS, Output, Outputs, Plan};
use crate::compile::Detail;
use crate::machine::{Machine, Res};
use crate::value::Value;

/// The labels of some states or steps, as bits.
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

    fn add(&mut self, m: &mut Machine, outputs: &mut Outputs, plan: &mut Plan, batch: &mut Batch) -> Option<()> {
        outputs.gather(m, plan, batch)?;
        let first = self.count;
        self.count += batch.len();
        self.words.resize(self.count * self.width, 0);
        for label in outputs.list() {
            self.words[(first + label.row()) * self.width + label.number() / 64] |= 1 << (label.number() % 64);
        }
        Some(())
    }
}

/// Each state's stuttering step and then one step to each other successor: their sources, and their targets' words.
fn edges(states: States, steps: &[Output], taken: &Taken) -> (Vec<usize>, Vec<u64>) {
    let (mut sources, mut words, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let steps = steps.iter().zip(taken.successors().iter()).zip(taken.kept());
    let mut steps = steps.filter_map(|(step, is_kept)| is_kept.then_some(step)).peekable();
    for (source, state) in states.widened(taken.successors().width, &mut Vec::new()).iter().enumerate() {
        sources.push(source);
        words.extend_from_slice(state);
        seen.clear();
        while let Some((_, successor)) = steps.next_if(|(step, _)| step.row() == source) {
            if seen.insert(successor) {
                sources.push(source);
                words.extend_from_slice(successor);
            }
        }
    }
    (sources, words)
}

impl Explorer {
    /// `None` if the evaluator must look at one of the states.
    pub(super) fn label_cached(&mut self, states: States, out: &mut Successors) -> Option<()> {
        let (m, plans) = (&mut self.m, self.plans.as_mut()?);
        m.host.level = self.level;
        plans.take_steps(m, states, Purpose::Graph)?;
        let Plans { templates, labels, batch, outputs, taken, .. } = plans;
        let all = [&self.parts.state_labels, &self.parts.step_labels];
        let [of_state, of_step] = labels.get_or_insert_with(|| all.map(|labels| Plan::truths(m, templates, labels)));

        let (width, (sources, words)) = (taken.successors().width, edges(states, outputs.list(), taken));
        let targets = States { words: &words, width, count: sources.len() };

        let [mut state_labels, mut step_labels] = all.map(|labels| Labels::new(labels.len()));
        batch.load(&m.packed, states, 0..states.count);
        state_labels.add(m, outputs, of_state, batch)?;
        for (sources, first) in sources.chunks(MOST_ROWS).zip((0..).step_by(MOST_ROWS)) {
            batch.load_steps(&mut m.packed, (states, sources.iter().copied()), (targets, first..first + sources.len()));
            step_labels.add(m, outputs, of_step, batch)?;
        }

        let mut add_all = |out: &mut Successors| {
            for (at, (source, target)) in sources.iter().zip(targets.iter()).enumerate() {
                let is_first = at == 0 || sources[at - 1] != *source;
                self.m.host.level = self.level + u64::from(!is_first);
                if is_first {
                    if at > 0 {
                        out.next_parent();
                    }
                    self.add(target, Some(state_labels.get(*source)), 0, out).ok()?;
                }
                self.add(target, Some(step_labels.get(at)), 0, out).ok()?;
            }
            Some(())
        };
        out.tentatively(|out| add_all(out).is_some()).then_some(())
    }

    pub(super) fn truths(&mut self, state: &[Value], next: Option<&[Value]>) -> Res<Vec<bool>> {
        let (m, parts) = (&mut self.m, &self.parts);
        let compile =
            || [&parts.state_labels, &parts.step_labels].map(|labels| Predicates::new(m, labels, Detail::Traced));
        let predicates = &self.labels.get_or_insert_with(compile)[usize::from(next.is_some())];
        m.load(state, next);
        predicates.truths(m)
    }

    pub(super) fn label_plainly(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Finding> {
        let (values, mut steps) = (self.m.packed.unpack(state), Successors::default());
        if self.m.world.is_sequential {
            self.taken.get(&values).into_iter().flatten().for_each(|successor| steps.add(&[], successor, 0));
        } else {
            self.expand_plainly(state, Purpose::Graph, &mut steps)?;
        }
        let trimmed = |state: &[u64]| state.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1);
        let mut seen = FxHashSet::default();
        let all = [state].into_iter().chain(steps.iter().map(|(_, successor, _)| successor));
        let targets = all.map(|target| &target[..trimmed(target)]).filter(|target| seen.insert(*target));
        for (next, at) in [None].into_iter().chain(targets.map(Some)).zip(0..) {
            self.m.host.level = self.level;
            let next_values = next.map(|next| self.m.packed.unpack(next));
            let added = self.truths(&values, next_values.as_deref()).and_then(|truths| {
                let word = |truths: &[bool]| truths.iter().rev().fold(0, |word, truth| word << 1 | u64::from(*truth));
                // The first two are the state itself and its stuttering step.
                self.m.host.level += u64::from(at > 1);
                self.add(next.unwrap_or(state), Some(&truths.chunks(64).map(word).collect::<Vec<_>>()), 0, out)
            });
            added.map_err(|_| Finding { successor: next.map(<[u64]>::to_vec), ..self.fault() })?;
        }
        Ok(())
    }
}
