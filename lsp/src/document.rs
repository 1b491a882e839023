//! An open file, and what is known of it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{Range, Uri};
use primed_model::{Analysis, Declaration, DeclarationKind, Index, Language};
use primed_text::{Diagnostic, FileId, SourceFile, Sources, Span};

use crate::positions::{self, Shift};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Spec(Language),
    /// A configuration of TLC.
    Config,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "qnt" => Some(Self::Spec(Language::Quint)),
            "tla" => Some(Self::Spec(Language::Tla)),
            "cfg" => Some(Self::Config),
            _ => None,
        }
    }

    pub fn language(self) -> Language {
        if let Self::Spec(language) = self { language } else { Language::Tla }
    }
}

/// The module beside a configuration whose name is the longest part of the configuration's: `Queue.tla` for
/// `QueueLarge.cfg` or `MCQueue.cfg`. Other tools have `.cfg` files too, so one without such a module is left alone.
fn module_of(config: &Path, sources: &Sources) -> Option<PathBuf> {
    let (stem, same) = (config.file_stem()?.to_str()?, config.with_extension("tla"));
    if sources.clone().load(&same).is_ok() {
        return Some(same);
    }
    let files = std::fs::read_dir(config.parent()?).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let is_part = |path: &PathBuf| path.file_stem().and_then(|own| own.to_str()).is_some_and(|own| stem.contains(own));
    let modules = files.filter(|path| Kind::of(path) == Some(Kind::Spec(Language::Tla))).filter(is_part);
    modules.max_by_key(|path| (path.as_os_str().len(), path.clone()))
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// One analysis of a file, with the texts that it read.
pub struct Snapshot {
    pub sources: Sources,
    pub file: FileId,
    pub analysis: Analysis,
}

impl Snapshot {
    pub fn take(mut sources: Sources, path: &Path, library: &[PathBuf]) -> Option<Self> {
        let file = sources.load(path).ok()?;
        let analysis = match Kind::of(path)? {
            Kind::Spec(Language::Quint) => primed_quint::analyze(&mut sources, path),
            Kind::Spec(Language::Tla) => primed_tla::analyze(&mut sources, path, library),
            Kind::Config => {
                let module = module_of(path, &sources)?;
                primed_tla::analyze_config(&mut sources, path, &module, library)
            }
        };
        Some(Self { sources, file, analysis })
    }

    pub fn text(&self) -> &SourceFile {
        self.sources.file(self.file)
    }

    pub fn has_errors(&self) -> bool {
        self.analysis.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.diagnostics.iter().chain(&self.analysis.hints)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.sources.files().any(|(_, file)| file.path == path)
    }
}

pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub kind: Kind,
    pub text: String,
    /// Whether `current` is out of date.
    pub is_stale: bool,
    /// `None` for a configuration without a module.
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
        [current].into_iter().chain(older).map(|snapshot| View::new(snapshot, now)).collect()
    }
}

/// A snapshot, seen from the text as it is now.
pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub now: &'a SourceFile,
    shift: Shift,
}

/// A name that can be written at some place.
pub struct Visible<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
}

impl<'a> View<'a> {
    pub fn new(snapshot: &'a Snapshot, now: &'a SourceFile) -> Self {
        Self { snapshot, now, shift: Shift::between(&snapshot.text().text, &now.text) }
    }

    pub fn index(&self) -> &'a Index {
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

    /// The local names whose scope holds the cursor, innermost first, then those of its module.
    pub fn visible_at(&self, offset: u32, language: Language) -> Vec<Visible<'a>> {
        let (cursor, index) = (self.cursor(self.shift.reversed().nearest(offset)), self.index());
        let locals = index.declarations.iter().filter(|found| found.scope.is_some_and(|scope| scope.contains(cursor)));
        let mut visible: Vec<_> = locals.map(|declaration| Visible { name: &declaration.name, declaration }).collect();
        visible.sort_by_key(|found| found.declaration.scope.map(|scope| scope.end - scope.start));
        let mut declared: HashMap<Span, Vec<&Declaration>> = HashMap::new();
        index.declarations.iter().for_each(|found| declared.entry(found.name_span).or_default().push(found));
        let scope = index.scopes.iter().rfind(|scope| scope.module.start <= cursor.start);
        let locals = visible.len();
        for (name, target) in scope.iter().flat_map(|scope| &scope.names) {
            // The names that a PlusCal translation makes up are all declared at the algorithm's own.
            let declaration = declared.get(target).into_iter().flatten().find(|found| name.ends_with(&found.name));
            visible.extend(declaration.map(|declaration| Visible { name, declaration }));
        }
        visible[locals..].sort_by_key(|found| found.declaration.name_span.file != cursor.file);
        // In TLA+ a definition comes before its uses.
        let is_later = |found: &Declaration| {
            found.kind == DeclarationKind::Operator
                && found.whole.file == cursor.file
                && found.whole.start > cursor.start
        };
        visible.retain(|found| language == Language::Quint || !is_later(found.declaration));
        visible
    }

    pub fn cursor(&self, offset: u32) -> Span {
        Span { file: self.snapshot.file, start: offset, end: offset }
    }
}
