//! Level checking, after section 17.2 of Lamport's *Specifying Systems*.
//!
//! Each node gets its level as it is made. What a definition demands of its parameters is recorded on them, and
//! checked wherever something is passed for them.

use primed_model::Builtin;
use primed_text::{Diagnostic, Origin, Span};
use primed_tla_parser::ast::Binding;

use super::Resolver;
use crate::tree::{Bound, EntityId, EntityKind, Level, Levels, Node, NodeId, NodeKind, Path, Reference};
use crate::{codes, library};

impl Resolver<'_> {
    pub fn node(&mut self, kind: NodeKind, span: Span) -> NodeId {
        let levels = match &kind {
            NodeKind::Builtin(builtin, args) => self.builtin_levels(*builtin, args, span),
            NodeKind::Reference(reference) => self.reference_levels(reference),
            NodeKind::Bind(binding, bounds, body) => self.binding_levels(*binding, bounds, *body, span),
            NodeKind::Select(selection) => {
                let levels = self.substituted(self.spec[selection.part].levels.clone(), &selection.bindings);
                self.through_instances(levels, &selection.path)
            }
            NodeKind::Lambda(params, body) => {
                let mut levels = self.spec[*body].levels.clone();
                levels.params.retain(|param| !params.contains(param));
                levels
            }
            other => self.joined(&other.children()),
        };
        self.spec.add_node(Node { kind, span, levels })
    }

    fn level(&self, node: NodeId) -> Level {
        self.spec[node].levels.level
    }

    fn joined(&self, nodes: &[NodeId]) -> Levels {
        let mut levels = Levels::default();
        nodes.iter().for_each(|node| levels.include(&self.spec[*node].levels));
        levels
    }

    /// Demands that `node`, which is `what` to the construct at `user`, has at most this level.
    pub(super) fn limit(&mut self, node: NodeId, limit: Level, user: Span, what: &str, help: &str) {
        let Node { span, levels, .. } = &self.spec[node];
        let (span, Levels { level, params }) = (*span, levels.clone());
        if level > limit {
            let mut error = Diagnostic::error(codes::WRONG_LEVEL, format!("{what} cannot be {}", level.describe()))
                .label(span, format!("this is {}", level.describe()));
            if !user.contains(span) {
                error = error.label(user, format!("this needs {} at most", limit.describe()));
            }
            self.report(error.help(help));
        }
        for param in params {
            let known = &mut self.spec[param].usage.limit;
            if known.is_none_or(|(level, _)| limit < level) {
                *known = Some((limit, user));
            }
        }
    }

    fn shift(&mut self, nodes: &[NodeId]) {
        for param in self.joined(nodes).params {
            self.spec[param].usage.is_shifted = true;
        }
    }

    fn builtin_levels(&mut self, builtin: Builtin, args: &[NodeId], span: Span) -> Levels {
        use Builtin::*;
        const NO_TEMPORAL: &str = "temporal formulas combine only with Boolean operators and quantifiers";
        let level = match (builtin, args) {
            (Prime | Unchanged, [operand]) => {
                self.limit(
                    *operand,
                    Level::State,
                    span,
                    "what is primed or `UNCHANGED`",
                    "a variable can be primed only once: remove the inner prime",
                );
                Level::Action
            }
            (Enabled | Compose, _) => {
                args.iter().for_each(|arg| self.limit(*arg, Level::Action, span, "this operand", NO_TEMPORAL));
                if builtin == Enabled { Level::State } else { Level::Action }
            }
            (StepOrStutter | ChangingStep | WeakFair | StrongFair, [action, subscript]) => {
                self.limit(
                    *action,
                    Level::Action,
                    span,
                    "the action of a subscripted formula",
                    "give an action, such as `Next`",
                );
                self.limit(
                    *subscript,
                    Level::State,
                    span,
                    "a subscript",
                    "give the variables without primes, as in `<<x, y>>`",
                );
                if matches!(builtin, WeakFair | StrongFair) { Level::Temporal } else { Level::Action }
            }
            (Always | Eventually | LeadsTo | Guarantees, _) => {
                args.iter().for_each(|arg| self.forbid_bare_action(builtin, *arg));
                Level::Temporal
            }
            _ if builtin.is_ctl() => Level::Temporal,
            (And | Or | Implies | Iff, _) => {
                self.forbid_mixture(args);
                return self.joined(args);
            }
            (Not, _) => return self.joined(args),
            _ => {
                if self.origin(span) != Origin::Library {
                    args.iter().for_each(|arg| self.limit(*arg, Level::Action, span, "this operand", NO_TEMPORAL));
                }
                return self.joined(args);
            }
        };
        self.shift(args);
        Levels { level, params: Vec::new() }
    }

    fn forbid_bare_action(&mut self, operator: Builtin, operand: NodeId) {
        let is_subscripted = match &self.spec[operand].kind {
            NodeKind::Builtin(form, _) => {
                matches!(
                    (operator, form),
                    (Builtin::Always, Builtin::StepOrStutter) | (Builtin::Eventually, Builtin::ChangingStep)
                )
            }
            kind => matches!(kind, NodeKind::Let(..) | NodeKind::Label(..)),
        };
        if self.level(operand) == Level::Action && !is_subscripted {
            let help = match operator {
                Builtin::Always => "write `[][Action]_vars`",
                Builtin::Eventually => "write `<><<Action>>_vars`",
                _ => "use a predicate of one state, or `<><<Action>>_vars`",
            };
            let error = Diagnostic::error(codes::WRONG_LEVEL, "a temporal operator cannot take a bare action");
            self.report(error.label(self.spec[operand].span, "this is an action").help(help));
        }
    }

    fn forbid_mixture(&mut self, parts: &[NodeId]) {
        let find = |level| parts.iter().find(|part| self.level(**part) == level).map(|part| self.spec[*part].span);
        if let (Some(action), Some(temporal)) = (find(Level::Action), find(Level::Temporal)) {
            let error = Diagnostic::error(codes::WRONG_LEVEL, "an action cannot be combined with a temporal formula");
            let error = error.label(action, "this is an action").label(temporal, "this is a temporal formula");
            self.report(error.help("write the action as `[][Action]_vars`"));
        }
    }

    fn binding_levels(&mut self, binding: Binding, bounds: &[Bound], body: NodeId, span: Span) -> Levels {
        let mut parts: Vec<NodeId> = bounds.iter().filter_map(|bound| bound.domain).collect();
        for domain in &parts {
            let limit = if self.level(body) == Level::Temporal { Level::State } else { Level::Action };
            if self.level(*domain) > limit {
                self.limit(*domain, limit, span, "the set that this name ranges over", "range over a set of constants");
            }
        }
        parts.push(body);
        match binding {
            Binding::TemporalForall | Binding::TemporalExists => Levels { level: Level::Temporal, params: Vec::new() },
            _ => self.joined(&parts),
        }
    }

    fn reference_levels(&mut self, Reference { path, entity, args }: &Reference) -> Levels {
        let levels = match &self.spec[*entity].kind {
            EntityKind::Variable => Levels { level: Level::State, params: Vec::new() },
            EntityKind::Bound | EntityKind::Instance(_) => self.joined(args),
            EntityKind::Constant | EntityKind::Parameter => {
                let mut operands = std::mem::take(&mut self.spec[*entity].usage.operands);
                operands.resize_with(operands.len().max(args.len()), Levels::default);
                operands.iter_mut().zip(args).for_each(|(operand, arg)| operand.include(&self.spec[*arg].levels));
                self.spec[*entity].usage.operands = operands;
                let mut levels = Levels { level: Level::Constant, params: vec![*entity] };
                levels.include(&self.joined(args));
                levels
            }
            EntityKind::Definition(definition) => {
                let Some(body) = definition.body else { return self.joined(args) };
                let pairs: Vec<_> = definition.params.iter().copied().zip(args.iter().copied()).collect();
                self.check_arguments(&pairs);
                let mut levels = self.spec[body].levels.clone();
                let (operator, module) = (&self.spec[*entity], &self.spec[self.spec[*entity].module]);
                if module.origin == Origin::Library {
                    let counts = |at| library::counts_towards_level(&module.name, &operator.name, at);
                    levels.params.retain(|param| pairs.iter().position(|pair| pair.0 == *param).is_none_or(counts));
                }
                self.substituted(levels, &pairs)
            }
        };
        self.through_instances(levels, path)
    }

    fn through_instances(&mut self, mut levels: Levels, path: &Path) -> Levels {
        for (instance, args) in path.iter().rev() {
            let instance = &self.spec[*instance];
            let pairs: Vec<_> = instance.params.iter().copied().zip(args.iter().copied()).collect();
            levels.params.iter_mut().for_each(|param| *param = self.spec.parameter_of(instance.module, *param));
            levels = self.substituted(self.substituted(levels, &instance.substitutions), &pairs);
            self.check_arguments(&pairs);
        }
        levels
    }

    fn substituted(&self, mut levels: Levels, pairs: &[(EntityId, NodeId)]) -> Levels {
        let used: Vec<NodeId> =
            pairs.iter().filter(|(formal, _)| levels.params.contains(formal)).map(|pair| pair.1).collect();
        levels.params.retain(|param| pairs.iter().all(|(formal, _)| formal != param));
        levels.include(&self.joined(&used));
        levels
    }

    pub(super) fn check_arguments(&mut self, pairs: &[(EntityId, NodeId)]) {
        for (formal, actual) in pairs {
            let usage = self.spec[*formal].usage.clone();
            if let Some((limit, user)) = usage.limit {
                let what = format!("what is passed for `{}`", self.spec[*formal].name);
                self.limit(*actual, limit, user, &what, "pass it without primes or temporal operators");
            }
            if usage.is_shifted {
                self.shift(&[*actual]);
            }
            let NodeKind::Lambda(params, _) = &self.spec[*actual].kind else { continue };
            for (param, operand) in params.clone().into_iter().zip(usage.operands) {
                let level = self.substituted(operand, pairs).level;
                if self.spec[param].usage.limit.is_some_and(|(limit, _)| level > limit) {
                    let message = format!(
                        "`{}` is applied to {}, which this operator cannot take",
                        self.spec[*formal].name,
                        level.describe()
                    );
                    let error =
                        Diagnostic::error(codes::WRONG_LEVEL, message).label(self.spec[*actual].span, "passed here");
                    self.report(error.help("pass an operator that does not prime its argument"));
                }
            }
        }
    }
}
