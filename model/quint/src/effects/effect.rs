//! What an expression does with the state.

use primed_quint_parser::ast::DeclId;
use primed_text::Span;

use crate::names::{Place, Route};

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// One read, to show in an error.
    pub read: Option<Access>,
    /// A read that is only handed to a parameter. As in Quint, it counts once that operator is known.
    pub handed_on: Option<Access>,
    pub updates: Vec<Access>,
    pub temporal: Option<Temporal>,
    /// Parameters whose arguments add their own effects, once they are known.
    pub params: Vec<(DeclId, Use)>,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub variable: Place,
    /// In the current definition: the access itself, or the call that leads to it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Temporal {
    /// A temporal operator, or a call that leads to one.
    Operator(Span),
    /// An operator on values was given an action, which then speaks of the next state without choosing it.
    ActionAsValue { operator: Span, action: Span },
}

/// How an operator passes on the effect of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Unchanged,
    /// Updates become temporal.
    Value,
    /// Updates are dropped.
    Enabled,
    /// Everything becomes temporal.
    Temporal,
}

impl Effect {
    pub fn assigns(&self, variable: &Place) -> Option<&Access> {
        self.updates.iter().find(|update| update.variable == *variable)
    }

    /// Whether an argument could still add updates.
    pub fn is_open(&self) -> bool {
        self.params.iter().any(|(_, used)| *used == Use::Unchanged)
    }

    pub fn merge(&mut self, other: Effect) {
        self.read = self.read.take().or(other.read);
        self.handed_on = self.handed_on.take().or(other.handed_on);
        self.temporal = self.temporal.or(other.temporal);
        for update in other.updates {
            if self.assigns(&update.variable).is_none() {
                self.updates.push(update);
            }
        }
        for param in other.params {
            if !self.params.contains(&param) {
                self.params.push(param);
            }
        }
    }

    #[must_use]
    pub fn used(mut self, how: Use, operator: Span) -> Self {
        let action = self.updates.first().map(|update| update.span);
        match how {
            Use::Unchanged => return self,
            Use::Enabled => {}
            Use::Value => {
                self.temporal = self.temporal.or(action.map(|action| Temporal::ActionAsValue { operator, action }));
            }
            Use::Temporal => {
                if self.read.is_some() || action.is_some() || self.temporal.is_some() || !self.params.is_empty() {
                    self.temporal = Some(Temporal::Operator(operator));
                }
            }
        }
        self.updates.clear();
        for (_, inner) in &mut self.params {
            if *inner == Use::Unchanged || how == Use::Temporal {
                *inner = how;
            }
        }
        self
    }

    /// The effect of a definition, as seen from a use of it.
    pub fn seen_from(&self, route: &Route, span: Span) -> Self {
        let moved = |access: &Access| Access { variable: access.variable.through(route), span };
        Self {
            read: self.read.as_ref().map(moved),
            handed_on: self.handed_on.as_ref().map(moved),
            updates: self.updates.iter().map(moved).collect(),
            temporal: self.temporal.map(|_| Temporal::Operator(span)),
            params: self.params.clone(),
        }
    }
}
