//! A step is named after the action that TLC, or Quint, would name.

use crate::model::Model;

fn second_action(model: &Model, flags: &[&str]) -> String {
    model.check(flags)["trace"][1]["action"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_tla_step_is_named_after_its_disjunct_and_not_its_helper() {
    for (next, name) in [
        ("Guarded", "Guarded"),
        ("FALSE \\/ \\E k \\in {1} : Set(k)", "Set(1)"),
        ("Relative(n)", "Relative(0)"),
        ("AnyOf", "AnyOf"),
        ("Either", "Set(1)"),
        // TLC would only say `Next`.
        ("n < 5 /\\ Guarded", "Guarded"),
    ] {
        let body = format!(
            "VARIABLE n\nInit == n = 0\nSet(k) == n' = k\nGuarded == n < 9 /\\ Set(1)\nRelative(k) == Set(k + 1)\n\
             AnyOf == \\E k \\in {{n + 1}} : Set(k)\nEither == Set(1) \\/ Set(2)\nNext == {next}\nInv == n = 0"
        );
        assert_eq!(second_action(&Model::tla(&body, "INIT Init NEXT Next INVARIANT Inv"), &[]), name, "{next}");
    }
}

#[test]
fn a_quint_step_is_named_after_the_first_action_of_its_last_alternative() {
    for (step, name) in [
        ("any { raise, never }", "raise"),
        ("any { all { n < 5, raise }, never }", "raise"),
        ("any { nested, never }", "raise"),
        ("raise", "raise"),
    ] {
        let body = format!(
            "var n: int\naction init = n' = 0\naction setTo(k) = n' = k\naction raise = setTo(n + 1)\n\
             action never = all {{ false, n' = n }}\naction nested = any {{ raise, never }}\naction step = {step}"
        );
        assert_eq!(second_action(&Model::quint(&body), &["--invariant=n == 0"]), name, "{step}");
    }
}
