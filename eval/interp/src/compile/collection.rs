//! The primitives that read or change a few keys of a collection, and so need not build it.

use primed_model::Builtin;
use primed_state::Packed;
use primed_text::Span;
use primed_value::order::Clash;
use primed_value::{Function, Kind, MapStyle, Value, function, order, sequence};

use super::{Compiler, Context};
use crate::machine::code::Code;
use crate::machine::{Machine, Res};
use crate::term::{Assignee, Binder, Form, Term, Traits};

/// The result, if the arguments as they are give it.
fn by_key(packed: &mut Packed, op: Builtin, args: &[Value]) -> Option<Value> {
    use Builtin::*;
    match (op, args) {
        (Domain, [whole]) => match packed.keys_of(whole) {
            Some(like) => function::domain(&like).ok(),
            None => packed.domain(whole),
        },
        (Len, [items]) => packed.length(items).map(Value::from),
        (Cardinality, [set]) => packed.cardinality(set).map(Value::from),
        (Head, [items]) => packed.is_sequence(items).then(|| packed.entry(items, &Value::Int(1)))??,
        (Nth, [items, Value::Int(index @ 0..)]) => packed.entry(items, &Value::Int(index.checked_add(1)?))?,
        (Tail, [items]) => packed.tail(items),
        (Append, [items, last]) => packed.appended(items, last.clone()),
        (Concat, [items, more]) if packed.is_sequence(items) => {
            sequence(more).ok()?.1.iter().try_fold(items.clone(), |items, last| packed.appended(&items, last.clone()))
        }
        (Put, [whole, key, value]) => packed.with_entries(whole, &[(key.clone(), Some(value.clone()))]),
        (Merge, [first, second]) if first.is_lazy() => {
            let mut changes = Vec::new();
            for (key, value) in Function::of(second)?.entries() {
                changes.extend((!packed.has_key(first, &key)?).then_some((key, Some(value))));
            }
            packed.with_entries(first, &changes)
        }
        (Merge, [first, second]) => packed.with_entries(
            second,
            &Function::of(first)?.entries().map(|(key, value)| (key, Some(value))).collect::<Vec<_>>(),
        ),
        _ => None,
    }
}

/// Reads the one of two operands that is not kept key by key, and says whether the first still is.
fn force_one(m: &mut Machine, first: &mut Value, second: &mut Value) -> Res<bool> {
    let keeps_first = m.packed.is_collection(first) || !m.packed.is_collection(second);
    let other = if keeps_first { second } else { first };
    *other = m.force(std::mem::take(other))?;
    Ok(keeps_first)
}

/// The keys of a bag, each with its count times a sign.
fn copies(bag: &Value, sign: i64) -> Option<Vec<(Value, i64)>> {
    let counted = |(key, count)| if let Value::Int(count @ 1..) = count { Some((key, sign * count)) } else { None };
    Function::of(bag)?.entries().map(counted).collect()
}

/// `None` if it is no bag, or if some keys cannot be compared.
fn with_copies(bag: &Value, changes: Vec<(Value, i64)>) -> Option<Value> {
    let mut all = copies(bag, 1)?;
    for (key, more) in changes {
        let mut clash = Clash::default();
        match all.binary_search_by(|(known, _)| order::compare(known, &key, &mut clash)) {
            Ok(at) => all[at].1 = all[at].1.checked_add(more)?,
            Err(at) => all.insert(at, (key, more)),
        }
        clash.or(()).ok()?;
    }
    let (keys, counts): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|(_, count)| *count > 0).map(|(key, count)| (key, Value::Int(count))).unzip();
    Some(function::over(MapStyle::Function, &Value::sorted_set(keys), counts))
}

/// Whether two terms are plainly the same thing.
fn are_same(a: &Term, b: &Term) -> bool {
    match (&a.bare().form, &b.bare().form) {
        (Form::Var(a), Form::Var(b)) => a == b,
        (Form::Slot(a, _), Form::Slot(b, _)) => a == b,
        (Form::Const(a), Form::Const(b)) => a.is_identical(b),
        (Form::Op(Builtin::Apply, a), Form::Op(Builtin::Apply, b)) => a.iter().zip(b).all(|(a, b)| are_same(a, b)),
        _ => a.bare() == b.bare(),
    }
}

impl Compiler<'_> {
    /// Its result may be a patch.
    pub fn on_collection(&mut self, op: Builtin, args: &[Term], span: Span, cx: Context) -> Option<Code> {
        use Builtin::*;
        let is_place = |at: usize| args.get(at).is_some_and(|arg| arg.has(Traits::PLACE));
        Some(match (op, args) {
            (BagPlus | BagMinus, [a, b, otherwise]) => self.on_bags(op, [a, b, otherwise], cx),
            (Domain | Len | Cardinality | Head | Tail, [_]) if is_place(0) => self.by_key::<1>(op, args, span, cx),
            (Nth | Append | Concat, [_, _]) if is_place(0) => self.by_key::<2>(op, args, span, cx),
            (Merge, [_, _]) if is_place(0) || is_place(1) => self.by_key::<2>(op, args, span, cx),
            (Put, [_, _, _]) if is_place(0) => self.by_key::<3>(op, args, span, cx),
            _ => return None,
        })
    }

    fn by_key<const N: usize>(&mut self, op: Builtin, args: &[Term], span: Span, cx: Context) -> Code {
        let subject = args[0].span;
        let codes: [Code; N] = std::array::from_fn(|at| {
            if at == 0 || op == Builtin::Merge { self.lazy(&args[at], cx) } else { self.value(&args[at], cx) }
        });
        Code::new(move |m| {
            let mut args = [const { Value::Unset }; N];
            for (arg, code) in args.iter_mut().zip(&codes) {
                *arg = code.run(m)?;
            }
            if args.iter().any(Value::is_lazy) {
                if let (Builtin::Merge, [first, second]) = (op, &mut args[..]) {
                    force_one(m, first, second)?;
                }
                if let Some(result) = by_key(&mut m.packed, op, &args) {
                    return Ok(result);
                }
                for arg in &mut args {
                    *arg = m.force(std::mem::take(arg))?;
                }
            }
            m.primitive(op, &args)
                .map_err(|problem| if N < 3 { m.raise_about(*problem, span, subject) } else { m.raise(*problem, span) })
        })
    }

    fn on_bags(&mut self, op: Builtin, [a, b, otherwise]: [&Term; 3], cx: Context) -> Code {
        let (a, b, otherwise) = (self.lazy(a, cx), self.lazy(b, cx), self.value(otherwise, cx));
        Code::new(move |m| {
            let (mut bag, mut other) = (a.run(m)?, b.run(m)?);
            if op == Builtin::BagMinus {
                other = m.force(other)?;
            } else if !force_one(m, &mut bag, &mut other)? {
                std::mem::swap(&mut bag, &mut other);
            }
            let Some(changes) = copies(&other, if op == Builtin::BagPlus { 1 } else { -1 }) else {
                return otherwise.run(m);
            };
            match m.packed.with_copies(&bag, &changes) {
                Some(changed) => Ok(changed),
                None => with_copies(&m.force(bag)?, changes).map_or_else(|| otherwise.run(m), Ok),
            }
        })
    }

    /// `[x \in DOMAIN f \ S |-> f[x]]`, which takes keys out of `f`. Any other constructor is left as it is.
    pub fn removal(&mut self, binders: &[Binder], body: &Term, whole: Code, cx: Context) -> Code {
        if let [Binder { target: Assignee::One(slot), domain, .. }] = binders
            && let Some([all, removed]) = domain.as_op(Builtin::Difference)
            && let Some([function]) = all.as_op(Builtin::Domain)
            && let Some([applied, key]) = body.as_op(Builtin::Apply)
            && matches!(key.bare().form, Form::Slot(own, _) if own == *slot)
            && are_same(function, applied)
            && !domain.has(Traits::IMPURE)
        {
            let (function, removed) = (self.lazy(function, cx), self.value(removed, cx));
            return Code::new(move |m| {
                let function = function.run(m)?;
                if m.packed.is_collection(&function)
                    && let Some(Kind::Set(keys)) = removed.run(m)?.kind()
                {
                    let changes: Vec<_> = keys.iter().map(|key| (key.clone(), None)).collect();
                    if let Some(changed) = m.packed.with_entries(&function, &changes) {
                        return Ok(changed);
                    }
                }
                whole.run(m)
            });
        }
        whole
    }
}
