//! Which integers have to do with each other: those that are compared, added or assigned to each other.

use std::collections::BTreeSet;

use itertools::Itertools;
use primed_logic::{Binding, Expr, Head, Op, Role, Sort, Symbol, System, Var};

use crate::code::clamped;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class(usize);

#[derive(Clone, Default)]
pub struct Facts {
    /// Whether they are keys, members or bound variables, of which an instance has only a few.
    pub are_listed: bool,
    /// Whether some symbol takes or gives them.
    pub are_stored: bool,
    /// Whether they are compared with the size of a set.
    are_sizes: bool,
    /// Whether the spec orders or adds them, and does not only tell them apart.
    pub are_ordered: bool,
    pub literals: BTreeSet<i32>,
}

pub struct Classes {
    parents: Vec<usize>,
    facts: Vec<Facts>,
    /// For each symbol, the class of its value. Those of its parameters follow.
    symbols: Vec<usize>,
    sizes: Class,
    /// How many symbols are constants.
    constants: usize,
}

fn has_integers(sort: &Sort) -> bool {
    *sort == Sort::Int || sort.parts().iter().any(has_integers)
}

impl Classes {
    pub fn of<'a>(system: &'a System, goals: impl Iterator<Item = &'a Expr>) -> Self {
        let constants = system.symbols.iter().take_while(|symbol| symbol.role == Role::Constant).count();
        let mut own = Self { parents: Vec::new(), facts: Vec::new(), symbols: Vec::new(), sizes: Class(0), constants };
        own.sizes = own.add(Facts { are_stored: true, ..Facts::default() });
        for symbol in &system.symbols {
            own.symbols.push(own.parents.len());
            for (at, sort) in [&symbol.sort].into_iter().chain(&symbol.params).enumerate() {
                let are_listed = has_integers(sort) && (at > 0 || *sort != Sort::Int);
                own.add(Facts { are_listed, are_stored: true, ..Facts::default() });
            }
        }
        let actions = system.starts.iter().chain(&system.steps);
        for update in actions.clone().flat_map(|action| &action.updates) {
            let new = Expr::apply(update.symbol, Var::exprs(&update.params), update.body.sort.clone());
            own.of_variables(&update.params, &[&new.equals(&update.body)]);
        }
        for formula in goals.chain(&system.axioms).chain(actions.map(|action| &action.guard)) {
            own.walk(formula, &mut Vec::new());
        }
        own
    }

    fn add(&mut self, facts: Facts) -> Class {
        self.parents.push(self.parents.len());
        self.facts.push(facts);
        Class(self.parents.len() - 1)
    }

    pub fn root(&self, Class(mut at): Class) -> Class {
        while self.parents[at] != at {
            at = self.parents[at];
        }
        Class(at)
    }

    pub fn facts(&self, class: Class) -> &Facts {
        &self.facts[self.root(class).0]
    }

    pub fn is_counter(&self, system: &System, symbol: Symbol) -> bool {
        let declared = &system.symbols[symbol.0];
        declared.role == Role::State && declared.sort == Sort::Int && self.may_count(Class(self.symbols[symbol.0]))
    }

    /// Whether they may be the size of something.
    pub fn may_count(&self, class: Class) -> bool {
        !self.facts(class).are_listed || self.facts(class).are_sizes
    }

    /// The class of the stored integers that these go with. For a constant range, that is the one with its bounds.
    pub fn stored(&self, class: Class) -> Option<Class> {
        let own = self.facts(class);
        let has_bounds = |facts: &Facts| {
            facts.are_stored
                && facts.are_listed
                && !own.literals.is_empty()
                && facts.literals.is_superset(&own.literals)
        };
        if own.are_stored {
            Some(self.root(class))
        } else {
            self.facts.iter().positions(has_bounds).exactly_one().ok().map(Class)
        }
    }

    pub fn of_value(&self, symbol: Symbol) -> &Facts {
        self.facts(Class(self.symbols[symbol.0]))
    }

    /// The literals that listed integers are compared with.
    pub fn listed_literals(&self) -> Option<BTreeSet<i32>> {
        let listed: Vec<_> = self.facts.iter().filter(|facts| facts.are_listed).collect();
        (!listed.is_empty()).then(|| listed.iter().flat_map(|facts| &facts.literals).copied().collect())
    }

    fn unite(&mut self, a: Option<Class>, b: Option<Class>) -> Option<Class> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let (a, b) = (self.root(a).0, self.root(b).0);
        let (kept, gone) = (a.min(b), a.max(b));
        // Sizes keep to themselves, or they would join all that is ever counted or counted up to.
        if kept == self.sizes.0 {
            self.facts[gone].are_sizes = true;
            return Some(Class(gone));
        }
        if kept != gone {
            self.parents[gone] = kept;
            let (old, facts) = (std::mem::take(&mut self.facts[gone]), &mut self.facts[kept]);
            (facts.are_listed, facts.are_stored) =
                (facts.are_listed || old.are_listed, facts.are_stored || old.are_stored);
            facts.are_sizes |= old.are_sizes;
            facts.are_ordered |= old.are_ordered;
            facts.literals.extend(old.literals);
        }
        Some(Class(kept))
    }

    /// The class of each variable, and that of the last term.
    pub fn of_variables(&mut self, vars: &[Var], terms: &[&Expr]) -> (Vec<Class>, Option<Class>) {
        let mut scope: Vec<_> = vars.iter().map(|var| (var.id, self.add(Facts::default()))).collect();
        let last = terms.iter().fold(None, |_, term| self.walk(term, &mut scope));
        (scope.into_iter().map(|(_, class)| class).collect(), last)
    }

    fn walk(&mut self, expr: &Expr, scope: &mut Vec<(u32, Class)>) -> Option<Class> {
        if let Head::Bind(binding, vars) = &expr.head {
            let before = scope.len();
            for var in vars.iter().filter(|var| has_integers(&var.sort)) {
                scope.push((var.id, self.add(Facts { are_listed: true, ..Facts::default() })));
            }
            self.walk(&expr.args[0], scope);
            let bound = scope.split_off(before).into_iter().filter(|_| *binding != Binding::Exists);
            return bound
                .fold(None, |all, (_, class)| self.unite(all, Some(class)))
                .filter(|_| has_integers(&expr.sort));
        }
        let is_offset =
            |arg: &Expr| arg.is_literal() && matches!(expr.head, Head::Op(Op::Add | Op::Multiply | Op::Divide));
        let args: Vec<_> =
            expr.args.iter().map(|arg| if is_offset(arg) { None } else { self.walk(arg, scope) }).collect();
        let class = match &expr.head {
            Head::Int(number) => Some(self.add(Facts { literals: [clamped(number)].into(), ..Facts::default() })),
            Head::Var(id) => scope.iter().rfind(|(own, _)| own == id).map(|(_, class)| *class),
            Head::Apply(symbol) => {
                let first = self.symbols[symbol.0];
                args.into_iter().zip(first + 1..).for_each(|(arg, param)| _ = self.unite(arg, Some(Class(param))));
                Some(Class(first))
            }
            Head::Op(Op::Size) => Some(self.sizes),
            _ => args.into_iter().fold(None, |all, arg| self.unite(all, arg)),
        };
        let varies = |arg: &Expr| !arg.free.is_empty() || arg.horizon > self.constants;
        let orders = match expr.head {
            Head::Op(Op::AtMost) => expr.args.iter().all(varies),
            Head::Op(Op::Add) => varies(expr),
            _ => false,
        };
        if let Some(Class(root)) = class.filter(|_| orders).map(|class| self.root(class)) {
            self.facts[root].are_ordered = true;
        }
        class.filter(|_| has_integers(&expr.sort))
    }
}
