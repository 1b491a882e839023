//! Finding modules, and `EXTENDS`.

use std::path::Path;

use primed_text::{Diagnostic, FileId, Origin, Span, nearest};
use primed_tla_parser::ast::{self, Name, Visibility};
use primed_tla_parser::{Parsed, parse_file, with_stack};

use super::{Resolver, Scope};
use crate::tree::{EntityId, EntityKind, Module, ModuleId, Target};
use crate::{codes, library};

/// The class through which TLC finds overrides that are marked with annotations.
const OVERRIDES_INDEX: &str = "tlc2/overrides/TLCOverrides.class";

impl Resolver<'_> {
    /// Resolves a file's first module, or the one named, and stays in its scope.
    pub fn main_module(&mut self, path: &Path, wanted: Option<&str>) {
        let file = match self.sources.load(path) {
            Ok(file) => file,
            Err(error) => return self.report(error.diagnostic(path)),
        };
        self.folders.insert(0, path.parent().unwrap_or(Path::new("")).to_owned());
        self.siblings = parse_file(&self.sources.file(file).text, file);
        let Some(parsed) = self.take_sibling(wanted) else {
            let message = format!("this file has no module `{}`", wanted.unwrap_or_default());
            let error = Diagnostic::error(codes::UNKNOWN_MODULE, message).label(Span::new(file, 0..0), "in this file");
            return self.report(error.help("leave out `--main` to check the file's first module"));
        };
        if wanted.is_none() {
            self.check_file_name(&parsed, file);
        }
        if let Some(tree) = &parsed.tree {
            self.warn_of_class(&tree.name, OVERRIDES_INDEX);
        }
        let name = parsed.tree.as_ref().map(|module| module.name.text.clone());
        self.loading.extend(name.map(|name| (name, Origin::File)));
        if let Some(scope) = self.file_module(parsed) {
            self.scope = scope;
        }
    }

    fn take_sibling(&mut self, name: Option<&str>) -> Option<Parsed<ast::Module>> {
        let has_name = |parsed: &Parsed<ast::Module>| {
            name.is_none_or(|name| parsed.tree.as_ref().is_some_and(|module| module.name.text == name))
        };
        self.siblings.iter().position(has_name).map(|at| self.siblings.remove(at))
    }

    fn check_file_name(&mut self, parsed: &Parsed<ast::Module>, file: FileId) {
        let stem = self.sources.file(file).path.file_stem().unwrap_or_default().to_string_lossy();
        if let Some(ast::Module { name, .. }) = &parsed.tree
            && name.text != stem
        {
            let message = format!("module `{}` is in a file named `{stem}`", name.text);
            let help = format!("write `MODULE {stem}`, or rename the file to {}.tla", name.text);
            self.report(
                Diagnostic::error(codes::MODULE_NAME_MISMATCH, message)
                    .label(name.span, "the two must match")
                    .help(help),
            );
        }
    }

    fn file_module(&mut self, mut parsed: Parsed<ast::Module>) -> Option<Scope> {
        let file = parsed.tree.as_ref().map(|tree| self.sources.file(tree.span.file));
        let algorithm = file.and_then(|file| primed_pluscal::reconcile(&file.text, &mut parsed));
        parsed.diagnostics.into_iter().for_each(|error| self.report(error));
        let tree = parsed.tree?;
        let origin = self.origin(tree.span);
        if origin == Origin::File {
            self.warn_of_class(&tree.name, &format!("{}.class", tree.name.text));
        }
        let module = Module { names: parsed.names, algorithm, ..Module::new(&tree.name.text, tree.name.span, origin) };
        let scope = Scope::new(self.spec.add_module(module));
        let scope = self.resolve_module(&tree, scope);
        self.index_algorithm(scope.module);
        Some(scope)
    }

    /// TLC looks for a module's class in every folder in which it looks for modules.
    fn warn_of_class(&mut self, module: &Name, class: &str) {
        let Some(path) = self.folders.iter().map(|folder| folder.join(class)).find(|path| path.is_file()) else {
            return;
        };
        let message = format!("TLC would load {} in place of definitions, and primed does not", path.display());
        let warning = Diagnostic::warning(codes::JAVA_OVERRIDE, message)
            .label(module.span, "the definitions are evaluated as they are written")
            .help("make sure that they say what the Java code does, or delete the class");
        self.report(warning);
    }

    fn resolve_module(&mut self, tree: &ast::Module, scope: Scope) -> Scope {
        let outer = std::mem::replace(&mut self.scope, scope);
        self.index_module(tree);
        with_stack(|| self.module_body(tree));
        self.spec[self.scope.module].scope = self.scope.names.clone();
        let mut inner = std::mem::replace(&mut self.scope, outer);
        self.scope.is_partial |= inner.is_partial;
        self.scope.excused.extend(inner.excused.iter().cloned());
        inner.later.clear();
        inner
    }

    pub(super) fn module_body(&mut self, tree: &ast::Module) {
        for name in &tree.extends {
            if let Some(module) = self.find_module(name) {
                self.extend(module, name.span);
            }
        }
        self.units(&tree.units);
    }

    pub(super) fn nested_module(&mut self, tree: &ast::Module) {
        let (name, owner) = (&tree.name, self.scope.module);
        let mut visible = self.scope.modules.iter().chain(&self.spec[owner].extends);
        if let Some(earlier) = visible.find(|module| self.spec[**module].name == name.text) {
            let error = Diagnostic::error(codes::DUPLICATE_NAME, format!("there is already a module `{}`", name.text));
            let error =
                error.label(name.span, "defined again here").label(self.spec[*earlier].span, "first defined here");
            self.report(error.help("choose another name"));
        }
        let module = Module { is_nested: true, ..Module::new(&name.text, name.span, self.origin(name.span)) };
        let module = self.spec.add_module(module);
        let scope = Scope {
            names: self.scope.names.clone(),
            modules: self.scope.modules.clone(),
            excused: self.scope.excused.clone(),
            is_partial: self.scope.is_partial,
            ..Scope::new(module)
        };
        self.resolve_module(tree, scope);
        let strings = std::mem::take(&mut self.spec[module].strings);
        self.spec[owner].strings.extend(strings);
        self.scope.modules.push(module);
        self.spec[owner].inner.push(module);
    }

    pub(super) fn find_module(&mut self, name: &Name) -> Option<ModuleId> {
        let nested = self.scope.modules.iter().rev().find(|module| self.spec[**module].name == name.text).copied();
        let found = nested.or_else(|| self.load_module(name, Origin::File));
        match found {
            Some(module) => self.index_reference(name.span, self.spec[module].span),
            None => self.scope.is_partial = true,
        }
        found
    }

    /// With [`Origin::File`], the user's module if there is one, and otherwise ours.
    pub(super) fn load_module(&mut self, name: &Name, origin: Origin) -> Option<ModuleId> {
        let key = (name.text.clone(), origin);
        if let Some((_, known)) = self.loaded.iter().find(|(loaded, _)| *loaded == key) {
            return *known;
        }
        if let Some(at) = self.loading.iter().position(|open| *open == key) {
            let cycle: Vec<&str> = self.loading[at..].iter().chain([&key]).map(|(name, _)| name.as_str()).collect();
            let error =
                Diagnostic::error(codes::CIRCULAR_MODULES, format!("modules use each other: {}", cycle.join(" -> ")));
            self.report(
                error.label(name.span, "this closes the circle").help("move what they share into a module of its own"),
            );
            return None;
        }
        let parsed = if origin == Origin::File { self.users_module(name) } else { self.library_module(name) };
        let module = match parsed {
            Some(parsed) => {
                self.loading.push(key.clone());
                let module = self.file_module(parsed).map(|scope| scope.module);
                self.loading.pop();
                module.inspect(|module| self.adopt_natives(*module, name))
            }
            None if origin == Origin::File => self.load_module(name, Origin::Library),
            None => None,
        };
        self.loaded.push((key, module));
        module
    }

    fn users_module(&mut self, name: &Name) -> Option<Parsed<ast::Module>> {
        let in_folder =
            |folder: &Path| ["tla", "TLA"].map(|extension| folder.join(format!("{}.{extension}", name.text)));
        for path in self.folders.iter().flat_map(|folder| in_folder(folder)).collect::<Vec<_>>() {
            match self.sources.load(&path) {
                Ok(file) => {
                    let parsed = parse_file(&self.sources.file(file).text, file).into_iter().next()?;
                    self.check_file_name(&parsed, file);
                    return Some(parsed);
                }
                Err(error) if error.is_not_found() => {}
                Err(error) => {
                    let diagnostics = vec![error.diagnostic(&path).label(name.span, "needed here")];
                    return Some(Parsed { tree: None, diagnostics, names: Vec::new() });
                }
            }
        }
        self.take_sibling(Some(&name.text))
    }

    fn library_module(&mut self, name: &Name) -> Option<Parsed<ast::Module>> {
        let Some(text) = library::text(&name.text) else {
            self.report(self.unknown_module(name));
            return None;
        };
        if self.origin(name.span) == Origin::File {
            self.warn_of_class(name, &format!("{}.class", name.text));
        }
        let file = self.sources.add(format!("{}.tla", name.text), Origin::Library, text);
        parse_file(text, file).into_iter().next()
    }

    fn unknown_module(&self, name: &Name) -> Diagnostic {
        let listings = self.folders.iter().filter_map(|folder| Path::new(".").join(folder).read_dir().ok());
        let paths: Vec<_> = listings.flatten().flatten().map(|entry| entry.path()).collect();
        let modules = paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "tla"));
        let stems = modules.filter_map(|path| path.file_stem()?.to_str());
        let help = match nearest(&name.text, stems.chain(library::names().map(|name| -> &str { name }))) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("put {}.tla beside the spec, or in a folder on the library path", name.text),
        };
        Diagnostic::error(codes::UNKNOWN_MODULE, format!("cannot find module `{}`", name.text))
            .label(name.span, "not beside the spec, and not built in")
            .help(help)
    }

    /// The published text of `Naturals` and its like only sketches what TLC implements in Java, so in a user's copy
    /// those operators keep their real meaning.
    fn adopt_natives(&mut self, module: ModuleId, name: &Name) {
        let Some(is_native) = library::native_operators(&name.text) else { return };
        if self.spec[module].origin != Origin::File {
            return;
        }
        let Some(ours) = self.load_module(name, Origin::Library) else { return };
        for (operator, native) in self.spec[ours].exports.clone() {
            let arity = self.spec[native.entity].arity;
            let Some(theirs) = self.spec[module].exports.get(&operator).map(|target| target.entity) else { continue };
            let theirs = &mut self.spec[theirs];
            if let EntityKind::Definition(definition) = &mut theirs.kind
                && (theirs.module, theirs.arity) == (module, arity)
                && is_native.contains(&operator)
            {
                definition.native = Some(native.entity);
            }
        }
    }

    fn extend(&mut self, parent: ModuleId, at: Span) {
        fn merge<T: PartialEq + Copy>(into: &mut Vec<T>, more: &[T]) {
            let fresh: Vec<T> = more.iter().filter(|item| !into.contains(item)).copied().collect();
            into.extend(fresh);
        }
        for (name, target) in self.spec[parent].exports.clone() {
            self.import(name, target, Visibility::Exported, at);
        }
        let Module { parameters, assumptions, ancestors, inner, .. } = &self.spec[parent];
        let is_new = |parameter: &EntityId| self.spec.parameter_of(self.scope.module, *parameter) == *parameter;
        let parameters: Vec<EntityId> = parameters.iter().copied().filter(is_new).collect();
        let inherited = (parameters, assumptions.clone(), [ancestors, &[parent][..]].concat(), inner.clone());
        let module = &mut self.spec[self.scope.module];
        merge(&mut module.parameters, &inherited.0);
        merge(&mut module.assumptions, &inherited.1);
        merge(&mut module.ancestors, &inherited.2);
        merge(&mut module.inner, &inherited.3);
        merge(&mut self.scope.modules, &inherited.3);
        module.extends.push(parent);
    }

    /// Of two imports with one name, the first stays, as in TLC.
    pub(super) fn import(&mut self, name: String, target: Target, visibility: Visibility, at: Span) {
        let kept = self.scope.names.entry(name.clone()).or_insert_with(|| target.clone()).clone();
        let (first, second) = (&self.spec[kept.entity], &self.spec[target.entity]);
        let is_same = kept == target || (kept.entity == target.entity && self.spec.is_closed(first.module));
        if !is_same {
            let is_alike = first.arity == second.arity
                && std::mem::discriminant(&first.kind) == std::mem::discriminant(&second.kind);
            let module = &self.spec[second.module].name;
            let (message, outcome, help) = match first.kind {
                EntityKind::Constant | EntityKind::Variable if is_alike => (
                    format!("`{name}` is already declared, and module `{module}` declares it again"),
                    "this first declaration serves for both",
                    "declare it once, in a module that both extend",
                ),
                _ => (
                    format!("`{name}` is already defined, and module `{module}` defines it again"),
                    "this first definition is the one used",
                    "rename one of them, or give the module a prefix with `M == INSTANCE Module`",
                ),
            };
            let diagnostic =
                if is_alike { Diagnostic::warning } else { Diagnostic::error }(codes::CONFLICTING_IMPORT, message);
            self.report(diagnostic.label(at, "imported here").label(first.span, outcome).help(help));
        }
        if visibility == Visibility::Exported {
            self.spec[self.scope.module].exports.entry(name).or_insert(if is_same { target } else { kept });
        }
    }
}
