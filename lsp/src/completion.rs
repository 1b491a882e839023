//! The names that can be written at the cursor.

use std::collections::HashSet;

use gen_lsp_types as lsp;
use gen_lsp_types::{CompletionItemKind as ItemKind, TextDocumentPositionParams as Cursor};
use primed_model::{DeclarationKind, Field, Language};

use crate::document::{View, is_word};
use crate::positions;
use crate::workspace::Workspace;

/// Stands where no word has been begun, so that the text around the cursor parses.
const PLACEHOLDER: &str = "primedPlaceholder";

/// The instances before a word, such as `A!B!` or `A::`, without their arguments.
pub fn qualifier(mut before: &str, language: Language) -> String {
    let (separator, mut names) = (language.either("!", "::"), String::new());
    while let Some(mut rest) = before.strip_suffix(separator) {
        if rest.ends_with(')') {
            rest = crate::signature::open_call(&rest[..rest.len() - 1]).map_or(rest, |(open, _)| &rest[..open]);
        }
        before = rest.trim_end_matches(is_word);
        // The `!` of an `EXCEPT` follows no name.
        if before.len() == rest.len() {
            break;
        }
        names.insert_str(0, &format!("{}{separator}", &rest[before.len()..]));
    }
    names
}

pub fn completion(workspace: &Workspace, cursor: Cursor) -> Option<Vec<lsp::CompletionItem>> {
    let document = workspace.document(&cursor.text_document.uri)?;
    let (now, language) = (document.current.as_ref()?.text(), document.kind.language());
    let offset = positions::offset(now, cursor.position);
    let (typed, after) = now.text.split_at(offset as usize);
    let before = typed.trim_end_matches(is_word);
    let patched = (before.len() == typed.len() && !after.starts_with(is_word)).then(|| {
        let mut buffers = workspace.buffers();
        buffers.overlay(&now.path, format!("{typed}{PLACEHOLDER}{after}"));
        workspace.analyze(buffers, &now.path)
    });
    let patched = patched.flatten();
    let mut views: Vec<View> = patched.iter().map(|snapshot| View::new(snapshot, snapshot.text())).collect();
    views.extend(document.views());

    let is_after_dot = before.ends_with('.') && !before.ends_with("..");
    let mut items = if is_after_dot { fields(&views, offset) } else { Vec::new() };
    // In Quint a dot may also begin a call, whose first argument is what comes before it.
    let is_offered = |signature: &str, name: &str| {
        !is_after_dot || (language == Language::Quint && signature.contains(&format!("{name}(")))
    };
    let qualifier = qualifier(before, language);
    let later_kinds = workspace.client.knows_later_kinds("/textDocument/completion/completionItemKind");
    for found in views.iter().flat_map(|view| view.visible_at(offset, language)) {
        let declaration = found.declaration;
        // Infix operators have no name to complete, and the members of a TLA+ instance wait for its `!`.
        let name = found.name.strip_prefix(&qualifier).filter(|name| name.starts_with(is_word) && !name.contains('!'));
        items.extend(name.filter(|_| is_offered(&declaration.signature, &declaration.name)).map(|name| {
            lsp::CompletionItem {
                documentation: declaration
                    .doc
                    .clone()
                    .map(|doc| workspace.client.documentation("completion/completionItem", doc)),
                ..item(name, kind(declaration.kind, later_kinds), Some(&declaration.signature))
            }
        }));
    }
    let builtins = views[0]
        .index()
        .builtins
        .iter()
        .filter(|(name, signature)| qualifier.is_empty() && is_offered(signature, name));
    items.extend(builtins.map(|(name, signature)| {
        item(name, if name == signature { ItemKind::Keyword } else { ItemKind::Function }, Some(signature))
    }));
    let mut seen = HashSet::from([PLACEHOLDER.to_owned()]);
    items.retain(|item| seen.insert(item.label.clone()));
    items.iter_mut().enumerate().for_each(|(at, item)| item.sort_text = Some(format!("{at:05}")));
    Some(items)
}

/// Those of the record's type. Where there are no types, those of any record.
fn fields(views: &[View], offset: u32) -> Vec<lsp::CompletionItem> {
    let here = views[0].cursor(offset);
    let typed = views[0]
        .index()
        .fields
        .iter()
        .filter(|field| field.typed.as_ref().is_some_and(|(span, _)| span.contains(here)));
    let untyped = views.iter().flat_map(|view| &view.index().fields).filter(|field| field.typed.is_none());
    typed
        .chain(untyped)
        .map(|Field { name, typed }| item(name, ItemKind::Field, typed.as_ref().map(|typed| &typed.1)))
        .collect()
}

fn item(name: &str, kind: ItemKind, detail: Option<&String>) -> lsp::CompletionItem {
    lsp::CompletionItem { label: name.to_owned(), kind: Some(kind), detail: detail.cloned(), ..Default::default() }
}

fn kind(kind: DeclarationKind, later_kinds: bool) -> ItemKind {
    match kind {
        DeclarationKind::Module => ItemKind::Module,
        DeclarationKind::Constant if later_kinds => ItemKind::Constant,
        DeclarationKind::Variant if later_kinds => ItemKind::EnumMember,
        DeclarationKind::Constant | DeclarationKind::Variant => ItemKind::Value,
        DeclarationKind::Variable | DeclarationKind::Parameter => ItemKind::Variable,
        DeclarationKind::Operator => ItemKind::Function,
        DeclarationKind::Type => ItemKind::Class,
    }
}
