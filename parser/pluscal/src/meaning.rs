//! Tells whether two translations mean the same, whichever version of a translator laid them out.
//!
//! Each definition is written in a normal form. It has no parentheses, no nested conjunctions or disjunctions, no
//! `TRUE` as a conjunct, and no place in the message of an `assert`. The unchanged variables come last, in order.

use std::collections::BTreeMap;

use primed_text::Span;
use primed_tla_parser::ast::{Body, Bound, Expr, ExprKind, Form, Hypothesis, Instance, Signature, Unit};
use primed_tla_parser::with_stack;

pub const TERMINATING: &str = "Terminating";
pub const TERMINATION: &str = "Termination";

/// Everything that a translation declares, by its name. What has no name goes by its normal form.
pub struct Meaning(pub BTreeMap<String, Entry>);

pub struct Entry {
    pub sort: Sort,
    /// The normal form.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Variable,
    Constant,
    Definition,
    Nameless,
}

impl Meaning {
    pub fn of(units: &[Unit]) -> Self {
        let terminating = units.iter().find_map(|unit| match unit {
            Unit::Definition(_, found) if found.name.text == TERMINATING => Some(&found.body),
            _ => None,
        });
        let mut entries = BTreeMap::new();
        for unit in units {
            let mut normal = Normal { text: String::new(), terminating: None };
            match unit {
                Unit::Variables(names) | Unit::Constants(names) => {
                    let sort = if matches!(unit, Unit::Variables(_)) { Sort::Variable } else { Sort::Constant };
                    entries.extend(names.iter().map(|Signature { name, .. }| {
                        (name.text.clone(), Entry { sort, text: String::new(), span: name.span })
                    }));
                }
                Unit::Definition(_, found) => {
                    match (&*found.name.text, &found.body) {
                        ("vars", Body::Operator(list)) if let Some(mut names) = variables(list) => {
                            names.sort_unstable();
                            normal.text = names.join(",");
                        }
                        (name, _) => {
                            // Older translators wrote it out in `Next`.
                            normal.terminating = terminating.filter(|_| name == "Next");
                            normal.unit(unit);
                        }
                    }
                    entries.insert(
                        found.name.text.clone(),
                        Entry { sort: Sort::Definition, text: normal.text, span: found.name.span },
                    );
                }
                _ => {
                    normal.unit(unit);
                    entries.extend(
                        unit.place()
                            .map(|span| (normal.text, Entry { sort: Sort::Nameless, text: String::new(), span })),
                    );
                }
            }
        }
        Self(entries)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn agrees_on(&self, other: &Self, name: &str) -> bool {
        let [ours, theirs] = [self, other].map(|side| side.0.get(name).map(|entry| (entry.sort, &entry.text)));
        ours == theirs
    }

    /// The names that differ. Some versions define `Terminating` and `Termination` where others do not.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let names = self.0.keys().chain(other.0.keys().filter(|name| !self.has(name)));
        let is_optional =
            |name: &str| [TERMINATING, TERMINATION].contains(&name) && !(self.has(name) && other.has(name));
        names.filter(|name| !self.agrees_on(other, name) && !is_optional(name)).cloned().collect()
    }
}

struct Normal<'a> {
    text: String,
    terminating: Option<&'a Body>,
}

impl<'a> Normal<'a> {
    fn put(&mut self, word: impl std::fmt::Display) {
        self.text += &format!("{word} ");
    }

    fn unit(&mut self, unit: &'a Unit) {
        match unit {
            Unit::Definition(visibility, found) => {
                self.put(format_args!("{visibility:?} {}", found.name.text));
                self.signatures(&found.params);
                match &found.body {
                    Body::Operator(body) => self.expr(body),
                    Body::Function(bounds, body) => self.bound("function", bounds, body),
                    Body::Instance(instance) => self.instance(instance),
                }
            }
            Unit::Constants(names) | Unit::Variables(names) | Unit::Recursive(names) => self.signatures(names),
            Unit::Instance(_, instance) => self.instance(instance),
            Unit::Assumption(fact) => self.node("ASSUME", [&fact.body]),
            Unit::Axiom(fact) | Unit::Theorem(fact) => self.node("THEOREM", [&fact.body]),
            Unit::Module(module) => module.units.iter().for_each(|unit| self.unit(unit)),
            Unit::Broken(_) => self.put("broken"),
        }
    }

    fn signatures(&mut self, signatures: &[Signature]) {
        signatures.iter().for_each(|Signature { name, arity }| self.put(format_args!("{}/{arity}", name.text)));
    }

    fn instance(&mut self, instance: &'a Instance) {
        self.put(format_args!("INSTANCE {}", instance.module.text));
        instance.substitutions.iter().for_each(|(name, value)| self.node(&name.text, [value]));
    }

    fn node(&mut self, head: impl std::fmt::Display, operands: impl IntoIterator<Item = &'a Expr>) {
        self.put(format_args!("({head}"));
        operands.into_iter().for_each(|operand| self.expr(operand));
        self.put(')');
    }

    fn bound(&mut self, head: impl std::fmt::Debug, bounds: &'a [Bound], body: &'a Expr) {
        self.put(format_args!("{head:?}"));
        for Bound { names, is_tuple, domain } in bounds {
            let names: Vec<&str> = names.iter().map(|name| &*name.text).collect();
            self.node(format_args!("bound {is_tuple} {names:?}"), domain);
        }
        self.node("body", [body]);
    }

    fn expr(&mut self, expr: &'a Expr) {
        with_stack(|| self.expr_here(bare(expr)));
    }

    fn expr_here(&mut self, expr: &'a Expr) {
        if operands(expr, Form::Conjunction).is_some() || unchanged(expr).is_some() {
            return self.conjunction(expr);
        }
        match &expr.kind {
            _ if operands(expr, Form::Disjunction).is_some() => self.node(r"\/", flattened(expr, Form::Disjunction)),
            ExprKind::Apply(name, _)
                if let Some(Body::Operator(body)) = self.terminating.filter(|_| name.text == TERMINATING) =>
            {
                let outer = self.terminating.take();
                self.expr(body);
                self.terminating = outer;
            }
            ExprKind::Apply(name, args) => {
                let is_place = |arg: &&Expr| matches!(&arg.kind, ExprKind::String(text) if text.starts_with("Failure of assertion at "));
                self.node(&name.text, args.iter().filter(|arg| name.text != "Assert" || !is_place(arg)));
            }
            ExprKind::Integer(value) => self.put(value),
            ExprKind::Decimal => self.put("decimal"),
            ExprKind::String(text) => self.put(format_args!("{text:?}")),
            ExprKind::Old => self.put('@'),
            ExprKind::Parenthesized(inner) => self.expr(inner),
            ExprKind::Select(steps) => {
                steps.iter().for_each(|step| self.node(format_args!("!{:?}", step.kind), &step.args))
            }
            ExprKind::Form(form, operands) => self.node(format_args!("#{form:?}"), operands),
            ExprKind::Index(function, indices) => self.node("#index", [&**function].into_iter().chain(indices)),
            ExprKind::Field(record, field) => self.node(format_args!(".{}", field.text), [&**record]),
            ExprKind::If(parts) => self.node("IF", parts.iter()),
            ExprKind::Case(arms, other) => {
                self.node("CASE", arms.iter().flat_map(|(guard, value)| [guard, value]).chain(other.as_deref()));
            }
            ExprKind::Let(units, body) => {
                units.iter().for_each(|unit| self.unit(unit));
                self.node("IN", [&**body]);
            }
            ExprKind::Bind(binding, bounds, body) => self.bound(binding, bounds, body),
            ExprKind::Lambda(names, body) | ExprKind::Label(_, names, body) => {
                names.iter().for_each(|name| self.put(&name.text));
                self.node("LAMBDA", [&**body]);
            }
            ExprKind::Record(fields) | ExprKind::RecordSet(fields) => {
                let names: Vec<&str> = fields.iter().map(|(name, _)| &*name.text).collect();
                let sign = if matches!(expr.kind, ExprKind::Record(_)) { "|->" } else { ":" };
                self.node(format_args!("{names:?}{sign}"), fields.iter().map(|(_, value)| value));
            }
            ExprKind::Except(base, updates) => {
                self.put(format_args!("EXCEPT/{}", updates.len()));
                self.expr(base);
                updates.iter().for_each(|update| self.node('!', update.path.iter().chain([&update.value])));
            }
            ExprKind::Sequent(hypotheses, goal) => {
                let facts = hypotheses.iter().filter_map(|hypothesis| match hypothesis {
                    Hypothesis::New(_, domain) => domain.as_ref(),
                    Hypothesis::Fact(fact) => Some(fact),
                });
                self.node("PROVE", facts.chain([&**goal]));
            }
        }
    }

    fn conjunction(&mut self, expr: &'a Expr) {
        let (mut kept, mut others) = (Vec::new(), Vec::new());
        for part in flattened(expr, Form::Conjunction) {
            match unchanged(part) {
                Some(names) => kept.extend(names),
                None if name(part) == Some("TRUE") => {}
                None => others.push(part),
            }
        }
        kept.sort_unstable();
        match (&others[..], kept.is_empty()) {
            ([], true) => self.node("TRUE", []),
            ([only], true) => self.expr(only),
            _ => self.node(format_args!(r"/\ {kept:?}"), others),
        }
    }
}

fn bare(mut expr: &Expr) -> &Expr {
    while let ExprKind::Parenthesized(inner) = &expr.kind {
        expr = inner;
    }
    expr
}

fn operands(expr: &Expr, junction: Form) -> Option<&[Expr]> {
    let sign = if junction == Form::Conjunction { r"/\" } else { r"\/" };
    match &expr.kind {
        ExprKind::Form(form, operands) if *form == junction => Some(operands),
        ExprKind::Apply(name, operands) if name.text == sign => Some(operands),
        _ => None,
    }
}

fn flattened(expr: &Expr, junction: Form) -> Vec<&Expr> {
    let (mut parts, mut pending) = (Vec::new(), vec![expr]);
    while let Some(part) = pending.pop().map(bare) {
        match operands(part, junction) {
            Some(inner) => pending.extend(inner.iter().rev()),
            None => parts.push(part),
        }
    }
    parts
}

fn name(expr: &Expr) -> Option<&str> {
    if let ExprKind::Apply(name, args) = &bare(expr).kind { args.is_empty().then_some(&name.text) } else { None }
}

fn variables(expr: &Expr) -> Option<Vec<&str>> {
    match &bare(expr).kind {
        ExprKind::Form(Form::Tuple, parts) => parts.iter().map(name).collect(),
        _ => Some(vec![name(expr)?]),
    }
}

/// The variables of `UNCHANGED <<x, y>>` or `x' = x`.
fn unchanged(expr: &Expr) -> Option<Vec<&str>> {
    let ExprKind::Apply(operator, args) = &expr.kind else { return None };
    match (&*operator.text, &args[..]) {
        ("UNCHANGED", [list]) => variables(list),
        ("=", [Expr { kind: ExprKind::Apply(prime, primed), .. }, old]) if prime.text == "'" => {
            name(old).filter(|old| primed.first().and_then(name) == Some(old)).map(|old| vec![old])
        }
        _ => None,
    }
}
