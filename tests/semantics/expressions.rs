//! Values and operators.

use std::path::Path;

use crate::model::{primed, result_of};

fn verdict(language: &str, expression: &str) -> (String, serde_json::Value) {
    let result = result_of(&mut primed(Path::new("."), &["eval", "--language", language, expression]));
    (result["verdict"].as_str().unwrap_or_default().to_owned(), result["value"].clone())
}

fn all_hold(language: &str, expressions: &[&str]) {
    for expression in expressions {
        assert_eq!(verdict(language, expression), ("ok".to_owned(), true.into()), "{expression}");
    }
}

fn all_fail(language: &str, expressions: &[&str]) {
    for expression in expressions {
        assert_eq!(verdict(language, expression).0, "eval-error", "{expression}");
    }
}

#[test]
fn integers_round_as_each_language_says_and_never_overflow() {
    all_hold("tla", &[r"(-7) \div 2 = -4", "(-7) % 3 = 2", r"2^64 \div 2^63 = 2", "9223372036854775807 + 1 > 0"]);
    all_hold("quint", &["-7 / 2 == -3", "-7 % 3 == -1", "2^100 - 1 + 1 == 2^100"]);
}

#[test]
fn equal_values_are_equal_however_they_were_made() {
    all_hold(
        "tla",
        &[
            r"[k \in 1..2 |-> k] = <<1, 2>>",
            r#"[k \in {"a"} |-> 1] = [a |-> 1]"#,
            r"Cardinality({1..2, {2, 1}, DOMAIN <<0, 0>>}) = 1",
            r"[{} -> {1}] = {<<>>}",
            r"[{1} -> {}] = {}",
            r"LET f[n \in 0..300] == IF n = 0 THEN {} ELSE f[n - 1] \cup {n} IN f[300] = 1..300",
        ],
    );
}

#[test]
fn membership_does_not_enumerate() {
    all_hold(
        "tla",
        &[
            r"<<1, 2>> \in Seq(Nat \ {0})",
            r#""none" \in Nat \cup {"none"}"#,
            r"{3} \in SUBSET (1..1000)",
            r"[k \in 1..50 |-> k] \in [1..50 -> Int]",
            r"4 \in {n \in Nat : n % 2 = 0}",
            r"[n \in Nat |-> n + 1][9] = 10",
        ],
    );
}

#[test]
fn an_argument_is_evaluated_only_if_tla_needs_it() {
    all_hold(
        "tla",
        &[
            r"LET First(a, b) == a IN First(TRUE, 1 \div 0)",
            r"LET RECURSIVE F(_, _) F(n, unused) == IF n = 0 THEN TRUE ELSE F(n - 1, 1 \div 0) IN F(3, 0)",
            r"\A x \in {} : 1 \div 0 = x",
        ],
    );
    all_fail("quint", &["pure def first(a, b) = a  first(true, 1 / 0)"]);
}

#[test]
fn recursive_functions_are_remembered_and_may_use_their_own_rows() {
    all_hold(
        "tla",
        &[
            r"LET fib[n \in Nat] == IF n < 2 THEN n ELSE fib[n - 1] + fib[n - 2] IN fib[80] = 23416728348467685",
            r"LET row[n \in 0..3] == [k \in 0..2 |-> IF k = 0 THEN n ELSE 2 * row[n][k - 1]] IN row[3][2] = 12",
            r"LET RECURSIVE D(_) D(n) == IF n = 0 THEN 1 ELSE LET h == D(n - 1) IN h + D(0) * h IN D(60) = 2^60",
        ],
    );
}

#[test]
fn what_has_no_value_is_an_error() {
    all_fail(
        "tla",
        &[r#"1 = "a""#, r#"{1, "a"}"#, "<<1>>[0]", "Head(<<>>)", r"CHOOSE x \in 1..3 : x > 3", "CASE FALSE -> 1"],
    );
    all_fail("quint", &["[1][1]", "Map(1 -> 2).set(3, 4)", "0^0", "Set(1, 2).getOnlyElement()"]);
}
