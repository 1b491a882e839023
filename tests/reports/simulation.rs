//! `run` and `test`.

use serde_json::json;

use crate::project::Project;

#[test]
fn a_seed_gives_the_same_result_at_any_thread_count() {
    let project = Project::new();
    for (invariant, verdict) in [("solvent", "invariant"), ("bounded", "ok")] {
        let flags = format!("--invariant {invariant} --witnesses broke --seed 11 --max-samples 300 --json");
        let result = |workers: u32| project.run(&format!("run bank.qnt {flags} --workers {workers}")).json();
        let alone = result(1);
        assert_eq!(alone["verdict"], verdict);
        assert_eq!(result(2), alone);
        assert_eq!(result(5), alone);
    }
}

#[test]
fn the_seed_that_is_printed_repeats_the_violation() {
    let project = Project::new();
    let found = project.run("run bank.qnt --invariant solvent --json").json();
    let seed = found["seed"].as_str().expect("a seed");
    let repeated = project.run(&format!("run bank.qnt --invariant solvent --json --seed {seed}")).json();
    assert_eq!((&repeated["verdict"], &repeated["trace"]), (&json!("invariant"), &found["trace"]));
}

#[test]
fn a_bounded_pass_is_not_exhaustive() {
    let project = Project::new();
    for (command, exhaustive) in [("run --max-samples 9", false), ("verify --max-steps 1", false), ("verify", true)] {
        let result = project.run(&format!("{command} bank.qnt --invariant bounded --json")).json();
        assert_eq!((&result["verdict"], &result["exhaustive"]), (&json!("ok"), &json!(exhaustive)), "{command}");
    }
}

#[test]
fn several_traces_are_numbered_and_carry_their_picks() {
    let project = Project::new();
    project.run("run bank.qnt --seed 3 --max-samples 9 --n-traces 3 --mbt --out-itf 't{seq}.json'").expect(0, "[ok]");
    for number in 0..3 {
        let states = &project.json(&format!("t{number}.json"))["states"];
        assert_eq!(states[0]["mbt::nondetPicks"]["who"]["tag"], "None");
        // The step has no alternatives, so Quint names the step itself.
        assert_eq!([&states[1]["mbt::actionTaken"], &states[1]["#meta"]["action"]], ["step", "pay"]);
        let payer = states[1]["mbt::nondetPicks"]["who"]["value"].as_str().expect("a pick");
        let balances = states[1]["balance"]["#map"].as_array().expect("a map");
        assert!(balances.iter().all(|entry| (entry[0] == payer) == (entry[1]["#bigint"] != "2")));
    }
    assert!(!project.path("t3.json").exists());
}

#[test]
fn tests_are_listed_by_their_result() {
    let result = Project::new().run("test bank.qnt --match 'payTest|overdraw' --max-samples 3 --json").json();
    assert_eq!((&result["passed"], &result["failed"]), (&json!(["payTest"]), &json!(["overdraw"])));
    assert_eq!(result["diagnostics"][0]["code"], "expectation-failed");
}
