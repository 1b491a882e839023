//! From expressions to terms.
//!
//! Arguments are substituted by name and shared, so that each is evaluated at most once. A recursive or
//! large definition becomes a function that takes values, unless it or an argument is an action. Then it is
//! unrolled, one call at a time, as evaluation reaches it.

use std::cell::OnceCell;
use std::rc::Rc;

use primed_model::{
    Builtin, DefId, Evaluation, ExprId, ExprKind, LocalId, Model, Pattern, Program, Rules, StepRules, Symbol,
};
use primed_text::Span;
use primed_value::{Atom, MapStyle, Value, deep, function};
use rustc_hash::FxHashMap;

use super::env::{Argument, Closure, Env, LetGroup, Made};
use super::reach::{Sizes, estimate};
use super::{
    Arm, Assignee, Binder, Call, Clause, Form, Frame, Holds, Info, Lifetime, Procedure, Quantifier, Slot, Term, Traits,
};

/// What has been specialised for one machine.
pub struct Specialised {
    top: Made,
    sizes: Sizes,
    estimates: FxHashMap<DefId, Info>,
    /// For each slot, the function whose frame it is in.
    owners: Vec<Option<Rc<Frame>>>,
    has_runs: bool,
    /// The numbers of the model's probes, by their expressions and by the terms made of those.
    probes: FxHashMap<ExprId, usize>,
    pub probed: FxHashMap<Term, usize>,
}

impl Specialised {
    pub fn new(Model { program, probes, .. }: &Model) -> Self {
        let takes_steps = |expr: &primed_model::Expr| {
            matches!(expr.kind, ExprKind::Builtin(Builtin::Then | Builtin::Reps | Builtin::Expect, _))
        };
        let (top, sizes, estimates, probed) = Default::default();
        let probes = probes.iter().map(|probe| probe.expr).zip(0..).collect();
        Self {
            probes,
            probed,
            top,
            sizes,
            estimates,
            owners: vec![None],
            has_runs: program.exprs.iter().any(takes_steps),
        }
    }

    pub fn slots(&self) -> usize {
        self.owners.len()
    }

    fn new_slot(&mut self, owner: Option<Rc<Frame>>) -> Slot {
        let slot = Slot(self.owners.len() as u32);
        if let Some(frame) = &owner {
            frame.cells.borrow_mut().push(slot);
        }
        self.owners.push(owner);
        slot
    }

    /// A slot for a value that lives as long as `slot` keeps its binding.
    pub fn new_slot_beside(&mut self, slot: Slot) -> Slot {
        self.new_slot(self.owners[slot.0 as usize].clone())
    }
}

struct Specialiser<'a> {
    known: &'a mut Specialised,
    rules: Rules,
    program: &'a Program,
    /// The function whose body this is.
    frame: Option<Rc<Frame>>,
}

impl Specialised {
    fn specialiser<T>(
        &mut self,
        model: &Model,
        frame: Option<Rc<Frame>>,
        work: impl FnOnce(&mut Specialiser) -> T,
    ) -> T {
        work(&mut Specialiser { known: self, rules: model.rules, program: &model.program, frame })
    }

    pub fn term(&mut self, model: &Model, expr: ExprId) -> Term {
        self.specialiser(model, None, |s| s.term(expr, &Env::default()))
    }

    pub fn unroll(&mut self, model: &Model, call: &Call, span: Span) -> Term {
        let inline = |s: &mut Specialiser| {
            let body = s.inline_definition(call.def, call.args.clone(), &call.env, span);
            match call.args.last().and_then(Argument::term).filter(|_| call.is_look_up()) {
                Some(key) => Term::op(Builtin::Apply, [body, key.clone()], span),
                None => body,
            }
        };
        call.unrolled.get_or_init(|| self.specialiser(model, call.frame.clone(), inline)).clone()
    }

    pub fn body_of(&mut self, model: &Model, function: &Procedure) -> Term {
        let build = |s: &mut Specialiser| {
            let definition = &s.program[function.def];
            let read = |slot: &Slot| Term::new(Form::Slot(*slot, Holds::Anything), definition.span);
            let params = definition.params.iter().zip(&function.params).enumerate();
            let term = |at, slot| function.fixed(at).cloned().unwrap_or_else(|| read(slot));
            let env = params.fold(function.env.clone(), |env, (at, (param, slot))| {
                env.with(*param, Argument::Term(term(at, slot)))
            });
            let body = s.term(definition.body, &env);
            match function.params.last().filter(|_| function.is_table) {
                Some(key) => Term::op(Builtin::Apply, [body, read(key)], definition.span),
                None => body,
            }
        };
        function.body.get_or_init(|| self.specialiser(model, Some(function.frame.clone()), build)).clone()
    }
}

impl Specialiser<'_> {
    fn slot(&mut self) -> Slot {
        self.known.new_slot(self.frame.clone())
    }

    fn is_strict(&self) -> bool {
        self.rules.evaluation == Evaluation::Strict
    }

    fn bind(&mut self, local: LocalId, holds: Holds, env: &mut Env) -> Slot {
        let slot = self.slot();
        *env = env.with(local, Argument::Term(Term::new(Form::Slot(slot, holds), self.program[local].span)));
        slot
    }

    fn terms(&mut self, exprs: &[ExprId], env: &Env) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(*expr, env)).collect()
    }

    fn term(&mut self, expr: ExprId, env: &Env) -> Term {
        let mut term = deep(|| self.term_here(expr, env));
        if let Some(&probe) = self.known.probes.get(&expr) {
            // Other uses of an argument have the same term, and must not be counted with this one.
            if matches!(self.program[expr].kind, ExprKind::Local(..) | ExprKind::Let(..)) {
                term = Term::new(Form::Shared(term, Lifetime::Derived), self.program[expr].span);
            }
            self.known.probed.insert(term.clone(), probe);
        }
        term
    }

    fn term_here(&mut self, expr: ExprId, env: &Env) -> Term {
        let program = self.program;
        let span = program[expr].span;
        let form = match &program[expr].kind {
            ExprKind::Bool(truth) => Form::Const((*truth).into()),
            ExprKind::Int(number) => Form::Const(number.clone().into()),
            ExprKind::Str(symbol) => Form::Const(Value::Str(Atom::new(*symbol))),
            ExprKind::ModelValue(name) => Form::Const(Value::Model(Atom::model(*name, program.symbols.text(*name)))),
            ExprKind::Undefined { .. } => Form::Undefined(expr),
            ExprKind::Var(variable) => Form::Var(variable.0 as usize),
            ExprKind::Local(local, args) => match env.local(*local) {
                Some(Argument::Term(term)) => match term.form {
                    Form::Slot(slot, holds) => Form::Slot(slot, holds),
                    _ => return term.clone(),
                },
                Some(Argument::Operator(closure)) if closure.params.len() == args.len() => {
                    let args = self.arguments(args, env);
                    return self.inline(&closure.params, closure.body, args, &closure.env).1;
                }
                Some(Argument::Operator(closure)) if args.is_empty() => {
                    return self.lambda(&closure.params, closure.body, &closure.env, span);
                }
                _ => Form::Undefined(expr),
            },
            ExprKind::Call(def, args) => {
                let args = self.arguments(args, env);
                return self.call(*def, args, env, span);
            }
            ExprKind::Lambda(params, body) => return self.lambda(params, *body, env, span),
            ExprKind::Let(defs, body) => {
                let (scope, lifetime) = self.scope(*body, env);
                let group = LetGroup { defs: defs.clone(), made: Made::default(), frame: self.frame.clone(), lifetime };
                return scoped(scope, self.term(*body, &env.with_group(group)));
            }
            ExprKind::Builtin(op, args) => {
                let args = self.terms(args, env);
                return self.builtin(*op, args, span);
            }
            ExprKind::If(condition, then, otherwise) => {
                Form::If(self.term(*condition, env), self.term(*then, env), self.term(*otherwise, env))
            }
            ExprKind::Case(arms, other) => Form::Case(
                arms.iter().map(|(guard, body)| (self.term(*guard, env), self.term(*body, env))).collect(),
                other.map(|other| self.term(other, env)),
            ),
            ExprKind::Match(subject, arms) => {
                let subject = self.term(*subject, env);
                let arms = arms.iter().map(|arm| {
                    let mut env = env.clone();
                    let payload = match arm.payload {
                        Some(local) => self.bind(local, Holds::Value, &mut env),
                        None => self.slot(),
                    };
                    Arm { tag: arm.tag.map(Atom::new), payload, body: self.term(arm.body, &env) }
                });
                Form::Match(subject, arms.collect())
            }
            ExprKind::Forall(binders, body) => self.quantified(Quantifier::Forall, binders, *body, env, expr),
            ExprKind::Exists(binders, body) => self.quantified(Quantifier::Exists, binders, *body, env, expr),
            ExprKind::SetMap(binders, body) => self.quantified(Quantifier::SetMap, binders, *body, env, expr),
            ExprKind::Function(binders, body) => self.quantified(Quantifier::Function, binders, *body, env, expr),
            ExprKind::Pick(one, body) => self.quantified(Quantifier::Pick, std::slice::from_ref(one), *body, env, expr),
            ExprKind::Choose(one, body) => {
                self.quantified(Quantifier::Choose, std::slice::from_ref(one), *body, env, expr)
            }
            ExprKind::Filter(one, body) => {
                self.quantified(Quantifier::Filter, std::slice::from_ref(one), *body, env, expr)
            }
            ExprKind::Record(fields) => {
                let (like, terms) = self.fields(fields, env);
                Form::Record(like, terms)
            }
            ExprKind::RecordSet(fields) => {
                let (like, terms) = self.fields(fields, env);
                Form::RecordSet(like, terms)
            }
            ExprKind::Variant(tag, payload) => Form::Variant(Atom::new(*tag), self.term(*payload, env)),
            ExprKind::Except(base, clauses) => {
                let base = self.term(*base, env);
                let clauses = clauses.iter().map(|clause| {
                    let path = self.terms(&clause.path, env);
                    let mut env = env.clone();
                    let holds = if base.has(Traits::PLACE) { Holds::Anything } else { Holds::Value };
                    let old = self.bind(clause.old, holds, &mut env);
                    Clause { path, old, value: self.term(clause.value, &env) }
                });
                let clauses = clauses.collect();
                Form::Except(base, clauses)
            }
            ExprKind::Assign(variable, value) => Form::Assign(variable.0 as usize, self.term(*value, env)),
        };
        Term::new(form, span)
    }

    fn lambda(&mut self, params: &[LocalId], body: ExprId, env: &Env, span: Span) -> Term {
        let mut env = env.clone();
        let slots = params.iter().map(|param| self.bind(*param, Holds::Value, &mut env)).collect();
        Term::new(Form::Lambda(slots, self.term(body, &env)), span)
    }

    fn builtin(&mut self, op: Builtin, args: Vec<Term>, span: Span) -> Term {
        let changing = |action: &Term, subscript: &Term| {
            let changes = Term::op(Builtin::Force, [subscript.unchanged(span).negated()], span);
            Term::op(Builtin::ChangingStep, [action.clone(), changes], span)
        };
        match (op, &args[..]) {
            (Builtin::Prime, [inner]) => inner.primed(span),
            (Builtin::Unchanged, [inner]) => inner.unchanged(span),
            (Builtin::StepOrStutter, [action, subscript]) => {
                Term::op(op, [action.clone(), subscript.unchanged(subscript.span)], span)
            }
            (Builtin::ChangingStep, [action, subscript]) => changing(action, subscript),
            (Builtin::WeakFair | Builtin::StrongFair, [action, subscript, ..])
                if let [.., own_action, own_subscript] = &args[..] =>
            {
                let enabled = Term::op(Builtin::Enabled, [changing(own_action, own_subscript)], span);
                // Most steps that are asked about change nothing, which is quicker to see.
                let mut taken = changing(action, subscript).as_op(Builtin::ChangingStep).unwrap_or_default().to_vec();
                taken.reverse();
                Term::op(op, [enabled, Term::op(Builtin::And, taken, span)], span)
            }
            (Builtin::Apply, [function, key]) if let Form::Table(table, _) = &function.bare().form => {
                self.look_up(table, key.clone(), span)
            }
            (Builtin::Apply, [whole, key]) if let Some(part) = variable_at(whole, key) => Term::new(part, span),
            // Only the variables that a spec asks for by name count among its inputs.
            (Builtin::Apply, [whole, name]) if let Some(one) = one_variable(whole, name) => {
                Term::op(op, [one, name.clone()], span)
            }
            (Builtin::In | Builtin::NotIn, [name, names])
                if let Some([whole]) = names.as_op(Builtin::Domain)
                    && let Some(one) = one_variable(whole, name) =>
            {
                Term::op(op, [name.clone(), Term::op(Builtin::Domain, [one], names.span)], span)
            }
            _ => Term::op(op, args, span),
        }
    }

    fn fields(&mut self, fields: &[(Symbol, ExprId)], env: &Env) -> (Value, Vec<Term>) {
        let mut fields: Vec<_> = fields.iter().map(|(name, value)| (*name, self.term(*value, env))).collect();
        fields.sort_by_key(|(name, _)| *name);
        fields.dedup_by_key(|(name, _)| *name);
        let keys: Vec<_> = fields.iter().map(|(name, _)| Value::Str(Atom::new(*name))).collect();
        let like = function::over(MapStyle::Function, &Value::sorted_set(keys), vec![Value::False; fields.len()]);
        (like, fields.into_iter().map(|(_, term)| term).collect())
    }

    fn binders(&mut self, binders: &[primed_model::Binder], env: &mut Env, whole: ExprId) -> Vec<Binder> {
        let each = |binder: &primed_model::Binder| {
            let domain = match binder.domain {
                Some(domain) => self.term(domain, env),
                None => Term::new(Form::Undefined(whole), self.program[whole].span),
            };
            let names = binder.pattern.locals().to_vec();
            let target = match &binder.pattern {
                Pattern::Name(local) => Assignee::One(self.bind(*local, Holds::Value, env)),
                Pattern::Tuple(locals) => {
                    Assignee::Tuple(locals.iter().map(|local| self.bind(*local, Holds::Value, env)).collect())
                }
            };
            Binder { target, names, domain }
        };
        binders.iter().map(each).collect()
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        binders: &[primed_model::Binder],
        body: ExprId,
        env: &Env,
        whole: ExprId,
    ) -> Form {
        let nests = matches!(quantifier, Quantifier::Forall | Quantifier::Exists);
        let mut binders = binders.to_vec();
        if nests && self.rules.steps == StepRules::Formulas {
            // TLC goes through the first bound name fastest, and the order of successors follows from that.
            binders.reverse();
        }
        let mut env = env.clone();
        let mut binders = self.binders(&binders, &mut env, whole);
        let mut body = self.term(body, &env);
        if nests {
            for inner in binders.split_off(1.min(binders.len())).into_iter().rev() {
                body = Term::new(Form::Bind(quantifier, vec![inner], body), self.program[whole].span);
            }
        }
        Form::Bind(quantifier, binders, body)
    }

    fn arguments(&mut self, args: &[ExprId], env: &Env) -> Vec<Argument> {
        let each = |arg: &ExprId| match &self.program[*arg].kind {
            ExprKind::Lambda(params, body) => {
                Argument::Operator(Rc::new(Closure { params: params.clone(), body: *body, env: env.clone() }))
            }
            ExprKind::Local(local, args)
                if args.is_empty()
                    && let Some(operator @ Argument::Operator(_)) = env.local(*local) =>
            {
                operator.clone()
            }
            _ => Argument::Term(self.term(*arg, env)),
        };
        args.iter().map(each).collect()
    }

    fn scope(&mut self, body: ExprId, env: &Env) -> (Slot, Lifetime) {
        let scope = self.slot();
        let takes_steps = self.known.has_runs && estimate(self.program, body, env).traits.intersects(Traits::RUN);
        (scope, if takes_steps { Lifetime::Sticky(scope) } else { Lifetime::Scoped(scope) })
    }

    /// The shared arguments, and the body.
    fn inline(&mut self, params: &[LocalId], body: ExprId, args: Vec<Argument>, env: &Env) -> (Vec<Term>, Term) {
        let (scope, lifetime) = self.scope(body, env);
        let mut env = env.clone();
        let mut shared = Vec::new();
        for (param, arg) in params.iter().zip(args) {
            let arg = match arg {
                Argument::Term(term) => Argument::Term(share(term, lifetime)),
                operator => operator,
            };
            shared.extend(arg.term().cloned());
            env = env.with(*param, arg);
        }
        let mut body = self.term(body, &env);
        let is_strict = |arg: &&Term| {
            matches!(arg.form, Form::Shared(..)) && !arg.is_action() && !arg.has(Traits::TEMPORAL | Traits::NEXT)
        };
        let strict: Vec<Term> = shared.iter().filter(is_strict).cloned().collect();
        if self.is_strict() && !strict.is_empty() && !body.has(Traits::TEMPORAL) {
            let span = body.span;
            body = Term::new(Form::After(strict, body), span);
        }
        (shared, scoped(scope, body))
    }

    fn inline_definition(&mut self, def: DefId, args: Vec<Argument>, env: &Env, span: Span) -> Term {
        let definition = &self.program[def];
        let (args, body) = self.inline(&definition.params, definition.body, args, env);
        Term::new(Form::Named(def, args, body), span)
    }

    fn call(&mut self, def: DefId, args: Vec<Argument>, caller: &Env, span: Span) -> Term {
        let program = self.program;
        let definition = &program[def];
        let group = caller.group(def);
        let env = group.map(|(_, env)| env.clone()).unwrap_or_default();
        let is_table = definition.recursive && matches!(program[definition.body].kind, ExprKind::Function(..));
        // An action that would inline to an exponential size is unrolled as evaluation reaches it, like a recursive one.
        let is_unrolled = definition.recursive || self.known.sizes.explodes(program, def);
        if args.is_empty() && (is_table || !is_unrolled) {
            let known = group.map_or(&self.known.top, |(group, _)| &group.made).values.borrow().get(&def).cloned();
            let body = known.unwrap_or_else(|| self.value_of(def, is_table, group.map(|(group, _)| group), &env));
            return Term::new(Form::Named(def, Vec::new(), body), span);
        }
        if is_table {
            return self.table(def, args, &env);
        }
        if !is_unrolled && !self.known.sizes.is_large(program, def) {
            return self.inline_definition(def, args, &env, span);
        }
        let mut info = self.estimate(def, &env);
        let by_name = Traits::TEMPORAL | Traits::RUN;
        let is_value = |arg: &Argument| arg.term().is_some_and(|term| !term.is_action() && !term.has(by_name));
        let by_value = info.assigns == 0 && !info.traits.intersects(by_name) && args.iter().all(is_value);
        let prints = args.iter().filter_map(Argument::term).any(|term| term.has(Traits::IMPURE));
        if !is_unrolled && (!by_value || prints) {
            return self.inline_definition(def, args, &env, span);
        }
        for arg in &args {
            match arg {
                Argument::Term(term) => info.absorb(&term.info),
                Argument::Operator(closure) => info.absorb(&estimate(program, closure.body, &closure.env)),
            }
        }
        if info.traits.intersects(Traits::STATE) {
            info.traits |= Traits::INITS;
        }
        if info.traits.intersects(Traits::STATE | Traits::NEXT) || !info.free.is_empty() {
            info.traits |= Traits::PLACE;
        }
        let fixed = |arg: &Argument| {
            arg.term().filter(|term| !self.is_strict() && is_function_of_state(self.known, term)).cloned()
        };
        let fixed = args.iter().map(fixed).collect();
        let function = by_value.then(|| self.function(def, false, fixed, &env));
        let call = Call { def, args, function, env, frame: self.frame.clone(), unrolled: OnceCell::new() };
        Term::with_info(Form::Call(call), span, info)
    }

    /// The shared body of a definition without parameters.
    fn value_of(&mut self, def: DefId, is_table: bool, group: Option<&LetGroup>, env: &Env) -> Term {
        let caller = std::mem::replace(&mut self.frame, group.and_then(|group| group.frame.clone()));
        let body = if is_table { self.table(def, Vec::new(), env) } else { self.term(self.program[def].body, env) };
        self.frame = caller;
        let body = match group {
            Some(group) if !is_table => share(body, group.lifetime),
            _ if body.has(Traits::IMPURE) && body.has(Traits::STATE | Traits::NEXT) => body,
            _ => share(body, Lifetime::Derived),
        };
        group.map_or(&self.known.top, |group| &group.made).values.borrow_mut().insert(def, body.clone());
        body
    }

    fn estimate(&mut self, def: DefId, env: &Env) -> Info {
        let compute = || estimate(self.program, self.program[def].body, env);
        match env.group(def) {
            Some(_) => compute(),
            None => self.known.estimates.entry(def).or_insert_with(compute).clone(),
        }
    }

    fn function(&mut self, def: DefId, is_table: bool, fixed: Vec<Option<Term>>, env: &Env) -> Rc<Procedure> {
        let key = (def, fixed.iter().map(|term| term.as_ref().map(|term| term.bare().clone())).collect());
        let made = env.group(def).map(|(group, _)| &group.made);
        if let Some(function) = made.unwrap_or(&self.known.top).functions.borrow().get(&key) {
            return function.clone();
        }
        let frame = Rc::new(Frame::default());
        let count = self.program[def].params.len() + usize::from(is_table);
        let params = (0..count).map(|_| self.known.new_slot(Some(frame.clone()))).collect();
        let info = self.estimate(def, env);
        let function =
            Rc::new(Procedure { params, fixed, frame, is_table, def, env: env.clone(), info, body: OnceCell::new() });
        made.unwrap_or(&self.known.top).functions.borrow_mut().insert(key, function.clone());
        function
    }

    fn table(&mut self, def: DefId, args: Vec<Argument>, env: &Env) -> Term {
        let definition = &self.program[def];
        let span = self.program[definition.body].span;
        let function = Some(self.function(def, true, Vec::new(), env));
        let mut inner =
            definition.params.iter().zip(&args).fold(env.clone(), |env, (param, arg)| env.with(*param, arg.clone()));
        let call = Call { def, args, function, env: env.clone(), frame: self.frame.clone(), unrolled: OnceCell::new() };
        let ExprKind::Function(binders, _) = &self.program[definition.body].kind else {
            return Term::new(Form::Undefined(definition.body), span);
        };
        let binders = self.binders(binders, &mut inner, definition.body);
        let read = |slot: &Slot| Term::new(Form::Slot(*slot, Holds::Value), span);
        let tuple = |parts: Vec<Term>| Term::op(Builtin::Tuple, parts, span);
        let mut keys: Vec<Term> = (binders.iter())
            .map(|binder| match &binder.target {
                Assignee::One(slot) => read(slot),
                Assignee::Tuple(slots) => tuple(slots.iter().map(read).collect()),
            })
            .collect();
        let key = if keys.len() == 1 { keys.remove(0) } else { tuple(keys) };
        let whole = Term::new(Form::Bind(Quantifier::Function, binders, self.look_up(&call, key, span)), span);
        Term::new(Form::Table(call, whole), span)
    }

    fn look_up(&mut self, table: &Call, key: Term, span: Span) -> Term {
        let mut call = table.clone();
        call.args.push(Argument::Term(key));
        let mut info = call.function.as_ref().map(|function| function.info.clone()).unwrap_or_default();
        call.args.iter().filter_map(Argument::term).for_each(|arg| info.absorb(&arg.info));
        Term::with_info(Form::Call(call), span, info)
    }
}

impl Call {
    pub fn is_look_up(&self) -> bool {
        self.function.as_ref().is_some_and(|function| function.is_table)
    }
}

impl Procedure {
    pub fn def(&self) -> DefId {
        self.def
    }

    /// The argument that its body has in place of this parameter.
    pub fn fixed(&self, at: usize) -> Option<&Term> {
        self.fixed.get(at)?.as_ref()
    }

    /// Whether its value depends on its arguments alone.
    pub fn is_rigid(&self) -> bool {
        self.info.traits.is_empty() && self.info.free.is_empty() && self.fixed.iter().all(Option::is_none)
    }

    pub fn info(&self) -> &Info {
        &self.info
    }
}

/// A call is specialised to such an argument, so that `f[x]` reads what that one point needs and no more.
/// It must be a definition of the top level, of which there are only so many.
fn is_function_of_state(known: &Specialised, term: &Term) -> bool {
    matches!(&term.form, Form::Named(def, ..) if known.top.values.borrow().contains_key(def))
        && (matches!(term.bare().form, Form::Bind(Quantifier::Function, ..) | Form::Table(..))
            || variables_in(term).is_some())
        && term.has(Traits::STATE)
        && !term.has(Traits::NEXT | Traits::IMPURE)
}

/// The parts of a tuple or a record that only gathers variables.
fn variables_in(whole: &Term) -> Option<&[Term]> {
    let (Form::Op(Builtin::Tuple, parts) | Form::Record(_, parts)) = &whole.bare().form else { return None };
    parts.iter().all(|part| matches!(part.bare().form, Form::Var(_))).then_some(parts)
}

/// The variable at a constant key of such a tuple or record, which is then read without the others.
fn variable_at(whole: &Term, key: &Term) -> Option<Form> {
    let (parts, Form::Const(key)) = (variables_in(whole)?, &key.form) else { return None };
    let at = match &whole.bare().form {
        Form::Record(like, _) => primed_value::Function::of(like)?.position(key)?,
        _ => usize::try_from(key.clamped().ok()?).ok()?.checked_sub(1)?,
    };
    if let Form::Var(variable) = parts.get(at)?.bare().form { Some(Form::Var(variable)) } else { None }
}

fn share(term: Term, lifetime: Lifetime) -> Term {
    let span = term.span;
    let lifetime = match lifetime {
        _ if term.is_action() || term.has(Traits::TEMPORAL) => Lifetime::Derived,
        Lifetime::Sticky(_) if !term.is_rigid() => lifetime,
        _ if term.has(Traits::IMPURE) => lifetime,
        _ => Lifetime::Derived,
    };
    let is_atom = matches!(term.bare().form, Form::Const(_) | Form::Var(_) | Form::Next(_) | Form::Slot(..));
    let is_shared = match &term.form {
        Form::Named(_, _, inner) => matches!(inner.form, Form::Shared(..)),
        form => matches!(form, Form::Shared(..)),
    };
    if (is_atom || is_shared) && lifetime == Lifetime::Derived {
        return term;
    }
    Term::new(Form::Shared(term, lifetime), span)
}

fn scoped(scope: Slot, body: Term) -> Term {
    let span = body.span;
    if body.info.free.contains(&scope) { Term::new(Form::Scope(scope, body), span) } else { body }
}

/// If `whole` is the environment, the part of it that has this name.
fn one_variable(whole: &Term, name: &Term) -> Option<Term> {
    whole.as_op(Builtin::Environment).map(|_| Term::op(Builtin::Environment, [name.clone()], whole.span))
}
