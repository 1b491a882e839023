//! What every machine of one run shares.

pub mod inputs;
pub mod signal;
pub mod text;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

use Builtin::*;
use indexmap::IndexSet;
use primed_model::{Behavior, Builtin, Collections, ExprId, ExprKind, Model, Symbol, visit_reachable};
use primed_system::Host;
use primed_text::{Diagnostic, Origin, Sources, Span};
use primed_value::{MapStyle, SeqStyle, shortened};

use crate::term::{Variables, variable_bit};
use inputs::Recorder;
use signal::Signal;

/// What the model's steps and properties do beyond computing with the state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    /// What they do depends on the order in which states are looked at.
    pub order: bool,
    /// They ask how a state was reached.
    pub history: bool,
    /// They ask for the level of a state.
    pub level: bool,
    pub printing: bool,
    /// They read files or the environment.
    pub inputs: bool,
}

impl Uses {
    fn of(model: &Model) -> Self {
        let program = &model.program;
        let behavior = match &model.behavior {
            Behavior::None => vec![],
            Behavior::Steps { init, next } => vec![init, next],
            Behavior::Specification(spec) => vec![spec],
        };
        let lists = [&model.invariants, &model.properties, &model.ctl, &model.constraints, &model.action_constraints];
        let roots = lists.into_iter().flatten().chain(&model.view).chain(behavior).map(|formula| formula.expr);
        let asks_for = |args: &[ExprId], name: &str| matches!(args, [key] if matches!(program[*key].kind, ExprKind::Str(key) if program.symbols.text(key) == name));
        let mut uses = Self::default();
        visit_reachable(program, roots.collect(), |expr| {
            let ExprKind::Builtin(op, args) = &program[expr].kind else { return };
            uses.history |= *op == Trace || (*op == GetRegister && asks_for(args, "action"));
            uses.level |= *op == GetRegister;
            uses.printing |= matches!(op, Print | Debug);
            uses.inputs |= matches!(op, ReadFile | ReadValue | FileExists | Environment);
            uses.order |= match op {
                GetRegister => !asks_for(args, "level"),
                GetRegisterOr | SetRegister | Trace | ModelValue | WriteFile | AppendFile | WriteValue | Exec => true,
                RandomElement | RandomSubset | RandomSetOfSubsets | Time => true,
                _ => false,
            };
        });
        // A view that has the level tells a state from itself one step later.
        visit_reachable(program, model.view.iter().map(|view| view.expr).collect(), |expr| {
            uses.order |= matches!(program[expr].kind, ExprKind::Builtin(GetRegister, _));
        });
        uses
    }
}

pub struct World {
    pub model: Model,
    pub sources: Arc<Sources>,
    /// It notes what the spec has read.
    pub host: Recorder,
    pub signal: Signal,
    pub state_mask: Variables,
    pub uses: Uses,
    /// The most bytes that one value, or the successors of one state, may take.
    pub room: usize,
    /// For each of the model's probes, how often it did not hold, and how often it did.
    pub hits: Vec<[AtomicU64; 2]>,
    /// For each place where evaluation met something doubtful, the warning whose text comes first.
    doubts: Mutex<BTreeMap<(usize, u32, u32), Diagnostic>>,
    /// Model values that were made while it ran.
    late_names: Mutex<IndexSet<String>>,
}

const FIRST_LATE_SYMBOL: u32 = 1 << 31;

impl World {
    pub fn new(model: Model, sources: Arc<Sources>, host: Arc<dyn Host>, signal: Signal, room: usize) -> Self {
        let state_mask = model.state.iter().fold(0, |mask, variable| mask | variable_bit(variable.0 as usize));
        let (uses, (doubts, late_names)) = (Uses::of(&model), Default::default());
        let hits = model.probes.iter().map(|_| Default::default()).collect();
        Self { hits, model, sources, host: Recorder::new(host), signal, state_mask, uses, room, doubts, late_names }
    }

    pub fn list_style(&self) -> SeqStyle {
        match self.model.rules.collections {
            Collections::Functions => SeqStyle::Tuple,
            Collections::Distinct => SeqStyle::List,
        }
    }

    pub fn map_style(&self) -> MapStyle {
        match self.model.rules.collections {
            Collections::Functions => MapStyle::Function,
            Collections::Distinct => MapStyle::Map,
        }
    }

    /// Which of several warnings about one place is kept does not depend on the order in which they come.
    pub fn doubt(&self, span: Span, warning: Diagnostic) {
        let file = self.sources.files().position(|(file, _)| file == span.file).unwrap_or(0);
        let mut doubts = self.doubts.lock().unwrap_or_else(PoisonError::into_inner);
        let known = doubts.entry((file, span.start, span.end)).or_insert_with(|| warning.clone());
        if warning.message < known.message {
            *known = warning;
        }
    }

    /// The warnings that evaluation has given since this was last called, in the order of the source.
    pub fn take_doubts(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut *self.doubts.lock().unwrap_or_else(PoisonError::into_inner)).into_values().collect()
    }

    pub fn symbol_for(&self, name: &str) -> Symbol {
        self.model.program.symbols.find(name).unwrap_or_else(|| {
            let mut names = self.late_names.lock().unwrap_or_else(PoisonError::into_inner);
            Symbol(FIRST_LATE_SYMBOL + names.insert_full(name.to_owned()).0 as u32)
        })
    }

    pub fn name_of(&self, symbol: Symbol) -> String {
        match symbol.0.checked_sub(FIRST_LATE_SYMBOL) {
            None => self.model.program.symbols.text(symbol).to_owned(),
            Some(at) => {
                let names = self.late_names.lock().unwrap_or_else(PoisonError::into_inner);
                names.get_index(at as usize).cloned().unwrap_or_default()
            }
        }
    }

    pub fn is_library(&self, span: Span) -> bool {
        self.sources.file(span.file).origin == Origin::Library
    }

    /// The text of a span on one line, cut short if it is long.
    pub fn quote(&self, span: Span) -> String {
        shortened(self.sources.snippet(span).split_whitespace().collect::<Vec<_>>().join(" "), 70)
    }
}
