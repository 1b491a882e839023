//! A session as a file that `.load` reads back. For Quint it has the form that Quint's REPL writes.

use std::path::Path;

use primed_model::{DeclarationKind, Language, Request};
use primed_quint::EMPTY_MODULE;
use primed_text::{Diagnostic, Sources};

use crate::load;
use crate::outcome::Attempt;

const MAIN: &str = "// @mainModule ";

/// What stands around an input that is taken again on loading.
fn marks(language: Language) -> (&'static str, &'static str) {
    if language == Language::Tla { ("(*! ", " !*)") } else { ("/*! ", " !*/") }
}

pub fn main_module(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.strip_prefix(MAIN)).map(str::trim)
}

/// The text without its recorded inputs, and those.
pub fn split(text: &str, language: Language) -> (String, Vec<String>) {
    let (open, close) = marks(language);
    let (mut bare, mut inputs, mut rest) = (String::new(), Vec::new(), text);
    while let Some((before, (input, after))) =
        rest.split_once(open).and_then(|(before, rest)| Some((before, rest.split_once(close)?)))
    {
        bare += before;
        inputs.push(input.to_owned());
        rest = after;
    }
    (bare + rest, inputs)
}

/// Declarations become part of the module, unless one shadows another, which a module does not allow.
pub fn text(language: Language, request: &Request, history: &[String], path: &Path) -> Attempt<String> {
    let (model, sources) = load::load(language, &Request { declarations: Vec::new(), ..request.clone() })?;
    let spec = sources.files().find(|(_, file)| Some(&file.path) == request.spec.as_ref());
    let spec = spec.map(|(_, file)| split(&file.text, language).0);
    let (open, close) = marks(language);
    let write = |declarations: &[String]| {
        let module = match language {
            Language::Tla => tla_module(spec.as_ref().map(|_| &*model.name), declarations, path),
            Language::Quint => quint_modules(spec.as_deref(), &model.name, declarations),
        };
        let recorded = history.iter().filter(|input| !declarations.contains(input));
        recorded.fold(module, |text, input| format!("{text}{open}{input}{close}\n"))
    };
    let whole = write(&request.declarations);
    let mut sources = Sources::default();
    sources.overlay(path, &*whole);
    let analysis = super::statics::analyze(path, &request.library, language, &mut sources);
    Ok(if analysis.diagnostics.iter().any(Diagnostic::is_error) { write(&[]) } else { whole })
}

fn tla_module(extended: Option<&str>, declarations: &[String], path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let extended = extended.unwrap_or("Integers, Sequences, FiniteSets, TLC");
    format!("---- MODULE {name} ----\nEXTENDS {extended}\n{}\n====\n", declarations.join("\n"))
}

fn quint_modules(spec: Option<&str>, main: &str, declarations: &[String]) -> String {
    let (main, text) = spec.map_or((EMPTY_MODULE, ""), |text| (main, text));
    let empty = format!("module {EMPTY_MODULE} {{");
    let text =
        if main == EMPTY_MODULE && !text.contains(&empty) { format!("{text}{empty}\n}}") } else { text.to_owned() };
    let lines = text.lines().filter(|line| !line.starts_with(MAIN));
    let mut text = lines.collect::<Vec<_>>().join("\n").trim_end().to_owned() + "\n";
    let (path, mut sources) = (Path::new("session.qnt"), Sources::default());
    sources.overlay(path, &*text);
    let declared = primed_quint::analyze(&mut sources, path).index.declarations.into_iter();
    let module = declared.filter(|found| sources.file(found.whole.file).path == path);
    let module = module.filter(|found| found.kind == DeclarationKind::Module).find(|found| found.name == main);
    let end = module.map_or(text.len(), |module| module.whole.end as usize - 1);
    let (modules, members): (Vec<_>, Vec<_>) = declarations.iter().partition(|typed| typed.starts_with("module"));
    text.insert_str(end, &members.iter().map(|member| format!("  {member}\n")).collect::<String>());
    format!("{MAIN}{main}\n{}{text}", modules.iter().map(|module| format!("{module}\n")).collect::<String>())
}
