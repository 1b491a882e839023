//! The search of `tlc`, with its checkpoints.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use primed_engine::{CheckOptions, Extent, Looks, Report, Verdict, World, codes};
use primed_model::Request;
use primed_text::{Diagnostic, Severity};

use super::console::{self, Console};
use super::files::MOST_DUMPED;
use super::flags::{Flags, Switch};
use super::protocol::Message;
use super::{Closing, model};
use crate::cli::SearchArgs;
use crate::load;

/// `-continue` stops after so many violations.
const MOST_VIOLATIONS: usize = 10_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(60);
/// TLC's own, for a recovered run that names none.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30 * 60);

/// The folder of this run, which is made only if something is kept there.
pub fn metadir(flags: &Flags) -> PathBuf {
    let beside = flags.spec.parent().filter(|_| flags.spec.is_absolute()).unwrap_or(Path::new(""));
    let root = flags.metadir.clone().unwrap_or_else(|| beside.join("states"));
    let name = format!("{}-{}", console::now().replace([' ', ':'], "-"), std::process::id());
    flags.recover.clone().unwrap_or_else(|| root.join(name))
}

fn options(world: &World, flags: &Flags, saved_in: Option<&Path>) -> CheckOptions {
    let mut options = SearchArgs {
        checkpoint: saved_in.map(Path::to_owned),
        checkpoint_interval: flags.checkpoint_interval.or(Some(CHECKPOINT_INTERVAL)),
        resume: flags.recover.clone(),
        max_depth: flags.deepest,
        ..SearchArgs::default()
    }
    .options();
    let request = Request { invariants: flags.invariants.clone(), ..model::request(flags) };
    options.checkpointing.model = load::digest(&world.sources, &request);
    CheckOptions {
        workers: flags.workers,
        is_bounded: flags.deepest.is_some(),
        extent: if flags.has(Switch::Continue) { Extent::States(MOST_VIOLATIONS) } else { Extent::First },
        looks: if flags.has(Switch::FinalLiveness) { Looks::Final } else { Looks::Early },
        graph: flags.dump.is_some().then_some(MOST_DUMPED),
        ..options
    }
}

pub fn search(world: &Arc<World>, flags: &Flags, metadir: &Path, console: Console) -> (Report, Closing) {
    let shown = Mutex::new(Instant::now());
    let check = |saved_in| {
        primed_engine::check(world, &options(world, flags, saved_in), &|counts, _| {
            let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
            if shown.elapsed() >= PROGRESS_INTERVAL {
                *shown = Instant::now();
                console.plain(Message::Progress, &console::progress(counts));
            }
        })
    };
    let (is_new, saves) = (flags.recover.is_none(), flags.checkpoint_interval.map(|interval| !interval.is_zero()));
    let saved_in = saves.unwrap_or(!is_new).then_some(metadir);
    if !is_new && !metadir.join("checkpoint").exists() {
        let error = Diagnostic::error(codes::CHECKPOINT, format!("{} has no checkpoint of primed", metadir.display()));
        return (Report::new(Verdict::ConfigError, vec![error.help("TLC's own cannot be read")]), Closing::new());
    } else if !is_new {
        console.plain(Message::RecoveryStart, &format!("Starting recovery from checkpoint {}", metadir.display()));
    } else if saved_in.is_some() {
        console.plain(Message::CheckpointStart, &format!("Checkpointing of run {}", metadir.display()));
    }
    let mut report = check(saved_in);
    // A model that cannot be saved can still be checked.
    if let Some(refusal) = report.diagnostics.iter().find(|found| found.is_error() && found.code == codes::CHECKPOINT)
        && is_new
    {
        let warning = Diagnostic { severity: Severity::Warning, ..refusal.clone() };
        report = check(None);
        report.diagnostics.push(warning);
    }
    if is_new && saved_in.is_some() && report.verdict != Verdict::Incomplete && !report.is_bounded {
        // As in TLC, a run that has its answer leaves nothing to recover.
        drop(std::fs::remove_dir_all(metadir));
    }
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
