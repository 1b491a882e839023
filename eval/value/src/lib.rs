//! The values of `primed`: their order, their algebra, and their form as plain data.
//!
//! Values are immutable. One belongs to one thread, so its reference count is a plain integer that no other core
//! touches. Order, equality and hash never depend on how a value is represented.

mod data;
mod extent;
mod fault;
pub mod function;
pub mod integer;
pub mod listing;
pub mod order;
mod place;
mod sample;
pub mod set;
pub mod symbolic;
mod tree;
mod view;

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use im::shared_ptr::RcK;
use num_bigint::BigInt;
use primed_model::Symbol;
use rand::rngs::SmallRng;

use crate::symbolic::Symbolic;

pub use data::{Data, shortened};
pub use extent::{MAX_NESTING, MAX_PARTS};
pub use fault::{Attempt, Caller, Expected, Fault, Problem, Raised, internal, undefined};
pub use place::{Block, Edited, Patch, Place, ShapeId, Sort};
pub use sample::sample;
pub use view::{Function, sequence};

/// Every payload is one word, so that a value travels in two registers.
#[derive(Clone, Default)]
pub enum Value {
    /// A variable or slot that has no value yet.
    #[default]
    Unset,
    False,
    True,
    Int(i64),
    Str(Atom),
    Model(Atom),
    /// A part of a packed state that has not been read yet. Never inside another value.
    Place(Place),
    /// A place with changes. Never inside another value.
    Patch(Rc<Patch>),
    Heap(Rc<Node>),
}

/// A symbol, and for a model value its type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Atom(pub u64);

impl Atom {
    pub fn new(symbol: Symbol) -> Self {
        Self(u64::from(symbol.0) << 32)
    }

    pub fn model(symbol: Symbol, name: &str) -> Self {
        let mut chars = name.chars();
        match (chars.next(), chars.next(), chars.next()) {
            (Some(tag), Some('_'), Some(_)) => Self(Self::new(symbol).0 | u64::from(tag)),
            _ => Self::new(symbol),
        }
    }

    pub fn symbol(self) -> Symbol {
        Symbol((self.0 >> 32) as u32)
    }

    /// Zero if it has none.
    pub fn model_type(self) -> u32 {
        self.0 as u32
    }
}

pub struct Node {
    /// Zero until it is computed.
    hash: Cell<u32>,
    /// Its number in the pool, or zero.
    pub id: Cell<u32>,
    /// How many small updates in a row led here. A long run is a fold that grows a collection.
    growth: Cell<u8>,
    /// For a set that is or was only described, the binary logarithm of the bytes that listing it may take.
    room: Cell<u8>,
    /// Zero until it is measured.
    depth: Cell<u16>,
    parts: Cell<u32>,
    pub kind: Kind,
}

pub enum Kind {
    /// Sorted, without repeats.
    Set(Box<[Value]>),
    Seq(SeqStyle, Box<[Value]>),
    /// The keys are a `Set`. In TLA+ they are never `1..n`, which is a `Seq`.
    Map(MapStyle, Rc<Node>, Box<[Value]>),
    Variant(Atom, Value),
    /// Not empty.
    Range(i64, i64, OnceCell<Value>),
    /// Beyond 64 bits.
    Big(Box<BigInt>),
    /// A string that is not a symbol of the spec.
    Text(Box<str>),
    Symbolic(Box<Symbolic>, OnceCell<Value>),
    Tree(Box<Tree>, OnceCell<Value>),
    /// A function whose domain cannot be listed.
    Rule(Box<Rule>),
    /// An argument that failed, which matters only if it is used.
    Failed(Box<Fault>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SeqStyle {
    Tuple,
    List,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MapStyle {
    /// TLA+'s functions and records, and Quint's records.
    Function,
    /// Quint's maps, which never turn into sequences or records.
    Map,
}

/// What runs the code inside a [`Rule`]. That code knows which type this is.
pub trait Evaluator: Any {
    fn rng(&mut self) -> &mut SmallRng;
}

pub type Callback = Rc<dyn Fn(&mut dyn Evaluator, &Value) -> Attempt<Value>>;

/// Code to run on the elements of a set.
pub struct Rule {
    pub domain: Value,
    pub body: Callback,
}

impl Node {
    pub fn new(kind: Kind) -> Rc<Self> {
        Rc::new(Self {
            hash: Cell::new(0),
            id: Cell::new(0),
            growth: Cell::new(0),
            room: Cell::new(0),
            depth: Cell::new(0),
            parts: Cell::new(0),
            kind,
        })
    }

    /// The elements of a `Set`.
    #[inline]
    pub fn keys(&self) -> &[Value] {
        match &self.kind {
            Kind::Set(items) => items,
            _ => &[],
        }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

impl From<Kind> for Value {
    #[inline]
    fn from(kind: Kind) -> Self {
        Self::Heap(Node::new(kind))
    }
}

impl Value {
    pub fn tuple(items: impl Into<Box<[Value]>>) -> Self {
        Kind::Seq(SeqStyle::Tuple, items.into()).into()
    }

    pub fn sorted_set(items: impl Into<Box<[Value]>>) -> Self {
        Kind::Set(items.into()).into()
    }

    #[inline]
    pub fn kind(&self) -> Option<&Kind> {
        match self {
            Self::Heap(node) => Some(&node.kind),
            _ => None,
        }
    }

    /// Whether it must be read from a packed state before it can be used.
    #[inline]
    pub fn is_lazy(&self) -> bool {
        matches!(self, Self::Place(_) | Self::Patch(_))
    }

    #[inline]
    pub fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

    #[inline]
    pub fn truth(&self) -> Attempt<bool> {
        match self {
            Self::True => Ok(true),
            Self::False => Ok(false),
            _ => Err(self.is_not(Expected::Boolean)),
        }
    }

    /// Equality that is quick, and misses equal values that were made apart.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Heap(a), Self::Heap(b)) => Rc::ptr_eq(a, b),
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Str(a), Self::Str(b)) | (Self::Model(a), Self::Model(b)) => a == b,
            _ => matches!((self, other), (Self::True, Self::True) | (Self::False, Self::False)),
        }
    }

    pub fn is_set(&self) -> bool {
        match self.kind() {
            Some(Kind::Set(_) | Kind::Range(..) | Kind::Symbolic(..)) => true,
            Some(Kind::Tree(tree, _)) => matches!(**tree, Tree::Set(_)),
            _ => false,
        }
    }

    /// Whether it is held as data that is quick to hash, and not as a rule, a range or a place.
    pub fn is_listed(&self) -> bool {
        match self.kind() {
            Some(kind) => {
                matches!(kind, Kind::Set(_) | Kind::Seq(..) | Kind::Map(..) | Kind::Variant(..) | Kind::Text(_))
            }
            None => !self.is_lazy() && !self.is_unset(),
        }
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Str(_)) || matches!(self.kind(), Some(Kind::Text(_)))
    }

    /// An untyped model value may be compared with anything, and is in no set of another kind.
    pub fn is_untyped_model(&self) -> bool {
        matches!(self, Self::Model(atom) if atom.model_type() == 0)
    }

    #[cold]
    pub fn is_not(&self, expected: Expected) -> Box<Problem> {
        Box::new(Problem::WrongKind { expected, found: self.clone() })
    }

    /// The same value with a flat collection at the top.
    pub fn flat(&self) -> Attempt<&Value> {
        match self.kind() {
            Some(Kind::Tree(tree, flat)) => Ok(flat.get_or_init(|| tree.flatten())),
            Some(Kind::Range(_, _, flat) | Kind::Symbolic(_, flat)) => match flat.get() {
                Some(flat) => Ok(flat),
                None => {
                    let built = listing::build(self)?;
                    Ok(flat.get_or_init(|| built))
                }
            },
            _ => Ok(self),
        }
    }

    /// Notes how much memory it may take to list this set.
    pub fn within(self, bytes: usize) -> Self {
        if let Self::Heap(node) = &self {
            node.room.set(bytes.max(2).ilog2() as u8);
        }
        self
    }

    /// `None` for a set that was listed from the start.
    fn room(&self) -> Option<usize> {
        match self {
            Self::Heap(node) if node.room.get() > 0 => Some(1 << node.room.get()),
            _ => None,
        }
    }

    fn growth(&self) -> u8 {
        match self {
            Self::Heap(node) => node.growth.get(),
            _ => 0,
        }
    }

    /// Notes that this value is a small update of `parent`.
    fn grown_from(self, parent: &Value) -> Self {
        if let Self::Heap(node) = &self {
            node.growth.set(parent.growth().saturating_add(1));
        }
        self
    }
}

/// A large collection that is being grown one element at a time.
#[derive(Clone)]
pub enum Tree {
    Set(im::GenericOrdSet<Value, RcK>),
    Map(MapStyle, im::GenericOrdMap<Value, Value, RcK>),
}

/// Runs recursive work with room on the stack for a few more levels.
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 16 << 20, work)
}
