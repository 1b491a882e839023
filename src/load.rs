//! From a command's flags to a model that is ready to run.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use primed_engine::codes::INCOMPLETE;
use primed_engine::{Access, Exec, Settings, Verdict};
use primed_model::{Goal, Model, Request};
use primed_text::{Diagnostic, Origin, Sources};
use sha2::Digest;

use crate::cli::{ModelArgs, ScopeArgs};
use crate::library::Spec;
use crate::library::load::folder_of;
pub use crate::library::load::{default_memory, language_of, load, workers};
use crate::outcome::{Attempt, Outcome, Strictness};
use crate::output::{self, Format};

/// What every command runs in.
#[derive(Clone)]
pub struct Context {
    pub format: Format,
    pub strictness: Strictness,
    /// Whether a spec is kept to its own folder.
    pub is_sandboxed: bool,
    /// Whether diagnostics are also written as annotations of GitHub Actions.
    pub annotates: bool,
    pub interrupt: Arc<AtomicBool>,
}

impl Context {
    pub fn annotate(&self, outcome: &Outcome) {
        for diagnostic in outcome.report.diagnostics.iter().filter(|_| self.annotates) {
            output::print_error(&output::annotations::command(diagnostic, &outcome.sources));
        }
    }

    /// Stops the work at the limit, and says so in its outcome. The clock does not stop what comes after it.
    pub fn within(&self, limit: Option<Duration>, work: impl FnOnce() -> Attempt) -> Attempt {
        let (mut attempt, is_late) = primed_engine::within(limit, &self.interrupt, work);
        if let Some(limit) = limit.filter(|_| is_late) {
            self.interrupt.store(false, Ordering::Relaxed);
            if let Ok(Outcome { report, .. }) = &mut attempt
                && report.verdict == Verdict::Incomplete
            {
                let message = format!("the run stopped at the limit of {}", humantime::format_duration(limit));
                report.diagnostics.retain(|found| found.code != INCOMPLETE);
                report.diagnostics.push(Diagnostic::note(INCOMPLETE, message));
            }
        }
        attempt
    }

    pub fn access(&self, spec: Option<&Path>) -> Access {
        if self.is_sandboxed { Access::Within(folder_of(spec)) } else { Access::Everything }
    }
}

/// Quint's flags take several names with commas between them.
fn split_names(texts: &[&Vec<String>]) -> Vec<String> {
    let is_names = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_:!, ".contains(c));
    let split = |text: &String| match is_names(text) {
        true => text.split(',').map(|name| name.trim().to_owned()).collect(),
        false => vec![text.clone()],
    };
    texts.iter().copied().flatten().flat_map(split).collect()
}

impl ScopeArgs {
    pub fn request(&self, goal: Goal, spec: Option<&Path>) -> Request {
        Request {
            goal,
            spec: spec.map(Path::to_owned),
            config: self.config.clone(),
            library: self.library.clone(),
            main: self.main.clone(),
            constants: self.constants.clone(),
            ..Request::default()
        }
    }

    pub fn settings(&self, spec: Option<&Path>, context: &Context) -> Settings {
        let format = context.format;
        Settings {
            seed: self.seed.unwrap_or(0),
            exec: if self.allow_exec { Exec::Allowed } else { Exec::Refused },
            access: context.access(spec),
            environment: self.environment.clone(),
            folder: folder_of(spec),
            memory: default_memory(),
            host: None,
            interrupt: context.interrupt.clone(),
            print: Arc::new(move |line| output::print_from_spec(line, format)),
        }
    }

    /// The seed that was given, or else one that differs from run to run.
    pub fn seed_or_random(&self) -> u64 {
        use std::hash::BuildHasher;
        self.seed.unwrap_or_else(|| std::hash::RandomState::new().hash_one(()) >> 16)
    }
}

impl ModelArgs {
    pub fn request(&self) -> Request {
        Request {
            init: self.init.clone(),
            step: self.step.clone(),
            invariants: split_names(&[&self.invariant, &self.invariants]),
            no_invariants: self.no_invariant,
            sought: self.sought.clone(),
            constraints: split_names(&[&self.state_constraints]),
            allows_false_assumptions: self.allow_false_assume,
            properties: split_names(&[&self.temporal]),
            deadlock: (self.deadlock || self.no_deadlock).then_some(self.deadlock),
            ..self.scope.request(Goal::Explore, Some(&self.spec))
        }
    }

    /// The spec, with these further expressions.
    pub fn spec(&self, expressions: Vec<String>, context: &Context) -> Spec {
        Spec::of(Request { expressions, ..self.request() }, self.scope.settings(Some(&self.spec), context))
    }

    /// Loads the model, with these further expressions.
    pub fn load(&self, expressions: Vec<String>) -> Attempt<(Model, Arc<Sources>)> {
        load(language_of(&self.spec)?, &Request { expressions, ..self.request() })
    }
}

/// A digest of the user's files and of the flags that change the model. Paths and line endings play no part.
pub fn digest(sources: &Sources, request: &Request) -> [u8; 32] {
    let mut files: Vec<String> = sources
        .files()
        .filter(|(_, file)| file.origin == Origin::File)
        .map(|(_, file)| file.text.replace("\r\n", "\n"))
        .collect();
    files.sort();
    let Request { main, init, step, invariants, properties, constants, deadlock, .. } = request;
    let model = serde_json::json!([files, main, init, step, invariants, properties, constants, deadlock]);
    let mut digest = sha2::Sha256::new_with_prefix(model.to_string());
    // These count only where they are given, so that stored digests stay right.
    if request.no_invariants || !request.sought.is_empty() || !request.constraints.is_empty() {
        digest.update(serde_json::json!([request.no_invariants, request.sought, request.constraints]).to_string());
    }
    if !request.ctl.is_empty() {
        digest.update(serde_json::json!({ "ctl": request.ctl }).to_string());
    }
    digest.finalize().into()
}
