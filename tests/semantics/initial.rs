//! Initial predicates with many outcomes, which are listed part by part and shared between workers.

use crate::model::{Model, codes_of, counts_of};

fn starting(init: &str, rest: &str, config: &str) -> Model {
    let body = format!("VARIABLES x, y, z\nInit == {init}\nNext == FALSE /\\ UNCHANGED <<x, y, z>>\n{rest}");
    Model::tla(&body, &format!("INIT Init\nNEXT Next\nCHECK_DEADLOCK FALSE\n{config}"))
}

const CUBE: &str = r"x \in 1..40 /\ y \in 1..40 /\ z \in 1..40";

#[test]
fn many_candidates_are_filtered_exactly() {
    starting(r"x \in 1..100 /\ y \in 1..100 /\ z = 0 /\ x < y /\ (x + y) % 2 = 0", "", "").passes([2450, 2450, 1]);
    starting(&format!(r"{CUBE} /\ x < y /\ y < z"), "", "").passes([9880, 9880, 1]);
}

#[test]
fn parts_that_depend_on_others_are_listed_with_them() {
    starting(r"x \in 1..9 /\ y \in 1..x /\ z \subseteq 1..3 /\ y \notin z", "", "").passes([264, 264, 1]);
    starting(r"z \subseteq 1..3 /\ x \in 1..9 /\ y \in 1..x /\ y \notin z", "", "").passes([264, 264, 1]);
    starting(r"(x = 1 \/ x = 7) /\ y \in 1..3 /\ x \in 1..5 /\ z \in 1..2", "", "").passes([6, 6, 1]);
}

#[test]
fn a_guard_that_is_true_in_two_ways_counts_twice_until_every_variable_has_a_value() {
    starting(r"x \in 1..3 /\ (x > 0 \/ x > 1) /\ y \in 1..2 /\ z \in 1..2 /\ (y > 0 \/ z > 0)", "", "")
        .passes([12, 20, 1]);
}

#[test]
fn an_empty_part_hides_the_errors_after_it_but_not_those_before() {
    starting(r"x \in 1..3 /\ y \in {} /\ z \in 1..(1 \div 0)", "", "").passes([0, 0, 0]);
    starting(r"x \in 1..3 /\ 6 \div (3 - x) > 0 /\ y \in {} /\ z = 0", "", "").fails("eval-error", 0);
}

#[test]
fn a_violation_and_an_error_among_the_candidates_come_in_their_order() {
    let init = format!(r"{CUBE} /\ 1 \div (30 - x) >= 0");
    let result = starting(&init, r"Inv == <<x, y, z>> # <<29, 40, 40>>", "INVARIANT Inv").fails("invariant", 1);
    assert_eq!(counts_of(&result), [46400, 46400, 1]);
    starting(&init, r"Inv == x < 30", "INVARIANT Inv").fails("eval-error", 0);
}

#[test]
fn a_candidate_outside_the_constraint_is_checked_but_not_kept() {
    let rest = "Small == x <= 20\nFine == x + y + z <= 120\nWrong == x + y + z < 120";
    starting(CUBE, rest, "CONSTRAINT Small\nINVARIANT Fine").passes([32000, 64000, 1]);
    starting(CUBE, rest, "CONSTRAINT Small\nINVARIANT Wrong").fails("invariant", 1);
}

#[test]
fn an_early_violation_is_found_among_more_initial_states_than_memory_holds() {
    let model = starting(r"x \in 1..9999 /\ y \in 1..9999 /\ z \in 1..9999", "Inv == y < 3", "INVARIANT Inv");
    let result = model.run(&["--memory=256MiB"]);
    assert_eq!((&result["verdict"], counts_of(&result)), (&"invariant".into(), [19999, 19999, 1]), "{result:#}");
}

#[test]
fn there_is_no_checkpoint_of_only_some_initial_states() {
    let model = starting(CUBE, "Inv == x < 40", "INVARIANT Inv");
    let stopped = model.run(&["--checkpoint=saved", "--checkpoint-interval=0s", "--max-states=30000"]);
    assert_eq!(stopped["verdict"], "incomplete", "{:?}", codes_of(&stopped));
    assert_eq!(model.run(&["--checkpoint=saved", "--resume=saved"])["verdict"], "invariant");
}
