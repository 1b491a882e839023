//! The example specs give their expected results, however the search is run.

use std::process::Command;

use serde_json::Value;

/// The result of each check, traces included.
fn results(flags: &[&str]) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["suite", "corpus/suite.toml", "--json"]).args(flags);
    let output = command.output().expect("primed starts");
    let report: Value = serde_json::from_slice(&output.stdout).expect("the result is JSON");
    assert_eq!(report["verdict"], "ok", "with {flags:?}: {:#}", report["diagnostics"]);
    assert_eq!(output.status.code(), Some(0));
    report["checks"].as_array().expect("there are checks").iter().map(|check| check["result"].clone()).collect()
}

#[test]
fn the_corpus_passes_alike_with_any_workers_and_without_caches() {
    let alone = results(&["--workers=1"]);
    assert!(alone.iter().any(|result| result["trace"].is_array()));
    for flags in [&["--workers=4"][..], &["--workers=1", "--no-cache"], &["--workers=3", "--no-cache"]] {
        for (expected, found) in alone.iter().zip(results(flags)) {
            assert_eq!(*expected, found, "with {flags:?}");
        }
    }
}
