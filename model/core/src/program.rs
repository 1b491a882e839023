//! The arenas that hold a lowered spec.

use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use primed_text::Span;
use rustc_hash::FxBuildHasher;

use crate::{Expr, ExprKind};

macro_rules! arena {
    ($id:ident, $item:ty, $field:ident, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }

        impl Program {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() as u32 - 1)
            }
        }
    };
}

arena!(ExprId, Expr, exprs, add_expr);
arena!(DefId, Definition, definitions, add_definition);
arena!(LocalId, Local, locals, add_local);
arena!(VarId, Variable, variables, add_variable);

/// Expressions may be shared. Definitions that nothing uses cost nothing later.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub exprs: Vec<Expr>,
    pub definitions: Vec<Definition>,
    pub locals: Vec<Local>,
    pub variables: Vec<Variable>,
    pub symbols: Symbols,
    /// For a definition that was made from a part of an algorithm, which part: `process Node`.
    pub owners: rustc_hash::FxHashMap<DefId, String>,
}

impl Program {
    pub fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.add_expr(Expr { kind, span })
    }
}

/// A top-level or `LET` definition.
///
/// A constant is a definition whose body is its value. An instance is a copy of the module's definitions,
/// each taking the instance's parameters first.
#[derive(Clone, Debug)]
pub struct Definition {
    /// As traces and errors show it.
    pub name: String,
    /// The name, where it is defined.
    pub span: Span,
    pub params: Vec<LocalId>,
    pub body: ExprId,
    /// Every cycle of calls passes through a definition with this set. `f[x \in S] == e` is one whose
    /// body is an [`ExprKind::Function`], and is then evaluated only at the points where it is applied.
    pub recursive: bool,
}

/// A parameter or a bound name.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// As traces show it. Quint qualifies the variables of an instance.
    pub name: String,
    pub span: Span,
}

/// A string, field, tag or model value name. Values are ordered by this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

/// Symbols in the order they were first interned. `CHOOSE` depends on it, so for TLA+ it is TLC's.
#[derive(Clone, Debug, Default)]
pub struct Symbols(IndexSet<Box<str>, FxBuildHasher>);

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| Symbol(self.0.insert_full(text.into()).0 as u32))
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(|index| Symbol(index as u32))
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.0.get_index(symbol.0 as usize).map_or("", |text| text)
    }
}
