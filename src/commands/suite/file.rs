//! The suite file: versioned TOML, read into one [`Check`] for each point of each sweep.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use primed_model::{Goal, Request};
use primed_text::{Diagnostic, FileId, Sources, Span};
use serde::Deserialize;
use toml::Spanned;

use super::expectation::Expectation;
use crate::commands::prove::Task;
use crate::outcome::codes;

const VERSION: i64 = 1;
const MOST_CHECKS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Check {
    /// With the values of its sweep.
    pub name: String,
    pub request: Request,
    /// If it is a proof, and not a search.
    pub proof: Option<Task>,
    pub expect: Expectation,
    /// Its `expect` in the suite file.
    pub span: Span,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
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
    constants: BTreeMap<String, Constant>,
    #[serde(default)]
    sweep: BTreeMap<String, Spanned<Vec<Constant>>>,
    expect: Spanned<Expectation>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Command {
    #[default]
    Check,
    Test,
    Prove,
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
    let file = sources.load(path).map_err(|error| error.diagnostic(path))?;
    let reader = Reader { file, folder: path.parent().unwrap_or(Path::new("")) };
    let (mut checks, mut names) = (Vec::new(), HashSet::new());
    for entry in reader.parse(&sources.file(file).text)?.check {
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
        Diagnostic::error(codes::BAD_SUITE, message).label(Span::new(self.file, range), "here")
    }

    /// The version comes first, because a later one may have keys that this one lacks.
    fn parse(&self, text: &str) -> Result<Suite, Diagnostic> {
        let explain = |error: toml::de::Error| self.error(error.message().trim(), error.span().unwrap_or(0..0));
        match toml::from_str::<Header>(text).map_err(explain)?.version {
            Some(version) if *version.get_ref() == VERSION => toml::from_str(text).map_err(explain),
            Some(version) => {
                let message =
                    format!("this suite has version {}, and primed reads version {VERSION}", version.get_ref());
                Err(self.error(message, version.span()))
            }
            None => {
                Err(self.error("this suite has no version", 0..0).help(format!("start it with `version = {VERSION}`")))
            }
        }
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
        Ok(())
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
        let task = Task { any_size: entry.any_size.clone(), lemmas: entry.lemmas.clone(), ..Task::default() };
        let proof = (entry.command == Command::Prove).then_some(task);
        Check {
            name: if swept.is_empty() { name.clone() } else { format!("{name} ({})", swept.join(", ")) },
            request: proof.iter().fold(request, |request, task| task.request(request)),
            proof,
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
