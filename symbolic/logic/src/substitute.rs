//! Puts terms in the place of variables and of symbols.

use rustc_hash::FxHashMap;

use crate::{Binding, Definition, Expr, Head, Var};

struct Substitution<'a> {
    vars: &'a [Var],
    terms: &'a [Expr],
    definitions: &'a [Definition],
    /// Above the free variables of the terms.
    unused: u32,
    done: FxHashMap<Expr, Expr>,
}

impl Substitution<'_> {
    fn of(&mut self, expr: &Expr) -> Expr {
        if !expr.mentions(self.vars) && self.definitions.iter().all(|defined| defined.symbol.0 >= expr.horizon) {
            return expr.clone();
        }
        if let Some(known) = self.done.get(expr) {
            return known.clone();
        }
        let result = self.rebuilt(expr);
        self.done.insert(expr.clone(), result.clone());
        result
    }

    fn rebuilt(&mut self, expr: &Expr) -> Expr {
        if let Some(at) = self.vars.iter().position(|var| Some(var) == expr.as_var()) {
            return self.terms[at].clone();
        }
        if let Head::Bind(binding, _) = expr.head {
            let (vars, old) = expr.open(self.unused);
            return match (binding, self.of(&old)) {
                (_, body) if body == old => expr.clone(),
                (Binding::Exists, body) => Expr::exists(&vars, &body),
                (Binding::SetOf, body) => Expr::set_of(&vars, &body),
                (Binding::Choice { .. }, body) => Expr::bind(binding, &vars, &body, expr.sort.clone()),
            };
        }
        let args: Vec<Expr> = expr.args.iter().map(|arg| self.of(arg)).collect();
        match expr.head {
            Head::Apply(symbol) => match self.definitions.iter().find(|defined| defined.symbol == symbol) {
                Some(defined) => defined.body.with(&defined.params, &args),
                None => Expr::apply(symbol, args, expr.sort.clone()),
            },
            Head::Op(op) if args != expr.args => Expr::operation(op, args),
            _ => expr.clone(),
        }
    }
}

impl Expr {
    /// With each variable replaced by its term, all at once.
    pub fn with(&self, vars: &[Var], terms: &[Expr]) -> Self {
        let above = terms.iter().map(Expr::unused).chain(vars.iter().map(|var| var.id + 1));
        let unused = above.max().unwrap_or(0);
        Substitution { vars, terms, definitions: &[], unused, done: FxHashMap::default() }.of(self)
    }

    /// With each symbol replaced by its definition, all at once.
    pub fn after(&self, definitions: &[Definition]) -> Self {
        Substitution { vars: &[], terms: &[], definitions, unused: 0, done: FxHashMap::default() }.of(self)
    }

    /// With the outermost subterms that `replace` knows replaced, and nothing simplified.
    pub fn replaced(&self, replace: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Self {
        fn go(expr: &Expr, replace: &mut dyn FnMut(&Expr) -> Option<Expr>, done: &mut FxHashMap<Expr, Expr>) -> Expr {
            if let Some(known) = done.get(expr).cloned().or_else(|| replace(expr)) {
                return known;
            }
            let args = expr.args.iter().map(|arg| go(arg, replace, done)).collect();
            let result = Expr::node(expr.head.clone(), args, expr.sort.clone());
            done.insert(expr.clone(), result.clone());
            result
        }
        go(self, replace, &mut FxHashMap::default())
    }

    pub(crate) fn renamed(&self, from: &[Var], to: &[Var]) -> Self {
        self.replaced(&mut |expr| match from.iter().position(|var| Some(var) == expr.as_var()) {
            Some(at) => Some(to[at].expr()),
            None => (!expr.mentions(from)).then(|| expr.clone()),
        })
    }
}
