//! Works out which variables each expression reads and assigns, and checks that it may.
//!
//! A definition is summarised once. The summary says how it uses each parameter, so a call only has to fill in the
//! effects of its arguments.

mod actions;
mod effect;
mod modes;

use primed_quint_parser::ast::{Ast, DeclId, DeclKind, Def, ExprId, ExprKind, Mode, Name};
use primed_quint_parser::with_stack;
use primed_text::{Diagnostic, Sources};
use rustc_hash::FxHashMap;

use crate::builtin::Op;
use crate::codes;
use crate::names::{Names, Place, Target};
use crate::types::Types;
pub use effect::Effect;
use effect::{Access, Use};
pub use modes::Role;

pub struct Effects<'a> {
    sources: &'a Sources,
    ast: &'a Ast,
    names: &'a Names,
    types: &'a Types<'a>,
    summaries: FxHashMap<DeclId, Effect>,
    /// As in Quint, `oneOf` is allowed from the start of a `nondet` to the start of the next definition.
    may_choose: bool,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Effects<'a> {
    /// Checks every declaration. Names and types must be free of errors.
    pub fn new(sources: &'a Sources, ast: &'a Ast, names: &'a Names, types: &'a Types<'a>) -> Self {
        let summaries = FxHashMap::default();
        let mut effects = Self { sources, ast, names, types, summaries, may_choose: false, errors: Vec::new() };
        for decl in &names.order {
            effects.may_choose = false;
            match &ast[*decl].kind {
                DeclKind::Def(Def { mode: Mode::Nondet, .. }) => effects.reject_top_level_choice(*decl),
                DeclKind::Def(def) => effects.definition(*decl, def),
                DeclKind::Assume(body) => {
                    let effect = effects.value(*body);
                    effects.summaries.insert(*decl, effect);
                }
                _ => {}
            }
        }
        for (_, value) in names.overrides() {
            effects.formula(value, Role::Constant);
        }
        effects
    }

    pub fn touches_state(&self, decl: DeclId) -> bool {
        let touches =
            |effect: &Effect| effect.read.is_some() || effect.temporal.is_some() || !effect.updates.is_empty();
        self.summaries.get(&decl).is_some_and(touches)
    }

    fn definition(&mut self, id: DeclId, def: &Def) {
        let Some(body) = def.body else { return };
        self.may_choose = def.mode == Mode::Nondet;
        let errors = self.errors.len();
        let effect = match &self.ast[body].kind {
            ExprKind::Lambda(_, inner) if def.params.is_empty() => self.value(*inner),
            _ if def.params.is_empty() => self.expr(body),
            _ => self.value(body),
        };
        if self.errors.len() == errors {
            self.check_mode(id, def, &effect);
        }
        // A faulty definition has an unknown effect, so that its users are not blamed too.
        let unknown = || Effect { params: vec![(id, Use::Unchanged)], ..Effect::default() };
        self.summaries.insert(id, if self.errors.len() == errors { effect } else { unknown() });
    }

    /// The parameters of a definition, also if it is written as a lambda.
    fn params(&self, decl: DeclId) -> &'a [DeclId] {
        let DeclKind::Def(def) = &self.ast[decl].kind else { return &[] };
        match def.body.map(|body| &self.ast[body].kind) {
            Some(ExprKind::Lambda(params, _)) if def.params.is_empty() => params,
            _ => &def.params,
        }
    }

    /// The effect of an expression in a place where an operator cannot stand.
    fn value(&mut self, expr: ExprId) -> Effect {
        if self.types.arity_of(expr) > 0 {
            let error = Diagnostic::error(codes::MISPLACED_OPERATOR, "an operator cannot be used as a value")
                .label(self.ast[expr].span, "this is an operator");
            self.errors.push(error.help("call it with its arguments, or make a map with `keys.mapBy(key => ...)`"));
        }
        self.expr(expr)
    }

    fn expr(&mut self, id: ExprId) -> Effect {
        with_stack(|| match (&self.ast[id].kind, self.names.targets.get(&id)) {
            (ExprKind::Name(name), Some(Target::Declared(place))) => self.call(id, name, place, &[]),
            (ExprKind::Call(name, args), Some(Target::Declared(place))) => self.call(id, name, place, args),
            (ExprKind::Call(name, args), Some(Target::Builtin(op))) => self.builtin(id, *op, name, args),
            (ExprKind::Lambda(params, body), _) => {
                let mut effect = self.value(*body);
                effect.params.retain(|(param, _)| !params.contains(param));
                effect
            }
            (ExprKind::Let(decl, body), _) => {
                let DeclKind::Def(def) = &self.ast[*decl].kind else { return self.expr(*body) };
                self.definition(*decl, def);
                let mut effect = self.expr(*body);
                if def.mode == Mode::Nondet {
                    self.check_choice(*decl, def);
                    effect.merge(self.summaries.get(decl).cloned().unwrap_or_default());
                }
                effect
            }
            (ExprKind::Match(subject, arms), _) => {
                let mut effect = self.value(*subject).used(Use::Value, self.ast[id].span);
                let bodies: Vec<ExprId> = arms.iter().map(|arm| arm.body).collect();
                let mut cases = self.alternatives(&bodies, "every case of a `match`");
                cases.params.retain(|(param, _)| arms.iter().all(|arm| arm.payload != Some(*param)));
                effect.merge(cases);
                effect
            }
            _ => Effect::default(),
        })
    }

    fn call(&mut self, id: ExprId, name: &Name, place: &Place, args: &[ExprId]) -> Effect {
        let span = self.ast[id].span;
        let mut effect = match &self.ast[place.decl].kind {
            DeclKind::Var(_) => Effect { read: Some(Access { variable: place.clone(), span }), ..Effect::default() },
            DeclKind::Param(_) => Effect { params: vec![(place.decl, Use::Unchanged)], ..Effect::default() },
            _ => self.summaries.get(&place.decl).map(|own| own.seen_from(&place.route, span)).unwrap_or_default(),
        };
        let params = self.params(place.decl);
        let uses: Vec<(DeclId, Use)> = effect.params.extract_if(.., |(param, _)| params.contains(param)).collect();
        if !uses.is_empty() && effect.params.is_empty() {
            effect.read = effect.read.or(effect.handed_on.take());
        }
        let is_param = matches!(self.ast[place.decl].kind, DeclKind::Param(_));
        let is_constructor = matches!(self.ast[place.decl].kind, DeclKind::Constructor { .. });
        for (at, arg) in args.iter().enumerate() {
            let mut given = if is_constructor { self.value(*arg) } else { self.expr(*arg) };
            if is_param {
                given.handed_on = given.read.take().or(given.handed_on);
            }
            let Some(param) = params.get(at) else {
                effect.merge(given);
                continue;
            };
            for (_, how) in uses.iter().filter(|(used, _)| used == param) {
                effect.merge(given.clone().used(*how, name.span));
            }
        }
        effect
    }

    fn builtin(&mut self, id: ExprId, op: Op, name: &Name, args: &[ExprId]) -> Effect {
        match (op, args) {
            (Op::Assign, [target, value]) => return self.assignment(id, name, *target, *value),
            (Op::All, _) => return self.conjunction(args),
            (Op::Any, _) => return self.alternatives(args, "every branch of an `any`"),
            (Op::Then, _) => return self.alternatives(args, "every step of a run"),
            (Op::If, [condition, branches @ ..]) => {
                let mut effect = self.value(*condition).used(Use::Value, name.span);
                effect.merge(self.alternatives(branches, "each branch of an `if`"));
                return effect;
            }
            (Op::OneOf | Op::Generate, _) if !self.may_choose => self.reject_loose_choice(name),
            _ => {}
        }
        let mut effect = Effect::default();
        for (at, arg) in args.iter().enumerate() {
            let given = if op.takes_operator_at(at) { self.expr(*arg) } else { self.value(*arg) };
            self.check_argument(op, at, name, *arg, &given);
            let how = match (op, at) {
                (Op::Expect | Op::Fail, 0) | (Op::Reps, 1) => Use::Unchanged,
                (Op::Enabled, _) => Use::Enabled,
                (Op::Always | Op::Eventually | Op::LeadsTo | Op::Next | Op::Ctl(..), _) => Use::Temporal,
                (Op::OrKeep | Op::MustChange | Op::WeakFair | Op::StrongFair, _) => Use::Temporal,
                _ => Use::Value,
            };
            effect.merge(given.used(how, name.span));
        }
        effect
    }
}
