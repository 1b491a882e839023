//! Terms and formulas.
//!
//! A bound variable is numbered by how deeply binders nest below its own (Axelsson and Claessen, 2013). So terms that
//! differ only in their bound names are equal, and no substitution can capture.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;

/// The numbers from here on are those of bound variables.
pub(crate) const BOUND: u32 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    Bool,
    Int,
    Finite {
        id: u32,
        size: u32,
    },
    /// Any finite set that is not empty.
    Open(u32),
    /// All finite sets of tuples of these sorts.
    Set(Rc<[Sort]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    pub id: u32,
    pub sort: Sort,
}

/// A function or a relation, by its place among a system's declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Not,
    And,
    Ite,
    Equal,
    AtMost,
    Add,
    Multiply,
    /// Rounded down, for a positive divisor.
    Divide,
    Modulo,
    /// A set, and then the parts of a tuple.
    Member,
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    Exists,
    /// The tuples that satisfy the body. They must be finitely many.
    SetOf,
    /// One part of a tuple that satisfies the body, if any does. Choices with the same `order` agree on equal sets.
    Choice {
        order: u32,
        part: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Bool(bool),
    Int(BigInt),
    /// Of a finite sort.
    Element(u32),
    Var(u32),
    Apply(Symbol),
    Op(Op),
    /// Its one argument is the body, which [`Expr::open`] gives.
    Bind(Binding, Vec<Var>),
}

#[derive(Debug)]
pub struct Node {
    pub head: Head,
    pub args: Vec<Expr>,
    pub sort: Sort,
    /// Sorted.
    pub free: Vec<Var>,
    /// The nodes that it has as a tree.
    pub size: u32,
    /// One more than the number of the last symbol in it.
    pub horizon: usize,
    pub(crate) height: u32,
    hash: u64,
}

#[derive(Clone, Debug)]
pub struct Expr(Rc<Node>);

impl Deref for Expr {
    type Target = Node;
    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
            || (self.hash == other.hash
                && self.head == other.head
                && self.sort == other.sort
                && self.args == other.args)
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Sort {
    /// The sorts of the parts of a set's members.
    pub fn parts(&self) -> &[Sort] {
        if let Self::Set(parts) = self { parts } else { &[] }
    }

    /// All its values, if they are known and at most `most`.
    pub fn values(&self, most: usize) -> Option<Vec<Expr>> {
        let values = match self {
            Self::Bool => vec![Expr::bool(false), Expr::bool(true)],
            Self::Finite { size, .. } => (0..*size).map(|at| Expr::element(self.clone(), at)).collect(),
            Self::Set(parts) => {
                let (tuples, vars) = (Self::tuples(parts, most.max(1).ilog2() as usize)?, Var::numbered(parts, 0));
                let is = |tuple: &Vec<Expr>| Expr::all(vars.iter().zip(tuple).map(|(v, part)| v.expr().equals(part)));
                let subset = |mask: usize| {
                    let members = tuples.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1);
                    Expr::set_of(&vars, &Expr::any(members.map(|(_, tuple)| is(tuple))))
                };
                (0..1 << tuples.len()).map(subset).collect()
            }
            Self::Int | Self::Open(_) => return None,
        };
        (values.len() <= most).then_some(values)
    }

    /// All tuples of these sorts, if they are known and at most `most`.
    pub fn tuples(sorts: &[Sort], most: usize) -> Option<Vec<Vec<Expr>>> {
        sorts.iter().try_fold(vec![Vec::new()], |tuples, sort| {
            let values = sort.values(most / tuples.len().max(1))?;
            let longer = itertools::iproduct!(&tuples, &values);
            Some(longer.map(|(tuple, value)| tuple.iter().chain([value]).cloned().collect()).collect())
        })
    }
}

impl Var {
    pub fn expr(&self) -> Expr {
        Expr::node(Head::Var(self.id), Vec::new(), self.sort.clone())
    }

    pub fn exprs(vars: &[Var]) -> Vec<Expr> {
        vars.iter().map(Var::expr).collect()
    }

    pub fn sorts(vars: &[Var]) -> Vec<Sort> {
        vars.iter().map(|var| var.sort.clone()).collect()
    }

    /// One of each sort, counted from `first`.
    pub fn numbered(sorts: &[Sort], first: u32) -> Vec<Var> {
        sorts.iter().zip(first..).map(|(sort, id)| Var { id, sort: sort.clone() }).collect()
    }
}

impl Expr {
    /// Exactly as given, with no simplification.
    pub(crate) fn node(head: Head, args: Vec<Expr>, sort: Sort) -> Self {
        let mut free: Vec<Var> = args.iter().flat_map(|arg| &arg.free).cloned().collect();
        free.sort_unstable();
        free.dedup();
        let mut horizon = args.iter().map(|arg| arg.horizon).max().unwrap_or(0);
        let mut height = args.iter().map(|arg| arg.height).max().unwrap_or(0);
        match &head {
            Head::Var(id) => free.push(Var { id: *id, sort: sort.clone() }),
            Head::Apply(symbol) => horizon = horizon.max(symbol.0 + 1),
            Head::Bind(_, vars) => {
                free.retain(|var| !vars.contains(var));
                height += vars.len() as u32;
            }
            _ => {}
        }
        let size = args.iter().fold(1u32, |size, arg| size.saturating_add(arg.size));
        let hash = FxBuildHasher.hash_one((&head, &args));
        Self(Rc::new(Node { head, args, sort, free, size, horizon, height, hash }))
    }

    pub(crate) fn bind(binding: Binding, vars: &[Var], body: &Expr, sort: Sort) -> Self {
        let bound = Var::numbered(&Var::sorts(vars), BOUND + body.height);
        let body = body.renamed(vars, &bound);
        Self::node(Head::Bind(binding, bound), vec![body], sort)
    }

    /// A number above those of its free variables.
    pub fn unused(&self) -> u32 {
        self.free.iter().rfind(|var| var.id < BOUND).map_or(0, |var| var.id + 1)
    }

    /// A binder's variables and body, with the variables numbered from `first` or from where none is free.
    pub fn open(&self, first: u32) -> (Vec<Var>, Expr) {
        let Head::Bind(_, bound) = &self.head else { return (Vec::new(), self.clone()) };
        let vars = Var::numbered(&Var::sorts(bound), first.max(self.unused()));
        let body = self.args[0].renamed(bound, &vars);
        (vars, body)
    }

    pub fn is(&self, op: Op) -> bool {
        self.head == Head::Op(op)
    }

    pub fn truth(&self) -> Option<bool> {
        if let Head::Bool(truth) = self.head { Some(truth) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.truth() == Some(true)
    }

    pub fn is_false(&self) -> bool {
        self.truth() == Some(false)
    }

    pub fn number(&self) -> Option<&BigInt> {
        if let Head::Int(number) = &self.head { Some(number) } else { None }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.head, Head::Bool(_) | Head::Int(_) | Head::Element(_))
    }

    pub fn as_var(&self) -> Option<&Var> {
        self.free.first().filter(|_| matches!(self.head, Head::Var(_)))
    }

    pub fn mentions(&self, vars: &[Var]) -> bool {
        self.free.iter().any(|var| vars.contains(var))
    }

    pub fn conjuncts(&self) -> &[Expr] {
        match self.head {
            Head::Op(Op::And) => &self.args,
            Head::Bool(true) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Visits each distinct subterm once.
    pub fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let (mut seen, mut pending) = (rustc_hash::FxHashSet::default(), vec![self]);
        while let Some(expr) = pending.pop() {
            if seen.insert(expr) {
                visit(expr);
                pending.extend(&expr.args);
            }
        }
    }

    /// Sorted.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = std::collections::BTreeSet::new();
        self.visit(&mut |expr| {
            if let Head::Apply(symbol) = expr.head {
                symbols.insert(symbol);
            }
        });
        symbols.into_iter().collect()
    }
}
