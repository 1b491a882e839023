//! Quint's built-ins in terms of the core language.

use primed_model as core;
use primed_model::{Binder, Builtin, ExceptClause, ExprKind as Kind, LocalId, Pattern, Symbol};
use primed_quint_parser::ast::{DeclKind, ExprId, ExprKind};
use primed_text::Span;

use super::Lowerer;
use crate::builtin::Op;

#[derive(Clone, Copy)]
pub enum Argument {
    Written(ExprId),
    /// A parameter of the lambda that wraps an operator passed by its name.
    Lowered(core::ExprId),
}

use Argument::Written;

impl Lowerer<'_> {
    pub(super) fn builtin(&mut self, op: Op, args: &[Argument], span: Span) -> core::ExprId {
        let kind = match primitive(op) {
            Some(primitive) => Some(Kind::Builtin(primitive, args.iter().map(|arg| self.argument(*arg)).collect())),
            None => self.compound(op, args, span),
        };
        match kind {
            Some(kind) => self.program.add(kind, span),
            None => self.unsupported("passing this built-in by its name", span),
        }
    }

    fn compound(&mut self, op: Op, args: &[Argument], span: Span) -> Option<Kind> {
        Some(match (op, args) {
            (Op::If, &[condition, then, otherwise]) => {
                Kind::If(self.argument(condition), self.argument(then), self.argument(otherwise))
            }
            (Op::Contains, &[set, element]) => {
                Kind::Builtin(Builtin::In, vec![self.argument(element), self.argument(set)])
            }
            (Op::Exists | Op::Forall | Op::Filter | Op::SetMap | Op::MapBy, &[set, Written(operator)]) => {
                let domain = Some(self.argument(set));
                let (local, body) = self.unary(operator)?;
                let binder = Binder { pattern: Pattern::Name(local), domain };
                match op {
                    Op::Exists => Kind::Exists(vec![binder], body),
                    Op::Forall => Kind::Forall(vec![binder], body),
                    Op::Filter => Kind::Filter(binder, body),
                    Op::SetMap => Kind::SetMap(vec![binder], body),
                    _ => Kind::Function(vec![binder], body),
                }
            }
            (Op::Fold | Op::FoldLeft | Op::FoldRight, &[items, start, Written(operator)]) => {
                let (items, start, operator) = (self.argument(items), self.argument(start), self.lambda(operator, 2));
                match op {
                    Op::Fold => Kind::Builtin(Builtin::FoldSet, vec![operator, start, items]),
                    Op::FoldLeft => Kind::Builtin(Builtin::FoldLeft, vec![operator, start, items]),
                    _ => Kind::Builtin(Builtin::FoldRight, vec![operator, items, start]),
                }
            }
            (Op::Select | Op::Reps, &[first, Written(operator)]) => {
                let primitive = if op == Op::Select { Builtin::SelectSeq } else { Builtin::Reps };
                Kind::Builtin(primitive, vec![self.argument(first), self.lambda(operator, 1)])
            }
            (Op::Replace | Op::With, &[base, key, value]) => {
                let (base, path) = (self.argument(base), vec![self.argument(key)]);
                Kind::Except(base, vec![ExceptClause { path, old: self.local("_", span), value: self.argument(value) }])
            }
            (Op::ReplaceBy, &[base, key, Written(operator)]) => {
                let (base, path) = (self.argument(base), vec![self.argument(key)]);
                let (old, value) = self.unary(operator)?;
                Kind::Except(base, vec![ExceptClause { path, old, value }])
            }
            (Op::Record, _) => {
                let fields = args.chunks_exact(2).map(|pair| Some((self.label(pair[0])?, self.argument(pair[1]))));
                Kind::Record(fields.collect::<Option<_>>()?)
            }
            (Op::Variant, &[tag, payload]) => Kind::Variant(self.label(tag)?, self.argument(payload)),
            (Op::Assign, &[Written(target), Written(value)]) => {
                let place = self.names.place(target)?.through(&self.route);
                let decl = &self.ast[place.decl];
                if !matches!(decl.kind, DeclKind::Var(_)) {
                    let message = format!("`{}` is a parameter, so it cannot be assigned", decl.name.text);
                    let help = Some("pass an operator that assigns the variable: `value => x' = value`".to_owned());
                    return Some(Kind::Undefined { message, help });
                }
                let variable = self.variable(&place);
                if self.names.builtin(value) != Some(Op::OneOf) {
                    return Some(Kind::Assign(variable, self.expr(value)));
                }
                // `x' = set.oneOf()` is a choice like any other, and a search must take every element.
                let (domain, local) = (Some(self.domain(value)), self.local("_", span));
                let chosen = self.program.add(Kind::Local(local, Vec::new()), span);
                Kind::Pick(
                    Binder { pattern: Pattern::Name(local), domain },
                    self.program.add(Kind::Assign(variable, chosen), span),
                )
            }
            (Op::Generate, _) => Kind::Undefined {
                message: "`apalache::generate` makes only integers and Booleans, and sets, lists, records and tuples of those".to_owned(),
                help: Some("choose from a finite set with `oneOf`".to_owned()),
            },
            _ => return None,
        })
    }

    fn unary(&mut self, operator: ExprId) -> Option<(LocalId, core::ExprId)> {
        let (params, body) = self.operator(operator, 1);
        Some((*params.first()?, body))
    }

    fn label(&mut self, arg: Argument) -> Option<Symbol> {
        let Written(expr) = arg else { return None };
        let ExprKind::Str(text) = &self.ast[expr].kind else { return None };
        Some(self.program.symbols.intern(text))
    }
}

/// The primitive that takes the same arguments in the same order.
fn primitive(op: Op) -> Option<Builtin> {
    macro_rules! same_name {
        ($($same:ident)*; $($rest:tt)*) => { match op { $(Op::$same => Builtin::$same,)* $($rest)* } };
    }
    Some(same_name! {
        Booleans Integers Naturals Eq NotEq Not Iff Implies And Or Add Sub Mul Pow Neg Less LessEq Greater GreaterEq
        In Union Intersect SubsetEq PowerSet Flatten OnlyElement ChooseSome IsFinite SetToMap Put Append Concat Head
        Tail Nth Indices ReplaceAt Slice Range Tuple Then Expect Fail Assert Debug Always Eventually LeadsTo Enabled
        WeakFair StrongFair;
        Op::Ctl(operator, _) => operator,
        Op::All => Builtin::And,
        Op::Any => Builtin::Or,
        Op::Div => Builtin::TruncDiv,
        Op::Mod => Builtin::TruncMod,
        Op::To => Builtin::Interval,
        Op::SetOf => Builtin::Set,
        Op::Exclude => Builtin::Difference,
        Op::AllLists => Builtin::Sequences,
        Op::AllListsUpTo => Builtin::ListsUpTo,
        Op::OneOf => Builtin::RandomElement,
        Op::Size => Builtin::Cardinality,
        Op::MapOf => Builtin::Map,
        Op::Get | Op::Field | Op::Item => Builtin::Apply,
        Op::Keys | Op::FieldNames => Builtin::Domain,
        Op::SetOfMaps => Builtin::FunctionSet,
        Op::ListOf => Builtin::List,
        Op::Length => Builtin::Len,
        Op::Tuples => Builtin::Product,
        Op::Next => Builtin::Prime,
        Op::OrKeep => Builtin::StepOrStutter,
        Op::MustChange => Builtin::ChangingStep,
        _ => return None,
    })
}
