//! Runs one check of a suite, as the command of its kind would.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use primed_engine::{Report, Verdict};
use primed_model::{Language, Model};
use primed_text::{Diagnostic, Sources};

use super::SuiteArgs;
use super::file::{Check, Job, Search};
use crate::cli::{CheckArgs, ModelArgs, ReplayArgs, RunArgs, SampleArgs, ScopeArgs, SearchArgs, TestArgs};
use crate::commands::batch::BatchArgs;
use crate::commands::symbolic::MethodArgs;
use crate::commands::{check, replay, run, test};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};

const SAMPLES_OF_A_TEST: u64 = 1000;

impl Check {
    pub fn spec(&self) -> &Path {
        self.request.spec.as_deref().unwrap_or(Path::new(""))
    }

    pub fn load(&self) -> Attempt<(Model, Arc<Sources>)> {
        load::load(load::language_of(self.spec())?, &self.request)
    }

    /// Whether it is a search of all reachable states, and no more.
    pub fn is_plain_search(&self) -> bool {
        matches!(&self.job, Job::Search(search) if *search == Search::default()) && self.environment.is_empty()
    }

    /// With a fixed seed, so that a suite gives the same result every time.
    pub fn scope(&self) -> ScopeArgs {
        let request = self.request.clone();
        ScopeArgs {
            config: request.config,
            main: request.main,
            constants: request.constants,
            library: request.library,
            allow_exec: false,
            seed: Some(match self.job {
                Job::Run(runs) => runs.seed,
                Job::Test { seed, .. } => seed,
                _ => 0,
            }),
            environment: self.environment.clone(),
        }
    }

    fn model(&self, args: &SuiteArgs) -> ModelArgs {
        let request = self.request.clone();
        ModelArgs {
            spec: self.spec().to_owned(),
            scope: ScopeArgs { allow_exec: args.allow_exec, ..self.scope() },
            init: request.init,
            step: request.step,
            invariants: request.invariants,
            temporal: request.properties,
            deadlock: request.deadlock == Some(true),
            no_deadlock: request.deadlock == Some(false),
            ..ModelArgs::default()
        }
    }

    pub(super) fn attempt(&self, args: &SuiteArgs, context: &Context) -> Attempt {
        if context.interrupt.load(Ordering::Relaxed) {
            return Ok(Outcome::new(Report::new(Verdict::Incomplete, Vec::new()), Arc::default(), Language::Tla));
        }
        let (model, BatchArgs { evaluator, memory, max_states, timeout }) = (self.model(args), args.batch.clone());
        let samples =
            |count| SampleArgs { max_samples: Some(count), workers: evaluator.workers, ..SampleArgs::default() };
        context.within(self.timeout.into_iter().chain(timeout).min(), || match self.job.clone() {
            Job::Search(Search { reachable, inductive_invariant, engine, reduce, max_steps }) => {
                let search = SearchArgs { evaluator, memory, max_states, ..SearchArgs::default() };
                let method = MethodArgs::of(engine, reduce, max_steps);
                check::command(
                    &CheckArgs { model, reachable, inductive_invariant, method, search, ..CheckArgs::default() },
                    context,
                )
            }
            Job::Run(runs) => {
                let (max_steps, samples) = (runs.steps, samples(runs.samples));
                run::run(&RunArgs { model, max_steps, samples, n_traces: 1, ..RunArgs::default() }, context)
            }
            Job::Test { samples: count, .. } => run_tests(model, samples(count.unwrap_or(SAMPLES_OF_A_TEST)), context),
            Job::Prove(task) => {
                Ok(task.prove(&self.request, model.scope.settings(Some(self.spec()), context), None)?.0)
            }
            Job::Replay { log, mapping } => replay::replay(
                &ReplayArgs { model, log: Some(log), mapping, max_states, ..ReplayArgs::default() },
                context,
            ),
        })
    }
}

fn run_tests(ModelArgs { spec, scope, .. }: ModelArgs, samples: SampleArgs, context: &Context) -> Attempt {
    let tests = TestArgs { spec, pattern: None, output: None, samples, scope, traces: Default::default() };
    let mut outcome = test::test(&tests, context)?;
    if outcome.report.diagnostics.iter().any(|found| found.code == codes::NO_TESTS) {
        let error = Diagnostic::error(codes::BAD_SUITE, format!("{} has no tests", tests.spec.display()));
        outcome.report = Report::new(Verdict::ConfigError, vec![error.help("the name of a test ends in `Test`")]);
    }
    outcome.report.name = outcome.fields.get("failed").and_then(|names| names[0].as_str()).map(str::to_owned);
    Ok(outcome)
}
