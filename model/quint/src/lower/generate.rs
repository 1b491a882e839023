//! `nondet x = apalache::generate(n)` chooses any value of its type in which no set or list has more than `n` parts.

use primed_model as core;
use primed_model::{Binder, Builtin, ExprKind as Kind, Pattern};
use primed_quint_parser::ast::{DeclId, ExprId, ExprKind};
use primed_text::Span;

use super::Lowerer;
use crate::builtin::Op;
use crate::types::Values;

impl Lowerer<'_> {
    /// The set to choose from, if the choice is such a call.
    pub(super) fn generated(&mut self, decl: DeclId, choice: ExprId) -> Option<core::ExprId> {
        let (ExprKind::Call(_, args), Some(Op::Generate)) = (&self.ast[choice].kind, self.names.builtin(choice)) else {
            return None;
        };
        let (values, most) = (self.types.values_of(decl)?, self.expr(*args.first()?));
        Some(self.set_of(&values, most, self.ast[choice].span))
    }

    fn set_of(&mut self, values: &Values, most: core::ExprId, span: Span) -> core::ExprId {
        let kind = match values {
            Values::Integers => Kind::Builtin(Builtin::Integers, Vec::new()),
            Values::Booleans => Kind::Builtin(Builtin::Booleans, Vec::new()),
            Values::Lists(element) => Kind::Builtin(Builtin::ListsUpTo, vec![self.set_of(element, most, span), most]),
            Values::Tuples(parts) => {
                Kind::Builtin(Builtin::Product, parts.iter().map(|part| self.set_of(part, most, span)).collect())
            }
            Values::Records(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, part)| (self.program.symbols.intern(name), self.set_of(part, most, span)));
                Kind::RecordSet(fields.collect())
            }
            Values::Sets(element) => {
                let (element, size) = (self.set_of(element, most, span), self.local("size", span));
                let mut add = |kind| self.program.add(kind, span);
                let (zero, chosen) = (add(Kind::Int(0.into())), add(Kind::Local(size, Vec::new())));
                let sizes = Binder {
                    pattern: Pattern::Name(size),
                    domain: Some(add(Kind::Builtin(Builtin::Interval, vec![zero, most]))),
                };
                let of_size = add(Kind::Builtin(Builtin::KSubsets, vec![chosen, element]));
                Kind::Builtin(Builtin::Flatten, vec![add(Kind::SetMap(vec![sizes], of_size))])
            }
        };
        self.program.add(kind, span)
    }
}
