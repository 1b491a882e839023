//! The states that a log leaves possible, from one event to the next.

use std::rc::Rc;

use indexmap::IndexMap;
use primed_explorer::{Parts, Steps, assume};
use primed_interp::{Claim, Code, Context, Detail, Flow, Machine, Res};
use primed_text::{Diagnostic, nearest};
use primed_value::{Data, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fit::{at, candidates, fits};
use super::routes::{Compiled, Route, Taken, routes};
use super::{Event, Followed, Options, Parameter, Part, Root};
use crate::replay::misfit;
use crate::replay::vocabulary::Vocabulary;
use crate::report::describe::listed;
use crate::report::trace::Tracing;
use crate::report::{Report, Verdict, codes};

pub type Ruling<T> = Result<T, Box<Report>>;

/// Each possible state, with the position of the one from which an unlogged step led to it.
pub type States = IndexMap<Vec<Value>, Option<usize>, FxBuildHasher>;

/// One way in which an event may have come about.
pub struct Reading<'a> {
    /// `None` for the whole step.
    pub route: Option<usize>,
    /// The positions among the route's names of the arguments that the event gives.
    pub arguments: Vec<(usize, &'a Data)>,
    candidates: Vec<Option<Value>>,
}

type CodeKey = (Option<usize>, Vec<(usize, bool)>, Detail);

pub struct Follower<'a> {
    pub m: &'a mut Machine,
    options: &'a Options,
    pub steps: Steps,
    pub routes: Vec<Route>,
    pub unlogged: Vec<usize>,
    pub vocabulary: Vocabulary,
    codes: FxHashMap<CodeKey, Rc<Compiled>>,
    expressions: Vec<Code>,
}

/// Whether a log may mean this action or variable, whose name may have an instance's before it.
fn is_called(name: &str, said: &str) -> bool {
    name.strip_suffix(said).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(['!', ':']))
}

fn unknown<'a>(what: &str, said: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    let near = nearest(said, names).map(|near| format!("; did you mean `{near}`?"));
    format!("the spec has no {what} `{said}`{}", near.unwrap_or_default())
}

impl Reading<'_> {
    pub fn without_arguments(route: Option<usize>) -> Self {
        Self { route, arguments: Vec::new(), candidates: Vec::new() }
    }
}

impl<'a> Follower<'a> {
    pub fn new(m: &'a mut Machine, options: &'a Options) -> Ruling<Self> {
        assume(m, Claim::Assumption)?;
        let parts = Parts::of(m).map_err(|_| Report::of_fault(m))?;
        let steps =
            parts.steps.ok_or_else(|| misfit("the spec has no initial predicate and step to replay with".into()))?;
        let (routes, world) = (routes(m, &steps.next).map_err(|_| Report::of_fault(m))?, m.world.clone());
        let compile = |formula: &primed_model::Formula| {
            let term = m.term(formula.expr);
            m.compiler().value(&term, Context::new(Detail::Traced))
        };
        let expressions = world.model.expressions.iter().map(compile).collect();
        let (vocabulary, codes) = (Vocabulary::of(&world.model.program), FxHashMap::default());
        let mut follower = Self { m, options, steps, routes, unlogged: Vec::new(), vocabulary, codes, expressions };
        for name in &options.unlogged {
            let routes =
                follower.routes_of(name).map_err(|why| misfit(format!("among the unlogged actions, {why}")))?;
            follower.unlogged.extend(routes);
        }
        options
            .parameters
            .iter()
            .try_for_each(|name| follower.require_parameter(name))
            .map_err(|why| misfit(format!("among the arguments, {why}")))?;
        Ok(follower)
    }

    fn require_parameter(&self, written: &str) -> Result<(), String> {
        let (routes, name) = match written.rsplit_once('.') {
            Some((action, name)) => (self.routes_of(action)?, name),
            None => ((0..self.routes.len()).collect(), written),
        };
        let names = routes.iter().flat_map(|route| &self.routes[*route].names).map(|(own, _)| &**own);
        if names.clone().any(|own| own == name) { Ok(()) } else { Err(unknown("parameter", written, names)) }
    }

    pub fn name_of(&self, route: usize) -> &str {
        &self.m.world.model.program[self.routes[route].def].name
    }

    fn routes_of(&self, action: &str) -> Result<Vec<usize>, String> {
        let all = 0..self.routes.len();
        let mut found: Vec<usize> = all.clone().filter(|route| is_called(self.name_of(*route), action)).collect();
        if found.iter().any(|route| self.name_of(*route) == action) {
            found.retain(|route| self.name_of(*route) == action);
        }
        if found.is_empty() { Err(unknown("action", action, all.map(|route| self.name_of(route)))) } else { Ok(found) }
    }

    fn reading<'e>(&self, route: usize, event: &'e Event) -> Result<Reading<'e>, String> {
        let (Route { names, arity, .. }, action) = (&self.routes[route], self.name_of(route));
        let listed_count =
            event.arguments.iter().filter(|(parameter, _)| matches!(parameter, Parameter::At(_))).count();
        if ![0, *arity].contains(&listed_count) {
            return Err(format!("`{action}` has {arity} parameter(s), and the event has {listed_count} argument(s)"));
        }
        let mut reading = Reading::without_arguments(Some(route));
        for (parameter, said) in &event.arguments {
            let position = |name: &str| names.iter().position(|(own, _)| own == name);
            let position = match parameter {
                Parameter::At(at) => Some(*at),
                Parameter::IfNamed(name) => position(name),
                Parameter::Named(name) => Some(position(name).ok_or_else(|| {
                    let own = listed(names.iter().map(|(own, _)| own.clone()));
                    format!(
                        "`{action}` has no parameter `{name}`; it has {}",
                        if own.is_empty() { "none" } else { &own }
                    )
                })?),
            };
            reading.arguments.extend(position.map(|at| (at, said)));
            reading.candidates.extend(position.map(|_| candidates(&self.m.world, said, &self.vocabulary)));
        }
        Ok(reading)
    }

    fn readings<'e>(&self, event: &'e Event) -> Result<Vec<Reading<'e>>, String> {
        match &event.action {
            Some(action) => self.routes_of(action)?.into_iter().map(|route| self.reading(route, event)).collect(),
            None if event.arguments.is_empty() => Ok(vec![Reading::without_arguments(None)]),
            None => {
                let all = (0..self.routes.len()).filter_map(|route| self.reading(route, event).ok());
                let all: Vec<_> = all.filter(|reading| !reading.arguments.is_empty()).collect();
                if all.is_empty() { Err("no action takes these arguments".into()) } else { Ok(all) }
            }
        }
    }

    /// Without `narrows`, each choice goes through its whole set.
    pub fn code(&mut self, reading: &Reading, narrows: bool, detail: Detail) -> Rc<Compiled> {
        let known = reading.candidates.iter().map(|set| narrows && set.is_some());
        let given: Vec<_> = reading.arguments.iter().map(|(at, _)| *at).zip(known).collect();
        let code = self.codes.entry((reading.route, given, detail)).or_insert_with_key(|(route, given, _)| {
            Rc::new(match route {
                Some(route) => self.routes[*route].compile(self.m, given, detail),
                None => Compiled::of(self.m, self.steps.next.clone(), &[], detail),
            })
        });
        code.clone()
    }

    /// The steps from a state, whatever their arguments, and the code that took them.
    pub fn take(&mut self, reading: &Reading, from: &[Value], detail: Detail) -> Res<(Vec<Taken>, Rc<Compiled>)> {
        let code = self.code(reading, true, detail);
        let taken = code.take(self.m, from, &reading.candidates);
        if let Ok(taken) = self.m.catch(taken)? {
            return Ok((taken, code));
        }
        // A candidate of another kind than its set cannot be tested. Any other error comes again, with its callers.
        let code = self.code(reading, false, Detail::Traced);
        Ok((code.take(self.m, from, &[])?, code))
    }

    pub fn has_arguments(&self, reading: &Reading, taken: &Taken) -> bool {
        reading.arguments.iter().zip(&taken.arguments).all(|((_, said), value)| fits(&self.m.world, said, value))
    }

    fn variable(&self, name: &str) -> Result<usize, String> {
        let model = &self.m.world.model;
        let all = || model.state.iter().map(|variable| (variable.0 as usize, &*model.program[*variable].name));
        let found: Vec<_> = all().filter(|(_, own)| is_called(own, name)).collect();
        match (found.iter().find(|(_, own)| *own == name), &found[..]) {
            (Some((variable, _)), _) | (None, [(variable, _)]) => Ok(*variable),
            (None, []) => Err(unknown("variable", name, all().map(|(_, own)| own))),
            (None, _) => Err(format!("`{name}` may be any of {}", listed(found.iter().map(|(_, own)| (*own).into())))),
        }
    }

    /// `None` if the state has nothing at the path.
    pub fn value_of(&mut self, part: &Part, state: &[Value]) -> Ruling<Option<Value>> {
        let root = match &part.root {
            Root::Variable(name) => state[self.variable(name).map_err(misfit)?].clone(),
            Root::Expression(at) => {
                self.m.load(state, None);
                self.expressions[*at].run(self.m).map_err(|_| Report::of_fault(self.m))?
            }
        };
        Ok(part.path.iter().try_fold(root, |whole, key| at(&self.m.world, &whole, key)))
    }

    fn has_parts(&mut self, event: &Event, state: &[Value]) -> Ruling<bool> {
        for part in &event.parts {
            if !self.value_of(part, state)?.is_some_and(|value| fits(&self.m.world, &part.value, &value)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn within_limit(&self, states: &States) -> Ruling<()> {
        if states.len() <= self.options.most_states {
            return Ok(());
        }
        let note =
            Diagnostic::note(codes::INCOMPLETE, format!("more than {} states are possible", self.options.most_states));
        let help = "log more, set `most_unlogged` in the mapping, or raise `--max-states`";
        Err(Box::new(Report::new(Verdict::Incomplete, vec![note.help(help)])))
    }

    /// Adds all that unlogged actions can reach, breadth first.
    fn close(&mut self, states: &mut States) -> Ruling<()> {
        let (mut level, mut depth) = (0..states.len(), 0);
        while !self.unlogged.is_empty() && !level.is_empty() && Some(depth) != self.options.most_unlogged {
            for (from, at) in
                level.clone().flat_map(|from| (0..self.unlogged.len()).map(move |at| (from, at))).collect::<Vec<_>>()
            {
                let (reading, state) =
                    (Reading::without_arguments(Some(self.unlogged[at])), states.keys()[from].clone());
                for taken in self.take(&reading, &state, Detail::Bare).map_err(|_| Report::of_fault(self.m))?.0 {
                    states.entry(taken.outcome.values).or_insert(Some(from));
                }
                self.within_limit(states)?;
            }
            (level, depth) = (level.end..states.len(), depth + 1);
        }
        Ok(())
    }

    /// Whether an event can be a look at the state, and no step.
    pub fn may_stay(event: &Event, readings: &[Reading]) -> bool {
        readings.is_empty() || (event.action.is_none() && event.arguments.is_empty())
    }

    fn advance(&mut self, event: &Event, readings: &[Reading], states: &States) -> Ruling<States> {
        let mut next = States::default();
        for state in states.keys() {
            if Self::may_stay(event, readings) && self.has_parts(event, state)? {
                next.insert(state.clone(), None);
            }
            for reading in readings {
                for taken in self.take(reading, state, Detail::Bare).map_err(|_| Report::of_fault(self.m))?.0 {
                    if self.has_arguments(reading, &taken) && self.has_parts(event, &taken.outcome.values)? {
                        next.insert(taken.outcome.values, None);
                    }
                }
            }
            self.within_limit(&next)?;
        }
        Ok(next)
    }

    fn initial_states(&mut self) -> Ruling<States> {
        let unknown = vec![Value::Unset; self.m.world.model.program.variables.len()];
        let ways = Tracing::new(self.m, &self.steps, Flow::Continue).ways(self.m, None, &unknown);
        let states: States =
            ways.map_err(|_| Report::of_fault(self.m))?.into_iter().map(|way| (way.values, None)).collect();
        if states.is_empty() { Err(crate::simulate::sampler::no_initial_state(&self.steps)) } else { Ok(states) }
    }

    pub fn follow(
        &mut self,
        events: &mut dyn Iterator<Item = Result<Event, Diagnostic>>,
        followed: &mut Followed,
    ) -> Ruling<()> {
        let mut states = self.initial_states()?;
        for event in events {
            followed.line = None;
            let event = event.map_err(|error| Report::new(Verdict::ConfigError, vec![error]))?;
            (followed.line, self.m.run.level) = (Some(event.line), followed.events + 1);
            self.m.poll().map_err(|_| Report::of_fault(self.m))?;
            let is_start = followed.events == 0 && event.action.as_ref() == Some(&self.steps.init_name);
            let readings = if is_start { Vec::new() } else { self.readings(&event).map_err(misfit)? };
            for part in &event.parts {
                if let Root::Variable(name) = &part.root {
                    self.variable(name).map_err(misfit)?;
                }
            }
            if !is_start {
                self.close(&mut states)?;
            }
            let next = self.advance(&event, &readings, &states)?;
            if next.is_empty() {
                (followed.states, followed.possible) = (states.len(), self.explain(&event, &readings, &states));
                return Err(Box::new(Report::new(Verdict::Rejected, Vec::new())));
            }
            (states, followed.events) = (next, followed.events + 1);
        }
        (followed.line, followed.states) = (None, states.len());
        Ok(())
    }
}
