//! The flags that ask `check` and `run` for coverage.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::cli::SearchArgs;
use crate::library::Model;
use crate::outcome::{Outcome, WRONG, exit_code};
use crate::output::coverage;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Grain {
    /// Also each branch, disjunct and guard, which a search counts without its caches
    Expressions,
    /// Only how often each action of a search fired and found new states, at full speed
    Actions,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Coverage")]
pub struct CoverageArgs {
    /// Show the branches and disjuncts that were never taken, and the guards that were never false
    #[arg(long = "coverage", value_name = "OF", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "expressions")]
    pub grain: Option<Grain>,
    /// Write the coverage of expressions as LCOV
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

impl CoverageArgs {
    pub fn is_asked(&self) -> bool {
        self.grain.is_some() || self.lcov.is_some()
    }

    pub fn has_file(&self) -> bool {
        self.lcov.is_some()
    }

    /// As much as such a search can count. One that resumes has not seen every step, and an audit needs the caches.
    pub fn within(&self, search: &SearchArgs) -> Self {
        match search.resume.is_some() || search.evaluator.audit.is_some() {
            true => Self { grain: self.grain.map(|_| Grain::Actions), lcov: None },
            false => self.clone(),
        }
    }

    pub fn counts_expressions(&self) -> bool {
        self.grain == Some(Grain::Expressions) || self.lcov.is_some()
    }

    pub fn instrument(&self, model: &mut Model) {
        if self.counts_expressions() {
            model.lowered.probes = primed_mutate::probes(&model.lowered, &model.sources);
        }
    }

    pub fn report(&self, outcome: &mut Outcome) {
        if !self.counts_expressions() || exit_code(outcome.report.verdict) == WRONG {
            return;
        }
        let (all, sources) = (outcome.report.expressions.clone(), outcome.sources.clone());
        if self.grain == Some(Grain::Expressions) {
            outcome.report.diagnostics.extend(coverage::notes(&all));
        }
        outcome.summary.details += &coverage::summary(&all);
        outcome.set("expressions", coverage::json(&all, &sources));
        if let Some(path) = &self.lcov {
            outcome.write(path, &coverage::lcov(&all, &sources));
        }
    }
}
