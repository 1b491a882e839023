use crate::project::Project;

const TRANSLATE: &str = "translate counter.qnt --init start --step up --const LIMIT=3 --out-dir out";

#[test]
fn the_translation_has_the_same_states() {
    let project = Project::new();
    let result = project.run(&format!("{TRANSLATE} --invariant inRange --json")).json();
    let checked = project.run(&format!("check {} --json", result["module"].as_str().expect("a path"))).json();
    assert_eq!((&checked["verdict"], &checked["distinct"]), (&"ok".into(), &4.into()));
    assert!(project.read("out/counter.cfg").contains("INVARIANT inRange"));
}

#[test]
fn another_file_is_replaced_only_on_request() {
    let project = Project::new();
    project.write("out/counter.tla", "mine");
    project.run(TRANSLATE).expect(2, "--force");
    assert_eq!(project.read("out/counter.tla"), "mine");
    project.run(&format!("{TRANSLATE} --force")).expect(0, "Wrote");
    project.run(TRANSLATE).expect(0, "Wrote");
}

#[test]
fn what_cannot_be_translated_is_an_error() {
    let project = Project::new();
    project.run("translate Counter.tla").expect(2, "already TLA+");
    project.run(&TRANSLATE.replace("=3", "=9999999999")).expect(2, "untranslatable");
}
