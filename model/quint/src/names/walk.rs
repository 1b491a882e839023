//! Resolves the names inside declarations, expressions and types.

use primed_model::Builtin;
use primed_quint_parser::ast::{Annotation, Ast, DeclId, DeclKind, ExprId, ExprKind, Name, TypeId, TypeKind};
use primed_quint_parser::with_stack;
use primed_text::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Place, Resolver, Scope, Target};
use crate::builtin::Op;
use crate::codes;
use crate::words::did_you_mean;

/// Looking for a near name is slow, and nobody reads more errors than this.
const MAX_UNKNOWN: usize = 100;

pub struct Walker<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    ast: &'a Ast,
    scope: &'r Scope,
    /// For each name, its declarations from the outermost.
    locals: FxHashMap<&'a str, Vec<DeclId>>,
    /// The local definitions whose bodies are being read.
    enclosing: Vec<DeclId>,
    uses: Vec<(DeclId, Span)>,
}

impl<'r, 'a> Walker<'r, 'a> {
    pub fn new(resolver: &'r mut Resolver<'a>, scope: &'r Scope) -> Self {
        Self {
            ast: resolver.ast,
            resolver,
            scope,
            locals: FxHashMap::default(),
            enclosing: Vec::new(),
            uses: Vec::new(),
        }
    }

    /// Gives the top-level declarations that this one uses.
    pub fn top_level(&mut self, decl: DeclId) -> Vec<(DeclId, Span)> {
        self.decl(decl);
        std::mem::take(&mut self.uses)
    }

    fn decl(&mut self, id: DeclId) {
        let decl = &self.ast[id];
        match &decl.kind {
            DeclKind::Const(written) | DeclKind::Var(written) | DeclKind::Param(Some(written)) => self.type_(*written),
            DeclKind::Type { body, .. } => body.iter().for_each(|body| self.type_(*body)),
            DeclKind::Assume(body) => self.expr(*body),
            DeclKind::Constructor { owner, .. } => {
                self.resolver.names.strings.insert(decl.name.text.clone());
                self.uses.push((*owner, decl.name.span));
            }
            DeclKind::Def(def) => {
                def.params.iter().for_each(|param| self.decl(*param));
                if let Some(Annotation::Result(written) | Annotation::Whole(written)) = def.annotation {
                    self.type_(written);
                }
                def.body.iter().for_each(|body| self.within(&def.params, *body));
            }
            DeclKind::Param(None) | DeclKind::Broken => {}
        }
    }

    fn within(&mut self, decls: &[DeclId], body: ExprId) {
        let ast = self.ast;
        for decl in decls {
            let name = &ast[*decl].name;
            self.resolver.is_free(name);
            self.resolver.names.locals.push((*decl, ast[body].span));
            let shadowed = self.locals.entry(&name.text).or_default();
            if let Some(first) = shadowed.last().filter(|first| !name.is_anonymous() && decls.contains(first)) {
                let error =
                    Diagnostic::error(codes::DUPLICATE_NAME, format!("two parameters are named `{}`", name.text));
                let error = error.label(name.span, "the second").label(ast[*first].name.span, "the first");
                self.resolver.errors.push(error.help("rename one of them"));
            }
            shadowed.push(*decl);
        }
        self.expr(body);
        for decl in decls {
            self.locals.entry(&ast[*decl].name.text).or_default().pop();
        }
    }

    pub fn expr(&mut self, id: ExprId) {
        with_stack(|| match &self.ast[id].kind {
            ExprKind::Bool(_) | ExprKind::Int(_) => {}
            ExprKind::Str(text) => drop(self.resolver.names.strings.insert(text.clone())),
            ExprKind::Name(name) => self.name(id, name),
            ExprKind::Call(name, args) => {
                match Builtin::of_ctl(&name.text).filter(|_| self.resolver.ctl.contains(&name.span.file)) {
                    Some((operator, arity)) => {
                        self.resolver.names.targets.insert(id, Target::Builtin(Op::Ctl(operator, arity)));
                    }
                    None => self.name(id, name),
                }
                args.iter().for_each(|arg| self.expr(*arg));
            }
            ExprKind::Lambda(params, body) => self.within(params, *body),
            ExprKind::Let(decl, body) => {
                self.enclosing.push(*decl);
                self.decl(*decl);
                self.enclosing.pop();
                self.within(&[*decl], *body);
            }
            ExprKind::Match(subject, arms) => {
                self.expr(*subject);
                for arm in arms {
                    let found = self.scope.bindings.get(&arm.tag.text).map(|binding| binding.place.decl);
                    if let Some(decl) =
                        found.filter(|decl| matches!(self.ast[*decl].kind, DeclKind::Constructor { .. }))
                    {
                        self.resolver.refer(arm.tag.span, decl);
                    }
                    self.within(arm.payload.as_slice(), arm.body);
                }
            }
        });
    }

    fn is_type(&self, decl: DeclId) -> bool {
        matches!(self.ast[decl].kind, DeclKind::Type { .. })
    }

    fn name(&mut self, id: ExprId, name: &Name) {
        let target = if let Some(op) = Op::named(&name.text) {
            Target::Builtin(op)
        } else if let Some(local) = self.locals.get(&*name.text).and_then(|decls| decls.last()) {
            Target::Declared(Place::local(*local))
        } else if let Some(binding) =
            self.scope.bindings.get(&name.text).filter(|found| !self.is_type(found.place.decl))
        {
            self.uses.push((binding.place.decl, name.span));
            self.resolver.names.namespaces.extend(binding.namespace.clone().map(|namespace| (id, namespace)));
            Target::Declared(binding.place.clone())
        } else {
            if self.reports_unknown() {
                self.resolver.errors.push(self.unknown_name(name));
            }
            return;
        };
        if let Target::Declared(place) = &target {
            self.resolver.refer(name.span, place.decl);
        }
        self.resolver.names.targets.insert(id, target);
    }

    fn reports_unknown(&self) -> bool {
        !self.scope.incomplete && self.resolver.errors.len() < MAX_UNKNOWN
    }

    fn unknown_name(&self, Name { text, span }: &Name) -> Diagnostic {
        if self.enclosing.iter().any(|decl| self.ast[*decl].name.text == *text) {
            return Diagnostic::error(codes::RECURSION, format!("`{text}` is defined in terms of itself"))
                .label(*span, "used in its own definition")
                .help("Quint has no recursion: iterate with `fold` over a set, or `foldl` over a list");
        }
        let unsupported = match &**text {
            "q::test" | "q::testOnce" | "q::lastTrace" => {
                Some("use `primed run` to simulate, and `--out-itf` to keep a trace")
            }
            "matchVariant" => Some("write `match value { | Tag(x) => ... }`"),
            _ => None,
        };
        if let Some(help) = unsupported {
            let error = Diagnostic::error(codes::UNSUPPORTED, format!("`{text}` is not supported"));
            return error.label(*span, "internal to Quint's own tools").help(help);
        }
        let locals = self.locals.iter().filter(|(_, decls)| !decls.is_empty()).map(|(name, _)| *name);
        let values = self.scope.bindings.iter().filter(|(_, binding)| !self.is_type(binding.place.decl));
        let candidates = locals.chain(values.map(|(name, _)| &**name)).chain(Op::NAMES.iter().copied());
        let help = (self.scope.bindings.contains_key(text))
            .then(|| format!("`{text}` is a type, and a value is needed here"))
            .or_else(|| self.elsewhere(text))
            .or_else(|| foreign_name(text).map(|meant| format!("write {meant}")))
            .or_else(|| did_you_mean(text, candidates))
            .unwrap_or_else(|| format!("declare it, as in `val {text} = ...`, or write `\"{text}\"` for a string"));
        Diagnostic::error(codes::UNKNOWN_NAME, format!("`{text}` is not defined")).label(*span, "not found").help(help)
    }

    /// How to reach a name that exists under a prefix or in another module.
    fn elsewhere(&self, text: &str) -> Option<String> {
        let last = text.rsplit("::").next()?;
        let same_ending = |name: &str| name != text && name.rsplit("::").next() == Some(last);
        if let Some(name) = self.scope.bindings.keys().find(|name| same_ending(name)) {
            return Some(format!("did you mean `{name}`?"));
        }
        if self.scope.aliases.contains_key(text) {
            return Some(format!("`{text}` is a module: its names are written `{text}::name`"));
        }
        let exports = |scope: &Scope| scope.bindings.get(text).is_some_and(|binding| binding.exported);
        let (module, _) =
            self.resolver.scopes.iter().filter(|(_, scope)| exports(scope)).min_by_key(|(name, _)| *name)?;
        Some(format!("the module `{module}` has it: add `import {module}.*`"))
    }

    fn type_(&mut self, id: TypeId) {
        let kind = &self.ast[id].kind;
        if let TypeKind::Named(name, _) = kind {
            let found = self.scope.bindings.get(&name.text).map(|binding| binding.place.decl);
            match found.filter(|decl| self.is_type(*decl) || matches!(self.ast[*decl].kind, DeclKind::Broken)) {
                Some(decl) => {
                    self.uses.push((decl, name.span));
                    self.resolver.refer(name.span, decl);
                    self.resolver.names.types.insert(id, decl);
                }
                None if self.reports_unknown() => self.resolver.errors.push(self.unknown_type(name)),
                None => {}
            }
        }
        with_stack(|| kind.children().into_iter().for_each(|child| self.type_(child)));
    }

    fn unknown_type(&self, Name { text, span }: &Name) -> Diagnostic {
        let meant = match &**text {
            "Int" | "Integer" | "Nat" | "Number" => Some("int"),
            "Bool" | "Boolean" => Some("bool"),
            "Str" | "String" => Some("str"),
            "Set" | "set" => Some("Set[int]"),
            "List" | "list" | "Seq" | "Array" | "Vec" => Some("List[int]"),
            "Map" | "map" => Some("str -> int"),
            _ => None,
        };
        let types = self.scope.bindings.iter().filter(|(_, binding)| self.is_type(binding.place.decl));
        let help = (meant.map(|meant| format!("write a type such as `{meant}`")))
            .or_else(|| self.elsewhere(text))
            .or_else(|| did_you_mean(text, types.map(|(name, _)| &**name)))
            .unwrap_or_else(|| format!("declare it, as in `type {text} = ...`"));
        let error = Diagnostic::error(codes::UNKNOWN_TYPE, format!("there is no type named `{text}`"));
        error.label(*span, "not found").help(help)
    }
}

/// Quint's spelling of what other languages call by this name.
fn foreign_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "TRUE" | "True" => "`true`",
        "FALSE" | "False" => "`false`",
        "len" | "Len" | "count" | "Cardinality" => "`list.length()` or `set.size()`",
        "add" | "insert" => "`set.union(Set(x))`, or `map.put(key, value)`",
        "remove" | "minus" | "difference" => "`set.exclude(Set(x))`",
        "push" => "`list.append(x)`",
        "isEmpty" => "`set == Set()` or `list == []`",
        "unchanged" | "UNCHANGED" => "`x' = x` for each variable",
        "Some" | "None" => "`type Option[a] = Some(a) | None` first: it is not built in",
        _ => return None,
    })
}
