//! What a spec has read from outside. A stored result holds only while all of that is as it was.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use primed_system::{Exit, Host, WriteMode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Checkpoints hold these, so new kinds go at the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    File(String),
    /// Whether this file exists.
    Presence(String),
    Variable(String),
    /// Every variable of the environment.
    Environment,
}

/// Each with a digest of what was found.
pub type Inputs = BTreeMap<Input, [u8; 32]>;

/// Line endings play no part, and a failure is a finding like any other.
fn digest_of_text(text: &io::Result<String>) -> [u8; 32] {
    text.as_ref().map_or([0; 32], |text| Sha256::digest(text.replace("\r\n", "\n")).into())
}

fn digest_of_variables(variables: &io::Result<Vec<(String, String)>>) -> [u8; 32] {
    let digest = |variables: &Vec<_>| Sha256::digest(format!("{:?}", variables.iter().collect::<BTreeSet<_>>())).into();
    variables.as_ref().map_or([0; 32], digest)
}

fn digest_of_presence(exists: &io::Result<bool>) -> [u8; 32] {
    [u8::from(matches!(exists, Ok(true))); 32]
}

impl Input {
    /// Of what the host has now.
    pub fn digest(&self, host: &dyn Host) -> [u8; 32] {
        match self {
            Self::File(path) => digest_of_text(&host.read(path)),
            Self::Presence(path) => digest_of_presence(&host.exists(path)),
            Self::Variable(name) => digest_of_variables(&host.environment(Some(name))),
            Self::Environment => digest_of_variables(&host.environment(None)),
        }
    }
}

impl std::fmt::Display for Input {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::File(path) | Self::Presence(path) => write!(out, "the file {path:?}"),
            Self::Variable(name) => write!(out, "the environment variable {name:?}"),
            Self::Environment => write!(out, "the environment"),
        }
    }
}

/// A host that notes what is first read through it.
pub struct Recorder {
    inner: Arc<dyn Host>,
    inputs: Mutex<Inputs>,
}

impl Recorder {
    pub fn new(inner: Arc<dyn Host>) -> Self {
        Self { inner, inputs: Mutex::default() }
    }

    pub fn inputs(&self) -> Inputs {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes on what an earlier run or another process has read. Fails with the first that is different here.
    pub fn adopt(&self, inputs: Inputs) -> Result<(), Input> {
        for (input, digest) in inputs {
            if self.note(input.clone(), || input.digest(&*self.inner)) != digest {
                return Err(input);
            }
        }
        Ok(())
    }

    fn note(&self, input: Input, digest: impl FnOnce() -> [u8; 32]) -> [u8; 32] {
        *self.inputs.lock().unwrap_or_else(PoisonError::into_inner).entry(input).or_insert_with(digest)
    }
}

impl Host for Recorder {
    fn read(&self, path: &str) -> io::Result<String> {
        let text = self.inner.read(path);
        self.note(Input::File(path.to_owned()), || digest_of_text(&text));
        text
    }

    fn exists(&self, path: &str) -> io::Result<bool> {
        let exists = self.inner.exists(path);
        self.note(Input::Presence(path.to_owned()), || digest_of_presence(&exists));
        exists
    }

    fn environment(&self, name: Option<&str>) -> io::Result<Vec<(String, String)>> {
        let variables = self.inner.environment(name);
        let input = name.map_or(Input::Environment, |name| Input::Variable(name.to_owned()));
        self.note(input, || digest_of_variables(&variables));
        variables
    }

    fn write(&self, path: &str, text: &str, mode: WriteMode) -> io::Result<()> {
        self.inner.write(path, text, mode)
    }

    fn execute(&self, command: &[&str], environment: &[(&str, String)]) -> io::Result<Exit> {
        self.inner.execute(command, environment)
    }

    fn now(&self) -> Duration {
        self.inner.now()
    }

    fn seed(&self) -> u64 {
        self.inner.seed()
    }

    fn print(&self, line: &str) {
        self.inner.print(line);
    }
}
