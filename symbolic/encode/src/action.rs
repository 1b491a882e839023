//! Actions and initial predicates, which give variables their values from left to right, as in the evaluator.
//!
//! The next state is a function of this one and of new inputs, so it needs no variables and no shape of its own.

use primed_circuit::Bit;
use primed_interp::{Aim, Binder, Form, Quantifier, Term, Traits};
use primed_model::{Builtin, StepRules};

use crate::encoder::{Chosen, Failure, Pick, UNDEFINED};
use crate::set::MOST_LISTED;
use crate::space::Space;
use crate::value::{Guarded, Sym};
use crate::{Encoder, Side};

/// An action is evaluated for each element of its choices while that makes no more than so many copies of it.
const MOST_COPIES: usize = 32;
/// The most ways to take an action that `ENABLED` looks at.
const MOST_WAYS: usize = 1 << 14;

/// A state that an action can lead to.
type Way = Guarded<Side>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choices {
    /// The solver makes them, so all ways are merged into one.
    Inputs,
    /// Each is a way of its own, so that it can be said that there is none.
    Every,
}

#[derive(Clone, Copy)]
struct Mode {
    /// Which variables it assigns, as it is written.
    aim: Aim,
    /// The side that gets their values.
    target: Aim,
    choices: Choices,
    /// Whether, as in TLC, all branches of a guard are evaluated until every variable has its value.
    branches_on_guards: bool,
    copies: usize,
}

impl Mode {
    fn is_guard(self, term: &Term) -> bool {
        if self.aim == Aim::Current { !term.has(Traits::INITS) } else { !term.is_action() }
    }

    fn variable(self, term: &Term) -> Option<usize> {
        match (self.aim, &term.bare().form) {
            (Aim::Current, Form::Var(variable)) | (Aim::Next, Form::Next(variable)) => Some(*variable),
            _ => None,
        }
    }
}

impl Encoder<'_> {
    /// Whether an initial predicate holds, and the state that it gives. As under `quint verify`, an initial action may
    /// read the variables that it has assigned.
    pub fn start(&mut self, init: &Term, aim: Aim) -> (Bit, Side) {
        self.take(init, aim, Aim::Current)
    }

    /// Whether a step from the loaded state is taken, and the state that it gives.
    pub fn step(&mut self, action: &Term) -> (Bit, Side) {
        self.take(action, Aim::Next, Aim::Next)
    }

    fn take(&mut self, action: &Term, aim: Aim, target: Aim) -> (Bit, Side) {
        let branches_on_guards = self.m.world.model.rules.steps == StepRules::Formulas;
        let mode = Mode { aim, target, choices: Choices::Inputs, branches_on_guards, copies: 1 };
        let way = self.under(Bit::TRUE, |e| e.act(action, mode)).pop();
        let (is_taken, side) = way.unwrap_or_else(|| (Bit::FALSE, self.target(target).clone()));
        let is_whole = self.is_whole(&side);
        self.under(is_taken, |e| e.at(action.bare().span, |e| e.fail_if(!is_whole, UNDEFINED)));
        (is_taken, side)
    }

    /// Whether an action can be taken from the loaded state.
    pub fn can_take(&mut self, action: &Term) -> Bit {
        self.under(Bit::TRUE, |e| e.enabled(action))
    }

    pub(crate) fn enabled(&mut self, action: &Term) -> Bit {
        let open = self.open_side();
        let outer = (
            std::mem::replace(&mut self.next, open),
            std::mem::take(&mut self.shifted),
            std::mem::take(&mut self.untried),
        );
        let ways = self.act(
            action,
            Mode { aim: Aim::Next, target: Aim::Next, choices: Choices::Every, branches_on_guards: false, copies: 1 },
        );
        let is_enabled = self.c.any(ways.into_iter().map(|(is_taken, _)| is_taken));
        for untried in std::mem::take(&mut self.untried) {
            self.note(Failure { condition: self.c.and(untried.condition, !is_enabled), ..untried });
        }
        (self.next, self.shifted, self.untried) = outer;
        is_enabled
    }

    fn target(&mut self, aim: Aim) -> &mut Side {
        if aim == Aim::Next { &mut self.next } else { &mut self.cur }
    }

    fn is_whole(&self, side: &Side) -> Bit {
        self.c.all(self.m.world.model.state.iter().map(|variable| side.values[variable.0 as usize].0))
    }

    fn only_if(&mut self, condition: Bit, mode: Mode) -> Vec<Way> {
        if condition == Bit::FALSE { Vec::new() } else { vec![(condition, self.target(mode.target).clone())] }
    }

    fn guard(&mut self, term: &Term, mode: Mode) -> Vec<Way> {
        let holds = self.truth(term);
        self.only_if(holds, mode)
    }

    fn restricted(&self, condition: Bit, ways: Vec<Way>) -> impl Iterator<Item = Way> {
        let ways = ways.into_iter().map(move |(own, side)| (self.c.and(condition, own), side));
        ways.filter(|(is_taken, _)| *is_taken != Bit::FALSE)
    }

    fn provided(&mut self, condition: Bit, work: impl FnOnce(&mut Self) -> Vec<Way>) -> Vec<Way> {
        let ways = self.under(condition, work);
        self.restricted(condition, ways).collect()
    }

    /// Goes on from each of the ways.
    fn then(&mut self, ways: Vec<Way>, mode: Mode, mut work: impl FnMut(&mut Self) -> Vec<Way>) -> Vec<Way> {
        let mut all = Vec::new();
        for (is_taken, side) in ways {
            let outer = std::mem::replace(self.target(mode.target), side);
            all.extend(self.provided(is_taken, &mut work));
            *self.target(mode.target) = outer;
        }
        self.bounded(all)
    }

    fn bounded(&mut self, ways: Vec<Way>) -> Vec<Way> {
        if ways.len() > MOST_WAYS { self.refuse("whether an action with so many choices is enabled") } else { ways }
    }

    /// Any one of the ways. If they are `exclusive`, there is nothing to choose.
    fn join(&mut self, ways: Vec<Way>, mode: Mode, exclusive: bool) -> Vec<Way> {
        let c = self.c;
        let mut guards: Vec<Bit> = ways.iter().map(|(is_taken, _)| *is_taken).collect();
        let Some((_, first)) = ways.first() else { return ways };
        if ways.iter().all(|(_, side)| side.stamp == first.stamp) {
            return vec![(c.any(guards), first.clone())];
        }
        if mode.choices == Choices::Every {
            return self.bounded(ways);
        }
        if !exclusive {
            guards = self.one_of(&guards);
        }
        let variable = |at: usize| {
            let (has_value, values): (Vec<Bit>, Vec<Sym>) =
                ways.iter().map(|(_, side)| side.values[at].clone()).unzip();
            (self.choose_bit(&guards, &has_value), self.merge(guards.iter().copied().zip(values).collect()))
        };
        let values = (0..first.values.len()).map(variable).collect();
        vec![(c.any(guards), self.side(values))]
    }

    /// Once every variable has its value, the remaining conjuncts are plain conditions.
    fn conjunct(&mut self, term: &Term, mode: Mode) -> Vec<Way> {
        let side = self.target(mode.target).clone();
        if !mode.branches_on_guards && mode.aim == Aim::Next {
            return self.act(term, mode);
        }
        let is_whole = self.is_whole(&side);
        let mut ways = self.provided(is_whole, |e| e.guard(term, mode));
        ways.extend(self.provided(!is_whole, |e| e.act(term, mode)));
        self.join(ways, mode, true)
    }

    fn act(&mut self, term: &Term, mode: Mode) -> Vec<Way> {
        match self.is_live() {
            false => Vec::new(),
            true if mode.is_guard(term) && !mode.branches_on_guards => self.guard(term, mode),
            true => self.at(term.span, |e| e.act_here(term, mode)),
        }
    }

    fn act_here(&mut self, term: &Term, mode: Mode) -> Vec<Way> {
        match &term.form {
            Form::Named(_, args, _) if args.is_empty() && term.is_constant() => self.guard(term, mode),
            Form::Named(_, _, inner) | Form::Shared(inner, _) | Form::Scope(_, inner) => self.act(inner, mode),
            Form::After(first, body) => {
                first.iter().for_each(|argument| drop(self.value(argument)));
                self.act(body, mode)
            }
            Form::Call(call) if call.is_look_up() && term.is_rigid() => self.guard(term, mode),
            Form::Call(call) => self.unrolled(term, call, |e, body| e.act(body, mode)),
            Form::If(..) | Form::Case(..) | Form::Match(..) => {
                let branches = self.branches(term, |e, body| e.act(body, mode));
                let ways = branches.into_iter().flat_map(|(guard, ways)| self.restricted(guard, ways)).collect();
                self.join(ways, mode, true)
            }
            Form::Assign(variable, value) => {
                let value = self.value(value);
                self.assign(*variable, &value, mode)
            }
            Form::Bind(Quantifier::Forall, binders, body) => {
                let domain = self.value(&binders[0].domain);
                let members = self.members(&domain);
                if mode.is_guard(term) && members.constants < members.all.len() {
                    // In what order they come is not known, so each may be the first.
                    let holds = |(present, member): &Guarded| {
                        let ways = self.under(*present, |e| e.bind(&binders[0], member, |e| e.conjunct(body, mode)));
                        self.c.implies(*present, self.c.any(ways.into_iter().map(|(is_taken, _)| is_taken)))
                    };
                    let all: Vec<Bit> = members.all.iter().map(holds).collect();
                    return self.only_if(self.c.all(all), mode);
                }
                self.sorted(&members).iter().fold(self.only_if(Bit::TRUE, mode), |ways, (present, member)| {
                    self.then(ways, mode, |e| {
                        e.implication(*present, mode, |e| e.bind(&binders[0], member, |e| e.conjunct(body, mode)))
                    })
                })
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) => self.exists(&binders[0], body, mode),
            Form::Op(op, args) => self.act_on_operation(term, *op, args, mode),
            _ => self.guard(term, mode),
        }
    }

    fn implication(&mut self, premise: Bit, mode: Mode, work: impl FnOnce(&mut Self) -> Vec<Way>) -> Vec<Way> {
        let mut ways = self.provided(premise, work);
        ways.extend(self.only_if(!premise, mode));
        self.join(ways, mode, true)
    }

    fn act_on_operation(&mut self, term: &Term, op: Builtin, args: &[Term], mode: Mode) -> Vec<Way> {
        use Builtin::*;
        match (op, args) {
            (And | ChangingStep, _) => args
                .iter()
                .fold(self.only_if(Bit::TRUE, mode), |ways, part| self.then(ways, mode, |e| e.conjunct(part, mode))),
            (Or | StepOrStutter, _) => {
                let ways = args.iter().flat_map(|part| self.provided(Bit::TRUE, |e| e.act(part, mode))).collect();
                self.join(ways, mode, false)
            }
            (Implies, [premise, conclusion]) => {
                let premise = self.truth(premise);
                self.implication(premise, mode, |e| e.act(conclusion, mode))
            }
            (Apply, [whole, key])
                if !whole.is_constant()
                    && let Form::Bind(Quantifier::Function, binders, body) = &whole.bare().form =>
            {
                self.at_point(binders, key, |e| e.act(body, mode))
            }
            (Eq, [left, right]) if let Some(variable) = mode.variable(left) => {
                let value = self.value(right);
                self.assign(variable, &value, mode)
            }
            (In | SubsetEq, [left, right]) if let Some(variable) = mode.variable(left) => {
                let has_value = self.target(mode.target).values[variable].0;
                let mut ways = self.provided(has_value, |e| e.guard(term, mode));
                ways.extend(self.provided(!has_value, |e| {
                    let set = e.value(right);
                    e.require_set(&set);
                    let set = if op == In { set } else { Space::Subsets(set, None).into() };
                    let options = e.at(right.span, |e| e.options(&set, Some(Chosen::Variable(variable)), 1, mode));
                    let ways = options
                        .iter()
                        .flat_map(|(guard, value)| e.provided(*guard, |e| e.store(variable, value, mode)))
                        .collect();
                    e.join(ways, mode, false)
                }));
                self.join(ways, mode, true)
            }
            _ => self.guard(term, mode),
        }
    }

    /// The values to try for a choice: all if they are no more than `most`, and otherwise one that stands for any.
    fn options(&mut self, set: &Sym, chosen: Option<Chosen>, most: usize, mode: Mode) -> Vec<Guarded> {
        let most = if mode.choices == Choices::Every { MOST_WAYS } else { most };
        if let Some(members) = self.try_members(set, most).filter(|members| members.all.len() <= most) {
            return members.all.clone();
        }
        if mode.choices == Choices::Every {
            let what = "whether some element of so large a set enables the action";
            self.untried.push(Failure { condition: self.guard, span: self.span, what });
            let mut hints = Vec::new();
            self.cur
                .values
                .clone()
                .iter()
                .for_each(|(has_value, value)| self.add_hints((*has_value, value), &mut hints));
            return self.guesses(set, &hints);
        }
        let (is_member, value) = self.pick(set);
        let is_made = self.c.all(self.conditions.iter().copied().chain([is_member]));
        self.picks.extend(chosen.map(|chosen| Pick { chosen, is_made, value: value.clone() }));
        vec![(is_member, value)]
    }

    fn exists(&mut self, binder: &Binder, body: &Term, mode: Mode) -> Vec<Way> {
        let (domain, name) = (self.value(&binder.domain), binder.names.first().map(|name| Chosen::Name(*name)));
        // A guard leaves no state to merge, so its copies cost little.
        let most =
            if mode.is_guard(body) && self.space(&domain).is_none() { MOST_LISTED } else { MOST_COPIES / mode.copies };
        let options = self.at(binder.domain.span, |e| e.options(&domain, name, most.max(1), mode));
        let inner = Mode { copies: mode.copies.saturating_mul(options.len().max(1)), ..mode };
        let take = |(guard, value): &Guarded| self.provided(*guard, |e| e.bind(binder, value, |e| e.act(body, inner)));
        let ways = options.iter().flat_map(take).collect();
        self.join(ways, mode, false)
    }

    fn store(&mut self, variable: usize, value: &Sym, mode: Mode) -> Vec<Way> {
        let mut values = self.target(mode.target).values.to_vec();
        values[variable] = (Bit::TRUE, value.clone());
        if self.is_live() { vec![(Bit::TRUE, self.side(values.into()))] } else { Vec::new() }
    }

    /// It is an equation where the variable has its value already.
    fn assign(&mut self, variable: usize, value: &Sym, mode: Mode) -> Vec<Way> {
        let (has_value, assigned) = self.target(mode.target).values[variable].clone();
        let mut ways = self.provided(has_value, |e| {
            let is_equal = e.equal(&assigned, value);
            e.only_if(is_equal, mode)
        });
        ways.extend(self.provided(!has_value, |e| e.store(variable, value, mode)));
        self.join(ways, mode, true)
    }
}
