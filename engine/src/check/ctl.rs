//! Checks formulas of CTL on the whole graph, and confirms and explains a counterexample.

use primed_ctl::{Counterexample, Explicit, Fact, StateSets, counterexample};
use primed_explorer::{Branching, Subformula};
use primed_interp::Traits;
use primed_liveness::Graph;
use primed_model::Formula;
use primed_system::{Ctl, Ltl, Paths};
use primed_text::{Diagnostic, Label};
use primed_value::Value;

use super::run::{EarlyEnd, Run};
use crate::report::explain::{Inquiry, Reasons};
use crate::report::lasso::{instance, state_number, unconfirmed};
use crate::report::{Report, Verdict, codes};

const MOST_FACTS_SHOWN: usize = 8;

impl Run<'_> {
    /// `goals` are the labels of what must stay reachable.
    pub fn check_ctl(&mut self, graph: &Graph, goals: &[u32]) -> Result<(), EarlyEnd> {
        let (parts, interrupt) = (self.own.parts.clone(), self.world.signal.flag());
        for (goal, label) in self.options.always_reachable.iter().zip(goals) {
            let formula = Ctl::Always(Paths::All, Ctl::Eventually(Paths::Some, Ctl::Atom(*label).into()).into());
            if let Some(found) = counterexample(&mut Explicit::new(graph, &[], &[], interrupt)?, &formula)? {
                return Err(self.lost(goal, &found)?.into());
            }
        }
        for property in &parts.branching {
            let mut sets = Explicit::new(graph, &parts.repeats, &property.assumed, interrupt)?;
            if let Some(found) = counterexample(&mut sets, &property.formula)? {
                return Err(self.refuted(property, &found)?.into());
            }
            let fair = sets.fair()?;
            if graph.initial_states().any(|state| !fair.contains(state as usize)) {
                let consequence = format!("`{}` says nothing of its paths", property.name);
                self.warn_of_unfairness("an initial state has no fair path", &consequence);
            }
        }
        Ok(())
    }

    fn lost(&mut self, goal: &Formula, found: &Counterexample) -> Result<Report, EarlyEnd> {
        let message = format!("from the last state, `{}` can never be reached", goal.name);
        let diagnostic = Diagnostic::error(codes::UNRECOVERABLE, message)
            .label(self.world.model.program[goal.expr].span, "false there, and in every state after it");
        let states = self.states_along(&found.states)?;
        let report = Report { name: Some(goal.name.clone()), ..Report::new(Verdict::Liveness, vec![diagnostic]) };
        Ok(self.with_trace(report.into(), &states))
    }

    fn refuted(&mut self, property: &Branching, found: &Counterexample) -> Result<Report, EarlyEnd> {
        let (states, parts) = (self.states_along(&found.states)?, self.own.parts.clone());
        let mut diagnostic = Diagnostic::error(codes::CTL, format!("`{}` does not hold", property.name));
        let mut is_confirmed = true;
        for fact in found.facts.iter().take(MOST_FACTS_SHOWN) {
            let (label, agrees) = self.label_of(&property.subformulas[fact.part as usize], *fact, found, &states);
            diagnostic.labels.push(label);
            is_confirmed &= agrees;
        }
        let mut diagnostics = vec![diagnostic];
        if let Some(start) = found.loop_start {
            let truths = self.truths_along(&states, start)?;
            is_confirmed &= truths.satisfy(&Ltl::And(property.assumed.clone()));
            diagnostics.extend(truths.fairness(self.world, parts.fairness.iter().chain(&property.fairness)));
        }
        if !is_confirmed && self.is_repeatable() {
            return Ok(Report::new(Verdict::EvalError, vec![unconfirmed(&property.name)]));
        }
        let report = Report { name: Some(property.name.clone()), ..Report::new(Verdict::Liveness, diagnostics) }.into();
        Ok(match found.loop_start {
            Some(start) => self.with_loop(report, &states, start),
            None => self.with_trace(report, &states),
        })
    }

    /// The words for a fact, and whether the evaluator agrees, as far as it can tell from the path.
    fn label_of(
        &mut self,
        part: &Subformula,
        fact: Fact,
        found: &Counterexample,
        states: &[Vec<Value>],
    ) -> (Label, bool) {
        let (term, world) = (&part.closed.term, self.world);
        let place = match (found.loop_start, fact.position) {
            (Some(_), 0) => "in every state of the path".to_owned(),
            (Some(_), position) => format!("from state {} on", state_number(world, position)),
            (None, 0) => "in this initial state".to_owned(),
            (None, _) => "in the last state".to_owned(),
        };
        let names = Some(instance(world, &part.instance)).filter(|names| !names.is_empty());
        let mut message =
            format!("{} {place}{}", fact.holds, names.map(|names| format!(", for {names}")).unwrap_or_default());
        let (mut agrees, mut reasons) = (true, Reasons::default());
        for (at, state) in states.iter().enumerate().skip(fact.position).filter(|_| !term.has(Traits::TEMPORAL)) {
            let m = &mut self.own.m;
            m.load(state, None);
            m.run.level = at as u64 + 1;
            m.bind_all(&part.closed.bindings);
            let mut inquiry = Inquiry { m };
            agrees &= inquiry.truth_of(term).is_none_or(|truth| truth == fact.holds);
            if found.loop_start.is_none() {
                inquiry.explain(term, fact.holds, &mut reasons);
            }
        }
        if !reasons.facts.is_empty() {
            message += &format!(": {}", reasons.facts.join(", "));
        }
        (Label { span: term.span, message }, agrees)
    }
}
