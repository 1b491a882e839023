//! The rules of assignment: each variable once, and the same variables on every path.

use primed_quint_parser::ast::{DeclId, DeclKind, Def, ExprId, ExprKind, Mode, Name};
use primed_text::{Diagnostic, Origin, Span};

use super::effect::{Access, Use};
use super::{Effect, Effects};
use crate::builtin::Op;
use crate::codes;
use crate::names::Place;
use crate::words::listed;

impl Effects<'_> {
    pub(super) fn assignment(&mut self, id: ExprId, sign: &Name, target: ExprId, value: ExprId) -> Effect {
        let given = self.value(value);
        self.check_argument(Op::Assign, 1, sign, value, &given);
        let mut effect = given.used(Use::Value, sign.span);
        let place = self.names.place(target);
        if let Some(variable) = place.filter(|place| matches!(self.ast[place.decl].kind, DeclKind::Var(_))) {
            effect.updates.push(Access { variable: variable.clone(), span: self.ast[id].span });
            return effect;
        }
        // Quint lets this through, and fails only if it is evaluated.
        if let Some(param) = place.filter(|place| matches!(self.ast[place.decl].kind, DeclKind::Param(_))) {
            effect.params.push((param.decl, Use::Unchanged));
            return effect;
        }
        let span = self.ast[target].span;
        let message = format!("`{}` is not a state variable, so it cannot be assigned", self.sources.snippet(span));
        let mut error = Diagnostic::error(codes::NOT_A_VARIABLE, message).label(span, "assigned here");
        if let Some(place) = place {
            error = error.label(self.ast[place.decl].name.span, "declared here, without `var`");
        }
        self.errors.push(error.help("assign a `var`, or give the new value a name with `val`"));
        effect
    }

    pub(super) fn conjunction(&mut self, parts: &[ExprId]) -> Effect {
        let mut effect = Effect::default();
        for part in parts {
            let next = self.value(*part);
            if let Some((again, first)) =
                next.updates.iter().find_map(|again| Some((again, effect.assigns(&again.variable)?)))
            {
                let message = format!("`{}` is assigned twice in one step", self.variable_name(&again.variable));
                let error = Diagnostic::error(codes::DOUBLE_ASSIGNMENT, message)
                    .label(again.span, "assigned again here")
                    .label(first.span, "first assigned here")
                    .help("the parts of an `all` happen at once: assign the final value once, or choose with `any`");
                self.errors.push(error);
            }
            effect.merge(next);
        }
        effect
    }

    /// Branches that must all assign the same variables.
    pub(super) fn alternatives(&mut self, branches: &[ExprId], which: &str) -> Effect {
        let effects: Vec<Effect> = branches.iter().map(|branch| self.expr(*branch)).collect();
        let mut whole = Effect::default();
        effects.iter().for_each(|effect| whole.merge(effect.clone()));
        for (branch, effect) in branches.iter().zip(&effects).filter(|(_, effect)| !effect.is_open()) {
            self.require_updates(*branch, effect, &whole, |first| {
                format!("write `all {{ ..., {first}' = {first} }}` to keep its value: {which} must assign the same variables")
            });
        }
        whole
    }

    /// Checks that the initial action and the step assign the same variables.
    pub fn compare(&mut self, init: (ExprId, &Effect), step: (ExprId, &Effect)) {
        self.require_updates(step.0, step.1, init.1, |first| format!("add `{first}' = {first}` to keep its value"));
        self.require_updates(init.0, init.1, step.1, |first| format!("add `{first}' = ...` to give it a first value"));
    }

    fn require_updates(&mut self, action: ExprId, effect: &Effect, needed: &Effect, help: impl Fn(&str) -> String) {
        let missing: Vec<&Access> =
            needed.updates.iter().filter(|update| effect.assigns(&update.variable).is_none()).collect();
        let Some(first) = missing.first() else { return };
        let names: Vec<String> = missing.iter().map(|update| self.variable_name(&update.variable)).collect();
        let (span, lacks) = (self.ast[action].span, format!("does not assign {}", listed(&names)));
        let error = match self.called_action(action) {
            Some(name) => Diagnostic::error(codes::UNASSIGNED_VARIABLE, format!("`{}` {lacks}", name.text))
                .label(name.span, format!("this {lacks}"))
                .label(span, "used here"),
            None => Diagnostic::error(codes::UNASSIGNED_VARIABLE, format!("this branch {lacks}"))
                .label(span, format!("this {lacks}")),
        };
        let mut error = error.label(first.span, format!("but this assigns `{}`", names[0])).help(help(&names[0]));
        // A default such as `step` has no place in the user's text.
        let is_in_file = |span: Span| self.sources.file(span.file).origin == Origin::File;
        if error.span().is_some_and(is_in_file) && !is_in_file(span) {
            error.labels.truncate(1);
            error = error.label(self.ast[first.variable.decl].name.span, "declared here");
        }
        if !self.errors.iter().any(|known| known.span() == error.span()) {
            self.errors.push(error);
        }
    }

    fn called_action(&self, expr: ExprId) -> Option<&Name> {
        let decl = &self.ast[self.names.place(expr)?.decl];
        matches!(decl.kind, DeclKind::Def(Def { mode: Mode::Action, .. })).then_some(&decl.name)
    }

    pub(super) fn variable_name(&self, variable: &Place) -> String {
        let name = &self.ast[variable.decl].name.text;
        let aliases = variable.route.steps().iter().filter_map(|step| self.names.instance(*step).prefix.as_deref());
        aliases.chain([&**name]).collect::<Vec<_>>().join("::")
    }

    pub(super) fn check_argument(&mut self, op: Op, at: usize, name: &Name, arg: ExprId, given: &Effect) {
        let help = match (op, at) {
            (Op::Always | Op::Eventually | Op::LeadsTo | Op::Ctl(..), _) => {
                Some("write `action.orKeep(vars)` or `action.mustChange(vars)`")
            }
            (Op::Assign, _) => Some("write one assignment after the other: `all { x' = ..., y' = ... }`"),
            (Op::Assert | Op::Debug | Op::Next, _) | (Op::Reps, 0) => {
                Some("move the assignment out, into an `all { ... }`")
            }
            (Op::Expect, 1) => Some("take the step with `.then(action)`, then `.expect(condition)`"),
            (Op::OrKeep | Op::MustChange | Op::WeakFair | Op::StrongFair, 1) => {
                Some("put the action first, then the variables")
            }
            _ => None,
        };
        let operator = self.sources.snippet(name.span);
        if let (Some(help), Some(update)) = (help, given.updates.first()) {
            let message = format!("`{operator}` needs a value here, but is given an action");
            let label = format!("this assigns `{}`", self.variable_name(&update.variable));
            self.errors.push(Diagnostic::error(codes::MISPLACED_ACTION, message).label(update.span, label).help(help));
        }
        if matches!(op, Op::Next | Op::Enabled | Op::Assert | Op::Expect) && given.temporal.is_some() {
            let error =
                Diagnostic::error(codes::MISPLACED_TEMPORAL, format!("`{operator}` cannot take a temporal formula"))
                    .label(self.ast[arg].span, "this speaks of later states");
            self.errors
                .push(error.help("give it an expression about one state, and check the formula with `--temporal`"));
        }
    }

    pub(super) fn check_choice(&mut self, decl: DeclId, def: &Def) {
        let chooses = |body: ExprId| {
            matches!(self.ast[body].kind, ExprKind::Call(..))
                && matches!(self.names.builtin(body), Some(Op::OneOf | Op::Generate))
        };
        if !def.params.is_empty() || !def.body.is_some_and(chooses) {
            let span = def.body.map_or(self.ast[decl].span, |body| self.ast[body].span);
            let error = Diagnostic::error(codes::MISPLACED_CHOICE, "a `nondet` must be exactly one choice from a set")
                .label(span, "the last step here must be `oneOf`");
            self.errors.push(error.help("write `nondet x = set.oneOf()`, and compute with `x` afterwards"));
        }
    }

    pub(super) fn reject_top_level_choice(&mut self, decl: DeclId) {
        let error = Diagnostic::error(codes::MISPLACED_CHOICE, "`nondet` can only be used inside an action")
            .label(self.ast[decl].name.span, "this is at the top of the module");
        self.errors.push(error.help("move it into the action that uses it"));
    }

    pub(super) fn reject_loose_choice(&mut self, name: &Name) {
        let error =
            Diagnostic::error(codes::MISPLACED_CHOICE, format!("`{}` can only be used in a `nondet`", name.text))
                .label(name.span, "this makes a choice");
        self.errors
            .push(error.help("write `nondet x = set.oneOf()` in an action; for any one element, use `chooseSome`"));
    }
}
