//! Finds what each name refers to, and an order in which declarations come after what they use.

mod imports;
mod order;
mod walk;

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use primed_model::Reference;
use primed_quint_parser::ast::{Ast, DeclId, DeclKind, ExprId, Item, Module, Name, Text, TypeId};
use primed_text::{Diagnostic, Span};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::builtin::Op;
use crate::codes;
pub use imports::qualify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId(usize);

/// One `import M(N = ...)`.
pub struct Instance {
    /// The module that holds the import.
    pub owner: Text,
    /// The name after `as`, or else the name of the imported module.
    pub name: Text,
    /// The name after `as`.
    pub prefix: Option<Text>,
    pub overrides: Vec<(DeclId, ExprId)>,
}

/// A declaration as seen from some module: through these instances, from the outermost.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub decl: DeclId,
    pub route: Route,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Route(Option<Rc<[InstanceId]>>);

impl Route {
    pub fn steps(&self) -> &[InstanceId] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn then(&self, inner: &Route) -> Route {
        match (self.steps(), inner.steps()) {
            ([], _) => inner.clone(),
            (_, []) => self.clone(),
            (outer, inner) => Self(Some([outer, inner].concat().into())),
        }
    }

    /// The innermost instance, and the route to the module that holds it.
    pub fn split_last(&self) -> Option<(InstanceId, Route)> {
        let (last, outer) = self.steps().split_last()?;
        Some((*last, Self((!outer.is_empty()).then(|| outer.into()))))
    }
}

impl Place {
    pub fn local(decl: DeclId) -> Self {
        Self { decl, route: Route::default() }
    }

    /// The same declaration, seen from the start of `outer`.
    pub fn through(&self, outer: &Route) -> Self {
        Self { decl: self.decl, route: outer.then(&self.route) }
    }
}

#[derive(Clone, Debug)]
pub enum Target {
    Builtin(Op),
    Declared(Place),
}

#[derive(Clone)]
pub struct Binding {
    pub place: Place,
    /// The name of the declaration, behind those of the imports and instances that it came through.
    pub full_name: Text,
    /// If it comes straight from an instance, what Quint puts before the variables that it leads to.
    pub namespace: Option<Text>,
    /// Where the name enters this module.
    origin: Span,
    exported: bool,
}

/// The names at the top of one module.
#[derive(Clone, Default)]
pub struct Scope {
    pub bindings: IndexMap<Text, Binding, FxBuildHasher>,
    /// The module's own and those of all that it imports.
    pub assumptions: Vec<Place>,
    /// The names after `as`, which `export` and `import` can use like modules.
    aliases: FxHashMap<Text, imports::Source>,
    /// An import failed, so an unknown name may be one of its names.
    incomplete: bool,
}

#[derive(Default)]
pub struct Names {
    /// For each name and call.
    pub targets: FxHashMap<ExprId, Target>,
    /// For those of them whose binding has one.
    pub namespaces: FxHashMap<ExprId, Text>,
    pub types: FxHashMap<TypeId, DeclId>,
    instances: Vec<Instance>,
    /// The module of each top-level declaration.
    pub owners: FxHashMap<DeclId, Text>,
    /// Top-level declarations, each after those that it uses.
    pub order: Vec<DeclId>,
    /// Local names, with where they are visible.
    pub locals: Vec<(DeclId, Span)>,
    pub references: Vec<Reference>,
    /// Every string, field and tag.
    pub strings: BTreeSet<Text>,
}

impl Names {
    pub fn instance(&self, id: InstanceId) -> &Instance {
        &self.instances[id.0]
    }

    pub fn overrides(&self) -> impl Iterator<Item = (DeclId, ExprId)> {
        self.instances.iter().flat_map(|instance| instance.overrides.iter().copied())
    }

    pub fn builtin(&self, expr: ExprId) -> Option<Op> {
        match self.targets.get(&expr)? {
            Target::Builtin(op) => Some(*op),
            Target::Declared(_) => None,
        }
    }

    pub fn place(&self, expr: ExprId) -> Option<&Place> {
        match self.targets.get(&expr)? {
            Target::Builtin(_) => None,
            Target::Declared(place) => Some(place),
        }
    }
}

/// What happens when a name is already taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clash {
    Report,
    Shadow,
}

pub struct Resolver<'a> {
    ast: &'a Ast,
    modules: &'a [Module],
    scopes: FxHashMap<Text, Rc<Scope>>,
    pub names: Names,
    pub errors: Vec<Diagnostic>,
    /// The texts that are formulas of CTL, which have more operators.
    pub ctl: Vec<primed_text::FileId>,
}

impl<'a> Resolver<'a> {
    /// Resolves every module.
    pub fn new(ast: &'a Ast, modules: &'a [Module]) -> Self {
        let (scopes, names, errors, ctl) = Default::default();
        let mut resolver = Self { ast, modules, scopes, names, errors, ctl };
        for module in order::modules(modules, &mut resolver.errors) {
            let mut scope = Scope::default();
            resolver.items(&module.name.text, &module.items, &mut scope, Clash::Report);
            resolver.scopes.entry(module.name.text.clone()).or_insert(Rc::new(scope));
        }
        resolver
    }

    pub fn scope(&self, module: &str) -> Scope {
        self.scopes.get(module).map(|scope| Scope::clone(scope)).unwrap_or_default()
    }

    /// Adds declarations to the end of a module, where they shadow the earlier ones.
    pub fn extend(&mut self, module: &Text, items: &[Item], scope: &mut Scope) {
        self.items(module, items, scope, Clash::Shadow);
    }

    pub fn expression(&mut self, expr: ExprId, scope: &Scope) {
        walk::Walker::new(self, scope).expr(expr);
    }

    fn items(&mut self, module: &Text, items: &[Item], scope: &mut Scope, clash: Clash) {
        let decls: Vec<DeclId> =
            items.iter().filter_map(|item| if let Item::Decl(decl) = item { Some(*decl) } else { None }).collect();
        for decl in &decls {
            self.names.owners.insert(*decl, module.clone());
            self.declare(*decl, scope, clash);
        }
        self.imports(module, items, scope, clash);

        let first_error = self.errors.len();
        let mut walker = walk::Walker::new(self, scope);
        let uses: Vec<_> = decls.iter().map(|decl| walker.top_level(*decl)).collect();
        for item in items {
            if let Item::Import(import) = item {
                import.overrides.iter().for_each(|(_, value)| walker.expr(*value));
            }
        }
        self.errors[first_error..].sort_by_key(Diagnostic::span);
        self.names.order.extend(order::declarations(self.ast, &decls, &uses, &mut self.errors));
    }

    fn declare(&mut self, decl: DeclId, scope: &mut Scope, clash: Clash) {
        let name = &self.ast[decl].name;
        let place = Place::local(decl);
        if matches!(self.ast[decl].kind, DeclKind::Assume(_)) {
            scope.assumptions.push(place.clone());
        }
        if &*name.text != "_" && self.is_free(name) {
            let exported = !name.is_anonymous();
            let binding = Binding { place, full_name: name.text.clone(), namespace: None, origin: name.span, exported };
            self.bind(name.text.clone(), binding, scope, clash);
        }
    }

    /// Whether no built-in has this name. Reports it otherwise.
    fn is_free(&mut self, name: &Name) -> bool {
        let taken = Op::named(&name.text).is_some();
        if taken {
            let error = Diagnostic::error(codes::BUILTIN_NAME, format!("`{}` is the name of a built-in", name.text));
            let help = format!("choose another name, such as `{}_`", name.text);
            self.errors.push(error.label(name.span, "it cannot be defined again").help(help));
        }
        !taken
    }

    fn bind(&mut self, name: Text, mut binding: Binding, scope: &mut Scope, clash: Clash) {
        match scope.bindings.get(&name) {
            Some(old) if old.place.decl == binding.place.decl => binding.exported |= old.exported,
            Some(old) if clash == Clash::Report => {
                let mut both = [old, &binding];
                both.sort_by_key(|binding| binding.origin);
                let [first, second] = both.map(|binding| {
                    let is_own = binding.origin == self.ast[binding.place.decl].name.span;
                    (binding.origin, if is_own { "defined" } else { "imported" })
                });
                let help = if first.1 == "defined" && second.1 == "defined" {
                    "rename or remove one of them"
                } else {
                    "rename one of them, or keep the module's names apart with `import M as M`"
                };
                let error =
                    Diagnostic::error(codes::DUPLICATE_NAME, format!("`{name}` has two meanings in this module"))
                        .label(first.0, format!("{} here", first.1))
                        .label(second.0, format!("and {} here", second.1));
                return self.errors.push(error.help(help));
            }
            _ => {}
        }
        scope.bindings.insert(name, binding);
    }

    fn refer(&mut self, span: Span, decl: DeclId) {
        let name = &self.ast[decl].name;
        if !name.is_anonymous() {
            self.names.references.push(Reference { span, target: name.span });
        }
    }
}
