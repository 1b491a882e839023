//! One random run through a model.

use std::cell::RefCell;
use std::rc::Rc;

use primed_explorer::{
    Closed, Flaw, FlawKind, Judge, Parts, Predicates, Purpose, Ruling, Steps, Successor, complete_action,
};
use primed_interp::{
    Action, Activity, Aim, Choices, Context, Detail, Flow, MOST_IN_REACH, Machine, Mode, Outcome, Res, Side, StepNote,
    Term, Walk, hand_over,
};
use primed_model::{Builtin, StepRules};
use primed_system::Host;
use primed_text::Diagnostic;
use primed_value::Value;
use rand::{Rng, SeedableRng};
use smallvec::SmallVec;

use super::alternatives::{Alternative, alternatives};
use super::liveness::{Monitor, Violation};
use super::tally::Sample;
use super::{Sampling, SimulateOptions};
use crate::report::trace::{add_aliases, assignments, step_label};
use crate::report::{Ending, Report, Step, Trace, Verdict, codes};

/// Where one successor is drawn at a time, so many may be rejected by a constraint before the run ends.
const ATTEMPTS: usize = 100;

/// A state, and in traced code how it was reached.
type Reached = (Vec<Value>, Option<Box<StepNote>>);

enum Start {
    Listed(Vec<Reached>),
    /// Each run draws its own.
    Drawn(Action),
}

pub struct Sampler {
    parts: Rc<Parts>,
    steps: Steps,
    detail: Detail,
    length: u64,
    constraints_can_deadlock: bool,
    start: Start,
    alternatives: Vec<Alternative>,
    /// How often each alternative is tried in one state.
    attempts: usize,
    judge: Judge,
    witnesses: Predicates,
    witnessed: Vec<bool>,
    generated: u64,
    trace: Vec<Reached>,
    monitor: Option<Monitor>,
    /// Of liveness, by the last run.
    violation: Option<Violation>,
    /// How its loop was closed.
    closing: Option<Box<StepNote>>,
}

pub fn no_initial_state(steps: &Steps) -> Box<Report> {
    let error =
        Diagnostic::error(codes::NO_INITIAL_STATE, "there is no initial state, so there is nothing to simulate");
    Box::new(Report::new(
        Verdict::EvalError,
        vec![error.label(steps.init.bare().span, "false, or outside the constraints")],
    ))
}

/// All the initial states, unless they are too many to list.
fn initial_states(m: &mut Machine, steps: &Steps, cx: Context) -> Ruling<Option<Vec<Reached>>> {
    let (listed, aim) = (Rc::<RefCell<Vec<Reached>>>::default(), steps.init_aim);
    let all = listed.clone();
    let end: Action = Rc::new(move |m| {
        all.borrow_mut().push((m.side(aim).values.clone(), m.run.step_note()));
        Ok(if m.run.sampled.is_some() || all.borrow().len() > MOST_IN_REACH { Flow::Stop } else { Flow::Continue })
    });
    let init = complete_action(m, &steps.init, Mode::new(aim, Choices::WithinReach, cx), end);
    m.unload();
    let flow = init(m).map_err(|_| Flaw::of(m))?;
    Ok((m.run.sampled.take().is_none() && flow == Flow::Continue).then(|| listed.take()))
}

impl Sampler {
    pub fn new(
        m: &mut Machine,
        parts: &Rc<Parts>,
        steps: &Steps,
        options: &SimulateOptions,
        detail: Detail,
    ) -> Ruling<Self> {
        let by_language =
            if m.world.model.rules.steps == StepRules::Formulas { Sampling::Actions } else { Sampling::Successors };
        let (sampling, cx) = (options.sampling.unwrap_or(by_language), Context::new(detail));
        (m.rng, m.run.level) = (SeedableRng::seed_from_u64(m.world.host.seed()), 0);
        let listed = if by_language == Sampling::Actions {
            initial_states(m, steps, Context::new(Detail::Traced))?
        } else {
            None
        };
        let start = listed.map(Start::Listed).unwrap_or_else(|| {
            let aim = steps.init_aim;
            Start::Drawn(complete_action(
                m,
                &steps.init,
                Mode::new(aim, Choices::Random, cx),
                hand_over(aim, Flow::Stop),
            ))
        });
        let choices = if sampling == Sampling::Actions { Choices::WithinReach } else { Choices::Random };
        let is_constrained = !(parts.constraints.is_empty() && parts.action_constraints.is_empty());
        let witnesses: Vec<Closed> = options.witnesses.iter().map(|witness| m.term(witness.expr).into()).collect();
        Ok(Self {
            parts: parts.clone(),
            steps: steps.clone(),
            detail,
            length: options.steps,
            constraints_can_deadlock: options.constraints_can_deadlock,
            start,
            alternatives: alternatives(m, &steps.next, Mode::new(Aim::Next, choices, cx)).map_err(|_| Flaw::of(m))?,
            attempts: if is_constrained && sampling == Sampling::Successors { ATTEMPTS } else { 1 },
            judge: Judge::new(m, parts, detail),
            witnessed: vec![false; witnesses.len()],
            witnesses: Predicates::new(m, &witnesses, detail),
            generated: 0,
            trace: Vec::new(),
            monitor: Monitor::new(m, parts, detail),
            violation: None,
            closing: None,
        })
    }

    pub fn is_traced(&self) -> bool {
        self.detail == Detail::Traced
    }

    pub fn initial_count(&self) -> u64 {
        if let Start::Listed(states) = &self.start { states.len() as u64 } else { 0 }
    }

    fn enter_initial(&mut self, m: &mut Machine, (state, note): &Reached) {
        m.load(state, None);
        (m.run.level, m.run.history) = (1, self.steps.history(&m.world, None, state, note.as_deref()));
        self.trace = vec![(state.clone(), note.clone())];
    }

    fn is_within_constraints(&self, m: &mut Machine) -> Ruling<bool> {
        Ok(self.judge.constraints.first_false(m).map_err(|_| Flaw::of(m))?.is_none())
    }

    /// The report of the first listed initial state that is wrong.
    pub fn check_initial_states(&mut self, m: &mut Machine) -> Result<Option<Box<Report>>, Box<Report>> {
        let Start::Listed(states) = &self.start else { return Ok(None) };
        let (states, judge, mut has_start) = (states.clone(), Judge::new(m, &self.parts, Detail::Traced), false);
        for state in &states {
            self.enter_initial(m, state);
            match judge.state(m, &self.parts).and_then(|()| self.is_within_constraints(m)) {
                Ok(is_kept) => has_start |= is_kept,
                Err(flaw) => return Ok(Some(self.report(m, Err(flaw)))),
            }
        }
        if has_start { Ok(None) } else { Err(no_initial_state(&self.steps)) }
    }

    /// Loads an initial state that is within the constraints, and says whether it found one.
    fn begin(&mut self, m: &mut Machine) -> Ruling<bool> {
        let (first, count) = match &self.start {
            Start::Listed(states) => (m.rng.random_range(0..states.len().max(1)), states.len()),
            Start::Drawn(_) => (0, ATTEMPTS),
        };
        for at in (first..count).chain(0..first) {
            let state = match &self.start {
                Start::Listed(states) => states[at].clone(),
                Start::Drawn(init) => {
                    m.unload();
                    m.run.level = 0;
                    let Some(drawn) = m.outcomes_of(init).map_err(|_| Flaw::of(m))?.pop() else { break };
                    (drawn.values, drawn.note)
                }
            };
            self.enter_initial(m, &state);
            let is_kept = if let Start::Drawn(_) = self.start {
                self.generated += 1;
                self.judge.state(m, &self.parts)?;
                self.is_within_constraints(m)?
            } else {
                // Its constraints have had their effects already.
                m.quietly(|m| self.judge.constraints.first_false(m)) == Some(None)
            };
            if is_kept {
                return Ok(true);
            }
        }
        self.trace.clear();
        Ok(false)
    }

    pub fn sample(&mut self, m: &mut Machine, number: u64) -> (Sample, Ruling) {
        m.rng = SeedableRng::seed_from_u64(m.world.host.seed().wrapping_add(number));
        self.witnessed.fill(false);
        (self.generated, self.trace, self.violation, m.run.taken) = Default::default();
        if let Activity::Simulating(walk) = &mut m.run.activity {
            walk.started = number + 1;
        }
        let ruling = self.walk(m);
        if ruling.is_err() && !self.trace.is_empty() {
            m.quietly(|m| self.watch(m));
        }
        let length = if self.trace.is_empty() { 0 } else { m.run.level };
        if let Activity::Simulating(Walk { lengths: [sum, squares], .. }) = &mut m.run.activity {
            (*sum, *squares) = (sum.saturating_add(length), squares.saturating_add(length.saturating_mul(length)));
        }
        let ruling = ruling.and_then(|()| self.check_liveness(m));
        let (has_failed, witnessed) = (ruling.is_err(), self.witnessed.clone());
        (Sample { number, has_failed, length, generated: self.generated, witnessed }, ruling)
    }

    fn walk(&mut self, m: &mut Machine) -> Ruling {
        m.poll().map_err(|_| Flaw::of(m))?;
        let mut goes_on = self.begin(m)?;
        while goes_on {
            self.watch(m).map_err(|_| Flaw::of(m))?;
            goes_on = m.run.level <= self.length && self.step(m)?;
        }
        Ok(())
    }

    fn check_liveness(&mut self, m: &mut Machine) -> Ruling {
        let Some(monitor) = &self.monitor else { return Ok(()) };
        let run: Vec<&[Value]> = self.trace.iter().map(|(state, _)| &state[..]).collect();
        self.violation = monitor.check(m, &self.parts, &run)?;
        let Some(violation) = &self.violation else { return Ok(()) };
        self.trace = violation.positions.iter().map(|position| self.trace[*position].clone()).collect();
        self.closing = self.trace.pop().and_then(|(_, note)| note);
        Err(violation.flaw.clone())
    }

    /// Notes the witnesses that hold in the current state.
    fn watch(&mut self, m: &mut Machine) -> Res<()> {
        for (at, held) in self.witnessed.iter_mut().enumerate().filter(|(_, held)| !**held) {
            *held = self.witnesses.holds(m, at)?;
        }
        Ok(())
    }

    /// Moves on to a successor, and says whether there was one.
    fn step(&mut self, m: &mut Machine) -> Ruling<bool> {
        let (mut left, mut is_enabled): (SmallVec<[u32; 32]>, _) =
            ((0..self.alternatives.len() as u32).collect(), false);
        while !left.is_empty() {
            let at = left.swap_remove(if left.len() > 1 { m.rng.random_range(0..left.len()) } else { 0 }) as usize;
            for _ in 0..self.attempts {
                let outcomes = self.outcomes(m, at).map_err(|_| Flaw::of(m))?;
                if outcomes.is_empty() {
                    break;
                }
                is_enabled = true;
                if let Some((successor, note)) = self.pick(m, outcomes)? {
                    self.arrive(m, successor, note);
                    return Ok(true);
                }
            }
        }
        self.dead_end(m, is_enabled).map(|()| false)
    }

    fn outcomes(&self, m: &mut Machine, at: usize) -> Res<Vec<Outcome>> {
        let Alternative { action, bindings, note, counters } = &self.alternatives[at];
        m.poll()?;
        m.bind_all(bindings);
        let outer = m.run.resume(self.is_traced().then(|| Box::new(note.clone())));
        if !m.world.hits.is_empty() {
            // What an invariant has evaluated in this state must be evaluated again to be counted.
            m.restamp();
        }
        m.run.is_stepping = true;
        let outcomes = m.outcomes_of(action);
        counters.iter().for_each(|counter| counter.note(m, outcomes.as_ref().is_ok_and(|all| !all.is_empty())));
        m.run.is_stepping = false;
        m.run.resume(outer);
        outcomes
    }

    /// Checks each successor, and gives one of those that the model keeps.
    fn pick(&mut self, m: &mut Machine, outcomes: Vec<Outcome>) -> Ruling<Option<(Successor, Option<Box<StepNote>>)>> {
        let (mut picked, mut kept) = (None, 0);
        for Outcome { values, note, .. } in outcomes {
            self.generated += 1;
            m.run.counts.generated += 1;
            // What is known of a state stays known across a step that changes nothing.
            let is_same =
                !m.world.uses.order && m.cur.values.iter().zip(&values).all(|(old, new)| old.is_identical(new));
            let history = self.steps.history(&m.world, m.run.history.clone(), &values, note.as_deref());
            let mut successor =
                Successor { side: Side { values, stamp: if is_same { m.cur.stamp } else { m.tick() } }, history };
            let admission = self.judge.step(m, &self.parts, &mut successor, Purpose::Simulation);
            if let Err(flaw) = admission.ruling {
                self.arrive(m, successor, note);
                return Err(flaw);
            }
            kept += u32::from(admission.is_kept);
            if admission.is_kept && (kept == 1 || m.rng.random_ratio(1, kept)) {
                picked = Some((successor, note));
            }
        }
        Ok(picked)
    }

    fn arrive(&mut self, m: &mut Machine, successor: Successor, note: Option<Box<StepNote>>) {
        if self.is_traced() {
            let step = note.as_ref().and_then(|note| note.step.as_ref());
            let name = step.map_or(&self.steps.next_name, |step| &m.world.model.program[step.def].name);
            *m.run.taken.entry(name.clone()).or_default() += 1;
        }
        if self.is_traced() || self.monitor.is_some() {
            self.trace.push((successor.side.values.clone(), note));
        }
        (m.cur, m.run.history, m.next.stamp) = (successor.side, successor.history, m.tick());
        m.run.level += 1;
    }

    fn dead_end(&self, m: &mut Machine, is_enabled: bool) -> Ruling {
        let Steps { next, next_name, .. } = &self.steps;
        if !m.world.model.check_deadlock || (is_enabled && !self.constraints_can_deadlock) {
            return Ok(());
        }
        let diagnostic = if is_enabled {
            Diagnostic::error(codes::DEADLOCK, "deadlock: the constraints reject every step from the last state")
                .label(next.bare().span, "each successor is outside them")
                .help("a simulation by TLC's rules counts that as a deadlock; `-deadlock` switches the check off")
        } else if m.compiler().peek(&Term::op(Builtin::Enabled, [next.clone()], next.span)) == Some(Value::False) {
            m.explainer.deadlock(m, next, next_name)
        } else {
            // A wide choice is only sampled, so a step may have been missed.
            return Ok(());
        };
        Err(Flaw::new(FlawKind::Deadlock, None, Some(diagnostic)))
    }

    /// Those of the last run.
    pub fn states(&self) -> Vec<Vec<Value>> {
        self.trace.iter().map(|(state, _)| state.clone()).collect()
    }

    /// The states of a trace as values again.
    pub fn states_of(&self, m: &Machine, trace: &Trace) -> Vec<Vec<Value>> {
        let value = |step: &Step, name: &str| {
            step.state
                .iter()
                .find(|(own, _)| own == name)
                .and_then(|(_, data)| m.world.value_of(data).ok())
                .unwrap_or_default()
        };
        let variables = &m.world.model.program.variables;
        trace.steps.iter().map(|step| variables.iter().map(|variable| value(step, &variable.name)).collect()).collect()
    }

    /// Of the last run, which ended like this.
    pub fn report(&self, m: &mut Machine, ruling: Ruling) -> Box<Report> {
        let mut report = ruling.err().map(Box::<Report>::from).unwrap_or_default();
        let step = |(at, (state, note)): (usize, &Reached)| Step {
            label: step_label(&m.world, &self.steps, at == 0, note.as_deref()),
            state: assignments(&m.world, state),
            alias: None,
        };
        if report.verdict != Verdict::Incomplete {
            report.trace.steps = self.trace.iter().enumerate().map(step).collect();
            add_aliases(m, &mut report.trace, &self.states());
        }
        if let Some(Violation { loop_start, notes, .. }) = &self.violation {
            report.trace.ending = Ending::of_loop(*loop_start, self.trace.len());
            let closing = || step_label(&m.world, &self.steps, false, self.closing.as_deref());
            report.trace.closing = (report.trace.ending != Ending::Stutters).then(closing);
            report.diagnostics.extend(notes.iter().cloned());
        }
        report
    }
}
