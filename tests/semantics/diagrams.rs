//! Decision diagrams, on models with far too many states to list.

use crate::model::{Model, codes_of};

const DIAGRAMS: &str = "--engine=diagrams";
const STEPS: &str = "INIT Init\nNEXT Next\nCHECK_DEADLOCK FALSE\n";

/// Counters that go up to 2, each on its own.
fn counters(more: &str, config: &str) -> Model {
    let spec = r"VARIABLE c
        P == 1..24
        Init == c = [p \in P |-> 0]
        Up(p) == c[p] < 2 /\ c' = [c EXCEPT ![p] = @ + 1]
        Next == \E p \in P : Up(p)
        Full == Cardinality({p \in P : c[p] = 2})";
    Model::tla(&format!("{spec}\n{more}"), config)
}

#[test]
fn a_count_past_64_bits_is_exact() {
    let model = Model::tla("VARIABLE s\nInit == s \\in SUBSET (1..70)\nNext == UNCHANGED s", STEPS);
    let output = model.command(&[DIAGRAMS]).output().expect("primed starts").stdout;
    assert!(String::from_utf8_lossy(&output).contains(&format!("\"distinct\":{},", 1u128 << 70)));
}

#[test]
fn an_update_of_all_processes_is_learned_for_each() {
    let spec = r"VARIABLES up, age, seen
        P == 1..16
        Init == up \in [P -> BOOLEAN] /\ age = [p \in P |-> 0] /\ seen = {}
        Flip(p) == up' = [up EXCEPT ![p] = ~@] /\ UNCHANGED <<age, seen>>
        Tick == /\ age' = [p \in P |-> IF up[p] THEN 0 ELSE IF age[p] < 2 THEN age[p] + 1 ELSE 2]
                /\ seen' = {p \in P : up[p]} /\ UNCHANGED up
        Next == Tick \/ \E p \in P : Flip(p)
        Fresh == age \in [P -> 0..2] /\ \A p \in seen : age[p] = 0";
    let result = Model::tla(spec, &format!("{STEPS}INVARIANT Fresh")).run(&[DIAGRAMS]);
    // After a tick each process has one of six states, and before the first one of two.
    assert_eq!((&result["verdict"], &result["distinct"]), (&"ok".into(), &(6u64.pow(16) + 2u64.pow(16)).into()));
}

#[test]
fn a_constraint_on_all_processes_is_honoured() {
    let result = counters("Few == Full <= 1", &format!("{STEPS}CONSTRAINT Few")).run(&[DIAGRAMS]);
    assert_eq!(result["distinct"], (1u64 << 24) + 24 * (1 << 23));
}

#[test]
fn a_deep_violation_has_a_shortest_trace() {
    let result = counters("Few == Full < 7", &format!("{STEPS}INVARIANT Few")).run(&[DIAGRAMS]);
    assert_eq!((&result["verdict"], result["trace"].as_array().map(Vec::len)), (&"invariant".into(), Some(15)));
}

#[test]
fn a_state_outside_the_constraint_is_still_checked() {
    let config = format!("{STEPS}INVARIANT Few\nCONSTRAINT Few");
    assert_eq!(counters("Few == Full < 4", &config).run(&[DIAGRAMS])["verdict"], "invariant");
}

#[test]
fn a_deep_deadlock_and_a_deep_error_are_found() {
    let result = counters("", "INIT Init\nNEXT Next").run(&[DIAGRAMS]);
    assert_eq!((&result["verdict"], result["trace"].as_array().map(Vec::len)), (&"deadlock".into(), Some(49)));
    let result = counters("Share == 10 \\div (5 - Full) # 99", &format!("{STEPS}INVARIANT Share")).run(&[DIAGRAMS]);
    assert_eq!((&result["verdict"], result["trace"].as_array().map(Vec::len)), (&"eval-error".into(), Some(11)));
}

#[test]
fn ctl_is_evaluated_on_the_same_sets() {
    let model = counters("", STEPS);
    assert_eq!(model.run(&[DIAGRAMS, "--ctl", "AF(Full = 24) /\\ AG(EF(c[1] = 2))"])["verdict"], "ok");
    let result = model.run(&[DIAGRAMS, "--ctl", "AG(EF(c[1] = 1 /\\ c[2] = 0))"]);
    assert_eq!((&result["verdict"], result["trace"].as_array().map(Vec::len)), (&"liveness".into(), Some(2)));
}

#[test]
fn what_it_cannot_check_is_refused_by_name() {
    for (more, config, name) in [
        ("Ends == <>(Full = 24)", "PROPERTY Ends", "the liveness in `Ends`"),
        ("Grows == [][c'[1] >= c[1]]_c", "PROPERTY Grows", "the steps of `Grows`"),
        ("", "VIEW Full", "a view"),
        ("Shallow == TLCGet(\"level\") < 5", "CONSTRAINT Shallow", "registers"),
    ] {
        let result = counters(more, &format!("{STEPS}{config}")).run(&[DIAGRAMS]);
        assert_eq!((&result["verdict"], codes_of(&result)), (&"config-error".into(), vec!["cannot-check"]));
        assert!(result["diagnostics"][0]["message"].as_str().is_some_and(|said| said.contains(name)), "{result:#}");
    }
}

#[test]
fn it_counts_without_the_symmetry_and_says_so() {
    let spec =
        "CONSTANT P\nVARIABLE s\nInit == s = {}\nNext == \\E p \\in P : s' = s \\cup {p}\nAll == Permutations(P)";
    let result = Model::tla(spec, &format!("{STEPS}CONSTANT P = {{a, b, c}}\nSYMMETRY All")).run(&[DIAGRAMS]);
    assert_eq!((&result["distinct"], codes_of(&result)), (&8.into(), vec!["symmetry-off"]));
}

#[test]
fn a_model_without_end_is_incomplete() {
    let model = Model::tla("VARIABLE x\nInit == x = 0\nNext == x' = x + 1", STEPS);
    assert_eq!(model.run(&[DIAGRAMS, "--timeout=300ms"])["verdict"], "incomplete");
}

#[test]
fn quint_has_sets_within_records_element_by_element() {
    let spec = "var s: { seen: Set[int], closed: bool }
        action init = s' = { seen: Set(), closed: false }
        action see = { nondet p = 1.to(30).oneOf()  all { not(s.closed), s' = { ...s, seen: s.seen.union(Set(p)) } } }
        action step = any { see, all { s.seen.size() == 30, s' = { ...s, closed: true } } }";
    assert_eq!(Model::quint(spec).run(&[DIAGRAMS])["distinct"], (1u64 << 30) + 1);
}

#[test]
fn a_constraint_on_steps_may_mention_the_action_that_it_is_put_to() {
    let spec = r"VARIABLE c
        Init == c = [p \in 1..3 |-> 0]
        Next == \E p \in 1..3 : \E by \in 1..2 - c[1] % 2 : c[p] < 4 /\ c' = [c EXCEPT ![p] = @ + by]
        Slow == Next /\ ~(\E p \in 2..3 : c'[p] > c[1] + 1) /\ ~(~Next)";
    let model = Model::tla(spec, &format!("{STEPS}ACTION_CONSTRAINT Slow"));
    assert_eq!(model.run(&[DIAGRAMS])["distinct"], model.run(&[])["distinct"]);
}

#[test]
fn ctl_is_over_the_fair_paths() {
    let spec = r"VARIABLES x, open
        Init == x = 0 /\ open = FALSE
        Pass == open /\ x' = 1 /\ UNCHANGED open
        Next == Pass \/ (open' = ~open /\ UNCHANGED x)
        Weak == Init /\ [][Next]_<<x, open>> /\ WF_x(Pass)
        Strong == Init /\ [][Next]_<<x, open>> /\ SF_x(Pass)";
    for (fairness, verdict) in [("Weak", "liveness"), ("Strong", "ok")] {
        let model = Model::tla(spec, &format!("SPECIFICATION {fairness}"));
        assert_eq!(model.run(&[DIAGRAMS, "--ctl", "AF(x = 1)"])["verdict"], verdict);
    }
}
