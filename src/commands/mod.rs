//! One module for each command. Each gives an [`Outcome`], which is printed here.

mod batch;
pub mod check;
pub mod cluster;
mod compare;
mod coverage;
mod eval;

mod mutate;
mod observe;
mod pcal;
mod prove;
mod repl;
mod replay;
mod run;
mod statics;
mod suite;
pub mod symbolic;
mod test;
mod tlc;
mod translate;
mod watch;

use std::ffi::OsString;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use primed_text::Diagnostic;

use crate::cli::{CheckArgs, Cli, Command, TraceArgs, VerifyArgs};
use crate::library::suggest_waiver;
use crate::load::Context;
use crate::outcome::{Attempt, Outcome, Strictness, WRONG, codes, exit_code};
use crate::output::{self, Format, Style};
pub use compare::CompareArgs;
pub use coverage::CoverageArgs;
pub use prove::ProveArgs;
pub use {mutate::MutateArgs, pcal::PcalArgs, suite::SuiteArgs, tlc::TlcArgs, translate::TranslateArgs};

pub fn dispatch(words: Vec<OsString>) -> u8 {
    crate::interrupt::survive_file_size_limit();
    let words = pcal::expand_link(tlc::expand_link(words));
    let mut cli = match Cli::try_parse_from(crate::spelling::from_quint(&words)) {
        Ok(cli) => cli,
        Err(error) => return usage(&error, &words),
    };
    crate::spelling::hide_synonyms(&mut cli.command);
    // A signal ends a command at once, unless it asks for `context`.
    let base = Context {
        is_sandboxed: cli.sandbox,
        annotates: cli.github,
        format: if cli.json { Format::Json } else { Format::Text },
        strictness: if cli.strict { Strictness::Strict } else { Strictness::Lenient },
        interrupt: Arc::default(),
    };
    let context = || Context { interrupt: crate::interrupt::on_signal(), ..base };
    let plain = TraceArgs::default;
    let (attempt, traces) = match cli.command {
        Command::Check(args) if args.watch => {
            return watch::watch(&args.model.request(), &args.traces, &base, || search(&args, &base));
        }
        Command::Check(args) => (search(&args, &context()), args.traces),
        Command::Verify(args) if args.check.watch => {
            return watch::watch(&args.check.model.request(), &args.check.traces, &base, || verify(&args, &base));
        }
        Command::Verify(args) => (verify(&args, &context()), args.check.traces),
        Command::Prove(args) => (prove::command(&args, &context()).map(suggest_waiver), args.traces),
        Command::Run(args) if args.samples.watch => {
            return watch::watch(&args.model.request(), &args.traces, &base, || run::run(&args, &base));
        }
        Command::Run(args) => (run::run(&args, &context()), args.traces),
        Command::Test(args) => {
            // Each test writes its own trace.
            let traces = TraceArgs { out_itf: None, ..args.traces.clone() };
            if args.samples.watch {
                return watch::watch(&args.request(), &traces, &base, || test::test(&args, &base));
            }
            (test::test(&args, &context()), traces)
        }
        Command::Parse(args) => (statics::parse(&args), TraceArgs { out: args.out, ..plain() }),
        Command::Typecheck(args) => (statics::typecheck(&args), TraceArgs { out: args.out, ..plain() }),
        Command::Eval(args) => (eval::eval(&args, &context()), plain()),
        Command::Repl(args) => return repl::repl(&args, &context()),
        Command::Replay(args) => (replay::replay(&args, &context()), args.traces),
        Command::Suite(args) => (suite::suite(&args, &context()), plain()),
        Command::Mutate(args) => (mutate::mutate(&args, &context()), plain()),
        Command::Compare(args) => (compare::compare(&args, &context()), plain()),
        Command::Translate(args) => (translate::translate(&args), plain()),
        Command::Tlc(args) => return tlc::tlc(&args, context()),
        Command::Pcal(args) => return pcal::pcal(&args, base),
        Command::Lsp(args) => return u8::from(primed_lsp::serve(args.library).is_err()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "primed", &mut script);
            return output::exit_after(output::deliver(&String::from_utf8_lossy(&script)), 0, WRONG);
        }
    };
    finish(attempt, &base, &traces)
}

fn search(args: &CheckArgs, context: &Context) -> Attempt {
    observe::search(args, |args| check::command(args, context)).map(suggest_waiver)
}

fn verify(args: &VerifyArgs, context: &Context) -> Attempt {
    observe::search(&args.check, |check| check::verify(&VerifyArgs { check: check.clone(), ..args.clone() }, context))
        .map(suggest_waiver)
}

/// A wrong command line, or a request for help.
fn usage(error: &clap::Error, words: &[OsString]) -> u8 {
    if !error.use_stderr() {
        return output::exit_after(output::deliver(&error.render().ansi().to_string()), 0, WRONG);
    }
    let text = error.render().to_string();
    if words.iter().any(|word| word == "--json") {
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let refusal = Outcome::refusal(Diagnostic::error(codes::USAGE, message));
        return output::exit_after(output::show(&refusal, Format::Json, &Style::default()), WRONG, WRONG);
    }
    output::print_error(&output::plain(&text));
    WRONG
}

/// Applies `--strict`, writes the files that were asked for, prints the outcome, and gives the exit code.
pub fn finish(attempt: Attempt, context: &Context, traces: &TraceArgs) -> u8 {
    let mut outcome = attempt.unwrap_or_else(|early| *early);
    outcome.judge(context.strictness);
    output::write_files(&mut outcome, traces);
    context.annotate(&outcome);
    let delivery = output::show(&outcome, context.format, &Style::of(traces));
    output::exit_after(delivery, exit_code(outcome.report.verdict), WRONG)
}
