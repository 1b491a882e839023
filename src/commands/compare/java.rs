//! Runs the user's TLC on files in a temporary folder, where it also keeps its states.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use primed_engine::Verdict;
use primed_text::Diagnostic;

use super::answer::Answer;
use super::input::Input;
use super::transcript;
use crate::outcome::codes;

const HOW_TO_GET: &str = "download tla2tools.jar from https://github.com/tlaplus/tlaplus/releases, \
                          and name it with `--tlc-jar` or in TLA2TOOLS_JAR";
const POLL: Duration = Duration::from_millis(5);
const LINES_QUOTED: usize = 8;

pub struct Tlc {
    class_path: OsString,
}

/// TLC may run in another folder, so relative paths would lose their meaning.
fn absolute_list(paths: impl IntoIterator<Item = PathBuf>) -> io::Result<OsString> {
    let paths = paths.into_iter().filter(|path| !path.as_os_str().is_empty());
    std::env::join_paths(paths.map(std::path::absolute).collect::<io::Result<Vec<_>>>()?).map_err(io::Error::other)
}

fn cannot_run(error: io::Error) -> Diagnostic {
    Diagnostic::error(codes::NO_TLC, format!("cannot run TLC: {error}"))
}

impl Tlc {
    /// Takes a jar, or a class path.
    pub fn find(given: Option<&OsStr>) -> Result<Self, Diagnostic> {
        let missing = |message| Diagnostic::error(codes::NO_TLC, message).help(HOW_TO_GET);
        let given = given
            .filter(|given| !given.is_empty())
            .ok_or_else(|| missing("there is no TLC to compare with".to_owned()))?;
        if !std::env::split_paths(given).any(|entry| entry.exists() || entry.ends_with("*")) {
            return Err(missing(format!("there is no TLC at {}", given.display())));
        }
        Ok(Self { class_path: absolute_list(std::env::split_paths(given)).map_err(cannot_run)? })
    }

    pub fn check(&self, input: &Input, limit: Option<Duration>, interrupt: &AtomicBool) -> Result<Answer, Diagnostic> {
        let folder = tempfile::Builder::new().prefix("primed-compare-").tempdir().map_err(cannot_run)?;
        let log = folder.path().join("output.txt");
        let mut command = self.prepare(input, folder.path(), &log).map_err(cannot_run)?;
        let started = Instant::now();
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Diagnostic::error(codes::NO_TLC, "TLC needs Java, and `java` is not on the PATH")
                    .help("install Java 11 or later")
            }
            _ => cannot_run(error),
        })?;
        let should_stop = || interrupt.load(Ordering::Relaxed) || limit.is_some_and(|limit| started.elapsed() > limit);
        let (status, time) = (wait(child, should_stop).map_err(cannot_run)?, started.elapsed());
        let Some(status) = status else {
            return Ok(Answer { verdict: Verdict::Incomplete, time, ..Answer::default() });
        };
        let output = fs::read(&log).map_err(cannot_run)?;
        let output = String::from_utf8_lossy(&output);
        let answer = transcript::read(&output, status.code()).ok_or_else(|| {
            let lines: Vec<&str> = output.lines().collect();
            let end = lines[lines.len().saturating_sub(LINES_QUOTED)..].join("\n");
            Diagnostic::error(codes::NO_TLC, format!("TLC ended without a result ({status})"))
                .help(format!("it said:\n{end}"))
        })?;
        let name = answer.name.map(|name| input.names.get(&name).cloned().unwrap_or(name));
        Ok(Answer { name, time, ..answer })
    }

    /// One worker, and liveness last, make TLC's depth and first violation the same in every run.
    fn prepare(&self, input: &Input, folder: &Path, log: &Path) -> io::Result<Command> {
        let folder = std::path::absolute(folder)?;
        for (name, text) in &input.modules {
            fs::write(folder.join(format!("{name}.tla")), text)?;
        }
        fs::write(folder.join("model.cfg"), &input.config)?;
        let property = |name: &str, value: &OsStr| [OsStr::new(name), value].into_iter().collect::<OsString>();
        let log = File::create(log)?;
        let mut command = Command::new("java");
        command
            .arg("-XX:+UseParallelGC")
            .arg(property("-Djava.io.tmpdir=", folder.as_os_str()))
            .arg(property("-DTLA-Library=", &absolute_list(input.library.iter().cloned())?))
            .arg("-cp")
            .arg(&self.class_path)
            .args(["tlc2.TLC", "-tool", "-workers", "1", "-lncheck", "final", "-config"])
            .arg(folder.join("model.cfg"))
            .arg("-metadir")
            .arg(folder.join("states"))
            .arg(folder.join(format!("{}.tla", input.main)))
            .current_dir(input.data.as_ref().unwrap_or(&folder))
            .stdin(Stdio::null())
            .stderr(log.try_clone()?)
            .stdout(log);
        Ok(command)
    }
}

/// `None` if it had to be stopped.
fn wait(mut child: Child, should_stop: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    while !should_stop() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    child.kill()?;
    child.wait().map(|_| None)
}
