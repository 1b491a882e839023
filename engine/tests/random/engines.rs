//! Decision diagrams and partial-order reduction, held to the reference on the safety part of a model.

use std::sync::Arc;

use primed_engine::{Asked, CheckOptions, Engine, Exploration, Report, Settings, Tuning, Verdict, codes, verify};
use primed_model::Model;
use primed_text::Sources;

use crate::reference::{self, State, is_behaviour, state_of};

fn run(model: &Model, sources: &Arc<Sources>, engine: Engine, options: &CheckOptions) -> Report {
    verify(model.clone(), Asked { engine, ..Asked::default() }, (sources, &Settings::default()), options, &|_, _| ())
}

/// Panics at the first difference. A model that fails is tried again without what it fails by. These engines need not
/// come to a violation soon, so they get only models that have few states in all.
pub fn compare(model: &Model, sources: &Arc<Sources>, most_states: usize) {
    let mut model = Model { properties: Vec::new(), view: None, symmetry: None, ..model.clone() };
    let mut bare = Model { invariants: Vec::new(), check_deadlock: false, ..model.clone() };
    if reference::check(&mut bare, most_states).verdict == Verdict::Incomplete {
        return;
    }
    loop {
        let expected = reference::check(&mut model, most_states);
        if expected.verdict == Verdict::Incomplete {
            return;
        }
        let (plain, tiny) = (CheckOptions::default(), CheckOptions { tuning: Tuning::TINY, ..CheckOptions::default() });
        let ways = [
            (Engine::Diagrams, plain),
            (Engine::Diagrams, tiny.clone()),
            (Engine::Reduced, tiny.clone()),
            (Engine::Reduced, CheckOptions { workers: 3, ..tiny }),
        ];
        let reports = ways.map(|(engine, options)| (engine, run(&model, sources, engine, &options)));
        println!("The other engines had {:?} with {} states.", expected.verdict, expected.states.len());
        for (engine, report) in &reports {
            let what = format!("{engine:?} says {:?}: {:?}", report.verdict, report.diagnostics);
            assert!(report.diagnostics.iter().all(|found| found.code != codes::INTERNAL), "{what}");
            assert!(!matches!(report.verdict, Verdict::Incomplete | Verdict::ConfigError), "{what}");
            // Of several things that are wrong, another may come first.
            assert_eq!(report.verdict == Verdict::Ok, expected.verdict == Verdict::Ok, "{what}");
            let trace: Vec<State> = report.trace.steps.iter().map(|step| state_of(&model, &step.state)).collect();
            assert!(trace.len() < 2 || is_behaviour(&model, &trace[..trace.len() - 1]), "{what}");
            if let Some(counts) = report.counts.filter(|_| report.verdict == Verdict::Ok) {
                let (found, all) = (counts.distinct as usize, expected.states.len());
                assert!(found == all || (found < all && report.exploration == Exploration::Reduced), "{found}: {what}");
            }
        }
        assert_eq!(reports[2].1.counts, reports[3].1.counts, "the reduced counts of one worker and of three");
        match expected.verdict {
            Verdict::Invariant => model.invariants.retain(|it| Some(&it.name) != expected.name.as_ref()),
            Verdict::Deadlock => model.check_deadlock = false,
            _ => return,
        }
    }
}
