//! One search, from the assumptions to the report.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use primed_checker::{Checkpoints, Company, End, Found, Limits, Refusal, Saved, Search, Stop, Storage};
use primed_cluster::Peers;
use primed_explorer::{Common, Explorer, Flaw, ModelSystem, Setup, Steps, assume, machine_for, premises, take_apart};
use primed_interp::{Claim, Flow, World};
use primed_partition::Grouped;
use primed_reduce::Reduced;
use primed_system::{Counts, TransitionSystem};
use primed_text::Diagnostic;
use primed_value::Value;

use super::advice::Adviser;
use super::checkpoints::{adopt_inputs, unknown_inputs};
use super::lookout::Lookout;
use super::options::{CheckOptions, Checkpointing, Exploration, Extent, MOST_EXAMINED};
use super::quotient::{self, Quotient};
use super::{Progress, stops, vacuity};
use crate::outline::{offer_outline, outline};
use crate::report::coverage::coverage;
use crate::report::reporter::EXPLAINER;
use crate::report::trace::{Tracing, assignments, conclude, step_label};
use crate::report::{Ending, Graph, Report, Verdict, codes};

/// What ends a check before it has passed.
pub enum EarlyEnd {
    Report(Box<Report>),
    Stopped(Stop),
    /// A quotient can show only that liveness holds, and this one does not. The search must be made without it.
    Unproved,
}

impl From<Stop> for EarlyEnd {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Report> for EarlyEnd {
    fn from(report: Report) -> Self {
        Self::Report(Box::new(report))
    }
}

impl From<Box<Report>> for EarlyEnd {
    fn from(report: Box<Report>) -> Self {
        Self::Report(report)
    }
}

/// The model's system, whose progress is shown and whose snapshots have the spec's inputs.
pub struct Observed<'a> {
    pub model: ModelSystem,
    progress: Progress<'a>,
    adviser: Adviser<'a>,
}

impl TransitionSystem for Observed<'_> {
    type Worker = Explorer;

    fn worker(&self) -> Explorer {
        self.model.worker()
    }

    fn interrupt(&self) -> &AtomicBool {
        self.model.interrupt()
    }

    fn bytes(&self) -> usize {
        let (own, common) = (self.model.bytes(), &self.model.common);
        // The states share what is left with the graph.
        own + if common.needs_graph { common.setup.memory.saturating_sub(own) / 2 } else { 0 }
    }

    fn inputs(&self) -> io::Result<Vec<u8>> {
        self.model.inputs()
    }

    fn snapshot(&self) -> io::Result<Vec<u8>> {
        Ok([self.inputs()?, self.model.snapshot()?].concat())
    }

    fn progress(&self, counts: Counts) {
        (self.progress)(counts, self.adviser.diagnostics(&self.model, counts));
    }
}

pub struct Run<'a> {
    pub world: &'a Arc<World>,
    pub options: &'a CheckOptions,
    pub common: Arc<Common>,
    pub system: Observed<'a>,
    pub own: Explorer,
    pub search: Search,
    pub tracing: Option<Tracing>,
    pub warnings: Vec<Diagnostic>,
    pub lookout: Lookout,
    /// The states of the last trace that was made.
    counterexample: Vec<Vec<Value>>,
}

pub fn search(
    world: &Arc<World>,
    options: &CheckOptions,
    progress: Progress,
    peers: Option<&mut Peers>,
) -> Result<Report, Box<Report>> {
    match attempt(world, options, progress, peers, quotient::plan)? {
        Some(report) => Ok(report),
        None => {
            Ok(attempt(world, options, progress, None, quotient::forgo)?
                .expect("only a quotient leaves the verdict open"))
        }
    }
}

/// `None` if it used a quotient, which did not decide.
fn attempt(
    world: &Arc<World>,
    options: &CheckOptions,
    progress: Progress,
    peers: Option<&mut Peers>,
    plan: quotient::Planner,
) -> Result<Option<Report>, Box<Report>> {
    let setup = options.setup();
    let mut m = machine_for(world, EXPLAINER, &setup);
    offer_outline(&mut m);
    assume(&mut m, Claim::Assumption)?;
    let (parts, goals) = take_apart(&mut m, &setup).map_err(|_| Report::of_fault(&mut m))?;
    let Some(steps) = parts.steps.clone() else {
        assume(&mut m, Claim::Postcondition)?;
        return Ok(Some(Report { counts: Some(Counts::default()), ..Report::default() }));
    };
    let quotient = plan(&mut m, &parts, options);
    let setup = Setup { has_quotient: quotient.is_ok(), steering: super::cluster::steering(world, options), ..setup };
    let mut run = Run::new(ModelSystem::new(m, parts, setup)?, &steps, quotient, (world, options, progress))?;
    let mut result = match peers {
        Some(peers) => run.search_across(&steps, peers),
        None => run.search_safety(&steps),
    };
    let is_whole = result.is_ok() && options.checkpointing.resume.is_none() && options.start.is_none();
    if run.common.needs_graph {
        result = run.check_graph(result, &goals);
    }
    // A pass within a bound says nothing of CTL, which speaks of all that can follow.
    let can_be_bounded = goals.is_empty() && run.own.parts.branching.is_empty() && !run.lookout.has_gaps;
    let mut report = match result {
        Ok(()) => Report::default(),
        Err(EarlyEnd::Unproved) => return Ok(None),
        Err(EarlyEnd::Stopped(Stop::Depth)) if options.is_bounded && can_be_bounded => {
            Report { is_bounded: true, ..Report::default() }
        }
        Err(EarlyEnd::Stopped(stop)) => stops::report(&stop, world, options),
        Err(EarlyEnd::Report(report)) => *report,
    };
    let counts = *report.counts.get_or_insert(run.search.counts());
    report.held = options.cluster.as_ref().map(|_| run.search.held_among(counts.distinct));
    report.statistics = Some(run.search.statistics());
    run.finish(&mut report, &steps, is_whole);
    Ok(Some(report))
}

impl<'a> Run<'a> {
    fn new(
        (model, own): (ModelSystem, Explorer),
        steps: &Steps,
        quotient: Result<Quotient, quotient::Obstacle>,
        (world, options, progress): (&'a Arc<World>, &'a CheckOptions, Progress<'a>),
    ) -> Result<Self, Box<Report>> {
        if world.uses.order && (options.checkpointing.save.is_some() || options.checkpointing.resume.is_some()) {
            let message = "a spec that uses registers, randomness or output to files cannot be checkpointed";
            return Err(Box::new(Report::new(
                Verdict::ConfigError,
                vec![Diagnostic::error(codes::CHECKPOINT, message)],
            )));
        }
        let (common, mut warnings) = (model.common.clone(), vacuity::shallow_properties(world, &own.parts));
        warnings
            .extend(quotient.as_ref().err().filter(|_| common.needs_graph).and_then(|obstacle| obstacle.note(world)));
        vacuity::forgetful(&own.m, &steps.next, &steps.next_name, &mut warnings);
        let storage =
            Storage { has_keys: common.has_keys, bitstate: options.bitstate, folder: options.spill_folder.clone() };
        let limits = Limits {
            workers: options.workers,
            in_turn: world.uses.order,
            states: options.max_states,
            depth: options.max_depth,
            memory: options.memory,
            findings: match options.extent {
                Extent::First => 1,
                Extent::Routes(_) => MOST_EXAMINED,
                Extent::States(most) => most.max(1),
            },
            tuning: options.tuning.search,
        };
        let search = Search::new(storage, limits).map_err(|error| stops::report(&Stop::Disk(error), world, options))?;
        let system = Observed { adviser: Adviser::new(&model, &own.parts, options, warnings.clone()), model, progress };
        let lookout = Lookout::new(quotient.ok(), options);
        Ok(Self {
            world,
            options,
            common,
            system,
            own,
            search,
            tracing: None,
            warnings,
            lookout,
            counterexample: Vec::new(),
        })
    }
}

impl Run<'_> {
    /// Adds all that follows the verdict. `is_whole` is whether this run has itself seen every reachable state.
    fn finish(&mut self, report: &mut Report, steps: &Steps, is_whole: bool) {
        self.own.hand_in_counts();
        let fired = self.common.fired.lock().unwrap_or_else(PoisonError::into_inner).clone();
        report.coverage = coverage(self.world, steps, &fired, self.search.found_by());
        if let Some(coverage) = self.search.coverage().filter(|_| report.verdict == Verdict::Ok) {
            (report.verdict, report.diagnostics) = (Verdict::Incomplete, vec![stops::bitstate(coverage)]);
        }
        if report.verdict == Verdict::Ok {
            self.doubt_the_pass(report, steps, is_whole);
        }
        let Counts { distinct, queue, .. } = self.search.counts();
        if self.options.graph.is_some_and(|most| distinct <= most) {
            report.graph = self.graph(steps, distinct, distinct).ok();
        } else if self.is_sketched(report) {
            // The search may have run ahead of a violation.
            let reported = report.counts.map_or(distinct, |counts| counts.distinct.min(distinct));
            report.graph = self.graph(steps, reported, distinct.saturating_sub(queue)).ok();
        }
        let m = &mut self.own.m;
        m.run.initial = self.search.initial();
        if m.run.outline.is_some() {
            m.run.outline = Some(outline(m, &self.own.parts, &report.coverage));
        }
        conclude(m, report, &self.counterexample);
        let is_repeated = |warning: &Diagnostic| report.diagnostics.iter().any(|error| error.code == warning.code);
        self.warnings.retain(|warning| !is_repeated(warning));
        report.diagnostics.append(&mut self.warnings);
    }

    fn doubt_the_pass(&mut self, report: &Report, steps: &Steps, is_whole: bool) {
        if self.search.initial() == 0 {
            return self.warnings.push(vacuity::no_initial_state(steps));
        }
        if is_whole && self.options.exploration == Exploration::Whole {
            self.warnings.extend(vacuity::never_fired(&report.coverage));
            let all = premises(&self.own.parts).into_iter().zip(&self.common.premises_held);
            self.warnings.extend(
                all.filter(|(_, held)| !held.load(Ordering::Relaxed)).map(|(premise, _)| vacuity::never_held(&premise)),
            );
        }
        if self.options.warns_of_deadlock && self.common.has_dead_end.load(Ordering::Relaxed) {
            self.warnings.push(vacuity::dead_end(steps));
        }
        let asymmetry = self.asymmetry(steps);
        self.warnings.extend(asymmetry);
    }

    fn search_safety(&mut self, steps: &Steps) -> Result<(), EarlyEnd> {
        let Checkpointing { save, resume, model } = &self.options.checkpointing;
        let open = |(folder, interval): &(PathBuf, Duration)| {
            Checkpoints::open(folder, *model, *interval).map_err(|refusal| Box::new(stops::refusal(&refusal, folder)))
        };
        let mut checkpoints = save.as_ref().map(open).transpose()?;
        self.search.reserve(self.system.bytes());
        let is_resumed = resume.as_ref().map_or(Ok(false), |folder| self.resume(steps, folder))?;
        let failure = if is_resumed { None } else { self.start(steps) };
        let expands = failure.is_none();
        if self.options.exploration == Exploration::Reduced {
            let system =
                Reduced { system: &self.system, partition: Grouped::new, tuning: self.options.tuning.reduction };
            let end = self.search.run(&system, &mut system.worker(), expands, Company::None);
            return self.judge_end(steps, end, failure);
        }
        let mut pauses = self.pauses();
        loop {
            self.search.pause = pauses.next();
            let end = self.search.run(
                &self.system,
                &mut self.own,
                expands,
                checkpoints.as_mut().filter(|_| expands).map_or(Company::None, Company::Checkpoints),
            );
            if !matches!(end.stop, Some(Stop::Paused)) {
                return self.judge_end(steps, end, failure);
            }
            self.warnings.extend(end.unsaved.map(stops::unsaved));
            self.look_early()?;
        }
    }

    /// Says whether there was a checkpoint to resume from. There need be none in the folder that is saved to.
    fn resume(&mut self, steps: &Steps, folder: &Path) -> Result<bool, EarlyEnd> {
        let saved = match Saved::in_folder(folder, &self.options.checkpointing.model) {
            Err(Refusal::Missing) => return self.resume_alone(steps, folder),
            saved => saved.map_err(|refusal| stops::refusal(&refusal, folder))?,
        };
        let refused = |refusal: Refusal| Box::new(stops::refusal(&refusal, folder));
        if saved.version == 1 {
            self.warnings.extend(unknown_inputs(self.world));
            let mut legacy = self.system.model.legacy(&saved.snapshot).ok_or(Refusal::Damaged).map_err(refused)?;
            self.search
                .resume(saved, Some(&mut |level, old| self.own.migrate(&mut legacy, level, old)))
                .map_err(refused)?;
            return Ok(true);
        }
        let has_layout = self
            .system
            .model
            .restore(adopt_inputs(self.world, &saved.snapshot, folder)?)
            .ok_or(Refusal::Damaged)
            .map_err(refused)?;
        self.search.resume(saved, None).map_err(refused)?;
        if has_layout || self.search.counts().distinct == 0 { Ok(true) } else { Err(refused(Refusal::Damaged).into()) }
    }

    /// Gives the search its candidates, and returns the failure of the initial predicate that came after them.
    pub fn start(&mut self, steps: &Steps) -> Option<Box<Flaw>> {
        let (candidates, failure) = self.own.candidates(steps);
        self.search.start_from(candidates);
        failure
    }

    pub fn judge_end(
        &mut self,
        steps: &Steps,
        end: End<Box<Flaw>>,
        failure: Option<Box<Flaw>>,
    ) -> Result<(), EarlyEnd> {
        self.warnings.extend(end.unsaved.map(stops::unsaved));
        if !end.found.is_empty() {
            return Err(self.report_all(end.found, end.stop.is_none())?.into());
        }
        let is_reached = !matches!(end.stop, Some(Stop::States));
        match (end.at_start, failure.filter(|_| is_reached)) {
            (Some(flaw), _) => Err(match flaw.successor.as_ref().map(|state| self.values(state)).transpose()? {
                Some(state) => self.with_trace(flaw.into(), &[state]).into(),
                None => EarlyEnd::Report(self.own.traced(steps, flaw).into()),
            }),
            (None, Some(flaw)) => Err(EarlyEnd::Report(flaw.into())),
            (None, None) => end.stop.map_or(Ok(()), |stop| Err(stop.into())),
        }
    }

    fn values(&mut self, state: &[u64]) -> Result<Vec<Value>, Stop> {
        self.own.unpack(state).map_err(|_| Stop::Disk(std::io::Error::other("a stored state is damaged")))
    }

    pub fn states_to(&mut self, found: &Found<Box<Flaw>>) -> Result<Vec<Vec<Value>>, Stop> {
        let mut states = self.states(&self.search.path(found.state))?;
        states.extend(found.finding.successor.as_ref().map(|successor| self.values(successor)).transpose()?);
        Ok(states)
    }

    pub fn report(&mut self, found: Found<Box<Flaw>>) -> Result<Box<Report>, Stop> {
        let states = self.states_to(&found)?;
        let report = self.with_trace(found.finding.into(), &states);
        Ok(Box::new(Report { counts: Some(found.counts), ..report }))
    }

    /// The states with these numbers in the labelled graph.
    pub fn states_along(&mut self, path: &[u32]) -> Result<Vec<Vec<Value>>, Stop> {
        self.states(&path.iter().map(|state| u64::from(*state)).collect::<Vec<_>>())
    }

    pub fn states(&mut self, numbers: &[u64]) -> Result<Vec<Vec<Value>>, Stop> {
        numbers
            .iter()
            .map(|number| self.search.state(*number).map_err(Stop::Disk).and_then(|state| self.values(&state)))
            .collect()
    }

    /// Taking the steps again must have no effect that the spec could see, and must give those of the search.
    fn is_sketched(&self, report: &Report) -> bool {
        const MOST_STATES: u64 = 100;
        let CheckOptions { sketches, cluster, bitstate, exploration, .. } = self.options;
        let is_plain = cluster.is_none() && bitstate.is_none() && *exploration == Exploration::Whole;
        let is_repeatable = !self.world.uses.order && report.verdict != Verdict::Incomplete;
        *sketches && is_plain && is_repeatable && self.search.counts().distinct <= MOST_STATES
    }

    /// The first so many states, with the steps from those that were expanded.
    fn graph(&mut self, steps: &Steps, count: u64, expanded: u64) -> Result<Graph, Stop> {
        let states = self.states(&(0..count).collect::<Vec<_>>())?;
        let tracing = Tracing::new(&mut self.own.m, steps, Flow::Continue);
        let mut keys = rustc_hash::FxHashMap::default();
        for (number, state) in states.iter().enumerate() {
            keys.extend(self.own.key_of(state).map(|key| (key, number)));
        }
        let mut graph = Graph { initial: self.search.initial().min(count) as usize, ..Default::default() };
        for (from, state) in states.iter().enumerate() {
            graph.states.push(assignments(&self.own.m.world, state));
            if from as u64 >= expanded {
                continue;
            }
            let unknown = vec![Value::Unset; state.len()];
            for way in self.own.m.quietly(|m| tracing.ways(m, Some(state), &unknown)).unwrap_or_default() {
                let to = self.own.key_of(&way.values).and_then(|key| keys.get(&key));
                graph
                    .edges
                    .extend(to.map(|to| (from, *to, step_label(&self.own.m.world, steps, false, way.note.as_deref()))));
            }
        }
        graph.edges.dedup();
        Ok(graph)
    }

    pub fn with_trace(&mut self, report: Box<Report>, states: &[Vec<Value>]) -> Report {
        let mut report = *report;
        let (m, parts) = (&mut self.own.m, &self.own.parts);
        let Some(steps) = parts.steps.as_ref().filter(|_| report.verdict != Verdict::Incomplete) else { return report };
        let tracing = self.tracing.get_or_insert_with(|| Tracing::new(m, steps, Flow::Stop));
        // A loop closes on a view, so its steps need not be between the states that stand for the views.
        let is_exact = report.verdict != Verdict::Liveness || !self.common.has_keys;
        match tracing.trace(m, states, is_exact) {
            Ok(trace) => report.trace = trace,
            Err(_) if m.world.signal.is_raised() => {
                report = stops::report(&Stop::Interrupted, self.world, self.options)
            }
            Err(unconfirmed) => report = Report::new(Verdict::EvalError, vec![unconfirmed]),
        }
        self.counterexample = states.to_vec();
        report
    }

    /// The same for a behaviour whose last state steps back to the one at `start`.
    pub fn with_loop(&mut self, report: Box<Report>, states: &[Vec<Value>], start: usize) -> Report {
        let mut report = self.with_trace(report, states);
        if let (Some(tracing), Some(last), false) = (&self.tracing, states.last(), report.trace.steps.is_empty()) {
            report.trace.ending = Ending::of_loop(start, states.len());
            if report.trace.ending != Ending::Stutters {
                report.trace.closing = tracing.step(&mut self.own.m, Some(last), &states[start]);
            }
        }
        report
    }
}
