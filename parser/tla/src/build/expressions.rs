//! Operands: everything in an expression but its operators.

use num_bigint::BigInt;
use primed_text::{Diagnostic, Span};

use super::Built;
use crate::ast::{Binding, Bound, Expr, ExprKind, Form, Name, Selector, SelectorKind, Update};
use crate::grammar::{Node, Rule, Stream};
use crate::{codes, lexer};

impl Stream<'_> {
    pub(super) fn primary(&self, node: &Node) -> Built<Expr> {
        let spelling = self.spelling(self.tokens[node.first]);
        let kind = match node.rule {
            Rule::reference | Rule::nonfix => self.reference(node)?,
            Rule::Number => {
                let (radix, digits) = lexer::radix(spelling).map_or((10, spelling), |radix| (radix, &spelling[2..]));
                ExprKind::Integer(BigInt::parse_bytes(digits.as_bytes(), radix).ok_or_else(|| self.malformed(node))?)
            }
            Rule::Decimal => ExprKind::Decimal,
            Rule::String => ExprKind::String(lexer::unquote(spelling)),
            Rule::At => ExprKind::Old,
            Rule::parenthesized => ExprKind::Parenthesized(Box::new(self.expression(self.child(node, 1)?)?)),
            Rule::conjunction => ExprKind::Form(Form::Conjunction, self.expressions(node)?),
            Rule::disjunction => ExprKind::Form(Form::Disjunction, self.expressions(node)?),
            Rule::conditional => ExprKind::If(self.expressions(node)?.try_into().map_err(|_| self.malformed(node))?),
            Rule::lambda => ExprKind::Lambda(self.names(node), self.body(node)?),
            Rule::label => ExprKind::Label(self.name(node), self.names(node).split_off(1), self.body(node)?),
            Rule::record => ExprKind::Record(self.fields(node)?),
            Rule::record_set => ExprKind::RecordSet(self.fields(node)?),
            Rule::let_in => self.let_in(node)?,
            Rule::case => self.case(node)?,
            Rule::quantified => self.quantified(node)?,
            Rule::fairness => self.fairness(node)?,
            Rule::braces => self.braces(node)?,
            Rule::angles if node.has(Rule::RAngleSub) => self.subscripted(Form::AngleAction, node)?,
            Rule::angles => ExprKind::Form(Form::Tuple, self.expressions(node)?),
            Rule::bracketed => self.bracketed(node)?,
            _ => return Err(self.malformed(node)),
        };
        Ok(Expr { kind, span: self.span(node) })
    }

    pub(super) fn expressions(&self, node: &Node) -> Built<Vec<Expr>> {
        node.all(Rule::expr).map(|child| self.expression(child)).collect()
    }

    pub(super) fn body(&self, node: &Node) -> Built<Box<Expr>> {
        self.expression(self.last(node)?).map(Box::new)
    }

    /// An expression, or an operator's bare symbol.
    pub(super) fn argument(&self, node: &Node) -> Built<Expr> {
        match node.rule {
            Rule::expr => self.expression(node),
            _ => Ok(Expr { kind: ExprKind::Apply(self.name(node), Vec::new()), span: self.span(node) }),
        }
    }

    fn arguments(&self, owner: &Node) -> Built<Vec<Expr>> {
        let parts = owner.find(Rule::arguments).map_or(&[][..], |arguments| &arguments.children);
        parts.iter().skip(1).step_by(2).map(|argument| self.argument(argument)).collect()
    }

    pub(super) fn field_name(&self, node: &Node) -> Name {
        Name { text: self.spelling(self.tokens[node.first]).to_owned(), span: self.span(node) }
    }

    fn fields(&self, node: &Node) -> Built<Vec<(Name, Expr)>> {
        Ok(node.all(Rule::Name).map(|name| self.field_name(name)).zip(self.expressions(node)?).collect())
    }

    fn reference(&self, node: &Node) -> Built<ExprKind> {
        let (name, args) = (self.name(node), self.arguments(node)?);
        if !node.has(Rule::selector) {
            return Ok(ExprKind::Apply(name, args));
        }
        let mut selectors = vec![Selector { kind: SelectorKind::Name(name.text), args, span: name.span }];
        for selector in node.all(Rule::selector) {
            let what = self.child(selector, 1)?;
            let kind = match what.rule {
                Rule::Number => SelectorKind::Operand(self.name(what).text.parse().unwrap_or(0)),
                Rule::LAngle => SelectorKind::Operand(1),
                Rule::RAngle => SelectorKind::Right,
                Rule::Colon => SelectorKind::Whole,
                Rule::At | Rule::arguments => SelectorKind::Body,
                _ => SelectorKind::Name(self.name(what).text),
            };
            selectors.push(Selector { kind, args: self.arguments(selector)?, span: self.span(what) });
        }
        Ok(ExprKind::Select(selectors))
    }

    fn let_in(&self, node: &Node) -> Built<ExprKind> {
        let units = node.children.iter().filter(|child| matches!(child.rule, Rule::definition | Rule::recursive));
        Ok(ExprKind::Let(units.map(|unit| self.unit(unit)).collect::<Built<_>>()?, self.body(node)?))
    }

    fn case(&self, node: &Node) -> Built<ExprKind> {
        let mut parts = self.expressions(node)?;
        let other = parts.pop_if(|_| node.has(Rule::Other)).map(Box::new);
        let mut parts = parts.into_iter();
        Ok(ExprKind::Case(std::iter::from_fn(|| parts.next().zip(parts.next())).collect(), other))
    }

    fn bounds(&self, node: &Node) -> Built<Vec<Bound>> {
        let bound = |node: &Node| {
            let domain = self.expressions(node)?.pop();
            Ok(Bound { names: self.names(node), is_tuple: node.has(Rule::LAngle), domain })
        };
        node.all(Rule::bound).map(bound).collect()
    }

    pub(super) fn function_bounds(&self, head: &Node) -> Built<Vec<Bound>> {
        let bounds = self.bounds(head)?;
        if bounds.iter().any(|bound| bound.domain.is_none()) {
            return Err(malformed_binder(self.span(head), "f[x \\in S] == ..."));
        }
        Ok(bounds)
    }

    fn quantified(&self, node: &Node) -> Built<ExprKind> {
        let bounds = self.bounds(node)?;
        let all_bounded = bounds.iter().all(|bound| bound.domain.is_some());
        let plain_names = matches!(&bounds[..], [Bound { is_tuple: false, domain: None, .. }]);
        let (binding, is_valid, shape) = match self.child(node, 0)?.rule {
            Rule::Forall => (Binding::Forall, all_bounded || plain_names, r"\A x \in S, y \in T : ..."),
            Rule::Exists => (Binding::Exists, all_bounded || plain_names, r"\E x \in S, y \in T : ..."),
            Rule::TemporalForall => (Binding::TemporalForall, plain_names, r"\AA x, y : ..."),
            Rule::TemporalExists => (Binding::TemporalExists, plain_names, r"\EE x, y : ..."),
            _ => {
                let is_single = matches!(&bounds[..], [only] if only.is_tuple || only.names.len() == 1);
                (Binding::Choose, is_single, r"CHOOSE x \in S : ...")
            }
        };
        if !is_valid {
            let written = node.all(Rule::bound).map(|bound| self.span(bound)).reduce(Span::to);
            return Err(malformed_binder(written.unwrap_or(self.span(node)), shape));
        }
        Ok(ExprKind::Bind(binding, bounds, self.body(node)?))
    }

    /// In `WF_vars(A)` the grammar reads `vars(A)` as a call, whose argument is taken back here.
    fn fairness(&self, node: &Node) -> Built<ExprKind> {
        let form = if node.has(Rule::Weak) { Form::WeakFairness } else { Form::StrongFairness };
        let mut subscript = self.primary(self.child(node, 1)?)?;
        let mut operands = self.arguments(node)?;
        let call = match &mut subscript.kind {
            ExprKind::Apply(name, args) => Some((name.span, args)),
            ExprKind::Select(selectors) => selectors.last_mut().map(|last| (last.span, &mut last.args)),
            _ => None,
        };
        if let Some((name, args)) = call.filter(|_| operands.is_empty()) {
            operands = std::mem::take(args);
            subscript.span.end = name.end;
        }
        if operands.len() != 1 {
            return Err(Diagnostic::error(codes::INCOMPLETE_EXPRESSION, "fairness takes a subscript and one action")
                .label(self.span(node), "here")
                .help("write `WF_vars(Action)`"));
        }
        operands.push(subscript);
        Ok(ExprKind::Form(form, operands))
    }

    fn subscripted(&self, form: Form, node: &Node) -> Built<ExprKind> {
        let mut operands = self.expressions(node)?;
        if operands.len() != 1 {
            return Err(self.malformed(node).help("write `<<Action>>_vars`"));
        }
        operands.push(self.primary(self.last(node)?)?);
        Ok(ExprKind::Form(form, operands))
    }

    fn braces(&self, node: &Node) -> Built<ExprKind> {
        const SHAPE: &str = r"{x \in S : condition}` or `{expression : x \in S, y \in T}";
        let mut head = self.expressions(node)?;
        let Some(colon) = node.children.iter().position(|child| child.rule == Rule::Colon) else {
            return Ok(ExprKind::Form(Form::Set, head));
        };
        let mut tail = head.split_off(colon / 2);
        let Ok([mut first]) = <[Expr; 1]>::try_from(head) else { return Err(malformed_binder(self.span(node), SHAPE)) };
        if tail.len() == 1
            && let Some(bound) = take_bound(&mut first)
        {
            return Ok(ExprKind::Bind(Binding::Filter, vec![bound], Box::new(tail.remove(0))));
        }
        Ok(ExprKind::Bind(Binding::SetMap, into_bounds(tail, SHAPE)?, Box::new(first)))
    }

    fn bracketed(&self, node: &Node) -> Built<ExprKind> {
        Ok(match self.child(node, 2)?.rule {
            Rule::RBracketSub => self.subscripted(Form::BoxAction, node)?,
            Rule::Arrow => ExprKind::Form(Form::FunctionSet, self.expressions(node)?),
            Rule::Except => {
                let base = Box::new(self.expression(self.child(node, 1)?)?);
                ExprKind::Except(base, node.all(Rule::update).map(|update| self.update(update)).collect::<Built<_>>()?)
            }
            _ => {
                let mut parts = self.expressions(node)?;
                let body = parts.pop().ok_or_else(|| self.malformed(node))?;
                let bounds = into_bounds(parts, r"[x \in S |-> value]` or `[field |-> value]")?;
                ExprKind::Bind(Binding::Function, bounds, Box::new(body))
            }
        })
    }

    fn update(&self, node: &Node) -> Built<Update> {
        let key = |step: &Node| {
            let mut indices = self.expressions(step)?;
            let kind = match indices.len() {
                0 => ExprKind::String(self.field_name(self.last(step)?).text),
                1 => return Ok(indices.remove(0)),
                _ => ExprKind::Form(Form::Tuple, indices),
            };
            Ok(Expr { kind, span: self.span(step) })
        };
        let steps = node.children.iter().filter(|child| matches!(child.rule, Rule::index | Rule::field));
        Ok(Update { path: steps.map(key).collect::<Built<_>>()?, value: *self.body(node)? })
    }
}

fn malformed_binder(span: Span, shape: &str) -> Diagnostic {
    Diagnostic::error(codes::MALFORMED_BINDER, "this does not bind names in a way that is allowed here")
        .label(span, "expected a name and the set that it ranges over")
        .help(format!("write `{shape}`"))
}

fn plain_name(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::Apply(name, args) if args.is_empty() && !matches!(&*name.text, "TRUE" | "FALSE") => {
            Some(name.clone())
        }
        _ => None,
    }
}

/// Reads `x \in S` or `<<x, y>> \in S` as a binder. Anything else is left as it is.
fn take_bound(expr: &mut Expr) -> Option<Bound> {
    let ExprKind::Apply(operator, operands) = &mut expr.kind else { return None };
    let (names, is_tuple) = match &operands[..] {
        _ if operator.text != r"\in" => return None,
        [Expr { kind: ExprKind::Form(Form::Tuple, parts), .. }, _] if !parts.is_empty() => {
            (parts.iter().map(plain_name).collect::<Option<_>>()?, true)
        }
        [single, _] => (vec![plain_name(single)?], false),
        _ => return None,
    };
    Some(Bound { names, is_tuple, domain: operands.pop() })
}

fn into_bounds(parts: Vec<Expr>, shape: &str) -> Built<Vec<Bound>> {
    let mut bounds = Vec::new();
    let mut waiting: Vec<Name> = Vec::new();
    for mut part in parts {
        match take_bound(&mut part) {
            Some(mut bound) if !bound.is_tuple || waiting.is_empty() => {
                bound.names.splice(0..0, waiting.drain(..));
                bounds.push(bound);
            }
            _ => waiting.push(plain_name(&part).ok_or_else(|| malformed_binder(part.span, shape))?),
        }
    }
    waiting.first().map_or(Ok(bounds), |name| Err(malformed_binder(name.span, shape)))
}
