//! How the processes come to one verdict, and the words for what can go wrong between them.

use primed_checker::Stop;
use primed_cluster::{Difference, Halt, JoinError, Loss, Membership, Peers, Seat};
use primed_text::Diagnostic;
use serde::{Deserialize, Serialize};

use super::refusal;
use crate::check::{CheckOptions, Halted, stops};
use crate::report::{Report, Verdict, codes};

#[derive(Serialize, Deserialize)]
struct Farewell {
    verdict: u8,
    /// Its first message, unless it only stopped because another process did.
    cause: Option<String>,
}

fn name(process: usize, membership: &Membership) -> String {
    match membership.addresses.get(process) {
        Some(address) => format!("process {process} at {address}"),
        None => format!("process {process}"),
    }
}

/// With the advice on how to go on.
fn incomplete(message: String, options: &CheckOptions) -> Report {
    let mut report = stops::report(&Stop::Interrupted, options);
    report.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.message.clone_from(&message));
    report
}

pub(super) fn unjoined(error: &JoinError, membership: &Membership, options: &CheckOptions) -> Report {
    let diagnostic = match error {
        JoinError::Interrupted => return stops::report(&Stop::Interrupted, options),
        JoinError::Io(error) => {
            return incomplete(format!("cannot reach the other processes: {}", error.kind()), options);
        }
        JoinError::Absent(absent) => {
            let names: Vec<String> = absent.iter().map(|process| name(*process, membership)).collect();
            let message = format!("no answer within {:?} from {}", membership.patience, names.join(" and "));
            let help = "start every process of the hosts file, or allow more time with `--peer-timeout`";
            return Report::new(Verdict::Incomplete, vec![Diagnostic::note(codes::INCOMPLETE, message).help(help)]);
        }
        JoinError::Listen(error) => {
            refusal(format!("cannot listen as {}: {}", name(membership.process, membership), error.kind()))
                .help("its line of the hosts file must be an address of this machine, with a free port")
        }
        JoinError::Differs(process, difference) => {
            let what = match difference {
                Difference::Version => "runs another version of primed",
                Difference::Model => "has another model: the files, constants or properties differ",
                Difference::Hosts => "has another hosts file, or two processes were given one number",
            };
            refusal(format!("{} {what}", name(*process, membership)))
        }
    };
    Report::new(Verdict::ConfigError, vec![diagnostic])
}

pub(super) fn halted(halt: Halt, seat: Seat, options: &CheckOptions) -> Halted {
    let refused = |diagnostic| Report::new(Verdict::ConfigError, vec![diagnostic]);
    Halted::from(match halt {
        Halt::Stopped(Stop::Memory) => {
            let message = format!("the share of the states does not fit in {} MiB", options.memory >> 20);
            let diagnostic = Diagnostic::note(codes::INCOMPLETE, message).help("raise `--memory`, or add processes");
            Report::new(Verdict::Incomplete, vec![diagnostic])
        }
        Halt::Stopped(stop) => return stop.into(),
        Halt::Garbled => incomplete("another process sent something that cannot be read".to_owned(), options),
        Halt::Refused(refusal) => {
            stops::refusal(&refusal, &seat.folder(&options.checkpointing.resume.clone().unwrap_or_default()))
        }
        Halt::Diverged => refused(
            refusal("the processes found different initial states")
                .help("files and environment variables that the spec reads must be the same on every machine"),
        ),
        Halt::Unportable => refused(
            refusal("a state has a model value that was made while the spec ran, which other machines cannot know")
                .help("declare it in the configuration, or leave out `--hosts`"),
        ),
        Halt::Unconfirmed => {
            let diagnostic =
                Diagnostic::error(codes::INTERNAL, "a violation that a process found could not be confirmed").help(
                    "run again without `--hosts`, and report this if the spec reads the same input on every machine",
                );
            Report::new(Verdict::EvalError, vec![diagnostic])
        }
    })
}

/// Waits for the others to end. A verdict stands unless a process that is still there has come to another.
pub(super) fn agree(peers: Peers, report: Report, membership: &Membership, options: &CheckOptions) -> Report {
    let is_deserted = report.verdict == Verdict::Incomplete && peers.is_deserted();
    let cause = report.diagnostics.first().filter(|_| !is_deserted).map(|first| first.message.clone());
    let own = Farewell { verdict: report.verdict as u8, cause };
    let farewells = peers.part(&own);
    let stayed =
        || farewells.iter().enumerate().filter_map(|(process, farewell)| Some((process, farewell.as_ref().ok()?)));
    let is_unanimous = stayed().all(|(_, farewell)| farewell.verdict == own.verdict);
    let cause_of = |verdict: Verdict| {
        let mut such = stayed().filter(|(_, farewell)| farewell.verdict == verdict as u8);
        such.find_map(|(process, farewell)| {
            Some(format!("{} stopped: {}", name(process, membership), farewell.cause.as_ref()?))
        })
    };
    let loss = farewells.iter().enumerate().find_map(|(process, farewell)| {
        let how = match farewell.as_ref().err()? {
            Loss::Closed => "closed its connection".to_owned(),
            Loss::Silent => format!("was silent for {:?}", membership.patience),
            Loss::Garbled => "sent something that cannot be read".to_owned(),
        };
        Some(format!("{} {how}", name(process, membership)))
    });
    let mut agreed = match (report.verdict, cause_of(Verdict::ConfigError)) {
        (Verdict::ConfigError, _) => return report,
        (_, Some(cause)) => Report::new(Verdict::ConfigError, vec![refusal(cause)]),
        (verdict, None) if !is_deserted && (is_unanimous || verdict == Verdict::Incomplete) => return report,
        (_, None) => {
            let cause = loss.or_else(|| cause_of(Verdict::Incomplete));
            incomplete(cause.unwrap_or_else(|| "the processes came to different verdicts".to_owned()), options)
        }
    };
    agreed.diagnostics.extend(report.diagnostics.into_iter().skip(usize::from(is_deserted)));
    Report { counts: report.counts, ..agreed }
}
