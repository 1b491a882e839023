//! From a command's flags to a model that is ready to run.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use primed_engine::{Access, Exec, Report, Settings, Verdict};
use primed_model::{Goal, Language, Model, Request, Stage};
use primed_text::{Diagnostic, Origin, Sources};
use sha2::Digest;

use crate::cli::{ModelArgs, ScopeArgs};
use crate::outcome::{Attempt, Outcome, Strictness, codes};
use crate::output::{self, Format};

/// What every command runs in.
#[derive(Clone)]
pub struct Context {
    pub format: Format,
    pub strictness: Strictness,
    /// Whether a spec is kept to its own folder.
    pub is_sandboxed: bool,
    pub interrupt: Arc<AtomicBool>,
}

fn folder_of(spec: Option<&Path>) -> std::path::PathBuf {
    spec.and_then(Path::parent).map(Path::to_owned).unwrap_or_default()
}

impl Context {
    pub fn access(&self, spec: Option<&Path>) -> Access {
        if self.is_sandboxed { Access::Within(folder_of(spec)) } else { Access::Everything }
    }
}

pub fn language_of(spec: &Path) -> Attempt<Language> {
    match spec.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "qnt" => Ok(Language::Quint),
        Some(extension) if extension == "tla" => Ok(Language::Tla),
        extension => {
            let diagnostic =
                Diagnostic::error(codes::UNKNOWN_LANGUAGE, format!("{} is not a .qnt or .tla file", spec.display()));
            let meant = ["tla", "qnt"]
                .map(|extension| spec.with_extension(extension))
                .into_iter()
                .find(|meant| meant.is_file());
            let config = if extension.is_some_and(|extension| extension == "cfg") {
                " A configuration goes after `--config`"
            } else {
                ""
            };
            Err(Outcome::refusal(Diagnostic {
                help: meant.map(|meant| format!("did you mean {}?{config}", meant.display())),
                ..diagnostic
            }))
        }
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
            folder: folder_of(spec),
            memory: usize::try_from(default_memory()).unwrap_or(usize::MAX),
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

    /// Loads the model, with these further expressions.
    pub fn load(&self, expressions: Vec<String>) -> Attempt<(Model, Arc<Sources>)> {
        load(language_of(&self.spec)?, &Request { expressions, ..self.request() })
    }
}

pub fn load(language: Language, request: &Request) -> Attempt<(Model, Arc<Sources>)> {
    let mut sources = Sources::default();
    let expressions = [&request.expressions[..], &request.sought, &request.constraints].concat();
    let whole = &Request { expressions, ..request.clone() };
    let loaded = match language {
        Language::Tla => primed_tla::load(&mut sources, whole),
        Language::Quint => primed_quint::load(&mut sources, whole),
    };
    match loaded {
        Ok(mut model) => {
            let sources = Arc::new(sources);
            crate::adjust::apply(request, &mut model, &sources)?;
            Ok((model, sources))
        }
        Err(failure) => {
            let verdict = if failure.stage == Stage::Static { Verdict::StaticError } else { Verdict::ConfigError };
            Err(Box::new(Outcome::new(Report::new(verdict, failure.diagnostics), Arc::new(sources), language)))
        }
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
    digest.finalize().into()
}

pub fn workers(asked: Option<u16>) -> usize {
    asked.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

pub fn default_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let memory = if total == 0 { 4 << 30 } else { total / 4 * 3 };
    // Much of an address space goes to stacks and to the allocator's reserve.
    #[cfg(unix)]
    let memory =
        rustix::process::getrlimit(rustix::process::Resource::As).current.map_or(memory, |limit| memory.min(limit / 3));
    memory
}
