//! Steps, and the ways in which states are stored.

use crate::model::{Model, codes_of};

const STEPS: &str = "INIT Init NEXT Next CHECK_DEADLOCK FALSE\n";

fn model(body: &str, more: &str) -> Model {
    Model::tla(body, &format!("{STEPS}{more}"))
}

#[test]
fn a_guard_counts_once_for_each_true_branch_until_every_variable_is_assigned() {
    let with = |next: &str| model(&format!("VARIABLE x\nInit == x = 0\nNext == {next}"), "");
    with(r"(x = 0 \/ x < 1) /\ x' = 1").passes([2, 3, 2]);
    with(r"x' = 1 /\ (x = 0 \/ x < 1)").passes([2, 2, 2]);
    with(r"(\E k \in 1..3 : k > x) /\ x' = 3").passes([2, 4, 2]);
    with(r"(\A j \in 1..2 : \E k \in 1..3 : k > x) /\ x' = 3").passes([2, 10, 2]);
}

#[test]
fn a_universal_quantifier_and_a_recursion_can_assign() {
    let body = r"VARIABLES x, y
Init == x = 0 /\ y = 0
RECURSIVE Pick(_)
Pick(n) == IF n = 0 THEN FALSE ELSE y' = n \/ Pick(n - 1)
Next == x = 0 /\ (\A k \in 1..2 : x' \in {k, 2}) /\ Pick(3)";
    model(body, "").passes([4, 4, 2]);
}

#[test]
fn a_function_can_be_an_action() {
    let body = "VARIABLE x\nInit == x = 0\nAdd[k \\in 1..2] == x' = (x + k) % 4\nNext == \\E k \\in 1..2 : Add[k]";
    model(body, "").passes([4, 9, 3]);
}

#[test]
fn a_variable_may_change_its_kind_and_its_domain() {
    let body = r#"VARIABLES f, s, n
Init == f = [k \in 1..2 |-> 0] /\ s = {} /\ n = 0
Next == /\ n' = n + 1
        /\ \/ n = 0 /\ f' = f @@ (7 :> 1) /\ s' = 5
           \/ n = 1 /\ f' = "none" /\ s' = {"a"}
           \/ n = 2 /\ f' = <<0, 1>> /\ s' = s \cup {"b"}
           \/ n = 3 /\ f' = [f EXCEPT ![1] = @ + f[2]] /\ s' = s \ {"a"}
Done == n = 4 => ~(f = <<1, 1>> /\ s = {"b"})"#;
    model(body, "INVARIANT Done").fails("invariant", 5);
}

#[test]
fn a_set_may_have_more_elements_than_there_are_bits_for() {
    let body = r"VARIABLES s, n
Init == s = {} /\ n = 0
Next == n < 500 /\ n' = n + 1 /\ s' = (s \cup {n}) \ {n - 3}
Window == s = {k \in (n - 3)..(n - 1) : k >= 0} /\ (n > 0 => n - 1 \in s) /\ \A k \in s : k < n";
    model(body, "INVARIANT Window").passes([501, 501, 501]);
}

#[test]
fn membership_of_another_kind_of_value_is_an_error_and_not_false() {
    let body = "VARIABLE s\nInit == s = {}\nNext == s' = s \\cup {1}\nFree == \"a\" \\notin s";
    assert_eq!(codes_of(&model(body, "INVARIANT Free").fails("eval-error", 2)), ["incomparable-values"]);
}

#[test]
fn a_state_outside_the_constraint_is_checked_but_not_kept() {
    let body = "VARIABLE x\nInit == x = 0\nNext == x' = x + 1\nSmall == x < 3\nBelow(n) == x < n\nThree == Below(3)\nFour == Below(4)";
    model(body, "CONSTRAINT Small INVARIANT Four").passes([3, 4, 3]);
    model(body, "CONSTRAINT Small INVARIANT Three").fails("invariant", 4);
}

#[test]
fn a_symmetry_keeps_one_state_of_each_class() {
    let body = r"CONSTANT P
VARIABLES stage, waiting
Init == stage = [p \in P |-> 0] /\ waiting = {}
Next == \E p \in P : \/ stage[p] < 2 /\ stage' = [stage EXCEPT ![p] = @ + 1] /\ UNCHANGED waiting
                     \/ p \notin waiting /\ waiting' = waiting \cup {p} /\ UNCHANGED stage
Same == Permutations(P)";
    // Multisets of three out of six local states.
    model(body, "CONSTANT P = {a, b, c} SYMMETRY Same").passes([56, 197, 10]);
}

#[test]
fn a_view_sees_the_level_of_its_own_state() {
    let body = "VARIABLE x\nInit == x = 0\nNext == x' = x + 1\nLevel == TLCGet(\"level\")\nLow == x < 3";
    model(body, "VIEW Level INVARIANT Low").fails("invariant", 4);
}

#[test]
fn a_view_keeps_the_first_state_that_has_it() {
    let body = "VARIABLES x, log\nInit == x = 0 /\\ log = <<>>\nNext == x' = (x + 1) % 3 /\\ log' = Append(log, x)\nOnlyX == x";
    model(body, "VIEW OnlyX").passes([3, 4, 3]);
}

#[test]
fn enabled_in_an_instance_binds_the_variables_of_its_own_module() {
    let inner = "---- MODULE Pair ----\nVARIABLES a, b\nApart == a' = 0 /\\ b' = 1\nCan == ENABLED Apart\n====\n";
    let body = r"VARIABLE x
Both == INSTANCE Pair WITH a <- x, b <- x
Init == x = 0
Next == UNCHANGED x
Right == Both!Can /\ ~ENABLED Both!Apart";
    model(body, "INVARIANT Right").with("Pair.tla", inner).passes([1, 2, 1]);
}

#[test]
fn an_override_reaches_a_standard_operator_inside_an_instance() {
    let inner =
        "---- MODULE Words ----\nEXTENDS Sequences\nVARIABLE w\nInit == w \\in Seq({1})\nNext == UNCHANGED w\n====\n";
    let outer = "---- MODULE M ----\nVARIABLE w\nShort(S) == {<<>>} \\cup {<<e>> : e \\in S}\nINSTANCE Words\n====\n";
    model("", "CONSTANT Seq <- Short").with("M.tla", outer).with("Words.tla", inner).passes([2, 4, 1]);
}

#[test]
fn the_level_is_never_taken_from_a_cache() {
    let body = r#"VARIABLES x, y
Init == x = 0 /\ y = 0
Next == x' = x + 1 /\ y' = TLCGet("level")
Shallow == TLCGet("level") <= 4
InStep == x = y"#;
    model(body, "CONSTRAINT Shallow INVARIANT InStep").passes([4, 5, 4]);
}

#[test]
fn a_view_with_the_level_tells_a_state_from_its_repetition() {
    let body =
        "VARIABLE x\nInit == x = 0\nNext == x' = x\nTimed == <<x, TLCGet(\"level\")>>\nEarly == TLCGet(\"level\") < 3";
    model(body, "VIEW Timed INVARIANT Early").fails("invariant", 3);
}

#[test]
fn a_loose_random_choice_keeps_a_quint_check_from_passing() {
    let body =
        "var x: int\naction init = x' = 0\naction step = { nondet k = Set(1).oneOf() x' = k * Set(0, 1).oneOf() }";
    assert_ne!(Model::quint(body).check(&[])["verdict"], "ok");
}

#[test]
fn routes_that_differ_only_in_order_or_by_a_detour_count_once() {
    let body = r"VARIABLES a, b, c, noise
vars == <<a, b, c, noise>>
Init == a = 0 /\ b = 0 /\ c = 0 /\ noise = 0
A == a = 0 /\ a' = 1 /\ UNCHANGED <<b, c, noise>>
B == b = 0 /\ b' = 1 /\ UNCHANGED <<a, c, noise>>
C == c < 3 /\ c' = c + 1 /\ UNCHANGED <<a, b, noise>>
Noise == noise' = 1 - noise /\ UNCHANGED <<a, b, c>>
Next == A \/ B \/ C \/ Noise
Safe == a + b < 2 /\ c < 3";
    let result = model(body, "INVARIANT Safe").check(&["--counterexamples=10"]);
    let actions = |found: &serde_json::Value| -> Vec<String> {
        found["trace"]
            .as_array()
            .into_iter()
            .flatten()
            .skip(1)
            .map(|step| step["action"].as_str().unwrap_or_default().to_owned())
            .collect()
    };
    assert_eq!(actions(&result), ["A", "B"]);
    assert_eq!(result["others"].as_array().into_iter().flatten().map(actions).collect::<Vec<_>>(), [["C", "C", "C"]]);
}
