//! PlusCal through the command: the states of algorithms, where reports point, and `primed pcal`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

struct Project(tempfile::TempDir);

impl Project {
    /// A module `M` with this body, and no configuration.
    fn new(body: &str) -> Self {
        Self(tempfile::tempdir().expect("a temporary folder")).with_module("M", body)
    }

    fn with_module(self, name: &str, body: &str) -> Self {
        let header = if body.starts_with("EXTENDS") { "" } else { "EXTENDS Integers, Sequences, TLC\n" };
        self.with(&format!("{name}.tla"), &format!("---- MODULE {name} ----\n{header}{body}\n====\n"))
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).expect("a writable folder");
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect("the file is there")
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).expect("a folder").flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// The exit code, and all that was printed.
    fn run_as(&self, program: &Path, line: &str) -> (Option<i32>, String) {
        let output = Command::new(program).current_dir(&self.0).args(line.split(' ')).output().expect("primed starts");
        (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    fn run(&self, line: &str) -> (Option<i32>, String) {
        self.run_as(env!("CARGO_BIN_EXE_primed").as_ref(), line)
    }

    fn json(&self, line: &str) -> Json {
        let (_, text) = self.run(&format!("{line} --json"));
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error} in {text}"))
    }

    /// The verdict, and the line of `M.tla` from the place of the first diagnostic on.
    fn first_report(&self, line: &str) -> (String, String) {
        let result = self.json(line);
        let [line, column] =
            ["line", "column"].map(|field| result["diagnostics"][0][field].as_u64().expect("a place") as usize);
        let text = self.read("M.tla").lines().nth(line - 1).map(|line| line[column - 1..].to_owned());
        (result["verdict"].as_str().unwrap_or_default().to_owned(), text.unwrap_or_default())
    }
}

fn counts(result: &Json) -> [u64; 3] {
    assert_eq!(result["verdict"], "ok", "{result:#}");
    ["distinct", "generated", "depth"].map(|count| result[count].as_u64().expect("a count"))
}

#[test]
fn algorithms_have_the_states_that_tlc_finds_in_their_translations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("parser/pluscal/tests/algorithms");
    for (name, expected) in
        [("Coin", [7, 11, 4]), ("Digits", [59, 62, 26]), ("Lamps", [24, 76, 8]), ("Lift", [810, 1842, 17])]
    {
        let file = format!("{name}.tla");
        let text = fs::read_to_string(folder.join(&file)).unwrap();
        let bare = format!("{}====", &text[..text.find("\\* BEGIN TRANSLATION").unwrap()]);
        for text in [text, bare] {
            assert_eq!(
                counts(&Project::new("").with(&file, &text).json(&format!("check {file} --no-deadlock"))),
                expected
            );
        }
    }
}

const TIMER: &str = "CONSTANT Start\n(* --fair algorithm Timer {\n  variables left = Start, note;\n  \
    { Tick: while (left > 0) { left := left - 1 } }\n} *)";

#[test]
fn an_algorithm_needs_no_translation_wherever_it_is_reached_from() {
    let instance = "CONSTANT defaultInitValue\nVARIABLES pc, left, note\nT == INSTANCE Timer WITH Start <- 3\n\
        Spec == T!Spec\nEnds == T!Termination";
    let project = Project::new(instance)
        .with_module("Timer", TIMER)
        .with_module("Longer", "EXTENDS Timer\nSafe == left >= 0")
        .with("M.cfg", "SPECIFICATION Spec PROPERTY Ends CONSTANT defaultInitValue = 0");
    let before = (project.files(), project.read("Timer.tla"));
    assert_eq!(counts(&project.json("check M.tla")), [5, 6, 5]);
    assert_eq!(
        counts(&project.json("check Longer.tla --const Start=5 --invariant Safe --temporal Termination")),
        [7, 8, 7]
    );
    for line in ["parse Timer.tla", "typecheck Longer.tla", "run Timer.tla --const Start=2 --max-samples 3", "tlc M"] {
        assert_eq!(project.run(line).0, Some(0), "{line}");
    }
    assert_eq!((project.files(), project.read("Timer.tla")), before);
}

#[test]
fn strings_are_ordered_as_the_translation_has_them() {
    // The labels come before the strings of the body, and the macro's string comes only where it is expanded.
    let project = Project::new(
        "(* --algorithm A { variable s = \"\"; macro m() { s := \"early\" }\n\
         { one: s := \"late\"; two: m() } } *)\nFirst == CHOOSE t \\in {\"early\", \"late\"} : TRUE\nInv == First = \"late\"",
    );
    assert_eq!(project.json("check M.tla --invariant Inv")["verdict"], "ok");
}

#[test]
fn the_option_termination_asks_for_that_check() {
    let project = Project::new(
        "\\* PlusCal options (termination)\n(* --algorithm A { variable x = 0; { a: while (x < 2) x := 1 - x } } *)",
    );
    assert_eq!(project.json("check M.tla")["name"], "Termination");
}

#[test]
fn errors_point_into_the_algorithm_with_or_without_a_translation() {
    let cases = [
        ("x := 1; b: assert x = 2", "assert", "assert x = 2 } } *)"),
        ("x := 1; y := <<7>>[x + 1]", "eval-error", "<<7>>[x + 1] } } *)"),
        ("half(y + 2, x)", "eval-error", "n \\div by } process (P \\in {1}) variable y = 0; {"),
        ("x := 1; await x + y > 5", "deadlock", "x + y > 5 } } *)"),
        ("y := missing", "static-error", "missing } } *)"),
    ];
    for (statements, verdict, place) in cases {
        let project = Project::new(&format!(
            "(* --algorithm A {{ variable x = 0;\n\
             macro half(n, by) {{ x := n \\div by }} process (P \\in {{1}}) variable y = 0; {{\na: {statements} }} }} *)"
        ));
        assert_eq!(project.first_report("check M.tla"), (verdict.to_owned(), place.to_owned()));
        assert_eq!(project.run("pcal M").0, Some(0));
        assert_eq!(project.first_report("check M.tla"), (verdict.to_owned(), place.to_owned()));
    }
}

const TURNSTILE: &str = "(* --algorithm Turnstile {
variables coins = 0, passed = 0;
procedure turn() { Turn: passed := passed + 1; return }
process (Payer = 1) { Pay: coins := coins + 1; Rest: skip }
process (Walker \\in {2, 3}) { Wait: await coins > 0; coins := coins - 1; call turn() }
} *)
Paid == passed + coins <= 1 /\\ coins >= 0";

#[test]
fn mutation_changes_statements_and_not_the_flow_of_control() {
    let project = Project::new(TURNSTILE);
    let result = project.json("mutate M.tla --invariant Paid --no-deadlock");
    let describe = |mutant: &Json| format!("{} {}", mutant["line"], mutant["description"].as_str().unwrap());
    let found: Vec<String> = result["mutants"].as_array().unwrap().iter().map(describe).collect();
    let expected = [
        "5 leave `passed` unchanged",
        "6 leave `coins` unchanged",
        "7 drop the guard `coins > 0`",
        "7 leave `coins` unchanged",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_step_names_its_process_and_a_deadlock_only_what_waits() {
    let project = Project::new(TURNSTILE);
    let (_, text) = project.run("check M.tla --workers=1");
    for step in ["] Pay  in process Payer", "] Wait(2)  in process Walker", "] Turn(2)  in procedure turn"] {
        assert!(text.contains(step), "{step}: {text}");
    }
    let result = project.json("check M.tla --workers=1");
    let labels = result["diagnostics"][0]["labels"].as_array().unwrap();
    assert_eq!(labels.iter().map(|label| &label["message"]).collect::<Vec<_>>(), ["blocks Wait(3), as coins = 0"]);
}

#[test]
fn mutation_keeps_the_warnings_of_the_spec_as_it_is() {
    let project = Project::new("(* --algorithm A { variable x = 0; { a: x := 1 } } *)\nSet == pc = \"Done\" => x > 0");
    assert_eq!(project.run("pcal -nocfg M").0, Some(0));
    assert_eq!(project.json("mutate M.tla --invariant Set --strict")["verdict"], "ok");
    let text = project.read("M.tla").replacen("x := 1", "x := 2", 1);
    let project = project.with("M.tla", &text);
    assert_eq!(project.json("mutate M.tla --invariant Set")["diagnostics"][0]["code"], "stale-translation");
    assert_eq!(project.json("mutate M.tla --invariant Set --strict")["verdict"], "failed");
}

#[test]
fn a_label_that_is_never_reached_is_shown_in_the_algorithm() {
    let project = Project::new(&TURNSTILE.replace("Rest: skip", "Rest: if (coins > 5) Never: skip"));
    let (_, place) = project.first_report("check M.tla --no-deadlock");
    assert_eq!(place, "Never: skip }");
}

#[test]
fn an_edit_is_checked_though_the_translation_is_old() {
    let project = Project::new(TURNSTILE);
    assert_eq!(project.run("pcal -nocfg -noold M.tla").0, Some(0));
    assert_eq!(project.json("check M.tla --invariant Paid --no-deadlock")["verdict"], "ok");
    let text = project.read("M.tla").replacen("await coins > 0;", "", 1);
    let result = project.with("M.tla", &text).json("check M.tla --invariant Paid --no-deadlock");
    assert_eq!(result["verdict"], "invariant");
    assert!(result["diagnostics"].to_string().contains("stale-translation"), "{result:#}");
}

#[test]
fn pcal_writes_the_module_its_old_text_and_a_configuration() {
    let project = Project::new("(* --algorithm A { variable x = 0; { a: x := 1; x := 2 } } *)");
    let original = project.read("M.tla");
    for (line, says) in
        [("pcal M", "missing-label"), ("pcal -fast M", "no option `-fast`"), ("pcal -label", "one file")]
    {
        let (code, text) = project.run(line);
        assert!(code == Some(2) && text.contains(says), "{line}: {text}");
    }
    assert_eq!((project.files(), project.read("M.tla")), (vec!["M.tla".to_owned()], original.clone()));

    let (code, text) = project.run("pcal -reportLabels -labelRoot Step -termination M");
    assert!(code == Some(0) && text.contains("Step1 at line 3, column 49"), "{text}");
    assert_eq!(
        (project.files(), project.read("M.old")),
        (["M.cfg", "M.old", "M.tla"].map(String::from).to_vec(), original)
    );
    let result = project.json("check M.tla");
    assert_eq!((counts(&result), &result["diagnostics"]), ([3, 4, 3], &Json::Array(Vec::new())));
    assert_eq!(project.json("pcal -label -labelRoot Step -termination M")["written"], Json::Array(Vec::new()));
}

#[cfg(unix)]
#[test]
fn pcal_runs_through_a_link_and_keeps_links_and_permissions() -> std::io::Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new("(* --algorithm A { { skip } } *)");
    fs::rename(project.path("M.tla"), project.path("real"))?;
    fs::set_permissions(project.path("real"), fs::Permissions::from_mode(0o640))?;
    symlink("real", project.path("M.tla"))?;
    symlink(env!("CARGO_BIN_EXE_primed"), project.path("pcal"))?;
    assert_eq!(project.run_as(&project.path("pcal"), "-nocfg -noold M.tla").0, Some(0));
    assert!(project.path("M.tla").is_symlink() && project.read("real").contains("BEGIN TRANSLATION"));
    assert_eq!(project.path("real").metadata()?.permissions().mode() & 0o777, 0o640);
    assert_eq!(project.files(), ["M.tla", "pcal", "real"]);
    Ok(())
}
