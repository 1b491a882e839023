//! Lists the candidates for initial states, and picks those that the model starts from.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use primed_checker::{BATCH, Candidates, Factor, Seeds, States, Successors};
use primed_model::Builtin;
use primed_text::Span;

use super::Run;
use super::explorer::{Explorer, Finding};
use super::judge::{choices_of, complete_action};
use crate::Report;
use crate::cache::{Batch, Plan, Templates};
use crate::compile::action::{Action, Aim, Choices, Flow, Mode};
use crate::compile::{Context, Detail, Test};
use crate::fault::{Attempt, Problem};
use crate::machine::{Machine, Res};
use crate::temporal::Steps;
use crate::term::{Form, Term, Traits, Variables, variable_bit};
use crate::value::Value;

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
    (m.weight, m.host.level) = (1, 0);
    init(m)
}

/// The outcomes of the whole predicate, up to its first error.
fn list_whole(m: &mut Machine, steps: &Steps, detail: Detail, room: usize) -> (Factor, Option<Box<Report>>) {
    let (aim, span) = (steps.init_aim, steps.init.bare().span);
    let listing = Listing::new((0..m.cur.values.len()).collect(), room);
    let mode = Mode { aim, choices: choices_of(m), cx: Context::new(detail) };
    let init = complete_action(m, &steps.init, mode, laying_out(aim, span, adding_to(listing.clone(), aim, span)));
    let failure = start(m, &init).err().map(|_| Box::new(m.report_fault()));
    (listing.take().factor, failure)
}

/// An initial predicate as independent parts that give every variable a value, and the condition after them, as in
/// `TypeOK /\ Inv`.
struct Split {
    factors: Vec<(Term, Variables)>,
    filter: Option<Term>,
}

/// The variable of `x = e`, `x \in S` or `x \subseteq S`, and the other side.
fn assignment(term: &Term) -> Option<(Variables, &Term)> {
    let Form::Op(Builtin::Eq | Builtin::In | Builtin::SubsetEq, sides) = &term.bare().form else { return None };
    let Form::Var(variable) = sides[0].bare().form else { return None };
    Some((variable_bit(variable), &sides[1]))
}

impl Split {
    fn of(m: &Machine, steps: &Steps) -> Option<Self> {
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

    /// Each part is evaluated once, within the first outcome of the one before. `None` if anything is amiss.
    fn list(&self, m: &mut Machine, span: Span, room: usize) -> Option<Seeds> {
        let mode = Mode { aim: Aim::Current, choices: Choices::Counted, cx: Context::new(Detail::Bare) };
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
            inner = m.action(term, mode, end);
            assigned &= !variables;
            listings.push(listing);
        }
        let is_whole = start(m, &inner).map_err(|_| m.take_fault()).ok()? == Flow::Continue;
        Seeds::product(listings.iter().rev().map(|listing| listing.take().factor).collect()).filter(|_| is_whole)
    }
}

/// The condition of a split predicate, for one worker.
pub(super) struct Filter {
    plan: Plan,
    holds: Test,
    batch: Batch,
}

impl Filter {
    fn new(m: &mut Machine, steps: &Steps) -> Option<Self> {
        let term = Split::of(m, steps)?.filter?;
        let plan = Plan::violation(m, &mut Templates::default(), [&term.clone().into()].into_iter());
        Some(Self { plan, holds: m.test(&term, Context::new(Detail::Bare)), batch: Batch::default() })
    }

    /// The places of the states that pass, up to the first for which it fails.
    fn passing(&mut self, m: &mut Machine, states: States) -> (Vec<usize>, Res<()>) {
        let mut passing = Vec::with_capacity(states.count);
        self.batch.load(&m.packed, states, 0..states.count);
        let rows = &mut self.batch.rows();
        if let Ok(false_ones) = self.plan.sift(m, &mut self.batch, rows) {
            let mut passes = [false; BATCH];
            rows[false_ones..].iter().for_each(|row| passes[row.index()] = true);
            passing.extend((0..states.count).filter(|at| passes[*at]));
            return (passing, Ok(()));
        }
        let result = states.iter().enumerate().try_for_each(|(at, state)| {
            let values = m.packed.unpack(state);
            m.load(&values, None);
            (self.holds)(m).map(|holds| passing.extend(holds.then_some(at)))
        });
        (passing, result)
    }
}

impl Explorer {
    /// A finding has the state that it is about, unless the initial predicate itself failed.
    pub(super) fn admit_candidates(&mut self, candidates: &Candidates, out: &mut Successors) -> Result<(), Finding> {
        let states = candidates.states();
        if self.filter.is_none() && self.common.filters_candidates.load(Ordering::Relaxed) {
            self.filter = self.parts.steps.as_ref().and_then(|steps| Filter::new(&mut self.m, steps));
        }
        let (passing, result) = match &mut self.filter {
            Some(filter) => filter.passing(&mut self.m, states),
            None => ((0..states.count).collect(), Ok(())),
        };
        let result = result.map_err(|_| self.fault());
        for at in passing {
            let about = |finding| Finding { successor: Some(states.get(at).to_vec()), ..finding };
            out.count(candidates.weights()[at]);
            self.admit_initial(states.get(at), out).map_err(about)?;
        }
        result
    }
}

impl Run<'_> {
    fn room(&self) -> usize {
        self.model.options.memory / 8
    }

    /// Gives the search its candidates. An error is returned apart, since a violation in the states before it comes
    /// first.
    pub(super) fn sow(&mut self, steps: &Steps) -> Option<Box<Report>> {
        let (room, m, common) = (self.room(), &mut self.own.m, &self.model.common);
        if let Some(split) = Split::of(m, steps).filter(|_| common.caches)
            && let Some(seeds) = split.list(m, steps.init.bare().span, room)
        {
            common.filters_candidates.store(split.filter.is_some(), Ordering::Relaxed);
            self.search.sow(seeds);
            return None;
        }
        let detail = if m.world.is_sequential { Detail::Traced } else { Detail::Bare };
        let (whole, failure) = list_whole(m, steps, detail, room);
        self.search.sow(whole.into());
        failure.map(|failure| if detail == Detail::Bare { self.traced(steps, failure) } else { failure })
    }

    /// The same failure of the initial predicate, with its callers.
    fn traced(&mut self, steps: &Steps, failure: Box<Report>) -> Box<Report> {
        let (room, m) = (self.room(), &mut self.own.m);
        let again = m.quietly(|m| m.poll().map(|()| list_whole(m, steps, Detail::Traced, room).1));
        again.flatten().filter(|again| again.verdict == failure.verdict).unwrap_or(failure)
    }

    /// Of a finding about a candidate.
    pub(super) fn report_candidate(&mut self, steps: &Steps, finding: Finding) -> Box<Report> {
        let Some(state) = finding.successor else { return self.traced(steps, finding.report) };
        let states = [self.own.m.packed.unpack(&state)];
        Box::new(self.with_trace(*finding.report, &states))
    }
}
