//! Writes types in Quint's syntax.

use primed_quint_parser::ast::Ast;

use super::store::{Head, Node, Row, RowKind, Store, Ty};

/// Beyond this many parts, a type ends in `...`.
const MAX_PARTS: usize = 80;

/// Gives a variable the same letter in every type that it shows.
pub struct Printer<'a> {
    store: &'a Store,
    ast: &'a Ast,
    variables: Vec<Ty>,
    parts: usize,
}

impl<'a> Printer<'a> {
    pub fn new(store: &'a Store, ast: &'a Ast) -> Self {
        Self { store, ast, variables: Vec::new(), parts: 0 }
    }

    pub fn show(&mut self, ty: Ty) -> String {
        self.parts = 0;
        self.part(ty)
    }

    fn part(&mut self, ty: Ty) -> String {
        let ty = self.store.find(ty);
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return "...".to_owned();
        }
        match self.store.aliases.get(&ty) {
            Some((name, args)) if args.is_empty() => name.to_string(),
            Some((name, args)) => format!("{name}[{}]", self.list(args)),
            None => self.structure(ty),
        }
    }

    /// What a type is made of, even if it has a name.
    pub fn structure(&mut self, ty: Ty) -> String {
        if let Some(row) = self.store.as_row(ty) {
            return self.row(row);
        }
        let Node::Applied(head, parts) = self.store.node(ty) else { return self.variable(self.store.find(ty)) };
        match (head, &**parts) {
            (Head::Int, _) => "int".to_owned(),
            (Head::Bool, _) => "bool".to_owned(),
            (Head::Str, _) => "str".to_owned(),
            (Head::Uninterpreted(decl), _) => self.ast[*decl].name.text.to_string(),
            (Head::Set, _) => format!("Set[{}]", self.list(parts)),
            (Head::List, _) => format!("List[{}]", self.list(parts)),
            (Head::Map, [key, value]) if self.store.head(*key) == Some(Head::Map) => {
                format!("({}) -> {}", self.part(*key), self.part(*value))
            }
            (Head::Map, [key, value]) => format!("{} -> {}", self.part(*key), self.part(*value)),
            (_, [params @ .., result]) => format!("({}) => {}", self.list(params), self.part(*result)),
            (_, []) => String::new(),
        }
    }

    fn list(&mut self, types: &[Ty]) -> String {
        types.iter().map(|ty| self.part(*ty)).collect::<Vec<_>>().join(", ")
    }

    fn variable(&mut self, ty: Ty) -> String {
        let number = self.variables.iter().position(|known| *known == ty).unwrap_or_else(|| {
            self.variables.push(ty);
            self.variables.len() - 1
        });
        ('a'..='z').nth(number).map_or_else(|| format!("t{number}"), String::from)
    }

    fn row(&mut self, row: Row) -> String {
        let mut fields = row.fields.to_vec();
        if row.kind == RowKind::Tuple {
            fields.sort_by_key(|(position, _)| (position.len(), position.clone()));
        }
        let shown = fields.iter().map(|(name, ty)| match (row.kind, self.part(*ty)) {
            (RowKind::Record, shown) => format!("{name}: {shown}"),
            (RowKind::Tuple, shown) => shown,
            (RowKind::Sum, shown) if shown == "()" => name.to_string(),
            (RowKind::Sum, shown) => format!("{name}({shown})"),
        });
        let shown: Vec<String> = shown.chain(row.rest.map(|_| "...".to_owned())).collect();
        match row.kind {
            RowKind::Record => format!("{{ {} }}", shown.join(", ")),
            RowKind::Tuple => format!("({})", shown.join(", ")),
            RowKind::Sum => shown.join(" | "),
        }
    }
}
