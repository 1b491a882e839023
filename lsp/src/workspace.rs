//! The open files, and which of them need analysing again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};
use primed_text::Sources;
use walkdir::{DirEntry, WalkDir};

use crate::client::Client;
use crate::document::{Document, Kind, Snapshot};
use crate::{positions, uri};

pub struct Workspace {
    pub client: Client,
    library: Vec<PathBuf>,
    pub documents: BTreeMap<PathBuf, Document>,
}

impl Workspace {
    pub fn new(library: Vec<PathBuf>) -> Self {
        // An unsaved buffer is found only under its absolute path.
        let library = library.into_iter().map(|folder| std::path::absolute(&folder).unwrap_or(folder)).collect();
        Self { client: Client::default(), library, documents: BTreeMap::new() }
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(&uri::to_path(uri)?)
    }

    pub fn uri_of(&self, path: &Path) -> Uri {
        self.documents.get(path).map_or_else(|| uri::from_path(path), |document| document.uri.clone())
    }

    /// Only specs and configurations are tracked.
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(path) = uri::to_path(&uri) else { return };
        let Some(kind) = Kind::of(&path) else { return };
        self.invalidate(&path);
        self.documents
            .insert(path, Document { uri, version, kind, text, is_stale: true, current: None, last_good: None });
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
        self.documents.values_mut().for_each(|document| document.is_stale = true);
    }

    /// A file with errors may have looked for `path` and not found it.
    fn invalidate(&mut self, path: &Path) {
        for document in self.documents.values_mut() {
            document.is_stale |=
                document.current.as_ref().is_none_or(|snapshot| snapshot.has_read(path) || snapshot.has_errors());
        }
    }

    /// Sources in which each open file has its unsaved text.
    pub fn buffers(&self) -> Sources {
        let mut buffers = Sources::default();
        self.documents.iter().for_each(|(path, document)| buffers.overlay(path, &document.text));
        buffers
    }

    pub fn analyze(&self, buffers: Sources, path: &Path) -> Option<Rc<Snapshot>> {
        Snapshot::take(buffers, path, &self.library).map(Rc::new)
    }

    pub fn refresh(&mut self) {
        if !self.documents.values().any(|document| document.is_stale) {
            return;
        }
        let buffers = self.buffers();
        for (path, document) in self.documents.iter_mut().filter(|(_, document)| document.is_stale) {
            (document.current, document.is_stale) =
                (Snapshot::take(buffers.clone(), path, &self.library).map(Rc::new), false);
            if let Some(good) = document.current.as_ref().filter(|snapshot| !snapshot.has_errors()) {
                document.last_good = Some(good.clone());
            }
        }
    }

    /// The open files, those beside them, and those under the editor's folders.
    fn files(&self) -> BTreeSet<PathBuf> {
        let beside = self.documents.keys().filter_map(|path| Some(WalkDir::new(path.parent()?).max_depth(1)));
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || ["target", "node_modules"].contains(&&*name))
        };
        let walks = self.client.folders().into_iter().map(WalkDir::new).chain(beside);
        let entries = walks.flat_map(|walk| walk.into_iter().filter_entry(is_wanted)).flatten();
        let paths = entries.filter(|entry| !entry.file_type().is_dir()).map(DirEntry::into_path);
        paths.filter(|path| Kind::of(path).is_some()).chain(self.documents.keys().cloned()).collect()
    }

    /// An analysis of each file of the workspace whose text is wanted, made when it is asked for.
    pub fn snapshots(&self, is_wanted: impl Fn(Kind, &str) -> bool) -> impl Iterator<Item = Rc<Snapshot>> {
        let buffers = self.buffers();
        self.files().into_iter().filter_map(move |path| {
            let (mut sources, kind) = (Sources::default(), Kind::of(&path)?);
            match self.documents.get(&path) {
                Some(document) => document.current.clone().filter(|_| is_wanted(kind, &document.text)),
                None => {
                    let file = sources.load(&path).ok()?;
                    is_wanted(kind, &sources.file(file).text).then(|| self.analyze(buffers.clone(), &path))?
                }
            }
        })
    }
}
