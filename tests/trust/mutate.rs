use insta::assert_snapshot;
use serde_json::Value;

use crate::project::{Project, Run, fixture};

const COUNTER: &str = "mutate counter.qnt --init start --step up --const LIMIT=3";

fn fate_of(result: &Value, description: &str) -> (Value, Value) {
    let mutants = result["mutants"].as_array().expect("there are mutants");
    let mutant = mutants.iter().find(|mutant| mutant["description"] == description).expect("the change is listed");
    (mutant["fate"].clone(), mutant["caught_by"].clone())
}

#[test]
fn each_change_is_listed_with_its_fate() {
    assert_snapshot!(Project::new().run("mutate Counter.tla").snapshot());
}

#[test]
fn the_flag_against_a_second_mail_is_found_to_matter() {
    let spec = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/notify-once/notifyOnce.qnt");
    let args = ["mutate", spec, "--invariant=atMostOnce", "--max-states=1000", "--json"];
    let result = Run::of(&mut Project::new().command(&args)).json();
    assert_eq!(fate_of(&result, "leave `flagged` unchanged"), ("caught".into(), "atMostOnce".into()));
}

#[test]
fn a_mutant_without_end_is_out_of_budget_and_not_a_survivor() {
    let result = Project::new().run(&format!("{COUNTER} --invariant n>=0 --max-states 50 --json")).json();
    assert_eq!(fate_of(&result, "drop the guard `n < LIMIT`"), ("out-of-budget".into(), Value::Null));
    assert_eq!(fate_of(&result, "drop the guard `n >= 0`"), ("no-new-state".into(), Value::Null));
}

#[test]
fn fairness_in_a_quint_property_is_to_the_changed_action() {
    let project = Project::new();
    project.write(
        "lamp.qnt",
        "module lamp {
           var on: bool
           action init = on' = false
           action step = on' = not(on)
           temporal blinks = weakFair(step, on) implies always(eventually(on)) and always(eventually(not(on)))
         }",
    );
    let result = project.run("mutate lamp.qnt --temporal blinks --json").json();
    assert_eq!(fate_of(&result, "leave `on` unchanged"), ("caught".into(), "blinks".into()));
}

#[test]
fn it_passes_when_every_change_is_caught() {
    let project = Project::new();
    project.write("One.tla", "---- MODULE One ----\nVARIABLE x\nInit == x = TRUE\nNext == UNCHANGED x\n====");
    project.run("mutate One.tla --invariant x").expect(0, "of 1 changes, 1 caught");
}

#[test]
fn the_spec_must_pass_and_have_a_property() {
    let project = Project::new();
    project.run("mutate Counter.tla --invariant Small").expect(1, "Nothing was mutated");
    project.run("mutate Counter.tla --max-states 2").expect(3, "Nothing was mutated");
    project.run(COUNTER).expect(2, "no property");
    project.run("mutate Counter.tla --allow-exec").expect(2, "does not take `--allow-exec`");
}

fn turnstile() -> Project {
    let project = Project::new();
    for name in ["Turnstile.tla", "Turnstile.cfg", "survivors.toml"] {
        std::fs::copy(fixture("survivors-v1").join(name), project.path(name)).expect("the fixture is copied");
    }
    project
}

#[test]
fn changes_that_no_invariant_could_catch_are_set_apart() {
    let result = turnstile().run("mutate Turnstile.tla --json").json();
    for (change, fate) in [
        ("drop the guard `passed < 2`", "caught"),
        ("drop the guard `lamp = 1`", "no-new-state"),
        ("drop the guard `passed = 0`", "no-new-state"),
        // This `Pass` is a `Refund`.
        ("leave `passed` unchanged", "only-removes"),
        ("leave `lamp` unchanged", "survived"),
    ] {
        assert_eq!(fate_of(&result, change).0, fate, "{change}");
    }
}

#[test]
fn accepted_survivors_turn_it_green_until_there_is_another() {
    let project = turnstile();
    let stored = project.read("survivors.toml");
    project
        .run("mutate Turnstile.tla --accepted survivors.toml --write-accepted survivors.toml --strict")
        .expect(0, "ok: ");
    assert_eq!(project.read("survivors.toml"), stored);
    project.write("fewer.toml", &stored[..stored.rfind("[[survivor]]").expect("an entry")]);
    project.run("mutate Turnstile.tla --accepted fewer.toml").expect(1, "1 survived");
}
