//! Lists the candidates for initial states, as a product of independent parts where the predicate has those.

use std::cell::RefCell;
use std::rc::Rc;

use primed_interp::{
    Action, Aim, Choices, Context, Detail, Flow, Form, Machine, Mode, Res, Term, Traits, Variables, variable_bit,
};
use primed_model::Builtin;
use primed_system::{Factor, Seeds};
use primed_text::Span;
use primed_value::symbolic::Symbolic;
use primed_value::{Attempt, Problem, Value};

use crate::flaw::Flaw;
use crate::judge::{choices_of, complete_action};
use crate::parts::Steps;

/// The outcomes of one part of the initial predicate, packed.
#[derive(Default)]
struct Listing {
    factor: Factor,
    /// The variables that the part gives values.
    own: Vec<usize>,
    /// The last outcome, as values and packed. The next one mostly has the same values.
    values: Vec<Value>,
    bits: Vec<u64>,
    room: usize,
}

impl Listing {
    fn new(own: Vec<usize>, room: usize) -> Rc<RefCell<Self>> {
        Rc::new(RefCell::new(Self { values: vec![Value::Unset; own.len()], own, room, ..Self::default() }))
    }

    fn add(&mut self, m: &mut Machine, aim: Aim) -> Attempt<()> {
        let values = if aim == Aim::Next { &m.next.values } else { &m.cur.values };
        for (known, variable) in self.values.iter_mut().zip(&self.own) {
            if !known.is_identical(&values[*variable]) {
                m.packed.repack(*variable, &values[*variable], &mut self.bits)?;
                known.clone_from(&values[*variable]);
            }
        }
        self.factor.push(&self.bits, m.weight);
        if self.factor.bytes() > self.room { Err(Box::new(Problem::TooManyInitialStates)) } else { Ok(()) }
    }
}

/// The end of a whole initial predicate, at which the first state is laid out.
fn laying_out(aim: Aim, span: Span, rest: Action) -> Action {
    Rc::new(move |m| {
        let laid_out = m.packed.lay_out(if aim == Aim::Next { &m.next.values } else { &m.cur.values });
        m.locate(laid_out, span).and_then(|()| rest(m))
    })
}

fn adding_to(listing: Rc<RefCell<Listing>>, aim: Aim, span: Span) -> Action {
    Rc::new(move |m| {
        let added = listing.borrow_mut().add(m, aim);
        m.locate(added, span).map(|()| Flow::Continue)
    })
}

fn start(m: &mut Machine, init: &Action) -> Res<Flow> {
    m.unload();
    (m.weight, m.run.level) = (1, 0);
    init(m)
}

/// The outcomes of the whole predicate, up to its first error.
pub fn list_whole(m: &mut Machine, steps: &Steps, detail: Detail, room: usize) -> (Factor, Option<Box<Flaw>>) {
    let (aim, span) = (steps.init_aim, steps.init.bare().span);
    let listing = Listing::new((0..m.cur.values.len()).collect(), room);
    let mode = Mode::new(aim, choices_of(m), Context::new(detail));
    let init = complete_action(m, &steps.init, mode, laying_out(aim, span, adding_to(listing.clone(), aim, span)));
    let failure = start(m, &init).err().map(|_| Flaw::of(m));
    (listing.take().factor, failure)
}

/// An initial predicate as independent parts that give every variable a value, and the condition after them, as in
/// `TypeOK /\ Inv`.
pub struct Split {
    factors: Vec<(Term, Variables)>,
    pub filter: Option<Term>,
}

/// The variable of `x = e`, `x \in S` or `x \subseteq S`, and the other side.
fn assignment(term: &Term) -> Option<(Variables, &Term)> {
    let Form::Op(Builtin::Eq | Builtin::In | Builtin::SubsetEq, sides) = &term.bare().form else { return None };
    let Form::Var(variable) = sides[0].bare().form else { return None };
    Some((variable_bit(variable), &sides[1]))
}

impl Split {
    pub fn of(m: &Machine, steps: &Steps) -> Option<Self> {
        let count = m.cur.values.len();
        let fits = count <= Variables::BITS as usize && count == m.world.model.state.len();
        if !fits
            || steps.init_aim != Aim::Current
            || choices_of(m) != Choices::Counted
            || steps.init.has(Traits::IMPURE)
        {
            return None;
        }
        let (parts, mut missing) = (steps.init.parts(Builtin::And), m.world.state_mask);
        // For each part up to the last that is needed, the variable that it is the first to give a value.
        let mut given = Vec::new();
        while missing != 0 {
            let (variable, side) = assignment(parts.get(given.len())?).unzip();
            let variable = variable.unwrap_or(0) & missing;
            given.push((variable != 0 && side.is_some_and(Term::is_rigid)).then_some(variable));
            missing &= !variable;
        }
        let (generator, filter) = parts.split_at(given.len());
        let (head, tail) = generator.split_at(given.iter().rposition(Option::is_none).map_or(0, |last| last + 1));
        let mut factors: Vec<_> = tail.iter().cloned().zip(given[head.len()..].iter().flatten().copied()).collect();
        if !head.is_empty() {
            let variables = factors.iter().fold(m.world.state_mask, |rest, (_, variable)| rest & !variable);
            factors.insert(0, (Term::junction(Builtin::And, head), variables));
        }
        let filter = (!filter.is_empty()).then(|| Term::junction(Builtin::And, filter));
        Some(Self { factors, filter }).filter(|split| !split.factors.is_empty())
    }

    /// Leaves one value to each variable that is chosen from a set of functions, records or subsets, and gives those
    /// variables with their sets.
    pub fn set_aside_products(&mut self, m: &mut Machine) -> Vec<(usize, Value)> {
        let mut set_aside = |(term, variables): &mut (Term, Variables)| {
            let Form::Op(op @ (Builtin::In | Builtin::SubsetEq), sides) = &term.bare().form else { return None };
            assignment(term).filter(|(variable, side)| variable == variables && side.is_rigid())?;
            let set = m.quietly(|m| m.compiler().evaluate(&sides[1]))?;
            let set = if *op == Builtin::In { set } else { Symbolic::Subsets(set, None).into() };
            Symbolic::of(&set)
                .filter(|set| matches!(set, Symbolic::Functions(..) | Symbolic::Shaped(..) | Symbolic::Subsets(..)))?;
            let any = Term::constant(primed_value::sample(m, &set).ok()??, term.span);
            *term = Term::op(Builtin::Eq, [sides[0].clone(), any], term.span);
            Some((variables.trailing_zeros() as usize, set))
        };
        self.factors.iter_mut().filter_map(&mut set_aside).collect()
    }

    /// Each part is evaluated once, within the first outcome of the one before. `None` if anything is amiss.
    pub fn list(&self, m: &mut Machine, span: Span, room: usize) -> Option<Seeds> {
        let mode = Mode::new(Aim::Current, Choices::Counted, Context::new(Detail::Bare));
        let mut inner = laying_out(mode.aim, span, Rc::new(|_| Ok(Flow::Continue)));
        let (mut listings, mut assigned, count) = (Vec::new(), m.world.state_mask, m.cur.values.len());
        for (term, variables) in self.factors.iter().rev() {
            let own = (0..count).filter(|variable| variable_bit(*variable) & variables != 0).collect();
            let listing = Listing::new(own, room / self.factors.len());
            let (add, first) = (adding_to(listing.clone(), mode.aim, span), RefCell::new(Some(inner)));
            let end: Action = Rc::new(move |m| {
                let is_right = |(at, value): (usize, &Value)| value.is_unset() == (variable_bit(at) & assigned == 0);
                if !m.cur.values.iter().enumerate().all(is_right) {
                    return Ok(Flow::Stop);
                }
                if let Some(inner) = first.take() {
                    let weight = std::mem::replace(&mut m.weight, 1);
                    let flow = inner(m);
                    m.weight = weight;
                    if flow? == Flow::Stop || !m.packed.is_laid_out() {
                        return Ok(Flow::Stop);
                    }
                }
                add(m)
            });
            inner = m.compiler().action(term, mode, end);
            assigned &= !variables;
            listings.push(listing);
        }
        let is_whole = start(m, &inner).map_err(|_| m.take_fault()).ok()? == Flow::Continue;
        Seeds::product(listings.iter().rev().map(|listing| listing.take().factor).collect()).filter(|_| is_whole)
    }
}
