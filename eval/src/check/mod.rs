//! Exhaustive checking: assumptions, then safety over all reachable states, then liveness.

mod cached;
mod candidates;
mod cluster;
mod conditions;
mod explorer;
mod initial;
pub(crate) mod judge;
mod keys;
mod labels;
mod liveness;
mod premises;
mod routes;
mod stops;
mod system;
mod taken;
mod vacuity;

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use primed_checker::{Checkpoints, Counts, End, Found, Limits, Refusal, Search, Stop, Storage, System};
use primed_model::Formula;
use primed_text::Diagnostic;

use crate::World;
use crate::compile::action::Flow;
use crate::machine::Machine;
use crate::report::{Report, Tracing, Verdict, codes};
use crate::state::{Permutation, group_of};
use crate::temporal::Steps;
use crate::value::Value;
use explorer::{Explorer, Finding};
use system::{Common, Model};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caching {
    #[default]
    On,
    /// The evaluator alone.
    Off,
}

/// How many violations are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    First,
    /// Up to so many that come about in different ways.
    Routes(usize),
    /// Up to so many states that break an invariant, with the search going on past them.
    States(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Checkpointing {
    pub save: Option<(PathBuf, Duration)>,
    pub resume: Option<PathBuf>,
    /// A digest of everything that decides what the search finds.
    pub model: [u8; 32],
}

#[derive(Clone, Debug)]
pub struct CheckOptions {
    pub workers: usize,
    pub caching: Caching,
    /// In bytes.
    pub memory: usize,
    pub spill_folder: PathBuf,
    pub bitstate: Option<usize>,
    pub max_states: Option<u64>,
    /// In levels, of which the initial states are the first.
    pub max_depth: Option<u64>,
    /// Reaching `max_depth` is what was asked for, and not a search cut short.
    pub is_bounded: bool,
    pub extent: Extent,
    pub checkpointing: Checkpointing,
    pub always_reachable: Vec<Formula>,
    /// A state predicate to start from, in place of the initial predicate.
    pub start: Option<Formula>,
    /// Whether the report should have every state and step, if there are at most so many states.
    pub graph: Option<u64>,
    /// The processes that share the search.
    pub cluster: Option<primed_cluster::Membership>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            workers: 1,
            caching: Caching::On,
            memory: 4 << 30,
            spill_folder: std::env::temp_dir(),
            bitstate: None,
            max_states: None,
            max_depth: None,
            is_bounded: false,
            extent: Extent::First,
            checkpointing: Checkpointing::default(),
            always_reachable: Vec::new(),
            start: None,
            graph: None,
            cluster: None,
        }
    }
}

/// What ends a check before it has passed.
enum Halted {
    Report(Box<Report>),
    Stopped(Stop),
}

impl From<Stop> for Halted {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Report> for Halted {
    fn from(report: Report) -> Self {
        Self::Report(Box::new(report))
    }
}

struct Run<'a> {
    model: Model<'a>,
    own: Explorer,
    search: Search,
    tracing: Option<Tracing>,
    warnings: Vec<Diagnostic>,
    /// The states of the last trace that was made.
    counterexample: Vec<Vec<Value>>,
}

pub fn check(world: &Arc<World>, options: &CheckOptions, progress: &(dyn Fn(Counts) + Sync)) -> Report {
    crate::on_large_stack(|| match &options.cluster {
        Some(membership) => cluster::check(world, options, membership, progress),
        None => run(world, options, progress, None).unwrap_or_else(|report| *report),
    })
}

fn symmetry(m: &mut Machine) -> crate::machine::Res<Vec<Permutation>> {
    let Some(symmetry) = m.world.model.symmetry.as_ref().map(|symmetry| symmetry.expr) else { return Ok(Vec::new()) };
    let term = m.term(symmetry);
    let generators = m.evaluate(&term)?;
    m.locate(group_of(&generators), term.bare().span)
}

fn run(
    world: &Arc<World>,
    options: &CheckOptions,
    progress: &(dyn Fn(Counts) + Sync),
    mut cluster: Option<&mut cluster::Cluster>,
) -> Result<Report, Box<Report>> {
    let mut m = system::machine(world, options);
    judge::assume(&mut m, &world.model.assumptions, codes::ASSUMPTION, "the assumption")?;
    let (parts, goals) = system::parts(&mut m, options).map_err(|_| m.report_fault())?;
    let Some(steps) = parts.steps.clone() else {
        judge::assume(&mut m, &world.model.postconditions, codes::POSTCONDITION, "the postcondition")?;
        return Ok(Report { counts: Some(Counts::default()), ..Report::default() });
    };
    let needs_graph = !parts.liveness.is_empty() || !goals.is_empty();
    let mut permutations = symmetry(&mut m).map_err(|_| m.report_fault())?;
    let mut warnings = Vec::new();
    if let Some(symmetry) = world.model.symmetry.as_ref().filter(|_| needs_graph) {
        permutations.clear();
        let note =
            Diagnostic::note(codes::SYMMETRY_OFF, "the symmetry is not used, since it can change a liveness verdict");
        warnings.push(
            note.label(world.model.program[symmetry.expr].span, "switched off").help("to use it, check safety alone"),
        );
    }
    if world.is_sequential && (options.checkpointing.save.is_some() || options.checkpointing.resume.is_some()) {
        let message = "a spec that uses registers, randomness or output to files cannot be checkpointed";
        return Err(Box::new(Report::new(Verdict::ConfigError, vec![Diagnostic::error(codes::CHECKPOINT, message)])));
    }
    let premises = vacuity::premises(&parts);
    let common = Arc::new(Common {
        layout: Arc::default(),
        has_keys: !permutations.is_empty() || world.model.view.is_some(),
        permutations: permutations.into(),
        caches: options.caching == Caching::On && !world.is_sequential,
        cache_budget: (options.memory / 16 / options.workers.max(1)).min(48 << 20),
        checks_steps: !(parts.constraints.is_empty()
            && parts.action_constraints.is_empty()
            && parts.on_steps.is_empty()),
        needs_graph,
        filters_candidates: false.into(),
        fired: Mutex::default(),
        premises_held: premises.iter().map(|_| false.into()).collect(),
    });
    let storage =
        Storage { has_keys: common.has_keys, bitstate: options.bitstate, folder: options.spill_folder.clone() };
    let limits = Limits {
        workers: options.workers,
        in_turn: world.is_sequential,
        states: options.max_states,
        depth: options.max_depth,
        memory: options.memory,
        findings: match options.extent {
            Extent::First => 1,
            Extent::Routes(_) => routes::MOST_EXAMINED,
            Extent::States(most) => most.max(1),
        },
    };
    let search = Search::new(storage, limits).map_err(|error| stops::report(&Stop::Disk(error), options))?;
    vacuity::forgetful(&m, &steps.next, &steps.next_name, &mut warnings);
    world.early_warnings.get_or_init(|| warnings.clone());
    let model = Model { world, options, common: common.clone(), progress };
    let mut run = Run {
        model,
        own: Explorer::new(m, parts, common),
        search,
        tracing: None,
        warnings,
        counterexample: Vec::new(),
    };

    let mut result = match &mut cluster {
        Some(cluster) => run.search_across(&steps, cluster),
        None => run.search_safety(&steps),
    };
    let is_whole = result.is_ok() && options.checkpointing.resume.is_none();
    if result.is_ok() && needs_graph {
        result = run.check_graph(&goals);
    }
    let mut report = match result {
        Ok(()) => Report::default(),
        Err(Halted::Stopped(Stop::Depth)) if options.is_bounded && !needs_graph => {
            Report { is_bounded: true, ..Report::default() }
        }
        Err(Halted::Stopped(stop)) => stops::report(&stop, options),
        Err(Halted::Report(report)) => *report,
    };
    report.counts.get_or_insert(cluster.and_then(|cluster| cluster.counts()).unwrap_or(run.search.counts()));
    run.own.hand_in_counts();
    let fired = run.model.common.fired.lock().unwrap_or_else(PoisonError::into_inner).clone();
    report.coverage = vacuity::coverage(&run.own.m, &steps, &fired, run.search.found_by());
    if let Some(coverage) = run.search.coverage().filter(|_| report.verdict == Verdict::Ok) {
        (report.verdict, report.diagnostics) = (Verdict::Incomplete, vec![stops::bitstate(coverage)]);
    }
    if report.verdict == Verdict::Ok && run.search.initial() == 0 {
        let warning = Diagnostic::warning(codes::VACUOUS, "there is no initial state, so everything holds vacuously");
        run.warnings.push(warning.label(steps.init.bare().span, "false, or outside the constraints"));
    } else if report.verdict == Verdict::Ok && is_whole && options.start.is_none() {
        run.warnings.extend(vacuity::never_fired(&report.coverage));
        let held = premises.iter().zip(&run.model.common.premises_held);
        run.warnings
            .extend(held.filter(|(_, held)| !held.load(Ordering::Relaxed)).map(|(premise, _)| premise.warning()));
    }
    if options.graph.is_some_and(|most| run.search.counts().distinct <= most) {
        report.graph = run.whole_graph(&steps).ok();
    }
    run.conclude(&mut report);
    let is_repeated = |warning: &Diagnostic| report.diagnostics.iter().any(|error| error.code == warning.code);
    run.warnings.retain(|warning| !is_repeated(warning));
    report.diagnostics.append(&mut run.warnings);
    Ok(report)
}

impl Run<'_> {
    fn search_safety(&mut self, steps: &Steps) -> Result<(), Halted> {
        let Checkpointing { save, resume, model } = &self.model.options.checkpointing;
        let open = |(folder, interval): &(PathBuf, Duration)| {
            Checkpoints::open(folder, *model, *interval)
                .map_err(|refusal| Halted::from(stops::refusal(&refusal, folder)))
        };
        let mut checkpoints = save.as_ref().map(open).transpose()?;
        self.search.reserve(self.model.bytes());
        let is_resumed = match resume.as_ref().map(|folder| (self.search.resume(folder, model), folder)) {
            None => false,
            Some((Ok(snapshot), _)) if self.model.restore(&snapshot, self.search.counts().distinct) => true,
            Some((Ok(_), folder)) => return Err(stops::refusal(&Refusal::Damaged, folder).into()),
            Some((Err(Refusal::Missing), folder)) if save.as_ref().is_some_and(|(saved, _)| saved == folder) => false,
            Some((Err(refusal), folder)) => return Err(stops::refusal(&refusal, folder).into()),
        };
        let failure = if is_resumed { None } else { self.sow(steps) };
        let expands = failure.is_none();
        let end = self.search.run(&self.model, &mut self.own, expands, checkpoints.as_mut().filter(|_| expands));
        self.judge_end(steps, end, failure)
    }

    /// `failure` is that of the initial predicate, after the candidates that the search was given.
    fn judge_end(&mut self, steps: &Steps, end: End<Finding>, failure: Option<Box<Report>>) -> Result<(), Halted> {
        self.warnings.extend(end.unsaved.map(stops::unsaved));
        if !end.found.is_empty() {
            return Err(Halted::Report(self.report_all(end.found, end.stop.is_none())?));
        }
        let is_reached = !matches!(end.stop, Some(Stop::States));
        let failure =
            end.at_start.map(|finding| self.report_candidate(steps, finding)).or(failure.filter(|_| is_reached));
        failure.map(Halted::Report).or(end.stop.map(Halted::Stopped)).map_or(Ok(()), Err)
    }

    fn states(&mut self, numbers: &[u64]) -> Result<Vec<Vec<Value>>, Stop> {
        numbers
            .iter()
            .map(|number| Ok(self.own.m.packed.unpack(&self.search.state(*number).map_err(Stop::Disk)?)))
            .collect()
    }

    fn states_to(&mut self, found: &Found<Finding>) -> Result<Vec<Vec<Value>>, Stop> {
        let mut states = self.states(&self.search.path(found.state))?;
        states.extend(found.finding.successor.as_ref().map(|successor| self.own.m.packed.unpack(successor)));
        Ok(states)
    }

    fn report(&mut self, found: Found<Finding>) -> Result<Box<Report>, Stop> {
        let states = self.states_to(&found)?;
        Ok(Box::new(self.with_trace(Report { counts: Some(found.counts), ..*found.finding.report }, &states)))
    }

    fn with_trace(&mut self, mut report: Report, states: &[Vec<Value>]) -> Report {
        let (m, parts) = (&mut self.own.m, &self.own.parts);
        let Some(steps) = parts.steps.as_ref().filter(|_| report.verdict != Verdict::Incomplete) else { return report };
        let tracing = self.tracing.get_or_insert_with(|| Tracing::new(m, steps, Flow::Stop));
        // A loop closes on a view, so its steps need not be between the states that stand for the views.
        let is_exact = report.verdict != Verdict::Liveness || !self.model.common.has_keys;
        match tracing.trace(m, states, is_exact) {
            Ok(trace) => report.trace = trace,
            Err(_) if m.world.is_interrupted() => report = stops::report(&Stop::Interrupted, self.model.options),
            Err(unconfirmed) => report = Report::new(Verdict::EvalError, vec![unconfirmed]),
        }
        self.counterexample = states.to_vec();
        report
    }

    /// Evaluates the postconditions, which TLC does after a violation too.
    fn conclude(&mut self, report: &mut Report) {
        let (world, m) = (self.model.world, &mut self.own.m);
        if world.model.postconditions.is_empty()
            || matches!(report.verdict, Verdict::Incomplete | Verdict::EvalError | Verdict::ConfigError)
        {
            return;
        }
        m.host.counts = report.counts.unwrap_or_default();
        m.host.counterexample = Some(m.counterexample_graph(&report.trace, &self.counterexample));
        m.host.trace =
            Some(Value::tuple(self.counterexample.iter().map(|state| m.state_record(state)).collect::<Vec<_>>()));
        if let Err(mut failed) =
            judge::assume(m, &world.model.postconditions, codes::POSTCONDITION, "the postcondition")
        {
            if report.verdict == Verdict::Ok {
                (report.verdict, report.name) = (failed.verdict, failed.name.take());
            }
            report.diagnostics.append(&mut failed.diagnostics);
        }
    }

    fn whole_graph(&mut self, steps: &Steps) -> Result<crate::report::Graph, Stop> {
        let states = self.states(&(0..self.search.counts().distinct).collect::<Vec<_>>())?;
        let tracing = Tracing::new(&mut self.own.m, steps, Flow::Continue);
        let mut keys = rustc_hash::FxHashMap::default();
        for (number, state) in states.iter().enumerate() {
            keys.extend(self.own.key_of(state).map(|key| (key, number)));
        }
        let mut graph = crate::report::Graph { initial: self.search.initial() as usize, ..Default::default() };
        for (from, state) in states.iter().enumerate() {
            graph.states.push(self.own.m.assignments(state));
            let unknown = vec![Value::Unset; state.len()];
            for way in self.own.m.quietly(|m| tracing.ways(m, Some(state), &unknown)).unwrap_or_default() {
                let to = self.own.key_of(&way.values).and_then(|key| keys.get(&key));
                graph.edges.extend(to.map(|to| (from, *to, steps.label(&self.own.m, false, way.note.as_deref()))));
            }
        }
        graph.edges.dedup();
        Ok(graph)
    }
}
