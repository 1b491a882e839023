//! `ENABLED` inside an instance. It binds the primed variables of its own module, so a substitution for a
//! variable applies to the unprimed one alone.
//!
//! The operand is lowered in a twin of the instance's context, which has primed variables of its own. So is all that
//! the operand names: the definitions of a `LET` around it, and the arguments passed to the operator that holds it.
//!
//! TLC substitutes in those two before they come under the `ENABLED`. That matters where two variables of the
//! instance stand for the same one, and TLC's answer is kept: they are lowered in a half twin, which has a primed
//! variable of its own only where a variable stands for an expression, and TLC has no answer.

use primed_model::{Builtin, ExprId, ExprKind, Variable};
use primed_tla_parser::with_stack;

use super::references::Call;
use super::{Context, ContextId, Frame, Lowering, Meaning};
use crate::tree::{EntityId, EntityKind, Instance, Level, NodeId, NodeKind};

impl Lowering<'_> {
    fn is_variable(&self, entity: EntityId) -> bool {
        matches!(self.spec[entity].kind, EntityKind::Variable)
    }

    fn variable_named(&self, value: NodeId) -> Option<EntityId> {
        match &self.spec[value].kind {
            NodeKind::Reference(reference) if self.is_variable(reference.entity) => Some(reference.entity),
            _ => None,
        }
    }

    /// Whether a substitution only renames a variable, so that the primed one may be renamed too.
    fn only_renames(&self, instance: &Instance, parameter: EntityId) -> bool {
        let target = |value: NodeId| self.variable_named(value);
        let variables = || instance.substitutions.iter().filter(|(own, _)| self.is_variable(*own));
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

    /// The half twin of a twin, with which it shares its primed variables. Any other context is its own.
    fn half_twin(&mut self, twin: ContextId) -> ContextId {
        if let Some(known) = self.half_twins.get(&twin) {
            return *known;
        }
        if self.twins.get(&twin) != Some(&twin) {
            return twin;
        }
        let original = self.contexts[twin.0].clone();
        let parent = original.parent.map(|parent| self.half_twin(parent));
        let half = ContextId(self.contexts.len());
        for (own, value) in &self.spec[original.instance].substitutions {
            let prime = self.primes.get(&(twin, *own)).copied().filter(|_| self.variable_named(*value).is_none());
            self.primes.extend(prime.map(|prime| ((half, *own), prime)));
        }
        self.contexts.push(Context { parent, ..original });
        self.half_twins.insert(twin, half);
        self.twins.insert(half, twin);
        half
    }

    /// The frame for the operand of an `ENABLED`, if it differs from the frame around it.
    pub(super) fn under_enabled(&mut self, frame: &Frame) -> Option<Frame> {
        Some(frame.within(Some(self.twin(frame.place.context?)?)))
    }

    /// The context for something that was written in `context` and is used in `user`, which may be under an `ENABLED`.
    pub(super) fn as_seen_from(&mut self, context: Option<ContextId>, user: &Frame) -> Option<ContextId> {
        let context = context?;
        let mut around = std::iter::successors(user.place.context, |inner| self.contexts[inner.0].parent);
        if let Some(&twin) = self.twins.get(&context)
            && around.any(|outer| outer == twin || self.half_twins.get(&twin) == Some(&outer))
        {
            return Some(if context == twin { twin } else { self.half_twin(twin) });
        }
        let parent = self.as_seen_from(self.contexts[context.0].parent, user);
        if parent == self.contexts[context.0].parent {
            return Some(context);
        }
        Some(*self.grafts.entry((context, parent)).or_insert_with(|| {
            self.contexts.push(Context { parent, ..self.contexts[context.0].clone() });
            ContextId(self.contexts.len() - 1)
        }))
    }

    /// Whether a call may bring the variables of a mapped instance under an `ENABLED`, through its arguments.
    /// `home` is the context of the callee.
    pub(super) fn passes_to_enabled(
        &mut self,
        callee: EntityId,
        body: NodeId,
        home: Option<ContextId>,
        call: Call,
    ) -> bool {
        let spec = self.spec;
        let params = call.args.iter().flat_map(|arg| &spec[*arg].levels.params);
        let aliased = params.filter_map(|param| match call.frame.names.get(*param)? {
            Meaning::Alias(node, _) => Some(*node),
            _ => None,
        });
        let aliased: Vec<NodeId> = aliased.collect();
        (!aliased.is_empty() || call.args.iter().any(|arg| spec[*arg].levels.level > Level::Constant))
            && !self.expanding.contains(&callee)
            && [home, call.frame.place.context].into_iter().flatten().any(|context| self.is_mapped(context))
            && call.args.iter().chain(&aliased).chain([&body]).any(|node| self.asks_enabled(*node))
    }

    /// Whether a variable stands for more than another variable. If none does, a half twin changes nothing.
    fn is_mapped(&self, context: ContextId) -> bool {
        let contexts = std::iter::successors(Some(context), |inner| self.contexts[inner.0].parent);
        let mut substitutions =
            contexts.flat_map(|context| &self.spec[self.contexts[context.0].instance].substitutions);
        substitutions.any(|(own, value)| self.is_variable(*own) && self.variable_named(*value).is_none())
    }

    fn asks_enabled(&mut self, node: NodeId) -> bool {
        if let Some(known) = self.asks_enabled.get(&node) {
            return *known;
        }
        // A recursive definition meets this entry, and ends the walk.
        self.asks_enabled.insert(node, false);
        let kind = &self.spec[node].kind;
        let mut parts = kind.children();
        match kind {
            NodeKind::Reference(call) => parts.extend(self.spec[call.entity].definition().and_then(|found| found.body)),
            NodeKind::Select(selection) => parts.push(selection.part),
            _ => {}
        }
        let asks = matches!(kind, NodeKind::Builtin(Builtin::Enabled | Builtin::WeakFair | Builtin::StrongFair, _))
            || parts.into_iter().any(|part| with_stack(|| self.asks_enabled(part)));
        self.asks_enabled.insert(node, asks);
        asks
    }

    /// The callee's body in place of the call, so that each use of an argument is lowered where it stands.
    pub(super) fn expand(
        &mut self,
        callee: EntityId,
        frame: Frame,
        params: &[EntityId],
        body: NodeId,
        call: Call,
    ) -> ExprId {
        self.expanding.push(callee);
        let expanded = self.with_arguments(frame, params, body, call);
        self.expanding.pop();
        expanded
    }

    /// A parameter of an instance, given what is substituted for it.
    pub(super) fn with_own_prime(&mut self, context: Option<ContextId>, entity: EntityId, value: ExprId) -> ExprId {
        let Some(variable) = context.and_then(|context| self.primes.get(&(context, entity))) else { return value };
        let span = self.program[value].span;
        let variable = self.program.add(ExprKind::Var(*variable), span);
        self.program.add(ExprKind::Builtin(Builtin::Mapped, vec![variable, value]), span)
    }
}
