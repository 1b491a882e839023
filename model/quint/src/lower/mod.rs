//! Translates what is reachable into the core language. A definition is copied once for each instance.

mod builtins;
mod expressions;
mod generate;

use primed_model as core;
use primed_model::{DefId, Definition, Local, LocalId, Program, VarId, Variable};
use primed_quint_parser::ast::{Ast, DeclId, DeclKind, ExprId, Text};
use primed_text::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes;
use crate::names::{Names, Place, Route, qualify};
use crate::types::Types;

#[derive(Clone, Copy)]
enum Lowered {
    Started,
    Local(LocalId),
    Definition(DefId, Completeness),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    Complete,
    /// It leads to a constant that has no value.
    Partial,
}

pub struct Lowerer<'a> {
    ast: &'a Ast,
    names: &'a Names,
    types: &'a Types<'a>,
    /// Values for constants from outside the spec, which win over those of instances.
    given: FxHashMap<Place, ExprId>,
    /// The instances that the current expression is inside.
    route: Route,
    /// That of the latest name to lead into an instance. It ends in `::`, unless it is empty.
    pub namespace: Text,
    /// The long name of each variable is unique. Its short one, which Quint gives it, need not be.
    long_names: FxHashSet<String>,
    short_names: Vec<(VarId, Text)>,
    lowered: FxHashMap<Place, Lowered>,
    /// Of what has been read since the current definition or formula began.
    completeness: Completeness,
    pub variables: FxHashMap<Place, VarId>,
    /// The constants that were reached and have no value.
    pub missing: Vec<DeclId>,
    pub program: Program,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Lowerer<'a> {
    pub fn new(ast: &'a Ast, names: &'a Names, types: &'a Types<'a>, given: FxHashMap<Place, ExprId>) -> Self {
        let mut program = Program::default();
        // Values are ordered by their symbols, and Quint shows them by the alphabet.
        for text in &names.strings {
            program.symbols.intern(text);
        }
        Self {
            ast,
            names,
            types,
            given,
            route: Route::default(),
            namespace: Text::default(),
            long_names: FxHashSet::default(),
            short_names: Vec::new(),
            lowered: FxHashMap::default(),
            completeness: Completeness::Complete,
            variables: FxHashMap::default(),
            missing: Vec::new(),
            program,
            errors: Vec::new(),
        }
    }

    /// A call of a top-level definition without parameters.
    pub fn named(&mut self, place: &Place) -> (core::ExprId, Completeness) {
        self.completeness = Completeness::Complete;
        let expr = self.declared(place, Vec::new(), self.ast[place.decl].name.span);
        (expr, self.completeness)
    }

    /// A name behind the instances that it is in.
    pub fn full_name(&self, place: &Place) -> Text {
        let instances = place.route.steps().iter().rev().map(|step| self.names.instance(*step));
        let name = self.ast[place.decl].name.text.clone();
        instances.fold(name, |name, instance| qualify(&instance.owner, qualify(&instance.name, name)))
    }

    pub fn variable(&mut self, place: &Place) -> VarId {
        if let Some(known) = self.variables.get(place) {
            return *known;
        }
        let mut name = self.full_name(place).to_string();
        while !self.long_names.insert(name.clone()) {
            name = format!("{}::{name}", self.names.owners.get(&place.decl).map_or("", |module| module));
        }
        let id = self.program.add_variable(Variable { name, span: self.ast[place.decl].name.span });
        let short_name = format!("{}{}", self.namespace, self.ast[place.decl].name.text);
        if short_name != self.program[id].name {
            self.short_names.push((id, short_name.into()));
        }
        self.variables.insert(place.clone(), id);
        id
    }

    /// Gives variables the names that Quint does, except where two would then have one. Returns the names replaced.
    pub fn shorten_variables(&mut self) -> Vec<(String, VarId)> {
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        self.short_names.iter().for_each(|(_, name)| *uses.entry(name).or_default() += 1);
        let is_unique = |name: &str| uses[name] == 1 && !self.long_names.contains(name);
        let unique = self.short_names.iter().filter(|(_, name)| is_unique(name));
        unique.map(|(id, name)| (std::mem::replace(&mut self.program[*id].name, name.to_string()), *id)).collect()
    }

    fn here(&self, decl: DeclId) -> Place {
        Place { decl, route: self.route.clone() }
    }

    fn local(&mut self, name: &str, span: Span) -> LocalId {
        self.program.add_local(Local { name: name.to_owned(), span })
    }

    fn bind(&mut self, decl: DeclId) -> LocalId {
        let name = &self.ast[decl].name;
        let local = self.local(if name.is_anonymous() { "_" } else { &name.text }, name.span);
        self.lowered.insert(self.here(decl), Lowered::Local(local));
        local
    }

    fn undefined(&mut self, message: String, help: String, span: Span) -> core::ExprId {
        self.program.add(core::ExprKind::Undefined { message, help: Some(help) }, span)
    }

    /// A use of a declared name, with its arguments.
    fn declared(&mut self, place: &Place, mut args: Vec<core::ExprId>, span: Span) -> core::ExprId {
        let decl = &self.ast[place.decl];
        let kind = match decl.kind {
            DeclKind::Var(_) => core::ExprKind::Var(self.variable(place)),
            DeclKind::Constructor { .. } => {
                let unit = core::ExprKind::Builtin(core::Builtin::Tuple, Vec::new());
                let payload = args.pop().unwrap_or_else(|| self.program.add(unit, span));
                core::ExprKind::Variant(self.program.symbols.intern(&decl.name.text), payload)
            }
            _ => match self.lowered.get(place).copied().unwrap_or_else(|| self.top_level(place)) {
                Lowered::Local(local) => core::ExprKind::Local(local, args),
                Lowered::Definition(definition, completeness) => {
                    if completeness == Completeness::Partial {
                        self.completeness = completeness;
                    }
                    core::ExprKind::Call(definition, args)
                }
                Lowered::Started => {
                    let error = Diagnostic::error(
                        codes::RECURSION,
                        format!("`{}` is defined in terms of itself", decl.name.text),
                    )
                    .label(span, "this comes from the instance whose constant it helps to define");
                    self.errors.push(error.help("define the value outside the instance, under another name"));
                    core::ExprKind::Bool(false)
                }
            },
        };
        self.program.add(kind, span)
    }

    fn top_level(&mut self, place: &Place) -> Lowered {
        self.lowered.insert(place.clone(), Lowered::Started);
        let (route, params, body) = match &self.ast[place.decl].kind {
            DeclKind::Def(def) => (place.route.clone(), def.params.as_slice(), def.body),
            DeclKind::Assume(body) => (place.route.clone(), &[][..], Some(*body)),
            _ => self
                .constant(place)
                .map_or((Route::default(), &[][..], None), |(route, value)| (route, &[], Some(value))),
        };
        let outer_route = std::mem::replace(&mut self.route, route);
        let outer_completeness = std::mem::replace(&mut self.completeness, Completeness::Complete);
        let lowered = Lowered::Definition(self.definition(place.decl, params, body), self.completeness);
        (self.route, self.completeness) = (outer_route, outer_completeness);
        self.lowered.insert(place.clone(), lowered);
        lowered
    }

    /// The value of a constant, from the innermost instance that gives one, and where that value is written.
    fn constant(&self, place: &Place) -> Option<(Route, ExprId)> {
        let mut place = place.clone();
        loop {
            if let Some(value) = self.given.get(&place) {
                return Some((Route::default(), *value));
            }
            let (instance, outer) = place.route.split_last()?;
            if let Some((_, value)) =
                self.names.instance(instance).overrides.iter().find(|(decl, _)| *decl == place.decl)
            {
                return Some((outer, *value));
            }
            place.route = outer;
        }
    }

    fn definition(&mut self, id: DeclId, params: &[DeclId], body: Option<ExprId>) -> DefId {
        let decl = &self.ast[id];
        let (name, span, arity) = (&decl.name.text, decl.name.span, self.types.arity(id));
        let (params, body) = match body {
            Some(body) if params.is_empty() && arity > 0 => self.operator(body, arity),
            Some(body) => (params.iter().map(|param| self.bind(*param)).collect(), self.expr(body)),
            None => {
                self.completeness = Completeness::Partial;
                self.missing.push(id);
                let error = self.missing_value(id);
                let params = (0..arity).map(|_| self.local("_", span)).collect();
                (params, self.undefined(error.message, error.help.unwrap_or_default(), span))
            }
        };
        let name = if decl.name.is_anonymous() { "_".to_owned() } else { name.to_string() };
        self.program.add_definition(Definition { name, span, params, body, recursive: false })
    }

    pub fn missing_value(&self, id: DeclId) -> Diagnostic {
        let decl = &self.ast[id];
        let name = &decl.name.text;
        let (message, help) = if matches!(decl.kind, DeclKind::Const(_)) {
            let module = self.names.owners.get(&id).map_or("M", |module| module);
            let help =
                format!("pass `--const {name}=...`, or use a main module with `import {module}({name} = ...).*`");
            (format!("the constant `{name}` has no value"), help)
        } else {
            (format!("`{name}` has no body"), "add `= ...` to its definition".to_owned())
        };
        Diagnostic::error(codes::MISSING_VALUE, message).label(decl.name.span, "declared here").help(help)
    }
}
