//! Watches for a state in which the premise of an invariant holds.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::judge::Predicates;
use super::system::Common;
use super::vacuity::premises;
use crate::cache::{Batch, Plan, Row, Templates};
use crate::compile::Detail;
use crate::machine::Machine;
use crate::temporal::{Closed, Parts};

/// Those that have not been seen to hold, by their numbers.
pub(super) struct Premises {
    common: Arc<Common>,
    cached: Vec<(usize, Plan)>,
    plain: Vec<(usize, Predicates)>,
}

fn drop_held<T>(common: &Common, watches: &mut Vec<(usize, T)>, mut holds: impl FnMut(&mut T) -> bool) {
    watches.retain_mut(|(at, watch)| {
        let held = &common.premises_held[*at];
        if !held.load(Ordering::Relaxed) && holds(watch) {
            held.store(true, Ordering::Relaxed);
        }
        !held.load(Ordering::Relaxed)
    });
}

impl Premises {
    pub fn new(m: &mut Machine, parts: &Parts, common: Arc<Common>, mut templates: Option<&mut Templates>) -> Self {
        let (mut cached, mut plain) = (Vec::new(), Vec::new());
        for (at, premise) in premises(parts).into_iter().enumerate() {
            let never: Closed = premise.somewhere.negated().into();
            match &mut templates {
                Some(templates) => cached.push((at, Plan::violation(m, templates, [&never].into_iter()))),
                None => plain.push((at, Predicates::new(m, [&never], Detail::Bare))),
            }
        }
        Self { common, cached, plain }
    }

    pub fn watch_cached(&mut self, m: &mut Machine, batch: &mut Batch, rows: &mut [Row]) {
        drop_held(&self.common, &mut self.cached, |never| !never.is_silent_on(m, batch, rows));
    }

    pub fn watch_plainly(&mut self, m: &mut Machine, state: &[u64]) {
        drop_held(&self.common, &mut self.plain, |never| {
            let values = m.packed.unpack(state);
            m.load(&values, None);
            m.quietly(|m| never.first_false(m)) != Some(None)
        });
    }
}
