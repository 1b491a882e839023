//! Standing in for Quint: declared invariants, its flags and its names.

use serde_json::json;

use crate::project::{Project, Run, command, in_repository};

const GAUGE: &str = "module parts {
  const Top: int
  var n: int
  action init = n' = 0
  action step = n' = n + 1
  invariant low = n < Top
  val invariant = n >= 0
}
module gauge { import parts(Top = 3).* }";

fn gauge() -> Project {
    let project = Project::new();
    project.write("gauge.qnt", GAUGE);
    project
}

#[test]
fn declared_invariants_are_checked_unless_a_flag_replaces_them() {
    let project = gauge();
    for line in ["check", "verify", "run --seed 1", "check --temporal 'always(n >= 0)'"] {
        let result = project.run(&format!("{line} gauge.qnt --json")).json();
        assert_eq!((&result["verdict"], &result["name"]), (&json!("invariant"), &json!("low")), "{line}");
    }
    for flags in ["--no-invariant", "--invariant true", "--invariants invariant", "--noInvariant=true"] {
        project.run(&format!("run gauge.qnt --seed 1 {flags}")).expect(0, "[ok]");
        project.run(&format!("verify gauge.qnt --maxSteps 9 {flags}")).expect(0, "[ok]");
    }
    project.run("run gauge.qnt --no-invariant --invariant low").expect(2, "cannot be used with");
    project.write("suite.toml", "version = 1\n[[check]]\nname = 'g'\nspec = 'gauge.qnt'\nexpect = { verdict = 'ok' }");
    project.run("suite").expect(1, "got invariant low");
    project.run("translate gauge.qnt").expect(0, "Wrote");
    project.run("check gauge.tla").expect(1, "violated: low");
    project.run("check Lift.tla --no-invariant --no-deadlock").expect(0, "no invariant");
}

#[test]
fn a_declared_property_is_a_condition_on_one_state() {
    let project = Project::new();
    for (declaration, code) in [
        ("invariant i = n + 1", "type-mismatch"),
        ("observation o: int = 1", "type-mismatch"),
        ("invariant i = n' = 1", "wrong-mode"),
        ("invariant i(k) = n < k", "wrong-mode"),
        ("observation o = always(n > 0)", "wrong-mode"),
    ] {
        project.write("m.qnt", &format!("module m {{ var n: int {declaration} }}"));
        project.run("typecheck m.qnt").expect(2, code);
    }
}

#[test]
fn states_outside_a_constraint_are_not_counted_or_checked() {
    let project = gauge();
    let result = project.run("verify gauge.qnt --state-constraints low 'n < 9' --json").json();
    assert_eq!((&result["verdict"], &result["distinct"]), (&json!("ok"), &json!(3)));
    project.run("verify gauge.qnt --state-constraints 'n < 4'").expect(1, "violated: low");
    project.run("translate gauge.qnt --state-constraints low").expect(0, "Wrote");
    project.run("check gauge.tla").expect(0, "3 distinct states");
    project.run("check gauge.qnt --checkpoint saved --state-constraints low").expect(0, "ok");
    project.run("check gauge.qnt --resume saved").expect(2, "checkpoint");
}

#[test]
fn the_static_commands_and_tests_write_quints_files() {
    let project = Project::new();
    project.write("m.qnt", "module m {\n  val é = 1\n}");
    project.run("parse m.qnt --out p.json").expect(2, "error");
    let error = &project.json("p.json")["errors"][0];
    assert_eq!(error["locs"][0]["start"], json!({"line": 1, "col": 6, "index": 17}));
    project.run("typecheck bank.qnt --out t.json").expect(0, "");
    assert_eq!(
        (&project.json("t.json")["stage"], &project.json("t.json")["errors"]),
        (&json!("typechecking"), &json!([]))
    );
    project.write("m.qnt", "module m { var n: int  run oneTest = n' = 1 }");
    project.run("test m.qnt --output 'o_{test}.json' --mbt false").expect(0, "1 passing");
    assert_eq!(project.json("o_oneTest.json")["vars"], json!(["n"]));
}

#[test]
fn variables_of_nested_instances_have_quints_names_and_answer_to_the_long_ones() {
    let folder = in_repository("tests/fixtures/itf-v1");
    let run = |line: &str| Run::of(command(&folder, line), "");
    run("replay yard.qnt --trace yard.itf.json").expect(0, "the trace of 4 states");
    let names = |flags: &str| {
        let state = &run(&format!("run yard.qnt --seed 1 --json {flags}")).json()["trace"][0]["state"];
        state.as_object().expect("a state").keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(names(""), ["dock::Crane::load", "yard::Dock::ships"]);
    // Quint would take the two cranes for one.
    assert_eq!(
        names("--main twin"),
        ["twin::East::dock::Crane::load", "twin::East::ships", "twin::West::dock::Crane::load", "twin::West::ships"]
    );
    for name in ["dock::Crane::load", "yard::Dock::dock::Crane::load"] {
        assert!(!run(&format!("run yard.qnt --seed 1 --hide {name}")).expect(0, "ships").text.contains("load"));
    }
}

#[test]
fn a_variable_can_keep_one_itf_shape() {
    let project = Project::new();
    let steps = r#"/\ n < 2 /\ n' = n + 1 /\ names' = [a |-> n] /\ log' = Append(log, <<<<n>>, [b |-> n]>>)
        /\ held' = [held EXCEPT !.slots = @ @@ (2 - n :> n)]"#;
    let init = "n = 0 /\\ names = <<>> /\\ log = <<>> /\\ held = [slots |-> <<>>]";
    let head = "---- MODULE Shapes ----\nEXTENDS Integers, Sequences, TLC\nVARIABLES n, names, log, held";
    project.write("Shapes.tla", &format!("{head}\nInit == {init}\nNext == {steps}\n===="));
    project.run("check Shapes.tla --out-itf plain.json").expect(1, "deadlock");
    assert_eq!(project.json("plain.json")["states"][0]["names"], json!([]));
    project.run("check Shapes.tla --out-itf t.json --uniform-itf").expect(1, "deadlock");
    let states = &project.json("t.json")["states"];
    assert_eq!((&states[0]["names"], &states[0]["log"]), (&json!({}), &json!([])));
    assert_eq!(states[1]["log"], json!([[[{"#bigint": "0"}], {"b": {"#bigint": "0"}}]]));
    for at in 0..3 {
        assert_eq!(states[at]["held"]["slots"]["#map"].as_array().map(Vec::len), Some(at));
    }
    project.run("replay Shapes.tla --trace t.json").expect(0, "ok");
}
