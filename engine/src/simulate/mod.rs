//! Random simulation. Each sample has a seed of its own, so the result does not depend on the threads.

pub mod alternatives;
pub mod liveness;
pub mod sampler;
pub mod tally;

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use primed_explorer::{FlawKind, Parts, assume};
use primed_interp::{Activity, Claim, Detail, Machine, Walk, World};
use primed_model::{Formula, StepRules};
use primed_system::{Counts, Host, STACK_BYTES};
use primed_text::Diagnostic;

use crate::check::vacuity::shallow_properties;
use crate::limits::guarded;
use crate::outline::offer_outline;
use crate::report::reporter::machine;
use crate::report::trace::conclude;
use crate::report::{Report, Verdict, codes};
use sampler::{Sampler, no_initial_state};
use tally::{Rank, Sample, Tally};

/// How a step is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// As in TLC's simulation: an action at random, all of whose successors are checked before one is taken. All
    /// initial states are checked too.
    Actions,
    /// As in Quint's, and in TLC's `-generate`: one successor at random, without the others.
    Successors,
}

#[derive(Clone, Debug)]
pub struct SimulateOptions {
    pub workers: usize,
    pub samples: u64,
    pub steps: u64,
    /// `None` for that of the model's language.
    pub sampling: Option<Sampling>,
    /// Whether, as in TLC, a state is a deadlock if the constraints reject all of its successors.
    pub constraints_can_deadlock: bool,
    /// How many traces to return. As in Quint, those that fail come first, the shortest first, and then the longest.
    pub traces: usize,
    pub witnesses: Vec<Formula>,
}

/// Of the runs, in states.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lengths {
    pub least: u64,
    pub most: u64,
    pub mean: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// Its trace is the first of those asked for, and the others have the names of the properties that they break.
    pub report: Report,
    pub samples: u64,
    pub lengths: Lengths,
    /// For each witness, the samples in which it held.
    pub witnessed: Vec<u64>,
    /// The seed with which the failing sample comes first.
    pub failing_seed: Option<u64>,
    /// That of each of the other traces.
    pub verdicts: Vec<Verdict>,
}

/// Samples are handed out, and counted, so many at a time.
const SHARE: u64 = 32;

/// The least time between two reports of progress.
const PULSE: Duration = Duration::from_millis(50);

/// Is told from time to time how many samples are done.
type Progress<'a> = &'a (dyn Fn(u64) + Sync);

struct Team<'a> {
    options: &'a SimulateOptions,
    progress: Progress<'a>,
    next: AtomicU64,
    /// No sample from this one on is needed.
    end: AtomicU64,
    /// For each thread, the first sample that it may still report on.
    working: Vec<AtomicU64>,
}

/// What one thread has seen.
#[derive(Default)]
struct Seen {
    /// Of the samples that are known to count.
    settled: Tally,
    /// Those after the last failure that matters are left out at the end.
    recent: VecDeque<Sample>,
}

impl Team<'_> {
    fn work(&self, thread: usize, sampler: &mut Sampler, m: &mut Machine, kept: &mut Vec<(u64, Box<Report>)>) -> Seen {
        let (mut seen, mut failures, mut pulse) = (Seen::default(), 0, Instant::now());
        loop {
            let first = self.next.fetch_add(SHARE, Ordering::SeqCst);
            self.working[thread].store(first, Ordering::SeqCst);
            let oldest = self.working.iter().map(|first| first.load(Ordering::SeqCst)).min().unwrap_or(0);
            let settled = oldest.min(self.end.load(Ordering::SeqCst));
            if thread == 0 && pulse.elapsed() >= PULSE {
                (self.progress)(settled);
                pulse = Instant::now();
            }
            while let Some(sample) = seen.recent.pop_front_if(|sample| sample.number < settled) {
                seen.settled.add(&sample, self.options.traces);
            }
            for number in first..first.saturating_add(SHARE) {
                if number >= self.end.load(Ordering::Relaxed) {
                    return seen;
                }
                let (sample, ruling) = sampler.sample(m, number);
                let is_stopped = ruling.as_ref().is_err_and(|flaw| flaw.kind == FlawKind::Stopped);
                // A spec that need not do the same thing twice cannot be sampled again for its trace.
                if is_stopped || (sampler.is_traced() && seen.settled.would_keep(&sample, self.options.traces)) {
                    kept.push((number, sampler.report(m, ruling)));
                }
                failures += usize::from(sample.has_failed);
                seen.recent.push_back(sample);
                if is_stopped || failures >= self.options.traces {
                    self.end.fetch_min(number + 1, Ordering::SeqCst);
                    return seen;
                }
            }
        }
    }
}

fn ready(world: &Arc<World>, options: &SimulateOptions) -> Machine {
    let mut m = machine(world);
    let generates = options.sampling == Some(Sampling::Successors);
    m.run.activity =
        Activity::Simulating(Walk { generates, depth: options.steps, traces: options.samples, ..Walk::default() });
    m.run.started = world.host.now();
    m
}

pub fn simulate(world: &Arc<World>, options: &SimulateOptions, progress: Progress) -> Simulation {
    guarded(world, world.room, || {
        let simulation = run(world, options, progress)
            .unwrap_or_else(|report| Simulation { report: *report, ..Simulation::default() });
        Simulation { report: simulation.report.closed(world), ..simulation }
    })
}

fn run(world: &Arc<World>, options: &SimulateOptions, progress: Progress) -> Result<Simulation, Box<Report>> {
    let (m, are_formulas) = (&mut ready(world, options), world.model.rules.steps == StepRules::Formulas);
    offer_outline(m);
    if are_formulas {
        assume(m, Claim::Assumption)?;
    }
    let parts = Rc::new(Parts::of(m).map_err(|_| Report::of_fault(m))?);
    let Some(steps) = &parts.steps else {
        assume(m, Claim::Postcondition)?;
        return Ok(Simulation::default());
    };
    let is_repeatable = !(world.uses.order && are_formulas);
    let mut sampler =
        Sampler::new(m, &parts, steps, options, if is_repeatable { Detail::Bare } else { Detail::Traced })?;
    if let Some(mut report) = sampler.check_initial_states(m)? {
        conclude(m, &mut report, &sampler.states());
        return Err(report);
    }
    let threads = match is_repeatable && options.traces == 1 {
        true => options.workers.clamp(1, options.samples.div_ceil(SHARE).clamp(1, 1024) as usize),
        false => 1,
    };
    let team = Team {
        options,
        progress,
        next: 0.into(),
        end: options.samples.into(),
        working: (0..threads).map(|_| 0.into()).collect(),
    };
    let (seen, mut kept) = share_out(world, &team, &mut sampler, m);
    let (samples, mut tally) = (team.end.into_inner(), Tally::default());
    for Seen { settled, recent } in seen {
        tally.merge(settled, options.traces);
        recent.iter().filter(|sample| sample.number < samples).for_each(|sample| tally.add(sample, options.traces));
    }
    if !(world.signal.is_raised() && kept.iter().any(|(_, report)| report.verdict == Verdict::Incomplete))
        && is_repeatable
    {
        m.run.quiet = true;
        sampler = Sampler::new(m, &parts, steps, options, Detail::Traced)?;
    }
    let mut reports = Vec::new();
    for Rank { number, has_failed, .. } in tally.best.iter().copied() {
        let mut report = match kept.iter().position(|(own, _)| *own == number) {
            Some(at) => kept.swap_remove(at).1,
            None => {
                let (_, ruling) = sampler.sample(m, number);
                sampler.report(m, ruling)
            }
        };
        if has_failed && report.verdict == Verdict::Ok {
            *report = Report::new(
                Verdict::EvalError,
                vec![Diagnostic::error(codes::INTERNAL, "a failing sample could not be confirmed")],
            );
        }
        reports.push(*report);
    }
    m.run.quiet = false;
    let (others, mut report) = (reports.split_off(reports.len().min(1)), reports.pop().unwrap_or_default());
    let verdicts = others.iter().map(|other| other.verdict).collect();
    report.others = others.into_iter().map(|other| (other.name.unwrap_or_default(), other.trace)).collect();
    (report.is_bounded, report.counts) =
        (true, Some(Counts { generated: tally.generated + sampler.initial_count(), ..Counts::default() }));
    if report.verdict == Verdict::Ok && samples > 0 && tally.lengths().most == 0 {
        return Err(no_initial_state(steps));
    }
    let failing_seed =
        tally.best.first().filter(|best| best.has_failed).map(|best| world.host.seed().wrapping_add(best.number));
    let states = if failing_seed.is_some() { sampler.states_of(m, &report.trace) } else { Vec::new() };
    let trace = if failing_seed.is_none() { std::mem::take(&mut report.trace) } else { report.trace.clone() };
    conclude(m, &mut report, &states);
    report.trace = trace;
    add_warnings(&mut report, world, &parts, (options, tally.lengths()));
    tally.witnessed.resize(options.witnesses.len(), 0);
    Ok(Simulation { report, samples, lengths: tally.lengths(), witnessed: tally.witnessed, failing_seed, verdicts })
}

/// Gives what each thread has seen, and the reports that cannot be made again.
fn share_out(
    world: &Arc<World>,
    team: &Team,
    sampler: &mut Sampler,
    m: &mut Machine,
) -> (Vec<Seen>, Vec<(u64, Box<Report>)>) {
    let help = |thread: usize| {
        let (m, mut kept) = (&mut ready(world, team.options), Vec::new());
        // The first thread has done all this already, and takes over the samples if this one is stopped here.
        let sampler = m.quietly(Parts::of).map(Rc::new).and_then(|parts| {
            m.run.quiet = true;
            Sampler::new(m, &parts, parts.steps.as_ref()?, team.options, Detail::Bare).ok()
        });
        m.run.quiet = false;
        let seen = sampler.map(|mut sampler| team.work(thread, &mut sampler, m, &mut kept));
        team.working[thread].store(u64::MAX, Ordering::SeqCst);
        (seen.unwrap_or_default(), kept)
    };
    std::thread::scope(|scope| {
        let spawn = |thread| {
            let helper = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || help(thread));
            helper.inspect_err(|_| team.working[thread].store(u64::MAX, Ordering::SeqCst)).ok()
        };
        let (helpers, mut kept) = ((1..team.working.len()).filter_map(spawn).collect::<Vec<_>>(), Vec::new());
        // The scope waits for the others, so a panic in the caller's `progress` must stop them.
        let own = std::panic::catch_unwind(AssertUnwindSafe(|| team.work(0, sampler, m, &mut kept)));
        let mut all = vec![own.unwrap_or_else(|panic| {
            team.end.store(0, Ordering::SeqCst);
            std::panic::resume_unwind(panic)
        })];
        for helper in helpers {
            let (seen, others) = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            all.push(seen);
            kept.extend(others);
        }
        (all, kept)
    })
}

fn add_warnings(report: &mut Report, world: &World, parts: &Parts, (options, lengths): (&SimulateOptions, Lengths)) {
    report.diagnostics.extend(shallow_properties(world, parts));
    let mean_steps = lengths.mean - 1.0;
    if let Some(steps) = &parts.steps
        && report.verdict == Verdict::Ok
        && (0.0..(options.steps as f64 / 2.0).min(2.0)).contains(&mean_steps)
    {
        let message =
            format!("the runs took {mean_steps:.2} of their {} steps on average, so they show little", options.steps);
        let warning =
            Diagnostic::warning(codes::SHORT_RUNS, message).label(steps.next.bare().span, "this could seldom be taken");
        report.diagnostics.push(
            warning.help("if a guard rejects most of a wide random choice, choose from the values that can pass it"),
        );
    }
}
