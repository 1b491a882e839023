//! What a spec reads from outside: how it is read, what a checkpoint makes of it, and the sandbox.

use crate::model::{Model, codes_of, primed, result_of};

fn reading(body: &str) -> Model {
    let text = format!("---- MODULE M ----\nEXTENDS Integers, Sequences, TLC, Json, IOUtils\n{body}\n====\n");
    Model::tla("", "").with("M.tla", &text)
}

const COUNTER: &str = "VARIABLE n\nInit == n = 0\nNext == n' = IF n < Top THEN n + 1 ELSE n";

#[test]
fn json_is_read_as_it_is_saved() {
    let body = r#"ASSUME ndJsonDeserialize("log") = <<[at |-> 1], [at |-> -2], [at |-> 300]>>
ASSUME JsonDeserialize("one") = [big |-> 2^63, list |-> <<"x", TRUE>>]"#;
    let model = reading(body).with("log", "\u{feff}{\"at\": 1.9}\r\n \t\r\n\r\n{\"at\": -2.5}\n{\"at\": 3e2}");
    assert_eq!(
        model.with("one", "\u{feff}{\"list\": [\"x\", true], \"big\": 9223372036854775808}\r\n").run(&[])["verdict"],
        "ok"
    );
}

#[test]
fn a_checkpoint_holds_only_for_the_variables_that_the_spec_read() {
    let model = reading(&format!("Top == IF \"TOP\" \\in DOMAIN IOEnv THEN atoi(IOEnv.TOP) ELSE 5\n{COUNTER}"))
        .with("M.cfg", "INIT Init NEXT Next");
    let run = |variables: &[(&str, &str)], flag| result_of(model.command(&[flag]).envs(variables.iter().copied()));
    assert_eq!(run(&[("TOP", "3"), ("OTHER", "a")], "--checkpoint=saved")["distinct"], 4);
    assert_eq!(run(&[("TOP", "3"), ("OTHER", "b")], "--resume=saved")["distinct"], 4);
    for variables in [&[("TOP", "4")][..], &[]] {
        assert_eq!(codes_of(&run(variables, "--resume=saved")), ["checkpoint"]);
    }
}

#[test]
fn a_checkpoint_and_a_table_hold_only_for_the_files_that_the_spec_read() {
    let suite = "version = 1\n[[check]]\nname = \"counts\"\nspec = \"M.tla\"\nexpect = { verdict = \"ok\" }\n";
    let model =
        reading(&format!("Top == JsonDeserialize(\"top_1.json\")\n{COUNTER}")).with("M.cfg", "INIT Init NEXT Next");
    let model = model.with("top_1.json", "3\n").with("suite.toml", suite);
    assert_eq!(model.run(&["--checkpoint=saved"])["distinct"], 4);
    assert_eq!(result_of(&mut primed(model.folder.path(), &["suite", "--markdown=table.md"]))["verdict"], "ok");
    let verdicts = |model: &Model| {
        let table = result_of(&mut primed(model.folder.path(), &["suite", "--check-table=table.md"]));
        [model.run(&["--resume=saved"])["verdict"].clone(), table["verdict"].clone()]
    };
    let model = model.with("top_1.json", "3\r\n");
    assert_eq!(verdicts(&model), ["ok", "ok"]);
    assert_eq!(verdicts(&model.with("top_1.json", "4\n")), ["config-error", "failed"]);
}

#[test]
fn the_sandbox_keeps_a_spec_to_its_folder() {
    let outside = tempfile::TempDir::new().expect("a temporary folder");
    let secret = outside.path().join("secret.json");
    std::fs::write(&secret, "1").expect("a writable folder");
    let run = |assumption: &str| {
        let model = reading(&format!("ASSUME {assumption}"));
        #[cfg(unix)]
        for (target, name) in [(outside.path().to_owned(), "link"), (outside.path().join("new"), "dangling")] {
            std::os::unix::fs::symlink(target, model.folder.path().join(name)).expect("a link");
        }
        result_of(model.command(&["--sandbox", "--allow-exec"]).env("SEEN", "1"))
    };
    assert_eq!(
        run(r#"JsonSerialize("a/b.json", 1) /\ JsonDeserialize("a/../a/b.json") = 1 /\ DOMAIN IOEnv = {}"#)["verdict"],
        "ok"
    );
    let absolute = format!("JsonDeserialize({:?}) = 1", secret.display());
    let mut escapes = vec![
        &*absolute,
        r#"JsonSerialize("../out.json", 1)"#,
        r#"JsonSerialize("a/../../out.json", 1)"#,
        r#"IOExec(<<"true">>).exitValue = 0"#,
    ];
    if cfg!(unix) {
        escapes.extend([r#"JsonDeserialize("link/secret.json") = 1"#, r#"JsonSerialize("dangling", 1)"#]);
    }
    for escape in escapes {
        assert_eq!(codes_of(&run(escape)), ["outside-the-sandbox"], "{escape}");
    }
    assert_eq!(std::fs::read_dir(outside.path()).map(Iterator::count).ok(), Some(1));
}

#[test]
fn values_behave_as_in_tlc() {
    let body = r#"CONSTANT None
Names == {"k" \o ToString(i) : i \in 9..11}
ASSUME (CHOOSE name \in Names : TRUE) = "k" \o ToString(9)
ASSUME ToString(<<2..4, {5}>>) = "<<2..4, {5}>>"
ASSUME None \notin [a : {1}] \cup {1} \cup {2, 3}
ASSUME None \in UNION {SUBSET {1}, [{1} -> {2}], {None}}"#;
    assert_eq!(Model::tla(body, "CONSTANT None = None").run(&[])["verdict"], "ok");
    // Two sets that are both listed cannot be joined if they hold different kinds.
    assert_eq!(Model::tla(r#"ASSUME 1 \in {1} \cup {"a"}"#, "").run(&[])["verdict"], "eval-error");
}
