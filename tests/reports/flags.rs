//! Flags that shape what is shown, and limits on `run` and `test`.

use serde_json::json;

use crate::project::{Project, Run};

#[test]
fn a_short_name_hides_a_variable_of_an_instance_in_json_too() {
    let project = Project::new();
    let inner = "module pair { const N: int  var x: int  var max: int
        action init = all { x' = 0, max' = N }  action step = all { x' = x + 1, max' = max } }";
    project.write("top.qnt", &format!("{inner} module top {{ import pair(N = 2).* }}"));
    let line = "check top.qnt --invariant 'x < 1' --hide x --out-itf t.json";
    let state = &project.run(&format!("{line} --json")).json()["trace"][1]["state"];
    assert_eq!(*state, json!({"top::pair::max": {"#bigint": "2"}}));
    assert!(!project.run(line).text.contains("::x = "));
    assert_eq!(project.json("t.json")["vars"].as_array().map(Vec::len), Some(2));
}

#[test]
fn flags_and_the_repl_can_name_model_values() {
    let project = Project::new();
    let body = "CONSTANT Users\nVARIABLE owner\nInit == owner \\in Users\nNext == owner' \\in Users";
    project.write("Desk.tla", &format!("---- MODULE Desk ----\n{body}\n===="));
    project.write("Desk.cfg", "CONSTANT Users = {ann, bob} INIT Init NEXT Next");
    project.run("check Desk.tla --invariant 'owner # bob'").expect(1, "owner = bob");
    project.run("check Desk.tla --const 'Users={cy}' --reachable 'owner = cy'").expect(0, "is reachable");
    project.run("check Desk.tla --invariant 'owner # bobby'").expect(2, "`bobby` is not defined");
    Run::of(project.command("repl Desk.tla"), "Other == Users \\ {ann}\nOther\n").expect(0, "{bob}");
}

#[test]
fn long_values_wrap() {
    let project = Project::new();
    let step = "action step = s' = s.union(101.to(190))";
    project.write("wide.qnt", &format!("module wide {{ var s: Set[int]  action init = s' = 1.to(100)  {step} }}"));
    let run = project.run("run wide.qnt --max-steps 1 --seed 1");
    assert!(run.text.contains("2, 3, 4") && run.text.contains("189, 190"), "{}", run.text);
    assert!(run.text.lines().all(|line| line.len() <= 100), "{}", run.text);
}

#[test]
fn run_and_test_stop_at_their_time_limit() {
    let project = Project::new();
    let step = "action step = { nondet k = 1.to(9).oneOf()  n' = k }";
    project.write(
        "on.qnt",
        &format!("module on {{ var n: int  action init = n' = 0  {step}  run onTest = init.then(step) }}"),
    );
    for command in ["run", "test"] {
        let line = format!("{command} on.qnt --max-samples 1000000000000 --timeout 0.2");
        project.run(&line).expect(3, "stopped at the limit of 200ms");
    }
}

#[test]
fn diagnostics_become_annotations() {
    let project = Project::new();
    project.write("a,b.qnt", "module a {\n  val count = 1\n  val b = coumt % 2\n}");
    let place = "::error title=primed%3A unknown-name,file=a%2Cb.qnt,line=3,endLine=3,col=11,endColumn=16::";
    let text = "`coumt` is not defined%0Aa,b.qnt:3: not found%0Ahelp: did you mean `count`?\n";
    project.run("typecheck ./a,b.qnt --github").expect(2, &format!("{place}{text}"));
}
