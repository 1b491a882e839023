//! Splits actions and predicates into pieces that each read little, before their bound names have values.

use std::cell::OnceCell;
use std::rc::Rc;

use primed_interp::{
    Action, Aim, Assignee, Binder, Choices, Context, Detail, Domain, Flow, Form, LOOP_COST, Machine, Mode, Quantifier,
    Res, Term, Traits, action_number,
};
use primed_model::Builtin;
use primed_text::Span;
use primed_value::{Function, Problem, deep, function};
use rustc_hash::FxHashMap;

/// Appends its results to the machine's output.
pub type Piece = Rc<dyn Fn(&mut Machine) -> Res<()>>;

/// How a list of pieces is gone through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    End,
    /// A piece has a result.
    Found,
}

pub enum Template {
    Leaf(Piece),
    List(Vec<Rc<Template>>, Until),
    /// The piece gives the number of a branch, and a weight for the successors of that branch.
    Switch(Piece, Vec<Rc<Template>>),
    Each(Rc<Each>),
    /// Gives this word if the inner one has a result, or else if it has none.
    Signal {
        inner: Rc<Template>,
        if_found: bool,
        word: u64,
    },
}

impl Template {
    pub fn is_leaf(&self) -> bool {
        match self {
            Self::Signal { inner, .. } => inner.is_leaf(),
            template => matches!(template, Self::Leaf(_)),
        }
    }
}

pub struct Each {
    pub domain: Domain,
    /// Further names for the element.
    pub aliases: Vec<Assignee>,
    pub is_rigid: bool,
    pub body: Rc<Template>,
    pub until: Until,
    /// The loop as one piece, for a domain that is too large to have a cache for each element.
    pub unsplit: Deferred,
    /// Its body as one piece.
    pub unsplit_body: Deferred,
}

/// A piece that is compiled only if it is needed.
pub struct Deferred {
    piece: OnceCell<Piece>,
    compile: Box<dyn Fn(&mut Machine) -> Piece>,
}

impl Deferred {
    fn new(compile: impl Fn(&mut Machine) -> Piece + 'static) -> Self {
        Self { piece: OnceCell::new(), compile: Box::new(compile) }
    }

    pub fn get(&self, m: &mut Machine) -> Piece {
        self.piece.get_or_init(|| (self.compile)(m)).clone()
    }
}

#[derive(Default)]
pub struct Templates {
    searches: FxHashMap<(Term, bool), Rc<Template>>,
}

fn splits(term: &Term, mode: Mode) -> bool {
    let any = |mut terms: &mut dyn Iterator<Item = &Term>| Iterator::any(&mut terms, |term| splits(term, mode));
    !mode.is_guard(term)
        && match &term.form {
            Form::Named(_, _, body) | Form::Shared(body, _) | Form::After(_, body) => splits(body, mode),
            Form::Op(Builtin::Or | Builtin::StepOrStutter, _) => true,
            Form::Bind(Quantifier::Exists | Quantifier::Pick, ..) => true,
            Form::Op(Builtin::And, parts) => any(&mut parts.iter().filter(|part| !mode.is_guard(part)).take(1)),
            Form::If(_, then, otherwise) => any(&mut [then, otherwise].into_iter()),
            Form::Case(arms, other) => any(&mut arms.iter().map(|(_, body)| body).chain(other)),
            _ => false,
        }
}

fn switch(choose: impl Fn(&mut Machine) -> Res<[u64; 2]> + 'static, branches: Vec<Rc<Template>>) -> Template {
    let piece = move |m: &mut Machine| choose(m).map(|words| m.caches.out.extend(words));
    Template::Switch(Rc::new(piece), branches)
}

fn step_piece(m: &mut Machine, term: &Term, mode: Mode, rest: Action, number: u32) -> Piece {
    let action = m.compiler().action(term, mode, rest);
    Rc::new(move |m| {
        (m.weight, m.action) = (1, number);
        action(m).map(drop)
    })
}

fn search_piece(m: &mut Machine, term: &Term, wanted: bool, cx: Context) -> Piece {
    let test = m.compiler().test(term, cx);
    Rc::new(move |m| test(m).map(|truth| m.caches.out.extend((truth == wanted).then_some(0))))
}

impl Templates {
    /// Its results are the successors of a state.
    pub fn steps(m: &mut Machine, next: &Term, choices: Choices) -> Rc<Template> {
        let mode = Mode::new(Aim::Next, choices, Context::new(Detail::Bare).within(&next.info.free));
        Self::step(m, next, mode, emit(next.span), 0)
    }

    fn step(m: &mut Machine, term: &Term, mode: Mode, rest: Action, number: u32) -> Rc<Template> {
        if !splits(term, mode) {
            return Rc::new(Template::Leaf(step_piece(m, term, mode, rest, number)));
        }
        let (whole, (names_step, mode)) = (mode, mode.enter(term, &m.world));
        let part = |m: &mut Machine, term: &Term| deep(|| Self::step(m, term, mode, rest.clone(), number));
        if let Some((selector, branches)) = m.compiler().branches(term, mode.cx) {
            let branches = branches.iter().map(|(body, _)| part(m, body)).collect();
            return Rc::new(switch(move |m| Ok([selector.select(m)? as u64, 1]), branches));
        }
        Rc::new(match &term.form {
            Form::Named(def, _, body) if names_step => {
                return Self::step(m, body, mode, rest, action_number(*def));
            }
            Form::Named(_, _, body) | Form::Shared(body, _) => return part(m, body),
            Form::After(first, body) => {
                let first = m.compiler().for_errors(first, mode.cx);
                switch(move |m| first(m).map(|_| [0, 1]), vec![part(m, body)])
            }
            Form::Op(Builtin::And, parts) => {
                let (guards, others) = parts.split_at(parts.iter().take_while(|part| mode.is_guard(part)).count());
                let rest = m.compiler().conjunction(&others[1..], mode.after(&others[..1]), rest.clone());
                let body = Self::step(m, &others[0], mode, rest, number);
                if guards.is_empty() {
                    return body;
                }
                let guard = Term::junction(Builtin::And, guards);
                let count = match mode.choices {
                    Choices::Counted => m.compiler().count(&guard, mode.cx),
                    _ => m.compiler().count(&Term::op(Builtin::Force, [guard], term.span), mode.cx),
                };
                switch(move |m| count(m).map(|count| [u64::from(count == 0), count]), vec![body])
            }
            Form::Bind(_, binders, body) => {
                return Self::step_for_each(m, term, (&binders[0], body), (whole, mode), rest, number);
            }
            form => Template::List(form.children().into_iter().map(|branch| part(m, branch)).collect(), Until::End),
        })
    }

    fn step_for_each(
        m: &mut Machine,
        term: &Term,
        (binder, body): (&Binder, &Term),
        (whole, mode): (Mode, Mode),
        rest: Action,
        number: u32,
    ) -> Rc<Template> {
        let deferred = |term: &Term, mode| {
            let (term, rest) = (term.clone(), rest.clone());
            Deferred::new(move |m| step_piece(m, &term, mode, rest.clone(), number))
        };
        let (mut unsplit_body, unsplit) = (deferred(body, mode.within(binder)), deferred(term, whole));
        let (mut binder, mut matters, mut aliases) = (binder, body, Vec::new());
        let mut body = Self::step(m, body, mode.within(binder), rest.clone(), number);
        // The loop goes through the set that is filtered, so that the test of each element has a cache.
        if let Form::Bind(Quantifier::Filter, inner, test) = &binder.domain.bare().form
            && inner[0].domain.has(Traits::PLACE)
            && !inner[0].domain.is_rigid()
            && !binder.domain.has(Traits::IMPURE | Traits::NEXT)
        {
            aliases.push(binder.target.clone());
            (binder, matters) = (&inner[0], test);
            let test = m.compiler().test(test, mode.within(binder).cx);
            let (guard, inner) = (test.clone(), unsplit_body);
            body = Rc::new(switch(move |m| Ok([u64::from(!test(m)?), 1]), vec![body]));
            unsplit_body = Deferred::new(move |m| {
                let (guard, body) = (guard.clone(), inner.get(m));
                Rc::new(move |m| if guard(m)? { body(m) } else { Ok(()) })
            });
        }
        let (domain, is_rigid) =
            (m.compiler().domain(binder, Some((matters, true)), mode.cx), binder.domain.is_rigid());
        Rc::new(Template::Each(Rc::new(Each {
            domain,
            aliases,
            is_rigid,
            body,
            until: Until::End,
            unsplit,
            unsplit_body,
        })))
    }

    /// It has a result if the predicate has the `wanted` truth.
    pub fn search(&mut self, m: &mut Machine, term: &Term, wanted: bool, cx: Context) -> Rc<Template> {
        let key = (term.bare().clone(), wanted);
        if let Some(known) = self.searches.get(&key) {
            return known.clone();
        }
        let template = deep(|| self.split(m, term.bare(), wanted, cx));
        let template = template.unwrap_or_else(|| Rc::new(Template::Leaf(search_piece(m, term, wanted, cx))));
        self.searches.insert(key, template.clone());
        template
    }

    fn split(&mut self, m: &mut Machine, term: &Term, wanted: bool, cx: Context) -> Option<Rc<Template>> {
        use Builtin::*;
        let span = term.span;
        if term.is_rigid() || term.has(Traits::IMPURE) {
            return None;
        }
        if let Some([item, set]) = term.as_op(In)
            && let Some(parts) = membership_by_part(m, item, set, span)
        {
            return Some(self.search(m, &parts, wanted, cx));
        }
        if term.info.cost < LOOP_COST / 2 {
            return None;
        }
        let decisive = match &term.form {
            Form::Op(Not, args) => return Some(self.search(m, &args[0], !wanted, cx)),
            Form::Op(Force, args) => return Some(self.search(m, &args[0], wanted, cx)),
            Form::Op(Implies, args) => {
                return Some(self.search(m, &Term::op(Or, [args[0].negated(), args[1].clone()], span), wanted, cx));
            }
            Form::After(first, body) => {
                let first = m.compiler().for_errors(first, cx);
                return Some(Rc::new(switch(
                    move |m| first(m).map(|_| [0, 1]),
                    vec![self.search(m, body, wanted, cx)],
                )));
            }
            Form::If(..) | Form::Case(..) => {
                let (selector, branches) = m.compiler().branches(term, cx)?;
                let branches = branches.iter().map(|(body, _)| self.search(m, body, wanted, cx)).collect();
                return Some(Rc::new(switch(move |m| Ok([selector.select(m)? as u64, 1]), branches)));
            }
            Form::Op(And | ChangingStep, _) | Form::Bind(Quantifier::Forall, ..) => false,
            Form::Op(Or | StepOrStutter, _) | Form::Bind(Quantifier::Exists | Quantifier::Pick, ..) => true,
            _ => return None,
        };
        let found = Rc::new(match &term.form {
            Form::Bind(_, binders, body) => {
                let domain = m.compiler().domain(&binders[0], Some((body, decisive)), cx);
                let (inner, is_rigid) = (cx.within(binders[0].target.slots()), binders[0].domain.is_rigid());
                let [unsplit, unsplit_body] = [(term.clone(), cx), (body.clone(), inner)]
                    .map(|(term, cx)| Deferred::new(move |m| search_piece(m, &term, decisive, cx)));
                let body = self.search(m, body, decisive, inner);
                Template::Each(Rc::new(Each {
                    domain,
                    aliases: Vec::new(),
                    is_rigid,
                    body,
                    until: Until::Found,
                    unsplit,
                    unsplit_body,
                }))
            }
            form => {
                let parts = form.children().into_iter().map(|part| self.search(m, part, decisive, cx));
                Template::List(parts.collect(), Until::Found)
            }
        });
        Some(if wanted == decisive {
            found
        } else {
            Rc::new(Template::Signal { inner: found, if_found: false, word: 0 })
        })
    }
}

/// `f \in [S -> T]` and `r \in [a : A]`, said of the domain and of each value.
pub fn membership_by_part(m: &mut Machine, item: &Term, set: &Term, span: Span) -> Option<Term> {
    use Builtin::*;
    if !item.has(Traits::PLACE) || !set.is_rigid() || item.info.cost >= LOOP_COST / 2 {
        return None;
    }
    let has_keys = |keys: Term| Term::new(Form::HasKeys(item.clone(), keys), span);
    let part_in = |key: Term, set: &Term| Term::op(In, [Term::op(Apply, [item.clone(), key], span), set.clone()], span);
    let parts = match &set.bare().form {
        Form::Op(FunctionSet, args) => {
            let (binder, key) = m.compiler().fresh_binder(&args[0], &Term::op(In, [item.clone(), set.clone()], span));
            vec![
                has_keys(args[0].clone()),
                Term::new(Form::Bind(Quantifier::Forall, vec![binder], part_in(key, &args[1])), span),
            ]
        }
        Form::RecordSet(like, sets) => {
            let view = Function::of(like)?;
            let fields = sets.iter().enumerate().map(|(at, set)| part_in(Term::constant(view.key(at), span), set));
            [has_keys(Term::constant(function::domain(like).ok()?, span))].into_iter().chain(fields).collect()
        }
        _ => return None,
    };
    Some(Term::op(And, parts, span))
}

/// The end of an action that appends the number of its effect to the output.
fn emit(span: Span) -> Action {
    Rc::new(move |m| {
        let values = std::mem::take(&mut m.next.values);
        let result = m.require_assigned(&values, Aim::Next, span).and_then(|()| {
            let effect = m.packed.edits_for(&values).map(|edits| m.caches.effects.of_step(m.action, m.weight, edits));
            let effect = m.locate(effect, span)?;
            m.caches.effects.catch_up(&m.packed.updates);
            m.caches.out.push(m.caches.effects.number(effect));
            if 4 * (m.caches.effects.bytes() + 64 * m.caches.out.len()) > m.world.room {
                return Err(m.raise(Problem::TooManySuccessors, span));
            }
            Ok(Flow::Continue)
        });
        m.next.values = values;
        result
    })
}
