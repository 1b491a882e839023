//! `check` and `verify`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use primed_engine::{Asked, Caching, CheckOptions, Checkpointing, Engine, Extent, Verdict};
use primed_model::Request;
use primed_text::Diagnostic;

use super::symbolic;
use crate::cli::{CheckArgs, SearchArgs, VerifyArgs};
use crate::library::{self, Check, Spec, runs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, Summary, codes};
use crate::output::{self, Progress, summary};

/// The most states that `--dot` draws.
pub const MOST_DRAWN: u64 = 5_000;

const UNCOUNTED: &str = "with `--resume` or `--audit`, coverage is of actions and not of expressions";

impl SearchArgs {
    pub fn options(&self) -> CheckOptions {
        let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let interval = self.checkpoint_interval.unwrap_or(Duration::from_secs(300));
        let save = self.checkpoint.clone().map(|folder| (folder, interval));
        CheckOptions {
            workers: load::workers(self.evaluator.workers),
            caching: match (self.evaluator.no_cache, self.evaluator.audit) {
                (true, _) => Caching::Off,
                (_, Some(one_in)) => Caching::Audited(one_in),
                _ => Caching::On,
            },
            memory: self.memory.map_or_else(load::default_memory, |memory| size(memory.0)),
            spill_folder: self.spill_dir.clone().or(self.checkpoint.clone()).unwrap_or_else(std::env::temp_dir),
            bitstate: self.bitstate.map(|bytes| size(bytes.0)),
            max_states: self.max_states,
            max_depth: self.max_depth,
            checkpointing: Checkpointing { save, resume: self.resume.clone(), model: [0; 32] },
            ..CheckOptions::default()
        }
    }
}

/// Loads and checks, and says what a pass would show. `adjust` has the last word on the options.
fn check(
    args: &CheckArgs,
    context: &Context,
    usual: Engine,
    adjust: impl FnOnce(&mut CheckOptions),
) -> Attempt<(Outcome, String)> {
    let expressions = args.reachable.iter().chain(&args.always_reachable).chain(&args.inductive_invariant);
    let engine = symbolic::engine(args, load::language_of(&args.model.spec)?, usual)?;
    let (expressions, constant_init) = (expressions.cloned().collect(), args.method.cinit.clone());
    let settings = args.model.scope.settings(Some(&args.model.spec), context);
    let mut model =
        Spec::of(Request { expressions, constant_init, ctl: args.ctl.clone(), ..args.model.request() }, settings)
            .lower()?;
    let mut options = args.search.options();
    let coverage = args.coverage.within(&args.search);
    if args.coverage.has_file() && !coverage.counts_expressions() {
        return Err(Outcome::refusal(Diagnostic::error(codes::USAGE, UNCOUNTED).help("leave out `--lcov`")));
    }
    coverage.instrument(&mut model);
    if coverage.counts_expressions() {
        options.caching = Caching::Off;
    }
    if let Some(steps) = args.method.max_steps {
        (options.max_depth, options.is_bounded) = (Some(steps.saturating_add(1)), true);
    }
    options.cluster = args.cluster.membership(model.lowered.language)?;
    if options.cluster.is_some() || args.search.checkpoint.is_some() || args.search.resume.is_some() {
        options.checkpointing.model =
            load::digest(&model.sources, &Request { ctl: args.ctl.clone(), ..args.model.request() });
    }
    options.extent = args.counterexamples.map_or(Extent::First, |most| Extent::Routes(most.into()));
    options.graph = args.dot.is_some().then_some(MOST_DRAWN);
    options.sketches = args.traces.html.is_some();
    adjust(&mut options);
    if options.bitstate.is_some_and(|bytes| bytes > options.memory) {
        return Err(Outcome::refusal(Diagnostic::error(codes::USAGE, "`--bitstate` is larger than the memory budget")));
    }
    let named = |texts| library::expressions(&model.lowered, texts);
    options.always_reachable = named(&args.always_reachable)?;
    let inductive = named(args.inductive_invariant.as_slice())?.pop();
    let (progress, sources) = (Progress::start(), model.sources.clone());
    let mut check = Check::of(options);
    let (deadlock, solver) = (args.model.deadlock, args.method.backend());
    check.asked = Asked { reachable: named(&args.reachable)?, inductive, deadlock, engine, solver };
    check.timeout = args.search.timeout;
    if args.traces.verbosity != Some(0) {
        check.observer = Arc::new(move |counts, early| progress.show(counts, early, &sources));
    }
    let held = summary::asked_of(&model.lowered);
    let mut outcome = runs::check(model, &check);
    if outcome.report.verdict == Verdict::Ok {
        outcome.set("exhaustive", !outcome.report.is_bounded);
    }
    symbolic::note_engine(&mut outcome, engine);
    Ok((outcome, held))
}

fn add_extras(outcome: &mut Outcome, args: &CheckArgs) {
    let coverage = args.coverage.within(&args.search);
    if args.coverage.counts_expressions() && !coverage.counts_expressions() {
        outcome.report.diagnostics.push(Diagnostic::note(primed_engine::codes::NOT_CHECKED, UNCOUNTED));
    }
    coverage.report(outcome);
    if args.coverage.grain.is_some() {
        outcome.summary.table = summary::coverage(&outcome.report.coverage);
        outcome.set("coverage", output::json::coverage(&outcome.report.coverage, &outcome.sources));
    }
    if let Some(statistics) = outcome.report.statistics.filter(|_| args.statistics) {
        let serial = statistics.time.saturating_sub(statistics.shareable).div_duration_f64(statistics.time);
        let (shards, imbalance, sent) = (statistics.shards, statistics.imbalance, statistics.bytes_sent);
        outcome.summary.details += &format!(
            "{:.2}% of the time was serial. Of {shards} shards, the fullest has {imbalance:.3} times the mean. {} bytes were sent.\n",
            100.0 * serial,
            summary::number(sent)
        );
        outcome.set(
            "statistics",
            serde_json::json!({"serial": serial, "shards": shards, "imbalance": imbalance, "bytes_sent": sent}),
        );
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
    let (mut outcome, held) = check(args, context, Engine::Explicit, |_| ())?;
    let report = &outcome.report;
    let held = match report.solved.as_ref().map(|solved| solved.steps).or(args.method.max_steps) {
        Some(steps) if report.is_bounded => format!("no violation within {}", summary::several(steps, "step")),
        _ => held,
    };
    outcome.summary = summary::of_check(report, args, &held, started.elapsed());
    outcome.summary.details += &symbolic::details(report, args.method.max_steps);
    add_extras(&mut outcome, args);
    Ok(outcome)
}

pub fn verify(args: &VerifyArgs, context: &Context) -> Attempt {
    let started = Instant::now();
    let warns = !args.check.model.no_deadlock;
    let (mut outcome, held) = check(&args.check, context, Engine::Either, |options| options.warns_of_deadlock = warns)?;
    let (report, took, max_steps) = (&outcome.report, started.elapsed(), args.check.method.max_steps);
    outcome.summary = match report.is_bounded && (max_steps.is_some() || report.solved.is_some()) {
        true => Summary::default(),
        false => summary::of_check(report, &args.check, &held, took),
    };
    outcome.summary.details += &symbolic::details(report, max_steps);
    outcome.summary.headline.insert_str(0, &summary::as_quint(report.verdict, &format!("{}ms", took.as_millis())));
    add_extras(&mut outcome, &args.check);
    Ok(outcome)
}
