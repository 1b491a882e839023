//! Looks in the labelled graph for a behaviour that breaks a property, and confirms and explains it.

use primed_checker::Stop;
use primed_explorer::{Fairness, Liveness};
use primed_liveness::{Aborted, Lasso, first_that_cannot_reach, first_with_behavior, holds_on};
use primed_system::Ltl;
use primed_text::{Diagnostic, Span};

use super::run::{EarlyEnd, Run};
use crate::report::{Ending, Report, Verdict, codes};

const MOST_CONDITIONS_SHOWN: usize = 12;

impl From<Aborted> for EarlyEnd {
    fn from(stopped: Aborted) -> Self {
        Self::Stopped(if matches!(stopped, Aborted::Interrupted) { Stop::Interrupted } else { Stop::Graph })
    }
}

impl Run<'_> {
    pub fn check_graph(&mut self, goals: &[u32]) -> Result<(), EarlyEnd> {
        let (parts, interrupt) = (self.own.parts.clone(), self.world.signal.flag());
        let mut graph = primed_liveness::Graph::new(
            parts.state_labels.len(),
            parts.step_labels.len(),
            self.search.initial() as u32,
        );
        if let Err(found) = self.search.graph(&self.system, &mut self.own, &mut graph)? {
            return Err(self.report(found)?.into());
        }
        let broken = |property: &Liveness| Ltl::Not(Box::new(property.formula.clone()));
        let mut formulas: Vec<_> =
            parts.liveness.iter().map(|it| Ltl::And([&parts.assumed[..], &[broken(it)]].concat())).collect();
        // If no property is broken, this one shows whether any could have been.
        formulas.extend((!formulas.is_empty()).then(|| Ltl::And(parts.assumed.clone())));
        let found = first_with_behavior(&graph, &formulas, self.search.threads_for(&graph), interrupt)?;
        if let Some((at, lasso)) = &found
            && let Some(property) = parts.liveness.get(*at)
        {
            return Err(EarlyEnd::Report(Box::new(self.lasso(property, &formulas[*at], lasso)?)));
        }
        for (goal, label) in self.options.always_reachable.iter().zip(goals) {
            if let Some(lost) = first_that_cannot_reach(&graph, *label) {
                let span = self.world.model.program[goal.expr].span;
                let message = format!("from the last state, `{}` can never be reached", goal.name);
                let diagnostic = Diagnostic::error(codes::UNRECOVERABLE, message)
                    .label(span, "false there, and in every state after it");
                let states = self.states(&self.search.path(lost.into()))?;
                let report =
                    Report { name: Some(goal.name.clone()), ..Report::new(Verdict::Liveness, vec![diagnostic]) };
                return Err(self.with_trace(report.into(), &states).into());
            }
        }
        if !parts.liveness.is_empty() && !graph.is_empty() && found.is_none() {
            let cause = if parts.constraints.is_empty() && parts.action_constraints.is_empty() {
                ""
            } else {
                " within the constraints"
            };
            let message =
                format!("no behaviour satisfies the fairness{cause}, so every liveness property holds vacuously");
            let warning = Diagnostic::warning(codes::VACUOUS, message);
            self.warnings.push(
                parts.fairness.iter().take(1).fold(warning, |warning, first| warning.label(first.span, "fairness")),
            );
        }
        Ok(())
    }

    fn lasso(&mut self, property: &Liveness, broken: &Ltl, lasso: &Lasso) -> Result<Report, EarlyEnd> {
        let states = self.states(&lasso.states.iter().map(|state| u64::from(*state)).collect::<Vec<_>>())?;
        let (start, last) = (lasso.loop_start, states.len() - 1);
        let after = |at: usize| if at == last { start } else { at + 1 };
        let (mut of_states, mut of_steps) = (Vec::new(), Vec::new());
        for (at, state) in states.iter().enumerate() {
            self.own.m.run.level = at as u64 + 1;
            of_states.push(self.own.truths(state, None).map_err(|_| Report::of_fault(&mut self.own.m))?);
            of_steps
                .push(self.own.truths(state, Some(&states[after(at)])).map_err(|_| Report::of_fault(&mut self.own.m))?);
        }
        let is_confirmed =
            holds_on(broken, states.len(), start, &|at, label| of_states[at][label as usize], &|at, label| {
                of_steps[at][label as usize]
            });
        if !is_confirmed && !self.common.has_keys && !self.world.uses.order {
            let message = format!("a counterexample to `{}` could not be confirmed", property.name);
            return Ok(Report::new(Verdict::EvalError, vec![Diagnostic::error(codes::INTERNAL, message)]));
        }
        let parts = self.own.parts.clone();
        let fairness: Vec<&Fairness> = parts.fairness.iter().chain(&property.fairness).collect();
        let how = if !is_confirmed && self.common.has_keys {
            format!("repeats from state {} for ever, as far as the view shows", start + self.first_number())
        } else if start == last {
            "stays in its last state for ever".to_owned()
        } else {
            format!("repeats from state {} for ever", start + self.first_number())
        };
        let mut diagnostic =
            Diagnostic::error(codes::LIVENESS, format!("the property `{}` does not hold", property.name))
                .label(property.span, format!("false of the behaviour that {how}"));
        if fairness.is_empty() && parts.assumed.is_empty() {
            let example = self
                .world
                .model
                .language
                .either("`/\\ WF_vars(Next)` in the specification", "`step.weakFair(vars) implies …`");
            diagnostic = diagnostic.help(format!("no fairness is assumed, which is the likely cause: any behaviour may simply stop. Assume some, as with {example}"));
        }
        // For each condition and reason, the instances to which it applies.
        let mut reasons: Vec<(Span, String, Vec<String>)> = Vec::new();
        for condition in &fairness {
            let number = |at: usize| at + self.first_number();
            let enabled: Vec<usize> =
                (start..=last).filter(|at| of_states[*at][condition.fair.enabled as usize]).collect();
            let why = match (
                (start..=last).find(|at| of_steps[*at][condition.fair.taken as usize]),
                (start..=last).find(|at| !enabled.contains(at)),
            ) {
                (Some(at), _) => format!("taken in the loop, from state {}", number(at)),
                _ if enabled.is_empty() => {
                    format!("never enabled {}", if start == last { "in the last state" } else { "in the loop" })
                }
                (_, Some(at)) if condition.fair.strength == primed_system::Strength::Weak => {
                    format!("disabled in state {}, which is enough for weak fairness", number(at))
                }
                _ => continue,
            };
            let names: Vec<String> = condition
                .instance
                .iter()
                .map(|(name, value)| format!("{name} = {}", self.own.m.world.brief(value)))
                .collect();
            match reasons.iter_mut().find(|(span, known, _)| *span == condition.span && *known == why) {
                Some((.., instances)) => instances.push(names.join(", ")),
                None => reasons.push((condition.span, why, vec![names.join(", ")])),
            }
        }
        let mut note = Diagnostic::note(codes::FAIRNESS, "the behaviour is fair");
        for (span, mut message, instances) in reasons.into_iter().take(4 * MOST_CONDITIONS_SHOWN) {
            for (at, names) in instances.iter().filter(|names| !names.is_empty()).enumerate() {
                if at > 0 && message.len() >= 120 {
                    message += "; …";
                    break;
                }
                message += &format!("{} {names}", if at == 0 { ":" } else { ";" });
            }
            note = note.label(span, message);
        }
        let diagnostics = [diagnostic].into_iter().chain((!note.labels.is_empty()).then_some(note)).collect();
        let report = Report { name: Some(property.name.clone()), ..Report::new(Verdict::Liveness, diagnostics) };
        let mut report = self.with_trace(report.into(), &states);
        report.trace.ending = if start == last { Ending::Stutters } else { Ending::Loops(start) };
        if start != last {
            report.trace.closing = self
                .tracing
                .as_ref()
                .and_then(|tracing| tracing.step(&mut self.own.m, Some(&states[last]), &states[start]));
        }
        Ok(report)
    }

    /// Quint numbers the states of a trace from 0, and TLC from 1.
    fn first_number(&self) -> usize {
        self.world.model.language.either(1, 0)
    }
}
