//! Declarations and definitions, at the top of a module or in a `LET`.

use primed_text::{Diagnostic, Span};
use primed_tla_parser::ast::{self, Binding, Body, Fact, Name, Signature, Unit, Visibility};

use super::{Resolver, count};
use crate::codes;
use crate::tree::{Assumption, Definition, EntityId, EntityKind, Level, NodeId, Target};

impl Resolver<'_> {
    /// Returns what the units define.
    pub(super) fn units(&mut self, units: &[Unit]) -> Vec<EntityId> {
        let known = self.scope.later.len();
        self.scope.later.extend(units.iter().flat_map(introduced).cloned());
        let defined = units.iter().filter_map(|unit| self.unit(unit)).collect();
        self.scope.later.truncate(known);
        let extent = self.scope.extent;
        while let Some((entity, _)) = self.scope.awaited.pop_if(|(_, declared_in)| *declared_in == extent) {
            let entity = &self.spec[entity];
            if !self.scope.excused.contains(&entity.name) {
                let message = format!("`{}` is declared `RECURSIVE` but never defined", entity.name);
                let error = Diagnostic::error(codes::BAD_RECURSIVE, message).label(entity.span, "declared here");
                self.report(error.help("define it below, in the same module or `LET`, or delete the declaration"));
            }
        }
        defined
    }

    fn unit(&mut self, unit: &Unit) -> Option<EntityId> {
        match unit {
            Unit::Definition(visibility, definition) => return Some(self.definition(definition, *visibility)),
            Unit::Constants(names) => names.iter().for_each(|name| self.parameter(name, EntityKind::Constant)),
            Unit::Variables(names) => names.iter().for_each(|name| self.parameter(name, EntityKind::Variable)),
            Unit::Recursive(signatures) => {
                for Signature { name, arity } in signatures {
                    let entity = self.entity(name, *arity, EntityKind::Definition(Definition::default()));
                    self.declare(name, entity);
                    self.scope.awaited.push((entity, self.scope.extent));
                }
            }
            Unit::Instance(visibility, instance) => self.unnamed_instance(instance, *visibility),
            Unit::Assumption(fact) => {
                let assumption = self.fact(fact);
                let help = "an assumption is about constants; list a property of states under INVARIANT";
                self.limit(assumption.body, Level::Constant, fact.span, "an assumption", help);
                self.spec[self.scope.module].assumptions.push(assumption);
            }
            Unit::Axiom(fact) | Unit::Theorem(fact) => {
                self.fact(fact);
            }
            Unit::Module(module) => self.nested_module(module),
            Unit::Broken(names) => self.scope.excused.extend(names.iter().map(|name| name.text.clone())),
        }
        None
    }

    fn forbid_between_recursive(&mut self, span: Span) {
        if let Some((entity, _)) = self.scope.awaited.last().filter(|_| self.scope.excused.is_empty()) {
            let entity = &self.spec[*entity];
            let message =
                format!("only definitions may come between `RECURSIVE {0}` and the definition of `{0}`", entity.name);
            let error = Diagnostic::error(codes::BAD_RECURSIVE, message).label(span, "this comes between them");
            self.report(error.label(entity.span, "declared here").help("move it above the `RECURSIVE` line"));
        }
    }

    fn parameter(&mut self, Signature { name, arity }: &Signature, kind: EntityKind) {
        self.forbid_between_recursive(name.span);
        if let Some(earlier) = self.scope.names.get(&name.text).map(|target| &self.spec[target.entity])
            && earlier.arity == *arity
            && std::mem::discriminant(&earlier.kind) == std::mem::discriminant(&kind)
        {
            let warning = Diagnostic::warning(codes::DUPLICATE_NAME, format!("`{}` is declared twice", name.text));
            return self.report(
                warning
                    .label(name.span, "this has no effect")
                    .label(earlier.span, "first declared here")
                    .help("delete it"),
            );
        }
        let entity = self.declare_local(name, *arity, kind);
        self.spec[self.scope.module].parameters.push(entity);
        self.export(name, entity);
    }

    fn export(&mut self, name: &Name, entity: EntityId) {
        self.spec[self.scope.module].exports.insert(name.text.clone(), Target { via: Vec::new(), entity });
    }

    fn fact(&mut self, fact: &Fact) -> Assumption {
        self.forbid_between_recursive(fact.span);
        let body = self.expression(&fact.body);
        let name = fact.name.as_ref().map(|name| {
            let entity =
                self.entity(name, 0, EntityKind::Definition(Definition { body: Some(body), ..Definition::default() }));
            self.declare(name, entity);
            self.index_declaration(entity, name.span, fact.span);
            self.export(name, entity);
            entity
        });
        Assumption { name, body }
    }

    fn definition(&mut self, definition: &ast::Definition, visibility: Visibility) -> EntityId {
        let name = &definition.name;
        let announced = self.announced(definition);
        let entity = announced.unwrap_or_else(|| {
            self.entity(name, definition.params.len(), EntityKind::Definition(Definition::default()))
        });
        let is_function = matches!(definition.body, Body::Function(..));
        if is_function && announced.is_none() {
            self.declare(name, entity);
        }
        self.scoped(definition.span, |this| this.definition_body(entity, definition));
        if announced.is_some() {
            self.forbid_primed_parameters(entity);
        } else if !is_function {
            self.declare(name, entity);
        }
        self.index_declaration(entity, definition.head, definition.span);
        if visibility == Visibility::Exported && self.scope.extent.is_none() {
            self.export(name, entity);
        }
        entity
    }

    fn definition_body(&mut self, entity: EntityId, definition: &ast::Definition) {
        let declare = |param: &Signature| self.declare_local(&param.name, param.arity, EntityKind::Parameter);
        let params: Vec<EntityId> = definition.params.iter().map(declare).collect();
        let function_arity = match &definition.body {
            Body::Function(bounds, _) if bounds.iter().any(|bound| bound.is_tuple) => Some(0),
            Body::Function(bounds, _) => Some(bounds.iter().map(|bound| bound.names.len()).sum()),
            _ => None,
        };
        self.spec[entity].kind =
            EntityKind::Definition(Definition { params: params.clone(), function_arity, ..Definition::default() });
        let body: NodeId = match &definition.body {
            Body::Operator(body) => self.expression(body),
            Body::Function(bounds, body) => self.binding(Binding::Function, bounds, body, definition.span),
            Body::Instance(instance) => match self.instance(instance, Some(&definition.name), params) {
                Some(instance) => return self.spec[entity].kind = EntityKind::Instance(instance),
                None => {
                    self.scope.excused.insert(definition.name.text.clone());
                    self.invalid(instance.span)
                }
            },
        };
        if let EntityKind::Definition(definition) = &mut self.spec[entity].kind {
            definition.body = Some(body);
        }
    }

    /// The entity that a `RECURSIVE` declaration made for this definition.
    fn announced(&mut self, definition: &ast::Definition) -> Option<EntityId> {
        let name = &definition.name;
        let at = self.scope.awaited.iter().rposition(|(entity, _)| self.spec[*entity].name == name.text)?;
        let (entity, declared_in) = self.scope.awaited.remove(at);
        let (arity, declaration) = (self.spec[entity].arity, std::mem::replace(&mut self.spec[entity].span, name.span));
        let (problem, help) = if declared_in != self.scope.extent {
            ("is declared `RECURSIVE` outside this `LET`".to_owned(), "declare and define it in the same place")
        } else if arity != definition.params.len() {
            let (declared, defined) = (count(arity, "parameter"), count(definition.params.len(), "parameter"));
            (
                format!("is declared with {declared} but defined with {defined}"),
                "write one `_` in the declaration for each parameter",
            )
        } else {
            self.index_reference(declaration, name.span);
            return Some(entity);
        };
        let error = Diagnostic::error(codes::BAD_RECURSIVE, format!("`{}` {problem}", name.text));
        self.report(error.label(definition.head, "defined here").label(declaration, "declared here").help(help));
        self.spec[entity].arity = definition.params.len();
        Some(entity)
    }

    fn forbid_primed_parameters(&mut self, entity: EntityId) {
        let params = self.spec[entity].definition().into_iter().flat_map(|definition| &definition.params);
        let mut limits = params.filter_map(|param| self.spec[*param].usage.limit);
        if let Some((_, at)) = limits.find(|(limit, _)| *limit < Level::Action) {
            let message = format!("the recursive operator `{}` primes one of its parameters", self.spec[entity].name);
            self.report(
                Diagnostic::error(codes::BAD_RECURSIVE, message)
                    .label(at, "here")
                    .help("pass the primed value as an argument instead"),
            );
        }
    }
}

fn introduced(unit: &Unit) -> Vec<&Name> {
    match unit {
        Unit::Constants(names) | Unit::Variables(names) => names.iter().map(|signature| &signature.name).collect(),
        Unit::Definition(_, definition) => vec![&definition.name],
        Unit::Assumption(fact) | Unit::Axiom(fact) | Unit::Theorem(fact) => fact.name.iter().collect(),
        _ => Vec::new(),
    }
}
