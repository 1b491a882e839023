//! Single expressions, as `eval` and the REPL take them, and Quint's tests.

use std::sync::Arc;

use primed_interp::{
    Action, Aim, Choices, Claim, Context, Detail, Flow, Machine, Mode, Outcome, Res, Term, Traits, World, hand_over,
};
use primed_model::{Formula, StepRules, visit_reachable};
use primed_system::{Host, STACK_BYTES};
use primed_text::Diagnostic;
use primed_value::{Data, Problem, Value};
use rand::SeedableRng;

use crate::limits::guarded;
use crate::report::explain::Inquiry;
use crate::report::reporter::machine;
use crate::report::trace::{assignments, label_of};
use crate::report::{Assignment, Report, Step, Trace, Verdict, codes};

#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    pub report: Report,
    pub value: Option<Data>,
    /// After an action that could be taken, the state that it led to.
    pub state: Option<Vec<Assignment>>,
}

fn attempt(m: &mut Machine, term: &Term, aim: Aim, detail: Detail) -> Action {
    m.compiler().action(term, Mode::new(aim, Choices::Random, Context::new(detail)), hand_over(aim, Flow::Stop))
}

/// Evaluates an expression in a state, which may lack variables. An action takes one random step.
pub fn evaluate(world: &Arc<World>, formula: &Formula, state: &[Assignment]) -> Evaluation {
    guarded(world, world.room, || {
        let mut m = machine(world);
        let evaluation = evaluate_in(&mut m, formula, state)
            .unwrap_or_else(|_| Evaluation { report: *Report::of_fault(&mut m), ..Evaluation::default() });
        Evaluation { report: evaluation.report.closed(world), ..evaluation }
    })
}

fn evaluate_in(m: &mut Machine, formula: &Formula, state: &[Assignment]) -> Res<Evaluation> {
    let world = m.world.clone();
    let steps_are_programs = world.model.rules.steps == StepRules::Programs;
    m.run.refuses_temporal = steps_are_programs;
    let term = m.term(formula.expr);
    for (variable, declared) in world.model.program.variables.iter().enumerate() {
        if let Some((_, data)) = state.iter().find(|(name, _)| *name == declared.name) {
            let value = m.world.value_of(data);
            m.cur.values[variable] = m.locate(value, declared.span)?;
        }
    }
    if steps_are_programs {
        refuse_temporal(m, formula.expr)?;
    }
    let initialises = !steps_are_programs && state.is_empty() && term.has(Traits::INITS) && !term.is_action();
    if !term.is_action() && !initialises {
        let value = m.compiler().value(&term, Context { detail: Detail::Traced, repeats: None }).run(m)?;
        return Ok(Evaluation { value: Some(m.world.data(&value)), ..Evaluation::default() });
    }
    let action = attempt(m, &term, if initialises { Aim::Current } else { Aim::Next }, Detail::Traced);
    let outcome = m.outcomes_of(&action)?.pop();
    let state = outcome.as_ref().map(|outcome| assignments(&m.world, &outcome.values));
    Ok(Evaluation { value: Some(Data::Bool(outcome.is_some())), state, report: Report::default() })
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
        let mut m = machine(world);
        m.run.refuses_temporal = true;
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        numbers.map_while(|at| Some((at, run_test(&mut m, tests.get(at)?, options.samples)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = guarded(world, world.room, || {
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..options.workers.min(tests.len())).filter_map(spawn).collect();
            let own = work();
            others
                .into_iter()
                .flat_map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .chain(own)
                .collect()
        })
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
    let (mut samples, mut seed, mut has_passed) = (0, m.world.host.seed(), true);
    while has_passed && samples < most.max(1) {
        seed = m.world.host.seed().wrapping_add(samples);
        samples += 1;
        has_passed = matches!(m.poll().and_then(|()| sample(m, &bare, seed)), Ok(Some(_)));
        if m.rng == SeedableRng::seed_from_u64(seed) {
            break;
        }
    }
    let traced = attempt(m, &term, Aim::Next, Detail::Traced);
    // A failing test must say whether the order of a fold may be why, whatever other tests have run before it.
    let doubts = if has_passed { Vec::new() } else { doubts_of(&m.world, test, seed) };
    (m.run.visited, m.run.quiet) = (Some(Vec::new()), true);
    let last = m.poll().and_then(|()| sample(m, &traced, seed));
    let mut history = m.run.visited.take().unwrap_or_default();
    let mut report = match last {
        Ok(Some(outcome)) if has_passed => {
            history.push(outcome);
            Report::default()
        }
        Ok(_) => Report::new(Verdict::Failed, vec![is_false(m, &test.name, &term)]),
        Err(_) => *Report::of_fault(m),
    };
    m.run.quiet = false;
    report.diagnostics.extend(doubts);
    report.trace = trace_of(m, &history, &test.name);
    TestResult { name: test.name.clone(), report, samples, seed }
}

fn is_false(m: &mut Machine, name: &str, test: &Term) -> Diagnostic {
    if !test.is_action() {
        return m.explainer.violation(m, Claim::Test, name, test);
    }
    let mut last = test.bare();
    while let Some([_, second]) = last.as_op(primed_model::Builtin::Then) {
        last = second;
    }
    let mut diagnostic =
        Diagnostic::error(codes::STUCK, format!("the test `{name}` ends with an action that is false"))
            .label(last.span, "false");
    if !last.has(Traits::RUN) {
        diagnostic.labels.extend(Inquiry { m }.blocking_guards(last, name));
    }
    diagnostic
}

fn trace_of(m: &Machine, history: &[Outcome], name: &str) -> Trace {
    let assigned = history.iter().filter(|outcome| !outcome.values.iter().all(Value::is_unset));
    let step = |outcome: &Outcome| Step {
        label: label_of(&m.world, outcome.note.as_deref(), name),
        state: assignments(&m.world, &outcome.values),
        alias: None,
    };
    Trace { steps: assigned.map(step).collect(), ..Trace::default() }
}

/// Quint evaluates none of its temporal operators, not even those that speak of a single step.
fn refuse_temporal(m: &mut Machine, expr: primed_model::ExprId) -> Res<()> {
    use primed_model::Builtin::{ChangingStep, Prime, StepOrStutter};
    let (program, mut found) = (&m.world.model.program, None);
    visit_reachable(program, vec![expr], |expr| {
        if let primed_model::ExprKind::Builtin(Prime | StepOrStutter | ChangingStep, _) = program[expr].kind {
            found = Some(program[expr].span);
        }
    });
    found.map_or(Ok(()), |span| Err(m.raise(Problem::Temporal, span)))
}

/// The warnings of one sample of a test, from a machine that has not yet tired of looking for them.
fn doubts_of(world: &Arc<World>, test: &Formula, seed: u64) -> Vec<Diagnostic> {
    let mut m = machine(world);
    let term = m.term(test.expr);
    let action = attempt(&mut m, &term, Aim::Next, Detail::Bare);
    (m.rng, m.run.refuses_temporal, m.run.doubts) = (SeedableRng::seed_from_u64(seed), true, Some(Vec::new()));
    // It fails, which is known already.
    drop(m.outcomes_of(&action));
    m.run.doubts.unwrap_or_default()
}
