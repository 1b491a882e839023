//! Liveness, fairness and refinement.

use crate::model::{Model, codes_of};

/// `Finish` is enabled only while the light is on, and the light keeps blinking.
fn blinker(fairness: &str) -> Model {
    let body = format!(
        r"VARIABLES light, done
vars == <<light, done>>
Blink == light' = ~light /\ UNCHANGED done
Finish == light /\ ~done /\ done' = TRUE /\ UNCHANGED light
Spec == ~FALSE /\ light = FALSE /\ done = FALSE /\ [][Blink \/ Finish]_vars {fairness}
Ends == <>done"
    );
    Model::tla(&body, "SPECIFICATION Spec PROPERTY Ends")
}

#[test]
fn without_fairness_a_behaviour_may_stop() {
    let result = blinker("").fails("liveness", 1);
    assert_eq!(result["loop"], 0);
    assert!(result["diagnostics"][0]["help"].as_str().is_some_and(|help| help.contains("no fairness")));
}

#[test]
fn only_strong_fairness_forces_an_action_that_is_enabled_now_and_then() {
    assert_eq!(blinker(r"/\ WF_vars(Blink) /\ WF_vars(Finish)").fails("liveness", 2)["loop"], 0);
    blinker(r"/\ WF_vars(Blink) /\ SF_vars(Finish)").passes([4, 6, 4]);
}

#[test]
fn a_refinement_includes_the_fairness_of_the_abstract_spec() {
    let halves = r"---- MODULE Counter ----
EXTENDS Naturals
VARIABLE n
Up == n < 2 /\ n' = n + 1
Spec == n = 0 /\ [][Up]_n /\ WF_n(Up)
====";
    let with = |fairness: &str| {
        let body = format!(
            r"VARIABLE x
Tick == x < 4 /\ x' = x + 1
Spec == x = 0 /\ [][Tick]_x {fairness}
Abstract == INSTANCE Counter WITH n <- x \div 2
Refines == Abstract!Spec"
        );
        Model::tla(&body, "SPECIFICATION Spec PROPERTY Refines CHECK_DEADLOCK FALSE").with("Counter.tla", halves)
    };
    with(r"/\ WF_x(Tick)").passes([5, 5, 5]);
    with("").fails("liveness", 1);
}

#[test]
fn liveness_follows_the_steps_that_a_spec_with_registers_really_took() {
    let body = r"VARIABLE x
Init == TLCSet(7, 0) /\ x = 0
Next == x < 2 /\ TLCSet(7, TLCGet(7) + 1) /\ x' = TLCGet(7)
Low == <>[](x < 2)";
    Model::tla(body, "INIT Init NEXT Next PROPERTY Low CHECK_DEADLOCK FALSE").fails("liveness", 3);
}

#[test]
fn a_bare_action_is_no_property() {
    let body = "VARIABLE x\nInit == x = 0\nNext == x' = x\nStill == x' = x";
    assert_eq!(
        codes_of(&Model::tla(body, "INIT Init NEXT Next PROPERTY Still").fails("eval-error", 0)),
        ["cannot-check"]
    );
}

#[test]
fn a_constraint_that_leaves_no_fair_behaviour_is_a_warning() {
    let body = "VARIABLE x\nNext == x' = x + 1\nSpec == x = 0 /\\ [][Next]_x /\\ WF_x(Next)\nSmall == x < 3\nNever == <>(x < 0)";
    let result = Model::tla(body, "SPECIFICATION Spec PROPERTY Never CONSTRAINT Small").check(&[]);
    assert_eq!((&result["verdict"], codes_of(&result)), (&"ok".into(), vec!["vacuous"]));
}

#[test]
fn quint_states_its_fairness_in_the_property() {
    let model = Model::quint(
        "var x: int
action init = x' = 0
action step = all { x < 2, x' = x + 1 }
temporal unfair = eventually(x == 2)
temporal fair = step.weakFair(x) implies unfair",
    );
    assert_eq!(model.check(&["--temporal=unfair"])["verdict"], "liveness");
    assert_eq!(model.check(&["--temporal=fair"])["verdict"], "ok");
}

#[test]
fn a_goal_that_can_be_lost_has_a_shortest_trace() {
    let body = "VARIABLE x\nInit == x = 0\nNext == IF x = 3 THEN x' = 3 ELSE x' \\in {0, x + 1}";
    let model = Model::tla(body, "INIT Init NEXT Next");
    let lost = model.check(&["--always-reachable=x = 0"]);
    assert_eq!((&lost["verdict"], lost["trace"].as_array().map(Vec::len)), (&"liveness".into(), Some(4)));
    assert_eq!(model.check(&["--always-reachable=x = 3"])["verdict"], "ok");
}

/// With a subscript that never changes, no step counts, so the fairness asks for nothing.
#[test]
fn fairness_of_the_whole_step_still_heeds_its_subscript() {
    let with = |subscript: &str| {
        let body = format!(
            r"VARIABLES x, y
Next == IF x < 2 THEN x' = x + 1 /\ y' = y ELSE x' = x /\ y' = 1
Spec == x = 0 /\ y = 0 /\ [][Next]_<<x, y>> /\ WF_{subscript}(Next)
Ends == <>(y = 1)"
        );
        Model::tla(&body, "SPECIFICATION Spec PROPERTY Ends")
    };
    with("<<x, y>>").passes([4, 5, 4]);
    with("x").fails("liveness", 3);
    with("<<>>").fails("liveness", 1);
}
