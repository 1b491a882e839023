//! A folder with a user's files, in which to run the command.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regex_lite::Regex;
use serde_json::Value;

pub struct Project(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(in_repository(folder)).expect("the folder is there");
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.expect("an entry").path()).collect();
    files.sort();
    files
}

/// Without times, and without the counts of a search that stopped early, which depend on its order.
pub fn steady(text: &str) -> String {
    let pattern = |pattern| Regex::new(pattern).expect("a valid pattern");
    let text = pattern(r" *\d+\.\d\d s|\d+ms( at \d+ traces/second)?").replace_all(text, "[time]");
    let text = pattern(r"(?m)^((violated|deadlock|incomplete): .*|ok: .* is reachable .*)\n.* generated.*$")
        .replace_all(&text, "$1\n[counts]");
    text.replace("in[time]", "in [time]")
}

/// The command for a line as it is typed after `primed`. One worker finds the same counterexample every time.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut words = shlex::split(line).expect("the quotes are closed");
    if ["check", "verify", "mutate"].contains(&words[0].as_str()) && !line.contains("--workers") {
        words.push("--workers=1".into());
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    command.current_dir(folder).env_remove("TLA2TOOLS_JAR").env_remove("CLICOLOR_FORCE").args(words);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

impl Run {
    pub fn of(mut command: Command, input: &str) -> Self {
        let mut child = command.spawn().expect("primed starts");
        child.stdin.take().expect("a pipe").write_all(input.as_bytes()).expect("the input is taken");
        let output = child.wait_with_output().expect("primed ends");
        let text = String::from_utf8([output.stdout, output.stderr].concat()).expect("the output is text");
        // Whether there is time for progress depends on the machine.
        let text = text.split_inclusive('\n').filter(|line| !line.starts_with("progress: ")).collect();
        Self { code: output.status.code().expect("primed exits by itself"), text }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error} in {}", self.text))
    }

    #[track_caller]
    pub fn expect(&self, code: i32, part: &str) -> &Self {
        let Self { code: actual, text } = self;
        assert!(*actual == code && text.contains(part), "wanted {code} and {part:?}, got {actual}:\n{text}");
        self
    }
}

impl Project {
    /// It starts with the files of `specs/`.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().expect("a temporary folder"));
        for path in files_in("tests/reports/specs") {
            project.write(&path.file_name().expect("a name").to_string_lossy(), &read(&path));
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).expect("it is written");
    }

    pub fn read(&self, name: &str) -> String {
        read(&self.path(name))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).expect("the file is JSON")
    }

    pub fn command(&self, line: &str) -> Command {
        command(self.0.path(), line)
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(self.command(line), "")
    }
}
