//! Both engines on one question. The explicit search has a head start, and is never given up for a weaker answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use primed_interp::Cause;

use crate::check::options::{CheckOptions, Extent};
use crate::host::Settings;
use crate::limits::watching;
use crate::report::{Report, Verdict, codes};

const HEAD_START: Duration = Duration::from_secs(2);

/// Whether the options ask for nothing that only the explicit search can give.
pub fn is_open_to_both(options: &CheckOptions) -> bool {
    let CheckOptions { bitstate, max_states, checkpointing, graph, cluster, .. } = options;
    (bitstate.is_none() && max_states.is_none() && graph.is_none() && cluster.is_none())
        && (checkpointing.save.is_none() && checkpointing.resume.is_none())
        && (options.max_depth.is_none() || options.is_bounded)
        && options.extent == Extent::First
        && options.always_reachable.is_empty()
}

fn has(report: &Report, code: primed_text::Code) -> bool {
    report.diagnostics.iter().any(|found| found.code == code)
}

pub fn cannot_list(explicit: &Report) -> bool {
    explicit.stopped_by == Some(Cause::Memory)
        || (explicit.verdict == Verdict::EvalError && (has(explicit, codes::UNLISTABLE) || has(explicit, codes::LIMIT)))
}

/// Whether the explicit search could say no more than this.
fn is_final(symbolic: &Report, options: &CheckOptions) -> bool {
    match symbolic.verdict {
        Verdict::Ok => options.is_bounded && !has(symbolic, codes::NOT_CHECKED),
        Verdict::Incomplete => false,
        _ => symbolic.solved.is_some() && !has(symbolic, codes::UNENCODABLE),
    }
}

pub fn race(
    settings: &Settings,
    options: &CheckOptions,
    explicit: impl FnOnce(Settings) -> Report,
    symbolic: impl FnOnce(Settings) -> Report + Send,
) -> Report {
    let is_stopped = || settings.interrupt.load(Ordering::Relaxed);
    let flags = [(); 2].map(|()| Arc::new(AtomicBool::new(is_stopped())));
    let stop = |flag: &Arc<AtomicBool>| flag.store(true, Ordering::Relaxed);
    let [first, mut second] = flags.clone().map(|interrupt| Settings { interrupt, ..settings.clone() });
    // The spec's own output would come twice.
    second.print = Arc::new(|_| ());
    let (start, started) = mpsc::channel();
    let [first_flag, second_flag] = &flags;
    let solve = move || {
        let report =
            (started.recv_timeout(HEAD_START) != Err(RecvTimeoutError::Disconnected)).then(|| symbolic(second))?;
        if is_final(&report, options) {
            stop(first_flag);
        }
        Some(report)
    };
    let both = || {
        std::thread::scope(|scope| {
            let solver = std::thread::Builder::new().spawn_scoped(scope, solve);
            let listed = explicit(first);
            if cannot_list(&listed) {
                _ = start.send(())
            } else {
                stop(second_flag)
            }
            drop(start);
            let finish = |solver: std::thread::ScopedJoinHandle<_>| {
                solver.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            (listed, solver.ok().and_then(finish))
        })
    };
    let pass_on = || is_stopped().then(|| flags.iter().for_each(stop)).is_some();
    let ((mut listed, solved), _) = watching(std::iter::repeat(Duration::from_millis(2)), pass_on, both);
    let Some(solved): Option<Report> = solved else { return listed };
    if listed.verdict == Verdict::Incomplete && is_final(&solved, options) {
        return solved;
    }
    if !cannot_list(&listed) {
        return listed;
    }
    if solved.solved.is_some() && !has(&solved, codes::UNENCODABLE) {
        return solved;
    }
    listed.diagnostics.extend(solved.diagnostics.into_iter().filter(|found| found.code == codes::UNENCODABLE));
    listed
}
