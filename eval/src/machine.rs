//! The memory that compiled code runs on. Each worker has a machine of its own.

use std::rc::Rc;
use std::sync::Arc;

use primed_model::{Language, Symbol};
use primed_text::Span;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::World;
use crate::compile::Compiled;
use crate::fault::{Attempt, Expected, Fault, Problem};
use crate::host::Host;
use crate::state::Packed;
use crate::term::{Frame, Slot, Specialised, Target};
use crate::value::{Atom, Kind, Value, function};

/// Evaluation has failed, and [`Machine::take_fault`] says why.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Halt;

pub(crate) type Res<T> = Result<T, Halt>;

/// A reading of the machine's clock. Two things with one stamp are the same.
pub(crate) type Stamp = u64;

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub value: Value,
    /// For a bound name, when it was bound. For a cached value, the stamps of what it came from.
    pub stamps: [Stamp; 3],
}

/// The values of the variables in one state.
#[derive(Clone)]
pub(crate) struct Side {
    pub values: Vec<Value>,
    pub stamp: Stamp,
}

pub(crate) struct Machine {
    pub world: Arc<World>,
    pub cells: Vec<Cell>,
    owners: Vec<Option<Rc<Frame>>>,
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
    fuel: u32,
    fault: Option<Box<Fault>>,
    pub rng: SmallRng,
    pub packed: Packed,
    pub host: Host,
    pub specialised: Specialised,
    pub compiled: Compiled,
}

/// One way to take an action.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub values: Vec<Value>,
    pub weight: u64,
    pub action: u32,
    pub note: Option<Box<crate::host::StepNote>>,
}

/// Slot 0 is never bound, and stands for what depends on no slot.
pub(crate) const NO_SLOT: Slot = Slot(0);

impl Machine {
    pub fn new(world: Arc<World>) -> Self {
        let side = |stamp| Side { values: vec![Value::Unset; world.model.program.variables.len()], stamp };
        Self {
            cells: vec![Cell { value: Value::Unset, stamps: [1; 3] }],
            owners: vec![None],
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
            fuel: 0,
            fault: None,
            rng: SmallRng::seed_from_u64(world.settings.seed),
            packed: Packed::default(),
            host: Host::default(),
            specialised: Specialised::default(),
            compiled: Compiled::default(),
            world,
        }
    }

    pub fn is_quint(&self) -> bool {
        self.world.model.language == Language::Quint
    }

    pub fn new_slot(&mut self, owner: Option<Rc<Frame>>) -> Slot {
        let slot = Slot(self.cells.len() as u32);
        if let Some(frame) = &owner {
            frame.cells.borrow_mut().push(slot);
        }
        self.cells.push(Cell::default());
        self.owners.push(owner);
        slot
    }

    /// A cell for a value that lives as long as `slot` keeps its binding.
    pub fn new_slot_beside(&mut self, slot: Slot) -> Slot {
        self.new_slot(self.owners[slot.0 as usize].clone())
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
    pub fn bind_target(&mut self, target: &Target, value: Value, span: Span) -> Res<()> {
        self.fuel = self.fuel.wrapping_add(1);
        match target {
            Target::One(slot) if !self.fuel.is_multiple_of(1 << 16) => {
                self.bind(*slot, value);
                Ok(())
            }
            _ => self.bind_slowly(target, value, span),
        }
    }

    fn bind_slowly(&mut self, target: &Target, value: Value, span: Span) -> Res<()> {
        self.poll()?;
        match target {
            Target::One(slot) => self.bind(*slot, value),
            Target::Tuple(slots) => match function::sequence(&value) {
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
        if self.world.is_interrupted() { Err(self.raise_unlocated(Problem::Interrupted)) } else { Ok(()) }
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
    pub fn raise(&mut self, problem: Problem, span: Span) -> Halt {
        match (problem, &mut self.fault) {
            (Problem::Raised, Some(fault)) => drop(fault.span.get_or_insert(span)),
            (problem, _) => self.fault = Some(Box::new(Fault::new(problem, Some(span)))),
        }
        Halt
    }

    #[cold]
    pub fn raise_about(&mut self, problem: Problem, span: Span, subject: Span) -> Halt {
        self.raise(problem, span);
        if let Some(fault) = &mut self.fault {
            fault.subject.get_or_insert(subject);
        }
        Halt
    }

    #[cold]
    pub fn raise_unlocated(&mut self, problem: Problem) -> Halt {
        if !matches!(problem, Problem::Raised) {
            self.fault = Some(Box::new(Fault::new(problem, None)));
        }
        Halt
    }

    pub fn rethrow(&mut self, fault: Fault) -> Halt {
        self.fault = Some(Box::new(fault));
        Halt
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

    pub fn string(&self, text: &str) -> Value {
        match self.world.model.program.symbols.find(text) {
            Some(symbol) => Value::Str(Atom::new(symbol)),
            None => Kind::Text(text.into()).into(),
        }
    }

    pub fn symbol_text(&self, symbol: Symbol) -> &str {
        self.world.model.program.symbols.text(symbol)
    }

    pub fn text<'a>(&'a self, value: &'a Value) -> Attempt<&'a str> {
        match (value, value.kind()) {
            (Value::Str(atom), _) => Ok(self.symbol_text(atom.symbol())),
            (_, Some(Kind::Text(text))) => Ok(text),
            _ => Err(value.is_not(Expected::String)),
        }
    }
}
