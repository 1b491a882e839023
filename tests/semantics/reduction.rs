//! Partial-order reduction keeps every violation, and says what it has done.

use crate::model::{Model, codes_of};

const STEPS: &str = "INIT Init\nNEXT Next\nCHECK_DEADLOCK FALSE\n";

/// Four processes that each take five steps of their own, beside the given action on `x` and `y`.
fn beside(action: &str, invariant: &str) -> serde_json::Value {
    let spec = format!(
        r"VARIABLES pc, x, y
        Init == pc = [p \in 1..4 |-> 0] /\ x = [i \in 1..3 |-> 0] /\ y = 0
        Local(p) == pc[p] < 5 /\ pc' = [pc EXCEPT ![p] = @ + 1] /\ UNCHANGED <<x, y>>
        Next == (\E p \in 1..4 : Local(p)) \/ {action}
        Inv == {invariant}"
    );
    Model::tla(&spec, &format!("{STEPS}INVARIANT Inv")).check(&["--reduce"])
}

#[test]
fn independent_steps_are_taken_in_one_order() {
    let result = beside("FALSE", "pc \\in [1..4 -> 0..5]");
    assert_eq!((&result["distinct"], &result["reduced"]), (&21.into(), &true.into()));
    assert_eq!(codes_of(&result), ["choice-of-engine"]);
}

#[test]
fn a_step_that_an_invariant_can_see_is_taken_in_every_order() {
    assert_eq!(beside("FALSE", "~(pc[1] = 1 /\\ pc[4] = 3)")["verdict"], "invariant");
    assert_eq!(beside("FALSE", "Cardinality({p \\in 1..4 : pc[p] = 2}) < 4")["verdict"], "invariant");
}

#[test]
fn a_guard_on_several_processes_and_an_error_in_one_are_reached() {
    let sees = "(pc[2] = 1 /\\ (pc[3] = 2 \\/ FALSE) /\\ y' = 1 /\\ UNCHANGED <<pc, x>>)";
    assert_eq!(beside(sees, "y = 0")["verdict"], "invariant");
    let fails = "(1 \\div (pc[4] - pc[1] - 3) = 7 /\\ UNCHANGED <<pc, x, y>>)";
    assert_eq!(beside(fails, "TRUE")["verdict"], "eval-error");
}

#[test]
fn a_cycle_does_not_put_the_others_off() {
    let spin = "(y' = 1 - y /\\ UNCHANGED <<pc, x>>)";
    assert_eq!(beside(spin, "pc[1] + pc[2] < 10")["verdict"], "invariant");
}

#[test]
fn a_write_at_a_key_that_depends_on_the_state_may_be_at_any() {
    let sweep = "(y < 3 /\\ y' = y + 1 /\\ x' = [x EXCEPT ![y + 1] = 1] /\\ UNCHANGED pc)";
    let look = "(pc[1] = 0 /\\ x[3] = 1 /\\ pc' = [pc EXCEPT ![1] = 9] /\\ UNCHANGED <<x, y>>)";
    assert_eq!(beside(&format!("{sweep} \\/ {look}"), "pc[1] # 9")["verdict"], "invariant");
}

#[test]
fn the_locals_of_an_algorithm_are_private() {
    let algorithm = r#"(* --algorithm M {
        variables lock = 0;
        process (W \in 1..4) variables i = 0; {
            count: while (i < 3) { i := i + 1 };
            enter: await lock = 0; lock := self;
            leave: lock := 0;
        } } *)
        Alone == \A p, q \in 1..4 : pc[p] = "leave" /\ pc[q] = "leave" => p = q"#;
    let model = Model::tla(algorithm, "SPECIFICATION Spec\nINVARIANT Alone");
    let [whole, reduced] = [&[][..], &["--reduce"]].map(|flags| model.check(flags));
    assert_eq!(
        (&reduced["verdict"], &whole["distinct"], &reduced["distinct"]),
        (&"ok".into(), &2160.into(), &64.into())
    );
}

#[test]
fn where_nothing_is_independent_the_search_is_whole() {
    let model = Model::tla("VARIABLE x\nInit == x = 0\nNext == x' = (x + 1) % 7 \\/ x' = (2 * x) % 7", STEPS);
    let result = model.check(&["--reduce"]);
    assert_eq!((&result["distinct"], &result["reduced"]), (&7.into(), &false.into()));
}

#[test]
fn other_properties_and_bounds_are_refused() {
    let spec = "VARIABLE x\nInit == x = 0\nNext == x' = 1\nEnds == <>(x = 1)";
    assert_eq!(codes_of(&Model::tla(spec, &format!("{STEPS}PROPERTY Ends")).run(&["--reduce"])), ["cannot-check"]);
    assert_eq!(codes_of(&Model::tla(spec, STEPS).run(&["--reduce", "--max-steps=3"])), ["usage"]);
}
