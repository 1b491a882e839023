//! Asks about each length of behaviour in turn, so the first counterexample is a shortest one.

use primed_circuit::{Answer, Bit, Circuit, Solution, Unknown};
use primed_encode::{Encoder, Failure, Pick, Role, Side};
use primed_explorer::{Closed, Parts, Steps};
use primed_text::Diagnostic;

use super::confirm::{Finding, Replay};
use crate::report::describe::Describer;
use crate::report::{Report, Verdict, codes};

const INSTALL: &str =
    "install z3, with `pip install z3-solver` or your package manager, and leave out `--solver builtin`";

/// An error is the report that ends the check.
type Progress<T = ()> = Result<T, Box<Report>>;

pub struct Unrolling<'a> {
    e: Encoder<'a>,
    c: &'a Circuit,
    parts: &'a Parts,
    steps: &'a Steps,
    /// Each state so far, with the choices that led to it.
    path: Vec<(Side, Vec<Pick>)>,
    /// The choices of the step that is being added.
    pending: Vec<Pick>,
    /// Whether a counterexample should have numbers as small as can be found.
    shrinks: bool,
    /// Whether some answer of no holds only for small numbers.
    has_assumed_widths: bool,
    /// The most steps within which nothing can be wrong.
    pub cleared: Option<u64>,
}

fn incomplete(note: Diagnostic) -> Box<Report> {
    Box::new(Report::new(Verdict::Incomplete, vec![note]))
}

impl<'a> Unrolling<'a> {
    pub fn new(e: Encoder<'a>, c: &'a Circuit, (parts, steps): (&'a Parts, &'a Steps), shrinks: bool) -> Self {
        Self {
            e,
            c,
            parts,
            steps,
            path: Vec::new(),
            pending: Vec::new(),
            shrinks,
            has_assumed_widths: false,
            cleared: None,
        }
    }

    pub fn program(&self) -> Option<String> {
        self.e.solver.program().map(str::to_owned)
    }

    pub fn run(&mut self, most_steps: u64) -> Progress<Box<Report>> {
        let (steps, mut warnings) = (self.steps, Vec::new());
        self.extend()?;
        self.examine()?;
        if self.ask(Bit::TRUE)? == Answer::Never {
            let warning =
                Diagnostic::warning(codes::VACUOUS, "there is no initial state, so everything holds vacuously");
            warnings.push(warning.label(steps.init.bare().span, "false, or outside the constraints"));
        }
        for taken in 1..=most_steps {
            let can_go_on = self.extend()?;
            if !can_go_on {
                break;
            }
            self.examine()?;
            self.cleared = (!self.has_assumed_widths && self.e.narrowed().is_none()).then_some(taken).or(self.cleared);
        }
        self.poll()?;
        if let Some((span, how)) = self.e.narrowed() {
            let note = Diagnostic::note(codes::INCOMPLETE, format!("this choice has no bound, and {how}"));
            return Err(incomplete(
                note.label(span, "not covered in full").help("choose from a set that bounds the size"),
            ));
        }
        if self.has_assumed_widths {
            let message = "the model has integers without bounds, and the built-in solver tried only some of them";
            return Err(incomplete(Diagnostic::note(codes::INCOMPLETE, message).help(INSTALL)));
        }
        Ok(Box::new(Report::new(Verdict::Ok, warnings)))
    }

    /// Adds a state to the path, unless it is plain that there is none.
    fn extend(&mut self) -> Progress<bool> {
        let Steps { init, init_aim, next, .. } = self.steps;
        let (is_taken, side) = if self.path.is_empty() { self.e.start(init, *init_aim) } else { self.e.step(next) };
        let (picks, failures) = (self.e.take_picks(), self.e.take_failures());
        self.pending = picks;
        self.rule_out(&[], &failures, Finding::FailingStep)?;
        if self.e.m.world.model.check_deadlock && !self.path.is_empty() {
            let is_stuck = !self.e.can_take(next);
            let failures = self.e.take_failures();
            self.rule_out(&[is_stuck], &failures, Finding::Deadlock)?;
        }
        self.e.solver.assert(is_taken);
        self.path.push((side, std::mem::take(&mut self.pending)));
        Ok(is_taken != Bit::FALSE)
    }

    /// For each predicate, that it is the first to be false.
    fn first_false<'p>(
        &mut self,
        premise: Bit,
        predicates: impl IntoIterator<Item = &'p Closed>,
        role: Role,
    ) -> Vec<Bit> {
        let (c, mut so_far) = (self.c, premise);
        let is_first = |predicate: &Closed| {
            let holds = self.e.holds(so_far, &predicate.term, &predicate.bindings, role);
            let is_first = c.and(so_far, !holds);
            so_far = c.and(so_far, holds);
            is_first
        };
        predicates.into_iter().map(is_first).collect()
    }

    /// Checks the last state and the step to it. Only then do the constraints apply, as in the explicit search.
    fn examine(&mut self) -> Progress {
        let (c, parts) = (self.c, self.parts);
        let mut sides = self.path.iter().rev().map(|(side, _)| side.clone());
        let (Some(last), before) = (sides.next(), sides.next()) else { return Ok(()) };
        self.e.load(&last, None);
        let mut rejections = self.first_false(Bit::TRUE, &parts.constraints, Role::Condition);
        let claims = parts.invariants.iter().chain(parts.initially.iter().filter(|_| before.is_none()));
        let mut violations = self.first_false(Bit::TRUE, claims.map(|claim| &claim.predicate), Role::Claim);
        if let Some(before) = before.filter(|_| !parts.on_steps.is_empty() || !parts.action_constraints.is_empty()) {
            self.e.load(&before, Some(&last));
            rejections.extend(self.first_false(!c.any(rejections.clone()), &parts.action_constraints, Role::Condition));
            violations.extend(self.first_false(
                Bit::TRUE,
                parts.on_steps.iter().map(|claim| &claim.predicate),
                Role::Claim,
            ));
            self.e.load(&last, None);
        }
        let failures = self.e.take_failures();
        self.rule_out(&violations, &failures, Finding::Violation)?;
        self.e.solver.assert(!c.any(rejections));
        Ok(())
    }

    /// Ends the check if one of the violations or failures can happen.
    fn rule_out(&mut self, violations: &[Bit], failures: &[Failure], finding: Finding) -> Progress {
        let c = self.c;
        let fails = c.any(failures.iter().map(|failure| failure.condition));
        let mut goal = c.or(fails, c.any(violations.iter().copied()));
        match self.ask(goal)? {
            Answer::Possible => {}
            Answer::Never => {
                // What has been shown of one state shortens the proofs for the next.
                self.e.solver.assert(!goal);
                return Ok(());
            }
            Answer::NotWithSmallNumbers => {
                self.has_assumed_widths = true;
                return Ok(());
            }
        }
        let mut solution = self.solution()?;
        // What is reported does not depend on the solver's luck: it is the first that can be violated.
        for violation in violations.iter().map(|violation| c.and(*violation, !fails)) {
            if solution.holds(violation) || self.improve(&mut solution, violation) {
                goal = violation;
                break;
            }
        }
        if self.shrinks {
            [2, 16, 1024].iter().any(|distance| self.improve(&mut solution, c.and(goal, c.inputs_within(*distance))));
        }
        let confirmed = self.confirm(&solution, finding);
        self.poll()?;
        Err(confirmed.unwrap_or_else(|| match failures.iter().find(|failure| solution.holds(failure.condition)) {
            Some(failure) => self.refusal(failure, finding),
            None => incomplete(
                Diagnostic::note(codes::INCOMPLETE, "the solver found a counterexample that the evaluator cannot confirm")
                    .help("the property is likely false: bound the sets that it goes through. If all are small, please report this"),
            ),
        }))
    }

    fn confirm(&mut self, solution: &Solution, finding: Finding) -> Option<Box<Report>> {
        let states: Vec<_> = self.path.iter().map(|(side, _)| side.decode(solution)).collect::<Option<_>>()?;
        let made = |picks: &Vec<Pick>| {
            let made = picks.iter().filter(|pick| solution.holds(pick.is_made));
            made.filter_map(|pick| Some((pick.chosen, pick.value.decode(solution)?))).collect()
        };
        let picks: Vec<_> = self.path.iter().map(|(_, picks)| picks).chain([&self.pending]).map(made).collect();
        Replay::new(self.e.m, self.parts, self.steps).confirm(&states, &picks, finding)
    }

    fn refusal(&self, failure: &Failure, finding: Finding) -> Box<Report> {
        let when = match self.path.len() {
            0 => "needed for an initial state".to_owned(),
            state => format!("needed in state {state} of some behaviour"),
        };
        let help = match finding {
            Finding::Deadlock => "the check for deadlock needs it: pass `--no-deadlock`, or use `--engine explicit`",
            _ => "bound it with a small set, or use `--engine explicit`",
        };
        let error =
            Diagnostic::error(codes::UNENCODABLE, format!("the symbolic engine cannot encode {}", failure.what));
        Box::new(Report::new(Verdict::EvalError, vec![error.label(failure.span, when).help(help)]))
    }

    /// Replaces the solution by one for this goal, if the solver finds one.
    fn improve(&mut self, solution: &mut Solution, goal: Bit) -> bool {
        let better = matches!(self.ask(goal), Ok(Answer::Possible)).then(|| self.solution().ok()).flatten();
        better.map(|better| *solution = better).is_some()
    }

    fn ask(&mut self, goal: Bit) -> Progress<Answer> {
        self.poll()?;
        self.e.solver.check(&[goal]).map_err(|unknown| self.unanswered(unknown))
    }

    fn solution(&self) -> Progress<Solution> {
        self.e.solver.solution().map_err(|unknown| self.unanswered(unknown))
    }

    fn poll(&self) -> Progress {
        if self.e.m.world.signal.is_raised() { Err(self.unanswered(Unknown::Interrupted)) } else { Ok(()) }
    }

    fn unanswered(&self, unknown: Unknown) -> Box<Report> {
        let note = |message| Diagnostic::note(codes::INCOMPLETE, message);
        incomplete(match unknown {
            Unknown::Interrupted => Describer { world: &self.e.m.world }.interruption("the search"),
            Unknown::TooWide(bits) => {
                note(format!("the built-in solver takes no integer of more than {bits} bits")).help(INSTALL)
            }
            Unknown::Failed(what) => {
                note(format!("the solver gave no answer: {what}")).help("try another with `--solver`, or fewer steps")
            }
        })
    }
}
