//! Moves the spans of a tree, for text that was generated from another.

use primed_text::Span;

use crate::ast::{Body, Bound, Expr, ExprKind, Hypothesis, Instance, Module, Name, Signature, Unit};
use crate::with_stack;

type Map<'a> = &'a dyn Fn(Span) -> Span;

impl Module {
    pub fn map_spans(&mut self, map: Map) {
        self.span = map(self.span);
        names(self.extends.iter_mut().chain([&mut self.name]), map);
        self.units.iter_mut().for_each(|unit| unit.map_spans(map));
    }
}

impl Unit {
    /// Its text, or the first name in it.
    pub fn place(&self) -> Option<Span> {
        match self {
            Self::Constants(list) | Self::Variables(list) | Self::Recursive(list) => Some(list.first()?.name.span),
            Self::Definition(_, definition) => Some(definition.span),
            Self::Instance(_, instance) => Some(instance.span),
            Self::Assumption(fact) | Self::Axiom(fact) | Self::Theorem(fact) => Some(fact.span),
            Self::Module(module) => Some(module.span),
            Self::Broken(names) => Some(names.first()?.span),
        }
    }

    pub fn map_spans(&mut self, map: Map) {
        match self {
            Self::Constants(list) | Self::Variables(list) | Self::Recursive(list) => signatures(list, map),
            Self::Definition(_, definition) => {
                (definition.head, definition.span) = (map(definition.head), map(definition.span));
                names([&mut definition.name], map);
                signatures(&mut definition.params, map);
                match &mut definition.body {
                    Body::Operator(body) => exprs([body], map),
                    Body::Function(bounds, body) => binder(bounds, body, map),
                    Body::Instance(inner) => instance(inner, map),
                }
            }
            Self::Instance(_, inner) => instance(inner, map),
            Self::Assumption(fact) | Self::Axiom(fact) | Self::Theorem(fact) => {
                fact.span = map(fact.span);
                names(&mut fact.name, map);
                exprs([&mut fact.body], map);
            }
            Self::Module(module) => module.map_spans(map),
            Self::Broken(list) => names(list, map),
        }
    }
}

fn names<'a>(list: impl IntoIterator<Item = &'a mut Name>, map: Map) {
    list.into_iter().for_each(|name| name.span = map(name.span));
}

fn signatures(list: &mut [Signature], map: Map) {
    names(list.iter_mut().map(|signature| &mut signature.name), map);
}

fn named(list: &mut [(Name, Expr)], map: Map) {
    for (name, value) in list {
        names([name], map);
        exprs([value], map);
    }
}

fn instance(instance: &mut Instance, map: Map) {
    instance.span = map(instance.span);
    names([&mut instance.module], map);
    named(&mut instance.substitutions, map);
}

fn binder(bounds: &mut [Bound], body: &mut Expr, map: Map) {
    for bound in bounds {
        names(&mut bound.names, map);
        exprs(&mut bound.domain, map);
    }
    exprs([body], map);
}

fn exprs<'a>(list: impl IntoIterator<Item = &'a mut Expr>, map: Map) {
    list.into_iter().for_each(|each| with_stack(|| expr(each, map)));
}

fn expr(expr: &mut Expr, map: Map) {
    expr.span = map(expr.span);
    match &mut expr.kind {
        ExprKind::Integer(_) | ExprKind::Decimal | ExprKind::String(_) | ExprKind::Old => {}
        ExprKind::Apply(name, args) => {
            names([name], map);
            exprs(args, map);
        }
        ExprKind::Select(selectors) => {
            for selector in selectors {
                selector.span = map(selector.span);
                exprs(&mut selector.args, map);
            }
        }
        ExprKind::Parenthesized(inner) => exprs([&mut **inner], map),
        ExprKind::Form(_, operands) => exprs(operands, map),
        ExprKind::Index(function, indices) => exprs(indices.iter_mut().chain([&mut **function]), map),
        ExprKind::Field(record, field) => {
            names([field], map);
            exprs([&mut **record], map);
        }
        ExprKind::If(parts) => exprs(parts.iter_mut(), map),
        ExprKind::Case(arms, other) => {
            exprs(arms.iter_mut().flat_map(|(guard, value)| [guard, value]).chain(other.as_deref_mut()), map);
        }
        ExprKind::Let(units, body) => {
            units.iter_mut().for_each(|unit| unit.map_spans(map));
            exprs([&mut **body], map);
        }
        ExprKind::Bind(_, bounds, body) => binder(bounds, body, map),
        ExprKind::Lambda(params, body) => {
            names(params, map);
            exprs([&mut **body], map);
        }
        ExprKind::Label(name, params, body) => {
            names(params.iter_mut().chain([name]), map);
            exprs([&mut **body], map);
        }
        ExprKind::Record(fields) | ExprKind::RecordSet(fields) => named(fields, map),
        ExprKind::Except(base, updates) => {
            let parts = updates.iter_mut().flat_map(|update| update.path.iter_mut().chain([&mut update.value]));
            exprs(parts.chain([&mut **base]), map);
        }
        ExprKind::Sequent(hypotheses, goal) => {
            for hypothesis in hypotheses {
                match hypothesis {
                    Hypothesis::New(signature, domain) => {
                        names([&mut signature.name], map);
                        exprs(domain, map);
                    }
                    Hypothesis::Fact(fact) => exprs([fact], map),
                }
            }
            exprs([&mut **goal], map);
        }
    }
}
