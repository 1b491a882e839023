//! What the commands that run many searches share.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use primed_engine::{Report, Settings};
use primed_model::Model;
use primed_text::Sources;

use crate::cli::{EvaluatorArgs, SearchArgs, duration};
use crate::output::Progress;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Each search")]
pub struct BatchArgs {
    #[command(flatten)]
    pub evaluator: EvaluatorArgs,
    /// A memory budget such as 2GiB [default: most of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<bytesize::ByteSize>,
    /// Stop a search, incomplete, at this many distinct states
    #[arg(long, value_name = "N")]
    pub max_states: Option<u64>,
    /// Stop a search, incomplete, after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

impl BatchArgs {
    pub fn search(&self, model: Model, sources: &Arc<Sources>, settings: Settings) -> Report {
        let Self { evaluator, memory, max_states, timeout } = *self;
        let options = SearchArgs { evaluator, memory, max_states, ..SearchArgs::default() }.options();
        let (interrupt, warnings) = (settings.interrupt.clone(), model.warnings.clone());
        let (world, progress) = (
            primed_engine::prepare(model, sources.clone(), Settings { memory: options.memory, ..settings }),
            Progress::start(),
        );
        let search = || primed_engine::check(&world, &options, &|counts, _| progress.show(counts, &[], &world.sources));
        let (mut report, is_late) = primed_engine::within(timeout, &interrupt, search);
        if is_late {
            // The clock ends one search, and not those after it.
            interrupt.store(false, Ordering::Relaxed);
        }
        report.diagnostics.extend(warnings);
        report
    }
}
