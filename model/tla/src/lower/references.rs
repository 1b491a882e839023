//! Names: locals, definitions, the parameters of modules, and what the configuration puts in their place.

use primed_model::{Builtin, ExprId, ExprKind, Local};
use primed_text::{Origin, Span};

use super::{Frame, Home, Lowering, Meaning, Place};
use crate::configure::{Override, Row};
use crate::library;
use crate::tree::{Definition, EntityId, EntityKind, NodeId, NodeKind, Path, Reference, Selection};

/// The arguments of a use, and the frame that they are written in.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub args: &'a [NodeId],
    pub frame: &'a Frame,
    span: Span,
}

impl Lowering<'_> {
    pub(super) fn reference(&mut self, reference: &Reference, frame: &Frame, span: Span) -> ExprId {
        let Reference { path, entity, args } = reference;
        let call = Call { args, frame, span };
        if let Some(meaning) = frame.names.get(*entity) {
            return self.local(*entity, meaning, call);
        }
        let place = self.descend(path, frame);
        let place = self.climb(place, self.spec[*entity].module);
        let module = place.context.map_or(self.main, |context| self.spec[self.contexts[context.0].instance].module);
        let entity = &self.spec.parameter_of(module, *entity);
        let is_substituted = place.context.is_some() && self.spec[*entity].definition().is_none();
        match self.overrides.find(*entity, path).filter(|_| !is_substituted) {
            Some(Override::Definition(target)) => {
                let path: Path = target.via.iter().map(|instance| (*instance, Vec::new())).collect();
                if let Some(Override::Values(rows)) = self.overrides.find(target.entity, &path) {
                    return self.configured(target.entity, rows, call);
                }
                let place = self.descend(&path, &Frame::default());
                self.declared(target.entity, self.climb(place, self.spec[target.entity].module), call)
            }
            Some(Override::Values(rows)) => self.configured(*entity, rows, call),
            None => self.declared(*entity, place, call),
        }
    }

    fn arguments(&mut self, carried: Vec<ExprId>, call: Call) -> Vec<ExprId> {
        carried.into_iter().chain(call.args.iter().map(|arg| self.expression(*arg, call.frame))).collect()
    }

    fn local(&mut self, entity: EntityId, meaning: &Meaning, call: Call) -> ExprId {
        let spec = self.spec;
        let kind = match (meaning, spec[entity].definition()) {
            (Meaning::Local(local), _) => ExprKind::Local(*local, self.arguments(Vec::new(), call)),
            (Meaning::Alias(node, frame), _) => {
                let frame = frame.within(self.as_seen_from(frame.place.context, call.frame));
                return self.alias(*node, &frame, call);
            }
            (Meaning::Definition(block), Some(Definition { params, body: Some(body), .. })) => {
                let context = self.as_seen_from(self.blocks[block.0].frame.place.context, call.frame);
                if self.passes_to_enabled(entity, *body, context, call) {
                    return self.expand(entity, self.blocks[block.0].frame.within(context), params, *body, call);
                }
                let definition = self.copy_definition(entity, Home::Let(*block, context), params, *body);
                ExprKind::Call(definition, self.arguments(Vec::new(), call))
            }
            _ => self.out_of_scope(entity),
        };
        self.program.add(kind, call.span)
    }

    fn alias(&mut self, node: NodeId, frame: &Frame, call: Call) -> ExprId {
        let NodeKind::Lambda(params, body) = &self.spec[node].kind else { return self.expression(node, frame) };
        self.with_arguments(frame.clone(), params, *body, call)
    }

    /// A body with the text of each argument in place of its parameter.
    pub(super) fn with_arguments(&mut self, mut frame: Frame, params: &[EntityId], body: NodeId, call: Call) -> ExprId {
        for (param, arg) in params.iter().zip(call.args) {
            frame.names.bind(*param, Meaning::Alias(*arg, call.frame.clone()));
        }
        self.expression(body, &frame)
    }

    fn out_of_scope(&self, entity: EntityId) -> ExprKind {
        let message =
            format!("`{}` has no value in the part of the definition that is selected", self.spec[entity].name);
        ExprKind::Undefined {
            message,
            help: Some("give the label every bound name around it as a parameter".to_owned()),
        }
    }

    /// Something from the top of a module.
    fn declared(&mut self, entity: EntityId, place: Place, call: Call) -> ExprId {
        let spec = self.spec;
        let kind = match (&spec[entity].kind, self.variables.get(&entity)) {
            (EntityKind::Definition(Definition { native: Some(native), .. }), _) => {
                return self.declared(*native, self.climb(place, spec[*native].module), call);
            }
            (EntityKind::Definition(Definition { params, body: Some(body), .. }), _) => {
                if spec[spec[entity].module].origin == Origin::Library && self.only_forwards(*body) {
                    return self.inline(params, *body, call);
                }
                // An operator of a module without parameters belongs to no instance, so it acts in its caller's.
                let home = if spec.is_closed(spec[entity].module) { &call.frame.place } else { &place };
                if self.passes_to_enabled(entity, *body, home.context, call) {
                    return self.expand(entity, Frame { place: home.clone(), ..Frame::default() }, params, *body, call);
                }
                let definition = self.copy_definition(entity, Home::Module(place.context), params, *body);
                let args = self.arguments(place.carried, call);
                if spec[spec[entity].module].origin == Origin::Library && library::reads_record_sets(&spec[entity].name)
                {
                    args.iter().for_each(|arg| self.read_as_record(*arg));
                }
                ExprKind::Call(definition, args)
            }
            (EntityKind::Constant | EntityKind::Variable, _) if place.context.is_some() => {
                let (context, value) = (place.context, self.substituted(entity, place, call));
                return self.with_own_prime(context, entity, value);
            }
            (EntityKind::Variable | EntityKind::Constant, Some(variable)) => ExprKind::Var(*variable),
            (EntityKind::Constant, _) => {
                let name = &spec[entity].name;
                let help =
                    Some(format!("give it one with `--const {name}=...`, or under CONSTANT in the configuration"));
                ExprKind::Undefined { message: format!("the constant `{name}` has no value"), help }
            }
            _ => self.out_of_scope(entity),
        };
        self.program.add(kind, call.span)
    }

    fn read_as_record(&mut self, expr: ExprId) {
        if let ExprKind::RecordSet(fields) = &mut self.program[expr].kind {
            self.program[expr].kind = ExprKind::Record(std::mem::take(fields));
        }
    }

    /// Whether a body only hands its parameters to a primitive, so that nothing is evaluated more often if it is inlined.
    fn only_forwards(&self, body: NodeId) -> bool {
        let parameter = |node: NodeId| match &self.spec[node].kind {
            NodeKind::Reference(reference) if matches!(self.spec[reference.entity].kind, EntityKind::Parameter) => {
                Some(reference)
            }
            _ => None,
        };
        let forwards = |node: &NodeId| match &self.spec[*node].kind {
            NodeKind::Boolean(_) | NodeKind::Integer(_) => true,
            NodeKind::Lambda(own, inner) => parameter(*inner).is_some_and(|call| {
                !call.args.is_empty()
                    && call.args.iter().all(|arg| parameter(*arg).is_some_and(|arg| own.contains(&arg.entity)))
            }),
            _ => parameter(*node).is_some_and(|reference| reference.args.is_empty()),
        };
        matches!(&self.spec[body].kind, NodeKind::Builtin(_, args) if args.iter().all(forwards))
    }

    /// The primitive takes the span of the call, so that its errors point at the user's text.
    fn inline(&mut self, params: &[EntityId], body: NodeId, call: Call) -> ExprId {
        let primitive = self.with_arguments(Frame::default(), params, body, call);
        self.program[primitive].span = call.span;
        primitive
    }

    /// A constant or variable of an instantiated module.
    fn substituted(&mut self, entity: EntityId, place: Place, call: Call) -> ExprId {
        let spec = self.spec;
        let found = place.context.and_then(|context| {
            let instance = &spec[self.contexts[context.0].instance];
            let (_, value) = instance.substitutions.iter().find(|(parameter, _)| *parameter == entity)?;
            Some((context, instance, *value))
        });
        let Some((context, instance, value)) = found else {
            return self.program.add(self.out_of_scope(entity), call.span);
        };
        if let NodeKind::Reference(reference) = &spec[value].kind
            && (reference.path.iter().all(|(_, args)| args.is_empty()) && reference.args.is_empty())
            && !instance.params.contains(&reference.entity)
        {
            return self.reference(reference, &self.outside(context, &place), call.span);
        }
        let (params, body) = match &spec[value].kind {
            NodeKind::Lambda(params, body) => (&params[..], *body),
            _ => (&[][..], value),
        };
        let definition = self.copy(entity, Home::Module(place.context), |this, inside| {
            let mut frame = this.outside(context, &inside.place);
            (this.bind_locals(params, &mut frame), this.expression(body, &frame))
        });
        let args = self.arguments(place.carried, call);
        self.program.add(ExprKind::Call(definition, args), call.span)
    }

    /// A name whose values the configuration gives.
    fn configured(&mut self, entity: EntityId, rows: &[Row], call: Call) -> ExprId {
        let (arity, span) = (self.spec[entity].arity, self.spec[entity].span);
        let home = Home::Configuration(rows.first().map(|row| row.value));
        let definition = self.copy(entity, home, |this, _| match rows {
            [Row { args, value }] if args.is_empty() => (Vec::new(), this.closed(*value)),
            _ => {
                let params: Vec<_> =
                    (1..=arity).map(|at| this.program.add_local(Local { name: format!("x{at}"), span })).collect();
                let given =
                    params.iter().map(|param| this.program.add(ExprKind::Local(*param, Vec::new()), span)).collect();
                let given = this.program.add(ExprKind::Builtin(Builtin::Tuple, given), span);
                let arms = rows.iter().map(|row| this.row(row, given)).collect();
                (params, this.program.add(ExprKind::Case(arms, None), span))
            }
        });
        let args =
            if rows.iter().any(|row| !row.args.is_empty()) { self.arguments(Vec::new(), call) } else { Vec::new() };
        self.program.add(ExprKind::Call(definition, args), call.span)
    }

    fn row(&mut self, row: &Row, given: ExprId) -> (ExprId, ExprId) {
        let span = self.spec[row.value].span;
        let listed = row.args.iter().map(|arg| self.closed(*arg)).collect();
        let listed = self.program.add(ExprKind::Builtin(Builtin::Tuple, listed), span);
        (self.program.add(ExprKind::Builtin(Builtin::Eq, vec![given, listed]), span), self.closed(row.value))
    }

    pub(super) fn selection(&mut self, selection: &Selection, frame: &Frame) -> ExprId {
        let place = self.descend(&selection.path, frame);
        let mut inside =
            Frame { place: self.climb(place, self.spec[selection.owner].module), names: frame.names.clone() };
        for (entity, value) in &selection.bindings {
            inside.names.bind(*entity, Meaning::Alias(*value, frame.clone()));
        }
        let blocks: Vec<_> =
            selection.lets.iter().map(|definitions| self.open_block(definitions, &mut inside)).collect();
        let part = self.expression(selection.part, &inside);
        blocks.into_iter().rfold(part, |body, block| self.close_block(block, body))
    }
}
