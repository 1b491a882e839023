//! From resolved modules to the core language. A definition is copied once for each instance that reaches it.

mod contexts;
mod enabled;
mod expressions;
mod references;

use std::rc::Rc;

use primed_model::{DefId, ExprId, LocalId, Program, VarId, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::configure::Overrides;
use crate::tree::{EntityId, EntityKind, InstanceId, ModuleId, NodeId, Spec};

pub struct Lowering<'a> {
    spec: &'a Spec,
    main: ModuleId,
    overrides: &'a Overrides,
    pub program: Program,
    variables: FxHashMap<EntityId, VarId>,
    contexts: Vec<Context>,
    children: FxHashMap<(Option<ContextId>, InstanceId), ContextId>,
    /// For a context, the one in which the operand of its `ENABLED` is lowered.
    twins: FxHashMap<ContextId, ContextId>,
    /// For a twin, the context of what its operand names from outside.
    half_twins: FxHashMap<ContextId, ContextId>,
    /// The variables that those have of their own.
    primes: FxHashMap<(ContextId, EntityId), VarId>,
    /// Copies of a context under another parent, which is a twin or lies within one.
    grafts: FxHashMap<(ContextId, Option<ContextId>), ContextId>,
    /// For an expression, whether it or a definition that it calls has an `ENABLED` or a fairness formula.
    asks_enabled: FxHashMap<NodeId, bool>,
    /// The definitions being expanded at their calls, to bring an argument under their `ENABLED`.
    expanding: Vec<EntityId>,
    blocks: Vec<Block>,
    copies: FxHashMap<(EntityId, Home), DefId>,
    /// Definitions whose bodies are being lowered. Reaching one again closes a cycle.
    unfinished: FxHashSet<DefId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ContextId(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BlockId(usize);

/// An instance, as reached through a particular chain of others.
#[derive(Clone)]
struct Context {
    instance: InstanceId,
    /// `None` is the main module.
    parent: Option<ContextId>,
    /// The parameters of this instance and those around it, which every definition in it takes first.
    carried: Vec<EntityId>,
    /// If the instance is inside a `LET`: where its definitions go, and the names that it may use.
    block: Option<BlockId>,
    names: Names,
}

/// One lowering of a `LET`.
struct Block {
    frame: Frame,
    definitions: Vec<DefId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    Module(Option<ContextId>),
    /// A `LET`'s definition is lowered again under an `ENABLED` in its scope.
    Let(BlockId, Option<ContextId>),
    /// Told apart from other settings of the same name by its value.
    Configuration(Option<NodeId>),
}

/// A context, with the values of the parameters that it carries.
#[derive(Clone, Default)]
struct Place {
    context: Option<ContextId>,
    carried: Vec<ExprId>,
}

#[derive(Clone, Default)]
struct Frame {
    place: Place,
    names: Names,
}

impl Frame {
    /// The same names, in a twin of the context.
    fn within(&self, context: Option<ContextId>) -> Self {
        Self { place: Place { context, carried: self.place.carried.clone() }, names: self.names.clone() }
    }
}

#[derive(Clone)]
enum Meaning {
    Local(LocalId),
    /// Stands for an expression from another frame, which is lowered where it is used.
    Alias(NodeId, Frame),
    Definition(BlockId),
    Instance(ContextId),
}

/// The local names in scope, as a shared list.
#[derive(Clone, Default)]
struct Names(Option<Rc<(EntityId, Meaning, Names)>>);

impl Names {
    fn bind(&mut self, entity: EntityId, meaning: Meaning) {
        *self = Self(Some(Rc::new((entity, meaning, std::mem::take(self)))));
    }

    fn get(&self, wanted: EntityId) -> Option<&Meaning> {
        let mut links = std::iter::successors(self.0.as_deref(), |(_, _, outer)| outer.0.as_deref());
        links.find(|(entity, ..)| *entity == wanted).map(|(_, meaning, _)| meaning)
    }
}

/// A `LET` may be long enough for the default, recursive drop to exhaust the stack.
impl Drop for Names {
    fn drop(&mut self) {
        while let Some((_, _, mut outer)) = self.0.take().and_then(Rc::into_inner) {
            self.0 = outer.0.take();
        }
    }
}

impl<'a> Lowering<'a> {
    pub fn new(spec: &'a Spec, main: ModuleId, overrides: &'a Overrides, mut program: Program) -> Self {
        let declared =
            spec[main].parameters.iter().filter(|entity| matches!(spec[**entity].kind, EntityKind::Variable));
        let mut add = |entity: EntityId| {
            program.add_variable(Variable { name: spec[entity].name.clone(), span: spec[entity].span })
        };
        let variables = declared.map(|entity| (*entity, add(*entity))).collect();
        Self {
            spec,
            main,
            overrides,
            program,
            variables,
            contexts: Vec::new(),
            children: FxHashMap::default(),
            twins: FxHashMap::default(),
            half_twins: FxHashMap::default(),
            primes: FxHashMap::default(),
            grafts: FxHashMap::default(),
            asks_enabled: FxHashMap::default(),
            expanding: Vec::new(),
            blocks: Vec::new(),
            copies: FxHashMap::default(),
            unfinished: FxHashSet::default(),
        }
    }

    /// The variables of the main module.
    pub fn state(&self) -> Vec<VarId> {
        (0..self.variables.len() as u32).map(VarId).collect()
    }

    /// Makes a variable of each constant of the main module that has no value. Nothing may be lowered before.
    pub fn free_constants(&mut self) -> Vec<VarId> {
        let (spec, mut free) = (self.spec, Vec::new());
        for entity in &spec[self.main].parameters {
            let constant = &spec[*entity];
            let has_value = self.overrides.find(*entity, &Vec::new()).is_some();
            if matches!(constant.kind, EntityKind::Constant) && constant.arity == 0 && !has_value {
                let variable = self.program.add_variable(Variable { name: constant.name.clone(), span: constant.span });
                self.variables.insert(*entity, variable);
                free.push(variable);
            }
        }
        free
    }

    /// An expression in the scope of the main module.
    pub fn closed(&mut self, node: NodeId) -> ExprId {
        self.expression(node, &Frame::default())
    }
}
