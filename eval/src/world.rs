//! What every machine of one run shares.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;
use primed_model::{Behavior, Builtin, ExprKind, Model, Symbol};
use primed_text::{Diagnostic, Origin, Sources, Span};

use crate::term::{Variables, variable_bit, visit_reachable};

/// Whether a spec may start programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exec {
    #[default]
    Refused,
    Allowed,
}

#[derive(Clone)]
pub struct Settings {
    pub seed: u64,
    pub exec: Exec,
    /// Where the relative paths of a spec's input and output start.
    pub folder: PathBuf,
    /// Ends the run once it is set.
    pub interrupt: Arc<AtomicBool>,
    /// Takes each line that the spec prints.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            exec: Exec::Refused,
            folder: PathBuf::new(),
            interrupt: Arc::default(),
            print: Arc::new(|_| ()),
        }
    }
}

pub struct World {
    pub model: Model,
    pub sources: Arc<Sources>,
    pub(crate) settings: Settings,
    pub(crate) state_mask: Variables,
    pub(crate) has_runs: bool,
    /// Whether what its steps and properties do depends on the order in which states are looked at.
    pub(crate) is_sequential: bool,
    pub(crate) reads_trace: bool,
    pub(crate) prints: bool,
    pub(crate) early_warnings: OnceLock<Vec<Diagnostic>>,
    /// Model values that were made while it ran.
    late_names: Mutex<IndexSet<String>>,
}

const FIRST_LATE_SYMBOL: u32 = 1 << 31;

impl World {
    pub fn new(model: Model, sources: Arc<Sources>, settings: Settings) -> Arc<Self> {
        use Builtin::*;
        let program = &model.program;
        let has_runs = program.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Builtin(Then | Reps | Expect, _)));
        let behavior = match &model.behavior {
            Behavior::None => vec![],
            Behavior::Steps { init, next } => vec![init, next],
            Behavior::Specification(spec) => vec![spec],
        };
        let lists = [&model.invariants, &model.properties, &model.constraints, &model.action_constraints];
        let roots = lists.into_iter().flatten().chain(&model.view).chain(behavior).map(|formula| formula.expr);
        let is_level = |args: &[primed_model::ExprId]| matches!(args, [key] if matches!(program[*key].kind, ExprKind::Str(name) if program.symbols.text(name) == "level"));
        let (mut is_sequential, mut reads_trace, mut prints) = (false, false, false);
        visit_reachable(program, roots.collect(), |expr| {
            reads_trace |= matches!(program[expr].kind, ExprKind::Builtin(Trace, _));
            prints |= matches!(program[expr].kind, ExprKind::Builtin(Print | Debug, _));
            is_sequential |= match &program[expr].kind {
                ExprKind::Builtin(GetRegister, args) => !is_level(args),
                ExprKind::Builtin(op, _) => {
                    matches!(
                        op,
                        GetRegisterOr | SetRegister | Trace | ModelValue | WriteFile | AppendFile | WriteValue | Exec
                    ) || matches!(op, RandomElement | RandomSubset | RandomSetOfSubsets | Time)
                }
                _ => false,
            }
        });
        // A view that has the level tells a state from itself one step later.
        visit_reachable(program, model.view.iter().map(|view| view.expr).collect(), |expr| {
            is_sequential |= matches!(program[expr].kind, ExprKind::Builtin(GetRegister, _));
        });
        let state_mask = model.state.iter().fold(0, |mask, variable| mask | variable_bit(variable.0 as usize));
        Arc::new(Self {
            model,
            sources,
            settings,
            state_mask,
            has_runs,
            is_sequential,
            reads_trace,
            prints,
            early_warnings: OnceLock::new(),
            late_names: Mutex::default(),
        })
    }

    /// What a check that is under way found before it began to search.
    pub fn early_warnings(&self) -> &[Diagnostic] {
        self.early_warnings.get().map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.settings.interrupt.load(Ordering::Relaxed)
    }

    pub(crate) fn symbol_for(&self, name: &str) -> Symbol {
        self.model.program.symbols.find(name).unwrap_or_else(|| {
            let mut names = self.late_names.lock().unwrap_or_else(PoisonError::into_inner);
            Symbol(FIRST_LATE_SYMBOL + names.insert_full(name.to_owned()).0 as u32)
        })
    }

    pub(crate) fn name_of(&self, symbol: Symbol) -> String {
        match symbol.0.checked_sub(FIRST_LATE_SYMBOL) {
            None => self.model.program.symbols.text(symbol).to_owned(),
            Some(at) => {
                let names = self.late_names.lock().unwrap_or_else(PoisonError::into_inner);
                names.get_index(at as usize).cloned().unwrap_or_default()
            }
        }
    }

    pub(crate) fn is_library(&self, span: Span) -> bool {
        self.sources.file(span.file).origin == Origin::Library
    }

    /// The text of a span on one line, cut short if it is long.
    pub(crate) fn quote(&self, span: Span) -> String {
        crate::data::shortened(self.sources.snippet(span).split_whitespace().collect::<Vec<_>>().join(" "), 70)
    }
}
