//! Memory budgets, bitstate and checkpoints.

use std::path::Path;

use serde_json::Value as Json;

use crate::model::{Model, codes_of, counts_of, primed, result_of};

/// Every point of a cube, in 3 * `side` - 2 levels.
fn cube(side: u64, more: &str) -> Model {
    let body = format!(
        r"VARIABLE at
Next == \E axis \in 1..3 : at[axis] < {side} /\ at' = [at EXCEPT ![axis] = @ + 1]
Spec == at = <<1, 1, 1>> /\ [][Next]_at /\ WF_at(Next)
NotFar == at # <<{side}, {side}, 2>>
Arrives == <>(at = <<{side}, {side}, {side}>>)
Returns == []<>(at[1] = 1)"
    );
    Model::tla(&body, &format!("SPECIFICATION Spec CHECK_DEADLOCK FALSE {more}"))
}

fn counts(side: u64) -> [u64; 3] {
    [side.pow(3), 1 + 3 * side * side * (side - 1), 3 * side - 2]
}

#[test]
fn a_budget_that_nothing_fits_in_is_incomplete() {
    let result = cube(2000, "").run(&["--memory=1MiB"]);
    assert_eq!((&result["verdict"], codes_of(&result)), (&"incomplete".into(), vec!["incomplete"]));
}

#[test]
fn a_limit_is_never_a_pass() {
    let model = cube(8, "");
    for (flag, distinct) in [("--max-states=100", 100), ("--max-depth=3", 10), ("--bitstate=1MiB", 512)] {
        let result = model.run(&[flag]);
        assert_eq!((&result["verdict"], &result["distinct"]), (&"incomplete".into(), &distinct.into()), "{flag}");
    }
    assert_eq!(model.run(&["--max-states=512"])["verdict"], "ok");
    assert_eq!(cube(100_000, "").run(&["--timeout=0.05"])["verdict"], "incomplete");
    assert_eq!(cube(8, "INVARIANT NotFar").run(&["--bitstate=1MiB"])["verdict"], "invariant");
}

#[test]
fn a_resumed_search_ends_as_an_unbroken_one() {
    for more in ["", "INVARIANT NotFar", "PROPERTY Arrives", "PROPERTY Returns"] {
        let model = cube(12, more);
        for most in ["--max-states=1", "--max-states=300", "--max-states=900"] {
            assert_eq!(model.run(&["--checkpoint=saved", "--resume=saved", most])["verdict"], "incomplete");
        }
        assert_eq!(model.run(&["--resume=saved"]), model.run(&[]), "{more}");
    }
}

#[test]
fn a_search_that_is_killed_resumes() {
    let model = cube(50, "");
    let saved = model.folder.path().join("saved/checkpoint");
    let mut command = model.command(&["--checkpoint=saved", "--checkpoint-interval=0"]);
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().expect("primed starts");
    while saved.metadata().map_or(true, |file| file.len() < 20_000) && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let killed = child.kill().and_then(|()| child.wait_with_output()).expect("it can be killed");
    assert!(!killed.status.success() && killed.stdout.is_empty(), "the search ended before it was killed");
    // With no room for another state, a resumed search shows how many the checkpoint has.
    let [kept, ..] = counts_of(&model.run(&["--resume=saved", "--max-states=1"]));
    assert!((1_000..counts(50)[0]).contains(&kept), "the checkpoint has {kept} states");
    assert_eq!(counts_of(&model.run(&["--resume=saved"])), counts(50));
}

#[test]
fn an_unusable_checkpoint_is_refused_by_cause_and_left_alone() {
    let model = cube(6, "");
    model.run(&["--checkpoint=saved", "--max-states=50"]);
    let path = model.folder.path().join("saved/checkpoint");
    let good = std::fs::read(&path).expect("a checkpoint");
    let with_byte = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let cases = [
        (good.clone(), "--invariant=NotFar", "another model"),
        (with_byte(good.len() / 2, !good[good.len() / 2]), "--workers=1", "damaged"),
        (good[..good.len() - 9].to_vec(), "--workers=1", "damaged"),
        (with_byte(16, 9), "--workers=1", "newer"),
        (with_byte(0, b'x'), "--workers=1", "not written by primed"),
    ];
    for (bytes, flag, cause) in cases {
        std::fs::write(&path, &bytes).expect("a writable folder");
        for use_of in ["--resume=saved", "--checkpoint=saved"] {
            let result = model.run(&[use_of, flag]);
            assert_eq!((&result["verdict"], codes_of(&result)), (&"config-error".into(), vec!["checkpoint"]));
            assert!(
                result["diagnostics"][0]["message"].as_str().is_some_and(|message| message.contains(cause)),
                "{result}"
            );
            assert_eq!(std::fs::read(&path).ok().as_ref(), Some(&bytes));
        }
    }
}

#[test]
fn a_checkpoint_that_cannot_be_written_keeps_the_last() {
    let model = cube(6, "");
    model.run(&["--checkpoint=saved", "--max-states=50"]);
    let read = || std::fs::read(model.folder.path().join("saved/checkpoint")).expect("a checkpoint");
    let before = read();
    std::fs::create_dir(model.folder.path().join("saved/checkpoint.new")).expect("a writable folder");
    let result = model.run(&["--checkpoint=saved", "--resume=saved"]);
    assert_eq!((counts_of(&result), codes_of(&result), read()), (counts(6), vec!["checkpoint"], before));
}

#[test]
fn a_checkpoint_of_format_1_resumes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/checkpoint-v1");
    let resumed = result_of(&mut primed(&folder, &["check", "Parcels.tla", "--resume=saved"]));
    let unbroken = result_of(&mut primed(&folder, &["check", "Parcels.tla"]));
    assert_eq!((&resumed["verdict"], resumed["trace"].as_array().map(Vec::len)), (&"invariant".into(), Some(7)));
    assert_eq!(resumed, unbroken);
}

/// Resumes a checkpoint of the released build with caches and workers and without, and expects that build's result.
fn resumes_as_released(folder: &str, name: &str, args: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/checkpoint-v1").join(folder);
    let released = std::fs::read(folder.join(name).with_extension("json")).expect("a stored result");
    let essence = |result: Json| {
        let states = result["trace"].as_array().into_iter().flatten().map(|step| step["state"].clone());
        (result["verdict"].clone(), result["name"].clone(), counts_of(&result), states.collect::<Vec<_>>())
    };
    let released = essence(serde_json::from_slice(&released).expect("JSON"));
    for flags in [&["--workers=3"][..], &["--workers=1", "--no-cache"]] {
        let resumed = result_of(&mut primed(&folder, &[&["check", "--resume", name], args, flags].concat()));
        assert!(resumed["distinct"].is_u64(), "{name} with {flags:?}: {resumed}");
        assert_eq!(essence(resumed), released, "{name} with {flags:?}");
    }
}

#[test]
fn released_checkpoints_of_logs_bags_symmetry_and_views_resume() {
    for name in ["plain", "symmetry", "view", "both", "broken"] {
        resumes_as_released("post", name, &["Post.tla", &format!("--config={name}.cfg")]);
    }
}

#[test]
fn a_released_checkpoint_of_quint_resumes() {
    resumes_as_released("depot", "saved", &["depot.qnt", "--invariant=few"]);
}

#[test]
fn a_checkpoint_of_format_2_resumes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/checkpoint-v2");
    for flag in ["--workers=3", "--no-cache"] {
        let resumed = result_of(&mut primed(&folder, &["check", "Journal.tla", "--resume=saved", flag]));
        assert_eq!((&resumed["verdict"], counts_of(&resumed)), (&"ok".into(), [2731, 2733, 7]), "{resumed}");
    }
}
