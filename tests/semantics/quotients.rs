//! Liveness under a symmetry.

use crate::model::{Model, codes_of};

/// A lock that each process waits for, takes and gives back. With three, there are 20 states in 7 orbits.
fn lock(entering: &str, property: &str, symmetry: &str) -> Model {
    let body = format!(
        r#"CONSTANT P
VARIABLE pc
Move(p, from, to) == pc[p] = from /\ pc' = [pc EXCEPT ![p] = to]
Enter(p) == (\A q \in P : pc[q] # "in") /\ Move(p, "waits", "in")
Leave(p) == Move(p, "in", "idle")
Next == \E p \in P : Move(p, "idle", "waits") \/ Enter(p) \/ Leave(p)
Spec == pc = [p \in P |-> "idle"] /\ [][Next]_pc /\ \A p \in P : WF_pc(Leave(p)) /\ {entering}_pc(Enter(p))
Live == {property}
Same == Permutations(P)"#
    );
    Model::tla(&body, &format!("CONSTANT P = {{a, b, c}} SPECIFICATION Spec PROPERTY Live {symmetry}"))
}

#[test]
fn a_symmetry_changes_the_count_of_a_pass_and_nothing_of_a_failure() {
    let each = r#"\A p \in P : pc[p] = "waits" ~> pc[p] = "in""#;
    let some = r#"(\E p \in P : pc[p] = "waits") ~> (\E p \in P : pc[p] = "in")"#;
    let pairs = r#"\A p, q \in P : p # q => (pc[p] = "in" ~> pc[q] = "in")"#;
    for (entering, property, holds) in
        [("SF", each, true), ("WF", each, false), ("WF", some, true), ("SF", pairs, false)]
    {
        let [whole, reduced] = ["", "SYMMETRY Same"].map(|symmetry| lock(entering, property, symmetry).check(&[]));
        assert_eq!([&whole["verdict"], &reduced["verdict"]], [if holds { "ok" } else { "liveness" }; 2], "{property}");
        assert_eq!([&whole["distinct"], &reduced["distinct"]], [20, if holds { 7 } else { 20 }], "{property}");
        assert_eq!(whole["trace"], reduced["trace"]);
    }
}

#[test]
fn a_step_within_one_orbit_is_no_stuttering() {
    let with = |processes: &str| {
        let body = r"CONSTANT P
VARIABLE turn
Next == turn' \in P \ {turn}
Spec == turn \in P /\ [][Next]_turn /\ WF_turn(Next)
Everyone == \A p \in P : []<>(turn = p)
Same == Permutations(P)";
        Model::tla(body, &format!("CONSTANT P = {processes} SPECIFICATION Spec PROPERTY Everyone SYMMETRY Same"))
    };
    with("{a, b}").passes([1, 3, 1]);
    assert_eq!(with("{a, b, c}").check(&[])["verdict"], "liveness");
}

#[test]
fn a_property_that_tells_the_values_apart_switches_the_symmetry_off() {
    let constant = r#"LET p == CHOOSE p \in P : TRUE IN pc[p] = "waits" ~> pc[p] = "in""#;
    let chosen = r#"LET p == CHOOSE p \in DOMAIN pc : TRUE IN pc[p] = "waits" ~> pc[p] = "in""#;
    for property in [constant, chosen] {
        let result = lock("SF", property, "SYMMETRY Same").check(&[]);
        assert_eq!((&result["verdict"], &result["distinct"]), (&"ok".into(), &20.into()));
        assert_eq!(codes_of(&result), ["symmetry-off"]);
        assert_eq!(lock("WF", property, "SYMMETRY Same").check(&[])["verdict"], "liveness");
    }
}

#[test]
fn a_step_that_chooses_among_the_values_switches_it_off_and_a_maximum_does_not() {
    let with = |next: &str| {
        let body = format!(
            r"CONSTANT P
VARIABLE n
Max(S) == CHOOSE a \in S : \A b \in S : a >= b
Next == {next}
Spec == n = [p \in P |-> 0] /\ [][Next]_n /\ WF_n(Next)
Ends == <>(\A p \in P : n[p] = 1)
Same == Permutations(P)"
        );
        let config = "CONSTANT P = {a, b} SPECIFICATION Spec PROPERTY Ends SYMMETRY Same CHECK_DEADLOCK FALSE";
        Model::tla(&body, config).check(&[])
    };
    let by_maximum = with(r"\E p \in P : n' = [n EXCEPT ![p] = Max({@, CHOOSE k \in 0..2 : k > @ \/ k = 1})]");
    assert_eq!((&by_maximum["distinct"], codes_of(&by_maximum)), (&3.into(), vec![]));
    let by_order = with(r"(\E p \in P : n[p] = 0) /\ n' = [n EXCEPT ![CHOOSE p \in P : n[p] = 0] = 1]");
    assert_eq!((&by_order["verdict"], codes_of(&by_order)), (&"ok".into(), vec!["symmetry-off"]));
}
