//! The words for a search that could not finish, and for a checkpoint that cannot be used.

use std::path::Path;

use primed_checker::{Refusal, Stop};
use primed_interp::World;
use primed_system::IN_BROWSER;
use primed_text::Diagnostic;

use super::options::CheckOptions;
use crate::report::describe::Describer;
use crate::report::{Report, Verdict, codes};

pub fn report(stop: &Stop, world: &World, options: &CheckOptions) -> Report {
    let memory = options.memory >> 20;
    let interruption = Describer { world }.interruption("the search");
    let smaller = "raise `--memory`, or shrink the model with smaller constants, a constraint or a symmetry";
    let (message, help) = match stop {
        Stop::Interrupted | Stop::Paused => (interruption.message, interruption.help.as_deref()),
        Stop::States => {
            (format!("the search stopped at the limit of {} states", options.max_states.unwrap_or(0)), None)
        }
        Stop::Depth => (format!("the search stopped at the limit of depth {}", options.max_depth.unwrap_or(0)), None),
        Stop::Memory | Stop::Disk(_) if IN_BROWSER => (
            format!("the search cannot go on within {memory} MiB, and a browser has no disk for its states"),
            Some("allow more memory, shrink the model, or check it with the `primed` command"),
        ),
        Stop::Memory => {
            (format!("the search cannot go on within {memory} MiB, even with its states on disk"), Some(smaller))
        }
        Stop::Graph => (
            format!("safety holds, but the formulas and labels of the temporal check do not fit in {memory} MiB"),
            Some(smaller),
        ),
        Stop::Unrepeatable => {
            ("safety holds, but liveness cannot be checked: the steps depend on more than the state".to_owned(), None)
        }
        Stop::Garbled | Stop::Unportable | Stop::Unconfirmed => return super::cluster::agreement::stopped(stop),
        Stop::Disk(error) => (
            format!("cannot keep states in {}: {}", options.spill_folder.display(), error.kind()),
            Some("free some space, or name another folder with `--spill-dir`"),
        ),
    };
    let resume =
        options.checkpointing.save.as_ref().map(|(folder, _)| format!("go on with `--resume {}`", folder.display()));
    let diagnostic =
        Diagnostic { help: help.map(str::to_owned).or(resume), ..Diagnostic::note(codes::INCOMPLETE, message) };
    Report::new(Verdict::Incomplete, vec![diagnostic])
}

pub fn bitstate(coverage: f64) -> Diagnostic {
    let percent = (coverage * 1e5).floor().min(99_999.0) / 1e3;
    Diagnostic::note(
        codes::INCOMPLETE,
        format!("a bitstate search may skip states: its estimated coverage is {percent}%"),
    )
}

pub fn refusal(refusal: &Refusal, folder: &Path) -> Report {
    let cause = match refusal {
        Refusal::Missing => "it has no checkpoint".to_owned(),
        Refusal::InUse => "another run is using it".to_owned(),
        Refusal::NotACheckpoint => "its file `checkpoint` was not written by primed".to_owned(),
        Refusal::Version(version) => format!("its checkpoint has format {version}, which needs a newer primed"),
        Refusal::Damaged => "its checkpoint is damaged".to_owned(),
        Refusal::OtherModel => {
            "its checkpoint is of another model: the files, constants or properties differ".to_owned()
        }
        Refusal::Io(error) => error.kind().to_string(),
    };
    unusable(folder, &cause)
}

pub fn unusable(folder: &Path, cause: &str) -> Report {
    let diagnostic = Diagnostic::error(codes::CHECKPOINT, format!("cannot use {}: {cause}", folder.display()));
    Report::new(
        Verdict::ConfigError,
        vec![diagnostic.help("it was left as it is; to start afresh, name another folder")],
    )
}

pub fn unsaved(error: std::io::Error) -> Diagnostic {
    Diagnostic::warning(codes::CHECKPOINT, format!("a checkpoint could not be written: {}", error.kind()))
        .help("the last good one stands")
}
