//! `ENABLED` inside an instance. It binds the primed variables of its own module, so a substitution for a
//! variable applies to the unprimed one alone.

use primed_model::{Builtin, ExprId, ExprKind, Variable};

use super::{Context, ContextId, Frame, Lowering, Place};
use crate::tree::{EntityId, EntityKind, Instance, NodeId, NodeKind};

impl Lowering<'_> {
    /// Whether a substitution only renames a variable, so that the primed one may be renamed too.
    fn only_renames(&self, instance: &Instance, parameter: EntityId) -> bool {
        let is_variable = |entity: EntityId| matches!(self.spec[entity].kind, EntityKind::Variable);
        let target = |value: NodeId| match &self.spec[value].kind {
            NodeKind::Reference(reference) if is_variable(reference.entity) => Some(reference.entity),
            _ => None,
        };
        let variables = || instance.substitutions.iter().filter(|(own, _)| is_variable(*own));
        variables().filter(|(own, _)| *own == parameter).all(|(_, value)| {
            target(*value).is_some() && variables().filter(|(_, other)| target(*other) == target(*value)).count() == 1
        })
    }

    /// `None` if this instance and those around it only rename variables.
    fn twin(&mut self, context: ContextId) -> Option<ContextId> {
        if let Some(known) = self.twins.get(&context) {
            return Some(*known);
        }
        let original = self.contexts[context.0].clone();
        let instance = &self.spec[original.instance];
        let parent = original.parent.and_then(|parent| self.twin(parent));
        let mapped: Vec<EntityId> = instance
            .substitutions
            .iter()
            .map(|(own, _)| *own)
            .filter(|own| !self.only_renames(instance, *own))
            .collect();
        if parent.is_none() && mapped.is_empty() {
            return None;
        }
        let twin = ContextId(self.contexts.len());
        self.contexts.push(Context { parent: parent.or(original.parent), ..original });
        self.twins.extend([(context, twin), (twin, twin)]);
        for entity in mapped {
            let variable = Variable { name: self.spec[entity].name.clone(), span: self.spec[entity].span };
            self.primes.insert((twin, entity), self.program.add_variable(variable));
        }
        Some(twin)
    }

    /// The frame for the operand of an `ENABLED`, if it differs from the frame around it.
    pub(super) fn under_enabled(&mut self, frame: &Frame) -> Option<Frame> {
        let context = Some(self.twin(frame.place.context?)?);
        Some(Frame { place: Place { context, carried: frame.place.carried.clone() }, names: frame.names.clone() })
    }

    /// A parameter of an instance, given what is substituted for it.
    pub(super) fn with_own_prime(&mut self, context: Option<ContextId>, entity: EntityId, value: ExprId) -> ExprId {
        let Some(variable) = context.and_then(|context| self.primes.get(&(context, entity))) else { return value };
        let span = self.program[value].span;
        let variable = self.program.add(ExprKind::Var(*variable), span);
        self.program.add(ExprKind::Builtin(Builtin::Mapped, vec![variable, value]), span)
    }
}
