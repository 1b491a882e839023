//! A loaded spec, and all that can be done with it.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use primed_engine::{Observation, Settings, Spelling};
use primed_text::Sources;

use super::value::assignments;
use super::{Cancel, Check, Error, Report, Simulate, State, Step, Verdict, on_large_stack, runs};
use crate::outcome::Outcome;
use crate::output::summary;

/// A spec that has been [loaded](crate::Spec::load). Any number of threads may use it at once.
#[derive(Clone)]
pub struct Model {
    pub(crate) lowered: primed_model::Model,
    pub(crate) sources: Arc<Sources>,
    pub(crate) settings: Settings,
}

impl Model {
    /// Searches every reachable state, as `primed check` does. A counterexample to safety is a shortest one.
    pub fn check(&self, options: &Check) -> Report {
        on_large_stack(|| {
            let mut outcome = runs::check(self.for_run(options.cancel.as_ref()), options);
            if outcome.report.verdict == primed_engine::Verdict::Ok {
                outcome.summary.headline = format!("ok: {}.\n", summary::asked_of(&self.lowered));
            }
            Report::of(&outcome, Verdict::Ok)
        })
    }

    /// Takes random runs, as `primed run` does. If none breaks anything, the verdict is [`Verdict::Sampled`] and
    /// the trace is the longest run.
    pub fn simulate(&self, options: &Simulate) -> Report {
        on_large_stack(|| {
            let (mut outcome, simulation) = runs::simulate(self.for_run(options.cancel.as_ref()), options);
            outcome.report.counts = None;
            let mut report = Report::of(&outcome, Verdict::Sampled);
            (report.samples, report.failing_seed) = (Some(simulation.samples), simulation.failing_seed);
            report
        })
    }

    /// Tells whether these states, in order, are a behaviour of the spec: [`Verdict::Accepted`] or
    /// [`Verdict::Rejected`]. No invariant or property is checked.
    ///
    /// A variable that a state leaves out may have any value. In TLA+ a state may be repeated, which is stuttering.
    /// The report's trace names the actions, and if it is rejected, ends with the state that does not fit.
    pub fn replay<'a>(&self, states: impl IntoIterator<Item = &'a State>) -> Report {
        let observation =
            |state| Observation { state: assignments(state), picks: Vec::new(), spelling: Spelling::Exact };
        on_large_stack(|| {
            let trace = states.into_iter().map(observation).collect();
            Report::of(&runs::replay(self.for_run(None), trace), Verdict::Accepted)
        })
    }

    /// [Replays](Self::replay) the text of a trace in the Informal Trace Format, as `primed replay` does.
    pub fn replay_itf(&self, json: &str) -> Report {
        on_large_stack(|| {
            let outcome = runs::read_itf(json, "the trace").map(|trace| runs::replay(self.for_run(None), trace));
            Report::of(&outcome.unwrap_or_else(|refusal| *refusal), Verdict::Accepted)
        })
    }

    /// Every initial state, once for each choice that gives it. Nothing is checked, and constraints play no part.
    ///
    /// # Errors
    ///
    /// If the initial predicate cannot be evaluated, or its states cannot be listed.
    pub fn initial_states(&self) -> Result<Vec<Step>, Error> {
        self.steps_from(None)
    }

    /// Every step from a state, which need not be reachable. A successor comes once for each action and choice that
    /// gives it. Nothing is checked, and constraints play no part.
    ///
    /// # Errors
    ///
    /// If the state does not have exactly the spec's variables, or the step cannot be evaluated in it.
    pub fn successors(&self, state: &State) -> Result<Vec<Step>, Error> {
        self.steps_from(Some(state))
    }

    fn steps_from(&self, state: Option<&State>) -> Result<Vec<Step>, Error> {
        on_large_stack(|| {
            let (world, language) = (runs::steps_alone(self.for_run(None)), self.lowered.language);
            let steps = primed_engine::steps_from(&world, state.map(assignments).as_deref())
                .map_err(|report| Error::of(&Outcome::new(*report, self.sources.clone(), language)))?;
            let mut seen = HashSet::new();
            Ok(steps.iter().map(|step| Step::of(step, language)).filter(|step| seen.insert(step.clone())).collect())
        })
    }

    /// A copy that no other run can stop.
    fn for_run(&self, cancel: Option<&Cancel>) -> Self {
        let mut model = self.clone();
        model.settings.interrupt = cancel.map(Cancel::flag).unwrap_or_default();
        model
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("module", &self.lowered.name).finish_non_exhaustive()
    }
}
