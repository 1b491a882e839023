//! Everything but names.

use primed_model::{Binder, Builtin, ExceptClause, ExprId, ExprKind, Pattern, Symbol};
use primed_tla_parser::ast::Binding;
use primed_tla_parser::with_stack;

use super::{Frame, Lowering, Meaning};
use crate::tree::{Bound, EntityId, NodeId, NodeKind, Update};

impl Lowering<'_> {
    pub(super) fn expression(&mut self, node: NodeId, frame: &Frame) -> ExprId {
        with_stack(|| self.expression_here(node, frame))
    }

    fn expression_here(&mut self, node: NodeId, frame: &Frame) -> ExprId {
        let node = &self.spec[node];
        let kind = match &node.kind {
            NodeKind::Reference(reference) => return self.reference(reference, frame, node.span),
            NodeKind::Select(selection) => return self.selection(selection, frame),
            NodeKind::Label(_, _, body) => return self.expression(*body, frame),
            NodeKind::Let(definitions, body) => {
                let mut frame = frame.clone();
                let block = self.open_block(definitions, &mut frame);
                let body = self.expression(*body, &frame);
                return self.close_block(block, body);
            }
            NodeKind::Boolean(value) => ExprKind::Bool(*value),
            NodeKind::Integer(value) => ExprKind::Int(value.clone()),
            NodeKind::String(text) => ExprKind::Str(self.program.symbols.intern(text)),
            NodeKind::ModelValue(name) => ExprKind::ModelValue(self.program.symbols.intern(name)),
            NodeKind::Unsupported(reason, _) => ExprKind::Undefined { message: (*reason).to_owned(), help: None },
            NodeKind::Builtin(junction @ (Builtin::And | Builtin::Or), args) => {
                ExprKind::Builtin(*junction, self.expressions(&self.flattened(*junction, args), frame))
            }
            NodeKind::Builtin(builtin @ (Builtin::Enabled | Builtin::WeakFair | Builtin::StrongFair), args)
                if let Some(inside) = self.under_enabled(frame) =>
            {
                let taken = if *builtin == Builtin::Enabled { Vec::new() } else { self.expressions(args, frame) };
                ExprKind::Builtin(*builtin, [taken, self.expressions(args, &inside)].concat())
            }
            NodeKind::Builtin(builtin, args) => ExprKind::Builtin(*builtin, self.expressions(args, frame)),
            NodeKind::Lambda(params, body) => self.lambda(params, *body, frame),
            NodeKind::If(parts) => {
                let [condition, then, otherwise] = parts.map(|part| self.expression(part, frame));
                ExprKind::If(condition, then, otherwise)
            }
            NodeKind::Case(arms, other) => {
                let arms =
                    arms.iter().map(|(guard, body)| (self.expression(*guard, frame), self.expression(*body, frame)));
                ExprKind::Case(arms.collect(), other.map(|other| self.expression(other, frame)))
            }
            NodeKind::Bind(binding, bounds, body) => self.binding(*binding, bounds, *body, frame),
            NodeKind::Record(fields) => ExprKind::Record(self.fields(fields, frame)),
            NodeKind::RecordSet(fields) => ExprKind::RecordSet(self.fields(fields, frame)),
            NodeKind::Except(base, updates) => ExprKind::Except(
                self.expression(*base, frame),
                updates.iter().map(|update| self.update(update, frame)).collect(),
            ),
        };
        self.program.add(kind, node.span)
    }

    fn expressions(&mut self, nodes: &[NodeId], frame: &Frame) -> Vec<ExprId> {
        nodes.iter().map(|node| self.expression(*node, frame)).collect()
    }

    /// `a /\ b /\ c` is parsed as two operators, and becomes one list.
    fn flattened(&self, junction: Builtin, args: &[NodeId]) -> Vec<NodeId> {
        let mut reversed: Vec<NodeId> = args.iter().rev().copied().collect();
        while let Some(NodeKind::Builtin(inner, args)) = reversed.last().map(|first| &self.spec[*first].kind)
            && *inner == junction
        {
            reversed.pop();
            reversed.extend(args.iter().rev());
        }
        reversed.reverse();
        reversed
    }

    /// An operator parameter that is only passed on stays itself, or a recursion would wrap it once for each level.
    fn lambda(&mut self, params: &[EntityId], body: NodeId, frame: &Frame) -> ExprKind {
        let named = |node: &NodeId| {
            if let NodeKind::Reference(name) = &self.spec[*node].kind { Some(name.entity) } else { None }
        };
        if let NodeKind::Reference(call) = &self.spec[body].kind
            && let Some(Meaning::Local(operator)) = frame.names.get(call.entity)
            && call.args.iter().map(named).eq(params.iter().copied().map(Some))
        {
            return ExprKind::Local(*operator, Vec::new());
        }
        let mut frame = frame.clone();
        ExprKind::Lambda(self.bind_locals(params, &mut frame), self.expression(body, &frame))
    }

    fn binding(&mut self, binding: Binding, bounds: &[Bound], body: NodeId, frame: &Frame) -> ExprKind {
        let mut inside = frame.clone();
        let mut binders = Vec::new();
        for bound in bounds {
            let domain = bound.domain.map(|domain| self.expression(domain, frame));
            let locals = self.bind_locals(&bound.names, &mut inside);
            let patterns = if bound.is_tuple {
                vec![Pattern::Tuple(locals)]
            } else {
                locals.into_iter().map(Pattern::Name).collect()
            };
            binders.extend(patterns.into_iter().map(|pattern| Binder { pattern, domain }));
        }
        let body = self.expression(body, &inside);
        match (binding, &binders[..]) {
            (Binding::Forall, _) => ExprKind::Forall(binders, body),
            (Binding::Exists, _) => ExprKind::Exists(binders, body),
            (Binding::SetMap, _) => ExprKind::SetMap(binders, body),
            (Binding::Function, _) => ExprKind::Function(binders, body),
            (Binding::Choose, [binder]) => ExprKind::Choose(binder.clone(), body),
            (Binding::Filter, [binder]) => ExprKind::Filter(binder.clone(), body),
            _ => ExprKind::Undefined {
                message: "the temporal quantifiers `\\EE` and `\\AA` cannot be checked".to_owned(),
                help: Some("give the hidden variables a value with `INSTANCE M WITH x <- ...`".to_owned()),
            },
        }
    }

    fn fields(&mut self, fields: &[(String, NodeId)], frame: &Frame) -> Vec<(Symbol, ExprId)> {
        fields.iter().map(|(name, value)| (self.program.symbols.intern(name), self.expression(*value, frame))).collect()
    }

    fn update(&mut self, update: &Update, frame: &Frame) -> ExceptClause {
        let old = self.fresh_local(update.old);
        let mut inside = frame.clone();
        inside.names.bind(update.old, Meaning::Local(old));
        ExceptClause { path: self.expressions(&update.path, frame), old, value: self.expression(update.value, &inside) }
    }
}
