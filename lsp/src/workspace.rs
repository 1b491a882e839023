//! The open files, and which of them need analysing again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};
use primed_text::Sources;

use crate::document::{Document, Snapshot, language_of};
use crate::{positions, uri};

pub struct Workspace {
    library: Vec<PathBuf>,
    pub documents: BTreeMap<PathBuf, Document>,
}

impl Workspace {
    pub fn new(library: Vec<PathBuf>) -> Self {
        // An unsaved buffer is found only under its absolute path.
        let library = library.into_iter().map(|folder| std::path::absolute(&folder).unwrap_or(folder)).collect();
        Self { library, documents: BTreeMap::new() }
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(&uri::to_path(uri)?)
    }

    pub fn uri_of(&self, path: &Path) -> Uri {
        self.documents.get(path).map_or_else(|| uri::from_path(path), |document| document.uri.clone())
    }

    /// Files that are not specs, such as configurations, are not tracked.
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(path) = uri::to_path(&uri) else { return };
        let Some(language) = language_of(&path) else { return };
        self.invalidate(&path);
        self.documents.insert(path, Document { uri, version, language, text, current: None, last_good: None });
    }

    pub fn change(&mut self, uri: &Uri, version: i32, changes: Vec<Change>) {
        let Some(path) = uri::to_path(uri) else { return };
        let Some(document) = self.documents.get_mut(&path) else { return };
        document.version = version;
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => document.text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    positions::replace(&mut document.text, part.range, &part.text);
                }
            }
        }
        self.invalidate(&path);
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(path) = uri::to_path(uri) {
            self.documents.remove(&path);
            self.invalidate(&path);
        }
    }

    /// Files on disk may have changed.
    pub fn invalidate_all(&mut self) {
        self.documents.values_mut().for_each(|document| document.current = None);
    }

    /// A file with errors may have looked for `path` and not found it.
    fn invalidate(&mut self, path: &Path) {
        for document in self.documents.values_mut() {
            document.current.take_if(|snapshot| snapshot.has_read(path) || snapshot.has_errors());
        }
    }

    pub fn refresh(&mut self) {
        if self.documents.values().all(|document| document.current.is_some()) {
            return;
        }
        let mut buffers = Sources::default();
        self.documents.iter().for_each(|(path, document)| buffers.overlay(path, &document.text));
        for (path, document) in self.documents.iter_mut().filter(|(_, document)| document.current.is_none()) {
            document.current = Snapshot::take(buffers.clone(), path, document.language, &self.library).map(Rc::new);
            if let Some(good) = document.current.as_ref().filter(|snapshot| !snapshot.has_errors()) {
                document.last_good = Some(good.clone());
            }
        }
    }
}
