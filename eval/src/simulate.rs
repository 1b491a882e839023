//! Random simulation. Each sample has a seed of its own, so the result does not depend on the threads.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use primed_checker::{Counts, STACK_BYTES};
use primed_model::Formula;
use primed_text::Diagnostic;
use rand::SeedableRng;

use crate::World;
use crate::check::judge::{Judge, Predicates, Ruling, assume, complete_action};
use crate::compile::action::{Action, Aim, Choices, Flow, Mode};
use crate::compile::{Context, Detail};
use crate::host::{Activity, StepNote};
use crate::machine::Machine;
use crate::report::{Report, Step, Trace, Verdict, codes};
use crate::temporal::{Closed, Parts, Steps};
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct SimulateOptions {
    pub workers: usize,
    pub samples: u64,
    pub steps: u64,
    /// How many traces to return: the first that fail, or if none does, the first of all.
    pub traces: usize,
    pub witnesses: Vec<Formula>,
}

#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// Its trace is the first of those asked for.
    pub report: Report,
    pub samples: u64,
    /// For each witness, the samples in which it held.
    pub witnessed: Vec<u64>,
    /// The seed with which the failing sample comes first.
    pub failing_seed: Option<u64>,
}

/// Samples are handed out, and counted, so many at a time.
const BATCH: u64 = 32;

/// A state, and in traced code how it was reached.
type Reached = (Vec<Value>, Option<Box<StepNote>>);

struct Sampler {
    detail: Detail,
    init: Action,
    next: Action,
    judge: Judge,
    witnesses: Predicates,
    /// Where the end of an action leaves the state that it reached.
    reached: Rc<RefCell<Reached>>,
    states: u64,
    witnessed: Vec<bool>,
    trace: Vec<Reached>,
}

impl Sampler {
    fn new(m: &mut Machine, parts: &Parts, steps: &Steps, options: &SimulateOptions, detail: Detail) -> Self {
        let reached: Rc<RefCell<(Vec<Value>, _)>> = Rc::default();
        let mut compile = |term, aim| {
            let reached = reached.clone();
            let end: Action = Rc::new(move |m| {
                let (values, note) = &mut *reached.borrow_mut();
                values.clone_from(&m.side(aim).values);
                *note = m.host.step_note();
                Ok(Flow::Stop)
            });
            complete_action(m, term, Mode { aim, choices: Choices::Random, cx: Context::new(detail) }, end)
        };
        let (init, next) = (compile(&steps.init, steps.init_aim), compile(&steps.next, Aim::Next));
        let witnesses: Vec<Closed> = options.witnesses.iter().map(|witness| m.term(witness.expr).into()).collect();
        let (judge, witnessed) = (Judge::new(m, parts, detail), vec![false; witnesses.len()]);
        Self {
            detail,
            init,
            next,
            judge,
            witnesses: Predicates::new(m, &witnesses, detail),
            reached,
            states: 0,
            witnessed,
            trace: Vec::new(),
        }
    }

    fn sample(&mut self, m: &mut Machine, parts: &Parts, number: u64, length: u64) -> Ruling {
        m.rng = SeedableRng::seed_from_u64(m.world.settings.seed.wrapping_add(number));
        m.cur.values.fill(Value::Unset);
        m.restamp();
        self.witnessed.fill(false);
        self.trace.clear();
        for level in 0..=length {
            m.host.level = level;
            let flow = m.poll().and_then(|()| if level == 0 { (self.init)(m) } else { (self.next)(m) });
            if flow.map_err(|_| m.report_fault())? == Flow::Continue {
                return self.stuck(m, parts, level);
            }
            self.states += 1;
            let (values, note) = &mut *self.reached.borrow_mut();
            if self.detail == Detail::Traced {
                self.trace.push((values.clone(), note.take()));
                m.host.trace = m.world.reads_trace.then(|| {
                    Value::tuple(self.trace.iter().map(|(state, _)| m.state_record(state)).collect::<Vec<_>>())
                });
            }
            let mut is_kept = true;
            if level > 0 && !(parts.on_steps.is_empty() && parts.action_constraints.is_empty()) {
                m.next.values.clone_from(values);
                m.restamp();
                let ruling = self
                    .judge
                    .step(m, parts)
                    .and_then(|()| Ok(self.judge.action_constraints.first_false(m).map_err(|_| m.report_fault())?));
                m.next.values.fill(Value::Unset);
                is_kept = ruling?.is_none();
            }
            // What is known of a state stays known across a step that changes nothing.
            if m.world.is_sequential || !m.cur.values.iter().zip(&*values).all(|(old, new)| old.is_identical(new)) {
                std::mem::swap(&mut m.cur.values, values);
                m.cur.stamp = m.tick();
            }
            m.next.stamp = m.tick();
            m.host.level = level + 1;
            for (at, held) in self.witnessed.iter_mut().enumerate().filter(|(_, held)| !**held) {
                *held = self.witnesses.holds(m, at).map_err(|_| m.report_fault())?;
            }
            self.judge.state(m, parts)?;
            if !is_kept || self.judge.constraints.first_false(m).map_err(|_| m.report_fault())?.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn stuck(&self, m: &mut Machine, parts: &Parts, level: u64) -> Ruling {
        let Some(steps) = parts.steps.as_ref().filter(|_| level > 0 && m.world.model.check_deadlock) else {
            return Ok(());
        };
        // A wide choice is only sampled, so a step may have been missed.
        let enabled = crate::term::Term::op(primed_model::Builtin::Enabled, [steps.next.clone()], steps.next.span);
        if m.peek(&enabled) != Some(Value::False) {
            return Ok(());
        }
        Err(Box::new(Report::new(Verdict::Deadlock, vec![m.deadlock(&steps.next, &steps.next_name)])))
    }

    fn take_trace(&mut self, m: &mut Machine, steps: &Steps) -> Trace {
        let mut trace = Trace::default();
        for (at, (state, note)) in self.trace.iter().enumerate() {
            trace.steps.push(Step {
                label: steps.label(m, at == 0, note.as_deref()),
                state: m.assignments(state),
                alias: None,
            });
        }
        m.add_aliases(&mut trace, &self.trace.drain(..).map(|(state, _)| state).collect::<Vec<_>>());
        trace
    }
}

/// What one thread has seen. Counts after the last failure that matters are taken back at the end.
#[derive(Default)]
struct Tally {
    /// States, and then witnesses, summed over batches that are known to count.
    settled: Vec<u64>,
    recent: std::collections::VecDeque<(u64, Vec<u64>)>,
    failures: Vec<(u64, Option<Report>)>,
}

struct Shared<'a> {
    world: &'a Arc<World>,
    options: &'a SimulateOptions,
    next: AtomicU64,
    /// No sample from this one on is needed.
    end: AtomicU64,
    /// For each thread, the first sample that it may still report on.
    working: Vec<AtomicU64>,
}

fn prepare(world: &Arc<World>) -> Result<(Machine, Parts), Box<Report>> {
    let mut m = Machine::new(world.clone());
    (m.host.activity, m.host.started) = (Activity::Simulating, Some(std::time::Instant::now()));
    let parts = Parts::of(&mut m).map_err(|_| m.report_fault())?;
    Ok((m, parts))
}

impl Shared<'_> {
    fn work(&self, thread: usize, m: &mut Machine, parts: &Parts) -> Tally {
        let mut tally = Tally { settled: vec![0; 1 + self.options.witnesses.len()], ..Tally::default() };
        let Some(steps) = &parts.steps else { return tally };
        let is_sequential = self.world.is_sequential && !m.is_quint();
        let mut sampler =
            Sampler::new(m, parts, steps, self.options, if is_sequential { Detail::Traced } else { Detail::Bare });
        loop {
            let first = self.next.fetch_add(BATCH, Ordering::SeqCst);
            self.working[thread].store(first, Ordering::SeqCst);
            let oldest = self.working.iter().map(|first| first.load(Ordering::SeqCst)).min().unwrap_or(0);
            while let Some((_, counts)) = tally.recent.pop_front_if(|(number, _)| *number < oldest) {
                tally.settled.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
            for number in first..first + BATCH {
                if number >= self.end.load(Ordering::Relaxed) {
                    return tally;
                }
                let ruling = sampler.sample(m, parts, number, self.options.steps);
                let counts = [std::mem::take(&mut sampler.states)]
                    .into_iter()
                    .chain(sampler.witnessed.iter().map(|held| u64::from(*held)));
                tally.recent.push_back((number, counts.collect()));
                let Err(report) = ruling else { continue };
                let is_last = report.verdict == Verdict::Incomplete || tally.failures.len() + 1 >= self.options.traces;
                let kept = (is_sequential || report.verdict == Verdict::Incomplete)
                    .then(|| Report { trace: sampler.take_trace(m, steps), ..*report });
                tally.failures.push((number, kept));
                if is_last {
                    self.end.fetch_min(number + 1, Ordering::SeqCst);
                    return tally;
                }
            }
        }
    }
}

pub fn simulate(world: &Arc<World>, options: &SimulateOptions) -> Simulation {
    crate::on_large_stack(|| {
        run(world, options).unwrap_or_else(|report| Simulation { report: *report, ..Simulation::default() })
    })
}

fn run(world: &Arc<World>, options: &SimulateOptions) -> Result<Simulation, Box<Report>> {
    let (mut m, parts) = prepare(world)?;
    if !m.is_quint() {
        assume(&mut m, &world.model.assumptions, codes::ASSUMPTION, "the assumption")?;
    }
    let Some(steps) = &parts.steps else { return Ok(Simulation::default()) };
    let is_alone = (world.is_sequential && !m.is_quint()) || options.traces > 1;
    let threads =
        if is_alone { 1 } else { options.workers.clamp(1, options.samples.div_ceil(BATCH).clamp(1, 1024) as usize) };
    let working = (0..threads).map(|_| AtomicU64::new(0)).collect();
    let shared = Shared { world, options, next: 0.into(), end: options.samples.into(), working };
    let tallies: Vec<Tally> = std::thread::scope(|scope| {
        let spawn = |thread| {
            let shared = &shared;
            let work =
                move || prepare(world).map(|(mut m, parts)| shared.work(thread, &mut m, &parts)).unwrap_or_default();
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
                .inspect_err(|_| shared.working[thread].store(u64::MAX, Ordering::SeqCst))
                .ok()
        };
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = shared.work(0, &mut m, &parts);
        others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    });
    let samples = shared.end.into_inner();
    let mut totals = vec![0; 1 + options.witnesses.len()];
    let mut failures = Vec::new();
    for tally in tallies {
        for counts in tally
            .recent
            .iter()
            .filter(|(number, _)| *number < samples)
            .map(|(_, counts)| counts)
            .chain([&tally.settled])
        {
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        failures.extend(tally.failures.into_iter().filter(|(number, _)| *number < samples));
    }
    failures.sort_by_key(|(number, _)| *number);
    let failing_seed = failures.first().map(|(number, _)| world.settings.seed.wrapping_add(*number));
    if failures.is_empty() {
        failures.extend((0..samples.min(options.traces as u64)).map(|number| (number, None)));
    }
    m.host.quiet = true;
    let mut sampler = Sampler::new(&mut m, &parts, steps, options, Detail::Traced);
    let mut reports = failures.into_iter().map(|(number, kept)| {
        kept.unwrap_or_else(|| {
            let report = sampler.sample(&mut m, &parts, number, options.steps).err().filter(|_| failing_seed.is_some());
            Report { trace: sampler.take_trace(&mut m, steps), ..*report.unwrap_or_default() }
        })
    });
    let mut report = reports.next().unwrap_or_default();
    report.others = reports.map(|other| (other.name.unwrap_or_default(), other.trace)).collect();
    if failing_seed.is_some() && report.verdict == Verdict::Ok {
        report = Report::new(
            Verdict::EvalError,
            vec![Diagnostic::error(codes::INTERNAL, "a failing sample could not be confirmed")],
        );
    }
    report.is_bounded = true;
    report.counts = Some(Counts { generated: totals[0], ..Counts::default() });
    report.diagnostics.extend(parts.liveness.iter().map(|property| {
        Diagnostic::warning(
            codes::NOT_SIMULATED,
            format!("a simulation does not check the liveness in `{}`", property.name),
        )
        .label(property.span, "not checked")
        .help("use `primed check`")
    }));
    Ok(Simulation { report, samples, witnessed: totals.split_off(1), failing_seed })
}
