//! Expressions of the core language.

use num_bigint::BigInt;
use primed_text::Span;

use crate::{Builtin, DefId, ExprId, LocalId, Symbol, VarId};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(BigInt),
    Str(Symbol),
    /// One named `T_name`, for a single character `T`, has the type `T`.
    ModelValue(Symbol),
    /// Something that is an error only if it is evaluated, such as a real number or a constant with no value.
    Undefined {
        message: String,
        help: Option<String>,
    },

    Var(VarId),
    /// A parameter or bound name; with arguments, a parameter that is an operator.
    Local(LocalId, Vec<ExprId>),
    /// TLA+ passes arguments by name. Quint evaluates them first, unless they are actions or temporal.
    Call(DefId, Vec<ExprId>),
    /// Only ever an argument. An operator passed by its name is wrapped in one, unless it is a parameter,
    /// which may also be passed on as a `Local` without arguments.
    Lambda(Vec<LocalId>, ExprId),
    /// The definitions are lazy, and may use the names in scope here and each other.
    Let(Vec<DefId>, ExprId),
    Builtin(Builtin, Vec<ExprId>),

    If(ExprId, ExprId, ExprId),
    /// Guards with their results, and `OTHER`.
    Case(Vec<(ExprId, ExprId)>, Option<ExprId>),
    Match(ExprId, Vec<MatchArm>),

    Forall(Vec<Binder>, ExprId),
    Exists(Vec<Binder>, ExprId),
    /// Quint's `nondet x = S.oneOf()`: an `Exists` in an action, and a random choice in a test.
    Pick(Binder, ExprId),
    Choose(Binder, ExprId),
    Filter(Binder, ExprId),
    /// `{e : x \in S, y \in T}`
    SetMap(Vec<Binder>, ExprId),
    /// `[x \in S |-> e]` and `mapBy`. With several binders the keys are tuples.
    Function(Vec<Binder>, ExprId),

    Record(Vec<(Symbol, ExprId)>),
    RecordSet(Vec<(Symbol, ExprId)>),
    Variant(Symbol, ExprId),
    /// `EXCEPT`, and Quint's `set`, `setBy`, `with` and record spread. At a key outside the domain,
    /// TLA+ changes nothing and Quint fails.
    Except(ExprId, Vec<ExceptClause>),
    /// Quint's `x' = e`. TLA+ has `Eq` with a `Prime` on the left.
    Assign(VarId, ExprId),
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub pattern: Pattern,
    /// `None` is an unbounded quantifier, which is an error if it is evaluated.
    pub domain: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(LocalId),
    Tuple(Vec<LocalId>),
}

#[derive(Clone, Debug)]
pub struct ExceptClause {
    /// A field is a `Str`, and `![a, b]` is one `Tuple`.
    pub path: Vec<ExprId>,
    /// `@`
    pub old: LocalId,
    pub value: ExprId,
}

#[derive(Clone, Debug)]
pub struct MatchArm {
    /// `None` matches any variant.
    pub tag: Option<Symbol>,
    pub payload: Option<LocalId>,
    pub body: ExprId,
}

impl Pattern {
    pub fn locals(&self) -> &[LocalId] {
        match self {
            Self::Name(local) => std::slice::from_ref(local),
            Self::Tuple(locals) => locals,
        }
    }
}

impl ExprKind {
    /// The direct subexpressions, without the bodies of definitions.
    pub fn children(&self) -> Vec<ExprId> {
        let bound = |binders: &[Binder], body: &ExprId| {
            binders.iter().filter_map(|binder| binder.domain).chain([*body]).collect()
        };
        match self {
            Self::Bool(_) | Self::Int(_) | Self::Str(_) | Self::ModelValue(_) => Vec::new(),
            Self::Undefined { .. } | Self::Var(_) => Vec::new(),
            Self::Local(_, args) | Self::Call(_, args) | Self::Builtin(_, args) => args.clone(),
            Self::Lambda(_, body) | Self::Let(_, body) | Self::Variant(_, body) | Self::Assign(_, body) => vec![*body],
            Self::If(condition, then, otherwise) => vec![*condition, *then, *otherwise],
            Self::Case(arms, other) => arms.iter().flat_map(|(guard, body)| [*guard, *body]).chain(*other).collect(),
            Self::Match(subject, arms) => [*subject].into_iter().chain(arms.iter().map(|arm| arm.body)).collect(),
            Self::Forall(binders, body)
            | Self::Exists(binders, body)
            | Self::SetMap(binders, body)
            | Self::Function(binders, body) => bound(binders, body),
            Self::Pick(binder, body) | Self::Choose(binder, body) | Self::Filter(binder, body) => {
                bound(std::slice::from_ref(binder), body)
            }
            Self::Record(fields) | Self::RecordSet(fields) => fields.iter().map(|(_, value)| *value).collect(),
            Self::Except(base, clauses) => {
                let parts = clauses.iter().flat_map(|clause| clause.path.iter().copied().chain([clause.value]));
                [*base].into_iter().chain(parts).collect()
            }
        }
    }
}
