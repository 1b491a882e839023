//! Recursion, code that runs later, and evaluation that leaves no trace.

use primed_text::Span;
use primed_value::{Callback, Caller, Problem, Raised, deep};

use super::code::Point;
use super::{Cell, Machine, Res, callback};
use crate::term::{Slot, Term, Traits};

/// The deepest recursion.
pub const MAX_DEPTH: u32 = 100_000;

const MOST_CALLERS: usize = 24;
impl Machine {
    /// Evaluates something for a report, without effects or errors.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> Res<T>) -> Option<T> {
        let (rng, was_quiet) = (self.rng.clone(), std::mem::replace(&mut self.run.quiet, true));
        let result = work(self).map_err(|_| self.take_fault()).ok();
        (self.rng, self.run.quiet) = (rng, was_quiet);
        result
    }

    pub fn note_caller(&mut self, caller: impl FnOnce(&mut Self) -> Caller) -> Raised {
        let mut fault = self.take_fault();
        if fault.callers.len() < MOST_CALLERS && !fault.is_interrupt() {
            let mut caller = caller(self);
            if !fault.can_be_caught() && !fault.callers.is_empty() {
                caller.args.fill(None);
            }
            fault.callers.push(caller);
        }
        self.rethrow(fault)
    }

    #[inline]
    pub fn descend<T>(&mut self, span: Span, body: impl FnOnce(&mut Machine) -> Res<T>) -> Res<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.raise(Problem::TooDeep, span));
        }
        self.poll()?;
        self.depth += 1;
        let result = deep(|| body(self));
        self.depth -= 1;
        result
    }
    /// Lets code of `term` run later, with the names and the state that it has now.
    pub fn capture(&mut self, term: &Term, code: Point) -> Res<Callback> {
        let mut cells = Vec::new();
        for slot in &term.info.free {
            let mut cell = self.cell(*slot).clone();
            if cell.value.is_lazy() {
                cell = Cell { value: self.force(cell.value)?, stamps: [self.tick(), 0, 0] };
            }
            cells.push((*slot, cell));
        }
        let mut sides = None;
        if term.has(Traits::STATE | Traits::NEXT) {
            let mut kept = [self.cur.clone(), self.next.clone()];
            for side in &mut kept {
                for value in side.values.iter_mut().filter(|value| value.is_lazy()) {
                    side.stamp = self.tick();
                    *value = self.force(value.clone())?;
                }
            }
            sides = Some(kept);
        }
        Ok(callback(move |m, argument| {
            let swap = |m: &mut Machine, cells: &mut [(Slot, Cell)], sides: &mut Option<[_; 2]>| {
                cells.iter_mut().for_each(|(slot, cell)| std::mem::swap(m.cell_mut(*slot), cell));
                if let Some([cur, next]) = sides {
                    std::mem::swap(&mut m.cur, cur);
                    std::mem::swap(&mut m.next, next);
                }
            };
            let (mut cells, mut sides) = (cells.clone(), sides.clone());
            swap(m, &mut cells, &mut sides);
            let stage = m.packed.suspend();
            let result = deep(|| code(m, argument));
            m.packed.resume(stage);
            swap(m, &mut cells, &mut sides);
            result
        }))
    }
}
