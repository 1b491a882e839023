//! What is fair, by the algorithm's own words and the options together.

use rustc_hash::FxHashSet;

use crate::ast::{Algorithm, Main, Process, Routine, Strength};
use crate::options::{Fairness, Options};

pub fn of(process: &Process, options: &Options) -> Option<Strength> {
    process.fairness.or(match options.effective_fairness() {
        Some(Fairness::Weak) => Some(Strength::Weak),
        Some(Fairness::Strong) => Some(Strength::Strong),
        _ => None,
    })
}

/// Whether `Spec` has `WF_vars(Next)`.
pub fn covers_next(algorithm: &Algorithm, options: &Options) -> bool {
    match (&algorithm.main, options.effective_fairness()) {
        (Main::Body(_), _) if algorithm.is_fair || algorithm.has_fair_body => true,
        (_, Some(Fairness::Nothing)) => false,
        (Main::Body(_), asked) => asked.is_some(),
        (Main::Processes(_), asked) => algorithm.is_fair || asked == Some(Fairness::Next),
    }
}

/// The procedures that a routine calls, directly or not, in the order in which they are declared.
pub fn callees<'a>(algorithm: &'a Algorithm, routine: &'a Routine) -> Vec<&'a Routine> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![routine]);
    while let Some(caller) = pending.pop() {
        let fresh = caller.calls.iter().filter(|name| seen.insert(name.as_str()));
        pending.extend(fresh.filter_map(|name| algorithm.procedure(name)));
    }
    algorithm.procedures.iter().filter(|procedure| seen.contains(&*procedure.name.text)).collect()
}

/// The procedures that a process's fairness extends to: those that it calls itself come first.
pub fn procedures_reached<'a>(algorithm: &'a Algorithm, process: &Routine) -> Vec<&'a Routine> {
    let direct: Vec<&Routine> = process.calls.iter().filter_map(|name| algorithm.procedure(name)).collect();
    let indirect = direct.iter().flat_map(|procedure| callees(algorithm, procedure));
    let mut seen = FxHashSet::default();
    direct.iter().copied().chain(indirect).filter(|procedure| seen.insert(&procedure.name.text)).collect()
}
