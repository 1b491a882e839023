//! Random models give one result with and without caches, and with any number of workers.

use std::collections::BTreeSet;

use crate::generator;
use crate::model::Model;

fn compare(seeds: std::ops::Range<u64>, most_states: u64) {
    let mut verdicts = BTreeSet::new();
    for seed in seeds {
        let (body, config) = generator::model(seed);
        let model = Model::tla(&body, &config);
        let limit = format!("--max-states={most_states}");
        let [default, plain, parallel] = [&["--workers=1"][..], &["--workers=1", "--no-cache"], &["--workers=3"]]
            .map(|flags| model.run(&[flags, &[&limit]].concat()));
        assert!(
            default == plain && default == parallel,
            "seed {seed}\n{body}\n{config}\n{default}\n{plain}\n{parallel}"
        );
        let verdict = default["verdict"].as_str().unwrap_or_default().to_owned();
        let is_well_formed = !["static-error", "config-error"].contains(&&*verdict);
        assert!(is_well_formed && !default.to_string().contains("internal-error"), "seed {seed}\n{body}\n{default}");
        verdicts.insert(verdict);
    }
    for wanted in ["ok", "invariant", "action-property", "liveness"] {
        assert!(verdicts.contains(wanted), "no model was {wanted}: {verdicts:?}");
    }
}

#[test]
fn random_models_agree() {
    compare(0..80, 1_500);
}

// Too slow without optimisation.
#[cfg(not(debug_assertions))]
#[test]
fn many_larger_random_models_agree() {
    compare(80..600, 30_000);
}
