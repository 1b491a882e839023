//! Imports, instances and exports.

use std::rc::Rc;

use primed_model::Reference;
use primed_quint_parser::ast::{DeclId, DeclKind, Import, Item, Name, Selection, Text};
use primed_text::Diagnostic;

use super::{Binding, Clash, Instance, InstanceId, Place, Resolver, Route, Scope};
use crate::codes;
use crate::words::{did_you_mean, listed};

/// A module or an instance of one, from which names can be taken.
#[derive(Clone)]
pub struct Source {
    scope: Rc<Scope>,
    route: Route,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    ImportModule,
    ImportAlias,
    Export,
}

impl Resolver<'_> {
    pub(super) fn imports(&mut self, module: &Text, items: &[Item], scope: &mut Scope, clash: Clash) {
        let mut imports: Vec<(Phase, &Import)> = (items.iter())
            .filter_map(|item| match item {
                Item::Import(import) if self.scopes.contains_key(&import.module.text) => {
                    Some((Phase::ImportModule, import))
                }
                Item::Import(import) => Some((Phase::ImportAlias, import)),
                Item::Export(export) => Some((Phase::Export, export)),
                Item::Decl(_) => None,
            })
            .collect();
        imports.sort_by_key(|(phase, _)| *phase);
        let first_error = self.errors.len();
        for (phase, import) in imports {
            let Some(mut source) = self.source(import, phase, scope) else {
                scope.incomplete = true;
                continue;
            };
            scope.incomplete |= source.scope.incomplete;
            let name = match &import.selection {
                Selection::Qualified(alias) => &alias.text,
                _ => &import.module.text,
            };
            let mut prefixes = Vec::from_iter(matches!(import.selection, Selection::Qualified(_)).then_some(name));
            if !import.overrides.is_empty() {
                source.route = self.instantiate(module, name, import, &source);
                prefixes = vec![name, module];
            }
            if phase != Phase::Export {
                scope.aliases.insert(name.clone(), source.clone());
            }
            for assumption in source.scope.assumptions.iter().map(|place| place.through(&source.route)) {
                if !scope.assumptions.contains(&assumption) {
                    scope.assumptions.push(assumption);
                }
            }
            for (name, binding) in self.select(import, &source.scope) {
                let full_name = prefixes.iter().fold(binding.full_name.clone(), |name, prefix| qualify(prefix, name));
                let place = binding.place.through(&source.route);
                let namespace = (!import.overrides.is_empty()).then(|| self.namespace(module, import, &name, &place));
                let binding =
                    Binding { place, full_name, namespace, origin: import.span, exported: phase == Phase::Export };
                self.bind(name, binding, scope, clash);
            }
        }
        self.errors[first_error..].sort_by_key(Diagnostic::span);
    }

    /// The module, the instance, and the prefixes that the name has inside the instance.
    fn namespace(&self, module: &str, import: &Import, name: &str, place: &Place) -> Text {
        let prefixes = name.strip_suffix(&*self.ast[place.decl].name.text).unwrap_or_default();
        match import.selection {
            Selection::Qualified(_) => qualify(module, prefixes.into()),
            _ => qualify(module, qualify(&import.module.text, prefixes.into())),
        }
    }

    fn source(&mut self, import: &Import, phase: Phase, scope: &Scope) -> Option<Source> {
        let Name { text, span } = &import.module;
        let module = self.modules.iter().find(|module| module.name.text == *text);
        self.names.references.extend(module.map(|module| Reference { span: *span, target: module.name.span }));
        let alias = scope.aliases.get(text).filter(|_| phase != Phase::ImportModule).cloned();
        let found = alias.or_else(|| Some(Source { scope: self.scopes.get(text)?.clone(), route: Route::default() }));
        // A module that exists but has no scope yet is part of a cycle, which is already reported.
        if found.is_none() && module.is_none() {
            let near = did_you_mean(text, self.modules.iter().map(|module| &*module.name.text));
            let help = near.unwrap_or_else(|| match &import.file {
                Some(_) => format!("the modules are {}", listed(self.modules.iter().map(|module| &module.name.text))),
                None => format!("for a module in another file, write `import {text}.* from \"./{text}\"`"),
            });
            let error = Diagnostic::error(codes::UNKNOWN_MODULE, format!("there is no module named `{text}`"));
            self.errors.push(error.label(*span, "not found").help(help));
        }
        found
    }

    /// Constants pass through every import, so that an instance can always give them values.
    fn is_visible(&self, binding: &Binding) -> bool {
        binding.exported || matches!(self.ast[binding.place.decl].kind, DeclKind::Const(_))
    }

    fn select<'s>(&mut self, import: &Import, from: &'s Scope) -> Vec<(Text, &'s Binding)> {
        let visible = from.bindings.iter().filter(|(_, binding)| self.is_visible(binding));
        let wanted = match &import.selection {
            Selection::All => return visible.map(|(name, binding)| (name.clone(), binding)).collect(),
            Selection::Qualified(prefix) => {
                return visible.map(|(name, binding)| (format!("{}::{name}", prefix.text).into(), binding)).collect();
            }
            Selection::One(wanted) => wanted,
        };
        let module = &import.module.text;
        let help = match from.bindings.get(&wanted.text) {
            Some(binding) if self.is_visible(binding) => {
                self.refer(wanted.span, binding.place.decl);
                return vec![(wanted.text.clone(), binding)];
            }
            Some(_) => format!("`{module}` only imports it: add an `export` there, or import it from its own module"),
            None => {
                let names: Vec<&str> = visible.map(|(name, _)| &**name).collect();
                did_you_mean(&wanted.text, names.iter().copied()).unwrap_or_else(|| format!("it has {}", listed(names)))
            }
        };
        let error = Diagnostic::error(codes::UNKNOWN_NAME, format!("the module `{module}` has no `{}`", wanted.text));
        self.errors.push(error.label(wanted.span, "not found").help(help));
        Vec::new()
    }

    fn instantiate(&mut self, owner: &Text, name: &Text, import: &Import, source: &Source) -> Route {
        let overrides = (import.overrides.iter())
            .filter_map(|(constant, value)| Some((self.constant(constant, &source.scope)?, *value)))
            .collect();
        for (at, (again, _)) in import.overrides.iter().enumerate() {
            if let Some((first, _)) = import.overrides[..at].iter().find(|(first, _)| first.text == again.text) {
                let error = Diagnostic::error(codes::DUPLICATE_NAME, format!("`{}` is given two values", again.text));
                let error = error.label(again.span, "again here").label(first.span, "first here");
                self.errors.push(error.help("remove one of them"));
            }
        }
        let id = InstanceId(self.names.instances.len());
        let prefix = matches!(import.selection, Selection::Qualified(_)).then(|| name.clone());
        self.names.instances.push(Instance { owner: owner.clone(), name: name.clone(), prefix, overrides });
        Route(Some([id].into())).then(&source.route)
    }

    /// The constant that an instance or a flag gives a value to.
    pub fn constant(&mut self, name: &Name, scope: &Scope) -> Option<DeclId> {
        let ast = self.ast;
        let is_constant = |decl: DeclId| matches!(ast[decl].kind, DeclKind::Const(_) | DeclKind::Broken);
        let found = scope.bindings.get(&name.text).map(|binding| binding.place.decl);
        if let Some(decl) = found.filter(|decl| is_constant(*decl)) {
            self.refer(name.span, decl);
            return found;
        }
        let constants = scope.bindings.iter().filter(|(_, binding)| is_constant(binding.place.decl));
        let constants: Vec<&str> = constants.map(|(name, _)| &**name).collect();
        let help = did_you_mean(&name.text, constants.iter().copied()).unwrap_or_else(|| match constants.as_slice() {
            [] => "the module has no `const`".to_owned(),
            _ => format!("the module's constants are: {}", listed(constants)),
        });
        let mut error =
            Diagnostic::error(codes::NOT_A_CONSTANT, format!("`{}` is not a constant of the module", name.text))
                .label(name.span, "only a `const` can be given a value");
        if let Some(decl) = found {
            error = error.label(ast[decl].name.span, "declared here");
        }
        self.errors.push(error.help(help));
        None
    }
}

/// `prefix::name`, unless the name already starts that way.
pub fn qualify(prefix: &str, name: Text) -> Text {
    let repeats = name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with("::"));
    if repeats { name } else { format!("{prefix}::{name}").into() }
}
