//! The uses of a name throughout the workspace, and renaming them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types as lsp;
use gen_lsp_types::TextDocumentPositionParams as Cursor;
use primed_model::DeclarationKind;
use primed_text::{Origin, SourceFile, Span};
use serde_json::{Value, json};

use crate::document::{Kind, Snapshot, is_word};
use crate::positions;
use crate::workspace::Workspace;

/// A place that is the same in every analysis.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    path: PathBuf,
    offset: u32,
}

/// Two files may import a third by different paths.
fn place(file: &SourceFile, offset: u32) -> Place {
    let mut path = PathBuf::new();
    for part in file.path.components() {
        if part != std::path::Component::ParentDir || !path.pop() {
            path.push(part);
        }
    }
    Place { path, offset }
}

struct Subject {
    name: String,
    declared: Place,
    /// Why it cannot be renamed.
    obstacle: Option<&'static str>,
    /// Under the cursor.
    range: lsp::Range,
    kind: Kind,
}

/// Where `name` is in a use of it, which may have an instance before it.
fn last_part(snapshot: &Snapshot, span: Span, name: &str) -> Option<Span> {
    let prefix = snapshot.sources.snippet(span).strip_suffix(name).filter(|prefix| !prefix.ends_with(is_word))?;
    Some(Span { start: span.start + prefix.len() as u32, ..span })
}

fn subject(workspace: &Workspace, cursor: &Cursor) -> Option<Subject> {
    let document = workspace.document(&cursor.text_document.uri)?;
    let view = document.views().into_iter().next()?;
    let (span, target) = view.name_at(positions::offset(view.now, cursor.position))?;
    let (file, name) = (view.snapshot.sources.file(target.file), view.snapshot.sources.snippet(target));
    let declaration = view.index().declarations.iter().find(|found| found.name_span == target);
    let own = last_part(view.snapshot, span, name);
    let is_module = |found: &primed_model::Declaration| {
        found.kind == DeclarationKind::Module && found.signature.starts_with("MODULE ")
    };
    let obstacle = match declaration {
        _ if file.origin != Origin::File => Some("it belongs to a library module"),
        _ if own.is_none() || !name.starts_with(is_word) => {
            Some("it is a symbol, or a name that a translation has made")
        }
        Some(found) if is_module(found) => Some("a module has the name of its file"),
        _ => None,
    };
    let (declared, range) = (place(file, target.start), view.range(own.unwrap_or(span)));
    Some(Subject { name: name.to_owned(), declared, obstacle, range, kind: document.kind })
}

/// The analyses of all the files that may use the name.
fn users(workspace: &Workspace, subject: &Subject) -> Vec<Rc<Snapshot>> {
    let is_wanted = |kind: Kind, text: &str| kind.language() == subject.kind.language() && text.contains(&subject.name);
    let has_it = |snapshot: &Rc<Snapshot>| {
        snapshot.sources.files().any(|(_, file)| place(file, 0).path == subject.declared.path)
    };
    workspace.snapshots(is_wanted).filter(has_it).collect()
}

/// Each place that has the name, its declaration included.
fn occurrences(snapshots: &[Rc<Snapshot>], name: &str, declared: &Place) -> BTreeMap<Place, lsp::Range> {
    let mut all = BTreeMap::new();
    for snapshot in snapshots {
        let (index, file) = (&snapshot.analysis.index, |span: Span| snapshot.sources.file(span.file));
        let uses = index.references.iter().map(|reference| (reference.span, reference.target));
        for (span, target) in uses.chain(index.declarations.iter().map(|found| (found.name_span, found.name_span))) {
            if target.start == declared.offset
                && place(file(target), target.start) == *declared
                && file(span).origin == Origin::File
            {
                let span = last_part(snapshot, span, name);
                all.extend(span.map(|span| (place(file(span), span.start), positions::range(file(span), span))));
            }
        }
    }
    all
}

pub fn references(workspace: &Workspace, params: Value) -> Option<Vec<lsp::Location>> {
    let includes_declaration = params["context"]["includeDeclaration"] == true;
    let subject = subject(workspace, &serde_json::from_value(params).ok()?)?;
    let all = occurrences(&users(workspace, &subject), &subject.name, &subject.declared).into_iter();
    let wanted = all.filter(|(place, _)| includes_declaration || *place != subject.declared);
    Some(wanted.map(|(place, range)| lsp::Location { uri: workspace.uri_of(&place.path), range }).collect())
}

fn renamable(workspace: &Workspace, cursor: &Cursor) -> Result<Subject, String> {
    let subject = subject(workspace, cursor).ok_or("there is no name of the spec's here")?;
    subject.obstacle.map(|why| format!("`{}` cannot be renamed: {why}", subject.name)).map_or(Ok(subject), Err)
}

pub fn prepare_rename(workspace: &Workspace, cursor: Cursor) -> Result<lsp::Range, String> {
    Ok(renamable(workspace, &cursor)?.range)
}

fn first_error(snapshots: &[Rc<Snapshot>]) -> Option<String> {
    snapshots.iter().find_map(|snapshot| {
        let error = snapshot.diagnostics().find(|found| found.is_error())?;
        Some(format!("{}: {}", snapshot.text().path.file_name()?.display(), error.message))
    })
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Renaming {
    #[serde(flatten)]
    cursor: Cursor,
    new_name: String,
}

/// It is tried out first, and refused unless every name then means what it meant before.
pub fn rename(workspace: &Workspace, Renaming { cursor, new_name }: Renaming) -> Result<Value, String> {
    let subject = renamable(workspace, &cursor)?;
    if new_name.is_empty() || !new_name.chars().all(is_word) {
        return Err(format!("`{new_name}` is not a name"));
    }
    let before = users(workspace, &subject);
    // A configuration's module is only a guess, so its errors may be none.
    let is_spec = |snapshot: &Rc<Snapshot>| Kind::of(&snapshot.text().path) != Some(Kind::Config);
    let sound: Vec<_> = before.iter().filter(|snapshot| is_spec(snapshot) || !snapshot.has_errors()).cloned().collect();
    if let Some(error) = first_error(&sound) {
        return Err(format!("an error may hide a use of the name: {error}"));
    }
    let found = occurrences(&before, &subject.name, &subject.declared);
    let (mut buffers, growth) = (workspace.buffers(), new_name.len() as i64 - subject.name.len() as i64);
    for (_, file) in
        before.iter().flat_map(|snapshot| snapshot.sources.files()).filter(|(_, file)| file.origin == Origin::File)
    {
        let (mut text, path) = (file.text.clone(), place(file, 0).path);
        for at in found.keys().rev().filter(|found| found.path == path).map(|found| found.offset as usize) {
            if text.get(at..).is_some_and(|rest| rest.starts_with(&subject.name)) {
                text.replace_range(at..at + subject.name.len(), &new_name);
            }
        }
        buffers.overlay(&file.path, text);
    }
    let after: Vec<_> =
        sound.iter().filter_map(|snapshot| workspace.analyze(buffers.clone(), &snapshot.text().path)).collect();
    if let Some(error) = first_error(&after) {
        return Err(format!("that would break {error}"));
    }
    let moved = |old: &Place| {
        let earlier = found.keys().filter(|other| other.path == old.path && other.offset < old.offset).count();
        Place { offset: (i64::from(old.offset) + growth * earlier as i64) as u32, ..old.clone() }
    };
    let expected: BTreeSet<Place> = occurrences(&sound, &subject.name, &subject.declared).keys().map(moved).collect();
    if !occurrences(&after, &new_name, &moved(&subject.declared)).keys().eq(&expected) {
        return Err(format!("`{new_name}` would be confused with another name"));
    }
    let mut changes: BTreeMap<&Path, Vec<Value>> = BTreeMap::new();
    for (place, range) in &found {
        changes.entry(&place.path).or_default().push(json!({ "range": range, "newText": new_name }));
    }
    let changes = changes.into_iter().map(|(path, edits)| (workspace.uri_of(path).0, edits.into()));
    Ok(json!({ "changes": changes.collect::<serde_json::Map<_, _>>() }))
}
