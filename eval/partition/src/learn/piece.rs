//! Terms that the evaluator runs whole, and what has been learned of them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use primed_explorer::{Closed, choices_of, complete_action};
use primed_interp::{
    Aim, Assignee, Binder, Choices, Context, Detail, Flow, Form, Machine, Mode, Quantifier, Res, Slot, Term, Traits,
};
use primed_model::Builtin;
use primed_state::{Catalogue, Stage};
use primed_system::relational::{Abort, Code, Cube, Outcome, Probe, Set};
use primed_text::Span;
use primed_value::{Problem, ShapeId, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::cut::Cut;
use crate::groups::{Bindings, conjuncts};

/// What is wanted of a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sense {
    Value,
    /// Its truth as a guard, of which TLC evaluates every true branch.
    Guard,
    /// Only whether it fails.
    Errors,
    /// The writes that give a part of the state its value.
    Write(ShapeId),
    Action,
}

pub enum Yield {
    Value(Value),
    Steps(Vec<Cube>),
    Failure,
}

#[derive(Clone, Default)]
pub struct Footprint {
    pub reads: FixedBitSet,
    pub writes: FixedBitSet,
}

impl Footprint {
    pub fn add(&mut self, other: &Self) {
        self.reads.union_with(&other.reads);
        self.writes.union_with(&other.writes);
    }
}

/// What is known of a term for some values of its names.
#[derive(Default)]
pub struct Knowledge {
    /// The states that the following speak of.
    pub covered: Set,
    pub values: IndexMap<Value, Set, FxBuildHasher>,
    pub relation: Set,
    pub failing: Set,
    pub evaluations: usize,
    pub touched: Footprint,
}

pub type Known = Rc<RefCell<Knowledge>>;

type Run = Box<dyn Fn(&mut Machine) -> Res<Yield>>;

pub struct Piece {
    pub term: Term,
    pub sense: Sense,
    run: OnceCell<Run>,
    /// Is set once it has read too much, with `None` if there is no way to cut it.
    pub cut: OnceCell<Option<Cut>>,
    instances: RefCell<FxHashMap<SmallVec<[Value; 3]>, Known>>,
}

/// When a piece is cut, which changes no result.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// After so many evaluations, if it reads so many parts. The more those are, the more combinations they have.
    limits: [(usize, usize); 2],
}

impl Default for Tuning {
    fn default() -> Self {
        Self { limits: [(32, 7), (2048, 3)] }
    }
}

impl Tuning {
    /// With this, nearly every term is cut.
    pub const TINY: Self = Self { limits: [(2, 1), (1, 3)] };

    pub(super) fn is_too_wide(self, evaluations: usize, reads: usize) -> bool {
        self.limits.iter().any(|limit| evaluations >= limit.0 && reads >= limit.1)
    }
}

#[derive(Default)]
pub struct Learned {
    pub tuning: Tuning,
    pieces: FxHashMap<(Term, Sense), Rc<Piece>>,
    conjunctions: FxHashMap<Vec<Term>, Term>,
    conditions: FxHashMap<(Term, Bindings), Term>,
    /// How many parts a state had when the model was last cut into groups.
    pub parts: usize,
}

impl Piece {
    pub fn knowledge(&self, bindings: &[(Slot, Value)]) -> Known {
        let own = |slot: &Slot| bindings.iter().rfind(|(own, _)| own == slot).map(|(_, value)| value.clone());
        self.instances.borrow_mut().entry(self.term.info.free.iter().filter_map(own).collect()).or_default().clone()
    }

    fn compile(&self, m: &mut Machine, catalogue: &Rc<RefCell<Catalogue>>) -> Run {
        let (term, span, catalogue) = (&self.term, self.term.span, catalogue.clone());
        let cx = Context::new(Detail::Bare).within(&term.info.free);
        let writes = move |m: &mut Machine, values: &[(ShapeId, Value)]| {
            let writes = catalogue.borrow_mut().writes(&mut m.packed, values);
            m.locate(writes, span)
        };
        match self.sense {
            Sense::Guard if choices_of(m) == Choices::Counted => {
                let count = m.compiler().count(term, cx);
                Box::new(move |m| Ok(Yield::Value((count(m)? > 0).into())))
            }
            Sense::Value | Sense::Guard => {
                let code = m.compiler().value(term, cx);
                // Only a value that could be stored can be told from every other.
                Box::new(move |m| {
                    code.run(m).and_then(|value| m.locate(value.require_storable(), span).map(|()| Yield::Value(value)))
                })
            }
            Sense::Errors => {
                let test = m.compiler().for_errors(std::slice::from_ref(term), cx);
                Box::new(move |m| test(m).map(|_| Yield::Value(Value::True)))
            }
            Sense::Write(shape) => {
                let code = m.compiler().lazy(term, cx);
                Box::new(move |m| {
                    let value = code.run(m)?;
                    m.locate(if value.is_lazy() { Ok(()) } else { value.require_storable() }, span)?;
                    Ok(Yield::Steps(vec![writes(m, &[(shape, value)])?]))
                })
            }
            Sense::Action => {
                let steps = Rc::new(RefCell::new(Vec::new()));
                let found = steps.clone();
                let mut conjuncts = conjuncts(term);
                let is_condition = |term: &&Term| term.as_op(Builtin::Force).is_some() && term.has(Traits::NEXT);
                let own = conjuncts.len() - conjuncts.iter().rev().take_while(is_condition).count();
                let conditions =
                    (own < conjuncts.len()).then(|| Term::op(Builtin::And, conjuncts.split_off(own), span));
                let conditions = conditions.map(|all| m.compiler().test(&all, cx));
                let end = Rc::new(move |m: &mut Machine| {
                    if let Some(conditions) = &conditions {
                        // A condition on steps may mention the action itself, and bind the names that it still needs.
                        let cells = m.cells.clone();
                        let holds = conditions(m)?;
                        m.cells.splice(..cells.len(), cells);
                        if !holds {
                            return Ok(Flow::Continue);
                        }
                    }
                    let values = m.packed.roots.iter().zip(&m.next.values);
                    let values: Vec<_> = values.filter_map(|(root, value)| Some(((*root)?, value.clone()))).collect();
                    let cube = writes(m, &values)?;
                    if found.borrow().len() * (8 * cube.len() + 64) > m.world.room / 4 {
                        return Err(m.raise(Problem::TooManySuccessors, span));
                    }
                    found.borrow_mut().push(cube);
                    Ok(Flow::Continue)
                });
                let action = complete_action(
                    m,
                    &Term::op(Builtin::And, conjuncts, span),
                    Mode::new(Aim::Next, choices_of(m), cx),
                    end,
                );
                Box::new(move |m| {
                    let flow = action(m);
                    let steps = steps.take();
                    flow.map(|_| Yield::Steps(steps))
                })
            }
        }
    }

    /// Gives what was read too. The state stays loaded.
    pub fn evaluate(
        &self,
        m: &mut Machine,
        catalogue: &Rc<RefCell<Catalogue>>,
        bindings: &[(Slot, Value)],
        state: &[Code],
    ) -> Outcome<(Cube, Yield)> {
        let run = self.run.get_or_init(|| self.compile(m, catalogue));
        let words = catalogue.borrow().words(&m.packed, state);
        m.packed.set_current(&words);
        m.packed.reads.clear();
        m.stage(Stage::STATE);
        m.bind_all(bindings);
        let result = run(m).map_err(|_| m.take_fault());
        if m.world.signal.is_raised() {
            return Err(Abort::Interrupted);
        }
        Ok((catalogue.borrow_mut().reads(&m.packed), result.unwrap_or(Yield::Failure)))
    }
}

impl Learned {
    pub fn piece(&mut self, term: &Term, sense: Sense) -> Rc<Piece> {
        let term = term.bare();
        let (run, cut, instances) = Default::default();
        let new = || Rc::new(Piece { term: term.clone(), sense, run, cut, instances });
        self.pieces.entry((term.clone(), sense)).or_insert_with(new).clone()
    }

    /// The same term for the same conjuncts, so that it is compiled once.
    pub fn conjunction(&mut self, conjuncts: Vec<Term>, span: Span) -> Term {
        self.conjunctions.entry(conjuncts).or_insert_with_key(|all| Term::op(Builtin::And, all.clone(), span)).clone()
    }

    /// A predicate on steps as a conjunct that assigns nothing and binds its own names, which a group may use too.
    pub fn condition(&mut self, term: &Term, bindings: &Bindings) -> Term {
        let bind = |body, (slot, value): &(Slot, Value)| {
            let domain = Term::constant(Value::sorted_set([value.clone()]), term.span);
            let binder = Binder { target: Assignee::One(*slot), names: Vec::new(), domain };
            Term::new(Form::Bind(Quantifier::Exists, vec![binder], body), term.span)
        };
        let new = || Term::op(Builtin::Force, [bindings.iter().rev().fold(term.clone(), bind)], term.span);
        self.conditions.entry((term.clone(), bindings.clone())).or_insert_with(new).clone()
    }

    pub fn probe(
        &mut self,
        m: &mut Machine,
        catalogue: &Rc<RefCell<Catalogue>>,
        closed: &Closed,
        sense: Sense,
        state: &[Code],
    ) -> Outcome<Probe> {
        let (reads, result) = self.piece(&closed.term, sense).evaluate(m, catalogue, &closed.bindings, state)?;
        let writes = match result {
            Yield::Steps(steps) => steps,
            Yield::Value(Value::True) => vec![Vec::new()],
            Yield::Value(_) | Yield::Failure => Vec::new(),
        };
        Ok(Probe { reads: reads.into_iter().map(|(part, _)| part).collect(), writes })
    }

    fn each(&self, mut visit: impl FnMut(&Knowledge)) {
        for piece in self.pieces.values() {
            piece.instances.borrow().values().for_each(|known| visit(&known.borrow()));
        }
    }

    pub fn roots(&self) -> Vec<Set> {
        let mut roots = Vec::new();
        self.each(|known| roots.extend(known.values.values().chain([&known.covered, &known.relation, &known.failing])));
        roots
    }

    pub fn forget(&mut self) {
        self.pieces.values().for_each(|piece| drop(piece.instances.take()));
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = 0;
        self.each(|known| bytes += 2 * size_of::<Knowledge>() + 48 * known.values.len());
        bytes
    }
}
