//! How a state was reached.

use std::rc::Rc;

use primed_model::LocalId;
use primed_text::Span;
use primed_value::{Caller, Value};

use crate::world::World;

/// How traced code took a step.
#[derive(Clone, Default)]
pub struct StepNote {
    pub step: Option<Caller>,
    /// Whether TLC or Quint would have named the whole action instead.
    pub is_buried: bool,
    pub picks: Vec<(LocalId, Value)>,
}

/// The way to a state, for `TLCExt!Trace` and `TLCGet("action")`.
#[derive(Clone)]
pub struct History(Rc<Link>);

struct Link {
    before: Option<History>,
    state: Value,
    action: Value,
}

/// A long history is taken apart link by link, since dropping it whole would recurse.
impl Drop for Link {
    fn drop(&mut self) {
        while let Some(mut before) = self.before.take().and_then(|before| Rc::into_inner(before.0)) {
            self.before = before.before.take();
        }
    }
}

impl History {
    pub fn new(world: &World, before: Option<History>, state: &[Value], action: Value) -> Self {
        Self(Rc::new(Link { before, state: world.state_record(state), action }))
    }

    /// The states as records, from the first.
    pub fn trace(&self) -> Value {
        let links = std::iter::successors(Some(&self.0), |link| link.before.as_ref().map(|before| &before.0));
        let mut states: Vec<Value> = links.map(|link| link.state.clone()).collect();
        states.reverse();
        Value::tuple(states)
    }

    pub fn action(&self) -> Value {
        self.0.action.clone()
    }
}

impl World {
    /// An action as TLC describes it to a spec. One that no definition names has this name and place.
    pub fn action_record(&self, note: Option<&StepNote>, name: &str, span: Span) -> Value {
        let (program, step) = (&self.model.program, note.and_then(|note| note.step.as_ref()));
        let definition = step.map(|step| &program[step.def]);
        let mut fields = vec![
            ("name", self.string(definition.map_or(name, |definition| &definition.name))),
            ("location", self.location_record(definition.map_or(span, |definition| program[definition.body].span))),
        ];
        let params = definition.iter().flat_map(|definition| &definition.params).map(|param| &*program[*param].name);
        let args =
            params.zip(step.iter().flat_map(|step| &step.args)).filter_map(|(name, arg)| Some((name, arg.clone()?)));
        if let args @ [_, ..] = &args.collect::<Vec<_>>()[..] {
            fields
                .push(("parameters", Value::tuple(args.iter().map(|(name, _)| self.string(name)).collect::<Vec<_>>())));
            fields.push(("context", self.record(args.to_vec())));
        }
        self.record(fields)
    }
}
