//! Why no step can be taken: for each action, the guard that blocks it.

use std::rc::Rc;

use primed_model::Builtin;
use primed_text::{Diagnostic, Label, Span};

use super::codes;
use super::describe::listed;
use super::explain::Reasons;
use crate::compile::action::{Aim, Choices, Flow, Mode};
use crate::compile::{Context, Detail};
use crate::fault::Problem;
use crate::machine::{Halt, Machine};
use crate::term::{Form, Quantifier, Term};

const MOST_VISITS: usize = 400;
const MOST_GUARDS: usize = 12;
const MODE: Mode = Mode { aim: Aim::Next, choices: Choices::Every, cx: Context::new(Detail::Bare) };

struct Block {
    guard: Span,
    actions: Vec<String>,
    /// For the first of them.
    why: String,
}

#[derive(Default)]
struct Blocks {
    all: Vec<Block>,
    /// Constants that a false comparison has on one side.
    bounds: Vec<String>,
    visits: usize,
}

impl Blocks {
    fn add(&mut self, action: &str, guard: Span, why: String) {
        match self.all.iter_mut().find(|block| block.guard == guard) {
            Some(block) if block.actions.iter().any(|known| known == action) => {}
            Some(block) => block.actions.push(action.to_owned()),
            None => self.all.push(Block { guard, actions: vec![action.to_owned()], why }),
        }
    }

    fn labels(&self) -> Vec<Label> {
        let label = |block: &Block| {
            let others = match &block.actions[1..] {
                [] => String::new(),
                few @ ([_] | [_, _]) => format!(" (also {})", few.join(", ")),
                many => format!(" (and {} more)", many.len()),
            };
            Label { span: block.guard, message: format!("blocks {}, {}{others}", block.actions[0], block.why) }
        };
        self.all.iter().take(MOST_GUARDS).map(label).collect()
    }
}

impl Machine {
    pub fn deadlock(&mut self, next: &Term, name: &str) -> Diagnostic {
        let mut blocks = Blocks::default();
        self.find_blocks(next, name, &mut blocks);
        let switch = if self.is_quint() {
            "leave out `--deadlock`"
        } else {
            "pass `--no-deadlock`, or put `CHECK_DEADLOCK FALSE` in the configuration"
        };
        let cause = match &blocks.bounds[..] {
            [] => "if the system is meant to stop here,".to_owned(),
            bounds => format!(
                "the bound {} looks like the cause; if the system is meant to stop there,",
                listed(bounds.to_vec())
            ),
        };
        let diagnostic = Diagnostic::error(codes::DEADLOCK, "deadlock: no action is enabled in the last state");
        let unshown = match blocks.all.len().saturating_sub(MOST_GUARDS) {
            0 => String::new(),
            count => format!("\n{count} of the {} guards that block an action are not shown", blocks.all.len()),
        };
        Diagnostic { labels: blocks.labels(), ..diagnostic }.help(format!("{cause} {switch}{unshown}"))
    }

    /// The guards that keep each part of an action from being taken.
    pub fn blocking_guards(&mut self, action: &Term, name: &str) -> Vec<Label> {
        let mut blocks = Blocks::default();
        self.find_blocks(action, name, &mut blocks);
        blocks.labels()
    }

    /// Raises the problem of a run whose action was not enabled in the loaded state.
    pub fn stuck_at(&mut self, action: &Term) -> Halt {
        // The parts of a longer run start from other states.
        let is_run = matches!(action.bare().form, Form::Op(Builtin::Then | Builtin::Reps | Builtin::Expect, _));
        let name = self.world.quote(action.span);
        let guards = if is_run { Vec::new() } else { self.blocking_guards(action, &name) };
        self.raise(Problem::Stuck, action.span);
        let mut fault = self.take_fault();
        fault.reasons = guards.into_iter().filter(|guard| guard.span != action.span).collect();
        self.rethrow(fault)
    }

    fn can_take(&mut self, parts: &[Term]) -> bool {
        let action = self.conjunction(parts, MODE, Rc::new(|_| Ok(Flow::Stop)));
        self.quietly(|m| action(m)) == Some(Flow::Stop)
    }

    fn find_blocks(&mut self, term: &Term, action: &str, blocks: &mut Blocks) {
        blocks.visits += 1;
        if blocks.visits > 8 * MOST_VISITS {
            return;
        }
        if !term.is_action() {
            return self.add_block(term, action, blocks);
        }
        if let Some((selector, branches)) = self.branches(term, MODE.cx) {
            if let Some(at) = self.quietly(|m| selector.select(m)) {
                self.find_blocks(&branches[at].0, action, blocks);
            }
            return;
        }
        match &term.form {
            Form::Named(_, _, body) if self.is_whole_step(body, MODE) => {
                let caller = self.tracer(term, Context::new(Detail::Traced)).map(|tracer| tracer.caller(self));
                let name = caller.map_or_else(|| action.to_owned(), |caller| self.call_text(&caller));
                self.find_blocks(body, &name, blocks);
            }
            Form::Named(_, _, body) | Form::Shared(body, _) | Form::After(_, body) | Form::Scope(_, body) => {
                self.find_blocks(body, action, blocks);
            }
            Form::Op(Builtin::Or, parts) => parts.iter().for_each(|part| self.find_blocks(part, action, blocks)),
            Form::Op(Builtin::And, parts) => {
                if let Some(at) = (0..parts.len()).find(|at| !self.can_take(&parts[..=*at])) {
                    self.find_blocks(&parts[at], action, blocks);
                }
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) => {
                let domain = self.domain(&binders[0], None, MODE.cx);
                let elements: Vec<_> =
                    self.quietly(|m| domain.elements(m)).into_iter().flatten().take(MOST_VISITS / 16).collect();
                if elements.is_empty() {
                    blocks.add(action, domain.span, "it is empty".into());
                }
                for element in elements {
                    if self.quietly(|m| domain.bind(m, element)).is_some() {
                        self.find_blocks(body, action, blocks);
                    }
                }
            }
            Form::Op(Builtin::In, args) => blocks.add(action, args[1].span, "it has no value for this variable".into()),
            _ => blocks.add(action, term.span, "it is false".into()),
        }
    }

    fn add_block(&mut self, guard: &Term, action: &str, blocks: &mut Blocks) {
        use Builtin::*;
        let conjuncts = guard.parts(And);
        let guard = conjuncts.iter().find(|part| self.truth_of(part) == Some(false)).unwrap_or(guard);
        let mut reasons = Reasons::default();
        self.explain(guard, false, &mut reasons);
        let facts: Vec<&str> =
            reasons.labels.iter().filter_map(|label| Some(label.message.split_once(": ")?.1)).collect();
        blocks.add(
            action,
            guard.span,
            if facts.is_empty() { "it is false".into() } else { format!("as {}", facts.join(", ")) },
        );
        if let Form::Op(Less | LessEq | Greater | GreaterEq, sides) = &guard.bare().form {
            for side in sides.iter().filter(|side| side.is_constant() && matches!(side.form, Form::Named(..))) {
                let name = self.world.quote(side.span);
                if !blocks.bounds.contains(&name) {
                    blocks.bounds.push(name);
                }
            }
        }
    }
}
