use insta::assert_snapshot;
use serde_json::json;

use crate::project::{Project, without_times};

fn one_check(lines: &str) -> Project {
    let project = Project::new();
    project.write("suite.toml", &format!("version = 1\n[[check]]\nname = 'one'\nspec = 'Counter.tla'\n{lines}\n"));
    project
}

#[test]
fn version_1_is_read_and_reported_in_every_form() {
    let project = Project::new();
    assert_snapshot!("text", project.run("suite --markdown table.md --junit junit.xml").snapshot());
    assert_snapshot!("markdown", project.read("table.md"));
    assert_snapshot!("junit", without_times(&project.read("junit.xml")));
}

#[test]
fn an_unexpected_violation_is_shown_with_its_trace() {
    let project = one_check("invariants = ['Small']\nexpect = { verdict = 'ok' }");
    assert_snapshot!(project.run("suite --junit junit.xml").snapshot());
    assert!(project.read("junit.xml").contains(r#"<failure message="expected ok, got invariant Small">"#));
    let result = project.run("suite --json").json();
    assert_eq!((&result["verdict"], &result["failed"]), (&json!("failed"), &json!(["one"])));
}

#[test]
fn any_other_result_fails() {
    for (lines, complaint) in [
        ("expect = { verdict = 'invariant' }", "expected invariant, got ok"),
        ("expect = { verdict = 'ok', distinct = 5 }", "expected distinct = 5, got 6"),
        ("invariants = ['Small']\nexpect = { verdict = 'invariant', name = 'InRange' }", "got invariant Small"),
        ("invariants = ['Small']\nexpect = { verdict = 'invariant', trace_states = 2 }", "trace_states = 2, got 3"),
        ("invariants = ['Smal']\nexpect = { verdict = 'invariant' }", "got config-error"),
    ] {
        one_check(lines).run("suite").expect(1, complaint);
    }
}

#[test]
fn a_search_that_stops_early_passes_nothing() {
    let project = one_check("expect = { verdict = 'ok' }");
    project.run("suite --max-states 2 --markdown table.md").expect(3, "0 passed, 0 failed, 1 incomplete");
    project.run("suite --check-table table.md").expect(1, "stale");
}

#[test]
fn a_wrong_suite_is_a_located_error() {
    for (lines, complaint) in [
        ("invariant = ['Small']\nexpect = { verdict = 'ok' }", "unknown field `invariant`"),
        ("", "missing field `expect`"),
        ("expect = { verdict = 'incomplete' }", "cannot be expected"),
        ("sweep = { Limit = [] }\nexpect = { verdict = 'ok' }", "has no values"),
        ("sweep = { Limit = [1, 1] }\nexpect = { verdict = 'ok' }", "two checks are called"),
        ("sweep = { Limit = [1] }\nconstants = { Limit = 2 }\nexpect = { verdict = 'ok' }", "under both"),
        ("command = 'test'\ninvariants = ['Small']\nexpect = { verdict = 'ok' }", "tests take no"),
    ] {
        one_check(lines).run("suite").expect(2, complaint).expect(2, "suite.toml:");
    }
    let project = Project::new();
    for (text, complaint) in
        [("version = 2\nnew = 1", "has version 2"), ("", "no version"), ("version = 1", "no checks")]
    {
        project.write("suite.toml", text);
        project.run("suite").expect(2, complaint);
    }
}

#[test]
fn a_spec_without_tests_does_not_pass_them() {
    let project = Project::new();
    project.write("none.qnt", "module none { val x = 1 }");
    project.write(
        "suite.toml",
        "version = 1\n[[check]]\nname = 't'\ncommand = 'test'\nspec = 'none.qnt'\nexpect.verdict = 'ok'",
    );
    project.run("suite").expect(1, "has no tests");
}

#[test]
fn a_table_is_stale_once_a_file_or_a_check_changes() {
    let project = Project::new();
    project.run("suite --markdown table.md").expect(0, "9 passed");
    project.write("table.md", &format!("# Results\n\n{}\nMore text.\n", project.read("table.md")));
    project.write("Counter.tla", &project.read("Counter.tla").replace('\n', "\r\n"));
    project.run("suite --check-table table.md").expect(0, "up to date");

    for (file, old, new, complaint) in [
        ("Counter.cfg", "Limit = 2", "Limit = 3", "`defaults` has changed"),
        ("counter.qnt", "n + 1", "n + 2", "`tests` has changed"),
        ("suite.toml", "LIMIT = 3", "LIMIT = 4", "`quint` has changed"),
        ("suite.toml", "distinct = 6", "distinct = 7", "`defaults` has changed"),
        ("suite.toml", "name = \"quint\"", "name = \"other\"", "`other` has no row"),
        ("suite.toml", "[true, false]", "[true]", "is not in the suite"),
    ] {
        let before = project.read(file);
        project.write(file, &before.replace(old, new));
        project.run("suite --check-table table.md").expect(1, complaint);
        project.write(file, &before);
    }
}

fn with_checks(project: &Project, checks: &[&str]) {
    let entry = |(at, check)| format!("[[check]]\nname = 'c{at}'\n{check}\n");
    project.write("suite.toml", &format!("version = 1\n{}", checks.iter().enumerate().map(entry).collect::<String>()));
}

const BITS: &str = r"---- MODULE Bits ----
EXTENDS Naturals
CONSTANT N
VARIABLE on
Init == on = [i \in 1..N |-> 0]
Next == \E i \in 1..N : on' = [on EXCEPT ![i] = 1 - @]
====";

#[test]
fn a_check_can_have_an_engine_and_a_count_past_64_bits() {
    let project = Project::new();
    project.write("Bits.tla", BITS);
    let bits = "spec = 'Bits.tla'\ninit = 'Init'\nstep = 'Next'\nconstants = { N = 70 }";
    let count = (1u128 << 70).to_string();
    let diagrams = |figure: &str| format!("{bits}\nengine = 'diagrams'\nexpect = {{ verdict = 'ok', {figure} }}");
    let bounded = format!("{bits}\nengine = 'symbolic'\nmax_steps = 1\nexpect = {{ verdict = 'ok' }}");
    with_checks(&project, &[&diagrams(&format!("distinct = '{count}'")), &bounded]);
    project.run("suite --markdown t.md").expect(0, "c1: ok (bounded)");
    assert!(project.read("t.md").contains(&format!("| {count} |  |")));
    project.run("suite --json").expect(0, &format!("\"distinct\":{count}"));
    with_checks(&project, &[&diagrams("depth = 0")]);
    project.run("suite").expect(1, "expected depth = 0, got no such count");
}

#[test]
fn a_time_limit_ends_one_check_and_not_the_next() {
    let project = Project::new();
    project.write("Bits.tla", BITS);
    let bits = "spec = 'Bits.tla'\ninit = 'Init'\nstep = 'Next'\nexpect = { verdict = 'ok' }";
    let endless = format!("{bits}\nconstants = {{ N = 70 }}\ntimeout = 0.2");
    let runs = format!("{endless}\ncommand = 'run'\nmax_samples = 1000000000000");
    with_checks(&project, &[&endless, &runs, &format!("{bits}\nconstants = {{ N = 2 }}")]);
    project.run("suite").expect(3, "1 passed, 0 failed, 2 incomplete");
}

#[test]
fn a_check_has_its_own_environment() {
    let project = Project::new();
    project.write("Env.tla", "---- MODULE Env ----\nEXTENDS IOUtils\nASSUME IOEnv.PRIMED_MODE = \"safe\"\n====");
    project.write("Env.cfg", "");
    let check = |mode, verdict| {
        format!("spec = 'Env.tla'\nenv = {{ PRIMED_MODE = '{mode}' }}\nexpect = {{ verdict = '{verdict}' }}")
    };
    with_checks(&project, &[&check("safe", "ok"), &check("fast", "assumption")]);
    project.run("suite --markdown t.md").expect(0, "2 passed");
    project.run("suite --check-table t.md").expect(0, "up to date");
    with_checks(&project, &[&check("safe", "ok"), &check("faster", "assumption")]);
    project.run("suite --check-table t.md").expect(1, "`c1` has changed");
}

#[test]
fn a_log_is_part_of_its_check_and_a_failure_is_annotated_on_it() {
    let project = Project::new();
    project.write("Bits.tla", BITS);
    let bits = "spec = 'Bits.tla'\ninit = 'Init'\nstep = 'Next'\nconstants = { N = 2 }\nexpect = { verdict = 'ok' }";
    with_checks(&project, &[&format!("{bits}\ncommand = 'replay'\nlog = 'a.jsonl'")]);
    project.write("a.jsonl", "{\"state\": {\"on\": [0, 1]}}\n");
    project.run("suite --markdown t.md").expect(0, "after 1 event");
    project.write("a.jsonl", "{\"state\": {\"on\": [1, 1]}}\n");
    project.run("suite --check-table t.md").expect(1, "`c0` has changed");
    project.run("suite --github").expect(1, "::error title=primed%3A trace-rejected,file=a.jsonl,line=1");
    for (key, words) in [
        ("log = 'a.jsonl'", "`log` needs `command = \"replay\"`"),
        ("command = 'replay'", "needs a `log`"),
        ("timeout = 'soon'", "bad-suite"),
    ] {
        with_checks(&project, &[&format!("{bits}\n{key}")]);
        project.run("suite").expect(2, words);
    }
}
