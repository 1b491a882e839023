//! Hover, go to definition, document symbols and completion.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::iter::Peekable;

use gen_lsp_types as lsp;
use gen_lsp_types::{CompletionItemKind, SymbolKind, TextDocumentPositionParams as Cursor};
use primed_model::{Declaration, DeclarationKind, Language};
use primed_text::Origin;

use crate::document::View;
use crate::positions;
use crate::workspace::Workspace;

pub fn hover(workspace: &Workspace, cursor: Cursor) -> Option<lsp::Hover> {
    let document = workspace.document(&cursor.text_document.uri)?;
    let fence = match document.language {
        Language::Quint => "quint",
        Language::Tla => "tlaplus",
    };
    document.views().iter().find_map(|view| {
        let (span, target) = view.name_at(positions::offset(view.now, cursor.position))?;
        // The names that a PlusCal translation makes up are all declared at the algorithm's own.
        let declared = view.index().declarations.iter().filter(|found| found.name_span == target);
        let written = view.snapshot.sources.snippet(span);
        let declaration = declared.min_by_key(|found| found.name != written)?;
        let doc = declaration.doc.as_ref().map(|doc| format!("\n\n{doc}")).unwrap_or_default();
        let contents = markdown(format!("```{fence}\n{}\n```{doc}", declaration.signature));
        Some(lsp::Hover { contents: lsp::Contents::MarkupContent(contents), range: Some(view.range(span)) })
    })
}

pub fn definition(workspace: &Workspace, cursor: Cursor) -> Option<lsp::Location> {
    workspace.document(&cursor.text_document.uri)?.views().iter().find_map(|view| {
        let (_, target) = view.name_at(positions::offset(view.now, cursor.position))?;
        let file = view.snapshot.sources.file(target.file);
        (file.origin == Origin::File)
            .then(|| lsp::Location { uri: workspace.uri_of(&file.path), range: view.range(target) })
    })
}

pub fn completion(workspace: &Workspace, cursor: Cursor) -> Option<Vec<lsp::CompletionItem>> {
    let views = workspace.document(&cursor.text_document.uri)?.views();
    let visible = views.iter().flat_map(|view| view.visible_at(positions::offset(view.now, cursor.position)));
    let mut seen = HashSet::new();
    // Infix operators are declared too, and have no name to complete.
    let is_word = |name: &str| name.starts_with(|first: char| first.is_alphanumeric() || first == '_');
    let items =
        visible.filter(|found| is_word(&found.name) && seen.insert(&found.name)).map(|found| lsp::CompletionItem {
            label: found.name.clone(),
            kind: Some(kinds(found.kind).1),
            detail: Some(found.signature.clone()),
            documentation: found.doc.clone().map(|doc| lsp::Documentation::MarkupContent(markdown(doc))),
            ..Default::default()
        });
    Some(items.collect())
}

pub fn symbols(workspace: &Workspace, params: lsp::DocumentSymbolParams) -> Option<Vec<lsp::DocumentSymbol>> {
    let views = workspace.document(&params.text_document.uri)?.views();
    // The older outline is used only if an error hides names that are still there.
    let outlines = views.iter().map(|view| (view, outline(view)));
    let (view, declarations) = outlines.min_by_key(|(_, declarations)| Reverse(declarations.len()))?;
    Some(nested(view, &mut declarations.into_iter().peekable(), None))
}

/// The top-level declarations of the file, each before those inside it.
fn outline<'a>(view: &'a View) -> Vec<&'a Declaration> {
    let is_listed = |found: &&Declaration| {
        found.name_span.file == view.snapshot.file
            && found.scope.is_none()
            && found.kind != DeclarationKind::Parameter
            && !found.name.is_empty()
            && view.survives(found.name_span)
    };
    let mut declarations: Vec<_> = view.index().declarations.iter().filter(is_listed).collect();
    declarations.sort_by_key(|found| (found.name_span, found.kind != DeclarationKind::Module));
    declarations.dedup_by_key(|found| found.name_span);
    declarations
}

fn nested<'a>(
    view: &View,
    rest: &mut Peekable<impl Iterator<Item = &'a Declaration>>,
    parent: Option<&Declaration>,
) -> Vec<lsp::DocumentSymbol> {
    let mut symbols = Vec::new();
    while let Some(found) = rest.next_if(|next| parent.is_none_or(|parent| parent.whole.contains(next.name_span))) {
        let has_members = matches!(found.kind, DeclarationKind::Module | DeclarationKind::Type);
        #[expect(deprecated, reason = "the struct has no default")]
        symbols.push(lsp::DocumentSymbol {
            name: found.name.clone(),
            detail: Some(found.signature.clone()),
            kind: kinds(found.kind).0,
            range: view.range(found.whole.to(found.name_span)),
            selection_range: view.range(found.name_span),
            children: has_members.then(|| nested(view, rest, Some(found))),
            tags: None,
            deprecated: None,
        });
    }
    symbols
}

fn kinds(kind: DeclarationKind) -> (SymbolKind, CompletionItemKind) {
    match kind {
        DeclarationKind::Module => (SymbolKind::Module, CompletionItemKind::Module),
        DeclarationKind::Constant => (SymbolKind::Constant, CompletionItemKind::Constant),
        DeclarationKind::Variable | DeclarationKind::Parameter => (SymbolKind::Variable, CompletionItemKind::Variable),
        DeclarationKind::Operator => (SymbolKind::Function, CompletionItemKind::Function),
        DeclarationKind::Type => (SymbolKind::Struct, CompletionItemKind::Struct),
        DeclarationKind::Variant => (SymbolKind::EnumMember, CompletionItemKind::EnumMember),
    }
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}
