//! The file of changes that survive, and that the authors of a spec have accepted.

use std::path::Path;

use primed_mutate::Mutation;
use primed_text::{Diagnostic, Sources};
use serde::Deserialize;

use crate::outcome::{Attempt, codes};
use crate::output::escape;
use crate::versioned::{self, Format};

const FORMAT: Format = Format { noun: "file of survivors", version: 1, code: codes::BAD_SURVIVORS };

/// It has no line, so that it outlasts edits elsewhere in the spec.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Survivor {
    definition: String,
    change: String,
    #[serde(default)]
    reason: String,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    survivor: Vec<Survivor>,
}

impl Accepted {
    pub fn read(path: &Path) -> Attempt<Self> {
        let mut sources = Sources::default();
        let read = FORMAT.read(&mut sources, path);
        read.map(|(accepted, _)| accepted).map_err(|error| versioned::refusal(error, sources))
    }

    /// Gives its reason. Each entry accepts one change, even where a definition has the same text twice.
    pub fn take(&mut self, mutation: &Mutation) -> Option<String> {
        let is_same =
            |entry: &Survivor| entry.definition == mutation.definition && entry.change == mutation.description;
        Some(self.survivor.remove(self.survivor.iter().position(is_same)?).reason)
    }

    /// Of the entries that are left.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.survivor.iter().map(|Survivor { definition, change, .. }| {
            let message = format!("an accepted change does not survive any more: in `{definition}`, {change}");
            Diagnostic::warning(codes::STALE_SURVIVOR, message).help("delete its entry")
        })
    }
}

/// A file that accepts these changes, each for its reason.
pub fn text<'a>(survivors: impl Iterator<Item = (&'a Mutation, &'a str)>) -> String {
    // A string of JSON is one of TOML too.
    let entry = |(mutation, reason): (&Mutation, &str)| {
        let [definition, change, reason] =
            [&*mutation.definition, &mutation.description, reason].map(|text| escape::json(&text.into()));
        format!("\n[[survivor]]\ndefinition = {definition}\nchange = {change}\nreason = {reason}\n")
    };
    format!("version = {}\n{}", FORMAT.version, survivors.map(entry).collect::<String>())
}
