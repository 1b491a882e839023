//! `tlc`: a search or a simulation, with TLC's flags, output and exit codes.

mod console;
mod counterexample;
mod files;
mod flags;
mod model;
mod place;
pub mod protocol;
mod sany;
mod search;
mod stop;
mod verdict;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use primed_engine::{Report, Sampling, Settings, SimulateOptions, Verdict, World};
use primed_text::Diagnostic;

use crate::cli::ScopeArgs;
use crate::load::Context;
use crate::outcome::{Outcome, Strictness, codes};
use crate::output::{self, Format, Style};
use console::Console;
use files::UserFile;
use flags::{Flags, Mode, Refusal, Switch};
use protocol::{Class, Exit, Message};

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

fn run(flags: &Flags, console: Console, context: &Context) -> (Outcome, Exit) {
    let seed = flags.seed.map(i64::cast_unsigned);
    let scope = ScopeArgs { allow_exec: flags.has(Switch::AllowExec), seed, ..ScopeArgs::default() };
    let seed = if flags.mode == Mode::Search { seed.unwrap_or(0) } else { scope.seed_or_random() };
    announce_mode(flags, seed, console);
    let (model, sources) = match model::load(flags) {
        Ok(loaded) => loaded,
        Err(failure) => {
            let is_static = failure.report.verdict == Verdict::StaticError;
            sany::announce(&failure.sources, if is_static { &failure.report.diagnostics } else { &[] }, console);
            let exit = verdict::announce_unloaded(&failure, console);
            return (*failure, exit);
        }
    };
    sany::announce(&sources, &[], console);
    // TLC reads and writes a spec's data files from the current folder.
    let is_sandboxed = context.is_sandboxed || flags.has(Switch::Sandbox);
    let access = Context { is_sandboxed, ..context.clone() }.access(Some(&flags.spec));
    let mut settings = Settings { seed, access, ..scope.settings(None, context) };
    let user_file = flags.user_file.as_deref().map(UserFile::create);
    if let Some(file) = user_file.clone() {
        settings.print = Arc::new(move |line| file.print(line));
    }
    let (world, metadir) = (primed_engine::prepare(model, sources, settings), search::metadir(flags));
    console.starting();
    let ((report, closing), is_late) =
        primed_engine::within(flags.time_limit, &context.interrupt, || match flags.mode {
            Mode::Search => search::search(&world, flags, &metadir, console),
            Mode::Simulate { behaviors } => simulate(&world, flags, behaviors, seed),
        });
    let mut outcome = Outcome::of(report, &world);
    let behaviors = if flags.mode == Mode::Search { Vec::new() } else { take_behaviors(&mut outcome.report) };
    let unserved =
        flags.unserved.iter().map(|flag| format!("`{flag}` has no effect: only TLC can write what it asks for"));
    outcome.report.diagnostics.extend(unserved.map(|message| Diagnostic::warning(codes::USAGE, message)));
    outcome.judge(context.strictness);
    let excuse = stop::excuse(is_late, &outcome.report, &world).filter(|_| context.strictness == Strictness::Lenient);
    let exit = verdict::announce(&outcome.report, excuse.as_deref(), &world, flags, console);

    let known = outcome.report.diagnostics.len();
    files::write(&mut outcome, &world, flags, &metadir);
    files::write_behaviors(&mut outcome, &behaviors, &world, flags);
    if let Some(Err(error)) = user_file.map(|file| file.finish()) {
        outcome.lose(error);
    }
    let unwritten = outcome.report.diagnostics[known..].to_vec();
    unwritten.iter().for_each(|error| console.say(Message::General, Class::Error, &error.message));
    if outcome.report.verdict == Verdict::Ok {
        outcome.set("exhaustive", flags.mode == Mode::Search && !outcome.report.is_bounded);
        match flags.deepest.filter(|_| outcome.report.is_bounded) {
            Some(depth) => {
                console.plain(Message::General, &format!("No error was found to depth {depth}, which is not a proof."));
            }
            None if flags.mode == Mode::Search => {
                console.plain(Message::Success, "Model checking completed. No error has been found.");
            }
            None => {}
        }
    }
    if flags.has(Switch::Coverage) {
        console.coverage(&outcome.report.coverage, &world);
    }
    closing.iter().for_each(|(message, text)| console.plain(*message, text));
    (outcome, if exit == Exit::Success && !unwritten.is_empty() { Exit::System } else { exit })
}

fn announce_mode(flags: &Flags, seed: u64, console: Console) {
    let workers = format!("{} worker{}", flags.workers, if flags.workers == 1 { "" } else { "s" });
    let (message, mode) = match flags.mode {
        Mode::Search => (Message::Searching, "breadth-first search Model-Checking".to_owned()),
        Mode::Simulate { .. } => (Message::Simulating, format!("Random Simulation with seed {}", seed.cast_signed())),
    };
    console.plain(message, &format!("Running {mode} with {workers}."));
}

/// The runs of a simulation, of which the report keeps only a counterexample.
fn take_behaviors(report: &mut Report) -> Vec<primed_engine::Trace> {
    let first = if report.verdict == Verdict::Ok { std::mem::take(&mut report.trace) } else { report.trace.clone() };
    let others = std::mem::take(&mut report.others).into_iter().map(|(_, trace)| trace);
    [first].into_iter().chain(others).filter(|trace| !trace.steps.is_empty()).collect()
}

/// The lines of figures that end the output.
type Closing = Vec<(Message, String)>;

fn simulate(world: &Arc<World>, flags: &Flags, samples: u64, seed: u64) -> (Report, Closing) {
    let seed = seed.cast_signed();
    let traces = if flags.behavior_files.is_some() { usize::try_from(samples).unwrap_or(usize::MAX) } else { 1 };
    let options = SimulateOptions {
        workers: flags.workers,
        samples,
        steps: flags.depth,
        sampling: Some(if flags.has(Switch::Generate) { Sampling::Successors } else { Sampling::Actions }),
        constraints_can_deadlock: true,
        traces,
        witnesses: Vec::new(),
    };
    let simulation = primed_engine::simulate(world, &options, &|_| ());
    let mut report = simulation.report;
    let states = report.counts.take().map_or(0, |counts| counts.generated);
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
