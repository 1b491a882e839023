//! The whole translation. The shapes of the variables are widened until every step keeps to them.

use std::sync::Arc;

use itertools::Itertools;
use primed_interp::{Aim, Machine, Term, World};
use primed_logic::{Action, Claim, Expr, Hazard, Role, System, Vocabulary};
use primed_model::LocalId;
use primed_text::Span;

use crate::action::Branch;
use crate::constants::{AnySize, Constants, Parameter};
use crate::lifter::{Cause, Failure, Lifter};
use crate::shape::{Shape, Storing};
use crate::value::Val;

const MOST_ROUNDS: usize = 64;
/// The most symbols of a state. A value that nests ever deeper gets there.
const MOST_SYMBOLS: usize = 2000;

pub struct Problem<'a> {
    /// Each term comes with its name.
    pub init: (&'a Term, &'a str),
    pub init_aim: Aim,
    pub next: (&'a Term, &'a str),
    pub invariants: Vec<(&'a Term, &'a str)>,
    pub any_size: &'a [AnySize],
}

#[derive(Clone, Debug)]
pub enum Refusal {
    /// The reason completes a sentence that starts with the name.
    NotAParameter {
        name: String,
        span: Span,
        why: &'static str,
    },
    Unsupported {
        what: &'static str,
        span: Span,
    },
}

pub struct Lifted {
    pub system: System,
    /// Those of the problem, and that no sequence has a negative length.
    pub invariants: Vec<Claim>,
    /// What each hazard of the system stands for.
    pub failures: Vec<Failure>,
    /// The places among the model's assumptions of those that are axioms.
    pub assumed: Vec<usize>,
    pub vocabulary: Vocabulary,
    /// For each variable whose shape the spec's language can say, that it has it, with ever looser bounds on its
    /// integers. The last has none, and so is true of every state of the system.
    pub typings: Vec<Vec<Claim>>,
    pub(crate) world: Arc<World>,
    pub(crate) constants: Constants,
    pub(crate) variables: Vec<Val>,
    pub(crate) picks: Vec<Vec<(LocalId, Val)>>,
}

impl Lifted {
    pub fn parameters(&self) -> &[Parameter] {
        &self.constants.parameters
    }
}

/// The branches of an action, with its failures.
type Ways = (Vec<Branch>, Vec<Failure>);

/// The shape and the value of each variable, and the initial action and the step in terms of those.
type Settled = (Vec<Shape>, Vec<Val>, [Ways; 2]);

pub fn lift(m: &mut Machine, problem: &Problem) -> Result<Lifted, Refusal> {
    let world = m.world.clone();
    let e = &mut Lifter::new(m, problem.next.0.bare().span);
    e.choose_constants(problem.any_size)?;
    let (shapes, variables, [starts, steps]) = e.settle(problem)?;
    let too_large = Refusal::Unsupported { what: "a model this large", span: problem.next.0.bare().span };
    if e.is_spent() {
        let cause = starts
            .1
            .iter()
            .chain(&steps.1)
            .find_map(|it| if let Cause::Unsupported(what) = it.cause { Some((what, it.span)) } else { None });
        return Err(cause.map_or(too_large, |(what, span)| Refusal::Unsupported { what, span }));
    }
    let picks = starts.0.iter().chain(&steps.0).map(|branch| branch.picks.clone()).collect();
    let (actions, mut step_failures) = e.apart(|e| [&starts, &steps].map(|ways| e.actions(&ways.0, &shapes)));
    [e.system.starts, e.system.steps] = actions;
    let start_failures = [starts.1, step_failures.clone()].concat();
    step_failures.extend(steps.1);
    let invariants = problem
        .invariants
        .iter()
        .map(|(term, name)| Claim { name: (*name).to_owned(), formula: e.truth(term) })
        .collect_vec();
    let lengths = Expr::all(variables.iter().map(|value| e.has_lengths(value)));
    let lengths = (!lengths.is_true()).then(|| Claim { name: "the lengths of sequences".into(), formula: lengths });
    let invariants = invariants.into_iter().chain(lengths).collect_vec();
    step_failures.append(&mut e.failures);
    let assumed = e.assume();
    // Some callers pass over failures, so what was made after the work ran out cannot be trusted.
    if e.is_spent() {
        return Err(too_large);
    }
    let failures = [(start_failures, true), (step_failures, false)].map(|(all, is_initial)| e.hazards(all, is_initial));
    if let Some(Failure { cause: Cause::Unsupported(what), span, .. }) =
        failures.iter().flatten().find(|it| it.condition.is_true())
    {
        return Err(Refusal::Unsupported { what, span: *span });
    }
    let System { starts, steps, hazards, axioms, .. } = &e.system;
    let of_actions = starts.iter().chain(steps).flat_map(|it| it.updates.iter().map(|it| &it.body).chain([&it.guard]));
    let others = hazards.iter().map(|it| &it.condition).chain(axioms).chain(invariants.iter().map(|it| &it.formula));
    let formulas = of_actions.chain(others).cloned().collect_vec();
    e.name_members(&formulas);
    let (vocabulary, typings) = e.vocabulary(&shapes, &variables, &formulas);
    let (system, constants) = (std::mem::take(&mut e.system), std::mem::take(&mut e.constants));
    let failures = failures.concat();
    Ok(Lifted { system, invariants, failures, assumed, vocabulary, typings, world, constants, variables, picks })
}

impl Lifter<'_> {
    fn settle(&mut self, problem: &Problem) -> Result<Settled, Refusal> {
        let world = self.m.world.clone();
        let (state, program) = (&world.model.state, &world.model.program);
        let mut shapes = vec![Shape::default(); state.len()];
        let mut growing = self.span;
        for round in 0..MOST_ROUNDS {
            self.system.symbols.truncate(self.constants.symbols);
            (self.memos, self.met, self.seen, self.work) = Default::default();
            let each =
                state.iter().zip(&shapes).map(|(at, shape)| self.generic(shape, &program[*at].name, &[], Role::State));
            let variables = each.collect_vec();
            if self.system.symbols.len() > MOST_SYMBOLS {
                break;
            }
            self.is_starting = true;
            let starts = self.apart(|e| e.branches(problem.init.0, problem.init.1, problem.init_aim));
            self.is_starting = false;
            self.current.fill(None);
            state.iter().zip(&variables).for_each(|(at, value)| self.current[at.0 as usize] = Some(value.clone()));
            let steps = (round > 0).then(|| self.apart(|e| e.branches(problem.next.0, problem.next.1, Aim::Next)));
            let (steps, mut is_settled) = (steps.unwrap_or_default(), round > 0);
            self.next.fill(None);
            for (at, shape) in state.iter().zip(&mut shapes) {
                let (old, span) = (shape.clone(), program[*at].span);
                for value in starts.0.iter().chain(&steps.0).filter_map(|branch| branch.values[at.0 as usize].as_ref())
                {
                    let own = self.shape_of(value).map_err(|what| Refusal::Unsupported { what, span })?;
                    shape.widen(&own, self.has_one_collection());
                }
                if *shape != old {
                    (is_settled, growing) = (false, span);
                }
            }
            if is_settled || self.is_spent() {
                return Ok((shapes, variables, [starts, steps]));
            }
            self.failures.clear();
        }
        Err(Refusal::Unsupported { what: "a variable whose values nest without end", span: growing })
    }

    fn actions(&mut self, branches: &[Branch], shapes: &[Shape]) -> Vec<Action> {
        let state = self.m.world.model.state.clone();
        let action = |branch: &Branch| {
            let mut to = Storing { next: self.constants.symbols, updates: Vec::new(), within: Expr::bool(true) };
            for (at, shape) in state.iter().zip(shapes) {
                let value = branch.values[at.0 as usize].clone().unwrap_or_default();
                self.store(shape, &value, &[], &mut to);
            }
            Action { name: branch.name.clone(), guard: branch.guard.clone(), updates: to.updates }
        };
        branches.iter().map(action).collect()
    }

    /// An assumption that has no translation is left out, which only widens what is proved.
    fn assume(&mut self) -> Vec<usize> {
        let (world, mut assumed) = (self.m.world.clone(), Vec::new());
        for (at, assumption) in world.model.assumptions.iter().enumerate() {
            let term = self.m.term(assumption.expr);
            let parts = term.parts(primed_model::Builtin::And).into_iter().map(|part| {
                let (holds, failures) = self.apart(|e| e.truth(&part));
                let limits = failures.into_iter().filter(|failure| failure.cause != Cause::Impossible);
                holds.or(&Expr::any(limits.map(|failure| failure.condition)))
            });
            let axiom = Expr::all(parts);
            if axiom.horizon > 0 && self.is_rigid(&axiom) || axiom.is_false() {
                self.system.axioms.extend(axiom.conjuncts().iter().cloned());
                assumed.push(at);
            }
        }
        assumed
    }

    /// Makes one hazard of all the failures of each place.
    fn hazards(&mut self, failures: Vec<Failure>, is_initial: bool) -> Vec<Failure> {
        let mut all: Vec<Failure> = Vec::new();
        for failure in failures.into_iter().filter(|failure| failure.cause != Cause::Impossible) {
            match all.iter_mut().find(|known| (known.span, known.cause) == (failure.span, failure.cause)) {
                Some(known) => known.condition = known.condition.or(&failure.condition),
                None => all.push(failure),
            }
        }
        self.system.hazards.extend(all.iter().map(|it| Hazard { condition: it.condition.clone(), is_initial }));
        all
    }
}
