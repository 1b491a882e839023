//! Every form in which an outcome is shown or saved.

pub mod annotations;
pub mod coverage;
pub mod diagnostic;
pub mod dot;
mod html;
pub mod itf;
pub mod json;
mod progress;
mod shapes;
pub mod summary;
pub mod trace;

use std::io::{self, IsTerminal, Write};

use anstyle::AnsiColor;
use primed_engine::{Report, Verdict};
use primed_text::Sources;
pub use primed_view::escape;

use crate::cli::TraceArgs;
use crate::outcome::{Outcome, exit_code, unwritable};
pub use escape::plain;
pub use progress::Progress;

pub const GOOD: anstyle::Style = AnsiColor::Green.on_default().bold();
pub const BAD: anstyle::Style = AnsiColor::Red.on_default().bold();
pub const UNSURE: anstyle::Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: anstyle::Style = anstyle::Style::new().bold();
pub const FAINT: anstyle::Style = anstyle::Style::new().dimmed();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Silent,
    NoTraces,
    #[default]
    Changes,
    WholeStates,
}

#[derive(Default)]
pub struct Style {
    pub detail: Detail,
    pub hidden: Vec<String>,
}

impl Style {
    pub fn of(args: &TraceArgs) -> Self {
        let detail = match args.verbosity {
            Some(0) => Detail::Silent,
            Some(1) => Detail::NoTraces,
            Some(2) | None => Detail::Changes,
            Some(_) => Detail::WholeStates,
        };
        Self { detail, hidden: args.hide.clone() }
    }

    /// A variable of an instance is also hidden by the last parts of its name.
    pub fn hides(&self, variable: &str) -> bool {
        let prefixes =
            self.hidden.iter().flat_map(|names| names.split(',')).filter_map(|name| variable.strip_suffix(name));
        prefixes.into_iter().any(|prefix| prefix.is_empty() || prefix.ends_with("::") || prefix.ends_with('!'))
    }
}

/// Prints a result. Styles are dropped in a pipe and under `NO_COLOR`. A reader that has gone away is no error.
pub fn deliver(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(escape::styled(text).as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints what comes before a result. If that cannot be written, the result cannot either, and that is reported.
pub fn print(text: &str) {
    drop(deliver(text));
}

pub fn print_error(text: &str) {
    drop(anstream::stderr().lock().write_all(escape::styled(text).as_bytes()));
}

/// The exit code, which is `failure` in place of 0 if the result was lost.
pub fn exit_after(delivery: io::Result<()>, code: u8, failure: u8) -> u8 {
    let Err(error) = delivery else { return code };
    print_error(&diagnostic::render(&unwritable("standard output", &error), &Sources::default()));
    if code == 0 { failure } else { code }
}

pub fn print_from_spec(line: &str, format: Format) {
    let line = plain(line) + "\n";
    if format == Format::Json { print_error(&line) } else { print(&line) }
}

pub fn clear_screen(format: Format) {
    if format == Format::Text && std::io::stdout().is_terminal() {
        drop(std::io::stdout().write_all(b"\x1b[2J\x1b[H"));
    }
}

/// The traces, then the diagnostics, then the summary.
pub fn text(outcome: &Outcome, style: &Style) -> String {
    let mut text = String::new();
    let report = &outcome.report;
    let traces = [(report.name.as_deref().unwrap_or_default(), &report.trace)].into_iter();
    let traces = traces.chain(report.others.iter().map(|(name, trace)| (name.as_str(), trace)));
    for (at, (name, trace)) in
        traces.enumerate().filter(|(_, (_, trace))| !trace.steps.is_empty() && style.detail > Detail::NoTraces)
    {
        if !report.others.is_empty() {
            text += &format!("{STRONG}Trace {} of {}{STRONG:#} {}\n\n", at + 1, report.others.len() + 1, plain(name));
        }
        text += &trace::story(trace, outcome.language, style);
    }
    text.extend(report.diagnostics.iter().map(|each| diagnostic::render(each, &outcome.sources)));
    text + &outcome.summary.text()
}

pub fn show(outcome: &Outcome, format: Format, style: &Style) -> io::Result<()> {
    let is_error = exit_code(outcome.report.verdict) == exit_code(Verdict::EvalError);
    match format {
        Format::Json => return deliver(&(json::text(outcome) + "\n")),
        Format::Text if is_error => print_error(&text(outcome, style)),
        Format::Text if style.detail == Detail::Silent => {}
        Format::Text => return deliver(&text(outcome, style)),
    }
    Ok(())
}

/// Also takes the hidden variables out of the traces.
pub fn write_files(outcome: &mut Outcome, args: &TraceArgs) {
    if let Some(pattern) = &args.out_itf {
        let report = &outcome.report;
        let traces = [&report.trace].into_iter().chain(report.others.iter().map(|(_, trace)| trace));
        let mut traces: Vec<_> = traces.cloned().collect();
        if args.uniform_itf && outcome.language == primed_model::Language::Tla {
            shapes::make_uniform(&mut traces);
        }
        let files: Vec<_> = (traces.iter().filter(|trace| !trace.steps.is_empty()).enumerate())
            .map(|(number, trace)| {
                (
                    itf::path(pattern, number, !report.others.is_empty()),
                    itf::trace(trace, report.verdict, &outcome.sources, args),
                )
            })
            .collect();
        files.iter().for_each(|(path, trace)| outcome.write(path, &escape::json(trace)));
    }
    // ITF is for programs, which need every variable.
    let (style, Report { trace, others, .. }) = (Style::of(args), &mut outcome.report);
    for step in others.iter_mut().map(|(_, other)| other).chain([trace]).flat_map(|trace| &mut trace.steps) {
        step.alias.iter_mut().chain([&mut step.state]).for_each(|state| state.retain(|(name, _)| !style.hides(name)));
    }
    if let Some(path) = &args.html {
        for state in outcome.report.graph.iter_mut().flat_map(|graph| &mut graph.states) {
            state.retain(|(name, _)| !style.hides(name));
        }
        outcome.write(path, &plain(&html::page(outcome)));
    }
    if let Some(path) = &args.out {
        outcome.write(path, &json::text(outcome));
    }
}
