//! `tlc`: a search or a simulation, with TLC's flags, output and exit codes.

mod console;
mod flags;
mod place;
pub mod protocol;
mod trace_json;
mod verdict;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::Args;
use primed_eval::{CheckOptions, Extent, Report, Settings, SimulateOptions, Verdict, World};
use primed_model::{Language, Request};
use primed_text::Diagnostic;

use crate::cli::{ScopeArgs, SearchArgs};
use crate::load::{self, Context};
use crate::outcome::{Outcome, Strictness, codes};
use crate::output::{self, Format, Style};
use console::Console;
use flags::{Flags, Mode, Refusal, Switch};
use protocol::{Class, Exit, Message};

/// `-continue` stops after so many violations.
const MOST_VIOLATIONS: usize = 10_000;
const MOST_DUMPED: u64 = 1_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct TlcArgs {
    /// The spec and TLC's flags; `-help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// A command line whose program is called `tlc` means `primed tlc`.
pub fn expand_link(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.first().and_then(|program| Path::new(program).file_stem()).is_some_and(|name| name == "tlc") {
        words.insert(1, "tlc".into());
    }
    words
}

pub fn tlc(args: &TlcArgs, context: Context) -> u8 {
    let has = |flag: &str| args.words.iter().any(|word| word == flag);
    let format = if has("--json") { Format::Json } else { context.format };
    let console = Console::new(format, has("-tool"));
    let flags = match Flags::parse(&args.words) {
        Ok(flags) => flags,
        Err(Refusal::Help) => {
            return output::exit_after(output::deliver(&format!("{}\n", flags::USAGE)), 0, Exit::System as u8);
        }
        Err(Refusal::Wrong(message)) => {
            console.say(Message::CommandLine, Class::Error, &format!("{message}\n`tlc -help` lists the flags."));
            drop(show_json(&Outcome::refusal(Diagnostic::error(codes::USAGE, message)), format));
            return Exit::Failure as u8;
        }
    };
    let started = Instant::now();
    console.plain(Message::Version, &format!("primed {}, in place of TLC2", env!("CARGO_PKG_VERSION")));
    let strictness = if flags.has(Switch::Strict) { Strictness::Strict } else { context.strictness };
    let (outcome, exit) = run(&flags, console, &Context { format, strictness, ..context });
    let finished = format!("Finished in {}ms at ({})", started.elapsed().as_millis(), console::now());
    let delivery = console.deliver(Message::Finished, Class::Plain, &finished).and(show_json(&outcome, format));
    output::exit_after(delivery, exit as u8, Exit::System as u8)
}

fn show_json(outcome: &Outcome, format: Format) -> std::io::Result<()> {
    if format == Format::Json { output::show(outcome, format, &Style::default()) } else { Ok(()) }
}

/// Always named, because without one `check` would pass having checked no invariant, where TLC refuses.
fn configuration(flags: &Flags) -> PathBuf {
    let Some(given) = &flags.config else { return flags.spec.with_extension("cfg") };
    let beside_spec = flags.spec.parent().unwrap_or(Path::new("")).join(given);
    if !given.exists() && beside_spec.exists() { beside_spec } else { given.clone() }
}

fn run(flags: &Flags, console: Console, context: &Context) -> (Outcome, Exit) {
    let request = Request {
        spec: Some(flags.spec.clone()),
        config: Some(configuration(flags)),
        library: flags.library.clone(),
        deadlock: flags.has(Switch::NoDeadlock).then_some(false),
        ..Request::default()
    };
    let (model, sources) = match load::load(Language::Tla, &request) {
        Ok(loaded) => loaded,
        Err(failure) => {
            let exit = verdict::announce_unloaded(&failure, console);
            return (*failure, exit);
        }
    };
    let seed = flags.seed.map(i64::cast_unsigned);
    let scope = ScopeArgs { allow_exec: flags.has(Switch::AllowExec), seed, ..ScopeArgs::default() };
    let seed = if flags.mode == Mode::Search { seed.unwrap_or(0) } else { scope.seed_or_random() };
    // TLC reads and writes a spec's data files from the current folder.
    let world = World::new(model, Arc::clone(&sources), Settings { seed, ..scope.settings(None, context) });
    let (report, closing) = match flags.mode {
        Mode::Search => search(&world, flags, console),
        Mode::Simulate { behaviors } => simulate(&world, flags, console, behaviors, seed),
    };
    let mut outcome = Outcome::of(report, &world);
    outcome.judge(context.strictness);
    let exit = verdict::announce(&outcome.report, &world, flags, console);
    let known = outcome.report.diagnostics.len();
    write_files(&mut outcome, &world, flags);
    let unwritten = outcome.report.diagnostics[known..].to_vec();
    unwritten.iter().for_each(|error| console.say(Message::General, Class::Error, &error.message));
    if outcome.report.verdict == Verdict::Ok {
        outcome.set("exhaustive", flags.mode == Mode::Search);
        if flags.mode == Mode::Search {
            console.plain(Message::Success, "Model checking completed. No error has been found.");
        }
    }
    if flags.has(Switch::Coverage) {
        console.coverage(&outcome.report.coverage, &world);
    }
    closing.iter().for_each(|(message, text)| console.plain(*message, text));
    (outcome, if exit == Exit::Success && !unwritten.is_empty() { Exit::System } else { exit })
}

/// The lines of figures that end the output.
type Closing = Vec<(Message, String)>;

fn search(world: &Arc<World>, flags: &Flags, console: Console) -> (Report, Closing) {
    let options = CheckOptions {
        workers: flags.workers,
        extent: if flags.has(Switch::Continue) { Extent::States(MOST_VIOLATIONS) } else { Extent::First },
        graph: flags.graph_file.is_some().then_some(MOST_DUMPED),
        ..SearchArgs::default().options()
    };
    console.plain(Message::Searching, &format!("Running breadth-first search Model-Checking with {}.", workers(flags)));
    console.starting();
    let shown = Mutex::new(Instant::now());
    let report = primed_eval::check(world, &options, &|counts| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        if shown.elapsed() >= PROGRESS_INTERVAL {
            *shown = Instant::now();
            console.plain(Message::Progress, &console::progress(counts));
        }
    });
    let closing = report.counts.into_iter().flat_map(|counts| {
        [
            (Message::Progress, console::progress(counts)),
            (Message::Statistics, console::statistics(counts)),
            (Message::Depth, format!("The depth of the complete state graph search is {}.", counts.depth)),
        ]
    });
    let closing = closing.collect();
    (report, closing)
}

fn simulate(world: &Arc<World>, flags: &Flags, console: Console, samples: u64, seed: u64) -> (Report, Closing) {
    let seed = seed.cast_signed();
    console.plain(Message::Simulating, &format!("Running Random Simulation with seed {seed} with {}.", workers(flags)));
    console.starting();
    let options =
        SimulateOptions { workers: flags.workers, samples, steps: flags.depth - 1, traces: 1, witnesses: Vec::new() };
    let simulation = primed_eval::simulate(world, &options);
    let mut report = simulation.report;
    let states = report.counts.take().map_or(0, |counts| counts.generated);
    if report.verdict == Verdict::Ok {
        report.trace = Default::default();
    }
    let closing = vec![
        (
            Message::SimulationProgress,
            format!("Progress: {states} states checked, {} traces generated", simulation.samples),
        ),
        (
            Message::SimulationStatistics,
            format!("The number of states generated: {states}\nSimulation using seed {seed} and aril 0"),
        ),
    ];
    (report, closing)
}

fn workers(flags: &Flags) -> String {
    format!("{} worker{}", flags.workers, if flags.workers == 1 { "" } else { "s" })
}

fn write_files(outcome: &mut Outcome, world: &World, flags: &Flags) {
    if let Some(path) = flags.trace_file.as_ref().filter(|_| !outcome.report.trace.steps.is_empty()) {
        let json = trace_json::counterexample(&outcome.report.trace, &world.model, &world.sources);
        outcome.write(path, &output::escape::json(&json));
    }
    match (&flags.graph_file, outcome.report.graph.take()) {
        (Some(path), Some(graph)) => outcome.write(path, &output::dot::graph(&graph, Language::Tla)),
        (Some(path), None) if outcome.report.counts.is_some_and(|counts| counts.distinct > MOST_DUMPED) => {
            let message = format!("{} was not written: a graph may have at most {MOST_DUMPED} states", path.display());
            outcome.report.diagnostics.push(Diagnostic::error(codes::GRAPH_TOO_LARGE, message));
        }
        _ => {}
    }
}
