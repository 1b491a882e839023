//! Looks in the labelled graph for a behaviour that breaks a property, and confirms it.

use primed_liveness::{Graph, Lasso, first_with_behavior, quotient_has_behavior};
use primed_system::Ltl;
use primed_text::Diagnostic;
use primed_value::Value;

use super::run::{EarlyEnd, Run};
use crate::report::lasso::{Truths, unconfirmed};
use crate::report::{Report, Verdict, codes};

/// A behaviour that satisfies one of [`primed_explorer::Parts::violations`], with the place of that.
pub type Broken = (usize, Lasso);

/// How much of a model a graph has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    Part,
    Whole,
}

impl Run<'_> {
    /// Finds the first property that a behaviour of the graph breaks.
    pub fn broken_in(&mut self, graph: &Graph, share: Share) -> Result<Option<Broken>, EarlyEnd> {
        let (parts, interrupt) = (self.own.parts.clone(), self.world.signal.flag());
        let mut formulas = parts.violations();
        // If no property is broken, this one shows whether any could have been.
        let doubts = share == Share::Whole && !formulas.is_empty() && !graph.is_empty();
        formulas.extend(doubts.then(|| Ltl::And(parts.assumed.clone())));
        let (first, lasso) = match &self.lookout.quotient {
            Some(quotient) => {
                let answers = formulas.iter().map(|formula| quotient_has_behavior(graph, formula, quotient, interrupt));
                let first =
                    answers.enumerate().find_map(|(at, answer)| answer.map(|has| has.then_some(at)).transpose());
                (first.transpose()?, None)
            }
            None => first_with_behavior(graph, &formulas, self.threads_for(graph), interrupt)?.unzip(),
        };
        if let Some(at) = first.filter(|at| *at < parts.liveness.len()) {
            return lasso.map(|lasso| Some((at, lasso))).ok_or(EarlyEnd::Unproved);
        }
        if doubts && first.is_none() {
            self.warn_of_unfairness("no behaviour satisfies the fairness", "every liveness property holds vacuously");
        }
        Ok(None)
    }

    pub fn warn_of_unfairness(&mut self, fact: &str, consequence: &str) {
        let parts = &self.own.parts;
        let is_constrained = !(parts.constraints.is_empty() && parts.action_constraints.is_empty());
        let cause = if is_constrained { " within the constraints" } else { "" };
        let warning = Diagnostic::warning(codes::VACUOUS, format!("{fact}{cause}, so {consequence}"));
        self.warnings
            .push(parts.fairness.iter().take(1).fold(warning, |warning, first| warning.label(first.span, "fairness")));
    }

    pub fn truths_along(&mut self, states: &[Vec<Value>], start: usize) -> Result<Truths, Box<Report>> {
        let truths = Truths::along(states, start, |at, state, next| {
            self.own.m.run.level = at as u64 + 1;
            self.own.truths(state, next)
        });
        truths.map_err(|_| Report::of_fault(&mut self.own.m))
    }

    /// Whether the evaluator must agree with the graph. It need not under a view, or where order matters.
    pub fn is_repeatable(&self) -> bool {
        !self.common.has_keys && !self.world.uses.order
    }

    /// Ends the check, if a property is broken.
    pub fn end_with(&mut self, broken: Option<Broken>) -> Result<(), EarlyEnd> {
        let (Some((at, lasso)), parts) = (broken, self.own.parts.clone()) else { return Ok(()) };
        let (property, states) = (&parts.liveness[at], self.states_along(&lasso.states)?);
        let truths = self.truths_along(&states, lasso.loop_start)?;
        let is_confirmed = truths.satisfy(&parts.violations()[at]);
        if !is_confirmed && self.is_repeatable() {
            return Err(Report::new(Verdict::EvalError, vec![unconfirmed(&property.name)]).into());
        }
        let diagnostics = truths.violation(self.world, &parts, property, is_confirmed || !self.common.has_keys);
        let report = Report { name: Some(property.name.clone()), ..Report::new(Verdict::Liveness, diagnostics) };
        Err(self.with_loop(report.into(), &states, lasso.loop_start).into())
    }
}
