//! Which definitions to write, in which order, and under which names.

use primed_model::{DefId, ExprId, ExprKind, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Facts;
use crate::names::Names;
use crate::with_stack;

/// Quint's initial action assigns `x'` where TLA+'s predicate says `x = ...`, so an action that both it and the step
/// use is written twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Initial,
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub definition: DefId,
    pub phase: Phase,
}

impl Version {
    /// The version of a definition that a call in `phase` means.
    pub fn called(program: &Program, facts: &Facts, definition: DefId, phase: Phase) -> Self {
        Self { definition, phase: if facts.is_action(program[definition].body) { phase } else { Phase::Step } }
    }
}

pub struct Plan<'a> {
    program: &'a Program,
    facts: &'a Facts,
    seen: FxHashSet<Version>,
    /// The top-level definitions, each after those that it uses.
    pub order: Vec<Version>,
}

impl<'a> Plan<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts) -> Self {
        Self { program, facts, seen: FxHashSet::default(), order: Vec::new() }
    }

    pub fn include(&mut self, expr: ExprId, phase: Phase) {
        with_stack(|| {
            let (program, facts) = (self.program, self.facts);
            match &program[expr].kind {
                ExprKind::Call(definition, _) if !facts.is_nested(*definition) => {
                    let version = Version::called(program, facts, *definition, phase);
                    if self.seen.insert(version) {
                        self.include(program[*definition].body, version.phase);
                        self.order.push(version);
                    }
                }
                ExprKind::Let(definitions, _) => {
                    for definition in definitions.iter().filter(|definition| facts.is_called(**definition)) {
                        self.include(program[*definition].body, phase);
                    }
                }
                _ => {}
            }
            program[expr].kind.children().into_iter().for_each(|child| self.include(child, phase));
        });
    }

    /// Where names clash, the later definition keeps its own: it is the nearer to the main module.
    pub fn name(&self, names: &mut Names) -> FxHashMap<Version, String> {
        let named = self.order.iter().rev().map(|version| {
            let is_second =
                version.phase == Phase::Initial && self.seen.contains(&Version { phase: Phase::Step, ..*version });
            let name = match self.program[version.definition].name.as_str() {
                "_" => "assumption",
                name => name,
            };
            (*version, names.take(&format!("{name}{}", if is_second { "_init" } else { "" })))
        });
        named.collect()
    }
}
