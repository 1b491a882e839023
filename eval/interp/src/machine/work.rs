//! What evaluation costs, in the units of the caches.

use primed_value::{Kind, Value};

use super::Machine;

/// The work of starting an evaluation.
const EVALUATION: u64 = 48;
/// The work for each name that it binds, or part that it reads.
pub const TICK: u64 = 12;

impl Machine {
    /// Evaluates, and counts the work of that for the caches around it.
    #[inline]
    pub fn metered<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let (clock, reads) = (self.clock, self.packed.reads.len());
        let result = run(self);
        self.caches.work +=
            EVALUATION + TICK * (self.clock - clock + self.packed.reads.len().saturating_sub(reads) as u64);
        result
    }
}

/// Whether a table may keep it alive.
pub fn is_small(value: &Value) -> bool {
    value.is_listed()
        && !matches!(value.kind(), Some(Kind::Set(items) | Kind::Seq(_, items) | Kind::Map(_, _, items)) if items.len() > 256)
}
