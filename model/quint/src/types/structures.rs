//! Records, tuples and variants, whose types depend on the names and positions that are written.

use primed_quint_parser::ast::{ExprId, ExprKind, Name, Text};
use primed_text::Diagnostic;

use super::store::{Head, RowKind, Store, Ty};
use super::{Reason, Types};
use crate::builtin::Op;
use crate::codes;
use crate::words::{counted, did_you_mean, listed};

/// The highest position that can be read from a tuple whose length is not known.
const MAX_POSITION: usize = 1000;

impl Types<'_> {
    pub(super) fn structure(&mut self, id: ExprId, op: Op, name: &Name, args: &[ExprId]) -> Ty {
        let found = match (op, args) {
            (Op::Tuple, _) => {
                let items: Vec<Ty> = args.iter().map(|arg| self.infer(*arg)).collect();
                Some(self.store.tuple(items, None))
            }
            (Op::Tuples, _) => {
                let items: Vec<Ty> = args.iter().map(|_| self.store.fresh()).collect();
                for (at, (arg, item)) in args.iter().zip(&items).enumerate() {
                    let set = self.store.apply(Head::Set, [*item]);
                    self.check(*arg, set, Reason::Argument(id, at));
                }
                let tuple = self.store.tuple(items, None);
                Some(self.store.apply(Head::Set, [tuple]))
            }
            (Op::Record, _) if args.len().is_multiple_of(2) => {
                let fields = args.chunks(2).map(|pair| Some((self.label(pair[0])?, self.infer(pair[1]))));
                fields.collect::<Option<_>>().map(|fields| self.store.row(RowKind::Record, fields, None))
            }
            (Op::Field, [record, key]) => {
                let ty = self.infer(*record);
                self.field(*record, ty, *key)
            }
            (Op::With, [record, key, value]) => {
                let ty = self.infer(*record);
                let field = self.field(*record, ty, *key).unwrap_or_else(|| self.store.fresh());
                self.check(*value, field, Reason::Field(*key));
                Some(ty)
            }
            (Op::FieldNames, [record]) => {
                let rest = self.store.fresh();
                let any_record = self.store.row(RowKind::Record, Vec::new(), Some(rest));
                self.check(*record, any_record, Reason::Argument(id, 0));
                Some(self.store.apply(Head::Set, [Store::STR]))
            }
            (Op::Item, [tuple, position]) => self.item(*tuple, *position),
            (Op::Variant, [tag, payload]) => self.label(*tag).map(|tag| {
                let (payload, rest) = (self.infer(*payload), self.store.fresh());
                self.store.row(RowKind::Sum, vec![(tag, payload)], Some(rest))
            }),
            (Op::Record, _) => Some(self.wrong_count(id, name, args.len() + 1, None)),
            (Op::FieldNames, _) => Some(self.wrong_count(id, name, 1, None)),
            (Op::With, _) => Some(self.wrong_count(id, name, 3, None)),
            _ => Some(self.wrong_count(id, name, 2, None)),
        };
        found.unwrap_or_else(|| self.store.fresh())
    }

    fn label(&mut self, expr: ExprId) -> Option<Text> {
        if let ExprKind::Str(text) = &self.ast[expr].kind {
            return Some(text.clone());
        }
        let error = Diagnostic::error(codes::LITERAL_NEEDED, "the name of a field or variant cannot be computed")
            .label(self.ast[expr].span, "not a string literal");
        self.errors.push(error.help("write the name in quotes, or use a map for keys that vary"));
        None
    }

    fn field(&mut self, record: ExprId, ty: Ty, key: ExprId) -> Option<Ty> {
        let name = self.label(key)?;
        self.accesses.push((key, ty));
        let row = self.store.as_row(ty).filter(|row| row.kind == RowKind::Record);
        if let Some(known) = row.as_ref().and_then(|row| row.field(&name)) {
            return Some(known);
        }
        let (field, rest) = (self.store.fresh(), self.store.fresh());
        let wanted = self.store.row(RowKind::Record, vec![(name.clone(), field)], Some(rest));
        if self.store.unify(ty, wanted) {
            return Some(field);
        }
        let shown = self.printer().show(ty);
        let is_operator = Op::named(&name).is_some()
            || self.names.order.iter().any(|decl| self.ast[*decl].name.text == name && self.arity(*decl) > 0);
        let help = match (&row, self.store.head(ty)) {
            (Some(row), _) => {
                did_you_mean(&name, row.names()).unwrap_or_else(|| format!("it has {}", listed(row.names())))
            }
            _ if is_operator => format!("to call the operator, add parentheses: `.{name}()`"),
            (_, Some(Head::Map)) => "read a map with `.get(key)`".to_owned(),
            _ => match self.store.as_row(ty).map(|row| row.kind) {
                Some(RowKind::Tuple) => "the items of a tuple are `._1`, `._2` and so on".to_owned(),
                Some(_) => "take a variant apart with `match`".to_owned(),
                None => "only records have fields".to_owned(),
            },
        };
        let error = Diagnostic::error(codes::UNKNOWN_FIELD, format!("`{shown}` has no field `{name}`"))
            .label(self.ast[key].span, "no such field")
            .label(self.ast[record].span, format!("this is `{shown}`"));
        self.errors.push(error.help(help));
        None
    }

    fn item(&mut self, tuple: ExprId, key: ExprId) -> Option<Ty> {
        let (ty, span) = (self.infer(tuple), self.ast[key].span);
        let position =
            if let ExprKind::Int(number) = &self.ast[key].kind { usize::try_from(number).ok() } else { None };
        let Some(position) = position.filter(|position| (1..=MAX_POSITION).contains(position)) else {
            let message = format!("a position in a tuple must be written as a number from 1 to {MAX_POSITION}");
            let error = Diagnostic::error(codes::LITERAL_NEEDED, message).label(span, "not such a number");
            self.errors.push(error.help("write `t._1`, or use a list for positions that vary"));
            return None;
        };
        let items: Vec<Ty> = (0..position).map(|_| self.store.fresh()).collect();
        let (last, rest) = (items.last().copied(), self.store.fresh());
        let wanted = self.store.tuple(items, Some(rest));
        if self.store.unify(ty, wanted) {
            return last;
        }
        let shown = self.printer().show(ty);
        let help = match self.store.as_row(ty).filter(|row| row.kind == RowKind::Tuple) {
            Some(row) => format!("it has {}, counted from `._1`", counted(row.fields.len(), "item")),
            None => "only tuples have numbered items; read a list with `list[index]`".to_owned(),
        };
        let error = Diagnostic::error(codes::UNKNOWN_FIELD, format!("`{shown}` has no item {position}"));
        self.errors.push(
            error.label(span, "no such item").label(self.ast[tuple].span, format!("this is `{shown}`")).help(help),
        );
        None
    }
}
