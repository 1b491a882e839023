//! The one way in for source text: files on disk, an editor's buffers and text from flags.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Code, Diagnostic};

pub const MAX_FILE_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: std::ops::Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The smallest span that covers both.
    #[must_use]
    pub fn to(self, other: Span) -> Self {
        Self { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file of the user's, or its unsaved buffer.
    File,
    /// A library module inside the binary.
    Library,
    /// Text from a flag or the REPL.
    Argument,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// For text that is not a file, the name to show.
    pub path: PathBuf,
    pub origin: Origin,
    pub text: String,
    line_starts: Vec<u32>,
}

impl SourceFile {
    pub fn location(&self, offset: u32) -> Location {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = self.text.get(self.line_starts[line - 1] as usize..offset as usize).unwrap_or_default();
        Location { line, column: before.chars().count() + 1 }
    }

    /// The offset at which a line starts. Lines count from 1.
    pub fn line_start(&self, line: usize) -> Option<u32> {
        self.line_starts.get(line.checked_sub(1)?).copied()
    }
}

#[derive(Debug)]
pub enum LoadError {
    Io(std::io::Error),
    TooLarge,
}

impl LoadError {
    pub const CODE: Code = Code("unreadable-file");

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == std::io::ErrorKind::NotFound)
    }

    pub fn diagnostic(&self, path: &Path) -> Diagnostic {
        let cause = match self {
            _ if self.is_not_found() => "there is no such file".to_owned(),
            Self::Io(error) => error.kind().to_string(),
            Self::TooLarge => format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
        };
        Diagnostic::error(Self::CODE, format!("cannot read {}: {cause}", path.display()))
    }
}

/// Every text that one run has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    buffers: HashMap<PathBuf, String>,
}

impl Sources {
    /// Makes `load` find `text` at `path`, whatever is on disk.
    pub fn overlay(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.buffers.insert(path.into(), text.into());
    }

    /// Reads a file, once for each spelling of its path.
    pub fn load(&mut self, path: &Path) -> Result<FileId, LoadError> {
        if let Some((id, _)) = self.files().find(|(_, file)| file.origin == Origin::File && file.path == path) {
            return Ok(id);
        }
        let text = match self.buffers.get(path) {
            Some(text) => text.clone(),
            // A browser has no files but its buffers.
            None if cfg!(target_family = "wasm") => return Err(LoadError::Io(std::io::ErrorKind::NotFound.into())),
            None => read_text(path)?,
        };
        Ok(self.add(path, Origin::File, text))
    }

    pub fn add(&mut self, path: impl Into<PathBuf>, origin: Origin, text: impl Into<String>) -> FileId {
        let text: String = text.into();
        let bytes = text.as_bytes();
        let ends_line = |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        let line_starts = [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1)).collect();
        self.files.push(SourceFile { path: path.into(), origin, text, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    pub fn location(&self, span: Span) -> Location {
        self.file(span.file).location(span.start)
    }
}

fn read_text(path: &Path) -> Result<String, LoadError> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(LoadError::Io)?;
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(LoadError::Io)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(LoadError::TooLarge);
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
