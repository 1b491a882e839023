//! A type as the values that it has, which is what `apalache::generate` chooses from.

use primed_quint_parser::ast::{DeclId, Text};

use super::Types;
use super::store::{Head, Node, RowKind, Ty};

pub enum Values {
    Integers,
    Booleans,
    Sets(Box<Values>),
    Lists(Box<Values>),
    Records(Vec<(Text, Values)>),
    Tuples(Vec<Values>),
}

impl Types<'_> {
    /// `None` if the type is not known in full, or has strings, maps or variants in it.
    pub fn values_of(&self, decl: DeclId) -> Option<Values> {
        self.values(*self.declared.get(&decl)?)
    }

    fn values(&self, ty: Ty) -> Option<Values> {
        if let Some(row) = self.store.as_row(ty).filter(|row| row.rest.is_none()) {
            let fields = row.fields.iter().map(|(name, ty)| Some((name.clone(), self.values(*ty)?)));
            let mut fields = fields.collect::<Option<Vec<_>>>()?;
            fields.sort_by_key(|(name, _)| name.parse::<usize>().ok());
            return match row.kind {
                RowKind::Record => Some(Values::Records(fields)),
                RowKind::Tuple => Some(Values::Tuples(fields.into_iter().map(|(_, values)| values).collect())),
                RowKind::Sum => None,
            };
        }
        let Node::Applied(head, parts) = self.store.node(self.store.find(ty)) else { return None };
        Some(match (head, &parts[..]) {
            (Head::Int, _) => Values::Integers,
            (Head::Bool, _) => Values::Booleans,
            (Head::Set, [element]) => Values::Sets(Box::new(self.values(*element)?)),
            (Head::List, [element]) => Values::Lists(Box::new(self.values(*element)?)),
            _ => return None,
        })
    }
}
