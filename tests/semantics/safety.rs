//! Safety properties in all their wrappings, and what a view must not hide from liveness.

use crate::model::Model;

const TANKS: &str = r"VARIABLE level
Tanks == {1, 2}
Spec == level = <<0, 0>> /\ [][\E t \in Tanks : level' = [level EXCEPT ![t] = @ + 1]]_level
Low(t) == level[t] < t + 2
Inner(t) == INSTANCE Gauge WITH reading <- level[t]
RECURSIVE All(_)
All(t) == IF t = 0 THEN TRUE ELSE []Low(t) /\ All(t - 1)";

fn tanks(property: &str, rest: &str) -> Model {
    let gauge = "---- MODULE Gauge ----\nEXTENDS Naturals\nVARIABLE reading\nSpec == reading = 0 /\\ [][reading' < 3]_reading\n====\n";
    let config = format!("SPECIFICATION Spec PROPERTY Safe {rest}");
    Model::tla(&format!("{TANKS}\nSafe == {property}\nBound == \\A t \\in Tanks : level[t] < 3"), &config)
        .with("Gauge.tla", gauge)
}

#[test]
fn safety_under_constants_is_checked_during_the_search() {
    // The model has no end, so a check that waited for the whole graph would never answer.
    for (property, verdict) in [
        (r"\A t \in Tanks : []Low(t)", "invariant"),
        (r"\A t \in Tanks : \A u \in Tanks : t = u => [](Low(t) /\ Low(u))", "invariant"),
        (r"\A t \in Tanks : t = 2 \/ []Low(t)", "invariant"),
        (r"LET Holds(t) == []Low(t) IN \A t \in Tanks : IF t = 1 THEN Holds(t) ELSE TRUE", "invariant"),
        (r"\A t \in Tanks : CASE t = 1 -> []Low(t) [] OTHER -> <>Low(t)", "invariant"),
        ("All(2)", "invariant"),
        (r"\A t \in Tanks : [][level'[t] < 3]_level", "action-property"),
        (r"\A t \in Tanks : Inner(t)!Spec", "action-property"),
    ] {
        tanks(property, "").fails(verdict, 4);
        // The state that breaks it is outside the constraint, and is checked all the same.
        tanks(property, "CONSTRAINT Bound").fails(verdict, 4);
    }
}

#[test]
fn quantified_safety_in_quint_is_checked_during_the_search() {
    let model = Model::quint(
        "var n: int\naction init = n' = 0\naction step = n' = n + 1\ntemporal safe = Set(3, 5).forall(k => always(n != k))",
    );
    assert_eq!(model.check(&["--temporal=safe"])["trace"].as_array().map(Vec::len), Some(4));
}

#[test]
fn a_step_that_the_view_hides_still_counts_as_taken() {
    let body = r"VARIABLES door, knocks
Knock == knocks' = knocks + 1 /\ UNCHANGED door
Open == ~door /\ door' = TRUE /\ UNCHANGED knocks
Start == door = FALSE /\ knocks = 0 /\ [][Knock \/ Open]_<<door, knocks>>
Busy == Start /\ WF_<<door, knocks>>(Knock \/ Open)
Willing == Start /\ WF_<<door, knocks>>(Knock) /\ WF_<<door, knocks>>(Open)
Opens == <>door
Door == door";
    let verdict = |spec| {
        Model::tla(body, &format!("SPECIFICATION {spec} PROPERTY Opens VIEW Door")).check(&[])["verdict"].clone()
    };
    assert_eq!([verdict("Busy"), verdict("Willing")], ["liveness", "ok"]);
}

#[test]
fn a_temporal_formula_sees_the_queue_as_it_was_after_each_state() {
    let body = |last| {
        format!(
            r"VARIABLE line
Spec == line = 1 /\ [][line < {last} /\ line' = line + 1]_line
Matched == [](line < 4 => [](line >= 4 \/ TLCGet({:?}) > 0))",
            "queue"
        )
    };
    let verdict = |last| {
        Model::tla(&body(last), "SPECIFICATION Spec PROPERTY Matched CHECK_DEADLOCK FALSE").check(&[])["verdict"]
            .clone()
    };
    assert_eq!([verdict(4), verdict(3)], ["ok", "liveness"]);
}
