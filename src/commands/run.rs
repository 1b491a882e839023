//! `run`: random simulation.

use std::fmt::Write;
use std::time::Instant;

use primed_engine::{Lengths, Settings, SimulateOptions, Verdict};
use primed_text::Diagnostic;
use serde_json::json;

use super::observe;
use crate::cli::{RunArgs, SampleArgs, ScopeArgs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{plain, summary};

impl SampleArgs {
    pub fn count(&self, scope: &ScopeArgs) -> u64 {
        self.max_samples.unwrap_or(if scope.seed.is_some() { 1 } else { 10_000 })
    }
}

pub fn run(args: &RunArgs, context: &Context) -> Attempt {
    let (scope, started) = (&args.model.scope, Instant::now());
    let samples = args.samples.count(scope);
    if u64::from(args.n_traces) > samples {
        let message = format!("`--n-traces` is {}, but `--max-samples` is only {samples}", args.n_traces);
        return Err(Outcome::refusal(Diagnostic::error(codes::USAGE, message)));
    }
    let (mut model, sources, observations) = observe::load_for_run(args)?;
    model.warnings.retain(|warning| warning.code != primed_quint::RANDOM_CHOICE);
    let (workers, seed) = (load::workers(args.samples.workers), scope.seed_or_random());
    let options = SimulateOptions {
        workers,
        samples,
        steps: args.max_steps,
        sampling: None,
        constraints_can_deadlock: false,
        traces: args.n_traces as usize,
        witnesses: model.expressions.clone(),
    };
    let world =
        primed_engine::prepare(model, sources, Settings { seed, ..scope.settings(Some(&args.model.spec), context) });
    let simulation = primed_engine::simulate(&world, &options);
    let (took, samples) = (started.elapsed(), simulation.samples);
    let mut outcome = Outcome::of(simulation.report, &world);
    let states = outcome.report.counts.take().map_or(0, |counts| counts.generated);
    let speed = format!("{}ms at {:.0} traces/second", took.as_millis(), samples as f64 / took.as_secs_f64());
    let mut text = summary::as_quint(outcome.report.verdict, &speed);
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
    let _ = match simulation.failing_seed {
        Some(seed) => writeln!(text, "Use --seed={seed:#x} to reproduce."),
        None if samples > 0 => writeln!(text, "Use --seed={seed:#x} --max-samples={samples} to reproduce."),
        None => Ok(()),
    };
    outcome.summary = text;
    outcome.set("seed", format!("{:#x}", simulation.failing_seed.unwrap_or(seed)));
    outcome.set("samples", samples);
    outcome.set("generated", states);
    let witnesses =
        args.witnesses.iter().zip(simulation.witnessed).map(|(name, count)| json!({"name": name, "samples": count}));
    outcome.set("witnesses", witnesses.collect::<Vec<_>>());
    observe::report_run(&mut outcome, args, &observations, &observed, samples);
    Ok(outcome)
}
