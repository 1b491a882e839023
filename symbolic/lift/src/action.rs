//! Takes an action apart into the ways in which it can go, each with a guard and a value for every variable.

use itertools::Itertools;
use primed_interp::{Aim, Form, Quantifier, Term, Traits};
use primed_logic::{Expr, Role, Sort, Var};
use primed_model::{Builtin, LocalId};
use primed_value::deep;

use crate::lifter::{Cause, Lifter};
use crate::value::{Part, Set, Val};

const MOST_BRANCHES: usize = 2048;

#[derive(Clone)]
pub struct Branch {
    pub name: String,
    /// Whether a definition that is entered now gives the step its name.
    is_unnamed: bool,
    aim: Aim,
    pub guard: Expr,
    pub values: Vec<Option<Val>>,
    pub picks: Vec<(LocalId, Val)>,
}

impl Branch {
    fn only_if(&self, condition: &Expr) -> Option<Self> {
        let guard = self.guard.and(condition);
        (!guard.is_false()).then(|| Self { guard, ..self.clone() })
    }

    fn naming(&self, is_unnamed: bool) -> Self {
        Self { is_unnamed, ..self.clone() }
    }

    /// The variable that this term is, if it is waiting for a value.
    fn target(&self, term: &Term) -> Option<usize> {
        match (&term.bare().form, self.aim) {
            (Form::Var(at), Aim::Current) | (Form::Next(at), Aim::Next) => self.values[*at].is_none().then_some(*at),
            _ => None,
        }
    }
}

impl Lifter<'_> {
    pub fn branches(&mut self, action: &Term, name: &str, aim: Aim) -> Vec<Branch> {
        let (guard, values) = (Expr::bool(true), vec![None; self.next.len()]);
        let start =
            Branch { name: name.to_owned(), is_unnamed: !self.is_starting, aim, guard, values, picks: Vec::new() };
        let mut all = self.act(action, start);
        let state = self.m.world.model.state.clone();
        self.span = action.bare().span;
        all.retain(|branch| {
            let is_whole = state.iter().all(|variable| branch.values[variable.0 as usize].is_some());
            if !is_whole {
                self.fail_if(branch.guard.clone(), Cause::Undefined("some variable is given no value"));
            }
            is_whole
        });
        all
    }

    /// Evaluates with what the branch has assigned, and tells the branch what cannot happen.
    fn within<T>(&mut self, branch: &mut Branch, work: impl FnOnce(&mut Self) -> T) -> T {
        self.next.clone_from(&branch.values);
        if self.is_starting {
            self.current.clone_from(&branch.values);
        }
        let (result, failures) = self.apart(work);
        let (impossible, real): (Vec<_>, Vec<_>) = failures.into_iter().partition(|it| it.cause == Cause::Impossible);
        branch.guard = branch.guard.and(&Expr::any(impossible.into_iter().map(|it| it.condition)).not());
        self.under(&[], &branch.guard, |e| e.failures.extend(real));
        result
    }

    fn act(&mut self, term: &Term, branch: Branch) -> Vec<Branch> {
        self.work += 1;
        if !self.m.world.is_library(term.span) {
            self.span = term.span;
        }
        let branches = if self.is_spent() { Vec::new() } else { deep(|| self.act_here(term, branch)) };
        if self.is_spent() || branches.len() > MOST_BRANCHES {
            return self.unsupported("an action that can go in so many ways");
        }
        branches
    }

    fn act_all<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>, branch: Branch) -> Vec<Branch> {
        terms.into_iter().fold(vec![branch], |branches, term| {
            branches.into_iter().flat_map(|branch| self.act(term, branch.naming(false))).collect()
        })
    }

    fn act_here(&mut self, term: &Term, mut branch: Branch) -> Vec<Branch> {
        use Builtin::*;
        let assigns = if branch.aim == Aim::Current { term.has(Traits::INITS) } else { term.info.assigns != 0 };
        let assigned = |mut branch: Branch, at: usize, value: Val| {
            branch.values[at] = Some(value);
            branch
        };
        match &term.form {
            _ if !assigns => self.guarded(term, branch),
            Form::Named(def, _, inner) => {
                if branch.is_unnamed {
                    branch.name.clone_from(&self.m.world.model.program[*def].name);
                }
                self.act(inner, branch)
            }
            Form::Shared(inner, _) | Form::Scope(_, inner) => self.act(inner, branch),
            Form::After(first, body) => {
                self.within(&mut branch, |e| first.iter().for_each(|arg| drop(e.value(arg))));
                self.act(body, branch)
            }
            Form::Call(_) => self.unrolled(term, |e, body| e.act(body, branch)),
            Form::Op(And | ChangingStep, parts) => self.act_all(parts, branch),
            Form::Op(Or | StepOrStutter, parts) => {
                parts.iter().flat_map(|part| self.act(part, branch.naming(!self.is_starting))).collect()
            }
            Form::Op(Implies, sides) => {
                let holds = self.within(&mut branch, |e| e.truth(&sides[0]));
                let then = branch.only_if(&holds).map(|branch| self.act(&sides[1], branch));
                then.into_iter().flatten().chain(branch.only_if(&holds.not())).collect()
            }
            Form::If(..) | Form::Case(..) | Form::Match(..) => {
                let arms = self.within(&mut branch, |e| e.arms(term)).into_iter();
                let each = arms.filter_map(|(condition, bindings, body)| {
                    let branch = branch.only_if(&condition)?;
                    Some(self.binding(&bindings, |e| e.act(&body, branch)))
                });
                each.flatten().collect()
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) => {
                let (binder, mut all) = (&binders[0], Vec::new());
                let set = self.within(&mut branch, |e| e.set(&binder.domain));
                let name = binder.names.first().map_or("", |name| &self.m.world.model.program[*name].name).to_owned();
                for (mut branch, value) in self.choices(&set, &name, branch) {
                    let bindings = self.within(&mut branch, |e| e.bindings(binder, &value));
                    branch.picks.extend(binder.names.iter().zip(&bindings).map(|(name, (_, it))| (*name, it.clone())));
                    all.extend(self.binding(&bindings, |e| e.act(body, branch)));
                }
                all
            }
            Form::Assign(at, value) if branch.values[*at].is_none() => {
                let value = self.within(&mut branch, |e| e.value(value));
                vec![assigned(branch, *at, value)]
            }
            Form::Op(Eq, sides) if let Some(at) = branch.target(&sides[0]) => {
                let value = self.within(&mut branch, |e| e.value(&sides[1]));
                vec![assigned(branch, at, value)]
            }
            Form::Op(op @ (In | SubsetEq), sides) if let Some(at) = branch.target(&sides[0]) => {
                let set = self.within(&mut branch, |e| e.set(&sides[1]));
                let set = if *op == In { set } else { crate::value::Set::Power(set.into()) };
                let name = self.m.world.model.program.variables[at].name.clone();
                self.choices(&set, &name, branch)
                    .into_iter()
                    .map(|(branch, value)| assigned(branch, at, value))
                    .collect()
            }
            _ => self.guarded(term, branch),
        }
    }

    fn guarded(&mut self, condition: &Term, mut branch: Branch) -> Vec<Branch> {
        let holds = self.within(&mut branch, |e| e.truth(condition));
        branch.only_if(&holds).into_iter().collect()
    }

    /// Branches whose inputs stand for any member of the set.
    fn choices(&mut self, set: &Set, name: &str, mut branch: Branch) -> Vec<(Branch, Val)> {
        let options = self.within(&mut branch, |e| match e.try_parts(set) {
            // An instance can list the subsets of one sort, but not those of a product.
            Some(parts)
                if let Set::Power(base) = set
                    && parts.iter().flat_map(|it| &it.vars).any(|it| it.sort.parts().len() > 1) =>
            {
                let parts = e.distinct_parts(base).into_iter().map(|(_, part)| Part {
                    guard: part.guard.and(&e.system.declare(name, &part.vars, Sort::Bool, Role::Input)),
                    ..part
                });
                vec![(Expr::bool(true), Set::of(parts).into())]
            }
            Some(parts) => (parts.into_iter())
                .map(|part| {
                    let input = |var: &Var| e.system.declare(name, &[], var.sort.clone(), Role::Input);
                    let part = part.with(&part.vars, &part.vars.iter().map(input).collect_vec());
                    (part.guard, part.element)
                })
                .collect(),
            None => match e.member_shape(set) {
                Ok(shape) => {
                    let value = e.generic(&shape, name, &[], Role::Input);
                    vec![(e.contains(set, &value), value)]
                }
                Err(what) => e.unsupported(what),
            },
        });
        options.into_iter().filter_map(|(guard, value)| Some((branch.only_if(&guard)?, value))).collect()
    }
}
