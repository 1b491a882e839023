//! From a request to a lowered model, and what this machine has to run it with.

use std::path::Path;
use std::sync::Arc;

use primed_engine::{Report, Verdict};
use primed_model::{Language, Model, Request, Stage};
use primed_text::{Diagnostic, Sources};

use crate::outcome::{Attempt, Outcome, codes};

pub fn folder_of(spec: Option<&Path>) -> std::path::PathBuf {
    spec.and_then(Path::parent).map(Path::to_owned).unwrap_or_default()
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

pub fn load(language: Language, request: &Request) -> Attempt<(Model, Arc<Sources>)> {
    load_from(Sources::default(), language, request)
}

/// The sources may have texts that stand in for files.
pub fn load_from(mut sources: Sources, language: Language, request: &Request) -> Attempt<(Model, Arc<Sources>)> {
    let expressions = [&request.expressions[..], &request.sought, &request.constraints].concat();
    let whole = &Request { expressions, ..request.clone() };
    let loaded = match language {
        Language::Tla => primed_tla::load(&mut sources, whole),
        Language::Quint => primed_quint::load(&mut sources, whole),
    };
    match loaded {
        Ok(mut model) => {
            let sources = Arc::new(sources);
            super::adjust::apply(request, &mut model, &sources)?;
            Ok((model, sources))
        }
        Err(failure) => {
            let verdict = if failure.stage == Stage::Static { Verdict::StaticError } else { Verdict::ConfigError };
            Err(Box::new(Outcome::new(Report::new(verdict, failure.diagnostics), Arc::new(sources), language)))
        }
    }
}

pub fn workers(asked: Option<u16>) -> usize {
    asked.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

pub fn default_memory() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let memory = if total == 0 { 4 << 30 } else { total / 4 * 3 };
    // Much of an address space goes to stacks and to the allocator's reserve.
    #[cfg(unix)]
    let memory =
        rustix::process::getrlimit(rustix::process::Resource::As).current.map_or(memory, |limit| memory.min(limit / 3));
    usize::try_from(memory).unwrap_or(usize::MAX)
}
