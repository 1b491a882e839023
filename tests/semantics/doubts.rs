//! Passes that deserve a warning, and similar ones that do not.

use crate::model::{Model, codes_of};

#[track_caller]
fn warns(model: &Model, flags: &[&str], codes: &[&str]) {
    let result = model.check(flags);
    assert_eq!((result["verdict"].as_str(), &codes_of(&result)[..]), (Some("ok"), codes), "{result:#}");
    let strict = model.run(&[flags, &["--strict"]].concat());
    assert_eq!(strict["verdict"], if codes.is_empty() { "ok" } else { "failed" });
}

#[test]
fn an_update_outside_the_domain_is_doubted_at_any_depth() {
    for (update, codes) in [
        ("![3] = 1", &["except-changes-nothing"][..]),
        ("![1].size = 1", &["except-changes-nothing"]),
        ("![shelf[1].count + 2].count = 1, ![1].count = 1", &["except-changes-nothing"]),
        ("![2].count = 1", &[]),
    ] {
        let body = format!(
            "VARIABLE shelf\nInit == shelf = [i \\in 1..2 |-> [count |-> 0]]\nNext == shelf' = [shelf EXCEPT {update}]"
        );
        warns(&Model::tla(&body, "INIT Init NEXT Next"), &[], codes);
    }
}

#[test]
fn a_property_without_temporal_parts_is_doubted() {
    let body = "VARIABLE n\nSpec == n = 0 /\\ [][n' = 1 - n]_n\nZero == n = 0\nNone == \\A k \\in {} : [](n = k)\nBoth == Zero /\\ [](n < 2)";
    for (name, codes) in [("Zero", &["property-of-initial-states"][..]), ("None", &["vacuous"]), ("Both", &[])] {
        warns(&Model::tla(body, &format!("SPECIFICATION Spec PROPERTY {name}")), &[], codes);
    }
}

#[test]
fn a_symmetry_that_the_model_lacks_is_doubted() {
    for (guard, invariant, codes) in [
        ("w # Foreman", "TRUE", &["symmetry-broken"][..]),
        ("TRUE", "<<Foreman, 1>> \\notin busy \\X {2}", &["symmetry-broken"]),
        ("busy # {} => w # CHOOSE v \\in busy \\cup {w} : TRUE", "TRUE", &["symmetry-broken"]),
        // Whichever is chosen, the successors are the same up to symmetry.
        ("w = CHOOSE v \\in Crew \\ busy : TRUE", "busy \\in SUBSET Crew", &[]),
    ] {
        let body = format!(
            "CONSTANTS Crew, Foreman\nVARIABLE busy\nInit == busy = {{}}\nAlike == Permutations(Crew)\nInv == {invariant}\n\
             Next == \\E w \\in Crew \\ busy : ({guard}) /\\ busy' = busy \\cup {{w}}"
        );
        let config = "INIT Init NEXT Next INVARIANT Inv SYMMETRY Alike CHECK_DEADLOCK FALSE CONSTANTS Crew = {a, b, c} Foreman = c";
        warns(&Model::tla(&body, config), &[], codes);
    }
}

#[test]
fn only_a_fold_that_depends_on_the_order_is_doubted() {
    for (operator, codes) in [("2 * sum + e", &["fold-depends-on-order"][..]), ("sum + e * e", &[])] {
        let body = format!(
            "var n: int\naction init = n' = 0\naction step = n' = Set(n, n + 1).fold(0, (sum, e) => {operator}) % 5"
        );
        warns(&Model::quint(&body), &[], codes);
    }
}
