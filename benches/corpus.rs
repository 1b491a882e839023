//! Times every check of the corpus, with caches and with the evaluator alone, in one run.

use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;

const ROUNDS: usize = 5;

/// The name, the states and the least time of each check of a suite.
fn measure(suite: &Path, flags: &[&str]) -> Vec<(String, u64, f64)> {
    let round = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
        let output = command
            .arg("suite")
            .arg(suite)
            .args(["--json", "--workers=1"])
            .args(flags)
            .output()
            .expect("primed starts");
        let result: Json = serde_json::from_slice(&output.stdout).expect("a JSON result");
        assert_eq!(result["verdict"], "ok", "{result:#}");
        result["checks"].as_array().cloned().unwrap_or_default()
    };
    let rounds: Vec<Vec<Json>> = (0..ROUNDS).map(|_| round()).collect();
    let row = |(at, check): (usize, &Json)| {
        let least = rounds.iter().filter_map(|round| round[at]["seconds"].as_f64()).fold(f64::INFINITY, f64::min);
        (
            check["name"].as_str().unwrap_or_default().to_owned(),
            check["result"]["distinct"].as_u64().unwrap_or(0),
            least,
        )
    };
    rounds[0].iter().enumerate().map(row).collect()
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    println!("{:<64} {:>9} {:>11} {:>11}", "check", "states", "default", "--no-cache");
    for suite in ["suite.toml", "large.toml"] {
        let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(suite);
        for ((name, states, cached), (_, _, plain)) in
            measure(&suite, &[]).into_iter().zip(measure(&suite, &["--no-cache"]))
        {
            println!("{name:<64} {states:>9} {:>8.1} ms {:>8.1} ms", 1e3 * cached, 1e3 * plain);
        }
    }
}
