//! Why a predicate has the truth that it has in the loaded state: the deciding parts, witnesses and values.

use primed_interp::{Binder, Context, Detail, Form, Machine, Quantifier, Slot, Term};
use primed_model::{Builtin, Language};
use primed_text::{Code, Diagnostic, Label, Span};
use primed_value::symbolic::Symbolic;
use primed_value::{Function, Value, deep, set};

const MOST_LABELS: usize = 8;

#[derive(Default)]
pub struct Reasons {
    /// The parts that decide it, in the order of the source.
    pub labels: Vec<Label>,
    pub witnesses: Vec<Label>,
    /// What each of those parts has for values.
    pub facts: Vec<String>,
    /// The last definition through which all of them were reached.
    pub inside: Option<String>,
}

/// Evaluates parts of a term again, to find out why it is as it is.
pub struct Inquiry<'a> {
    pub m: &'a mut Machine,
}

impl Inquiry<'_> {
    pub fn truth_of(&mut self, term: &Term) -> Option<bool> {
        let test = self.m.compiler().test(term, Context::new(Detail::Bare));
        self.m.quietly(|m| test(m))
    }

    /// The diagnostic for a property that is false.
    pub fn violation(&mut self, code: Code, what: &str, name: &str, predicate: &Term) -> Diagnostic {
        let mut reasons = Reasons::default();
        self.explain(predicate, false, &mut reasons);
        let part =
            reasons.inside.filter(|inside| inside != name).map(|inside| format!(", because `{inside}` is false"));
        let subject = if name.is_empty() { what.to_owned() } else { format!("{what} `{name}`") };
        let mut diagnostic = Diagnostic::error(code, format!("{subject} does not hold{}", part.unwrap_or_default()));
        reasons.labels.reverse();
        diagnostic.labels = [reasons.labels, reasons.witnesses].concat();
        diagnostic
    }

    pub fn explain(&mut self, term: &Term, truth: bool, reasons: &mut Reasons) {
        if reasons.labels.len() < MOST_LABELS && deep(|| self.explain_parts(term, truth, reasons)).is_none() {
            let facts = self.facts_of(term, truth);
            let message = facts.as_ref().map_or_else(|| truth.to_string(), |facts| format!("{truth}: {facts}"));
            reasons.facts.extend(facts);
            reasons.labels.push(Label { span: term.span, message });
        }
    }

    /// `None` for a term whose parts have no more to say.
    fn explain_parts(&mut self, term: &Term, truth: bool, reasons: &mut Reasons) -> Option<()> {
        use Builtin::*;
        let all = |m: &mut Self, parts: &[(&Term, bool)], reasons: &mut Reasons| {
            let inside = reasons.inside.clone();
            parts.iter().for_each(|(part, truth)| m.explain(part, *truth, reasons));
            reasons.inside = inside;
        };
        if let Some((selector, branches)) = self.m.compiler().branches(term, Context::new(Detail::Bare)) {
            let at = self.m.quietly(|m| selector.select(m))?;
            self.explain(&branches[at].0, truth, reasons);
            return Some(());
        }
        match &term.form {
            Form::Named(def, _, body)
                if !self.m.world.is_library(body.span) && !matches!(body.form, Form::Const(_)) =>
            {
                if !truth && reasons.labels.is_empty() && reasons.witnesses.is_empty() {
                    reasons.inside = Some(self.m.world.model.program[*def].name.clone());
                }
                self.explain(body, truth, reasons);
            }
            Form::Shared(inner, _) | Form::After(_, inner) | Form::Scope(_, inner) => {
                self.explain(inner, truth, reasons)
            }
            Form::Call(call) if self.m.depth < 8 && !call.is_look_up() => {
                let body = self.m.unroll(call, term.span);
                self.m.depth += 1;
                self.explain(&body, truth, reasons);
                self.m.depth -= 1;
            }
            Form::Op(Not, args) => all(self, &[(&args[0], !truth)], reasons),
            Form::Op(StepOrStutter, args) if !truth => self.explain(&args[0], false, reasons),
            Form::Op(op @ (And | Or), args) if truth == (*op == Or) => {
                let decisive = args.iter().find(|arg| self.truth_of(arg) == Some(truth))?;
                self.explain(decisive, truth, reasons);
            }
            Form::Op(And | Or, args) if (1..=4).contains(&args.len()) => {
                all(self, &args.iter().map(|arg| (arg, truth)).collect::<Vec<_>>(), reasons);
            }
            Form::Op(Implies, args) if !truth => {
                if matches!(args[0].form, Form::Named(..)) && !self.m.world.is_library(args[0].span) {
                    reasons.labels.push(Label { span: args[0].span, message: "true, so what follows must be".into() });
                }
                all(self, &[(&args[0], true), (&args[1], false)], reasons);
            }
            Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists), binders, body)
                if truth == (*quantifier == Quantifier::Exists) =>
            {
                let cx = Context::new(Detail::Bare);
                let (domain, test) =
                    (self.m.compiler().domain(&binders[0], None, cx), self.m.compiler().test(body, cx));
                self.m.quietly(|m| {
                    for element in domain.elements(m)? {
                        if domain.bind(m, element).and_then(|()| test(m))? == truth {
                            break;
                        }
                    }
                    Ok(())
                })?;
                reasons.witnesses.extend(self.witnesses(&binders[0]));
                self.explain(body, truth, reasons);
            }
            _ => return None,
        }
        Some(())
    }

    fn witnesses(&self, binder: &Binder) -> Vec<Label> {
        let label = |(name, slot): (&primed_model::LocalId, &Slot)| {
            let local = &self.m.world.model.program[*name];
            Label {
                span: local.span,
                message: format!("{} = {}", local.name, self.m.world.brief(&self.m.cell(*slot).value)),
            }
        };
        binder.names.iter().zip(binder.target.slots()).map(label).collect()
    }

    /// `charged[j] = 2`
    fn facts_of(&mut self, term: &Term, truth: bool) -> Option<String> {
        let mut facts: Vec<String> = Vec::new();
        if let (false, Some([item, set])) = (truth, term.as_op(Builtin::In))
            && let Some((value, set)) = self.m.compiler().peek(item).zip(self.m.compiler().peek(set))
            && let Some(fact) = self.misfit(&self.m.world.quote(item.span), &value, &set)
        {
            return Some(fact);
        }
        if let Form::Bind(quantifier @ (Quantifier::Forall | Quantifier::Exists), binders, _) = &term.form
            && truth == (*quantifier == Quantifier::Forall)
            && let Some(set) = self.m.compiler().peek(&binders[0].domain)
        {
            let how = if truth { "all" } else { "none" };
            return Some(format!("it holds for {how} of {}", self.m.world.description(&set)));
        }
        if let (Form::Var(_), Some(value)) = (&term.form, self.m.compiler().peek(term)) {
            facts.push(format!("{} = {}", self.m.world.quote(term.span), self.m.world.brief(&value)));
        }
        let operands: Vec<&Term> = match &term.form {
            Form::Op(_, args) | Form::Named(_, args, _) => args.iter().collect(),
            Form::Bind(_, binders, _) => binders.iter().map(|binder| &binder.domain).collect(),
            Form::Assign(_, value) => vec![value],
            _ => Vec::new(),
        };
        for operand in operands {
            self.add_facts(operand, term.span, 2, &mut facts);
        }
        (!facts.is_empty()).then(|| facts.join(", "))
    }

    fn add_facts(&mut self, term: &Term, whole: Span, depth: u32, facts: &mut Vec<String>) {
        let is_literal = |term: &Term| term.is_constant() && !matches!(term.form, Form::Named(..));
        if let Form::Op(op, args) = &term.form
            && depth > 0
            && (is_literal(term) || matches!(op, Builtin::Add | Builtin::Sub | Builtin::Mul))
        {
            return args.iter().for_each(|arg| self.add_facts(arg, whole, depth - 1, facts));
        }
        if is_literal(term)
            || term.span == whole
            || self.m.world.is_library(term.span)
            || matches!(term.form, Form::Lambda(..))
        {
            return;
        }
        let Some(value) = self.m.compiler().peek(term) else { return };
        let (text, shown) = (
            self.m.world.quote(term.span),
            if value.is_set() { self.m.world.description(&value) } else { self.m.world.brief(&value) },
        );
        let fact = format!("{text} = {shown}");
        if text != shown && !facts.contains(&fact) {
            facts.push(fact);
        }
    }

    /// The innermost part of a value that keeps it out of a set of functions, records or subsets.
    fn misfit(&mut self, path: &str, value: &Value, set: &Value) -> Option<String> {
        let is_outside = |m: &mut Machine, value: &Value, set: &Value| !set::contains(m, set, value).unwrap_or(true);
        let sets: Vec<Value> = match Symbolic::of(set)? {
            Symbolic::Subsets(base, None) => {
                let stray = set::items(value).ok()?.iter().find(|element| is_outside(self.m, element, base))?;
                return Some(format!("{path} has the element {}", self.m.world.brief(stray)));
            }
            Symbolic::Functions(_, _, range) | Symbolic::Sequences(_, range, _) => {
                vec![range.clone(); Function::of(value)?.values.len()]
            }
            Symbolic::Shaped(like, sets) if Function::of(like)?.keys == Function::of(value)?.keys => sets.to_vec(),
            _ => return None,
        };
        let ((key, part), set) =
            Function::of(value)?.entries().zip(&sets).find(|((_, part), set)| is_outside(self.m, part, set))?;
        let path = match (self.m.world.text(&key), self.m.world.model.language) {
            (Ok(field), _) if self.m.world.fields(value).is_some() => format!("{path}.{field}"),
            (_, Language::Quint) => format!("{path}.get({})", self.m.world.brief(&key)),
            (_, Language::Tla) => format!("{path}[{}]", self.m.world.brief(&key)),
        };
        self.misfit(&path, &part, set).or_else(|| {
            Some(format!("{path} = {}, which is not in {}", self.m.world.brief(&part), self.m.world.description(set)))
        })
    }
}
