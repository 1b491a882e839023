//! Splits a formula into cases that each speak of few labels, and keeps one of those that are images of each other.

use indexmap::IndexSet;
use primed_system::Fair;
use rustc_hash::FxBuildHasher;

use super::Relabelling;
use crate::Ltl;

type Set<T> = IndexSet<T, FxBuildHasher>;

/// A case whose labels move to more places than this is not worth tracking.
const MOST_TUPLES: usize = 720;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label {
    State(u32),
    Step(u32),
}

/// A conjunction.
#[derive(PartialEq)]
pub struct Case {
    /// The group maps these to each other.
    pub fairness: Set<Fair>,
    /// Its labels are places in a tuple.
    pub rest: Ltl,
    /// The labels that the rest had, and their images.
    pub tuples: Set<Vec<Label>>,
}

impl Case {
    pub fn width(&self) -> usize {
        self.tuples[0].len()
    }
}

/// Cases whose disjunction is the formula up to symmetry, unless one of them has too many tuples.
pub fn of(formula: &Ltl, generators: &[Relabelling]) -> Option<Vec<Case>> {
    let mut cases = Vec::new();
    for mut conjuncts in disjuncts(formula, true) {
        let mut fairness: Set<Fair> = conjuncts.iter().filter_map(Fair::of).collect();
        let is_stray = |all: &Set<Fair>, fair: Fair| generators.iter().any(|image| !all.contains(&image.fair(fair)));
        while let Some(stray) = fairness.iter().position(|fair| is_stray(&fairness, *fair)) {
            fairness.swap_remove_index(stray);
        }
        conjuncts.retain(|conjunct| Fair::of(conjunct).is_none_or(|fair| !fairness.contains(&fair)));
        let mut labels = Set::default();
        let rest = renumbered(&Ltl::And(conjuncts), &mut labels);
        let case = Case { fairness, rest, tuples: orbit(labels.into_iter().collect(), generators)? };
        if !cases.contains(&case) {
            cases.push(case);
        }
    }
    Some(cases)
}

/// The formula or its negation as a disjunction of conjunctions. Of a conjunction only the widest part is split, so
/// their number stays linear.
fn disjuncts(formula: &Ltl, sign: bool) -> Vec<Vec<Ltl>> {
    let whole = |formula: &Ltl| vec![if sign { formula.clone() } else { !formula.clone() }];
    match (formula, sign) {
        (_, true) if Fair::of(formula).is_some() => vec![whole(formula)],
        (Ltl::Not(inner), _) => disjuncts(inner, !sign),
        (Ltl::Or(parts), true) | (Ltl::And(parts), false) => {
            parts.iter().flat_map(|part| disjuncts(part, sign)).collect()
        }
        (Ltl::And(parts), true) | (Ltl::Or(parts), false) => {
            let mut split: Vec<_> = parts.iter().map(|part| (part, disjuncts(part, sign))).collect();
            let Some(widest) = (0..split.len()).max_by_key(|at| split[*at].1.len()) else { return vec![Vec::new()] };
            let (_, options) = split.remove(widest);
            let flat = |(part, mut own): (_, Vec<_>)| if own.len() == 1 { own.remove(0) } else { whole(part) };
            let common: Vec<Ltl> = split.into_iter().flat_map(flat).collect();
            options.into_iter().map(|option| [common.clone(), option].concat()).collect()
        }
        _ => vec![whole(formula)],
    }
}

/// The formula with its labels numbered as they first occur.
fn renumbered(formula: &Ltl, labels: &mut Set<Label>) -> Ltl {
    match formula {
        Ltl::True | Ltl::False => formula.clone(),
        Ltl::State(label) => Ltl::State(labels.insert_full(Label::State(*label)).0 as u32),
        Ltl::Step(label) => Ltl::Step(labels.insert_full(Label::Step(*label)).0 as u32),
        Ltl::Not(inner) => !renumbered(inner, labels),
        Ltl::And(parts) => Ltl::And(parts.iter().map(|part| renumbered(part, labels)).collect()),
        Ltl::Or(parts) => Ltl::Or(parts.iter().map(|part| renumbered(part, labels)).collect()),
        Ltl::Always(inner) => renumbered(inner, labels).always(),
        Ltl::Eventually(inner) => renumbered(inner, labels).eventually(),
    }
}

fn orbit(tuple: Vec<Label>, generators: &[Relabelling]) -> Option<Set<Vec<Label>>> {
    let (mut all, mut at) = (Set::from_iter([tuple]), 0);
    while let Some(known) = all.get_index(at).cloned() {
        all.extend(generators.iter().map(|image| known.iter().map(|label| image.label(*label)).collect::<Vec<_>>()));
        at = Some(at + 1).filter(|_| all.len() <= MOST_TUPLES)?;
    }
    Some(all)
}
