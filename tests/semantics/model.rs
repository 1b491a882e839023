//! A spec in a folder of its own, and the results of running `primed` on it.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

pub struct Model {
    pub folder: TempDir,
    spec: &'static str,
}

pub fn primed(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
    command.current_dir(folder).args(args).arg("--json").stdin(Stdio::null());
    command
}

pub fn result_of(command: &mut Command) -> Json {
    let output = command.output().expect("primed starts");
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("no result: {}", String::from_utf8_lossy(&output.stderr)))
}

impl Model {
    fn new(spec: &'static str, text: &str) -> Self {
        Self { folder: TempDir::new().expect("a temporary folder"), spec }.with(spec, text)
    }

    pub fn tla(body: &str, config: &str) -> Self {
        let text = format!("---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC\n{body}\n====\n");
        Self::new("M.tla", &text).with("M.cfg", config)
    }

    pub fn quint(body: &str) -> Self {
        Self::new("m.qnt", &format!("module m {{\n{body}\n}}\n"))
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        std::fs::write(self.folder.path().join(name), text).expect("a writable folder");
        self
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        primed(self.folder.path(), &[&["check", self.spec], flags].concat())
    }

    pub fn run(&self, flags: &[&str]) -> Json {
        result_of(&mut self.command(flags))
    }

    /// The result, which must be the same without caches and with several workers.
    pub fn check(&self, flags: &[&str]) -> Json {
        let result = self.run(&[flags, &["--workers=1"]].concat());
        for other in [["--workers=1", "--no-cache"], ["--workers", "3"]] {
            assert_eq!(self.run(&[flags, &other].concat()), result, "with {other:?}");
        }
        result
    }

    /// Distinct states, generated states and depth of a model that passes.
    #[track_caller]
    pub fn passes(&self, counts: [u64; 3]) {
        let result = self.check(&[]);
        assert_eq!(result["verdict"], "ok", "{result:#}");
        assert_eq!(counts_of(&result), counts);
    }

    #[track_caller]
    pub fn fails(&self, verdict: &str, trace_states: usize) -> Json {
        let result = self.check(&[]);
        assert_eq!(result["verdict"], verdict, "{result:#}");
        assert_eq!(result["trace"].as_array().map_or(0, Vec::len), trace_states, "{result:#}");
        result
    }
}

pub fn counts_of(result: &Json) -> [u64; 3] {
    ["distinct", "generated", "depth"].map(|count| result[count].as_u64().expect("a count"))
}

pub fn codes_of(result: &Json) -> Vec<&str> {
    result["diagnostics"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|diagnostic| diagnostic["code"].as_str())
        .collect()
}
