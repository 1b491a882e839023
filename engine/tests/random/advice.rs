//! What the progress of a long search says of other engines.

use std::sync::Mutex;
use std::time::Duration;

use primed_engine::{CheckOptions, Settings, Tuning, check, codes, prepare};

use crate::generator::Case;

#[test]
fn a_search_whose_frontier_grows_gives_advice_only_after_a_while() {
    let advice = |patience| {
        let (advice, mut tuning) = (Mutex::new(Vec::new()), Tuning::default());
        tuning.search.pulse = Duration::ZERO;
        for (mut model, sources) in (0..4).map(|seed| Case::draw(seed).load()) {
            (model.invariants, model.properties, model.check_deadlock, model.view) = Default::default();
            let options = CheckOptions { patience, tuning, max_states: Some(50), ..CheckOptions::default() };
            check(&prepare(model, sources, Settings::default()), &options, &|_, diagnostics| {
                let own = diagnostics.iter().filter(|found| found.code == codes::ENGINE);
                advice.lock().expect("no panic").extend(own.filter_map(|found| found.help.clone()));
            });
        }
        advice.into_inner().expect("no panic")
    };
    assert!(advice(Duration::ZERO).iter().any(|help| help.contains("`--engine diagrams`")));
    assert_eq!(advice(Duration::from_secs(3600)), [""; 0]);
}
