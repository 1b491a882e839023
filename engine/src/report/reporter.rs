//! The words that the evaluator asks for while it still has the state at hand.

use std::sync::Arc;

use primed_interp::{Claim, Doubt, Explainer, Form, Machine, Term, World};
use primed_model::Builtin;
use primed_text::Diagnostic;
use primed_value::Fault;

use super::codes;
use super::describe::Describer;
use super::explain::{Inquiry, Reasons};

struct Reporter;

/// A machine whose faults and violations are put into words.
pub fn machine(world: &Arc<World>) -> Machine {
    Machine::new(world.clone(), EXPLAINER)
}

pub const EXPLAINER: &dyn Explainer = &Reporter;

impl Explainer for Reporter {
    fn fault(&self, world: &World, fault: Fault) -> Diagnostic {
        Describer { world }.describe(fault)
    }

    fn violation(&self, m: &mut Machine, claim: Claim, name: &str, predicate: &Term) -> Diagnostic {
        let (code, what) = match claim {
            Claim::Assumption => (codes::ASSUMPTION, "the assumption"),
            Claim::Postcondition => (codes::POSTCONDITION, "the postcondition"),
            Claim::Invariant => (codes::INVARIANT, "the invariant"),
            Claim::Property => (codes::ACTION_PROPERTY, "the property"),
            Claim::Test => (codes::EXPECTATION, "the test"),
        };
        let mut inquiry = Inquiry { m };
        let refinement = (claim == Claim::Property).then(|| inquiry.refinement(name, predicate)).flatten();
        refinement.unwrap_or_else(|| inquiry.violation(code, what, name, predicate))
    }

    fn deadlock(&self, m: &mut Machine, next: &Term, name: &str) -> Diagnostic {
        Inquiry { m }.deadlock(next, name)
    }

    fn why_false(&self, m: &mut Machine, condition: &Term) -> Vec<primed_text::Label> {
        let mut reasons = Reasons::default();
        Inquiry { m }.explain(condition, false, &mut reasons);
        [reasons.labels, reasons.witnesses].concat()
    }

    fn why_disabled(&self, m: &mut Machine, action: &Term) -> Vec<primed_text::Label> {
        // The parts of a longer run start from other states.
        if matches!(action.bare().form, Form::Op(Builtin::Then | Builtin::Reps | Builtin::Expect, _)) {
            return Vec::new();
        }
        let name = m.world.quote(action.span);
        let mut guards = Inquiry { m }.blocking_guards(action, &name);
        guards.retain(|guard| guard.span != action.span);
        guards
    }

    fn warning(&self, world: &World, doubt: Doubt) -> Diagnostic {
        Describer { world }.warning(doubt)
    }
}
