//! An open file, and what is known of it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{Range, Uri};
use primed_model::{Analysis, Declaration, Index, Language};
use primed_text::{Diagnostic, FileId, SourceFile, Sources, Span};

use crate::positions::{self, Shift};

pub fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "qnt" => Some(Language::Quint),
        "tla" => Some(Language::Tla),
        _ => None,
    }
}

/// One analysis of a file, with the texts that it read.
pub struct Snapshot {
    pub sources: Sources,
    pub file: FileId,
    pub analysis: Analysis,
}

impl Snapshot {
    pub fn take(mut sources: Sources, path: &Path, language: Language, library: &[PathBuf]) -> Option<Self> {
        let file = sources.load(path).ok()?;
        let analysis = match language {
            Language::Quint => primed_quint::analyze(&mut sources, path),
            Language::Tla => primed_tla::analyze(&mut sources, path, library),
        };
        Some(Self { sources, file, analysis })
    }

    pub fn text(&self) -> &SourceFile {
        self.sources.file(self.file)
    }

    pub fn has_errors(&self) -> bool {
        self.analysis.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.sources.files().any(|(_, file)| file.path == path)
    }
}

pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub language: Language,
    pub text: String,
    /// `None` from a change until the next analysis.
    pub current: Option<Rc<Snapshot>>,
    /// Fills the gaps in the current index while the file is half-typed.
    pub last_good: Option<Rc<Snapshot>>,
}

impl Document {
    /// The current analysis, then the last one without errors if that is another.
    pub fn views(&self) -> Vec<View<'_>> {
        let Some(current) = &self.current else { return Vec::new() };
        let older = self.last_good.as_ref().filter(|good| !Rc::ptr_eq(good, current));
        let now = current.text();
        let snapshots = [current].into_iter().chain(older);
        snapshots
            .map(|snapshot| View { snapshot, now, shift: Shift::between(&snapshot.text().text, &now.text) })
            .collect()
    }
}

/// A snapshot, seen from the text as it is now.
pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub now: &'a SourceFile,
    shift: Shift,
}

impl View<'_> {
    pub fn index(&self) -> &Index {
        &self.snapshot.analysis.index
    }

    pub fn range(&self, span: Span) -> Range {
        if span.file != self.snapshot.file {
            return positions::range(self.snapshot.sources.file(span.file), span);
        }
        positions::range(
            self.now,
            Span { start: self.shift.nearest(span.start), end: self.shift.nearest(span.end), ..span },
        )
    }

    /// Whether the text at `span` is still there.
    pub fn survives(&self, span: Span) -> bool {
        let end = self.shift.exact(span.end);
        let now = end.and_then(|end| self.now.text.get(end.checked_sub(span.end - span.start)? as usize..end as usize));
        now == Some(self.snapshot.sources.snippet(span))
    }

    /// The name under the cursor, and where it is declared.
    pub fn name_at(&self, offset: u32) -> Option<(Span, Span)> {
        let cursor = self.cursor(self.shift.reversed().exact(offset)?);
        let uses = self.index().references.iter().map(|reference| (reference.span, reference.target));
        let declared = self.index().declarations.iter().map(|found| (found.name_span, found.name_span));
        let touching = uses.chain(declared).filter(|(span, _)| span.contains(cursor) && self.survives(*span));
        // Between two names, the cursor is on the one to its right.
        touching.min_by_key(|(span, _)| (span.end == cursor.end, span.end - span.start))
    }

    /// The local names whose scope holds the cursor, innermost first, then all top-level names.
    pub fn visible_at(&self, offset: u32) -> Vec<&Declaration> {
        let cursor = self.cursor(self.shift.reversed().nearest(offset));
        let declarations = self.index().declarations.iter();
        let mut visible: Vec<_> = declarations.filter(|found| found.scope.is_none_or(|s| s.contains(cursor))).collect();
        visible.sort_by_key(|found| {
            (found.scope.map_or(u32::MAX, |scope| scope.end - scope.start), found.name_span.file != cursor.file)
        });
        visible
    }

    fn cursor(&self, offset: u32) -> Span {
        Span { file: self.snapshot.file, start: offset, end: offset }
    }
}
