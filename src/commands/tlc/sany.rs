//! What TLC's parser prints, from which editors learn a spec's files and the places of its errors.

use std::fmt::Write;

use primed_text::{Diagnostic, Origin, Sources};

use super::console::Console;
use super::place::Place;
use super::protocol::Message;

/// `errors` are those of the spec, and not of its configuration.
pub fn announce(sources: &Sources, errors: &[Diagnostic], console: Console) {
    if console != Console::Tool {
        return;
    }
    let errors: Vec<&Diagnostic> = errors.iter().filter(|found| found.is_error()).collect();
    let syntax = errors.iter().find(|error| primed_tla_parser::codes::ALL.contains(&error.code));
    let syntax = syntax.and_then(|error| Some((error, error.span()?)));
    let is_module = |path: &std::path::Path| path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("tla"));
    let mut modules: Vec<_> =
        sources.files().filter(|(_, file)| file.origin == Origin::File && is_module(&file.path)).collect();
    // A syntax error is taken to be in the file that was named last.
    modules.sort_by_key(|(id, _)| syntax.is_some_and(|(_, span)| span.file == *id));
    let mut text = String::new();
    for (_, file) in &modules {
        let _ =
            writeln!(text, "Parsing file {}", std::path::absolute(&file.path).as_ref().unwrap_or(&file.path).display());
    }
    if let Some((error, span)) = syntax {
        let Place { start, module, .. } = Place::new(sources, span);
        let found = sources.snippet(span).lines().next().unwrap_or_default();
        let _ = writeln!(text, "***Parse Error***\n{}", error.message);
        let _ = writeln!(
            text,
            "Encountered \"{found}\" at line {}, column {} of module {module}\n",
            start.line, start.column
        );
        let _ = writeln!(text, "Fatal errors while parsing TLA+ spec in file {module}\n");
    } else {
        for (_, file) in modules.iter().rev() {
            let _ =
                writeln!(text, "Semantic processing of module {}", file.path.file_stem().unwrap_or_default().display());
        }
        if !errors.is_empty() {
            let _ = writeln!(text, "Semantic errors:\n\n*** Errors: {}\n", errors.len());
        }
        for error in errors {
            let place =
                error.span().map_or("Unknown location".to_owned(), |span| Place::new(sources, span).to_string());
            let _ = writeln!(text, "{place}\n\n{}\n\n", error.message);
        }
    }
    console.plain(Message::ParserStart, "Starting SANY...");
    crate::output::print(&crate::output::plain(&text));
    console.plain(Message::ParserEnd, "SANY finished.");
}
