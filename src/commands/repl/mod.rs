//! `repl`: expressions and declarations one at a time. Evaluating an action takes a step.

mod lines;
mod saved;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use primed_engine::{Assignment, Report, Settings, Verdict};
use primed_model::{Goal, Language, Request};
use primed_text::{Diagnostic, Sources};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Editor, Helper, Highlighter, Hinter, Validator};

use super::{eval, finish, statics};
use crate::cli::{self, ReplArgs, TraceArgs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, Summary, WRONG, codes};
use crate::output::{self, Format, Style, trace};
use lines::Lines;

const HELP: &str = "\
Type an expression, a declaration, or an action to take a step.
  .state                show the variables
  .clear                forget the declarations and the state
  .load FILE [MODULE]   start again from a spec or a saved session
  .reload               start again from the same file
  .save FILE            write the session to a file
  .seed [N]             show or set the seed of random choices
  .verbosity N          0 shows no prompts
  .exit                 leave, as Ctrl-D does
Files are read again for each input, so an edit takes effect at once.
An empty line ends a Quint input of several lines.
";

#[derive(Helper, Highlighter, Hinter, Validator)]
struct Names(Vec<String>);

impl rustyline::completion::Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        Ok((start, self.0.iter().filter(|name| name.starts_with(&line[start..end])).cloned().collect()))
    }
}

struct Dialogue<'a> {
    args: &'a ReplArgs,
    context: &'a Context,
    language: Language,
    request: Request,
    settings: Settings,
    state: Vec<Assignment>,
    /// The inputs that were taken without an error.
    history: Vec<String>,
    /// Those of a saved session that are still to be taken, from the last.
    waiting: Vec<String>,
    is_quiet: bool,
}

/// The dialogue ends when it is told to, or when its answers cannot be written.
type Flow = ControlFlow<io::Result<()>>;

fn flow(delivery: io::Result<()>) -> Flow {
    if delivery.is_ok() { Flow::Continue(()) } else { Flow::Break(delivery) }
}

fn refusal(message: String) -> Box<Outcome> {
    Outcome::refusal(Diagnostic::error(codes::USAGE, message))
}

impl<'a> Dialogue<'a> {
    fn new(args: &'a ReplArgs, context: &'a Context) -> Self {
        Self {
            args,
            context,
            language: args.language.map_or(Language::Quint, Language::from),
            request: args.scope.request(Goal::Evaluate, None),
            settings: Settings { seed: args.scope.seed_or_random(), ..args.scope.settings(None, context) },
            state: Vec::new(),
            history: Vec::new(),
            waiting: Vec::new(),
            is_quiet: args.quiet || args.verbosity == 0,
        }
    }

    fn names(&self) -> Vec<String> {
        let analyze = |spec| statics::analyze(spec, &self.request.library, self.language, &mut Sources::default());
        let declared = (self.request.spec.as_deref().map(analyze).into_iter())
            .flat_map(|analysis| analysis.index.declarations)
            .filter(|declared| declared.scope.is_none());
        let typed =
            self.request.declarations.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let mut names: Vec<String> = declared
            .map(|declared| declared.name)
            .chain(typed.filter(|word| word.len() > 1).map(str::to_owned))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// An outcome that only says this.
    fn answer(&self, details: String) -> Outcome {
        let summary = Summary { details, ..Summary::default() };
        Outcome { summary, ..Outcome::new(Report::default(), Arc::default(), self.language) }
    }

    fn clear(&mut self) {
        (self.request.declarations, self.state, self.history) = Default::default();
    }

    fn load(&mut self, spec: &Path, main: Option<&str>) -> Attempt {
        let (language, mut sources) = (load::language_of(spec)?, Sources::default());
        let text = sources.load(spec).map_or("", |file| &sources.file(file).text);
        let main = main.or(saved::main_module(text)).map(str::to_owned);
        let mut request = Request { main, ..self.args.scope.request(Goal::Evaluate, Some(spec)) };
        let (model, sources) = match load::load(language, &request) {
            // With several modules to choose from, the user imports one, as in Quint.
            Err(failure) if failure.report.verdict == Verdict::ConfigError && language == Language::Quint => {
                request.main.get_or_insert_with(|| primed_quint::EMPTY_MODULE.to_owned());
                load::load(language, &request)?
            }
            loaded => loaded?,
        };
        self.clear();
        (self.language, self.request) = (language, request);
        self.settings = Settings { seed: self.settings.seed, ..self.args.scope.settings(Some(spec), self.context) };
        self.waiting = saved::split(text, language).1.into_iter().rev().collect();
        Ok(Outcome::new(Report::new(Verdict::Ok, model.warnings), sources, language))
    }

    fn evaluate(&mut self, input: &str) -> Attempt {
        let mut request = self.request.clone();
        let is_declaration =
            if self.language == Language::Tla { primed_tla::is_declaration } else { primed_quint::is_declaration };
        let list = if is_declaration(input) { &mut request.declarations } else { &mut request.expressions };
        list.push(input.to_owned());
        self.settings.seed = self.settings.seed.wrapping_add(1);
        self.settings.interrupt.store(false, Ordering::Relaxed);
        let (mut outcome, reached) = eval::evaluate(self.language, &request, self.settings.clone(), &self.state)?;
        // Warnings about the spec and the earlier inputs have been shown.
        let is_of_input = |span: primed_text::Span| outcome.sources.file(span.file).text == input;
        let is_new = |found: &Diagnostic| found.is_error() || found.span().is_none_or(is_of_input);
        outcome.report.diagnostics = outcome.report.diagnostics.iter().filter(|found| is_new(found)).cloned().collect();
        self.request.declarations = request.declarations;
        self.history.extend((outcome.report.verdict == Verdict::Ok).then(|| input.to_owned()));
        for (name, value) in reached.unwrap_or_default() {
            match self.state.iter_mut().find(|(known, _)| *known == name) {
                Some(known) => known.1 = value,
                None => self.state.push((name, value)),
            }
        }
        Ok(outcome)
    }

    fn command(&mut self, input: &str) -> Attempt {
        let (name, rest) = input.split_at(input.find([' ', '\t', '=']).unwrap_or(input.len()));
        let words: Vec<&str> = rest.trim_start().trim_start_matches('=').split_whitespace().collect();
        let mut said = String::new();
        match (name, &words[..]) {
            (".help", []) => said = HELP.to_owned(),
            (".state", []) => said = trace::whole_state(&self.state, self.language, &Style::default()),
            (".clear", []) => self.clear(),
            (".load", [file] | [file, _]) => return self.load(Path::new(file), words.get(1).copied()),
            (".reload", []) => {
                let Request { spec, main, .. } = self.request.clone();
                return self.load(&spec.ok_or_else(|| refusal("no file has been loaded".into()))?, main.as_deref());
            }
            (".save", [file]) => {
                let text = saved::text(self.language, &self.request, &self.history, Path::new(file))?;
                let mut outcome = self.answer(format!("Session saved to: {}\n", output::plain(file)));
                outcome.write(Path::new(file), &text);
                return Ok(outcome);
            }
            (".seed", []) => said = format!(".seed={}\n", self.settings.seed),
            (".seed", [seed]) => self.settings.seed = cli::seed(seed).map_err(refusal)?,
            (".verbosity", [level]) if let Ok(level) = level.parse::<u8>() => self.is_quiet = level == 0,
            _ => return Err(refusal(format!("`{input}` is not a command; `.help` lists them"))),
        }
        Ok(self.answer(said))
    }

    fn show(&self, attempt: Attempt) -> Flow {
        let mut outcome = attempt.unwrap_or_else(|failure| *failure);
        outcome.judge(self.context.strictness);
        flow(output::show(&outcome, self.context.format, &Style::default()))
    }

    fn take(&mut self, input: &str) -> Flow {
        if input == ".exit" {
            return Flow::Break(Ok(()));
        }
        let attempt = if lines::is_command(input) { self.command(input) } else { self.evaluate(input) };
        match attempt {
            // What a command says is not a result, so it stays text under `--json`.
            Ok(outcome) if lines::is_command(input) && outcome.report.verdict == Verdict::Ok => {
                flow(output::deliver(&output::text(&outcome, &Style::default())))?;
            }
            attempt => self.show(attempt)?,
        }
        self.catch_up()
    }

    fn catch_up(&mut self) -> Flow {
        while let Some(input) = self.waiting.pop() {
            let attempt = self.evaluate(&input);
            self.show(attempt)?;
        }
        Flow::Continue(())
    }

    fn converse(&mut self, given: &[String], editor: &mut Editor<Names, DefaultHistory>, is_interactive: bool) -> Flow {
        self.catch_up()?;
        let mut lines = Lines::default();
        for word in given {
            for line in word.lines() {
                lines.push(line, self.language).iter().try_for_each(|input| self.take(input))?;
            }
        }
        loop {
            editor.set_helper(is_interactive.then(|| Names(self.names())));
            match editor.readline(if is_interactive && !self.is_quiet { lines.prompt() } else { "" }) {
                Ok(line) => {
                    for input in lines.push(&line, self.language) {
                        drop(editor.add_history_entry(&input));
                        self.take(&input)?;
                    }
                }
                Err(ReadlineError::Interrupted) => drop(lines.take()),
                // What is unfinished at the end gets its error, and is not dropped in silence.
                Err(_) => return lines.take().iter().try_for_each(|input| self.take(input)),
            }
        }
    }
}

/// The file to start from with its main module, and the inputs that follow it.
fn start(args: &ReplArgs) -> (Option<(&str, Option<&str>)>, &[String]) {
    let main = args.scope.main.as_deref();
    let is_file = |word: &str| load::language_of(Path::new(word)).is_ok() || Path::new(word).is_file();
    match (&args.require, &args.words[..]) {
        (Some(text), words) => {
            let (file, module) = text.split_once("::").map_or((&**text, None), |(file, module)| (file, Some(module)));
            (Some((file, main.or(module))), words)
        }
        (None, [file, words @ ..]) if is_file(file) && !file.starts_with(".load ") => (Some((file, main)), words),
        (None, words) => (None, words),
    }
}

pub fn repl(args: &ReplArgs, context: &Context) -> u8 {
    let (mut dialogue, (file, given)) = (Dialogue::new(args, context), start(args));
    let opened = match file {
        Some((file, main)) => {
            dialogue.load(Path::new(file), main).map(|outcome| output::text(&outcome, &Style::default()))
        }
        None => load::load(dialogue.language, &dialogue.request).map(|_| String::new()),
    };
    match opened {
        Ok(warnings) => output::print_error(&warnings),
        Err(refusal) => return finish(Err(refusal), context, &TraceArgs::default()),
    }
    let Ok(mut editor) = Editor::<Names, DefaultHistory>::new() else { return WRONG };
    let is_interactive = io::IsTerminal::is_terminal(&io::stdin());
    let history = std::env::home_dir().filter(|_| is_interactive).map(|home| home.join(".primed_history"));
    // There is no history the first time, and none is kept where home cannot be written.
    history.iter().for_each(|path| drop(editor.load_history(path)));
    if is_interactive && context.format == Format::Text && !dialogue.is_quiet {
        output::print("Type .help for help.\n");
    }
    let end = dialogue.converse(given, &mut editor, is_interactive);
    history.iter().for_each(|path| drop(editor.save_history(path)));
    output::exit_after(end.break_value().unwrap_or(Ok(())), 0, WRONG)
}
