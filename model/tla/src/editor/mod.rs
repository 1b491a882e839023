//! Every static check of a module or a configuration, and what an editor needs to know of it.

mod forgotten;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use primed_model::{Analysis, Builtin, Checkable, Field, Index, ModuleScope, Reference, Request};
use primed_text::{Diagnostic, Label, Origin, Sources, Span};
use primed_tla_parser::ast::Binding;
use primed_tla_parser::config::{self, Config, Meaning};

use crate::configure;
use crate::resolve::Resolver;
use crate::tree::{Entity, EntityKind, Level, Names, NodeId, NodeKind, Spec};

/// Names are listed through so many instances, as in `A!B!Op`.
const DEEPEST_INSTANCE: usize = 2;

const WORDS: &str = "ASSUME BOOLEAN CASE CHOOSE CONSTANT CONSTANTS DOMAIN ELSE ENABLED EXCEPT EXTENDS FALSE IF IN INSTANCE \
    LAMBDA LET LOCAL OTHER RECURSIVE SF_ STRING SUBSET THEN THEOREM TRUE UNCHANGED UNION VARIABLE VARIABLES WF_ WITH";
const CONFIG_WORDS: &str = "ACTION_CONSTRAINT ALIAS CHECK_DEADLOCK CONSTANT CONSTANTS CONSTRAINT FALSE INIT INVARIANT \
    INVARIANTS NEXT POSTCONDITION PROPERTIES PROPERTY SPECIFICATION SYMMETRY TRUE VIEW";

fn resolved<'a>(sources: &'a mut Sources, path: &Path, library: &[PathBuf]) -> Resolver<'a> {
    let mut resolver = Resolver::new(sources, library);
    resolver.index = Some(Index::default());
    resolver.main_module(path, None);
    resolver
}

fn keywords(words: &str) -> Vec<(String, String)> {
    words.split_whitespace().map(|word| (word.to_owned(), word.to_owned())).collect()
}

fn add_names(spec: &Spec, names: &Names, prefix: &str, all: &mut Vec<(String, Span)>) {
    for (name, target) in names {
        let entity = &spec[target.entity];
        if prefix.is_empty() || !matches!(entity.kind, EntityKind::Constant | EntityKind::Variable) {
            all.push((format!("{prefix}{name}"), entity.span));
        }
        if let EntityKind::Instance(instance) = entity.kind
            && prefix.matches('!').count() < DEEPEST_INSTANCE
        {
            add_names(spec, &spec[spec[instance].module].exports, &format!("{prefix}{name}!"), all);
        }
    }
}

fn scope(resolver: &Resolver, module: Span) -> ModuleScope {
    let mut names = Vec::new();
    add_names(&resolver.spec, resolver.names(), "", &mut names);
    ModuleScope { module, names }
}

/// Makes every static check, and indexes the names for an editor.
pub fn analyze(sources: &mut Sources, path: &Path, library: &[PathBuf]) -> Analysis {
    let mut resolver = resolved(sources, path, library);
    let (mut index, spec, main) = (resolver.index.take().unwrap_or_default(), &resolver.spec, resolver.module());
    let file = spec[main].span.file;
    index.scopes.push(scope(&resolver, Span::new(file, 0..resolver.sources.file(file).text.len())));
    index.builtins = keywords(WORDS);
    let own = spec.nodes().iter().filter(|node| resolver.sources.file(node.span.file).origin == Origin::File);
    let records = own.filter_map(|node| match &node.kind {
        NodeKind::Record(fields) | NodeKind::RecordSet(fields) => Some(fields),
        _ => None,
    });
    let fields: BTreeSet<Field> =
        records.flatten().map(|(name, _)| Field { name: name.clone(), typed: None }).collect();
    index.fields = fields.into_iter().collect();
    let entities = resolver.names().values().map(|target| &spec[target.entity]).filter(|entity| entity.module == main);
    index.checks = entities.filter_map(|entity| Some((entity.span, checkable(spec, entity)?))).collect();
    let hints = if resolver.has_errors() { Vec::new() } else { forgotten::variables(&resolver) };
    Analysis { diagnostics: resolver.take_diagnostics(), index, hints }
}

fn checkable(spec: &Spec, entity: &Entity) -> Option<Checkable> {
    let body = entity.definition().filter(|definition| definition.params.is_empty())?.body?;
    let is_boxed_step = |node: NodeId| {
        matches!(&spec[node].kind, NodeKind::Builtin(Builtin::Always, args)
            if args.iter().any(|step| matches!(spec[*step].kind, NodeKind::Builtin(Builtin::StepOrStutter, _))))
    };
    let has_steps = || {
        let mut pending = vec![body];
        while let Some(NodeKind::Builtin(Builtin::And, parts)) = pending.pop().map(|node| &spec[node].kind) {
            if parts.iter().any(|part| is_boxed_step(*part)) {
                return true;
            }
            pending.extend(parts.iter().filter(|part| matches!(spec[**part].kind, NodeKind::Builtin(Builtin::And, _))));
        }
        false
    };
    match spec[body].levels.level {
        Level::Temporal if has_steps() => Some(Checkable::Specification),
        Level::Temporal => Some(Checkable::Property),
        Level::Action if entity.name == "Next" => Some(Checkable::Specification),
        Level::State if !entity.name.ends_with("Init") && is_boolean(spec, body) => Some(Checkable::Invariant),
        _ => None,
    }
}

/// By its form, since TLA+ has no types.
fn is_boolean(spec: &Spec, mut node: NodeId) -> bool {
    use Builtin::*;
    // Only a recursive definition leads further than this.
    for _ in 0..32 {
        node = match &spec[node].kind {
            NodeKind::Builtin(op, _) => {
                return matches!(op, And | Or | Not | Implies | Iff | Eq | NotEq | In | NotIn | SubsetEq | Enabled)
                    || matches!(op, Less | LessEq | Greater | GreaterEq);
            }
            NodeKind::Boolean(_) | NodeKind::Bind(Binding::Forall | Binding::Exists, ..) => return true,
            NodeKind::Let(_, body) | NodeKind::If([_, body, _]) => *body,
            NodeKind::Reference(reference)
                if let Some(body) = spec[reference.entity].definition().and_then(|found| found.body) =>
            {
                body
            }
            _ => return false,
        };
    }
    false
}

/// Checks a configuration against its module. Every diagnostic is first of all about the configuration.
pub fn analyze_config(sources: &mut Sources, path: &Path, module: &Path, library: &[PathBuf]) -> Analysis {
    let Ok(file) = sources.load(path) else { return Analysis::default() };
    let whole = Span::new(file, 0..sources.file(file).text.len());
    let parsed = config::parse(&sources.file(file).text, file, whole.range());
    let mut resolver = resolved(sources, module, library);
    let (mut index, is_sound) = (resolver.index.take().unwrap_or_default(), !resolver.has_errors());
    resolver.take_diagnostics();
    (index.scopes, index.builtins) = (vec![scope(&resolver, whole)], keywords(CONFIG_WORDS));
    match parsed {
        Err(error) => resolver.report(error),
        Ok(config) => {
            index.references.extend(references(&resolver, &config));
            let request =
                Request { spec: Some(module.to_owned()), config: Some(path.to_owned()), ..Request::default() };
            if is_sound {
                let (overrides, _) = configure::constants(&mut resolver, &config, &request);
                configure::formulas(&mut resolver, Some(&config), &request, &overrides);
            }
        }
    }
    let placed = |mut diagnostic: Diagnostic| {
        let start = Label { span: Span::new(file, 0..0), message: String::new() };
        let own = diagnostic.labels.iter().position(|label| label.span.file == file);
        let first = own.map_or(start, |at| diagnostic.labels.remove(at));
        diagnostic.labels.insert(0, first);
        diagnostic
    };
    Analysis { diagnostics: resolver.take_diagnostics().into_iter().map(placed).collect(), index, hints: Vec::new() }
}

fn references(resolver: &Resolver, config: &Config) -> Vec<Reference> {
    let spec = &resolver.spec;
    let mut names: Vec<_> = config.formulas.iter().map(|(_, name)| (name, resolver.names())).collect();
    for setting in &config.constants {
        let named =
            setting.module.as_ref().and_then(|name| spec.modules().find(|(_, module)| module.name == name.text));
        names.push((&setting.name, named.map_or(resolver.names(), |(_, module)| &module.scope)));
        if let Meaning::Definition(name) = &setting.meaning {
            names.push((name, resolver.names()));
        }
    }
    let reference = |(name, scope): (&primed_tla_parser::ast::Name, _)| {
        Some(Reference { span: name.span, target: spec[configure::lookup(spec, scope, name).ok()?.entity].span })
    };
    names.into_iter().filter_map(reference).collect()
}
