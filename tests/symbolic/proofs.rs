//! `prove`. All that ends in a proof needs a solver.

use serde_json::Value;

use crate::{Spec, assert_says};

const NODES: &str = r#"--const 'Node={"a","b","c"}'"#;

fn crowd() -> Spec {
    Spec::tla(
        r"CONSTANT Node VARIABLES queued, served
        Init == queued = {} /\ served = {}
        Next == \E n \in Node :
          \/ queued' = queued \cup {n} /\ UNCHANGED served
          \/ n \in queued /\ (served = {} \/ Cardinality(queued) > 6) /\ served' = served \cup {n} /\ UNCHANGED queued
        Alone == Cardinality(served) <= 1
        Nobody == served = {}",
    )
}

fn lock() -> Spec {
    Spec::tla(
        r#"CONSTANT Node VARIABLES pc, free, uses
        Init == pc = [n \in Node |-> "out"] /\ free = TRUE /\ uses = 0
        Next == \E n \in Node :
          \/ pc[n] = "out" /\ free /\ free' = FALSE /\ pc' = [pc EXCEPT ![n] = "in"] /\ uses' = uses + 1
          \/ pc[n] = "in" /\ free' = TRUE /\ pc' = [pc EXCEPT ![n] = "out"] /\ UNCHANGED uses
        Mutex == \A a, b \in Node : pc[a] = "in" /\ pc[b] = "in" => a = b
        Few == uses < 700
        Unused == {"z"}"#,
    )
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().expect("a list").iter().filter_map(Value::as_str).collect()
}

#[test]
fn a_violation_in_the_given_model_needs_no_solver() {
    crowd().expect(&format!("prove {NODES} --any-size Node --invariant Nobody --solver ./absent"), "invariant", 3);
}

#[test]
fn without_a_solver_nothing_is_proved() {
    let result = crowd().expect(&format!("prove {NODES} --invariant Alone --solver ./absent"), "incomplete", 0);
    assert_says(&result, "needs z3 or cvc5");
}

#[test]
fn a_parameter_is_a_constant_that_the_spec_uses() {
    for (name, why) in [("Unused", "is not used"), ("uses", "is not the name of a constant")] {
        assert_says(
            &lock().expect(&format!("prove {NODES} --invariant Mutex --any-size {name}"), "config-error", 0),
            why,
        );
    }
}

#[test]
fn contradictory_assumptions_prove_nothing() {
    let spec =
        Spec::tla(r"CONSTANT N ASSUME N > 2 ASSUME N < 2 VARIABLE x Init == x = N Next == x' = x + 1 Never == FALSE");
    spec.expect("prove --const N=3 --any-size N --invariant Never", "assumption", 0);
}

#[cfg(unix)]
#[test]
fn only_unsat_makes_a_proof() {
    use std::os::unix::fs::PermissionsExt;
    let spec = Spec::tla(r"VARIABLE x Init == x = 0 Next == x' = 1 - x Small == x <= 1 /\ x >= 0");
    for word in ["unknown", "sat", "'(error unsat)'"] {
        let path = spec.folder.path().join("fake");
        let script = format!("#!/bin/sh\nwhile read -r line; do case $line in *check-sat*) echo {word};; esac; done\n");
        std::fs::write(&path, script).expect("the script is written");
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).expect("it can be run");
        assert_says(&spec.expect("prove --invariant Small --solver ./fake", "incomplete", 0), "could not show");
    }
}

#[test]
#[ignore = "it needs z3 and cvc5"]
fn the_lemmas_of_a_proof_pass_as_an_inductive_invariant() {
    let quint = Spec::quint(
        r#"const NODES: Set[str]
        type Place = Free | Sent(str) | Held({ by: str })
        var place: Place
        var inside: Set[str]
        action init = all { place' = Free, inside' = Set() }
        action step = { nondet n = NODES.oneOf() any {
          all { place == Free, place' = Sent(n), inside' = inside },
          all { place == Sent(n), place' = Held({ by: n }), inside' = inside.union(Set(n)) },
          all { inside.contains(n), place' = Free, inside' = inside.exclude(Set(n)) },
        } }
        val mutex = inside.size() <= 1"#,
    );
    let cases = [(lock(), NODES, "Node", "Mutex"), (quint, r#"--const 'NODES=Set("a","b")'"#, "NODES", "mutex")];
    for (solver, (spec, constants, set, invariant)) in
        ["z3", "cvc5"].iter().flat_map(|it| cases.iter().map(move |case| (it, case)))
    {
        let model = format!("{constants} --invariant {invariant} --solver {solver}");
        let proof = spec.expect(&format!("prove {model} --any-size {set}"), "ok", 0);
        assert!((2..=6).contains(&texts(&proof["lemmas"]).len()), "{proof:#}");
        assert_says(&proof["scope"], "any finite, non-empty set");
        let inductive = shlex::try_quote(proof["inductive_invariant"].as_str().expect("a text")).expect("a word");
        spec.expect(&format!("check {model} --inductive-invariant {inductive}"), "ok", 0);
    }
}

#[test]
#[ignore = "it needs z3"]
fn a_bug_that_needs_many_nodes_has_a_shortest_trace() {
    crowd().expect(&format!("prove {NODES} --invariant Alone"), "ok", 0);
    let result = crowd().expect(&format!("prove {NODES} --invariant Alone --any-size Node"), "invariant", 10);
    assert_eq!(result["constants"]["Node"]["#set"].as_array().map(Vec::len), Some(7));
}

#[test]
#[ignore = "it needs z3"]
fn a_bug_that_needs_large_numbers_has_a_trace() {
    lock().expect(
        &format!("prove {NODES} --invariant Few --any-size Node '--state-constraints=uses < 5'"),
        "invariant",
        1400,
    );
    let spec = Spec::tla(r"VARIABLE x Init == x = 0 Next == \E n \in Nat : x' = x + 7 * n Misses == x # 7 * 10 ^ 30");
    spec.expect("prove --invariant Misses", "invariant", 2);
}

#[test]
#[ignore = "it needs z3"]
fn an_interval_of_any_size_does_not_keep_its_size() {
    let spec = Spec::tla(
        r"Ids == 1..3 VARIABLE seen Init == seen = {} Next == \E id \in Ids : seen' = seen \cup {id}
        Few == seen \subseteq Ids /\ Cardinality(seen) <= 3",
    );
    spec.expect("prove --invariant Few", "ok", 0);
    spec.expect("prove --invariant Few --any-size Ids", "invariant", 5);
}

#[test]
#[ignore = "it needs z3"]
fn quorums_must_be_assumed_to_meet() {
    let voting = |assumption: &str| {
        Spec::tla(&format!(
            r#"CONSTANTS Node, Quorum {assumption} VARIABLES vote, chosen
            Init == vote = [n \in Node |-> 0] /\ chosen = {{}}
            Next == \E v \in 1..2 :
              \/ \E n \in Node : vote[n] = 0 /\ vote' = [vote EXCEPT ![n] = v] /\ UNCHANGED chosen
              \/ \E q \in Quorum : (\A n \in q : vote[n] = v) /\ chosen' = chosen \cup {{v}} /\ UNCHANGED vote
            One == chosen # {{1, 2}}"#
        ))
    };
    let line = format!(r#"prove {NODES} --const 'Quorum={{{{"a","b"}},{{"b","c"}}}}' --any-size Node --invariant One"#);
    let proof = voting(r"ASSUME Meet == \A p, q \in Quorum : p \cap q # {}").expect(&line, "ok", 0);
    assert_eq!(texts(&proof["assumptions"]), ["Meet"]);
    assert_eq!(voting("").run(&line)["verdict"], "invariant");
}

#[test]
#[ignore = "it needs z3"]
fn what_may_be_undefined_at_another_size_is_no_proof() {
    let spec =
        Spec::tla(r"CONSTANT N VARIABLE x Init == x = 1 Next == \E i \in 1..N : x' = <<1, 1, 1>>[i] One == x = 1");
    spec.expect("prove --const N=3 --invariant One", "ok", 0);
    assert_says(&spec.expect("prove --const N=3 --invariant One --any-size N", "incomplete", 1), "outside the domain");
}

#[test]
#[ignore = "it needs z3"]
fn a_hint_helps_and_is_proved_too() {
    let spec = Spec::tla(
        r"VARIABLES x, y Init == x = 0 /\ y = 0 Next == x' = x + 1 /\ y' = y + 2 * x + 1 Apart == x = 50 => y = 2500",
    );
    let stuck = spec.run("prove --invariant Apart");
    assert_eq!((&stuck["verdict"], &stuck["not_inductive"][0]["action"]), (&"incomplete".into(), &"Next".into()));
    let proof = spec.expect("prove --invariant Apart --lemma 'y = x * x'", "ok", 0);
    assert_eq!(texts(&proof["proved"]), ["Apart", "y = x * x"]);
    spec.expect("prove --invariant Apart --lemma 'y = x'", "invariant", 3);
}

#[test]
#[ignore = "it needs z3 and cvc5"]
fn cvc5_accepts_what_z3_proved() {
    let spec = lock();
    let proof = spec.expect(&format!("prove {NODES} --invariant Mutex --any-size Node --certificate out"), "ok", 0);
    let files: Vec<_> = std::fs::read_dir(spec.folder.path().join("out")).expect("a folder").flatten().collect();
    assert_eq!(proof["obligations"], files.len());
    for file in files {
        let answer = std::process::Command::new("cvc5").arg("--full-saturate-quant").arg(file.path()).output();
        assert_eq!(answer.expect("cvc5 runs").stdout, b"unsat\n", "{file:?}");
    }
}
