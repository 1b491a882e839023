//! What evaluation carries along: the two states, the bound names, the conditions in force, and what can go wrong.

use std::rc::Rc;

use primed_circuit::{Answer, Bit, Circuit, Solution, Solver};
use primed_interp::{Code, Machine, Slot, Term, Traits};
use primed_model::LocalId;
use primed_text::Span;
use primed_value::{Value, deep};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::value::{Guarded, Sym};

/// Where this holds, the spec has no value, or the encoding does not know it. Only the evaluator can tell which.
#[derive(Clone, Copy)]
pub struct Failure {
    pub condition: Bit,
    pub span: Span,
    /// What it is, if it turns out to be a limit of the encoding.
    pub what: &'static str,
}

/// The reason of a failure that should be the spec's own.
pub const UNDEFINED: &str = "a value that may be undefined";

#[derive(Clone, Copy)]
pub enum Chosen {
    Name(LocalId),
    Variable(usize),
}

/// A choice that the solver makes, and that a replay must be told.
pub struct Pick {
    pub chosen: Chosen,
    /// Whether evaluation comes to it.
    pub is_made: Bit,
    pub value: Sym,
}

/// Two things with one stamp are the same.
type Stamp = u64;

/// The variables of one state, each with whether it has a value.
#[derive(Clone)]
pub struct Side {
    pub(crate) values: Rc<[Guarded]>,
    pub(crate) stamp: Stamp,
}

impl Side {
    /// `None` if a value cannot be written down.
    pub fn decode(&self, solution: &Solution) -> Option<Vec<Value>> {
        let decode =
            |(has, value): &Guarded| if solution.holds(*has) { value.decode(solution) } else { Some(Value::Unset) };
        self.values.iter().map(decode).collect()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub value: Sym,
    stamp: Stamp,
}

/// All that the value of a term depends on.
#[derive(Clone)]
pub(crate) struct Scope {
    bindings: Vec<(Slot, Binding)>,
    cur: Side,
    next: Side,
    shifted: bool,
}

struct Memo {
    value: Sym,
    failures: Vec<Failure>,
    /// The conditions under which the solver ended a recursion in it, if it did.
    premises: Option<Vec<Bit>>,
}

/// How deep the calls in progress are.
#[derive(Clone, Copy, Default)]
struct Depth {
    calls: usize,
    /// The recursive ones that are made only under some new condition.
    conditional: usize,
    /// The number of conditions at the last of those.
    conditions: usize,
}

pub struct Encoder<'a> {
    pub m: &'a mut Machine,
    pub solver: Solver<'a>,
    pub(crate) c: &'a Circuit,
    pub(crate) cur: Side,
    pub(crate) next: Side,
    /// Whether `cur` and `next` have changed places, for a primed expression.
    pub(crate) shifted: bool,
    /// The conjunction of the conditions since the innermost term that is remembered. It is false after a sure failure.
    pub(crate) guard: Bit,
    /// All the conditions in force.
    pub(crate) conditions: Vec<Bit>,
    /// The innermost term of the user's own.
    pub(crate) span: Span,
    pub(crate) picks: Vec<Pick>,
    pub(crate) narrowed: Option<(Span, &'static str)>,
    /// Where an `ENABLED` has met a choice of which it could try only a few elements.
    pub(crate) untried: Vec<Failure>,
    pub(crate) compiled: FxHashMap<Term, Rc<Code>>,
    failures: Vec<Failure>,
    bindings: Vec<Binding>,
    stamps: FxHashMap<Value, Stamp>,
    clock: Stamp,
    memos: FxHashMap<(Term, SmallVec<[Stamp; 6]>), Rc<Memo>>,
    depth: Depth,
    /// How often the solver has ended a recursion.
    prunings: usize,
}

impl<'a> Encoder<'a> {
    /// `span` is blamed for what has no better place.
    pub fn new(m: &'a mut Machine, c: &'a Circuit, solver: Solver<'a>, span: Span) -> Self {
        let empty =
            |stamp| Side { values: vec![Guarded::default(); m.world.model.program.variables.len()].into(), stamp };
        Self {
            cur: empty(1),
            next: empty(2),
            m,
            solver,
            c,
            shifted: false,
            guard: Bit::TRUE,
            conditions: Vec::new(),
            span,
            picks: Vec::new(),
            narrowed: None,
            untried: Vec::new(),
            compiled: FxHashMap::default(),
            failures: Vec::new(),
            bindings: Vec::new(),
            stamps: FxHashMap::default(),
            clock: 2,
            memos: FxHashMap::default(),
            depth: Depth::default(),
            prunings: 0,
        }
    }

    /// Those since this was last called, in the order of evaluation. All after the first that holds mean nothing.
    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    pub fn take_picks(&mut self) -> Vec<Pick> {
        std::mem::take(&mut self.picks)
    }

    /// A choice of which only a part was encoded, and that part. To find nothing is then no result.
    pub fn narrowed(&self) -> Option<(Span, &'static str)> {
        self.narrowed
    }

    /// Makes these the state and its successor.
    pub fn load(&mut self, cur: &Side, next: Option<&Side>) {
        if cur.stamp != self.cur.stamp {
            self.memos.clear();
        }
        self.cur = cur.clone();
        self.next = next.cloned().unwrap_or_else(|| self.open_side());
    }

    pub(crate) fn side(&mut self, values: Rc<[Guarded]>) -> Side {
        self.clock += 1;
        Side { values, stamp: self.clock }
    }

    /// A successor that has nothing yet but the constants.
    pub(crate) fn open_side(&mut self) -> Side {
        let mut values = vec![Guarded::default(); self.cur.values.len()];
        for parameter in &self.m.world.model.parameters {
            values[parameter.0 as usize] = self.cur.values[parameter.0 as usize].clone();
        }
        self.side(values.into())
    }

    /// Evaluation gives up at once if it cannot get here, or is told to stop.
    pub(crate) fn is_live(&mut self) -> bool {
        if self.m.world.signal.is_raised() {
            self.refuse::<()>("all that comes after the interruption");
        }
        self.guard != Bit::FALSE
    }

    pub(crate) fn fail_if(&mut self, condition: Bit, what: &'static str) {
        self.note(Failure { condition, span: self.span, what });
    }

    pub(crate) fn note(&mut self, failure: Failure) {
        let condition = self.c.and(self.guard, failure.condition);
        if condition != Bit::FALSE {
            self.failures.push(Failure { condition, ..failure });
        }
        if failure.condition == Bit::TRUE {
            self.guard = Bit::FALSE;
        }
    }

    pub(crate) fn refuse<T: Default>(&mut self, what: &'static str) -> T {
        self.fail_if(Bit::TRUE, what);
        T::default()
    }

    /// Evaluates what happens only if the condition holds.
    pub(crate) fn under<T: Default>(&mut self, condition: Bit, work: impl FnOnce(&mut Self) -> T) -> T {
        let guard = self.c.and(self.guard, condition);
        if guard == Bit::FALSE {
            return T::default();
        }
        let (outer, mark) = (std::mem::replace(&mut self.guard, guard), self.conditions.len());
        self.conditions.extend((condition != Bit::TRUE).then_some(condition));
        let result = work(self);
        self.conditions.truncate(mark);
        self.guard = outer;
        result
    }

    /// Blames this place for the failures of `work`, unless it is in the library.
    pub(crate) fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.span;
        if span.start != span.end && !self.m.world.is_library(span) {
            self.span = span;
        }
        let result = deep(|| work(self));
        self.span = outer;
        result
    }

    pub(crate) fn binding(&self, slot: Slot) -> Binding {
        self.bindings.get(slot.0 as usize).cloned().unwrap_or_default()
    }

    fn rebind(&mut self, slot: Slot, binding: Binding) -> (Slot, Binding) {
        let at = slot.0 as usize;
        if self.bindings.len() <= at {
            self.bindings.resize_with(at + 1, Binding::default);
        }
        (slot, std::mem::replace(&mut self.bindings[at], binding))
    }

    pub(crate) fn with<T>(
        &mut self,
        names: impl IntoIterator<Item = (Slot, Sym)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let bind = |(slot, value): (Slot, Sym)| {
            self.clock += 1;
            // Equal constants share a stamp, so what was evaluated for one serves the other.
            let stamp = match value.constant().filter(|value| value.is_listed()) {
                Some(constant) => *self.stamps.entry(constant.clone()).or_insert(self.clock),
                None => self.clock,
            };
            self.rebind(slot, Binding { value, stamp })
        };
        let outer: SmallVec<[_; 2]> = names.into_iter().map(bind).collect();
        let result = work(self);
        outer.into_iter().rev().for_each(|(slot, binding)| drop(self.rebind(slot, binding)));
        result
    }

    pub(crate) fn capture(&self, term: &Term) -> Scope {
        let bindings = term.info.free.iter().map(|slot| (*slot, self.binding(*slot))).collect();
        Scope { bindings, cur: self.cur.clone(), next: self.next.clone(), shifted: self.shifted }
    }

    fn enter(&mut self, scope: Scope) -> Scope {
        Scope {
            bindings: scope.bindings.into_iter().map(|(slot, binding)| self.rebind(slot, binding)).collect(),
            cur: std::mem::replace(&mut self.cur, scope.cur),
            next: std::mem::replace(&mut self.next, scope.next),
            shifted: std::mem::replace(&mut self.shifted, scope.shifted),
        }
    }

    pub(crate) fn within<T>(&mut self, scope: &Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(scope.clone());
        let result = work(self);
        self.enter(outer);
        result
    }

    /// Evaluates a term once for all the places where it has the same inputs, whatever their conditions.
    pub(crate) fn remembered(&mut self, term: &Term, work: impl FnOnce(&mut Self) -> Sym) -> Sym {
        let sides = [(Traits::STATE, self.cur.stamp), (Traits::NEXT, self.next.stamp)];
        let sides =
            sides.into_iter().filter(|(read, _)| term.has(*read)).map(|(_, stamp)| stamp * 2 + u64::from(self.shifted));
        let key = (term.clone(), sides.chain(term.info.free.iter().map(|slot| self.binding(*slot).stamp)).collect());
        let applies = |memo: &&Rc<Memo>| memo.premises.iter().all(|premises| self.conditions.starts_with(premises));
        let memo = self.memos.get(&key).filter(applies).cloned().unwrap_or_else(|| {
            let (guard, mark, prunings) =
                (std::mem::replace(&mut self.guard, Bit::TRUE), self.failures.len(), self.prunings);
            let value = work(self);
            self.guard = guard;
            let mut failures: Vec<Failure> = Vec::new();
            for failure in self.failures.drain(mark..) {
                match failures.iter_mut().find(|known| (known.span, known.what) == (failure.span, failure.what)) {
                    Some(known) => known.condition = self.c.or(known.condition, failure.condition),
                    None => failures.push(failure),
                }
            }
            let premises = (self.prunings != prunings).then(|| self.conditions.clone());
            let memo = Rc::new(Memo { value, failures, premises });
            self.memos.insert(key, memo.clone());
            memo
        });
        self.prunings += usize::from(memo.premises.is_some());
        memo.failures.iter().for_each(|failure| self.note(*failure));
        memo.value.clone()
    }

    /// Unrolls a call. A recursion ends where the solver sees no way to go on, and that end is still a failure, so
    /// nothing rests on this answer.
    pub(crate) fn call<T: Default>(&mut self, is_recursive: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        const MOST_CALLS: usize = 2_000;
        const MOST_CONDITIONAL: usize = 64;
        let outer = self.depth;
        let mut depth = Depth { calls: outer.calls + 1, ..outer };
        if is_recursive && self.conditions.len() > outer.conditions {
            (depth.conditional, depth.conditions) = (outer.conditional + 1, self.conditions.len());
            if depth.conditional > 1 && self.solver.check(&self.conditions) != Ok(Answer::Possible) {
                self.prunings += 1;
                return self.refuse("a recursion whose end the solver cannot find");
            }
        }
        if depth.calls > MOST_CALLS || depth.conditional > MOST_CONDITIONAL {
            return self.refuse("a recursion that goes so deep");
        }
        self.depth = depth;
        let result = work(self);
        self.depth = outer;
        result
    }
}
