//! Makes terms, and simplifies them as it does. Each rule here is an equivalence.

use indexmap::IndexSet;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxBuildHasher;

use crate::{Binding, Expr, Head, Op, Sort, Symbol, Var};

impl Expr {
    pub fn bool(truth: bool) -> Self {
        Self::node(Head::Bool(truth), Vec::new(), Sort::Bool)
    }

    pub fn int(number: impl Into<BigInt>) -> Self {
        Self::node(Head::Int(number.into()), Vec::new(), Sort::Int)
    }

    pub fn element(sort: Sort, at: u32) -> Self {
        Self::node(Head::Element(at), Vec::new(), sort)
    }

    pub fn apply(symbol: Symbol, args: Vec<Expr>, sort: Sort) -> Self {
        Self::node(Head::Apply(symbol), args, sort)
    }

    fn of(op: Op, args: &[&Expr], sort: Sort) -> Self {
        Self::node(Head::Op(op), args.iter().copied().cloned().collect(), sort)
    }

    pub(crate) fn operation(op: Op, args: Vec<Expr>) -> Self {
        match op {
            Op::Not => args[0].not(),
            Op::And => Self::all(args),
            Op::Ite => args[0].ite(&args[1], &args[2]),
            Op::Equal => args[0].equals(&args[1]),
            Op::AtMost => args[0].at_most(&args[1]),
            Op::Add => args[0].plus(&args[1]),
            Op::Multiply => args[0].times(&args[1]),
            Op::Divide => args[0].divided(&args[1]),
            Op::Modulo => args[0].modulo(&args[1]),
            Op::Member => args[0].has(&args[1..]),
            Op::Size => args[0].count(),
        }
    }

    pub fn not(&self) -> Self {
        match self.head {
            Head::Bool(truth) => Self::bool(!truth),
            Head::Op(Op::Not) => self.args[0].clone(),
            _ => Self::of(Op::Not, &[self], Sort::Bool),
        }
    }

    pub fn all(formulas: impl IntoIterator<Item = Expr>) -> Self {
        let mut parts = IndexSet::<Expr, FxBuildHasher>::default();
        for formula in formulas {
            if formula.is_false() {
                return formula;
            }
            parts.extend(formula.conjuncts().iter().cloned());
        }
        let is_denied = |part: &Expr| part.is(Op::Not) && part.args[0].conjuncts().iter().all(|x| parts.contains(x));
        match parts.len() {
            _ if parts.iter().any(is_denied) => Self::bool(false),
            0 => Self::bool(true),
            1 => parts[0].clone(),
            _ => Self::node(Head::Op(Op::And), parts.into_iter().collect(), Sort::Bool),
        }
    }

    pub fn any(formulas: impl IntoIterator<Item = Expr>) -> Self {
        Self::all(formulas.into_iter().map(|formula| formula.not())).not()
    }

    pub fn and(&self, other: &Expr) -> Self {
        Self::all([self.clone(), other.clone()])
    }

    pub fn or(&self, other: &Expr) -> Self {
        Self::any([self.clone(), other.clone()])
    }

    pub fn implies(&self, other: &Expr) -> Self {
        self.and(&other.not()).not()
    }

    pub fn ite(&self, then: &Expr, otherwise: &Expr) -> Self {
        match (self.truth(), then.truth(), otherwise.truth()) {
            (Some(truth), ..) => if truth { then } else { otherwise }.clone(),
            _ if then == otherwise => then.clone(),
            (_, Some(true), _) => self.or(otherwise),
            (_, Some(false), _) => self.not().and(otherwise),
            (.., Some(true)) => self.implies(then),
            (.., Some(false)) => self.and(then),
            _ if self.is(Op::Not) => self.args[0].ite(otherwise, then),
            // An update that puts back the old value changes nothing.
            _ if self.makes_equal(otherwise, then) => otherwise.clone(),
            _ => Self::of(Op::Ite, &[self, then, otherwise], then.sort.clone()),
        }
    }

    /// Whether this formula's equations for variables turn `general` into `special`.
    fn makes_equal(&self, general: &Expr, special: &Expr) -> bool {
        const LARGEST: u32 = 24;
        let solved = self.conjuncts().iter().filter_map(|part| part.solution(&general.free));
        let (vars, terms): (Vec<_>, Vec<_>) = solved.unzip();
        !vars.is_empty() && general.size <= LARGEST && general.with(&vars, &terms) == *special
    }

    /// One of these variables, with the only value for which this formula holds.
    pub fn solution(&self, vars: &[Var]) -> Option<(Var, Expr)> {
        let solve = |side: &Expr, value: Expr| {
            let var = side.as_var().filter(|var| vars.contains(var) && !value.free.contains(var))?;
            Some((var.clone(), value))
        };
        match (&self.head, &self.args[..]) {
            (Head::Var(_), _) => solve(self, Self::bool(true)),
            (Head::Op(Op::Not), [inner]) => solve(inner, Self::bool(false)),
            (Head::Op(Op::Equal), [a, b]) => solve(a, b.clone()).or_else(|| solve(b, a.clone())),
            _ => None,
        }
    }

    pub fn equals(&self, other: &Expr) -> Self {
        match (self.is_literal(), other.is_literal()) {
            _ if self == other => Self::bool(true),
            (true, true) => Self::bool(false),
            (true, false) => other.equals(self),
            _ if let Some(truth) = other.truth() => {
                if truth {
                    self.clone()
                } else {
                    self.not()
                }
            }
            (_, true) if self.is(Op::Size) && other.number().is_some_and(|size| *size <= 1.into()) => {
                self.at_most(other).and(&other.at_most(self))
            }
            (_, true) if self.is(Op::Ite) && self.args[1..].iter().any(Expr::is_literal) => {
                self.args[0].ite(&self.args[1].equals(other), &self.args[2].equals(other))
            }
            _ => Self::of(Op::Equal, &[self, other], Sort::Bool),
        }
    }

    pub fn at_most(&self, other: &Expr) -> Self {
        match self.number().zip(other.number()) {
            Some((a, b)) => Self::bool(a <= b),
            None if self == other => Self::bool(true),
            None if let Some(is_small) = other.number().and_then(|most| self.is_size_at_most(most)) => is_small,
            None if let Some(is_small) = self.number().and_then(|least| other.is_size_at_most(&(least - 1))) => {
                is_small.not()
            }
            None => Self::of(Op::AtMost, &[self, other], Sort::Bool),
        }
    }

    /// That a set has no member, or no two, needs no arithmetic.
    fn is_size_at_most(&self, most: &BigInt) -> Option<Self> {
        let set = self.args.first().filter(|_| self.is(Op::Size) && *most <= 1.into())?;
        let (parts, first) = (set.sort.parts(), set.unused());
        let (a, b) = (Var::numbered(parts, first), Var::numbered(parts, first + parts.len() as u32));
        let has = |vars: &[Var]| set.has(&Var::exprs(vars));
        let are_same = Self::all(a.iter().zip(&b).map(|(a, b)| a.expr().equals(&b.expr())));
        Some(match most.sign() {
            Sign::Minus => Self::bool(false),
            Sign::NoSign => Self::forall(&a, &has(&a).not()),
            Sign::Plus => Self::forall(&[&a[..], &b].concat(), &has(&a).and(&has(&b)).implies(&are_same)),
        })
    }

    pub fn less(&self, other: &Expr) -> Self {
        other.at_most(self).not()
    }

    pub fn plus(&self, other: &Expr) -> Self {
        match (self.number(), other.number()) {
            (Some(a), Some(b)) => Self::int(a + b),
            (Some(_), None) => other.plus(self),
            (_, Some(b)) if b.is_zero() => self.clone(),
            (_, Some(_)) if self.is(Op::Add) && self.args[1].is_literal() => {
                self.args[0].plus(&self.args[1].plus(other))
            }
            _ => Self::of(Op::Add, &[self, other], Sort::Int),
        }
    }

    pub fn minus(&self, other: &Expr) -> Self {
        self.plus(&other.times(&Self::int(-1)))
    }

    pub fn times(&self, other: &Expr) -> Self {
        match (self.number(), other.number()) {
            (Some(a), Some(b)) => Self::int(a * b),
            (Some(_), None) => other.times(self),
            (_, Some(b)) if b.is_one() => self.clone(),
            _ => Self::of(Op::Multiply, &[self, other], Sort::Int),
        }
    }

    pub fn divided(&self, divisor: &Expr) -> Self {
        match self.number().zip(divisor.number().filter(|divisor| divisor.is_positive())) {
            Some((a, b)) => Self::int(a.div_floor(b)),
            None => Self::of(Op::Divide, &[self, divisor], Sort::Int),
        }
    }

    pub fn modulo(&self, divisor: &Expr) -> Self {
        match self.number().zip(divisor.number().filter(|divisor| divisor.is_positive())) {
            Some((a, b)) => Self::int(a.mod_floor(b)),
            None => Self::of(Op::Modulo, &[self, divisor], Sort::Int),
        }
    }

    /// Whether this set has the tuple.
    pub fn has(&self, tuple: &[Expr]) -> Self {
        match self.head {
            Head::Bind(Binding::SetOf, _) => {
                let (vars, body) = self.open(0);
                body.with(&vars, tuple)
            }
            Head::Op(Op::Ite) => self.args[0].ite(&self.args[1].has(tuple), &self.args[2].has(tuple)),
            _ => Self::node(Head::Op(Op::Member), [std::slice::from_ref(self), tuple].concat(), Sort::Bool),
        }
    }

    /// The size of this set.
    pub fn count(&self) -> Self {
        if !matches!(self.head, Head::Bind(Binding::SetOf, _)) {
            return Self::of(Op::Size, &[self], Sort::Int);
        }
        let (mut vars, body) = self.open(0);
        // A part that the others determine tells no two tuples apart.
        match body.conjuncts().iter().find_map(|part| part.solution(&vars)) {
            _ if body.is_false() => Self::int(0),
            Some((var, value)) => {
                vars.retain(|other| *other != var);
                Self::count_of(&vars, &body.with(&[var], &[value]))
            }
            None => Self::of(Op::Size, &[self], Sort::Int),
        }
    }

    /// How many tuples satisfy the body. They must be finitely many.
    pub fn count_of(vars: &[Var], body: &Expr) -> Self {
        if vars.is_empty() { body.ite(&Self::int(1), &Self::int(0)) } else { Self::set_of(vars, body).count() }
    }

    pub fn set_of(vars: &[Var], body: &Expr) -> Self {
        if body.is(Op::Member) && body.args[1..] == Var::exprs(vars) && !body.args[0].mentions(vars) {
            return body.args[0].clone();
        }
        Self::bind(Binding::SetOf, vars, body, Sort::Set(Var::sorts(vars).into()))
    }

    /// One of the tuples that satisfy the body.
    pub fn choice(order: u32, vars: &[Var], body: &Expr) -> Vec<Self> {
        let part =
            |(part, var): (usize, &Var)| Self::bind(Binding::Choice { order, part }, vars, body, var.sort.clone());
        vars.iter().enumerate().map(part).collect()
    }

    pub fn exists(vars: &[Var], body: &Expr) -> Self {
        if !body.mentions(vars) {
            return body.clone();
        }
        if body.is(Op::Not) && body.args[0].is(Op::And) {
            return Self::any(body.args[0].args.iter().map(|part| Self::exists(vars, &part.not())));
        }
        let mut vars: Vec<Var> = vars.iter().filter(|var| body.free.contains(var)).cloned().collect();
        let (mut outside, mut inside, mut unused) = (Vec::new(), Vec::new(), body.unused());
        for part in body.conjuncts() {
            match part.head {
                _ if !part.mentions(&vars) => outside.push(part.clone()),
                Head::Bind(Binding::Exists, _) => {
                    let (more, inner) = part.open(unused);
                    unused = unused.max(inner.unused());
                    vars.extend(more);
                    inside.push(inner);
                }
                _ => inside.push(part.clone()),
            }
        }
        let inside = Self::all(inside);
        outside.push(match inside.conjuncts().iter().find_map(|part| part.solution(&vars)) {
            Some((var, value)) => Self::exists(&vars, &inside.with(&[var], &[value])),
            None if inside.is_literal() => inside,
            None => Self::bind(Binding::Exists, &vars, &inside, Sort::Bool),
        });
        Self::all(outside)
    }

    pub fn forall(vars: &[Var], body: &Expr) -> Self {
        Self::exists(vars, &body.not()).not()
    }
}
