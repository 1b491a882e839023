//! Terms: expressions with their names resolved to slots, their operators inlined, and their traits known.

pub mod env;
pub mod reach;
pub mod specialise;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use primed_model::{Builtin, DefId, ExprId, LocalId};
use primed_text::Span;
use primed_value::{Atom, Value};
use smallvec::SmallVec;

use env::{Argument, Env};

/// A cell of the machine. Of two slots in scope, the inner one has the greater number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        const STATE = 1;
        const NEXT = 2;
        /// In a TLA+ initial predicate, it may give a variable its value.
        const INITS = 4;
        const TEMPORAL = 8;
        /// Evaluating it twice differs from evaluating it once.
        const IMPURE = 16;
        /// It takes steps, as Quint's `then` does.
        const RUN = 32;
        /// Its value may be a place. This one does not pass to the terms around it.
        const PLACE = 64;
    }
}

impl Traits {
    pub fn of(op: Builtin) -> Self {
        use Builtin::*;
        match op {
            Always | Eventually | LeadsTo | Guarantees | WeakFair | StrongFair => Self::TEMPORAL,
            _ if op.is_ctl() => Self::TEMPORAL,
            Prime | Unchanged | StepOrStutter | ChangingStep | Compose => Self::NEXT,
            Then | Reps | Expect | Fail => Self::RUN | Self::STATE | Self::NEXT,
            GetRegister | GetRegisterOr | SetRegister | Trace | CounterExample => Self::IMPURE | Self::STATE,
            Print | Debug | Time | RandomElement | RandomSubset | RandomSetOfSubsets => Self::IMPURE,
            WriteFile | AppendFile | WriteValue | Exec | ReadFile | ReadValue | FileExists => Self::IMPURE,
            _ => Self::empty(),
        }
    }
}

/// A set of variables, exact up to 128 of them.
pub type Variables = u128;

pub fn variable_bit(variable: usize) -> Variables {
    1 << (variable % 128)
}

/// The cost of anything that loops, which keeps it from being evaluated before it is needed.
pub const LOOP_COST: u32 = 40;

#[derive(Clone, Default)]
pub struct Info {
    pub traits: Traits,
    /// Sorted.
    pub free: SmallVec<[Slot; 4]>,
    /// The primed variables that it may give a value.
    pub assigns: Variables,
    pub cost: u32,
}

impl Info {
    pub fn absorb(&mut self, other: &Info) {
        self.traits |= other.traits.difference(Traits::PLACE);
        self.assigns |= other.assigns;
        self.cost = self.cost.saturating_add(other.cost);
        other.free.iter().for_each(|slot| self.mention(*slot));
    }

    fn mention(&mut self, slot: Slot) {
        if let Err(at) = self.free.binary_search(&slot) {
            self.free.insert(at, slot);
        }
    }
}

#[derive(Clone)]
pub struct Term(Rc<TermData>);

pub struct TermData {
    pub form: Form,
    pub span: Span,
    pub info: Info,
}

impl Deref for Term {
    type Target = TermData;
    fn deref(&self) -> &TermData {
        &self.0
    }
}

/// Terms are equal if they are one allocation.
impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Term {}

impl std::hash::Hash for Term {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

pub enum Form {
    Const(Value),
    /// An [`primed_model::ExprKind::Undefined`], or an operator where a value belongs.
    Undefined(ExprId),
    Var(usize),
    Next(usize),
    /// Any other primed expression.
    Shifted(Term),
    Slot(Slot, Holds),
    /// Evaluated at most once for each value of what it depends on.
    Shared(Term, Lifetime),
    /// Starts the lifetime of the terms that are scoped to this slot.
    Scope(Slot, Term),
    /// An inlined definition, with its arguments for traces and errors.
    Named(DefId, Vec<Term>, Term),
    /// Evaluates the first for their errors alone.
    After(Vec<Term>, Term),
    Call(Call),
    /// A recursively defined function, with its leading arguments and the whole of it.
    Table(Call, Term),
    /// `[A]_v` holds `A` and `UNCHANGED v`, `<<A>>_v` holds `A` and the negation of that, and a fairness
    /// condition holds `ENABLED <<A>>_v` and `<<A>>_v`.
    Op(Builtin, Vec<Term>),
    Lambda(Vec<Slot>, Term),
    If(Term, Term, Term),
    Case(Vec<(Term, Term)>, Option<Term>),
    Match(Term, Vec<Arm>),
    Bind(Quantifier, Vec<Binder>, Term),
    /// A value with the right keys, and a term for each.
    Record(Value, Vec<Term>),
    RecordSet(Value, Vec<Term>),
    Variant(Atom, Term),
    Except(Term, Vec<Clause>),
    Assign(usize, Term),
    /// Whether the first is a function with that domain. It may also be a model value.
    HasKeys(Term, Term),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Value,
    /// A place, a patch or a failed argument too.
    Anything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Derived,
    /// Until the scope is entered again, or the state changes.
    Scoped(Slot),
    /// Until the scope is entered again, as a `val` of a Quint run keeps its value across steps.
    Sticky(Slot),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    Forall,
    Exists,
    Pick,
    Choose,
    Filter,
    SetMap,
    Function,
}

#[derive(Clone)]
pub struct Binder {
    pub target: Assignee,
    pub names: Vec<LocalId>,
    pub domain: Term,
}

#[derive(Clone)]
pub enum Assignee {
    One(Slot),
    Tuple(Rc<[Slot]>),
}

impl Assignee {
    pub fn slots(&self) -> &[Slot] {
        match self {
            Self::One(slot) => std::slice::from_ref(slot),
            Self::Tuple(slots) => slots,
        }
    }
}

pub struct Arm {
    pub tag: Option<Atom>,
    pub payload: Slot,
    pub body: Term,
}

pub struct Clause {
    pub path: Vec<Term>,
    pub old: Slot,
    pub value: Term,
}

/// A call that was not inlined, because the definition is recursive or large.
#[derive(Clone)]
pub struct Call {
    pub def: DefId,
    pub args: Vec<Argument>,
    /// `None` if the arguments must be passed by name.
    pub function: Option<Rc<Procedure>>,
    env: Env,
    frame: Option<Rc<Frame>>,
    unrolled: OnceCell<Term>,
}

/// A definition that takes its arguments by value.
pub struct Procedure {
    pub params: Vec<Slot>,
    fixed: Vec<Option<Term>>,
    pub frame: Rc<Frame>,
    pub is_table: bool,
    def: DefId,
    env: Env,
    info: Info,
    body: OnceCell<Term>,
}

/// The cells of a function, which a recursive call saves and restores.
#[derive(Default)]
pub struct Frame {
    pub cells: RefCell<Vec<Slot>>,
    pub active: Cell<u32>,
}

impl Term {
    pub fn new(form: Form, span: Span) -> Self {
        let info = info_of(&form);
        Self(Rc::new(TermData { form, span, info }))
    }

    fn with_info(form: Form, span: Span, info: Info) -> Self {
        Self(Rc::new(TermData { form, span, info }))
    }

    pub fn op(op: Builtin, args: impl Into<Vec<Term>>, span: Span) -> Self {
        Self::new(Form::Op(op, args.into()), span)
    }

    pub fn constant(value: impl Into<Value>, span: Span) -> Self {
        Self::new(Form::Const(value.into()), span)
    }

    pub fn negated(&self) -> Self {
        Self::op(Builtin::Not, [self.clone()], self.span)
    }

    /// The conjunction or disjunction of at least one term.
    pub fn junction(op: Builtin, parts: &[Term]) -> Self {
        match parts {
            [only] => only.clone(),
            _ => Self::op(op, parts, parts[0].span),
        }
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.info.traits.intersects(traits)
    }

    pub fn innermost(&self) -> Option<Slot> {
        self.info.free.last().copied()
    }

    /// Whether its value depends on its free slots alone.
    pub fn is_rigid(&self) -> bool {
        !self.has(Traits::STATE | Traits::NEXT | Traits::TEMPORAL | Traits::IMPURE)
    }

    pub fn is_constant(&self) -> bool {
        self.is_rigid() && self.info.free.is_empty()
    }

    pub fn is_action(&self) -> bool {
        self.info.assigns != 0 || self.has(Traits::RUN)
    }

    /// What is under the names and the sharing.
    pub fn bare(&self) -> &Term {
        let mut term = self;
        while let Form::Named(_, _, inner) | Form::Shared(inner, Lifetime::Derived) = &term.form {
            term = inner;
        }
        term
    }

    pub fn as_op(&self, wanted: Builtin) -> Option<&[Term]> {
        match &self.bare().form {
            Form::Op(op, args) if *op == wanted => Some(args),
            _ => None,
        }
    }

    /// The parts of a nested conjunction or disjunction.
    pub fn parts(&self, op: Builtin) -> Vec<Term> {
        match self.as_op(op) {
            Some(args) => args.iter().flat_map(|arg| arg.parts(op)).collect(),
            None => vec![self.clone()],
        }
    }

    pub fn primed(&self, span: Span) -> Term {
        match &self.bare().form {
            _ if !self.has(Traits::STATE) => self.clone(),
            Form::Var(variable) => Term::new(Form::Next(*variable), span),
            Form::Op(Builtin::Mapped, args) => args[0].primed(span),
            Form::Op(op @ (Builtin::Apply | Builtin::Tuple), args) if self.info.cost < LOOP_COST => {
                Term::op(*op, args.iter().map(|arg| arg.primed(arg.span)).collect::<Vec<_>>(), span)
            }
            _ => Term::new(Form::Shifted(self.clone()), span),
        }
    }

    /// `UNCHANGED self`, as a conjunction of equations.
    pub fn unchanged(&self, span: Span) -> Term {
        fn add(term: &Term, span: Span, all: &mut Vec<Term>) {
            match term.as_op(Builtin::Tuple) {
                Some(parts) => parts.iter().for_each(|part| add(part, span, all)),
                None => all.push(Term::op(Builtin::Eq, [term.primed(span), term.clone()], span)),
            }
        }
        let mut all = Vec::new();
        add(self, span, &mut all);
        Term::op(Builtin::And, all, span)
    }
}

impl Form {
    pub fn children(&self) -> Vec<&Term> {
        match self {
            Self::Const(_) | Self::Undefined(_) | Self::Var(_) | Self::Next(_) | Self::Slot(..) => Vec::new(),
            Self::Shifted(inner)
            | Self::Shared(inner, _)
            | Self::Scope(_, inner)
            | Self::Named(_, _, inner)
            | Self::Table(_, inner)
            | Self::Lambda(_, inner)
            | Self::Variant(_, inner)
            | Self::Assign(_, inner) => vec![inner],
            Self::HasKeys(whole, keys) => vec![whole, keys],
            Self::After(first, body) => first.iter().chain([body]).collect(),
            Self::Call(call) => call.args.iter().filter_map(Argument::term).collect(),
            Self::Op(_, args) | Self::Record(_, args) | Self::RecordSet(_, args) => args.iter().collect(),
            Self::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Self::Case(arms, other) => arms.iter().flat_map(|(guard, body)| [guard, body]).chain(other).collect(),
            Self::Match(subject, arms) => [subject].into_iter().chain(arms.iter().map(|arm| &arm.body)).collect(),
            Self::Bind(_, binders, body) => binders.iter().map(|binder| &binder.domain).chain([body]).collect(),
            Self::Except(base, clauses) => {
                let parts = clauses.iter().flat_map(|clause| clause.path.iter().chain([&clause.value]));
                [base].into_iter().chain(parts).collect()
            }
        }
    }

    fn binds(&self, slot: Slot) -> bool {
        match self {
            Self::Scope(scope, _) => *scope == slot,
            Self::Lambda(params, _) => params.contains(&slot),
            Self::Match(_, arms) => arms.iter().any(|arm| arm.payload == slot),
            Self::Bind(_, binders, _) => binders.iter().any(|binder| binder.target.slots().contains(&slot)),
            Self::Except(_, clauses) => clauses.iter().any(|clause| clause.old == slot),
            _ => false,
        }
    }

    fn may_be_place(&self) -> bool {
        use Builtin::*;
        let place = |term: &Term| term.has(Traits::PLACE);
        match self {
            Self::Var(_) | Self::Next(_) | Self::Slot(_, Holds::Anything) => true,
            Self::Shifted(inner)
            | Self::Shared(inner, _)
            | Self::Scope(_, inner)
            | Self::Named(_, _, inner)
            | Self::After(_, inner)
            | Self::Bind(Quantifier::Function, _, inner)
            | Self::Except(inner, _) => place(inner),
            Self::Op(Apply | Difference | Domain | Put | Append | Concat | Tail | BagMinus, args) => {
                args.first().is_some_and(place)
            }
            Self::Op(Union | Merge | BagPlus, args) => args.iter().any(place),
            Self::If(_, then, otherwise) => place(then) || place(otherwise),
            Self::Case(arms, other) => arms.iter().map(|(_, body)| body).chain(other).any(place),
            Self::Match(_, arms) => arms.iter().any(|arm| place(&arm.body)),
            _ => false,
        }
    }
}

fn info_of(form: &Form) -> Info {
    use Builtin::*;
    let mut info = Info { cost: 1, ..Info::default() };
    form.children().into_iter().for_each(|child| info.absorb(&child.info));
    info.free.retain(|slot| !form.binds(*slot));
    let mut added = if form.may_be_place() { Traits::PLACE } else { Traits::empty() };
    match form {
        Form::Const(_) => info.cost = 0,
        Form::Var(_) => added |= Traits::STATE,
        Form::Next(_) | Form::Shifted(_) => added |= Traits::NEXT,
        Form::Slot(slot, _) => info.mention(*slot),
        Form::Shared(_, Lifetime::Scoped(scope) | Lifetime::Sticky(scope)) => info.mention(*scope),
        Form::Named(..) | Form::Shared(..) => info.cost -= 1,
        Form::Assign(variable, _) => {
            info.assigns |= variable_bit(*variable);
            added = Traits::NEXT;
        }
        Form::Bind(quantifier, ..) => {
            info.cost = info.cost.saturating_add(LOOP_COST);
            if *quantifier == Quantifier::Pick {
                added = Traits::STATE;
            }
        }
        Form::Op(Enabled, _) => {
            (info.assigns, info.traits) = (0, info.traits.difference(Traits::NEXT | Traits::INITS | Traits::RUN));
            added = Traits::STATE;
        }
        Form::Op(op, args) => {
            added |= Traits::of(*op);
            match (op, args.first().map(|first| &first.bare().form)) {
                (Eq | In | SubsetEq, Some(Form::Next(variable))) => info.assigns |= variable_bit(*variable),
                (Eq | In | SubsetEq, Some(Form::Var(_))) => added = Traits::INITS,
                (Force, _) => info.assigns = 0,
                _ => {}
            }
            let quick = matches!(op, And | Or | Not | Implies | Iff | Eq | NotEq | Add | Sub | Mul | Neg | Apply)
                || matches!(op, Less | LessEq | Greater | GreaterEq | Tuple | Len | Head | Booleans | In | NotIn)
                || matches!(op, Naturals | Integers | Interval | Set | List | Nth);
            if !quick {
                info.cost = info.cost.saturating_add(LOOP_COST / 2);
            }
        }
        _ => {}
    }
    info.traits |= added;
    info
}

/// Slot 0 is never bound, and stands for what depends on no slot.
pub const NO_SLOT: Slot = Slot(0);
