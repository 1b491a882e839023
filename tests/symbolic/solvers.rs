//! Other solvers: real ones, and scripts that misbehave.

use std::os::unix::fs::PermissionsExt;

use crate::{Spec, assert_says};

fn tickets() -> Spec {
    Spec::tla(
        r"VARIABLES next, served Init == next = 0 /\ served = 0
        Next == \/ \E n \in Nat : next' = next + n /\ UNCHANGED served
                \/ served < next /\ served' = served + 1 /\ UNCHANGED next
        Fair == next \in Nat /\ served \in Nat /\ served <= next
        Few == next # 10 ^ 40 + 1",
    )
}

fn with_script(script: &str, flags: &str) -> (Spec, serde_json::Value) {
    let spec = tickets();
    let path = spec.folder.path().join("fake");
    std::fs::write(&path, format!("#!/bin/sh\n{script}\n")).expect("the script is written");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).expect("it can be run");
    let result = spec.expect(&format!("check --symbolic --solver ./fake --invariant Fair {flags}"), "incomplete", 0);
    (spec, result)
}

#[test]
fn a_solver_without_an_answer_gives_no_verdict() {
    let answering =
        |word: &str| format!("while read -r line; do case $line in *check-sat*|*get-value*) echo {word};; esac; done");
    assert_says(&with_script("exit 1", "").1, "ended without an answer");
    assert_says(&with_script(&answering("unknown"), "").1, "unknown");
    assert_says(&with_script(&answering("sat"), "").1, "cannot be read");
    assert_says(&tickets().expect("check --symbolic --solver ./absent", "incomplete", 0), "could not be started");
}

#[test]
fn a_solver_that_hangs_is_ended() {
    let (spec, result) = with_script("echo $$ > pid; exec sleep 600", "--timeout 2");
    assert_says(&result, "the limit of 2s");
    let pid = std::fs::read_to_string(spec.folder.path().join("pid")).expect("it has started");
    let pid = rustix::process::Pid::from_raw(pid.trim().parse().expect("a number")).expect("a process");
    assert!(rustix::process::test_kill_process(pid).is_err(), "the solver is still running");
}

#[test]
#[ignore = "it needs z3 and cvc5"]
fn real_solvers_take_unbounded_integers() {
    for solver in ["z3", "cvc5"] {
        let proof = tickets().expect(&format!("check --solver {solver} --inductive-invariant Fair"), "ok", 0);
        assert_eq!(proof["solver"], solver);
        tickets().expect(&format!("check --symbolic --solver {solver} --invariant Fair --max-steps 4"), "ok", 0);
        tickets().expect(&format!("verify --solver {solver} --invariant Few"), "invariant", 2);
    }
    assert_eq!(tickets().expect("check --inductive-invariant Fair", "ok", 0)["solver"], "z3");
}
