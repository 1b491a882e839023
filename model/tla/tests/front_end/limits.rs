//! Deep and long input.

use primed_model::Request;
use primed_text::MAX_NESTING;

use crate::{load, sources};

const NESTINGS: [(&str, &str); 9] = [
    ("(", ")"),
    ("{", "}"),
    ("<<", ">>"),
    ("[a |-> ", "]"),
    ("[", " -> {}]"),
    ("Id(", ")"),
    ("IF TRUE THEN 1 ELSE ", ""),
    ("CASE TRUE -> 1 [] TRUE -> ", ""),
    ("/\\ ", ""),
];

fn first_error(expression: &str) -> Option<&'static str> {
    let failure = load(&mut sources(&format!("Id(x) == x\nASSUME {expression}"), &[]), Request::default()).err()?;
    failure.diagnostics.first().map(|error| error.code.0)
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    for (open, close) in NESTINGS {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(first_error(&nested(MAX_NESTING - 1)), None, "{open}");
        assert_eq!(first_error(&nested(MAX_NESTING + 1)), Some("nested-too-deeply"), "{open}");
    }
}

#[test]
fn an_error_deep_inside_is_found_without_backtracking() {
    for (open, close) in NESTINGS {
        let broken = format!("{}1 = THEN{}", format!("{open}1 = ").repeat(200), close.repeat(200));
        assert_eq!(first_error(&broken), Some("unexpected-token"), "{open}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    for link in [" \\cup {}", " /\\ TRUE", "[1]"] {
        assert_eq!(first_error(&format!("{{}}{}", link.repeat(20_000))), None, "{link}");
    }
    assert_eq!(first_error(&format!("\n{}", " /\\ IF TRUE THEN 1 ELSE \\E x \\in {} : x\n".repeat(3000))), None);
}
