//! One module for each command. Each gives an [`Outcome`], which is printed here.

mod batch;
pub mod check;
pub mod cluster;
mod compare;
mod eval;
mod inductive;
mod mutate;
mod repl;
mod replay;
mod run;
mod statics;
mod suite;
mod test;
mod tlc;
mod translate;
mod watch;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};
use primed_text::Diagnostic;

use crate::cli::{Cli, Command, TraceArgs};
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{self, Format, Style};
pub use {compare::CompareArgs, mutate::MutateArgs, suite::SuiteArgs, tlc::TlcArgs, translate::TranslateArgs};

pub fn dispatch(words: Vec<OsString>) -> u8 {
    let words = tlc::expand_link(words);
    let cli = match Cli::try_parse_from(&words) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--json") => {
            let text = error.render().to_string();
            let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return finish(
                Err(Outcome::refusal(Diagnostic::error(codes::USAGE, message))),
                Format::Json,
                &TraceArgs::default(),
            );
        }
        Err(error) => {
            drop(error.print());
            return error.exit_code() as u8;
        }
    };
    let format = if cli.json { Format::Json } else { Format::Text };
    let context = || Context { format, interrupt: crate::interrupt::on_signal() };
    let plain = TraceArgs::default();
    match cli.command {
        Command::Check(args) if args.watch => watch::watch(&args, format),
        Command::Check(args) => finish(check::command(&args, &context()), format, &args.traces),
        Command::Verify(args) => finish(check::verify(&args, &context()), format, &args.check.traces),
        Command::Run(args) => finish(run::run(&args, &context()), format, &args.traces),
        Command::Test(args) => {
            finish(test::test(&args, &context()), format, &TraceArgs { out_itf: None, ..args.traces.clone() })
        }
        Command::Parse(args) => finish(statics::parse(&args), format, &plain),
        Command::Typecheck(args) => finish(statics::typecheck(&args), format, &plain),
        Command::Eval(args) => finish(eval::eval(&args, &context()), format, &plain),
        Command::Repl(args) => repl::repl(&args, &context()),
        Command::Replay(args) => finish(replay::replay(&args, &context()), format, &args.traces),
        Command::Suite(args) => finish(suite::suite(&args, &context()), format, &plain),
        Command::Mutate(args) => finish(mutate::mutate(&args, &context()), format, &plain),
        Command::Compare(args) => finish(compare::compare(&args, &context()), format, &plain),
        Command::Translate(args) => finish(translate::translate(&args), format, &plain),
        Command::Tlc(args) => tlc::tlc(&args, context()),
        Command::Lsp(args) => u8::from(primed_lsp::serve(args.library).is_err()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "primed", &mut script);
            output::print(&String::from_utf8_lossy(&script));
            0
        }
    }
}

/// Writes the files that were asked for, prints the outcome, and gives the exit code.
pub fn finish(attempt: Attempt, format: Format, traces: &TraceArgs) -> u8 {
    let mut outcome = attempt.unwrap_or_else(|early| *early);
    output::write_files(&mut outcome, traces);
    output::show(&outcome, format, &Style::of(traces));
    crate::outcome::exit_code(outcome.report.verdict)
}
