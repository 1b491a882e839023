//! Why no step can be taken: for each action, the guard that blocks it.

use std::rc::Rc;

use primed_interp::{Aim, Choices, Context, Detail, Flow, Form, Mode, Naming, Quantifier, Term};
use primed_model::Builtin;
use primed_text::{Diagnostic, Label, Span};
use primed_value::Value;

use super::codes;
use super::describe::{Describer, listed};
use super::explain::{Inquiry, Reasons};

const MOST_VISITS: usize = 400;
const MOST_GUARDS: usize = 12;
const MODE: Mode = Mode::new(Aim::Next, Choices::Every, Context::new(Detail::Bare));

struct Block {
    guard: Span,
    actions: Vec<String>,
    /// For the first of them.
    why: String,
}

/// An action that cannot be taken, with a guard that blocks it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disabled {
    pub action: String,
    /// `None` if a translation has added it.
    pub guard: Option<Span>,
    pub why: String,
}

#[derive(Default)]
struct Blocks {
    all: Vec<Block>,
    each: Vec<Disabled>,
    /// The actions that can be taken. `None` where it is known that there are none.
    enabled: Option<Vec<String>>,
    /// Constants that a false comparison has on one side.
    bounds: Vec<String>,
    visits: usize,
}

impl Blocks {
    fn add(&mut self, action: &str, guard: Span, why: String) {
        // What a translation has added, such as a test of `pc`, has no text to point at.
        let has_text = guard.start != guard.end;
        self.each.push(Disabled { action: action.to_owned(), guard: has_text.then_some(guard), why: why.clone() });
        if !has_text {
            return;
        }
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

impl Inquiry<'_> {
    pub fn deadlock(&mut self, next: &Term, name: &str) -> Diagnostic {
        let mut blocks = Blocks::default();
        self.find_blocks(next, name, MODE.naming, &mut blocks);
        let switch = self.m.world.model.language.either(
            "pass `--no-deadlock`, or put `CHECK_DEADLOCK FALSE` in the configuration",
            "leave out `--deadlock`",
        );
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
        self.find_blocks(action, name, MODE.naming, &mut blocks);
        blocks.labels()
    }

    /// The parts of an action that cannot be taken, in a state where others may be.
    pub fn disabled(&mut self, action: &Term, name: &str) -> Vec<Disabled> {
        let mut blocks = Blocks { enabled: Some(Vec::new()), ..Blocks::default() };
        self.find_blocks(action, name, MODE.naming, &mut blocks);
        let enabled = blocks.enabled.unwrap_or_default();
        blocks.each.retain(|block| !enabled.contains(&block.action));
        blocks.each.dedup();
        blocks.each
    }

    fn can_take(&mut self, parts: &[Term]) -> bool {
        let action = self.m.compiler().conjunction(parts, MODE, Rc::new(|_| Ok(Flow::Stop)));
        self.m.quietly(|m| action(m)) == Some(Flow::Stop)
    }

    fn find_blocks(&mut self, term: &Term, action: &str, naming: Naming, blocks: &mut Blocks) {
        blocks.visits += 1;
        if blocks.visits > 8 * MOST_VISITS {
            return;
        }
        let enabled = blocks.enabled.as_mut().filter(|_| self.can_take(std::slice::from_ref(term)));
        let is_enabled = enabled.map(|enabled| enabled.push(action.to_owned())).is_some();
        if !term.is_action() {
            if !is_enabled {
                self.add_block(term, action, blocks);
            }
            return;
        }
        let (names_step, naming) = naming.enter(term, &self.m.world);
        if let Some((selector, branches)) = self.m.compiler().branches(term, MODE.cx) {
            let Some(at) = self.m.quietly(|m| selector.select(m)) else { return };
            // A branch that is plainly false says nothing, and what chose it says all.
            let is_false = |part: &Term| matches!(part.bare().form, Form::Const(Value::False));
            return match &term.form {
                Form::If(subject, ..) | Form::Match(subject, _)
                    if branches[at].0.parts(Builtin::And).iter().any(is_false)
                        && let Some(value) = self.m.compiler().peek(subject) =>
                {
                    blocks.add(action, subject.span, format!("as it is {}", self.m.world.brief(&value)))
                }
                _ => self.find_blocks(&branches[at].0, action, naming, blocks),
            };
        }
        match &term.form {
            Form::Named(_, _, body) if names_step => {
                let caller =
                    self.m.compiler().tracer(term, Context::new(Detail::Traced)).map(|tracer| tracer.caller(self.m));
                let name = caller
                    .map_or_else(|| action.to_owned(), |caller| Describer { world: &self.m.world }.call_text(&caller));
                self.find_blocks(body, &name, naming, blocks);
            }
            Form::Named(_, _, body) | Form::Shared(body, _) | Form::After(_, body) | Form::Scope(_, body) => {
                self.find_blocks(body, action, naming, blocks);
            }
            Form::Op(Builtin::Or, parts) => {
                parts.iter().for_each(|part| self.find_blocks(part, action, naming, blocks))
            }
            Form::Op(Builtin::And, parts) if is_enabled => {
                for part in parts.iter().filter(|part| part.is_action()) {
                    self.find_blocks(part, action, naming, blocks);
                }
            }
            Form::Op(Builtin::And, parts) => {
                if let Some(at) = (0..parts.len()).find(|at| !self.can_take(&parts[..=*at])) {
                    self.find_blocks(&parts[at], action, naming, blocks);
                }
            }
            Form::Bind(Quantifier::Exists | Quantifier::Pick, binders, body) => {
                let domain = self.m.compiler().domain(&binders[0], None, MODE.cx);
                let elements: Vec<_> =
                    self.m.quietly(|m| domain.elements(m)).into_iter().flatten().take(MOST_VISITS / 16).collect();
                if elements.is_empty() {
                    // Without an element it has no name of its own, and the action around it may be enabled.
                    let is_inside = blocks.enabled.iter().flatten().any(|enabled| enabled == action);
                    let name = if is_inside { self.m.world.quote(term.span) } else { action.to_owned() };
                    blocks.add(&name, domain.span, "it is empty".into());
                }
                for element in elements {
                    if self.m.quietly(|m| domain.bind(m, element)).is_some() {
                        self.find_blocks(body, action, naming, blocks);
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
        let facts = reasons.facts;
        blocks.add(
            action,
            guard.span,
            if facts.is_empty() { "it is false".into() } else { format!("as {}", facts.join(", ")) },
        );
        if let Form::Op(Less | LessEq | Greater | GreaterEq, sides) = &guard.bare().form {
            for side in sides.iter().filter(|side| side.is_constant() && matches!(side.form, Form::Named(..))) {
                let name = self.m.world.quote(side.span);
                if !blocks.bounds.contains(&name) {
                    blocks.bounds.push(name);
                }
            }
        }
    }
}
