//! Replays a sequence of states with the evaluator alone, which confirms it and names its steps.

use primed_explorer::{Steps, assume, complete_action};
use primed_interp::{
    Action, Aim, Cause, Choices, Claim, Context, Detail, Flow, History, Machine, Mode, Outcome, Res, StepNote, Term,
    World, hand_over,
};
use primed_text::Diagnostic;
use primed_value::{Data, Value, set};

use super::{Assignment, Ending, Label, Report, Step, Trace, Verdict, codes};

/// Code that looks for a way to one given state.
pub struct Tracing {
    init: Action,
    next: Action,
    pub steps: Steps,
}

impl Tracing {
    /// With `Flow::Stop` it finds the first way, and otherwise all.
    pub fn new(m: &mut Machine, steps: &Steps, flow: Flow) -> Self {
        let mut compile = |term: &Term, aim| {
            let mode = Mode::new(aim, Choices::Every, Context::new(Detail::Traced));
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
        m.run.is_matching = true;
        let ways = m.outcomes_of(if from.is_some() { &self.next } else { &self.init });
        m.run.is_matching = false;
        ways
    }

    /// `None` if there is no such step.
    pub fn step(&self, m: &mut Machine, from: Option<&[Value]>, to: &[Value]) -> Option<Label> {
        let way = m.quietly(|m| self.ways(m, from, to))?.pop()?;
        Some(step_label(&m.world, &self.steps, from.is_none(), way.note.as_deref()))
    }

    /// Unless it `is_exact`, a step that cannot be found is only left without a name.
    pub fn trace(&self, m: &mut Machine, states: &[Vec<Value>], is_exact: bool) -> Result<Trace, Diagnostic> {
        let mut trace = Trace::default();
        for (at, state) in states.iter().enumerate() {
            m.run.level = at as u64;
            let from = at.checked_sub(1).map(|before| &states[before][..]);
            // A spec with registers or randomness need not do the same thing twice.
            let may_differ = !is_exact || m.world.uses.order || from == Some(state);
            let label = self
                .step(m, from, state)
                .or_else(|| may_differ.then(|| step_label(&m.world, &self.steps, at == 0, None)));
            let label = label.ok_or_else(|| {
                Diagnostic::error(
                    codes::INTERNAL,
                    format!("state {} of the counterexample could not be confirmed", at + 1),
                )
                .help("this is a fault of primed: please report it, and run again with `--no-cache`")
            })?;
            trace.steps.push(Step { label, state: assignments(&m.world, state), alias: None });
        }
        add_aliases(m, &mut trace, states);
        Ok(trace)
    }
}

pub fn assignments(world: &World, state: &[Value]) -> Vec<Assignment> {
    let model = &world.model;
    let assigned = model.state.iter().filter(|variable| !state[variable.0 as usize].is_unset());
    assigned.map(|variable| (model.program[*variable].name.clone(), world.data(&state[variable.0 as usize]))).collect()
}

/// A trace in the form of `TLCExt!CounterExample`.
pub fn counterexample_graph(world: &World, trace: &Trace, states: &[Vec<Value>]) -> Value {
    let node = |at: usize| Value::tuple([(at + 1).into(), world.state_record(&states[at])]);
    let edge = |from: usize, label: &Label, to: usize| {
        let mut action = vec![("name", world.string(&label.name))];
        action.extend(label.span.map(|span| ("location", world.location_record(span))));
        Value::tuple([node(from), world.record(action), node(to)])
    };
    let count = states.len().min(trace.steps.len());
    let mut edges: Vec<Value> = (1..count).map(|at| edge(at - 1, &trace.steps[at].label, at)).collect();
    if let (Ending::Loops(start), Some(label)) = (trace.ending, &trace.closing) {
        edges.push(edge(count - 1, label, start));
    }
    let set = |items| set::collect(items).unwrap_or_default();
    world.record(vec![("action", set(edges)), ("state", set((0..count).map(node).collect()))])
}
pub fn label_of(world: &World, note: Option<&StepNote>, otherwise: &str) -> Label {
    let program = &world.model.program;
    let picks =
        note.iter().flat_map(|note| &note.picks).map(|(name, value)| (program[*name].name.clone(), world.data(value)));
    let mut label = Label {
        name: otherwise.to_owned(),
        taken: otherwise.to_owned(),
        args: Vec::new(),
        picks: picks.collect(),
        span: None,
        owner: None,
    };
    if let Some(step) = note.and_then(|note| note.step.as_ref()) {
        let definition = &program[step.def];
        label.name.clone_from(&definition.name);
        if note.is_some_and(|note| !note.is_buried) {
            label.taken.clone_from(&definition.name);
        }
        label.args = step.args.iter().map(|arg| world.data(arg.as_ref().unwrap_or(&Value::Unset))).collect();
        label.owner = program.owners.get(&step.def).cloned();
        label.span = Some(program[definition.body].span);
    }
    label
}

pub fn step_label(world: &World, steps: &Steps, is_initial: bool, note: Option<&StepNote>) -> Label {
    let (term, name) = if is_initial { (&steps.init, &steps.init_name) } else { (&steps.next, &steps.next_name) };
    let mut label = label_of(world, note, name);
    if is_initial {
        label = Label { picks: label.picks, ..label_of(world, None, name) };
    }
    label.span.get_or_insert(term.bare().span);
    label
}

/// The history of each state of a trace.
fn histories<'a>(world: &'a World, trace: &'a Trace, states: &'a [Vec<Value>]) -> impl Iterator<Item = History> {
    trace.steps.iter().zip(states).scan(None, |before, (Step { label, .. }, state)| {
        let location = label.span.map(|span| ("location", world.location_record(span)));
        let action = world.record([("name", world.string(&label.name))].into_iter().chain(location).collect());
        *before = Some(History::new(world, before.take(), state, action));
        before.clone()
    })
}

/// As in TLC, a state whose alias fails is shown as it is.
pub fn add_aliases(m: &mut Machine, trace: &mut Trace, states: &[Vec<Value>]) {
    let Some(alias) = m.world.model.alias.as_ref().map(|alias| alias.expr) else { return };
    let alias = m.term(alias);
    let alias = m.compiler().value(&alias, Context::new(Detail::Bare));
    let histories: Vec<History> = histories(&m.world, trace, states).collect();
    for (at, (step, history)) in trace.steps.iter_mut().zip(histories).enumerate() {
        m.load(&states[at], Some(states.get(at + 1).unwrap_or(&states[at])));
        (m.run.level, m.run.history) = (at as u64 + 1, Some(history));
        let shown = alias.run(m).map(|value| m.world.data(&value));
        step.alias = if let Ok(Data::Record(fields)) = shown { Some(fields) } else { None };
    }
}

/// Evaluates the postconditions, which TLC does after a violation too. `states` are those of the report's trace.
pub fn conclude(m: &mut Machine, report: &mut Report, states: &[Vec<Value>]) {
    let world = m.world.clone();
    let has_exited = report.verdict == Verdict::Incomplete && world.signal.cause() == Some(Cause::Exit);
    let has_failed = matches!(report.verdict, Verdict::Incomplete | Verdict::EvalError | Verdict::ConfigError);
    if world.model.postconditions.is_empty() || (has_failed && !has_exited) {
        return;
    }
    world.signal.withdraw();
    m.run.counts = report.counts.unwrap_or_default();
    m.run.counterexample = Some(counterexample_graph(&world, &report.trace, states));
    m.run.history = histories(&world, &report.trace, states).last();

    if let Err(mut failed) = assume(m, Claim::Postcondition).map_err(Box::<Report>::from) {
        if report.verdict == Verdict::Ok || has_exited {
            (report.verdict, report.name) = (failed.verdict, failed.name.take());
        }
        report.diagnostics.append(&mut failed.diagnostics);
    } else if has_exited {
        world.signal.raise(Cause::Exit);
    }
}
