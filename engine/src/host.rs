//! The host of a spec that runs on this computer.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use primed_system::{Exit, Host, WriteMode};

use crate::limits::DEFAULT_MEMORY;

/// Whether a spec may start programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exec {
    #[default]
    Refused,
    Allowed,
}

/// What a spec may read and write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Whatever the user may.
    #[default]
    Everything,
    /// The files under this folder, and no environment or program.
    Within(PathBuf),
}

#[derive(Clone)]
pub struct Settings {
    pub seed: u64,
    pub exec: Exec,
    pub access: Access,
    /// Variables that stand in for, or beside, those of the process.
    pub environment: BTreeMap<String, String>,
    /// Where the relative paths of a spec's input and output start.
    pub folder: PathBuf,
    /// In bytes. A run that outgrows it ends as incomplete.
    pub memory: usize,
    /// What the spec touches in place of this computer.
    pub host: Option<Arc<dyn Host>>,
    /// Ends the run once it is set.
    pub interrupt: Arc<AtomicBool>,
    /// Takes each line that the spec prints.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Self {
        let (exec, access, environment, folder, interrupt) = Default::default();
        Self {
            seed: 0,
            exec,
            access,
            environment,
            folder,
            memory: DEFAULT_MEMORY,
            host: None,
            interrupt,
            print: Arc::new(|_| ()),
        }
    }
}

fn forbidden(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("with `--sandbox`, {why}"))
}

/// Where a path leads once its links are followed, as far as it exists. `None` if that cannot be told.
fn resolved(path: &Path) -> Option<PathBuf> {
    if path.symlink_metadata().is_ok() {
        return path.canonicalize().ok();
    }
    let Component::Normal(name) = path.components().next_back()? else { return None };
    Some(resolved(path.parent()?)?.join(name))
}

impl Settings {
    fn path(&self, path: &str) -> io::Result<PathBuf> {
        let path = Path::new(".").join(&self.folder).join(path);
        let Access::Within(root) = &self.access else { return Ok(path) };
        let root = Path::new(".").join(root).canonicalize()?;
        resolved(&path)
            .filter(|path| path.starts_with(root))
            .ok_or_else(|| forbidden("a spec may use only the files under its own folder"))
    }
}

impl Host for Settings {
    fn read(&self, path: &str) -> io::Result<String> {
        std::fs::read_to_string(self.path(path)?)
    }

    fn exists(&self, path: &str) -> io::Result<bool> {
        Ok(self.path(path)?.exists())
    }

    /// Like TLC, it makes the folders on the way.
    fn write(&self, path: &str, text: &str, mode: WriteMode) -> io::Result<()> {
        let path = self.path(path)?;
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let appends = mode == WriteMode::Append;
        std::fs::File::options()
            .create(true)
            .write(true)
            .append(appends)
            .truncate(!appends)
            .open(path)?
            .write_all(text.as_bytes())
    }

    fn environment(&self, name: Option<&str>) -> io::Result<Vec<(String, String)>> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        let all = inherited.filter(|(name, _)| !self.environment.contains_key(name)).chain(self.environment.clone());
        let all = all.filter(|_| self.access == Access::Everything);
        Ok(all.filter(|(own, _)| name.is_none_or(|name| name == own)).collect())
    }

    fn execute(&self, command: &[&str], environment: &[(&str, String)]) -> io::Result<Exit> {
        let (program, args) = match (&self.access, self.exec) {
            (Access::Within(_), _) => return Err(forbidden("a spec may start no program")),
            (_, Exec::Refused) => return Err(io::ErrorKind::Unsupported.into()),
            _ => command.split_first().ok_or(io::ErrorKind::InvalidInput)?,
        };
        let mut process = Command::new(program);
        process
            .args(args)
            .envs(&self.environment)
            .envs(environment.iter().cloned())
            .current_dir(Path::new(".").join(&self.folder));
        let output = process.stdin(Stdio::null()).output()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Exit { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    fn now(&self) -> Duration {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    fn print(&self, line: &str) {
        (self.print)(line);
    }
}
