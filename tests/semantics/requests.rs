//! Whatever is asked for together is made, or named as not made.

use crate::model::{Model, codes_of};

const BODY: &str = r"VARIABLE n
Init == n = 0
Next == n < 3 /\ n' = n + 1
Never == FALSE";

/// Flags and lines of the configuration.
type Request = (&'static [&'static str], &'static str);

#[test]
fn no_request_makes_a_failing_check_pass_in_silence() {
    let failing: [Request; 7] = [
        (&["--deadlock"], ""),
        (&["--invariant=n < 3"], ""),
        (&["--temporal=[](n < 3)"], ""),
        (&["--temporal=<>(n = 9)"], ""),
        (&["--reachable=n = 9"], ""),
        (&["--always-reachable=n = 0"], ""),
        (&[], "POSTCONDITION Never"),
    ];
    let passing: [Request; 9] = [
        (&["--reachable=n = 1"], ""),
        (&["--always-reachable=n = 3"], ""),
        (&[r"--inductive-invariant=n \in 0..3"], ""),
        (&["--invariant=n < 9"], ""),
        (&["--temporal=[](n < 9)"], ""),
        (&["--checkpoint=saved"], ""),
        (&["--counterexamples=2"], ""),
        (&["--coverage", "--dot=graph.dot"], ""),
        (&["--audit=1"], ""),
    ];
    for (fails, passes) in failing.iter().flat_map(|fails| passing.iter().map(move |passes| (fails, passes))) {
        let model = Model::tla(BODY, &format!("INIT Init NEXT Next CHECK_DEADLOCK FALSE {} {}", fails.1, passes.1));
        let result = model.run(&[fails.0, passes.0].concat());
        assert!(
            result["verdict"] != "ok" || codes_of(&result).contains(&"not-checked"),
            "{fails:?} with {passes:?}: {result:#}"
        );
    }
}

#[test]
fn a_search_for_a_scenario_is_checkpointed() {
    let model = Model::tla("VARIABLE n\nInit == n = 0\nNext == n' = n + 1", "INIT Init NEXT Next");
    let run = |flags: &[&str]| model.run(&[&["--reachable=n = 40"], flags].concat());
    assert_eq!(run(&["--resume=saved"])["verdict"], "config-error");
    assert_eq!(run(&["--checkpoint=saved", "--max-depth=30"])["verdict"], "incomplete");
    // It is already past this depth.
    assert_eq!(run(&["--resume=saved", "--max-depth=5"])["distinct"], 30);
    assert_eq!(run(&["--resume=saved"])["trace"].as_array().map(Vec::len), Some(41));
}

#[test]
fn limits_hold_within_one_step_and_one_value() {
    for (init, next) in [
        ("x = <<>>", r"x' \in [1..14 -> 0..3]"),
        ("x = SUBSET (1..21)", "x' = x"),
        ("x = <<>>", "x' = <<x, x, x>>"),
        ("x = 0", "x' = LET Wrap[k \\in 0..20000] == IF k = 0 THEN x ELSE {Wrap[k - 1]} IN Wrap[20000]"),
    ] {
        let result = Model::tla(&format!("VARIABLE x\nInit == {init}\nNext == {next}"), "INIT Init NEXT Next")
            .run(&["--memory=96MiB"]);
        assert!(matches!(codes_of(&result)[..], ["limit-exceeded" | "incomplete"]), "{next}: {result}");
    }
}

#[test]
fn actions_that_nest_deeply_are_not_inlined_whole() {
    for call in ["(k)", ""] {
        let argument = |add| if call.is_empty() { String::new() } else { format!("(k + {add})") };
        let level = |at: usize| {
            format!("A{at}{call} == IF n > {at} THEN A{0}{1} ELSE A{0}{2}\n", at - 1, argument(1), argument(2))
        };
        let levels: String = (1..=40).map(level).collect();
        let body = format!(
            "VARIABLE n\nInit == n = 0\nA0{call} == n' = (n + 1) % 3\n{levels}Next == \\E k \\in {{0}} : A40{call}"
        );
        Model::tla(&body, "INIT Init NEXT Next").passes([3, 4, 3]);
    }
}
