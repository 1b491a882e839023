//! Moving between instances, and copying definitions into them.

use primed_model::{DefId, Definition, ExprId, ExprKind, Local, LocalId};

use super::{Block, BlockId, Context, ContextId, Frame, Home, Lowering, Meaning, Names, Place};
use crate::tree::{EntityId, EntityKind, InstanceId, ModuleId, NodeId, Path};

impl Lowering<'_> {
    /// Leaves the instances that have no bearing on what `module` declares.
    pub(super) fn climb(&self, mut place: Place, module: ModuleId) -> Place {
        while let Some(context) = place.context.map(|context| &self.contexts[context.0]) {
            let instantiated = self.spec[context.instance].module;
            if !self.spec.is_closed(module)
                && (instantiated == module || self.spec[instantiated].ancestors.contains(&module))
            {
                break;
            }
            place.context = context.parent;
            place.carried.truncate(context.carried.len() - self.spec[context.instance].params.len());
        }
        place
    }

    /// The place that `path` leads to from `frame`.
    pub(super) fn descend(&mut self, path: &Path, frame: &Frame) -> Place {
        let mut place = frame.place.clone();
        for (instance, args) in path {
            let in_let = self.let_instance(*instance, &frame.names);
            let context = self.as_seen_from(in_let, frame).unwrap_or_else(|| {
                place = self.climb(std::mem::take(&mut place), self.spec[*instance].owner);
                self.child(place.context, *instance)
            });
            place.context = Some(context);
            place.carried.extend(args.iter().map(|arg| self.expression(*arg, frame)));
        }
        place
    }

    fn let_instance(&self, instance: InstanceId, names: &Names) -> Option<ContextId> {
        let mut links = std::iter::successors(names.0.as_deref(), |(_, _, outer)| outer.0.as_deref());
        links.find_map(|(_, meaning, _)| match meaning {
            Meaning::Instance(context) if self.contexts[context.0].instance == instance => Some(*context),
            _ => None,
        })
    }

    fn child(&mut self, parent: Option<ContextId>, instance: InstanceId) -> ContextId {
        if let Some(known) = self.children.get(&(parent, instance)) {
            return *known;
        }
        let block = parent.and_then(|parent| self.contexts[parent.0].block);
        let context = self.add_context(parent, instance, block, Names::default());
        self.children.insert((parent, instance), context);
        context
    }

    fn add_context(
        &mut self,
        parent: Option<ContextId>,
        instance: InstanceId,
        block: Option<BlockId>,
        names: Names,
    ) -> ContextId {
        let carried = [self.carried(parent), &self.spec[instance].params].concat();
        self.contexts.push(Context { instance, parent, carried, block, names });
        ContextId(self.contexts.len() - 1)
    }

    fn carried(&self, context: Option<ContextId>) -> &[EntityId] {
        context.map_or(&[], |context| &self.contexts[context.0].carried)
    }

    /// Brings a `LET`'s definitions into `frame`. Each is lowered when it is first used.
    pub(super) fn open_block(&mut self, definitions: &[EntityId], frame: &mut Frame) -> BlockId {
        let block = BlockId(self.blocks.len());
        for entity in definitions {
            frame.names.bind(*entity, Meaning::Definition(block));
        }
        for entity in definitions {
            if let EntityKind::Instance(instance) = self.spec[*entity].kind {
                let context = self.add_context(frame.place.context, instance, Some(block), frame.names.clone());
                frame.names.bind(*entity, Meaning::Instance(context));
            }
        }
        self.blocks.push(Block { frame: frame.clone(), definitions: Vec::new() });
        block
    }

    pub(super) fn close_block(&mut self, block: BlockId, body: ExprId) -> ExprId {
        match std::mem::take(&mut self.blocks[block.0].definitions) {
            definitions if definitions.is_empty() => body,
            definitions => self.program.add(ExprKind::Let(definitions, body), self.program[body].span),
        }
    }

    /// The frame in which an instance's substitutions are read, given a place inside it.
    pub(super) fn outside(&self, context: ContextId, place: &Place) -> Frame {
        let context = &self.contexts[context.0];
        let params = &self.spec[context.instance].params;
        let (outer, own) = place.carried.split_at(place.carried.len().saturating_sub(params.len()));
        let mut names = context.names.clone();
        for (param, value) in params.iter().zip(own) {
            if let ExprKind::Local(local, _) = self.program[*value].kind {
                names.bind(*param, Meaning::Local(local));
            }
        }
        Frame { place: Place { context: context.parent, carried: outer.to_vec() }, names }
    }

    pub(super) fn fresh_local(&mut self, entity: EntityId) -> LocalId {
        let entity = &self.spec[entity];
        self.program.add_local(Local { name: entity.name.clone(), span: entity.span })
    }

    pub(super) fn bind_locals(&mut self, entities: &[EntityId], frame: &mut Frame) -> Vec<LocalId> {
        let bind = |entity: &EntityId| {
            let local = self.fresh_local(*entity);
            frame.names.bind(*entity, Meaning::Local(local));
            local
        };
        entities.iter().map(bind).collect()
    }

    pub(super) fn copy_definition(&mut self, entity: EntityId, home: Home, params: &[EntityId], body: NodeId) -> DefId {
        self.copy(entity, home, |this, mut frame| (this.bind_locals(params, &mut frame), this.expression(body, &frame)))
    }

    /// The definition that stands for `entity` in `home`. If there is none yet, `fill` makes its parameters and body.
    pub(super) fn copy(
        &mut self,
        entity: EntityId,
        home: Home,
        fill: impl FnOnce(&mut Self, Frame) -> (Vec<LocalId>, ExprId),
    ) -> DefId {
        if let Some(&known) = self.copies.get(&(entity, home)) {
            self.program[known].recursive |= self.unfinished.contains(&known);
            return known;
        }
        let span = self.spec[entity].span;
        let (mut params, frame, block) = match home {
            Home::Configuration(_) => (Vec::new(), Frame::default(), None),
            Home::Let(block, context) => (Vec::new(), self.blocks[block.0].frame.within(context), Some(block)),
            Home::Module(context) => {
                let params: Vec<LocalId> =
                    self.carried(context).to_vec().into_iter().map(|param| self.fresh_local(param)).collect();
                let carried =
                    params.iter().map(|param| self.program.add(ExprKind::Local(*param, Vec::new()), span)).collect();
                let frame = Frame { place: Place { context, carried }, names: Names::default() };
                (params, frame, context.and_then(|context| self.contexts[context.0].block))
            }
        };
        let is_function = self.spec[entity].definition().is_some_and(|definition| definition.function_arity.is_some());
        let recursive = is_function && !matches!(home, Home::Configuration(_));
        let name = self.qualified_name(entity, home);
        let placeholder = self.program.add(ExprKind::Bool(false), span);
        let definition =
            self.program.add_definition(Definition { name, span, params: Vec::new(), body: placeholder, recursive });
        self.copies.insert((entity, home), definition);
        self.unfinished.insert(definition);
        if let (Home::Module(_), Some(algorithm)) = (home, &self.spec[self.spec[entity].module].algorithm) {
            self.program
                .owners
                .extend(algorithm.owners.get(&self.spec[entity].name).map(|owner| (definition, owner.clone())));
        }
        let (own, body) = fill(self, frame);
        self.unfinished.remove(&definition);
        params.extend(own);
        (self.program[definition].params, self.program[definition].body) = (params, body);
        if let Some(block) = block {
            self.blocks[block.0].definitions.push(definition);
        }
        definition
    }

    fn qualified_name(&self, entity: EntityId, home: Home) -> String {
        let innermost = if let Home::Module(context) = home { context } else { None };
        let contexts = std::iter::successors(innermost, |context| self.contexts[context.0].parent);
        let prefixes = contexts.filter_map(|context| self.spec[self.contexts[context.0].instance].name.as_deref());
        prefixes.fold(self.spec[entity].name.clone(), |name, prefix| format!("{prefix}!{name}"))
    }
}
