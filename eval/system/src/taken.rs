//! The steps from a batch of states. No loop here branches on how many steps a state has.

use primed_cache::Effects;
use primed_state::Packed;
use primed_system::{States, Step};
use primed_value::Attempt;

use crate::plan::outputs::Output;

/// Its buffers only grow.
#[derive(Default)]
pub struct Taken {
    count: usize,
    width: usize,
    words: Vec<u64>,
    /// Within the batch, up to and including each step.
    generated: Vec<u64>,
    /// Whether it changes something, and the model allows it.
    kept: Vec<bool>,
}

impl Taken {
    pub fn successors(&self) -> States<'_> {
        States { words: &self.words[..self.count * self.width], width: self.width, count: self.count }
    }

    pub fn kept(&self) -> &[bool] {
        &self.kept[..self.count]
    }

    pub fn reject(&mut self, step: usize) {
        self.kept[step] = false;
    }

    pub fn generated(&self) -> u64 {
        self.generated[..self.count].last().copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn step(&self, steps: &[Output], effects: &Effects, at: usize) -> Step {
        let action = effects.all()[steps[at].number()].action;
        Step { parent: steps[at].row() as u32, action, generated: self.generated[at] }
    }

    /// Makes the changes to collections. If that widens the layout, the steps must be taken again.
    pub fn rewrite(&mut self, packed: &mut Packed, steps: &[Output], effects: &mut Effects) -> Attempt<()> {
        const BURST: usize = 64;
        for (steps, first) in steps.chunks(BURST).zip((0..).step_by(BURST)) {
            let successors = &mut self.words[first * self.width..][..steps.len() * self.width];
            let numbers = steps.iter().map(|step| step.number());
            effects.rewrite(packed, numbers, successors, &mut self.kept[first..][..steps.len()])?;
        }
        Ok(())
    }

    /// The states are as wide as the layout.
    pub fn take(&mut self, states: States, steps: &[Output], effects: &Effects) {
        (self.count, self.width) = (steps.len(), states.width);
        if self.kept.len() < self.count || self.words.len() < self.count * self.width {
            self.words.resize(self.count * self.width, 0);
            self.generated.resize(self.count, 0);
            self.kept.resize(self.count, false);
        }
        // With its width known, a state stays in registers.
        let apply = match states.width {
            1 => apply::<1>,
            2 => apply::<2>,
            3 => apply::<3>,
            4 => apply::<4>,
            _ => apply::<ANY_WIDTH>,
        };
        apply(states, steps, effects, &mut self.words, &mut self.generated, &mut self.kept);
    }
}

pub const ANY_WIDTH: usize = 0;

fn apply<const WIDTH: usize>(
    states: States,
    steps: &[Output],
    effects: &Effects,
    words: &mut [u64],
    generated: &mut [u64],
    kept: &mut [bool],
) {
    let (effects, mut total) = (effects.all(), 0u64);
    for (((step, generated), is_kept), at) in steps.iter().zip(generated).zip(kept).zip(0..steps.len()) {
        let effect = &effects[step.number()];
        total = total.saturating_add(effect.weight);
        *generated = total;
        *is_kept = if WIDTH == ANY_WIDTH {
            effect.apply(states.get(step.row()), &mut words[at * states.width..][..states.width])
        } else {
            effect.apply(&states.words.as_chunks::<WIDTH>().0[step.row()], &mut words.as_chunks_mut::<WIDTH>().0[at])
        };
    }
}
