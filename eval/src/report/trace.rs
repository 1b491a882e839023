//! Replays a sequence of states with the evaluator alone, which confirms it and names its steps.

use primed_text::Diagnostic;

use super::{Assignment, Ending, Label, Step, Trace, codes};
use crate::check::judge::complete_action;
use crate::compile::action::{Action, Aim, Choices, Flow, Mode, hand_over};
use crate::compile::{Context, Detail};
use crate::host::StepNote;
use crate::machine::{Machine, Outcome, Res};
use crate::temporal::Steps;
use crate::term::Term;
use crate::value::Value;

/// Code that looks for a way to one given state.
pub(crate) struct Tracing {
    init: Action,
    next: Action,
    pub steps: Steps,
}

impl Tracing {
    /// With `Flow::Stop` it finds the first way, and otherwise all.
    pub fn new(m: &mut Machine, steps: &Steps, flow: Flow) -> Self {
        let mut compile = |term: &Term, aim| {
            let mode = Mode { aim, choices: Choices::Every, cx: Context::new(Detail::Traced) };
            complete_action(m, term, mode, hand_over(aim, flow))
        };
        Self { init: compile(&steps.init, steps.init_aim), next: compile(&steps.next, Aim::Next), steps: steps.clone() }
    }

    /// The ways from a state, or from the start, to those that have the values in `to`.
    pub fn ways(&self, m: &mut Machine, from: Option<&[Value]>, to: &[Value]) -> Res<Vec<Outcome>> {
        match (from, self.steps.init_aim) {
            (Some(from), _) => m.load(from, Some(to)),
            (None, Aim::Current) => m.load(to, None),
            (None, Aim::Next) => m.load(&vec![Value::Unset; to.len()], Some(to)),
        }
        m.host.is_matching = true;
        let ways = m.outcomes_of(if from.is_some() { &self.next } else { &self.init });
        m.host.is_matching = false;
        ways
    }

    /// `None` if there is no such step.
    pub fn step(&self, m: &mut Machine, from: Option<&[Value]>, to: &[Value]) -> Option<Label> {
        let way = m.quietly(|m| self.ways(m, from, to))?.pop()?;
        Some(self.steps.label(m, from.is_none(), way.note.as_deref()))
    }

    /// Unless it `is_exact`, a step that cannot be found is only left without a name.
    pub fn trace(&self, m: &mut Machine, states: &[Vec<Value>], is_exact: bool) -> Result<Trace, Diagnostic> {
        let mut trace = Trace::default();
        for (at, state) in states.iter().enumerate() {
            m.host.level = at as u64;
            let from = at.checked_sub(1).map(|before| &states[before][..]);
            // A spec with registers or randomness need not do the same thing twice.
            let may_differ = !is_exact || m.world.is_sequential || from == Some(state);
            let label = self.step(m, from, state).or_else(|| may_differ.then(|| self.steps.label(m, at == 0, None)));
            let label = label.ok_or_else(|| {
                Diagnostic::error(
                    codes::INTERNAL,
                    format!("state {} of the counterexample could not be confirmed", at + 1),
                )
                .help("this is a fault of primed: please report it, and run again with `--no-cache`")
            })?;
            trace.steps.push(Step { label, state: m.assignments(state), alias: None });
        }
        m.add_aliases(&mut trace, states);
        Ok(trace)
    }
}

impl Steps {
    pub fn label(&self, m: &Machine, is_initial: bool, note: Option<&StepNote>) -> Label {
        let (term, name) = if is_initial { (&self.init, &self.init_name) } else { (&self.next, &self.next_name) };
        let mut label = m.label(note, name);
        if is_initial {
            (label.name, label.args, label.span) = (name.clone(), Vec::new(), None);
        }
        label.span.get_or_insert(term.bare().span);
        label
    }
}

impl Machine {
    pub fn assignments(&self, state: &[Value]) -> Vec<Assignment> {
        let model = &self.world.model;
        let assigned = model.state.iter().filter(|variable| !state[variable.0 as usize].is_unset());
        assigned
            .map(|variable| (model.program[*variable].name.clone(), self.data(&state[variable.0 as usize])))
            .collect()
    }

    pub fn state_record(&self, state: &[Value]) -> Value {
        let model = &self.world.model;
        self.record(
            model
                .state
                .iter()
                .map(|variable| (&*model.program[*variable].name, state[variable.0 as usize].clone()))
                .collect(),
        )
    }

    pub fn label(&self, note: Option<&StepNote>, otherwise: &str) -> Label {
        let program = &self.world.model.program;
        let picks = note
            .iter()
            .flat_map(|note| &note.picks)
            .map(|(name, value)| (program[*name].name.clone(), self.data(value)));
        let mut label = Label { name: otherwise.to_owned(), args: Vec::new(), picks: picks.collect(), span: None };
        if let Some(step) = note.and_then(|note| note.step.as_ref()) {
            let definition = &program[step.def];
            label.name.clone_from(&definition.name);
            label.args = step.args.iter().map(|arg| self.data(arg.as_ref().unwrap_or(&Value::Unset))).collect();
            label.span = Some(program[definition.body].span);
        }
        label
    }

    /// A trace in the form of `TLCExt!CounterExample`.
    pub fn counterexample_graph(&self, trace: &Trace, states: &[Vec<Value>]) -> Value {
        let node = |at: usize| Value::tuple([(at + 1).into(), self.state_record(&states[at])]);
        let edge = |from: usize, label: &Label, to: usize| {
            let mut action = vec![("name", self.string(&label.name))];
            action.extend(label.span.map(|span| ("location", self.location_record(span))));
            Value::tuple([node(from), self.record(action), node(to)])
        };
        let count = states.len().min(trace.steps.len());
        let mut edges: Vec<Value> = (1..count).map(|at| edge(at - 1, &trace.steps[at].label, at)).collect();
        if let (Ending::Loops(start), Some(label)) = (trace.ending, &trace.closing) {
            edges.push(edge(count - 1, label, start));
        }
        let set = |items| crate::value::set::collect(items).unwrap_or_default();
        self.record(vec![("action", set(edges)), ("state", set((0..count).map(node).collect()))])
    }

    fn location_record(&self, span: primed_text::Span) -> Value {
        let file = self.world.sources.file(span.file);
        let (begin, end) = (file.location(span.start), file.location(span.end));
        self.record(vec![
            ("beginLine", begin.line.into()),
            ("beginColumn", begin.column.into()),
            ("endLine", end.line.into()),
            ("endColumn", (end.column - 1).into()),
            ("module", self.string(&file.path.file_stem().unwrap_or_default().to_string_lossy())),
        ])
    }

    /// As in TLC, a state whose alias fails is shown as it is.
    pub fn add_aliases(&mut self, trace: &mut Trace, states: &[Vec<Value>]) {
        let Some(alias) = self.world.model.alias.as_ref().map(|alias| alias.expr) else { return };
        let alias = self.term(alias);
        let alias = self.value(&alias, Context::new(Detail::Bare));
        let records: Vec<Value> = states.iter().map(|state| self.state_record(state)).collect();
        for (at, (step, state)) in trace.steps.iter_mut().zip(states).enumerate() {
            self.load(state, Some(states.get(at + 1).unwrap_or(state)));
            (self.host.level, self.host.trace) = (at as u64 + 1, Some(Value::tuple(&records[..=at])));
            let shown = alias.run(self).map(|value| self.data(&value));
            step.alias = if let Ok(crate::Data::Record(fields)) = shown { Some(fields) } else { None };
        }
    }
}
