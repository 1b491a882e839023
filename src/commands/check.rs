//! `check` and `verify`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use primed_eval::{Caching, CheckOptions, Checkpointing, Extent, Report, Verdict, World};
use primed_model::{Builtin, ExprKind, Formula, Model};
use primed_text::{Diagnostic, Sources};

use crate::cli::{CheckArgs, SearchArgs, VerifyArgs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{self, Progress, summary};

/// The most states that `--dot` draws.
pub const MOST_DRAWN: u64 = 5_000;

fn default_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let memory = if total == 0 { 4 << 30 } else { total / 4 * 3 };
    // Much of an address space goes to stacks and to the allocator's reserve.
    #[cfg(unix)]
    let memory =
        rustix::process::getrlimit(rustix::process::Resource::As).current.map_or(memory, |limit| memory.min(limit / 3));
    memory
}

impl SearchArgs {
    pub fn options(&self) -> CheckOptions {
        let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let interval = self.checkpoint_interval.unwrap_or(Duration::from_secs(300));
        let save = self.checkpoint.clone().map(|folder| (folder, interval));
        CheckOptions {
            workers: load::workers(self.workers),
            caching: if self.no_cache { Caching::Off } else { Caching::On },
            memory: size(self.memory.map_or_else(default_memory, |memory| memory.0)),
            spill_folder: self.spill_dir.clone().or(self.checkpoint.clone()).unwrap_or_else(std::env::temp_dir),
            bitstate: self.bitstate.map(|bytes| size(bytes.0)),
            max_states: self.max_states,
            max_depth: self.max_depth,
            checkpointing: Checkpointing { save, resume: self.resume.clone(), model: [0; 32] },
            ..CheckOptions::default()
        }
    }
}

/// One or more searches of one spec.
pub struct Checker<'a> {
    pub args: &'a CheckArgs,
    pub context: &'a Context,
    pub sources: Arc<Sources>,
}

impl Checker<'_> {
    pub fn search(&self, model: Model, options: &CheckOptions) -> Report {
        let settings = self.args.model.scope.settings(Some(&self.args.model.spec), self.context);
        let warnings = model.warnings.clone();
        let progress = Progress::start();
        let world = World::new(model, self.sources.clone(), settings);
        let preface = || {
            world.early_warnings().iter().map(|warning| output::diagnostic::render(warning, &self.sources)).collect()
        };
        let mut report = primed_eval::check(&world, options, &|counts| progress.show(counts, preface));
        report.diagnostics.extend(warnings);
        report
    }

    /// A scenario is reachable if the invariant that it never happens is violated.
    fn reach(&self, mut model: Model, scenario: &Formula, options: &CheckOptions) -> Report {
        let span = model.program[scenario.expr].span;
        let never = model.program.add(ExprKind::Builtin(Builtin::Not, vec![scenario.expr]), span);
        model.invariants = vec![Formula { name: scenario.name.clone(), expr: never }];
        (model.properties, model.postconditions, model.warnings, model.check_deadlock) = Default::default();
        let (checkpointing, always_reachable, extent) = Default::default();
        let report = self.search(model, &CheckOptions { checkpointing, always_reachable, extent, ..options.clone() });
        match report.verdict {
            Verdict::Invariant => Report { verdict: Verdict::Ok, diagnostics: Vec::new(), ..report },
            Verdict::Ok => {
                let diagnostic = Diagnostic::error(codes::UNREACHABLE, format!("`{}` is not reachable", scenario.name));
                let diagnostics = vec![diagnostic.label(span, "false in every state that was reached")];
                Report { verdict: Verdict::Failed, name: Some(scenario.name.clone()), diagnostics, ..report }
            }
            _ => report,
        }
    }

    fn run(&self, mut model: Model, mut options: CheckOptions) -> Report {
        let mut expressions = std::mem::take(&mut model.expressions);
        if self.args.inductive_invariant.is_some()
            && let Some(invariant) = expressions.pop()
        {
            return super::inductive::check(self, model, &invariant, &options);
        }
        options.always_reachable = expressions.split_off(self.args.reachable.len());
        if expressions.is_empty() {
            return self.search(model, &options);
        }
        let has_more =
            !(model.invariants.is_empty() && model.properties.is_empty() && options.always_reachable.is_empty());
        let mut report = if has_more { self.search(model.clone(), &options) } else { Report::default() };
        for scenario in &expressions {
            if report.verdict != Verdict::Ok {
                break;
            }
            match self.reach(model.clone(), scenario, &options) {
                found if found.verdict != Verdict::Ok => report = found,
                found if report.trace.steps.is_empty() => {
                    (report.name, report.trace, report.counts) =
                        (found.name, found.trace, report.counts.or(found.counts));
                }
                found => report.others.push((scenario.name.clone(), found.trace)),
            }
        }
        report
    }
}

/// Loads and checks. The summary so far only names what was checked. `adjust` has the last word on the options.
pub fn check(args: &CheckArgs, context: &Context, adjust: impl FnOnce(&mut CheckOptions)) -> Attempt {
    let expressions = args.reachable.iter().chain(&args.always_reachable).chain(&args.inductive_invariant);
    let (model, sources) = args.model.load(expressions.cloned().collect())?;
    let mut options = args.search.options();
    options.cluster = args.cluster.membership(model.language)?;
    if options.cluster.is_some() || args.search.checkpoint.is_some() || args.search.resume.is_some() {
        options.checkpointing.model = load::digest(&sources, &args.model.request());
    }
    options.extent = args.counterexamples.map_or(Extent::First, |most| Extent::Routes(most.into()));
    options.graph = args.dot.is_some().then_some(MOST_DRAWN);
    adjust(&mut options);
    if options.bitstate.is_some_and(|bytes| bytes > options.memory) {
        return Err(Outcome::refusal(Diagnostic::error(codes::USAGE, "`--bitstate` is larger than the memory budget")));
    }
    let (language, checker) = (model.language, Checker { args, context, sources: sources.clone() });
    let asked = summary::asked_of(&model);
    let (mut report, is_late) =
        crate::interrupt::within(args.search.timeout, &context.interrupt, || checker.run(model, options));
    if let Some((stop, limit)) = report.diagnostics.first_mut().zip(args.search.timeout).filter(|_| is_late)
        && report.verdict == Verdict::Incomplete
    {
        stop.message = format!("the search stopped at the limit of {}", humantime::format_duration(limit));
    }
    let mut outcome = Outcome::new(report, sources, language);
    outcome.summary = asked;
    if outcome.report.verdict == Verdict::Ok {
        outcome.set("exhaustive", !outcome.report.is_bounded);
    }
    Ok(outcome)
}

fn add_extras(outcome: &mut Outcome, args: &CheckArgs) {
    if args.coverage {
        outcome.summary.insert_str(0, &summary::coverage(&outcome.report.coverage));
        outcome.set("coverage", output::json::coverage(&outcome.report.coverage, &outcome.sources));
    }
    match (&args.dot, &outcome.report.graph) {
        (Some(path), Some(graph)) => outcome.write(path, &output::dot::graph(graph, outcome.language)),
        (Some(path), None) if outcome.report.counts.is_some() => {
            let message = format!("{} was not written: a graph may have at most {MOST_DRAWN} states", path.display());
            outcome.report.diagnostics.push(
                Diagnostic::warning(codes::GRAPH_TOO_LARGE, message).help("use smaller constants, or `--max-states`"),
            );
        }
        _ => {}
    }
}

pub fn command(args: &CheckArgs, context: &Context) -> Attempt {
    let started = Instant::now();
    let mut outcome = check(args, context, |_| ())?;
    outcome.summary = summary::of_check(&outcome.report, args, &outcome.summary, started.elapsed());
    add_extras(&mut outcome, args);
    Ok(outcome)
}

pub fn verify(args: &VerifyArgs, context: &Context) -> Attempt {
    let started = Instant::now();
    let mut outcome = check(&args.check, context, |options| {
        if let Some(steps) = args.max_steps {
            (options.max_depth, options.is_bounded) = (Some(steps.saturating_add(1)), true);
        }
    })?;
    let (report, took) = (&outcome.report, started.elapsed());
    let detail = match args.max_steps.filter(|_| report.is_bounded) {
        Some(steps) => {
            let steps = summary::several(steps, "step");
            format!("No violation within {steps} is not a proof: leave out --max-steps to search every state.\n")
        }
        None => summary::of_check(report, &args.check, &outcome.summary, took),
    };
    outcome.summary = summary::as_quint(report.verdict, &format!("{}ms", took.as_millis())) + &detail;
    add_extras(&mut outcome, &args.check);
    Ok(outcome)
}
