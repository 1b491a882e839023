//! TLC is played by a script, which prints what the test gives it.

use insta::assert_snapshot;
use serde_json::json;

use crate::project::{Project, Run, fixture};

fn message(number: &str, text: &str) -> String {
    format!("@!@!@STARTMSG {number} @!@!@\n{text}\n@!@!@ENDMSG {} @!@!@\n", &number[..4])
}

fn pass(distinct: u64, generated: u64, depth: u64) -> String {
    let counts = format!("{generated} states generated, {distinct} distinct states found, 0 states left on queue.");
    let depth = format!("The depth of the complete state graph search is {depth}.");
    ["0\n".to_owned(), message("2193:0", "Completed."), message("2199:0", &counts), message("2194:0", &depth)].concat()
}

fn violation(name: &str, states: usize) -> String {
    let error = message("2110:1", &format!("Invariant {name} is violated."));
    format!("12\n{error}{}", message("2217:4", "1: <Step>").repeat(states))
}

fn compare(project: &Project, reply: &str, line: &str) -> Run {
    project.write("tlc/reply", reply);
    let path = format!("{}:{}", fixture("fake-tlc").display(), std::env::var("PATH").unwrap_or_default());
    Run::of(project.command(&["compare"]).args(line.split(' ')).env("PATH", path).env("TLA2TOOLS_JAR", "tlc/reply"))
}

#[test]
fn agreement_is_shown_side_by_side() {
    let project = Project::new();
    assert_snapshot!(compare(&project, &pass(6, 7, 6), "Counter.tla").snapshot());
    assert_eq!(project.read("tlc/reply.seen/model.cfg"), project.read("Counter.cfg"));
    assert!(!project.path("states").exists());
}

#[test]
fn tlc_runs_where_the_data_files_are() {
    let project = Project::new();
    project
        .write("model/Read.tla", "---- MODULE Read ----\nEXTENDS Json\nASSUME JsonDeserialize(\"in.json\") = 1\n====");
    project.write("model/in.json", "1");
    compare(&project, &pass(0, 0, 0), "model/Read.tla").expect(0, "agree");
    assert_eq!(project.read("tlc/reply.seen/current"), "Read.tla\nin.json\n");
}

#[test]
fn a_disagreement_exits_1() {
    let project = Project::new();
    assert_snapshot!(compare(&project, &pass(5, 7, 6), "Counter.tla").snapshot());
    for (reply, aspect) in
        [(pass(6, 7, 6), "verdict"), (violation("Other", 3), "name"), (violation("Small", 4), "trace_states")]
    {
        let run = compare(&project, &reply, "Counter.tla --invariant Small --json");
        assert_eq!((run.code, &run.json()["differences"]), (1, &json!([aspect])));
    }
}

#[test]
fn flags_reach_tlc_as_a_module_and_a_configuration() {
    let project = Project::new();
    let line = "Counter.tla --const Limit=1+2 --const Wraps=FALSE --invariant n<3 --invariant InRange --no-deadlock";
    compare(&project, &violation("PrimedModel_2", 4), line).expect(0, "agree");
    let seen = ["PrimedModel.tla", "model.cfg"].map(|name| project.read(&format!("tlc/reply.seen/{name}")));
    assert_snapshot!(seen.concat());
}

#[test]
fn quint_is_translated_and_its_generated_states_are_not_compared() {
    let project = Project::new();
    compare(&project, &pass(4, 99, 4), "counter.qnt --init start --step up --const LIMIT=3").expect(0, "agree");
    assert!(project.read("tlc/reply.seen/counter.tla").contains("MODULE counter"));
}

#[test]
fn tlc_gets_the_translation_of_pluscal_that_was_checked() {
    let project = Project::new();
    let module = |step: u8| {
        format!(
            "---- MODULE Lamp ----\nEXTENDS Naturals\n(* --algorithm Lamp {{ variables watts = 0, spare; \
             {{ On: watts := {step} }} }} *)\n====\n"
        )
    };
    let seen = |name: &str| project.read(&format!("tlc/reply.seen/{name}"));
    project.write("Lamp.tla", &module(40));
    compare(&project, &pass(2, 3, 2), "Lamp.tla").expect(0, "agree");
    let (first, config) = (seen("Lamp.tla"), seen("model.cfg"));
    assert!(first.contains("watts' = 40"), "{first}");
    assert!(config.contains("SPECIFICATION") && config.contains("defaultInitValue = defaultInitValue"), "{config}");
    assert_eq!(project.read("Lamp.tla"), module(40));

    // The old translation is in a module that the spec extends.
    project.run("pcal Lamp.tla").expect(0, "");
    project.write("Lamp.tla", &project.read("Lamp.tla").replace("watts := 40", "watts := 60"));
    project.write("Room.tla", "---- MODULE Room ----\nEXTENDS Lamp\n====");
    project.write("Room.cfg", "SPECIFICATION Spec CONSTANT defaultInitValue = none");
    compare(&project, &pass(2, 3, 2), "Room.tla").expect(0, "agree");
    assert!(seen("Lamp.tla").contains("watts' = 60"), "{}", seen("Lamp.tla"));
    assert_eq!(seen("model.cfg"), project.read("Room.cfg"));
}

#[test]
fn a_suite_is_compared_check_by_check() {
    let project = Project::new();
    compare(&project, &pass(6, 7, 6), "suite.toml")
        .expect(1, "1 agree, 7 disagree, 0 could not be compared, 1 tests skipped");
    compare(&project, &pass(6, 7, 6), "suite.toml --invariant Small").expect(2, "takes no flags");
}

#[test]
fn no_answer_is_no_agreement() {
    let project = Project::new();
    compare(&project, "0\n", "Counter.tla").expect(2, "without a result");
    compare(&project, "1\nCould not find the main class", "Counter.tla").expect(2, "Could not find the main class");
    compare(&project, &format!("255\n{}", message("1001:1", "Out of memory")), "Counter.tla")
        .expect(3, "TLC stopped early");
    compare(&project, &pass(6, 7, 6), "Counter.tla --max-states 2").expect(3, "primed stopped early");
}

#[test]
fn it_says_how_to_get_what_is_missing() {
    let project = Project::new();
    project.run("compare Counter.tla").expect(2, "download tla2tools.jar");
    project.run("compare Counter.tla --tlc-jar absent.jar").expect(2, "there is no TLC at absent.jar");
    let mut without_java = project.command(&["compare", "Counter.tla", "--tlc-jar", "."]);
    Run::of(without_java.env("PATH", project.path("empty"))).expect(2, "needs Java");
}
