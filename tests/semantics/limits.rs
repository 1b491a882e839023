//! Past a limit there is a located error, and never a crash.

use crate::model::{Model, codes_of};

#[track_caller]
fn is_refused(definitions: &str, code: &str) {
    let result = Model::tla(&format!("{definitions}\nASSUME Fact"), "").run(&[]);
    assert_eq!(codes_of(&result), [code], "{definitions:.80}");
    assert!(result["diagnostics"][0]["line"].is_u64() && result["verdict"] != "ok");
}

#[test]
fn a_set_that_is_too_large_is_not_enumerated() {
    is_refused(r"Fact == \A s \in SUBSET (1..60) : s = s", "cannot-enumerate");
    is_refused(r"Fact == {f[1] : f \in [1..40 -> 1..40]} = {}", "cannot-enumerate");
    is_refused(r"Fact == \E p \in Permutations(1..30) : p[1] = 2", "cannot-enumerate");
}

#[test]
fn endless_recursion_ends() {
    is_refused("RECURSIVE Loop(_)\nLoop(n) == 1 + Loop(n + 1)\nFact == Loop(0) > 0", "limit-exceeded");
    is_refused("same[n \\in {0}] == same[n]\nFact == same[0]", "limit-exceeded");
}

#[test]
fn an_integer_has_a_largest_size() {
    is_refused("Fact == 7 ^ (7 ^ 70) > 0", "limit-exceeded");
}

#[test]
fn nesting_has_a_limit_in_both_languages() {
    let brackets = "(".repeat(100_000);
    for model in [Model::tla(&format!("Fact == {brackets}"), ""), Model::quint(&format!("val fact = {brackets}"))] {
        let result = model.run(&[]);
        assert!(result["verdict"] == "static-error" && result["diagnostics"][0]["line"].is_u64());
    }
}

#[test]
fn a_value_may_nest_deeply() {
    let body = "VARIABLES v, n\nInit == v = <<>> /\\ n = 0\nNext == n < 3000 /\\ v' = <<v>> /\\ n' = n + 1";
    Model::tla(body, "INIT Init NEXT Next CHECK_DEADLOCK FALSE").passes([3001, 3001, 3001]);
}
