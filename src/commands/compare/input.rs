//! The files that make TLC check the model that primed has loaded.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use primed_model::{Behavior, Definition, ExprKind, Formula, Language, Model, Request};
use primed_pluscal::DEFAULT_VALUE;
use primed_text::{Diagnostic, FileId, Origin, SourceFile, Sources};
use primed_tla_parser::config::{self, Config, Meaning, Role, Setting, Value, ValueKind};

use crate::commands::translate::translation;
use crate::outcome::{Attempt, Outcome, codes};

/// The module that defines what flags gave as expressions, since a configuration takes only names.
const WRAPPER: &str = "PrimedModel";

#[derive(Default)]
pub struct Input {
    /// The module to check.
    pub main: String,
    /// Names, each with the module's text.
    pub modules: Vec<(String, String)>,
    pub config: String,
    /// Where TLC finds the other modules.
    pub library: Vec<PathBuf>,
    /// Where the spec's relative paths start, if it can have any.
    pub data: Option<PathBuf>,
    /// What primed calls the properties that have another name here.
    pub names: HashMap<String, String>,
}

pub fn of(model: &Model, sources: &Arc<Sources>, request: &Request) -> Attempt<Input> {
    match model.language {
        Language::Quint => translated(model, sources),
        Language::Tla if !request.constraints.is_empty() => {
            let error =
                Diagnostic::error(codes::USAGE, "`compare` takes a TLA+ model's constraints from its configuration");
            Err(Outcome::refusal(error.help("list them under CONSTRAINT, in place of `--state-constraints`")))
        }
        Language::Tla => Ok(as_written(model, sources, request)),
    }
}

fn translated(model: &Model, sources: &Arc<Sources>) -> Attempt<Input> {
    let translation = translation(model, sources)?;
    let listed = parse(&translation.config).unwrap_or_default().formulas.into_iter();
    let listed = listed.filter(|(role, _)| matches!(role, Role::Invariant | Role::Property)).map(|(_, name)| name.text);
    let names =
        listed.zip(model.invariants.iter().chain(&model.properties).map(|formula| formula.name.clone())).collect();
    let modules = vec![(translation.name.clone(), translation.module)];
    Ok(Input { main: translation.name, modules, config: translation.config, library: Vec::new(), data: None, names })
}

/// Without flags that change the model, TLC reads the user's own configuration, and not our reading of it.
fn as_written(model: &Model, sources: &Sources, request: &Request) -> Input {
    let spec = request.spec.clone().unwrap_or_default();
    let main = spec.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let folder = spec.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let written = configuration(sources, &spec, request);
    // TLC gets the translations of PlusCal that were checked, where the files lack them or have old ones.
    let module = |(id, file): (FileId, &SourceFile)| {
        let text = primed_tla::retranslated(sources, id).or_else(|| (file.path == spec).then(|| file.text.clone()))?;
        Some((file.path.file_stem()?.to_string_lossy().into_owned(), text))
    };
    let input = Input {
        modules: sources.files().filter(|(_, file)| file.origin == Origin::File).filter_map(module).collect(),
        main,
        config: written.unwrap_or_default().to_owned(),
        library: [folder.to_owned()].into_iter().chain(request.library.iter().cloned()).collect(),
        data: Some(folder.to_owned()),
        names: HashMap::new(),
    };
    let Request { main, init, step, invariants, properties, constants, deadlock, .. } = request;
    let has_flags = main.is_some() || init.is_some() || step.is_some() || deadlock.is_some() || request.no_invariants;
    let is_complete = written.and_then(parse).is_some_and(|config| {
        let has_behavior = config.formulas.iter().any(|(role, _)| matches!(role, Role::Specification | Role::Init));
        (has_behavior || matches!(model.behavior, Behavior::None)) && !lacks_default_value(model, &config)
    });
    if is_complete && !has_flags && invariants.is_empty() && properties.is_empty() && constants.is_empty() {
        return input;
    }
    Rewriter { model, input, definitions: Vec::new() }.rewrite(request)
}

/// primed makes PlusCal's `defaultInitValue` a model value by itself, and TLC has to be told.
fn lacks_default_value(model: &Model, config: &Config) -> bool {
    let is_itself = |known: &Definition| matches!(model.program[known.body].kind, ExprKind::ModelValue(value) if model.program.symbols.text(value) == DEFAULT_VALUE);
    model.program.definitions.iter().any(|known| known.name == DEFAULT_VALUE && is_itself(known))
        && config.constants.iter().all(|setting| setting.name.text != DEFAULT_VALUE)
}

fn text_of<'a>(sources: &'a Sources, path: &Path) -> Option<&'a str> {
    sources.files().find(|(_, file)| file.origin == Origin::File && file.path == path).map(|(_, file)| &*file.text)
}

fn configuration<'a>(sources: &'a Sources, spec: &Path, request: &Request) -> Option<&'a str> {
    let defaults = [spec.with_extension("cfg"), spec.with_extension("CFG"), spec.to_owned()];
    let candidates = if request.config.is_some() { request.config.as_slice() } else { &defaults };
    let (path, text) = candidates.iter().find_map(|path| Some((path, text_of(sources, path)?)))?;
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tla")) {
        return Some(text);
    }
    text.get(config::find_block(text, &path.file_stem()?.to_string_lossy())?)
}

fn parse(text: &str) -> Option<Config> {
    let file: FileId = Sources::default().add("", Origin::Argument, "");
    config::parse(text, file, 0..text.len()).ok()
}

struct Rewriter<'a> {
    model: &'a Model,
    input: Input,
    definitions: Vec<String>,
}

impl Rewriter<'_> {
    fn rewrite(mut self, request: &Request) -> Input {
        let (model, written) = (self.model, std::mem::take(&mut self.input.config));
        let config = parse(&written).unwrap_or_default();
        let mut lines = Vec::new();
        lines
            .extend(lacks_default_value(model, &config).then(|| format!("CONSTANT {DEFAULT_VALUE} = {DEFAULT_VALUE}")));
        // Of several values for one name, the last counts.
        let given: HashMap<&str, &str> = request.constants.iter().map(|(name, text)| (&**name, &**text)).collect();
        let kept = config.constants.iter().filter(|setting| !given.contains_key(&*setting.name.text));
        lines.extend(kept.map(|setting| format!("CONSTANT {}", setting_text(setting, &written))));
        for (name, text) in request.constants.iter().filter(|(name, text)| given.get(&**name) == Some(&&**text)) {
            lines.push(match self.is_literal(name, text) {
                true => format!("CONSTANT {name} = {text}"),
                false => format!("CONSTANT {name} <- {}", self.define(text)),
            });
        }
        let mut formulas: Vec<(Role, &Formula)> = match &model.behavior {
            Behavior::None => Vec::new(),
            Behavior::Steps { init, next } => vec![(Role::Init, init), (Role::Next, next)],
            Behavior::Specification(spec) => vec![(Role::Specification, spec)],
        };
        formulas.extend(model.invariants.iter().map(|formula| (Role::Invariant, formula)));
        formulas.extend(model.properties.iter().map(|formula| (Role::Property, formula)));
        lines.extend(
            formulas.iter().map(|(role, formula)| format!("{} {}", role.keyword(), self.name_for(&formula.name))),
        );
        let flags_can_set = [Role::Init, Role::Next, Role::Specification, Role::Invariant, Role::Property];
        let others = config.formulas.iter().filter(|(role, _)| !flags_can_set.contains(role));
        lines.extend(others.map(|(role, name)| format!("{} {}", role.keyword(), name.text)));
        lines.push(format!("CHECK_DEADLOCK {}\n", if model.check_deadlock { "TRUE" } else { "FALSE" }));

        let module = format!("---- MODULE {WRAPPER} ----\nEXTENDS {}\n{}====\n", model.name, self.definitions.concat());
        self.input.modules.push((WRAPPER.to_owned(), module));
        Input { main: WRAPPER.to_owned(), config: lines.join("\n"), ..self.input }
    }

    /// Whether a configuration would read this value as the flag is read, with every name a model value.
    fn is_literal(&self, constant: &str, text: &str) -> bool {
        let config = parse(&format!("CONSTANT {constant} = {text}")).unwrap_or_default();
        match (&config.constants[..], config.formulas.is_empty()) {
            ([Setting { meaning: Meaning::Value { value, .. }, .. }], true) => {
                !self.names_a_definition(value, constant)
            }
            _ => false,
        }
    }

    fn names_a_definition(&self, value: &Value, constant: &str) -> bool {
        match &value.kind {
            ValueKind::Model(name) if name == "BOOLEAN" || name == "STRING" => true,
            ValueKind::Model(name) => {
                name != constant && self.model.program.definitions.iter().any(|known| known.name == *name)
            }
            ValueKind::Set(items) => items.iter().any(|item| self.names_a_definition(item, constant)),
            ValueKind::Boolean(_) | ValueKind::Integer(_) | ValueKind::String(_) => false,
        }
    }

    fn name_for(&mut self, text: &str) -> String {
        let definitions = &self.model.program.definitions;
        let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name && definitions.iter().any(|known| known.name == text) { text.to_owned() } else { self.define(text) }
    }

    /// The text starts a line, which keeps its bulleted lists aligned.
    fn define(&mut self, text: &str) -> String {
        let name = format!("{WRAPPER}_{}", self.definitions.len() + 1);
        self.definitions.push(format!("{name} ==\n{text}\n"));
        self.input.names.insert(name.clone(), text.to_owned());
        name
    }
}

fn setting_text<'a>(setting: &Setting, config: &'a str) -> &'a str {
    let last = match &setting.meaning {
        Meaning::Value { value, .. } => value.span,
        Meaning::Definition(name) => name.span,
    };
    config.get(setting.name.span.to(last).range()).unwrap_or_default()
}
