//! Hover, go to definition, symbols, and the commands above definitions.

use std::cmp::Reverse;

use std::iter::Peekable;

use gen_lsp_types as lsp;
use gen_lsp_types::{SymbolKind, TextDocumentPositionParams as Cursor};
use primed_model::{Checkable, Declaration, DeclarationKind, Language};
use primed_text::Origin;
use serde_json::{Value, json};

use crate::document::{Kind, View, is_word};
use crate::positions;
use crate::workspace::Workspace;

pub fn hover(workspace: &Workspace, cursor: Cursor) -> Option<lsp::Hover> {
    let document = workspace.document(&cursor.text_document.uri)?;
    let fence = match document.kind.language() {
        Language::Quint => "quint",
        Language::Tla => "tlaplus",
    };
    let hover = |signature: &str, doc: Option<&String>, range| {
        let doc = doc.map(|doc| format!("\n\n{doc}")).unwrap_or_default();
        let (kind, value) = match workspace.client.hovers_in_markdown() {
            true => (lsp::MarkupKind::Markdown, format!("```{fence}\n{signature}\n```{doc}")),
            false => (lsp::MarkupKind::PlainText, format!("{signature}{doc}")),
        };
        Some(lsp::Hover { contents: lsp::Contents::MarkupContent(lsp::MarkupContent { kind, value }), range })
    };
    document.views().iter().find_map(|view| {
        let offset = positions::offset(view.now, cursor.position);
        let Some((span, target)) = view.name_at(offset) else {
            let (before, after) = view.now.text.split_at(offset as usize);
            let word = &view.now.text
                [before.trim_end_matches(is_word).len()..view.now.text.len() - after.trim_start_matches(is_word).len()];
            let builtin = view.index().builtins.iter().find(|(name, signature)| name == word && signature != name)?;
            return hover(&builtin.1, None, None);
        };
        // The names that a PlusCal translation makes up are all declared at the algorithm's own.
        let declared = view.index().declarations.iter().filter(|found| found.name_span == target);
        let written = view.snapshot.sources.snippet(span);
        let declaration = declared.min_by_key(|found| found.name != written)?;
        hover(&declaration.signature, declaration.doc.as_ref(), Some(view.range(span)))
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

pub fn symbols(workspace: &Workspace, params: lsp::DocumentSymbolParams) -> Option<Value> {
    let views = workspace.document(&params.text_document.uri)?.views();
    // The older outline is used only if an error hides names that are still there.
    let outlines = views.iter().map(|view| (view, outline(view)));
    let (view, declarations) = outlines.min_by_key(|(_, declarations)| Reverse(declarations.len()))?;
    let kinds = workspace.client.knows_later_kinds("/textDocument/documentSymbol/symbolKind");
    Some(match workspace.client.nests_symbols() {
        true => json!(nested(view, &mut declarations.into_iter().peekable(), None, kinds)),
        false => declarations.into_iter().map(|found| flat(workspace, view, found, kinds)).collect(),
    })
}

fn flat(workspace: &Workspace, view: &View, found: &Declaration, later_kinds: bool) -> Value {
    let location = lsp::Location { uri: workspace.uri_of(&view.now.path), range: view.range(found.name_span) };
    json!({ "name": found.name, "kind": kind(found.kind, later_kinds), "location": location })
}

/// The declarations whose names have the query's letters in order.
pub fn workspace_symbols(workspace: &Workspace, params: lsp::WorkspaceSymbolParams) -> Vec<Value> {
    const MOST: usize = 500;
    let query = params.query.to_lowercase();
    let has_letters = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    let kinds = workspace.client.knows_later_kinds("/workspace/symbol/symbolKind");
    let snapshots =
        workspace.snapshots(|kind, text| kind != Kind::Config && text.split(|c| !is_word(c)).any(has_letters));
    let symbols = snapshots.flat_map(|snapshot| {
        let view = View::new(&snapshot, snapshot.text());
        let found = outline(&view).into_iter().filter(|found| has_letters(&found.name));
        found.map(|found| flat(workspace, &view, found, kinds)).collect::<Vec<_>>()
    });
    symbols.take(MOST).collect()
}

/// The command gets the file, and the flags of `primed check`.
pub fn lenses(workspace: &Workspace, params: lsp::CodeLensParams) -> Option<Vec<Value>> {
    let (command, document) = (workspace.client.check_command()?, workspace.document(&params.text_document.uri)?);
    let views = document.views();
    let view = views.last()?;
    let lens = |&(span, what): &(primed_text::Span, Checkable)| {
        let name = view.snapshot.sources.snippet(span);
        let (title, flag) = match what {
            Checkable::Specification => ("Check the model", None),
            Checkable::Invariant => ("Check as an invariant", Some(format!("--invariant={name}"))),
            Checkable::Property => ("Check as a property", Some(format!("--temporal={name}"))),
        };
        let arguments = json!([document.uri, Vec::from_iter(flag)]);
        json!({ "range": view.range(span), "command": { "title": title, "command": command, "arguments": arguments } })
    };
    // What a PlusCal translation makes up has the place of the algorithm's name.
    let is_written = |span| view.index().declarations.iter().filter(|found| found.name_span == span).count() == 1;
    let own = view.index().checks.iter().filter(|(span, _)| span.file == view.snapshot.file && view.survives(*span));
    let mut own: Vec<_> = own.filter(|(span, what)| *what == Checkable::Specification || is_written(*span)).collect();
    own.dedup();
    Some(own.into_iter().map(lens).collect())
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
    later_kinds: bool,
) -> Vec<lsp::DocumentSymbol> {
    let mut symbols = Vec::new();
    while let Some(found) = rest.next_if(|next| parent.is_none_or(|parent| parent.whole.contains(next.name_span))) {
        let has_members = matches!(found.kind, DeclarationKind::Module | DeclarationKind::Type);
        #[expect(deprecated, reason = "the struct has no default")]
        symbols.push(lsp::DocumentSymbol {
            name: found.name.clone(),
            detail: Some(found.signature.clone()),
            kind: kind(found.kind, later_kinds),
            range: view.range(found.whole.to(found.name_span)),
            selection_range: view.range(found.name_span),
            children: has_members.then(|| nested(view, rest, Some(found), later_kinds)),
            tags: None,
            deprecated: None,
        });
    }
    symbols
}

fn kind(kind: DeclarationKind, later_kinds: bool) -> SymbolKind {
    match kind {
        DeclarationKind::Module => SymbolKind::Module,
        DeclarationKind::Variant if later_kinds => SymbolKind::EnumMember,
        DeclarationKind::Constant | DeclarationKind::Variant => SymbolKind::Constant,
        DeclarationKind::Variable | DeclarationKind::Parameter => SymbolKind::Variable,
        DeclarationKind::Operator => SymbolKind::Function,
        DeclarationKind::Type => SymbolKind::Class,
    }
}
