//! Has the evaluator look again at a sample of the states that the caches have passed.
//!
//! Each function here gives `None` if the two disagree, and then the worker fails from that point on.

use primed_system::{States, Successors};

use super::cached::Plans;
use super::{Explorer, trimmed};
use crate::admit::Purpose;
use crate::common::Caching;
use crate::flaw::{Flaw, FlawKind, Ruling};

impl Explorer {
    /// The places of the states that are due. Which they are depends only on the states.
    pub(super) fn sample(&self, states: States) -> Vec<usize> {
        let Caching::Audited(one_in) = self.common.setup.caching else { return Vec::new() };
        (0..states.count)
            .filter(|at| (primed_system::hash(states.get(*at)) >> 32).is_multiple_of(one_in.max(1).into()))
            .collect()
    }

    /// Passes on whether the evaluator agrees, unless it was only told to stop.
    pub(super) fn agreed(&mut self, agrees: Ruling<bool>) -> Option<()> {
        match agrees {
            Ok(true) => return Some(()),
            Err(flaw) if flaw.kind == FlawKind::Stopped => {}
            _ => self.failure = Some(Flaw::new(FlawKind::Inconsistent, None, None)),
        }
        None
    }

    pub(super) fn audit_checks(&mut self, states: States) -> Option<()> {
        self.sample(states).into_iter().try_for_each(|at| {
            let passes = self.check_plainly(states.get(at));
            self.agreed(passes.map(|()| true))
        })
    }

    /// The plans hold the steps from these states.
    pub(super) fn audit_steps(&mut self, states: States) -> Option<()> {
        for at in self.sample(states) {
            let Plans { outputs, taken, .. } = self.plans.as_ref()?;
            let (mut generated, mut cached) = (0u64, Vec::new());
            for (number, step) in outputs.list().iter().enumerate().filter(|(_, step)| step.row() == at) {
                let effect = &self.m.caches.effects.all()[step.number()];
                generated = generated.saturating_add(effect.weight);
                cached.extend(
                    taken.kept()[number].then(|| (trimmed(taken.successors().get(number)).to_vec(), effect.action)),
                );
            }
            let (fired, mut plain) = (self.fired.clone(), Successors::default());
            let result = self.expand_plainly(states.get(at), Purpose::Search, &mut plain);
            self.fired = fired;
            let has_keys = self.common.has_keys;
            let steps =
                plain.iter().map(|(key, state, action)| (trimmed(if has_keys { state } else { key }).to_vec(), action));
            let agrees = plain.generated() == generated && steps.eq(cached);
            self.agreed(result.map(|()| agrees))?;
        }
        Some(())
    }
}
