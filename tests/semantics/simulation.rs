//! What a simulation checks: for TLA+, all that TLC's does.

use serde_json::Value as Json;

use crate::model::{Model, codes_of, primed, result_of};

fn run(model: &Model, spec: &str, flags: &[&str]) -> Json {
    let run =
        |workers| result_of(&mut primed(model.folder.path(), &[&["run", spec, "--seed=1", workers], flags].concat()));
    let result = run("--workers=1");
    assert_eq!(run("--workers=3"), result);
    result
}

fn tla(body: &str, config: &str, flags: &[&str]) -> Json {
    run(&Model::tla(&format!("VARIABLE n\n{body}"), &format!("INIT Init NEXT Next {config}")), "M.tla", flags)
}

#[test]
fn a_constraint_turns_a_run_aside_and_does_not_end_it() {
    let body = "Init == n = 0\nNext == n' = n + 1 \\/ n' = -1 \\/ n' \\in {-2, -3}\nUp == n >= 0";
    let result = tla(body, "CONSTRAINT Up", &["--max-steps=60", "--max-samples=40"]);
    assert_eq!([&result["lengths"]["min"], &result["lengths"]["max"]], [61, 61]);
}

#[test]
fn states_that_are_not_picked_are_checked_too() {
    let states = |result: Json| (result["verdict"].clone(), result["trace"].as_array().map(Vec::len));
    let initial = tla("Init == n \\in 1..9000\nNext == n' = n\nInv == n # 77", "INVARIANT Inv", &[]);
    assert_eq!(states(initial), ("invariant".into(), Some(1)));
    let successor = tla("Init == n = 0\nNext == n' \\in 1..9000\nInv == n # 77", "INVARIANT Inv", &["--max-steps=1"]);
    assert_eq!(states(successor), ("invariant".into(), Some(2)));
    let outside = tla("Init == n = 0\nNext == n' \\in 0..1\nInv == n = 0", "INVARIANT Inv CONSTRAINT Inv", &[]);
    assert_eq!(states(outside), ("invariant".into(), Some(2)));
    let step =
        tla("Init == n = 0\nNext == n' \\in 1..9000\nSmall == [][n' # 77]_n", "PROPERTY Small", &["--max-steps=1"]);
    assert_eq!(states(step), ("action-property".into(), Some(2)));
}

#[test]
fn a_choice_too_wide_to_list_is_sampled() {
    let result = tla("Init == n \\in Nat\nNext == \\E k \\in Nat : n' = k", "", &["--max-steps=3"]);
    assert_eq!((&result["verdict"], &result["lengths"]["max"]), (&"ok".into(), &4.into()));
}

#[test]
fn there_must_be_an_initial_state() {
    for (init, config) in [("n \\in {}", ""), ("n = 0", "CONSTRAINT Never")] {
        let result = tla(&format!("Init == {init}\nNext == n' = n\nNever == n < 0"), config, &[]);
        assert_eq!(codes_of(&result), ["no-initial-state"]);
    }
    let quint = Model::quint("var n: int\naction init = all { false, n' = 0 }\naction step = n' = n");
    assert_eq!(codes_of(&run(&quint, "m.qnt", &[])), ["no-initial-state"]);
}

#[test]
fn the_registers_describe_the_simulation() {
    let body = r#"Init == n = 0
Up(k) == n' = n + k
Next == Up(2)
Inv == /\ TLCGet("config").mode = "simulate" /\ TLCGet("config").depth = 4
       /\ n > 0 => TLCGet("action").context.k = 2 /\ TLCGet("stats").behavior.id = TLCGet("stats").traces
       /\ {a.name : a \in TLCGet("spec").actions} = {"Up"} /\ TLCGet("revision").timestamp > 1663391404
Three == TLCGet("stats").traces = 3"#;
    let verdict =
        |samples| tla(body, "INVARIANT Inv POSTCONDITION Three", &["--max-steps=4", samples])["verdict"].clone();
    assert_eq!([verdict("--max-samples=3"), verdict("--max-samples=2")], ["ok", "assumption"]);
}

#[test]
fn the_traces_kept_are_the_shortest_failures_or_else_the_longest() {
    let model = Model::quint(
        "var n: int\naction init = n' = 0\naction step = { nondet d = Set(1, 3).oneOf()  all { n < 9, n' = n + d } }",
    );
    let length = |flags: &[&str]| {
        run(&model, "m.qnt", &[&["--max-samples=4000"], flags].concat())["trace"].as_array().map(Vec::len)
    };
    assert_eq!(length(&[]), Some(10));
    assert_eq!(length(&["--invariant=n < 9", "--n-traces=200"]), Some(4));
}

#[test]
fn a_run_that_repeats_breaks_liveness_and_one_that_is_cut_short_does_not() {
    let with = |next: &str, property: &str| {
        let body =
            format!("VARIABLE n\nNext == {next}\nSpec == n = 0 /\\ [][Next]_n /\\ WF_n(Next)\nLive == {property}");
        run(&Model::tla(&body, "SPECIFICATION Spec PROPERTY Live CHECK_DEADLOCK FALSE"), "M.tla", &["--max-samples=99"])
    };
    let ring = with("n' = IF n = 3 THEN 1 ELSE n + 1", "<>(n = 7)");
    assert_eq!((&ring["verdict"], &ring["loop"]), (&"liveness".into(), &1.into()));
    assert_eq!(ring["trace"].as_array().map(Vec::len), Some(4));
    assert_eq!(with("n < 2 /\\ n' = n + 1", "<>(n = 7)")["verdict"], "liveness");
    assert_eq!(with("n' = n + 1", "<>(n = 70)")["verdict"], "ok");
    assert_eq!(with("n' = (n + 1) % 3", "[]<>(n = 2)")["verdict"], "ok");

    let quint = Model::quint("var n: int\naction init = n' = 0\naction step = n' = (n + 1) % 3");
    let verdict = |goal| {
        run(&quint, "m.qnt", &[&format!("--temporal=step.weakFair(n) implies eventually(n == {goal})")])["verdict"]
            .clone()
    };
    assert_eq!([verdict(2), verdict(3)], ["ok", "liveness"]);
}
