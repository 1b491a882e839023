//! Why no possible state can take an event.

use primed_interp::Detail;
use primed_model::Language;
use primed_text::{Label, Span};
use primed_value::{Data, Value, shortened};

use super::fit::{at, fits};
use super::follow::{Follower, Reading, States};
use super::routes::Taken;
use super::{Event, Part, Possible, Root};
use crate::report::explain::Inquiry;
use crate::report::trace::{assignments, label_of};

const MOST_STATES: usize = 5;
/// Of the steps from one state that give other values than the event has.
const MOST_NEAR: usize = 3;

impl Follower<'_> {
    /// Those that took the fewest unlogged steps come first.
    pub fn explain(&mut self, event: &Event, readings: &[Reading], states: &States) -> Vec<Possible> {
        let each = |(at, state): (usize, &Vec<Value>)| Possible {
            state: assignments(&self.m.world, state),
            unlogged: self.unlogged_before(at, states),
            reasons: self.reasons(event, readings, state),
        };
        states.keys().enumerate().take(MOST_STATES).map(each).collect()
    }

    fn action_of(&self, reading: &Reading) -> &str {
        reading.route.map_or(&self.steps.next_name, |route| self.name_of(route))
    }

    fn text_of(&self, reading: &Reading, taken: &Taken) -> String {
        label_of(&self.m.world, taken.outcome.note.as_deref(), self.action_of(reading))
            .text(self.m.world.model.language)
    }

    fn unlogged_before(&mut self, mut at: usize, states: &States) -> Vec<String> {
        let mut names = Vec::new();
        while let Some(from) = states[at] {
            let name = self.unlogged.clone().into_iter().find_map(|route| {
                let reading = Reading::without_arguments(Some(route));
                let (all, _) = self.take(&reading, &states.keys()[from], Detail::Traced).ok()?;
                all.iter()
                    .find(|taken| taken.outcome.values == states.keys()[at])
                    .map(|taken| self.text_of(&reading, taken))
            });
            names.splice(..0, name);
            at = from;
        }
        names
    }

    fn reasons(&mut self, event: &Event, readings: &[Reading], state: &[Value]) -> Vec<Label> {
        let (mut near, mut guards) = (Vec::new(), Vec::new());
        if Self::may_stay(event, readings) {
            let span = if readings.is_empty() { &self.steps.init } else { &self.steps.next }.bare().span;
            near.push((self.differences(event, state), "the state itself has".to_owned(), span));
        }
        for reading in readings {
            let Ok((all, code)) = self.take(reading, state, Detail::Traced) else { continue };
            let name = self.action_of(reading).to_owned();
            if all.is_empty() {
                guards.extend(Inquiry { m: self.m }.blocking_guards(&code.term, &name));
            }
            for taken in &all {
                let mut differences = self.other_arguments(reading, taken);
                differences.extend(self.differences(event, &taken.outcome.values));
                near.push((
                    differences,
                    format!("{} gives", self.text_of(reading, taken)),
                    self.place_of(reading, taken),
                ));
            }
        }
        near.sort_by_key(|(differences, ..)| differences.len());
        near.dedup();
        let label = |(differences, start, span): (Vec<String>, String, Span)| Label {
            span,
            message: format!("{start} {}", differences.join(", and ")),
        };
        near.into_iter().take(MOST_NEAR).map(label).chain(guards).collect()
    }

    fn place_of(&self, reading: &Reading, taken: &Taken) -> Span {
        let named = taken.outcome.note.as_ref().and_then(|note| note.step.as_ref()).map(|step| step.def);
        let def = reading.route.map(|route| self.routes[route].def).or(named);
        def.map_or(self.steps.next.bare().span, |def| self.m.world.model.program[def].span)
    }

    fn other_arguments(&self, reading: &Reading, taken: &Taken) -> Vec<String> {
        let names = reading.route.map_or(&[][..], |route| &self.routes[route].names);
        let pairs = reading.arguments.iter().zip(&taken.arguments);
        pairs
            .filter_map(|((at, said), value)| self.difference(names[*at].0.clone(), said, Some(value.clone())))
            .collect()
    }

    fn differences(&mut self, event: &Event, state: &[Value]) -> Vec<String> {
        let each = |part: &Part| {
            let value = self.value_of(part, state).ok()?;
            let root = match &part.root {
                Root::Variable(name) => name,
                Root::Expression(at) => &self.m.world.model.expressions[*at].name,
            };
            self.difference(part.path.iter().fold(root.clone(), |path, key| self.below(path, key)), &part.value, value)
        };
        event.parts.iter().filter_map(each).collect()
    }

    fn below(&self, path: String, key: &Data) -> String {
        match key {
            Data::Str(name) if !self.vocabulary.is_model_value(name) && name.starts_with(char::is_alphabetic) => {
                format!("{path}.{name}")
            }
            Data::Str(name) => format!("{path}[{name}]"),
            _ => format!("{path}[{}]", key.text(Language::Tla)),
        }
    }

    /// The innermost part of a value that does not fit.
    fn difference(&self, path: String, said: &Data, value: Option<Value>) -> Option<String> {
        let world = &self.m.world;
        let shown = || shortened(said.text(world.model.language), 160);
        match (said, value) {
            (_, None) => Some(format!("no {path} where the log has {}", shown())),
            (_, Some(value)) if fits(world, said, &value) => None,
            (Data::Record(fields), Some(value)) if !fields.is_empty() && !value.is_set() && value.kind().is_some() => {
                fields.iter().find_map(|(name, said)| {
                    let key = Data::Str(name.clone());
                    self.difference(self.below(path.clone(), &key), said, at(world, &value, &key))
                })
            }
            (_, Some(value)) => Some(format!("{path} = {} where the log has {}", world.brief(&value), shown())),
        }
    }
}
