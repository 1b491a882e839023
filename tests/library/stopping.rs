//! Progress, cancellation and limits.

use std::sync::mpsc;
use std::time::Duration;

use primed::{Cancel, Check, Model, Simulate, Verdict};

use crate::{codes, gates, load, tla};

fn endless() -> Model {
    load(tla("VARIABLE n\nInit == n = 0\nNext == n' = n + 1"))
}

#[test]
fn progress_is_told_until_another_thread_cancels() {
    let (cancel, (sender, counts)) = (Cancel::new(), mpsc::channel());
    let options = Check::new().cancel_with(&cancel).on_progress(move |counts| _ = sender.send(counts));
    let search = std::thread::spawn(move || endless().check(&options));
    let first = counts.recv().expect("progress");
    let later = counts.iter().find(|counts| counts.distinct > first.distinct).expect("more progress");
    cancel.cancel();
    let report = search.join().expect("no panic");
    assert_eq!((report.verdict, codes(&report.diagnostics)), (Verdict::Incomplete, vec!["incomplete"]));
    assert!(report.counts.is_some_and(|counts| counts.distinct >= later.distinct));
}

#[test]
fn a_simulation_tells_how_many_runs_are_done() {
    let (cancel, (sender, runs)) = (Cancel::new(), mpsc::channel());
    let options =
        Simulate::new().max_samples(u64::MAX).cancel_with(&cancel).on_progress(move |runs| _ = sender.send(runs));
    let simulation = std::thread::spawn(move || endless().simulate(&options));
    let done = runs.iter().find(|runs| *runs > 0).expect("progress");
    cancel.cancel();
    let report = simulation.join().expect("no panic");
    assert_eq!(report.verdict, Verdict::Incomplete, "{report}");
    assert!(report.samples >= Some(done));
}

#[test]
fn a_simulation_is_cancelled_within_a_run() {
    let cancel = Cancel::new();
    let options = Simulate::new().max_steps(u64::MAX).max_samples(u64::MAX).cancel_with(&cancel);
    let spec = tla("VARIABLE n\nInit == n = 0\nNext == n' = n + 1 /\\ (n = 50 => PrintT(n))");
    assert_eq!(load(spec.on_print(move |_| cancel.cancel())).simulate(&options).verdict, Verdict::Incomplete);
}

#[test]
fn what_was_cancelled_beforehand_is_incomplete() {
    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(endless().check(&Check::new().cancel_with(&cancel)).verdict, Verdict::Incomplete);
    assert_eq!(endless().simulate(&Simulate::new().cancel_with(&cancel)).verdict, Verdict::Incomplete);
}

#[test]
fn a_limit_is_incomplete_and_stops_no_other_run() {
    let (model, shared) = (endless(), Check::new().cancel_with(&Cancel::new()));
    for (options, words) in [
        (shared.clone().timeout(Duration::from_millis(1)), "the limit of 1ms"),
        (shared.clone().max_states(10), "the limit of 10 states"),
        (shared.clone().max_states(0), "the limit of 0 states"),
        (shared.clone().max_depth(0), "the limit of depth 1"),
    ] {
        let report = model.check(&options);
        assert_eq!(report.verdict, Verdict::Incomplete, "{report}");
        assert!(report.diagnostics[0].message.contains(words), "{report}");
    }
    assert_eq!(codes(&model.check(&shared.clone().memory(0)).diagnostics), ["limit-exceeded"]);
    assert_eq!(model.replay(&[crate::state([("n", 0.into())])]).verdict, Verdict::Accepted);
    let unreached = shared.timeout(Duration::MAX).max_depth(u64::MAX).max_states(u64::MAX).memory(usize::MAX);
    assert_eq!(load(gates("SPECIFICATION Spec")).check(&unreached).verdict, Verdict::Ok);
}

#[test]
fn a_panic_in_a_callback_reaches_the_caller() {
    let options = Check::new().workers(3).on_progress(|_| std::panic::resume_unwind(Box::new(7_u8)));
    let panic = std::thread::spawn(move || endless().check(&options)).join().expect_err("a panic");
    assert_eq!(panic.downcast_ref(), Some(&7_u8));

    let options =
        Simulate::new().workers(3).max_samples(u64::MAX).on_progress(|_| std::panic::resume_unwind(Box::new(8_u8)));
    let panic = std::thread::spawn(move || endless().simulate(&options)).join().expect_err("a panic");
    assert_eq!(panic.downcast_ref(), Some(&8_u8));
}
