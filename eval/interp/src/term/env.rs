//! What the names in scope stand for while an expression is specialised.

use std::cell::RefCell;
use std::rc::Rc;

use primed_model::{DefId, ExprId, LocalId};
use rustc_hash::FxHashMap;

use super::{Frame, Lifetime, Procedure, Term};

#[derive(Clone)]
pub enum Argument {
    Term(Term),
    Operator(Rc<Closure>),
}

impl Argument {
    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Term(term) => Some(term),
            Self::Operator(_) => None,
        }
    }
}

pub struct Closure {
    pub params: Vec<LocalId>,
    pub body: ExprId,
    pub env: Env,
}

/// A definition, and the arguments that it is specialised to.
type Instance = (DefId, Vec<Option<Term>>);

/// What has been made of the definitions of one `LET`, or of the top level.
#[derive(Default)]
pub struct Made {
    pub values: RefCell<FxHashMap<DefId, Term>>,
    pub functions: RefCell<FxHashMap<Instance, Rc<Procedure>>>,
}

pub struct LetGroup {
    pub defs: Vec<DefId>,
    pub made: Made,
    pub frame: Option<Rc<Frame>>,
    /// For its definitions that cannot be evaluated twice.
    pub lifetime: Lifetime,
}

enum Entry {
    Local(LocalId, Argument),
    LetGroup(LetGroup),
}

#[derive(Clone, Default)]
pub struct Env(Option<Rc<(Entry, Env)>>);

impl Env {
    pub fn with(&self, local: LocalId, argument: Argument) -> Self {
        Self(Some(Rc::new((Entry::Local(local, argument), self.clone()))))
    }

    pub fn with_group(&self, group: LetGroup) -> Self {
        Self(Some(Rc::new((Entry::LetGroup(group), self.clone()))))
    }

    fn chain(&self) -> impl Iterator<Item = (&Entry, &Env)> {
        std::iter::successors(Some(self), |env| env.0.as_ref().map(|link| &link.1))
            .filter_map(|env| env.0.as_ref().map(|link| (&link.0, env)))
    }

    pub fn local(&self, wanted: LocalId) -> Option<&Argument> {
        self.chain().find_map(|(entry, _)| match entry {
            Entry::Local(local, argument) if *local == wanted => Some(argument),
            _ => None,
        })
    }

    /// The `LET` that has this definition, and the scope of its body.
    pub fn group(&self, def: DefId) -> Option<(&LetGroup, &Env)> {
        self.chain().find_map(|(entry, env)| match entry {
            Entry::LetGroup(group) if group.defs.contains(&def) => Some((group, env)),
            _ => None,
        })
    }
}
