use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::project::Project;

const PASSED: &str = "Model checking completed. No error has been found.";

/// With a second configuration, `Other.cfg`.
fn configured(wraps: &str, checks: &str) -> Project {
    let project = Project::new();
    project.write("Other.cfg", &format!("CONSTANTS Limit = 2 Wraps = {wraps} SPECIFICATION Spec {checks}"));
    project
}

#[test]
fn a_pass_has_the_lines_that_scripts_search_for() {
    let tuning = "-metadir m -cleanup -lncheck final -fp 3 -fpmem 0.5 -gzip -checkpoint 0 -noGenerateSpecTE";
    assert_snapshot!(Project::new().run(&format!("tlc -workers 2 Counter -coverage 1 {tuning}")).snapshot());
}

#[test]
fn traces_are_shown_as_tlc_shows_them() {
    let project = configured("TRUE", "INVARIANT Small");
    assert_snapshot!("invariant", project.run("tlc -config Other Counter.tla").snapshot());
    assert_snapshot!("tool_and_difftrace", project.run("tlc -tool -difftrace -config Other.cfg Counter").snapshot());
    assert_snapshot!("lasso", configured("TRUE", "PROPERTY Settles").run("tlc -config Other Counter").snapshot());
}

#[test]
fn exit_codes_are_those_of_tlc() {
    configured("FALSE", "").run("tlc Counter -config Other").expect(11, "Error: Deadlock reached.");
    configured("FALSE", "").run("tlc Counter -config Other -deadlock -workers auto").expect(0, PASSED);
    configured("TRUE", "PROPERTY Grows")
        .run("tlc Counter -config Other")
        .expect(13, "Action property Grows is violated");
    configured("TRUE", "INVARIANT Absent").run("tlc Counter -config Other").expect(151, "`Absent`");
    for (body, code, line) in [
        ("Next == x' = x\nInv == x = 1", 12, "Invariant Inv is violated by the initial state:\nx = 0"),
        (
            "Next == x' = x\nInv == x = 0\nASSUME FALSE",
            10,
            "Assumption line 7, col 8 to line 7, col 12 of module M is false.",
        ),
        ("Next == Assert(x = 1, \"no\") /\\ x' = x\nInv == x = 0", 14, "Assert evaluated to FALSE"),
        ("Next == x' = <<>>[x]\nInv == x = 0", 75, "could not be evaluated"),
        ("Next == ", 150, "Parsing or semantic analysis failed."),
    ] {
        let project = Project::new();
        project.write("M.tla", &format!("---- MODULE M ----\nEXTENDS TLC\nVARIABLE x\nInit == x = 0\n{body}\n===="));
        project.write("M.cfg", "INIT Init NEXT Next INVARIANT Inv");
        assert!(!project.run("tlc M").expect(code, line).text.contains(PASSED));
    }
}

#[test]
fn a_missing_configuration_is_an_error() {
    let project = Project::new();
    project.write("M.tla", "---- MODULE M ----\nVARIABLE x\nInit == x = 0\nNext == x' = x\n====");
    project.run("tlc M").expect(151, "M.cfg");
}

#[test]
fn continue_shows_every_violation_and_still_fails() {
    let run = configured("TRUE", "INVARIANT Small").run("tlc -continue -config Other Counter");
    run.expect(12, "7 states generated, 6 distinct states found, 0 states left on queue.");
    assert_eq!(run.text.matches("Invariant Small is violated").count(), 2);
    assert!(!run.text.contains(PASSED));
}

#[test]
fn a_simulation_is_bounded_by_depth_and_claims_no_proof() {
    let project = configured("TRUE", "INVARIANT Small");
    project.run("tlc -simulate -depth 2 -seed -5 -config Other Counter").expect(12, "Simulation using seed -5");
    let short = project.run("tlc -simulate num=4 -depth 1 -config Other Counter");
    assert!(!short.expect(0, "5 states checked, 4 traces generated").text.contains(PASSED));
}

#[test]
fn the_graph_and_the_trace_are_dumped() {
    let project = configured("TRUE", "INVARIANT Small");
    project.run("tlc -dump dot,actionlabels graph Counter").expect(0, PASSED);
    assert_eq!(project.read("graph.dot").matches(" -> ").count(), 6);
    project.run("tlc -dump dot absent/graph Counter").expect(153, "cannot write");

    project.run("tlc -dumpTrace json trace.json -config Other Counter").expect(12, "violated");
    let trace: Value = serde_json::from_str(&project.read("trace.json")).expect("the trace is JSON");
    assert_eq!(trace["counterexample"]["state"][2], json!([3, {"n": 2, "laps": 0}]));
    assert_eq!(trace["counterexample"]["action"][1][1]["name"], "Up");
}

#[test]
fn states_and_graphs_are_dumped_as_tlc_writes_them() {
    let project = Project::new();
    project.run("tlc -dump all Counter").expect(0, PASSED);
    assert!(project.read("all.dump").starts_with("State 1:\n/\\ n = 0\n/\\ laps = 0\n\nState 2:"));
    assert_eq!(project.read("all.dump").matches("State ").count(), 6);
    project.run("tlc -dump dot,colorize,stuttering,actionlabels g.dot Counter").expect(0, PASSED);
    assert_snapshot!("graph", project.read("g.dot"));
    configured("TRUE", "INVARIANT Small")
        .run("tlc -dump /absent/some -config Other Counter")
        .expect(12, "cannot write");
}

#[test]
fn a_dumped_trace_can_be_used_again() {
    let project = configured("TRUE", "INVARIANT Small");
    let dumps = "-dumpTrace tla A.tla -dumptrace tlcplain B.tla -dumpTrace tlcTESpec C.tla -dumpTrace tlcaction D.tla";
    project
        .run(&format!("tlc -config Other Counter {dumps} -dumpTrace dot e.dot -dumpTrace tlc f"))
        .expect(12, "violated");
    project.run("eval CounterExample.action#{} --spec A.tla").expect(0, "TRUE");
    project.run("eval Trace[3].n --spec B.tla").expect(0, "2");
    let constants = "CONSTANTS Limit = 2 Wraps = TRUE INVARIANT Small";
    project.write("C.cfg", &format!("{constants} SPECIFICATION _spec"));
    project.write("D.cfg", &format!("{constants} SPECIFICATION Spec ACTION_CONSTRAINT _actionConstraint"));
    for spec in ["C", "D"] {
        project.run(&format!("tlc {spec}")).expect(12, "State 3:");
    }
    assert_eq!(project.read("e.dot").matches("[label=\"Up\"]").count(), 2);
    project.run("replay Counter.tla --config Other.cfg --trace f").expect(0, "3 states");
}

#[test]
fn flags_add_to_the_configuration() {
    let project = configured("TRUE", "INVARIANT Small");
    project.run("tlc -config Other Counter -inv n<9").expect(12, "Invariant Small is violated");
    project.run("tlc Counter -inv n<9 -inv laps=0").expect(12, "Invariant laps=0 is violated");
    assert_eq!(project.run("tlc Counter -invlevel 4 --json").json()["trace"].as_array().map(Vec::len), Some(4));
    let after = "Six == TLCGet(\"stats\").distinct = 6\nTwo == TLCGet(\"stats\").distinct = 2";
    project.write("After.tla", &format!("---- MODULE After ----\nEXTENDS TLC\n{after}\n===="));
    project.run("tlc Counter -postCondition After!Six").expect(0, PASSED);
    project.run("tlc Counter -postcondition After!Two").expect(10, "Postcondition Two");
    assert!(!project.run("tlc -config Other Counter -dfid 2").expect(0, "not a proof").text.contains(PASSED));
    project.run("tlc Counter -generateSpecTE nomonolith --strict").expect(1, "`-generateSpecTE` has no effect");
}

fn endless(project: &Project, next: &str) {
    project.write(
        "E.tla",
        &format!("---- MODULE E ----\nEXTENDS Naturals, TLC\nVARIABLE x\nInit == x = 0\nNext == {next}\n===="),
    );
    project.write("E.cfg", "INIT Init NEXT Next");
}

#[test]
fn a_spec_can_end_its_run_and_print_to_a_file() {
    let project = Project::new();
    endless(&project, "x' = x + 1 /\\ PrintT(x) /\\ TLCSet(\"exit\", x = 2)");
    let run = project.run("tlc E -userFile out.txt -checkpoint 5");
    assert!(!run.expect(0, "the spec asked to exit").expect(0, "cannot be checkpointed").text.contains(PASSED));
    assert_eq!(project.read("out.txt"), "0\n1\n2\n");
    project.run("tlc E -userFile absent/out.txt").expect(153, "cannot write");
    project.run("tlc E --strict").expect(152, "incomplete");
    project.run("check E.tla").expect(3, "incomplete");
    endless(&project, "x' = x + 1");
    project.run("tlc E -Dtlc2.TLC.stopAfter=0").expect(0, "`stopAfter` is up");
}

#[test]
fn a_stopped_search_is_recovered() {
    let project = Project::new();
    endless(&project, "x' = (x + 1) % 50");
    project.run("tlc E -checkpoint 1 -metadir kept -dfid 9 -inv x<49").expect(0, "not a proof");
    project.run("tlc E -recover absent").expect(151, "no checkpoint");
    let folders =
        || std::fs::read_dir(project.path("kept")).expect("the folder").flatten().map(|entry| entry.file_name());
    let recover = format!("tlc E -recover kept/{}", folders().next().expect("a run").display());
    project.run(&recover).expect(151, "another model");
    project.run(&format!("{recover} -inv x<49")).expect(12, "50 distinct states");
    project.run("tlc Counter -checkpoint 1 -metadir kept").expect(0, PASSED);
    assert_eq!(folders().count(), 1);
}

#[test]
fn each_simulated_behaviour_gets_a_file() {
    let project = Project::new();
    project.run("tlc -generate num=3,file=run -depth 4 -coverage 1 Counter").expect(0, "3 traces generated");
    for number in 0..3 {
        let text = project.read(&format!("run_0_{number}"));
        assert!(text.starts_with(&format!("---- MODULE run_0_{number} ----")) && text.contains("STATE_4 =="), "{text}");
    }
}

#[test]
fn an_editor_is_told_where_each_error_is() {
    let project = Project::new();
    let line =
        "tlc -XX:+UseParallelGC -Dtlc2.TLC.ide=x E.tla -tool -modelcheck -coverage 1 -config E.cfg -dumptrace tlc t";
    for (next, code, place) in [
        ("x' = )", 150, "at line 5, column 14"),
        ("x' = y", 150, "*** Errors: 1\n\nline 5, col 14 to line 5, col 14 of module E\n"),
        ("x' = <<>>[x]", 75, ". Line 5, column 14 to line 5, column 20 in E"),
        ("x' = x", 0, "<Next line 5, col 1 to line 5, col 4 of module E>: 0:1"),
    ] {
        endless(&project, next);
        let run = project.run(line);
        run.expect(code, place).expect(code, "STARTMSG 2220:0").expect(code, "STARTMSG 2219:0");
        run.expect(code, "/E.tla\n");
    }
}

#[test]
fn a_configuration_is_looked_for_where_tlc_looks() {
    let project = Project::new();
    project.write("sub/Counter.tla", &project.read("Counter.tla"));
    project.write("sub/Counter.cfg", "CONSTANTS Limit = 2 Wraps = TRUE SPECIFICATION Spec INVARIANT Small");
    project.run("tlc sub/Counter -config Counter.cfg").expect(0, PASSED);
    let mut absolute = project.command(&["tlc", "-config", "Counter.cfg"]);
    crate::project::Run::of(absolute.arg(project.path("sub/Counter"))).expect(12, "Small");
}

#[test]
fn modules_are_found_in_the_library() {
    let project = Project::new();
    project.write("models/MC.tla", "---- MODULE MC ----\nEXTENDS Counter\n====");
    project.write("models/Small.cfg", &project.read("Counter.cfg"));
    project.run("tlc models/MC -config Small.cfg -DTLA-Library=.").expect(0, PASSED);
}

#[test]
fn other_flags_are_refused_by_name() {
    let project = Project::new();
    for flags in ["-debugger", "-recover", "-dump class,x", "-dumpTrace xml", "-simulate file=x", "-Dtlc2.overrides=X"]
    {
        project.run(&format!("tlc Counter {flags}")).expect(1, &format!("`{flags}`"));
    }
    project.run("tlc -help").expect(0, "-dumpTrace json");
}

#[test]
fn json_replaces_the_text() {
    for line in ["tlc Counter --json", "--json tlc Counter"] {
        assert_eq!(Project::new().run(line).json()["distinct"], 6);
    }
}

#[cfg(unix)]
#[test]
fn a_link_called_tlc_is_the_command() {
    let project = Project::new();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_primed"), project.path("tlc")).expect("the link is made");
    let mut command = std::process::Command::new(project.path("tlc"));
    crate::project::Run::of(command.arg("-deadlock").arg(project.path("Counter"))).expect(0, PASSED);
}
