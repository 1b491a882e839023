//! Several counterexamples, of which each comes about in a different way.
//!
//! A route is the actions of a counterexample, whatever their order and arguments. A counterexample that still
//! ends in its violation with some steps left out is a detour of a shorter one, and is not shown.

use std::collections::BTreeSet;

use primed_checker::{Found, Stop};
use primed_explorer::{Flaw, FlawKind, Judge};
use primed_interp::{Detail, Flow};
use primed_value::{Data, Value};

use super::options::Extent;
use super::run::Run;
use crate::report::trace::{Tracing, step_label};
use crate::report::{Label, Report};

/// So many states may be tried to shorten one counterexample.
const MOST_TRIED: usize = 4_000;

/// Each with the state that it leads to.
type Moves = std::rc::Rc<[(Label, Vec<Value>)]>;

struct Router {
    tracing: Tracing,
    judge: Judge,
    /// The steps from each state that has been tried.
    steps: rustc_hash::FxHashMap<Vec<Value>, Moves>,
}

/// Leaving a step out may renumber what the later ones act on, so numbers in the arguments do not count.
fn is_alike(a: &Label, b: &Label) -> bool {
    fn alike(a: &Data, b: &Data) -> bool {
        match (a, b) {
            (Data::Int(_), Data::Int(_)) => true,
            (Data::Tuple(a), Data::Tuple(b)) | (Data::List(a), Data::List(b)) => all_alike(a, b),
            (Data::Record(a), Data::Record(b)) => a.iter().zip(b).all(|((_, a), (_, b))| alike(a, b)),
            (Data::Variant(a_tag, a), Data::Variant(b_tag, b)) => a_tag == b_tag && alike(a, b),
            _ => a == b,
        }
    }
    fn all_alike(a: &[Data], b: &[Data]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
    }
    a.name == b.name && all_alike(&a.args, &b.args)
}

impl Run<'_> {
    /// The report of the first finding, with as many of the others as were asked for.
    pub fn report_all(&mut self, found: Vec<Found<Box<Flaw>>>, is_finished: bool) -> Result<Box<Report>, Stop> {
        let mut others = Vec::new();
        let parts = self.own.parts.clone();
        match (self.options.extent, &parts.steps) {
            (Extent::Routes(most), Some(steps)) => {
                let m = &mut self.own.m;
                let (tracing, judge) = (Tracing::new(m, steps, Flow::Continue), Judge::new(m, &parts, Detail::Bare));
                let mut router = Router { tracing, judge, steps: Default::default() };
                let mut routes = BTreeSet::new();
                for found in found.iter().filter(|found| found.finding.kind == FlawKind::Invariant) {
                    if routes.len() >= most {
                        break;
                    }
                    let states = self.states_to(found)?;
                    let Some(labels) = self.labels_along(&mut router, &states) else { continue };
                    let mut names: Vec<String> = labels.iter().map(|label| label.name.clone()).collect();
                    names.sort();
                    let route = (found.finding.name.clone(), names);
                    if !routes.contains(&route) && !self.has_shortcut(&mut router, &states[0], &labels) {
                        routes.insert(route);
                        others.push(self.with_trace(found.finding.clone().into(), &states));
                    }
                }
            }
            (Extent::States(_), _) => {
                for found in &found {
                    let states = self.states_to(found)?;
                    others.push(self.with_trace(found.finding.clone().into(), &states));
                }
            }
            _ => {}
        }
        let mut report = match found.into_iter().next() {
            Some(first) => self.report(first)?,
            None => Box::default(),
        };
        if self.options.extent != Extent::First && is_finished {
            report.counts = Some(self.search.counts());
        }
        report.others = others.into_iter().skip(1).map(|other| (other.name.unwrap_or_default(), other.trace)).collect();
        Ok(report)
    }

    fn steps_from(&mut self, router: &mut Router, state: &[Value]) -> Moves {
        if let Some(steps) = router.steps.get(state) {
            return steps.clone();
        }
        let m = &mut self.own.m;
        let ways =
            m.quietly(|m| router.tracing.ways(m, Some(state), &vec![Value::Unset; state.len()])).unwrap_or_default();
        let steps: Moves = ways
            .into_iter()
            .map(|way| (step_label(&m.world, &router.tracing.steps, false, way.note.as_deref()), way.values))
            .collect();
        if router.steps.len() > 1 << 16 {
            router.steps.clear();
        }
        router.steps.insert(state.to_vec(), steps.clone());
        steps
    }

    fn labels_along(&mut self, router: &mut Router, states: &[Vec<Value>]) -> Option<Vec<Label>> {
        let label = |pair: &[Vec<Value>]| {
            Some(self.steps_from(router, &pair[0]).iter().find(|(_, to)| *to == pair[1])?.0.clone())
        };
        states.windows(2).map(label).collect()
    }

    /// Whether some of these actions, but not all, lead to a violation in the same order.
    fn has_shortcut(&mut self, router: &mut Router, start: &[Value], labels: &[Label]) -> bool {
        let parts = self.own.parts.clone();
        // Each state with the fewest steps that reach it.
        let mut reached = indexmap::IndexMap::<_, _, rustc_hash::FxBuildHasher>::from_iter([(start.to_vec(), 0)]);
        for label in labels {
            for (state, length) in reached.clone().into_iter().take(MOST_TRIED) {
                for (_, to) in self.steps_from(router, &state).iter().filter(|(own, _)| is_alike(own, label)) {
                    if length + 1 == labels.len() || reached.get(to).is_some_and(|known| *known <= length + 1) {
                        continue;
                    }
                    let m = &mut self.own.m;
                    m.load(to, None);
                    (m.run.level, m.run.quiet) = (length as u64 + 2, true);
                    let is_violation = router.judge.state(m, &parts).is_err();
                    m.run.quiet = false;
                    if is_violation {
                        return true;
                    }
                    reached.insert(to.clone(), length + 1);
                }
            }
        }
        false
    }
}
