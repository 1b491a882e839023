//! Names with their arguments, and operators passed as arguments.

use primed_model::Builtin;
use primed_text::{Diagnostic, Origin, Span};
use primed_tla_parser::ast::{Expr, ExprKind, Name, Selector, SelectorKind};

use super::{Resolver, count, language};
use crate::codes;
use crate::tree::{EntityId, EntityKind, NodeId, NodeKind, Path, Reference};

/// Library modules write `__Len(s)` for the primitive `Len`.
const PRIMITIVE_PREFIX: &str = "__";

/// One part of `I(x)!Op(y)!2`.
pub struct Step<'a> {
    pub what: What<'a>,
    pub args: &'a [Expr],
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    Name(&'a str),
    Position(&'a SelectorKind),
}

impl<'a> Step<'a> {
    pub fn named(name: &'a Name, args: &'a [Expr]) -> Self {
        Self { what: What::Name(&name.text), args, span: name.span }
    }

    pub fn all(selectors: &'a [Selector]) -> Vec<Self> {
        let step = |Selector { kind, args, span }: &'a Selector| {
            let what = if let SelectorKind::Name(name) = kind { What::Name(name) } else { What::Position(kind) };
            Self { what, args, span: *span }
        };
        selectors.iter().map(step).collect()
    }

    pub fn name(&self) -> Option<&'a str> {
        if let What::Name(name) = self.what { Some(name) } else { None }
    }
}

/// Where a reference is passed as an operator, the parameters that stand for the arguments that it leaves out.
pub type Open = Option<Vec<EntityId>>;

impl Resolver<'_> {
    /// A value if `arity` is 0, and otherwise an operator, which always becomes a lambda.
    pub(super) fn operand(&mut self, expr: &Expr, arity: usize) -> NodeId {
        let span = expr.span;
        match &expr.kind {
            _ if arity == 0 => self.expression(expr),
            ExprKind::Parenthesized(inner) => self.operand(inner, arity),
            ExprKind::Apply(name, args) => self.reference(&[Step::named(name, args)], arity, span),
            ExprKind::Select(selectors) => self.reference(&Step::all(selectors), arity, span),
            ExprKind::Lambda(params, body) if params.len() == arity => {
                let kind = self.scoped(span, |this| {
                    let params = params.iter().map(|name| this.declare_local(name, 0, EntityKind::Parameter)).collect();
                    NodeKind::Lambda(params, this.expression(body))
                });
                self.node(kind, span)
            }
            ExprKind::Lambda(params, _) => self.wrong_operator(arity, params.len(), span),
            _ => self.wrong_operator(arity, 0, span),
        }
    }

    fn wrong_operator(&mut self, wanted: usize, found: usize, span: Span) -> NodeId {
        let message = format!("an operator of {} is needed here", count(wanted, "argument"));
        let params: Vec<String> = (1..=wanted).map(|number| format!("x{number}")).collect();
        let error = Diagnostic::error(codes::EXPECTED_OPERATOR, message)
            .label(span, format!("this takes {}", count(found, "argument")));
        self.report(
            error.help(format!("give an operator's name without arguments, or `LAMBDA {} : ...`", params.join(", "))),
        );
        self.invalid(span)
    }

    /// For a parameter whose own arity is not known: the arity that the argument has.
    fn apparent_arity(&self, expr: &Expr) -> usize {
        match &expr.kind {
            ExprKind::Lambda(params, _) => params.len(),
            ExprKind::Apply(name, args) if args.is_empty() => {
                let defined = self.scope.names.get(&name.text).map(|target| self.spec[target.entity].arity);
                defined.or(language::canonical_arity(&name.text)).unwrap_or(0)
            }
            _ => 0,
        }
    }

    fn unchecked_arguments(&mut self, args: &[Expr]) -> Vec<NodeId> {
        args.iter().map(|arg| self.operand(arg, self.apparent_arity(arg))).collect()
    }

    pub(super) fn reference(&mut self, steps: &[Step], arity: usize, span: Span) -> NodeId {
        let mut open: Open = (arity > 0).then(Vec::new);
        let Some(kind) = self.follow(steps, &mut open) else { return self.invalid(span) };
        let node = self.node(kind, span);
        match open {
            None => node,
            Some(params) if params.len() == arity => self.node(NodeKind::Lambda(params, node), span),
            Some(params) => self.wrong_operator(arity, params.len(), span),
        }
    }

    fn follow(&mut self, steps: &[Step], open: &mut Open) -> Option<NodeKind> {
        let (mut step, mut rest) = steps.split_first()?;
        let name = step.name()?;
        if rest.is_empty() {
            if let Some(arity) = language::canonical_arity(name) {
                return Some(language::apply(name, self.arguments(step, &vec![0; arity], None, open)?));
            }
            if let Some((operator, arity)) =
                Builtin::of_ctl(name).filter(|_| self.scope.is_ctl && !step.args.is_empty())
            {
                return Some(NodeKind::Builtin(operator, self.arguments(step, &vec![0; arity], None, open)?));
            }
            if let Some(primitive) = self.primitive(name, step.span) {
                return Some(NodeKind::Builtin(primitive, self.unchecked_arguments(step.args)));
            }
            if step.args.is_empty() && self.is_model_value(name, step.span) {
                return Some(NodeKind::ModelValue(name.to_owned()));
            }
        }
        let Some(mut target) = self.lookup(name, step.span) else {
            self.unchecked_arguments(step.args);
            return None;
        };
        let mut path = Path::new();
        loop {
            path.extend(target.via.iter().map(|instance| (*instance, Vec::new())));
            let entity = target.entity;
            if !rest.is_empty()
                && self.scope.excused.contains(&self.spec[entity].name)
                && self.spec[entity].definition().is_some()
            {
                return None;
            }
            let args = self.entity_arguments(entity, step, open)?;
            match (&self.spec[entity].kind, rest.split_first()) {
                (EntityKind::Instance(instance), Some((member, after))) => {
                    path.push((*instance, args));
                    target = self.member(self.spec[*instance].module, member)?;
                    (step, rest) = (member, after);
                }
                (EntityKind::Instance(_), None) => {
                    let name = &self.spec[entity].name;
                    let error = Diagnostic::error(
                        codes::NOT_A_VALUE,
                        format!("`{name}` is an instance of a module, not a value"),
                    );
                    self.reject(error.help(format!("name one of its definitions: `{name}!Definition`")), step.span);
                    return None;
                }
                (_, None) => return Some(NodeKind::Reference(Reference { path, entity, args })),
                (_, Some(_)) => return self.select(Reference { path, entity, args }, rest, open),
            }
        }
    }

    fn primitive(&self, name: &str, span: Span) -> Option<Builtin> {
        name.strip_prefix(PRIMITIVE_PREFIX).filter(|_| self.origin(span) == Origin::Library)?.parse().ok()
    }

    fn is_model_value(&mut self, name: &str, span: Span) -> bool {
        let is_known = self.origin(span) == Origin::Argument && self.model_values.contains(name);
        let is_model_value = match &self.scope.assigning {
            Some(constant) if constant == name => true,
            None if !is_known => false,
            _ => !self.scope.names.contains_key(name) && self.implicit(name, span).is_none(),
        };
        self.model_values.extend(is_model_value.then(|| name.to_owned()));
        is_model_value
    }

    pub(super) fn entity_arguments(&mut self, entity: EntityId, step: &Step, open: &mut Open) -> Option<Vec<NodeId>> {
        let arity = self.spec[entity].arity;
        let params = match &self.spec[entity].kind {
            EntityKind::Definition(definition) => &definition.params[..],
            EntityKind::Instance(instance) => &self.spec[*instance].params,
            _ => &[],
        };
        let is_only_announced = self.spec[entity].definition().is_some() && params.len() != arity;
        if is_only_announced && step.args.len() == arity {
            return Some(self.unchecked_arguments(step.args));
        }
        let arities: Vec<usize> =
            (0..arity).map(|at| params.get(at).map_or(0, |param| self.spec[*param].arity)).collect();
        self.arguments(step, &arities, Some(entity), open)
    }

    /// `arities` has an entry for each parameter.
    pub(super) fn arguments(
        &mut self,
        step: &Step,
        arities: &[usize],
        callee: Option<EntityId>,
        open: &mut Open,
    ) -> Option<Vec<NodeId>> {
        if step.args.len() == arities.len() {
            return Some(step.args.iter().zip(arities).map(|(arg, arity)| self.operand(arg, *arity)).collect());
        }
        if let Some(params) = open.as_mut().filter(|_| step.args.is_empty() && arities.iter().all(|arity| *arity == 0))
        {
            let fresh = |_| {
                let name = Name { text: format!("x{}", params.len() + 1), span: step.span };
                let param = self.entity(&name, 0, EntityKind::Parameter);
                params.push(param);
                self.local(param, step.span)
            };
            return Some(arities.iter().map(fresh).collect());
        }
        let name = step.name().unwrap_or("!");
        let given = if step.args.is_empty() { "none".to_owned() } else { step.args.len().to_string() };
        let message = format!("`{name}` takes {}, but is given {given}", count(arities.len(), "argument"));
        let mut error = Diagnostic::error(codes::WRONG_ARITY, message).label(step.span, "used here");
        let mut params = vec!["_"; arities.len()];
        if let Some(callee) = callee.map(|callee| &self.spec[callee]) {
            error = error.label(callee.span, "defined here");
            let named = callee.definition().into_iter().flat_map(|definition| &definition.params);
            params.iter_mut().zip(named).for_each(|(shown, param)| *shown = &self.spec[*param].name);
        }
        let help = match arities {
            [] => format!("a function is applied with square brackets: `{name}[x]`"),
            _ => format!("write `{name}({})`", params.join(", ")),
        };
        self.report(error.help(help));
        None
    }
}
