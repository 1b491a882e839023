//! Shares out what was asked among searches.
//!
//! The agenda takes every check out of the model, and a search gets one only by taking it from there. Whatever is
//! left at the end is named as not made, so no combination of requests can drop a check in silence.

use primed_model::{Builtin, ExprKind, Formula, Model};
use primed_text::Diagnostic;

use super::options::{Asked, CheckOptions, Extent};
use crate::report::{Report, Verdict, codes};

type Searcher<'a> = &'a dyn Fn(Model, &CheckOptions) -> Report;

/// What only the search of all reachable states can do.
#[derive(Default)]
struct Exhaustive {
    properties: Vec<Formula>,
    ctl: Vec<Formula>,
    postconditions: Vec<Formula>,
    always_reachable: Vec<Formula>,
    deadlock: bool,
}

pub struct Agenda {
    /// Without anything to check.
    model: Model,
    options: CheckOptions,
    invariants: Vec<Formula>,
    exhaustive: Exhaustive,
    asked: Asked,
}

impl Agenda {
    pub fn new(mut model: Model, asked: Asked, mut options: CheckOptions) -> Self {
        use std::mem::take;
        let exhaustive = Exhaustive {
            properties: take(&mut model.properties),
            ctl: take(&mut model.ctl),
            postconditions: take(&mut model.postconditions),
            always_reachable: take(&mut options.always_reachable),
            deadlock: take(&mut model.check_deadlock),
        };
        Self { invariants: take(&mut model.invariants), model, options, exhaustive, asked }
    }

    pub fn carry_out(mut self, search: Searcher) -> Report {
        let Exhaustive { properties, ctl, postconditions, always_reachable, .. } = &self.exhaustive;
        let has_more = self.asked.deadlock
            || [&self.invariants, properties, ctl, postconditions, always_reachable]
                .iter()
                .any(|list| !list.is_empty());
        let mut report = match self.asked.inductive.take() {
            Some(invariant) => self.induction(&invariant, search),
            // A scenario can be found in a model without end, so the default check for deadlock does not hold it up.
            None if has_more || self.asked.reachable.is_empty() => self.exhaust(search),
            None => Report::default(),
        };
        for (number, scenario) in std::mem::take(&mut self.asked.reachable).iter().enumerate() {
            if report.verdict == Verdict::Ok {
                let found = self.reach(scenario, number, report.counts.is_none(), search);
                report = joined(report, found);
            }
        }
        if report.verdict == Verdict::Ok {
            report.diagnostics.extend(self.left_over());
        }
        report
    }

    fn exhaust(&mut self, search: Searcher) -> Report {
        let Exhaustive { properties, ctl, postconditions, always_reachable, deadlock } =
            std::mem::take(&mut self.exhaustive);
        let invariants = std::mem::take(&mut self.invariants);
        let model =
            Model { invariants, properties, ctl, postconditions, check_deadlock: deadlock, ..self.model.clone() };
        search(model, &CheckOptions { always_reachable, ..self.options.clone() })
    }

    /// A scenario is reachable if the invariant that it never happens is violated.
    fn reach(&self, scenario: &Formula, number: usize, is_first: bool, search: Searcher) -> Report {
        let (mut model, mut options) =
            (self.model.clone(), CheckOptions { extent: Extent::First, ..self.options.clone() });
        let span = model.program[scenario.expr].span;
        let never = model.program.add(ExprKind::Builtin(Builtin::Not, vec![scenario.expr]), span);
        model.invariants = vec![Formula { name: scenario.name.clone(), expr: never }];
        options.checkpointing = options.checkpointing.of_scenario(number, &scenario.name, is_first);
        let report = search(model, &options);
        match report.verdict {
            Verdict::Invariant => Report { verdict: Verdict::Ok, diagnostics: Vec::new(), ..report },
            Verdict::Ok => {
                let diagnostic = Diagnostic::error(codes::UNREACHABLE, format!("`{}` is not reachable", scenario.name));
                let diagnostics = vec![diagnostic.label(span, "false in every state that was reached")];
                Report { verdict: Verdict::Failed, name: Some(scenario.name.clone()), diagnostics, ..report }
            }
            _ => report,
        }
    }

    /// Two searches, neither of which goes further than one step.
    fn induction(&mut self, invariant: &Formula, search: Searcher) -> Report {
        let mut model = self.model.clone();
        // A constraint, a view or a symmetry would hide steps that leave the invariant.
        (model.constraints, model.action_constraints, model.view, model.symmetry) = Default::default();
        model.invariants = [invariant.clone()].into_iter().chain(std::mem::take(&mut self.invariants)).collect();
        let bounded = |depth, start| CheckOptions {
            max_depth: Some(depth),
            is_bounded: true,
            warns_of_deadlock: false,
            start,
            ..self.options.clone()
        };
        let mut report = search(model.clone(), &bounded(1, None));
        let mut why = "it does not hold in an initial state";
        if report.verdict == Verdict::Ok {
            report = search(model, &bounded(2, Some(invariant.clone())));
            why = match report.trace.steps.len() {
                1 => "it does not imply the invariants",
                _ => "a step leaves it. The first state satisfies it, and need not be reachable",
            };
        }
        if report.verdict == Verdict::Invariant {
            let note = Diagnostic::note(
                codes::NOT_INDUCTIVE,
                format!("`{}` is not an inductive invariant: {why}", invariant.name),
            );
            report.diagnostics.insert(1.min(report.diagnostics.len()), note);
        }
        report
    }

    fn left_over(self) -> Vec<Diagnostic> {
        let Self {
            model,
            invariants,
            exhaustive: Exhaustive { properties, ctl, postconditions, always_reachable, deadlock },
            asked,
            ..
        } = self;
        let help = "that takes a search of all reachable states: check again without `--inductive-invariant`";
        let formulas =
            [invariants, properties, ctl, postconditions, always_reachable].concat().into_iter().map(|formula| {
                let warning = Diagnostic::warning(codes::NOT_CHECKED, format!("`{}` was not checked", formula.name));
                warning.label(model.program[formula.expr].span, "not checked").help(help)
            });
        let deadlock = deadlock.then(|| match asked.deadlock {
            true => Diagnostic::warning(codes::NOT_CHECKED, "deadlock was not checked").help(help),
            false => Diagnostic::note(codes::NOT_CHECKED, "deadlock was not checked"),
        });
        formulas.chain(deadlock).collect()
    }
}

/// The report so far, which is a pass, with that of one more scenario.
fn joined(mut report: Report, mut found: Report) -> Report {
    report.inputs.append(&mut found.inputs);
    match found.verdict {
        Verdict::Ok if report.counts.is_none() => Report { inputs: report.inputs, ..found },
        Verdict::Ok if report.trace.steps.is_empty() => Report { name: found.name, trace: found.trace, ..report },
        Verdict::Ok => {
            report.others.push((found.name.unwrap_or_default(), found.trace));
            report
        }
        _ => Report { inputs: report.inputs, ..found },
    }
}
