//! The files that users write in TOML, each of which says which version of its format it has.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use primed_engine::{Report, Verdict};
use primed_model::Language;
use primed_text::{Code, Diagnostic, FileId, Sources, Span};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::outcome::Outcome;

pub struct Format {
    /// What a message calls such a file.
    pub noun: &'static str,
    pub version: i64,
    pub code: Code,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
}

impl Format {
    pub fn error(&self, message: impl Into<String>, file: FileId, range: Range<usize>) -> Diagnostic {
        Diagnostic::error(self.code, message).label(Span::new(file, range), "here")
    }

    /// The version comes first, because a later one may have keys that this one lacks.
    pub fn read<T: DeserializeOwned>(&self, sources: &mut Sources, path: &Path) -> Result<(T, FileId), Diagnostic> {
        let file = sources.load(path).map_err(|error| error.diagnostic(path))?;
        let (Self { noun, version, .. }, text) = (self, &sources.file(file).text);
        let explain = |error: toml::de::Error| self.error(error.message().trim(), file, error.span().unwrap_or(0..0));
        match toml::from_str::<Header>(text).map_err(explain)?.version {
            Some(found) if found.get_ref() == version => Ok((toml::from_str(text).map_err(explain)?, file)),
            Some(found) => {
                let message =
                    format!("this {noun} has version {}, and primed reads version {version}", found.get_ref());
                Err(self.error(message, file, found.span()))
            }
            None => {
                let error = self.error(format!("this {noun} has no version"), file, 0..0);
                Err(error.help(format!("start it with `version = {version}`")))
            }
        }
    }
}

/// The outcome of an error in such a file.
pub fn refusal(error: Diagnostic, sources: Sources) -> Box<Outcome> {
    Box::new(Outcome::new(Report::new(Verdict::ConfigError, vec![error]), Arc::new(sources), Language::Tla))
}
