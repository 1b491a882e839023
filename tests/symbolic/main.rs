//! The symbolic engine, through the binary. Only the ignored tests need z3 and cvc5 on the `PATH`.

mod behaviour;
mod operators;
mod proofs;
mod protocols;
#[cfg(unix)]
mod solvers;

use std::process::Command;

use serde_json::Value;

pub struct Spec {
    folder: tempfile::TempDir,
    file: &'static str,
}

impl Spec {
    fn new(file: &'static str, text: &str) -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        std::fs::write(folder.path().join(file), text).expect("the spec is written");
        Self { folder, file }
    }

    pub fn tla(body: &str) -> Self {
        Self::new(
            "M.tla",
            &format!("---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC, Bags\n{body}\n====\n"),
        )
    }

    pub fn quint(body: &str) -> Self {
        Self::new("m.qnt", &format!("module m {{\n{body}\n}}\n"))
    }

    /// The JSON result of a command line, which has no file name.
    pub fn run(&self, line: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_primed"));
        command.current_dir(self.folder.path()).args(shlex::split(line).expect("words")).args([self.file, "--json"]);
        serde_json::from_slice(&command.output().expect("primed runs").stdout).expect("a JSON result")
    }

    #[track_caller]
    pub fn expect(&self, line: &str, verdict: &str, states: usize) -> Value {
        let result = self.run(line);
        let found = (result["verdict"].as_str(), result["trace"].as_array().map_or(0, Vec::len));
        assert_eq!(found, (Some(verdict), states), "{line} gave {result:#}");
        result
    }
}

#[track_caller]
pub fn assert_says(result: &Value, words: &str) {
    assert!(result.to_string().contains(words), "{words:?} is not in {result:#}");
}
