//! `--ctl`.

use crate::model::{Model, codes_of};

fn holds(model: &Model, formula: &str) -> bool {
    let result = model.check(&["--ctl", formula]);
    assert!(result["verdict"] == "ok" || result["verdict"] == "liveness", "{formula}: {result:#}");
    result["verdict"] == "ok"
}

/// It may wait at 1 for ever, and stops at 3.
fn waiter(fairness: &str, config: &str) -> Model {
    let body = format!(
        r"VARIABLE x
Up == x < 3 /\ x' = x + 1
Moves == x' # x
EX == 3
Spec == x = 0 /\ [][Up \/ (x = 1 /\ x' = x)]_x {fairness}"
    );
    Model::tla(&body, &format!("SPECIFICATION Spec CHECK_DEADLOCK FALSE {config}"))
}

#[test]
fn a_path_stutters_only_where_the_action_does_or_has_no_step() {
    let model = waiter("", "");
    assert!(holds(&model, r"AX(x = 1) /\ EX(EG(x = 1)) /\ AG(x = EX => EX(x = 3)) /\ AG(x = 2 => AF(x = 3))"));
    assert!(holds(&model, r"\A n \in 0..3 : EF(x = n) <=> EU(x < n, x = n)"));
    assert!(!holds(&model, "AF(x = 3)") && !holds(&model, "AU(x < 2, x = 2)") && !holds(&model, "EX(x = 0)"));
    assert!(holds(&waiter("", "ACTION_CONSTRAINT Moves"), "AF(x = 3)"));
}

#[test]
fn only_fair_paths_count() {
    let model = waiter(r"/\ WF_x(Up)", "");
    assert!(holds(&model, "AF(x = 3)") && !holds(&model, "EF(EG(x = 1))"));
    assert_eq!(codes_of(&waiter(r"/\ []<>(x = 0)", "").check(&["--ctl=AF(FALSE)"])), ["vacuous"]);
    assert_eq!(codes_of(&waiter(r"/\ <>(x = 2)", "").check(&["--ctl=AF(x = 3)"])), ["cannot-check"]);
}

#[test]
fn quint_states_its_fairness_as_a_premise() {
    let model = Model::quint(
        "var x: int
action init = x' = 0
action up = all { x < 3, x' = x + 1 }
action step = any { up, all { x == 1, x' = x } }",
    );
    assert!(!holds(&model, "AF(x == 3)") && holds(&model, "up.weakFair(x) implies AF(x == 3)"));
    assert!(holds(&model, "0.to(3).forall(n => EU(x < n, x == n)) and not(EF(x == 4))"));
    assert_eq!(model.run(&["--ctl=AF(x)"])["verdict"], "config-error");
    assert_eq!(model.run(&["--invariant=AG(x < 4)"])["verdict"], "config-error");
}

#[test]
fn a_counterexample_is_shortest_from_any_initial_state() {
    let model = Model::tla("VARIABLE x\nInit == x \\in {0, 4}\nNext == x' = (x + 1) % 7", "INIT Init NEXT Next");
    assert_eq!(model.check(&["--ctl=AG(x # 5)"])["trace"].as_array().map(Vec::len), Some(2));
}

#[test]
fn part_of_the_graph_decides_nothing() {
    for limit in ["--max-steps=1", "--max-states=2", "--bitstate=1MiB"] {
        assert_eq!(waiter("", "").run(&["--ctl=AG(x < 3)", limit])["verdict"], "incomplete", "{limit}");
    }
}
