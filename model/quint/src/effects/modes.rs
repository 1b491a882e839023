//! Checks that a definition does no more than its qualifier allows.

use primed_quint_parser::ast::{DeclId, Def, ExprId, Mode};
use primed_text::{Diagnostic, Span};

use super::effect::Temporal;
use super::{Effect, Effects};
use crate::codes;

/// What an expression outside any definition is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Constant,
    Invariant,
    Action,
    Property,
    Anything,
}

impl Effects<'_> {
    pub fn formula(&mut self, expr: ExprId, role: Role) -> Effect {
        self.may_choose = false;
        let effect = if role == Role::Constant { self.expr(expr) } else { self.value(expr) };
        let Some((needed, span, does)) = self.needs(&effect) else { return effect };
        let (rule, help) = match (role, needed) {
            (Role::Constant, _) => {
                ("the value of a constant cannot depend on the state", "use only `pure` definitions in it")
            }
            (Role::Invariant, Mode::Temporal) => ("an invariant must be about one state", "check it with `--temporal`"),
            (Role::Invariant, Mode::Action) => {
                ("an invariant must be about one state", "name a `val`, or write `enabled(action)`")
            }
            (Role::Action, Mode::Temporal) => ("a temporal formula cannot be a step", "name an `action`"),
            (Role::Property, Mode::Action) => {
                ("an action is not a temporal property", "write `always(action.orKeep(vars))`")
            }
            _ => return effect,
        };
        self.errors.push(Diagnostic::error(codes::WRONG_MODE, rule).label(span, format!("this {does}")).help(help));
        effect
    }

    /// The least mode that allows an effect, with the place and the reason.
    fn needs(&self, effect: &Effect) -> Option<(Mode, Span, String)> {
        if let Some(Temporal::Operator(span) | Temporal::ActionAsValue { operator: span, .. }) = effect.temporal {
            return Some((Mode::Temporal, span, "speaks of later states".to_owned()));
        }
        let (mode, access, verb) = match effect.updates.first() {
            Some(update) => (Mode::Action, update, "assigns"),
            None => (Mode::Val, effect.read.as_ref()?, "reads"),
        };
        Some((mode, access.span, format!("{verb} the state variable `{}`", self.variable_name(&access.variable))))
    }

    pub(super) fn check_mode(&mut self, decl: DeclId, def: &Def, effect: &Effect) {
        let name = &self.ast[decl].name;
        let (text, keyword) =
            (if name.is_anonymous() { self.sources.snippet(name.span) } else { &name.text }, def.mode.keyword());
        let has_params = !self.params(decl).is_empty();
        let (needed, span, does) = match self.needs(effect) {
            Some((Mode::Val, span, does)) if has_params => (Mode::Def, span, does),
            Some(found) => found,
            None if has_params => {
                let mode = if def.mode == Mode::Val { Mode::Def } else { Mode::PureDef };
                (mode, self.ast[self.params(decl)[0]].span, "takes a parameter".to_owned())
            }
            None => return,
        };
        if needed <= def.mode {
            return;
        }
        let error = if let Some(Temporal::ActionAsValue { operator, action }) = effect.temporal {
            let sign = self.sources.snippet(operator);
            let help = match sign {
                "and" => "join actions with `all { a, b }`",
                "or" => "choose between actions with `any { a, b }`",
                "exists" => "choose with `nondet x = set.oneOf()`, followed by the action",
                "forall" => "assign the whole variable at once, as in `m' = keys.mapBy(key => ...)`",
                "not" => "write `not(enabled(action))`",
                "implies" => "write `if (condition) action else otherAction`",
                _ => "join actions with `all { ... }`, `any { ... }` or `if`",
            };
            Diagnostic::error(
                codes::MISPLACED_ACTION,
                format!("`{sign}` can take an action only in a `temporal` definition"),
            )
            .label(operator, format!("this is in the `{keyword}` named `{text}`"))
            .label(action, "this is an action")
            .help(help)
        } else {
            Diagnostic::error(codes::WRONG_MODE, format!("`{text}` is declared as `{keyword}`, but it {does}"))
                .label(name.span, format!("declared as `{keyword}`"))
                .label(span, format!("here it {does}"))
                .help(match def.mode {
                    Mode::Invariant | Mode::Observation => format!("an `{keyword}` is a condition on one state"),
                    _ => format!("write `{}` in place of `{keyword}`", needed.keyword()),
                })
        };
        self.errors.push(error);
    }
}
