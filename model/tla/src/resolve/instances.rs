//! `INSTANCE` and its substitutions.

use primed_text::{Diagnostic, nearest};
use primed_tla_parser::ast::{self, Expr, ExprKind, Name, Visibility};

use super::Resolver;
use crate::codes;
use crate::tree::{EntityId, EntityKind, Instance, InstanceId, Level, ModuleId, NodeId, NodeKind};

impl Resolver<'_> {
    pub(super) fn unnamed_instance(&mut self, written: &ast::Instance, visibility: Visibility) {
        let Some(instance) = self.instance(written, None, Vec::new()) else { return };
        let module = self.spec[instance].module;
        // In TLC an override of `Nat` passes through `INSTANCE Naturals`, but not through a `LOCAL` one.
        let is_transparent = self.spec.is_closed(module) && visibility == Visibility::Exported;
        for (name, mut target) in self.spec[module].exports.clone() {
            if !matches!(self.spec[target.entity].kind, EntityKind::Constant | EntityKind::Variable) {
                if !is_transparent {
                    target.via.insert(0, instance);
                }
                self.import(name, target, visibility, written.module.span);
            }
        }
    }

    pub(super) fn instance(
        &mut self,
        written: &ast::Instance,
        name: Option<&Name>,
        params: Vec<EntityId>,
    ) -> Option<InstanceId> {
        let module = self.find_module(&written.module)?;
        let owner = self.scope.module;
        self.spec[owner].instantiates.push(module);
        self.check_substituted_names(written, module);
        // In the order written, on which the order of their strings depends.
        let mut parameters = self.spec[module].parameters.clone();
        parameters.sort_by_key(|parameter| {
            written.substitutions.iter().position(|(name, _)| name.text == self.spec[*parameter].name)
        });
        let substitute = |parameter: EntityId| (parameter, self.substitution(written, parameter));
        let substitutions: Vec<_> = parameters.into_iter().map(substitute).collect();
        self.check_substitution_levels(module, &substitutions);
        let name = name.map(|name| name.text.clone());
        Some(self.spec.add_instance(Instance { module, owner, name, params, substitutions }))
    }

    fn check_substituted_names(&mut self, written: &ast::Instance, module: ModuleId) {
        for (at, (name, _)) in written.substitutions.iter().enumerate() {
            let parameters = || self.spec[module].parameters.iter().map(|parameter| &self.spec[*parameter]);
            let earlier = written.substitutions[..at].iter().find(|(earlier, _)| earlier.text == name.text);
            let error = match (parameters().find(|parameter| parameter.name == name.text), earlier) {
                (Some(parameter), None) => {
                    self.index_reference(name.span, parameter.span);
                    continue;
                }
                (Some(_), Some((earlier, _))) => {
                    Diagnostic::error(codes::BAD_SUBSTITUTION, format!("`{}` is substituted twice", name.text))
                        .label(name.span, "again here")
                        .label(earlier.span, "first here")
                        .help("delete one of them")
                }
                (None, _) => {
                    let message =
                        format!("module `{}` has no constant or variable `{}`", written.module.text, name.text);
                    let near = nearest(&name.text, parameters().map(|parameter| parameter.name.as_str()));
                    let help =
                        near.map_or("delete this substitution".to_owned(), |near| format!("did you mean `{near}`?"));
                    Diagnostic::error(codes::BAD_SUBSTITUTION, message)
                        .label(name.span, "cannot be substituted")
                        .help(help)
                }
            };
            self.report(error);
        }
    }

    /// What is written after `WITH`, or else whatever has the same name here.
    fn substitution(&mut self, written: &ast::Instance, parameter: EntityId) -> NodeId {
        let (text, arity, span) = (self.spec[parameter].name.clone(), self.spec[parameter].arity, written.module.span);
        if let Some((_, value)) = written.substitutions.iter().find(|(name, _)| name.text == text) {
            return self.operand(value, arity);
        }
        if self.scope.names.contains_key(&text) {
            let index = self.index.take();
            let node = self.operand(&Expr { kind: ExprKind::Apply(Name { text, span }, Vec::new()), span }, arity);
            self.index = index;
            return node;
        }
        if !self.is_excused(&text) {
            let message = format!("this instance of `{}` gives no value to `{text}`", written.module.text);
            let error = Diagnostic::error(codes::BAD_SUBSTITUTION, message)
                .label(span, format!("nothing here is named `{text}`"));
            self.report(
                error.label(self.spec[parameter].span, "declared here").help(format!("add `WITH {text} <- ...`")),
            );
        }
        self.invalid(span)
    }

    fn check_substitution_levels(&mut self, module: ModuleId, substitutions: &[(EntityId, NodeId)]) {
        let is_constant_module = self.spec[module].exports.values().all(|target| {
            let entity = &self.spec[target.entity];
            let body = entity.definition().and_then(|definition| definition.body);
            !matches!(entity.kind, EntityKind::Variable)
                && body.is_none_or(|body| self.spec[body].levels.level == Level::Constant)
        });
        for (parameter, value) in substitutions {
            let (name, span) = (self.spec[*parameter].name.clone(), self.spec[*value].span);
            if matches!(self.spec[*parameter].kind, EntityKind::Variable) {
                self.limit(
                    *value,
                    Level::State,
                    span,
                    &format!("the value of the variable `{name}`"),
                    "leave out the primes and temporal operators",
                );
            } else if !is_constant_module {
                self.limit(
                    *value,
                    Level::Constant,
                    span,
                    &format!("the value of the constant `{name}`"),
                    "declare it as a VARIABLE in the module that is instantiated",
                );
            }
            if let NodeKind::Lambda(params, _) = &self.spec[*value].kind
                && params.iter().any(|param| self.spec[*param].usage.is_shifted)
            {
                let message = format!("an operator that looks at other states cannot stand for the constant `{name}`");
                let error = Diagnostic::error(codes::WRONG_LEVEL, message)
                    .label(span, "this reads its argument in another state");
                self.report(error.help("pass it as a parameter to the definitions that need it"));
            }
        }
        self.check_arguments(substitutions);
    }
}
