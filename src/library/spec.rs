//! Where a spec is, and what is to hold of it.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use primed_engine::{Access, Exec, Settings};
use primed_model::{Goal, Request};
use primed_text::{Diagnostic, LoadError, MAX_FILE_BYTES, Origin, Sources};

use super::{Error, Model, load, on_large_stack};
use crate::outcome::{Attempt, Outcome, codes};

/// A spec in Quint or TLA+, and what is to hold of it. Nothing is read until it is [loaded](Self::load).
///
/// Each method does what the flag of `primed check` does, and the defaults are the command's: a `.tla` file uses the
/// `.cfg` file beside it, and a `.qnt` file uses `init`, `step` and the invariants that it declares.
#[derive(Clone)]
#[must_use]
pub struct Spec {
    request: Request,
    texts: Vec<(PathBuf, String)>,
    settings: Settings,
}

/// `./Queue.tla` and `Queue.tla` must name the same text.
fn plainly(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().filter(|part| *part != Component::CurDir).collect()
}

impl Spec {
    /// The spec in a `.qnt` or `.tla` file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = plainly(path);
        let folder = load::folder_of(Some(&path));
        let settings = Settings { folder, memory: load::default_memory(), ..Settings::default() };
        Self::of(Request { goal: Goal::Explore, spec: Some(path), ..Request::default() }, settings)
    }

    /// A spec that is read as if it were saved at `path`, whose extension gives its language. Nothing is written.
    ///
    /// So it may use the modules and the configuration that are on disk beside that path.
    pub fn text(path: impl AsRef<Path>, text: impl Into<String>) -> Self {
        Self::file(&path).module_text(path, text)
    }

    pub(crate) fn of(request: Request, settings: Settings) -> Self {
        Self { request, texts: Vec::new(), settings }
    }

    /// Another module, which is read as if it were saved at `path`, in place of any file there.
    ///
    /// It is an error if the spec does not use it, so that a misspelt path cannot change what is checked.
    pub fn module_text(mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Self {
        self.texts.push((plainly(path), text.into()));
        self
    }

    /// The file with the TLC configuration, as `--config`.
    pub fn config_file(mut self, path: impl AsRef<Path>) -> Self {
        self.request.config = Some(plainly(path));
        self
    }

    /// The text of the TLC configuration.
    pub fn config_text(self, text: impl Into<String>) -> Self {
        let path = self.path().with_extension("cfg");
        self.config_file(&path).module_text(path, text)
    }

    /// Adds a folder to search for modules, as `--library`.
    pub fn library(mut self, folder: impl AsRef<Path>) -> Self {
        self.request.library.push(plainly(folder));
        self
    }

    /// The main module, as `--main`.
    pub fn main(mut self, module: impl Into<String>) -> Self {
        self.request.main = Some(module.into());
        self
    }

    /// Sets or overrides a constant with an expression in the spec's language, as `--const`.
    pub fn constant(mut self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.request.constants.push((name.into(), expression.into()));
        self
    }

    /// The name of the initial predicate, as `--init`.
    pub fn init(mut self, name: impl Into<String>) -> Self {
        self.request.init = Some(name.into());
        self
    }

    /// The name of the step, as `--step`.
    pub fn step(mut self, name: impl Into<String>) -> Self {
        self.request.step = Some(name.into());
        self
    }

    /// Adds a name or an expression that must hold in every state, as `--invariant`.
    ///
    /// The invariants and properties that are given here take the place of the configuration's.
    pub fn invariant(mut self, expression: impl Into<String>) -> Self {
        self.request.invariants.push(expression.into());
        self
    }

    /// Adds a name or a formula that must hold of every behaviour, as `--temporal`.
    ///
    /// The invariants and properties that are given here take the place of the configuration's.
    pub fn temporal(mut self, formula: impl Into<String>) -> Self {
        self.request.properties.push(formula.into());
        self
    }

    /// Adds a condition outside which a state is not counted, checked or explored, as `--state-constraints`.
    pub fn state_constraint(mut self, expression: impl Into<String>) -> Self {
        self.request.constraints.push(expression.into());
        self
    }

    /// Whether a state without a successor is a violation. By default it is in TLA+, and is not in Quint.
    pub fn check_deadlock(mut self, is_violation: bool) -> Self {
        self.request.deadlock = Some(is_violation);
        self
    }

    /// Lets the spec use only the files under its own folder, and no environment variable or program, as `--sandbox`.
    ///
    /// Without this, a TLA+ spec can read and write whatever the process can.
    pub fn sandbox(mut self) -> Self {
        self.settings.access = Access::Within(self.settings.folder.clone());
        self
    }

    /// Lets the spec start programs, as `--allow-exec`.
    pub fn allow_exec(mut self) -> Self {
        self.settings.exec = Exec::Allowed;
        self
    }

    /// Takes each line that the spec prints, on any thread of a run. Otherwise the lines are dropped.
    pub fn on_print(mut self, print: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.settings.print = Arc::new(print);
        self
    }

    /// Reads the spec, and makes every static check.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, or the spec, its configuration or an expression given here is wrong.
    pub fn load(&self) -> Result<Model, Error> {
        on_large_stack(|| self.lower().map_err(|failure| Error::of(&failure)))
    }

    pub(crate) fn lower(&self) -> Attempt<Model> {
        let (language, mut sources) = (load::language_of(self.path())?, Sources::default());
        for (path, text) in &self.texts {
            if text.len() as u64 > MAX_FILE_BYTES {
                return Err(Outcome::refusal(LoadError::TooLarge.diagnostic(path)));
            }
            sources.overlay(path, text.strip_prefix('\u{feff}').unwrap_or(text));
        }
        let (lowered, sources) = load::load_from(sources, language, &self.request)?;
        let is_read = |path: &Path| sources.files().any(|(_, file)| file.origin == Origin::File && file.path == path);
        if let Some((unused, _)) = self.texts.iter().find(|(path, _)| !is_read(path)) {
            let message = format!("the text of {} was given, but the spec does not use it", unused.display());
            let error = Diagnostic::error(codes::USAGE, message);
            return Err(Outcome::refusal(error.help("give a module the path at which the spec would find its file")));
        }
        Ok(Model { lowered, sources, settings: self.settings.clone() })
    }

    fn path(&self) -> &Path {
        self.request.spec.as_deref().unwrap_or(Path::new(""))
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spec").field("path", &self.path()).finish_non_exhaustive()
    }
}
