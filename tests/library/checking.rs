//! Verdicts, counts and traces.

use std::sync::{Arc, Mutex};

use primed::{Check, Report, Severity, Simulate, Spec, Value, Verdict};

use crate::{actions, check, codes, gates, lift, lift_at, load, notches, tla};

fn counts(report: &Report) -> Option<(u64, u64, u64)> {
    report.counts.map(|counts| (counts.distinct, counts.generated, counts.depth))
}

#[test]
fn a_pass_has_exact_counts_in_either_language() {
    let report = check(gates("SPECIFICATION Spec INVARIANT InRange"));
    assert_eq!((report.verdict, counts(&report)), (Verdict::Ok, Some((9, 19, 5))), "{report}");
    assert_eq!((report.trace.steps.len(), report.diagnostics.len()), (0, 0));
    assert_eq!(
        report.to_string(),
        "ok: InRange holds, and there is no deadlock.\n9 distinct states, 19 generated, depth 5"
    );
    assert_eq!(counts(&check(gates("SPECIFICATION Spec").constant("Top", "3"))), Some((16, 33, 7)));

    let report = check(lift().invariant("floor <= 3"));
    assert_eq!((report.verdict, counts(&report)), (Verdict::Ok, Some((12, 25, 4))), "{report}");
    assert_eq!(counts(&check(lift().state_constraint("trips < 2"))).map(|(distinct, ..)| distinct), Some(4));
}

#[test]
fn a_violation_has_a_shortest_trace_of_values() {
    let report = check(gates("SPECIFICATION Spec").invariant(r"\A g \in Gates : notch[g] < 2"));
    assert_eq!((report.verdict, actions(&report)), (Verdict::Invariant, vec!["Init", "Raise", "Raise"]));
    assert!(report.trace.states().eq(&[notches(0, 0), notches(1, 0), notches(2, 0)]));
    assert_eq!(report.trace.steps[1].arguments, [Value::ModelValue("east".into())]);

    let report = check(lift().invariant("floor >= 0").invariant("floor != 3"));
    assert_eq!((report.violated.as_deref(), report.trace.loop_start), (Some("floor != 3"), None));
    assert_eq!((&report.trace.steps[1].picks["stop"], &report.trace.steps[1].state), (&3.into(), &lift_at(3, 1)));
    assert!(report.to_string().contains("error[invariant-violated]") && !report.to_string().contains('\x1b'));
}

#[test]
fn each_kind_of_failure_has_its_verdict() {
    let counter = |next: &str| tla(&format!("VARIABLE n\nInit == n = 0\nNext == {next}"));
    for (spec, verdict) in [
        (counter("n < 2 /\\ n' = n + 1"), Verdict::Deadlock),
        (counter("n < 2 /\\ n' = n + 1").check_deadlock(false), Verdict::Ok),
        (lift().check_deadlock(true), Verdict::Deadlock),
        (counter("n' = 1 - n").temporal("[][n' > n]_n"), Verdict::ActionProperty),
        (counter("Assert(n < 1, \"full\") /\\ n' = n + 1"), Verdict::Assert),
        (counter("n' = n\nASSUME 1 > 2"), Verdict::Assumption),
        (counter("n' = 1 \\div n"), Verdict::Error),
        (counter("n' = n\nOne == n = 1\nUp == n' = 2").init("One").step("Up").invariant("n > 0"), Verdict::Ok),
    ] {
        let report = check(spec);
        assert_eq!(report.verdict, verdict, "{report}");
    }
}

#[test]
fn a_liveness_violation_ends_in_a_loop() {
    let report = check(gates("SPECIFICATION Fair").temporal(r"\A g \in Gates : <>(notch[g] > 0)"));
    assert_eq!((report.verdict, report.trace.loop_start), (Verdict::Liveness, Some(0)), "{report}");
    assert_eq!(actions(&report), ["Init", "Raise", "Raise"]);
    assert_eq!(check(gates("SPECIFICATION Fair").temporal(r"<>(\E g \in Gates : notch[g] = 2)")).verdict, Verdict::Ok);
}

#[test]
fn pluscal_needs_no_translation() {
    let race = "(* --algorithm Race { variables total = 0; process (Clerk \\in 1..2) variables seen = 0; {\n\
        Look: seen := total; Add: total := seen + 1 } } *)";
    let report = check(tla(race).invariant(r#"(\A c \in 1..2 : pc[c] = "Done") => total = 2"#));
    assert_eq!(actions(&report), ["Init", "Look", "Look", "Add", "Add"], "{report}");
    assert_eq!(report.trace.steps[4].state["total"], 1.into());
    assert_eq!(counts(&check(tla(race).invariant("total <= 2"))).map(|(distinct, ..)| distinct), Some(13));
}

#[test]
fn a_pass_keeps_its_warnings() {
    let report = check(gates("SPECIFICATION Spec PROPERTY InRange"));
    assert_eq!((report.verdict, codes(&report.diagnostics)), (Verdict::Ok, vec!["property-of-initial-states"]));
    assert_eq!(report.diagnostics[0].severity, Severity::Warning);
}

#[test]
fn a_simulation_is_never_ok() {
    let report = load(lift()).simulate(&Simulate::new().max_samples(50));
    assert_eq!((report.verdict, report.samples, report.counts), (Verdict::Sampled, Some(50), None));
    assert_eq!((actions(&report), report.failing_seed), (vec!["init", "go", "go", "go"], None));
    assert_eq!(load(tla("ASSUME TRUE")).simulate(&Simulate::new()).verdict, Verdict::Sampled);

    let fair = load(gates("SPECIFICATION Fair").temporal("[]<>TRUE"));
    let report = fair.simulate(&Simulate::new().max_samples(0).max_steps(6).workers(0));
    assert_eq!((report.verdict, report.samples, report.trace.steps.len()), (Verdict::Sampled, Some(1), 7));
    assert!(codes(&report.diagnostics).is_empty());
}

#[test]
fn a_failing_run_is_repeated_by_its_seed() {
    let model = load(lift().invariant("not(floor == 0 and trips == 3)"));
    let found = model.simulate(&Simulate::new().seed(11));
    assert_eq!((found.verdict, found.trace.states().last()), (Verdict::Invariant, Some(&lift_at(0, 3))));
    let again = model.simulate(&Simulate::new().seed(found.failing_seed.expect("a seed")).max_samples(1));
    assert_eq!((again.verdict, again.trace), (Verdict::Invariant, found.trace));
}

#[test]
fn threads_share_a_model_and_get_the_same_report() {
    let model = &load(gates("SPECIFICATION Spec").constant("Top", "9").invariant(r"\E g \in Gates : notch[g] < 9"));
    let reports = std::thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|workers| scope.spawn(move || model.check(&Check::new().workers(workers))))
            .map(|run| run.join())
    });
    let [first, others @ ..] = reports.map(|report| report.expect("no panic"));
    assert_eq!(first.trace.states().last(), Some(&notches(9, 9)));
    assert!(others.iter().all(|other| other.trace == first.trace && other.counts == first.counts));
}

#[test]
fn what_a_spec_prints_goes_to_the_caller() {
    let lines = Arc::<Mutex<Vec<String>>>::default();
    let sink = lines.clone();
    let spec = tla("ASSUME PrintT(<<1, 2>>)").on_print(move |line| sink.lock().expect("a lock").push(line.into()));
    assert_eq!(check(spec).verdict, Verdict::Ok);
    assert_eq!(*lines.lock().expect("a lock"), ["<<1, 2>>"]);
}

#[test]
fn a_spec_is_kept_from_what_it_was_not_allowed() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::create_dir(folder.path().join("specs")).expect("a writable folder");
    std::fs::write(folder.path().join("outside.json"), "7").expect("a writable folder");
    let assuming = |claim: &str| {
        let text = format!("---- MODULE M ----\nEXTENDS Json, IOUtils\nASSUME {claim}\n====");
        Spec::text(folder.path().join("specs/M.tla"), text)
    };
    let (reads, starts) =
        (assuming(r#"JsonDeserialize("../outside.json") = 7"#), assuming(r#"IOExec(<<"true">>).exitValue = 0"#));
    assert_eq!(check(reads.clone()).verdict, Verdict::Ok);
    assert_eq!(codes(&check(reads.sandbox()).diagnostics), ["outside-the-sandbox"]);
    assert_eq!(codes(&check(starts.clone()).diagnostics), ["exec-not-allowed"]);
    #[cfg(unix)]
    assert_eq!(check(starts.allow_exec()).verdict, Verdict::Ok);
}
