//! Verdicts, with the built-in solver.

use crate::{Spec, assert_says};

const CHECK: &str = "check --symbolic --solver builtin";

#[test]
fn a_pass_is_bounded_and_a_counterexample_is_shortest() {
    let spec = Spec::tla(r"VARIABLE n Init == n = 0 Next == \E d \in {1, 3} : n' = n + d Inv == n # 11");
    let pass = spec.expect(&format!("{CHECK} --invariant Inv --max-steps 4"), "ok", 0);
    assert_eq!(
        (&pass["exhaustive"], &pass["engine"], &pass["max_steps"]),
        (&false.into(), &"symbolic".into(), &4.into())
    );
    spec.expect(&format!("{CHECK} --invariant Inv"), "invariant", 6);
    assert_eq!(spec.expect("check --invariant Inv --max-steps 4", "ok", 0)["exhaustive"], false);
}

#[test]
fn verify_turns_to_the_solver_where_it_cannot_list() {
    let spec = Spec::quint(
        "var held: int
        action init = held' = 0
        action step = { nondet more = 0.to(2^70).oneOf() held' = held + 2 * more }
        val needle = held != 2^71 + 2
        val even = held % 2 == 0",
    );
    assert_eq!(spec.expect("verify --solver builtin --invariant needle", "invariant", 3)["engine"], "symbolic");
    assert_eq!(spec.expect("verify --solver builtin --invariant even --max-steps 2", "ok", 0)["exhaustive"], false);
    assert_says(&spec.expect("verify --engine explicit --invariant even", "eval-error", 1), "--engine symbolic");
}

#[test]
fn unbounded_integers_give_no_pass_without_another_solver() {
    let spec =
        Spec::tla(r"VARIABLE n Init == n \in Nat Next == n' = n + 1 Far == n < 10 ^ 30 Sign == n + 1 > 0 /\ n * n # 2");
    spec.expect(&format!("{CHECK} --invariant Far"), "invariant", 1);
    assert_says(&spec.expect(&format!("{CHECK} --invariant Sign --max-steps 1"), "incomplete", 0), "install z3");
}

#[test]
fn a_choice_that_is_covered_in_part_gives_no_pass() {
    let spec =
        Spec::tla(r"VARIABLE s Init == s \in Seq({1, 2}) Next == UNCHANGED s Short == Len(s) < 9 Tiny == Len(s) < 3");
    assert_says(&spec.expect(&format!("{CHECK} --invariant Short"), "incomplete", 0), "up to 4 items");
    spec.expect(&format!("{CHECK} --invariant Tiny"), "invariant", 1);
}

#[test]
fn a_sequence_has_no_hidden_capacity() {
    let spec = Spec::tla(r"VARIABLE s Init == s = <<0>> Next == s' = s \o s \/ s' = Append(s, 1) Inv == Len(s) # 65");
    spec.expect(&format!("{CHECK} --invariant Inv"), "invariant", 8);
}

#[test]
fn what_is_undefined_is_found_and_explained() {
    for (value, words) in [
        (r"10 \div (d - 777)", "division by zero"),
        (r"<<1, 2>>[IF d = 777 THEN 3 ELSE 1]", "outside-domain"),
        (r"CHOOSE k \in {1, 2} : d # 777", "nothing-to-choose"),
        (r#"IF (IF d = 777 THEN "a" ELSE 1) = 1 THEN 1 ELSE 2"#, "incomparable-values"),
        (r"CASE d # 777 -> 1", "no-case-applies"),
    ] {
        let spec = Spec::tla(&format!(r"VARIABLE n Init == n = 0 Next == \E d \in 0..10 ^ 10 : n' = ({value})"));
        assert_says(&spec.expect(CHECK, "eval-error", 1), words);
    }
    let forgetful = Spec::tla(r"VARIABLES n, m Init == n = 0 /\ m = 0 Next == n' = n + 1 /\ (n < 2 => m' = m)");
    assert_says(&forgetful.expect(CHECK, "eval-error", 3), "variable-not-assigned");
}

#[test]
fn what_cannot_be_encoded_is_refused_only_where_it_is_reached() {
    let spec = Spec::tla(r"VARIABLE n Init == n = 0 Next == n' \in {n, n + 1} Inv == n > 2 => \E k \in Nat : k > n");
    spec.expect(&format!("{CHECK} --invariant Inv --max-steps 2"), "ok", 0);
    assert_says(&spec.expect(&format!("{CHECK} --invariant Inv"), "eval-error", 0), "cannot-encode");
    let deep = Spec::tla(
        r"VARIABLE n RECURSIVE Down(_) Down(k) == IF k = 0 THEN TRUE ELSE Down(k - 1)
        Init == n \in 0..200 Next == UNCHANGED n Inv == Down(n)",
    );
    assert_says(&deep.expect(&format!("{CHECK} --invariant Inv"), "eval-error", 0), "a recursion that goes so deep");
}

#[test]
fn a_claim_may_be_about_every_member_of_a_vast_set() {
    let spec = Spec::tla(
        r"VARIABLE n Init == n \in 0..10 ^ 9 Next == UNCHANGED n
        Below == \A p \in 1..2 : n > 0 => \A k \in 1..n : k + p <= n + 2
        Missing == \A k \in 1..n : k # 5
        Far == \A k \in 0..10 ^ 12 : k # 10 ^ 11 + n",
    );
    spec.expect(&format!("{CHECK} --max-steps 1 --invariant Below"), "ok", 0);
    spec.expect(&format!("{CHECK} --invariant 'n < 99 => Missing'"), "invariant", 1);
    assert_says(&spec.expect(&format!("{CHECK} --invariant Far"), "incomplete", 0), "cannot confirm");
}

#[test]
fn deadlock_looks_at_every_choice() {
    let spec = Spec::tla(
        r"VARIABLE n Init == n = 0 Next == \E d \in 1..99 : n' \in {n + d, n - 1} /\ n' \in {40, 41} /\ n' > n",
    );
    spec.expect(CHECK, "deadlock", 2);
    spec.expect(&format!("{CHECK} --no-deadlock"), "ok", 0);
}

#[test]
fn liveness_is_named_as_not_checked() {
    let spec = Spec::tla(r"VARIABLE n Init == n = 0 Next == n' = 1 - n Live == <>(n = 2) Up == [][n' > n]_n");
    assert_says(&spec.expect(&format!("{CHECK} --temporal Live"), "ok", 0), "the liveness in `Live` was not checked");
    spec.expect(&format!("{CHECK} --temporal Up"), "action-property", 3);
}

#[test]
fn induction_shows_two_small_states() {
    let spec = Spec::tla(
        r"VARIABLES low, high Init == low = 0 /\ high = 0
        Raise == high < 10 ^ 12 /\ high' = high + 1 /\ UNCHANGED low
        Follow == low < high /\ low' = low + 1 /\ UNCHANGED high
        Next == Raise \/ Follow
        Typed == low \in 0..10 ^ 12 /\ high \in 0..10 ^ 12
        Ordered == Typed /\ low <= high
        Close == Ordered /\ high <= low + 1",
    );
    let proof = spec.expect("check --solver builtin --inductive-invariant Ordered", "ok", 0);
    assert_eq!((&proof["exhaustive"], &proof["engine"]), (&true.into(), &"symbolic".into()));
    let failure = spec.expect("check --solver builtin --inductive-invariant Close", "invariant", 2);
    ["Raise", "a step leaves it"].into_iter().for_each(|words| assert_says(&failure, words));
    assert!(
        failure["trace"][0].to_string().split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() < 3),
        "{failure:#}"
    );
}

#[test]
fn constants_take_every_value_that_is_allowed() {
    let spec = Spec::tla(
        r"CONSTANT Top ASSUME Top # 3 VARIABLE n Init == n = 0 Next == n' = (n + 1) % Top
        Wide == Top \in 1..500 Narrow == Top \in 1..3 WithZero == Top \in 0..1 Inv == n < 2",
    );
    spec.expect("check --cinit Narrow --invariant Inv", "ok", 0);
    assert_says(&spec.expect("check --cinit Wide --invariant Inv", "invariant", 3)["trace"], "Top");
    spec.expect("check --cinit WithZero --invariant Inv", "eval-error", 1);
}

#[test]
fn generate_covers_every_size_up_to_its_bound() {
    let spec = Spec::quint(
        "var all_of: Set[{ id: int, up: bool }]
        var seen: int
        action init = {
          nondet some: Set[{ id: int, up: bool }] = apalache::generate(3)
          all { all_of' = some, seen' = all_of.size() }
        }
        action step = all { all_of' = all_of, seen' = seen }",
    );
    spec.expect(&format!("{CHECK} --max-steps 0 --invariant 'seen < 3'"), "invariant", 1);
    spec.expect(&format!("{CHECK} --max-steps 0 --invariant 'seen > 0'"), "invariant", 1);
}

#[test]
fn no_flag_is_ignored() {
    let spec = Spec::tla("VARIABLE n Init == n = 0 Next == n' = n");
    for line in ["check --symbolic --coverage", "check --solver z3", "check --cinit Init --engine explicit"] {
        assert_says(&spec.run(line), "\"config-error\"");
    }
}
