//! `--watch`: runs a command again whenever a file of the model is saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use notify::{EventKind, RecursiveMode, Watcher};
use primed_model::Request;
use primed_text::{Diagnostic, Origin};

use super::finish;
use crate::cli::TraceArgs;
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};
use crate::output;

/// An editor saves in several steps.
const SETTLING: Duration = Duration::from_millis(40);

/// With its folder resolved, as the watcher reports it. The file itself need not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// The files of the model as far as it loads now, and whether it does.
fn files_of(request: &Request) -> (BTreeSet<PathBuf>, bool) {
    let spec = request.spec.clone().unwrap_or_default();
    let loaded = load::language_of(&spec).and_then(|language| load::load(language, request));
    let (sources, loads) = loaded.map_or_else(|failure| (failure.sources, false), |(_, sources)| (sources, true));
    let read = sources.files().filter(|(_, file)| file.origin == Origin::File).map(|(_, file)| file.path.clone());
    let config = request.config.clone().unwrap_or_else(|| spec.with_extension("cfg"));
    (read.chain([spec, config]).filter_map(|path| resolved(&path)).collect(), loads)
}

/// The command must stop when the context is interrupted.
pub fn watch(request: &Request, traces: &TraceArgs, context: &Context, command: impl Fn() -> Attempt) -> u8 {
    let files = Arc::new(Mutex::new((BTreeSet::new(), false)));
    let (saved, saves) = mpsc::channel();
    let (watched, interrupt) = (files.clone(), context.interrupt.clone());
    let on_event = move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        let (files, loads) = &*watched.lock().unwrap_or_else(PoisonError::into_inner);
        // A model that does not load may be waiting for a file that it does not have yet.
        let matters = |path: &PathBuf| files.contains(path) || (!loads && load::language_of(path).is_ok());
        if !matches!(event.kind, EventKind::Access(_)) && event.paths.iter().any(matters) {
            interrupt.store(true, Ordering::Relaxed);
            let _ = saved.send(());
        }
    };
    let refuse = |error: notify::Error| {
        finish(
            Err(Outcome::refusal(Diagnostic::error(codes::USAGE, format!("cannot watch the files: {error}")))),
            context,
            traces,
        )
    };
    let mut watcher = match notify::recommended_watcher(on_event) {
        Ok(watcher) => watcher,
        Err(error) => return refuse(error),
    };
    loop {
        let current = files_of(request);
        if current.0.is_empty() {
            return finish(command(), context, traces);
        }
        if let Err(error) = current
            .0
            .iter()
            .filter_map(|file| file.parent())
            .try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))
        {
            return refuse(error);
        }
        *files.lock().unwrap_or_else(PoisonError::into_inner) = current;
        context.interrupt.store(false, Ordering::Relaxed);
        let attempt = command();
        if saves.try_recv().is_err() {
            output::clear_screen(context.format);
            finish(attempt, context, traces);
            output::print_error("Watching for changes. Ctrl-C ends.\n");
            if saves.recv().is_err() {
                return 0;
            }
        }
        while saves.recv_timeout(SETTLING).is_ok() {}
    }
}
