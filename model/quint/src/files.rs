//! Reads a spec and every file that it imports.

use std::path::{Component, Path, PathBuf};

use primed_quint_parser::ast::{Ast, ExprId, Item, Module, Name};
use primed_quint_parser::{Input, InputKind, input_kind, parse_declarations, parse_expression, parse_file};
use primed_text::{Diagnostic, FileId, Origin, Sources};
use rustc_hash::FxHashSet;

use crate::{codes, words};

/// The syntax of everything that was read.
#[derive(Default)]
pub struct Syntax {
    pub ast: Ast,
    pub modules: Vec<Module>,
    pub errors: Vec<Diagnostic>,
}

pub struct Reader<'a> {
    sources: &'a mut Sources,
    library: &'a [PathBuf],
    seen: FxHashSet<PathBuf>,
    /// Paths after `from`, each with the folder of the file that it is in.
    wanted: Vec<(Name, PathBuf)>,
    syntax: Syntax,
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a mut Sources, library: &'a [PathBuf]) -> Self {
        Self { sources, library, seen: FxHashSet::default(), wanted: Vec::new(), syntax: Syntax::default() }
    }

    pub fn spec(&mut self, path: &Path) -> Option<FileId> {
        let loaded = self.sources.load(path);
        let file = loaded.map_err(|error| self.syntax.errors.push(error.diagnostic(path))).ok()?;
        self.seen.insert(identity(path));
        self.modules(file, folder_of(path));
        Some(file)
    }

    pub fn expression(&mut self, label: &str, text: &str) -> (FileId, Option<ExprId>) {
        let file = self.sources.add(label, Origin::Argument, text);
        (file, parse_expression(&mut self.syntax.ast, Input { file, text }, &mut self.syntax.errors))
    }

    /// Declarations or whole modules, typed into the REPL.
    pub fn typed(&mut self, text: &str, folder: &Path) -> Vec<Item> {
        let file = self.sources.add("<input>", Origin::Argument, text);
        let input = Input { file, text };
        if input_kind(input) == InputKind::Modules {
            self.modules(file, folder);
            return Vec::new();
        }
        let items = parse_declarations(&mut self.syntax.ast, input, &mut self.syntax.errors);
        self.want(&items, folder);
        items
    }

    /// Reads the imported files.
    pub fn finish(mut self) -> Syntax {
        while !self.wanted.is_empty() {
            for (written, folder) in std::mem::take(&mut self.wanted) {
                self.import(&written, &folder);
            }
        }
        self.syntax
    }

    fn modules(&mut self, file: FileId, folder: &Path) {
        let input = Input { file, text: &self.sources.file(file).text };
        for module in parse_file(&mut self.syntax.ast, input, &mut self.syntax.errors) {
            self.want(&module.items, folder);
            self.syntax.modules.push(module);
        }
    }

    fn want(&mut self, items: &[Item], folder: &Path) {
        for item in items {
            if let Item::Import(import) = item {
                self.wanted.extend(import.file.clone().map(|file| (file, folder.to_owned())));
            }
        }
    }

    fn import(&mut self, written: &Name, folder: &Path) {
        let in_folder = |folder: &Path, extension| normalize(&folder.join(format!("{}.{extension}", written.text)));
        let folders = [folder].into_iter().chain(self.library.iter().map(PathBuf::as_path));
        for path in folders.flat_map(|folder| ["qnt", "QNT"].map(|extension| in_folder(folder, extension))) {
            if self.seen.contains(&identity(&path)) {
                return;
            }
            match self.sources.load(&path) {
                Ok(file) => {
                    self.seen.insert(identity(&path));
                    return self.modules(file, folder_of(&path));
                }
                Err(error) if error.is_not_found() => {}
                Err(error) => {
                    return self.syntax.errors.push(error.diagnostic(&path).label(written.span, "imported here"));
                }
            }
        }
        let path = in_folder(folder, "qnt");
        let help = match written.text.strip_suffix(".qnt") {
            Some(stem) => format!("leave out the extension: `from \"{stem}\"`"),
            None => near_file(&path).unwrap_or_else(|| "the path starts at the folder of this file".to_owned()),
        };
        let error = Diagnostic::error(codes::MISSING_FILE, format!("cannot find the file `{}.qnt`", written.text));
        self.syntax.errors.push(error.label(written.span, "imported here").help(help));
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn near_file(path: &Path) -> Option<String> {
    let entries = std::fs::read_dir(Path::new(".").join(folder_of(path))).ok()?;
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let stems: Vec<String> = names.filter_map(|name| name.strip_suffix(".qnt").map(str::to_owned)).collect();
    words::did_you_mean(path.file_stem()?.to_str()?, stems.iter().map(String::as_str))
}

/// The same for every spelling of a path, also of a buffer that was never saved.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path).map(|path| normalize(&path))).unwrap_or(path.to_owned())
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
