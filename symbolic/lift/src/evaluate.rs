//! The value of a term.

use itertools::Itertools;
use primed_interp::{Form, Slot, Term, Traits};
use primed_logic::Expr;
use primed_model::DefId;
use primed_value::{Data, Value, deep};

use crate::lifter::{Cause, Lifter, Memo};
use crate::map::Key;
use crate::value::{Kind, Label, Set, Val};

const DEEPEST_CALL: usize = 40;
/// The most terms and operations that one pass over the model evaluates.
const MOST_WORK: usize = 1_000_000;
/// The largest term that a value may be, as a tree.
const LARGEST: u32 = 1 << 17;

/// A way that a conditional term can go: its condition, the names that it binds, and its body.
pub type Arm = (Expr, Vec<(Slot, Val)>, Term);

impl Lifter<'_> {
    pub fn value(&mut self, term: &Term) -> Val {
        let outer = std::mem::replace(&mut self.span, term.span);
        if self.m.world.is_library(term.span) {
            self.span = outer;
        }
        self.work += 1;
        let is_plain = !self.is_primed && !term.has(Traits::NEXT | Traits::IMPURE);
        if is_plain && self.seen.insert(term.clone()) {
            let slots = term.info.free.iter().filter_map(|slot| Some((*slot, self.slots.get(slot)?.clone())));
            self.met.push((term.clone(), slots.collect()));
        }
        let value = match &term.form {
            _ if self.is_spent() => self.unsupported("an expression this large"),
            _ if let Some((_, value)) = self.stand_in.as_ref().filter(|(own, _)| own == term) => value.clone(),
            Form::Shared(inner, _) if is_plain && !self.is_starting => self.remembered(term, inner),
            _ if term.is_constant() => self.constant(term),
            _ => deep(|| self.value_here(term)),
        };
        let value = match value.term().is_some_and(|term| term.size > LARGEST) {
            true => self.unsupported("an expression this large"),
            false => value,
        };
        self.span = outer;
        value
    }

    /// Counts one operation on terms of this size, and says whether it may go ahead. If not, that is a failure.
    pub fn can_afford(&mut self, size: u32) -> bool {
        self.work = if size > LARGEST { MOST_WORK + 1 } else { self.work + 1 + size as usize / 32 };
        if self.is_spent() {
            self.unsupported::<()>("an expression this large");
        }
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.work > MOST_WORK || self.m.world.signal.is_raised()
    }

    fn remembered(&mut self, term: &Term, inner: &Term) -> Val {
        let slots = term.info.free.iter().map(|slot| self.slots.get(slot).cloned()).collect_vec();
        let is_same = |(a, b): (&Option<Val>, &Option<Val>)| match (a, b) {
            (Some(a), Some(b)) => a.is_same(b),
            _ => a.is_none() && b.is_none(),
        };
        if let Some(memo) = self.memos.get(term).filter(|memo| memo.slots.iter().zip(&slots).all(is_same)) {
            self.failures.extend(memo.failures.iter().cloned());
            return memo.value.clone();
        }
        let (value, failures) = self.apart(|e| e.value(inner));
        let failures = failures.into_iter().unique_by(|it| (it.condition.clone(), it.cause)).collect_vec();
        self.failures.extend(failures.iter().cloned());
        self.memos.insert(term.clone(), Memo { slots, value: value.clone(), failures });
        value
    }

    /// What has no translation goes to the evaluator, if it is the same for every size.
    fn constant(&mut self, term: &Term) -> Val {
        let (value, failures) = self.apart(|e| deep(|| e.value_here(term)));
        if failures.iter().any(|failure| matches!(failure.cause, Cause::Unsupported(_)))
            && !self.depends_on_parameters(term)
            && let Some(known) = self.m.quietly(|m| m.compiler().evaluate(term))
            && let (known, others) = self.apart(|e| e.known(&known))
            && others.is_empty()
        {
            return known;
        }
        self.failures.extend(failures);
        value
    }

    fn known(&mut self, value: &Value) -> Val {
        self.datum(&self.m.world.data(value))
    }

    pub fn datum(&mut self, data: &Data) -> Val {
        if !self.can_afford(0) {
            return Val::default();
        }
        let mut all = |items: &[Data]| deep(|| items.iter().map(|item| self.datum(item)).collect_vec());
        match data {
            Data::Bool(truth) => Expr::bool(*truth).into(),
            Data::Int(number) => Expr::int(number.clone()).into(),
            Data::Str(_) | Data::ModelValue(_) => {
                self.constants.elements.get(data).cloned().map_or_else(|| Kind::Literal(data.clone()).into(), Val::from)
            }
            Data::Set(items) => {
                let items = all(items);
                self.enumeration(items).into()
            }
            Data::Tuple(items) => Val::tuple(all(items)),
            Data::List(items) => {
                let items = all(items);
                if self.has_one_collection() { Val::tuple(items) } else { self.list(&items).into() }
            }
            Data::Record(fields) => {
                let (label, values) = Label::record(fields.clone());
                Kind::Compound(label, all(&values)).into()
            }
            Data::Map(entries) => {
                let pairs = entries.iter().map(|(key, value)| (self.datum(key), self.datum(value))).collect_vec();
                self.map_of(&pairs).into()
            }
            Data::Variant(tag, payload) => {
                Kind::Compound(Label::Variant(tag.clone()), vec![self.datum(payload)]).into()
            }
            Data::Opaque(_) => self.unsupported("a constant that cannot be listed"),
        }
    }

    fn value_here(&mut self, term: &Term) -> Val {
        match &term.form {
            Form::Const(value) => self.known(value),
            Form::Undefined(_) => self.undefined("this has no value"),
            Form::Var(at) if !self.is_primed => self.current[*at].clone().unwrap_or_else(|| self.unassigned()),
            Form::Var(at) | Form::Next(at) => self.next[*at].clone().unwrap_or_else(|| self.unassigned()),
            Form::Shifted(inner) => {
                let outer = std::mem::replace(&mut self.is_primed, true);
                let value = self.value(inner);
                self.is_primed = outer;
                value
            }
            Form::Slot(slot, _) => self.slots.get(slot).cloned().unwrap_or_else(|| self.unsupported("this name")),
            Form::Named(def, ..) if let Some(value) = self.constants.values.get(def) => value.clone(),
            Form::Named(def, args, _) if let Some(value) = self.library(*def, args) => value,
            Form::Shared(inner, _) | Form::Scope(_, inner) | Form::Named(_, _, inner) | Form::Table(_, inner) => {
                self.value(inner)
            }
            Form::After(first, body) => {
                first.iter().for_each(|arg| drop(self.value(arg)));
                self.value(body)
            }
            Form::Call(call) if let Some(value) = self.constants.values.get(&call.def) => value.clone(),
            Form::Call(_) => self.unrolled(term, |e, body| e.value(body)),
            Form::Op(op, args) => self.primitive(*op, args),
            Form::If(..) | Form::Case(..) | Form::Match(..) => {
                let arms = self.arms(term).into_iter().map(|(condition, bindings, body)| {
                    let value = self.under(&[], &condition, |e| e.binding(&bindings, |e| e.value(&body)));
                    (condition, value)
                });
                let options = arms.collect();
                self.first_of(options)
            }
            Form::Bind(quantifier, binders, body) => self.quantified(*quantifier, binders, body),
            Form::Record(like, fields) => {
                let (label, fields) = self.fields(like, fields);
                Kind::Compound(label, fields.iter().map(|field| self.value(field)).collect()).into()
            }
            Form::RecordSet(like, fields) => {
                let (label, fields) = self.fields(like, fields);
                Set::Product(label, fields.iter().map(|field| self.set(field)).collect()).into()
            }
            Form::Variant(tag, payload) => {
                Kind::Compound(Label::Variant(self.m.world.name_of(tag.symbol())), vec![self.value(payload)]).into()
            }
            Form::Except(base, clauses) => clauses.iter().fold(self.value(base), |whole, clause| {
                let path = clause.path.iter().map(|key| self.key(key)).collect_vec();
                self.update(&whole, &path, &|e, old| {
                    e.binding(&[(clause.old, old.clone())], |e| e.value(&clause.value))
                })
            }),
            Form::Assign(..) => self.unsupported("an assignment inside a value"),
            Form::Lambda(..) | Form::HasKeys(..) => self.unsupported("this kind of expression"),
        }
    }

    fn undefined(&mut self, what: &'static str) -> Val {
        self.require(&Expr::bool(false), what);
        Val::default()
    }

    fn unassigned(&mut self) -> Val {
        self.undefined("the variable has no value yet")
    }

    pub fn unrolled<T: Default>(&mut self, term: &Term, work: impl FnOnce(&mut Self, &Term) -> T) -> T {
        let (Form::Call(call), true) = (&term.form, self.depth < DEEPEST_CALL) else {
            // Nothing more is unrolled, since a recursion that branches would take for ever to end.
            self.work += MOST_WORK / 64;
            return self.unsupported("a recursion whose depth has no small bound");
        };
        let body = self.m.unroll(call, term.span);
        self.depth += 1;
        let result = work(self, &body);
        self.depth -= 1;
        result
    }

    /// The operators of the library whose definitions are folds, which a set of any size does not allow.
    fn library(&mut self, def: DefId, args: &[Term]) -> Option<Val> {
        let definition = &self.m.world.model.program[def];
        let is_largest = match (&*definition.name, args) {
            _ if !self.m.world.is_library(definition.span) => return None,
            ("Max", [_]) => true,
            ("Min", [_]) => false,
            _ => return None,
        };
        let set = self.set(&args[0]);
        Some(self.extreme(&set, is_largest))
    }

    pub fn fields(&mut self, like: &Value, terms: &[Term]) -> (Label, Vec<Term>) {
        let names = self.m.world.fields(like).unwrap_or_default().into_iter().map(|(name, _)| name.to_owned());
        Label::record(names.zip(terms.iter().cloned()).collect())
    }

    pub fn key(&mut self, term: &Term) -> Key {
        match &term.form {
            Form::Const(Value::Str(name)) => Key::Field(self.m.world.name_of(name.symbol())),
            _ => Key::Value(self.value(term)),
        }
    }

    /// The ways that it can go. Their conditions exclude each other.
    pub fn arms(&mut self, term: &Term) -> Vec<Arm> {
        let (mut arms, mut rest) = (Vec::new(), Expr::bool(true));
        let mut add = |e: &mut Self, body: &Term, test: &mut dyn FnMut(&mut Self) -> Expr| {
            if !rest.is_false() {
                let holds = e.under(&[], &rest, test);
                arms.push((rest.and(&holds), Vec::new(), body.clone()));
                rest = rest.and(&holds.not());
            }
        };
        let otherwise = &mut |_: &mut Self| Expr::bool(true);
        match &term.form {
            Form::If(condition, then, other) => {
                add(self, then, &mut |e| e.truth(condition));
                add(self, other, otherwise);
            }
            Form::Case(cases, other) => {
                cases.iter().for_each(|(guard, body)| add(self, body, &mut |e| e.truth(guard)));
                other.iter().for_each(|other| add(self, other, otherwise));
            }
            Form::Match(subject, cases) => {
                let subject = self.value(subject);
                let mut left = subject.cases().to_vec();
                for arm in cases {
                    let label = arm.tag.map(|tag| Label::Variant(self.m.world.name_of(tag.symbol())));
                    let fits = |(_, kind): &mut (Expr, Kind)| matches!(kind, Kind::Compound(own, _) if label.as_ref().is_none_or(|label| label == own));
                    for (condition, kind) in left.extract_if(.., fits) {
                        let Kind::Compound(_, payload) = kind else { continue };
                        arms.push((condition, [arm.payload].into_iter().zip(payload).collect(), arm.body.clone()));
                    }
                }
                rest = Expr::any(left.into_iter().map(|(condition, _)| condition));
            }
            _ => {}
        }
        self.fail_if(rest, Cause::Undefined("no case applies"));
        arms.retain(|(condition, ..)| !condition.is_false());
        arms
    }

    /// Notes that a value is wrong unless it is of a kind that fits.
    pub fn expect(&mut self, value: &Val, fits: impl Fn(&Kind) -> bool) {
        let others = value.cases().iter().filter(|(_, kind)| !fits(kind)).map(|(condition, _)| condition.clone());
        self.fail_if(Expr::any(others), Cause::Undefined("this is the wrong kind of value"));
    }

    pub fn scalar(&mut self, value: &Val, otherwise: Expr) -> Expr {
        self.expect(value, |kind| matches!(kind, Kind::Scalar(term) if term.sort == otherwise.sort));
        value.scalar(&otherwise.sort).map_or(otherwise.clone(), |(_, term)| term.clone())
    }

    pub fn truth(&mut self, term: &Term) -> Expr {
        let value = self.value(term);
        self.scalar(&value, Expr::bool(false))
    }

    pub fn int(&mut self, term: &Term) -> Expr {
        let value = self.value(term);
        self.scalar(&value, Expr::int(0))
    }

    pub fn as_set(&mut self, value: &Val) -> Set {
        self.expect(value, |kind| matches!(kind, Kind::Set(_)));
        value.set().map_or(Set::listing([]), |(_, set)| set.clone())
    }

    pub fn set(&mut self, term: &Term) -> Set {
        let value = self.value(term);
        self.as_set(&value)
    }
}
