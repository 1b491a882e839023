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
    project.run("tlc -simulate -depth 3 -seed -5 -config Other Counter").expect(12, "Simulation using seed -5");
    let short = project.run("tlc -simulate num=4 -depth 2 -config Other Counter");
    assert!(!short.expect(0, "8 states checked, 4 traces generated").text.contains(PASSED));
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
fn modules_are_found_in_the_library() {
    let project = Project::new();
    project.write("models/MC.tla", "---- MODULE MC ----\nEXTENDS Counter\n====");
    project.write("models/Small.cfg", &project.read("Counter.cfg"));
    project.run("tlc models/MC -config Small.cfg -DTLA-Library=.").expect(0, PASSED);
}

#[test]
fn other_flags_are_refused_by_name() {
    let project = Project::new();
    for flags in ["-dfid", "-recover", "-dump states", "-dumpTrace tla", "-simulate file=x", "-workers"] {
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
