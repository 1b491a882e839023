//! The files that TLC's flags ask for.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use primed_engine::{Graph, Trace, World};
use primed_model::Language;
use primed_text::Diagnostic;

use super::flags::{DumpFormat, Flags};
use super::{console, counterexample};
use crate::outcome::{Outcome, codes, unwritable};
use crate::output::{dot, plain};

pub const MOST_DUMPED: u64 = 1_000_000;
/// Graphviz's scheme `paired12` numbers its colours from 1.
const COLOURS: usize = 12;

/// What the spec prints under `-userFile`. The first failure is kept for the end.
#[derive(Clone)]
pub struct UserFile(PathBuf, Arc<Mutex<io::Result<BufWriter<File>>>>);

impl UserFile {
    pub fn create(path: &Path) -> Self {
        Self(path.to_owned(), Arc::new(Mutex::new(File::create(path).map(BufWriter::new))))
    }

    pub fn print(&self, line: &str) {
        let mut file = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(Err(error)) = file.as_mut().map(|file| writeln!(file, "{}", plain(line))) {
            *file = Err(error);
        }
    }

    pub fn finish(&self) -> Result<(), Diagnostic> {
        match &mut *self.1.lock().unwrap_or_else(PoisonError::into_inner) {
            Ok(file) => file.flush().map_err(|error| unwritable(self.0.display(), &error)),
            Err(error) => Err(unwritable(self.0.display(), error)),
        }
    }
}

pub fn write(outcome: &mut Outcome, world: &World, flags: &Flags, metadir: &Path) {
    for (format, path) in &flags.trace_files {
        if !outcome.report.trace.steps.is_empty() {
            outcome.write(path, &counterexample::text(*format, &outcome.report, world, path));
        }
    }
    let Some((format, path)) = &flags.dump else { return };
    let mut path = path.clone();
    if let Some(name) = path.to_str().and_then(|path| path.strip_prefix("${metadir}")) {
        // If the folder cannot be made, writing to it says so.
        drop(std::fs::create_dir_all(metadir));
        path = metadir.join(name.trim_start_matches(std::path::is_separator));
    }
    match (outcome.report.graph.take(), *format) {
        (Some(graph), DumpFormat::States) => outcome.write(&path, &states(&graph)),
        (Some(graph), DumpFormat::Dot { has_colours, shows_stuttering }) => {
            outcome.write(&path, &drawing(&graph, has_colours, shows_stuttering));
        }
        (None, _) if outcome.report.counts.is_some_and(|counts| counts.distinct > MOST_DUMPED) => {
            let message = format!("{} was not written: a graph may have at most {MOST_DUMPED} states", path.display());
            outcome.report.diagnostics.push(Diagnostic::error(codes::GRAPH_TOO_LARGE, message));
        }
        (None, _) => {}
    }
}

/// TLC names each file after its worker and its number.
pub fn write_behaviors(outcome: &mut Outcome, behaviors: &[Trace], world: &World, flags: &Flags) {
    let (Some(start), known) = (&flags.behavior_files, outcome.report.diagnostics.len()) else { return };
    for (number, trace) in behaviors.iter().enumerate() {
        let mut path = start.clone();
        path.as_mut_os_string().push(format!("_0_{number}"));
        outcome.write(&path, &counterexample::behavior(trace, world, &path));
        if outcome.report.diagnostics.len() > known {
            break;
        }
    }
}

fn states(graph: &Graph) -> String {
    let each = |(at, state): (usize, &Vec<_>)| format!("State {}:\n{}\n", at + 1, console::state(state.len(), state));
    plain(&graph.states.iter().enumerate().map(each).collect::<String>())
}

/// With TLC's names and attributes, which the tools that read its graphs look for.
fn drawing(graph: &Graph, has_colours: bool, shows_stuttering: bool) -> String {
    let mut text = "digraph DiskGraph {\nnode [shape=box,style=rounded]\nedge [colorscheme=\"paired12\"]\n".to_owned();
    for (at, state) in graph.states.iter().enumerate() {
        let label = dot::escaped(console::state(state.len(), state).trim_end());
        let _ = writeln!(text, "{at} [label=\"{label}\"{}];", if at < graph.initial { ",style = filled" } else { "" });
        if shows_stuttering {
            let _ = writeln!(text, "{at} -> {at} [style=\"dashed\"];");
        }
    }
    let actions: BTreeSet<&str> = graph.edges.iter().map(|(_, _, label)| &*label.name).collect();
    let colour = |name: &str| (actions.iter().take_while(|other| **other < name).count() + 1) % COLOURS + 1;
    for (from, to, label) in &graph.edges {
        let colour = if has_colours { colour(&label.name).to_string() } else { "black".to_owned() };
        let label = dot::escaped(&label.text(Language::Tla));
        let _ = writeln!(text, "{from} -> {to} [label=\"{label}\",color=\"{colour}\",fontcolor=\"{colour}\"];");
    }
    if has_colours {
        text +=
            "subgraph cluster_legend {\nlabel=\"Next State Actions\"\nnode [colorscheme=\"paired12\",style=filled]\n";
        for name in &actions {
            let _ = writeln!(text, "\"action {0}\" [label=\"{0}\",fillcolor={1}]", dot::escaped(name), colour(name));
        }
        text += "}\n";
    }
    text + "}\n"
}
