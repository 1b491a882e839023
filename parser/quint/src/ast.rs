//! Syntax trees. The nodes of all files live in one [`Ast`], so a deep tree is dropped without recursion.
//!
//! Operators, tuples, lists, records, `if` and destructuring are already reduced to calls of the built-ins that
//! Quint defines them by: `a + b` is `iadd(a, b)`, with the span of `+` on the name.

use std::ops::Index;
use std::rc::Rc;

use num_bigint::BigInt;
use primed_text::Span;

pub type Text = Rc<str>;

#[derive(Debug, Default)]
pub struct Ast {
    exprs: Vec<Expr>,
    decls: Vec<Decl>,
    types: Vec<Type>,
}

macro_rules! arena {
    ($id:ident, $node:ty, $field:ident, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(u32);

        impl Index<$id> for Ast {
            type Output = $node;
            fn index(&self, id: $id) -> &$node {
                &self.$field[id.0 as usize]
            }
        }

        impl Ast {
            pub(crate) fn $add(&mut self, node: $node) -> $id {
                self.$field.push(node);
                $id(self.$field.len() as u32 - 1)
            }
        }
    };
}

arena!(ExprId, Expr, exprs, add_expr);
arena!(DeclId, Decl, decls, add_decl);
arena!(TypeId, Type, types, add_type);

#[derive(Clone, Debug)]
pub struct Name {
    pub text: Text,
    pub span: Span,
}

impl Name {
    /// Whether this is `_`, or a name that the parser made up and no text can mention.
    pub fn is_anonymous(&self) -> bool {
        &*self.text == "_" || self.text.starts_with('#')
    }
}

#[derive(Debug)]
pub struct Module {
    pub name: Name,
    pub span: Span,
    pub doc: Option<String>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub enum Item {
    Decl(DeclId),
    Import(Import),
    Export(Import),
}

#[derive(Debug)]
pub struct Import {
    pub module: Name,
    pub selection: Selection,
    /// Values for constants. With any, this is an instance.
    pub overrides: Vec<(Name, ExprId)>,
    /// The path after `from`, without its quotes.
    pub file: Option<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Selection {
    /// `M.*`
    All,
    /// `M.name`
    One(Name),
    /// `M` or `M as N`: every name, behind this prefix.
    Qualified(Name),
}

/// Anything that introduces a name.
#[derive(Debug)]
pub struct Decl {
    pub name: Name,
    pub span: Span,
    pub doc: Option<String>,
    pub kind: DeclKind,
}

#[derive(Debug)]
pub enum DeclKind {
    Const(TypeId),
    Var(TypeId),
    Assume(ExprId),
    Def(Def),
    Param(Option<TypeId>),
    /// Without a body, an uninterpreted type.
    Type {
        params: Vec<Name>,
        body: Option<TypeId>,
    },
    Constructor {
        owner: DeclId,
        payload: Option<TypeId>,
    },
    /// A declaration with a syntax error, of which only the name is known.
    Broken,
}

#[derive(Debug)]
pub struct Def {
    pub mode: Mode,
    pub params: Vec<DeclId>,
    pub annotation: Option<Annotation>,
    /// `None` for a header alone.
    pub body: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Annotation {
    /// After parameters that have types of their own.
    Result(TypeId),
    /// The type of the whole definition.
    Whole(TypeId),
}

/// The qualifier of a definition, in Quint's order: each may do what the earlier ones may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    PureVal,
    Val,
    /// A `val` that is checked in every state, unless a flag says otherwise.
    Invariant,
    /// A `val` that should be true in some state.
    Observation,
    PureDef,
    Def,
    Nondet,
    Action,
    Temporal,
    Run,
}

impl Mode {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::PureVal => "pure val",
            Self::Val => "val",
            Self::Invariant => "invariant",
            Self::Observation => "observation",
            Self::PureDef => "pure def",
            Self::Def => "def",
            Self::Nondet => "nondet",
            Self::Action => "action",
            Self::Temporal => "temporal",
            Self::Run => "run",
        }
    }
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(BigInt),
    Str(Text),
    Name(Name),
    Call(Name, Vec<ExprId>),
    Lambda(Vec<DeclId>, ExprId),
    Let(DeclId, ExprId),
    Match(ExprId, Vec<Arm>),
}

#[derive(Debug)]
pub struct Arm {
    /// `_` matches any variant.
    pub tag: Name,
    pub payload: Option<DeclId>,
    pub body: ExprId,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Int,
    Bool,
    Str,
    Variable(Text),
    Named(Name, Vec<TypeId>),
    Set(TypeId),
    List(TypeId),
    Map(TypeId, TypeId),
    Operator(Vec<TypeId>, TypeId),
    Tuple(Vec<TypeId>),
    /// Fields, and a variable for the rest of them.
    Record(Vec<(Name, TypeId)>, Option<Name>),
    Sum(Vec<(Name, Option<TypeId>)>),
}

impl TypeKind {
    pub fn children(&self) -> Vec<TypeId> {
        match self {
            Self::Int | Self::Bool | Self::Str | Self::Variable(_) => Vec::new(),
            Self::Named(_, parts) | Self::Tuple(parts) => parts.clone(),
            Self::Set(element) | Self::List(element) => vec![*element],
            Self::Map(key, value) => vec![*key, *value],
            Self::Operator(params, result) => params.iter().chain([result]).copied().collect(),
            Self::Record(fields, _) => fields.iter().map(|(_, field)| *field).collect(),
            Self::Sum(variants) => variants.iter().filter_map(|(_, payload)| *payload).collect(),
        }
    }
}
