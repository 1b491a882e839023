//! Code whose result may be a place or a patch, so that it reads no more of a packed state than it needs.

use std::cell::RefCell;
use std::rc::Rc;

use primed_model::{Builtin, MissingKey};
use primed_text::Span;
use primed_value::{Atom, Function, Kind, Problem, Value, deep, function, set, symbolic};

use super::{Compiler, Context};
use crate::machine::code::{Code, Wanted};
use crate::machine::{Doubt, Machine, Res};
use crate::term::{Clause, Form, Holds, Lifetime, Quantifier, Slot, Term, Traits};

impl Code {
    pub fn forced(self) -> Self {
        match self {
            Self::Run(run) => Self::new(move |m| run(m).and_then(|value| m.force(value))),
            plain => plain,
        }
    }
}

/// One application in a chain.
struct Link {
    key: Code,
    span: Span,
    subject: Span,
}

/// Where the function at the start of a chain can be looked at without copying it.
#[derive(Clone, Copy)]
enum Start {
    Var(usize),
    Slot(Slot),
    Computed,
}

#[inline(always)]
fn part_at<'a>(mut whole: &'a Value, keys: &[Value]) -> Option<&'a Value> {
    for key in keys {
        let view = Function::flat(whole)?;
        whole = view.values.get(view.position(key)?)?;
    }
    Some(whole)
}

/// A field of the record that a name is bound to, which is the commonest term in a loop over messages.
pub struct Field {
    slot: Slot,
    name: Atom,
    /// Where it was in the last record.
    position: std::cell::Cell<usize>,
}

impl Field {
    pub fn of(whole: &Term, key: &Term) -> Option<Self> {
        let (Form::Slot(slot, _), Form::Const(Value::Str(name))) = (&whole.bare().form, &key.form) else { return None };
        Some(Self { slot: *slot, name: *name, position: 0.into() })
    }

    /// `None` if the name is not bound to a plain record that has it.
    #[inline(always)]
    pub fn get<'a>(&self, m: &'a Machine) -> Option<&'a Value> {
        let Kind::Map(_, keys, values) = m.cell(self.slot).value.kind()? else { return None };
        let is_own = |key: &Value| matches!(key, Value::Str(name) if *name == self.name);
        if !keys.keys().get(self.position.get()).is_some_and(is_own) {
            self.position.set(keys.keys().iter().position(is_own)?);
        }
        values.get(self.position.get())
    }
}

fn follow(m: &mut Machine, mut value: Value, links: &[Link], keys: &[Value], wanted: Wanted) -> Res<Value> {
    for (link, key) in links.iter().zip(keys) {
        if value.is_lazy() {
            if let Some((_, part)) = m.packed.part_of(&value, key) {
                value = part;
                continue;
            }
            if let Some(Some(part)) = m.packed.entry(&value, key) {
                value = part;
                continue;
            }
            value = m.force(value)?;
        }
        value = function::apply(m, &value, key).map_err(|problem| m.raise_about(*problem, link.span, link.subject))?;
    }
    if wanted == Wanted::Value { m.force(value) } else { Ok(value) }
}

fn chain<const N: usize>(start: Start, base: Code, links: Vec<Link>, wanted: Wanted) -> Code {
    Code::new(move |m| {
        let computed = if matches!(start, Start::Computed) { base.run(m)? } else { Value::Unset };
        let mut keys = [const { Value::Unset }; N];
        for (key, link) in keys.iter_mut().zip(&links[..N]) {
            *key = link.key.run(m)?;
        }
        let whole = match start {
            Start::Var(variable) => &m.cur.values[variable],
            Start::Slot(slot) => &m.cell(slot).value,
            Start::Computed => &computed,
        };
        if let Value::Place(whole) = *whole {
            if let Some(part) = m.packed.place_at(whole, &keys) {
                return if wanted == Wanted::Value { m.force(Value::Place(part)) } else { Ok(Value::Place(part)) };
            }
        } else if let Some(part) = part_at(whole, &keys) {
            return Ok(part.clone());
        }
        let whole = if computed.is_unset() { base.run(m)? } else { computed };
        follow(m, whole, &links, &keys, wanted)
    })
}

struct Update {
    path: Vec<Code>,
    old: Option<Slot>,
    value: Code,
    span: Span,
    subject: Span,
    least_missing: RefCell<Option<Value>>,
}

impl Update {
    fn apply(&self, m: &mut Machine, base: Value, depth: usize) -> Res<Value> {
        let Some(key) = self.path.get(depth) else {
            if let Some(old) = self.old {
                m.bind(old, base);
            }
            return self.value.run(m);
        };
        let key = key.run(m)?;
        if base.is_lazy()
            && let Some((at, part)) = m.packed.part_of(&base, &key)
        {
            let part = self.apply(m, part, depth + 1)?;
            let changed = m.packed.with_part(&base, at, part);
            return m.locate(changed, self.span);
        }
        if base.is_lazy()
            && let Some(Some(part)) = m.packed.entry(&base, &key)
        {
            let part = self.apply(m, part, depth + 1)?;
            let part = m.force(part)?;
            return match m.packed.with_entry(&base, &key, part.clone()) {
                Some(changed) => Ok(changed),
                None => m.force(base).and_then(|base| m.locate(function::put(&base, &key, part), self.span)),
            };
        }
        let base = m.force(base)?;
        if let Some(Kind::Map(_, _, values) | Kind::Seq(_, values)) = base.kind()
            && values.len() < 128
            && let Some(at) = Function::of(&base).and_then(|view| view.position(&key))
        {
            let part = self.apply(m, values[at].clone(), depth + 1)?;
            return Ok(function::replace_at(&base, values, at, m.force(part)?));
        }
        match function::get(m, &base, &key) {
            Ok(Some(part)) => {
                let part = self.apply(m, part, depth + 1)?;
                let part = m.force(part)?;
                m.locate(function::put(&base, &key, part), self.span)
            }
            Ok(None) if m.world.model.rules.missing_key == MissingKey::ChangesNothing => {
                // A spec may rely on this in its every step, so only a lesser key is put into words again.
                if !m.run.quiet && self.least_missing.borrow().as_ref().is_none_or(|least| key < *least) {
                    self.least_missing.replace(Some(key.clone()));
                    m.doubt(
                        self.span,
                        Doubt::MissingKey { function: base.clone(), key, span: self.span, subject: self.subject },
                    );
                }
                Ok(base)
            }
            Ok(None) => Err(m.raise_about(Problem::NoKeyToUpdate { function: base, key }, self.span, self.subject)),
            Err(problem) => Err(m.raise_about(*problem, self.span, self.subject)),
        }
    }
}

impl Compiler<'_> {
    pub fn lazy(&mut self, term: &Term, cx: Context) -> Code {
        match term.has(Traits::PLACE) {
            false => self.value(term, cx),
            true if cx.hoists(term) => self.kept(term, term, Lifetime::Derived, Wanted::Lazy, cx),
            true => self.lazy_here(term, cx),
        }
    }

    pub fn lazy_here(&mut self, term: &Term, cx: Context) -> Code {
        deep(|| self.passing(term, Wanted::Lazy, cx).unwrap_or_else(|| self.lazy_of_form(term, cx)))
    }

    fn lazy_of_form(&mut self, term: &Term, cx: Context) -> Code {
        let span = term.span;
        match term.form {
            Form::Var(variable) => Code::new(move |m| m.current(variable, span)),
            Form::Next(variable) => Code::new(move |m| match &m.next.values[variable] {
                Value::Unset => Err(m.raise(Problem::Unset { variable, primed: !m.shifted }, span)),
                value => Ok(value.clone()),
            }),
            Form::Slot(slot, Holds::Anything) => Code::new(move |m| m.argument(slot)),
            Form::Call(ref call) => self.call(call, span, cx),
            Form::Except(ref base, ref clauses) => self.except(base, clauses, span, Wanted::Lazy, cx),
            Form::Op(Builtin::Apply, ref args) => self.application(&args[0], &args[1], span, Wanted::Lazy, cx),
            Form::Op(op @ (Builtin::Union | Builtin::Difference), ref args) => self.set_change(op, args, span, cx),
            Form::Bind(Quantifier::Function, ref binders, ref body) => {
                let whole = self.function(term, binders, body, Wanted::Lazy, cx);
                self.removal(binders, body, whole, cx)
            }
            Form::Op(op, ref args) if let Some(code) = self.on_collection(op, args, span, cx) => code,
            _ => self.value_here(term, cx),
        }
    }

    fn set_change(&mut self, op: Builtin, args: &[Term], span: Span, cx: Context) -> Code {
        let (first, second) = (self.lazy(&args[0], cx), self.lazy(&args[1], cx));
        Code::new(move |m| {
            let (mut base, mut other) = (first.run(m)?, second.run(m)?);
            if op == Builtin::Union && !m.packed.is_kept_by_element(&base) && m.packed.is_kept_by_element(&other) {
                std::mem::swap(&mut base, &mut other);
            }
            let other = m.force(other)?;
            if let Some(Kind::Set(items)) = other.kind()
                && let Some(changed) = m.packed.with_members(&base, items, op == Builtin::Union)
            {
                return Ok(changed);
            }
            let base = m.force(base)?;
            let result =
                if op == Builtin::Union { set::union(&base, &other) } else { set::difference(m, &base, &other) };
            m.locate(result, span)
        })
    }

    pub fn except(&mut self, base: &Term, clauses: &[Clause], span: Span, wanted: Wanted, cx: Context) -> Code {
        let subject = base.span;
        let updates: Vec<Update> = (clauses.iter())
            .map(|clause| {
                let old = clause.value.info.free.contains(&clause.old).then_some(clause.old);
                let value = match wanted {
                    Wanted::Lazy => self.lazy(&clause.value, cx),
                    Wanted::Value => self.value(&clause.value, cx),
                };
                Update {
                    path: self.values(&clause.path, cx),
                    old,
                    value,
                    span,
                    subject,
                    least_missing: RefCell::default(),
                }
            })
            .collect();
        let base = if wanted == Wanted::Lazy { self.lazy(base, cx) } else { self.value(base, cx) };
        Code::new(move |m| updates.iter().try_fold(base.run(m)?, |base, update| update.apply(m, base, 0)))
    }

    pub fn application(&mut self, whole: &Term, key: &Term, span: Span, wanted: Wanted, cx: Context) -> Code {
        if self.is_lazy() && matches!(whole.bare().form, Form::Bind(Quantifier::Function, ..)) {
            return self.application_at_point(whole, key, span, cx);
        }
        // A chain such as `f[a].b` is one closure.
        let mut links = vec![Link { key: self.value(key, cx), span, subject: whole.span }];
        let mut base = whole;
        while let Form::Op(Builtin::Apply, args) = &base.form
            && links.len() < 3
            && !cx.hoists(base)
            && !matches!(args[0].bare().form, Form::Bind(..))
        {
            links.insert(0, Link { key: self.value(&args[1], cx), span: base.span, subject: args[0].span });
            base = &args[0];
        }
        let start = match base.bare().form {
            Form::Var(variable) => Start::Var(variable),
            Form::Slot(slot, _) => Start::Slot(slot),
            _ => Start::Computed,
        };
        let base = self.lazy(base, cx);
        match links.len() {
            1 if let Some(field) = Field::of(whole, key) => {
                let general = chain::<1>(start, base, links, wanted);
                Code::new(move |m| match field.get(m) {
                    Some(value) => Ok(value.clone()),
                    None => general.run(m),
                })
            }
            1 => chain::<1>(start, base, links, wanted),
            2 => chain::<2>(start, base, links, wanted),
            _ => chain::<3>(start, base, links, wanted),
        }
    }

    /// `[x \in S |-> e][k]`, which TLC evaluates at `k` alone.
    fn application_at_point(&mut self, whole: &Term, key: &Term, span: Span, cx: Context) -> Code {
        const LARGEST_BUILT: usize = 1 << 12;
        let subject = whole.span;
        let (point, key) = (self.point(whole.bare(), cx), self.value(key, cx));
        let pointwise = move |m: &mut Machine, key: &Value| {
            point(m, key).map_err(|_| m.raise_about(Problem::Raised, span, subject))
        };
        let Form::Bind(_, binders, _) = &whole.bare().form else { return key };
        if !whole.is_constant() || whole.bare() == whole {
            return Code::new(move |m| key.run(m).and_then(|key| pointwise(m, &key)));
        }
        let domains: Vec<Code> = binders.iter().map(|binder| self.value(&binder.domain, cx)).collect();
        let whole = self.value(whole, cx);
        let build = move |m: &mut Machine| {
            let mut size = 1usize;
            for domain in &domains {
                size = size.saturating_mul(symbolic::size(&domain.run(m)?).small().unwrap_or(usize::MAX));
            }
            if size <= LARGEST_BUILT { whole.run(m).map(Some) } else { Ok(None) }
        };
        let built = Rc::new(std::cell::OnceCell::new());
        Code::new(move |m| {
            let key = key.run(m)?;
            if built.get().is_none() {
                let result = build(m);
                let function = m.catch(result)?.ok().flatten();
                built.get_or_init(|| function);
            }
            match built.get() {
                Some(Some(whole)) => {
                    function::apply(m, whole, &key).map_err(|problem| m.raise_about(*problem, span, subject))
                }
                _ => pointwise(m, &key),
            }
        })
    }
}
