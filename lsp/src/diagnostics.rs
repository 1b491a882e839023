//! Tells the editor which diagnostics have changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gen_lsp_types as lsp;
use primed_text::{Diagnostic, Label, Origin, Severity};

use crate::document::Snapshot;
use crate::positions;
use crate::workspace::Workspace;

/// What the editor was last told of each file.
#[derive(Default)]
pub struct Published(BTreeMap<PathBuf, lsp::PublishDiagnosticsParams>);

impl Published {
    /// An error in an imported file is shown in that file, open or not, and once however many import it.
    pub fn update(&mut self, workspace: &Workspace) -> Vec<lsp::PublishDiagnosticsParams> {
        let empty = |path: &Path| lsp::PublishDiagnosticsParams {
            uri: workspace.uri_of(path),
            version: workspace.documents.get(path).map(|document| document.version),
            diagnostics: Vec::new(),
        };
        let mut now: BTreeMap<_, _> = workspace.documents.keys().map(|path| (path.clone(), empty(path))).collect();
        for snapshot in workspace.documents.values().filter_map(|document| document.current.as_deref()) {
            for diagnostic in snapshot.diagnostics() {
                let (path, converted) = convert(diagnostic, snapshot, workspace);
                let of_file = &mut now.entry(path.to_owned()).or_insert_with(|| empty(path)).diagnostics;
                if !of_file.contains(&converted) {
                    of_file.push(converted);
                }
            }
        }
        let gone = self.0.iter().filter(|(path, _)| !now.contains_key(*path));
        let cleared =
            gone.map(|(path, before)| lsp::PublishDiagnosticsParams { uri: before.uri.clone(), ..empty(path) });
        let changed = now.iter().filter(|(path, params)| self.0.get(*path) != Some(params));
        let messages = cleared.chain(changed.map(|(_, params)| params.clone())).collect();
        self.0 = now;
        messages
    }
}

pub fn convert<'a>(
    diagnostic: &Diagnostic,
    snapshot: &'a Snapshot,
    workspace: &Workspace,
) -> (&'a Path, lsp::Diagnostic) {
    let file = |label: &Label| snapshot.sources.file(label.span.file);
    let range = |label: &Label| positions::range(file(label), label.span);
    // An editor cannot open the library modules inside the binary.
    let mut labels = diagnostic.labels.iter().filter(|label| file(label).origin == Origin::File);
    let primary = labels.next();
    let related = labels.map(|label| lsp::DiagnosticRelatedInformation {
        location: lsp::Location { uri: workspace.uri_of(&file(label).path), range: range(label) },
        message: label.message.clone(),
    });

    let mut lines = vec![diagnostic.message.clone()];
    lines.extend(primary.map(|label| label.message.clone()).filter(|message| !message.is_empty()));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let related: Vec<_> = related.collect();
    let is_shown = workspace.client.shows_related_places();
    let as_line = |place: &lsp::DiagnosticRelatedInformation| {
        let name = place.location.uri.0.rsplit('/').next().unwrap_or_default();
        format!("{name}:{}: {}", place.location.range.start.line + 1, place.message)
    };
    lines.extend(related.iter().filter(|_| !is_shown).map(as_line));
    let converted = lsp::Diagnostic {
        range: primary.map(range).unwrap_or_default(),
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
            Severity::Note => lsp::DiagnosticSeverity::Information,
        }),
        code: Some(lsp::Code::String(diagnostic.code.0.to_owned())),
        source: Some("primed".to_owned()),
        message: lsp::Message::String(lines.join("\n")),
        related_information: is_shown.then_some(related),
        ..Default::default()
    };
    (&primary.map_or(snapshot.text(), file).path, converted)
}
