//! How the processes come to one verdict, and the words for what can go wrong between them.

use primed_checker::Stop;
use primed_cluster::{Difference, JoinError, Loss, Membership, Peers};
use primed_interp::World;
use primed_text::Diagnostic;
use serde::{Deserialize, Serialize};

use super::refusal;
use crate::check::options::CheckOptions;
use crate::check::stops;
use crate::report::{Report, Verdict, codes};

#[derive(Serialize, Deserialize)]
struct Conclusion {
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
fn incomplete(message: String, world: &World, options: &CheckOptions) -> Report {
    let mut report = stops::report(&Stop::Interrupted, world, options);
    report.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.message.clone_from(&message));
    report
}

pub fn unjoined(error: &JoinError, membership: &Membership, world: &World, options: &CheckOptions) -> Report {
    let diagnostic = match error {
        JoinError::Interrupted => return stops::report(&Stop::Interrupted, world, options),
        JoinError::Io(error) => {
            return incomplete(format!("cannot reach the other processes: {}", error.kind()), world, options);
        }
        JoinError::Absent(absent, has_refused) => {
            let names: Vec<String> = absent.iter().map(|process| name(*process, membership)).collect();
            let message = format!("no answer within {:?} from {}", membership.patience, names.join(" and "));
            let help = match has_refused {
                true => "a process was turned away for its secret: `PRIMED_SECRET` must be the same for all",
                false => "start every process of the hosts file, or allow more time with `--peer-timeout`",
            };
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

/// The report of a search that has stopped for a reason that only several processes can have.
pub fn stopped(stop: &Stop) -> Report {
    let (verdict, diagnostic) = match stop {
        Stop::Unportable => (
            Verdict::ConfigError,
            refusal("a state has a model value that was made while the spec ran, which other machines cannot know")
                .help("declare it in the configuration, or leave out `--hosts`"),
        ),
        Stop::Unconfirmed => (
            Verdict::EvalError,
            Diagnostic::error(codes::INTERNAL, "a violation that a process found could not be confirmed")
                .help("run again without `--hosts`, and report this if the spec reads the same input on every machine"),
        ),
        _ => (
            Verdict::Incomplete,
            Diagnostic::note(codes::INCOMPLETE, "another process sent something that cannot be read"),
        ),
    };
    Report::new(verdict, vec![diagnostic])
}

/// Waits for the others to end. A verdict stands unless a process that is still there has come to another.
pub fn agree(peers: Peers, report: Report, membership: &Membership, world: &World, options: &CheckOptions) -> Report {
    let is_deserted = report.verdict == Verdict::Incomplete && peers.is_deserted();
    let cause = report.diagnostics.first().filter(|_| !is_deserted).map(|first| first.message.clone());
    let own = Conclusion { verdict: report.verdict as u8, cause };
    let conclusions = peers.part(&own);
    let stayed = || {
        conclusions.iter().enumerate().filter_map(|(process, conclusion)| Some((process, conclusion.as_ref().ok()?)))
    };
    let is_unanimous = stayed().all(|(_, conclusion)| conclusion.verdict == own.verdict);
    let cause_of = |verdict: Verdict| {
        let mut such = stayed().filter(|(_, conclusion)| conclusion.verdict == verdict as u8);
        such.find_map(|(process, conclusion)| {
            Some(format!("{} stopped: {}", name(process, membership), conclusion.cause.as_ref()?))
        })
    };
    let loss = conclusions.iter().enumerate().find_map(|(process, conclusion)| {
        let how = match conclusion.as_ref().err()? {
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
            incomplete(cause.unwrap_or_else(|| "the processes came to different verdicts".to_owned()), world, options)
        }
    };
    agreed.diagnostics.extend(report.diagnostics.into_iter().skip(usize::from(is_deserted)));
    Report { counts: report.counts, ..agreed }
}
