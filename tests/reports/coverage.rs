//! Coverage by expression, and the names of steps.

use serde_json::Value;

use crate::project::Project;

const TANK: &str = r"---- MODULE Tank ----
EXTENDS Naturals
VARIABLE level
Low == level < 9
Fill == /\ Low
        /\ level < 3
        /\ level' = IF level > 5 THEN 0 ELSE level + 1
Vent == level > 7 /\ level # 8 /\ level' = 1
Next == Fill \/ Vent \/ (level = 3 /\ level' = 0)
Spec == level = 0 /\ [][Next]_level /\ WF_level(Fill)
Asks == Low /\ (ENABLED Vent => level > 7)
Rises == <>(level = 3)
====";

fn counts(result: &Value, text: &str) -> (u64, u64) {
    let all = result["expressions"].as_array().expect("expressions were counted");
    let found = all.iter().find(|counted| counted["text"] == text).unwrap_or_else(|| panic!("no {text} in {result}"));
    (found["true"].as_u64().expect("a count"), found["false"].as_u64().expect("a count"))
}

#[test]
fn a_search_counts_each_state_once_whatever_the_properties_evaluate() {
    let project = Project::new();
    project.write("Tank.tla", TANK);
    project.write("Tank.cfg", "SPECIFICATION Spec INVARIANT Asks PROPERTY Rises");
    for workers in [1, 3] {
        let result = project.run(&format!("check Tank.tla --coverage --json --workers {workers}")).json();
        assert_eq!((&result["verdict"], &result["distinct"]), (&"ok".into(), &4.into()));
        let expected = [("Low", (4, 0)), ("level < 3", (3, 1)), ("0", (0, 3)), ("level + 1", (3, 0))];
        for (text, expected) in expected.into_iter().chain([("level # 8", (0, 0)), ("Fill", (3, 1)), ("Vent", (0, 4))])
        {
            assert_eq!(counts(&result, text), expected, "{text}");
        }
    }
    assert_eq!(project.run("check Tank.tla --coverage=actions --json").json()["expressions"], Value::Null);
}

#[test]
fn counting_does_not_change_a_run() {
    let project = Project::new();
    project.write(
        "dice.qnt",
        "module dice {
          type Face = Even | Odd | Edge
          var n: int
          pure def face(k) = if (k % 2 == 0) Even else Odd
          action init = n' = 0
          action step = { nondet k = 1.to(6).oneOf()
            all { n >= 0, k < 6, n' = match face(k) { | Even => n + k | Odd => n + 1 | Edge => -1 } } }
        }",
    );
    for spec in ["dice.qnt", "Lift.tla"] {
        let run = |flag: &str| project.run(&format!("run {spec} --seed 3 --max-samples 9 --json {flag}")).json();
        assert_eq!(run("")["trace"], run("--coverage")["trace"]);
    }
    let result = project.run("run dice.qnt --seed 3 --max-samples 9 --coverage --json").json();
    assert_eq!((counts(&result, "-1"), counts(&result, "n >= 0").1), ((0, 180), 0));
    assert_eq!(counts(&result, "n + k").0 + counts(&result, "n + 1").0, 180);
}

#[test]
fn the_branches_of_an_algorithm_are_marked_in_it() {
    let project = Project::new();
    let body =
        "variable x = 0; { a: while (TRUE) { if (x = 0) { x := 1 } else if (x = 1) { x := 0 } else { x := 7 } } } }";
    project.write("Flip.tla", &format!("---- MODULE Flip ----\n(* --algorithm Flip {{ {body} *)\n===="));
    project.write("Flip.cfg", "SPECIFICATION Spec");
    let result = project.run("check Flip.tla --coverage --json").json();
    assert_eq!([counts(&result, "x := 1"), counts(&result, "x := 7")], [(1, 1), (0, 1)]);
}

#[test]
fn coverage_is_written_as_lcov_and_into_the_page() {
    let project = Project::new();
    project.write("Tank.tla", &TANK.replace("EXTENDS", "\\* <script>\nEXTENDS"));
    project.run("check Tank.tla --step Next --init level=0 --lcov c.info --html c.html").expect(0, "1 of 2 branches");
    insta::assert_snapshot!(project.read("c.info"));
    let page = project.read("c.html");
    assert!(page.contains(r#"<span class="partial" title="guard: never false">Low</span>"#), "{page}");
    assert!(page.contains(r#"<span class="missed" title="branch: never taken">0</span>"#));
    assert_eq!(page.matches("<script").count(), 1);
}

#[test]
fn a_step_that_is_conjoined_with_a_clock_has_its_own_name() {
    let project = Project::new();
    let module = |next: &str| {
        format!(
            r"---- MODULE Timed ----
EXTENDS Naturals
VARIABLES x, t
Init == x = 0 /\ t = 0
Up(n) == x = 0 /\ x' = n
Down == x > 0 /\ x' = 0
Step == Down \/ \E n \in {{4}} : Up(n)
Tick == t' = t + 1
Fast == t' = t + 2
Next == {next}
===="
        )
    };
    for next in [r"Step /\ Tick", r"Tick /\ Step", r"Step /\ (Tick \/ Fast)"] {
        project.write("Timed.tla", &module(next));
        let result = project.run("check Timed.tla --invariant 'x = 4 \\/ t = 0' --json").json();
        assert_eq!([&result["trace"][1]["action"], &result["trace"][2]["action"]], ["Up(4)", "Down"], "{next}");
    }
}
