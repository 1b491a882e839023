//! `compare`: the same model in primed and in the user's TLC.

mod answer;
mod input;
mod java;
mod transcript;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use clap::Args;
use primed_engine::{Report, Verdict};
use primed_model::{Language, Request};
use primed_text::Diagnostic;
use serde_json::{Map, Value as Json, json};

use super::batch::BatchArgs;
use super::suite;
use crate::cli::ModelArgs;
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, Strictness, codes, exit_code};
use crate::output::{self, BAD, Format, GOOD, STRONG, Style, UNSURE, plain, summary};
use answer::{Answer, Aspect};
use java::Tlc;

#[derive(Args)]
pub struct CompareArgs {
    /// TLC's tla2tools.jar, or a class path
    #[arg(long, value_name = "JAR", env = "TLA2TOOLS_JAR")]
    tlc_jar: Option<OsString>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn compare(args: &CompareArgs, context: &Context) -> Attempt {
    if context.is_sandboxed {
        return Err(Outcome::refusal(primed_text::Diagnostic::error(
            crate::codes::USAGE,
            "`compare` runs TLC, which `--sandbox` cannot confine",
        )));
    }
    let tlc = Tlc::find(args.tlc_jar.as_deref()).map_err(Outcome::refusal)?;
    let comparer = Comparer { args, context, tlc };
    match args.model.spec.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        true => comparer.suite(),
        false => comparer.model(&args.model.request()),
    }
}

struct Comparer<'a> {
    args: &'a CompareArgs,
    context: &'a Context,
    tlc: Tlc,
}

impl Comparer<'_> {
    fn model(&self, request: &Request) -> Attempt {
        let (started, spec) = (Instant::now(), request.spec.clone().unwrap_or_default());
        let language = load::language_of(&spec)?;
        let (model, sources) = load::load(language, request)?;
        let input = input::of(&model, &sources, request)?;
        let report = self.args.batch.search(model, &sources, self.args.model.scope.settings(Some(&spec), self.context));
        if report.verdict == Verdict::Incomplete {
            let mut outcome = Outcome::new(report, sources, language);
            outcome.summary.headline =
                format!("{UNSURE}incomplete{UNSURE:#}: primed stopped early, so TLC was not run\n");
            return Ok(outcome);
        }
        let ours = Answer::of(&report, started.elapsed());
        let theirs =
            self.tlc.check(&input, self.args.batch.timeout, &self.context.interrupt).map_err(Outcome::refusal)?;
        let is_finished = theirs.verdict != Verdict::Incomplete;
        let differences = if is_finished { ours.differences(&theirs, language) } else { Vec::new() };
        let (verdict, closing) = match &differences[..] {
            _ if !is_finished => (Verdict::Incomplete, format!("{UNSURE}incomplete{UNSURE:#}: TLC stopped early")),
            [] => (Verdict::Ok, format!("{GOOD}ok{GOOD:#}: primed and TLC agree")),
            _ => {
                let titles: Vec<&str> = differences.iter().map(|aspect| aspect.title()).collect();
                (Verdict::Failed, format!("{BAD}failed{BAD:#}: primed and TLC disagree on {}", titles.join(", ")))
            }
        };
        let warnings = report.diagnostics.into_iter().filter(Diagnostic::is_warning).collect();
        let mut outcome = Outcome::new(Report::new(verdict, warnings), sources, language);
        outcome.summary.table = table(&ours, &theirs, &differences) + "\n";
        outcome.summary.headline = closing + "\n";
        outcome.set("primed", json_of(&ours));
        outcome.set("tlc", json_of(&theirs));
        outcome.set("differences", differences.iter().map(|aspect| aspect.key()).collect::<Vec<_>>());
        Ok(outcome)
    }

    fn suite(&self) -> Attempt {
        let Request { config, main, init, step, deadlock, library, invariants, properties, constants, .. } =
            self.args.model.request();
        let has_lists = !(library.is_empty() && invariants.is_empty() && properties.is_empty() && constants.is_empty());
        let ModelArgs { no_invariant, allow_false_assume, state_constraints, .. } = &self.args.model;
        let is_adjusted = *no_invariant || *allow_false_assume || !state_constraints.is_empty();
        if has_lists || is_adjusted || config.is_some() || main.or(init).or(step).is_some() || deadlock.is_some() {
            let error =
                Diagnostic::error(codes::USAGE, "a suite says itself what to check, so it takes no flags of a model");
            return Err(Outcome::refusal(error));
        }
        let (checks, mut outcome) = suite::open(&self.args.model.spec)?;
        let (searches, tests): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.is_plain_search());
        if searches.is_empty() {
            return Err(Outcome::refusal(Diagnostic::error(
                codes::USAGE,
                "this suite has no plain search, which is all that TLC can run",
            )));
        }
        let (mut verdicts, mut results) = (Vec::new(), Vec::new());
        for check in searches {
            let mut compared = match self.context.interrupt.load(Ordering::Relaxed) {
                true => Outcome::new(Report::new(Verdict::Incomplete, Vec::new()), Arc::default(), Language::Tla),
                false => self.model(&check.request).unwrap_or_else(|early| *early),
            };
            compared.judge(self.context.strictness);
            if self.context.format == Format::Text {
                output::print(&format!(
                    "{STRONG}{}{STRONG:#}\n{}\n",
                    plain(&check.name),
                    output::text(&compared, &Style::default())
                ));
            }
            verdicts.push(compared.report.verdict);
            results.push(json!({"name": check.name, "result": output::json::result(&compared)}));
        }
        let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
        let (agreed, disagreed) = (count(Verdict::Ok), count(Verdict::Failed));
        // A disagreement matters most, then an error, then a search that stopped.
        let worst = verdicts
            .iter()
            .copied()
            .filter(|verdict| *verdict != Verdict::Ok)
            .min_by_key(|verdict| exit_code(*verdict));
        outcome.report.verdict = worst.unwrap_or(Verdict::Ok);
        let failing = if self.context.strictness == Strictness::Strict { "disagree or warn" } else { "disagree" };
        let (unsettled, skipped) = (verdicts.len() - agreed - disagreed, tests.len());
        outcome.summary.details = format!(
            "{agreed} agree, {disagreed} {failing}, {unsettled} could not be compared, {skipped} tests skipped\n"
        );
        outcome.set("checks", results);
        Ok(outcome)
    }
}

fn json_of(answer: &Answer) -> Json {
    let mut fields: Map<String, Json> =
        Aspect::ALL.into_iter().filter_map(|aspect| Some((aspect.key().to_owned(), answer.get(aspect)?))).collect();
    fields.extend(answer.error.clone().map(|error| ("error".to_owned(), error.into())));
    fields.insert("seconds".to_owned(), answer.time.as_secs_f64().into());
    fields.into()
}

fn table(ours: &Answer, theirs: &Answer, differences: &[Aspect]) -> String {
    let cell = |value: Option<Json>| match value {
        Some(Json::String(text)) => plain(&text),
        other => other.and_then(|number| number.as_u64()).map_or("-".to_owned(), summary::number),
    };
    let width = cell(ours.get(Aspect::Property)).chars().count().clamp(16, 60);
    let row = |title: &str, left: &str, right: &str| format!("{title:19}  {left:>width$}  {right:>width$}");
    let mut text = format!("{STRONG}{}{STRONG:#}\n", row("", "primed", "TLC, 1 worker"));
    for aspect in Aspect::ALL.into_iter().filter(|aspect| ours.get(*aspect).or(theirs.get(*aspect)).is_some()) {
        let mark = if differences.contains(&aspect) { format!("  {BAD}differs{BAD:#}") } else { String::new() };
        text += &format!("{}{mark}\n", row(aspect.title(), &cell(ours.get(aspect)), &cell(theirs.get(aspect))));
    }
    let [left, right] = [ours, theirs].map(|answer| format!("{:.2} s", answer.time.as_secs_f64()));
    text += &(row("time", &left, &right) + "\n");
    for (checker, answer) in [("primed", ours), ("TLC", theirs)] {
        text.extend(answer.error.iter().map(|error| format!("\n{checker} said: {}\n", plain(error))));
    }
    text
}
