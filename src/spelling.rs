//! The other ways in which a flag, or a variable that it names, may be written.

use std::ffi::OsString;

use clap::CommandFactory;
use primed_model::{Goal, Language};

use crate::cli::{Cli, Command};
use crate::load;

const QUINT_COMMANDS: [&str; 6] = ["run", "test", "verify", "parse", "typecheck", "repl"];
/// With no command, Quint starts its REPL.
const REPL_FLAGS: [&str; 4] = ["-r", "--require", "-q", "--quiet"];

/// Rewrites `--maxSteps`, and `--mbt=true`, `--mbt false` and `--no-mbt` for a flag that takes no value.
pub fn from_quint(words: &[OsString]) -> Vec<OsString> {
    let mut words = words.to_vec();
    if words.get(1).is_some_and(|first| REPL_FLAGS.iter().any(|flag| first == flag)) {
        words.insert(1, "repl".into());
    }
    let command = words.iter().skip(1).find(|word| !word.to_string_lossy().starts_with("--"));
    let Some(name) = command.filter(|name| QUINT_COMMANDS.iter().any(|known| name == known)) else { return words };
    let cli = Cli::command();
    let flags = || cli.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
    let find =
        |long: &str| flags().find(|flag| flag.get_long_and_visible_aliases().is_some_and(|all| all.contains(&long)));
    let is_switch = |long: &str| find(long).is_some_and(|flag| !flag.get_action().takes_values());
    let (mut rewritten, mut rest) = (Vec::new(), words.iter().peekable());
    while let Some(word) = rest.next() {
        let text = word.to_str().and_then(|word| word.strip_prefix("--")).unwrap_or_default();
        let (written, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let dashed = |c: char| c.is_ascii_uppercase().then_some('-').into_iter().chain([c.to_ascii_lowercase()]);
        let long: String = written.chars().flat_map(dashed).collect();
        let is_truth = |word: &&OsString| is_switch(&long) && value.is_none() && (*word == "true" || *word == "false");
        match value.or(rest.next_if(is_truth).and_then(|word| word.to_str())) {
            None if find(&long).is_none() && long.strip_prefix("no-").is_some_and(is_switch) => {}
            _ if find(&long).is_none() => rewritten.push(word.clone()),
            Some("false") if is_switch(&long) => {
                rewritten.extend(find(&format!("no-{long}")).map(|_| format!("--no-{long}").into()));
            }
            Some(value) if !(is_switch(&long) && value == "true") => rewritten.push(format!("--{long}={value}").into()),
            _ => rewritten.push(format!("--{long}").into()),
        }
    }
    rewritten
}

/// Lets `--hide` take the long name of a variable in an instance.
pub fn hide_synonyms(command: &mut Command) {
    let (request, hidden) = match command {
        Command::Check(args) => (args.model.request(), &mut args.traces.hide),
        Command::Verify(args) => (args.check.model.request(), &mut args.check.traces.hide),
        Command::Run(args) => (args.model.request(), &mut args.traces.hide),
        Command::Replay(args) => (args.model.request(), &mut args.traces.hide),
        Command::Test(args) => (args.scope.request(Goal::Test, Some(&args.spec)), &mut args.traces.hide),
        _ => return,
    };
    // If the spec does not load, the command says why.
    if hidden.iter().any(|name| name.contains("::"))
        && let Ok((model, _)) = load::load(Language::Quint, &request)
    {
        let meant = model.synonyms.iter().filter(|(synonym, _)| hidden.contains(synonym));
        hidden.extend(meant.map(|(_, variable)| model.program[*variable].name.clone()).collect::<Vec<_>>());
    }
}
