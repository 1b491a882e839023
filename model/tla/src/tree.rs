//! Modules after name resolution. Instances are not expanded yet, so each definition is here once.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use num_bigint::BigInt;
use primed_model::Builtin;
use primed_pluscal::Outline;
use primed_text::{Origin, Span};
use primed_tla_parser::ast::Binding;
use rustc_hash::FxBuildHasher;

macro_rules! arena {
    ($id:ident, $item:ty, $field:ident, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(usize);

        impl Index<$id> for Spec {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }

        impl IndexMut<$id> for Spec {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }

        impl Spec {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() - 1)
            }
        }
    };
}

arena!(NodeId, Node, nodes, add_node);
arena!(EntityId, Entity, entities, add_entity);
arena!(ModuleId, Module, modules, add_module);
arena!(InstanceId, Instance, instances, add_instance);

#[derive(Default)]
pub struct Spec {
    nodes: Vec<Node>,
    entities: Vec<Entity>,
    modules: Vec<Module>,
    instances: Vec<Instance>,
}

impl Spec {
    pub fn modules(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        self.modules.iter().enumerate().map(|(index, module)| (ModuleId(index), module))
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The constant or variable of `module` that a declaration stands for. Two modules that it extends may each
    /// declare one name, and then the first declaration serves for both.
    pub fn parameter_of(&self, module: ModuleId, declared: EntityId) -> EntityId {
        if !matches!(self[declared].kind, EntityKind::Constant | EntityKind::Variable) {
            return declared;
        }
        let mut parameters = self[module].parameters.iter().copied();
        parameters.find(|known| self[*known].name == self[declared].name).unwrap_or(declared)
    }

    /// The algorithm whose translation made up this name, as it does `Spec` and `defaultInitValue`.
    pub fn algorithm_defining(&self, entity: EntityId) -> Option<&Outline> {
        self[self[entity].module].algorithm.as_ref().filter(|algorithm| algorithm.name == self[entity].span)
    }

    /// Whether every instance of the module is the same as the module itself.
    pub fn is_closed(&self, module: ModuleId) -> bool {
        self[module].parameters.is_empty() && !self[module].is_nested
    }
}

pub type Names = IndexMap<String, Target, FxBuildHasher>;

/// What a name stands for: an entity, seen through instances from the outermost in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub via: Vec<InstanceId>,
    pub entity: EntityId,
}

pub struct Module {
    pub name: String,
    pub span: Span,
    pub origin: Origin,
    pub is_nested: bool,
    /// Every name visible at the end of the module. Filled when the module is complete.
    pub scope: Names,
    pub exports: Names,
    /// Constants and variables, those of extended modules included.
    pub parameters: Vec<EntityId>,
    pub assumptions: Vec<Assumption>,
    pub extends: Vec<ModuleId>,
    /// All that it extends, directly or not.
    pub ancestors: Vec<ModuleId>,
    pub instantiates: Vec<ModuleId>,
    pub inner: Vec<ModuleId>,
    /// See [`primed_tla_parser::Parsed::names`].
    pub names: Vec<String>,
    /// Its strings in the order that they are resolved, with those of the modules nested in it.
    pub strings: Vec<String>,
    /// Its PlusCal algorithm, if it has one.
    pub algorithm: Option<Outline>,
}

impl Module {
    pub fn new(name: &str, span: Span, origin: Origin) -> Self {
        Self {
            name: name.to_owned(),
            span,
            origin,
            is_nested: false,
            scope: Names::default(),
            exports: Names::default(),
            parameters: Vec::new(),
            assumptions: Vec::new(),
            extends: Vec::new(),
            ancestors: Vec::new(),
            instantiates: Vec::new(),
            inner: Vec::new(),
            names: Vec::new(),
            strings: Vec::new(),
            algorithm: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Assumption {
    pub name: Option<EntityId>,
    pub body: NodeId,
}

pub struct Instance {
    pub module: ModuleId,
    /// The module in which the `INSTANCE` is written.
    pub owner: ModuleId,
    pub name: Option<String>,
    pub params: Vec<EntityId>,
    pub substitutions: Vec<(EntityId, NodeId)>,
}

/// Anything that has a name.
pub struct Entity {
    pub name: String,
    pub span: Span,
    pub module: ModuleId,
    pub arity: usize,
    pub kind: EntityKind,
    pub usage: Usage,
}

pub enum EntityKind {
    Constant,
    Variable,
    Parameter,
    /// Bound by a quantifier or a constructor, or `@`.
    Bound,
    Definition(Definition),
    Instance(InstanceId),
}

#[derive(Default)]
pub struct Definition {
    pub params: Vec<EntityId>,
    /// `None` until the definition is complete.
    pub body: Option<NodeId>,
    /// For `f[x \in S] == e`, how many arguments it is applied to. 0 if a tuple makes that open.
    pub function_arity: Option<usize>,
    /// For a user's copy of an operator that TLC implements natively, ours.
    pub native: Option<EntityId>,
}

impl Entity {
    pub fn definition(&self) -> Option<&Definition> {
        if let EntityKind::Definition(definition) = &self.kind { Some(definition) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Constant,
    State,
    Action,
    Temporal,
}

impl Level {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Constant => "a constant",
            Self::State => "an expression about a state",
            Self::Action => "an action",
            Self::Temporal => "a temporal formula",
        }
    }
}

/// An expression's level is the highest of `level` and that of whatever stands for each of `params`.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    pub level: Level,
    pub params: Vec<EntityId>,
}

impl Levels {
    pub fn include(&mut self, other: &Self) {
        self.level = self.level.max(other.level);
        for param in &other.params {
            if !self.params.contains(param) {
                self.params.push(*param);
            }
        }
    }
}

/// What the uses of a parameter or constant demand of whatever stands for it.
#[derive(Clone, Default)]
pub struct Usage {
    /// The highest level allowed, and the use that says so.
    pub limit: Option<(Level, Span)>,
    /// Whether it is read in another state than the current one, as under a prime.
    pub is_shifted: bool,
    /// For an operator, what it is applied to at each position.
    pub operands: Vec<Levels>,
}

pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    pub levels: Levels,
}

pub enum NodeKind {
    Boolean(bool),
    Integer(BigInt),
    String(String),
    ModelValue(String),
    /// Cannot be evaluated, for the reason given.
    Unsupported(&'static str, Vec<NodeId>),
    Reference(Reference),
    Builtin(Builtin, Vec<NodeId>),
    Lambda(Vec<EntityId>, NodeId),
    Let(Vec<EntityId>, NodeId),
    If([NodeId; 3]),
    Case(Vec<(NodeId, NodeId)>, Option<NodeId>),
    Bind(Binding, Vec<Bound>, NodeId),
    Record(Vec<(String, NodeId)>),
    RecordSet(Vec<(String, NodeId)>),
    Except(NodeId, Vec<Update>),
    Label(String, Vec<EntityId>, NodeId),
    Select(Selection),
}

/// Instances from the outermost in, each with its arguments.
pub type Path = Vec<(InstanceId, Vec<NodeId>)>;

pub struct Reference {
    pub path: Path,
    pub entity: EntityId,
    pub args: Vec<NodeId>,
}

/// A part of the definition `owner`, and what must be in scope for it.
pub struct Selection {
    pub path: Path,
    pub owner: EntityId,
    pub bindings: Vec<(EntityId, NodeId)>,
    /// The definitions of each `LET` on the way in.
    pub lets: Vec<Vec<EntityId>>,
    pub part: NodeId,
}

pub struct Bound {
    pub names: Vec<EntityId>,
    pub is_tuple: bool,
    pub domain: Option<NodeId>,
}

pub struct Update {
    pub path: Vec<NodeId>,
    pub old: EntityId,
    pub value: NodeId,
}

impl NodeKind {
    /// The direct subexpressions, without the bodies of definitions.
    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Boolean(_) | Self::Integer(_) | Self::String(_) | Self::ModelValue(_) | Self::Select(_) => Vec::new(),
            Self::Unsupported(_, args) | Self::Builtin(_, args) | Self::Reference(Reference { args, .. }) => {
                args.clone()
            }
            Self::Lambda(_, body) | Self::Let(_, body) | Self::Label(_, _, body) => vec![*body],
            Self::If(parts) => parts.to_vec(),
            Self::Case(arms, other) => arms.iter().flat_map(|(guard, body)| [*guard, *body]).chain(*other).collect(),
            Self::Bind(_, bounds, body) => bounds.iter().filter_map(|bound| bound.domain).chain([*body]).collect(),
            Self::Record(fields) | Self::RecordSet(fields) => fields.iter().map(|(_, value)| *value).collect(),
            Self::Except(base, updates) => {
                let parts = updates.iter().flat_map(|update| update.path.iter().copied().chain([update.value]));
                [*base].into_iter().chain(parts).collect()
            }
        }
    }
}
