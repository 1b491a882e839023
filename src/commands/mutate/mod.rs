//! `mutate`: weakens a spec one change at a time, and tells which changes its properties notice.

mod accepted;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use clap::Args;
use primed_engine::{Report, Settings, Verdict};
use primed_model::Model;
use primed_mutate::{Change, Mutation};
use primed_text::{Diagnostic, Sources};
use serde_json::{Value as Json, json};

use super::batch::BatchArgs;
use crate::cli::ModelArgs;
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, codes, exit_code, verdict_name};
use crate::output::{self, BAD, FAINT, Format, GOOD, UNSURE, plain, summary};
use accepted::Accepted;

/// A weaker spec has more states, and often infinitely many.
const BUDGET_PER_STATE: u64 = 20;
const LEAST_BUDGET: u64 = 100_000;
/// For a mutant whose states keep growing in size.
const TIME_FACTOR: u32 = 100;
const LEAST_TIME: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct MutateArgs {
    #[command(flatten)]
    model: ModelArgs,
    /// Changes that may survive, in TOML
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// Write the changes that survive as a file for `--accepted`, with the reasons that it has already
    #[arg(long, value_name = "FILE")]
    write_accepted: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Caught,
    /// The changed spec cannot be evaluated, which says nothing of the properties.
    Error,
    Survived,
    OutOfBudget,
    /// Every step is one of the original's, so only a property of liveness could catch it.
    RemovesBehaviour,
    /// Every state is one of the original's, so no invariant could catch it.
    NoNewState,
    Accepted,
}

impl Fate {
    fn word(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Error => "error",
            Self::Survived => "survived",
            Self::OutOfBudget => "out-of-budget",
            Self::RemovesBehaviour => "only-removes",
            Self::NoNewState => "no-new-state",
            Self::Accepted => "accepted",
        }
    }

    fn is_open(self) -> bool {
        matches!(self, Self::Survived | Self::OutOfBudget)
    }

    /// `passes` gives the states of a model, if it passes. `states` are those of the original.
    fn of(
        report: &Report,
        mutation: &Mutation,
        original: &Model,
        states: u64,
        passes: impl Fn(Model) -> Option<u64>,
    ) -> Self {
        match report.verdict {
            Verdict::Ok => match mutation.refinement(original).and_then(&passes) {
                Some(fewer) if fewer < states => Self::RemovesBehaviour,
                Some(_) => Self::NoNewState,
                // A view counts as one state what an invariant could tell apart.
                None if original.view.is_none() && mutation.union(original).and_then(&passes) == Some(states) => {
                    Self::NoNewState
                }
                None => Self::Survived,
            },
            Verdict::Incomplete => Self::OutOfBudget,
            verdict if exit_code(verdict) == exit_code(Verdict::EvalError) => Self::Error,
            _ => Self::Caught,
        }
    }
}

struct Trial {
    mutation: Mutation,
    report: Report,
    fate: Fate,
    /// Why it was accepted.
    reason: Option<String>,
}

pub fn mutate(args: &MutateArgs, context: &Context) -> Attempt {
    if args.model.scope.allow_exec {
        let error = Diagnostic::error(codes::USAGE, "`mutate` does not take `--allow-exec`");
        return Err(Outcome::refusal(
            error.help("without its guards, a spec could start programs that it never meant to"),
        ));
    }
    let mut accepted = args.accepted.as_deref().map(Accepted::read).transpose()?.unwrap_or_default();
    let (model, sources) = args.model.load(Vec::new())?;
    let mutations = primed_mutate::mutations(&model, &sources);
    let has_properties = !(model.invariants.is_empty() && model.properties.is_empty()) || model.check_deadlock;
    if mutations.is_empty() || !has_properties {
        let error = match has_properties {
            true => Diagnostic::error(codes::USAGE, "the spec has no guard, update or Boolean constant to change"),
            false => Diagnostic::error(codes::USAGE, "there is no property that could catch a change")
                .help("pass `--invariant` or `--temporal`"),
        };
        return Err(Outcome::refusal(error));
    }
    let settings = Settings { print: Arc::new(|_| ()), ..args.model.scope.settings(Some(&args.model.spec), context) };
    let started = Instant::now();
    let original = args.batch.search(model.clone(), &sources, settings.clone());
    let mut outcome = Outcome::new(original, sources.clone(), model.language);
    if outcome.report.verdict != Verdict::Ok {
        outcome.summary.headline = "Nothing was mutated: the spec has to pass as it is.\n".to_owned();
        return Ok(outcome);
    }
    let states = outcome.report.counts.map_or(0, |counts| counts.distinct);
    let budget = args.batch.max_states.unwrap_or(LEAST_BUDGET.max(states.saturating_mul(BUDGET_PER_STATE)));
    let timeout = args.batch.timeout.unwrap_or(LEAST_TIME.max(started.elapsed().saturating_mul(TIME_FACTOR)));
    let batch = BatchArgs { max_states: Some(budget), timeout: Some(timeout), ..args.batch.clone() };
    // A comparison has failed as soon as it has more states than the original.
    let comparing = BatchArgs { max_states: Some(states + 1), ..batch.clone() };
    let passes = |model| {
        let report = comparing.search(model, &sources, settings.clone());
        report.counts.filter(|_| report.verdict == Verdict::Ok).map(|counts| counts.distinct)
    };
    let mut trials = Vec::new();
    for mutation in mutations {
        let report = match context.interrupt.load(Ordering::Relaxed) {
            true => Report::new(Verdict::Incomplete, Vec::new()),
            false => batch.search(mutation.apply(&model), &sources, settings.clone()),
        };
        let fate = Fate::of(&report, &mutation, &model, states, passes);
        let reason =
            (fate.is_open() && !context.interrupt.load(Ordering::Relaxed)).then(|| accepted.take(&mutation)).flatten();
        let trial = Trial { mutation, report, fate: if reason.is_some() { Fate::Accepted } else { fate }, reason };
        if context.format == Format::Text {
            output::print(&trial.line(&sources));
        }
        trials.push(trial);
    }
    conclude(&mut outcome, &trials, budget);
    if !context.interrupt.load(Ordering::Relaxed) {
        outcome.report.diagnostics.extend(accepted.warnings());
        if let Some(path) = &args.write_accepted {
            let open = trials.iter().filter(|trial| trial.fate.is_open() || trial.fate == Fate::Accepted);
            outcome.write(
                path,
                &accepted::text(open.map(|trial| (&trial.mutation, trial.reason.as_deref().unwrap_or_default()))),
            );
        }
    }
    Ok(outcome)
}

fn conclude(outcome: &mut Outcome, trials: &[Trial], budget: u64) {
    let count = |fate| trials.iter().filter(|trial| trial.fate == fate).count();
    let (verdict, style) = match (count(Fate::Survived), count(Fate::OutOfBudget)) {
        (0, 0) => (Verdict::Ok, GOOD),
        (0, _) => (Verdict::Incomplete, UNSURE),
        _ => (Verdict::Failed, BAD),
    };
    outcome.report.verdict = verdict;
    outcome.report.diagnostics.extend(on_source(trials));
    outcome.summary.headline = format!(
        "{style}{}{style:#}: of {} changes, {} caught, {} survived, {} out of budget ({} states each), {} with an error\n",
        verdict_name(verdict),
        trials.len(),
        count(Fate::Caught),
        count(Fate::Survived),
        count(Fate::OutOfBudget),
        summary::number(budget),
        count(Fate::Error),
    );
    let apart = [Fate::RemovesBehaviour, Fate::NoNewState, Fate::Accepted].map(count);
    if apart != [0; 3] {
        let [fewer, same, accepted] = apart;
        outcome.summary.details =
            format!("Set apart: {fewer} only remove behaviour, {same} reach no new state, {accepted} are accepted.\n");
    }
    outcome.set("budget", budget);
    outcome.set("mutants", trials.iter().map(|trial| trial.json(&outcome.sources)).collect::<Vec<_>>());
}

/// One warning for each definition with changes that were not caught.
fn on_source(trials: &[Trial]) -> Vec<Diagnostic> {
    let open: Vec<&Trial> = trials.iter().filter(|trial| trial.fate.is_open()).collect();
    let warning = |group: &[&Trial]| {
        let message = format!("changes to `{}` that no property caught", group[0].mutation.definition);
        group.iter().fold(Diagnostic::warning(codes::UNCAUGHT_CHANGE, message), |warning, trial| {
            let change = match trial.mutation.change {
                Change::DropGuard => "without this guard",
                Change::DropUpdate(_) => "without this update",
                Change::Flip(_) => "with this flipped",
            };
            let result =
                if trial.fate == Fate::Survived { "everything still holds" } else { "the search ran out of budget" };
            warning.label(trial.mutation.span, format!("{change}, {result}"))
        })
    };
    open.chunk_by(|a, b| a.mutation.definition == b.mutation.definition).map(warning).collect()
}

impl Trial {
    fn catcher(&self) -> Option<&str> {
        (self.fate == Fate::Caught).then(|| self.report.name.as_deref().unwrap_or(verdict_name(self.report.verdict)))
    }

    fn error(&self) -> Option<&str> {
        let error = self.report.diagnostics.iter().find(|found| found.is_error());
        error.filter(|_| self.fate == Fate::Error).map(|error| &*error.message)
    }

    fn line(&self, sources: &Sources) -> String {
        let Mutation { span, definition, description, .. } = &self.mutation;
        let style = match self.fate {
            Fate::Caught => GOOD,
            Fate::Error | Fate::RemovesBehaviour | Fate::NoNewState | Fate::Accepted => FAINT,
            Fate::Survived => BAD,
            Fate::OutOfBudget => UNSURE,
        };
        let file = sources.file(span.file).path.file_name().unwrap_or_default().to_string_lossy();
        let cause = self
            .catcher()
            .or(self.error())
            .or(self.reason.as_deref().filter(|reason| !reason.is_empty()))
            .map(|cause| format!(" -> {cause}"))
            .unwrap_or_default();
        let text = format!("{file}:{} {definition}: {description}{cause}", sources.location(*span).line);
        format!("{style}{:13}{style:#}  {}\n", self.fate.word(), plain(&text))
    }

    fn json(&self, sources: &Sources) -> Json {
        let Mutation { change, span, definition, description, .. } = &self.mutation;
        let at = sources.location(*span);
        json!({
            "change": match change {
                Change::DropGuard => "drop-guard",
                Change::DropUpdate(_) => "drop-update",
                Change::Flip(_) => "flip",
            },
            "description": description,
            "definition": definition,
            "file": sources.file(span.file).path.to_string_lossy(),
            "line": at.line,
            "column": at.column,
            "fate": self.fate.word(),
            "caught_by": self.catcher(),
            "error": self.error(),
            "reason": self.reason,
            "distinct": self.report.counts.map(|counts| counts.distinct),
            "trace_states": self.report.trace.steps.len(),
        })
    }
}
