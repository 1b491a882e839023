//! The memory that compiled code runs on. Each worker has a machine of its own.

pub mod call_memo;
pub mod calls;
pub mod choices;
pub mod code;
pub mod history;
pub mod io;
pub mod json;
pub mod memo;
pub mod places;
pub mod primitives;
pub mod registers;
pub mod steps;
pub mod work;

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use primed_cache::Caches;
use primed_model::ExprId;
use primed_state::Packed;
use primed_system::Host;
use primed_text::{Diagnostic, Span};
use primed_value::{Attempt, Callback, Evaluator, Fault, Problem, Raised, Value, function, internal};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::term::specialise::Specialised;
use crate::term::{Assignee, Call, Procedure, Slot, Term};
use crate::world::World;
use code::Compiled;
use registers::RunState;
use steps::Outcome;

pub type Res<T> = Result<T, Raised>;

/// A reading of the machine's clock. Two things with one stamp are the same.
pub type Stamp = u64;

#[derive(Clone, Default)]
pub struct Cell {
    pub value: Value,
    /// For a bound name, when it was bound. For a cached value, the stamps of what it came from.
    pub stamps: [Stamp; 3],
}

/// The values of the variables in one state.
#[derive(Clone)]
pub struct Side {
    pub values: Vec<Value>,
    pub stamp: Stamp,
}

pub struct Machine {
    pub world: Arc<World>,
    pub cells: Vec<Cell>,

    pub saved: Vec<(Slot, Cell)>,
    pub operands: Vec<Value>,
    clock: Stamp,
    pub cur: Side,
    pub next: Side,
    /// Whether `cur` and `next` have changed places, for a primed expression.
    pub shifted: bool,
    /// In how many ways the guards so far are true. TLC counts a successor once for each.
    pub weight: u64,
    /// The number of the definition that names the step being taken.
    pub action: u32,
    /// What the ends of actions have handed over.
    pub outcomes: Vec<Outcome>,
    /// The next function that is constructed is needed for its own values, so it must not be built yet.
    pub delays_function: bool,
    pub depth: u32,

    fault: Option<Box<Fault>>,
    pub rng: SmallRng,
    pub packed: Packed,
    pub caches: Caches,
    pub run: RunState,
    pub explainer: &'static dyn Explainer,
    pub specialised: Specialised,
    pub compiled: Compiled,
}

impl Machine {
    pub fn new(world: Arc<World>, explainer: &'static dyn Explainer) -> Self {
        let side = |stamp| Side { values: vec![Value::Unset; world.model.program.variables.len()], stamp };
        Self {
            cells: vec![Cell { value: Value::Unset, stamps: [1; 3] }],

            saved: Vec::new(),
            operands: Vec::new(),
            clock: 3,
            cur: side(2),
            next: side(3),
            shifted: false,
            weight: 1,
            action: 0,
            outcomes: Vec::new(),
            delays_function: false,
            depth: 0,

            fault: None,
            rng: SmallRng::seed_from_u64(world.host.seed()),
            packed: Packed::default(),
            caches: Caches::default(),
            run: RunState::default(),
            explainer,
            specialised: Specialised::new(&world.model),
            compiled: Compiled::default(),
            world,
        }
    }

    #[inline]
    pub fn tick(&mut self) -> Stamp {
        self.clock += 1;
        self.clock
    }

    #[inline]
    pub fn cell(&self, slot: Slot) -> &Cell {
        &self.cells[slot.0 as usize]
    }

    #[inline]
    pub fn cell_mut(&mut self, slot: Slot) -> &mut Cell {
        &mut self.cells[slot.0 as usize]
    }

    #[inline]
    pub fn bind(&mut self, slot: Slot, value: Value) {
        let stamp = self.tick();
        let cell = self.cell_mut(slot);
        cell.value = value;
        cell.stamps[0] = stamp;
    }

    #[inline(always)]
    pub fn bind_target(&mut self, target: &Assignee, value: Value, span: Span) -> Res<()> {
        match target {
            Assignee::One(slot) if !self.world.signal.is_raised() => {
                self.bind(*slot, value);
                Ok(())
            }
            _ => self.bind_slowly(target, value, span),
        }
    }

    fn bind_slowly(&mut self, target: &Assignee, value: Value, span: Span) -> Res<()> {
        self.poll()?;
        match target {
            Assignee::One(slot) => self.bind(*slot, value),
            Assignee::Tuple(slots) => match function::sequence(&value) {
                Ok((_, items)) if items.len() == slots.len() => {
                    slots.iter().zip(items).for_each(|(slot, item)| self.bind(*slot, item.clone()));
                }
                _ => return Err(self.raise(Problem::NotATuple { length: slots.len(), found: value }, span)),
            },
        }
        Ok(())
    }

    pub fn bind_all(&mut self, bindings: &[(Slot, Value)]) {
        bindings.iter().for_each(|(slot, value)| self.bind(*slot, value.clone()));
    }

    #[inline]
    pub fn poll(&mut self) -> Res<()> {
        if self.world.signal.is_raised() { Err(self.raise_unlocated(Problem::Interrupted)) } else { Ok(()) }
    }

    /// Makes `cur` this state, and `next` that one or else empty.
    pub fn load(&mut self, cur: &[Value], next: Option<&[Value]>) {
        self.packed.leave();
        self.cur.values.clone_from_slice(cur);
        match next {
            Some(next) => self.next.values.clone_from_slice(next),
            None => self.next.values.fill(Value::Unset),
        }
        self.restamp();
    }

    pub fn unload(&mut self) {
        self.load(&vec![Value::Unset; self.cur.values.len()], None);
    }

    #[inline]
    pub fn restamp(&mut self) {
        self.cur.stamp = self.tick();
        self.next.stamp = self.tick();
    }

    #[inline]
    pub fn shift(&mut self) {
        std::mem::swap(&mut self.cur, &mut self.next);
        self.shifted = !self.shifted;
    }

    #[cold]
    pub fn raise(&mut self, problem: Problem, span: Span) -> Raised {
        match (problem, &mut self.fault) {
            (Problem::Raised, Some(fault)) => drop(fault.span.get_or_insert(span)),
            (problem, _) => self.fault = Some(Box::new(Fault::new(problem, Some(span)))),
        }
        Raised
    }

    #[cold]
    pub fn raise_about(&mut self, problem: Problem, span: Span, subject: Span) -> Raised {
        self.raise(problem, span);
        if let Some(fault) = &mut self.fault {
            fault.subject.get_or_insert(subject);
        }
        Raised
    }

    #[cold]
    pub fn raise_unlocated(&mut self, problem: Problem) -> Raised {
        if !matches!(problem, Problem::Raised) {
            self.fault = Some(Box::new(Fault::new(problem, None)));
        }
        Raised
    }

    pub fn rethrow(&mut self, fault: Fault) -> Raised {
        self.fault = Some(Box::new(fault));
        Raised
    }

    pub fn take_fault(&mut self) -> Fault {
        self.fault.take().map_or_else(|| Fault::new(Problem::Interrupted, None), |fault| *fault)
    }

    /// The fault of a failed evaluation, unless it is one that must end the run.
    pub fn catch<T>(&mut self, result: Res<T>) -> Res<Result<T, Fault>> {
        match result.map_err(|_| self.take_fault()) {
            Err(fault) if !fault.can_be_caught() => Err(self.rethrow(fault)),
            result => Ok(result),
        }
    }

    #[inline]
    pub fn locate<T>(&mut self, attempt: Attempt<T>, span: Span) -> Res<T> {
        attempt.map_err(|problem| self.raise(*problem, span))
    }
}

/// Puts into words why something is so in the machine's state. The words are for whoever reports to choose.
pub trait Explainer: Sync {
    fn fault(&self, world: &World, fault: Fault) -> Diagnostic;

    /// Of a predicate that is false.
    fn violation(&self, m: &mut Machine, claim: Claim, name: &str, predicate: &Term) -> Diagnostic;

    /// Of a state from which the action with this name cannot be taken.
    fn deadlock(&self, m: &mut Machine, next: &Term, name: &str) -> Diagnostic;

    /// Why a condition is false.
    fn why_false(&self, m: &mut Machine, condition: &Term) -> Vec<primed_text::Label>;

    /// Why an action cannot be taken.
    fn why_disabled(&self, m: &mut Machine, action: &Term) -> Vec<primed_text::Label>;

    /// The warning for something that evaluation has met.
    fn warning(&self, world: &World, doubt: Doubt) -> Diagnostic;
}

/// What a predicate is checked as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Assumption,
    Postcondition,
    Invariant,
    Property,
    Test,
}

/// Something that is no error, but seldom what was meant.
pub enum Doubt {
    /// An update at a key outside the domain changed nothing.
    MissingKey { function: Value, key: Value, span: Span, subject: Span },
    /// A fold gives these two results for the two directions.
    OrderOfFold { results: [Value; 2], span: Span },
}

impl Evaluator for Machine {
    fn rng(&mut self) -> &mut SmallRng {
        &mut self.rng
    }
}

/// Lets a value hold code that runs on a machine.
pub fn callback(code: impl Fn(&mut Machine, &Value) -> Res<Value> + 'static) -> Callback {
    Rc::new(move |m, argument| match (m as &mut dyn Any).downcast_mut() {
        Some(m) => Ok(code(m, argument)?),
        None => Err(internal("a function was applied outside the evaluator")),
    })
}

impl Machine {
    pub fn term(&mut self, expr: ExprId) -> Term {
        let term = self.specialised.term(&self.world.model, expr);
        self.with_cells(term)
    }

    pub fn unroll(&mut self, call: &Call, span: Span) -> Term {
        let term = self.specialised.unroll(&self.world.model, call, span);
        self.with_cells(term)
    }

    pub fn body_of(&mut self, function: &Procedure) -> Term {
        let term = self.specialised.body_of(&self.world.model, function);
        self.with_cells(term)
    }

    /// A cell for a value that lives as long as `slot` keeps its binding.
    pub fn new_slot_beside(&mut self, slot: Slot) -> Slot {
        let slot = self.specialised.new_slot_beside(slot);
        self.with_cells(slot)
    }

    /// Gives each new slot its cell.
    fn with_cells<T>(&mut self, result: T) -> T {
        self.cells.resize_with(self.specialised.slots(), Cell::default);
        result
    }

    #[cold]
    pub fn doubt(&mut self, span: Span, doubt: Doubt) {
        if !self.run.quiet && !self.world.is_library(span) {
            let warning = self.explainer.warning(&self.world, doubt);
            match &mut self.run.doubts {
                Some(own) => own.push(warning),
                None => self.world.doubt(span, warning),
            }
        }
    }

    /// Raises a problem about a condition that is false, with the reasons.
    #[cold]
    pub fn refute(&mut self, problem: Problem, condition: &Term, span: Span) -> Raised {
        let reasons = self.explainer.why_false(self, condition);
        self.rethrow(Fault { reasons, ..Fault::new(problem, Some(span)) })
    }

    /// Raises the problem of a run whose action was not enabled in the loaded state.
    #[cold]
    pub fn stuck_at(&mut self, action: &Term) -> Raised {
        let reasons = self.explainer.why_disabled(self, action);
        self.rethrow(Fault { reasons, ..Fault::new(Problem::Stuck, Some(action.span)) })
    }
}
