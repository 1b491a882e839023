//! Types, and making two of them equal: Hindley–Milner inference with levels and extensible rows.

use std::rc::Rc;

use primed_quint_parser::ast::{DeclId, Text};
use primed_quint_parser::with_stack;
use rustc_hash::{FxHashMap, FxHashSet};

/// A few polymorphic definitions can double a type again and again. Copying one stops at this many nodes.
const MAX_NODES: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

/// How many definitions enclose the point where a type variable belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(u32);

impl Level {
    /// Of a variable that stands for a different type at each use.
    const GENERIC: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Int,
    Bool,
    Str,
    Uninterpreted(DeclId),
    Set,
    List,
    Map,
    /// The parameters, then the result.
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Record,
    /// The fields are named `1`, `2` and so on.
    Tuple,
    Sum,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub kind: RowKind,
    pub fields: Rc<[(Text, Ty)]>,
    /// The positions of the fields, in the order of their names. Copies of a row share it.
    by_name: Rc<[usize]>,
    /// The other fields, if there can be any.
    pub rest: Option<Ty>,
}

impl Row {
    fn new(kind: RowKind, fields: Rc<[(Text, Ty)]>, rest: Option<Ty>) -> Self {
        let mut by_name: Vec<usize> = (0..fields.len()).collect();
        by_name.sort_by_key(|at| &fields[*at].0);
        Self { kind, fields, by_name: by_name.into(), rest }
    }

    pub fn field(&self, name: &str) -> Option<Ty> {
        let first = self.by_name.partition_point(|at| *self.fields[*at].0 < *name);
        let (found, ty) = &self.fields[*self.by_name.get(first)?];
        (**found == *name).then_some(*ty)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| &**name)
    }
}

#[derive(Clone, Debug)]
pub enum Node {
    Unknown(Level),
    Same(Ty),
    Applied(Head, Rc<[Ty]>),
    Row(Row),
}

pub struct Store {
    nodes: Vec<Node>,
    /// Whether a node was built without any variable, so that walks can skip it.
    ground: Vec<bool>,
    /// The alias that a type was written as, with its arguments.
    pub aliases: FxHashMap<Ty, (Text, Vec<Ty>)>,
    level: Level,
    /// A type was too large to copy, so nothing inferred since can be trusted.
    pub overflowed: bool,
}

impl Store {
    pub const INT: Ty = Ty(0);
    pub const BOOL: Ty = Ty(1);
    pub const STR: Ty = Ty(2);

    pub fn new() -> Self {
        let nodes = [Head::Int, Head::Bool, Head::Str].map(|head| Node::Applied(head, Rc::new([]))).into();
        Self { nodes, ground: vec![true; 3], aliases: FxHashMap::default(), level: Level::default(), overflowed: false }
    }

    fn add(&mut self, node: Node) -> Ty {
        let is_ground = !matches!(node, Node::Unknown(_)) && parts(&node).all(|part| self.is_ground(self.find(part)));
        self.push(node, is_ground)
    }

    fn push(&mut self, node: Node, is_ground: bool) -> Ty {
        self.ground.push(is_ground);
        self.nodes.push(node);
        Ty(self.nodes.len() as u32 - 1)
    }

    fn is_ground(&self, ty: Ty) -> bool {
        self.ground[ty.0 as usize]
    }

    pub fn fresh(&mut self) -> Ty {
        self.add(Node::Unknown(self.level))
    }

    pub fn apply(&mut self, head: Head, parts: impl Into<Rc<[Ty]>>) -> Ty {
        self.add(Node::Applied(head, parts.into()))
    }

    pub fn operator(&mut self, mut params: Vec<Ty>, result: Ty) -> Ty {
        params.push(result);
        self.apply(Head::Operator, params)
    }

    pub fn row(&mut self, kind: RowKind, fields: Vec<(Text, Ty)>, rest: Option<Ty>) -> Ty {
        self.add(Node::Row(Row::new(kind, fields.into(), rest)))
    }

    pub fn tuple(&mut self, items: impl IntoIterator<Item = Ty>, rest: Option<Ty>) -> Ty {
        let fields = (1..).zip(items).map(|(position, item): (usize, _)| (position.to_string().into(), item));
        self.row(RowKind::Tuple, fields.collect(), rest)
    }

    /// A copy of the outermost node that shows as `name[args]`.
    pub fn aliased(&mut self, ty: Ty, name: Text, args: Vec<Ty>) -> Ty {
        let node = self.node(ty).clone();
        if matches!(node, Node::Unknown(_)) {
            return ty;
        }
        let copy = self.push(node, self.is_ground(self.find(ty)));
        self.aliases.insert(copy, (name, args));
        copy
    }

    pub fn find(&self, mut ty: Ty) -> Ty {
        while let Node::Same(next) = self.nodes[ty.0 as usize] {
            ty = next;
        }
        ty
    }

    pub fn node(&self, ty: Ty) -> &Node {
        &self.nodes[self.find(ty).0 as usize]
    }

    pub fn is_unknown(&self, ty: Ty) -> bool {
        matches!(self.node(ty), Node::Unknown(_))
    }

    pub fn head(&self, ty: Ty) -> Option<Head> {
        if let Node::Applied(head, _) = self.node(ty) { Some(*head) } else { None }
    }

    pub fn as_operator(&self, ty: Ty) -> Option<(Vec<Ty>, Ty)> {
        let Node::Applied(Head::Operator, parts) = self.node(ty) else { return None };
        parts.split_last().map(|(result, params)| (params.to_vec(), *result))
    }

    /// All the fields that are known, and a variable if there can be more.
    pub fn as_row(&self, ty: Ty) -> Option<Row> {
        let Node::Row(row) = self.node(ty) else { return None };
        let (mut row, mut more_fields) = (row.clone(), Vec::new());
        while let Some(rest) = row.rest.filter(|rest| !self.is_unknown(*rest)) {
            row.rest = None;
            if let Node::Row(more) = self.node(rest) {
                more_fields.extend_from_slice(&more.fields);
                row.rest = more.rest;
            }
        }
        row.rest = row.rest.map(|rest| self.find(rest));
        if !more_fields.is_empty() {
            row = Row::new(row.kind, row.fields.iter().cloned().chain(more_fields).collect(), row.rest);
        }
        Some(row)
    }

    /// Makes two types the same, if they can be.
    pub fn unify(&mut self, left: Ty, right: Ty) -> bool {
        self.unify_once(left, right, &mut FxHashSet::default())
    }

    fn unify_once(&mut self, left: Ty, right: Ty, seen: &mut FxHashSet<(Ty, Ty)>) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        if left == right {
            return true;
        }
        match (self.node(left).clone(), self.node(right).clone()) {
            // Pointing the newer at the older keeps chains short.
            (Node::Unknown(_), Node::Unknown(level)) if left.0 < right.0 => self.solve(right, level, left),
            (Node::Unknown(level), _) => self.solve(left, level, right),
            (_, Node::Unknown(level)) => self.solve(right, level, left),
            _ if !seen.insert((left, right)) => true,
            (Node::Applied(head, lefts), Node::Applied(other, rights)) => {
                let mut pairs = lefts.iter().zip(rights.iter());
                (head, lefts.len()) == (other, rights.len())
                    && with_stack(|| pairs.all(|(left, right)| self.unify_once(*left, *right, seen)))
            }
            _ => match (self.as_row(left), self.as_row(right)) {
                (Some(left), Some(right)) => with_stack(|| self.unify_rows(&left, &right, seen)),
                _ => false,
            },
        }
    }

    fn unify_rows(&mut self, left: &Row, right: &Row, seen: &mut FxHashSet<(Ty, Ty)>) -> bool {
        if Rc::ptr_eq(&left.by_name, &right.by_name) && left.rest.or(right.rest).is_none() {
            let mut pairs = left.fields.iter().zip(right.fields.iter());
            return Rc::ptr_eq(&left.fields, &right.fields)
                || pairs.all(|((_, left), (_, right))| self.unify_once(*left, *right, seen));
        }
        let missing_from = |row: &Row, other: &Row| -> Vec<(Text, Ty)> {
            other.fields.iter().filter(|(name, _)| row.field(name).is_none()).cloned().collect()
        };
        let (left_lacks, right_lacks) = (missing_from(left, right), missing_from(right, left));
        let can_grow = |row: &Row, other: &Row| row.rest.is_some() && row.rest != other.rest;
        let fits = left.kind == right.kind
            && (left_lacks.is_empty() || can_grow(left, right))
            && (right_lacks.is_empty() || can_grow(right, left));
        let mut shared = left.fields.iter().filter_map(|(name, ty)| Some((*ty, right.field(name)?)));
        if !fits || !shared.all(|(left, right)| self.unify_once(left, right, seen)) {
            return false;
        }
        let common = (left.rest.is_some() && right.rest.is_some()).then(|| self.fresh());
        [(left.rest, left_lacks), (right.rest, right_lacks)].into_iter().all(|(rest, lacks)| {
            let Some(rest) = rest else { return true };
            let more = common.filter(|_| lacks.is_empty()).unwrap_or_else(|| self.row(left.kind, lacks, common));
            self.unify_once(rest, more, seen)
        })
    }

    fn solve(&mut self, unknown: Ty, level: Level, solution: Ty) -> bool {
        let inner = self.unknowns(solution);
        if inner.contains(&unknown) {
            return false;
        }
        for variable in inner {
            if let Node::Unknown(own) = &mut self.nodes[variable.0 as usize] {
                *own = level.min(*own);
            }
        }
        self.nodes[unknown.0 as usize] = Node::Same(solution);
        true
    }

    fn unknowns(&self, ty: Ty) -> Vec<Ty> {
        if self.is_ground(self.find(ty)) {
            return Vec::new();
        }
        let (mut found, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![ty]);
        while let Some(ty) = waiting.pop().map(|ty| self.find(ty)) {
            if !self.is_ground(ty) && seen.insert(ty) {
                found.extend(self.is_unknown(ty).then_some(ty));
                waiting.extend(parts(self.node(ty)));
            }
        }
        found
    }

    pub fn enter_definition(&mut self) {
        self.level.0 += 1;
    }

    /// Makes generic whatever only this definition's type leaves open.
    pub fn leave_definition(&mut self, ty: Ty) {
        self.level.0 -= 1;
        for variable in self.unknowns(ty) {
            if let Node::Unknown(level) = &mut self.nodes[variable.0 as usize]
                && *level > self.level
            {
                *level = Level::GENERIC;
            }
        }
    }

    /// A copy in which generic variables are replaced by `known` types, or else by fresh variables.
    pub fn instantiate(&mut self, ty: Ty, known: &mut FxHashMap<Ty, Ty>) -> Ty {
        let ty = self.find(ty);
        if self.is_ground(ty) {
            return ty;
        }
        if let Some(copy) = known.get(&ty) {
            return *copy;
        }
        let node = self.node(ty).clone();
        let copy = match node {
            _ if self.overflowed => self.fresh(),
            Node::Unknown(Level::GENERIC) => self.fresh(),
            _ => with_stack(|| self.copy_parts(ty, node, known)),
        };
        known.insert(ty, copy);
        self.overflowed |= known.len() > MAX_NODES;
        copy
    }

    fn copy_parts(&mut self, ty: Ty, node: Node, known: &mut FxHashMap<Ty, Ty>) -> Ty {
        let mut copies: Vec<Ty> = parts(&node).map(|part| self.instantiate(part, known)).collect();
        if parts(&node).zip(&copies).all(|(part, copy)| self.find(part) == *copy) {
            return ty;
        }
        let copy = match node {
            Node::Applied(head, _) => self.apply(head, copies),
            Node::Row(row) => {
                let rest = row.rest.and_then(|_| copies.pop());
                let fields = row.fields.iter().map(|(name, _)| name.clone()).zip(copies).collect();
                self.add(Node::Row(Row { fields, rest, ..row }))
            }
            Node::Unknown(_) | Node::Same(_) => ty,
        };
        if let Some((name, args)) = self.aliases.get(&ty).cloned() {
            let args = args.into_iter().map(|arg| self.instantiate(arg, known)).collect();
            self.aliases.insert(copy, (name, args));
        }
        copy
    }
}

fn parts(node: &Node) -> impl Iterator<Item = Ty> {
    let (parts, fields, rest): (&[Ty], &[(Text, Ty)], _) = match node {
        Node::Applied(_, parts) => (parts, &[], None),
        Node::Row(row) => (&[], &row.fields, row.rest),
        Node::Unknown(_) | Node::Same(_) => (&[], &[], None),
    };
    parts.iter().copied().chain(fields.iter().map(|(_, ty)| *ty)).chain(rest)
}
