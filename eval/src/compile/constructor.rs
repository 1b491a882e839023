//! Function constructors: built whole, evaluated at one key, or kept as code where the domain cannot be listed.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;

use super::{Code, Context, Domain, Test, Wanted};
use crate::fault::Problem;
use crate::machine::{Cell, Machine, Res};
use crate::term::{Binder, Form, Quantifier, Slot, Term, Traits};
use crate::value::{Callback, Kind, MapStyle, Rule, Value, function, set};

type KeyBinder = Box<dyn Fn(&mut Machine, &Value) -> Res<()>>;

impl Machine {
    pub(super) fn function(
        &mut self,
        term: &Term,
        binders: &[Binder],
        body: &Term,
        wanted: Wanted,
        cx: Context,
    ) -> Code {
        let (span, whole) = (term.span, term.clone());
        let style = if self.is_quint() { MapStyle::Map } else { MapStyle::Function };
        let keys = self.keys(binders, span, cx);
        let domains: Vec<Domain> = binders.iter().map(|binder| self.domain(binder, None, cx)).collect();
        let inner = binders.last().map_or(cx, |binder| cx.within(binder.target.slots()));
        let code = if wanted == Wanted::Lazy { self.lazy(body, inner) } else { self.value(body, inner) };
        let body = self.with_memo(body, code, inner);
        Code::new(move |m| {
            let keys = keys.run(m)?;
            let flat = match set::require(&keys).and_then(Value::flat) {
                Ok(_) if std::mem::take(&mut m.delays_function) => Err(Box::new(Problem::Unlistable(keys.clone()))),
                flat => flat,
            };
            let flat = match flat {
                Ok(flat) => flat,
                Err(problem) if style == MapStyle::Function && matches!(*problem, Problem::Unlistable(_)) => {
                    let point = m.point(&whole, cx);
                    return Ok(
                        Kind::Rule(Box::new(Rule { domain: keys.clone(), body: m.capture(&whole, point)? })).into()
                    );
                }
                Err(problem) => return Err(m.raise(*problem, span)),
            };
            let items = m.locate(set::items(flat), span)?;
            let mut values = Vec::with_capacity(items.len());
            for key in items {
                bind_key(m, &domains, key)?;
                values.push(body.run(m)?);
            }
            if values.iter().any(Value::is_lazy) {
                return Ok(m.function_of_places(style, flat, values));
            }
            Ok(function::over(style, flat, values))
        })
    }

    fn keys(&mut self, binders: &[Binder], span: Span, cx: Context) -> Code {
        match binders {
            [only] => self.value(&only.domain, cx),
            _ => {
                let domains: Vec<Term> = binders.iter().map(|binder| binder.domain.clone()).collect();
                self.value(&Term::op(Builtin::Product, domains, span), cx)
            }
        }
    }

    /// Code that binds the names of a function constructor to a key, and the body with its context.
    fn key_binder(&mut self, function: &Term, cx: Context) -> Option<(KeyBinder, Term, Context)> {
        let Form::Bind(Quantifier::Function, binders, body) = &function.bare().form else { return None };
        let keys = self.keys(binders, function.span, cx);
        let domains: Vec<Domain> = binders.iter().map(|binder| self.domain(binder, None, cx)).collect();
        let bind = move |m: &mut Machine, key: &Value| {
            let domain = keys.run(m)?;
            if !set::contains(m, &domain, key).map_err(|problem| m.raise_unlocated(*problem))? {
                let body = Rc::new(|_: &mut Machine, key: &Value| Ok(key.clone()));
                return Err(
                    m.raise_unlocated(*function::outside(&Kind::Rule(Box::new(Rule { domain, body })).into(), key))
                );
            }
            bind_key(m, &domains, key)
        };
        Some((Box::new(bind), body.clone(), binders.last().map_or(cx, |binder| cx.within(binder.target.slots()))))
    }

    /// For `[x \in S |-> e][k]`: a test that binds `x` and is then true, and `e` with its context.
    pub(super) fn applied_body(&mut self, term: &Term, cx: Context) -> Option<(Test, Term, Context)> {
        let [function, key] = term.as_op(Builtin::Apply)? else { return None };
        let (bind, body, inner) = self.key_binder(function, cx)?;
        let (key, span) = (self.value(key, cx), term.span);
        let test = move |m: &mut Machine| {
            key.run(m).and_then(|key| bind(m, &key)).map(|()| true).map_err(|_| m.raise(Problem::Raised, span))
        };
        Some((Rc::new(test), body, inner))
    }

    /// Evaluates a function constructor at one key.
    pub(super) fn point(&mut self, function: &Term, cx: Context) -> Callback {
        let cached = (function.clone(), cx.detail);
        if let Some(point) = self.compiled.points.get(&cached) {
            return point.clone();
        }
        let cx = Context { repeats: Some(function.innermost().unwrap_or(crate::machine::NO_SLOT)), ..cx };
        let Some((bind, body, cx)) = self.key_binder(function, cx) else { return Rc::new(|_, key| Ok(key.clone())) };
        let body = self.value_in_loop(&body, cx);
        let point: Callback = Rc::new(move |m, key| bind(m, key).and_then(|()| body.run(m)));
        self.compiled.points.insert(cached, point.clone());
        point
    }

    /// Lets code of `term` run later, with the names and the state that it has now.
    pub(super) fn capture(&mut self, term: &Term, code: Callback) -> Res<Callback> {
        let mut cells = Vec::new();
        for slot in &term.info.free {
            let mut cell = self.cell(*slot).clone();
            if cell.value.is_lazy() {
                cell = Cell { value: self.force(cell.value)?, stamps: [self.tick(), 0, 0] };
            }
            cells.push((*slot, cell));
        }
        let mut sides = None;
        if term.has(Traits::STATE | Traits::NEXT) {
            let mut kept = [self.cur.clone(), self.next.clone()];
            for side in &mut kept {
                for value in side.values.iter_mut().filter(|value| value.is_lazy()) {
                    side.stamp = self.tick();
                    *value = self.force(value.clone())?;
                }
            }
            sides = Some(kept);
        }
        Ok(Rc::new(move |m, argument| {
            let swap = |m: &mut Machine, cells: &mut [(Slot, Cell)], sides: &mut Option<[_; 2]>| {
                cells.iter_mut().for_each(|(slot, cell)| std::mem::swap(m.cell_mut(*slot), cell));
                if let Some([cur, next]) = sides {
                    std::mem::swap(&mut m.cur, cur);
                    std::mem::swap(&mut m.next, next);
                }
            };
            let (mut cells, mut sides) = (cells.clone(), sides.clone());
            swap(m, &mut cells, &mut sides);
            let stage = m.packed.suspend();
            let result = crate::deep(|| code(m, argument));
            m.packed.resume(stage);
            swap(m, &mut cells, &mut sides);
            result
        }))
    }
}

fn bind_key(m: &mut Machine, domains: &[Domain], key: &Value) -> Res<()> {
    match (domains, function::sequence(key)) {
        ([only], _) => only.bind(m, key.clone()),
        (_, parts) => {
            let parts = parts.map_or(&[][..], |(_, parts)| parts);
            domains.iter().zip(parts).try_for_each(|(domain, part)| domain.bind(m, part.clone()))
        }
    }
}
