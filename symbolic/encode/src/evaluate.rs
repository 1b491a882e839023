//! The value of a term.

use std::rc::Rc;

use primed_circuit::Bit;
use primed_interp::{Call, Context, Detail, Form, LOOP_COST, Quantifier, Term, Traits};
use primed_model::{Builtin, Evaluation};
use primed_value::order::Class;
use primed_value::symbolic::Symbolic;
use primed_value::{Kind, MapStyle, Problem, SeqStyle, Value};

use crate::Encoder;
use crate::encoder::UNDEFINED;
use crate::space::Space;
use crate::value::{Entry, Guarded, Shape, Sym};

/// Whether it holds code of the evaluator, which cannot be run on symbolic values.
fn is_opaque(value: &Value) -> bool {
    match Symbolic::of(value) {
        Some(Symbolic::Filter(_)) => true,
        Some(set) => set.operands().iter().any(is_opaque),
        None => matches!(value.kind(), Some(Kind::Rule(_))),
    }
}

impl Encoder<'_> {
    /// It fails where the value is no Boolean.
    pub(crate) fn require_bit(&mut self, value: &Sym) -> Bit {
        let mut result = Bit::FALSE;
        for (guard, one) in value.alternatives() {
            match one.bit() {
                Some(bit) => result = bit,
                None => self.fail_if(guard, UNDEFINED),
            }
        }
        result
    }

    pub(crate) fn truth(&mut self, term: &Term) -> Bit {
        let value = self.value(term);
        self.require_bit(&value)
    }

    pub(crate) fn value(&mut self, term: &Term) -> Sym {
        if !self.is_live() {
            return Sym::Nothing;
        }
        match &term.form {
            Form::Const(value) => Sym::Const(value.clone()),
            Form::Slot(slot, _) => self.binding(*slot).value,
            Form::Named(_, _, inner) | Form::Scope(_, inner) | Form::Table(_, inner) => {
                self.at(term.span, |e| e.value(inner))
            }
            Form::Shared(inner, _) => self.remembered(term, |e| e.at(inner.span, |e| e.value(inner))),
            _ if term.info.cost >= LOOP_COST => self.remembered(term, |e| e.at(term.span, |e| e.value_here(term))),
            _ => self.at(term.span, |e| e.value_here(term)),
        }
    }

    /// What the evaluator makes of a term that depends on nothing symbolic.
    fn run(&mut self, term: &Term) -> Option<Result<Value, Problem>> {
        if !term.is_rigid() {
            return None;
        }
        let plain = |slot: &_| Some((*slot, self.binding(*slot).value.constant()?.clone()));
        let bindings = term.info.free.iter().map(plain).collect::<Option<Vec<_>>>()?;
        let cx = Context::new(Detail::Bare).within(&term.info.free);
        let code =
            self.compiled.entry(term.clone()).or_insert_with(|| Rc::new(self.m.compiler().value(term, cx))).clone();
        self.m.bind_all(&bindings);
        let was_quiet = std::mem::replace(&mut self.m.run.quiet, true);
        let result = code.run(self.m).map_err(|_| self.m.take_fault().problem);
        self.m.run.quiet = was_quiet;
        Some(result)
    }

    /// `None` unless the evaluator alone settles the term.
    pub(crate) fn plainly(&mut self, term: &Term) -> Option<Sym> {
        match self.run(term)? {
            Ok(value) => (!is_opaque(&value)).then_some(Sym::Const(value)),
            Err(Problem::Unlistable(_) | Problem::TooLarge(_) | Problem::TooManyValues) => None,
            Err(_) => Some(self.refuse(UNDEFINED)),
        }
    }

    fn read(&mut self, (has_value, value): Guarded) -> Sym {
        self.fail_if(!has_value, UNDEFINED);
        value
    }

    fn shift(&mut self) {
        std::mem::swap(&mut self.cur, &mut self.next);
        self.shifted = !self.shifted;
    }

    pub(crate) fn unrolled<T: Default>(
        &mut self,
        term: &Term,
        call: &Call,
        work: impl FnOnce(&mut Self, &Term) -> T,
    ) -> T {
        self.call(self.m.world.model.program[call.def].recursive, |e| {
            let body = e.m.unroll(call, term.span);
            work(e, &body)
        })
    }

    /// The results of the branches of an `IF`, a `CASE` or a `match`, each with whether it is taken.
    pub(crate) fn branches<T: Default>(
        &mut self,
        term: &Term,
        mut work: impl FnMut(&mut Self, &Term) -> T,
    ) -> Vec<Guarded<T>> {
        let (c, mut results) = (self.c, Vec::new());
        match &term.form {
            Form::If(condition, then, otherwise) => {
                let holds = self.truth(condition);
                for (guard, body) in [(holds, then), (!holds, otherwise)] {
                    results.push((guard, self.under(guard, |e| work(e, body))));
                }
            }
            Form::Case(arms, other) => {
                let mut none = Bit::TRUE;
                for (condition, body) in arms {
                    let holds = self.under(none, |e| e.truth(condition));
                    let guard = c.and(none, holds);
                    results.push((guard, self.under(guard, |e| work(e, body))));
                    none = c.and(none, !holds);
                }
                match other {
                    Some(body) => results.push((none, self.under(none, |e| work(e, body)))),
                    None => self.fail_if(none, UNDEFINED),
                }
            }
            Form::Match(subject, arms) => {
                for (guard, one) in self.value(subject).alternatives() {
                    let arm_for =
                        |(tag, payload)| Some((arms.iter().find(|arm| arm.tag.is_none_or(|own| own == tag))?, payload));
                    match one.tagged().and_then(arm_for) {
                        Some((arm, payload)) => {
                            results.push((
                                guard,
                                self.under(guard, |e| e.with([(arm.payload, payload)], |e| work(e, &arm.body))),
                            ));
                        }
                        None => self.fail_if(guard, UNDEFINED),
                    }
                }
            }
            _ => results.push((Bit::TRUE, work(self, term))),
        }
        results
    }

    fn values(&mut self, terms: &[Term]) -> Vec<Sym> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn value_here(&mut self, term: &Term) -> Sym {
        // A comprehension looks at the size of its domain first, which the evaluator would go through however large.
        let may_be_vast = matches!(term.form, Form::Bind(Quantifier::Filter | Quantifier::SetMap, ..));
        if !may_be_vast && let Some(value) = self.plainly(term) {
            return value;
        }
        match &term.form {
            Form::Var(variable) => self.read(self.cur.values[*variable].clone()),
            Form::Next(variable) => self.read(self.next.values[*variable].clone()),
            Form::Shifted(inner) => {
                self.shift();
                let value = self.value(inner);
                self.shift();
                value
            }
            Form::After(first, body) => {
                self.values(first);
                self.value(body)
            }
            Form::Call(call) => self.unrolled(term, call, Self::value),
            Form::If(..) | Form::Case(..) | Form::Match(..) => {
                let results = self.branches(term, Self::value);
                self.merge(results)
            }
            Form::Bind(quantifier, binders, body) => self.bound_value(term, *quantifier, binders, body),
            Form::Record(like, fields) => Sym::shaped(like, self.values(fields)),
            Form::RecordSet(like, fields) => {
                let sets = self.values(fields);
                sets.iter().for_each(|set| self.require_set(set));
                Space::Shaped(like.clone(), sets).into()
            }
            Form::Variant(tag, payload) => Sym::variant(*tag, self.value(payload)),
            Form::Except(base, clauses) => clauses
                .iter()
                .fold(self.value(base), |base, clause| self.except(&base, &clause.path, clause.old, &clause.value)),
            Form::Assign(variable, value) => {
                let (assigned, value) = (self.read(self.next.values[*variable].clone()), self.value(value));
                self.equal(&assigned, &value).into()
            }
            Form::Op(op, args) => self.operation(term, *op, args),
            _ => self.refuse("an expression that has no value of its own"),
        }
    }

    /// A conjunction, or with `decisive` a disjunction, that stops at the first part which decides.
    fn junction(&mut self, parts: &[Term], decisive: bool) -> Bit {
        let (c, mut is_open, mut undecided) = (self.c, Bit::TRUE, Vec::new());
        for part in parts {
            let holds = self.under(is_open, |e| e.truth(part));
            let goes_on = if decisive { !holds } else { holds };
            undecided.push(goes_on);
            is_open = c.and(is_open, goes_on);
        }
        if decisive { !c.all(undecided) } else { c.all(undecided) }
    }

    /// The primitives that do not simply evaluate their arguments first.
    fn operation(&mut self, term: &Term, op: Builtin, args: &[Term]) -> Sym {
        use Builtin::*;
        let is_lazy = self.m.world.model.rules.evaluation == Evaluation::Lazy;
        match (op, args) {
            (And | ChangingStep, _) => self.junction(args, false).into(),
            (Or | StepOrStutter, _) => self.junction(args, true).into(),
            (Not, [inner]) => (!self.truth(inner)).into(),
            (Implies, [premise, conclusion]) => {
                let premise = self.truth(premise);
                self.c.implies(premise, self.under(premise, |e| e.truth(conclusion))).into()
            }
            (Iff, [a, b]) => self.c.iff(self.truth(a), self.truth(b)).into(),
            (Enabled, [action]) => self.enabled(action).into(),
            (Assert, [condition, ..]) => {
                let holds = self.truth(condition);
                self.fail_if(!holds, UNDEFINED);
                Bit::TRUE.into()
            }
            (Mapped, [primed, unprimed]) => self.value(if self.shifted { primed } else { unprimed }),
            (BagPlus | BagMinus, [_, _, meaning]) => self.value(meaning),
            (Force | Print | Debug, _) => self.values(args).pop().unwrap_or_default(),
            (Apply, [whole, key])
                if is_lazy && let Form::Bind(Quantifier::Function, binders, body) = &whole.bare().form =>
            {
                match whole.is_constant().then(|| self.run(whole)).flatten() {
                    Some(Ok(function)) if !is_opaque(&function) => {
                        let key = self.value(key);
                        self.apply(&Sym::Const(function), &key)
                    }
                    _ => self.at_point(binders, key, |e| e.value(body)),
                }
            }
            (Compose | AssertError | Evaluates, _) => self.refuse("this operator"),
            _ if Traits::of(op).intersects(Traits::IMPURE) => {
                self.refuse("an operator whose result depends on more than the state")
            }
            _ if !Traits::of(op).is_empty() || term.has(Traits::TEMPORAL) => self.refuse("this operator"),
            _ => self.higher_order(op, args).unwrap_or_else(|| {
                let args = self.values(args);
                let is_lost = args.iter().any(|arg| matches!(arg, Sym::Nothing));
                if is_lost || !self.is_live() { Sym::Nothing } else { self.primitive(op, args) }
            }),
        }
    }

    fn pair(&mut self, (present, pair): &Guarded) -> Entry {
        let mut parts = self.under(*present, |e| e.tuple_parts(pair, 2));
        let (value, key) = (parts.pop().unwrap_or_default(), parts.pop().unwrap_or_default());
        Entry { present: *present, key, value }
    }

    fn primitive(&mut self, op: Builtin, args: Vec<Sym>) -> Sym {
        use Builtin::*;
        let (list, map) = (self.m.world.list_style(), self.m.world.map_style());
        let present = |args: Vec<Sym>| args.into_iter().map(|arg| (Bit::TRUE, arg)).collect::<Vec<_>>();
        let entry = |key: &Sym, value: &Sym| Entry { present: Bit::TRUE, key: key.clone(), value: value.clone() };
        let may_be_text = |value: &Sym| value.alternatives().any(|(_, one)| one.class() == Class::String);
        let count = |value: &Sym| usize::try_from(value.constant()?.clamped().ok()?).ok();
        let is_plain = args.iter().all(|arg| arg.constant().is_some());
        match (op, &args[..]) {
            (Eq, [a, b]) => self.equal(a, b).into(),
            (NotEq, [a, b]) => (!self.equal(a, b)).into(),
            (Less, [a, b]) | (Greater, [b, a]) => self.less(a, b).into(),
            (GreaterEq, [a, b]) | (LessEq, [b, a]) => (!self.less(a, b)).into(),
            (In, [item, set]) => self.contains(set, item).into(),
            (NotIn, [item, set]) => (!self.contains(set, item)).into(),
            (SubsetEq, [Sym::Const(small), Sym::Const(large)])
                if let Ok(holds) = primed_value::set::is_subset(self.m, small, large) =>
            {
                Bit::from(holds).into()
            }
            (SubsetEq, [small, large]) => self.is_subset(small, large).into(),
            (Neg, [a]) => self.arithmetic(Sub, &0.into(), a),
            (Add | Sub | Mul | Pow | FloorDiv | FloorMod | TruncDiv | TruncMod | BitAnd | BitOr | BitXor, [a, b]) => {
                self.arithmetic(op, a, b)
            }
            (Apply, [function, key]) => self.apply(function, key),
            (Tuple, _) => Sym::sequence(SeqStyle::Tuple, present(args)),
            (List, _) => Sym::sequence(list, present(args)),
            (Intersect | Difference, [a, b]) if [a, b].iter().any(|set| self.space(set).is_some()) => {
                self.set_operation(op, a, b)
            }
            _ if is_plain => self.by_evaluator(op, &args),

            (Set, _) => self.collect(present(args)),
            (Union | Intersect | Difference, [a, b]) => self.set_operation(op, a, b),
            (Flatten, [sets]) => self.flatten(sets),
            (Interval, [low, high]) => {
                self.extent(Some(low), Some(high));
                Space::Range(Some(low.clone()), Some(high.clone())).into()
            }
            (Product, _) => self.product(args),
            (PowerSet, [base]) => self.described(&[base], Space::Subsets(base.clone(), None)),
            (KSubsets, [size, base]) if let Some(size) = count(size) => {
                self.described(&[base], Space::Subsets(base.clone(), Some(size)))
            }
            (Sequences, [base]) => self.described(&[base], Space::Sequences(list, base.clone(), None)),
            (ListsUpTo, [base, length]) if let Some(length) = count(length) => {
                self.described(&[base], Space::Sequences(list, base.clone(), Some(length)))
            }
            (FunctionSet, [domain, range]) => {
                self.described(&[domain, range], Space::Functions(map, domain.clone(), range.clone()))
            }
            (Cardinality, [set]) => self.cardinality(set),
            (IsFinite, [set]) => {
                self.cardinality(set);
                Bit::TRUE.into()
            }
            (ChooseSome, [set]) => self.first(set, |_, _| Bit::TRUE),
            (OnlyElement, [set]) => {
                let size = self.cardinality(set);
                let is_single = self.equal(&size, &1.into());
                self.fail_if(!is_single, UNDEFINED);
                let members = self.members(set);
                let members = self.distinct(&members);
                self.merge(members)
            }
            (SetToSeq, [set]) => {
                let members = self.members(set);
                let items = self
                    .sorted(&members)
                    .into_iter()
                    .fold(Vec::new(), |items, member| self.concatenation(&items, &[member]));
                Sym::sequence(list, items)
            }

            (Domain, [function]) => {
                self.require_table(function).map(|table| self.keys(&table).into_value()).unwrap_or_default()
            }
            (Singleton, [key, value]) => self.function_of(Shape::Map(map), vec![entry(key, value)]),
            (Merge, [first, second]) => {
                let tables = [self.require_table(first), self.require_table(second)];
                self.function_of(
                    Shape::Map(map),
                    tables.iter().flatten().flat_map(|table| table.entries.clone()).collect(),
                )
            }
            (Put, [whole, key, value]) => {
                let Some(table) = self.require_table(whole) else { return Sym::Nothing };
                let shape = if let Shape::Map(_) = table.shape { table.shape } else { Shape::Map(MapStyle::Function) };
                self.function_of(shape, [&[entry(key, value)], &table.entries[..]].concat())
            }
            (Map, _) => {
                let entries = present(args).iter().rev().map(|pair| self.pair(pair)).collect();
                self.function_of(Shape::Map(MapStyle::Map), entries)
            }
            (SetToMap, [set]) => {
                let members = self.members(set);
                let entries = self.sorted(&members).iter().rev().map(|pair| self.pair(pair)).collect();
                self.function_of(Shape::Map(MapStyle::Map), entries)
            }
            (
                Len | Head | Tail | Indices | Append | Concat | Nth | ReplaceAt | SubSeq | Slice,
                [sequence, rest @ ..],
            ) if !may_be_text(sequence) => self.sequence_operation(op, sequence, rest),
            (KindOf, [value]) => self.each(value, |e, one| {
                let like = match one.class() {
                    Class::Boolean => Value::False,
                    Class::Integer => Value::Int(0),
                    Class::Set => primed_value::set::empty(),
                    _ => one.constant().cloned().unwrap_or_else(|| Value::tuple([])),
                };
                e.by_evaluator(op, &[Sym::Const(like)])
            }),
            _ => self.by_evaluator(op, &args),
        }
    }

    fn by_evaluator(&mut self, op: Builtin, args: &[Sym]) -> Sym {
        let result = self.by_cases(args, |e, row| e.m.primitive(op, row));
        result.unwrap_or_else(|| self.refuse("this operator, on arguments that can have so many values"))
    }

    fn described(&mut self, operands: &[&Sym], space: Space) -> Sym {
        operands.iter().for_each(|set| self.require_set(set));
        space.into()
    }

    fn cardinality(&mut self, set: &Sym) -> Sym {
        self.each(set, |e, set| match e.space(set).as_deref() {
            Some(Space::Range(Some(low), Some(high))) => {
                let (is_empty, distance) = (e.less(high, low), e.arithmetic(Builtin::Sub, high, low));
                let size = e.arithmetic(Builtin::Add, &distance, &1.into());
                e.ite(is_empty, 0.into(), size)
            }
            _ => {
                let members = e.members(set);
                e.size(&members)
            }
        })
    }
}
