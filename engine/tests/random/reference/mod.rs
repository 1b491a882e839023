//! A naive model checker, which shares the front ends with the product and nothing after them.
//!
//! It takes one state at a time, breadth first, and checks each as it is found. Under a symmetry it tries every
//! permutation. It knows only the part of the core language that the grammars use, and panics at any other.

mod actions;
mod interpreter;
mod liveness;
mod primitives;
mod spec;
mod value;

use std::collections::{BTreeMap, BTreeSet};

use primed_engine::{Assignment, Verdict};
use primed_model::{Formula, Model};

pub use interpreter::State;
use interpreter::{Frame, Interpreter, Scope};
use spec::{Named, Spec};
use value::{Defined, Permutation, Undefined, Value};

/// A search also ends once it has evaluated so many expressions for each state that it may find.
const WORK: usize = 2_500;

/// What the reference makes of a model.
pub struct Expected {
    pub verdict: Verdict,
    /// The property that does not hold.
    pub name: Option<String>,
    /// In the order in which they were found.
    pub states: Vec<State>,
    pub generated: u64,
    pub depth: u64,
    /// The first of the shortest ways to a violation of safety or to an error.
    pub trace: Vec<State>,
}

/// What ends a search early.
struct Finding {
    verdict: Verdict,
    name: Option<String>,
    /// The successor that it is about, if it is not about the state that was being expanded.
    successor: Option<State>,
}

impl From<Verdict> for Finding {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, name: None, successor: None }
    }
}

impl From<Undefined> for Finding {
    fn from(_: Undefined) -> Self {
        Verdict::EvalError.into()
    }
}

struct Search<'m> {
    interpreter: &'m Interpreter<'m>,
    spec: &'m Spec,
    group: Vec<Permutation>,
    most_states: usize,
    /// The key of each state that has been met.
    keys: BTreeMap<State, State>,
    numbers: BTreeMap<State, usize>,
    states: Vec<State>,
    parents: Vec<Option<usize>>,
    edges: Vec<BTreeSet<usize>>,
    generated: u64,
    /// The state that is being expanded.
    current: Option<usize>,
}

/// Every product of the permutations in a set, the identity included.
fn group_of(generators: &Value) -> Defined<Vec<Permutation>> {
    let read = |generator: &Value| generator.entries().map(Permutation::from_iter);
    let generators: Vec<Permutation> = generators.elements()?.iter().map(read).collect::<Defined<_>>()?;
    let identity = generators.iter().flat_map(Permutation::keys).map(|it| (it.clone(), it.clone())).collect();
    let (mut group, mut pending): (_, Vec<Permutation>) = (BTreeSet::new(), vec![identity]);
    while let Some(known) = pending.pop() {
        if group.insert(known.clone()) {
            let product = |step| known.iter().map(|(from, to)| (from.clone(), to.permuted(step))).collect();
            pending.extend(generators.iter().map(product));
        }
    }
    Ok(group.into_iter().collect())
}

impl Search<'_> {
    /// The view of the least image.
    fn key(&self, state: &State) -> Defined<State> {
        let image = |permutation| state.iter().map(|it| it.as_ref().map(|it| it.permuted(permutation))).collect();
        let least: State = self.group.iter().map(image).min().unwrap_or_else(|| state.clone());
        match &self.interpreter.model.view {
            Some(view) => Ok(vec![Some(self.interpreter.in_state(view.expr, &least)?)]),
            None => Ok(least),
        }
    }

    fn allows(&self, constraints: &[Formula], frame: Frame) -> Defined<bool> {
        let holds = |constraint: &Formula| self.interpreter.holds(constraint.expr, &Scope::default(), frame);
        constraints.iter().try_fold(true, |all, constraint| Ok(all && holds(constraint)?))
    }

    fn require(&self, predicates: &[Named], frame: Frame, verdict: Verdict) -> Result<(), Finding> {
        for (name, predicate) in predicates {
            if !self.interpreter.holds(*predicate, &Scope::default(), frame)? {
                return Err(Finding { name: Some(name.clone()), ..verdict.into() });
            }
        }
        Ok(())
    }

    /// Says whether the state is new.
    fn add(&mut self, state: &State) -> Result<bool, Finding> {
        if !self.keys.contains_key(state) {
            self.interpreter.work.update(|work| work + 20 * self.group.len());
            self.keys.insert(state.clone(), self.key(state)?);
        }
        let (key, count) = (self.keys[state].clone(), self.states.len());
        let number = *self.numbers.entry(key).or_insert(count);
        if number == count && (count == self.most_states || self.interpreter.work.get() > WORK * self.most_states) {
            return Err(Verdict::Incomplete.into());
        }
        if number == count {
            self.states.push(state.clone());
            self.parents.push(self.current);
            self.edges.push(BTreeSet::new());
        }
        if let Some(from) = self.current {
            self.edges[from].insert(number);
        }
        Ok(number == count)
    }

    /// As in TLC, a step that a constraint rejects is still checked, and so is the state that it leads to.
    fn admit(&mut self, from: Option<&State>, to: &State) -> Result<(), Finding> {
        let (model, alone, step) = (self.interpreter.model, Frame::new(to, &[]), from.map(|from| Frame::new(from, to)));
        let is_kept = self.allows(&model.constraints, alone)?
            && step.map_or(Ok(true), |step| self.allows(&model.action_constraints, step))?;
        if !is_kept || self.add(to)? {
            self.require(&self.spec.invariants, alone, Verdict::Invariant)?;
            self.require(if from.is_none() { &self.spec.initially } else { &[] }, alone, Verdict::ActionProperty)?;
        }
        step.map_or(Ok(()), |step| self.require(&self.spec.on_steps, step, Verdict::ActionProperty))
    }

    fn expand(&mut self) -> Result<(), Finding> {
        let from = self.current.map(|current| self.states[current].clone());
        let listing = match from.as_ref().zip(self.spec.next) {
            Some((state, next)) => self.interpreter.successors(next, state),
            None => self.interpreter.initial_states(&self.spec.init),
        };
        let is_stuck = from.is_some() && listing.outcomes.is_empty();
        for outcome in listing.outcomes {
            self.generated += outcome.ways;
            if from.as_ref() != Some(&outcome.state) {
                let admitted = self.admit(from.as_ref(), &outcome.state);
                admitted.map_err(|finding| Finding { successor: Some(outcome.state), ..finding })?;
            }
        }
        listing.end?;
        if is_stuck && self.interpreter.model.check_deadlock { Err(Verdict::Deadlock.into()) } else { Ok(()) }
    }

    fn explore(&mut self) -> Result<(), Finding> {
        self.expand()?;
        while let Some(next) = Some(self.current.map_or(0, |at| at + 1)).filter(|next| *next < self.states.len()) {
            self.current = Some(next);
            self.expand()?;
        }
        Ok(())
    }

    /// The states that one steps to, among those that have been found.
    fn known_successors(&self, from: &State) -> Defined<BTreeSet<usize>> {
        let (model, mut known) = (self.interpreter.model, BTreeSet::new());
        let listing = self.interpreter.successors(self.spec.next.expect("a step"), from);
        for to in listing.outcomes.iter().map(|outcome| &outcome.state).filter(|to| *to != from) {
            if self.allows(&model.constraints, Frame::new(to, &[]))?
                && self.allows(&model.action_constraints, Frame::new(from, to))?
            {
                known.extend(self.numbers.get(to));
            }
        }
        listing.end.map(|()| known)
    }

    fn run(&mut self) -> Result<(), Finding> {
        let end = self.explore();
        match &end {
            _ if self.spec.liveness.is_none() || !self.group.is_empty() => return end,
            Ok(()) => {}
            // After a limit, the graph has all the states before the first in which something is undefined.
            Err(Finding { verdict: Verdict::Incomplete, .. }) => {
                self.edges = self.states.iter().map_while(|state| self.known_successors(state).ok()).collect();
            }
            Err(_) => return end,
        }
        let count = self.edges.len();
        self.edges.iter_mut().for_each(|targets| targets.retain(|to| *to < count));
        let graph =
            liveness::Graph { interpreter: self.interpreter, states: &self.states[..count], edges: &self.edges };
        match &self.spec.liveness {
            Some(property) if graph.breaks(property, &self.spec.fairness) => {
                Err(Finding { name: Some(property.name.clone()), ..Verdict::Liveness.into() })
            }
            _ => end,
        }
    }

    fn path(&self, last: Option<usize>) -> Vec<State> {
        let numbers: Vec<usize> = std::iter::successors(last, |at| self.parents[*at]).collect();
        numbers.into_iter().rev().map(|at| self.states[at].clone()).collect()
    }
}

/// Checks a model, up to so many states or to fewer costly ones.
///
/// Liveness is decided without the symmetry, and the counts of a pass are with it. If a limit leaves that open, the
/// model loses its symmetry.
pub fn check(model: &mut Model, most_states: usize) -> Expected {
    let reduced = search(model, most_states);
    let is_safe = matches!(reduced.verdict, Verdict::Ok | Verdict::Incomplete);
    if !is_safe || model.symmetry.is_none() || Spec::of(&Interpreter::new(model)).liveness.is_none() {
        return reduced;
    }
    let symmetry = model.symmetry.take();
    let whole = search(model, most_states);
    if reduced.verdict == Verdict::Ok && whole.states.len() < most_states && whole.verdict != Verdict::Incomplete {
        model.symmetry = symmetry;
    }
    if whole.verdict == Verdict::Ok && model.symmetry.is_some() { reduced } else { whole }
}

fn search(model: &Model, most_states: usize) -> Expected {
    let interpreter = &Interpreter::new(model);
    let (spec, symmetry) = (&Spec::of(interpreter), model.symmetry.as_ref());
    let group = symmetry.map(|symmetry| interpreter.in_state(symmetry.expr, &[]).and_then(|set| group_of(&set)));
    let group = group.transpose().expect("a set of permutations").unwrap_or_default();
    let (keys, numbers, states, parents, edges, generated, current) = Default::default();
    let mut search =
        Search { interpreter, spec, group, most_states, keys, numbers, states, parents, edges, generated, current };
    let Finding { verdict, name, successor } = search.run().err().unwrap_or(Verdict::Ok.into());
    let trace = match verdict {
        Verdict::Ok | Verdict::Incomplete | Verdict::Liveness => Vec::new(),
        _ => search.path(search.current).into_iter().chain(successor).collect(),
    };
    let depth = search.path(search.states.len().checked_sub(1)).len() as u64;
    Expected { verdict, name, generated: search.generated, depth, trace, states: search.states }
}

/// Reads a state of the engine's report.
pub fn state_of(model: &Model, assignments: &[Assignment]) -> State {
    let value = |name: &str| assignments.iter().find(|(own, _)| own == name).map(|(_, data)| data);
    let variables = model.program.variables.iter();
    variables.map(|variable| value(&variable.name).map(|data| Value::of(data, &model.program.symbols))).collect()
}

/// Whether the first state is initial, and each later one is the same as the one before or a successor of it.
pub fn is_behaviour(model: &Model, states: &[State]) -> bool {
    let interpreter = Interpreter::new(model);
    let spec = Spec::of(&interpreter);
    let has = |listing: actions::Listing, state: &State| listing.outcomes.iter().any(|it| it.state == *state);
    let is_step = |pair: &[State]| {
        pair[0] == pair[1] || spec.next.is_some_and(|next| has(interpreter.successors(next, &pair[0]), &pair[1]))
    };
    states.first().is_some_and(|first| has(interpreter.initial_states(&spec.init), first))
        && states.windows(2).all(is_step)
}
