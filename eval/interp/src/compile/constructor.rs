//! Function constructors: built whole, evaluated at one key, or kept as code where the domain cannot be listed.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::Span;
use primed_value::{Kind, MapStyle, Problem, Rule, Value, function, set};

use super::binder::Domain;
use super::{Compiler, Context};
use crate::machine::code::{Code, Point, Test, Wanted};
use crate::machine::{Machine, Res, callback};
use crate::term::{Binder, Form, NO_SLOT, Quantifier, Term};

type KeyBinder = Box<dyn Fn(&mut Machine, &Value) -> Res<()>>;

impl Compiler<'_> {
    pub fn function(&mut self, term: &Term, binders: &[Binder], body: &Term, wanted: Wanted, cx: Context) -> Code {
        let (span, whole) = (term.span, term.clone());
        let style = self.m.world.map_style();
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
                    let point = m.compiler().point(&whole, cx);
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
                let function = m.packed.function_of_places(style, flat, values);
                return m.locate(function, span);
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
                let body = callback(|_, key| Ok(key.clone()));
                return Err(
                    m.raise_unlocated(*function::outside(&Kind::Rule(Box::new(Rule { domain, body })).into(), key))
                );
            }
            bind_key(m, &domains, key)
        };
        Some((Box::new(bind), body.clone(), binders.last().map_or(cx, |binder| cx.within(binder.target.slots()))))
    }

    /// For `[x \in S |-> e][k]`: a test that binds `x` and is then true, and `e` with its context.
    pub fn applied_body(&mut self, term: &Term, cx: Context) -> Option<(Test, Term, Context)> {
        let [function, key] = term.as_op(Builtin::Apply)? else { return None };
        let (bind, body, inner) = self.key_binder(function, cx)?;
        let (key, span) = (self.value(key, cx), term.span);
        let test = move |m: &mut Machine| {
            key.run(m).and_then(|key| bind(m, &key)).map(|()| true).map_err(|_| m.raise(Problem::Raised, span))
        };
        Some((Rc::new(test), body, inner))
    }

    /// Evaluates a function constructor at one key.
    pub fn point(&mut self, function: &Term, cx: Context) -> Point {
        let cached = (function.clone(), cx.detail);
        if let Some(point) = self.m.compiled.points.get(&cached) {
            return point.clone();
        }
        let cx = Context { repeats: Some(function.innermost().unwrap_or(NO_SLOT)), ..cx };
        let Some((bind, body, cx)) = self.key_binder(function, cx) else { return Rc::new(|_, key| Ok(key.clone())) };
        let body = self.value_in_loop(&body, cx);
        let point: Point = Rc::new(move |m, key| bind(m, key).and_then(|()| body.run(m)));
        self.m.compiled.points.insert(cached, point.clone());
        point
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
