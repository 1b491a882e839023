//! `suite`: checks with expected results.

mod expectation;
pub mod file;
mod jobs;
mod junit;
mod table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use std::time::{Duration, Instant};

use clap::Args;
use primed_engine::{Report, Verdict};
use primed_model::Language;
use primed_text::{Diagnostic, Sources};
use serde_json::{Value as Json, json};

use super::batch::BatchArgs;

use crate::load::Context;
use crate::outcome::{Attempt, Outcome, Strictness, codes};
use crate::output::{self, BAD, Format, GOOD, Style, UNSURE, plain, summary};
use file::Check;
use table::ModelHash;

#[derive(Args)]
pub struct SuiteArgs {
    /// The checks, in TOML
    #[arg(default_value = "suite.toml")]
    file: PathBuf,
    /// Write the results as a Markdown table, with a hash of each model
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Search nothing, and fail if the table in this file is of other models or checks
    #[arg(long, value_name = "FILE", conflicts_with_all = ["markdown", "junit"])]
    check_table: Option<PathBuf>,
    /// Let the specs start programs
    #[arg(long)]
    allow_exec: bool,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Standing {
    Passed,
    Failed(String),
    Incomplete,
}

impl Standing {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed(_) => "failed",
            Self::Incomplete => "incomplete",
        }
    }
}

struct Checked<'a> {
    check: &'a Check,
    report: Report,
    standing: Standing,
    /// Each on one line, with its place.
    warnings: Vec<String>,
    hash: ModelHash,
    time: Duration,
    json: Json,
}

/// The checks of a suite file, and an outcome that can point into it.
pub fn open(path: &Path) -> Attempt<(Vec<Check>, Outcome)> {
    let mut sources = Sources::default();
    let checks = file::read(&mut sources, path);
    let outcome = |report| Outcome::new(report, Arc::new(sources), Language::Tla);
    match checks {
        Ok(checks) => Ok((checks, outcome(Report::default()))),
        Err(error) => Err(Box::new(outcome(Report::new(Verdict::ConfigError, vec![error])))),
    }
}

pub fn suite(args: &SuiteArgs, context: &Context) -> Attempt {
    let (checks, mut outcome) = open(&args.file)?;
    if let Some(path) = &args.check_table {
        return check_table(path, &checks, outcome, context);
    }
    let started = Instant::now();
    let results: Vec<Checked> = checks.iter().map(|check| run(check, args, context)).collect();
    let names = |word: &str| -> Vec<&str> {
        results.iter().filter(|result| result.standing.word() == word).map(|result| &*result.check.name).collect()
    };
    let (passed, failed, incomplete) = (names("passed"), names("failed"), names("incomplete"));
    let (verdict, style) = match (&failed[..], &incomplete[..]) {
        ([], []) => (Verdict::Ok, GOOD),
        ([], _) => (Verdict::Incomplete, UNSURE),
        _ => (Verdict::Failed, BAD),
    };
    outcome.report = Report::new(verdict, results.iter().filter_map(Checked::complaint).collect());
    let (word, seconds) = (crate::outcome::verdict_name(verdict), started.elapsed().as_secs_f64());
    let unfinished = if incomplete.is_empty() { String::new() } else { format!(", {} incomplete", incomplete.len()) };
    outcome.summary.headline = format!(
        "{style}{word}{style:#}: {} passed, {} failed{unfinished}, in {seconds:.2} s\n",
        passed.len(),
        failed.len()
    );
    outcome.wide_counts = results.iter().filter_map(|result| result.report.counted.clone()).collect();
    outcome.set("passed", passed);
    outcome.set("failed", failed);
    outcome.set("checks", results.iter().map(|result| result.json.clone()).collect::<Vec<_>>());
    if let Some(path) = &args.markdown {
        outcome.write(path, &table::markdown(&results));
    }
    if let Some(path) = &args.junit {
        outcome.write(path, &junit::xml(&args.file.to_string_lossy(), &results));
    }
    Ok(outcome)
}

fn run<'a>(check: &'a Check, args: &SuiteArgs, context: &Context) -> Checked<'a> {
    let started = Instant::now();
    let outcome = check.attempt(args, context).unwrap_or_else(|early| *early);
    let warnings: Vec<String> =
        outcome.warnings().map(|warning| output::diagnostic::one_line(warning, &outcome.sources)).collect();
    let standing = match outcome.report.verdict {
        Verdict::Incomplete => Standing::Incomplete,
        _ if let Some(mismatch) = check.expect.mismatch(&outcome) => Standing::Failed(mismatch),
        _ if context.strictness == Strictness::Strict && !warnings.is_empty() => {
            Standing::Failed(format!("`--strict` allows no warning, and it has {}", warnings.len()))
        }
        _ => Standing::Passed,
    };
    let (hash, time) = (ModelHash::new(check, &outcome.sources, &outcome.report.inputs), started.elapsed());
    let json = json!({
        "name": check.name,
        "status": standing.word(),
        "hash": hash.text(),
        "seconds": time.as_secs_f64(),
        "result": output::json::result(&outcome),
    });
    // A violation that is expected is no news.
    if standing != Standing::Passed || outcome.report.verdict == Verdict::Ok {
        context.annotate(&outcome);
    }
    if context.format == Format::Text {
        output::print(&progress_line(check, &standing, &outcome));
    }
    Checked { check, report: outcome.report, standing, warnings, hash, time, json }
}

/// With all that `check` would have shown, if the result is not the expected one.
fn progress_line(check: &Check, standing: &Standing, outcome: &Outcome) -> String {
    let report = &outcome.report;
    let result = plain(&expectation::found_text(check, report));
    let figure = match (report.trace.steps.len(), report.counts) {
        _ if let Some(events) = outcome.fields.get("events").and_then(Json::as_u64) => {
            format!(", after {}", summary::several(events, "event"))
        }
        _ if report.verdict == Verdict::Ok && matches!(check.job, file::Job::Run(_)) => String::new(),
        (0, _) if let Some(count) = &report.counted => format!(", {} states", summary::number(count)),
        (0, None) => String::new(),
        (0, Some(counts)) => format!(", {} states", summary::number(counts.distinct)),
        (states, _) => format!(", a trace of {states}"),
    };
    let warnings = || outcome.warnings().map(|warning| output::diagnostic::render(warning, &outcome.sources)).collect();
    let (style, detail) = match standing {
        Standing::Passed => (GOOD, warnings()),
        Standing::Failed(_) => (BAD, format!("\n{}", output::text(outcome, &Style::default()))),
        Standing::Incomplete => (UNSURE, warnings()),
    };
    format!("{style}{}{style:#}  {}: {result}{figure}\n{detail}", standing.word(), plain(&check.name))
}

impl Checked<'_> {
    fn complaint(&self) -> Option<Diagnostic> {
        let Standing::Failed(mismatch) = &self.standing else {
            let warnings = summary::several(self.warnings.len() as u64, "warning");
            let message = format!("the check `{}` has {warnings}", self.check.name);
            return (!self.warnings.is_empty()).then(|| Diagnostic::warning(codes::CHECK_WARNS, message));
        };
        let error = Diagnostic::error(codes::UNEXPECTED_RESULT, format!("the check `{}` failed", self.check.name));
        Some(error.label(self.check.span, mismatch))
    }
}

fn check_table(path: &Path, checks: &[Check], mut outcome: Outcome, context: &Context) -> Attempt {
    let mut sources = Sources::default();
    let file = sources.load(path).map_err(|error| Outcome::refusal(error.diagnostic(path)))?;
    let hashed = |check| Ok((check, Check::load(check)?.1, Check::scope(check).settings(Some(check.spec()), context)));
    let hashes = checks.iter().map(hashed).collect::<Attempt<Vec<_>>>()?;
    let reasons = table::staleness(&sources.file(file).text, &hashes);
    let name = plain(&path.to_string_lossy());
    if reasons.is_empty() {
        outcome.summary.headline = format!("{GOOD}ok{GOOD:#}: {name} is up to date\n");
    } else {
        let errors = reasons.into_iter().map(|reason| Diagnostic::error(codes::STALE_TABLE, reason));
        outcome.report = Report::new(Verdict::Failed, errors.collect());
        outcome.summary.headline = format!("{BAD}failed{BAD:#}: {name} is stale; write it again with `--markdown`\n");
    }
    Ok(outcome)
}
