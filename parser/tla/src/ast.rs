//! The syntax tree of a module. Operators are names here, under their canonical spelling.

use num_bigint::BigInt;
use primed_text::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Module {
    pub name: Name,
    pub span: Span,
    pub extends: Vec<Name>,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Exported,
    Local,
}

#[derive(Debug)]
pub enum Unit {
    Constants(Vec<Signature>),
    Variables(Vec<Signature>),
    Recursive(Vec<Signature>),
    Definition(Visibility, Definition),
    Instance(Visibility, Instance),
    Assumption(Fact),
    /// An assumption that is not checked.
    Axiom(Fact),
    /// Its proof is checked for syntax and dropped.
    Theorem(Fact),
    Module(Module),
    /// Text with a syntax error, and the names that it may have been meant to introduce.
    Broken(Vec<Name>),
}

/// `x`, `F(_, _)` or `_ + _`.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: Name,
    pub arity: usize,
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub params: Vec<Signature>,
    pub body: Body,
    /// What stands before `==`.
    pub head: Span,
    pub span: Span,
}

#[derive(Debug)]
pub enum Body {
    Operator(Expr),
    Function(Vec<Bound>, Expr),
    Instance(Instance),
}

#[derive(Debug)]
pub struct Instance {
    pub module: Name,
    pub substitutions: Vec<(Name, Expr)>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Fact {
    pub name: Option<Name>,
    pub body: Expr,
    pub span: Span,
}

/// `x, y \in S`, `<<x, y>> \in S`, or names without a set.
#[derive(Debug)]
pub struct Bound {
    pub names: Vec<Name>,
    pub is_tuple: bool,
    pub domain: Option<Expr>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Forall,
    Exists,
    TemporalForall,
    TemporalExists,
    Choose,
    Filter,
    SetMap,
    Function,
}

/// Syntax that is no more than a list of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Conjunction,
    Disjunction,
    Set,
    Tuple,
    Product,
    FunctionSet,
    /// `[A]_v`
    BoxAction,
    /// `<<A>>_v`
    AngleAction,
    /// The action, then the subscript.
    WeakFairness,
    StrongFairness,
}

#[derive(Debug, Default)]
pub enum ExprKind {
    Integer(BigInt),
    Decimal,
    String(String),
    /// `@`
    #[default]
    Old,
    /// A name or an operator symbol, with its arguments if it has any.
    Apply(Name, Vec<Expr>),
    /// `I(x)!Op!2`
    Select(Vec<Selector>),
    Parenthesized(Box<Expr>),
    Form(Form, Vec<Expr>),
    /// `f[a, b]`
    Index(Box<Expr>, Vec<Expr>),
    Field(Box<Expr>, Name),
    If(Box<[Expr; 3]>),
    Case(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Let(Vec<Unit>, Box<Expr>),
    Bind(Binding, Vec<Bound>, Box<Expr>),
    Lambda(Vec<Name>, Box<Expr>),
    Record(Vec<(Name, Expr)>),
    RecordSet(Vec<(Name, Expr)>),
    Except(Box<Expr>, Vec<Update>),
    Label(Name, Vec<Name>, Box<Expr>),
    /// `ASSUME .. PROVE ..`
    Sequent(Vec<Hypothesis>, Box<Expr>),
}

#[derive(Debug)]
pub enum Hypothesis {
    New(Signature, Option<Expr>),
    Fact(Expr),
}

/// `!.a[b] = value`. A field is a string, and several indices are a tuple.
#[derive(Debug)]
pub struct Update {
    pub path: Vec<Expr>,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Selector {
    pub kind: SelectorKind,
    pub args: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug, PartialEq, Eq)]
pub enum SelectorKind {
    Name(String),
    /// `!2`, counted from 1. `!<<` is 1.
    Operand(usize),
    /// `!>>`
    Right,
    /// `!:`
    Whole,
    /// `!(a, b)`, or `!@` without arguments.
    Body,
}

/// A long chain of infix operators is a tree too deep for the default, recursive drop.
impl Drop for Expr {
    fn drop(&mut self) {
        let kind = std::mem::take(&mut self.kind);
        crate::with_stack(|| drop(kind));
    }
}
