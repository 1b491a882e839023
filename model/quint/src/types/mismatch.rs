//! Explains why a type does not fit.

use primed_quint_parser::ast::{DeclId, DeclKind, ExprId, ExprKind, TypeId};
use primed_text::{Diagnostic, Span, nearest};

use super::Types;
use super::store::{Head, Node, RowKind, Ty};
use crate::builtin::Op;
use crate::codes;
use crate::words::{counted, listed};

/// Why a place needs the type that it does.
#[derive(Clone, Copy)]
pub enum Reason {
    None,
    Annotation(TypeId),
    /// It gives a value to this constant or variable.
    Declared(DeclId),
    /// A call, and a position among its arguments.
    Argument(ExprId, usize),
    /// An earlier branch, element or operand.
    Like(ExprId),
    Field(ExprId),
    AfterChoice(DeclId),
    Condition,
    Matched,
    Formula,
}

impl Types<'_> {
    pub(super) fn require(&mut self, span: Span, found: Ty, expected: Ty, reason: Reason) {
        if !self.store.unify(found, expected) {
            self.errors.push(self.mismatch(span, found, expected, reason));
        }
    }

    fn mismatch(&self, span: Span, found: Ty, expected: Ty, reason: Reason) -> Diagnostic {
        let mut printer = self.printer();
        let (wanted, given) = (printer.show(expected), printer.show(found));
        let mut error = Diagnostic::error(codes::TYPE_MISMATCH, format!("expected `{wanted}`, but found `{given}`"))
            .label(span, format!("this is `{given}`"));
        let name = |decl: DeclId| &self.ast[decl].name;
        let because = match reason {
            Reason::Annotation(written) => Some((self.ast[written].span, "expected because of this type".to_owned())),
            Reason::Declared(decl) => {
                Some((name(decl).span, format!("`{}` is declared as `{wanted}`", name(decl).text)))
            }
            Reason::Like(other) => {
                Some((self.ast[other].span, format!("this is `{wanted}`, and both must have one type")))
            }
            Reason::Field(key) => Some((self.ast[key].span, format!("this field is `{wanted}`"))),
            Reason::AfterChoice(decl) => Some((name(decl).span, "a `nondet` must be followed by an action".to_owned())),
            Reason::Argument(call, at) => self.parameter(call, at, &wanted),
            Reason::None | Reason::Condition | Reason::Matched | Reason::Formula => None,
        };
        if let Some((place, label)) = because {
            error = error.label(place, label);
        }
        let help = self.other_operator(reason, found).map(str::to_owned);
        let help =
            help.or_else(|| self.difference(found, expected)).or_else(|| self.conversion(found, expected, reason));
        error.help(help.unwrap_or_else(|| format!("write an expression of type `{wanted}` here")))
    }

    fn parameter(&self, call: ExprId, at: usize, wanted: &str) -> Option<(Span, String)> {
        let ExprKind::Call(name, _) = &self.ast[call].kind else { return None };
        if let Some(DeclKind::Def(def)) = self.names.place(call).map(|place| &self.ast[place.decl].kind)
            && let Some(param) = def.params.get(at)
        {
            return Some((self.ast[*param].name.span, format!("this parameter of `{}` is `{wanted}`", name.text)));
        }
        let written = if self.names.builtin(call) == Some(Op::Nth) { "[...]" } else { self.sources.snippet(name.span) };
        Some((name.span, format!("`{written}` needs `{wanted}`")))
    }

    /// The operator that does the same job for the type that was found.
    fn other_operator(&self, reason: Reason, found: Ty) -> Option<&'static str> {
        let Reason::Argument(call, at) = reason else { return None };
        let op = self.names.builtin(call)?;
        if op == Op::Nth && self.store.as_row(found).is_some_and(|row| row.kind == RowKind::Tuple) {
            return Some("the items of a tuple are `._1`, `._2` and so on");
        }
        Some(match (op, at, self.store.head(found)?) {
            (Op::Size, _, Head::List) => "a list has `.length()`",
            (Op::Length, _, Head::Set) => "a set has `.size()`",
            (Op::Nth, 0, Head::Map) => "read a map with `.get(key)`",
            (Op::Get, 0, Head::List) => "read a list with `list[index]`",
            (Op::Replace | Op::Put, 0, Head::List) => "change a list with `.replaceAt(index, value)`",
            (Op::Filter, 0, Head::List) => "filter a list with `.select(x => ...)`",
            (Op::Select, 0, Head::Set) => "filter a set with `.filter(x => ...)`",
            (Op::Fold | Op::SetMap, 0, Head::List) => "go through a list with `.foldl(start, (result, x) => ...)`",
            (Op::FoldLeft | Op::FoldRight, 0, Head::Set) => "go through a set with `.fold(start, (result, x) => ...)`",
            (Op::Add, _, Head::Set) | (Op::Append | Op::Concat, 0, Head::Set) => "join sets with `a.union(b)`",
            (Op::Sub, _, Head::Set) => "take one set from another with `a.exclude(b)`",
            (Op::Add, _, Head::List) | (Op::Union, 0, Head::List) => "join lists with `a.concat(b)`",
            (Op::Add | Op::Concat | Op::Less | Op::LessEq | Op::Greater | Op::GreaterEq, _, Head::Str) => {
                "strings can only be compared with `==` and `!=`"
            }
            (Op::Forall | Op::Exists | Op::Contains | Op::OneOf, 0, Head::List) | (Op::In, 1, Head::List) => {
                "a list is not a set: go through `list.indices()`"
            }
            (Op::Forall | Op::Exists | Op::Contains | Op::OneOf | Op::Size | Op::SetMap | Op::Filter, 0, Head::Map)
            | (Op::In, 1, Head::Map) => "a map is not a set: go through `map.keys()`",
            _ => return None,
        })
    }

    /// Where two records or operators differ, also inside collections.
    fn difference(&self, mut found: Ty, mut expected: Ty) -> Option<String> {
        while let (Node::Applied(head, inner), Node::Applied(other, wanted)) =
            (self.store.node(found), self.store.node(expected))
        {
            if (*head, *other) == (Head::Operator, Head::Operator) && inner.len() != wanted.len() {
                let tuple = if wanted.len() == 2 { "; to take a tuple apart, write `((a, b)) => ...`" } else { "" };
                return Some(format!(
                    "this place needs an operator with {}{tuple}",
                    counted(wanted.len() - 1, "parameter")
                ));
            }
            (found, expected) = (*inner.last().filter(|_| head == other)?, *wanted.last()?);
        }
        let (found, expected) = (self.store.as_row(found)?, self.store.as_row(expected)?);
        if (found.kind, expected.kind) != (RowKind::Record, RowKind::Record) {
            return None;
        }
        let extra: Vec<&str> =
            found.names().filter(|name| expected.rest.is_none() && expected.field(name).is_none()).collect();
        let missing: Vec<&str> =
            expected.names().filter(|name| found.rest.is_none() && found.field(name).is_none()).collect();
        if let Some((typed, meant)) =
            extra.iter().find_map(|name| Some((name, nearest(name, missing.iter().copied())?)))
        {
            return Some(format!("did you mean `{meant}` in place of `{typed}`?"));
        }
        if !missing.is_empty() {
            return Some(format!("the record lacks {}", listed(missing)));
        }
        if !extra.is_empty() {
            return Some(format!("the record should not have {}", listed(extra)));
        }
        let mut printer = self.printer();
        found.fields.iter().find_map(|(name, ty)| {
            let (given, wanted) = (printer.structure(*ty), printer.structure(expected.field(name)?));
            (given != wanted).then(|| format!("the field `{name}` should be `{wanted}`, but is `{given}`"))
        })
    }

    fn conversion(&self, found: Ty, expected: Ty, reason: Reason) -> Option<String> {
        if self.store.is_unknown(found) || self.store.is_unknown(expected) {
            return Some("a value cannot contain another of its own type: check the order of the arguments".to_owned());
        }
        let help = match (self.store.head(found), self.store.head(expected)) {
            _ if matches!(reason, Reason::Matched) => "`match` is for sum types; compare other values with `if`",
            (Some(Head::Operator), _) => "this is an operator: call it with its arguments",
            (_, Some(Head::Operator)) => "pass an operator, as in `x => ...`; its arrow is `=>`, and `->` makes a pair",
            (Some(Head::Int), Some(Head::Bool)) => "a number is not a condition: compare it, as in `x != 0`",
            (Some(Head::List), Some(Head::Set)) => "write a set as `Set(a, b)`",
            (Some(Head::Set), Some(Head::List)) => "write a list as `[a, b]`",
            (_, Some(Head::Map)) => "write a map as `Map(key -> value)`, or `keys.mapBy(key => value)`",
            (found, Some(Head::Set)) if found != Some(Head::Set) => "for a set of one element, write `Set(x)`",
            _ => return None,
        };
        Some(help.to_owned())
    }
}
