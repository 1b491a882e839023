//! The evaluator replays what the solver found. Nothing else makes a counterexample.

use std::rc::Rc;

use primed_encode::Chosen;
use primed_explorer::{Flaw, FlawKind, Judge, Parts, Purpose, Ruling, Steps, Successor, complete_action};
use primed_interp::{Aim, Choices, Context, Detail, Effort, Flow, Guidance, Machine, Mode};
use primed_model::StepRules;
use primed_value::Value;

use crate::report::trace::{Tracing, add_aliases, assignments, step_label};
use crate::report::{Label, Report, Step, Trace, codes};

/// The choices that a step made, with their values.
pub type Picks = Vec<(Chosen, Value)>;

/// What is wrong at the end of a path.
#[derive(Clone, Copy)]
pub enum Finding {
    /// A claim about the last state or the last step is false, or has no value.
    Violation,
    /// The next step fails.
    FailingStep,
    Deadlock,
}

pub struct Replay<'a> {
    m: &'a mut Machine,
    parts: &'a Parts,
    steps: &'a Steps,
}

/// Whether the spec is at fault, and not the evaluator's reach.
fn is_real(flaw: &Flaw) -> bool {
    flaw.kind != FlawKind::Stopped
        && !flaw.diagnostic.as_ref().is_some_and(|found| found.code == codes::UNLISTABLE || found.code == codes::LIMIT)
}

impl<'a> Replay<'a> {
    pub fn new(m: &'a mut Machine, parts: &'a Parts, steps: &'a Steps) -> Self {
        Self { m, parts, steps }
    }

    /// `None` unless the path is a behaviour, at whose end the evaluator finds something wrong too. There are
    /// picks for the way to each state, and then for a step that fails.
    pub fn confirm(&mut self, states: &[Vec<Value>], picks: &[Picks], finding: Finding) -> Option<Box<Report>> {
        let (tracing, mut trace) = (Tracing::new(self.m, self.steps, Flow::Stop), Trace::default());
        for (at, (state, picks)) in states.iter().zip(picks).enumerate() {
            self.m.run.level = at as u64;
            let from = at.checked_sub(1).map(|before| &states[before][..]);
            let label = self.guided(picks, |m| tracing.step(m, from, state));
            let label = label.or_else(|| from.is_none().then(|| self.start_that_reads(state, picks))?)?;
            trace.steps.push(Step { label, state: assignments(&self.m.world, state), alias: None });
        }
        self.m.run.level = states.len() as u64;
        let flaw = match finding {
            Finding::Violation => self.judge(states).err(),
            Finding::FailingStep => self.failure(states.last(), picks.last()?),
            Finding::Deadlock => self.deadlock(states.last()?),
        };
        // The replay keeps no history, so a spec that asks for it fails through no fault of its own.
        let lacks_history = |flaw: &Flaw| flaw.kind == FlawKind::Error && self.m.world.uses.history;
        let mut report: Box<Report> = flaw.filter(|flaw| is_real(flaw) && !lacks_history(flaw))?.into();
        add_aliases(self.m, &mut trace, states);
        report.trace = trace;
        Some(report)
    }

    /// An initial action that reads what it has assigned is a step from its state to that same state.
    fn start_that_reads(&mut self, state: &[Value], picks: &Picks) -> Option<Label> {
        let steps = Some(self.steps).filter(|steps| steps.init_aim == Aim::Next)?;
        let tracing = Tracing::new(self.m, &Steps { next: steps.init.clone(), ..steps.clone() }, Flow::Stop);
        let way = self.guided(picks, |m| m.quietly(|m| tracing.ways(m, Some(state), state))?.pop())?;
        Some(step_label(&self.m.world, steps, true, way.note.as_deref()))
    }

    /// Tries with the solver's choices alone, and then with every element of the narrow ones too.
    fn guided<T>(&mut self, picks: &Picks, attempt: impl Fn(&mut Machine) -> Option<T>) -> Option<T> {
        let named = |(chosen, value)| match chosen {
            Chosen::Name(name) => Some((self.m.world.model.program[name].name.clone(), value)),
            Chosen::Variable(_) => None,
        };
        let mut picks: Vec<(String, Value)> = picks.iter().cloned().filter_map(named).collect();
        picks.sort();
        picks.dedup();
        let found = [Effort::Picks, Effort::Narrow, Effort::Wide].into_iter().find_map(|effort| {
            self.m.run.replay = Some(Guidance { picks: picks.clone(), effort, wants_one: false, skipped: None });
            attempt(self.m)
        });
        self.m.run.replay = None;
        found
    }

    fn judge(&mut self, states: &[Vec<Value>]) -> Ruling {
        let (m, parts) = (&mut *self.m, self.parts);
        let judge = Judge::new(m, parts, Detail::Traced);
        match states {
            [.., before, last] => {
                m.load(before, None);
                m.run.level -= 1;
                let side = primed_interp::Side { values: last.clone(), stamp: m.tick() };
                judge.step(m, parts, &mut Successor { side, history: None }, Purpose::Simulation).ruling
            }
            [only] => {
                m.load(only, None);
                judge.constraints.first_false(m).map_err(|_| Flaw::of(m))?;
                judge.state(m, parts)
            }
            [] => Ok(()),
        }
    }

    /// A successor that has nothing yet but the constants.
    fn open(&self, from: Option<&Vec<Value>>) -> Vec<Value> {
        let model = &self.m.world.model;
        let mut values = vec![Value::Unset; model.program.variables.len()];
        for (at, from) in model.parameters.iter().filter_map(|parameter| Some((parameter.0 as usize, from?))) {
            values[at] = from[at].clone();
        }
        values
    }

    fn action(&mut self, is_initial: bool, end: Flow) -> primed_interp::Action {
        let (term, aim) =
            if is_initial { (&self.steps.init, self.steps.init_aim) } else { (&self.steps.next, Aim::Next) };
        let choices =
            if self.m.world.model.rules.steps == StepRules::Formulas { Choices::Counted } else { Choices::Every };
        complete_action(self.m, term, Mode::new(aim, choices, Context::new(Detail::Traced)), Rc::new(move |_| Ok(end)))
    }

    fn failure(&mut self, from: Option<&Vec<Value>>, picks: &Picks) -> Option<Box<Flaw>> {
        let (action, open, aim) = (self.action(from.is_none(), Flow::Continue), self.open(from), self.steps.init_aim);
        // A variable that is chosen from a wide set is given beforehand.
        let mut given = open.clone();
        for (chosen, value) in picks.iter().cloned() {
            if let Chosen::Variable(variable) = chosen {
                given[variable] = value;
            }
        }
        [(&given, true), (&open, false)].into_iter().find_map(|(to, is_matching)| {
            self.guided(picks, |m| {
                match (from, aim) {
                    (None, Aim::Current) => m.load(to, None),
                    _ => m.load(from.unwrap_or(&open), Some(to)),
                }
                m.run.is_matching = is_matching;
                let flow = action(m);
                m.run.is_matching = false;
                flow.err().map(|_| Flaw::of(m)).filter(|flaw| is_real(flaw))
            })
        })
    }

    fn deadlock(&mut self, last: &Vec<Value>) -> Option<Box<Flaw>> {
        let (action, open) = (self.action(false, Flow::Stop), self.open(Some(last)));
        let m = &mut *self.m;
        m.load(last, Some(&open));
        match action(m) {
            Ok(Flow::Stop) => None,
            Ok(Flow::Continue) => Some(Flaw::new(
                FlawKind::Deadlock,
                None,
                Some(m.explainer.deadlock(m, &self.steps.next, &self.steps.next_name)),
            )),
            Err(_) => Some(Flaw::of(m)),
        }
    }
}
