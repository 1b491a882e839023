//! What to run and what to check.

use primed_model::Request;
use primed_text::Diagnostic;
use primed_tla_parser::ast::Name;
use primed_tla_parser::config::{Config, Role};

use super::{Override, Overrides, lookup};
use crate::codes;
use crate::resolve::{Resolver, count};
use crate::tree::{EntityKind, Level, NodeId, NodeKind, Reference};

pub struct Named {
    pub role: Role,
    pub name: String,
    pub node: NodeId,
}

/// `config` is `None` if there is no configuration at all.
pub fn formulas(
    resolver: &mut Resolver,
    config: Option<&Config>,
    request: &Request,
    overrides: &Overrides,
) -> Vec<Named> {
    let mut reader = Reader { resolver, overrides, found: Vec::new() };
    let replaces_checks = !request.invariants.is_empty() || !request.properties.is_empty();
    let replaces_behavior = request.init.is_some() || request.step.is_some();
    for (role, name) in config.iter().flat_map(|config| &config.formulas) {
        let is_replaced = match role {
            Role::Invariant | Role::Property => replaces_checks,
            Role::Specification => replaces_behavior,
            Role::Init => request.init.is_some(),
            Role::Next => request.step.is_some(),
            _ => false,
        };
        if !is_replaced {
            reader.name(*role, name);
        }
    }
    request.init.iter().for_each(|text| reader.flag(Role::Init, "--init", text));
    request.step.iter().for_each(|text| reader.flag(Role::Next, "--step", text));
    request.invariants.iter().for_each(|text| reader.flag(Role::Invariant, "--invariant", text));
    request.properties.iter().for_each(|text| reader.flag(Role::Property, "--temporal", text));
    if !replaces_behavior {
        reader.algorithm_defaults(config.is_none() && !replaces_checks);
    }
    if (config.is_none() && reader.get(Role::Specification).is_none()) || replaces_behavior {
        reader.default_behavior();
    }
    if !reader.resolver.has_errors() {
        reader.check_behavior();
    }
    reader.found
}

struct Reader<'a, 'b> {
    resolver: &'a mut Resolver<'b>,
    overrides: &'a Overrides,
    found: Vec<Named>,
}

impl Reader<'_, '_> {
    fn get(&self, role: Role) -> Option<NodeId> {
        self.found.iter().find(|formula| formula.role == role).map(|formula| formula.node)
    }

    fn has_variables(&self) -> bool {
        let spec = &self.resolver.spec;
        spec[self.resolver.module()].parameters.iter().any(|entity| matches!(spec[*entity].kind, EntityKind::Variable))
    }

    fn name(&mut self, role: Role, name: &Name) {
        match self.reference(role, name) {
            Ok(node) if role == Role::Possible => self.possible(name, node),
            Ok(node) => self.add(role, &name.text, node),
            Err(error) => self.resolver.report(error),
        }
    }

    fn reference(&mut self, role: Role, name: &Name) -> Result<NodeId, Diagnostic> {
        if let Role::Experimental(keyword) = role {
            let error = Diagnostic::error(
                codes::CONFIG_UNSUPPORTED,
                format!("TLC's experimental `{keyword}` is not supported"),
            );
            return Err(error.label(name.span, "this would not be checked").help("delete the section"));
        }
        let target = lookup(&self.resolver.spec, self.resolver.names(), name)?;
        let entity = &self.resolver.spec[target.entity];
        if entity.arity > 0 {
            let message = format!(
                "`{}` takes {}, so it cannot stand under {}",
                name.text,
                count(entity.arity, "argument"),
                role.keyword()
            );
            let error = Diagnostic::error(codes::CONFIG_WRONG_ARITY, message)
                .label(name.span, "named here")
                .label(entity.span, "defined here");
            return Err(error.help("name a definition without parameters that applies it"));
        }
        let path = target.via.iter().map(|instance| (*instance, Vec::new())).collect();
        Ok(self
            .resolver
            .node(NodeKind::Reference(Reference { path, entity: target.entity, args: Vec::new() }), name.span))
    }

    /// As in TLC, a constraint that is always true counts the witnesses, and a postcondition demands one.
    fn possible(&mut self, name: &Name, predicate: NodeId) {
        let role = if self.level(predicate) <= Level::State { Role::Constraint } else { Role::ActionConstraint };
        let key = self.resolver.node(NodeKind::String(name.text.clone()), name.span);
        for (role, operator, args) in
            [(role, "_Track", vec![predicate, key]), (Role::Postcondition, "_CheckName", vec![key])]
        {
            if let Some(call) = self.resolver.library_call("_Possible", operator, args, name.span) {
                self.add(role, &name.text, call);
            }
        }
    }

    fn flag(&mut self, role: Role, flag: &str, text: &str) {
        if let Some(node) = self.resolver.argument(flag, text, None) {
            self.add(role, text.trim(), node);
        }
    }

    fn level(&self, node: NodeId) -> Level {
        let spec = &self.resolver.spec;
        let NodeKind::Reference(reference) = &spec[node].kind else { return spec[node].levels.level };
        let body = match self.overrides.find(reference.entity, &reference.path) {
            Some(Override::Definition(target)) => {
                spec[target.entity].definition().and_then(|definition| definition.body)
            }
            Some(Override::Values(rows)) => rows.first().map(|row| row.value),
            None => None,
        };
        spec[body.unwrap_or(node)].levels.level
    }

    fn add(&mut self, role: Role, name: &str, node: NodeId) {
        let level = self.level(node);
        let limit = match role {
            Role::Specification | Role::Property => Level::Temporal,
            Role::Next | Role::ActionConstraint | Role::Alias => Level::Action,
            _ => Level::State,
        };
        if level > limit {
            let help = match (role, level) {
                (Role::Invariant, Level::Temporal) => "list it under PROPERTY, or pass it with `--temporal`".to_owned(),
                (Role::Invariant, _) => {
                    format!("to check every step, define `[][{name}]_vars` and list that under PROPERTY")
                }
                (Role::Init | Role::Next, Level::Temporal) => {
                    "name it under SPECIFICATION instead of INIT and NEXT".to_owned()
                }
                (Role::Constraint, Level::Action) => "list it under ACTION_CONSTRAINT".to_owned(),
                _ => "leave out the primes and temporal operators".to_owned(),
            };
            let message = format!("`{name}` is {}, so it cannot stand under {}", level.describe(), role.keyword());
            // TLC objects to the next-state action only when it takes a step, which it may never do.
            let report = if role == Role::Next { Diagnostic::warning } else { Diagnostic::error };
            let error = report(codes::CONFIG_WRONG_LEVEL, message);
            let mut error = error.label(self.resolver.spec[node].span, format!("expected {}", limit.describe()));
            if let NodeKind::Reference(reference) = &self.resolver.spec[node].kind {
                error = error.label(self.resolver.spec[reference.entity].span, "defined here");
            }
            self.resolver.report(error.help(help));
        }
        self.found.push(Named { role, name: name.to_owned(), node });
    }

    /// What the PlusCal translator would have put in the configuration.
    fn algorithm_defaults(&mut self, has_no_checks: bool) {
        let has_behavior = [Role::Specification, Role::Init, Role::Next].iter().any(|role| self.get(*role).is_some());
        for (role, text) in [(Role::Specification, "Spec"), (Role::Property, "Termination")] {
            let Some(target) = self.resolver.names().get(text) else { continue };
            let Some(algorithm) = self.resolver.spec.algorithm_defining(target.entity) else { continue };
            if !has_behavior && (role == Role::Specification || (has_no_checks && algorithm.checks_termination)) {
                self.name(role, &Name { text: text.to_owned(), span: algorithm.name });
            }
        }
    }

    fn default_behavior(&mut self) {
        if !self.has_variables() {
            return;
        }
        let has_steps = self.get(Role::Init).or(self.get(Role::Next)).is_some()
            || ["Init", "Next"].iter().all(|name| self.resolver.names().contains_key(*name));
        let defaults: &[_] =
            if has_steps { &[(Role::Init, "Init"), (Role::Next, "Next")] } else { &[(Role::Specification, "Spec")] };
        for (role, name) in defaults {
            if let Some(target) = self.resolver.names().get(*name).filter(|_| self.get(*role).is_none()) {
                let span = self.resolver.spec[target.entity].span;
                self.name(*role, &Name { text: (*name).to_owned(), span });
            }
        }
    }

    fn check_behavior(&mut self) {
        let spec = &self.resolver.spec;
        let needs_states = self.has_variables() || self.get(Role::Invariant).or(self.get(Role::Property)).is_some();
        let (message, at, help) = match (self.get(Role::Specification), self.get(Role::Init), self.get(Role::Next)) {
            (Some(_), None, None) | (None, Some(_), Some(_)) => return,
            (None, None, None) if !needs_states => return,
            (Some(at), ..) => (
                "SPECIFICATION cannot be given together with INIT or NEXT",
                spec[at].span,
                "keep SPECIFICATION alone, or INIT and NEXT",
            ),
            (None, Some(at), None) => (
                "there is an initial predicate but no next-state action",
                spec[at].span,
                "add `NEXT Name` to the configuration, or pass `--step`",
            ),
            (None, None, Some(at)) => (
                "there is a next-state action but no initial predicate",
                spec[at].span,
                "add `INIT Name` to the configuration, or pass `--init`",
            ),
            (None, None, None) => (
                "nothing says how this spec starts and steps",
                spec[self.resolver.module()].span,
                "give `SPECIFICATION Spec`, or `INIT Init` and `NEXT Next`, in the configuration; or pass `--init` and `--step`",
            ),
        };
        self.resolver.report(Diagnostic::error(codes::CONFIG_BEHAVIOR, message).label(at, "here").help(help));
    }
}
