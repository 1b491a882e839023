//! Which definition names a step: the one that TLC, or Quint, would name.

use primed_model::{Builtin, StepRules};

use crate::term::{Form, Quantifier, Term, Traits};
use crate::world::World;

/// What a definition at some point of an action can do to the name of the step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// It is the action as a whole.
    Root,
    /// It is a disjunct of that, and no other definition has named the step.
    Disjunct,
    /// TLC and Quint have only the name of the whole action here, so one that is a whole step may give a better.
    Buried,
    /// It is buried, and is one of several alternatives, as `A` is in `(A \/ B) /\ Tick`. So it tells steps apart.
    Choice,
    /// It is buried behind a conjunct with such alternatives, which have had their say.
    Behind,
    /// It would name the step anew.
    Open,
    /// The step has its name, and what follows are its helpers.
    Closed,
}

impl Naming {
    /// Whether the term names the step, and the naming of the terms directly below it.
    pub fn enter(self, term: &Term, world: &World) -> (bool, Self) {
        use Naming::*;
        let is_whole = |body: &Term| world.state_mask & !body.info.assigns == 0;
        let rules = world.model.rules.steps;
        match (&term.form, rules) {
            (Form::Named(_, _, body), _) if world.is_library(body.span) || term.has(Traits::RUN) => (false, self),
            (Form::Named(_, _, body), StepRules::Programs) => match self {
                Root => (true, Buried),
                Buried | Behind if !is_whole(body) => (false, self),
                _ => (self != Closed, Closed),
            },
            (Form::Op(Builtin::Or, _), StepRules::Programs) if self == Behind => (false, Behind),
            (Form::Op(Builtin::Or | Builtin::Then | Builtin::Reps, _), StepRules::Programs) => (false, Open),
            (_, StepRules::Programs) => (false, self),
            (Form::Named(_, args, body), StepRules::Formulas) => match self {
                Root => (true, Disjunct),
                Closed => (false, Closed),
                Buried | Behind if !is_whole(body) => (false, self),
                _ => (true, if args.iter().all(Term::is_rigid) { Open } else { Closed }),
            },
            (Form::Shared(..) | Form::Scope(..), _) => (false, self),
            (Form::Op(Builtin::And, parts), _) if parts.len() == 1 => (false, self),
            (Form::Op(Builtin::Or, _) | Form::Bind(Quantifier::Exists, ..), _) if self == Buried => (false, Choice),
            (Form::Op(Builtin::Or, _), _) => (false, if self == Root { Disjunct } else { self }),
            (Form::Bind(Quantifier::Exists, binders, _), _) if binders[0].domain.is_rigid() => {
                (false, if self == Root { Disjunct } else { self })
            }
            _ if self == Behind => (false, Behind),
            _ => (false, if matches!(self, Open | Closed) { Closed } else { Buried }),
        }
    }

    /// For the conjunct after this one: the first action that is called keeps the name.
    pub fn after(self, conjunct: &Term) -> Self {
        let is_call = matches!(conjunct.form, Form::Named(..)) && conjunct.is_action();
        let is_choice = matches!(conjunct.bare().form, Form::Op(Builtin::Or, _) | Form::Bind(Quantifier::Exists, ..));
        match self {
            Self::Buried if is_choice && conjunct.is_action() => Self::Behind,
            _ if is_call && !self.is_buried() => Self::Closed,
            _ => self,
        }
    }

    pub(super) fn is_buried(self) -> bool {
        matches!(self, Self::Buried | Self::Choice | Self::Behind)
    }
}
