//! The meaning of a formula on a lasso, straight from the definitions. It uses nothing of the search.

use crate::Ltl;

/// Whether `formula` holds at the first of `length` positions, the last of which steps back to `loop_start`.
///
/// `state` and `step` say whether a label holds at a position, and on the edge that leaves it. Nothing holds if
/// `loop_start` is not a position.
pub fn holds_on(
    formula: &Ltl,
    length: usize,
    loop_start: usize,
    state: &dyn Fn(usize, u32) -> bool,
    step: &dyn Fn(usize, u32) -> bool,
) -> bool {
    loop_start < length && Word { length, loop_start, state, step }.truth(formula)[0]
}

struct Word<'a> {
    length: usize,
    loop_start: usize,
    state: &'a dyn Fn(usize, u32) -> bool,
    step: &'a dyn Fn(usize, u32) -> bool,
}

impl Word<'_> {
    /// The formula's value at each position.
    fn truth(&self, formula: &Ltl) -> Vec<bool> {
        match formula {
            Ltl::True => vec![true; self.length],
            Ltl::False => vec![false; self.length],
            Ltl::State(label) => (0..self.length).map(|position| (self.state)(position, *label)).collect(),
            Ltl::Step(label) => (0..self.length).map(|position| (self.step)(position, *label)).collect(),
            Ltl::Not(inner) => self.truth(inner).into_iter().map(|value| !value).collect(),
            Ltl::And(parts) => self.pointwise(parts, true, |a, b| a && b),
            Ltl::Or(parts) => self.pointwise(parts, false, |a, b| a || b),
            Ltl::Always(inner) => self.over_future(inner, true, |a, b| a && b),
            Ltl::Eventually(inner) => self.over_future(inner, false, |a, b| a || b),
        }
    }

    fn pointwise(&self, parts: &[Ltl], unit: bool, join: fn(bool, bool) -> bool) -> Vec<bool> {
        parts.iter().fold(vec![unit; self.length], |so_far, part| {
            so_far.into_iter().zip(self.truth(part)).map(|(a, b)| join(a, b)).collect()
        })
    }

    fn over_future(&self, inner: &Ltl, unit: bool, join: fn(bool, bool) -> bool) -> Vec<bool> {
        let mut values = self.truth(inner);
        // The whole loop lies in the future of every position.
        let mut future = values[self.loop_start..].iter().copied().fold(unit, join);
        for value in values.iter_mut().rev() {
            future = join(future, *value);
            *value = future;
        }
        values
    }
}
