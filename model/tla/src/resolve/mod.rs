//! Finds what each name means, and checks arities and levels.

mod expressions;
mod indexing;
mod instances;
mod language;
mod levels;
mod modules;
mod references;
mod selectors;
mod units;
mod unknown;

use std::path::PathBuf;

use primed_model::Index;
use primed_text::{Diagnostic, Origin, Sources, Span};
use primed_tla_parser::Parsed;
use primed_tla_parser::ast::{self, Name};
use rustc_hash::FxHashSet;

pub use self::language::canonical_arity;
use crate::tree::{
    Entity, EntityId, EntityKind, Module, ModuleId, Names, NodeId, NodeKind, Reference, Spec, Target, Usage,
};
use crate::{codes, library};

const MAX_DIAGNOSTICS: usize = 50;

pub struct Resolver<'a> {
    pub sources: &'a mut Sources,
    pub spec: Spec,
    pub index: Option<Index>,
    /// Those that the configuration and `--const` have made, which text from a flag or the REPL may name.
    pub model_values: FxHashSet<String>,
    diagnostics: Vec<Diagnostic>,
    folders: Vec<PathBuf>,
    /// The modules that follow the main one in its file, until they are needed.
    siblings: Vec<Parsed<ast::Module>>,
    /// `None` for a module that could not be loaded, which has been reported.
    loaded: Vec<((String, Origin), Option<ModuleId>)>,
    /// The modules being loaded, outermost first.
    loading: Vec<(String, Origin)>,
    scope: Scope,
}

/// What is visible at the place being resolved. TLA+ has no shadowing, so one table serves for all levels.
struct Scope {
    module: ModuleId,
    names: Names,
    /// What names meant before the few declarations that may hide one.
    hidden: Vec<(String, Target)>,
    /// Nested modules that may be named here.
    modules: Vec<ModuleId>,
    /// Names defined further down the module or the enclosing `LET`s, for a better error.
    later: Vec<Name>,
    /// Names that an earlier error may have left undefined.
    excused: FxHashSet<String>,
    /// Whether an import failed, so that any name may be missing.
    is_partial: bool,
    /// Declared `RECURSIVE` and not yet defined, with the `LET` that declared each.
    awaited: Vec<(EntityId, Option<Span>)>,
    /// The innermost construct that binds names. `None` at the top of the module.
    extent: Option<Span>,
    /// `@`
    old: Option<EntityId>,
    /// In the text of `--const`, the constant being set. Names that mean nothing else are model values there.
    assigning: Option<String>,
    /// Whether this is the text of `--ctl`, which has more operators.
    is_ctl: bool,
}

impl Scope {
    fn new(module: ModuleId) -> Self {
        Self {
            module,
            names: Names::default(),
            hidden: Vec::new(),
            modules: Vec::new(),
            later: Vec::new(),
            excused: FxHashSet::default(),
            is_partial: false,
            awaited: Vec::new(),
            extent: None,
            old: None,
            assigning: None,
            is_ctl: false,
        }
    }
}

impl<'a> Resolver<'a> {
    /// Starts in an empty module.
    pub fn new(sources: &'a mut Sources, library: &[PathBuf]) -> Self {
        let mut spec = Spec::default();
        let nowhere = Span::new(sources.add("<empty>", Origin::Argument, ""), 0..0);
        let module = spec.add_module(Module::new("Empty", nowhere, Origin::Argument));
        Self {
            sources,
            spec,
            index: None,
            model_values: FxHashSet::default(),
            diagnostics: Vec::new(),
            folders: library.to_vec(),
            siblings: Vec::new(),
            loaded: Vec::new(),
            loading: Vec::new(),
            scope: Scope::new(module),
        }
    }

    pub fn module(&self) -> ModuleId {
        self.scope.module
    }

    pub fn names(&self) -> &Names {
        &self.scope.names
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        let has_room = self.diagnostics.len() < MAX_DIAGNOSTICS || (diagnostic.is_error() && !self.has_errors());
        if has_room && !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics)
    }

    /// Resolves the text of a flag in the scope of the main module.
    pub fn argument(&mut self, flag: &str, text: &str, assigning: Option<&str>) -> Option<NodeId> {
        let file = self.sources.add(flag, Origin::Argument, text);
        let parsed = primed_tla_parser::parse_expression(text, file);
        let tree = self.accept(parsed)?;
        self.scope.assigning = assigning.map(str::to_owned);
        let node = self.expression(&tree);
        self.scope.assigning = None;
        Some(node)
    }

    /// The same for a formula of CTL.
    pub fn ctl(&mut self, text: &str) -> Option<NodeId> {
        self.scope.is_ctl = true;
        let node = self.argument("--ctl", text, None);
        self.scope.is_ctl = false;
        node
    }

    /// Adds a line of the REPL to the main module.
    pub fn declaration(&mut self, text: &str) {
        let file = self.sources.add("<input>", Origin::Argument, text);
        if let Some(module) = self.accept(primed_tla_parser::parse_declarations(text, file)) {
            self.module_body(&module);
        }
    }

    /// A call of an operator of ours, whether or not the spec imports its module.
    pub fn library_call(&mut self, module: &str, operator: &str, args: Vec<NodeId>, span: Span) -> Option<NodeId> {
        let module = self.load_module(&Name { text: module.to_owned(), span }, Origin::Library)?;
        let entity = self.spec[module].exports.get(operator)?.entity;
        Some(self.node(NodeKind::Reference(Reference { path: Vec::new(), entity, args }), span))
    }

    fn accept<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.diagnostics.into_iter().for_each(|error| self.report(error));
        self.spec[self.scope.module].names.extend(parsed.names);
        parsed.tree
    }

    fn origin(&self, span: Span) -> Origin {
        self.sources.file(span.file).origin
    }

    fn entity(&mut self, name: &Name, arity: usize, kind: EntityKind) -> EntityId {
        let module = self.scope.module;
        self.spec.add_entity(Entity {
            name: name.text.clone(),
            span: name.span,
            module,
            arity,
            kind,
            usage: Usage::default(),
        })
    }

    /// Brings a name into scope, unless it is taken.
    fn declare(&mut self, name: &Name, entity: EntityId) {
        if canonical_arity(&name.text).is_some() {
            let error = Diagnostic::error(
                codes::DUPLICATE_NAME,
                format!("`{}` is built into TLA+ and cannot be defined", name.text),
            );
            return self.report(error.label(name.span, "defined here").help("choose another name"));
        }
        if let Some(earlier) = self.scope.names.get(&name.text).cloned() {
            if !self.may_hide(name, earlier.entity) {
                return self.report(self.duplicate(name, earlier.entity));
            }
            self.scope.hidden.push((name.text.clone(), earlier));
        }
        self.scope.names.insert(name.text.clone(), Target { via: Vec::new(), entity });
    }

    fn may_hide(&self, name: &Name, earlier: EntityId) -> bool {
        let owner = &self.spec[self.spec[earlier].module];
        match (self.origin(name.span), owner.origin) {
            // A line of the REPL replaces an earlier one.
            (Origin::Argument, _) => self.scope.extent.is_none(),
            // Our modules must load over the user's copies of those that they extend.
            (Origin::Library, Origin::File) => true,
            // The Community Modules export more with each release, and older specs define those names themselves.
            (Origin::File, Origin::Library) => !library::is_standard(&owner.name),
            _ => false,
        }
    }

    fn duplicate(&self, name: &Name, earlier: EntityId) -> Diagnostic {
        let earlier = &self.spec[earlier];
        let mut message = format!("`{}` is already defined", name.text);
        if earlier.module != self.scope.module {
            message += &format!(", in module `{}`", self.spec[earlier.module].name);
        }
        Diagnostic::error(codes::DUPLICATE_NAME, message)
            .label(name.span, "defined again here")
            .label(earlier.span, "first defined here")
            .help("choose another name: in TLA+ a name cannot hide another, even as a parameter")
    }

    fn declare_local(&mut self, name: &Name, arity: usize, kind: EntityKind) -> EntityId {
        let entity = self.entity(name, arity, kind);
        self.declare(name, entity);
        self.index_declaration(entity, name.span, name.span);
        entity
    }

    /// Runs `inside`, and then forgets the names that it declared.
    fn scoped<T>(&mut self, extent: Span, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (known, outer) = (self.scope.names.len(), self.scope.extent.replace(extent));
        let hidden = self.scope.hidden.len();
        let result = inside(self);
        self.scope.names.extend(self.scope.hidden.drain(hidden..).rev());
        while self.scope.names.len() > known {
            self.scope.names.pop();
        }
        self.scope.extent = outer;
        result
    }
}

pub fn count(number: usize, noun: &str) -> String {
    match number {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}
