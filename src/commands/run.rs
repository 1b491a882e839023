//! `run`: random simulation.

use std::fmt::Write;
use std::time::Instant;

use primed_engine::{Lengths, Verdict};
use primed_text::Diagnostic;
use serde_json::json;

use super::coverage::Grain;
use super::observe;
use crate::cli::{RunArgs, SampleArgs, ScopeArgs};
use crate::library::{Simulate, runs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{plain, summary};

impl SampleArgs {
    pub fn count(&self, scope: &ScopeArgs) -> u64 {
        self.max_samples.unwrap_or(if scope.seed.is_some() { 1 } else { 10_000 })
    }
}

pub fn run(args: &RunArgs, context: &Context) -> Attempt {
    if args.coverage.grain == Some(Grain::Actions) {
        let error = Diagnostic::error(codes::USAGE, "only a search counts the states that each action finds");
        return Err(Outcome::refusal(error.help("`--coverage` counts each disjunct of a run's step")));
    }
    context.within(args.samples.timeout, || simulate(args, context))
}

fn simulate(args: &RunArgs, context: &Context) -> Attempt {
    let (scope, started) = (&args.model.scope, Instant::now());
    let samples = args.samples.count(scope);
    if u64::from(args.n_traces) > samples {
        let message = format!("`--n-traces` is {}, but `--max-samples` is only {samples}", args.n_traces);
        return Err(Outcome::refusal(Diagnostic::error(codes::USAGE, message)));
    }
    let (mut model, observations) = observe::load_for_run(args, context)?;
    args.coverage.instrument(&mut model);
    let seed = scope.seed_or_random();
    let workers = load::workers(args.samples.workers);
    let mut options = Simulate::new().seed(seed).workers(workers).max_samples(samples).max_steps(args.max_steps);
    options.sampling.traces = args.n_traces as usize;
    options.sampling.witnesses.clone_from(&model.lowered.expressions);
    let (mut outcome, simulation) = runs::simulate(model, &options);
    let (took, samples) = (started.elapsed(), simulation.samples);
    let states = outcome.report.counts.take().map_or(0, |counts| counts.generated);
    let speed = format!("{}ms at {:.0} traces/second", took.as_millis(), samples as f64 / took.as_secs_f64());
    outcome.summary.headline = summary::as_quint(outcome.report.verdict, &speed);
    let mut text = String::new();
    let observed = simulation.witnessed.get(args.witnesses.len()..).unwrap_or_default().to_vec();
    let Lengths { least, most, mean } = simulation.lengths;
    if samples > 0 {
        let _ = writeln!(text, "Trace length statistics: max={most}, min={least}, average={mean:.2}");
        outcome.set("lengths", json!({"min": least, "max": most, "average": mean}));
    }
    if outcome.report.verdict == Verdict::Ok {
        outcome.set("exhaustive", false);
        let _ = writeln!(
            text,
            "This is not a proof: it is {} of at most {}. `primed check` searches every state.",
            summary::several(samples, "random run"),
            summary::several(args.max_steps, "step")
        );
    }
    for (witness, count) in args.witnesses.iter().zip(&simulation.witnessed) {
        let percent = 100.0 * *count as f64 / samples.max(1) as f64;
        let _ = writeln!(
            text,
            "{} was witnessed in {count} trace(s) out of {samples} explored ({percent:.2}%)",
            plain(witness)
        );
    }
    let repeat = match simulation.failing_seed {
        Some(seed) => format!("Use --seed={seed:#x} to reproduce.\n"),
        None if samples > 0 => format!("Use --seed={seed:#x} --max-samples={samples} to reproduce.\n"),
        None => String::new(),
    };
    outcome.summary.details = text + &repeat;
    outcome.set("seed", format!("{:#x}", simulation.failing_seed.unwrap_or(seed)));
    outcome.set("samples", samples);
    outcome.set("generated", states);
    let witnesses =
        args.witnesses.iter().zip(simulation.witnessed).map(|(name, count)| json!({"name": name, "samples": count}));
    outcome.set("witnesses", witnesses.collect::<Vec<_>>());
    observe::report_run(&mut outcome, args, &observations, &observed, samples, &repeat);
    args.coverage.report(&mut outcome);
    Ok(outcome)
}
