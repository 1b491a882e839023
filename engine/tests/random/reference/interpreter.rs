//! Evaluates expressions of the core language by walking them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use primed_model::{
    Binder, Builtin, DefId, ExceptClause, ExprId, ExprKind, LocalId, MatchArm, MissingKey, Model, Pattern, VarId,
};

use super::primitives::{self, choices, functions, kept};
use super::value::{Defined, Undefined, Value};

/// A value for each variable that has one.
pub type State = Vec<Option<Value>>;

/// The states that an expression is evaluated in.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub now: &'a [Option<Value>],
    pub next: &'a [Option<Value>],
    is_primed: bool,
}

impl<'a> Frame<'a> {
    pub fn new(now: &'a [Option<Value>], next: &'a [Option<Value>]) -> Self {
        Self { now, next, is_primed: false }
    }

    fn primed(self) -> Self {
        Self { now: self.next, next: &[], is_primed: true }
    }
}

enum Binding {
    Value(Value),
    /// An argument, which is passed by name. Its value is kept for where it is primed as it was when passed.
    Argument {
        expr: ExprId,
        scope: Scope,
        is_primed: bool,
        value: OnceCell<Value>,
    },
}

/// Each name has an id of its own, so a definition may simply run in its caller's scope.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<(LocalId, Binding, Scope)>>);

impl Scope {
    fn with(&self, name: LocalId, binding: Binding) -> Self {
        Self(Some(Rc::new((name, binding, self.clone()))))
    }

    fn get(&self, name: LocalId) -> &Binding {
        let (own, binding, outer) = &**self.0.as_ref().expect("a name in scope");
        if *own == name { binding } else { outer.get(name) }
    }

    fn matching(&self, pattern: &Pattern, value: &Value) -> Defined<Self> {
        let values = if let Pattern::Tuple(_) = pattern { value.items()? } else { std::slice::from_ref(value) };
        Ok(self.with_values(pattern.locals(), values))
    }

    fn with_values(&self, names: &[LocalId], values: &[Value]) -> Self {
        let bind = |scope: Self, (name, value): (&LocalId, &Value)| scope.with(*name, Binding::Value(value.clone()));
        names.iter().zip(values).fold(self.clone(), bind)
    }
}

/// As in TLA+, an expression has the highest level of its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Constant,
    State,
    Action,
    Temporal,
}

pub struct Interpreter<'m> {
    pub model: &'m Model,
    levels: Vec<Cell<Option<Level>>>,
    /// The definitions of every `LET`, which may depend on bound names.
    local_definitions: BTreeSet<DefId>,
    /// The values of the other definitions without parameters, by the whole state.
    known: RefCell<BTreeMap<(DefId, State), Value>>,
    /// How many primes have been evaluated. A value that needed one is not kept.
    primes: Cell<u64>,
    /// How many expressions have been evaluated.
    pub work: Cell<usize>,
}

impl<'m> Interpreter<'m> {
    pub fn new(model: &'m Model) -> Self {
        let exprs = &model.program.exprs;
        let lets = exprs.iter().map(|expr| if let ExprKind::Let(defs, _) = &expr.kind { &defs[..] } else { &[] });
        let (local_definitions, levels) = (lets.flatten().copied().collect(), vec![Cell::new(None); exprs.len()]);
        Self { model, levels, local_definitions, known: RefCell::default(), primes: Cell::new(0), work: Cell::new(0) }
    }

    pub fn kind(&self, expr: ExprId) -> &'m ExprKind {
        &self.model.program[expr].kind
    }

    /// A parameter counts as constant.
    pub fn level(&self, expr: ExprId) -> Level {
        use Builtin::*;
        let known = &self.levels[expr.0 as usize];
        if let Some(level) = known.get() {
            return level;
        }
        // This ends the recursion of a recursive definition.
        known.set(Some(Level::Constant));
        let own = match self.kind(expr) {
            ExprKind::Var(_) => Level::State,
            ExprKind::Assign(..) | ExprKind::Builtin(Prime | Unchanged | StepOrStutter, _) => Level::Action,
            ExprKind::Builtin(Always | Eventually | LeadsTo | WeakFair | StrongFair, _) => Level::Temporal,
            ExprKind::Call(def, _) => self.level(self.model.program[*def].body),
            _ => Level::Constant,
        };
        let level = match self.kind(expr) {
            ExprKind::Builtin(Enabled, _) => Level::State,
            kind => kind.children().into_iter().map(|child| self.level(child)).fold(own, Level::max),
        };
        known.set(Some(level));
        level
    }

    fn call(&self, def: DefId, args: &[ExprId], scope: &Scope, frame: Frame) -> (ExprId, Scope) {
        let definition = &self.model.program[def];
        let pass = |inner: Scope, (name, expr): (&LocalId, &ExprId)| {
            let (expr, scope, is_primed) = (*expr, scope.clone(), frame.is_primed);
            inner.with(*name, Binding::Argument { expr, scope, is_primed, value: OnceCell::new() })
        };
        (definition.body, definition.params.iter().zip(args).fold(scope.clone(), pass))
    }

    /// What a name or a call stands for.
    pub fn unfolded(&self, expr: ExprId, scope: &Scope, frame: Frame) -> (ExprId, Scope) {
        let (expr, scope) = match self.kind(expr) {
            ExprKind::Call(def, args) => self.call(*def, args, scope, frame),
            ExprKind::Local(name, _) if let Binding::Argument { expr, scope, .. } = scope.get(*name) => {
                (*expr, scope.clone())
            }
            _ => return (expr, scope.clone()),
        };
        self.unfolded(expr, &scope, frame)
    }

    /// The one part that a call, a `LET` or a conditional comes down to. `None` for any other expression.
    pub fn branch(&self, expr: ExprId, scope: &Scope, frame: Frame) -> Defined<Option<(ExprId, Scope)>> {
        let part = match self.kind(expr) {
            ExprKind::Call(def, args) => return Ok(Some(self.call(*def, args, scope, frame))),
            ExprKind::Let(_, body) => *body,
            ExprKind::If(condition, then, _) if self.holds(*condition, scope, frame)? => *then,
            ExprKind::If(_, _, otherwise) => *otherwise,
            ExprKind::Case(arms, other) => {
                let taken = |(guard, body): &(ExprId, ExprId)| {
                    self.holds(*guard, scope, frame).map(|holds| holds.then_some(*body)).transpose()
                };
                arms.iter().find_map(taken).transpose()?.or(*other).ok_or(Undefined)?
            }
            ExprKind::Match(subject, arms) => {
                let Value::Variant(tag, payload) = self.value(*subject, scope, frame)? else { return Err(Undefined) };
                let fits = |arm: &&MatchArm| arm.tag.is_none_or(|own| own == tag);
                let arm = arms.iter().find(fits).ok_or(Undefined)?;
                return Ok(Some((arm.body, scope.with_values(arm.payload.as_slice(), &[(*payload).clone()]))));
            }
            _ => return Ok(None),
        };
        Ok(Some((part, scope.clone())))
    }

    /// Each choice of elements for the binders, with its scope. As in TLC, the first binder changes fastest.
    pub fn bindings(&self, binders: &[Binder], scope: &Scope, frame: Frame) -> Defined<Vec<(Value, Scope)>> {
        let domain = |binder: &Binder| self.value(binder.domain.ok_or(Undefined)?, scope, frame);
        if let [only] = binders {
            let bind = |value: &Value| Ok((value.clone(), scope.matching(&only.pattern, value)?));
            return domain(only)?.elements()?.iter().map(bind).collect();
        }
        let bind = |mut values: Vec<Value>| {
            values.reverse();
            let mut pairs = binders.iter().zip(&values);
            let inner =
                pairs.try_fold(scope.clone(), |inner, (binder, value)| inner.matching(&binder.pattern, value))?;
            Ok((Value::sequence(values), inner))
        };
        choices(&binders.iter().rev().map(domain).collect::<Defined<Vec<_>>>()?)?.into_iter().map(bind).collect()
    }

    pub fn holds(&self, expr: ExprId, scope: &Scope, frame: Frame) -> Defined<bool> {
        self.value(expr, scope, frame)?.truth()
    }

    /// The value of a closed expression in one state.
    pub fn in_state(&self, expr: ExprId, state: &[Option<Value>]) -> Defined<Value> {
        self.value(expr, &Scope::default(), Frame::new(state, &[]))
    }

    fn variable(state: &[Option<Value>], variable: VarId) -> Defined<Value> {
        state.get(variable.0 as usize).cloned().flatten().ok_or(Undefined)
    }

    pub fn value(&self, expr: ExprId, scope: &Scope, frame: Frame) -> Defined<Value> {
        self.work.update(|work| work + 1);
        if let ExprKind::Call(def, args) = self.kind(expr)
            && args.is_empty()
            && self.level(expr) <= Level::State
            && !self.local_definitions.contains(def)
        {
            return self.definition(*def, if self.level(expr) == Level::State { frame.now } else { &[] });
        }
        if let Some((part, scope)) = self.branch(expr, scope, frame)? {
            return self.value(part, &scope, frame);
        }
        let value = |expr: &ExprId| self.value(*expr, scope, frame);
        let each = |binders: &[Binder]| self.bindings(binders, scope, frame).map(Vec::into_iter);
        let passing = |binders: &[Binder], body: ExprId, wanted: bool| {
            let test = move |(key, inner): (Value, Scope)| {
                self.holds(body, &inner, frame).map(|truth| (truth == wanted).then_some(key)).transpose()
            };
            each(binders).map(|all| all.filter_map(test))
        };
        let entries = |binders: &[Binder], body: ExprId| -> Defined<Vec<(Value, Value)>> {
            each(binders)?.map(|(key, inner)| Ok((key, self.value(body, &inner, frame)?))).collect()
        };
        let one = std::slice::from_ref;
        Ok(match self.kind(expr) {
            ExprKind::Bool(truth) => Value::Bool(*truth),
            ExprKind::Int(number) => Value::Int(number.try_into().expect("a small integer")),
            ExprKind::Str(symbol) => Value::Str(*symbol),
            ExprKind::ModelValue(symbol) => Value::Model(*symbol),
            ExprKind::Var(variable) => Self::variable(frame.now, *variable)?,
            ExprKind::Local(name, args) if args.is_empty() => self.local(scope.get(*name), frame)?,
            ExprKind::Local(_, args) => {
                self.invoke(expr, &args.iter().map(value).collect::<Defined<Vec<_>>>()?, scope, frame)?
            }
            ExprKind::Builtin(op, args) => self.builtin(*op, args, scope, frame)?,
            ExprKind::Forall(binders, body) => {
                Value::Bool(passing(binders, *body, false)?.next().transpose()?.is_none())
            }
            ExprKind::Exists(binders, body) => {
                Value::Bool(passing(binders, *body, true)?.next().transpose()?.is_some())
            }
            ExprKind::Pick(binder, body) => {
                Value::Bool(passing(one(binder), *body, true)?.next().transpose()?.is_some())
            }
            ExprKind::Choose(binder, body) => passing(one(binder), *body, true)?.next().ok_or(Undefined)??,
            ExprKind::Filter(binder, body) => {
                Value::set(passing(one(binder), *body, true)?.collect::<Defined<Vec<_>>>()?)
            }
            ExprKind::SetMap(binders, body) => Value::set(entries(binders, *body)?.into_iter().map(|(_, it)| it)),
            ExprKind::Function(binders, body) => Value::function(entries(binders, *body)?),
            ExprKind::Record(fields) | ExprKind::RecordSet(fields) => {
                let names: Vec<Value> = fields.iter().map(|(name, _)| Value::Str(*name)).collect();
                let values: Vec<Value> = fields.iter().map(|(_, field)| value(field)).collect::<Defined<_>>()?;
                match self.kind(expr) {
                    ExprKind::Record(_) => Value::function(names.into_iter().zip(values)),
                    _ => functions(&names, &values)?,
                }
            }
            ExprKind::Variant(tag, payload) => Value::Variant(*tag, value(payload)?.into()),
            ExprKind::Except(base, clauses) => {
                let update = |base, clause: &ExceptClause| self.updated(&base, &clause.path, clause, scope, frame);
                clauses.iter().try_fold(value(base)?, update)?
            }
            ExprKind::Assign(variable, new) => Value::Bool(Self::variable(frame.next, *variable)? == value(new)?),
            kind => panic!("the reference lacks {kind:?}"),
        })
    }

    fn definition(&self, def: DefId, state: &[Option<Value>]) -> Defined<Value> {
        let key = (def, state.to_vec());
        if let Some(known) = self.known.borrow().get(&key) {
            return Ok(known.clone());
        }
        let value = self.in_state(self.model.program[def].body, state)?;
        self.known.borrow_mut().insert(key, value.clone());
        Ok(value)
    }

    fn local(&self, binding: &Binding, frame: Frame) -> Defined<Value> {
        match binding {
            Binding::Value(value) => Ok(value.clone()),
            Binding::Argument { expr, scope, is_primed, .. } if *is_primed != frame.is_primed => {
                self.value(*expr, scope, frame)
            }
            Binding::Argument { value, .. } if let Some(known) = value.get() => Ok(known.clone()),
            Binding::Argument { expr, scope, value, .. } => {
                let before = self.primes.get();
                let found = self.value(*expr, scope, frame)?;
                Ok(if before == self.primes.get() { value.get_or_init(|| found).clone() } else { found })
            }
        }
    }

    /// Applies an argument that is an operator.
    fn invoke(&self, operator: ExprId, args: &[Value], scope: &Scope, frame: Frame) -> Defined<Value> {
        let (operator, scope) = self.unfolded(operator, scope, frame);
        let ExprKind::Lambda(names, body) = self.kind(operator) else { panic!("an operator is a lambda") };
        self.value(*body, &scope.with_values(names, args), frame)
    }

    fn updated(
        &self,
        old: &Value,
        path: &[ExprId],
        clause: &ExceptClause,
        scope: &Scope,
        frame: Frame,
    ) -> Defined<Value> {
        let Some((key, rest)) = path.split_first() else {
            return self.value(clause.value, &scope.with(clause.old, Binding::Value(old.clone())), frame);
        };
        let key = self.value(*key, scope, frame)?;
        match (old.at(&key)?, self.model.rules.missing_key) {
            (Some(part), _) => {
                let new = self.updated(part, rest, clause, scope, frame)?;
                Ok(Value::function([(key, new)].into_iter().chain(old.entries()?)))
            }
            (None, MissingKey::ChangesNothing) => Ok(old.clone()),
            (None, MissingKey::Fails) => Err(Undefined),
        }
    }

    /// Membership, which lists no set of subsets, sequences or functions.
    fn is_in(&self, item: &Value, set: ExprId, scope: &Scope, frame: Frame) -> Defined<bool> {
        let all = |items: &[Value], set: ExprId| {
            items.iter().try_fold(true, |all, item| Ok(all && self.is_in(item, set, scope, frame)?))
        };
        match self.kind(set) {
            ExprKind::Call(def, args) if !args.is_empty() => {
                let (body, scope) = self.call(*def, args, scope, frame);
                self.is_in(item, body, &scope, frame)
            }
            ExprKind::Builtin(Builtin::PowerSet, args) => all(item.elements()?, args[0]),
            ExprKind::Builtin(Builtin::Sequences, args) => all(item.items()?, args[0]),
            ExprKind::Builtin(Builtin::FunctionSet, args) => {
                let values: Vec<Value> = item.entries()?.into_iter().map(|(_, value)| value).collect();
                Ok(item.domain()? == self.value(args[0], scope, frame)? && all(&values, args[1])?)
            }
            _ => self.value(set, scope, frame)?.contains(item),
        }
    }

    fn primed(&self, expr: ExprId, scope: &Scope, frame: Frame) -> Defined<Value> {
        self.primes.set(self.primes.get() + 1);
        self.value(expr, scope, frame.primed())
    }

    pub fn is_unchanged(&self, expr: ExprId, scope: &Scope, frame: Frame) -> Defined<bool> {
        self.primed(expr, scope, frame)?.equals(&self.value(expr, scope, frame)?)
    }

    fn builtin(&self, op: Builtin, args: &[ExprId], scope: &Scope, frame: Frame) -> Defined<Value> {
        use Builtin::*;
        let value = |expr: &ExprId| self.value(*expr, scope, frame);
        let holds = |expr: &ExprId| self.holds(*expr, scope, frame);
        let invoke = |operator: &ExprId, args: &[Value]| self.invoke(*operator, args, scope, frame);
        Ok(match (op, args) {
            (BagPlus | BagMinus, [_, _, meaning]) => value(meaning)?,
            (And, _) => Value::Bool(args.iter().try_fold(true, |all, arg| Ok(all && holds(arg)?))?),
            (Or, _) => Value::Bool(args.iter().try_fold(false, |any, arg| Ok(any || holds(arg)?))?),
            (Implies, [premise, conclusion]) => Value::Bool(!holds(premise)? || holds(conclusion)?),
            (In | NotIn, [item, set]) => Value::Bool(self.is_in(&value(item)?, *set, scope, frame)? == (op == In)),
            (SubsetEq, [part, whole]) => {
                let (part, whole) = (value(part)?, value(whole)?);
                Value::Bool(kept(part.elements()?, |item| whole.contains(item))? == part.elements()?)
            }
            (Prime, [inner]) => self.primed(*inner, scope, frame)?,
            (Unchanged, [inner]) => Value::Bool(self.is_unchanged(*inner, scope, frame)?),
            (StepOrStutter, [action, subscript]) => {
                Value::Bool(holds(action)? || self.is_unchanged(*subscript, scope, frame)?)
            }
            (Enabled, [action]) => Value::Bool(self.is_enabled(*action, scope, frame.now)?),
            (FoldSet | FoldLeft, [operator, start, items]) => {
                let items = value(items)?;
                let items = if op == FoldSet { items.elements()? } else { items.items()? };
                items.iter().try_fold(value(start)?, |sum, item| invoke(operator, &[sum, item.clone()]))?
            }
            (SelectSeq, [list, test]) => {
                Value::sequence(kept(value(list)?.items()?, |item| invoke(test, std::slice::from_ref(item))?.truth())?)
            }
            // A function that is defined recursively has a value only point by point.
            (Apply, [function, key])
                if let ExprKind::Call(def, _) = self.kind(*function)
                    && let definition = &self.model.program[*def]
                    && let (true, ExprKind::Function(binders, body)) =
                        (definition.recursive, self.kind(definition.body)) =>
            {
                self.value(*body, &scope.matching(&binders[0].pattern, &value(key)?)?, frame)?
            }
            _ => primitives::apply(op, &args.iter().map(value).collect::<Defined<Vec<_>>>()?)?,
        })
    }
}
