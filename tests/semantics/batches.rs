//! Models that are large enough for the caches to work on full batches, with counts that follow from arithmetic.

use serde_json::Value as Json;

use crate::model::{Model, counts_of};

/// Five counters that the constraint keeps below 8, each with so many copies.
fn grid(copies: usize, config: &str) -> Model {
    let body = r"
CONSTANT Copies
VARIABLES n, copy
vars == <<n, copy>>
Init == n = [i \in 1..5 |-> 0] /\ copy = [i \in 1..5 |-> [k \in 1..Copies |-> 0]]
Up(i) == n' = [n EXCEPT ![i] = @ + 1] /\ copy' = [copy EXCEPT ![i] = [k \in 1..Copies |-> n[i] + 1]]
Next == \E i \in 1..5 : Up(i)
Small == \A i \in 1..5 : n[i] < 8
Copied == \A i \in 1..5 : copy[i][Copies] = n[i]
Grows == [][\E i \in 1..5 : n'[i] = n[i] + 1 /\ copy'[i][1] > copy[i][1]]_vars
Avoids == ~(n[1] = 8 /\ n[2] = 6 /\ n[3] = 5 /\ n[4] = 7 /\ n[5] = 4)
Skips == [][n[1] = 7 /\ n[2] = 6 /\ n[3] = 7 /\ n[4] = 5 => n'[5] # 7]_vars
Spec == Init /\ [][Next]_vars /\ \A i \in 1..5 : WF_vars(n[i] < 7 /\ Up(i))
Fills == <>[](\A i \in 1..5 : n[i] = 7)";
    Model::tla(body, &format!("SPECIFICATION Spec CONSTANT Copies = {copies} CONSTRAINT Small {config}"))
}

fn results(config: &str) -> Vec<Json> {
    let runs = [(1, "--workers=1"), (6, "--workers=2"), (24, "--workers=1")];
    runs.map(|(copies, workers)| grid(copies, config).run(&[workers])).into()
}

#[test]
fn states_of_any_width_are_all_found() {
    for result in results("INVARIANT Copied PROPERTIES Grows Fills") {
        assert_eq!(result["verdict"], "ok", "{result:#}");
        assert_eq!(counts_of(&result), [8u64.pow(5), 1 + 5 * 8u64.pow(5), 1 + 5 * 7]);
    }
}

#[test]
fn one_bad_state_outside_the_constraint_is_found() {
    for result in results("INVARIANT Avoids") {
        assert_eq!(result["verdict"], "invariant");
        assert_eq!(result["trace"].as_array().map(Vec::len), Some(1 + 8 + 6 + 5 + 7 + 4));
    }
}

#[test]
fn one_bad_step_is_found() {
    for result in results("PROPERTY Skips") {
        assert_eq!(result["verdict"], "action-property");
        assert_eq!(result["trace"].as_array().map(Vec::len), Some(1 + 7 + 6 + 7 + 5 + 7));
    }
}

#[test]
fn printing_keeps_the_order_of_the_search() {
    let body = r"VARIABLE x
Init == x \in 1..200
Next == (PrintT(<<x, 1>>) /\ x' = x) \/ (PrintT(<<x, 2>>) /\ x' = x)";
    let output = Model::tla(body, "INIT Init NEXT Next").command(&["--workers=1"]).output().expect("primed starts");
    let printed = String::from_utf8_lossy(&output.stderr);
    let wanted: Vec<String> = (1..=200).flat_map(|x| [1, 2].map(|branch| format!("<<{x}, {branch}>>"))).collect();
    assert_eq!(printed.lines().filter(|line| line.starts_with("<<")).collect::<Vec<_>>(), wanted);
}

#[test]
fn what_was_cached_before_a_variable_outgrew_its_bits_stays_right() {
    let body = r"VARIABLES x, done, seen
Init == x = 0 /\ done = FALSE /\ seen = FALSE
Up == ~done /\ x < 200 /\ x' = x + 1 /\ UNCHANGED <<done, seen>>
Reset == x' = 0 /\ done' = TRUE /\ UNCHANGED seen
See == x = 1 /\ x' = 0 /\ done' = TRUE /\ seen' = TRUE
Next == Up \/ Reset \/ See";
    Model::tla(body, "INIT Init NEXT Next").passes([201 + 2, 1 + 200 + 203 + 1, 201]);
}

/// Three counters below 30, seen through functions of them.
fn mapped(property: &str) -> Vec<Json> {
    let body = r"
VARIABLE n
Init == n = [i \in 1..3 |-> 0]
Next == \E k \in 1..3 : n[k] < 29 /\ n' = [i \in 1..3 |-> IF i = k THEN n[i] + 1 ELSE n[i]]
Spec == Init /\ [][Next]_n /\ WF_n(Next)
Tens == [i \in 1..3 |-> CHOOSE t \in 0..2 : 10 * t + 10 > n[i]]
Pair == {<<i, n[i]>> : i \in 1..2}
Many == {<<i, n[i] + 30 * (n[3] % 2)>> : i \in 1..2}
Carries == [][\E k \in 1..3 : Tens' = [Tens EXCEPT ![k] = @ + 1]]_Tens
Moves == [][Cardinality(Pair \ Pair') = 1]_Pair /\ [][Cardinality(Many \ Many') \in 1..2]_Many
Spares == [][Tens' = <<2, 2, 2>> => Tens[2] = 2]_Tens
Misses == [][Many' = {<<1, 58>>, <<2, 57>>} => <<2, 57>> \in Many]_Many
Ends == <>(n = <<29, 29, 29>>)
Stays == <>[](n[1] < 29)";
    let model = Model::tla(body, &format!("SPECIFICATION Spec CHECK_DEADLOCK FALSE PROPERTIES {property}"));
    ["--workers=1", "--workers=2"].map(|workers| model.run(&[workers])).into()
}

#[test]
fn a_refinement_holds_whether_its_functions_have_few_values_or_many() {
    for result in mapped("Carries Moves Ends") {
        assert_eq!(result["verdict"], "ok", "{result:#}");
        assert_eq!(counts_of(&result), [30 * 30 * 30, 1 + 3 * 29 * 30 * 30, 1 + 3 * 29]);
    }
}

#[test]
fn a_late_step_that_breaks_a_refinement_is_found() {
    for (property, steps) in [("Spares", 20 + 20 + 20), ("Misses", 28 + 27 + 1)] {
        for result in mapped(property) {
            assert_eq!(result["verdict"], "action-property", "{property}");
            assert_eq!(result["trace"].as_array().map(Vec::len), Some(1 + steps), "{property}");
        }
    }
}

#[test]
fn fairness_of_the_whole_step_still_allows_a_violation() {
    assert!(mapped("Stays").iter().all(|result| result["verdict"] == "liveness"));
}

/// Each of twelve lamps on a ring goes on if exactly one of its neighbours is.
#[test]
fn a_costly_body_is_cached_for_each_key_apart() {
    let body = r"
VARIABLE on
Ring == 0..11
RECURSIVE Sum(_, _)
Sum(f, S) == IF S = {} THEN 0 ELSE LET e == CHOOSE e \in S : TRUE IN f[e] + Sum(f, S \ {e})
Light == [i \in Ring |-> IF on[i] THEN 1 ELSE 0]
Init == on \in [Ring -> BOOLEAN]
Next == on' = [i \in Ring |-> Sum(Light, {k \in Ring : (k - i) % 12 \in {1, 11}}) = 1]
Rule == [][\A i \in Ring : on'[i] = (on[(i + 1) % 12] # on[(i + 11) % 12])]_on";
    let result = Model::tla(body, "INIT Init NEXT Next PROPERTY Rule").run(&["--workers=1"]);
    assert_eq!(result["verdict"], "ok", "{result:#}");
    assert_eq!(counts_of(&result), [1 << 12, 2 << 12, 1]);
}

/// `Can` is recursive and uses `ENABLED`, so the constraint is cached as if it were about steps.
#[test]
fn a_constraint_may_use_a_function_that_a_property_primes() {
    let body = r"
VARIABLES x, y
Init == x = 0 /\ y = 0
Next == (x < 60 /\ x' = x + 1 /\ y' = y) \/ (y < 9 /\ y' = y + 1 /\ x' = x)
RECURSIVE Can(_)
Can(n) == IF n = 0 THEN ENABLED (y' = y) ELSE Can(n - 1)
Passed == {mark \in {10, 20, 30} : x >= mark}
Near == Cardinality(Passed) < 3 /\ Can(1)
Grows == [][y' = y \/ Passed \subseteq Passed']_y";
    let result = Model::tla(body, "INIT Init NEXT Next CONSTRAINT Near PROPERTY Grows").run(&["--workers=1"]);
    assert_eq!((result["verdict"].as_str(), result["distinct"].as_u64()), (Some("ok"), Some(30 * 10)), "{result:#}");
}
