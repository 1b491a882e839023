//! `repl`: expressions and declarations one at a time. Evaluating an action takes a step.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use primed_eval::{Assignment, Settings};
use primed_model::{Goal, Language, Request};
use primed_text::Sources;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Editor, Helper, Highlighter, Hinter, Validator};

use super::{eval, finish, statics};
use crate::cli::{FileArgs, ReplArgs, TraceArgs};
use crate::load::{self, Context};
use crate::outcome::{Attempt, exit_code};
use crate::output::{self, Format, Style, trace};

const HELP: &str = "\
Type an expression, a declaration, or an action to take a step.
  .state   show the variables
  .clear   forget the declarations and the state
  .exit    leave, as Ctrl-D does
Files are read again for each input, so an edit takes effect at once.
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

struct Dialogue {
    language: Language,
    request: Request,
    settings: Settings,
    state: Vec<Assignment>,
}

/// Whether a bracket is still open, outside strings and line comments.
fn is_unfinished(text: &str, language: Language) -> bool {
    let is_tla = language == Language::Tla;
    let (mut depth, mut is_in_string) = (0_i64, false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek().copied()) {
            ('"', _) => is_in_string = !is_in_string,
            ('\\', _) if is_in_string && is_tla => drop(characters.next()),
            _ if is_in_string => {}
            pair if pair == if is_tla { ('\\', Some('*')) } else { ('/', Some('/')) } => {
                characters.find(|c| *c == '\n');
            }
            ('<', Some('<')) | ('>', Some('>')) if is_tla => {
                characters.next();
                depth += if character == '<' { 1 } else { -1 };
            }
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            _ => {}
        }
    }
    depth > 0
}

impl Dialogue {
    fn names(&self) -> Vec<String> {
        let file = |spec: &PathBuf| FileArgs { spec: spec.clone(), library: self.request.library.clone() };
        let analysis = self
            .request
            .spec
            .as_ref()
            .map(|spec| statics::analyze(&file(spec), self.language, &mut Sources::default()));
        let declared = analysis
            .into_iter()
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

    fn take(&mut self, input: &str) -> Attempt {
        let mut request = self.request.clone();
        let is_declaration =
            if self.language == Language::Tla { primed_tla::is_declaration } else { primed_quint::is_declaration };
        let list = if is_declaration(input) { &mut request.declarations } else { &mut request.expressions };
        list.push(input.to_owned());
        self.settings.seed = self.settings.seed.wrapping_add(1);
        self.settings.interrupt.store(false, Ordering::Relaxed);
        let (outcome, reached) = eval::evaluate(self.language, &request, self.settings.clone(), &self.state)?;
        self.request.declarations = request.declarations;
        for (name, value) in reached.unwrap_or_default() {
            match self.state.iter_mut().find(|(known, _)| *known == name) {
                Some(known) => known.1 = value,
                None => self.state.push((name, value)),
            }
        }
        Ok(outcome)
    }
}

fn open(args: &ReplArgs, context: &Context) -> Attempt<Dialogue> {
    let required = args
        .require
        .as_deref()
        .map(|text| text.split_once("::").map_or((text, None), |(file, main)| (file, Some(main))));
    let spec = args.spec.clone().or(required.map(|(file, _)| file.into()));
    let language =
        spec.as_deref().map_or(Ok(args.language.map_or(Language::Quint, Language::from)), load::language_of)?;
    let mut request = args.scope.request(Goal::Evaluate, spec.as_deref());
    request.main = request.main.or(required.and_then(|(_, main)| main.map(str::to_owned)));
    load::load(language, &request)?;
    let settings = Settings { seed: args.scope.seed_or_random(), ..args.scope.settings(spec.as_deref(), context) };
    Ok(Dialogue { language, request, settings, state: Vec::new() })
}

pub fn repl(args: &ReplArgs, context: &Context) -> u8 {
    let mut dialogue = match open(args, context) {
        Ok(dialogue) => dialogue,
        Err(refusal) => return finish(Err(refusal), context, &TraceArgs::default()),
    };
    let Ok(mut editor) = Editor::<Names, DefaultHistory>::new() else {
        return exit_code(primed_eval::Verdict::ConfigError);
    };
    let is_interactive = std::io::IsTerminal::is_terminal(&std::io::stdin());
    let history = std::env::home_dir().filter(|_| is_interactive).map(|home| home.join(".primed_history"));
    // There is no history the first time, and none is kept where home cannot be written.
    history.iter().for_each(|path| drop(editor.load_history(path)));
    if is_interactive && context.format == Format::Text {
        output::print("Type .help for help.\n");
    }
    let mut input = String::new();
    loop {
        let mut is_cut_short = false;
        editor.set_helper(is_interactive.then(|| Names(dialogue.names())));
        match editor.readline(if !is_interactive {
            ""
        } else if input.is_empty() {
            ">>> "
        } else {
            "... "
        }) {
            Ok(line) => input += &(line + "\n"),
            Err(ReadlineError::Interrupted) => input.clear(),
            Err(_) if input.is_empty() => break,
            // What is unfinished at the end gets its error, and is not dropped in silence.
            Err(_) => is_cut_short = true,
        }
        if !is_cut_short && is_unfinished(&input, dialogue.language) {
            continue;
        }
        drop(editor.add_history_entry(input.trim()));
        match std::mem::take(&mut input).trim() {
            "" => {}
            ".exit" => break,
            ".help" => output::print(HELP),
            ".state" => output::print(&trace::whole_state(&dialogue.state, dialogue.language, &Style::default())),
            ".clear" => (dialogue.request.declarations, dialogue.state) = Default::default(),
            text if text.starts_with('.') => output::print_error(&format!("There is no such command. {HELP}")),
            text => {
                let outcome = dialogue.take(text).unwrap_or_else(|failure| *failure);
                if let lost @ Err(_) = output::show(&outcome, context.format, &Style::default()) {
                    return output::exit_after(lost, 0, crate::outcome::WRONG);
                }
            }
        }
    }
    history.iter().for_each(|path| drop(editor.save_history(path)));
    0
}
