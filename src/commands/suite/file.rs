//! The suite file: versioned TOML, read into one [`Check`] for each point of each sweep.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use primed_model::{Goal, Request};
use primed_text::{Diagnostic, FileId, Sources, Span};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::expectation::Expectation;
use crate::commands::prove::Task;
use crate::commands::symbolic::EngineName;
use crate::outcome::codes;
use crate::versioned::Format;

const FORMAT: Format = Format { noun: "suite", version: 1, code: codes::BAD_SUITE };
const MOST_CHECKS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Check {
    /// With the values of its sweep.
    pub name: String,
    pub request: Request,
    pub job: Job,
    pub timeout: Option<Duration>,
    pub environment: BTreeMap<String, String>,
    pub expect: Expectation,
    /// Its `expect` in the suite file.
    pub span: Span,
}

/// What is done with a check's model.
#[derive(Clone, Debug)]
pub enum Job {
    Search(Search),
    Run(Runs),
    Test { samples: Option<u64>, seed: u64 },
    Prove(Task),
    Replay { log: PathBuf, mapping: Option<PathBuf> },
}

/// The default is a search of all reachable states.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Search {
    pub reachable: Vec<String>,
    pub inductive_invariant: Option<String>,
    pub engine: Option<EngineName>,
    pub reduce: bool,
    pub max_steps: Option<u64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Runs {
    pub samples: u64,
    pub steps: u64,
    pub seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    check: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Spanned<String>,
    #[serde(default)]
    command: Command,
    spec: PathBuf,
    config: Option<PathBuf>,
    #[serde(default)]
    library: Vec<PathBuf>,
    main: Option<String>,
    init: Option<String>,
    step: Option<String>,
    #[serde(default)]
    invariants: Vec<String>,
    #[serde(default)]
    temporal: Vec<String>,
    deadlock: Option<bool>,
    #[serde(default)]
    any_size: Vec<String>,
    #[serde(default)]
    lemmas: Vec<String>,
    #[serde(default)]
    reachable: Vec<String>,
    inductive_invariant: Option<String>,
    engine: Option<EngineName>,
    #[serde(default)]
    reduce: bool,
    max_steps: Option<u64>,
    max_samples: Option<std::num::NonZero<u64>>,
    seed: Option<u64>,
    log: Option<PathBuf>,
    mapping: Option<PathBuf>,
    timeout: Option<Timeout>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    constants: BTreeMap<String, Constant>,
    #[serde(default)]
    sweep: BTreeMap<String, Spanned<Vec<Constant>>>,
    expect: Spanned<Expectation>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Command {
    #[default]
    Check,
    Run,
    Test,
    Prove,
    Replay,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Time")]
struct Timeout(Duration);

#[derive(Deserialize)]
#[serde(untagged, expecting = "seconds, or a time such as \"5m\"")]
enum Time {
    Seconds(f64),
    Text(String),
}

impl TryFrom<Time> for Timeout {
    type Error = String;

    fn try_from(time: Time) -> Result<Self, String> {
        match time {
            Time::Seconds(seconds) => crate::cli::duration(&seconds.to_string()),
            Time::Text(text) => crate::cli::duration(&text),
        }
        .map(Self)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an integer, a Boolean, or an expression in a string")]
enum Constant {
    Integer(i64),
    Boolean(bool),
    Expression(String),
}

/// Names, each with the text of its value.
type Constants = Vec<(String, String)>;

struct Reader<'a> {
    file: FileId,
    folder: &'a Path,
}

pub fn read(sources: &mut Sources, path: &Path) -> Result<Vec<Check>, Diagnostic> {
    let (suite, file) = FORMAT.read::<Suite>(sources, path)?;
    let reader = Reader { file, folder: path.parent().unwrap_or(Path::new("")) };
    let (mut checks, mut names) = (Vec::new(), HashSet::new());
    for entry in suite.check {
        reader.validate(&entry)?;
        for point in reader.points(&entry, MOST_CHECKS.saturating_sub(checks.len()))? {
            let check = reader.check(&entry, point);
            if !names.insert(check.name.clone()) {
                return Err(reader.error(format!("two checks are called `{}`", check.name), entry.name.span()));
            }
            checks.push(check);
        }
    }
    if checks.is_empty() {
        let error = reader.error("this suite has no checks", 0..0);
        return Err(error.help("add a `[[check]]` with a `name`, a `spec` and an `expect`"));
    }
    Ok(checks)
}

impl Reader<'_> {
    fn error(&self, message: impl Into<String>, range: Range<usize>) -> Diagnostic {
        FORMAT.error(message, self.file, range)
    }

    fn validate(&self, entry: &Entry) -> Result<(), Diagnostic> {
        let searches = entry.init.is_some()
            || entry.step.is_some()
            || entry.deadlock.is_some()
            || !(entry.invariants.is_empty() && entry.temporal.is_empty());
        if entry.command == Command::Test && searches {
            let message = "tests take no `init`, `step`, `invariants`, `temporal` or `deadlock`";
            return Err(self.error(message, entry.name.span()).help("put those in a check of their own"));
        }
        if entry.command != Command::Prove && !(entry.any_size.is_empty() && entry.lemmas.is_empty()) {
            let error = self.error("only a proof takes `any_size` and `lemmas`", entry.name.span());
            return Err(error.help("add `command = \"prove\"`"));
        }
        use Command::*;
        let keys: [(&str, bool, &[Command]); 13] = [
            ("reachable", !entry.reachable.is_empty(), &[Check]),
            ("inductive_invariant", entry.inductive_invariant.is_some(), &[Check]),
            ("engine", entry.engine.is_some(), &[Check]),
            ("reduce", entry.reduce, &[Check]),
            ("max_steps", entry.max_steps.is_some(), &[Check, Run]),
            ("max_samples", entry.max_samples.is_some(), &[Run, Test]),
            ("seed", entry.seed.is_some(), &[Run, Test]),
            ("log", entry.log.is_some(), &[Replay]),
            ("mapping", entry.mapping.is_some(), &[Replay]),
            ("invariants", !entry.invariants.is_empty(), &[Check, Run, Prove]),
            ("temporal", !entry.temporal.is_empty(), &[Check, Run, Prove]),
            ("deadlock", entry.deadlock.is_some(), &[Check, Run, Prove]),
            ("expect.line", entry.expect.get_ref().line.is_some(), &[Replay]),
        ];
        let misplaced = keys.into_iter().find(|(_, is_given, takers)| *is_given && !takers.contains(&entry.command));
        let message = match misplaced {
            Some((key, _, takers)) => {
                format!("`{key}` needs `command = \"{}\"`", format!("{:?}", takers[0]).to_lowercase())
            }
            None if entry.command == Replay && entry.log.is_none() => "a replay needs a `log`".to_owned(),
            None if entry.inductive_invariant.is_some() && !entry.reachable.is_empty() => {
                "`inductive_invariant` and `reachable` each need a check of their own".to_owned()
            }
            None => return Ok(()),
        };
        Err(self.error(message, entry.name.span()))
    }

    fn job(&self, entry: &Entry) -> Job {
        let (samples, seed) = (entry.max_samples.map(u64::from), entry.seed.unwrap_or(0));
        match entry.command {
            Command::Check => Job::Search(Search {
                reachable: entry.reachable.clone(),
                inductive_invariant: entry.inductive_invariant.clone(),
                engine: entry.engine,
                reduce: entry.reduce,
                max_steps: entry.max_steps,
            }),
            Command::Run => {
                Job::Run(Runs { samples: samples.unwrap_or(10_000), steps: entry.max_steps.unwrap_or(20), seed })
            }
            Command::Test => Job::Test { samples, seed },
            Command::Prove => {
                Job::Prove(Task { any_size: entry.any_size.clone(), lemmas: entry.lemmas.clone(), ..Task::default() })
            }
            Command::Replay => Job::Replay {
                log: self.folder.join(entry.log.clone().unwrap_or_default()),
                mapping: entry.mapping.as_ref().map(|mapping| self.folder.join(mapping)),
            },
        }
    }

    fn points(&self, entry: &Entry, room: usize) -> Result<Vec<Constants>, Diagnostic> {
        let mut points = vec![Constants::new()];
        for (name, values) in &entry.sweep {
            let problem = match values.get_ref().len() {
                _ if entry.constants.contains_key(name) => format!("`{name}` is under both `constants` and `sweep`"),
                0 => format!("the sweep of `{name}` has no values, so nothing would be checked"),
                count if count.saturating_mul(points.len()) > room => {
                    format!("a suite may have {MOST_CHECKS} checks at most")
                }
                _ => {
                    let extended = |point: &Constants| {
                        let with = |value| [&point[..], &[(name.clone(), entry.text_of(value))]].concat();
                        values.get_ref().iter().map(with).collect::<Vec<_>>()
                    };
                    points = points.iter().flat_map(extended).collect();
                    continue;
                }
            };
            return Err(self.error(problem, values.span()));
        }
        Ok(points)
    }

    fn check(&self, entry: &Entry, point: Constants) -> Check {
        let swept: Vec<String> = point.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let name = entry.name.get_ref();
        let fixed = entry.constants.iter().map(|(name, value)| (name.clone(), entry.text_of(value)));
        let request = Request {
            goal: if entry.command == Command::Test { Goal::Test } else { Goal::Explore },
            spec: Some(self.folder.join(&entry.spec)),
            config: entry.config.as_ref().map(|config| self.folder.join(config)),
            library: entry.library.iter().map(|folder| self.folder.join(folder)).collect(),
            main: entry.main.clone(),
            init: entry.init.clone(),
            step: entry.step.clone(),
            invariants: entry.invariants.clone(),
            properties: entry.temporal.clone(),
            constants: fixed.chain(point).collect(),
            deadlock: entry.deadlock,
            ..Request::default()
        };
        let job = self.job(entry);
        Check {
            name: if swept.is_empty() { name.clone() } else { format!("{name} ({})", swept.join(", ")) },
            request: if let Job::Prove(task) = &job { task.request(request) } else { request },
            job,
            timeout: entry.timeout.map(|timeout| timeout.0),
            environment: entry.env.clone(),
            expect: entry.expect.get_ref().clone(),
            span: Span::new(self.file, entry.expect.span()),
        }
    }
}

impl Entry {
    fn text_of(&self, constant: &Constant) -> String {
        let is_quint = self.spec.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("qnt"));
        match constant {
            Constant::Integer(number) => number.to_string(),
            Constant::Boolean(truth) if is_quint => truth.to_string(),
            Constant::Boolean(truth) => truth.to_string().to_uppercase(),
            Constant::Expression(text) => text.clone(),
        }
    }
}
