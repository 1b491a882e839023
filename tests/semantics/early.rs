//! Liveness before the search has ended, and on disk.

use crate::model::{Model, codes_of};

/// It counts without end, but can get stuck at one number.
fn counter(stuck_at: i32) -> Model {
    let body = format!(
        r"VARIABLES n, stuck
Next == ~stuck /\ ((n' = n + 1 /\ UNCHANGED stuck) \/ (n = {stuck_at} /\ stuck' = TRUE /\ UNCHANGED n))
Spec == n = 0 /\ stuck = FALSE /\ [][Next]_<<n, stuck>> /\ WF_<<n, stuck>>(Next)
Moves == []<>(~stuck) /\ <>(n < 0 \/ stuck)"
    );
    Model::tla(&body, "SPECIFICATION Spec PROPERTY Moves CHECK_DEADLOCK FALSE")
}

#[test]
fn a_model_without_end_gets_its_counterexample() {
    assert_eq!(counter(2).fails("liveness", 4)["distinct"], 514);
    assert_eq!(counter(300).fails("liveness", 302)["distinct"], 2050);
}

#[test]
fn a_state_that_was_not_expanded_is_no_dead_end() {
    for limit in ["--max-states=700", "--max-depth=9"] {
        assert_eq!(counter(-1).check(&[limit])["verdict"], "incomplete");
    }
}

#[test]
fn the_graph_is_looked_at_when_a_limit_stops_the_search() {
    for limit in ["--max-states=10", "--max-depth=4", "--max-steps=3"] {
        assert_eq!(counter(2).check(&[limit])["verdict"], "liveness", "{limit}");
    }
    let bounded = counter(2).check(&["--max-steps=2"]);
    assert_eq!((&bounded["verdict"], &bounded["exhaustive"]), (&"ok".into(), &false.into()));
    assert!(codes_of(&bounded).is_empty());
}

#[test]
fn the_graph_is_looked_at_after_an_interrupt() {
    // The third state takes for ever to check, so only the time limit ends the search.
    let body = r"VARIABLE x
Next == x < 2 /\ x' = x + 1
Slow == x = 2 => \A a, b \in 1..1000000 : a + b + x > 0
Spec == x = 0 /\ [][Next]_x
Ends == <>(x = 2)";
    let model = Model::tla(body, "SPECIFICATION Spec INVARIANT Slow PROPERTY Ends");
    assert_eq!(model.run(&["--timeout=2"])["verdict"], "liveness");
}

#[test]
fn a_resumed_search_pauses_where_an_unbroken_one_does() {
    let model = counter(300);
    assert_eq!(model.run(&["--max-states=200", "--checkpoint=saved"])["verdict"], "incomplete");
    assert_eq!(model.run(&["--resume=saved"]), model.run(&[]));
}
