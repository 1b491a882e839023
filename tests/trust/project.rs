//! A folder with a user's files, in which to run the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;
use serde_json::Value;

pub struct Project(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn without_times(text: &str) -> String {
    let times =
        Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d| *\d+\.\d\d s|\d+ms|\d+\.\d{3}\b").expect("a valid pattern");
    times.replace_all(text, "[time]").replace(env!("CARGO_PKG_VERSION"), "[version]")
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("primed starts");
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
        assert!(
            self.code == code && self.text.contains(part),
            "wanted {code} and {part:?}, got {}:\n{}",
            self.code,
            self.text
        );
        self
    }

    pub fn snapshot(&self) -> String {
        let folders = Regex::new("Parsing file .*/").expect("a valid pattern");
        format!("{}exit code {}", folders.replace_all(&without_times(&self.text), "Parsing file "), self.code)
    }
}

impl Project {
    /// It starts with the counter, in both languages, and its suite.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().expect("a temporary folder"));
        for name in ["Counter.tla", "Counter.cfg", "counter.qnt", "suite.toml"] {
            fs::copy(fixture("suite-v1").join(name), project.path(name)).expect("the fixture is copied");
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(path, text))
            .expect("it is written");
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect("the file was written")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
        command.current_dir(self.0.path()).env_remove("TLA2TOOLS_JAR").env("NO_COLOR", "1").args(args);
        command
    }

    /// Words are separated by spaces.
    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(&line.split(' ').collect::<Vec<_>>()))
    }
}
