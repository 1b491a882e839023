//! Single expressions, as `eval` and the REPL take them, and Quint's tests.

use std::sync::Arc;

use primed_model::Formula;
use primed_text::Diagnostic;
use rand::SeedableRng;

use crate::compile::action::{Action, Aim, Choices, Flow, Mode, hand_over};
use crate::compile::{Context, Detail};
use crate::machine::{Machine, Outcome, Res};
use crate::report::{Assignment, Report, Step, Trace, Verdict, codes};
use crate::term::{Term, Traits};
use crate::value::Value;
use crate::{Data, World};

#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    pub report: Report,
    pub value: Option<Data>,
    /// After an action that could be taken, the state that it led to.
    pub state: Option<Vec<Assignment>>,
}

fn attempt(m: &mut Machine, term: &Term, aim: Aim, detail: Detail) -> Action {
    m.action(term, Mode { aim, choices: Choices::Random, cx: Context::new(detail) }, hand_over(aim, Flow::Stop))
}

/// Evaluates an expression in a state, which may lack variables. An action takes one random step.
pub fn evaluate(world: &Arc<World>, formula: &Formula, state: &[Assignment]) -> Evaluation {
    crate::on_large_stack(|| {
        let mut m = Machine::new(world.clone());
        evaluate_in(&mut m, formula, state)
            .unwrap_or_else(|_| Evaluation { report: m.report_fault(), ..Evaluation::default() })
    })
}

fn evaluate_in(m: &mut Machine, formula: &Formula, state: &[Assignment]) -> Res<Evaluation> {
    let world = m.world.clone();
    m.host.refuses_temporal = m.is_quint();
    let term = m.term(formula.expr);
    for (variable, declared) in world.model.program.variables.iter().enumerate() {
        if let Some((_, data)) = state.iter().find(|(name, _)| *name == declared.name) {
            let value = m.value_of(data);
            m.cur.values[variable] = m.locate(value, declared.span)?;
        }
    }
    if m.is_quint() {
        m.refuse_temporal(formula.expr)?;
    }
    let initialises = !m.is_quint() && state.is_empty() && term.has(Traits::INITS) && !term.is_action();
    if !term.is_action() && !initialises {
        let value = m.value(&term, Context { detail: Detail::Traced, repeats: None }).run(m)?;
        return Ok(Evaluation { value: Some(m.data(&value)), ..Evaluation::default() });
    }
    let action = attempt(m, &term, if initialises { Aim::Current } else { Aim::Next }, Detail::Traced);
    let outcome = m.outcomes_of(&action)?.pop();
    let state = outcome.as_ref().map(|outcome| m.assignments(&outcome.values));
    Ok(Evaluation { value: Some(Data::Bool(outcome.is_some())), state, report: Report::default() })
}

impl Machine {
    /// Quint evaluates none of its temporal operators, not even those that speak of a single step.
    fn refuse_temporal(&mut self, expr: primed_model::ExprId) -> Res<()> {
        use primed_model::Builtin::{ChangingStep, Prime, StepOrStutter};
        let (program, mut found) = (&self.world.model.program, None);
        crate::term::visit_reachable(program, vec![expr], |expr| {
            if let primed_model::ExprKind::Builtin(Prime | StepOrStutter | ChangingStep, _) = program[expr].kind {
                found = Some(program[expr].span);
            }
        });
        found.map_or(Ok(()), |span| Err(self.raise(crate::fault::Problem::Temporal, span)))
    }
}

#[derive(Clone, Debug)]
pub struct TestOptions {
    pub workers: usize,
    /// For a test that makes random choices.
    pub samples: u64,
}

#[derive(Clone, Debug)]
pub struct TestResult {
    pub name: String,
    /// With the trace of the last sample.
    pub report: Report,
    pub samples: u64,
    /// The seed with which the last sample comes first.
    pub seed: u64,
}

pub fn test(world: &Arc<World>, tests: &[Formula], options: &TestOptions) -> Vec<TestResult> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let work = || {
        let mut m = Machine::new(world.clone());
        m.host.refuses_temporal = true;
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        numbers.map_while(|at| Some((at, run_test(&mut m, tests.get(at)?, options.samples)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || crate::on_large_stack(work)).ok();
        let others: Vec<_> = (1..options.workers.min(tests.len())).filter_map(spawn).collect();
        let own = crate::on_large_stack(work);
        others
            .into_iter()
            .flat_map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain(own)
            .collect()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

fn run_test(m: &mut Machine, test: &Formula, most: u64) -> TestResult {
    let term = m.term(test.expr);
    let sample = |m: &mut Machine, action: &Action, seed: u64| {
        m.rng = SeedableRng::seed_from_u64(seed);
        m.unload();
        m.outcomes_of(action).map(|mut outcomes| outcomes.pop())
    };
    let bare = attempt(m, &term, Aim::Next, Detail::Bare);
    let (mut samples, mut seed, mut has_passed) = (0, m.world.settings.seed, true);
    while has_passed && samples < most.max(1) {
        seed = m.world.settings.seed.wrapping_add(samples);
        samples += 1;
        has_passed = matches!(m.poll().and_then(|()| sample(m, &bare, seed)), Ok(Some(_)));
        if m.rng == SeedableRng::seed_from_u64(seed) {
            break;
        }
    }
    let traced = attempt(m, &term, Aim::Next, Detail::Traced);
    (m.host.history, m.host.quiet) = (Some(Vec::new()), true);
    let last = m.poll().and_then(|()| sample(m, &traced, seed));
    let mut history = m.host.history.take().unwrap_or_default();
    let mut report = match last {
        Ok(Some(outcome)) if has_passed => {
            history.push(outcome);
            Report::default()
        }
        Ok(_) => Report::new(Verdict::Failed, vec![is_false(m, &test.name, &term)]),
        Err(_) => m.report_fault(),
    };
    m.host.quiet = false;
    report.trace = trace_of(m, &history, &test.name);
    TestResult { name: test.name.clone(), report, samples, seed }
}

fn is_false(m: &mut Machine, name: &str, test: &Term) -> Diagnostic {
    if !test.is_action() {
        return m.violation(codes::EXPECTATION, "the test", name, &test.clone().into());
    }
    let mut last = test.bare();
    while let Some([_, second]) = last.as_op(primed_model::Builtin::Then) {
        last = second;
    }
    let mut diagnostic =
        Diagnostic::error(codes::STUCK, format!("the test `{name}` ends with an action that is false"))
            .label(last.span, "false");
    if !last.has(Traits::RUN) {
        diagnostic.labels.extend(m.blocking_guards(last, name));
    }
    diagnostic
}

fn trace_of(m: &Machine, history: &[Outcome], name: &str) -> Trace {
    let assigned = history.iter().filter(|outcome| !outcome.values.iter().all(Value::is_unset));
    let step = |outcome: &Outcome| Step {
        label: m.label(outcome.note.as_deref(), name),
        state: m.assignments(&outcome.values),
        alias: None,
    };
    Trace { steps: assigned.map(step).collect(), ..Trace::default() }
}
