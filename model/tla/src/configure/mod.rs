//! Reads a configuration, and the flags that stand in for one, against the main module.

mod constants;
mod formulas;

use std::path::Path;

use primed_model::{Goal, Request};
use primed_text::{Diagnostic, FileId, Sources, Span, nearest};
use primed_tla_parser::ast::Name;
use primed_tla_parser::config::{self, Config};

pub use self::constants::{Override, Overrides, Row, constants};
pub use self::formulas::{Named, formulas};
use crate::codes;
use crate::tree::{EntityKind, Names, Spec, Target};

/// The configuration that was asked for, or else the one beside the spec or inside it.
pub fn find(sources: &mut Sources, request: &Request) -> Result<Option<Config>, Diagnostic> {
    if let Some(path) = &request.config {
        let file = sources.load(path).map_err(|error| error.diagnostic(path))?;
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tla")) {
            return whole_file(sources, file);
        }
        let missing = || {
            Diagnostic::error(codes::CONFIG_BEHAVIOR, format!("{} has no `CONFIG` block", path.display()))
                .label(Span::new(file, 0..0), "in this file")
                .help(format!("put the configuration between `---- CONFIG {} ----` and `====`", stem(path)))
        };
        return block(sources, file, path)?.ok_or_else(missing).map(Some);
    }
    let Some(spec) = &request.spec else { return Ok(None) };
    for path in ["cfg", "CFG"].map(|extension| spec.with_extension(extension)) {
        match sources.load(&path) {
            Ok(file) => return whole_file(sources, file),
            Err(error) if error.is_not_found() => {}
            Err(_) if request.goal != Goal::Explore => {}
            Err(error) => return Err(error.diagnostic(&path)),
        }
    }
    let file = sources.load(spec).map_err(|error| error.diagnostic(spec))?;
    block(sources, file, spec)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn whole_file(sources: &Sources, file: FileId) -> Result<Option<Config>, Diagnostic> {
    let text = &sources.file(file).text;
    config::parse(text, file, 0..text.len()).map(Some)
}

fn block(sources: &Sources, file: FileId, path: &Path) -> Result<Option<Config>, Diagnostic> {
    let text = &sources.file(file).text;
    config::find_block(text, &stem(path)).map(|range| config::parse(text, file, range)).transpose()
}

/// Finds `Op` or `I!Op` among `names`.
pub fn lookup(spec: &Spec, names: &Names, name: &Name) -> Result<Target, Diagnostic> {
    let (mut names, mut via) = (names, Vec::new());
    let mut parts = name.text.split('!').peekable();
    let mut near = None;
    while let Some(part) = parts.next() {
        let Some(target) = names.get(part) else {
            near = nearest(part, names.keys().map(String::as_str)).or(config::nearest_keyword(part));
            break;
        };
        via.extend(&target.via);
        match (&spec[target.entity].kind, parts.peek()) {
            (EntityKind::Instance(instance), Some(_)) if spec[*instance].params.is_empty() => {
                via.push(*instance);
                names = &spec[spec[*instance].module].exports;
            }
            (EntityKind::Instance(_), _) | (_, Some(_)) => break,
            (_, None) => return Ok(Target { via, entity: target.entity }),
        }
    }
    let help =
        near.map_or(format!("define it in the spec: `{} == ...`", name.text), |near| format!("did you mean `{near}`?"));
    Err(Diagnostic::error(codes::CONFIG_UNKNOWN_NAME, format!("the spec does not define `{}`", name.text))
        .label(name.span, "unknown name")
        .help(help))
}
