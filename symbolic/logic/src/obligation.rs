//! The rule of induction. If all the obligations are unsatisfiable, the claims hold in every reachable state.

use crate::{Expr, System};

#[derive(Clone, Debug)]
pub struct Claim {
    pub name: String,
    pub formula: Expr,
}

/// By its place among the claims or the hazards.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Claim(usize),
    Hazard(usize),
}

/// That the premises, with the system's axioms, imply the goal.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub name: String,
    pub subject: Subject,
    pub premises: Vec<Expr>,
    pub goal: Expr,
}

pub fn obligations(system: &System, claims: &[Claim]) -> Vec<Obligation> {
    let invariant: Vec<Expr> = claims.iter().map(|claim| claim.formula.clone()).collect();
    let mut all = Vec::new();
    for start in &system.starts {
        all.extend(claims.iter().enumerate().map(|(at, claim)| Obligation {
            subject: Subject::Claim(at),
            name: format!("{} establishes {}", start.name, claim.name),
            premises: vec![start.guard.clone()],
            goal: claim.formula.after(&start.updates),
        }));
    }
    for step in &system.steps {
        for (at, claim) in claims.iter().enumerate() {
            let goal = claim.formula.after(&step.updates);
            // A claim about what the step leaves alone is its own premise.
            if goal != claim.formula {
                let premises = invariant.iter().chain([&step.guard]).cloned().collect();
                all.push(Obligation {
                    name: format!("{} preserves {}", step.name, claim.name),
                    subject: Subject::Claim(at),
                    premises,
                    goal,
                });
            }
        }
    }
    all.extend(system.hazards.iter().enumerate().map(|(at, hazard)| Obligation {
        name: format!("expression {} is defined", at + 1),
        subject: Subject::Hazard(at),
        premises: if hazard.is_initial { Vec::new() } else { invariant.clone() },
        goal: hazard.condition.not(),
    }));
    all
}
