//! The Markdown table of a suite's results, and whether one still describes the specs.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use primed_engine::{Input, Inputs, Settings};
use primed_model::Goal;
use primed_text::Sources;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::expectation::found_text;
use super::file::{Job, Search};
use super::{Check, Checked, Standing};
use crate::load;

const HEADER: &str = "| Check | Expected | Result | Status | Distinct states | Depth | Trace | Model |\n\
                      | --- | --- | --- | --- | ---: | ---: | ---: | --- |\n";

/// Of a check's files, settings, expectation and inputs. It is the same wherever they are, and whatever ends their lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelHash(String);

impl ModelHash {
    /// `sources` holds what loading the check has read, and nothing else.
    pub fn new(check: &Check, sources: &Sources, inputs: &Inputs) -> Self {
        let demands = json!([check.request.goal == Goal::Test, check.expect.canonical()]);
        let digest = Sha256::new_with_prefix(load::digest(sources, &check.request)).chain_update(demands.to_string());
        // These count only where they are given, so that stored hashes stay right.
        let job = match &check.job {
            Job::Search(search) if *search == Search::default() => None,
            Job::Test { samples: None, seed: 0 } => None,
            Job::Search(search) => Some(json!(search)),
            Job::Test { samples, seed } => Some(json!({"tests": [samples, seed]})),
            Job::Run(runs) => Some(json!(runs)),
            Job::Prove(task) => Some(json!([task.any_size, task.lemmas])),
            Job::Replay { log, mapping } => {
                Some(json!({"log": lines_digest(log), "mapping": mapping.as_deref().map(lines_digest)}))
            }
        };
        let environment = (!check.environment.is_empty()).then(|| json!(check.environment));
        let digest = job.iter().chain(&environment).map(ToString::to_string).fold(digest, Sha256::chain_update);
        let digest = inputs.values().fold(digest, Sha256::chain_update).finalize();
        Self(digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// `None` for a file that cannot be read, which fails its check.
fn lines_digest(path: &Path) -> Option<Vec<u8>> {
    let mut lines = BufReader::new(File::open(path).ok()?).split(b'\n');
    let digest = lines.try_fold(Sha256::new(), |digest, line| {
        line.map(|line| digest.chain_update(line.trim_ascii_end()).chain_update("\n"))
    });
    Some(digest.ok()?.finalize().to_vec())
}

pub fn markdown(results: &[Checked]) -> String {
    results.iter().fold(HEADER.to_owned(), |table, result| table + &row(result))
}

fn row(Checked { check, report, standing, hash, .. }: &Checked) -> String {
    let figure =
        |figure: Option<u64>| figure.filter(|figure| *figure > 0).map(|figure| figure.to_string()).unwrap_or_default();
    let cells = [
        escaped(&check.name),
        escaped(&check.expect.text()),
        escaped(&found_text(check, report)),
        standing.word().to_owned(),
        report
            .counted
            .as_ref()
            .map_or_else(|| figure(report.counts.map(|counts| counts.distinct)), ToString::to_string),
        figure(report.counts.filter(|_| report.counted.is_none()).map(|counts| counts.depth)),
        figure(Some(report.trace.steps.len() as u64)),
        // A search that stopped early says nothing of this model, so its row is stale from the start.
        if *standing == Standing::Incomplete { String::new() } else { model_cell(hash, report.inputs.keys()) },
    ];
    format!("| {} |\n", cells.join(" | "))
}

const READING: &str = "` reading ";

fn model_cell<'a>(hash: &ModelHash, inputs: impl Iterator<Item = &'a Input>) -> String {
    match &inputs.collect::<Vec<_>>()[..] {
        [] => format!("`{}`", hash.text()),
        inputs => format!("`{}{READING}{}", hash.text(), escaped(&json!(inputs).to_string())),
    }
}

/// The inputs that a row names.
fn inputs_of(row: &str) -> Vec<Input> {
    let mut text = row.rsplit_once(READING).map_or("", |(_, rest)| rest.trim_end_matches(['|', ' '])).chars();
    let unescaped = std::iter::from_fn(|| text.next().and_then(|c| if c == '\\' { text.next() } else { Some(c) }));
    serde_json::from_str(&unescaped.collect::<String>()).unwrap_or_default()
}

fn escaped(text: &str) -> String {
    let mut cell = String::new();
    for c in text.chars() {
        match c {
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' | '@' | '#' | ':' => {
                cell.extend(['\\', c])
            }
            _ if c.is_control() => cell.push(' '),
            _ => cell.push(c),
        }
    }
    crate::output::plain(&cell)
}

/// Why the table does not describe these checks: one sentence for each row that is missing, outdated or left over.
pub fn staleness(table: &str, checks: &[(&Check, Arc<Sources>, Settings)]) -> Vec<String> {
    let below_header = table.lines().skip_while(|line| Some(line.trim_end()) != HEADER.lines().next()).skip(2);
    let mut rows: Vec<&str> = below_header.map(str::trim_end).take_while(|line| line.starts_with('|')).collect();
    let mut reasons = Vec::new();
    for (check, sources, host) in checks {
        let is_current = |row: &str| {
            let inputs: Inputs = inputs_of(row).into_iter().map(|input| (input.clone(), input.digest(host))).collect();
            row.ends_with(&format!("| {} |", model_cell(&ModelHash::new(check, sources, &inputs), inputs.keys())))
        };
        let start = format!("| {} |", escaped(&check.name));
        match rows.iter().position(|row| row.starts_with(&start)).map(|at| rows.remove(at)) {
            None => reasons.push(format!("`{}` has no row", check.name)),
            Some(row) if is_current(row) => {}
            Some(_) => reasons.push(format!("`{}` has changed since its row was written", check.name)),
        }
    }
    let name = |row: &str| row.trim_start_matches("| ").split(" | ").next().unwrap_or_default().to_owned();
    reasons.extend(rows.into_iter().map(|row| format!("the row `{}` is not in the suite", name(row))));
    reasons
}
